//! Polls the coroutines that are due.

use std::mem;
use std::task::{self, Waker};

use dotwork_ecs::World;

use super::coroutines::{CoroutineChannel, ResumePoint, Wait, is_cosmetic};
use super::guard::{self, CallGuard};
use super::records::BehaviourId;
use super::state::Runtime;

/// Runs the first of a behaviour's coroutines that has not begun, and gives whether there was one.
pub(crate) fn begin_next(world: &mut World, owner: BehaviourId) -> bool {
    let next = Runtime::of_mut(world).coroutines.next_to_begin(owner);
    next.map(|number| resume(world, number)).is_some()
}

/// Drops the variables of the coroutines that have been stopped.
pub(crate) fn drop_stopped(world: &mut World) {
    while let Some(task) = Runtime::of_mut(world).coroutines.next_to_drop() {
        guard::interruptible(world, |_| drop(task));
    }
}

/// Resumes the coroutines that are due, in the order started, and the cosmetic ones after the
/// others. Any that these start are not due yet.
pub(crate) fn resume_all(world: &mut World, moment: ResumePoint) {
    let (now, is_replaying) = (world.time(), world.is_replaying());
    if !is_replaying {
        end_rollback(world);
    }
    let Runtime { coroutines, cosmetics, .. } = Runtime::of_mut(world);
    if !is_replaying && moment == ResumePoint::AfterUpdate {
        cosmetics.note_shown_frame(now, coroutines);
    }
    let mut stack = coroutines.due(moment, now);
    stack.reverse();
    while let Some(number) = stack.pop() {
        if !(is_replaying && is_cosmetic(number)) {
            stack.extend(resume(world, number).into_iter().rev());
        }
    }
}

/// Ends the cosmetic coroutines that a restore has undone and no replay has started again.
pub(crate) fn end_rollback(world: &mut World) {
    let runtime = Runtime::of_mut(world);
    if runtime.cosmetics.has_doubts() {
        let kept = runtime.cosmetics.resolve_doubts(&mut runtime.coroutines);
        stop_orphans(runtime, kept);
        drop_stopped(world);
    }
}

/// Stops those of these coroutines whose owners a restore has removed or deactivated.
pub(crate) fn stop_orphans(runtime: &mut Runtime, mut numbers: Vec<u64>) {
    numbers.sort_unstable();
    for number in numbers {
        if runtime.coroutines.owner(number).is_some_and(|owner| !runtime.can_wait(owner)) {
            runtime.coroutines.stop(number);
        }
    }
}

/// The world, moved into a coroutine's link until this is dropped.
struct LentWorld<'a> {
    place: &'a mut World,
    link: &'a CoroutineChannel,
    number: u64,
    /// Unless the poll returns, the coroutine has panicked and is over.
    has_returned: bool,
}

impl<'a> LentWorld<'a> {
    fn new(place: &'a mut World, link: &'a CoroutineChannel, number: u64) -> Self {
        let mut boxed = Runtime::of_mut(place).stand_ins.pop().unwrap_or_default();
        mem::swap(place, &mut boxed);
        link.lock().world = Some(boxed);
        Self { place, link, number, has_returned: false }
    }
}

impl Drop for LentWorld<'_> {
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
    let cosmetics = &mut Runtime::of_mut(world).cosmetics;
    let was_simulating = cosmetics.is_simulating;
    cosmetics.is_simulating &= !is_cosmetic(number);
    let poll = {
        let calling = CallGuard::new(world);
        let mut lent = LentWorld::new(calling.0, &link, number);
        let poll = future.as_mut().poll(&mut task::Context::from_waker(Waker::noop()));
        lent.has_returned = true;
        poll
    };
    let wait = link.lock().wait.take().unwrap_or(Wait::frames_after(world.time()));
    let Runtime { coroutines, cosmetics, .. } = Runtime::of_mut(world);
    cosmetics.is_simulating = was_simulating;
    if poll.is_ready() {
        return coroutines.stop(number);
    }
    coroutines.suspend(number, wait, (future, link));
    Vec::new()
}
