//! The gradual unloads that are under way, in the order in which they are carried out.

use std::collections::VecDeque;

use dotwork_storage::{Entity, OrderedMap};

use super::ledger::UnloadTask;

/// The unloading that is still to be done, first task first.
#[derive(Default)]
pub(super) struct UnloadQueue {
    queue: VecDeque<UnloadTask>,
    /// How often each scene entity is named in the queue.
    counts: OrderedMap<Entity, usize>,
}

impl UnloadQueue {
    pub fn concern(&self, scene: Entity) -> bool {
        self.counts.contains_key(&scene)
    }

    pub fn to_vec(&self) -> Vec<UnloadTask> {
        self.queue.iter().copied().collect()
    }

    pub fn extend(&mut self, departures: impl IntoIterator<Item = UnloadTask>) {
        for departure in departures {
            for scene in [departure.scene, departure.asked_of] {
                *self.counts.entry(scene).or_default() += 1;
            }
            self.queue.push_back(departure);
        }
    }

    /// Removes and returns the tasks that unload `scene`, or that are part of unloading it.
    pub fn take(&mut self, scene: Entity) -> Vec<UnloadTask> {
        if !self.concern(scene) {
            return Vec::new();
        }
        let all = std::mem::take(self).queue.into_iter();
        let (taken, rest): (Vec<UnloadTask>, Vec<UnloadTask>) =
            all.partition(|it| it.scene == scene || it.asked_of == scene);
        self.extend(rest);
        taken
    }

    pub fn front(&self) -> Option<&UnloadTask> {
        self.queue.front()
    }

    pub fn pop(&mut self) {
        for scene in self.queue.pop_front().into_iter().flat_map(|it| [it.scene, it.asked_of]) {
            if let Some(count @ 2..) = self.counts.remove(&scene) {
                self.counts.insert(scene, count - 1);
            }
        }
    }
}
