//! Reading and writing values in place, typed and untyped. Nothing here is a structural change.

use std::any::TypeId;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use super::{Store, TypeSet};
use crate::types::Table;
use crate::{
    Block, Bundle, ChunkId, ComponentId, ComponentType, Encoder, Entity, Error, Location, Role,
    Value, Values, role,
};

impl Store {
    /// The entity's `T`, enabled or not: its own, its shared value or its chunk's.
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

    /// The entity's `T`, or its chunk's, for writing. This counts as a change.
    #[inline]
    #[doc(hidden)]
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

    /// How many times a value of the type has been lent for writing by its entity. It is `None`
    /// once any query or lookup can write the type, since their loops count nothing.
    ///
    /// A cache of a type that is seldom written can compare this, and read the stamps of the spans
    /// only if it has changed. Hooks tell of values that are added, overwritten or removed.
    #[inline]
    pub fn direct_writes(&self, component: ComponentId) -> Option<u64> {
        let table = self.registry.table(component);
        (!table.has_writing_query.load(Relaxed)).then_some(table.direct_writes)
    }

    /// Must be called before anything writes the type through its blocks.
    #[doc(hidden)]
    pub fn note_writing_query(&self, component: ComponentId) {
        self.registry.table(component).has_writing_query.store(true, Relaxed);
    }

    /// Whether the entity is alive and has the type, enabled or not.
    #[inline]
    pub fn has(&self, entity: Entity, component: ComponentId) -> bool {
        self.archetype_of(entity).is_some_and(|archetype| archetype.contains(component))
    }

    /// The types of an interned list.
    #[inline]
    #[doc(hidden)]
    pub fn types_in(&self, set: TypeSet) -> &[ComponentId] {
        self.graph.types_of(set)
    }

    /// How many types are registered.
    #[inline]
    #[doc(hidden)]
    pub fn type_count(&self) -> usize {
        self.registry.tables.len()
    }

    /// Whether the entity's component is enabled. One that is not enableable always is.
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

    /// The fields of the entity's component.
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

    /// Appends the encoding of the entity's component.
    #[doc(hidden)]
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
    #[doc(hidden)]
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

    /// Replaces each entity in a bundle's values with what `map` gives for it.
    #[doc(hidden)]
    pub fn map_bundle_entities<B: Bundle>(
        &mut self,
        bundle: &mut B,
        map: &mut dyn FnMut(Entity) -> Entity,
    ) {
        let set = self.bundle_set::<B>();
        let mut infos = self.graph.types_of(set).iter().map(|&component| self.info(component));
        // SAFETY: the addresses come in the order of the bundle's set, so each is a value of the
        // next info's type, inside the bundle that is borrowed exclusively.
        unsafe {
            B::addresses(bundle, &mut |value| {
                let info = infos.next().expect("a bundle's set has an id for each of its types");
                if let Some(map_entities) = info.ops.map_entities {
                    map_entities(info, value, 1, map);
                }
            });
        }
    }

    /// An untyped copy of each of a bundle's values.
    #[doc(hidden)]
    pub fn clone_bundle<B: Bundle>(&self, bundle: &B) -> Result<Vec<Values>, Error> {
        let mut infos = Vec::new();
        B::types(&mut |key| {
            let registered = self.registry.by_type(key.type_id).map(|id| self.info(id).clone());
            infos.push(registered.unwrap_or_else(|| key.describe().into()));
        });
        let mut addresses = Vec::new();
        // SAFETY: this only computes addresses inside the bundle.
        unsafe {
            B::addresses((&raw const *bundle).cast_mut(), &mut |value| addresses.push(value))
        };
        // SAFETY: types and addresses come in the same order, and the bundle is only read.
        let copy = |(info, value)| unsafe { Values::cloned_from(info, value as *const u8, 1) };
        infos.iter().zip(addresses).map(copy).collect()
    }

    /// Gives `false` if the row lacks the type.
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

    /// The value of `component` that applies to the row `at`, whatever the type's role.
    #[inline]
    pub(super) fn address(&self, at: Location, component: ComponentId) -> Option<*const u8> {
        let table = self.registry.table(component);
        match table.slot(at) {
            Some((block, row)) => Some(block.row(row, table.size)),
            None => self.chunk(at.chunk).shared(component).map(|shared| shared.value().address(0)),
        }
    }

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
    pub(super) fn enableable_table(&self, component: ComponentId) -> Result<&Table, Error> {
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

    /// The error for an entity that lacks a registered type.
    #[cold]
    #[doc(hidden)]
    pub fn missing_id(&self, entity: Entity, component: ComponentId) -> Error {
        Error::MissingComponent { entity, component: self.info(component).name().clone() }
    }
}

impl Table {
    /// The block and row of the value for `at`. A chunk component has only row zero.
    #[inline]
    fn slot(&self, at: Location) -> Option<(Block, usize)> {
        Some((self.get(at.chunk)?, if self.per_chunk { 0 } else { at.row }))
    }
}
