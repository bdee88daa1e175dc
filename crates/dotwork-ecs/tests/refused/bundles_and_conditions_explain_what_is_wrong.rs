extern crate dotwork_ecs as dotwork;

use dotwork_ecs::*;

#[derive(Component, Clone, Copy)]
struct Health(u32);

#[derive(Bundle)]
enum Either {
    Healthy(Health),
}

#[derive(Bundle)]
struct Twice {
    first: Health,
    second: Health,
}

#[derive(Bundle)]
struct Borrowed<'a>(&'a Health);

#[derive(Bundle)]
struct Labelled {
    health: Health,
    label: String,
}

#[derive(Bundle)]
struct Dropped(Health);

impl Drop for Dropped {
    fn drop(&mut self) {}
}

#[derive(Bundle)]
#[repr(C, packed)]
struct Packed(Health);

fn conditions_only_read() {
    _ = (|| {}).run_if(|_: ResMut<u32>| true);
    _ = (|| {}).run_if(|_: Query<&mut Health>| true);
    _ = (|| {}).run_if(|_: &mut World| true);
}

fn main() {}
