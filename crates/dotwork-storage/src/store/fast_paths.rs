//! The raw access that the queries, hooks and commands of `dotwork-ecs` are built on.
//!
//! None of it is documented API, because it exposes how the store is laid out. `crate::internal`
//! lists all such items and their users.

use std::any::TypeId;
use std::cmp::Ordering;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use super::{Store, TypeSet};
use crate::{
    ArchetypeId, Blocks, Bundle, ChunkId, ComponentId, Encoder, Entity, EntityTable, Error,
    SharedComponent, Tick, TypeKey, TypeList, Values,
};

#[doc(hidden)]
impl Store {
    /// Advances the clock, so that later writes are newer than all so far. Gives the new tick.
    #[inline]
    pub fn advance(&self) -> Tick {
        let next = self.now().0 + 1;
        self.now.store(next, Relaxed);
        Tick(next)
    }

    /// The table that resolves handles.
    #[inline]
    pub fn entity_table(&self) -> &EntityTable {
        &self.entities
    }

    /// A type's block in each chunk.
    ///
    /// The store's `&self` methods read values without any check, so the caller must not use them
    /// on a type while something writes it through these blocks.
    #[inline]
    pub fn blocks(&self, component: ComponentId) -> Blocks<'_> {
        self.registry.table(component).blocks().view()
    }

    /// Must be called before anything writes the type through its blocks, because
    /// [`direct_writes`](Self::direct_writes) cannot count such writes.
    pub fn note_writing_query(&self, component: ComponentId) {
        self.registry.table(component).has_writing_query.store(true, Relaxed);
    }

    /// How many times [`get_mut`](Self::get_mut) and its untyped counterparts have lent a value of
    /// the type. It is `None` once any query or lookup can write the type, since their loops count
    /// nothing.
    ///
    /// A cache of a type that is seldom written can compare this count, and read the stamps of the
    /// spans only if it has changed. It needs hooks to learn of values that are added, overwritten
    /// or removed.
    #[inline]
    pub fn direct_writes(&self, component: ComponentId) -> Option<u64> {
        let table = self.registry.table(component);
        (!table.has_writing_query.load(Relaxed)).then_some(table.direct_writes)
    }

    /// Compares two archetypes by their lists of type names, which is the order in which queries
    /// visit them.
    pub fn compare_archetypes(&self, a: ArchetypeId, b: ArchetypeId) -> Ordering {
        let names = |id| self.archetype(id).types().iter().map(|&ty| self.info(ty).name());
        names(a).cmp(names(b))
    }

    /// The chunks whose `T` has the same encoding as `value`, in no particular order.
    pub fn chunks_sharing<T: SharedComponent>(&self, value: &T) -> Vec<ChunkId> {
        let Some(component) = self.registry.by_type(TypeId::of::<T>()) else {
            return self.loaded_chunks_sharing(value);
        };
        let mut wanted = Encoder::new();
        (self.info(component).encode_slice(slice::from_ref(value), &mut wanted))
            .expect("registration refuses shared types without a schema");
        let value_of = |id| self.chunk(id).shared(component);
        self.shared.chunks_with_value(component, wanted.finish(), value_of)
    }

    /// As [`chunks_sharing`](Self::chunks_sharing), for a type that is not bound yet. Its values
    /// may be encoded in an older shape, so the index cannot find them, and each is migrated and
    /// compared.
    #[cold]
    fn loaded_chunks_sharing<T: SharedComponent>(&self, value: &T) -> Vec<ChunkId> {
        let Some((loaded, info)) = self.find_loaded(TypeKey::of::<T>()) else { return Vec::new() };
        let encode = |value: &T| {
            let mut encoder = Encoder::new();
            info.encode_slice(slice::from_ref(value), &mut encoder).ok().map(|()| encoder)
        };
        let Some(wanted) = encode(value) else { return Vec::new() };
        let mut chunks = self.chunks_with(loaded);
        chunks.retain(|&id| {
            // Jobs may be writing the values of other roles.
            self.chunk(id).shared(loaded).is_some()
                && (self.get::<T>(self.chunk(id).entities[0]).ok().and_then(encode))
                    .is_some_and(|found| found.has_same_values(&wanted))
        });
        chunks
    }

    /// The chunks whose value of a shared component has an encoding that starts with `prefix`, and
    /// perhaps a few others. They come in no particular order.
    pub fn chunks_sharing_prefix(&self, component: ComponentId, prefix: [u8; 8]) -> Vec<ChunkId> {
        self.shared.chunks_with_prefix(component, prefix)
    }

    /// A number that changes when a loaded type is bound or renamed. Whatever a caller has worked
    /// out from the types' descriptions is then stale.
    #[inline]
    pub fn type_epoch(&self) -> u64 {
        self.type_epoch
    }

    /// How many types are registered.
    #[inline]
    pub fn type_count(&self) -> usize {
        self.registry.tables.len()
    }

    /// The types of a set, in the order in which they were listed.
    #[inline]
    pub fn types_in(&self, set: TypeSet) -> &[ComponentId] {
        self.graph.types_of(set)
    }

    /// The id of a Rust type that has been registered.
    pub fn find_key(&self, key: TypeKey) -> Option<ComponentId> {
        self.registry.by_type(key.type_id)
    }

    /// The ids of the list's types, which are registered if need be.
    pub fn register_list<L: TypeList>(&mut self) -> Vec<ComponentId> {
        let mut ids = Vec::new();
        L::keys(&mut |key| ids.push(self.register_key(key)));
        ids
    }

    /// Whether any of the bundle's types can hold an entity.
    #[track_caller]
    pub fn bundle_has_entities<B: Bundle>(&mut self) -> bool {
        let set = self.bundle_set::<B>();
        self.graph.types_of(set).iter().any(|&component| self.info(component).has_entities())
    }

    /// Replaces each entity in a bundle's values with what `map` gives for it.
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

    /// The error for an entity that lacks a registered type.
    #[cold]
    pub fn missing_id(&self, entity: Entity, component: ComponentId) -> Error {
        Error::MissingComponent { entity, component: self.info(component).name().clone() }
    }
}
