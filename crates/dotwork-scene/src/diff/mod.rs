//! Finds the first entity, component and field in which two worlds differ.
//!
//! Types and fields are matched by name and read through their own schemas, so the two sides may
//! come from files that other programs wrote.

mod fields;
mod state;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use dotwork_ecs::World;
use dotwork_storage::{
    Archetype, ArchetypeId, ColdSort, ComponentId, Encoder, Entity, OrderedMap, Store, Value,
};

use fields::{FieldComparer, Mismatch};
pub(crate) use state::ComparableWorld;
pub use state::{diff_files, diff_states};

/// The [part of a checksum](World::checksum_parts) that covers which entities there are, and their order.
const ENTITIES: &str = "dotwork:entities";

/// The first place in which two worlds differ. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// What differs.
    pub kind: DifferenceKind,
    /// The entity. It is null for state that belongs to the world as a whole.
    pub entity: Entity,
    /// The name of the component, behaviour or piece of state, unless the difference is in the entity
    /// as a whole.
    pub component: Option<Arc<str>>,
    /// The dotted path to the field, such as `path.2.x`. It is empty for a whole component.
    pub field: String,
    /// What the first world has there, for people to read.
    pub left: String,
    /// What the second world has there.
    pub right: String,
}

/// The sort of a [`Difference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DifferenceKind {
    /// The entity is alive in only one world.
    Entity,
    /// It has the component in only one.
    Component,
    /// The component is enabled in only one.
    Enabled,
    /// A field has another value, or exists in only one.
    Value,
    /// All the entities are alike, but queries reach this one at another point.
    Order,
    /// Something outside the components differs, such as a resource or a behaviour's field.
    State,
}

/// The first difference between the entities of two worlds.
///
/// Entities are taken by slot, components by name and fields in order. Floats are compared by their
/// bits. As in the world hash, transient types and the values of opaque ones do not count.
/// [`diff_states`] compares the rest of the two worlds as well.
pub fn diff_worlds(left: &World, right: &World) -> Option<Difference> {
    diff_stores(left.store(), right.store())
}

/// As [`diff_worlds`], for stores such as those of [`DwsFile::to_store`](crate::DwsFile::to_store).
pub fn diff_stores(left: &Store, right: &Store) -> Option<Difference> {
    first_in_entities([left, right], &|_| true)
}

/// Whether two values, either of which may be absent, have the same bits.
pub(crate) fn are_same_values(values: [Option<&Value>; 2]) -> bool {
    FieldComparer::default().compare_optional(values).is_none()
}

/// Looks only at the component types whose names pass `is_wanted`, and at [`ENTITIES`] if that does.
fn first_in_entities(stores: [&Store; 2], is_wanted: &dyn Fn(&str) -> bool) -> Option<Difference> {
    let orders = stores.map(|store| store.entities().collect::<Vec<Entity>>());
    let mut entities = orders.concat();
    entities.cold_sort();
    entities.dedup();
    let mut comparer = EntityComparer {
        stores,
        is_wanted,
        pairings: HashMap::new(),
        encoders: Default::default(),
        fields: FieldComparer::default(),
    };
    let found = entities.into_iter().find_map(|entity| comparer.compare(entity));
    // Adding a transient component also reorders entities, and that must not count. The hash
    // ignores it, so a difference in order is reported only if the hashes differ too.
    let counts = |_: &Difference| is_wanted(ENTITIES) && stores[0].hash() != stores[1].hash();
    found.or_else(|| first_out_of_order(&orders).filter(counts))
}

fn first_out_of_order([left, right]: &[Vec<Entity>; 2]) -> Option<Difference> {
    let place = left.iter().zip(right).position(|(left, right)| left != right)?;
    let places = [place, right.iter().position(|&entity| entity == left[place])?];
    let sides = places.map(|place| format!("number {} in query order", place + 1));
    Some(Difference::new(DifferenceKind::Order, left[place], None, Mismatch::new(sides)))
}

/// A type that at least one of two archetypes has.
struct TypePair {
    name: Arc<str>,
    ids: [Option<ComponentId>; 2],
    /// Whether equal bytes mean equal values.
    has_one_shape: bool,
}

struct EntityComparer<'a> {
    stores: [&'a Store; 2],
    is_wanted: &'a dyn Fn(&str) -> bool,
    pairings: HashMap<[ArchetypeId; 2], Arc<[TypePair]>>,
    encoders: [Encoder; 2],
    fields: FieldComparer,
}

impl EntityComparer<'_> {
    fn compare(&mut self, entity: Entity) -> Option<Difference> {
        let archetypes = self.stores.map(|store| store.archetype_of(entity));
        let [Some(left), Some(right)] = archetypes else {
            let sides = Mismatch::of_flags(archetypes.map(|it| it.is_some()), "present", "absent");
            let difference = Difference::new(DifferenceKind::Entity, entity, None, sides);
            return (self.is_wanted)(ENTITIES).then_some(difference);
        };
        let pair_up = || pair_types(self.stores, [left, right]);
        let pairings = self.pairings.entry([left.id(), right.id()]).or_insert_with(pair_up).clone();
        let is_wanted = self.is_wanted;
        pairings.iter().filter(|pairing| is_wanted(&pairing.name)).find_map(|pairing| {
            let (kind, mismatch) = self.compare_component(entity, pairing)?;
            Some(Difference::new(kind, entity, Some(pairing.name.clone()), mismatch))
        })
    }

    fn compare_component(
        &mut self,
        entity: Entity,
        pairing: &TypePair,
    ) -> Option<(DifferenceKind, Mismatch)> {
        let [Some(left), Some(right)] = pairing.ids else {
            let present = pairing.ids.map(|id| id.is_some());
            return Some((
                DifferenceKind::Component,
                Mismatch::of_flags(present, "present", "absent"),
            ));
        };
        let sides = [(self.stores[0], left), (self.stores[1], right)];
        let enabled = sides.map(|(store, id)| store.is_enabled(entity, id) == Ok(true));
        if enabled[0] != enabled[1] {
            return Some((
                DifferenceKind::Enabled,
                Mismatch::of_flags(enabled, "enabled", "disabled"),
            ));
        }
        for ((store, id), encoder) in sides.into_iter().zip(&mut self.encoders) {
            encoder.clear();
            // Only an opaque type cannot be encoded.
            store.encode(entity, id, encoder).ok()?;
        }
        if pairing.has_one_shape && self.encoders[0].has_same_values(&self.encoders[1]) {
            return None;
        }
        let values = sides.map(|(store, id)| store.value(entity, id));
        let mismatch = match &values {
            [Ok(left), Ok(right)] => self.fields.compare(left, right)?,
            _ => Mismatch::of_flags(values.each_ref().map(Result::is_ok), "readable", "unreadable"),
        };
        Some((DifferenceKind::Value, mismatch))
    }
}

/// The types of two archetypes that are not transient, by name.
fn pair_types(stores: [&Store; 2], archetypes: [&Archetype; 2]) -> Arc<[TypePair]> {
    let mut by_name: OrderedMap<&Arc<str>, [Option<ComponentId>; 2]> = OrderedMap::new();
    for (side, (store, archetype)) in stores.into_iter().zip(archetypes).enumerate() {
        for &id in archetype.types().iter().filter(|&&id| !store.info(id).is_transient()) {
            by_name.entry(store.info(id).name()).or_default()[side] = Some(id);
        }
    }
    let pairing = |(name, ids): (&Arc<str>, [Option<ComponentId>; 2])| {
        let shape = |side: usize| stores[side].info(ids[side]?).shape();
        TypePair { name: name.clone(), ids, has_one_shape: shape(0) == shape(1) }
    };
    by_name.into_iter().map(pairing).collect()
}

impl Difference {
    fn new(
        kind: DifferenceKind,
        entity: Entity,
        component: Option<Arc<str>>,
        Mismatch { path, sides: [left, right] }: Mismatch,
    ) -> Self {
        Self { kind, entity, component, field: path, left, right }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.component {
            Some(name) if self.entity.is_null() => write!(f, "the world's `{name}`")?,
            Some(name) => write!(f, "entity {}, `{name}`", self.entity)?,
            None => write!(f, "entity {}", self.entity)?,
        }
        if !self.field.is_empty() {
            write!(f, ", field `{}`", self.field)?;
        }
        write!(f, ": {} in the first, {} in the second", self.left, self.right)
    }
}
