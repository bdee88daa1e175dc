//! The hierarchy of the running world. Unity's Entities Hierarchy.
//!
//! No frame visits every entity. The tree is a list of runs, each a stretch of a chunk or of one
//! entity's children, so it costs as much as there are chunks and unfolded rows. A search reads a
//! bounded number of entities each frame.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use dotwork::ecs::{Disabled, Entity, Prefab, World};
use dotwork::storage::ChunkId;
use dotwork::transform::{Children, Hierarchy, Parent};
use eframe::egui::Ui;

use super::tree::{self, Filter, TreeRow};
use crate::action::{Action, Selection};
use crate::inspect::entity::label;

/// How many entities a search reads in one frame.
const SEARCH_BUDGET: usize = 20_000;

#[derive(Default)]
pub(crate) struct EntityTree {
    /// The bits of the unfolded entities.
    unfolded: BTreeSet<u64>,
    search: EntitySearch,
    revealed: Option<Entity>,
}

impl EntityTree {
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        world: &World,
        search: &str,
        selected: Option<Entity>,
        actions: &mut Vec<Action>,
    ) {
        let mut row = |ui: &mut Ui, entity: Entity, depth: usize, is_open: Option<bool>| {
            let is_dim = world.has::<Prefab>(entity)
                || world.has::<Disabled>(entity)
                || !world.contains(entity);
            let label = label(world, entity);
            let (response, is_folded) = TreeRow {
                label: &label,
                depth,
                is_open,
                is_selected: selected == Some(entity),
                is_dim,
            }
            .show(ui);
            actions.extend(response.clicked().then_some(Action::Select(Selection::Entity(entity))));
            actions.extend(response.double_clicked().then_some(Action::Frame));
            is_folded
        };

        let filter = Filter::new(search);
        if !filter.is_empty() {
            self.search.advance(world, filter);
            let found = self.search.results();
            let more = if self.search.is_first_pass() { " so far" } else { "" };
            ui.weak(format!("{} found{more}", found.len()));
            if self.search.is_first_pass() {
                ui.request_repaint();
            }
            return tree::list(ui, found.len(), None, |ui, index| {
                _ = row(ui, found[index], 0, None)
            });
        }
        self.search = EntitySearch::default();

        let reveal =
            selected.filter(|_| std::mem::replace(&mut self.revealed, selected) != selected);
        self.unfolded
            .extend(reveal.iter().flat_map(|&entity| world.ancestors(entity)).map(Entity::to_bits));
        self.unfolded.retain(|&bits| world.contains(Entity::from_bits(bits)));
        let rows = TreeRows::new(world, &self.unfolded);
        tree::list(
            ui,
            rows.count,
            reveal.and_then(|entity| rows.index_of(world, entity)),
            |ui, index| {
                let Some((entity, depth)) = rows.get(world, index) else { return };
                let is_open = world
                    .has::<Children>(entity)
                    .then(|| self.unfolded.contains(&entity.to_bits()));
                if row(ui, entity, depth, is_open) && !self.unfolded.remove(&entity.to_bits()) {
                    self.unfolded.insert(entity.to_bits());
                }
            },
        );
    }
}

/// A list of entities that are shown side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SiblingList {
    /// The entities of the chunk with this index.
    Roots(usize),
    /// The children of the entity with these bits.
    Children(u64),
}

impl SiblingList {
    /// The list that has `entity`, and its place there.
    fn of(world: &World, entity: Entity) -> Option<(Self, usize)> {
        match world.parent(entity) {
            Some(parent) => Some((Self::Children(parent.to_bits()), world.sibling_index(entity)?)),
            None => {
                world.store().locate(entity).ok().map(|at| (Self::Roots(at.chunk.index()), at.row))
            }
        }
    }
}

#[derive(Clone)]
struct TreeRowRange {
    siblings: SiblingList,
    /// The chunk that its entities, or their root, are in.
    chunk: ChunkId,
    places: Range<usize>,
    depth: usize,
}

/// The rows of the tree: each run with the number of its first row.
struct TreeRows {
    runs: Vec<(usize, TreeRowRange)>,
    count: usize,
}

impl TreeRows {
    fn new(world: &World, unfolded: &BTreeSet<u64>) -> Self {
        let place = |&bits: &u64| Some((SiblingList::of(world, Entity::from_bits(bits))?, bits));
        let breaks: BTreeMap<(SiblingList, usize), u64> =
            unfolded.iter().filter_map(place).collect();
        let (store, parent) = (world.store(), world.store().find::<Parent>());
        let roots = store
            .archetypes()
            .iter()
            .filter(|kind| parent.is_none_or(|parent| !kind.contains(parent)));
        let whole = |&chunk: &ChunkId| TreeRowRange {
            siblings: SiblingList::Roots(chunk.index()),
            chunk,
            places: 0..store.chunk(chunk).rows(),
            depth: 0,
        };
        let mut pending: Vec<TreeRowRange> =
            roots.flat_map(|kind| kind.chunks()).map(whole).rev().collect();

        let mut rows = Self { runs: Vec::new(), count: 0 };
        while let Some(mut run) = pending.pop() {
            let mut inside =
                breaks.range((run.siblings, run.places.start)..(run.siblings, run.places.end));
            if let Some((&(_, place), &bits)) = inside.next() {
                let children =
                    world.get::<Children>(Entity::from_bits(bits)).map_or(0, Children::len);
                pending.push(TreeRowRange { places: place + 1..run.places.end, ..run });
                pending.push(TreeRowRange {
                    siblings: SiblingList::Children(bits),
                    places: 0..children,
                    depth: run.depth + 1,
                    ..run
                });
                run.places.end = place + 1;
            }
            let first = rows.count;
            rows.count += run.places.len();
            rows.runs.push((first, run));
        }
        rows
    }

    /// The entity in a row, and its depth.
    fn get(&self, world: &World, index: usize) -> Option<(Entity, usize)> {
        let (first, run) = &self.runs[self.runs.partition_point(|&(first, _)| first <= index) - 1];
        let place = run.places.start + index - first;
        let entity = match run.siblings {
            SiblingList::Roots(_) => world.store().chunk(run.chunk).entities()[place],
            SiblingList::Children(bits) => {
                world.get::<Children>(Entity::from_bits(bits)).ok()?.get(place)?
            }
        };
        Some((entity, run.depth))
    }

    fn index_of(&self, world: &World, entity: Entity) -> Option<usize> {
        let (siblings, place) = SiblingList::of(world, entity)?;
        let (first, run) = self
            .runs
            .iter()
            .find(|(_, run)| run.siblings == siblings && run.places.contains(&place))?;
        Some(first + place - run.places.start)
    }
}

/// A search that goes through the world again and again, so that it keeps up with the game.
#[derive(Default)]
struct EntitySearch {
    filter: Filter,
    /// How many entities this pass has read, and what it has found among them.
    read: usize,
    found: Vec<Entity>,
    last_pass: Option<Vec<Entity>>,
}

impl EntitySearch {
    fn advance(&mut self, world: &World, filter: Filter) {
        if filter != self.filter {
            *self = Self { filter, ..Self::default() };
        }
        let store = world.store();
        let kinds = store.archetypes().iter().filter(|kind| {
            self.filter.passes_types(kind.types().iter().map(|&id| &**store.info(id).name()))
        });
        let chunks = kinds.flat_map(|kind| kind.chunks());
        let mut unread = chunks.flat_map(|&chunk| store.chunk(chunk).entities()).skip(self.read);
        let turn = unread.by_ref().take(SEARCH_BUDGET);
        self.found.extend(turn.filter(|&&entity| self.filter.passes_name(&label(world, entity))));
        self.read += SEARCH_BUDGET;
        if unread.next().is_none() {
            (self.last_pass, self.read) = (Some(std::mem::take(&mut self.found)), 0);
        }
    }

    fn is_first_pass(&self) -> bool {
        self.last_pass.is_none()
    }

    fn results(&self) -> &[Entity] {
        self.last_pass.as_ref().unwrap_or(&self.found)
    }
}

#[cfg(test)]
mod tests {
    use dotwork::scene::Name;
    use dotwork::transform::LocalTransform;

    use super::*;

    #[test]
    fn unfolded_rows_follow_their_parents() {
        let mut world = World::new();
        dotwork::transform::install(&mut world);
        let [a, b, c, d, e] = [(); 5].map(|()| world.spawn(LocalTransform::IDENTITY));
        world.set_parents(&[(b, a), (c, a), (d, a), (e, c)]).unwrap();
        let listed = |unfolded: &[Entity]| {
            let rows =
                TreeRows::new(&world, &unfolded.iter().map(|entity| entity.to_bits()).collect());
            let listed: Vec<_> =
                (0..rows.count).map(|index| rows.get(&world, index).unwrap()).collect();
            assert!(
                listed
                    .iter()
                    .enumerate()
                    .all(|(index, row)| rows.index_of(&world, row.0) == Some(index))
            );
            listed
        };
        assert_eq!(listed(&[c]), [(a, 0)]);
        assert_eq!(listed(&[a]), [(a, 0), (b, 1), (c, 1), (d, 1)]);
        assert_eq!(listed(&[a, c]), [(a, 0), (b, 1), (c, 1), (e, 2), (d, 1)]);
    }

    #[test]
    fn no_frame_visits_each_of_a_million_entities() {
        let mut world = World::new();
        world.spawn_batch((0..1_000_000).map(|_| LocalTransform::IDENTITY));
        let needle = world.spawn(Name::new("The Needle"));

        let rows = TreeRows::new(&world, &BTreeSet::new());
        assert_eq!(rows.get(&world, 1_000_000), Some((needle, 0)));
        assert!(rows.runs.len() < 300);

        let mut search = EntitySearch::default();
        search.advance(&world, Filter::new("entity"));
        assert_eq!(search.results().len(), SEARCH_BUDGET);
        search.advance(&world, Filter::new("entity"));
        assert!(search.results().iter().map(|it| it.index() as usize).eq(0..2 * SEARCH_BUDGET));
        search.advance(&world, Filter::new("t:name NEEDLE"));
        assert_eq!((search.results(), search.is_first_pass()), (&[needle][..], false));
    }
}
