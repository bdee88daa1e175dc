//! The work that hooks leave for when their change is done: first repairs, then observers, and last
//! commands.

use std::any::Any;
use std::collections::VecDeque;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use dotwork_storage::Entity;

use super::notices::Notices;
use crate::{BoxError, CommandBuffer, SkippedCommand, World};

/// See [`World::set_reaction_limit`].
const DEFAULT_LIMIT: usize = 1_000_000;

/// How many more buffers the limit allows for each entity, so that a large world has room for a
/// chain that passes through all of it.
const BUFFERS_PER_ENTITY: usize = 16;

/// See [`HookContext::repair`](super::HookContext::repair).
pub(super) struct Repair {
    pub function: fn(&mut World, Entity, Entity),
    pub first: Entity,
    pub second: Entity,
}

pub(super) struct Reactions {
    pub repairs: VecDeque<Repair>,
    pub notices: Notices,
    /// Each buffer with the name of whoever recorded it.
    commands: VecDeque<(Arc<str>, CommandBuffer)>,
    /// True while an outer call is emptying `repairs`, which an inner one then leaves to it.
    is_repairing: bool,
    /// The same for `commands`.
    is_playing: bool,
    /// How many calls of [`World::hold_repairs`] are under way.
    holds: usize,
    limit: usize,
}

impl Default for Reactions {
    fn default() -> Self {
        let (repairs, notices, commands) = Default::default();
        let (is_repairing, is_playing) = (false, false);
        Self {
            repairs,
            notices,
            commands,
            is_repairing,
            is_playing,
            holds: 0,
            limit: DEFAULT_LIMIT,
        }
    }
}

/// How much was waiting at some earlier time.
#[derive(Clone, Copy)]
pub(super) struct QueueLengths {
    repairs: usize,
    commands: usize,
}

impl Reactions {
    #[inline]
    pub fn lengths(&self) -> QueueLengths {
        QueueLengths { repairs: self.repairs.len(), commands: self.commands.len() }
    }

    /// Whether observers have no repair to wait for.
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.repairs.is_empty() && !self.is_repairing && self.holds == 0
    }

    /// Drops what has been added since the queues had these lengths.
    pub fn truncate(&mut self, lengths: QueueLengths) {
        self.repairs.truncate(lengths.repairs);
        self.commands.truncate(lengths.commands);
    }
}

/// The first panic of several callbacks, held so that the others still run.
#[derive(Default)]
pub(crate) struct FirstPanic(Option<Box<dyn Any + Send>>);

impl FirstPanic {
    /// Runs `work`, and gives `None` if it panicked.
    #[inline]
    pub fn catch<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| self.hold(payload)).ok()
    }

    #[cold]
    fn hold(&mut self, payload: Box<dyn Any + Send>) {
        match self.0 {
            None => self.0 = Some(payload),
            // Dropping a payload could panic again.
            Some(_) => mem::forget(payload),
        }
    }

    #[inline]
    pub fn resume(self) {
        if let Some(payload) = self.0 {
            resume_unwind(payload);
        }
    }
}

impl World {
    /// Sets how many command buffers of hooks and observers one change may lead to, beyond 16 for each
    /// entity. It is a million at first.
    ///
    /// Past the limit they are taken to be setting each other off for ever. The waiting commands are
    /// dropped, and the running or next [`update`](Self::update) returns an error that names the source.
    pub fn set_reaction_limit(&mut self, limit: usize) {
        self.hooks.reactions.limit = limit;
    }

    /// Adds to the [`skipped_commands`](Self::skipped_commands). It is for code that refuses a change
    /// and has no caller to tell.
    pub fn report_skipped(
        &mut self,
        origin: &str,
        command: &'static str,
        error: impl Into<BoxError>,
    ) {
        self.skipped.push(SkippedCommand { origin: origin.into(), command, error: error.into() });
    }

    /// Asks for a [repair](super::HookContext::repair) from outside a hook, as after a write in place.
    /// It is done at once, unless other repairs are under way or [held](Self::hold_repairs).
    pub fn repair(
        &mut self,
        repair: fn(&mut World, Entity, Entity),
        first: Entity,
        second: Entity,
    ) {
        self.hooks.reactions.repairs.push_back(Repair { function: repair, first, second });
        let mut panic = FirstPanic::default();
        self.run_reactions(&mut panic);
        panic.resume();
    }

    /// Makes several changes and only then their [repairs](super::HookContext::repair), so that the
    /// steps between need not make sense. Two links can trade places, for example, where a relation
    /// would refuse the first step alone. Until then, what the repairs keep up may be out of date, and
    /// the observers of what is gained wait too.
    pub fn hold_repairs<R>(&mut self, changes: impl FnOnce(&mut World) -> R) -> R {
        let mut panic = FirstPanic::default();
        self.hooks.reactions.holds += 1;
        let result = panic.catch(|| changes(self));
        // The closure may have put a new world in place of this one.
        self.hooks.reactions.holds = self.hooks.reactions.holds.saturating_sub(1);
        self.run_reactions(&mut panic);
        panic.resume();
        result.expect("the closure's panic was resumed")
    }

    pub(crate) fn queue_reaction(&mut self, origin: Arc<str>, commands: CommandBuffer) {
        self.hooks.reactions.commands.push_back((origin, commands));
    }

    /// Does all that hooks have asked for, unless an outer call is doing so.
    #[inline]
    pub(crate) fn run_reactions(&mut self, panic: &mut FirstPanic) {
        let Reactions { repairs, notices, commands, .. } = &self.hooks.reactions;
        if !(repairs.is_empty() & notices.is_empty() & commands.is_empty()) {
            self.empty_queues(panic);
        }
    }

    fn empty_queues(&mut self, panic: &mut FirstPanic) {
        if self.hooks.reactions.is_repairing {
            return;
        }
        if self.hooks.reactions.holds == 0 {
            if !self.hooks.reactions.repairs.is_empty() {
                self.run_repairs(panic);
            }
            if self.has_waiting_observers() {
                self.deliver_notices(panic);
            }
        }
        if !self.hooks.reactions.commands.is_empty() && !self.hooks.reactions.is_playing {
            self.play_reactions(panic);
        }
    }

    fn run_repairs(&mut self, panic: &mut FirstPanic) {
        self.hooks.reactions.is_repairing = true;
        while let Some(Repair { function, first, second }) =
            self.hooks.reactions.repairs.pop_front()
        {
            panic.catch(|| function(self, first, second));
        }
        self.hooks.reactions.is_repairing = false;
    }

    fn play_reactions(&mut self, panic: &mut FirstPanic) {
        let Reactions { commands, limit, .. } = &self.hooks.reactions;
        let size = self.entity_count() + commands.len();
        let allowed = limit.saturating_add(size.saturating_mul(BUFFERS_PER_ENTITY));
        self.hooks.reactions.is_playing = true;
        let mut played = 0;
        while let Some((origin, buffer)) = self.hooks.reactions.commands.pop_front() {
            if played == allowed {
                self.stop_runaway(&origin, played);
                break;
            }
            played += 1;
            panic.catch(|| self.play_from(&origin, buffer));
        }
        self.hooks.reactions.is_playing = false;
    }

    #[cold]
    fn stop_runaway(&mut self, origin: &str, played: usize) {
        self.hooks.reactions.commands = VecDeque::new();
        let message = format!(
            "hooks and observers were still setting each other off after {played} rounds, so their \
             waiting commands were dropped; break the loop, or call `set_reaction_limit`"
        );
        self.report_error(origin, message);
    }
}
