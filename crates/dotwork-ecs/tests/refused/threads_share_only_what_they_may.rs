extern crate self as dotwork;
use dotwork_ecs::*;

#[derive(Component)]
#[component(enableable)]
struct Health(u32);

fn send(_: impl Send) {}

fn job_with_a_local_value(query: Query<&Health>, local: std::rc::Rc<u32>) {
    query.schedule(move |_| assert_eq!(*local, 0));
}

fn loop_with_a_cell(mut query: Query<&Health>, count: std::cell::Cell<u32>) {
    query.par_for_each(|_| count.set(1));
}

fn parallel_writes_by_entity(query: Query<Entity>, lookup: Lookup<&mut Health>, commands: Commands) {
    query.with((commands, lookup)).schedule_parallel(|_, _| {});
}

fn borrow_as_an_argument(jobs: Jobs, count: &u32) {
    jobs.schedule(&[], count, |_| {});
}

fn switches_on_another_thread(query: Query<EnabledMut<Health>>) {
    send(query.into_iter());
}

fn local_resource(world: &mut World, local: std::rc::Rc<u32>) {
    world.insert_resource(local);
}

fn bound_value_on_another_thread(bound: &ThreadBound<std::cell::Cell<u32>>) {
    send(&**bound);
}

fn system_with_a_local_value(world: &mut World, local: std::rc::Rc<u32>) {
    world.add_system(move || assert_eq!(*local, 0));
}

fn main() {}
