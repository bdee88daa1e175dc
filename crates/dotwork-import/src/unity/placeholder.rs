//! Stands in for a prefab source whose objects are in no text file: a model, or a missing asset.
//!
//! The instance's overrides still say where it goes and what it is called, once we have worked
//! out which of their targets is the root.

use indexmap::IndexMap;

use super::graph::{Graph, ObjectOrigin};
use super::node::{FileId, FileReference, Guid, YamlNode, YamlPosition};

/// The ids that Unity's model importer has given every root since 2019.
const MODEL_ROOT_OBJECT: FileId = 919_132_149_155_446_097;
const MODEL_ROOT_TRANSFORM: FileId = -8_679_921_383_154_817_045;

/// Before that, ids were the class times 100,000 plus a number that an object and its transform share.
const OLD_TRANSFORM_IDS: std::ops::Range<FileId> = 400_000..500_000;
const OLD_TRANSFORM_TO_OBJECT: FileId = -300_000;

/// A graph of one object. `listed_child` is the source id of the instance's transform that its
/// parent lists as a child, which can only be the root.
pub(super) fn build(
    source: Guid,
    modifications: &[YamlNode],
    listed_child: Option<FileId>,
    place: YamlPosition,
) -> Graph {
    let mut graph = Graph::default();
    let (object, transform) =
        graph.push_object(ObjectOrigin::Placeholder(source), MODEL_ROOT_OBJECT, place);
    graph.roots.push(transform);
    graph.ids.extend([(MODEL_ROOT_OBJECT, object), (MODEL_ROOT_TRANSFORM, transform)]);

    let targets = || {
        modifications.iter().filter_map(|entry| match entry.reference_of(&["target"]) {
            FileReference::Asset(_, id) => Some((id, entry.text_of("propertyPath")?)),
            _ => None,
        })
    };
    if targets().any(|(id, _)| id == MODEL_ROOT_TRANSFORM) {
        return graph;
    }
    let root_transform = listed_child.or_else(|| likeliest_root(targets()));
    let root_object = match root_transform {
        Some(id) if OLD_TRANSFORM_IDS.contains(&id) => Some(id + OLD_TRANSFORM_TO_OBJECT),
        _ => targets().find(|(_, path)| *path == "m_Name").map(|(id, _)| id),
    };
    graph.ids.extend(root_transform.map(|id| (id, transform)));
    graph.ids.extend(root_object.map(|id| (id, object)));
    graph
}

/// Unity records a root's whole position and rotation, changed or not, and only a root's order.
fn likeliest_root<'a>(targets: impl Iterator<Item = (FileId, &'a str)>) -> Option<FileId> {
    let mut evidence = IndexMap::<FileId, usize>::new();
    for (id, path) in targets {
        *evidence.entry(id).or_default() += match path.split('.').next() {
            Some("m_RootOrder") => 100,
            Some("m_LocalPosition" | "m_LocalRotation" | "m_LocalEulerAnglesHint") => 1,
            _ => continue,
        };
    }
    let best = evidence.into_iter().rev().max_by_key(|&(_, score)| score);
    best.filter(|&(_, score)| score > 0).map(|(id, _)| id)
}
