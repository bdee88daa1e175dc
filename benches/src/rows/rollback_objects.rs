//! `rollback_idle_objects` and `rollback_busy_objects`: a frame of game objects, then a snapshot, a
//! checksum and a restore of the frame before.
//!
//! In the first, ten scattered objects run and the rest are disabled. The opponent is the same frame
//! and a world's first snapshot, which has nothing to share. In the second, all run. The opponent
//! keeps boxed scripts in a vector, which it clones to save and again to restore, with no checksum.

use std::hint::black_box;

use dotwork::prelude::{Behaviour, Context, Fields, GameObject, Handle, Vec3, World};
use dotwork::scene::Snapshot;

use crate::components::DELTA_TIME;
use crate::{Catalog, Checksum, Opponents, Role, Trial, Unit, Workload, support};

pub fn define(catalog: &mut Catalog) {
    let idle =
        Workload::new("rollback_idle_objects", 10_000, Unit::MicrosPerRun, expected::<false>);
    let mut sides = catalog.add(idle.against(Opponents::Only("first-snapshot")).target(20.0));
    sides.ours(roll_back::<false>).side("first-snapshot", Role::Baseline, first_snapshot);

    let busy = Workload::new("rollback_busy_objects", 10_000, Unit::MicrosPerRun, expected::<true>);
    let mut sides = catalog.add(busy.against(Opponents::Only("boxed-clones")).target(0.5));
    sides.ours(roll_back::<true>).side("boxed-clones", Role::Baseline, boxed_clones);
}

#[derive(Fields, Clone)]
struct Patrol {
    position: Vec3,
    velocity: Vec3,
    steps: u32,
}

impl Patrol {
    fn new(place: usize) -> Self {
        let velocity = Vec3::new(1.0, 0.0, (place % 7) as f32);
        Self { position: Vec3::X * place as f32, velocity, steps: 0 }
    }

    fn step(&mut self) {
        self.position += self.velocity;
        self.steps += 1;
    }

    /// Its positions are whole numbers, so this is exact.
    fn summary(&self) -> u64 {
        (self.position.x + self.position.z) as u64 * u64::from(self.steps + 1)
    }
}

impl Behaviour for Patrol {
    fn update(&mut self, _: &mut Context<Self>) {
        self.step();
    }
}

fn runs<const IS_BUSY: bool>(place: usize, size: usize) -> bool {
    IS_BUSY || place.is_multiple_of(size.div_ceil(10))
}

/// The result is the state in the latest snapshot. Each run starts from the restored one, so that
/// has had one frame however many runs there were, unless a restore has missed something.
fn expected<const IS_BUSY: bool>(size: usize, steps: usize) -> Checksum {
    let summary = |place: usize| {
        let mut patrol = Patrol::new(place);
        if steps > 0 && runs::<IS_BUSY>(place, size) {
            patrol.step();
        }
        patrol.summary()
    };
    Checksum::of_number((0..size).map(summary).sum())
}

/// A world whose behaviours have all had their Start, and have not moved.
fn started<const IS_BUSY: bool>(size: usize) -> World {
    let mut world = support::world_on(1);
    let add = |place: usize| {
        GameObject::new(&mut world, "Patrol").add_behaviour(&mut world, Patrol::new(place)).unwrap()
    };
    let handles: Vec<Handle<Patrol>> = (0..size).map(add).collect();
    world.update(DELTA_TIME).unwrap();
    for (place, handle) in handles.into_iter().enumerate() {
        *handle.get_mut(&mut world).unwrap() = Patrol::new(place);
        handle.set_enabled(&mut world, runs::<IS_BUSY>(place, size));
    }
    world
}

fn sum_of(world: &World) -> Checksum {
    let patrols = Handle::<Patrol>::find_all(world).into_iter();
    Checksum::of_number(patrols.map(|it| it.get(world).unwrap().summary()).sum())
}

fn roll_back<const IS_BUSY: bool>(size: usize) -> Trial {
    let mut world = started::<IS_BUSY>(size);
    let before = Snapshot::take(&mut world).unwrap();
    Trial::warm(
        (world, before.clone(), before),
        |(world, before, after)| {
            world.update(DELTA_TIME).unwrap();
            *after = Snapshot::take(world).unwrap();
            black_box(world.checksum().unwrap());
            before.restore(world).unwrap();
        },
        |(world, before, after)| {
            after.restore(world).unwrap();
            let sum = sum_of(world);
            before.restore(world).unwrap();
            sum
        },
    )
}

fn first_snapshot(size: usize) -> Trial {
    Trial::fresh(
        move || (started::<false>(size), None),
        |(world, after)| {
            world.update(DELTA_TIME).unwrap();
            *after = Some(Snapshot::take(world).unwrap());
        },
        |(world, after)| {
            after.iter().for_each(|after| after.restore(world).unwrap());
            sum_of(world)
        },
    )
}

trait Script {
    fn update(&mut self);
    fn summary(&self) -> u64;
    fn boxed_clone(&self) -> Box<dyn Script>;
}

impl Script for Patrol {
    fn update(&mut self) {
        self.step();
    }

    fn summary(&self) -> u64 {
        Patrol::summary(self)
    }

    fn boxed_clone(&self) -> Box<dyn Script> {
        Box::new(self.clone())
    }
}

fn boxed_clones(size: usize) -> Trial {
    fn clone_all(scripts: &[Box<dyn Script>]) -> Vec<Box<dyn Script>> {
        scripts.iter().map(|script| script.boxed_clone()).collect()
    }

    let before: Vec<Box<dyn Script>> = (0..size).map(|it| Patrol::new(it).boxed_clone()).collect();
    Trial::warm(
        (clone_all(&before), clone_all(&before), before),
        |(scripts, after, before)| {
            scripts.iter_mut().for_each(|script| script.update());
            *after = clone_all(scripts);
            *scripts = clone_all(before);
        },
        |(_, after, _)| Checksum::of_number(after.iter().map(|script| script.summary()).sum()),
    )
}
