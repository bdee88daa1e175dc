extern crate self as dotwork;
use dotwork_ecs::*;

#[derive(Component)]
#[component(enableable)]
struct Health(u32);

struct Plain;

#[derive(Component)]
struct NoSchema(Plain);

#[derive(Component)]
#[component(opaque)]
struct NotSend(*const u8);

#[derive(Component)]
#[component(chunk)]
struct NoDefault(u32);

#[derive(BufferElement)]
struct ElementWithNoSchema(Plain);

#[derive(Data)]
struct FieldWithNoSchema(Plain);

#[derive(Event)]
#[event(enableable)]
struct Switched;

#[derive(QueryData)]
enum Either {}

#[derive(QueryData)]
struct Nothing;

#[derive(QueryData)]
struct TwoLifetimes<'a, 'b>(&'a Health, &'b Prefab);

#[derive(QueryData)]
struct ByValue {
    health: Health,
}

#[derive(SystemParam)]
struct NotAParameter {
    count: u32,
}

#[derive(SystemParam)]
struct BorrowsInItsQuery<'w> {
    healths: Query<'w, &'w Health>,
}

fn main() {}
