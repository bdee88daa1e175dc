//! Structural changes to one entity: adding, removing, destroying and setting a shared value.
//!
//! Each asks `graph.rs` for the entity's new archetype, and has `rows.rs` move its row there. The
//! row moves at most once, however many types are added or removed.

use super::{Store, StructuralChange, TypeSet};
use crate::shared::SharedSet;
use crate::{
    Archetype, ArchetypeId, Bundle, ChunkComponent, ComponentId, Entity, Error, Location, Role,
    SharedComponent, SharedValue, Values,
};

/// # Changing one entity
impl Store {
    /// Adds the bundle's components, overwriting those that the entity has. An overwritten one
    /// stays enabled or disabled as it was.
    ///
    /// # Panics
    ///
    /// If the bundle has a type twice.
    #[inline]
    #[track_caller]
    pub fn add<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        let set = self.bundle_set::<B>();
        let at = self.make_room(entity, set)?;
        // SAFETY: the entity's chunk has the bundle's types, and `make_room` left them vacant.
        unsafe { bundle.write(self.columns::<B>(set, at.chunk), at.row) };
        self.panic.release();
        Ok(())
    }

    /// Moves the entity to a chunk that has the per-entity types of `set`, and drops any values of
    /// them that it had. The caller must then write each of those types in its row (ROWS).
    #[inline(never)]
    fn make_room(&mut self, entity: Entity, set: TypeSet) -> Result<Location, Error> {
        let from = self.locate(entity)?;
        let source = self.chunk(from.chunk).archetype;
        let target = self.archetype_adding(source, set);
        let at = if target == source { from } else { self.move_to(from, target) };
        let now = self.now();
        for &component in self.graph.types_of(set) {
            if self.archetypes[source.index()].contains(component) {
                let table = self.registry.table(component);
                let block = table.block(at.chunk);
                // SAFETY: the entity had this type, so its row holds a value (ROWS).
                unsafe {
                    table.drop_values(block.row(at.row, table.size), 1, &mut self.panic);
                    block.span_of(at.row).stamp_row(at.row, now);
                }
            }
        }
        Ok(at)
    }

    /// Adds or overwrites one component of any role, without naming its type. It is an error unless
    /// `value` holds exactly one value.
    pub fn add_value(&mut self, entity: Entity, value: Values) -> Result<(), Error> {
        self.locate(entity)?;
        let component = self.component_of(&value, 1)?;
        match value.info().role() {
            Role::Shared => {
                let value = self.shared.intern(component, value);
                self.set_shared(entity, &value)?;
            }
            Role::PerChunk => {
                let at = self.add_chunk_type(entity, component)?;
                self.overwrite(Location { chunk: at.chunk, row: 0 }, component, value);
            }
            Role::PerEntity => {
                let set = self.type_set(&[component]);
                let at = self.make_room(entity, set)?;
                let table = self.registry.table(component);
                // SAFETY: `make_room` left this row vacant, and it has the value's type.
                unsafe { value.move_to(table.block(at.chunk).row(at.row, table.size)) };
            }
        }
        self.panic.release();
        Ok(())
    }

    /// Replaces a value that is in use with `value`, a single one of the same type.
    pub(super) fn overwrite(&mut self, at: Location, component: ComponentId, value: Values) {
        let (table, now) = (self.registry.table(component), self.now());
        let block = table.block(at.chunk);
        // SAFETY: the row holds a value of this type (ROWS), and is refilled as soon as it is dropped.
        unsafe {
            table.drop_values(block.row(at.row, table.size), 1, &mut self.panic);
            value.move_to(block.row(at.row, table.size));
            block.span_of(at.row).stamp_row(at.row, now);
        }
    }

    /// Removes those of the types that the entity has. Gives whether there were any.
    ///
    /// ```
    /// use dotwork::prelude::*;
    /// use dotwork::storage::Store;
    ///
    /// #[derive(Component)]
    /// struct EditorOnly;
    ///
    /// let mut store = Store::new();
    /// let marker = store.spawn(EditorOnly);
    /// let editor_only = store.find_named("EditorOnly").unwrap();
    ///
    /// let types = store.type_set(&[editor_only]);
    /// assert!(store.remove(marker, types));
    /// assert!(!store.has(marker, editor_only));
    /// ```
    #[inline]
    pub fn remove(&mut self, entity: Entity, types: TypeSet) -> bool {
        self.remove_or_destroy(entity, StructuralChange::Remove(types))
    }

    /// Destroys the entity. If it has cleanup components, it keeps those and gains
    /// [`Destroyed`](crate::Destroyed). Gives whether anything changed.
    #[inline(always)]
    pub fn destroy(&mut self, entity: Entity) -> bool {
        let Some(at) = self.entities.locate(entity) else { return false };
        match self.archetype(self.chunk(at.chunk).archetype) {
            Archetype { is_plain: true, .. } => self.delete_plain(entity, at),
            Archetype { has_cleanup: false, .. } => self.delete(entity, at),
            _ => return self.remove_or_destroy(entity, StructuralChange::Destroy),
        }
        self.panic.release();
        true
    }

    /// Applies a change that needs no new values. The entity may gain `Destroyed`, but that has no
    /// bytes.
    #[inline(never)]
    fn remove_or_destroy(&mut self, entity: Entity, change: StructuralChange) -> bool {
        let Some(at) = self.entities.locate(entity) else { return false };
        let source = self.chunk(at.chunk).archetype;
        match self.transition(source, change) {
            Some(target) if target == source => return false,
            Some(target) => _ = self.move_to(at, target),
            None => self.delete(entity, at),
        }
        self.panic.release();
        true
    }

    /// Moves an entity to another archetype, with the shared values that apply there.
    #[inline]
    fn move_to(&mut self, from: Location, target: ArchetypeId) -> Location {
        if self.chunk(from.chunk).shared.is_empty() {
            return self.relocate(from, target, &SharedSet::default());
        }
        // The new chunk has each of these values, so dropping the set runs no destructor.
        let shared = self.shared_in(from.chunk, target);
        self.relocate(from, target, &shared)
    }

    /// The store's one copy of a shared value, to give to [`set_shared`](Self::set_shared) or
    /// [`set_shared_on_chunks`](Self::set_shared_on_chunks).
    pub fn share<T: SharedComponent>(&mut self, value: T) -> SharedValue {
        let component = self.register::<T>();
        let value = Values::from_vec(self.info(component), vec![value]);
        self.shared.intern(component, value.expect("the id was found by this type (TYPES)"))
    }

    /// As [`share`](Self::share), for a single untyped value.
    pub fn share_value(&mut self, value: Values) -> Result<SharedValue, Error> {
        let component = self.component_of(&value, 1)?;
        if value.info().role() != Role::Shared {
            return Err(value.info().bad_type("is not a shared component"));
        }
        Ok(self.shared.intern(component, value))
    }

    /// Moves the entity to a chunk with this shared value, adding the type if need be. It is an
    /// error if the value came from another store.
    pub fn set_shared(&mut self, entity: Entity, value: &SharedValue) -> Result<(), Error> {
        let from = self.locate(entity)?;
        let set = self.shared_type(value)?;
        let chunk = self.chunk(from.chunk);
        if chunk.shared(value.component()) != Some(value) {
            let shared = chunk.shared.with(value);
            let target = self.archetype_adding(chunk.archetype, set);
            self.relocate(from, target, &shared);
            self.panic.release();
        }
        Ok(())
    }

    /// The type of a shared value, checking that this store interned it.
    pub(super) fn shared_type(&mut self, value: &SharedValue) -> Result<TypeSet, Error> {
        let info = value.value().info();
        if self.shared.owns(value) && self.info(value.component()).is_same_type(info) {
            return Ok(self.type_set(&[value.component()]));
        }
        Err(info.bad_type("has a shared value from another world; share it in this one"))
    }

    fn add_chunk_type(
        &mut self,
        entity: Entity,
        component: ComponentId,
    ) -> Result<Location, Error> {
        let (from, set) = (self.locate(entity)?, self.type_set(&[component]));
        let source = self.chunk(from.chunk).archetype;
        let target = self.archetype_adding(source, set);
        Ok(if target == source { from } else { self.move_to(from, target) })
    }
}

#[doc(hidden)]
impl Store {
    /// Moves the entity to a chunk that has the chunk component `T`, if it is not in one.
    pub fn add_chunk_component<T: ChunkComponent>(&mut self, entity: Entity) -> Result<(), Error> {
        let component = self.register::<T>();
        self.add_chunk_type(entity, component)?;
        self.panic.release();
        Ok(())
    }
}
