//! Writes the scene that the C host loads: `write_scene OUT.dws`. It stands in for a game's bake step.
//!
//! The C host has its own structs for these types. Only the names of types and fields must agree.

use dotwork::prelude::*;
use dotwork::scene::{SceneWriter, replace_file};

#[derive(Component, Clone, Copy)]
struct Courier {
    speed: f32,
    load: Vec3,
}

#[derive(BufferElement, Clone, Copy)]
struct Stop {
    depot: Entity,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: write_scene OUT.dws")?;
    let mut world = World::new();
    let at = |x: f32| {
        let place = LocalTransform::from_xyz(x, 0.0, 0.0);
        (place, LocalToWorld(place.to_matrix()))
    };
    let west = world.spawn((Name::new("West"), at(-4.0)));
    let east = world.spawn((Name::new("East"), at(4.0)));
    let route = Buffer::from([Stop { depot: east }, Stop { depot: west }]);
    world.spawn((
        Name::new("Courier"),
        Prefab,
        at(0.0),
        Courier { speed: 4.0, load: Vec3::new(1.0, 2.0, 3.0) },
        route,
    ));
    Ok(replace_file(path, &SceneWriter::new(world.store()).write()?.bytes)?)
}
