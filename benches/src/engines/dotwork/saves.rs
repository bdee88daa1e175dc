//! The rows that write a whole world to memory and read it back, both with checksums.

use dotwork::prelude::*;

use super::{filled, fours};
use crate::Trial;
use crate::components::{Matrix, Position, Rotation, Velocity};
use crate::support::world_on;

pub fn save(size: usize) -> Trial {
    Trial::warm(
        (filled(size).0, Vec::new()),
        |(world, bytes)| world.save_into(bytes).expect("every type has a schema"),
        |(_, bytes)| fours(&mut loaded(bytes)),
    )
}

pub fn load(size: usize) -> Trial {
    let bytes = filled(size).0.save().expect("every type has a schema");
    Trial::fresh(
        || None,
        move |world| *world = Some(loaded(&bytes)),
        |world| world.as_mut().map(fours).unwrap_or_default(),
    )
}

/// The world knows its types, as one with systems does; otherwise they would stay encoded.
fn loaded(bytes: &[u8]) -> World {
    let mut world = world_on(1);
    world.register::<Matrix>();
    world.register::<Position>();
    world.register::<Rotation>();
    world.register::<Velocity>();
    world.load_save(bytes).expect("the bytes are a save");
    world
}
