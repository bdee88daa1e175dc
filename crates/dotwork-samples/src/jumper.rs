//! `jumper`: input, a rigid body and colliders.

use dotwork::authoring::MemoryFiles;
use dotwork::game::{Game, Sample};
use dotwork::physics::{ForceMode, Rigidbody};
use dotwork::prelude::*;

/// Jumps when Space is pressed. It needs nothing worked out, so it is its own baked form.
#[derive(Authoring, Component, Clone, Copy)]
struct Jumper {
    /// The upward impulse, in newton seconds.
    #[field(default = 5.0, range = 0.0..=1e6)]
    power: f32,
}

impl Bake for Jumper {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        if baker.object().component::<Rigidbody>().is_none() {
            return Err(BakeError::new("it has nothing to push").with_remedy("add a `Rigidbody`"));
        }
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, *self)
    }
}

// Keys are read in every frame, not in the fixed step, where a press could be missed or seen twice.
// The impulse then waits for the next step, so the jump is the same at any frame rate.
fn jump(input: Res<Input>, mut jumpers: Query<(&Jumper, &mut Rigidbody)>) {
    if input.key_down(Key::Space) {
        jumpers
            .for_each(|(jumper, body)| body.add_force(Vec3::Y * jumper.power, ForceMode::Impulse));
    }
}

fn files(_count: Option<usize>) -> MemoryFiles {
    MemoryFiles::new().with("jumper.scene.toml", include_str!("../scenes/jumper.scene.toml"))
}

pub(crate) fn add_to(game: Game) -> Game {
    game.with_baker::<Jumper>()
        .with_setup(|world| {
            // Input comes with the behaviour layer.
            Behaviours::new().install(world);
            world.add_system(jump.requires::<With<Jumper>>());
        })
        .with_sample(Sample::new("jumper", "Space gives a box an upward impulse", files))
}
