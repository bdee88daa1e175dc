//! Keeps the running coroutines, and polls those that are due.

use std::collections::BTreeMap;
use std::mem;
use std::pin::Pin;
use std::task::{self, Waker};

use dotwork_ecs::{Entity, Time, World};

use super::{Coroutine, CoroutineId, Link};
use crate::runtime::column::Calling;
use crate::runtime::{Id, Runtime, liveness};
use crate::{Behaviour, Error, ErrorKind, Handle};

/// A place in the frame at which coroutines resume.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    FixedStep,
    AfterUpdate,
    EndOfFrame,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wait {
    /// It has not run yet.
    Beginning,
    At(Moment),
    /// Until a frame later than this one, by which this time has come.
    Scaled {
        frame: u64,
        due: f64,
    },
    Real {
        frame: u64,
        due: f64,
    },
    Other(u64),
}

impl Wait {
    pub fn frames_after(now: Time) -> Self {
        Self::Real { frame: now.frame(), due: 0.0 }
    }
}

/// The time at which `seconds` from `now` have passed. Fifty deltas of 0.02 add up to a hair less
/// than one second, and must count as one.
pub(crate) fn due_after(now: f64, seconds: f32) -> f64 {
    now + f64::from(seconds.max(0.0)) * (1.0 - 1e-6)
}

struct Running {
    owner: Id,
    wait: Wait,
    /// `None` while it is being polled.
    task: Option<(Pin<Box<dyn Future<Output = ()> + Send>>, Link)>,
    /// The coroutines that wait for it.
    joiners: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct Coroutines {
    /// In the order started.
    running: BTreeMap<u64, Running>,
    /// The latest number given out. None is 0.
    pub latest: u64,
    /// Empty worlds to swap with the real one. The box is what the link takes.
    #[expect(clippy::vec_box)]
    stand_ins: Vec<Box<World>>,
}

impl Coroutines {
    pub fn has(&self, number: u64) -> bool {
        self.running.contains_key(&number)
    }

    pub fn first_owner(&self) -> Option<Id> {
        self.running.values().next().map(|running| running.owner)
    }

    pub fn clear(&mut self) {
        self.running.clear();
    }

    fn is_due(&self, wait: Wait, moment: Moment, now: Time) -> bool {
        match wait {
            Wait::At(wanted) => wanted == moment,
            _ if moment != Moment::AfterUpdate => false,
            Wait::Scaled { frame, due } => now.frame() != frame && now.elapsed() >= due,
            Wait::Real { frame, due } => now.frame() != frame && now.unscaled_elapsed() >= due,
            Wait::Other(other) => !self.has(other),
            Wait::Beginning => false,
        }
    }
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
    let Runtime { coroutines, objects, .. } = Runtime::of_mut(world);
    coroutines.latest += 1;
    let number = coroutines.latest;
    let running =
        Running { owner, wait: Wait::Beginning, task: Some((future, link)), joiners: Vec::new() };
    coroutines.running.insert(number, running);
    objects.get_mut(&owner.entity).into_iter().for_each(|object| object.coroutines.push(number));
    liveness::settle(world, owner);
    Ok(CoroutineId(number))
}

/// Runs the first of a behaviour's coroutines that has not begun, and gives whether there was one.
pub(crate) fn begin_next(world: &mut World, owner: Id) -> bool {
    let Runtime { coroutines, objects, .. } = Runtime::of_mut(world);
    let mut numbers = objects.get(&owner.entity).into_iter().flat_map(|object| &object.coroutines);
    let next = numbers.find(|number| {
        let running = &coroutines.running[number];
        running.owner == owner && running.wait == Wait::Beginning && running.task.is_some()
    });
    next.copied().map(|number| resume(world, number)).is_some()
}

/// Ends a coroutine, and gives those that waited for it.
pub(super) fn stop(runtime: &mut Runtime, number: u64) -> Vec<u64> {
    let Some(running) = runtime.coroutines.running.remove(&number) else { return Vec::new() };
    if let Some(object) = runtime.objects.get_mut(&running.owner.entity) {
        object.coroutines.retain(|&other| other != number);
    }
    running.joiners
}

/// Ends those of an object's coroutines whose owners pass `test`.
pub(crate) fn stop_where(runtime: &mut Runtime, entity: Entity, test: impl Fn(Id) -> bool) {
    let Some(object) = runtime.objects.get_mut(&entity) else { return };
    let running = &mut runtime.coroutines.running;
    object
        .coroutines
        .retain(|number| !test(running[number].owner) || running.remove(number).is_none());
}

/// Resumes the coroutines that are due, in the order started. Any that these start are not.
pub(crate) fn resume_all(world: &mut World, moment: Moment) {
    let now = world.time();
    let coroutines = &Runtime::of_mut(world).coroutines;
    let due = coroutines.running.iter().filter(|(_, it)| coroutines.is_due(it.wait, moment, now));
    let mut stack: Vec<u64> = due.map(|(&number, _)| number).rev().collect();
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
        let mut boxed = Runtime::of_mut(place).coroutines.stand_ins.pop().unwrap_or_default();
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
        runtime.coroutines.stand_ins.push(boxed);
        if !self.has_returned {
            stop(runtime, self.number);
        }
    }
}

/// Polls a coroutine. If it finishes, gives those that waited for it.
fn resume(world: &mut World, number: u64) -> Vec<u64> {
    let running = Runtime::of_mut(world).coroutines.running.get_mut(&number);
    let Some((mut future, link)) = running.and_then(|running| running.task.take()) else {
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
    let runtime = Runtime::of_mut(world);
    if poll.is_ready() {
        return stop(runtime, number);
    }
    let all = &mut runtime.coroutines.running;
    if let Some(running) = all.get_mut(&number) {
        (running.wait, running.task) = (wait, Some((future, link)));
    }
    if let Wait::Other(other) = wait {
        all.get_mut(&other).into_iter().for_each(|other| other.joiners.push(number));
    }
    Vec::new()
}
