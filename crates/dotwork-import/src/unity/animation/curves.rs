//! Turns a curve of position, rotation or scale into a track.
//!
//! Most of Unity's curves are Hermite splines, which our tracks are too. Those of Euler angles and
//! those with weighted tangents are not, so they are sampled.

use dotwork_animation::{Interpolation, Track};
use dotwork_transform::math;
use glam::{BVec4, Quat, Vec3, Vec4};

use crate::unity::node::YamlNode;

const SAMPLES_PER_SECOND: f32 = 60.0;
const MAX_DEGREES_PER_SAMPLE: f32 = 15.0;
const MAX_SAMPLES_BETWEEN_KEYS: usize = 1024;

/// The weight at which a tangent is that of a Hermite spline.
const THIRD: f32 = 1.0 / 3.0;

/// By `m_RotationOrder`, the axes in the order in which they are turned about.
const ROTATION_ORDERS: [[usize; 3]; 6] =
    [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
const USUAL_ORDER: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CurveProperty {
    Position,
    Rotation,
    Euler,
    Scale,
}

/// The side of a key at which the curve arrives or leaves.
#[derive(Clone, Copy)]
struct Tangent {
    /// A part that is infinite makes a step.
    slope: Vec4,
    weight: Vec4,
}

#[derive(Clone, Copy)]
struct CurveKey {
    time: f32,
    value: Vec4,
    arriving: Tangent,
    leaving: Tangent,
}

pub(super) struct TransformCurve {
    kind: CurveProperty,
    /// In order of time.
    keys: Vec<CurveKey>,
    order: [usize; 3],
}

impl TransformCurve {
    /// The curve in `node`, with times counted from `start`, unless a time or a value is no number.
    pub fn read(node: &YamlNode, kind: CurveProperty, start: f32) -> Option<Self> {
        let key = |key: &YamlNode| {
            let mode = key.integer_of("weightedMode").unwrap_or(0);
            let tangent = |[slope, weight]: [&str; 2], is_weighted: bool| {
                let slope = vector(key, slope, 0.0).map(|it| if it.is_nan() { 0.0 } else { it });
                let weight =
                    Some(vector(key, weight, THIRD)).filter(|it| is_weighted && it.is_finite());
                Tangent {
                    slope,
                    weight: weight.unwrap_or(Vec4::splat(THIRD)).map(|it| it.clamp(0.0, 1.0)),
                }
            };
            Some(CurveKey {
                time: Some(key.number_at("time")? as f32 - start).filter(|it| it.is_finite())?,
                value: Some(vector(key, "value", 0.0)).filter(|it| it.is_finite())?,
                arriving: tangent(["inSlope", "inWeight"], mode & 1 != 0),
                leaving: tangent(["outSlope", "outWeight"], mode & 2 != 0),
            })
        };
        let mut keys =
            node.list_of("m_Curve").iter().map(key).collect::<Option<Vec<CurveKey>>>()?;
        keys.sort_by(|a, b| a.time.total_cmp(&b.time));
        let order =
            node.integer_of("m_RotationOrder").and_then(|it| ROTATION_ORDERS.get(it as usize));
        Some(Self { kind, keys, order: *order.unwrap_or(&ROTATION_ORDERS[USUAL_ORDER]) })
    }

    /// How many keys its track has, at most. With none there is no track.
    pub fn size(&self) -> usize {
        let between = self.keys.array_windows().map(|[from, to]| self.pieces(from, to));
        self.keys.len() + between.sum::<usize>()
    }

    pub fn track(&self, joint: usize) -> Track {
        let is_weighted = |[from, to]: &[CurveKey; 2]| is_weighted(from, to);
        let (interpolation, (times, values)) =
            match self.kind == CurveProperty::Euler || self.keys.array_windows().any(is_weighted) {
                true => (Interpolation::Linear, self.samples()),
                false => (Interpolation::Cubic, self.spline()),
            };
        let vectors = || values.iter().map(|value| value.truncate()).collect::<Vec<Vec3>>();
        let rotation = |&value: &Vec4| match self.kind {
            CurveProperty::Euler => self.order.iter().fold(Quat::IDENTITY, |inner, &axis| {
                let turn = math::axis_angle(Vec3::AXES[axis], (value[axis] % 360.0).to_radians());
                math::mul_rotations(turn, inner)
            }),
            _ => Quat::from_vec4(value),
        };
        match self.kind {
            CurveProperty::Position => Track::position(joint, interpolation, times, &vectors()),
            CurveProperty::Scale => Track::scale(joint, interpolation, times, &vectors()),
            CurveProperty::Rotation | CurveProperty::Euler => {
                let rotations: Vec<Quat> = values.iter().map(rotation).collect();
                Track::rotation(joint, interpolation, times, &rotations)
            }
        }
    }

    /// Times, and for each a slope, a value and a slope. A step is two keys at one time.
    fn spline(&self) -> (Vec<f32>, Vec<Vec4>) {
        let (mut times, mut values) = (Vec::new(), Vec::new());
        for (index, key) in self.keys.iter().enumerate() {
            let mut arriving = Vec4::ZERO;
            if let Some(last) = self.keys[..index].last() {
                let smooth = smooth_parts(last, key);
                arriving = select(smooth, key.arriving.slope, Vec4::ZERO);
                if !smooth.all() {
                    times.push(key.time);
                    values.extend([arriving, select(smooth, key.value, last.value), Vec4::ZERO]);
                }
            }
            let leaving = |next| select(smooth_parts(key, next), key.leaving.slope, Vec4::ZERO);
            times.push(key.time);
            values.extend([
                arriving,
                key.value,
                self.keys.get(index + 1).map_or(Vec4::ZERO, leaving),
            ]);
        }
        (times, values)
    }

    /// Times and values to join with straight lines.
    fn samples(&self) -> (Vec<f32>, Vec<Vec4>) {
        let mut samples: Vec<(f32, Vec4)> =
            self.keys.iter().take(1).map(|it| (it.time, it.value)).collect();
        for [from, to] in self.keys.array_windows() {
            let (pieces, smooth) = (self.pieces(from, to), smooth_parts(from, to));
            for fraction in (1..pieces).map(|piece| piece as f32 / pieces as f32) {
                let value =
                    Vec4::from_array([0, 1, 2, 3].map(|part| between(from, to, part, fraction)));
                let time = (from.time + (to.time - from.time) * fraction).min(to.time);
                samples.push((time, select(smooth, value, from.value)));
            }
            samples
                .extend((!smooth.all()).then(|| (to.time, select(smooth, to.value, from.value))));
            samples.push((to.time, to.value));
        }
        samples.into_iter().unzip()
    }

    /// How many straight pieces stand for the curve between two keys.
    fn pieces(&self, from: &CurveKey, to: &CurveKey) -> usize {
        let change = (to.value - from.value).abs().max_element();
        let is_flat = change == 0.0 && [from.leaving.slope, to.arriving.slope] == [Vec4::ZERO; 2];
        let by_angle =
            if self.kind == CurveProperty::Euler { change / MAX_DEGREES_PER_SAMPLE } else { 0.0 };
        let wanted = ((to.time - from.time) * SAMPLES_PER_SECOND).max(by_angle).round();
        if is_flat { 1 } else { (wanted as usize).clamp(1, MAX_SAMPLES_BETWEEN_KEYS) }
    }
}

/// The vector in a field of a key. A part that is there and is no number is NaN.
fn vector(key: &YamlNode, name: &str, absent: f32) -> Vec4 {
    let part = |axis| key.get(name)?.text_of(axis).map(|text| text.parse().unwrap_or(f32::NAN));
    Vec4::from_array(["x", "y", "z", "w"].map(|axis| part(axis).unwrap_or(absent)))
}

/// The parts that do not step between two keys.
fn smooth_parts(from: &CurveKey, to: &CurveKey) -> BVec4 {
    let is_smooth =
        |part| from.leaving.slope[part].is_finite() && to.arriving.slope[part].is_finite();
    BVec4::from_array([0, 1, 2, 3].map(is_smooth))
}

/// `Vec4::select` takes another type of mask when glam is built without SIMD.
fn select(mask: BVec4, if_set: Vec4, otherwise: Vec4) -> Vec4 {
    Vec4::from_array(
        [0, 1, 2, 3].map(|part| if mask.test(part) { if_set[part] } else { otherwise[part] }),
    )
}

fn is_weighted(from: &CurveKey, to: &CurveKey) -> bool {
    [from.leaving, to.arriving].iter().any(|it| !it.weight.abs_diff_eq(Vec4::splat(THIRD), 1e-4))
}

/// One part of the value, a `fraction` of the time from one key to the next. Time and value are both
/// Bézier curves, whose inner points lie along the tangents as far as their weights say.
fn between(from: &CurveKey, to: &CurveKey, part: usize, fraction: f32) -> f32 {
    let bezier = |[a, b, c, d]: [f32; 4], along: f32| {
        let rest = 1.0 - along;
        rest * rest * (a * rest + 3.0 * b * along) + along * along * (3.0 * c * rest + d * along)
    };
    let (leaving, arriving) = (from.leaving.weight[part], to.arriving.weight[part]);
    let mut along = fraction;
    if is_weighted(from, to) {
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..20 {
            along = (low + high) / 2.0;
            let is_early = bezier([0.0, leaving, 1.0 - arriving, 1.0], along) < fraction;
            *(if is_early { &mut low } else { &mut high }) = along;
        }
    }
    let (start, end, span) = (from.value[part], to.value[part], to.time - from.time);
    let first = start + from.leaving.slope[part] * leaving * span;
    bezier([start, first, end - to.arriving.slope[part] * arriving * span, end], along)
}
