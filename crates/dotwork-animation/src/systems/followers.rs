//! Entities that follow an animated one: skinned meshes, attachments and objects that stand for joints.
//!
//! A follower is visited only when its animated entity has been posed, so those of disabled and
//! unseen players cost nothing. An index leads from each animated entity to its followers.

use dotwork_ecs::{
    Blob, Buffer, BufferElement, Changed, Component, Entity, Lookup, Query, SystemParam, World,
    Written,
};
use dotwork_index::{Indexed, Indexes};
use dotwork_transform::{LocalTransform, PostTransformMatrix, math};
use glam::Mat4;

use crate::pose::Channels;
use crate::{JointMatrix, JointPose, Skin, SkinMatrix};

/// Keeps the entity's `Buffer<SkinMatrix>` in step with an animated entity.
#[derive(Component, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SkinnedMesh {
    /// The animated entity.
    pub animator: Entity,
    /// How its joints move the mesh.
    pub skin: Blob<Skin>,
    /// The joint at which this entity sits. With none, it sits where the animated entity does.
    pub at_joint: Option<u32>,
    /// The matrix from that place to the entity's own space, if they differ.
    pub(crate) to_own_space: Option<Mat4>,
}

impl SkinnedMesh {
    /// For an entity that sits where `animator` does.
    pub fn new(animator: Entity, skin: Blob<Skin>) -> Self {
        Self { animator, skin, at_joint: None, to_own_space: None }
    }

    pub(crate) fn write_matrices(&self, joints: &[JointMatrix], matrices: &mut Buffer<SkinMatrix>) {
        matrices.clear();
        matrices.extend(self.skin.matrices(joints));
        let own = self.at_joint.and_then(|joint| joints.get(joint as usize));
        let to_joint = own.and_then(|own| math::affine_inverse(&own.0));
        for inverse in to_joint.into_iter().chain(self.to_own_space) {
            matrices.iter_mut().for_each(|it| it.0 = math::mul_matrices(&inverse, &it.0));
        }
    }
}

/// Holds a child of an animated entity at one of its joints, as a sword is held in a hand.
///
/// It sets the entity's `LocalTransform` and, if it has one, its `PostTransformMatrix`.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointAttachment {
    /// The animated entity.
    pub animator: Entity,
    /// The index of the joint.
    pub joint: u32,
    /// Where the entity is in the joint's space.
    pub offset: Mat4,
}

impl JointAttachment {
    /// Holds the entity at the joint itself.
    pub fn new(animator: Entity, joint: u32) -> Self {
        Self { animator, joint, offset: Mat4::IDENTITY }
    }
}

/// Makes the entity stand for a joint, in a hierarchy of entities that mirrors the skeleton.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct DrivenJoint {
    pub animator: Entity,
    pub joint: u32,
}

/// An entity of the scene whose transform a joint of this animated entity sets. It may be the
/// animated entity itself. Parts that no clip animates are left to the game.
#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
#[buffer(name = "dotwork:AnimatedObjects", inline = 0)]
pub(crate) struct AnimatedObject {
    pub entity: Entity,
    pub joint: u32,
    pub channels: Channels,
}

/// The key by which followers are indexed: their animated entity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Leader(pub Entity);

pub(super) trait PoseFollower: Component {
    fn leader(&self) -> Leader;
}

impl PoseFollower for SkinnedMesh {
    fn leader(&self) -> Leader {
        Leader(self.animator)
    }
}

impl PoseFollower for JointAttachment {
    fn leader(&self) -> Leader {
        Leader(self.animator)
    }
}

impl PoseFollower for DrivenJoint {
    fn leader(&self) -> Leader {
        Leader(self.animator)
    }
}

pub(super) fn add_indexes(world: &mut World) {
    world.add_index_by(SkinnedMesh::leader);
    world.add_index_by(JointAttachment::leader);
    world.add_index_by(DrivenJoint::leader);
}

/// Finds out which followers with a `T` have to be brought up to date.
#[derive(SystemParam)]
pub(super) struct Followers<'w, T: PoseFollower> {
    posed: Query<'w, Entity, Written<Buffer<JointMatrix>>>,
    changed: Query<'w, &'static T, Changed<T>>,
    index: Indexed<'w, T, Leader>,
}

enum DueFollowers {
    /// So few that they are best visited by their handles.
    Few(Vec<Entity>),
    /// So many that a parallel job over all of them is quicker.
    Many(Leaders),
}

/// The animated entities whose followers are due, in order. `None` stands for all of them.
struct Leaders(Option<Vec<Leader>>);

impl Leaders {
    fn include(&self, follower: &impl PoseFollower) -> bool {
        self.0.as_ref().is_none_or(|due| due.binary_search(&follower.leader()).is_ok())
    }
}

impl<T: PoseFollower> Followers<'_, T> {
    fn due(&mut self) -> DueFollowers {
        let mut leaders: Vec<Leader> = self.posed.iter().map(Leader).collect();
        leaders.extend(self.changed.iter().map(T::leader));
        leaders.sort_unstable();
        leaders.dedup();
        let index = self.index.current();
        let followers = leaders.iter().map(|leader| index.get(leader));
        match followers.clone().map(|followers| followers.len()).sum::<usize>() {
            due if due * 4 <= index.len() => DueFollowers::Few(followers.flatten().collect()),
            due => DueFollowers::Many(Leaders((due < index.len()).then_some(leaders))),
        }
    }
}

pub(super) fn compute_skin_matrices(
    mut followers: Followers<SkinnedMesh>,
    mut meshes: Query<(&SkinnedMesh, &mut Buffer<SkinMatrix>)>,
    joints: Lookup<&Buffer<JointMatrix>>,
) {
    match followers.due() {
        DueFollowers::Few(entities) => {
            for entity in entities {
                if let Ok((mesh, matrices)) = meshes.get_mut(entity) {
                    bend(mesh, matrices, joints.try_get(mesh.animator));
                }
            }
        }
        DueFollowers::Many(leaders) => {
            meshes.with(joints).schedule_parallel(move |(mesh, matrices), joints| {
                if leaders.include(mesh) {
                    bend(mesh, matrices, joints.try_get(mesh.animator));
                }
            });
        }
    }
}

fn bend(
    mesh: &SkinnedMesh,
    matrices: &mut Buffer<SkinMatrix>,
    joints: Option<&Buffer<JointMatrix>>,
) {
    if let Some(joints) = joints {
        mesh.write_matrices(joints, matrices);
    }
}

type DrivenParts<'a> = (&'a DrivenJoint, &'a mut LocalTransform, &'a mut PostTransformMatrix);

pub(super) fn copy_joint_poses(
    mut followers: Followers<DrivenJoint>,
    mut joints: Query<DrivenParts>,
    poses: Lookup<&Buffer<JointPose>>,
) {
    match followers.due() {
        DueFollowers::Few(entities) => {
            for entity in entities {
                if let Ok(parts) = joints.get_mut(entity) {
                    let pose = poses.try_get(parts.0.animator);
                    copy_pose(parts, pose);
                }
            }
        }
        DueFollowers::Many(leaders) => {
            joints.with(poses).schedule_parallel(move |parts, poses| {
                if leaders.include(parts.0) {
                    let pose = poses.try_get(parts.0.animator);
                    copy_pose(parts, pose);
                }
            });
        }
    }
}

fn copy_pose((driven, transform, scale): DrivenParts<'_>, pose: Option<&Buffer<JointPose>>) {
    if let Some(pose) = pose.and_then(|pose| pose.get(driven.joint as usize)) {
        *transform = LocalTransform::from_position_rotation(pose.position, pose.rotation);
        *scale = PostTransformMatrix::from_scale(pose.scale);
    }
}

type AttachedParts<'a> =
    (&'a JointAttachment, &'a mut LocalTransform, Option<&'a mut PostTransformMatrix>);

pub(super) fn move_joint_attachments(
    mut followers: Followers<JointAttachment>,
    mut attached: Query<AttachedParts>,
    joints: Lookup<&Buffer<JointMatrix>>,
) {
    match followers.due() {
        DueFollowers::Few(entities) => {
            for entity in entities {
                if let Ok(parts) = attached.get_mut(entity) {
                    let joints = joints.try_get(parts.0.animator);
                    attach(parts, joints);
                }
            }
        }
        DueFollowers::Many(leaders) => {
            attached.with(joints).schedule_parallel(move |parts, joints| {
                if leaders.include(parts.0) {
                    let joints = joints.try_get(parts.0.animator);
                    attach(parts, joints);
                }
            });
        }
    }
}

fn attach(
    (attachment, transform, remainder): AttachedParts<'_>,
    joints: Option<&Buffer<JointMatrix>>,
) {
    let Some(joint) = joints.and_then(|it| it.get(attachment.joint as usize)) else { return };
    let matrix = math::mul_matrices(&joint.0, &attachment.offset);
    let Some(remainder) = remainder else {
        *transform = LocalTransform::from_matrix(matrix);
        return;
    };
    let (uniform, rest) = LocalTransform::decompose(matrix);
    (*transform, *remainder) = (uniform, rest.unwrap_or(PostTransformMatrix::IDENTITY));
}

/// It runs on one thread, because two animators may set different parts of one object.
pub(super) fn move_animated_objects(
    posed: Query<(&Buffer<AnimatedObject>, &Buffer<JointPose>), Written<Buffer<JointPose>>>,
    transforms: Lookup<(&mut LocalTransform, Option<&mut PostTransformMatrix>)>,
) {
    posed.with(transforms).schedule(|(objects, pose), transforms| {
        for &AnimatedObject { entity, joint, channels } in objects.iter() {
            let Some(pose) = pose.get(joint as usize) else { continue };
            let Some((transform, scale)) = transforms.try_get_mut(entity) else { continue };
            if channels.position {
                transform.position = pose.position;
            }
            if channels.rotation {
                transform.rotation = pose.rotation;
            }
            match scale {
                _ if !channels.scale => {}
                Some(scale) => {
                    (transform.scale, *scale) = (1.0, PostTransformMatrix::from_scale(pose.scale));
                }
                None => transform.scale = pose.scale.x,
            }
        }
    });
}
