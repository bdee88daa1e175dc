use dotwork::authoring::MemoryFiles;
use dotwork::ecs::BoxError;
use dotwork::game::OpenOptions;
use dotwork::prelude::*;

pub const DT: f32 = 1.0 / 60.0;

/// A world with a sample loaded.
pub fn sample(name: &str, count: Option<usize>, workers: usize) -> World {
    let mut options = OpenOptions::default();
    (options.count, options.scheduler) = (count, Scheduler::with_workers(workers));
    dotwork_samples::game().open(name, &options).unwrap().into_world()
}

/// A world with `scene.toml` of these files baked and loaded.
pub fn from_files(files: MemoryFiles) -> Result<World, BoxError> {
    let game = dotwork_samples::game();
    let mut bakery = game.bakery()?;
    bakery.set_files(files);
    let mut world = game.world(Scheduler::default());
    world.provide_scene("scene", bakery.bake("scene.toml")?.into_bytes());
    world.load_scene_now("scene")?;
    Ok(world)
}

pub fn from_text(scene: &str) -> Result<World, BoxError> {
    from_files(MemoryFiles::new().with("scene.toml", scene))
}

pub fn run(world: &mut World, frames: usize) {
    (0..frames).for_each(|_| world.update(DT).unwrap());
}

pub fn named(world: &mut World, name: &str) -> Entity {
    let mut all = world.query::<(Entity, &Name)>().into_iter();
    all.find(|(_, found)| found.0 == name).unwrap_or_else(|| panic!("no `{name}`")).0
}

pub fn place(world: &mut World, name: &str) -> LocalToWorld {
    let entity = named(world, name);
    *world.get(entity).unwrap()
}

pub fn figure(world: &mut World, name: &str) -> Option<f64> {
    dotwork_samples::game().report(world).get(name)
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 1e-3), "{found} is not {expected}");
}
