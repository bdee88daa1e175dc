//! The least that counts as a game, for timing a cold build. `minimal-bevy` is the same.

use dotwork::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Velocity(f32);

fn advance(mut movers: Query<(&mut Position, &Velocity)>) {
    movers.for_each(|(position, velocity)| position.0 += velocity.0);
}

fn main() {
    let mut world = World::new();
    let mover = world.spawn((Position(0.0), Velocity(2.0)));
    world.add_system(advance).update(0.02).unwrap();
    assert_eq!(world.get::<Position>(mover).unwrap().0, 2.0);
}
