//! Draws bodies between their last two steps, by writing their `LocalToWorld` and their descendants'.
//!
//! Physics never reads those matrices, and they are put back before the next frame's systems run.

use std::iter;

use dotwork_ecs::{Entity, World};
use dotwork_transform::math::{mul_matrices, mul_rotations, rotate_vector, slerp};
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform};
use glam::Mat4;

use crate::Physics;
use crate::geometry::Place;
use crate::mirror::{component, place_of};
use crate::simulation::Motion;

/// The bodies to interpolate, each with where its transform was when physics last looked.
fn moving_bodies(world: &World) -> Vec<(Entity, Motion, Place)> {
    let simulation = world.try_resource::<Physics>().and_then(|it| it.simulation.as_deref());
    let Some(simulation) = simulation else { return Vec::new() };
    let awake = simulation.memory.awake.iter();
    let moving = awake.filter(|(_, it)| it.interpolates && it.previous != it.current);
    moving
        .filter_map(|(&body, &it)| Some((body, it, simulation.mirror.body(body)?.place)))
        .collect()
}

/// Writes the matrices of `body` and its descendants, moved by `shift` in world space.
fn draw(world: &mut World, body: Entity, shift: Option<Mat4>) {
    let is_drawn = |it: &Entity| world.has::<LocalToWorld>(*it) && world.has::<LocalTransform>(*it);
    let family: Vec<Entity> =
        iter::once(body).chain(world.descendants(body)).filter(is_drawn).collect();
    for entity in family {
        let Ok(matrix) = world.world_matrix(entity) else { continue };
        let matrix = LocalToWorld(shift.map_or(matrix, |shift| mul_matrices(&shift, &matrix)));
        if component(world, entity) != Some(&matrix) {
            _ = world.get_mut(entity).map(|stored| *stored = matrix);
        }
    }
}

/// The system that ends each transform update.
pub(crate) fn draw_between_steps(world: &mut World) {
    let (mut bodies, fraction) = (moving_bodies(world), world.time().overstep());
    // A body below another is drawn last, so that its own motion counts.
    bodies.sort_by_cached_key(|&(body, ..)| world.ancestors(body).count());
    for (body, Motion { previous, current, .. }, place) in bodies {
        // One that the game has moved since then is drawn where it was put.
        if place_of(world, body) == Ok(place) {
            let turn = mul_rotations(slerp(previous.1, current.1, fraction), place.1.conjugate());
            let position = previous.0 + (current.0 - previous.0) * fraction;
            let shift = LocalTransform::new(position - rotate_vector(turn, place.0), turn, 1.0);
            draw(world, body, Some(shift.to_matrix()));
        }
    }
}

/// Undoes [`draw_between_steps`].
pub(crate) fn draw_at_transforms(world: &mut World) {
    moving_bodies(world).into_iter().for_each(|(body, ..)| draw(world, body, None));
}
