//! The bakers of animation, and the authoring components that go with an [`Animator`].
//!
//! An animator works in one of three ways. With an [`ObjectController`](super::ObjectController) it
//! moves the objects below it that its clips name. Otherwise it animates a model. On an instance of
//! that it drives the instance's objects, which the importer has marked with [`ModelJoint`] and
//! [`ModelSkin`]. Anywhere else it makes an entity for each of the model's meshes and none for its
//! joints.

use std::collections::HashMap;
use std::sync::Arc;

use dotwork_authoring::{
    AssetRef, Authoring, FilePath, LoadContext, Loader, NamedBlob, ObjectRef, SourceError,
    SourceErrorKind,
};
use dotwork_bake::{Bake, BakeError, Baker, Bakery, SceneObject, TransformUsage as Usage};
use dotwork_ecs::{Blob, Buffer, Entity};
use dotwork_graphics::{MeshSource, RenderMesh};

use super::animator::ModelJoint;
use super::objects::{ObjectRig, local_pose};
use super::{Animator, Model, object_skin};
use crate::systems::DrivenJoint;
use crate::{
    AnimationPlayer, Controller, Joint, JointAttachment, JointMatrix, RootMotion, Skin,
    SkinnedMesh, animated,
};

/// Adds the animation components and their bakers to `bakery`.
pub fn add_bakers(bakery: &mut Bakery) -> Result<(), BakeError> {
    bakery.add::<Animator>()?.add::<AttachToJoint>()?.add::<ModelJoint>()?.add::<ModelSkin>()?;
    Ok(())
}

impl Bake for Animator {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let object = baker.object();
        if let Some(rig) = ObjectRig::bind(self, object, baker.files())? {
            let controller = rig.controller(self.apply_root_motion, baker.files())?;
            // It is fitted to this object's own hierarchy, so one file can give several.
            let name =
                format!("{} on {}", baker.files().asset_name(&self.controller), object.name());
            baker.files().add_asset(NamedBlob::new(&name, &controller));
            let (animator, _) = add_player(self, controller, baker)?;
            return rig.add_objects(animator, self.apply_root_motion, baker);
        }
        let file = model_of(self, object)?;
        let pairing = AssetRef::new(file).with_part(self.controller.to_string());
        let make = |context: &mut LoadContext| {
            let controller = Blob::new(self.controller(file, context)?);
            let source = match self.controller.file() {
                Some(_) => context.asset_name(&self.controller),
                None => "the first clip".to_owned(),
            };
            let name = format!("{source} on {}", context.asset_name(&AssetRef::new(file)));
            context.add_asset(NamedBlob::new(&name, &controller));
            Ok(controller)
        };
        let controller = Blob::clone(&*baker.files().cached_part(&pairing, make)?);
        let (animator, joints) = add_player(self, controller, baker)?;

        let loader = baker.files().loader().clone();
        let is_driven = |(node, joint): (SceneObject<'_>, &ModelJoint)| {
            driver(node, &joint.model, &loader).is_some_and(|driver| driver.id() == object.id())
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
                Some(skin) => {
                    name_skin(&skin, &part.mesh, "", baker);
                    add_skin(baker, entity, SkinnedMesh::new(animator, skin), &joints)?;
                }
                None => baker.add(entity, JointAttachment::new(animator, part.joint as u32))?,
            }
        }
        Ok(())
    }
}

/// Gives the baker's entity its player, and returns that entity and its joints' first matrices.
fn add_player(
    settings: &Animator,
    controller: Blob<Controller>,
    baker: &mut Baker<'_>,
) -> Result<(Entity, Buffer<JointMatrix>), BakeError> {
    let entity = baker.entity(Usage::DYNAMIC);
    if controller.has_root_motion() {
        let is_applied = settings.apply_root_motion;
        baker.add(entity, RootMotion { is_applied, ..RootMotion::applied() })?;
    }
    let mut player = AnimationPlayer::new(controller);
    (player.speed, player.always_posed) = (settings.speed, settings.always_posed);
    let components = animated(player);
    let joints = components.2.clone();
    baker.add(entity, components).map(|()| (entity, joints))
}

/// The file of the model, for an animator that is on `object`.
fn model_of<'a>(
    animator: &'a Animator,
    object: SceneObject<'a>,
) -> Result<&'a FilePath, BakeError> {
    let instanced = || object.components_in_children::<ModelJoint>().next()?.1.model.file();
    animator.model.file().or_else(instanced).ok_or_else(|| {
        BakeError::new("there is no model to animate")
            .with_remedy("set `model`, or make the object an instance of a model with joints")
    })
}

/// Any joint may come to be scaled unevenly.
fn moved_by_joint() -> Usage {
    Usage::DYNAMIC | Usage::NON_UNIFORM_SCALE
}

/// The nearest object at or above `node` that has an animator, if that animates `model`.
fn driver<'a>(node: SceneObject<'a>, model: &AssetRef, loader: &Loader) -> Option<SceneObject<'a>> {
    let (object, animator) = node.component_in_parents::<Animator>()?;
    let has_model = || model_of(animator, object).ok() == model.file();
    (!ObjectRig::is_wanted(animator, loader) && has_model()).then_some(object)
}

/// A skin is named after the mesh that it bends, since a patch must replace the two together.
fn name_skin(skin: &Blob<Skin>, mesh: &AssetRef, suffix: &str, baker: &mut Baker<'_>) {
    let name = format!("the skin of {}{suffix}", baker.files().asset_name(mesh));
    baker.files().add_asset(NamedBlob::new(&name, skin));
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
        if ObjectRig::is_wanted(animator, baker.files().loader()) {
            let error = BakeError::new("the parent's `Animator` moves objects, and has no joints");
            return Err(
                error.with_remedy("make this object a child of the one that it should follow")
            );
        }
        let skeleton = &Model::load(model_of(animator, parent)?, baker.files())?.skeleton;
        let joint = skeleton.find(&self.joint).ok_or_else(|| {
            SourceError::new(
                SourceErrorKind::DanglingReference,
                format!("no joint is called `{}`", self.joint),
            )
            .suggesting(&self.joint, skeleton.joints().iter().map(Joint::name))
            .with_remedy("name one of the model's nodes")
        })?;
        let offset = local_pose(object);
        let (animator, entity) =
            (baker.entity_of(parent.id(), Usage::NONE), baker.entity(moved_by_joint()));
        baker.add(
            entity,
            JointAttachment { animator, joint: joint as u32, offset: offset.to_matrix() },
        )
    }
}

impl Bake for ModelJoint {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let Some(driver) = driver(baker.object(), &self.model, baker.files().loader()) else {
            return Ok(());
        };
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
    /// The object that stands for each of the skin's joints, where an empty one means this object.
    /// If there are any, the skin is bent as they are placed, and as clips move them.
    pub bones: Vec<ObjectRef>,
}

impl ModelSkin {
    /// The objects that bend the skin, if it follows objects and not a model's pose.
    fn bone_objects<'a>(&self, skin: &Skin, baker: &mut Baker<'a>) -> Option<Vec<SceneObject<'a>>> {
        let own = baker.object();
        if !self.bones.is_empty() {
            return Some(self.bones.iter().map(|&bone| baker.find(bone).unwrap_or(own)).collect());
        }
        let (top, animator) = own.component_in_parents::<Animator>()?;
        ObjectRig::is_wanted(animator, baker.files().loader()).then(|| {
            let marked = top.components_in_children::<ModelJoint>();
            let marked = marked.filter(|(_, it)| it.model == self.model);
            let objects: HashMap<usize, _> =
                marked.map(|(at, it)| (it.joint as usize, at)).collect();
            skin.bindings().map(|(joint, _)| objects.get(&joint).copied().unwrap_or(own)).collect()
        })
    }
}

impl Bake for ModelSkin {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let model: Arc<Model> = baker.asset(&self.model)?;
        let part = model.parts.get(self.part as usize);
        let (joint, skin, bent) =
            part.and_then(|it| Some((it.joint, it.skin.clone()?, &it.mesh))).ok_or_else(|| {
                BakeError::new(format!("`{}` has no skinned part {}", self.model, self.part))
                    .with_remedy("import the model again")
            })?;
        let driver = driver(baker.object(), &self.model, baker.files().loader());
        if driver.is_none()
            && let Some(bones) = self.bone_objects(&skin, baker)
        {
            let (mesh, joints) = object_skin::bind(&skin, &bones, baker)?;
            name_skin(&mesh.skin, bent, &format!(" on {}", baker.object().name()), baker);
            let entity = baker.entity(Usage::RENDERABLE);
            return add_skin(baker, entity, mesh, &joints);
        }
        name_skin(&skin, bent, "", baker);
        let at_rest = baker.files().cached_part(&self.model, |context| {
            Ok(context.asset::<Model>(&self.model)?.skeleton.matrices(&[]))
        })?;
        let animator = driver.map_or(Entity::NULL, |it| baker.entity_of(it.id(), Usage::NONE));
        let entity = baker.entity(Usage::RENDERABLE);
        add_skin(
            baker,
            entity,
            SkinnedMesh { at_joint: Some(joint as u32), ..SkinnedMesh::new(animator, skin) },
            &at_rest,
        )
    }
}
