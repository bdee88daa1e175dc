//! The calls of observers that wait, after a change, for its repairs to be done.

use std::mem;

use dotwork_storage::{ComponentId, Entity, FastMap};

use super::reactions::FirstPanic;
use crate::World;
use crate::observer::{ObserverCall, ObserverSlot};

/// Tells one observer that an entity has been given a value.
#[derive(Clone, Copy)]
pub(super) struct Notice {
    pub observer: ObserverSlot,
    pub entity: Entity,
    pub component: ComponentId,
}

#[derive(Default)]
pub(super) struct Notices {
    /// `None` where one has been delivered ahead of its turn.
    queue: Vec<Option<Notice>>,
    /// The positions of the first `indexed` notices, by value. It is built only when it is needed.
    positions: FastMap<(Entity, ComponentId), Vec<usize>>,
    indexed: usize,
}

impl Notices {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    #[inline]
    pub fn push(&mut self, notice: Notice) {
        self.queue.push(Some(notice));
    }

    /// Takes out the notices about one value.
    fn take_about(&mut self, entity: Entity, component: ComponentId) -> Vec<Notice> {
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

    /// Calls the observers that wait. They make no structural change, so no more arrive meanwhile.
    #[inline]
    pub(super) fn deliver_notices(&mut self, panic: &mut FirstPanic) {
        for position in 0..self.hooks.reactions.notices.queue.len() {
            if let Some(notice) = self.hooks.reactions.notices.queue[position] {
                panic.catch(|| self.deliver(notice));
            }
        }
        let notices = &mut self.hooks.reactions.notices;
        notices.queue.clear();
        if mem::take(&mut notices.indexed) > 0 {
            notices.positions = FastMap::default();
        }
    }

    /// A repair may take a value away before observers have heard of its arrival, as when a link is
    /// refused. They hear of it now, so that its departure never comes first.
    #[cold]
    pub(super) fn deliver_notices_about(&mut self, entity: Entity, component: ComponentId) {
        for notice in self.hooks.reactions.notices.take_about(entity, component) {
            self.deliver(notice);
        }
    }

    #[inline]
    pub(super) fn deliver(&mut self, Notice { observer, entity, component }: Notice) {
        if self.store().has(entity, component) {
            self.call_observer(observer, &mut ObserverCall::new(entity, ()));
        }
    }
}
