//! The save and load rows, for a rival that has a binary format.

use bincode::Options;

use crate::{Checksum, Trial};

/// bincode's quickest encoding.
pub fn encoding() -> impl Options {
    bincode::options().with_fixint_encoding()
}

/// An engine's way to bytes and back.
pub trait Format: Default + 'static {
    type World: 'static;

    fn filled(size: usize) -> Self::World;
    fn checksum(world: &mut Self::World) -> Checksum;
    fn write(&self, world: &Self::World, bytes: &mut Vec<u8>);
    fn read(&self, bytes: &[u8]) -> Self::World;
}

pub fn save<F: Format>(size: usize) -> Trial {
    Trial::warm(
        (F::default(), F::filled(size), Vec::new()),
        |(format, world, bytes)| {
            bytes.clear();
            format.write(world, bytes);
        },
        |(format, _, bytes)| F::checksum(&mut format.read(bytes)),
    )
}

pub fn load<F: Format>(size: usize) -> Trial {
    let (format, mut bytes) = (F::default(), Vec::new());
    format.write(&F::filled(size), &mut bytes);
    Trial::fresh(
        || None,
        move |world| *world = Some(format.read(&bytes)),
        |world| world.as_mut().map(F::checksum).unwrap_or_default(),
    )
}
