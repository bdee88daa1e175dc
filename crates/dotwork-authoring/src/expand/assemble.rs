//! Makes the scene's objects from the unfolded nodes, reading each component into its type.

use std::collections::HashMap;
use std::mem;

use super::unfold::{UnfoldedComponent, UnfoldedTree};
use crate::field::ReferenceTargets;
use crate::field::recover_scene_references;
use crate::scene::{Inherited, missing_component};
use crate::{
    FilePath, LoadContext, Object, ObjectId, Policy, Reader, Scene, SceneComponent,
    SceneComponentId, SourceComponent, SourceData, SourceError, SourceErrorKind, SourceLocation,
    SourceValue,
};

/// Checks each file once, however many fields name it.
struct FileChecks<'a> {
    context: &'a mut LoadContext,
    results: HashMap<FilePath, Result<(), SourceError>>,
}

impl FileChecks<'_> {
    fn check(&mut self, file: &FilePath) -> Result<(), SourceError> {
        self.results.entry(file.clone()).or_insert_with(|| self.context.require_file(file)).clone()
    }
}

pub(super) fn scene(
    mut tree: UnfoldedTree<'_>,
    order: &[usize],
    context: &mut LoadContext,
) -> Result<Scene, SourceError> {
    let plan = tree.scopes[0].plan;
    let mut scene = Scene {
        file: plan.file.clone(),
        mode: plan.mode,
        objects: Vec::with_capacity(order.len()),
        indices: HashMap::with_capacity(order.len()),
        warnings: mem::take(&mut tree.warnings),
        has_tolerated_values: false,
        is_in_order: true,
    };
    let mut files = FileChecks { context, results: HashMap::new() };
    let mut places = vec![0; tree.nodes.len()];
    for (index, &at) in order.iter().enumerate() {
        places[at] = index;
        let mut origin = mem::take(&mut tree.nodes[at].origin);
        let node = &tree.nodes[at];
        origin.sibling_index = node.sibling_index;
        let slots = if plan.is_wanted(origin.listed) { &node.slots[..] } else { &[] };
        let id = ObjectId::from_key(&node.key);
        if let Some((subscene, location)) = &node.subscene {
            files.check(&subscene.file).map_err(|error| error.located(location))?;
        }
        let parent = node.parent.map(|parent| (scene.objects[places[parent]].id, places[parent]));
        let mut object = Object {
            id,
            key: node.key.clone(),
            name: node.name.to_owned(),
            parent,
            children: Vec::new(),
            descendants: 0,
            pose: node.pose,
            is_active_self: !node.is_inactive,
            own_section: node.section,
            inherited: Inherited::default(),
            prefab: node.prefab.cloned(),
            subscene: node.subscene.as_ref().map(|(subscene, _)| (*subscene).clone()),
            components: Vec::with_capacity(node.slots.len()),
            unknown: node.unknown.iter().copied().cloned().collect(),
            location: node.location.clone(),
            origin,
        };
        for slot in slots.iter().filter(|slot| slot.removed_at.is_none()) {
            add_component(slot, &mut object, &mut scene, &tree, &mut files)?;
        }
        if let Some((_, parent)) = parent {
            scene.objects[parent].children.push(id);
        }
        scene.indices.insert(id, index);
        scene.objects.push(object);
        scene.inherit(index);
    }
    scene.count_descendants();
    Ok(scene)
}

fn add_component(
    slot: &UnfoldedComponent<'_>,
    object: &mut Object,
    scene: &mut Scene,
    tree: &UnfoldedTree<'_>,
    files: &mut FileChecks<'_>,
) -> Result<(), SourceError> {
    let type_name = slot.component_type.name();
    let mut draft = slot.component_type.draft();
    let (mut is_enabled, mut location) = (true, SourceLocation::default());
    for &(scope, layer) in &slot.layers {
        let plan = tree.scopes[scope].plan;
        location = SourceLocation::new(&plan.file, layer.at);
        is_enabled = layer.enabled.unwrap_or(is_enabled);
        let mut targets = InScope { tree, scope, files };
        let mut reader = Reader::new(type_name, &plan.file, plan.policy, &mut targets);
        let fields = SourceValue::from(SourceData::Table(layer.fields.clone())).at(layer.at);
        draft.read(&fields, &mut reader).map_err(|error| error.located(&location))?;
        for (kind, error) in reader.tolerated {
            scene.has_tolerated_values |= error.kind() == SourceErrorKind::InvalidValue;
            scene.warnings.tolerated(kind, error.located(&location));
        }
        if !reader.unknown.is_empty() {
            object.unknown.push(SourceComponent {
                fields: reader.unknown,
                ..SourceComponent::new(type_name)
            });
        }
    }
    let index = object.components.iter().filter(|it| it.id.type_name == type_name).count() as u32;
    let (mut values, instance) = draft.finish();
    recover_scene_references(&mut values, |id| tree.by_id.contains_key(&id));
    object.components.push(SceneComponent {
        id: SceneComponentId { object: object.id, type_name, index },
        component_type: *slot.component_type,
        is_enabled,
        values,
        instance,
        location,
        is_added_last: slot.is_added_last,
    });
    Ok(())
}

/// What the references written in one scope can point at.
struct InScope<'a, 'tree, 'context> {
    tree: &'a UnfoldedTree<'tree>,
    scope: usize,
    files: &'a mut FileChecks<'context>,
}

impl ReferenceTargets for InScope<'_, '_, '_> {
    fn find_object(&self, text: &str) -> Result<Option<ObjectId>, SourceError> {
        let policy: Policy = self.tree.scopes[self.scope].plan.policy;
        let node = &self.tree.nodes[self.tree.find(self.scope, text, policy)?];
        Ok((!node.is_removed).then(|| ObjectId::from_key(&node.key)))
    }

    fn has_object(&self, object: ObjectId) -> bool {
        self.tree.by_id.get(&object).is_some_and(|&node| !self.tree.nodes[node].is_removed)
    }

    fn find_component(
        &self,
        object: ObjectId,
        type_name: &str,
        at: u32,
    ) -> Result<Option<u32>, SourceError> {
        let (node, depth) =
            (&self.tree.nodes[self.tree.by_id[&object]], self.tree.scopes[self.scope].depth);
        // A file still counts the components that only a file around it removes.
        let mut known = node.slots.iter().filter(|slot| {
            slot.component_type.name() == type_name && slot.removed_at.is_none_or(|it| it < depth)
        });
        let index = known.by_ref().take(at as usize).filter(|it| it.removed_at.is_none()).count();
        let slot = known.next().ok_or_else(|| missing_component(node.name, type_name, at))?;
        Ok(slot.removed_at.is_none().then_some(index as u32))
    }

    fn check_file(&mut self, file: &FilePath) -> Result<(), SourceError> {
        self.files.check(file)
    }
}
