//! Reads and writes values in place, by Rust type or by component id.
//!
//! Nothing here is a structural change. Each access goes from the entity's record to its chunk and
//! row, and from the type's table to the chunk's block.

use std::any::TypeId;
use std::slice;

use super::Store;
use crate::types::ComponentTable;
use crate::{
    Block, ChunkId, Component, ComponentId, ComponentType, Encoder, Entity, Error, Location, Role,
    Value, Values, role,
};

/// # Values
impl Store {
    /// The entity's `T`, whether it is enabled or not. For a shared or chunk component, that is the
    /// value of the entity's chunk.
    #[inline]
    pub fn get<T: ComponentType>(&self, entity: Entity) -> Result<&T, Error> {
        let at = self.locate(entity)?;
        let found = match self.registry.by_type(TypeId::of::<T>()) {
            Some(component) => {
                // SAFETY: the address is a value of `T` in use (TYPES, ROWS), and nothing writes it
                // while `self` is borrowed.
                self.address(at, component).map(|value| unsafe { &*value.cast::<T>() })
            }
            None => self.preview(at)?,
        };
        found.ok_or_else(|| self.missing::<T>(entity))
    }

    /// The `T` of each of a chunk's rows, enabled or not, in the order of the chunk's entities.
    ///
    /// It is `None` if the chunk has no `T`. It is also `None` while `T` is only loaded:
    /// [`register`](Self::register) it first, or read it with [`get`](Self::get).
    pub fn column<T: Component>(&self, chunk: ChunkId) -> Option<&[T]> {
        let table = self.registry.table(self.registry.by_type(TypeId::of::<T>())?);
        let (block, count) = (table.get(chunk)?, table.values_in(self.chunk(chunk).rows()));
        // SAFETY: the block holds that many `T`s (TYPES, ROWS), and nothing writes them while `self`
        // is borrowed.
        Some(unsafe { slice::from_raw_parts(block.values::<T>(), count) })
    }

    /// The entity's `T`, or its chunk's, for writing. This counts as a change. It does not compile
    /// for a shared component, which is changed with [`set_shared`](Self::set_shared).
    #[inline]
    pub fn get_mut<T: ComponentType>(&mut self, entity: Entity) -> Result<&mut T, Error> {
        const {
            assert!(
                !matches!(role::of::<T>(), Role::Shared),
                "a shared value is changed with `set_shared`"
            )
        };
        let (component, at) = (self.register::<T>(), self.locate(entity)?);
        match self.address_for_writing(at, component, T::HINTED) {
            // SAFETY: a value of `T` in use (TYPES, ROWS), and `&mut self` excludes other views.
            Some(value) => Ok(unsafe { &mut *value.cast::<T>() }),
            None => Err(self.missing::<T>(entity)),
        }
    }

    /// Whether the entity is alive and has the type, enabled or not.
    #[inline]
    pub fn has(&self, entity: Entity, component: ComponentId) -> bool {
        self.archetype_of(entity).is_some_and(|archetype| archetype.contains(component))
    }

    /// Whether the entity's component is enabled. A component that is not enableable always is.
    #[inline]
    pub fn is_enabled(&self, entity: Entity, component: ComponentId) -> Result<bool, Error> {
        let (at, table) = (self.locate(entity)?, self.registry.table(component));
        match table.get(at.chunk) {
            Some(block) if table.enableable => {
                // SAFETY: an enableable type is per-entity, so the row is within its block (BLOCKS).
                Ok(unsafe { block.span_of(at.row) }.is_enabled(at.row))
            }
            _ if self.has(entity, component) => Ok(true),
            _ => Err(self.missing_id(entity, component)),
        }
    }

    /// Switches an enableable component on or off. This counts as a change.
    #[inline]
    pub fn set_enabled(
        &mut self,
        entity: Entity,
        component: ComponentId,
        enabled: bool,
    ) -> Result<(), Error> {
        let (at, table) = (self.locate(entity)?, self.enableable_table(component)?);
        let block = table.get(at.chunk).ok_or_else(|| self.missing_id(entity, component))?;
        // SAFETY: an enableable type is per-entity, so the row is within its block (BLOCKS).
        let span = unsafe { block.span_of(at.row) };
        span.set_enabled(at.row, enabled);
        span.stamp(self.now());
        Ok(())
    }

    /// The entity's component as a tree of fields. It is an error if the type is opaque.
    pub fn value(&self, entity: Entity, component: ComponentId) -> Result<Value, Error> {
        let (mut output, info) = (Encoder::new(), self.info(component));
        self.encode(entity, component, &mut output)?;
        let value = Value::decode(info.require_shape()?, &mut output.finish().decoder());
        value.map_err(|cause| info.bad_data(cause))
    }

    /// A copy of the entity's component.
    pub fn clone_value(&self, entity: Entity, component: ComponentId) -> Result<Values, Error> {
        let value = self.address(self.locate(entity)?, component);
        let value = value.ok_or_else(|| self.missing_id(entity, component))?;
        // SAFETY: a value of that type in use (ROWS), which nothing writes while `self` is borrowed.
        unsafe { Values::cloned_from(self.info(component), value, 1) }
    }

    /// Appends the encoding of the entity's component, as the type's [`Shape`](crate::Shape)
    /// describes it. It is an error if the type is opaque.
    pub fn encode(
        &self,
        entity: Entity,
        component: ComponentId,
        output: &mut Encoder,
    ) -> Result<(), Error> {
        match self.encode_at(self.locate(entity)?, component, output)? {
            true => Ok(()),
            false => Err(self.missing_id(entity, component)),
        }
    }

    /// Appends the encoding of a chunk's values of one type, and gives how many there are: one per
    /// row, one for a shared or chunk component, or none if the chunk lacks the type.
    ///
    /// ```
    /// use dotwork::prelude::*;
    /// use dotwork::storage::Encoder;
    ///
    /// #[derive(Component)]
    /// struct Ammo(u16);
    ///
    /// let mut world = World::new();
    /// let guns = world.spawn_batch([Ammo(6), Ammo(30)]);
    /// let (ammo, chunk) = (world.register::<Ammo>(), world.store().locate(guns[0])?.chunk);
    ///
    /// let mut output = Encoder::new();
    /// assert_eq!(world.store().encode_column(chunk, ammo, &mut output)?, 2);
    /// assert_eq!(output.bytes(), [6, 0, 30, 0]);
    /// # Ok::<(), dotwork::ecs::Error>(())
    /// ```
    pub fn encode_column(
        &self,
        chunk: ChunkId,
        component: ComponentId,
        output: &mut Encoder,
    ) -> Result<usize, Error> {
        let Some(first) = self.address(Location { chunk, row: 0 }, component) else { return Ok(0) };
        let info = self.info(component);
        let count = if info.role() == Role::PerEntity { self.chunk(chunk).rows() } else { 1 };
        // SAFETY: those values are in use (ROWS), and nothing writes them while `self` is borrowed.
        unsafe { info.encode(first, count, output) }.map(|()| count)
    }

    /// The bytes of the entity's value of a type defined at run time.
    pub fn bytes(&self, entity: Entity, component: ComponentId) -> Result<&[u8], Error> {
        let size = self.runtime_size(component)?;
        let value = self.address(self.locate(entity)?, component);
        let value = value.ok_or_else(|| self.missing_id(entity, component))?;
        // SAFETY: a value in use (ROWS, BYTES), which nothing writes while `self` is borrowed.
        Ok(unsafe { slice::from_raw_parts(value, size) })
    }

    /// As [`bytes`](Self::bytes), for writing a per-entity or chunk component. This counts as a change.
    pub fn bytes_mut(
        &mut self,
        entity: Entity,
        component: ComponentId,
    ) -> Result<&mut [u8], Error> {
        let size = self.runtime_size(component)?;
        let value = self.address_for_writing(self.locate(entity)?, component, false);
        let value = value.ok_or_else(|| self.missing_id(entity, component))?;
        // SAFETY: a value in use (ROWS, BYTES), and `&mut self` excludes other views.
        Ok(unsafe { slice::from_raw_parts_mut(value, size) })
    }

    /// Appends the encoding of one row's value. Gives `false` if the row's chunk lacks the type.
    pub(super) fn encode_at(
        &self,
        at: Location,
        component: ComponentId,
        output: &mut Encoder,
    ) -> Result<bool, Error> {
        let Some(value) = self.address(at, component) else { return Ok(false) };
        // SAFETY: a value of that type in use (ROWS), which nothing writes while `self` is borrowed.
        unsafe { self.info(component).encode(value, 1, output) }.map(|()| true)
    }

    /// The address of the value of `component` that applies to the row `at`, whatever the type's
    /// role.
    #[inline]
    pub(super) fn address(&self, at: Location, component: ComponentId) -> Option<*const u8> {
        let table = self.registry.table(component);
        match table.slot(at) {
            Some((block, row)) => Some(block.row(row, table.size)),
            None => self.chunk(at.chunk).shared(component).map(|shared| shared.value().address(0)),
        }
    }

    /// The address of a per-entity or chunk component's value, which is stamped as written. With
    /// `is_hinted`, the stamp also notes the row (see `write_hint.rs`).
    #[inline]
    pub(super) fn address_for_writing(
        &mut self,
        at: Location,
        component: ComponentId,
        is_hinted: bool,
    ) -> Option<*mut u8> {
        let (now, table) = (self.now(), self.registry.table_mut(component));
        let (block, row) = table.slot(at)?;
        table.direct_writes += 1;
        // SAFETY: the row is within the block (BLOCKS).
        let span = unsafe { block.span_of(row) };
        match is_hinted {
            true => span.stamp_row_hinted(row, now),
            false => span.stamp_row(row, now),
        }
        Some(block.row(row, table.size))
    }

    #[inline]
    pub(super) fn enableable_table(
        &self,
        component: ComponentId,
    ) -> Result<&ComponentTable, Error> {
        match self.registry.table(component) {
            table if table.enableable => Ok(table),
            table => Err(table.info.bad_type("is not enableable")),
        }
    }

    fn runtime_size(&self, component: ComponentId) -> Result<usize, Error> {
        match self.info(component) {
            info if info.is_runtime() => Ok(info.layout().size()),
            info if info.runtime_element().is_some() => {
                Err(info.bad_type("is a buffer, so its bytes cannot be lent; use `runtime_buffer`"))
            }
            info => Err(info.bad_type("was not defined at run time, so its bytes cannot be lent")),
        }
    }

    #[cold]
    fn missing<T: ComponentType>(&self, entity: Entity) -> Error {
        Error::MissingComponent { entity, component: self.name_of::<T>() }
    }
}

impl ComponentTable {
    /// The block and row of the value for `at`. A chunk component has only row zero.
    #[inline]
    fn slot(&self, at: Location) -> Option<(Block, usize)> {
        Some((self.get(at.chunk)?, if self.per_chunk { 0 } else { at.row }))
    }
}
