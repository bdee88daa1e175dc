//! Builds a file's [`Graph`] from its documents, expanding prefab instances.
//!
//! Each source is expanded once and copied for each instance. Both the nested prefabs of Unity
//! 2018.3 and later and the `Prefab` documents of earlier versions are read.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexMap;

use super::container::{YamlDocument, class};
use super::graph::{Graph, ObjectOrigin, link};
use super::hierarchy::{self, FileStructure};
use super::limits::Budget;
use super::node::{FileId, FileReference, Guid, ImportFault, YamlNode, YamlPosition};
use super::notes::{Loss, Notes};
use super::overrides::{Modification, index_managed_references};
use super::placeholder;

const SOURCE_PREFAB: &[&str] = &["m_SourcePrefab", "m_ParentPrefab"];
const SOURCE_OBJECT: &[&str] = &["m_CorrespondingSourceObject", "m_PrefabParentObject"];
const OWNING_INSTANCE: &[&str] = &["m_PrefabInstance", "m_PrefabInternal"];

/// The documents of one file, by role.
pub(super) struct FileDocuments {
    ordinary: Vec<YamlDocument>,
    stripped: Vec<YamlDocument>,
    instances: Vec<(YamlDocument, Guid)>,
    scene_roots: Option<YamlNode>,
}

impl FileDocuments {
    pub fn sort(documents: Vec<YamlDocument>) -> Self {
        // Unity 4 wrote every object of an instance out in full, overrides applied.
        let written_out: HashSet<FileId> = documents
            .iter()
            .filter(|document| document.class == class::GAME_OBJECT && !document.stripped)
            .filter_map(|document| local_id(document.body.reference_of(OWNING_INSTANCE)))
            .collect();
        let mut sorted = Self {
            ordinary: Vec::new(),
            stripped: Vec::new(),
            instances: Vec::new(),
            scene_roots: None,
        };
        for document in documents {
            match document.class {
                _ if document.stripped => sorted.stripped.push(document),
                class::SCENE_ROOTS => sorted.scene_roots = Some(document.body),
                class::PREFAB_INSTANCE if written_out.contains(&document.id) => {}
                class::PREFAB_INSTANCE => {
                    if let FileReference::Asset(source, _) =
                        document.body.reference_of(SOURCE_PREFAB)
                    {
                        sorted.instances.push((document, source));
                    }
                }
                _ => sorted.ordinary.push(document),
            }
        }
        sorted
    }

    /// The source of each instance, with the place that names it.
    pub fn sources(&self) -> impl Iterator<Item = (Guid, YamlPosition)> {
        self.instances.iter().map(|(document, source)| {
            (*source, document.body.get_any(SOURCE_PREFAB).unwrap_or(&document.body).place)
        })
    }
}

/// A prefab instance whose source has been copied into the graph.
struct PrefabInstance {
    /// Its `m_Modification`.
    changes: YamlNode,
    source: Rc<Graph>,
    is_placeholder: bool,
    /// Where the copy starts in the graph.
    base: usize,
}

impl PrefabInstance {
    /// The copy of the source's item that `reference` names.
    fn find(&self, reference: FileReference) -> Option<usize> {
        let FileReference::Asset(_, id) = reference else { return None };
        Some(self.base + self.source.ids.get(&id)?)
    }

    fn roots(&self) -> impl Iterator<Item = usize> {
        self.source.roots.iter().map(|root| self.base + root)
    }
}

/// `sources` has the expanded graph for each of [`FileDocuments::sources`] that is a prefab, or a model
/// whose ids we know.
pub(super) fn expand(
    documents: FileDocuments,
    sources: Vec<Option<Rc<Graph>>>,
    budget: &mut Budget,
    notes: &mut Notes,
) -> Result<Graph, ImportFault> {
    // Paid first, so that a file that multiplies out of bounds is refused before it is copied.
    for (source, (_, place)) in sources.iter().zip(documents.sources()) {
        budget.spend_on_instance(source.as_ref().map_or(0, |source| source.weight), place)?;
    }
    let listed_children = listed_children(&documents);
    let mut graph = Graph::default();
    for mut document in documents.ordinary {
        if document.class == class::MONO_BEHAVIOUR {
            index_managed_references(&mut document.body);
        }
        let id = document.id;
        let index = graph.push(document);
        graph.ids.insert(id, index);
    }
    let mut outline = FileStructure { written: graph.items.len(), ..FileStructure::default() };

    let mut instances = IndexMap::new();
    for ((document, guid), source) in documents.instances.into_iter().zip(sources) {
        let place = document.body.place;
        let changes = document.body.get("m_Modification").cloned();
        let changes = changes.unwrap_or_else(|| YamlNode::empty_map(place));
        let source = source.filter(|source| !source.roots.is_empty());
        let is_placeholder = source.is_none();
        let source = source.unwrap_or_else(|| {
            let listed_child = listed_children.get(&document.id).copied();
            Rc::new(placeholder::build(
                guid,
                changes.list_of("m_Modifications"),
                listed_child,
                place,
            ))
        });
        let base = graph.append(&source, document.id, place);
        // `SceneRoots` names an instance by the id of its own document.
        graph.ids.insert(document.id, base + source.roots[0]);
        instances.insert(document.id, PrefabInstance { changes, source, is_placeholder, base });
    }
    for document in &documents.stripped {
        alias(document, &instances, &mut graph, &mut outline);
    }

    for index in 0..outline.written {
        let Graph { items, ids, .. } = &mut graph;
        Rc::make_mut(&mut items[index].body).map_references(&mut |reference| match reference {
            FileReference::Local(id) => ids.get(&id).map_or(reference, |&it| link(index, Some(it))),
            _ => reference,
        });
    }
    for instance in instances.values() {
        apply_overrides(instance, &mut graph, budget, notes)?;
        restructure(instance, &mut graph, &mut outline, notes);
    }
    if let Some(scene_roots) = &documents.scene_roots {
        let roots = scene_roots.list_of("m_Roots").iter();
        outline.scene_roots = roots.filter_map(|it| find_local(&graph, it.reference())).collect();
    }
    hierarchy::connect(&mut graph, &outline, notes)?;
    Ok(graph)
}

/// By instance, the source id of the transform that its parent lists in `m_Children`.
fn listed_children(documents: &FileDocuments) -> HashMap<FileId, FileId> {
    let children: HashSet<FileId> = (documents.ordinary.iter())
        .flat_map(|document| document.body.list_of("m_Children"))
        .filter_map(|child| local_id(child.reference()))
        .collect();
    let listed = documents.stripped.iter().filter(|document| children.contains(&document.id));
    listed
        .filter_map(|YamlDocument { body, .. }| match body.reference_of(SOURCE_OBJECT) {
            FileReference::Asset(_, id) => {
                Some((local_id(body.reference_of(OWNING_INSTANCE))?, id))
            }
            _ => None,
        })
        .collect()
}

/// Makes the id of a stripped document lead to the item it stands for.
fn alias(
    document: &YamlDocument,
    instances: &IndexMap<FileId, PrefabInstance>,
    graph: &mut Graph,
    outline: &mut FileStructure,
) {
    let instance = local_id(document.body.reference_of(OWNING_INSTANCE));
    let Some(instance) = instance.and_then(|id| instances.get(&id)) else { return };
    let is_object = document.class == class::GAME_OBJECT;
    let index = match instance.find(document.body.reference_of(SOURCE_OBJECT)) {
        Some(index) => index,
        None if is_object || class::is_transform(document.class) => {
            let (object, transform) =
                graph.push_object(ObjectOrigin::StandIn, document.id, document.body.place);
            outline.attached.push((transform, instance.roots().next()));
            if is_object { object } else { transform }
        }
        None => {
            graph.ids.remove(&document.id);
            return;
        }
    };
    graph.ids.insert(document.id, index);
}

fn apply_overrides(
    instance: &PrefabInstance,
    graph: &mut Graph,
    budget: &mut Budget,
    notes: &mut Notes,
) -> Result<(), ImportFault> {
    let mut overrides = Vec::new();
    for entry in instance.changes.list_of("m_Modifications") {
        let Some(target) = instance.find(entry.reference_of(&["target"])) else {
            // In a prefab it is stale. In a model it may also be of an object that we do not make.
            if instance.is_placeholder || instance.source.is_model {
                let path = entry.text_of("propertyPath").unwrap_or_default();
                notes.add(Loss::ModelOverride, path.split('.').next().unwrap_or(path), entry.place);
            }
            continue;
        };
        let item = &mut graph.items[target];
        let is_own_copy = Rc::get_mut(&mut item.body).is_some();
        if class::is_understood(item.class) || is_own_copy || budget.may_keep(&item.body) {
            Rc::make_mut(&mut item.body);
            let reference = match entry.reference_of(&["objectReference"]) {
                local @ FileReference::Local(_) => link(target, find_local(graph, local)),
                other => other,
            };
            overrides.extend(Modification::read(entry, reference).map(|change| (target, change)));
        }
    }
    overrides.sort_by_key(|(_, change)| change.order());
    for (target, change) in overrides {
        let body = Rc::make_mut(&mut graph.items[target].body);
        graph.weight += change.apply(body, budget)?;
    }
    Ok(())
}

/// Removes what the instance removes, and notes where it and its additions go.
fn restructure(
    instance: &PrefabInstance,
    graph: &mut Graph,
    outline: &mut FileStructure,
    notes: &mut Notes,
) {
    let changes = &instance.changes;
    for removal in ["m_RemovedComponents", "m_RemovedGameObjects"].map(|it| changes.list_of(it)) {
        for index in removal.iter().filter_map(|entry| instance.find(entry.reference())) {
            graph.items[index].removed |= !class::is_transform(graph.items[index].class);
        }
    }
    for additions in ["m_AddedComponents", "m_AddedGameObjects"].map(|it| changes.list_of(it)) {
        for (order, entry) in additions.iter().enumerate() {
            if let Some(added) = find_local(graph, entry.reference_of(&["addedObject"])) {
                let index = entry.integer_of("insertIndex").and_then(|it| it.try_into().ok());
                outline.insertions.insert(added, (index, order));
            }
        }
    }
    let parent = changes.reference_of(&["m_TransformParent"]);
    let father = find_local(graph, parent).filter(|&it| class::is_transform(graph.items[it].class));
    if let (FileReference::Local(id), None) = (parent, father) {
        notes.add(Loss::BrokenLink, id, changes.place);
    }
    outline.attached.extend(instance.roots().map(|root| (root, father)));
}

fn local_id(reference: FileReference) -> Option<FileId> {
    match reference {
        FileReference::Local(id) => Some(id),
        _ => None,
    }
}

fn find_local(graph: &Graph, reference: FileReference) -> Option<usize> {
    graph.ids.get(&local_id(reference)?).copied()
}
