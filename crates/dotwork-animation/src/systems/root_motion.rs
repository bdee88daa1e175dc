//! Moves entities as their clips travel. Unity's counterpart is `Animator.applyRootMotion`.

use dotwork_ecs::{Component, Group, IntoSystem, Query, With, World};
use dotwork_transform::{LocalToWorld, LocalTransform, PostTransformMatrix, math};

use crate::{AnimationPlayer, Travel};

/// Receives the [root motion](crate::Motion::with_root_motion) of the entity's player, and by
/// default moves the entity by it.
///
/// With the feature `physics`, an entity that has a `CharacterController` is moved through that, so
/// it stops at walls and climbs steps.
///
/// ```
/// use dotwork_animation::RootMotion;
/// use dotwork_ecs::Query;
/// use dotwork_transform::LocalTransform;
///
/// // A game that wants only the pace of its clips steers by itself.
/// fn run_east(mut runners: Query<(&RootMotion, &mut LocalTransform)>) {
///     runners.for_each(|(root, at)| at.position.x += root.travel.translation.length());
/// }
///
/// let mut world = dotwork_ecs::World::new();
/// world.spawn((RootMotion::reported(), LocalTransform::IDENTITY));
/// world.run(run_east);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "dotwork:RootMotion")]
#[non_exhaustive]
pub struct RootMotion {
    /// The travel of the player's last step, in the entity's own space.
    pub travel: Travel,
    /// Whether the animation systems move the entity, or leave that to the game.
    pub is_applied: bool,
}

impl RootMotion {
    /// Root motion that moves the entity.
    pub const fn applied() -> Self {
        Self { travel: Travel::NONE, is_applied: true }
    }

    /// Root motion that is only there for the game to read.
    pub const fn reported() -> Self {
        Self { travel: Travel::NONE, is_applied: false }
    }

    fn turn(&self, transform: &mut LocalTransform) {
        if self.travel.rotation != Travel::NONE.rotation {
            let turned = math::mul_rotations(transform.rotation, self.travel.rotation);
            transform.rotation = math::normalize_rotation(turned);
        }
    }
}

impl Default for RootMotion {
    fn default() -> Self {
        Self::applied()
    }
}

pub(super) fn add_systems(world: &mut World, group: Group) {
    let transforms = move_transforms.named("dotwork:apply_root_motion");
    world.add_system(transforms.in_group(group.clone()).first());
    #[cfg(feature = "physics")]
    characters::add_systems(world, group);
}

#[cfg(feature = "physics")]
type Unconstrained =
    (With<AnimationPlayer>, dotwork_ecs::Without<dotwork_physics::CharacterController>);
#[cfg(not(feature = "physics"))]
type Unconstrained = With<AnimationPlayer>;

fn move_transforms(
    movers: Query<(&RootMotion, &mut LocalTransform, Option<&PostTransformMatrix>), Unconstrained>,
) {
    movers.schedule_parallel(|(root, transform, scale)| {
        if root.is_applied {
            let step = root.travel.translation;
            let step = scale.map_or(step, |scale| LocalToWorld(scale.0).transform_point(step));
            transform.position += math::rotate_vector(transform.rotation, step * transform.scale);
            root.turn(transform);
        }
    });
}

#[cfg(feature = "physics")]
mod characters {
    use dotwork_ecs::{Entity, Res, WithAny, Without};
    use dotwork_physics::{CharacterController, MoveError, Physics, move_character};
    use dotwork_transform::{Hierarchy, Parent};

    use super::*;

    type Character = With<(RootMotion, AnimationPlayer, CharacterController)>;

    /// A job can move only a character whose `LocalTransform` is its whole place in the world.
    type Simple = (With<AnimationPlayer>, Without<(Parent, PostTransformMatrix)>);
    type Nested = (Character, WithAny<(Parent, PostTransformMatrix)>);

    pub(super) fn add_systems(world: &mut World, group: Group) {
        let simple = move_simple.named("dotwork:walk_by_root_motion").requires::<Character>();
        let nested = move_nested.named("dotwork:walk_nested_by_root_motion").requires::<Nested>();
        world.add_system(simple.in_group(group.clone()).first());
        world.add_system(nested.in_group(group).first());
    }

    fn move_simple(
        walkers: Query<
            (Entity, &RootMotion, &mut CharacterController, &mut LocalTransform),
            Simple,
        >,
        physics: Res<Physics>,
    ) {
        walkers.with(physics).schedule_parallel(
            |(entity, root, controller, transform), physics| {
                if root.is_applied && root.travel != Travel::NONE {
                    let step = root.travel.translation * transform.scale;
                    let motion = math::rotate_vector(transform.rotation, step);
                    // It fails only for a controller or a transform that physics itself reports.
                    _ = controller.move_by(physics, entity, transform, motion);
                    root.turn(transform);
                }
            },
        );
    }

    fn move_nested(world: &mut World) -> Result<(), MoveError> {
        let walkers = world.query_filtered::<(Entity, &RootMotion), Nested>();
        let moving = walkers.iter().filter(|(_, it)| it.is_applied && it.travel != Travel::NONE);
        let moving: Vec<(Entity, RootMotion)> = moving.map(|(entity, it)| (entity, *it)).collect();
        let mut outcome = Ok(());
        for (entity, root) in moving {
            let Ok(mut matrix) = world.world_matrix(entity) else { continue };
            matrix.w_axis = glam::Vec4::W;
            let motion = LocalToWorld(matrix).transform_point(root.travel.translation);
            outcome = outcome.and(move_character(world, entity, motion).map(drop));
            world.get_mut(entity).into_iter().for_each(|transform| root.turn(transform));
        }
        outcome
    }
}
