//! Controllers whose clips move the objects of a scene, which they name by path, as Unity's do.

use std::collections::HashMap;
use std::sync::Arc;

use dotwork_authoring::{AssetRef, FilePath, LoadContext, Loader, SourceError, Warnings};
use dotwork_bake::{BakeError, Baker, SceneObject, TransformUsage as Usage};
use dotwork_ecs::{Blob, Entity};
use dotwork_storage::BlobId;

use super::animator::{Animator, ModelJoint};
use crate::pose::Channels;
use crate::systems::AnimatedObject;
use crate::{
    AnimationError, Controller, Joint, JointPose, Motion, Retargeter, RootMotionOptions, Skeleton,
};

/// A controller for the objects below an [`Animator`], and not for a model.
///
/// The joints of its skeleton are matched to objects by name, level by level, and take their rest
/// poses from those. A top-level joint with an empty name is the animator's own object. To read a
/// format of such controllers, give `Loader::with_asset_format` a function that makes one.
///
/// ```
/// use dotwork_animation::{Controller, ObjectController, State};
/// use dotwork_authoring::{Loader, MemoryFiles, Warnings};
///
/// let files = MemoryFiles::new().with("door.moves", "");
/// let loader = Loader::new(files).with_asset_format(&["moves"], |_asset, _context| {
///     let controller = Controller::new(&Default::default(), State::new("Shut", None))?;
///     Ok(ObjectController::new(controller, Warnings::default()))
/// });
/// let asset = ObjectController::reference(&"door.moves".into(), None);
/// assert_eq!(loader.context().asset::<ObjectController>(&asset)?.controller().states().len(), 1);
/// # Ok::<(), dotwork_authoring::SourceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ObjectController {
    controller: Controller,
    warnings: Warnings,
    /// By joint, what any clip animates.
    channels: Vec<Channels>,
}

impl ObjectController {
    /// `warnings` say what was left out. Each animator that uses the controller reports them.
    pub fn new(controller: Controller, warnings: Warnings) -> Self {
        let mut channels = vec![Channels::default(); controller.skeleton().joints().len()];
        controller.motions().for_each(|motion| motion.mark_channels(&mut channels));
        Self { controller, warnings, channels }
    }

    /// What an animator asks its loader for: the controller's `file`, whose part is the path of the
    /// animator's `model` if it has one.
    pub fn reference(file: &FilePath, model: Option<&FilePath>) -> AssetRef {
        AssetRef::new(file).with_part(model.map_or("", FilePath::as_str))
    }

    /// The controller, before it has been fitted to any objects.
    pub fn controller(&self) -> &Controller {
        &self.controller
    }
}

/// An [`ObjectController`] with its joints matched to the objects of one animator.
pub(super) struct ObjectRig<'a> {
    asset: AssetRef,
    source: Arc<ObjectController>,
    /// By joint. A clip may name objects that this animator does not have.
    pub objects: Vec<Option<SceneObject<'a>>>,
    /// The joint that is the animator's own object.
    own_joint: Option<usize>,
}

/// A fitted controller in the loader's cache.
struct FittedController(Blob<Controller>);

impl<'a> ObjectRig<'a> {
    /// Whether the animator's controller is of this kind.
    pub fn is_wanted(animator: &Animator, loader: &Loader) -> bool {
        animator.controller.file().is_some_and(|it| loader.can_load_asset::<ObjectController>(it))
    }

    /// The rig of an animator that is on `top`, unless it animates a model.
    pub fn bind(
        animator: &'a Animator,
        top: SceneObject<'a>,
        context: &mut LoadContext,
    ) -> Result<Option<Self>, SourceError> {
        let is_wanted = Self::is_wanted(animator, context.loader());
        let Some(file) = animator.controller.file().filter(|_| is_wanted) else { return Ok(None) };
        let instanced = || top.children().find_map(|it| it.component::<ModelJoint>()?.model.file());
        let asset = ObjectController::reference(file, animator.model.file().or_else(instanced));
        let source: Arc<ObjectController> = context.asset(&asset)?;

        let joints = source.controller.skeleton().joints();
        let own_joint = joints.iter().position(|it| it.parent().is_none() && it.name().is_empty());
        let mut children: HashMap<Option<usize>, HashMap<&str, SceneObject<'a>>> = HashMap::new();
        let mut objects: Vec<Option<SceneObject<'a>>> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter().enumerate() {
            let parent = joint.parent().map_or(Some(top), |parent| objects[parent]);
            // Of siblings with one name, the first is meant.
            let named = children.entry(joint.parent()).or_insert_with(|| {
                parent
                    .into_iter()
                    .flat_map(|it| it.children().rev())
                    .map(|it| (it.name(), it))
                    .collect()
            });
            let is_own = Some(index) == own_joint;
            objects.push(if is_own { Some(top) } else { named.get(joint.name()).copied() });
        }
        Ok(Some(Self { asset, source, objects, own_joint }))
    }

    /// What clips set on the object of a joint. With root motion they move the animator's own
    /// object from wherever it is, and do not place it.
    fn channels(&self, joint: usize, has_root_motion: bool) -> Channels {
        let all = self.source.channels[joint];
        match Some(joint) == self.own_joint && has_root_motion {
            true => Channels { scale: all.scale, ..Channels::default() },
            false => all,
        }
    }

    /// The skeleton, at rest as its objects are in the scene.
    pub fn skeleton(&self, has_root_motion: bool) -> Result<Skeleton, SourceError> {
        let joints = self.source.controller.skeleton().joints().iter().enumerate();
        let fitted = joints.map(|(index, joint)| {
            let mut rest = self.objects[index].map_or(joint.rest(), local_pose);
            // Instances differ in their places, and can still share a skeleton if no clip sets those.
            if Some(index) == self.own_joint {
                let (set, unset) = (self.channels(index, has_root_motion), JointPose::IDENTITY);
                rest.position = if set.position { rest.position } else { unset.position };
                rest.rotation = if set.rotation { rest.rotation } else { unset.rotation };
                rest.scale = if set.scale { rest.scale } else { unset.scale };
            }
            Joint::new(joint.name(), joint.parent(), rest)
        });
        Ok(Skeleton::new(fitted.collect())?)
    }

    /// The controller for these objects. Animators whose objects are placed alike share one.
    pub fn controller(
        &self,
        has_root_motion: bool,
        context: &mut LoadContext,
    ) -> Result<Blob<Controller>, SourceError> {
        let skeleton = Blob::new(self.skeleton(has_root_motion)?);
        let part =
            format!("{}|{}|{has_root_motion}", self.asset.part().unwrap_or(""), skeleton.id());
        let shared = context.cached_part(&self.asset.clone().with_part(part), |context| {
            // Asking again ties what is cached to the controller's files.
            context.asset::<ObjectController>(&self.asset)?;
            self.fit(&skeleton, has_root_motion).map(FittedController)
        })?;
        match *shared.0.skeleton() == skeleton {
            true => Ok(shared.0.clone()),
            false => self.fit(&skeleton, has_root_motion),
        }
    }

    fn fit(
        &self,
        skeleton: &Blob<Skeleton>,
        has_root_motion: bool,
    ) -> Result<Blob<Controller>, SourceError> {
        let own_joint = self.own_joint.filter(|_| has_root_motion);
        let mut retargeters: Vec<[Blob<Retargeter>; 2]> = Vec::new();
        let mut rooted: HashMap<BlobId, Motion> = HashMap::new();
        let controller = self.source.controller.refitted(skeleton, |motion| {
            if let Some(retargeter) = motion.retargeter_mut() {
                let known = retargeters.iter().position(|[old, _]| old == retargeter);
                let index = known.unwrap_or_else(|| {
                    retargeters
                        .push([retargeter.clone(), Blob::new(retargeter.refitted(skeleton))]);
                    retargeters.len() - 1
                });
                *retargeter = retargeters[index][1].clone();
            }
            if let Some(joint) = own_joint.filter(|_| !motion.has_root_motion()) {
                let known =
                    rooted.get(&motion.clip().id()).filter(|it| it.plays_the_same_as(motion));
                if let Some(known) = known {
                    motion.copy_root_motion(known);
                } else {
                    take_own_travel(motion, skeleton, joint)?;
                    rooted.insert(motion.clip().id(), motion.clone());
                }
            }
            Ok(())
        })?;
        Ok(Blob::new(controller))
    }

    /// Lists, on the `animator` entity, the objects that its clips move. It reports what they cannot.
    pub fn add_objects(
        &self,
        animator: Entity,
        has_root_motion: bool,
        baker: &mut Baker<'_>,
    ) -> Result<(), BakeError> {
        let (mut animated, mut absent) = (Vec::new(), Vec::new());
        for (index, joint) in self.source.controller.skeleton().joints().iter().enumerate() {
            let channels = self.channels(index, has_root_motion);
            match self.objects[index] {
                _ if channels == Channels::default() => {}
                None => absent.push(joint.name()),
                Some(object) => {
                    let scaled =
                        if channels.scale { Usage::NON_UNIFORM_SCALE } else { Usage::NONE };
                    let entity = baker.entity_of(object, Usage::DYNAMIC | scaled);
                    animated.push(AnimatedObject { entity, joint: index as u32, channels });
                }
            }
        }
        baker.merge_warnings(&self.source.warnings);
        if !absent.is_empty() {
            let names = crate::error::list(absent.into_iter());
            baker
                .warn(format!("clips move objects that are not at their paths below it ({names})"));
        }
        if animated.is_empty() { Ok(()) } else { baker.add_buffer(animator, animated) }
    }
}

/// Makes root motion of whatever a clip does to the place of `joint`, which is the animator's own.
fn take_own_travel(
    motion: &mut Motion,
    skeleton: &Blob<Skeleton>,
    joint: usize,
) -> Result<(), AnimationError> {
    let mut channels = vec![Channels::default(); skeleton.joints().len()];
    motion.mark_channels(&mut channels);
    if channels[joint].position || channels[joint].rotation {
        let whole = RootMotionOptions { joint: Some(joint), is_whole: true, ..Default::default() };
        *motion = motion.clone().with_root_motion(skeleton, &whole)?;
    }
    Ok(())
}

pub(super) fn local_pose(object: SceneObject<'_>) -> JointPose {
    let pose = object.pose();
    JointPose { position: pose.position, rotation: pose.rotation, scale: pose.scale }
}
