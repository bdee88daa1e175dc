//! Binds a loaded type to the program's Rust type.
//!
//! A file can be loaded before the program has used the types in it. The store then has only each
//! type's name and shape, so it keeps the values encoded (see `types/loaded.rs`). On the first
//! typed use, they are checked, migrated to the present shape, and moved into columns of the Rust
//! type. If any value fails, none is changed.

use std::any::TypeId;
use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, MutexGuard, PoisonError};

use super::Store;
use crate::block::BlockLayout;
use crate::chunk::spans_of;
use crate::{
    Archetype, BlobSet, ChunkId, ComponentId, ComponentType, Encoder, Error, FastMap, Location,
    Role, TypeInfo, TypeKey, Values,
};

/// Decoded copies of loaded values, for reads that have only `&Store` and so cannot bind the type.
///
/// A copy is found by its encoding, so it is never stale. Copies are removed only through
/// `&mut Store`, so references to them can be handed out.
#[derive(Default)]
pub(super) struct PreviewCache {
    types: FastMap<TypeId, Arc<TypeInfo>>,
    values: HashMap<(TypeId, ComponentId, Vec<u8>), Vec<(BlobSet, Values)>>,
}

impl Store {
    /// Replaces the loaded type `component` with `info`, whose name must be unused or the same.
    pub(super) fn bind(
        &mut self,
        component: ComponentId,
        info: &Arc<TypeInfo>,
    ) -> Result<(), Error> {
        let (mut columns, mut shared) = (Vec::new(), Vec::new());
        for chunk in self.chunks_with(component) {
            let mut stored = Encoder::new();
            let count = self.encode_column(chunk, component, &mut stored)?;
            let values = self.convert(component, stored, count, info)?;
            match info.role() {
                Role::Shared => shared.push((chunk, self.shared.intern(component, values))),
                _ => columns.push((chunk, values)),
            }
        }
        // Encoded values can own blobs, whose destructors are user code (NO-UNWIND).
        for (id, value) in shared {
            let chunk = &mut self.chunks[id.index()];
            // `retype` lists the chunk again, under its new value.
            self.shared.remove_chunk(id, &chunk.shared);
            let bound = chunk.shared.with(&value);
            let loaded = mem::replace(&mut chunk.shared, bound);
            self.panic.guard(|| drop(loaded));
        }
        for (chunk, values) in columns {
            self.replace_column(chunk, component, values);
        }
        self.retype(component, info.clone());
        self.panic.release();
        Ok(())
    }

    /// Keeps loaded values that cannot be bound under another name, so that the program's type can
    /// have theirs.
    pub(super) fn rename_unreadable(&mut self, component: ComponentId, why: Error) {
        let info = self.info(component);
        let mut name = format!("{} (unreadable)", info.name());
        while self.registry.by_name(&name).is_some() {
            name.push('*');
        }
        self.retype(component, Arc::new(info.renamed(&name)));
        self.unreadable.push(why);
        self.panic.release();
    }

    /// Every chunk that has the type.
    pub(super) fn chunks_with(&self, component: ComponentId) -> Vec<ChunkId> {
        let archetypes = self.archetypes_with(component).iter().map(|&id| self.archetype(id));
        archetypes.flat_map(Archetype::chunks).copied().collect()
    }

    /// Decodes `count` values of a loaded type as values of `info`, migrating them if need be.
    fn convert(
        &self,
        loaded: ComponentId,
        stored: Encoder,
        count: usize,
        info: &Arc<TypeInfo>,
    ) -> Result<Values, Error> {
        let loaded = self.info(loaded);
        require_role(loaded, info)?;
        Values::decode_from(info, loaded.require_shape()?, count, &mut stored.finish().decoder())
    }

    /// Swaps a loaded column for one of `values`. BLOCKS is broken until `retype` follows.
    fn replace_column(&mut self, chunk: ChunkId, component: ComponentId, values: Values) {
        let (table, capacity) = (self.registry.table(component), self.chunk(chunk).capacity);
        let (info, count) = (values.info().clone(), values.count());
        let block = self.pool.take(BlockLayout::new(info.layout(), table.values_in(capacity)));
        // SAFETY: the new block has the old one's capacity and the type of `values`, which has a
        // value for each row (BLOCKS, ROWS).
        unsafe {
            block.take_spans_from(table.block(chunk), count);
            if !info.is_enableable() {
                spans_of(0..count).for_each(|span| block.span(span).set_disabled_rows(0));
            }
            values.move_to(block.values());
        }
        self.drop_column(chunk, component);
        self.registry.replace_block(component, chunk, Some(block));
    }

    /// Installs a loaded type's new description, and rebuilds what was derived from the old one.
    pub(super) fn retype(&mut self, component: ComponentId, info: Arc<TypeInfo>) {
        let was_tracked = self.registry.table(component).is_tracked;
        // A loaded type keeps the row stamps that its save had. But a later file may give its name
        // to a type of another role, which has no rows to stamp.
        let stays_tracked = was_tracked && info.is_loaded() && info.role() == Role::PerEntity;
        let is_tracked = info.is_tracked() || stays_tracked;
        // The old description's default value can own a blob, whose destructor is user code.
        let loaded = self.registry.replace_loaded(component, info);
        self.panic.guard(|| drop(loaded));
        for id in self.archetypes_with(component).to_vec() {
            let archetype = &mut self.archetypes[id.index()];
            let rebuilt = Archetype::new(id, archetype.types(), &self.registry);
            for chunk in mem::replace(archetype, rebuilt).chunks {
                self.list_chunk(chunk);
            }
        }
        self.set_tracked(component, is_tracked);
        self.journal.invalidate();
        self.type_epoch += 1;
    }

    fn previews(&self) -> MutexGuard<'_, PreviewCache> {
        self.previews.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The loaded type that registering `key` would bind, and the description of `key`.
    #[inline]
    pub(super) fn find_loaded(&self, key: TypeKey) -> Option<(ComponentId, Arc<TypeInfo>)> {
        (self.registry.loaded > 0).then(|| self.search_loaded(key))?
    }

    #[cold]
    fn search_loaded(&self, key: TypeKey) -> Option<(ComponentId, Arc<TypeInfo>)> {
        let describe = || Arc::new(key.describe());
        let info = self.previews().types.entry(key.type_id).or_insert_with(describe).clone();
        Some((self.registry.loaded_as(&info)?, info))
    }

    /// A decoded copy of the `T` at `at`, for a `T` that is loaded and not bound yet.
    #[cold]
    pub(super) fn preview<T: ComponentType>(&self, at: Location) -> Result<Option<&T>, Error> {
        let Some((loaded, info)) = self.find_loaded(TypeKey::of::<T>()) else { return Ok(None) };
        let mut stored = Encoder::new();
        if !self.encode_at(at, loaded, &mut stored)? {
            return Ok(None);
        }
        let key = (TypeId::of::<T>(), loaded, stored.bytes().to_vec());
        // Equal bytes can name different blobs, if those have one id.
        let blobs = stored.blobs().clone();
        let known = (self.previews().values.get(&key).into_iter().flatten())
            .find(|(known, _)| known.agrees_with(&blobs))
            .map(|(_, values)| values.address(0));
        let address = match known {
            Some(address) => address,
            None => {
                let values = self.convert(loaded, stored, 1, &info)?;
                let address = values.address(0);
                self.previews().values.entry(key).or_default().push((blobs, values));
                address
            }
        };
        // SAFETY: the value is a `T` (TYPES) in an allocation of its own, which stays put and
        // unwritten until the previews are dropped through `&mut self`.
        Ok(Some(unsafe { &*address.cast::<T>() }))
    }
}

/// Checks that a type has the role that its values were stored with. A migration cannot turn a
/// shared value into one for each entity, for example.
pub(super) fn require_role(stored: &TypeInfo, info: &TypeInfo) -> Result<(), Error> {
    match (stored.role(), info.role()) {
        (then, now) if then == now => Ok(()),
        (then, now) => {
            Err(info.bad_type(format!("was stored as {then:?} and cannot become {now:?}")))
        }
    }
}
