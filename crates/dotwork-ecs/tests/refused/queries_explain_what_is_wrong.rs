extern crate self as dotwork;
use dotwork_ecs::*;

#[derive(Component)]
#[component(enableable)]
struct Health(u32);

struct Plain;

#[derive(Component)]
#[component(shared)]
struct Team(u32);

fn no_reference(_: Query<Health>) {}

fn not_a_component(_: Query<&Plain>) {}

fn shared_as_plain(_: Query<&Team>) {}

fn filter_as_data(_: Query<(&Health, With<Team>)>) {}

fn data_as_filter(_: Query<Entity, &'static Health>) {}

fn reference_in_a_filter(_: Query<Entity, With<&'static Health>>) {}

fn no_switch(_: Query<Enabled<Prefab>>) {}

fn writing_through_a_shared_borrow(query: Query<&mut Health>, lookup: Lookup<&mut Health>) {
    query.iter();
    _ = lookup.get(Entity::NULL);
}

fn main() {}
