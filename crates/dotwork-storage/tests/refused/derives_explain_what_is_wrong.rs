extern crate self as dotwork;
use dotwork_macros::{BufferElement, Component, Data};
#[allow(unused_imports)]
use dotwork_storage::__ecs;

#[derive(Component)]
struct Borrowing<'a>(&'a str);

#[derive(Component)]
#[component(enabled)]
struct Misspelt;

#[derive(BufferElement)]
#[buffer(shared)]
struct SharedBuffer(u8);

#[derive(Component)]
#[component(shared, enableable)]
struct Contradictory;

#[derive(Component)]
#[component(shared)]
struct PartlyCompared(u8, #[data(skip)] u8);

#[derive(Data)]
union Ambiguous {
    whole: u32,
    real: f32,
}

fn main() {}
