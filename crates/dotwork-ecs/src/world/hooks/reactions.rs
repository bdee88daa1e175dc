//! Reactions: the work that hooks leave for when their change is done. Repairs come first, then
//! observers, and last commands.
//!
//! A reaction may make changes whose hooks queue more reactions. Only the outermost call empties a
//! queue, in a loop, so a chain of any length uses no stack.

use std::collections::VecDeque;
use std::sync::Arc;

use dotwork_storage::{Entity, HeldPanic};

use super::notices::NoticeQueue;
use crate::{BoxError, CommandBuffer, SkippedCommand, World};

/// See [`World::set_reaction_limit`].
const DEFAULT_REACTION_LIMIT: usize = 1_000_000;

/// The limit on reactions grows by this many command buffers for each entity, so that a large world
/// has room for a chain that passes through all of it.
const BUFFERS_PER_ENTITY: usize = 16;

/// See [`HookContext::repair`](super::HookContext::repair).
pub(super) struct Repair {
    pub function: fn(&mut World, Entity, Entity),
    pub first: Entity,
    pub second: Entity,
}

pub(super) struct ReactionQueues {
    pub repairs: VecDeque<Repair>,
    pub notices: NoticeQueue,
    /// Each command buffer, with the name of the hook or observer that recorded it.
    commands: VecDeque<(Arc<str>, CommandBuffer)>,
    /// True while some call is emptying `repairs`. A change that a repair makes then only adds to
    /// the queue, and leaves the running to that call.
    is_repairing: bool,
    /// True while some call is emptying `commands`, with the same effect.
    is_playing: bool,
    /// How many calls of [`World::hold_repairs`] are under way.
    holds: usize,
    limit: usize,
}

impl Default for ReactionQueues {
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
            limit: DEFAULT_REACTION_LIMIT,
        }
    }
}

/// The lengths of the queues before some callbacks ran, for undoing what those added.
#[derive(Clone, Copy)]
pub(super) struct QueueLengths {
    repairs: usize,
    commands: usize,
}

impl ReactionQueues {
    #[inline]
    pub fn lengths(&self) -> QueueLengths {
        QueueLengths { repairs: self.repairs.len(), commands: self.commands.len() }
    }

    /// Whether no repair is queued, running or held, so that an observer can be called at once.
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

impl World {
    /// Sets when a chain of hooks and observers counts as endless. Their commands can run further
    /// hooks, which record further commands. One change may lead to `limit` such command buffers,
    /// plus 16 for each entity in the world. The limit is a million at first.
    ///
    /// Past the limit, the waiting commands are dropped, and the running or next
    /// [`update`](Self::update) returns an error that names the hook or observer.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Slime;
    ///
    /// let mut world = World::new();
    /// world.set_reaction_limit(100);
    /// world.on_add::<Slime>(|world, _| _ = world.commands().spawn(Slime)); // It never ends.
    /// world.spawn(Slime);
    /// assert!(world.update(0.02).unwrap_err().to_string().contains("on_add<Slime>"));
    /// ```
    pub fn set_reaction_limit(&mut self, limit: usize) {
        self.hooks.reactions.limit = limit;
    }

    /// Adds an entry to the [`skipped_commands`](Self::skipped_commands). It is for code that
    /// refuses a change and has no caller to tell, such as a repair that undoes a forbidden link.
    /// `origin` names that code, and `command` the change.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.report_skipped("inventory", "equip", "both hands are full");
    /// let report = world.skipped_commands()[0].to_string();
    /// assert_eq!(report, "`equip` from `inventory` was skipped: both hands are full");
    /// ```
    pub fn report_skipped(
        &mut self,
        origin: &str,
        command: &'static str,
        error: impl Into<BoxError>,
    ) {
        self.skipped.push(SkippedCommand { origin: origin.into(), command, error: error.into() });
    }

    /// Asks for a [repair](super::HookContext::repair) from outside a hook. A library needs this
    /// after it has changed one of its components in place, which runs no hook.
    ///
    /// The function is called at once, unless other repairs are running or are
    /// [held](Self::hold_repairs). It then takes its turn after them.
    pub fn repair(
        &mut self,
        repair: fn(&mut World, Entity, Entity),
        first: Entity,
        second: Entity,
    ) {
        self.hooks.reactions.repairs.push_back(Repair { function: repair, first, second });
        let mut panic = HeldPanic::default();
        self.run_reactions(&mut panic);
        panic.release();
    }

    /// Calls `changes`, and puts off the [repairs](super::HookContext::repair) that its changes ask
    /// for until it returns. So the states in between need not be valid. For example, two links can
    /// trade places although a relation would refuse the first step alone.
    ///
    /// Inside the closure, whatever the repairs maintain may be out of date. The observers of added
    /// components wait too.
    ///
    /// ```
    /// use dotwork::prelude::*;
    /// use dotwork::relation::{Relation, Relations};
    ///
    /// #[derive(Relation, Clone)]
    /// #[relation(one_to_one)]
    /// struct Rides(Entity);
    ///
    /// let mut world = World::new();
    /// let [bay, grey] = [(); 2].map(|()| world.spawn(()));
    /// let [ann, bob] = [bay, grey].map(|horse| world.spawn(Rides(horse)));
    /// world.hold_repairs(|world| {
    ///     world.add(ann, Rides(grey))?; // For a moment, the grey has two riders.
    ///     world.add(bob, Rides(bay))
    /// })?;
    /// assert_eq!([ann, bob].map(|rider| world.target::<Rides>(rider)), [Some(grey), Some(bay)]);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn hold_repairs<R>(&mut self, changes: impl FnOnce(&mut World) -> R) -> R {
        let mut panic = HeldPanic::default();
        self.hooks.reactions.holds += 1;
        let result = panic.guard(|| changes(self));
        // The closure may have put a new world in place of this one.
        self.hooks.reactions.holds = self.hooks.reactions.holds.saturating_sub(1);
        self.run_reactions(&mut panic);
        panic.release();
        result.expect("the closure's panic was resumed")
    }

    /// Queues the commands that a hook or an observer called `origin` has recorded.
    pub(crate) fn queue_reaction(&mut self, origin: Arc<str>, commands: CommandBuffer) {
        self.hooks.reactions.commands.push_back((origin, commands));
    }

    /// Carries out all that hooks have queued, except what an outer call is already working
    /// through.
    #[inline]
    pub(crate) fn run_reactions(&mut self, panic: &mut HeldPanic) {
        let ReactionQueues { repairs, notices, commands, .. } = &self.hooks.reactions;
        if !(repairs.is_empty() & notices.is_empty() & commands.is_empty()) {
            self.empty_queues(panic);
        }
    }

    fn empty_queues(&mut self, panic: &mut HeldPanic) {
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

    fn run_repairs(&mut self, panic: &mut HeldPanic) {
        self.hooks.reactions.is_repairing = true;
        while let Some(Repair { function, first, second }) =
            self.hooks.reactions.repairs.pop_front()
        {
            panic.guard(|| function(self, first, second));
        }
        self.hooks.reactions.is_repairing = false;
    }

    /// Plays the queued command buffers, and those that they lead to, up to the limit.
    fn play_reactions(&mut self, panic: &mut HeldPanic) {
        let ReactionQueues { commands, limit, .. } = &self.hooks.reactions;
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
            panic.guard(|| self.play_from(&origin, buffer));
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
