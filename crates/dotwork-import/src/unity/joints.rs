//! Joints. A `CharacterJoint` is our ball joint, and a `ConfigurableJoint` is whichever of ours
//! has the same freedoms, if any does.

use dotwork_authoring::{SourceComponent, SourceValue};

use super::container::class;
use super::convert::Converter;
use super::fields::{Renaming, renamed};
use super::graph::GraphItem;
use super::node::{FileReference, YamlNode};
use super::notes::Loss;

const AXIS: Renaming = ("axis", &["m_Axis"]);

/// How far a configurable joint lets its body move along or about one axis.
#[derive(Clone, Copy, PartialEq)]
enum AxisFreedom {
    Locked,
    Limited,
    Free,
}

impl Converter<'_, '_> {
    /// The item at `index` as one of our joints, if it is a joint and we have its like.
    pub fn joint(&mut self, index: usize) -> Option<SourceComponent> {
        let item = &self.graph.items[index];
        let body = &*item.body;
        let mut joint = match item.class {
            class::FIXED_JOINT => start("Fixed", item, &[]),
            class::HINGE_JOINT => hinge(item),
            class::SPRING_JOINT => {
                let numbers: &[Renaming] = &[
                    ("spring", &["m_Spring"]),
                    ("damper", &["m_Damper"]),
                    ("min_distance", &["m_MinDistance"]),
                    ("max_distance", &["m_MaxDistance"]),
                ];
                start("Spring", item, numbers)
            }
            class::CHARACTER_JOINT => {
                let twist = limits(body, "m_LowTwistLimit.limit", "m_HighTwistLimit.limit");
                let swings =
                    ["m_Swing1Limit.limit", "m_Swing2Limit.limit"].map(|it| angle(body, it));
                self.ball(item, Some(twist), swings)
            }
            class::CONFIGURABLE_JOINT => self.configurable(item)?,
            _ => return None,
        };
        // Unity writes an unbreakable joint's as `Infinity`.
        for (ours, theirs) in [("break_force", "m_BreakForce"), ("break_torque", "m_BreakTorque")] {
            if let Some(limit) = body.number_at(theirs) {
                joint = joint.with(ours, limit.max(0.0) as f32);
            }
        }
        let connected = match body.reference_of(&["m_ConnectedBody"]) {
            FileReference::Linked(offset) => {
                self.graph.object_of(index.wrapping_add_signed(offset))
            }
            _ => None,
        };
        Some(match connected.and_then(|object| self.keys.get(&object)) {
            Some(key) => joint.with("connected", SourceValue::object_reference(key)),
            None => {
                if body.reference_of(&["m_ConnectedBody"]) != FileReference::Null {
                    let name = format!("{}.m_ConnectedBody", item.type_name);
                    self.library.notes.add(Loss::Setting, name, item.anchor);
                }
                joint
            }
        })
    }

    /// Our cone is round, so it takes the wider of the two swings.
    fn ball(
        &mut self,
        item: &GraphItem,
        twist: Option<[f32; 2]>,
        swings: [f32; 2],
    ) -> SourceComponent {
        if swings[0] != swings[1] {
            self.library.notes.add(
                Loss::Setting,
                format!("{}.swingLimits", item.type_name),
                item.anchor,
            );
        }
        let swing = Some(swings[0].max(swings[1]).max(0.0)).filter(|&swing| swing < 180.0);
        let joint = optional(start("Ball", item, &[AXIS]), "twist_limits", twist);
        optional(joint, "swing_limit", swing)
    }

    fn configurable(&mut self, item: &GraphItem) -> Option<SourceComponent> {
        use AxisFreedom::{Free, Limited, Locked};
        let body = &*item.body;
        let motion = |name: &str| match body.integer_of(name) {
            Some(0) => Locked,
            Some(1) => Limited,
            _ => Free,
        };
        let along = ["m_XMotion", "m_YMotion", "m_ZMotion"].map(motion);
        let about = ["m_AngularXMotion", "m_AngularYMotion", "m_AngularZMotion"].map(motion);
        let twist = match about[0] {
            Locked => Some([0.0; 2]),
            Limited => Some(limits(body, "m_LowAngularXLimit.limit", "m_HighAngularXLimit.limit")),
            Free => None,
        };
        Some(match (along, about) {
            ([Locked, Locked, Locked], [Locked, Locked, Locked]) => start("Fixed", item, &[]),
            ([Locked, Locked, Locked], [_, Locked, Locked]) => {
                optional(start("Hinge", item, &[AXIS]), "limits", twist)
            }
            ([Locked, Locked, Locked], [_, y, z]) => {
                let swing = |(motion, limit)| match motion {
                    Locked => 0.0,
                    Limited => angle(body, limit),
                    Free => 180.0,
                };
                let swings =
                    [(y, "m_AngularYLimit.limit"), (z, "m_AngularZLimit.limit")].map(swing);
                self.ball(item, twist, swings)
            }
            ([x, Locked, Locked], [Locked, Locked, Locked]) => {
                let reach = body.number_at("m_LinearLimit.limit").unwrap_or(0.0).abs() as f32;
                optional(
                    start("Slider", item, &[AXIS]),
                    "limits",
                    (x == Limited).then_some([-reach, reach]),
                )
            }
            _ => return None,
        })
    }
}

/// A joint with its anchors and these other numbers.
fn start(kind: &str, item: &GraphItem, numbers: &[Renaming]) -> SourceComponent {
    let mut numbers = [&[("anchor", &["m_Anchor"][..])], numbers].concat();
    if item.body.flag_of("m_AutoConfigureConnectedAnchor") == Some(false) {
        numbers.push(("connected_anchor", &["m_ConnectedAnchor"]));
    }
    let flags: &[Renaming] = &[("enable_collision", &["m_EnableCollision"])];
    renamed(&format!("dotwork:{kind}Joint"), item, &numbers, flags)
}

fn hinge(item: &GraphItem) -> SourceComponent {
    let body = &*item.body;
    let is_used = |flag: &str| body.flag_of(flag) == Some(true);
    let table = |fields: &[(&'static str, &str)]| {
        let present = |&(ours, theirs)| Some((ours, body.number_at(theirs)? as f32));
        SourceValue::table(fields.iter().filter_map(present))
    };
    let motor = table(&[("target_velocity", "m_Motor.targetVelocity"), ("force", "m_Motor.force")]);
    let spring = table(&[
        ("target_position", "m_Spring.targetPosition"),
        ("spring", "m_Spring.spring"),
        ("damper", "m_Spring.damper"),
    ]);
    let limits = is_used("m_UseLimits").then(|| limits(body, "m_Limits.min", "m_Limits.max"));
    let joint = optional(start("Hinge", item, &[AXIS]), "limits", limits);
    let joint = optional(joint, "motor", is_used("m_UseMotor").then_some(motor));
    optional(joint, "spring", is_used("m_UseSpring").then_some(spring))
}

fn angle(body: &YamlNode, path: &str) -> f32 {
    body.number_at(path).unwrap_or(0.0).clamp(-180.0, 180.0) as f32
}

/// Two angles, the lesser first. Unity allows either order.
fn limits(body: &YamlNode, low: &str, high: &str) -> [f32; 2] {
    let (low, high) = (angle(body, low), angle(body, high));
    [low.min(high), low.max(high)]
}

fn optional(
    joint: SourceComponent,
    field: &'static str,
    value: Option<impl Into<SourceValue>>,
) -> SourceComponent {
    match value {
        Some(value) => joint.with(field, value),
        None => joint,
    }
}
