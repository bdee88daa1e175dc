//! Coroutines: `async` blocks that the frame loop polls.
//!
//! A future cannot keep a borrow of the world between polls. So for the length of each poll the world
//! itself is moved into a cell that the future shares, and an empty one stands in its place.

mod driver;
mod table;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::{fmt, future};

use dotwork_ecs::{Time, World};
pub(crate) use driver::{begin_next, drop_stopped, due_after, resume_all, start};
use table::Wait;
pub(crate) use table::{Coroutines, Moment};

use crate::runtime::Runtime;
use crate::{AsWorld, Behaviour, Context, GameObject, Handle};

/// What a coroutine and its driver pass to each other.
#[derive(Clone, Default)]
struct Link(Arc<Mutex<Exchange>>);

#[derive(Default)]
struct Exchange {
    /// Present during a poll, except while the coroutine is using it.
    world: Option<Box<World>>,
    wait: Option<Wait>,
}

impl Link {
    fn lock(&self) -> MutexGuard<'_, Exchange> {
        // No user code runs under the lock.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[track_caller]
    fn with_world<R>(&self, work: impl FnOnce(&mut World) -> R) -> R {
        struct Borrowed<'a>(&'a Link, Option<Box<World>>);

        impl Drop for Borrowed<'_> {
            fn drop(&mut self) {
                if let Some(world) = self.1.take() {
                    self.0.lock().world = Some(world);
                }
            }
        }

        let mut borrowed = Borrowed(self, self.lock().world.take());
        work(borrowed.1.as_mut().expect(
            "a coroutine reaches the world only from its own `async` block, and not from inside \
             `with`; use the closure's context there",
        ))
    }
}

/// What a coroutine of the behaviour `B` is given: its waits, and its way to the world.
///
/// Await one wait at a time. Any other future may be awaited too, and is polled once a frame.
pub struct Coroutine<B> {
    link: Link,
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
            self.wait(Wait::At(Moment::AfterUpdate)).await;
            if self.with(&mut condition) {
                return;
            }
        }
    }

    /// Resumes at the end of the next fixed step, after physics and its callbacks.
    pub async fn fixed_step(&self) {
        self.wait(Wait::At(Moment::FixedStep)).await;
    }

    /// Resumes at the end of the frame, after the presentation systems.
    pub async fn end_of_frame(&self) {
        self.wait(Wait::At(Moment::EndOfFrame)).await;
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
        Runtime::of_mut(world.world_mut()).coroutines.stop(self.0);
        drop_stopped(world.world_mut());
    }
}
