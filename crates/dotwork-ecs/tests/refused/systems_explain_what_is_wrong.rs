extern crate self as dotwork;
use dotwork_ecs::*;

#[derive(Component)]
#[component(enableable)]
struct Health(u32);

fn bare_component(_: &Health) {}

fn world_and_more(_: &mut World, _: Time) {}

fn returns_its_job(query: Query<&Health>) -> JobHandle {
    query.schedule(|_| {})
}

struct Counter;

impl System for Counter {
    fn update() -> Update<Self> {
        Update::new(|_: &mut Self, _: u32| {})
    }
}

fn main() {
    let mut world = World::new();
    world.add_system(bare_component);
    world.add_system(world_and_more);
    world.add_system(returns_its_job);
    world.run(bare_component);
    world.set_system_enabled(Counter, false);
    world.send(Health(0));
}
