//! Once its memory has grown to suit, a frame of jobs that share data allocates nothing. This is a
//! program of its own, since it counts the allocations of the whole process.

#![allow(unsafe_code)]

extern crate self as dotwork;

use std::alloc::{self, GlobalAlloc, Layout};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dotwork_containers::*;
use dotwork_ecs::*;
use glam::Vec3;

struct Counting(AtomicUsize);

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Relaxed);
        // SAFETY: passed on to the caller.
        unsafe { alloc::System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: passed on to the caller.
        unsafe { alloc::System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATIONS: Counting = Counting(AtomicUsize::new(0));

#[derive(Component, Clone, Copy)]
struct Point(Vec3);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Heat(f32);

#[derive(Event)]
struct Spark(Entity);

fn gather(
    points: Query<(Entity, &Point)>,
    mut containers: (ResMut<List<Entity>>, ResMut<MultiMap<i32, Entity>>),
    mut grid: ResMut<SpatialGrid<Entity>>,
) {
    let args = (fill(&mut containers.0), fill(&mut containers.1), fill(&mut grid));
    points.with(args).schedule_parallel(|(entity, point), (list, map, grid)| {
        list.push(entity);
        map.insert(point.0.x as i32, entity);
        grid.insert(point.0, entity);
    });
}

fn spread(
    points: Query<&Point>,
    grid: Res<SpatialGrid<Entity>>,
    mut heats: Lookup<&mut Heat>,
    sparks: EventWriter<Spark>,
) {
    let args = (grid, heats.defer(|heat, more: f32| heat.0 += more), sparks);
    points.with(args).schedule_parallel(|point, (grid, heats, sparks)| {
        if let Some(nearest) = grid.nearest(point.0 + 0.5, 1.0) {
            heats.send(*nearest.value, 1.0);
            sparks.send(Spark(*nearest.value));
        }
    });
}

fn cool(
    mut heats: InTurn<Query<&Heat>, Query<&mut Heat>>,
    mut old: ResMut<RowArray<f32>>,
    mut total: ResMut<Reduction<f32>>,
    points: Query<&Point>,
) {
    let args = (per_row(&mut old), fill(&mut total));
    heats.first().with(args).schedule_parallel(|heat, (slot, total)| {
        slot.set(heat.0);
        *total += heat.0;
    });
    heats.second().with((RowIndex, &old, points)).schedule(|heat, (row, old, points)| {
        heat.0 = old[*row] / points.count() as f32;
    });
    assert!(heats.first().par_reduce(0.0, |heat, sum| *sum += heat.0, |a, b| a + b) < **total);
}

fn mark(jobs: Jobs, sparks: EventReader<Spark>, mut commands: Commands) {
    jobs.schedule_for(&[], 64, 8, (sparks, &mut commands), |index, (sparks, commands)| {
        commands.set_enabled::<Heat>(sparks[index].0, index % 2 == 0);
    });
}

#[test]
fn a_warm_frame_allocates_nothing() {
    for workers in [0, 2] {
        let mut world = World::with_scheduler(Scheduler::with_workers(workers));
        let mut random = Random::new(3);
        world.spawn_batch(
            (0..400).map(|_| (Point(random.vec3(Vec3::ZERO, Vec3::ONE) * 8.0), Heat(1.0))),
        );
        world.insert_resource(List::<Entity>::new());
        world.insert_resource(MultiMap::<i32, Entity>::new());
        world.insert_resource(SpatialGrid::<Entity>::new(1.0));
        world.insert_resource(RowArray::<f32>::new());
        world.insert_resource(Reduction::new(0.0_f32, |a, b| a + b));
        world.add_system(gather).add_system(spread).add_system(cool).add_system(mark);
        // With workers, how many jobs are alive at once depends on timing, so the scheduler's memory
        // may still grow late. An allocation in every frame would never allow a long run without.
        let mut quiet_frames: usize = 0;
        let is_warm = (0..3000).any(|_| {
            let before = ALLOCATIONS.0.load(Relaxed);
            world.update(0.01).unwrap();
            quiet_frames = if ALLOCATIONS.0.load(Relaxed) == before { quiet_frames + 1 } else { 0 };
            quiet_frames == 70
        });
        assert!(is_warm, "frames with {workers} workers keep allocating");
    }
}
