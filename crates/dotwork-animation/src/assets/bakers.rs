//! The authoring components of animation, and their bakers.
//!
//! An [`Animator`] works in one of two ways. On an instance of its model it drives the instance's
//! objects, which the importer has marked with [`ModelJoint`] and [`ModelSkin`]. Anywhere else it
//! makes an entity for each of the model's meshes and none for its joints.

use std::sync::Arc;

use dotwork_authoring::{AssetRef, Authoring, Error, ErrorKind, FilePath, LoadContext};
use dotwork_bake::{Bake, BakeError, Baker, Bakery, SceneObject, TransformUsage as Usage};
use dotwork_ecs::{Blob, Buffer, Entity};
use dotwork_graphics::{MeshSource, RenderMesh};

use super::Model;
use crate::systems::DrivenJoint;
use crate::{
    AnimationPlayer, Controller, Joint, JointAttachment, JointMatrix, JointPose, Motion,
    SkinnedMesh, State, animated,
};

/// Adds the animation components and their bakers to `bakery`.
pub fn add_bakers(bakery: &mut Bakery) -> Result<(), BakeError> {
    bakery.add::<Animator>()?.add::<AttachToJoint>()?.add::<ModelJoint>()?.add::<ModelSkin>()?;
    Ok(())
}

/// Animates a model. It bakes to an [`AnimationPlayer`] with its pose and joint matrices.
#[derive(Authoring, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Animator {
    /// The model. On an instance of one it may be left empty.
    pub model: AssetRef,
    /// A controller's TOML file, or one clip to loop, such as `moves.glb#Walk`. If it is empty,
    /// the model's first clip loops.
    pub controller: AssetRef,
    /// The rate at which time passes for it.
    #[field(default = 1.0, range = 0.0..)]
    pub speed: f32,
}

impl Animator {
    /// The file of the model, for an animator that is on `object`.
    fn model<'a>(&'a self, object: SceneObject<'a>) -> Result<&'a FilePath, BakeError> {
        let instanced = || object.components_in_children::<ModelJoint>().next()?.1.model.file();
        self.model.file().or_else(instanced).ok_or_else(|| {
            BakeError::new("there is no model to animate")
                .with_remedy("set `model`, or make the object an instance of a model with joints")
        })
    }

    fn controller(&self, model: &FilePath, context: &mut LoadContext) -> Result<Controller, Error> {
        let file = self.controller.file();
        if let Some(file) = file.filter(|file| file.extension() == "toml") {
            return Controller::load(file, model, context);
        }
        let loaded = Model::load(model, context)?;
        let state = if file.is_none() && loaded.clips.is_empty() {
            State::new("Rest", None)
        } else {
            let motion = Motion::load(&self.controller, model, context)?;
            State::new(motion.clip().name().to_owned(), motion)
        };
        Ok(Controller::new(&loaded.skeleton, state)?)
    }
}

impl Bake for Animator {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let object = baker.object();
        let file = self.model(object)?;
        let pairing = AssetRef::new(file).with_part(self.controller.to_string());
        let make = |context: &mut LoadContext| self.controller(file, context).map(Blob::new);
        let mut player =
            AnimationPlayer::new(Blob::clone(&*baker.files().cached_part(&pairing, make)?));
        player.speed = self.speed;
        let (animator, components) = (baker.entity(Usage::DYNAMIC), animated(player));
        let joints = components.2.clone();
        baker.add(animator, components)?;

        let is_driven = |(node, joint): (SceneObject<'_>, &ModelJoint)| {
            driver(node, &joint.model).is_some_and(|driver| driver.id() == object.id())
        };
        if object.components_in_children().any(is_driven) {
            return Ok(());
        }
        for part in &Model::load(file, baker.files())?.parts {
            let usage = if part.skin.is_some() { Usage::RENDERABLE } else { moved_by_joint() };
            let entity = baker.additional_entity(usage);
            if part.materials.is_empty() {
                let mesh = baker.asset_blob(&part.mesh)?;
                baker.add_shared(entity, RenderMesh(mesh))?;
                baker.add(entity, part.material)?;
            } else {
                MeshSource::Asset(part.mesh.clone()).draw(baker, entity, &part.materials)?;
            }
            match part.skin.clone() {
                Some(skin) => add_skin(baker, entity, SkinnedMesh::new(animator, skin), &joints)?,
                None => baker.add(entity, JointAttachment::new(animator, part.joint as u32))?,
            }
        }
        Ok(())
    }
}

/// Any joint may come to be scaled unevenly.
fn moved_by_joint() -> Usage {
    Usage::DYNAMIC | Usage::NON_UNIFORM_SCALE
}

/// The nearest object at or above `node` that has an animator, if that animates `model`.
fn driver<'a>(node: SceneObject<'a>, model: &AssetRef) -> Option<SceneObject<'a>> {
    let (object, animator) = node.component_in_parents::<Animator>()?;
    (animator.model(object).ok() == model.file()).then_some(object)
}

fn add_skin(
    baker: &mut Baker<'_>,
    entity: Entity,
    mesh: SkinnedMesh,
    joints: &[JointMatrix],
) -> Result<(), BakeError> {
    let mut matrices = Buffer::new();
    mesh.write_matrices(joints, &mut matrices);
    baker.add(entity, matrices)?;
    if mesh.animator == Entity::NULL { Ok(()) } else { baker.add(entity, mesh) }
}

/// Holds a child of an [`Animator`]'s object at one of the model's joints. The child's own
/// transform is then relative to that joint.
#[derive(Authoring, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AttachToJoint {
    /// The name of the joint.
    pub joint: String,
}

impl Bake for AttachToJoint {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let object = baker.object();
        let parent = object.parent().and_then(|it| Some((it, it.component::<Animator>()?)));
        let (parent, animator) = parent.ok_or_else(|| {
            BakeError::new("the object's parent has no `Animator`")
                .with_remedy("make it a child of the animated object")
        })?;
        let skeleton = &Model::load(animator.model(parent)?, baker.files())?.skeleton;
        let joint = skeleton.find(&self.joint).ok_or_else(|| {
            Error::new(ErrorKind::DanglingReference, format!("no joint is called `{}`", self.joint))
                .suggesting(&self.joint, skeleton.joints().iter().map(Joint::name))
                .with_remedy("name one of the model's nodes")
        })?;
        let pose = object.pose();
        let offset =
            JointPose { position: pose.position, rotation: pose.rotation, scale: pose.scale };
        let (animator, entity) =
            (baker.entity_of(parent.id(), Usage::NONE), baker.entity(moved_by_joint()));
        baker.add(
            entity,
            JointAttachment { animator, joint: joint as u32, offset: offset.to_matrix() },
        )
    }
}

/// Says which joint of a model an object stands for, so that an [`Animator`] above can move it.
/// Importers add it.
#[derive(Authoring, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelJoint {
    /// The model.
    pub model: AssetRef,
    /// The index in its skeleton.
    pub joint: u32,
}

impl Bake for ModelJoint {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let Some(driver) = driver(baker.object(), &self.model) else { return Ok(()) };
        let (animator, entity) =
            (baker.entity_of(driver.id(), Usage::NONE), baker.entity(moved_by_joint()));
        baker.add(entity, DrivenJoint { animator, joint: self.joint })
    }
}

/// Says which skinned part of a model an object draws. With no [`Animator`] above, the part keeps
/// the model's rest pose. Importers add it.
#[derive(Authoring, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelSkin {
    /// The model.
    pub model: AssetRef,
    /// The index among its parts.
    pub part: u32,
}

impl Bake for ModelSkin {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let model: Arc<Model> = baker.asset(&self.model)?;
        let part = model.parts.get(self.part as usize);
        let (joint, skin) =
            part.and_then(|it| Some((it.joint, it.skin.clone()?))).ok_or_else(|| {
                BakeError::new(format!("`{}` has no skinned part {}", self.model, self.part))
                    .with_remedy("import the model again")
            })?;
        let at_rest = baker.files().cached_part(&self.model, |context| {
            Ok(context.asset::<Model>(&self.model)?.skeleton.matrices(&[]))
        })?;
        let driver = driver(baker.object(), &self.model);
        let animator = driver.map_or(Entity::NULL, |it| baker.entity_of(it.id(), Usage::NONE));
        let entity = baker.entity(Usage::RENDERABLE);
        add_skin(
            baker,
            entity,
            SkinnedMesh { animator, skin, at_joint: Some(joint as u32) },
            &at_rest,
        )
    }
}
