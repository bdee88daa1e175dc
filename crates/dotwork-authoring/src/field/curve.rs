//! Curves through keyframes. Unity's `AnimationCurve`, without weighted tangents.
//!
//! Keys are always sorted by time.

use dotwork_storage::{ColdSort, DataError, Decoder};
use glam::Vec2;

use crate::{AuthoringField, FieldKind, Fields, Packer, Reader, SourceError, SourceValue};

/// A point on a [`Curve`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Fields)]
#[non_exhaustive]
pub struct Keyframe {
    /// Where on the time axis it is.
    pub time: f32,
    /// The curve's value there.
    pub value: f32,
    /// The slope on arrival. An infinite one holds the earlier key's value until this key.
    #[field(range = f32::NEG_INFINITY..=f32::INFINITY, former_name = "in_slope")]
    pub in_tangent: f32,
    /// The slope on leaving. An infinite one holds this key's value until the next.
    #[field(range = f32::NEG_INFINITY..=f32::INFINITY, former_name = "out_slope")]
    pub out_tangent: f32,
}

impl Keyframe {
    /// A key with flat tangents.
    pub const fn new(time: f32, value: f32) -> Self {
        Self { time, value, in_tangent: 0.0, out_tangent: 0.0 }
    }
}

/// What a [`Curve`] does outside its keys. The numbers are those in Unity's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Fields)]
#[non_exhaustive]
pub enum WrapMode {
    /// Holds the nearest key's value.
    #[default]
    Clamp = 2,
    /// Repeats.
    Loop = 1,
    /// Repeats, every other time backwards.
    PingPong = 0,
}

/// A function of time: cubic Hermite segments between keyframes.
///
/// Scene text gives one as `[[0, 0], [1, 2]]` for straight lines through points, as a list of
/// [`Keyframe`] tables, or as `{ keys = [...], before = "clamp", after = "loop" }`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve(CurveParts);

#[derive(Clone, Debug, Default, PartialEq, Fields)]
struct CurveParts {
    #[field(former_name = "curve")]
    keys: KeyframeList,
    #[field(former_name = "pre_infinity")]
    before: WrapMode,
    #[field(former_name = "post_infinity")]
    after: WrapMode,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct KeyframeList(Vec<Keyframe>);

impl KeyframeList {
    fn sort(&mut self) {
        self.0.cold_sort_by(|a, b| a.time.total_cmp(&b.time));
    }
}

impl Curve {
    /// The curve through `keys`, which may come in any order.
    pub fn new(keys: impl IntoIterator<Item = Keyframe>) -> Self {
        let mut keys = KeyframeList(keys.into_iter().collect());
        keys.sort();
        Self(CurveParts { keys, ..CurveParts::default() })
    }

    /// Straight lines through points of time and value.
    pub fn linear(points: impl IntoIterator<Item = [f32; 2]>) -> Self {
        let keys = points.into_iter().map(|[time, value]| Keyframe::new(time, value));
        let mut curve = Self::new(keys);
        let keys = &mut curve.0.keys.0;
        for end in 1..keys.len() {
            let (a, b) = (keys[end - 1], keys[end]);
            let slope = (b.value - a.value) / (b.time - a.time);
            let slope = if slope.is_finite() { slope } else { 0.0 };
            (keys[end - 1].out_tangent, keys[end].in_tangent) = (slope, slope);
        }
        curve
    }

    /// The curve that is `value` everywhere.
    pub fn constant(value: f32) -> Self {
        Self::new([Keyframe::new(0.0, value)])
    }

    /// Sets what happens before the first key and after the last.
    #[must_use]
    pub fn with_wrap(self, before: WrapMode, after: WrapMode) -> Self {
        Self(CurveParts { before, after, ..self.0 })
    }

    /// The keys, in order of time.
    pub fn keys(&self) -> &[Keyframe] {
        &self.0.keys.0
    }

    /// What happens before the first key and after the last.
    pub fn wrap(&self) -> (WrapMode, WrapMode) {
        (self.0.before, self.0.after)
    }

    /// The value at `time`; 0 if there are no keys.
    pub fn evaluate(&self, time: f32) -> f32 {
        let Some((a, b, t)) = segment(self.keys(), |key| key.time, self.wrapped(time)) else {
            return 0.0;
        };
        if t == 0.0 || a.out_tangent.is_infinite() || b.in_tangent.is_infinite() {
            return a.value;
        }
        let (s, span) = (1.0 - t, b.time - a.time);
        let ends = a.value * s * s * (1.0 + 2.0 * t) + b.value * t * t * (1.0 + 2.0 * s);
        ends + span * s * t * (a.out_tangent * s - b.in_tangent * t)
    }

    fn wrapped(&self, time: f32) -> f32 {
        let [first, .., last] = self.keys() else { return time };
        let (start, length) = (first.time, last.time - first.time);
        match if time < start { self.0.before } else { self.0.after } {
            _ if length == 0.0 || (start..=last.time).contains(&time) => time,
            WrapMode::Clamp => time,
            WrapMode::Loop => start + (time - start).rem_euclid(length),
            WrapMode::PingPong => {
                last.time - ((time - start).rem_euclid(2.0 * length) - length).abs()
            }
        }
    }
}

/// The sorted `keys` on either side of `time`, and how far it is from the first to the second.
/// Outside the keys, both are the nearest one.
pub(super) fn segment<K>(keys: &[K], time_of: fn(&K) -> f32, time: f32) -> Option<(&K, &K, f32)> {
    let next = keys.partition_point(|key| time_of(key) <= time);
    let before = keys.get(next.saturating_sub(1))?;
    Some(match keys.get(next).filter(|_| next > 0) {
        Some(after) => {
            (before, after, (time - time_of(before)) / (time_of(after) - time_of(before)))
        }
        None => (before, before, 0.0),
    })
}

impl AuthoringField for KeyframeList {
    fn kind() -> FieldKind {
        Vec::<Keyframe>::kind()
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        if value.as_list().and_then(<[SourceValue]>::first).and_then(SourceValue::as_list).is_some()
        {
            let mut points: Vec<Vec2> = Vec::new();
            points.read(value, reader)?;
            *self = Curve::linear(points.iter().map(Vec2::to_array)).0.keys;
            return Ok(());
        }
        let result = self.0.read(value, reader);
        self.sort();
        result
    }

    fn to_value(&self) -> SourceValue {
        self.0.to_value()
    }

    fn write_packed(&self, output: &mut Packer) {
        self.0.write_packed(output);
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        AuthoringField::read_packed(input).map(Self)
    }
}

/// What Unity writes in a curve for its editor's use, and the weights, which only count when
/// `weightedMode` is set.
const UNITY_BOOKKEEPING: [&str; 5] =
    ["serializedVersion", "tangentMode", "inWeight", "outWeight", "m_RotationOrder"];

fn without_bookkeeping(value: &SourceValue) -> SourceValue {
    let is_used = |entry: &&crate::Entry| match &*entry.key {
        "weightedMode" => entry.value.as_str() != Some("0") && entry.value.as_f64() != Some(0.0),
        key => !UNITY_BOOKKEEPING.contains(&key),
    };
    let cleaned = match (value.as_list(), value.as_table()) {
        (Some(items), _) => SourceValue::list(items.iter().map(without_bookkeeping)),
        (_, Some(entries)) => SourceValue::table(
            (entries.iter().filter(is_used))
                .map(|e| (e.key.clone(), without_bookkeeping(&e.value))),
        ),
        _ => value.clone(),
    };
    cleaned.at(value.at)
}

impl AuthoringField for Curve {
    fn kind() -> FieldKind {
        FieldKind::Curve
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        match value.as_table() {
            Some(_) if reader.is_lenient() => self.0.read(&without_bookkeeping(value), reader),
            Some(_) => self.0.read(value, reader),
            None => self.0.keys.read(value, reader),
        }
    }

    fn to_value(&self) -> SourceValue {
        self.0.to_value()
    }

    fn write_packed(&self, output: &mut Packer) {
        self.0.write_packed(output);
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        AuthoringField::read_packed(input).map(Self)
    }
}
