extern crate self as dotwork;
use std::cell::Cell;

use dotwork_ecs::*;

#[derive(Component)]
struct Health(u32);

#[derive(Component)]
struct Armor(u32);

fn parallel_job_writes_a_resource(units: Query<&Health>, total: ResMut<u32>) {
    units.with(total).schedule_parallel(|health, total| **total += health.0);
}

fn parallel_job_writes_a_second_query(units: Query<&Health>, armors: Query<&mut Armor>) {
    units.with(armors).schedule_parallel(|_, _| {});
}

fn job_reads_a_resource_that_is_not_sync(units: Query<&Health>, counter: Res<Cell<u32>>) {
    units.with(counter).schedule(|_, _| {});
}

fn main() {}
