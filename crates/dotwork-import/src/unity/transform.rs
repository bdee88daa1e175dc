//! Reads a `Transform` or a `RectTransform` into an object's local position, rotation and scale.

use dotwork_authoring::SourceObject;
use glam::{Quat, Vec2, Vec3};

use super::container::class;
use super::graph::GraphItem;
use super::node::YamlNode;
use super::notes::{Loss, Notes};

/// The rectangle of a user-interface object, in its own space. Other objects have an empty one.
#[derive(Clone, Copy, Default)]
pub(super) struct Rect {
    corner: Vec2,
    size: Vec2,
}

/// Places `object` as `transform` says, and returns the rectangle that its children anchor to.
pub(super) fn place(
    object: &mut SourceObject,
    transform: &GraphItem,
    parent: Rect,
    notes: &mut Notes,
) -> Rect {
    let body = &*transform.body;
    object.position = vector(body, "m_LocalPosition", [0.0; 3], notes).map(Vec3::from);
    object.scale = vector(body, "m_LocalScale", [1.0; 3], notes).map(Vec3::from);
    object.rotation = vector(body, "m_LocalRotation", Quat::IDENTITY.to_array(), notes)
        // Unity reads a quaternion of zeros as no rotation.
        .map(|parts| if parts == [0.0; 4] { Quat::IDENTITY } else { Quat::from_array(parts) });
    if transform.class != class::RECT_TRANSFORM {
        return Rect::default();
    }

    // The saved x and y are stale or zero: Unity works them out from the anchors.
    let [low, high, offset, extra, pivot] =
        ["m_AnchorMin", "m_AnchorMax", "m_AnchoredPosition", "m_SizeDelta", "m_Pivot"]
            .map(|name| Vec2::from(vector(body, name, [0.0; 2], notes).unwrap_or_default()));
    let size = parent.size * (high - low) + extra;
    let position = parent.corner + parent.size * (low + (high - low) * pivot) + offset;
    if !(size.is_finite() && position.is_finite()) {
        notes.add(Loss::UnfitValue, "m_AnchoredPosition", body.place);
        return Rect::default();
    }
    object.position = Some(position.extend(object.position.unwrap_or_default().z));
    Rect { corner: -size * pivot, size }
}

/// The vector called `name`. Parts that are absent or not finite numbers come from `parts`.
fn vector<const N: usize>(
    body: &YamlNode,
    name: &str,
    mut parts: [f32; N],
    notes: &mut Notes,
) -> Option<[f32; N]> {
    let vector = body.get(name)?;
    if vector.fields().is_none() {
        notes.add(Loss::UnfitValue, name, vector.place);
    }
    for (part, axis) in parts.iter_mut().zip(["x", "y", "z", "w"]) {
        let Some(node) = vector.get(axis) else { continue };
        match node.text().and_then(|text| text.parse::<f32>().ok()) {
            Some(value) if value.is_finite() => *part = value,
            _ => notes.add(Loss::UnfitValue, format!("{name}.{axis}"), node.place),
        }
    }
    Some(parts)
}
