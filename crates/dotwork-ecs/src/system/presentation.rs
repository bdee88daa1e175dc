//! The presentation group in a world that rolls back.
//!
//! Its systems run once for each frame that is shown, so a replay passes over them. They belong to
//! one peer and not to the simulation, so a rollback must not wind back their flags and random streams,
//! and their change filters must take in what the replayed frames wrote.

use std::sync::Arc;

use dotwork_storage::Tick;

use super::order::Step;
use super::schedule::{Node, PRESENTATION, Schedule};
use crate::{Random, World};

/// What a node remembers from the start of a rollback until the next frame that is shown.
#[derive(Default)]
pub(super) struct RollbackMemory {
    before_restore: Option<OwnState>,
    /// Its last-run stamp before replays passed over it.
    unseen_since: Option<Tick>,
}

/// What a presentation system keeps through a rollback.
struct OwnState {
    enabled: bool,
    running: bool,
    random: Random,
}

impl Schedule {
    /// Whether a node is inside the presentation group and is left out of replays.
    pub(crate) fn only_presents(&self, index: usize) -> bool {
        let mut node = &self.nodes[index];
        // Groups that are inside each other are an error, but one that only sorting reports.
        for _ in 0..self.nodes.len() {
            let group = node.placement.group.as_ref().filter(|_| !node.runs_in_replays);
            match group.and_then(|group| self.named(group.name())) {
                Some(PRESENTATION) => return true,
                Some(parent) => node = &self.nodes[parent],
                None => break,
            }
        }
        false
    }

    /// Whether the system of this name [only presents](Self::only_presents).
    pub(crate) fn name_only_presents(&self, name: &str) -> bool {
        self.named(name).is_some_and(|index| self.only_presents(index))
    }

    /// To be called before a restore overwrites the systems' state. Only the next frame tells whether
    /// the restore is a rollback, in which case presentation gets its own state back.
    pub(super) fn remember_before_restore(&mut self) {
        for Node { rollback, caller, running, random, .. } in &mut self.nodes {
            rollback.before_restore.get_or_insert_with(|| OwnState {
                enabled: caller.enabled.get(),
                running: *running,
                random: random.get_mut().clone(),
            });
        }
    }
}

impl World {
    /// Starts a frame that follows a restore or a replay.
    #[cold]
    pub(super) fn resume_presentation(&mut self) {
        let is_replaying = self.is_replaying();
        self.core.timeline.is_rolling_back = is_replaying;
        for index in 0..self.schedule.nodes.len() {
            let own = self.schedule.nodes[index].rollback.before_restore.take();
            let own = own.filter(|_| is_replaying && self.schedule.only_presents(index));
            let node = &mut self.schedule.nodes[index];
            if let Some(OwnState { enabled, running, random }) = own {
                node.caller.enabled.set(enabled);
                (node.running, *node.random.get_mut()) = (running, random);
            }
            if let Some(since) = node.rollback.unseen_since.take_if(|_| !is_replaying) {
                node.caller.last_run = node.caller.last_run.min(since);
            }
        }
    }

    /// Runs the presentation group, whose first step is at `start`, in a replay. Gives the position
    /// of the step after it.
    #[cold]
    pub(super) fn replay_presentation(
        &mut self,
        steps: &[Step],
        start: usize,
        end: usize,
    ) -> usize {
        let (mut next, runner) = (start, self.schedule.runner.clone());
        // As in any frame, a system may put another world in place of this one.
        while next < end && Arc::ptr_eq(&runner, &self.schedule.runner) {
            next = match steps[next] {
                Step::System(index) => {
                    match self.schedule.only_presents(index) {
                        true => self.pass_over(index),
                        false => self.run_system(index),
                    }
                    next + 1
                }
                // A group's condition is tested only if something depends on the answer.
                Step::Group { node, end }
                    if next > start && self.all_only_present(&steps[next..end]) =>
                {
                    self.pass_over(node);
                    next + 1
                }
                Step::Group { node, end } if !self.enter_group(node) => end,
                Step::Barrier(points) => {
                    self.play_waiting(|point| points.contains(&point));
                    next + 1
                }
                _ => next + 1,
            };
        }
        // Later writes are newer than the stamps of the systems that were passed over.
        self.store().advance();
        end
    }

    fn all_only_present(&self, steps: &[Step]) -> bool {
        steps.iter().all(|step| match *step {
            Step::System(node) | Step::Group { node, .. } => self.schedule.only_presents(node),
            _ => true,
        })
    }

    /// Leaves a node as if it had run, since a snapshot of this frame may be restored in turn. The
    /// stamp that it really has comes back when it next does run.
    fn pass_over(&mut self, index: usize) {
        let (store, node) = (self.core.store(), &mut self.schedule.nodes[index]);
        let last_run = std::mem::replace(&mut node.caller.last_run, store.now());
        let since = &mut node.rollback.unseen_since;
        *since = Some(since.map_or(last_run, |earlier| earlier.min(last_run)));
        for (component, _) in store.types() {
            store.unread_removals(component, &node.caller.name, true);
        }
    }
}
