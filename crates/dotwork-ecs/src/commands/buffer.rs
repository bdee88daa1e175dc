//! Recording commands.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use dotwork_jobs::JobHandle;
use dotwork_storage::{BufferElement, Bundle, Data, Enableable, Entity, SharedComponent};

use super::actions::{self, Action};
use super::arena::Arena;
use super::barrier::{Barrier, GroupEnd};
use super::jobs::JobCommands;
use super::named::NamedCommand;
use crate::{BoxError, Event, TypeList, World};

/// A buffer gives its memory up after it has used under a quarter of it this many times in a row,
/// so that one burst of commands does not hold its memory for good.
const IDLE_USES: u32 = 4096;

/// A buffer with no more bytes than this always keeps them.
const SMALL_BUFFER: usize = 16 << 10;

/// One recorded command.
pub(super) struct Command<A> {
    /// Null if it has none.
    pub target: Entity,
    /// The placeholder for the entity that it makes, or null.
    pub made: Entity,
    pub action: A,
}

/// Changes to a world, recorded now and made later, in order. Systems get one as [`Commands`]; a host
/// gets one from [`World::command_buffer`].
///
/// An entity that it makes is a *placeholder* until playback. Later commands of the same buffer can
/// use that as a target and inside values; nothing else resolves it. A command whose target is gone
/// is skipped and reported, and the rest run.
pub struct CommandBuffer {
    /// Tells its placeholders from those of other buffers.
    pub(super) id: u32,
    placeholders: u32,
    pub(super) arena: Arena,
    /// The first `jobs_in_use` are in the arena too. The rest are kept for their memory.
    jobs: Vec<Arc<JobCommands>>,
    jobs_in_use: u32,
    /// How many of its latest uses left most of its memory empty.
    idle_uses: u32,
}

impl CommandBuffer {
    #[inline]
    pub(crate) fn new(id: u32) -> Self {
        let (arena, jobs) = (Arena::default(), Vec::new());
        Self { id, placeholders: 0, arena, jobs, jobs_in_use: 0, idle_uses: 0 }
    }

    /// Whether nothing has been recorded.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.arena.is_empty()
    }

    /// As [`World::spawn`]. Gives a placeholder.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.make(Entity::NULL, actions::Spawn(bundle))
    }

    /// As [`World::instantiate`]. Gives a placeholder for the instance.
    #[inline]
    pub fn instantiate(&mut self, prefab: Entity) -> Entity {
        self.make(prefab, actions::Instantiate)
    }

    /// As [`World::destroy`].
    #[inline]
    pub fn destroy(&mut self, entity: Entity) {
        self.push(entity, actions::Destroy);
    }

    /// As [`World::add`].
    #[inline]
    pub fn add<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.push(entity, actions::Add(bundle));
    }

    /// As [`World::add_if_absent`]. What is absent is decided when the command is played.
    pub fn add_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.push(entity, actions::AddIfAbsent(actions::Add(bundle)));
    }

    /// As [`World::remove`].
    #[inline]
    pub fn remove<L: TypeList>(&mut self, entity: Entity) {
        self.push(entity, actions::Remove::<L>(PhantomData));
    }

    /// As [`World::set_shared`].
    pub fn set_shared<T: SharedComponent>(&mut self, entity: Entity, value: T) {
        self.push(entity, actions::SetShared(value));
    }

    /// As [`World::set_enabled`].
    #[inline]
    pub fn set_enabled<T: Enableable>(&mut self, entity: Entity, enabled: bool) {
        self.push(entity, actions::SetEnabled::<T>(enabled, PhantomData));
    }

    /// As [`World::set_entity_enabled`].
    pub fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) {
        self.push(entity, actions::SetEntityEnabled(enabled));
    }

    /// Pushes `element` onto the entity's buffer, which is added if need be.
    pub fn append<E: BufferElement>(&mut self, entity: Entity, element: E) {
        self.push(entity, actions::Append([element].into_iter().collect()));
    }

    /// As [`World::send`].
    #[inline]
    pub fn send<E: Event>(&mut self, event: E) {
        self.push(Entity::NULL, actions::SendEvent(event));
    }

    /// As [`World::trigger`].
    pub fn trigger<E: Event>(&mut self, entity: Entity, event: E) {
        self.push(entity, actions::Trigger(actions::SendEvent(event)));
    }

    /// Calls `action` at playback with `arguments`, in which placeholders have been resolved. An
    /// error is reported like a dead target. A world cannot be saved while such a command waits;
    /// [`run_named`](Self::run_named) has no such limit.
    pub fn run<T: Data + Send>(
        &mut self,
        arguments: T,
        action: impl FnOnce(&mut World, T) -> Result<(), BoxError> + Send + 'static,
    ) {
        self.push(Entity::NULL, actions::Run(arguments, action));
    }

    /// Applies `command` at playback. Saves and snapshots hold it while it waits.
    pub fn run_named<C: NamedCommand>(&mut self, command: C) {
        self.push(Entity::NULL, actions::RunNamed(command));
    }

    #[inline]
    pub(super) fn push(&mut self, target: Entity, action: impl Action) {
        self.arena.push(Command { target, made: Entity::NULL, action });
    }

    #[inline]
    pub(super) fn make(&mut self, target: Entity, action: impl Action) -> Entity {
        // The top bit marks a placeholder, and the rest of its generation says whose it is.
        let generation = u64::from(self.id | 1 << 31);
        let made = Entity::from_bits(generation << 32 | u64::from(self.placeholders));
        self.placeholders += 1;
        self.arena.push(Command { target, made, action });
        made
    }

    /// Keeps a place for a job whose batches have ids from `first_id` on.
    pub(crate) fn reserve_for_job(&mut self, first_id: u32) -> Arc<JobCommands> {
        if self.jobs.len() == self.jobs_in_use as usize {
            self.jobs.push(Arc::default());
        }
        let job = &mut self.jobs[self.jobs_in_use as usize];
        self.jobs_in_use += 1;
        JobCommands::reuse(job, first_id);
        self.arena.push(job.clone());
        job.clone()
    }

    /// Says which job has the places that were reserved last.
    pub(crate) fn note_job(&self, job: &JobHandle) {
        self.jobs[self.jobs_in_use as usize - 1].set_job(job);
    }

    /// Readies a buffer that is empty or has been played for its next use.
    #[inline]
    pub(super) fn clear(&mut self) {
        let capacity = self.arena.capacity();
        let is_idle = capacity > SMALL_BUFFER && self.arena.used() < capacity / 4;
        self.idle_uses = if is_idle { self.idle_uses + 1 } else { 0 };
        if self.idle_uses == IDLE_USES {
            self.arena = Arena::default();
        }
        self.arena.clear();
        (self.placeholders, self.jobs_in_use) = (0, 0);
    }
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandBuffer").field("entries", &self.arena.len()).finish()
    }
}

/// A system parameter: a [`CommandBuffer`] that is played at the [`barrier`](super::barrier) `At`.
/// To record from a job, pass it to [`Query::with`](crate::Query::with).
#[derive(Debug)]
pub struct Commands<'w, At: Barrier = GroupEnd>(
    pub(crate) &'w mut CommandBuffer,
    pub(crate) PhantomData<At>,
);

impl<At: Barrier> Deref for Commands<'_, At> {
    type Target = CommandBuffer;

    #[inline]
    fn deref(&self) -> &CommandBuffer {
        self.0
    }
}

impl<At: Barrier> DerefMut for Commands<'_, At> {
    #[inline]
    fn deref_mut(&mut self) -> &mut CommandBuffer {
        self.0
    }
}
