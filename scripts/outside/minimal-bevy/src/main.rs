//! `minimal-dotwork` on bevy_ecs.

use bevy_ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

fn advance(mut movers: Query<(&mut Position, &Velocity)>) {
    movers.iter_mut().for_each(|(mut position, velocity)| position.0 += velocity.0);
}

fn main() {
    let mut world = World::new();
    let mover = world.spawn((Position(0.0), Velocity(2.0))).id();
    Schedule::default().add_systems(advance).run(&mut world);
    assert_eq!(world.get::<Position>(mover).unwrap().0, 2.0);
}
