//! The components that tie entities to an animated one, and the systems that keep them all current.
//!
//! An animated entity has an [`AnimationPlayer`], a `Buffer<JointPose>` and a `Buffer<JointMatrix>`.
//! Each system is one parallel job in which an entity writes only its own data, so no result
//! depends on the number of workers.

use dotwork_ecs::{
    Blob, Buffer, Changed, Component, Entity, Group, IntoSystem, Lookup, Query, Time, WithPresent,
    World,
};
use dotwork_transform::{LocalTransform, PostTransformMatrix, math};
use glam::Mat4;

use crate::{AnimationPlayer, JointMatrix, JointPose, Skin, SkinMatrix};

/// Ends simulation's ordinary systems, before transforms. It advances each player and writes its
/// pose. To adjust poses, as inverse kinematics does, add a system to this group.
pub const POSING: Group = Group::new("Posing");

/// Follows [`POSING`]. It computes joint and skinning matrices, and moves what follows a joint.
pub const SKINNING: Group = Group::new("Skinning");

/// Adds the animation systems to `world`, and those of transforms. Calling it again does nothing.
pub fn install(world: &mut World) {
    dotwork_transform::install(world);
    if world.has_system(POSING) {
        return;
    }
    world.add_system(POSING.last());
    world.add_system(SKINNING.last().after(POSING));
    world.add_system(play_animations.in_group(POSING).first());
    world.add_system(compute_joint_matrices.in_group(SKINNING).first());
    world.add_system(compute_skin_matrices.in_group(SKINNING));
    world.add_system(copy_joint_poses.in_group(SKINNING));
    world.add_system(move_joint_attachments.in_group(SKINNING));
}

/// The components of an animated entity that plays `player`.
pub fn animated(
    player: AnimationPlayer,
) -> (AnimationPlayer, Buffer<JointPose>, Buffer<JointMatrix>) {
    let pose = player.pose();
    let matrices = player.controller().skeleton().matrices(&pose);
    (player, pose.into_iter().collect(), matrices.into_iter().collect())
}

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
}

impl SkinnedMesh {
    /// For an entity that sits where `animator` does.
    pub fn new(animator: Entity, skin: Blob<Skin>) -> Self {
        Self { animator, skin, at_joint: None }
    }

    pub(crate) fn write_matrices(&self, joints: &[JointMatrix], matrices: &mut Buffer<SkinMatrix>) {
        matrices.clear();
        matrices.extend(self.skin.matrices(joints));
        let own = self.at_joint.and_then(|joint| joints.get(joint as usize));
        if let Some(inverse) = own.and_then(|own| math::affine_inverse(&own.0)) {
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

fn play_animations(time: Time, players: Query<(&mut AnimationPlayer, &mut Buffer<JointPose>)>) {
    let seconds = time.delta();
    players.schedule_parallel_slices(move |(players, poses)| {
        let mut scratch = Default::default();
        for (player, pose) in players.iter_mut().zip(poses) {
            player.advance(seconds);
            pose.resize(player.controller().skeleton().joints().len(), JointPose::IDENTITY);
            player.write_pose(pose, &mut scratch);
        }
    });
}

/// A player that is switched off leaves the pose to other systems, so it still has matrices.
fn compute_joint_matrices(
    posed: Query<
        (&AnimationPlayer, &Buffer<JointPose>, &mut Buffer<JointMatrix>),
        (WithPresent<AnimationPlayer>, Changed<Buffer<JointPose>>),
    >,
) {
    posed.schedule_parallel(|(player, pose, matrices)| {
        let skeleton = player.controller().skeleton();
        matrices.resize(skeleton.joints().len(), JointMatrix::default());
        skeleton.write_matrices(pose, matrices);
    });
}

fn compute_skin_matrices(
    meshes: Query<(&SkinnedMesh, &mut Buffer<SkinMatrix>)>,
    joints: Lookup<&Buffer<JointMatrix>>,
) {
    meshes.with(joints).schedule_parallel(|(mesh, matrices), joints| {
        if let Some(joints) = joints.try_get(mesh.animator) {
            mesh.write_matrices(joints, matrices);
        }
    });
}

fn copy_joint_poses(
    joints: Query<(&DrivenJoint, &mut LocalTransform, &mut PostTransformMatrix)>,
    poses: Lookup<&Buffer<JointPose>>,
) {
    joints.with(poses).schedule_parallel(|(driven, transform, scale), poses| {
        let pose = poses.try_get(driven.animator).and_then(|it| it.get(driven.joint as usize));
        if let Some(pose) = pose {
            *transform = LocalTransform::from_position_rotation(pose.position, pose.rotation);
            *scale = PostTransformMatrix::from_scale(pose.scale);
        }
    });
}

fn move_joint_attachments(
    attached: Query<(&JointAttachment, &mut LocalTransform, Option<&mut PostTransformMatrix>)>,
    joints: Lookup<&Buffer<JointMatrix>>,
) {
    attached.with(joints).schedule_parallel(|(attachment, transform, remainder), joints| {
        let joints = joints.try_get(attachment.animator);
        let Some(joint) = joints.and_then(|it| it.get(attachment.joint as usize)) else { return };
        let matrix = math::mul_matrices(&joint.0, &attachment.offset);
        let Some(remainder) = remainder else {
            *transform = LocalTransform::from_matrix(matrix);
            return;
        };
        let (uniform, rest) = LocalTransform::decompose(matrix);
        (*transform, *remainder) = (uniform, rest.unwrap_or(PostTransformMatrix::IDENTITY));
    });
}
