//! Jobs fill every container alike on any number of workers.

use dotwork_containers::*;
use dotwork_ecs::*;
use glam::Vec3;

#[derive(Component, Clone, Copy)]
struct Point(Vec3);

fn gather(
    points: Query<(Entity, &Point)>,
    mut list: ResMut<List<Entity>>,
    mut map: ResMut<MultiMap<i32, Entity>>,
    mut grid: ResMut<SpatialGrid<Entity>>,
    mut heights: ResMut<RowArray<f32>>,
    mut sum: ResMut<Reduction<f32>>,
) {
    let args =
        (append(&mut list), fill(&mut map), fill(&mut grid), per_row(&mut heights), fill(&mut sum));
    points.with(args).schedule_parallel(|(entity, point), (list, map, grid, height, sum)| {
        list.extend((point.0.x > 0.0).then_some(entity));
        map.insert(point.0.x as i32, entity);
        grid.insert(point.0, entity);
        height.set(point.0.y);
        *sum += point.0.z;
    });
}

/// All that the containers hold after two frames.
fn contents(workers: usize) -> String {
    let (mut world, mut random) =
        (World::with_scheduler(Scheduler::with_workers(workers)), Random::new(5));
    let points: Vec<Vec3> = (0..3000).map(|_| random.vec3(-Vec3::ONE, Vec3::ONE) * 9.0).collect();
    world.spawn_batch(points.iter().copied().map(Point));
    world.insert_resource(List::<Entity>::new());
    world.insert_resource(MultiMap::<i32, Entity>::new());
    world.insert_resource(SpatialGrid::<Entity>::new(3.0));
    world.insert_resource(RowArray::<f32>::new());
    world.insert_resource(Reduction::new(0.0_f32, |a, b| a + b));
    world.set_profiling(workers > 0);
    world.add_system(gather);
    (0..2).for_each(|_| world.update(0.0).unwrap());

    let (list, map) = (world.resource::<List<Entity>>(), world.resource::<MultiMap<i32, Entity>>());
    let (grid, sum) = (world.resource::<SpatialGrid<Entity>>(), world.resource::<Reduction<f32>>());
    assert_eq!(list.len(), 2 * points.iter().filter(|point| point.x > 0.0).count());
    assert_eq!((map.len(), grid.len()), (3000, 3000));
    assert!(world.resource::<RowArray<f32>>().iter().eq(points.iter().map(|point| &point.y)));
    assert!((**sum - points.iter().map(|point| point.z).sum::<f32>()).abs() < 0.01);
    format!(
        "{list:?} {:?} {:?} {:?}",
        Vec::from_iter(map.iter()),
        Vec::from_iter(grid.iter()),
        **sum
    )
}

#[test]
fn no_content_or_order_depends_on_the_workers() {
    let expected = contents(0);
    for workers in [1, 2, 8] {
        assert!(contents(workers) == expected, "{workers} workers gave other contents");
    }
}
