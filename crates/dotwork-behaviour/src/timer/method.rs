//! A timer as its behaviour declares it: a name for a method.

use std::any::TypeId;
use std::fmt;

use dotwork_authoring::{AuthoringField, Packer};
use dotwork_storage::{DataError, Encoded};

use crate::context::Context;
use crate::paged::Digest;
use crate::runtime::{TimerKind, TimerValue};

/// A method of the behaviour `B` that can be called later with a `T`. While the call is pending,
/// saves and snapshots hold it. Unity's `Invoke` and `InvokeRepeating`.
///
/// Declare it as a constant, and list it in [`Behaviour::TIMERS`](crate::Behaviour::TIMERS).
///
/// ```
/// use dotwork_authoring::Fields;
/// use dotwork_behaviour::{Behaviour, Behaviours, Context, GameObject, Timer, TimerList};
/// use dotwork_ecs::World;
/// use dotwork_scene::Saves;
///
/// #[derive(Fields)]
/// # #[dotwork(crate = dotwork_authoring)]
/// struct Mine {
///     gold: u32,
/// }
///
/// impl Mine {
///     const PAYDAY: Timer<Self, u32> = Timer::new("payday", Self::pay);
///
///     fn pay(&mut self, _: &mut Context<Self>, amount: u32) {
///         self.gold += amount;
///     }
/// }
///
/// impl Behaviour for Mine {
///     const TIMERS: TimerList<Self> = &[&Self::PAYDAY];
///
///     fn awake(&mut self, cx: &mut Context<Self>) {
///         Self::PAYDAY.start_repeating(cx, 0.2, 0.2, 25);
///     }
/// }
///
/// let mut world = World::new();
/// let mine = GameObject::new(&mut world, "Mine").add_behaviour(&mut world, Mine { gold: 0 })?;
///
/// let mut loaded = World::new();
/// Behaviours::new().add::<Mine>().install(&mut loaded);
/// loaded.load_save(&world.save()?)?;
/// (0..5).try_for_each(|_| loaded.update(0.1))?;
/// assert_eq!(mine.get(&loaded)?.gold, 50);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Timer<B, T = ()> {
    pub(super) name: &'static str,
    former_names: &'static [&'static str],
    pub(super) is_real_time: bool,
    method: fn(&mut B, &mut Context<'_, B>, T),
}

impl<B, T> Timer<B, T> {
    /// A timer that calls `method`. Saves know it by `name`, which must differ from those of the
    /// behaviour's other timers.
    pub const fn new(name: &'static str, method: fn(&mut B, &mut Context<'_, B>, T)) -> Self {
        Self { name, former_names: &[], is_real_time: false, method }
    }

    /// Sets the names under which older saves may have it.
    #[must_use]
    pub const fn formerly(self, former_names: &'static [&'static str]) -> Self {
        Self { former_names, ..self }
    }

    /// Makes it count real seconds, whatever the time scale.
    #[must_use]
    pub const fn in_real_time(self) -> Self {
        Self { is_real_time: true, ..self }
    }
}

// Written out because the derives would demand the same traits of `B` and `T`.
impl<B, T> Copy for Timer<B, T> {}

impl<B, T> Clone for Timer<B, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, T> fmt::Debug for Timer<B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Timer").field(&self.name).finish()
    }
}

/// The type of [`Behaviour::TIMERS`](crate::Behaviour::TIMERS). [`Timer`] has an example.
pub type TimerList<B> = &'static [&'static dyn AnyTimer<B>];

/// A [`Timer`] of the behaviour `B`, whatever the type of its value.
pub trait AnyTimer<B>: sealed::Erased<B> {}

impl<B, T: AuthoringField> AnyTimer<B> for Timer<B, T> {}

mod sealed {
    use super::{Context, DataError, Encoded, TimerKind};

    pub trait Erased<B> {
        fn kind(&self) -> TimerKind;

        /// Calls the method with a value that [`pack`](super::pack) has given.
        fn call(
            &self,
            this: &mut B,
            cx: &mut Context<'_, B>,
            value: &Encoded,
        ) -> Result<(), DataError>;
    }
}

impl<B, T: AuthoringField> sealed::Erased<B> for Timer<B, T> {
    fn kind(&self) -> TimerKind {
        TimerKind {
            name: self.name,
            former_names: self.former_names,
            value_type: TypeId::of::<T>(),
            field_kind: T::kind,
            pack: |value| T::from_value(value).map(|value| pack(&value)),
            unpack: |packed| T::read_packed(&mut packed.decoder()).map(|value| value.to_value()),
        }
    }

    fn call(
        &self,
        this: &mut B,
        cx: &mut Context<'_, B>,
        value: &Encoded,
    ) -> Result<(), DataError> {
        T::read_packed(&mut value.decoder()).map(|value| (self.method)(this, cx, value))
    }
}

pub(super) fn pack<T: AuthoringField>(value: &T) -> TimerValue {
    let mut output = Packer::default();
    value.write_packed(&mut output);
    let digest = Digest::of_packed(&output, &[output.bytes().len()]).value();
    TimerValue { packed: output.finish(), digest }
}
