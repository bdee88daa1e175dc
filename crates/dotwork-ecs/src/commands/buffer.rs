//! [`CommandBuffer`] and [`Commands`], whose methods record commands.
//!
//! Each method wraps its arguments in an action from the `typed` module, and pushes that into the
//! buffer's arena. Nothing looks at a world until the buffer is played.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use dotwork_jobs::JobHandle;
use dotwork_storage::{BufferElement, Bundle, Data, Enableable, Entity, SharedComponent};

use super::action::CommandAction;
use super::arena::CommandArena;
use super::barrier::{Barrier, GroupEnd};
use super::command::Command;
use super::jobs::JobCommands;
use super::named::NamedCommand;
use super::typed;
use crate::{BoxError, Event, TypeList, World};

/// A buffer gives its memory up after it has used under a quarter of it this many times in a row,
/// so that one burst of commands does not hold its memory for good.
const IDLE_USES_BEFORE_SHRINK: u32 = 4096;

/// A buffer with no more bytes than this always keeps them.
const SMALL_BUFFER_BYTES: usize = 16 << 10;

/// Changes to a world, recorded now and made later, in order. Systems get one as [`Commands`]; a
/// host gets one from [`World::command_buffer`].
///
/// An entity that the buffer spawns does not exist until playback, so its handle is a
/// *placeholder*. Later commands of the same buffer can use a placeholder as a target and inside
/// values, but no world or other buffer resolves it. A command whose target is gone by its turn is
/// [skipped and reported](World::skipped_commands), and the other commands still run.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Chasing(Entity);
///
/// let mut world = World::new();
/// let mut commands = world.command_buffer();
/// let mouse = commands.spawn(());
/// commands.spawn(Chasing(mouse));
/// world.play(commands);
///
/// assert!(!world.contains(mouse)); // That was only the placeholder,
/// assert!(world.contains(world.singleton::<Chasing>()?.0)); // and this is the real handle.
/// # Ok::<(), BoxError>(())
/// ```
pub struct CommandBuffer {
    /// Goes into each of the buffer's placeholders, to tell them from those of other buffers.
    pub(super) id: u32,
    /// How many placeholders the buffer has given out.
    placeholders: u32,
    pub(super) arena: CommandArena,
    /// The commands of the jobs that record into this buffer. The first `jobs_in_use` are also
    /// records in the arena. The others are left from earlier uses, and are kept for their memory.
    jobs: Vec<Arc<JobCommands>>,
    jobs_in_use: u32,
    /// How many uses in a row have filled under a quarter of the buffer's memory.
    idle_uses: u32,
}

impl CommandBuffer {
    #[inline]
    pub(crate) fn new(id: u32) -> Self {
        let (arena, jobs) = (CommandArena::default(), Vec::new());
        Self { id, placeholders: 0, arena, jobs, jobs_in_use: 0, idle_uses: 0 }
    }

    /// Whether nothing has been recorded.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.arena.is_empty()
    }

    /// Records a [`World::spawn`], and returns a placeholder for the new entity.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Bullet;
    ///
    /// let mut world = World::new();
    /// world.run(|mut commands: Commands| {
    ///     commands.spawn((Bullet, LocalTransform::from_xyz(0.0, 1.0, 0.0)));
    /// });
    /// assert_eq!(world.query::<&Bullet>().count(), 1);
    /// ```
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.push_with_placeholder(Entity::NULL, typed::Spawn(bundle))
    }

    /// Records a [`World::instantiate`], and returns a placeholder for the copy.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let goblin = world.spawn((Prefab, Health(10)));
    /// world.run(move |mut commands: Commands| {
    ///     let chief = commands.instantiate(goblin);
    ///     commands.add(chief, Health(50));
    /// });
    /// assert_eq!(world.singleton::<Health>()?.0, 50);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn instantiate(&mut self, prefab: Entity) -> Entity {
        self.push_with_placeholder(prefab, typed::Instantiate)
    }

    /// Records a [`World::destroy`].
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// fn bury(units: Query<(Entity, &Health)>, mut commands: Commands) {
    ///     for (unit, _) in units.iter().filter(|(_, health)| health.0 == 0) {
    ///         commands.destroy(unit);
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Health(0), Health(5)]);
    /// world.run(bury);
    /// assert_eq!(world.singleton::<Health>()?.0, 5);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn destroy(&mut self, entity: Entity) {
        self.push(entity, typed::Destroy);
    }

    /// Records a [`World::add`], which overwrites the components that the entity has.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Burning;
    ///
    /// let mut world = World::new();
    /// let barn = world.spawn(());
    /// world.run(move |mut commands: Commands| commands.add(barn, Burning));
    /// assert!(world.has::<Burning>(barn));
    /// ```
    #[inline]
    pub fn add<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.push(entity, typed::Add(bundle));
    }

    /// Records a [`World::add_if_absent`]. What is absent is decided when the command is played.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct FirstHitBy(u8);
    ///
    /// let mut world = World::new();
    /// let boar = world.spawn(());
    /// world.run(move |mut commands: Commands| {
    ///     commands.add_if_absent(boar, FirstHitBy(1));
    ///     commands.add_if_absent(boar, FirstHitBy(2));
    /// });
    /// assert_eq!(world.get::<FirstHitBy>(boar)?.0, 1);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn add_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.push(entity, typed::AddIfAbsent(typed::Add(bundle)));
    }

    /// Records a [`World::remove`].
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Burning;
    ///
    /// let mut world = World::new();
    /// let barn = world.spawn(Burning);
    /// world.run(move |mut commands: Commands| commands.remove::<Burning>(barn));
    /// assert!(!world.has::<Burning>(barn));
    /// ```
    #[inline]
    pub fn remove<L: TypeList>(&mut self, entity: Entity) {
        self.push(entity, typed::Remove::<L>(PhantomData));
    }

    /// Records a [`World::set_shared`].
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(shared)]
    /// struct Team(u8);
    ///
    /// let mut world = World::new();
    /// let recruit = world.spawn(());
    /// world.run(move |mut commands: Commands| commands.set_shared(recruit, Team(2)));
    /// assert_eq!(world.get::<Team>(recruit)?.0, 2);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn set_shared<T: SharedComponent>(&mut self, entity: Entity, value: T) {
        self.push(entity, typed::SetShared(value));
    }

    /// Records a [`World::set_enabled`].
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(Shield);
    /// world.run(move |mut commands: Commands| commands.set_enabled::<Shield>(ship, false));
    /// assert!(!world.is_enabled::<Shield>(ship)?);
    /// # Ok::<(), BoxError>(())
    /// ```
    #[inline]
    pub fn set_enabled<T: Enableable>(&mut self, entity: Entity, enabled: bool) {
        self.push(entity, typed::SetEnabled::<T>(enabled, PhantomData));
    }

    /// Records a [`World::set_entity_enabled`].
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let ghost = world.spawn(LocalTransform::IDENTITY);
    /// world.run(move |mut commands: Commands| commands.set_entity_enabled(ghost, false));
    /// assert!(world.query::<&LocalTransform>().is_empty());
    /// ```
    pub fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) {
        self.push(entity, typed::SetEntityEnabled(enabled));
    }

    /// Records pushing `element` onto the entity's [`Buffer`](crate::Buffer) of that type, which is
    /// added if the entity has none.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(BufferElement)]
    /// struct Damage(u32);
    ///
    /// let mut world = World::new();
    /// let troll = world.spawn(());
    /// world.run(move |mut commands: Commands| {
    ///     commands.append(troll, Damage(3));
    ///     commands.append(troll, Damage(4));
    /// });
    /// assert_eq!(world.get::<Buffer<Damage>>(troll)?.len(), 2);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn append<E: BufferElement>(&mut self, entity: Entity, element: E) {
        self.push(entity, typed::Append([element].into_iter().collect()));
    }

    /// Records a [`World::send`]. Unlike one given to an [`EventWriter`](crate::EventWriter), the
    /// event may hold placeholders.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Event)]
    /// struct Hatched(Entity);
    ///
    /// let mut world = World::new();
    /// assert_eq!(world.read_events::<Hatched>("farm").count(), 0); // This starts the reader.
    /// world.run(|mut commands: Commands| {
    ///     let chick = commands.spawn(());
    ///     commands.send(Hatched(chick));
    /// });
    /// let chick = world.read_events::<Hatched>("farm").next().unwrap().0;
    /// assert!(world.contains(chick));
    /// ```
    #[inline]
    pub fn send<E: Event>(&mut self, event: E) {
        self.push(Entity::NULL, typed::SendEvent(event));
    }

    /// Records a [`World::trigger`], which calls the event's observers.
    ///
    /// ```
    /// use dotwork::ecs::observer::On;
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Event)]
    /// struct Popped;
    ///
    /// let mut world = World::new();
    /// world.add_observer(|pop: On<Popped>, mut commands: Commands| commands.destroy(pop.entity()));
    /// let balloon = world.spawn(());
    /// world.run(move |mut commands: Commands| commands.trigger(balloon, Popped));
    /// assert!(!world.contains(balloon));
    /// ```
    pub fn trigger<E: Event>(&mut self, entity: Entity, event: E) {
        self.push(entity, typed::Trigger(typed::SendEvent(event)));
    }

    /// Records any other change, as a closure that gets the whole world. Pass entities to it
    /// through `arguments`, in which placeholders are resolved; those that it captures are not. An
    /// error is added to the [`skipped_commands`](World::skipped_commands).
    ///
    /// A world cannot be saved while such a command waits. [`run_named`](Self::run_named) has no
    /// such limit.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// struct Boss(Entity);
    ///
    /// let mut world = World::new();
    /// world.run(|mut commands: Commands| {
    ///     let dragon = commands.spawn(());
    ///     commands.run(dragon, |world, dragon| {
    ///         world.insert_resource(Boss(dragon));
    ///         Ok(())
    ///     });
    /// });
    /// assert!(world.contains(world.resource::<Boss>().0));
    /// ```
    pub fn run<T: Data + Send>(
        &mut self,
        arguments: T,
        action: impl FnOnce(&mut World, T) -> Result<(), BoxError> + Send + 'static,
    ) {
        self.push(Entity::NULL, typed::RunClosure(arguments, action));
    }

    /// Records a command of your own, which saves and snapshots can hold while it waits.
    /// [`NamedCommand`] has an example.
    pub fn run_named<C: NamedCommand>(&mut self, command: C) {
        self.push(Entity::NULL, typed::RunNamed(command));
    }

    #[inline]
    pub(super) fn push(&mut self, target: Entity, action: impl CommandAction) {
        self.arena.push(Command { target, made: Entity::NULL, action });
    }

    /// Records a command that creates an entity, and returns the placeholder for that entity.
    #[inline]
    pub(super) fn push_with_placeholder(
        &mut self,
        target: Entity,
        action: impl CommandAction,
    ) -> Entity {
        // A placeholder's index is its number in this buffer. Its generation is the buffer's id
        // with the top bit set, which no real entity's generation has.
        let generation = u64::from(self.id | 1 << 31);
        let made = Entity::from_bits(generation << 32 | u64::from(self.placeholders));
        self.placeholders += 1;
        self.arena.push(Command { target, made, action });
        made
    }

    /// Records a marker at which a job's commands will be played, and returns the buffers for that
    /// job's batches. Their ids count up from `first_id`.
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

    /// Gives the latest marker its job's handle, which exists only once the job is scheduled.
    pub(crate) fn note_job(&self, job: &JobHandle) {
        self.jobs[self.jobs_in_use as usize - 1].set_job(job);
    }

    /// Readies a buffer that is empty or has been played for its next use.
    #[inline]
    pub(super) fn clear(&mut self) {
        let capacity = self.arena.capacity();
        let is_idle = capacity > SMALL_BUFFER_BYTES && self.arena.used() < capacity / 4;
        self.idle_uses = if is_idle { self.idle_uses + 1 } else { 0 };
        if self.idle_uses == IDLE_USES_BEFORE_SHRINK {
            self.arena = CommandArena::default();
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
/// A system uses it to spawn, destroy, add and remove, which cannot be done while queries are in
/// use.
///
/// To record from a job, pass it to [`Query::with`](crate::Query::with). The commands of a parallel
/// job are played in the order of the query's rows, whichever threads recorded them.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Fuse(f32);
///
/// fn burn(fuses: Query<(Entity, &mut Fuse)>, time: Time, commands: Commands) {
///     fuses.with(commands).schedule_parallel(move |(bomb, fuse), commands| {
///         fuse.0 -= time.delta();
///         if fuse.0 <= 0.0 {
///             commands.destroy(bomb);
///         }
///     });
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([Fuse(0.1), Fuse(5.0)]);
/// world.add_system(burn);
/// world.update(0.25)?;
/// assert_eq!(world.entity_count(), 1);
/// # Ok::<(), BoxError>(())
/// ```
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
