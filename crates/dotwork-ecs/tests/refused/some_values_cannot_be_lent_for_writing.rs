extern crate self as dotwork;
use dotwork_ecs::*;

#[derive(Component)]
#[component(read_only)]
struct Derived;

#[derive(Component, Default)]
#[component(chunk)]
struct Total;

#[derive(Component)]
#[component(shared)]
struct Team;

fn main() {
    let mut world = World::new();
    world.query::<&mut Derived>();
    _ = world.get_mut::<Derived>(Entity::NULL);
    _ = world.get_mut::<Team>(Entity::NULL);
    world.query::<ChunkMut<Total>>().iter_mut();
}
