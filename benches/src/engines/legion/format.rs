//! legion's serialization, which writes whole columns to a binary format.

use legion::World;
use legion::query::any;
use legion::serialize::{Canon, Registry};
use serde::Serialize;
use serde::de::DeserializeSeed;

use crate::Checksum;
use crate::components::{Matrix, Position, Rotation, Velocity};
use crate::engines::serialized::{Format, encoding};

/// The canon keeps the entities' names between runs, which spares legion from making them again.
pub struct Registered(Registry<u8>, Canon);

impl Default for Registered {
    fn default() -> Self {
        let mut registry = Registry::default();
        registry.register::<Matrix>(0);
        registry.register::<Position>(1);
        registry.register::<Rotation>(2);
        registry.register::<Velocity>(3);
        Self(registry, Canon::default())
    }
}

impl Format for Registered {
    type World = World;

    fn filled(size: usize) -> World {
        super::filled(size).0
    }

    fn checksum(world: &mut World) -> Checksum {
        super::fours(world)
    }

    fn write(&self, world: &World, bytes: &mut Vec<u8>) {
        let mut out = bincode::Serializer::new(bytes, encoding());
        world.as_serializable(any(), &self.0, &self.1).serialize(&mut out).unwrap();
    }

    fn read(&self, bytes: &[u8]) -> World {
        let mut source = bincode::Deserializer::from_slice(bytes, encoding());
        self.0.as_deserialize(&self.1).deserialize(&mut source).unwrap()
    }
}
