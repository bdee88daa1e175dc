//! Coroutines: `async` blocks that the frame loop polls.
//!
//! A future cannot keep a borrow of the world between polls. So for the length of each poll the world
//! itself is moved into a cell that the future shares, and an empty one stands in its place.

use std::any::TypeId;
use std::task::Poll;
use std::{fmt, future};

use dotwork_ecs::{Time, World};

use crate::runtime::coroutines::{CoroutineChannel, CoroutineTask, ResumePoint, Wait};
use crate::runtime::driver::{self, drop_stopped};
use crate::runtime::{BehaviourId, Runtime, due_after, liveness};
use crate::{AsWorld, Behaviour, BehaviourError, Context, GameObject, Handle};

/// What a coroutine of the behaviour `B` is given: its waits, and its way to the world.
///
/// Await one wait at a time. Any other future may be awaited too, and is polled once a frame.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Fields)]
/// struct Bomb {}
///
/// impl Behaviour for Bomb {
///     fn start(&mut self, cx: &mut Context<Self>) {
///         cx.start_coroutine(async |co| {
///             co.seconds(1.0).await;
///             co.with(|_, cx| cx.game_object().destroy(cx));
///         });
///     }
/// }
///
/// let mut world = World::new();
/// let bomb = GameObject::new(&mut world, "Bomb").add_behaviour(&mut world, Bomb {})?;
/// (0..3).try_for_each(|_| world.update(0.25))?;
/// assert!(bomb.is_alive(&world));
/// (0..3).try_for_each(|_| world.update(0.25))?;
/// assert!(!bomb.is_alive(&world));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Coroutine<B> {
    link: CoroutineChannel,
    owner: Handle<B>,
}

impl<B: Behaviour> Coroutine<B> {
    /// Lends the behaviour and its context to `work`, which may borrow the coroutine's variables.
    ///
    /// # Panics
    ///
    /// If it is called inside another `with`, or by anything but the coroutine itself.
    #[track_caller]
    pub fn with<R>(&self, work: impl FnOnce(&mut B, &mut Context<'_, B>) -> R) -> R {
        let result = self.link.with_world(|world| self.owner.call(world, work));
        result.expect("a coroutine runs only while its behaviour is in its slot")
    }

    /// The world's time. It panics where [`with`](Self::with) would.
    #[track_caller]
    pub fn time(&self) -> Time {
        self.link.with_world(|world| world.time())
    }

    /// The behaviour's object.
    pub fn game_object(&self) -> GameObject {
        self.owner.game_object()
    }

    /// Resumes after Update in the next frame. Unity's `yield return null`.
    pub async fn next_frame(&self) {
        self.wait(Wait::frames_after(self.time())).await;
    }

    /// Resumes after Update, in the first later frame by which so many scaled seconds have passed.
    pub async fn seconds(&self, seconds: f32) {
        let now = self.time();
        self.wait(Wait::Scaled { frame: now.frame(), due: due_after(now.elapsed(), seconds) })
            .await;
    }

    /// As [`seconds`](Self::seconds), whatever the time scale.
    pub async fn real_seconds(&self, seconds: f32) {
        let now = self.time();
        let due = due_after(now.unscaled_elapsed(), seconds);
        self.wait(Wait::Real { frame: now.frame(), due }).await;
    }

    /// Tests `condition` after each Update, and resumes when it holds.
    pub async fn until(&self, mut condition: impl FnMut(&mut B, &mut Context<'_, B>) -> bool) {
        loop {
            self.wait(Wait::At(ResumePoint::AfterUpdate)).await;
            if self.with(&mut condition) {
                return;
            }
        }
    }

    /// Resumes at the end of the next fixed step, after physics and its callbacks.
    pub async fn fixed_step(&self) {
        self.wait(Wait::At(ResumePoint::FixedStep)).await;
    }

    /// Resumes at the end of the frame, after the presentation systems.
    pub async fn end_of_frame(&self) {
        self.wait(Wait::At(ResumePoint::EndOfFrame)).await;
    }

    /// Resumes as soon as another coroutine finishes or, if that is stopped, after the next Update.
    /// It does not wait for one that has ended already.
    pub async fn join(&self, other: CoroutineId) {
        if self.link.with_world(|world| other.is_running(world)) {
            self.wait(Wait::Other(other.0)).await;
        }
    }

    async fn wait(&self, wait: Wait) {
        let mut wait = Some(wait);
        let poll = future::poll_fn(|_| match wait.take() {
            Some(wait) => {
                self.link.lock().wait = Some(wait);
                Poll::Pending
            }
            None => Poll::Ready(()),
        });
        poll.await;
    }
}

impl<B> Clone for Coroutine<B> {
    fn clone(&self) -> Self {
        Self { link: self.link.clone(), owner: self.owner }
    }
}

impl<B: Behaviour> fmt::Debug for Coroutine<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Coroutine").field("owner", &self.owner).finish_non_exhaustive()
    }
}

/// Names a coroutine that was started. The default names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CoroutineId(u64);

impl CoroutineId {
    /// Whether it has neither finished nor been stopped.
    pub fn is_running(self, world: &impl AsWorld) -> bool {
        Runtime::of(world.world()).is_some_and(|runtime| runtime.coroutines.has(self.0))
    }

    /// Ends it for good, and drops its variables. One that stops itself runs on to its next wait.
    pub fn stop(self, world: &mut impl AsWorld) {
        if self.is_running(world) {
            Runtime::of_mut(world.world_mut()).coroutines.stop(self.0);
            drop_stopped(world.world_mut());
        }
    }
}

impl<B: Behaviour> Handle<B> {
    /// Starts a coroutine on the behaviour, and runs it to its first wait: now or, if the behaviour
    /// is on the call stack, when it returns. It is an error if the object is inactive.
    pub fn start_coroutine<F: Future<Output = ()> + Send + 'static>(
        self,
        world: &mut impl AsWorld,
        routine: impl FnOnce(Coroutine<B>) -> F,
    ) -> Result<CoroutineId, BehaviourError> {
        let world = world.world_mut();
        let (owner, task) = (self.id_for_waiting(world, "coroutine")?, self.task(routine));
        let coroutines = &mut Runtime::of_mut(world).coroutines;
        coroutines.latest += 1;
        let number = coroutines.latest;
        coroutines.add(number, owner, Wait::Beginning, task);
        liveness::settle(world, owner);
        Ok(CoroutineId(number))
    }

    /// As [`start_coroutine`](Self::start_coroutine), for one that only presents the game. See
    /// [`Context::start_cosmetic_coroutine`].
    pub fn start_cosmetic_coroutine<F: Future<Output = ()> + Send + 'static>(
        self,
        world: &mut impl AsWorld,
        routine: impl FnOnce(Coroutine<B>) -> F,
    ) -> Result<CoroutineId, BehaviourError> {
        let world = world.world_mut();
        let owner = self.id_for_waiting(world, "coroutine")?;
        let start = (world.time().frame(), owner, TypeId::of::<F>());
        Ok(CoroutineId(start_cosmetic(world, start, || self.task(routine))))
    }

    fn task<F: Future<Output = ()> + Send + 'static>(
        self,
        routine: impl FnOnce(Coroutine<B>) -> F,
    ) -> CoroutineTask {
        let link = CoroutineChannel::default();
        (Box::pin(routine(Coroutine { link: link.clone(), owner: self })), link)
    }

    /// Ends all the behaviour's coroutines.
    pub fn stop_all_coroutines(self, world: &mut impl AsWorld) {
        if let Ok(id) = self.id(world.world()) {
            Runtime::of_mut(world.world_mut()).coroutines.stop_behaviour(id);
            drop_stopped(world.world_mut());
        }
    }
}

/// Starts a cosmetic coroutine unless a rollback has started it before, and gives its number.
fn start_cosmetic(
    world: &mut World,
    start: (u64, BehaviourId, TypeId),
    make: impl FnOnce() -> CoroutineTask,
) -> u64 {
    let (owner, is_replaying) = (start.1, world.is_replaying());
    if !is_replaying {
        driver::end_rollback(world);
    }
    let Runtime { coroutines, cosmetics, .. } = Runtime::of_mut(world);
    if let Some(number) = cosmetics.confirm(start, coroutines) {
        return number;
    }
    // One that only the corrected past has started begins in the next frame that is shown.
    let wait = if is_replaying { Wait::At(ResumePoint::AfterUpdate) } else { Wait::Beginning };
    let (task, number) = (make(), cosmetics.note_start(start));
    coroutines.add(number, owner, wait, task);
    liveness::settle(world, owner);
    number
}

impl<B: Behaviour> Context<'_, B> {
    /// Starts a coroutine, which runs to its first wait when this callback returns. It ends with
    /// the behaviour or when the object is deactivated, but not when the behaviour is disabled.
    ///
    /// On an inactive object it is not started, and the frame reports an error.
    pub fn start_coroutine<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        routine: impl FnOnce(Coroutine<B>) -> F,
    ) -> CoroutineId {
        let started = self.handle().start_coroutine(self.world, routine);
        started.map_err(|error| self.report(error)).unwrap_or_default()
    }

    /// Starts a coroutine that only presents the game, such as a fade or a sound. Unlike others it
    /// does not stop a save or a snapshot, and none of those holds it.
    ///
    /// It goes on across a rollback and plays once: it stands still while frames are replayed, a
    /// replay that starts it again finds the one that is running, and it is stopped if the replay
    /// does not. Loading a save ends it.
    ///
    /// What it writes to components or serialized fields is captured like any other write. In a game
    /// that rolls back, it must therefore write only what is outside the simulation.
    ///
    /// ```
    /// use dotwork_authoring::Fields;
    /// use dotwork_behaviour::{Behaviour, Context, GameObject};
    ///
    /// /// The host draws this, and no save holds it.
    /// #[derive(Default)]
    /// struct ScreenFlash(f32);
    ///
    /// #[derive(Fields)]
    /// # #[dotwork(crate = dotwork_authoring)]
    /// struct Grenade {}
    ///
    /// impl Behaviour for Grenade {
    ///     fn start(&mut self, cx: &mut Context<Self>) {
    ///         cx.start_cosmetic_coroutine(async |co| {
    ///             for step in (0..=10_u8).rev() {
    ///                 co.with(|_, cx| cx.resource_or_default::<ScreenFlash>().0 = step.into());
    ///                 co.next_frame().await;
    ///             }
    ///         });
    ///     }
    /// }
    ///
    /// let mut world = dotwork_ecs::World::new();
    /// GameObject::new(&mut world, "Grenade").add_behaviour(&mut world, Grenade {})?;
    /// world.update(0.02)?;
    /// assert_eq!(world.resource::<ScreenFlash>().0, 10.0);
    /// dotwork_scene::Snapshot::take(&mut world)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn start_cosmetic_coroutine<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        routine: impl FnOnce(Coroutine<B>) -> F,
    ) -> CoroutineId {
        let started = self.handle().start_cosmetic_coroutine(self.world, routine);
        started.map_err(|error| self.report(error)).unwrap_or_default()
    }

    /// Calls `method` after so many scaled seconds, as a coroutine. The world cannot be saved
    /// meanwhile, as it can with a [`Timer`](crate::Timer).
    pub fn invoke(
        &mut self,
        seconds: f32,
        method: impl FnOnce(&mut B, &mut Context<'_, B>) + Send + 'static,
    ) -> CoroutineId {
        self.start_coroutine(|co| async move {
            co.seconds(seconds).await;
            co.with(method);
        })
    }

    /// Calls `method` after `delay` scaled seconds and then every `interval`, as a coroutine. It is
    /// called at most once in a frame, and late frames do not shift the later calls.
    pub fn invoke_repeating(
        &mut self,
        delay: f32,
        interval: f32,
        mut method: impl FnMut(&mut B, &mut Context<'_, B>) + Send + 'static,
    ) -> CoroutineId {
        let first = self.time().elapsed() + f64::from(delay);
        self.start_coroutine(|co| async move {
            for round in 0u64.. {
                let due = first + round as f64 * f64::from(interval);
                co.seconds((due - co.time().elapsed()) as f32).await;
                co.with(&mut method);
            }
        })
    }

    /// Ends all the behaviour's coroutines.
    pub fn stop_all_coroutines(&mut self) {
        self.handle().stop_all_coroutines(self.world);
    }
}
