//! The samples, and a scene for the parts of physics that they leave out. Each platform bakes them
//! for itself, so the importers and bakers are compared too.

use dotwork::authoring::MemoryFiles;
use dotwork::ecs::BoxError;
use dotwork::game::OpenOptions;
use dotwork::prelude::*;

use crate::Scenario;

pub fn all() -> Vec<Scenario> {
    vec![
        sample("cubes", Some(200), 20),
        sample("guards", Some(40), 120),
        sample("lifecycle", None, 20),
        sample("jumper", None, 120),
        sample("pool", None, 60),
        sample("hexmap", Some(24), 10),
        sample("retarget", Some(2), 120),
        sample("boids", Some(100), 40),
        sample("skirmish", Some(200), 300),
        Scenario::new("machines", 120, machines),
    ]
}

fn sample(name: &'static str, count: Option<usize>, frames: u64) -> Scenario {
    let open = move || {
        let mut options = OpenOptions::default();
        options.count = count;
        Ok(dotwork_samples::game().open(name, &options)?.into_world())
    };
    Scenario { steer: press_keys, ..Scenario::new(name, frames, open) }
}

/// Each key is held for some frames of every so many.
fn press_keys(world: &mut World, frame: u64) {
    let input = world.resource_mut::<Input>();
    for (key, held, period) in [(Key::W, 50, 70), (Key::D, 9, 45), (Key::Space, 1, 25)] {
        match frame % period {
            5 => input.press(key),
            phase if phase == 5 + held => input.release(key),
            _ => {}
        }
    }
}

fn machines() -> Result<World, BoxError> {
    let game = dotwork_samples::game();
    let mut bakery = game.bakery()?;
    bakery.set_files(MemoryFiles::new().with("machines.toml", include_str!("machines.scene.toml")));
    let mut world = game.world(Scheduler::default());
    world.provide_scene("machines", bakery.bake("machines.toml")?.into_bytes());
    world.load_scene_now("machines")?;
    Ok(world)
}
