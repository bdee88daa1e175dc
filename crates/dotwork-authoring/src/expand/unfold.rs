//! Unfolds prefab instances into one tree of nodes, and applies overrides to it.
//!
//! Components are not read yet. Each is a stack of layers, the prefab's first, and each layer
//! remembers the scope in which its references are to be found.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::ExpansionPlan;
use crate::name::quote;
use crate::scene::{EditOrigin, missing_component};
use crate::{
    AuthoringType, FilePath, MAX_COMPONENTS, ObjectId, Override, Policy, Pose, Position,
    SourceComponent, SourceError, SourceErrorKind, SourceLocation, SourceObject, SourceSubscene,
    TypeRegistry, Warnings,
};

/// An id may itself hold slashes, so each is tried as the end of one, up to this many.
pub(crate) const MOST_SLASHES_IN_AN_ID: usize = 16;

/// One use of one file.
pub(super) struct FileScope<'a> {
    pub(super) plan: &'a ExpansionPlan,
    /// How many instances it is inside.
    pub(super) depth: usize,
    /// For each object of the file, its node and, if it is an instance, the scope of its prefab.
    members: Vec<(usize, Option<usize>)>,
}

#[derive(Default)]
pub(super) struct UnfoldedObject<'a> {
    pub(super) key: Arc<str>,
    pub(super) name: &'a str,
    pub(super) parent: Option<usize>,
    /// Where its parent is named.
    pub(super) parent_location: SourceLocation,
    pub(super) children: Vec<usize>,
    pub(super) sibling_index: Option<u32>,
    pub(super) pose: Pose,
    pub(super) is_inactive: bool,
    pub(super) is_removed: bool,
    pub(super) section: Option<u32>,
    pub(super) prefab: Option<&'a FilePath>,
    pub(super) subscene: Option<(&'a SourceSubscene, SourceLocation)>,
    pub(super) slots: Vec<UnfoldedComponent<'a>>,
    pub(super) unknown: Vec<&'a SourceComponent>,
    pub(super) location: SourceLocation,
    pub(super) origin: EditOrigin,
}

pub(super) struct UnfoldedComponent<'a> {
    pub(super) component_type: &'a AuthoringType,
    pub(super) layers: Vec<(usize, &'a SourceComponent)>,
    /// The depth of the scope that removed it.
    pub(super) removed_at: Option<usize>,
    pub(super) is_added_last: bool,
}

pub(super) struct UnfoldedTree<'a> {
    types: &'a TypeRegistry,
    pub(super) scopes: Vec<FileScope<'a>>,
    pub(super) nodes: Vec<UnfoldedObject<'a>>,
    pub(super) roots: Vec<usize>,
    pub(super) by_id: HashMap<ObjectId, usize>,
    pub(super) warnings: Warnings,
    has_warned: HashSet<&'a FilePath>,
}

/// The instance that a prefab is unfolded for.
pub(super) struct UnfoldingInstance {
    root: usize,
    key: Arc<str>,
    origin: EditOrigin,
    /// What the addresses of its objects start with.
    prefix: String,
}

impl<'a> UnfoldedTree<'a> {
    pub(super) fn new(types: &'a TypeRegistry) -> Self {
        let (scopes, nodes, roots, by_id, warnings, has_warned) = Default::default();
        Self { types, scopes, nodes, roots, by_id, warnings, has_warned }
    }

    /// Adds one file's objects, and gives their scope.
    pub(super) fn unfold(
        &mut self,
        plan: &'a ExpansionPlan,
        objects: &[&'a SourceObject],
        depth: usize,
        instance: Option<&UnfoldingInstance>,
    ) -> Result<usize, SourceError> {
        let scope = self.scopes.len();
        self.scopes.push(FileScope { plan, depth, members: Vec::with_capacity(objects.len()) });
        if !plan.warnings.is_empty() && self.has_warned.insert(&plan.file) {
            self.warnings.merge(&plan.warnings);
        }
        for (index, object) in objects.iter().enumerate() {
            let (key, origin) = identify(plan, index, instance);
            let member = match &plan.prefabs[index] {
                None => (self.add_node(key, origin), None),
                Some(prefab) => {
                    let prefix = instance.map_or(String::new(), |outer| {
                        format!("{}{}/", outer.prefix, plan.lookup.addresses[index])
                    });
                    let instance = UnfoldingInstance { root: prefab.root, key, origin, prefix };
                    let objects: Vec<&SourceObject> = prefab.source.objects.iter().collect();
                    let inner = self.unfold(&prefab.plan, &objects, depth + 1, Some(&instance))?;
                    (self.scopes[inner].members[prefab.root].0, Some(inner))
                }
            };
            self.scopes[scope].members.push(member);
            self.describe(scope, member, object)
                .map_err(|e| e.at(object.at).in_file(&plan.file))?;
        }
        for (index, object) in objects.iter().enumerate() {
            let node = self.scopes[scope].members[index].0;
            match plan.is_wanted(index) {
                true => self.attach(scope, node, object)?,
                false => self.roots.push(node),
            }
        }
        Ok(scope)
    }

    fn add_node(&mut self, mut key: Arc<str>, origin: EditOrigin) -> usize {
        let node = self.nodes.len();
        // Names that hold `/` or `#` can spell another object's key.
        while *self.by_id.entry(ObjectId::from_key(&key)).or_insert(node) != node {
            key = format!("{key}#{node}").into();
        }
        self.nodes.push(UnfoldedObject { key, origin, ..UnfoldedObject::default() });
        node
    }

    fn describe(
        &mut self,
        scope: usize,
        (node, inner): (usize, Option<usize>),
        object: &'a SourceObject,
    ) -> Result<(), SourceError> {
        for (index, change) in object.overrides.iter().enumerate() {
            let Some(inner) = inner else {
                return Err(SourceError::new(
                    SourceErrorKind::InvalidValue,
                    "only a prefab instance has overrides",
                )
                .with_remedy("add `prefab = \"file\"` to the object, or remove the override")
                .at(change.target.at));
            };
            let target = match change.target.value.as_str() {
                "" => Ok(node),
                text => self.find(inner, text, self.scopes[scope].plan.policy),
            };
            let applied = target.and_then(|target| self.apply(scope, target, node, index, change));
            self.tolerate(scope, applied.map_err(|error| error.at(change.target.at)))?;
        }
        let file = &self.scopes[scope].plan.file;
        let described = &mut self.nodes[node];
        if !object.name.is_empty() {
            described.name = &object.name;
        }
        described.location = SourceLocation::new(file, object.at);
        described.sibling_index = object.sibling_index;
        described.prefab = object.prefab.as_ref().map(|prefab| &prefab.value);
        if let Some(subscene) = &object.subscene {
            described.subscene = Some((&subscene.value, SourceLocation::new(file, subscene.at)));
        }
        described.unknown.extend(&object.unknown);
        described.set(
            object.position,
            object.rotation,
            object.scale,
            object.active,
            object.section,
        )?;
        self.add_layers(scope, node, &object.components)
    }

    fn apply(
        &mut self,
        scope: usize,
        node: usize,
        root: usize,
        index: usize,
        change: &'a Override,
    ) -> Result<(), SourceError> {
        if change.remove && node == root {
            return Err(SourceError::new(
                SourceErrorKind::InvalidValue,
                "an override cannot remove the root",
            )
            .with_remedy("remove the instance instead, or set `target`"));
        }
        let depth = self.scopes[scope].depth;
        let target = &mut self.nodes[node];
        target.is_removed |= change.remove;
        target.name = change.name.as_deref().unwrap_or(target.name);
        target.set(
            change.position,
            change.rotation,
            change.scale,
            change.active,
            change.section,
        )?;
        if depth == 0 {
            target.origin.last_override = Some(index);
        }
        for removal in &change.remove_components {
            let (type_name, index) = &removal.value;
            let removed = self.remove_component(node, type_name, *index, depth);
            self.tolerate(scope, removed.map_err(|error| error.at(removal.at)))?;
        }
        self.add_layers(scope, node, &change.components)
    }

    fn remove_component(
        &mut self,
        node: usize,
        type_name: &str,
        index: u32,
        depth: usize,
    ) -> Result<(), SourceError> {
        if self.types.get(type_name).is_none() && self.types.is_ignored(type_name) {
            return Ok(());
        }
        let (type_name, node) = (self.types.require(type_name)?.name(), &mut self.nodes[node]);
        let name = node.name;
        let slot = node.slots_of(type_name).nth(index as usize);
        slot.ok_or_else(|| missing_component(name, type_name, index))?.removed_at = Some(depth);
        Ok(())
    }

    fn add_layers(
        &mut self,
        scope: usize,
        node: usize,
        components: &'a [SourceComponent],
    ) -> Result<(), SourceError> {
        let FileScope { plan, depth, .. } = self.scopes[scope];
        let node = &mut self.nodes[node];
        node.slots.iter_mut().for_each(|slot| slot.is_added_last = false);
        let mut given: Vec<&str> = Vec::new();
        for component in components {
            let name = component.type_name.as_str();
            let Some(component_type) = self.types.get(name) else {
                if !self.types.is_ignored(name) {
                    if plan.policy == Policy::Strict {
                        self.types.require(name).map_err(|error| error.at(component.at))?;
                    }
                    let message =
                        format!("the unknown component {} is kept but not used", quote(name));
                    let place = SourceLocation::new(&plan.file, component.at);
                    self.warnings.add_loss(name, message, place);
                }
                node.unknown.push(component);
                continue;
            };
            let index = given.iter().filter(|&&earlier| earlier == component_type.name()).count();
            given.push(component_type.name());
            if let Some(slot) = node.slots_of(component_type.name()).nth(index) {
                slot.layers.push((scope, component));
                continue;
            }
            if node.slots.len() == MAX_COMPONENTS {
                let cause =
                    format!("{} passes the limit of {MAX_COMPONENTS} components", quote(node.name));
                return Err(SourceError::new(SourceErrorKind::Limit, cause)
                    .with_remedy("spread them over several objects")
                    .at(component.at));
            }
            let layers = vec![(scope, component)];
            node.slots.push(UnfoldedComponent {
                component_type,
                layers,
                removed_at: None,
                is_added_last: depth == 0,
            });
        }
        Ok(())
    }

    fn attach(
        &mut self,
        scope: usize,
        node: usize,
        object: &SourceObject,
    ) -> Result<(), SourceError> {
        let FileScope { plan, depth, .. } = self.scopes[scope];
        let Some(named) = &object.parent else {
            // A prefab's root is attached by the file that has the instance.
            self.roots.extend((depth == 0).then_some(node));
            return Ok(());
        };
        let location = SourceLocation::new(&plan.file, known(named.at, object.at));
        let parent =
            self.find(scope, &named.value, Policy::Strict).map_err(|e| e.located(&location))?;
        self.nodes[parent].children.push(node);
        (self.nodes[node].parent, self.nodes[node].parent_location) = (Some(parent), location);
        Ok(())
    }

    /// Passes over a fault other than a limit, if the scope's file is lenient.
    pub(super) fn tolerate(
        &mut self,
        scope: usize,
        result: Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        let plan = self.scopes[scope].plan;
        match result {
            Err(error)
                if plan.policy == Policy::Lenient && error.kind() != SourceErrorKind::Limit =>
            {
                self.warnings.tolerated(format!("{:?}", error.kind()), error.in_file(&plan.file));
                Ok(())
            }
            result => result,
        }
    }

    /// The node that `text` means in `scope`.
    pub(super) fn find(
        &self,
        scope: usize,
        text: &str,
        policy: Policy,
    ) -> Result<usize, SourceError> {
        let (mut scope, mut rest) = (&self.scopes[scope], text);
        'descent: loop {
            if let Some(index) = scope.plan.lookup.find(rest)? {
                return Ok(scope.members[index].0);
            }
            for (slash, _) in rest.match_indices('/').take(MOST_SLASHES_IN_AN_ID) {
                if let Some(index) = scope.plan.lookup.find(&rest[..slash])?
                    && let (_, Some(inner)) = scope.members[index]
                {
                    (scope, rest) = (&self.scopes[inner], &rest[slash + 1..]);
                    continue 'descent;
                }
            }
            // A variant's objects include those of its base.
            match scope.plan.root.and_then(|root| scope.members[root].1) {
                Some(base) if self.may_have(base, rest) => scope = &self.scopes[base],
                _ => break,
            }
        }
        let cause = format!("there is no object {} in `{}`", quote(rest), scope.plan.file);
        let error = SourceError::new(SourceErrorKind::DanglingReference, cause).with_remedy(
            "use an object's name or id, or `Instance/Child` inside a prefab instance",
        );
        // A search of every name is affordable only when the first fault ends the load.
        let names = scope.plan.lookup.addresses.iter().map(|address| &**address);
        Err(if policy == Policy::Strict { error.suggesting(rest, names) } else { error })
    }

    /// Whether `text`, or its first step, is known in `scope` or in what that is a variant of.
    fn may_have(&self, scope: usize, text: &str) -> bool {
        let scope = &self.scopes[scope];
        let knows = |text: &str| scope.plan.lookup.find(text) != Ok(None);
        let base = scope.plan.root.and_then(|root| scope.members[root].1);
        knows(text)
            || text.split_once('/').is_some_and(|(first, _)| knows(first))
            || base.is_some_and(|base| self.may_have(base, text))
    }
}

/// The key of a file's object, and where edits to it go.
fn identify(
    plan: &ExpansionPlan,
    index: usize,
    instance: Option<&UnfoldingInstance>,
) -> (Arc<str>, EditOrigin) {
    let (key, address) = (&plan.lookup.keys[index], &plan.lookup.addresses[index]);
    let Some(instance) = instance else {
        return (key.clone(), EditOrigin { listed: index, ..EditOrigin::default() });
    };
    // A variant's root stands for the instance, so its base's objects are directly below that.
    if index == instance.root {
        return (instance.key.clone(), instance.origin.clone());
    }
    let origin =
        EditOrigin { inner: Some(format!("{}{address}", instance.prefix)), ..instance.origin };
    (format!("{}/{key}", instance.key).into(), origin)
}

fn known(position: Position, otherwise: Position) -> Position {
    if position == Position::default() { otherwise } else { position }
}

impl<'a> UnfoldedObject<'a> {
    fn set(
        &mut self,
        position: Option<glam::Vec3>,
        rotation: Option<glam::Quat>,
        scale: Option<glam::Vec3>,
        active: Option<bool>,
        section: Option<u32>,
    ) -> Result<(), SourceError> {
        let pose = Pose {
            position: position.unwrap_or(self.pose.position),
            rotation: rotation.unwrap_or(self.pose.rotation),
            scale: scale.unwrap_or(self.pose.scale),
        };
        self.pose = pose.validated()?;
        self.is_inactive = active.map_or(self.is_inactive, |active| !active);
        self.section = section.or(self.section);
        Ok(())
    }

    fn slots_of(&mut self, type_name: &str) -> impl Iterator<Item = &mut UnfoldedComponent<'a>> {
        let slots = self.slots.iter_mut().filter(|slot| slot.removed_at.is_none());
        slots.filter(move |slot| slot.component_type.name() == type_name)
    }
}
