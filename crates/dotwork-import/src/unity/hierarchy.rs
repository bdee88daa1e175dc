//! Joins a file's components to their game objects and its transforms to their fathers, in order.
//!
//! Membership follows the pointers that lead upwards (`m_GameObject`, `m_Father`), which every
//! version writes. The lists that lead downwards give only the order.

use std::collections::{BTreeMap, HashMap};

use dotwork_authoring::SourceErrorKind;

use super::container::class;
use super::graph::Graph;
use super::node::{FileReference, ImportFault, YamlNode};
use super::notes::{Loss, Notes};

/// What expansion found out about a file's structure.
#[derive(Default)]
pub(super) struct FileStructure {
    /// The items before this index are the file's own; the rest come from prefab instances.
    pub written: usize,
    /// The root transforms of instances, each with the father it is to have.
    pub attached: Vec<(usize, Option<usize>)>,
    /// For an item added to an instance, its index among its siblings (none means last) and its
    /// position in the list of additions.
    pub insertions: HashMap<usize, (Option<usize>, usize)>,
    pub scene_roots: Vec<usize>,
}

pub(super) fn connect(
    graph: &mut Graph,
    outline: &FileStructure,
    notes: &mut Notes,
) -> Result<(), ImportFault> {
    // The new members of each game object and transform, and under `None` the roots.
    let mut joining: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
    for index in 0..outline.written {
        let item = &graph.items[index];
        if item.class == class::GAME_OBJECT {
            continue;
        }
        let owner = item.body.get("m_GameObject").and_then(|it| follow(index, it, notes));
        let owner = owner.filter(|&owner| graph.items[owner].class == class::GAME_OBJECT);
        if class::is_transform(item.class) {
            let father = item.body.get("m_Father").and_then(|it| follow(index, it, notes));
            let father = father.filter(|&father| class::is_transform(graph.items[father].class));
            let (id, place) = (item.id, item.body.place);
            let owner = owner.filter(|&owner| graph.items[owner].transform.is_none());
            let owner = owner.unwrap_or_else(|| graph.push_blank(class::GAME_OBJECT, id, place));
            graph.pair(owner, index);
            graph.items[index].father = father;
            joining.entry(father).or_default().push(index);
        } else if owner.is_some() {
            graph.items[index].owner = owner;
            joining.entry(owner).or_default().push(index);
        }
    }
    for &(root, father) in &outline.attached {
        graph.items[root].father = father;
        joining.entry(father).or_default().push(root);
    }

    let mut listed: HashMap<usize, usize> = outline.scene_roots.iter().copied().zip(0..).collect();
    for index in 0..outline.written {
        let item = &graph.items[index];
        if class::is_transform(item.class) {
            let children = item.body.list_of("m_Children").iter();
            listed.extend(children.filter_map(|child| follow(index, child, notes)).zip(0..));
        } else if item.class == class::GAME_OBJECT {
            // An entry's one key is `component`, or before Unity 5.5 the component's class.
            let entries = item.body.list_of("m_Component").iter();
            let components = entries.filter_map(|entry| entry.fields()?.values().next());
            let components = components.filter_map(|it| follow(index, it, notes));
            listed.extend(components.filter(|&it| Some(it) != item.transform).zip(0..));
            if item.transform.is_none() {
                let transform = graph.push_blank(class::TRANSFORM, item.id, item.body.place);
                graph.pair(index, transform);
                joining.entry(None).or_default().push(transform);
            }
        }
    }

    for (parent, mut members) in joining {
        members.sort_by_cached_key(|member| {
            let position = match outline.insertions.get(member) {
                Some(&(index, order)) => (index.unwrap_or(usize::MAX), order),
                None => (listed.get(member).copied().unwrap_or(usize::MAX), usize::MAX),
            };
            (position, graph.items[*member].body.integer_of("m_RootOrder").unwrap_or(i64::MAX))
        });
        match parent {
            Some(parent) => graph.items[parent].members = merge(graph, parent, members, outline),
            None => graph.roots = members,
        }
    }
    refuse_cycles(graph)
}

/// The item that `node`, a field of the item at `holder`, points at.
fn follow(holder: usize, node: &YamlNode, notes: &mut Notes) -> Option<usize> {
    match node.reference() {
        FileReference::Linked(offset) => holder.checked_add_signed(offset),
        FileReference::Local(id) => {
            notes.add(Loss::BrokenLink, id, node.place);
            None
        }
        FileReference::Null | FileReference::Asset(..) => None,
    }
}

/// The members that `parent` has from its prefab, with the sorted `added` ones among them.
fn merge(graph: &Graph, parent: usize, added: Vec<usize>, outline: &FileStructure) -> Vec<usize> {
    // Unity counts a game object's transform as its first component.
    let unlisted = usize::from(graph.items[parent].class == class::GAME_OBJECT);
    let mut inherited = graph.members(parent);
    let mut members = Vec::new();
    for member in added {
        let index = outline.insertions.get(&member).and_then(|&(index, _)| index);
        let gap = index.unwrap_or(usize::MAX).saturating_sub(members.len() + unlisted);
        members.extend(inherited.by_ref().take(gap));
        members.push(member);
    }
    members.extend(inherited);
    members
}

fn refuse_cycles(graph: &Graph) -> Result<(), ImportFault> {
    // Each item is stamped by the first climb that passes it, so all climbs together are linear.
    let mut climbed_from = vec![None; graph.items.len()];
    for start in 0..graph.items.len() {
        let mut next = Some(start);
        while let Some(index) = next {
            match climbed_from[index].replace(start) {
                None => next = graph.items[index].father,
                Some(earlier) if earlier != start => break,
                Some(_) => {
                    let item = &graph.items[index];
                    let name = item.owner.and_then(|it| graph.items[it].body.text_of("m_Name"));
                    let cause =
                        format!("the object `{}` is its own ancestor", name.unwrap_or_default());
                    let remedy = "break the cycle of `m_Father` links";
                    return Err(item.body.place.fault(SourceErrorKind::Cycle, cause, remedy));
                }
            }
        }
    }
    Ok(())
}
