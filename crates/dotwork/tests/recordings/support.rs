//! A small game to record.

pub use dotwork::behaviour::{InputFrame, Players};
pub use dotwork::prelude::*;
pub use dotwork::recording::{Recorder, Recording, RecordingError, RecordingErrorKind};
use dotwork::scene::SceneWriter;

#[derive(Component, Clone, Copy)]
pub struct Walker(pub f32);

#[derive(Component, Clone, Copy)]
pub struct Tree(pub u32);

fn walk(time: Time, players: Res<Players>, mut walkers: Query<&mut Walker>) {
    for (player, input) in players.iter() {
        let way =
            input.axis("Horizontal") + input.mouse_delta().x + input.messages::<f32>().sum::<f32>();
        walkers.for_each(|walker| walker.0 += way * time.delta() * (player + 1) as f32);
    }
}

/// L loads the scene that the resource names.
fn load_forest(world: &mut World) -> Result<(), BoxError> {
    if world.resource::<Input>().key_down(Key::L) {
        let name = world.resource::<String>().clone();
        world.load_scene_with(name, LoadOptions::new().new_instance())?;
    }
    Ok(())
}

pub fn new_world() -> World {
    let mut world = World::new();
    Behaviours::new().install(&mut world);
    world.insert_resource("forest".to_owned());
    world.persist_resource::<String>();
    world.add_system(walk).add_system(load_forest);
    world
}

pub fn forest(trees: u32) -> Vec<u8> {
    let mut source = World::new();
    source.spawn_batch((0..trees).map(Tree));
    SceneWriter::new(source.store()).write().unwrap().bytes
}

/// A recording of 12 frames that has some of everything.
pub fn varied_recording() -> (Recording, World) {
    let mut world = new_world();
    world.spawn(Walker(0.0));
    world.provide_scene("forest", forest(3));
    let mut recorder = Recorder::start("walk", &mut world).unwrap();
    for frame in 1..=12_u8 {
        let input = world.resource_mut::<Input>();
        match frame {
            2 => input.press(Key::L),
            3 => input.set_axis("Horizontal", 0.5),
            4 => input.add_mouse_delta(Vec2::X),
            5 => input.send(&7.0_f32),
            8 | 9 => {
                world.resource_mut::<Players>().supply([None, Some(InputFrame::holding([Key::A]))])
            }
            _ => {}
        }
        world.update(if frame < 7 { 0.02 } else { 0.005 }).unwrap();
        world.resource_mut::<Input>().release(Key::L);
        recorder.record(&world).unwrap();
    }
    let mut recording = recorder.finish(&mut world).unwrap();
    recording.set_note("title", "A walk");
    (recording, world)
}

pub fn play_in(mut world: World, recording: &Recording) -> Result<World, RecordingError> {
    let mut playback = recording.play("walk", &mut world)?;
    while playback.step(&mut world)? {}
    Ok(world)
}
