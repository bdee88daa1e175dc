//! The systems that keep animated entities current.
//!
//! An animated entity has an [`AnimationPlayer`], a `Buffer<JointPose>` and a `Buffer<JointMatrix>`.
//! In each parallel job an entity writes only its own data, so no result depends on the number of
//! workers. Advancing a player is simulation, and is never skipped. Posing it can be.
//!
//! | Module | Job |
//! |---|---|
//! | `events` | Tells systems and behaviours of clips' events |
//! | `root_motion` | Moves entities as their clips travel |
//! | `unseen` | The entities that need no pose |
//! | `followers` | Skins, attachments and objects that stand for joints |

mod events;
mod followers;
mod root_motion;
mod unseen;

use dotwork_ecs::{
    Buffer, Entity, EventWriter, Group, IntoSystem, Mut, Query, Res, Time, With, WithPresent,
    World, Written,
};
use dotwork_index::Indexed;

use self::followers::Leader;
use crate::player::PoseScratch;
use crate::{AnimationPlayer, JointMatrix, JointPose};

pub use events::AnimationEvent;
pub(crate) use followers::{AnimatedObject, DrivenJoint};
pub use followers::{JointAttachment, SkinnedMesh};
pub use root_motion::RootMotion;
pub use unseen::Unseen;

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
    world.resource_or_default::<Unseen>();
    followers::add_indexes(world);
    world.add_system(POSING.last());
    world.add_system(SKINNING.last().after(POSING));

    world.add_system(play_animations.in_group(POSING).first());
    let pose = pose_players.named("dotwork:pose_players").requires::<With<AnimationPlayer>>();
    world.add_system(pose.in_group(POSING).first());
    root_motion::add_systems(world, POSING);

    world.add_system(compute_joint_matrices.in_group(SKINNING).first());
    let skins = followers::compute_skin_matrices.requires::<With<SkinnedMesh>>();
    let joints = followers::copy_joint_poses.requires::<With<DrivenJoint>>();
    let attachments = followers::move_joint_attachments.requires::<With<JointAttachment>>();
    let objects = followers::move_animated_objects.named("dotwork:move_animated_objects");
    world.add_system(skins.in_group(SKINNING)).add_system(joints.in_group(SKINNING));
    world.add_system(attachments.in_group(SKINNING)).add_system(objects.in_group(SKINNING));
    #[cfg(feature = "behaviour-runtime")]
    {
        let tell = events::tell_behaviours.named("dotwork:send_animation_events");
        world.add_system(tell.requires::<With<AnimationPlayer>>().in_group(SKINNING).last());
    }
}

/// The components of an animated entity that plays `player`.
pub fn animated(
    player: AnimationPlayer,
) -> (AnimationPlayer, Buffer<JointPose>, Buffer<JointMatrix>) {
    let pose = player.pose();
    let matrices = player.controller().skeleton().matrices(&pose);
    (player, pose.into_iter().collect(), matrices.into_iter().collect())
}

fn play_animations(
    time: Time,
    players: Query<
        (Entity, &mut AnimationPlayer, Option<&mut RootMotion>),
        With<Buffer<JointPose>>,
    >,
    events: EventWriter<AnimationEvent>,
) {
    let seconds = time.delta();
    players.with(events).schedule_parallel_slices(move |(entities, players, mut roots), events| {
        let mut shares = Vec::new();
        for (row, (&entity, player)) in entities.iter().zip(players).enumerate() {
            let travel = player.advance_reusing(seconds, &mut shares, &mut |event, weight| {
                events.send(AnimationEvent { entity, event: event.clone(), weight });
            });
            if let Some(roots) = &mut roots {
                roots[row].travel = travel;
            }
        }
    });
}

type PosedParts<'a> =
    (Entity, &'a AnimationPlayer, Mut<'a, Buffer<JointPose>>, Option<&'a Buffer<AnimatedObject>>);

fn pose_players(
    players: Query<PosedParts>,
    unseen: Res<Unseen>,
    mut joints: Indexed<DrivenJoint, Leader>,
    mut attachments: Indexed<JointAttachment, Leader>,
) {
    players.with((unseen, joints.current(), attachments.current())).schedule_parallel_slices(
        |(entities, players, mut poses, objects), (unseen, joints, attachments)| {
            let mut scratch = PoseScratch::default();
            for (row, (&entity, player)) in entities.iter().zip(players).enumerate() {
                // The simulation sees transforms, so they must not depend on what one peer sees.
                let moves_transforms = || {
                    objects.is_some()
                        || joints.first(&Leader(entity)).is_some()
                        || attachments.first(&Leader(entity)).is_some()
                };
                let is_skipped = !player.always_posed
                    && unseen.contains(entity)
                    && (unseen.freezes_transforms || !moves_transforms());
                if !is_skipped {
                    let pose: &mut Buffer<JointPose> = &mut poses.at_mut(row);
                    pose.resize(player.controller().skeleton().joints().len(), JointPose::IDENTITY);
                    player.write_pose(pose, &mut scratch);
                }
            }
        },
    );
}

/// A player that is switched off leaves the pose to other systems, so it still has matrices.
fn compute_joint_matrices(
    posed: Query<
        (&AnimationPlayer, &Buffer<JointPose>, &mut Buffer<JointMatrix>),
        (WithPresent<AnimationPlayer>, Written<Buffer<JointPose>>),
    >,
) {
    posed.schedule_parallel(|(player, pose, matrices)| {
        let skeleton = player.controller().skeleton();
        matrices.resize(skeleton.joints().len(), JointMatrix::default());
        skeleton.write_matrices(pose, matrices);
    });
}
