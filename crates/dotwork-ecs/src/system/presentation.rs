//! The presentation group in a world that rolls back.
//!
//! Presentation systems run once for each frame that is shown, so a replay leaves them out. They
//! belong to one peer and not to the simulation, which has two consequences:
//!
//! - A rollback must not wind back their enabled flags and random streams. A restore overwrites
//!   those for all systems, so they are set aside first, and put back if the next frame is a
//!   replay.
//! - When they next run, their change filters must pass what the replayed frames wrote.

use std::sync::Arc;

use super::instruction::Instruction;
use super::node::{PresentationState, SystemNode};
use super::schedule::{PRESENTATION, Schedule};
use crate::World;

impl Schedule {
    /// Whether a node is inside the presentation group and is left out of replays.
    pub(crate) fn only_presents(&self, index: usize) -> bool {
        let mut node = &self.nodes[index];
        // The loop is bounded because groups may form a cycle, which is not reported until they are
        // sorted.
        for _ in 0..self.nodes.len() {
            let group = node.order.group.as_ref().filter(|_| !node.runs_in_replays);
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

    /// Sets each system's state aside before a restore overwrites it. Whether the restore is a
    /// rollback shows only when the next frame begins, as a replay or not.
    pub(super) fn remember_before_restore(&mut self) {
        for SystemNode { rollback, caller, running, .. } in &mut self.nodes {
            rollback.before_restore.get_or_insert_with(|| PresentationState {
                enabled: caller.enabled.get(),
                running: *running,
                random: caller.random.get_mut().clone(),
            });
        }
    }
}

impl World {
    /// Starts a frame that follows a restore or a replay. If this frame is a replay, presentation
    /// systems get back the state that was set aside. If it is shown, they get back the tick at
    /// which they really last ran.
    #[cold]
    pub(super) fn resume_presentation(&mut self) {
        let is_replaying = self.is_replaying();
        self.core.timeline.is_rolling_back = is_replaying;
        for index in 0..self.schedule.nodes.len() {
            let own = self.schedule.nodes[index].rollback.before_restore.take();
            let own = own.filter(|_| is_replaying && self.schedule.only_presents(index));
            let node = &mut self.schedule.nodes[index];
            if let Some(PresentationState { enabled, running, random }) = own {
                node.caller.enabled.set(enabled);
                (node.running, *node.caller.random.get_mut()) = (running, random);
            }
            if let Some(since) = node.rollback.unseen_since.take_if(|_| !is_replaying) {
                node.caller.last_run = node.caller.last_run.min(since);
            }
        }
    }

    /// Runs the presentation group in a replay: only the systems that are `also_in_replays`, and
    /// the barriers. Its instructions are `start..end`. Gives the position to go on at.
    #[cold]
    pub(super) fn replay_presentation(
        &mut self,
        instructions: &[Instruction],
        start: usize,
        end: usize,
    ) -> usize {
        let (mut next, token) = (start, self.schedule.runner_token.clone());
        // As in any frame, a system may put another world in place of this one.
        while next < end && Arc::ptr_eq(&token, &self.schedule.runner_token) {
            next = match instructions[next] {
                Instruction::RunSystem(index) => {
                    match self.schedule.only_presents(index) {
                        true => self.pass_over(index),
                        false => self.run_system(index),
                    }
                    next + 1
                }
                // A group in which nothing would run anyway does not have its condition tested.
                Instruction::EnterGroup { node, end }
                    if next > start && self.all_only_present(&instructions[next..end]) =>
                {
                    self.pass_over(node);
                    next + 1
                }
                Instruction::EnterGroup { node, end } if !self.enter_group(node) => end,
                Instruction::Barrier(points) => {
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

    fn all_only_present(&self, instructions: &[Instruction]) -> bool {
        instructions.iter().all(|instruction| match *instruction {
            Instruction::RunSystem(node) | Instruction::EnterGroup { node, .. } => {
                self.schedule.only_presents(node)
            }
            _ => true,
        })
    }

    /// Leaves a node in the state that running it would have, because a snapshot of this frame may
    /// be restored later. The tick at which it really last ran is kept in `unseen_since`.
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
