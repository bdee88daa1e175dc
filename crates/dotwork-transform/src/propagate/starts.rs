//! The first pass: finds each changed entity that has no changed ancestor. It writes nothing.

use dotwork_ecs::{Entity, Scheduler};
use dotwork_storage::FastMap;
use glam::Mat4;

use super::columns::{Columns, Row};
use super::descend::Siblings;
use crate::hierarchy::place;

/// Fewer spans than this are not worth sharing out.
const LEAST_BATCH: usize = 16;

/// The starts, each once (ONCE).
pub(super) fn find<'a>(columns: &Columns<'a>, scheduler: &Scheduler) -> Vec<Siblings<'a>> {
    let spans = columns.changed_spans();
    // Each batch may climb the same ancestors again, so their number must not grow with the world.
    let batch = spans.len().div_ceil(2 * (scheduler.workers() + 1)).max(LEAST_BATCH);
    let search = |range: std::ops::Range<usize>| {
        let mut search = Search { columns, known: FastMap::default(), path: Vec::new() };
        let mut starts = Vec::new();
        for &(first, entities) in &spans[range] {
            search.span(first, entities, &mut starts);
        }
        starts
    };
    let found = scheduler.reduce(spans.len(), batch, search, super::descend::joined);
    found.unwrap_or_default()
}

struct Search<'c, 'a> {
    columns: &'c Columns<'a>,
    /// For unchanged entities that have been climbed past, whether all above them is unchanged too.
    known: FastMap<Entity, bool>,
    path: Vec<Entity>,
}

impl<'a> Search<'_, 'a> {
    fn span(&mut self, first: Row, entities: &'a [Entity], starts: &mut Vec<Siblings<'a>>) {
        let columns = self.columns;
        let Some(parents) = columns.parents_of_span(first) else {
            return starts.push(Siblings { above: None, parent: None, entities });
        };
        let mut rest = entities;
        for family in parents.chunk_by(|a, b| a == b) {
            let (entities, parent) = (rest.split_off(..family.len()), family[0].entity());
            if self.is_settled(parent) {
                let above = columns.row(parent).and_then(|row| self.settled_matrix(row));
                let entities = entities.expect("a span has a `Parent` for each entity");
                starts.push(Siblings { above, parent: Some(parent), entities });
            }
        }
    }

    /// Whether neither `entity` nor any of its ancestors has changed. On a cycle it is not.
    #[inline]
    fn is_settled(&mut self, mut entity: Entity) -> bool {
        let settled = loop {
            let Some(row) = self.columns.row(entity) else { break true };
            if self.columns.has_changed(row) {
                break false;
            }
            let Some(parent) = self.columns.parent(row) else { break true };
            if let Some(&settled) = self.known.get(&entity) {
                break settled;
            }
            // If the climb comes back here, this is the answer that it finds.
            self.known.insert(entity, false);
            self.path.push(entity);
            entity = parent;
        };
        self.known.extend(self.path.drain(..).map(|climbed| (climbed, settled)));
        settled
    }

    fn settled_matrix(&self, row: Row) -> Option<Mat4> {
        // SAFETY: this pass writes nothing.
        let stored = unsafe { self.columns.matrix(row) };
        // A settled parent that stores no matrix is a root.
        stored.or_else(|| Some(place(None, self.columns.local(row)?, self.columns.post(row))))
    }
}
