//! `pool`: input, and objects that are reused instead of made and destroyed.

use dotwork::authoring::MemoryFiles;
use dotwork::behaviour::{AtCap, BehaviourError, ObjectPool};
use dotwork::game::{Game, Report, Sample};
use dotwork::prelude::*;

/// Space lends a batch from every pool in the scene, and D takes them all back.
fn pool_keys(world: &mut World) -> Result<(), BehaviourError> {
    let input = world.resource::<Input>();
    let (lends, returns) = (input.key_down(Key::Space), input.key_down(Key::D));
    for pool in Handle::<ObjectPool>::find_all(world) {
        if returns {
            pool.give_back_all(world)?;
        }
        if lends {
            lend_batch(world, pool)?;
        }
    }
    Ok(())
}

fn lend_batch(world: &mut World, pool: Handle<ObjectPool>) -> Result<(), BehaviourError> {
    let settings = pool.get(world)?;
    let mut count = settings.batch.unwrap_or(settings.size).max(1);
    if let (Some(cap), AtCap::Refuse) = (settings.cap, settings.at_cap) {
        count = count.min(cap.saturating_sub(pool.lent(world) as u32));
    }
    let centre = pool.game_object().position(world).unwrap_or_default();
    for _ in 0..count {
        let offset = world.random().vec3(Vec3::new(-5.0, 0.0, -5.0), Vec3::new(5.0, 4.0, 5.0));
        pool.lend(world, centre + offset, Quat::IDENTITY)?;
    }
    Ok(())
}

/// Grows its object each time that it is lent. OnEnable is where a pooled object starts afresh.
#[derive(Fields)]
struct PopUp {
    #[field(default = 0.25, range = 0.01..=10.0)]
    seconds: f32,
    #[field(hidden)]
    age: f32,
}

impl Behaviour for PopUp {
    fn on_enable(&mut self, _: &mut Context<Self>) {
        self.age = 0.0;
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        self.age += cx.delta_time();
        cx.transform_mut().scale = (self.age / self.seconds).min(1.0);
    }
}

fn report(world: &mut World, report: &mut Report) {
    let pools = Handle::<ObjectPool>::find_all(world);
    if !pools.is_empty() {
        report.set_count("created", pools.iter().map(|pool| pool.created(world) as usize).sum());
        report.set_count("lent", pools.iter().map(|pool| pool.lent(world)).sum());
    }
}

fn files(count: Option<usize>) -> MemoryFiles {
    let size = format!("size = {}", count.unwrap_or(10));
    MemoryFiles::new()
        .with(
            "pool.scene.toml",
            include_str!("../scenes/pool.scene.toml").replace("size = 10", &size),
        )
        .with("ball.prefab.toml", include_str!("../scenes/ball.prefab.toml"))
}

pub(crate) fn add_to(game: Game) -> Game {
    game.with_behaviour::<PopUp>()
        .with_setup(|world| {
            world.add_system(pool_keys.in_group(Group::INITIALIZATION));
        })
        .with_report(report)
        .with_sample(Sample::new("pool", "Space lends objects from a pool; D returns them", files))
}
