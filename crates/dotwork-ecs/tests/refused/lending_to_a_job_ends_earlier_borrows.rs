extern crate self as dotwork;
use dotwork_ecs::*;

#[derive(Component)]
struct Health(u32);

fn resource_is_read_while_a_job_writes_it(jobs: Jobs, mut total: ResMut<u32>) -> u32 {
    let seen: &u32 = &total;
    jobs.schedule(&[], &mut total, |total| **total += 1);
    *seen
}

fn one_job_reads_the_array_that_it_writes(jobs: Jobs, mut array: ResMut<Vec<u32>>) {
    jobs.schedule_for(&[], 9, 1, (per_row(&mut array), &array), |_, _| {});
}

fn item_outlives_the_loan(jobs: Jobs, mut healths: Lookup<&mut Health>, unit: Entity) {
    let health = healths.get_mut(unit).unwrap();
    jobs.schedule(&[], &mut healths, |_| {});
    health.0 = 0;
}

fn both_turns_at_once(mut units: InTurn<Query<&Health>, Query<&mut Health>>) {
    let reader = units.first();
    units.second().for_each(|health| health.0 = reader.count() as u32);
}

fn job_keeps_a_resource(units: Query<&Health>, total: Res<u32>) {
    let mut kept: Option<&'static u32> = None;
    units.with(total).schedule(move |_, total| _ = kept.replace(*total));
}

fn main() {}
