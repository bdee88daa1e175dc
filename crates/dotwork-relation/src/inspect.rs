//! An entity's links and reverse lists, for tools that do not know their types.

use std::fmt;

use dotwork_ecs::{ComponentId, Entity};
use dotwork_storage::Store;

use crate::{LinkHolder, Relation, Sources};

/// Which end of its links a [`LinkList`] gives. [`inspect_links`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// The entities that the inspected one links to.
    Targets,
    /// The entities that link to it.
    Sources,
}

type Entities<'a> = Box<dyn Iterator<Item = Entity> + 'a>;

/// The attribute by which a component type says that it is one side of a relation.
#[derive(Clone, Copy)]
pub(crate) struct RelationSide {
    relation: &'static str,
    direction: Direction,
    count: fn(&Store, Entity) -> usize,
    entities: fn(&Store, Entity) -> Entities<'_>,
}

impl RelationSide {
    pub fn of_targets<R: Relation>() -> Self {
        Self {
            relation: R::NAME,
            direction: Direction::Targets,
            count: |store, source| {
                store.get::<R::Holder>(source).map_or(0, |holder| holder.links().count())
            },
            entities: |store, source| {
                let links = store.get::<R::Holder>(source).into_iter().flat_map(R::Holder::links);
                Box::new(links.map(R::target))
            },
        }
    }

    pub fn of_sources<R: Relation>() -> Self {
        Self {
            relation: R::NAME,
            direction: Direction::Sources,
            count: |store, target| store.get::<Sources<R>>(target).map_or(0, Sources::len),
            entities: |store, target| {
                Box::new(store.get::<Sources<R>>(target).into_iter().flat_map(Sources::iter))
            },
        }
    }
}

/// One entity's targets or sources in one relation. [`inspect_links`] has an example.
#[derive(Clone, Copy)]
pub struct LinkList<'a> {
    store: &'a Store,
    entity: Entity,
    component: ComponentId,
    side: RelationSide,
}

impl<'a> LinkList<'a> {
    /// The name of the relation.
    pub fn relation(&self) -> &'static str {
        self.side.relation
    }

    /// Whether these are targets or sources.
    pub fn direction(&self) -> Direction {
        self.side.direction
    }

    /// The component that holds them. [`Store::value`] gives its fields, and so the links' data.
    pub fn component(&self) -> ComponentId {
        self.component
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        (self.side.count)(self.store, self.entity)
    }

    /// The entities, in order. They are not copied, so showing the first few of a long list is cheap.
    pub fn entities(&self) -> impl Iterator<Item = Entity> + use<'a> {
        (self.side.entities)(self.store, self.entity)
    }
}

impl fmt::Debug for LinkList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("LinkList");
        out.field("relation", &self.relation()).field("direction", &self.direction());
        out.field("count", &self.count()).finish()
    }
}

/// The entity's links and reverse lists of every relation that the store has registered, in the order
/// of their components' names.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::relation::{Direction, Relation, inspect_links};
///
/// #[derive(Relation, Clone, Copy)]
/// struct Guards(Entity);
///
/// let mut world = World::new();
/// let gate = world.spawn(());
/// let sentry = world.spawn(Guards(gate));
///
/// let list = inspect_links(world.store(), gate).next().unwrap();
/// assert_eq!((list.relation(), list.direction()), ("Guards", Direction::Sources));
/// assert!(list.entities().eq([sentry]));
/// ```
pub fn inspect_links(store: &Store, entity: Entity) -> impl Iterator<Item = LinkList<'_>> {
    let types = store.archetype_of(entity).into_iter().flat_map(|archetype| archetype.types());
    types.filter_map(move |&component| {
        let side = *store.info(component).attribute::<RelationSide>()?;
        Some(LinkList { store, entity, component, side })
    })
}
