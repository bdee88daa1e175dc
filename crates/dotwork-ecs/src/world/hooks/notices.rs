//! Calls of observers that are waiting for repairs.
//!
//! Observers are game code, which should not see two related components disagree. So after a
//! change, each call of an observer is queued as a *notice*, and the notices are delivered once the
//! repairs are done.

use std::mem;

use dotwork_storage::{ComponentId, Entity, FastMap, HeldPanic};

use crate::World;
use crate::observer::{ObserverCall, ObserverSlot};

/// A pending call that tells one observer that an entity has been given a value of `component`.
#[derive(Clone, Copy)]
pub(super) struct ObserverNotice {
    pub observer: ObserverSlot,
    pub entity: Entity,
    pub component: ComponentId,
}

#[derive(Default)]
pub(super) struct NoticeQueue {
    /// The notices in order, with `None` where one has been delivered ahead of its turn.
    queue: Vec<Option<ObserverNotice>>,
    /// The positions of the first `indexed` notices, by entity and type. Only the rare early
    /// delivery needs this, so only that builds it.
    positions: FastMap<(Entity, ComponentId), Vec<usize>>,
    indexed: usize,
}

impl NoticeQueue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    #[inline]
    pub fn push(&mut self, notice: ObserverNotice) {
        self.queue.push(Some(notice));
    }

    /// Takes out the notices about one component of one entity.
    fn take_about(&mut self, entity: Entity, component: ComponentId) -> Vec<ObserverNotice> {
        let new = self.queue.iter().enumerate().skip(self.indexed);
        for (position, notice) in new.filter_map(|(position, it)| Some((position, (*it)?))) {
            self.positions.entry((notice.entity, notice.component)).or_default().push(position);
        }
        self.indexed = self.queue.len();
        let positions = self.positions.remove(&(entity, component)).unwrap_or_default();
        positions.into_iter().filter_map(|position| self.queue[position].take()).collect()
    }
}

impl World {
    pub(crate) fn has_waiting_observers(&self) -> bool {
        !self.hooks.reactions.notices.is_empty()
    }

    /// Delivers every notice. Observers make no structural change, so no more arrive meanwhile.
    #[inline]
    pub(super) fn deliver_notices(&mut self, panic: &mut HeldPanic) {
        for position in 0..self.hooks.reactions.notices.queue.len() {
            if let Some(notice) = self.hooks.reactions.notices.queue[position] {
                panic.guard(|| self.deliver(notice));
            }
        }
        let notices = &mut self.hooks.reactions.notices;
        notices.queue.clear();
        if mem::take(&mut notices.indexed) > 0 {
            notices.positions = FastMap::default();
        }
    }

    /// Delivers the notices about one component ahead of their turn. A repair may remove a
    /// component before observers have heard that it was added, as when a link is refused. They
    /// must not hear of the removal first.
    #[cold]
    pub(super) fn deliver_notices_about(&mut self, entity: Entity, component: ComponentId) {
        for notice in self.hooks.reactions.notices.take_about(entity, component) {
            self.deliver(notice);
        }
    }

    /// Calls the observer, unless the entity has lost the component since.
    #[inline]
    pub(super) fn deliver(
        &mut self,
        ObserverNotice { observer, entity, component }: ObserverNotice,
    ) {
        if self.store().has(entity, component) {
            self.call_observer(observer, &mut ObserverCall::new(entity, ()));
        }
    }
}
