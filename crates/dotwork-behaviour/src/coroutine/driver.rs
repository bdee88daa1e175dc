//! Starts coroutines, and polls those that are due.

use std::mem;
use std::task::{self, Waker};

use dotwork_ecs::World;

use super::table::{Moment, Wait};
use super::{Coroutine, CoroutineId, Link};
use crate::runtime::column::Calling;
use crate::runtime::{Id, Runtime, liveness, recovery};
use crate::{Behaviour, Error, ErrorKind, Handle};

/// The time at which `seconds` from `now` have passed. Fifty deltas of 0.02 add up to a hair less
/// than one second, and must count as one.
pub(crate) fn due_after(now: f64, seconds: f32) -> f64 {
    now + f64::from(seconds.max(0.0)) * (1.0 - 1e-6)
}

pub(crate) fn start<B: Behaviour, F: Future<Output = ()> + Send + 'static>(
    world: &mut World,
    handle: Handle<B>,
    routine: impl FnOnce(Coroutine<B>) -> F,
) -> Result<CoroutineId, Error> {
    let (owner, object) = (handle.id(world)?, handle.game_object());
    if !handle.is_alive(world) {
        return Err(Error::behaviour_destroyed(B::NAME));
    }
    if !object.is_active(world) {
        let (name, object) = (B::NAME, object.label(world));
        let message = format!(
            "`{name}` cannot start a coroutine, since {object} is inactive; activate it first"
        );
        return Err(Error::new(ErrorKind::Inactive, message));
    }
    let link = Link::default();
    let future = Box::pin(routine(Coroutine { link: link.clone(), owner: handle }));
    let number = Runtime::of_mut(world).coroutines.add(owner, (future, link));
    liveness::settle(world, owner);
    Ok(CoroutineId(number))
}

/// Runs the first of a behaviour's coroutines that has not begun, and gives whether there was one.
pub(crate) fn begin_next(world: &mut World, owner: Id) -> bool {
    let next = Runtime::of_mut(world).coroutines.next_to_begin(owner);
    next.map(|number| resume(world, number)).is_some()
}

/// Drops the variables of the coroutines that have been stopped.
pub(crate) fn drop_stopped(world: &mut World) {
    while let Some(task) = Runtime::of_mut(world).coroutines.next_to_drop() {
        recovery::interruptible(world, |_| drop(task));
    }
}

/// Resumes the coroutines that are due, in the order started. Any that these start are not.
pub(crate) fn resume_all(world: &mut World, moment: Moment) {
    let now = world.time();
    let mut stack = Runtime::of_mut(world).coroutines.due(moment, now);
    stack.reverse();
    while let Some(number) = stack.pop() {
        stack.extend(resume(world, number).into_iter().rev());
    }
}

/// The world, moved into a coroutine's link until this is dropped.
struct Lent<'a> {
    place: &'a mut World,
    link: &'a Link,
    number: u64,
    /// Unless the poll returns, the coroutine has panicked and is over.
    has_returned: bool,
}

impl<'a> Lent<'a> {
    fn new(place: &'a mut World, link: &'a Link, number: u64) -> Self {
        let mut boxed = Runtime::of_mut(place).stand_ins.pop().unwrap_or_default();
        mem::swap(place, &mut boxed);
        link.lock().world = Some(boxed);
        Self { place, link, number, has_returned: false }
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let mut boxed = self.link.lock().world.take().expect("`with` always returns the world");
        mem::swap(self.place, &mut boxed);
        let runtime = Runtime::of_mut(self.place);
        runtime.stand_ins.push(boxed);
        if !self.has_returned {
            runtime.coroutines.stop(self.number);
        }
    }
}

/// Polls a coroutine. If it finishes, gives those that waited for it.
fn resume(world: &mut World, number: u64) -> Vec<u64> {
    let Some((mut future, link)) = Runtime::of_mut(world).coroutines.wake(number) else {
        return Vec::new();
    };
    let poll = {
        let calling = Calling::new(world);
        let mut lent = Lent::new(calling.0, &link, number);
        let poll = future.as_mut().poll(&mut task::Context::from_waker(Waker::noop()));
        lent.has_returned = true;
        poll
    };
    let wait = link.lock().wait.take().unwrap_or(Wait::frames_after(world.time()));
    let coroutines = &mut Runtime::of_mut(world).coroutines;
    if poll.is_ready() {
        return coroutines.stop(number);
    }
    coroutines.suspend(number, wait, (future, link));
    Vec::new()
}
