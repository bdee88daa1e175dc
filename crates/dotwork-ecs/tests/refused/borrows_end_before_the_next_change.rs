extern crate self as dotwork;
use dotwork_ecs::*;

#[derive(Component)]
#[component(enableable)]
struct Health(u32);

fn item_across_a_structural_change(world: &mut World, entity: Entity) -> u32 {
    let health = world.query::<&Health>().get(entity).unwrap();
    world.destroy(entity);
    health.0
}

fn two_items_of_a_query(mut query: Query<&mut Health>, entity: Entity) {
    let first = query.get_mut(entity).unwrap();
    query.iter_mut().for_each(|second| second.0 = first.0);
}

fn two_items_of_a_lookup(mut lookup: Lookup<&mut Health>, entity: Entity) {
    std::mem::swap(lookup.get_mut(entity).unwrap(), lookup.get_mut(entity).unwrap());
}

fn item_across_a_job(mut query: Query<&mut Health>) {
    let health = query.single_mut().unwrap();
    query.reborrow().schedule(|_| {});
    health.0 = 1;
}

fn lookup_after_its_job(jobs: Jobs, mut lookup: Lookup<&mut Health>, entity: Entity) {
    jobs.schedule(&[], lookup, |_| {});
    _ = lookup.get_mut(entity);
}

fn item_kept_from_a_loop(mut query: Query<&mut Health>) {
    let mut kept = Vec::new();
    query.for_each(|health| kept.push(health));
}

fn parameter_kept_from_a_system(world: &mut World) {
    let mut kept = None;
    world.run(|query: Query<&'static Health>| kept = Some(query));
}

fn job_that_borrows(query: Query<&mut Health>, bonus: u32) {
    query.schedule_parallel(|health| health.0 += bonus);
}

fn lookup_kept_from_a_job(jobs: Jobs, lookup: Lookup<&Health>) {
    let (sender, _receiver) = std::sync::mpsc::channel();
    jobs.schedule(&[], lookup, move |lookup| sender.send(lookup.clone()).unwrap());
}

fn bytes_lent_twice(mut run: UntypedRun) {
    let read = run.bytes(0).unwrap();
    run.bytes_mut(0).unwrap().copy_from_slice(read);
}

fn structural_change_in_a_hook(world: &mut World) {
    world.on_add::<Health>(|world, entity| _ = world.destroy(entity));
}

fn system_that_claims_the_world_for_ever(world: &mut World) {
    world.add_system(|_: Res<'static, u32>| {});
}

fn main() {}
