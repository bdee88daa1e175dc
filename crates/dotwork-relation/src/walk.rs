//! Following links, forwards and back. Nothing here recurses, and no cycle makes it go on for ever.

use std::collections::HashSet;
use std::iter::Peekable;

use dotwork_ecs::{ComponentId, Entity, Lookup, QueryFilter, World};
use foldhash::fast::RandomState;

use crate::{LinkHolder, Relation, Sources};

#[inline]
pub(crate) fn targets<R: Relation>(
    world: &World,
    source: Entity,
) -> impl DoubleEndedIterator<Item = Entity> + Clone {
    targets_in(world.get::<R::Holder>(source).ok())
}

#[inline]
pub(crate) fn sources<R: Relation>(
    world: &World,
    target: Entity,
) -> impl DoubleEndedIterator<Item = Entity> + Clone {
    world.get::<Sources<R>>(target).into_iter().flat_map(Sources::iter)
}

#[inline]
fn targets_in<H: LinkHolder>(
    holder: Option<&H>,
) -> impl DoubleEndedIterator<Item = Entity> + Clone {
    holder.into_iter().flat_map(H::links).map(Relation::target)
}

/// As [`Relations::all_targets`](crate::Relations::all_targets), for a system or a job.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::relation::{Relation, all_targets};
///
/// #[derive(Relation, Clone, Copy)]
/// struct Obeys(Entity);
///
/// #[derive(Component)]
/// struct Superiors(usize);
///
/// fn count(soldiers: Query<(Entity, &mut Superiors)>, orders: Lookup<&Obeys>) {
///     soldiers.with(orders).schedule_parallel(|(soldier, superiors), orders| {
///         superiors.0 = all_targets(orders, soldier).count();
///     });
/// }
///
/// let mut world = World::new();
/// let general = world.spawn(());
/// let captain = world.spawn(Obeys(general));
/// let private = world.spawn((Obeys(captain), Superiors(0)));
/// world.run(count);
/// assert_eq!(world.get::<Superiors>(private).unwrap().0, 2);
/// ```
pub fn all_targets<H: LinkHolder, F: QueryFilter>(
    links: &Lookup<'_, &H, F>,
    start: Entity,
) -> impl Iterator<Item = Entity> {
    DepthFirst::new(start, |source| targets_in(links.try_get(source)))
}

/// As [`Relations::all_sources`](crate::Relations::all_sources), for a system or a job. It is used
/// like [`all_targets`].
pub fn all_sources<R: Relation, F: QueryFilter>(
    lists: &Lookup<'_, &Sources<R>, F>,
    start: Entity,
) -> impl Iterator<Item = Entity> {
    DepthFirst::new(start, |target| lists.try_get(target).into_iter().flat_map(Sources::iter))
}

/// Whether a link from `source` to `target` would be part of a cycle.
///
/// It searches forwards from the target and backwards from the source, one link of each in turn, and
/// stops when either side has run out. So the cost follows the smaller of the two parts that are being
/// joined, and a long chain can be built from either end in linear time.
pub(crate) fn closes_cycle<R: Relation>(world: &World, source: Entity, target: Entity) -> bool {
    let mut forwards = DepthFirst::new(target, |entity| targets::<R>(world, entity));
    // A list can still hold an entity whose repair is waiting.
    let mut backwards = DepthFirst::new(source, |entity| {
        sources::<R>(world, entity).filter(move |&other| is_linked::<R>(world, other, entity))
    });
    let (mut ahead, mut behind) = (target, source);
    while ahead != source && behind != target {
        let Some(next) = backwards.follow_link().zip(forwards.follow_link()) else { return false };
        (behind, ahead) = (next.0.entity, next.1.entity);
    }
    true
}

/// A depth-first search that gives each entity once, and never the one that it started from.
pub(crate) struct DepthFirst<F, I: Iterator> {
    neighbours_of: F,
    /// The neighbours of the latest new entity that have not been visited yet.
    current: Peekable<I>,
    /// The same for earlier entities, where any are left. So a plain chain allocates nothing.
    unfinished: Vec<Peekable<I>>,
    seen: VisitedSet,
}

/// The far end of one link.
struct Reached {
    entity: Entity,
    is_new: bool,
}

impl<F: FnMut(Entity) -> I, I: Iterator<Item = Entity>> DepthFirst<F, I> {
    #[inline]
    pub fn new(start: Entity, mut neighbours_of: F) -> Self {
        let (current, mut seen) = (neighbours_of(start).peekable(), VisitedSet::default());
        seen.insert(start);
        Self { neighbours_of, current, unfinished: Vec::new(), seen }
    }

    #[inline]
    fn follow_link(&mut self) -> Option<Reached> {
        let entity = self.current.next().or_else(|| {
            self.current = self.unfinished.pop()?;
            self.current.next()
        })?;
        let is_new = self.seen.insert(entity);
        if is_new {
            let neighbours = (self.neighbours_of)(entity).peekable();
            let mut rest = std::mem::replace(&mut self.current, neighbours);
            if rest.peek().is_some() {
                self.unfinished.push(rest);
            }
        }
        Some(Reached { entity, is_new })
    }
}

impl<F: FnMut(Entity) -> I, I: Iterator<Item = Entity>> Iterator for DepthFirst<F, I> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        loop {
            let Reached { entity, is_new } = self.follow_link()?;
            if is_new {
                return Some(entity);
            }
        }
    }
}

/// A set of entities that allocates only once a walk gets long.
#[derive(Default)]
struct VisitedSet {
    first: [Entity; 16],
    count: usize,
    rest: Option<HashSet<Entity, RandomState>>,
}

impl VisitedSet {
    /// Gives whether it is new.
    #[inline]
    fn insert(&mut self, entity: Entity) -> bool {
        if self.first[..self.count].contains(&entity) {
            return false;
        }
        let Some(vacant) = self.first.get_mut(self.count) else {
            return self.rest.get_or_insert_default().insert(entity);
        };
        *vacant = entity;
        self.count += 1;
        true
    }
}

/// What is left of a destroyed entity for the sake of its cleanup components does not count.
#[inline]
pub(crate) fn is_alive(world: &World, entity: Entity) -> bool {
    let archetype = world.store().archetype_of(entity);
    archetype.is_some_and(|archetype| !archetype.contains(ComponentId::DESTROYED))
}

#[inline]
pub(crate) fn is_template(world: &World, source: Entity) -> bool {
    world.store().has(source, ComponentId::PREFAB)
}

/// Whether `target` ought to list `source`.
#[inline]
pub(crate) fn is_linked<R: Relation>(world: &World, source: Entity, target: Entity) -> bool {
    world.get::<R::Holder>(source).is_ok_and(|holder| holder.link_to(target).is_some())
        && !is_template(world, source)
}
