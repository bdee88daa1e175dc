//! Turns a model into an authoring source with an object for each of its nodes.
//!
//! An object's id is its name, so that a scene can override it or attach things to it. Where names
//! repeat, later ones get `~2`, `~3` and so on.

use std::collections::{HashMap, HashSet};

use dotwork_animation::{Joint, Model};
use dotwork_authoring::{
    AssetRef, FilePath, Located, Policy, Position, Source, SourceComponent, SourceLocation,
    SourceObject,
};
use glam::Quat;

use super::files::stem;
use super::imported::ImportedModel;
use crate::renderer::renderer;

/// Each joint searches its ancestors for its animator when it is baked.
const MAX_ANIMATED_DEPTH: usize = 256;

#[derive(Default)]
struct ModelObjects {
    list: Vec<SourceObject>,
    ids: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl ModelObjects {
    /// Adds an object below the one at index `parent`.
    fn add(&mut self, name: &str, parent: Option<usize>) -> &mut SourceObject {
        // A slash in an id would reach into a prefab instance.
        let plain = name.replace('/', "_");
        let mut id = plain.clone();
        while !self.ids.insert(id.clone()) {
            let count = self.repeats.entry(plain.clone()).or_insert(1);
            *count += 1;
            id = format!("{plain}~{count}");
        }
        let mut object = SourceObject::new(name).with_id(id);
        object.parent = parent.and_then(|parent| self.list[parent].id.clone()).map(Located::new);
        self.list.push(object);
        self.list.last_mut().expect("an object was just added")
    }
}

pub(super) fn source(imported: &ImportedModel, file: &FilePath, as_prefab: bool) -> Source {
    let ImportedModel { model, reversed, components, warnings, .. } = imported;
    let joints = model.skeleton.joints();
    let is_animated = is_animated(model);
    let mut warnings = warnings.clone();
    let is_too_deep = is_animated && is_too_deep(joints);
    if is_too_deep {
        let cause = format!("nodes nest more than {MAX_ANIMATED_DEPTH} deep");
        let at = SourceLocation::new(file, Position::default());
        let message = format!("{cause}: an `Animator` cannot move them as objects");
        warnings.add_loss("Animation", message, at);
    }
    let is_animated = is_animated && !is_too_deep;
    let of_model = |type_name: &str, field: &'static str, index: usize| {
        SourceComponent::new(type_name).with("model", AssetRef::new(file)).with(field, index as u64)
    };

    let mut objects = ModelObjects::default();
    for (index, joint) in joints.iter().enumerate() {
        let (object, rest) = (objects.add(joint.name(), joint.parent()), joint.rest());
        object.position = Some(rest.position);
        object.rotation = Some(rest.rotation);
        object.scale = Some(rest.scale);
        object.components.extend(is_animated.then(|| of_model("ModelJoint", "joint", index)));
    }
    // An object has one renderer, so a node's further parts go on children.
    let mut parts_of = vec![0; joints.len()];
    for (index, part) in model.parts.iter().enumerate() {
        parts_of[part.joint] += 1;
        let object = match parts_of[part.joint] {
            1 => &mut objects.list[part.joint],
            nth => objects.add(&format!("{} ({nth})", joints[part.joint].name()), Some(part.joint)),
        };
        let mut renderer = renderer(part.mesh.clone().into(), &part.materials);
        renderer.enabled = imported.hidden_parts.contains(&index).then_some(false);
        object.components.push(renderer);
        object.components.extend(
            (is_animated && part.skin.is_some()).then(|| of_model("ModelSkin", "part", index)),
        );
    }
    for (joint, component) in components {
        objects.list[*joint].components.push(component.clone());
    }
    for (joint, word, component) in reversed {
        let child = objects.add(&format!("{} ({word})", joints[*joint].name()), Some(*joint));
        child.rotation = Some(Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
        child.components.push(component.clone());
    }
    // Even a lone root gets one above it: an instance replaces its root's transform, and that is
    // where a file says which way is up.
    if as_prefab {
        let root = objects.add(stem(file), None).id.clone().map(Located::new);
        objects.list.rotate_right(1);
        for object in objects.list[1..].iter_mut().filter(|object| object.parent.is_none()) {
            object.parent.clone_from(&root);
        }
    }
    let mut source = Source::new(Policy::Lenient);
    (source.objects, source.warnings) = (objects.list, warnings);
    source
}

pub(crate) fn is_animated(model: &Model) -> bool {
    !model.clips.is_empty() || model.parts.iter().any(|part| part.skin.is_some())
}

pub(crate) fn is_too_deep(joints: &[Joint]) -> bool {
    let mut depths: Vec<usize> = Vec::with_capacity(joints.len());
    joints.iter().for_each(|joint| depths.push(joint.parent().map_or(1, |it| depths[it] + 1)));
    depths.into_iter().any(|depth| depth > MAX_ANIMATED_DEPTH)
}
