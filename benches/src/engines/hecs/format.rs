//! hecs's column serialization, for a world whose entities are all `Four`.

use hecs::serialize::column::{self, DeserializeContext, SerializeContext};
use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, World};
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;

use crate::Checksum;
use crate::components::{Four, Matrix, Position, Rotation, Velocity};
use crate::engines::serialized::{Format, encoding};

const COLUMNS: u8 = 4;

#[derive(Default)]
pub struct Columns;

impl Format for Columns {
    type World = World;

    fn filled(size: usize) -> World {
        super::filled(size).0
    }

    fn checksum(world: &mut World) -> Checksum {
        super::fours(world)
    }

    fn write(&self, world: &World, bytes: &mut Vec<u8>) {
        let mut out = bincode::Serializer::new(bytes, encoding());
        column::serialize(world, &mut Self, &mut out).unwrap();
    }

    fn read(&self, bytes: &[u8]) -> World {
        let mut source = bincode::Deserializer::from_slice(bytes, encoding());
        column::deserialize(&mut Self, &mut source).unwrap()
    }
}

impl SerializeContext for Columns {
    fn component_count(&self, _: &Archetype) -> usize {
        COLUMNS.into()
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        _: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        (0..COLUMNS).try_for_each(|id| out.serialize_element(&id))?;
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        archetype: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        column::try_serialize::<Matrix, _>(archetype, &mut out)?;
        column::try_serialize::<Position, _>(archetype, &mut out)?;
        column::try_serialize::<Rotation, _>(archetype, &mut out)?;
        column::try_serialize::<Velocity, _>(archetype, &mut out)?;
        out.end()
    }
}

impl DeserializeContext for Columns {
    fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
        &mut self,
        mut ids: A,
    ) -> Result<ColumnBatchType, A::Error> {
        while ids.next_element::<u8>()?.is_some() {}
        let mut batch = ColumnBatchType::new();
        batch.add_bundle::<Four>();
        Ok(batch)
    }

    fn deserialize_components<'de, A: SeqAccess<'de>>(
        &mut self,
        rows: u32,
        mut source: A,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        column::deserialize_column::<Matrix, _>(rows, &mut source, batch)?;
        column::deserialize_column::<Position, _>(rows, &mut source, batch)?;
        column::deserialize_column::<Rotation, _>(rows, &mut source, batch)?;
        column::deserialize_column::<Velocity, _>(rows, &mut source, batch)
    }
}
