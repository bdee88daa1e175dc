//! What the converters of built-in components share: renamed fields, the enabled flag and built-in meshes.

use dotwork_authoring::{Position, SourceComponent, SourceValue};

use super::graph::GraphItem;
use super::node::{FileId, Guid, YamlNode, YamlPosition};

/// The editor's own resource file, which holds the primitive meshes.
const DEFAULT_RESOURCES: Guid = Guid(0xe << 60);

/// Our name for a field, and Unity's names for it, newest first.
pub(super) type Renaming = (&'static str, &'static [&'static str]);

/// The name of the primitive mesh that a reference stands for.
pub(super) fn primitive_mesh(guid: Guid, id: FileId) -> Option<&'static str> {
    let name = match id {
        10202 => "cube",
        10206 => "cylinder",
        10207 => "sphere",
        10208 => "capsule",
        10209 => "plane",
        10210 => "quad",
        _ => return None,
    };
    (guid == DEFAULT_RESOURCES).then_some(name)
}

/// `component` with the place and the switch of `item`.
pub(super) fn switched(mut component: SourceComponent, item: &GraphItem) -> SourceComponent {
    component.at = item.anchor.position();
    component.enabled = item.body.flag_of("m_Enabled").filter(|&enabled| !enabled);
    component
}

/// A component with the switch of `item` and those of its numbers, vectors and flags that it has.
pub(super) fn renamed(
    type_name: &str,
    item: &GraphItem,
    numbers: &[Renaming],
    flags: &[Renaming],
) -> SourceComponent {
    let mut component = switched(SourceComponent::new(type_name), item);
    for &(ours, theirs) in numbers {
        if let Some(node) = item.body.get_any(theirs) {
            let value = match node.fields() {
                Some(_) => {
                    ["x", "y", "z"].map(|axis| node.get(axis).map_or(0.0f32.into(), number)).into()
                }
                None => number(node),
            };
            component = component.with(ours, value.at(position(item, node.place)));
        }
    }
    for &(ours, theirs) in flags {
        if let Some(flag) = theirs.iter().find_map(|name| item.body.flag_of(name)) {
            component = component.with(ours, flag);
        }
    }
    component
}

/// Text that is no number is passed on, for the receiving field to warn about.
fn number(node: &YamlNode) -> SourceValue {
    let text = node.text().unwrap_or_default();
    text.parse::<f32>().map_or_else(|_| text.into(), SourceValue::from)
}

/// Where to say that something of `item`, written at `place`, is in the file being imported.
pub(super) fn position(item: &GraphItem, place: YamlPosition) -> Position {
    if place.file == item.anchor.file { place.position() } else { item.anchor.position() }
}

/// Our names for the kinds of light, by Unity's numbers. Higher numbers are area lights.
pub(super) const LIGHT_KINDS: [&str; 3] = ["spot", "directional", "point"];
