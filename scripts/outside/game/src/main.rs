//! A game from outside the repository: its own component, baker and system.

use dotwork::game::{Game, OpenOptions};
use dotwork::prelude::*;

#[derive(Authoring)]
struct Balloon {
    lift: f32,
}

#[derive(Component, Clone, Copy)]
struct Rising(f32);

impl Bake for Balloon {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, Rising(self.lift))
    }
}

fn rise(time: Time, balloons: Query<(&mut LocalTransform, &Rising)>) {
    let dt = time.delta();
    balloons.schedule_parallel(move |(balloon, rising)| balloon.position.y += rising.0 * dt);
}

fn main() -> Result<(), dotwork::ecs::BoxError> {
    let game = Game::new("balloons").with_baker::<Balloon>().with_setup(|world| {
        world.add_system(rise);
    });
    let mut world = game.open("sky.toml", &OpenOptions::default())?.into_world();
    (0..4).try_for_each(|_| world.update(0.25))?;
    assert_eq!(world.query::<&LocalToWorld>().single()?.position(), Vec3::new(1.0, 2.0, 0.0));
    Ok(())
}
