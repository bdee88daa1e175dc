//! Recording commands.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem};

use dotwork_storage::{BufferElement, Bundle, Data, Enableable, Entity, SharedComponent};

use super::actions::{self, Action};
use super::barrier::{Barrier, GroupEnd};
use crate::{BoxError, Event, TypeList, World};

/// One recorded command.
pub(super) struct Command {
    /// Null if it has none.
    pub target: Entity,
    /// The placeholder for the entity that it makes, or null.
    pub made: Entity,
    pub action: Box<dyn Action>,
}

enum Entry {
    Command(Command),
    /// The commands of a job that was scheduled at this point.
    Job(Arc<JobCommands>),
}

/// Changes to a world, recorded now and made later, in order. Systems get one as [`Commands`]; a host
/// gets one from [`World::command_buffer`].
///
/// An entity that it makes is a *placeholder* until playback. Later commands of the same buffer can
/// use that as a target and inside values; nothing else resolves it. A command whose target is gone
/// is skipped and reported, and the rest run.
pub struct CommandBuffer {
    id: u32,
    placeholders: u32,
    entries: Vec<Entry>,
}

impl CommandBuffer {
    #[inline]
    pub(crate) fn new(id: u32) -> Self {
        Self { id, placeholders: 0, entries: Vec::new() }
    }

    pub(super) fn of(commands: Vec<Command>) -> Self {
        Self { entries: commands.into_iter().map(Entry::Command).collect(), ..Self::new(0) }
    }

    /// Whether nothing has been recorded.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// As [`World::spawn`]. Gives a placeholder.
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.make(Entity::NULL, actions::Spawn(bundle))
    }

    /// As [`World::instantiate`]. Gives a placeholder for the instance.
    pub fn instantiate(&mut self, prefab: Entity) -> Entity {
        self.make(prefab, actions::Instantiate)
    }

    /// As [`World::destroy`].
    pub fn destroy(&mut self, entity: Entity) {
        self.push(entity, actions::Destroy);
    }

    /// As [`World::add`].
    pub fn add<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.push(entity, actions::Add(bundle));
    }

    /// As [`World::remove`].
    pub fn remove<L: TypeList>(&mut self, entity: Entity) {
        self.push(entity, actions::Remove::<L>(PhantomData));
    }

    /// As [`World::set_shared`].
    pub fn set_shared<T: SharedComponent>(&mut self, entity: Entity, value: T) {
        self.push(entity, actions::SetShared(value));
    }

    /// As [`World::set_enabled`].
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
    pub fn send<E: Event>(&mut self, event: E) {
        self.push(Entity::NULL, actions::SendEvent(vec![event]));
    }

    /// Calls `action` at playback with `arguments`, in which placeholders have been resolved. An
    /// error is reported like a dead target. A world cannot be saved while such a command waits.
    pub fn run<T: Data + Send>(
        &mut self,
        arguments: T,
        action: impl FnOnce(&mut World, T) -> Result<(), BoxError> + Send + 'static,
    ) {
        self.push(Entity::NULL, actions::Run(arguments, action));
    }

    fn push(&mut self, target: Entity, action: impl Action) {
        let command = Command { target, made: Entity::NULL, action: Box::new(action) };
        self.entries.push(Entry::Command(command));
    }

    fn make(&mut self, target: Entity, action: impl Action) -> Entity {
        // The top bit marks a placeholder, and the rest of its generation says whose it is.
        let generation = u64::from(self.id | 1 << 31);
        let made = Entity::from_bits(generation << 32 | u64::from(self.placeholders));
        self.placeholders += 1;
        self.entries.push(Entry::Command(Command { target, made, action: Box::new(action) }));
        made
    }

    /// Keeps a place for a job whose batches have ids from `first_id` on.
    pub(crate) fn reserve_for_job(&mut self, first_id: u32) -> Arc<JobCommands> {
        let job = Arc::new(JobCommands { first_id, batches: Mutex::default() });
        self.entries.push(Entry::Job(job.clone()));
        job
    }

    /// The commands in the order of playback. The buffer's jobs must be complete.
    pub(super) fn into_commands(self, commands: &mut Vec<Command>) {
        for entry in self.entries {
            match entry {
                Entry::Command(command) => commands.push(command),
                Entry::Job(job) => {
                    let batches = mem::take(&mut *job.sorted());
                    batches.into_iter().for_each(|(_, batch)| batch.into_commands(commands));
                }
            }
        }
    }

    /// As [`into_commands`](Self::into_commands), without taking them.
    pub(super) fn try_for_each<E>(
        &self,
        visit: &mut dyn FnMut(&Command) -> Result<(), E>,
    ) -> Result<(), E> {
        self.entries.iter().try_for_each(|entry| match entry {
            Entry::Command(command) => visit(command),
            Entry::Job(job) => {
                job.sorted().iter().try_for_each(|(_, batch)| batch.try_for_each(visit))
            }
        })
    }
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandBuffer").field("entries", &self.entries.len()).finish()
    }
}

/// Where a job's batches hand in their commands. Batches are numbered in the order of the query's
/// rows, so sorting them undoes whatever the threads did.
pub struct JobCommands {
    first_id: u32,
    batches: Mutex<Vec<(usize, CommandBuffer)>>,
}

impl JobCommands {
    pub(crate) fn buffer_for(&self, batch: usize) -> CommandBuffer {
        CommandBuffer::new(self.first_id.wrapping_add(batch as u32))
    }

    pub(crate) fn hand_in(&self, batch: usize, buffer: CommandBuffer) {
        if !buffer.is_empty() {
            self.batches.lock().unwrap_or_else(PoisonError::into_inner).push((batch, buffer));
        }
    }

    fn sorted(&self) -> MutexGuard<'_, Vec<(usize, CommandBuffer)>> {
        let mut batches = self.batches.lock().unwrap_or_else(PoisonError::into_inner);
        batches.sort_by_key(|&(batch, _)| batch);
        batches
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
