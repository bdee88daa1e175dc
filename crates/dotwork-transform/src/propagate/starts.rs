//! The first pass: finds the *starts*, which are the changed entities that have no changed
//! ancestor. It writes nothing.
//!
//! A changed entity below another changed one is left out, because the second pass will reach it
//! from above anyway.

use dotwork_ecs::{Entity, Scheduler};
use dotwork_storage::FastMap;
use glam::Mat4;

use super::columns::{LiveRow, TransformColumns};
use super::descend::PendingSiblings;
use crate::hierarchy::compose_world_matrix;

/// Fewer spans than this are not worth sharing out.
const MIN_SPANS_PER_BATCH: usize = 16;

/// The starts, grouped by parent. No entity is listed twice (ONCE).
pub(super) fn find<'a>(
    columns: &TransformColumns<'a>,
    scheduler: &Scheduler,
) -> Vec<PendingSiblings<'a>> {
    let spans = columns.changed_spans();
    // Batches do not share what they learn, so each may climb the same ancestors again. Their
    // number therefore depends on the number of threads, and not on the size of the world.
    let batch = spans.len().div_ceil(2 * (scheduler.workers() + 1)).max(MIN_SPANS_PER_BATCH);
    let search = |range: std::ops::Range<usize>| {
        let mut search = StartSearch { columns, known: FastMap::default(), path: Vec::new() };
        let mut starts = Vec::new();
        for &(first, entities) in &spans[range] {
            search.span(first, entities, &mut starts);
        }
        starts
    };
    let found = scheduler.reduce(spans.len(), batch, search, super::descend::concatenate);
    found.unwrap_or_default()
}

/// The state of one batch of the pass.
struct StartSearch<'c, 'a> {
    columns: &'c TransformColumns<'a>,
    /// For each unchanged entity that a climb has passed, whether its ancestors are all unchanged
    /// too.
    known: FastMap<Entity, bool>,
    /// The entities of the present climb, which go into `known` when it has its answer.
    path: Vec<Entity>,
}

impl<'a> StartSearch<'_, 'a> {
    /// Adds the starts among the entities of one changed span. Neighbours often have the same
    /// parent, and then share one climb.
    fn span(
        &mut self,
        first: LiveRow,
        entities: &'a [Entity],
        starts: &mut Vec<PendingSiblings<'a>>,
    ) {
        let columns = self.columns;
        let Some(parents) = columns.parents_of_span(first) else {
            return starts.push(PendingSiblings { above: None, parent: None, entities });
        };
        let mut rest = entities;
        for family in parents.chunk_by(|a, b| a == b) {
            let (entities, parent) = (rest.split_off(..family.len()), family[0].entity());
            if self.is_unchanged_to_root(parent) {
                let above = columns.row(parent).and_then(|row| self.unchanged_matrix(row));
                let entities = entities.expect("a span has a `Parent` for each entity");
                starts.push(PendingSiblings { above, parent: Some(parent), entities });
            }
        }
    }

    /// Whether neither `entity` nor any of its ancestors has changed. It is false on a cycle.
    #[inline]
    fn is_unchanged_to_root(&mut self, mut entity: Entity) -> bool {
        let is_unchanged = loop {
            let Some(row) = self.columns.row(entity) else { break true };
            if self.columns.has_changed(row) {
                break false;
            }
            let Some(parent) = self.columns.parent(row) else { break true };
            if let Some(&is_unchanged) = self.known.get(&entity) {
                break is_unchanged;
            }
            // On a cycle the climb comes back to this entity, and this entry then ends it.
            self.known.insert(entity, false);
            self.path.push(entity);
            entity = parent;
        };
        self.known.extend(self.path.drain(..).map(|climbed| (climbed, is_unchanged)));
        is_unchanged
    }

    /// The world matrix of a parent that [`is_unchanged_to_root`](Self::is_unchanged_to_root).
    fn unchanged_matrix(&self, row: LiveRow) -> Option<Mat4> {
        // SAFETY: this pass writes nothing.
        let stored = unsafe { self.columns.matrix(row) };
        // A parent with no stored matrix must be a root, or `has_changed` would have been true. Its
        // own transform is then all that counts.
        stored.or_else(|| {
            Some(compose_world_matrix(None, self.columns.local(row)?, self.columns.post(row)))
        })
    }
}
