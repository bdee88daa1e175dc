//! Starts timers, asks about them and cancels them.

use std::any::TypeId;
use std::sync::Arc;

use dotwork_authoring::{AuthoringField, Fields};
use dotwork_ecs::Data;

use super::method::{Timer, pack};
use crate::runtime::timers::{PendingTimer, read_clock};
use crate::runtime::{Runtime, due_after};
use crate::{AsWorld, Behaviour, Context};

/// Each of these acts on the behaviour whose context it is given. From elsewhere, get one with
/// [`Handle::call`](crate::Handle::call).
///
/// They panic if the timer is not in the behaviour's [`TIMERS`](Behaviour::TIMERS), or shares its
/// name with another there.
impl<B: Behaviour, T: AuthoringField> Timer<B, T> {
    /// Has the method called with `value` after Update, in the first later frame by which so many
    /// seconds have passed. It may be pending several times at once.
    ///
    /// The call is cancelled when the behaviour is destroyed or its object is deactivated, but not
    /// when the behaviour is disabled. On an inactive object it is not started, and the frame reports
    /// an error. `value` is kept by its serialized fields, and a skipped one arrives as its default.
    #[track_caller]
    pub fn start(self, cx: &mut Context<'_, B>, seconds: f32, value: T) -> TimerId {
        self.schedule(cx, seconds, None, &value)
    }

    /// As [`start`](Self::start), and then again every `interval` seconds. It is called at most once
    /// in a frame, and late frames do not shift the later calls.
    #[track_caller]
    pub fn start_repeating(
        self,
        cx: &mut Context<'_, B>,
        delay: f32,
        interval: f32,
        value: T,
    ) -> TimerId {
        self.schedule(cx, delay, Some(interval.max(0.0)), &value)
    }

    /// Whether the behaviour has a call of it pending. Unity's `IsInvoking`.
    #[track_caller]
    pub fn is_pending(self, cx: &Context<'_, B>) -> bool {
        self.pending(cx).next().is_some()
    }

    /// Cancels every call of it that the behaviour has pending. Unity's `CancelInvoke`.
    #[track_caller]
    pub fn cancel(self, cx: &mut Context<'_, B>) {
        let pending: Vec<u64> = self.pending(cx).collect();
        pending.into_iter().for_each(|number| TimerId(number).cancel(cx));
    }

    #[track_caller]
    fn pending(self, cx: &Context<'_, B>) -> impl Iterator<Item = u64> {
        let method = self.place_in_list();
        let owned = Runtime::of(cx).zip(cx.handle().id(cx).ok()).into_iter();
        owned.flat_map(move |(runtime, owner)| runtime.timers.of_method(owner, method))
    }

    #[track_caller]
    fn schedule(
        self,
        cx: &mut Context<'_, B>,
        delay: f32,
        interval: Option<f32>,
        value: &T,
    ) -> TimerId {
        let (method, now, is_real_time) = (self.place_in_list(), cx.time(), self.is_real_time);
        let owner = match cx.handle().id_for_waiting(cx, "timer") {
            Ok(owner) => owner,
            Err(error) => {
                cx.report(error);
                return TimerId::default();
            }
        };
        let (due, value) = (due_after(read_clock(now, is_real_time), delay), Arc::new(pack(value)));
        let frame = now.frame();
        let timer = PendingTimer { owner, method, is_real_time, due, interval, frame, value };
        TimerId(Runtime::of_mut(cx).timers.start(timer))
    }

    #[track_caller]
    fn place_in_list(self) -> usize {
        let (behaviour, name) = (B::NAME, self.name);
        let kinds = B::TIMERS.iter().map(|timer| timer.kind()).enumerate();
        let mut namesakes = kinds.filter(|(_, kind)| kind.name == name);
        match (namesakes.next(), namesakes.next()) {
            (Some((place, kind)), None) if kind.value_type == TypeId::of::<T>() => place,
            (None, _) => {
                panic!("`{behaviour}` does not list its timer `{name}`; add it to `TIMERS`")
            }
            _ => panic!("`{behaviour}` has two timers called `{name}`; rename one"),
        }
    }
}

/// Names one start of a [`Timer`]. It can be a field of a behaviour or of a component, and keeps its
/// meaning in a save. The default names none.
///
/// ```
/// use dotwork_authoring::Fields;
/// use dotwork_behaviour::{Behaviour, Context, GameObject, Timer, TimerId, TimerList};
///
/// #[derive(Fields)]
/// # #[dotwork(crate = dotwork_authoring)]
/// struct Bomb {
///     fuse: TimerId,
/// }
///
/// const EXPLODE: Timer<Bomb> = Timer::new("explode", |_, cx, ()| cx.game_object().destroy(cx));
///
/// impl Behaviour for Bomb {
///     const TIMERS: TimerList<Self> = &[&EXPLODE];
///
///     fn awake(&mut self, cx: &mut Context<Self>) {
///         self.fuse = EXPLODE.start(cx, 10.0, ());
///     }
/// }
///
/// let mut world = dotwork_ecs::World::new();
/// let bomb = Bomb { fuse: TimerId::default() };
/// let bomb = GameObject::new(&mut world, "Bomb").add_behaviour(&mut world, bomb)?;
/// let fuse = bomb.get(&world)?.fuse;
/// assert_eq!(fuse.remaining(&world).map(f32::round), Some(10.0));
/// fuse.cancel(&mut world);
/// assert!(!fuse.is_pending(&world));
/// # Ok::<(), dotwork_behaviour::BehaviourError>(())
/// ```
#[derive(Fields, Data, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimerId(u64);

impl TimerId {
    /// Whether a call is still to come.
    pub fn is_pending(self, world: &impl AsWorld) -> bool {
        self.remaining(world).is_some()
    }

    /// The seconds until its next call, or `None` if there will be none.
    pub fn remaining(self, world: &impl AsWorld) -> Option<f32> {
        let timer = Runtime::of(world.world())?.timers.get(self.0)?;
        Some((timer.due - read_clock(world.world().time(), timer.is_real_time)).max(0.0) as f32)
    }

    /// Cancels the calls that are still to come. Repeating this is harmless.
    pub fn cancel(self, world: &mut impl AsWorld) {
        if let Some(runtime) = world.world_mut().try_resource_mut::<Runtime>() {
            runtime.timers.cancel(self.0);
        }
    }
}
