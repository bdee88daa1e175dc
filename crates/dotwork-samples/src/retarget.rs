//! `retarget`: two humanoids of different build play one set of clips through one controller.
//!
//! `scripts/retarget-rigs.py` generates the models.

use std::f32::consts::TAU;
use std::fmt::Write;

use dotwork::animation::{AnimationError, AnimationPlayer};
use dotwork::authoring::MemoryFiles;
use dotwork::game::{Game, Report, Sample};
use dotwork::prelude::*;

const WALK_SECONDS: f32 = 5.0;
const PAUSE_SECONDS: f32 = 3.0;

/// Walks its object round a circle, stops to wave, and starts again. It needs an `Animator` whose
/// controller has the number `speed` and the trigger `wave`.
#[derive(Authoring)]
struct Stroller {
    /// Metres per second.
    #[field(default = 1.5, range = 0.0..=100.0)]
    pace: f32,
}

#[derive(Component, Clone, Copy)]
struct Stroll {
    pace: f32,
    /// Seconds since it last set out.
    clock: f32,
}

impl Bake for Stroller {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, Stroll { pace: self.pace, clock: 0.0 })
    }
}

/// The game says what is happening, and the controller chooses the clips.
fn stroll(
    time: Time,
    mut bodies: Query<(&mut Stroll, &mut LocalTransform, &mut AnimationPlayer)>,
) -> Result<(), AnimationError> {
    for (stroll, transform, player) in bodies.iter_mut() {
        let was_walking = stroll.clock < WALK_SECONDS;
        stroll.clock = (stroll.clock + time.delta()) % (WALK_SECONDS + PAUSE_SECONDS);
        let is_walking = stroll.clock < WALK_SECONDS;
        player.set_number("speed", if is_walking { stroll.pace } else { 0.0 })?;
        if is_walking {
            transform.rotate_y(-TAU / WALK_SECONDS * time.delta());
            transform.translate(transform.forward() * stroll.pace * time.delta());
        } else if was_walking {
            player.trigger("wave")?;
        }
    }
    Ok(())
}

fn report(world: &mut World, report: &mut Report) {
    let players = world.query::<&AnimationPlayer>();
    if !players.is_empty() {
        report.set_count("animated", players.count());
        let is_in = |state| players.iter().filter(move |player| player.state().name == state);
        report.set_count("walking", is_in("Walk").count());
        report.set_count("waving", is_in("Wave").count());
    }
}

fn files(count: Option<usize>) -> MemoryFiles {
    let mut scene = include_str!("../scenes/retarget.scene.toml").to_owned();
    // The scene has two of its own.
    for number in 2..count.unwrap_or(0) {
        let (model, pace) = [("tall.glb", 1.5), ("stout.glb", 0.8)][number % 2];
        let [x, z] = [number % 32, 1 + number / 32].map(|cell| cell * 4);
        _ = write!(
            scene,
            "\n[[object]]\nname = 'Body {number}'\nposition = [{x}, 0, {z}]\n\
             [object.Animator]\nmodel = '{model}'\ncontroller = 'stroller.controller.toml'\n\
             [object.Stroller]\npace = {pace}\n"
        );
    }
    MemoryFiles::new()
        .with("retarget.scene.toml", scene)
        .with("stroller.controller.toml", include_str!("../scenes/stroller.controller.toml"))
        .with("tall.glb", include_bytes!("../scenes/tall.glb"))
        .with("stout.glb", include_bytes!("../scenes/stout.glb"))
}

pub(crate) fn add_to(game: Game) -> Game {
    game.with_baker::<Stroller>()
        .with_setup(|world| {
            world.add_system(stroll.requires::<With<Stroll>>());
        })
        .with_report(report)
        .with_sample(Sample::new("retarget", "Two humanoids play one set of clips", files))
}
