extern crate self as dotwork;
use dotwork_ecs::*;

#[derive(Component)]
#[component(enableable)]
struct Health(u32);

/// Items that only read may be held together, and outlive their query.
fn readers(query: Query<&Health>, lookup: Lookup<&Health>, entity: Entity) -> u32 {
    let (first, second) = (query.get(entity).unwrap(), lookup.get(entity).unwrap());
    query.with(lookup).schedule_parallel(|_, _| {});
    first.0 + second.0
}

fn main() {
    let mut world = World::new();
    let entity = world.spawn(Health(2));
    assert_eq!(world.run(|query: Query<&Health>, lookup: Lookup<&Health>| readers(query, lookup, entity)), 4);
    std::thread::spawn(move || world.update(0.0).unwrap()).join().unwrap();
}
