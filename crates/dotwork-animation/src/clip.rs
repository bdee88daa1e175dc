//! Keyframed movement of joints. Unity's counterpart is `AnimationClip`.

use dotwork_macros::Data;
use dotwork_transform::math;
use glam::{Quat, Vec3, Vec4};

use crate::checked::checked_data;
use crate::error::require;
use crate::{AnimationError, JointPose};

/// How a track gets from one key to the next.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Holds each key until the next.
    Step,
    /// Moves at constant speed. Rotations take the shortest turn.
    Linear,
    /// Follows a Hermite spline. Each key has three values, as in glTF: the slope coming in, the
    /// value, and the slope going out. Slopes are per second.
    Cubic,
}

impl Interpolation {
    fn values_per_key(self) -> usize {
        if self == Self::Cubic { 3 } else { 1 }
    }
}

#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
enum Property {
    Position,
    Rotation,
    Scale,
}

/// The keys of one joint's position, rotation or scale. [`Clip::new`] checks them.
///
/// Before its first key and after its last, a track holds that key's value.
#[derive(Data, Clone, Debug, PartialEq)]
pub struct Track {
    joint: u32,
    property: Property,
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<Vec4>,
}

impl Track {
    /// Moves the joint at index `joint`. `times` are seconds, in order.
    pub fn position(joint: usize, kind: Interpolation, times: Vec<f32>, values: &[Vec3]) -> Self {
        Self::new(joint, Property::Position, kind, times, values.iter().map(|v| v.extend(0.0)))
    }

    /// Turns the joint at index `joint`. The rotations need not have unit length.
    pub fn rotation(joint: usize, kind: Interpolation, times: Vec<f32>, values: &[Quat]) -> Self {
        let is_spline = kind == Interpolation::Cubic;
        let unit = |&value: &Quat| {
            if is_spline || !value.is_finite() { value } else { math::normalize_rotation(value) }
        };
        Self::new(joint, Property::Rotation, kind, times, values.iter().map(unit).map(Vec4::from))
    }

    /// Scales the joint at index `joint`.
    pub fn scale(joint: usize, kind: Interpolation, times: Vec<f32>, values: &[Vec3]) -> Self {
        Self::new(joint, Property::Scale, kind, times, values.iter().map(|v| v.extend(0.0)))
    }

    fn new(
        joint: usize,
        property: Property,
        interpolation: Interpolation,
        times: Vec<f32>,
        values: impl Iterator<Item = Vec4>,
    ) -> Self {
        let joint = u32::try_from(joint).unwrap_or(u32::MAX);
        Self { joint, property, interpolation, times, values: values.collect() }
    }

    /// The index of the joint.
    pub fn joint(&self) -> usize {
        self.joint as usize
    }

    /// The time of each key.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// Whether all its keys have one value, give or take rounding.
    pub fn is_constant(&self) -> bool {
        let stride = self.interpolation.values_per_key();
        let Some(&first) = self.values.get(stride / 2) else { return true };
        let expected = |index: usize| if index % stride == stride / 2 { first } else { Vec4::ZERO };
        self.values.iter().enumerate().all(|(index, it)| it.abs_diff_eq(expected(index), 1e-5))
    }

    #[cfg(feature = "bake")]
    pub(crate) fn mark_channel(&self, channels: &mut [crate::pose::Channels]) {
        let channels = &mut channels[self.joint()];
        *match self.property {
            Property::Position => &mut channels.position,
            Property::Rotation => &mut channels.rotation,
            Property::Scale => &mut channels.scale,
        } = true;
    }

    /// What is wrong with the keys, and what to do about it.
    fn fault(&self) -> Option<(&'static str, &'static str)> {
        let keys = self.times.len();
        if keys == 0 || self.values.len() != keys * self.interpolation.values_per_key() {
            Some(("has no keys, or not a value for each", "give one per key, or three if cubic"))
        } else if !self.times.iter().all(|time| time.is_finite()) || !self.times.is_sorted() {
            Some(("has times that are out of order or not finite", "sort the keys by time"))
        } else if !self.values.iter().all(|value| value.is_finite()) {
            Some(("has a value that is infinite or NaN", "use finite numbers"))
        } else {
            None
        }
    }

    #[inline]
    fn apply(&self, time: f32, joint: &mut JointPose) {
        let value = self.sample(time);
        match self.property {
            Property::Position => joint.position = value.truncate(),
            Property::Rotation => joint.rotation = math::normalize_rotation(Quat::from_vec4(value)),
            Property::Scale => joint.scale = value.truncate(),
        }
    }

    #[inline]
    fn sample(&self, time: f32) -> Vec4 {
        let stride = self.interpolation.values_per_key();
        let value = |key: usize| self.values[key * stride + stride / 2];
        let next = self.times.partition_point(|&key| key <= time);
        let last = next.saturating_sub(1);
        if next == 0 || next == self.times.len() {
            return value(last);
        }
        let span = self.times[next] - self.times[last];
        let t = (time - self.times[last]) / span;
        let (from, to) = (value(last), value(next));
        match self.interpolation {
            Interpolation::Step => from,
            Interpolation::Linear if from == to => from,
            Interpolation::Linear if self.property == Property::Rotation => {
                math::slerp(Quat::from_vec4(from), Quat::from_vec4(to), t).into()
            }
            Interpolation::Linear => from + (to - from) * t,
            Interpolation::Cubic => {
                let (leaving, arriving) = (self.values[last * 3 + 2], self.values[next * 3]);
                let rest = 1.0 - t;
                let bend = (leaving * rest - arriving * t) * (span * t * rest);
                from + (to - from) * (t * t * (3.0 - 2.0 * t)) + bend
            }
        }
    }
}

checked_data! {
    /// Tracks that play together. Share one as a `Blob<Clip>`.
    ///
    /// ```
    /// use dotwork_animation::{Clip, Interpolation, JointPose, Track};
    /// use glam::Vec3;
    ///
    /// let rise = Track::position(0, Interpolation::Linear, vec![0.0, 2.0], &[Vec3::ZERO, Vec3::Y]);
    /// let mut pose = [JointPose::IDENTITY];
    /// Clip::new("Rise", vec![rise])?.sample(0.5, &mut pose);
    /// assert_eq!(pose[0].position.y, 0.25);
    /// # Ok::<(), dotwork_animation::AnimationError>(())
    /// ```
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Clip {
        name: String,
        duration: f32,
        tracks: Vec<Track>,
    }
}

impl Clip {
    /// A clip that lasts from time zero to the last key of `tracks`.
    pub fn new(name: impl Into<String>, tracks: Vec<Track>) -> Result<Self, AnimationError> {
        let ends = tracks.iter().filter_map(|track| track.times.last());
        let duration = ends.fold(0.0, |longest: f32, &end| longest.max(end));
        let clip = Self { name: name.into(), duration, tracks };
        clip.check().map(|()| clip)
    }

    /// The same clip lasting `seconds`, whether its keys end sooner or later.
    pub fn with_duration(self, seconds: f32) -> Result<Self, AnimationError> {
        let cause = || format!("the clip `{}` cannot last {seconds} seconds", self.name);
        require((0.0..=f32::MAX).contains(&seconds), cause, "give zero or more")?;
        Ok(Self { duration: seconds, ..self })
    }

    fn check(&self) -> Result<(), AnimationError> {
        let name = &self.name;
        for (index, track) in self.tracks.iter().enumerate() {
            if let Some((fault, remedy)) = track.fault() {
                let cause = format!("track {index} of the clip `{name}` {fault}");
                return Err(AnimationError::new(cause, remedy));
            }
        }
        let cause = || format!("the clip `{name}` has no proper length");
        require((0.0..=f32::MAX).contains(&self.duration), cause, crate::error::REBAKE)
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The length in seconds.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// The tracks.
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// Writes what the tracks say at `time` into `pose`, and leaves the rest of it alone. Tracks
    /// of joints beyond its end are skipped.
    pub fn sample(&self, time: f32, pose: &mut [JointPose]) {
        for track in &self.tracks {
            if let Some(joint) = pose.get_mut(track.joint()) {
                track.apply(time, joint);
            }
        }
    }

    /// The same movement on other joints. `map` gives the new index for each track's joint, or
    /// none to leave the track out.
    #[must_use]
    pub fn on_joints(&self, mut map: impl FnMut(usize) -> Option<usize>) -> Self {
        let moved = |track: &Track| {
            Some(Track { joint: map(track.joint())?.try_into().ok()?, ..track.clone() })
        };
        let tracks = self.tracks.iter().filter_map(moved).collect();
        Self { name: self.name.clone(), duration: self.duration, tracks }
    }
}
