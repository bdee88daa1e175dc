//! The frame clock and the fixed clock. Unity's counterparts are `SystemAPI.Time` and the rate
//! manager of its fixed-step group.
//!
//! The frame clock advances by whatever delta the host passes to `update`. The fixed clock follows
//! it in steps of one length, as many in each frame as fit, so that the fixed-step group behaves
//! the same at any frame rate. Nothing here reads the real time.

use dotwork_macros::Data;

use crate::World;

/// The longest real delta that a frame simulates. Without a limit, a slow frame would make the next
/// one run more fixed steps, and so be slower still.
const MAX_DELTA: f32 = 1.0 / 3.0;

/// The world's time, in seconds. It is a system parameter.
///
/// Inside the fixed-step group, [`delta`](Self::delta) and [`elapsed`](Self::elapsed) are those of
/// the fixed clock.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Cooldown(f32);
///
/// fn cool_down(time: Time, mut weapons: Query<&mut Cooldown>) {
///     weapons.for_each(|cooldown| cooldown.0 -= time.delta());
/// }
///
/// let mut world = World::new();
/// let cannon = world.spawn(Cooldown(1.0));
/// world.add_system(cool_down).update(0.25).unwrap();
/// assert_eq!(world.get::<Cooldown>(cannon).unwrap().0, 0.75);
/// ```
#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub struct Time {
    frame: u64,
    delta: f32,
    elapsed: f64,
    unscaled_delta: f32,
    unscaled_elapsed: f64,
    scale: f32,
    fixed_step: f32,
    fixed_elapsed: f64,
    in_fixed_step: bool,
}

impl Time {
    /// How many frames have begun. It is 1 during the first.
    #[inline]
    pub fn frame(self) -> u64 {
        self.frame
    }

    /// The time that this frame or step simulates. For a frame it is the host's delta, capped at a
    /// third of a second, times the time scale.
    #[inline]
    pub fn delta(self) -> f32 {
        if self.in_fixed_step { self.fixed_step } else { self.delta }
    }

    /// The sum of all deltas, this one included.
    #[inline]
    pub fn elapsed(self) -> f64 {
        if self.in_fixed_step { self.fixed_elapsed } else { self.elapsed }
    }

    /// The host's delta for this frame, neither capped nor scaled.
    #[inline]
    pub fn unscaled_delta(self) -> f32 {
        self.unscaled_delta
    }

    /// The sum of the host's deltas.
    #[inline]
    pub fn unscaled_elapsed(self) -> f64 {
        self.unscaled_elapsed
    }

    /// The time scale that the next frame will use.
    #[inline]
    pub fn scale(self) -> f32 {
        self.scale
    }

    /// The length of a fixed step.
    #[inline]
    pub fn fixed_step(self) -> f32 {
        self.fixed_step
    }

    /// Whether the fixed-step group is running.
    #[inline]
    pub fn in_fixed_step(self) -> bool {
        self.in_fixed_step
    }

    /// How far the frame is past the last fixed step, as a fraction of a step, for interpolation.
    pub fn overstep(self) -> f32 {
        (((self.elapsed - self.fixed_elapsed) / f64::from(self.fixed_step)) as f32).clamp(0.0, 1.0)
    }
}

/// The world's own copy of the time. Users get a [`Time`], which has no methods that change it.
#[derive(Data, Clone, Copy)]
pub(crate) struct Clock {
    pub time: Time,
}

impl Default for Clock {
    fn default() -> Self {
        let time = Time {
            frame: 0,
            delta: 0.0,
            elapsed: 0.0,
            unscaled_delta: 0.0,
            unscaled_elapsed: 0.0,
            scale: 1.0,
            fixed_step: 0.02,
            fixed_elapsed: 0.0,
            in_fixed_step: false,
        };
        Self { time }
    }
}

impl Clock {
    const SCALES: std::ops::RangeInclusive<f32> = 0.0..=100.0;
    const STEPS: std::ops::RangeInclusive<f32> = 0.0001..=10.0;

    #[inline]
    pub fn begin_frame(&mut self, real_delta: f32) {
        let time = &mut self.time;
        time.frame = time.frame.wrapping_add(1);
        (time.unscaled_delta, time.delta) = (real_delta, real_delta.min(MAX_DELTA) * time.scale);
        time.unscaled_elapsed += f64::from(real_delta);
        time.elapsed += f64::from(time.delta);
    }

    /// Enters the next fixed step if one is due, and otherwise leaves the fixed clock.
    #[inline]
    pub fn next_fixed_step(&mut self) -> bool {
        let time = &mut self.time;
        let next = time.fixed_elapsed + f64::from(time.fixed_step);
        // The second test ends the loop once a step is too small to move the sum.
        time.in_fixed_step = next <= time.elapsed && next > time.fixed_elapsed;
        if time.in_fixed_step {
            time.fixed_elapsed = next;
        }
        time.in_fixed_step
    }

    pub fn leave_fixed_step(&mut self) {
        self.time.in_fixed_step = false;
    }

    /// Whether the setters and the frame loop could have led to this state. A file is refused
    /// otherwise: if its fixed clock were far behind, the next frame would run steps almost for
    /// ever to catch up.
    pub fn is_plausible(&self) -> bool {
        let Time { scale, fixed_step, elapsed, fixed_elapsed, .. } = self.time;
        let most_behind = f64::from(Self::STEPS.end() + MAX_DELTA * Self::SCALES.end());
        Self::SCALES.contains(&scale)
            && Self::STEPS.contains(&fixed_step)
            && (0.0..=most_behind).contains(&(elapsed - fixed_elapsed))
    }
}

impl World {
    /// The time of the current or latest frame.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// (0..4).for_each(|_| world.update(0.25).unwrap());
    /// assert_eq!((world.time().frame(), world.time().elapsed()), (4, 1.0));
    /// ```
    #[inline]
    pub fn time(&self) -> Time {
        self.core.clock.time
    }

    /// Sets how fast time passes, from the next frame on. At 0, frames run and fixed steps do not.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.set_time_scale(0.5); // Slow motion.
    /// world.update(0.25).unwrap();
    /// assert_eq!((world.time().delta(), world.time().unscaled_delta()), (0.125, 0.25));
    /// ```
    ///
    /// # Panics
    ///
    /// Unless `scale` is from 0 to 100.
    #[track_caller]
    pub fn set_time_scale(&mut self, scale: f32) {
        assert!(Clock::SCALES.contains(&scale), "a time scale is from 0 to 100, not {scale}");
        self.core.clock.time.scale = scale;
    }

    /// Sets the length of a fixed step, which is 0.02 seconds at first.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// struct Ticks(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Ticks(0));
    /// world.add_system((|mut ticks: ResMut<Ticks>| ticks.0 += 1).in_group(Group::FIXED_STEP));
    /// world.set_fixed_step(0.1);
    /// world.update(0.25).unwrap();
    /// assert_eq!(world.resource::<Ticks>().0, 2);
    /// ```
    ///
    /// # Panics
    ///
    /// Unless `seconds` is from 0.0001 to 10.
    #[track_caller]
    pub fn set_fixed_step(&mut self, seconds: f32) {
        assert!(
            Clock::STEPS.contains(&seconds),
            "a fixed step is from 0.0001 to 10 seconds, not {seconds}"
        );
        self.core.clock.time.fixed_step = seconds;
    }
}
