//! Differences between two states of a scene, as fine as what a baker can read.

use crate::scene::Inherited;
use crate::{Object, ObjectId, Scene, SceneComponent};

/// One thing about one object that is not as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    /// The object.
    pub object: ObjectId,
    /// What about it.
    pub aspect: Aspect,
}

/// A part of an object that can change alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// Whether it is in the scene. When this changes, every other aspect is listed too.
    Existence,
    /// Its name.
    Name,
    /// Its parent.
    Parent,
    /// Its children or their order.
    Children,
    /// Its local transform.
    Pose,
    /// Its transform in world space.
    WorldMatrix,
    /// Its own active flag.
    ActiveSelf,
    /// Whether it and all its ancestors are active.
    Active,
    /// Its section, given or inherited.
    Section,
    /// The subscene that it stands for.
    Subscene,
    /// The presence, switch or fields of the component with this type name and index.
    Component(&'static str, u32),
}

impl Scene {
    /// All that differs from `before`, with objects matched by identity. With no earlier scene,
    /// everything is new.
    pub fn changes_since(&self, before: Option<&Scene>) -> Vec<Change> {
        let mut changes = Vec::new();
        for old in before.map_or(&[][..], Scene::objects) {
            if !self.indices.contains_key(&old.id) {
                compare(None, old, &mut changes);
            }
        }
        for new in &self.objects {
            compare(before.and_then(|before| before.object(new.id)), new, &mut changes);
        }
        changes
    }
}

/// Lists the ways in which `object` differs from `other`, which are all if there is none.
pub(crate) fn compare(other: Option<&Object>, object: &Object, changes: &mut Vec<Change>) {
    let differs = |same: fn(&Object, &Object) -> bool| other.is_none_or(|it| !same(it, object));
    let aspects = [
        (Aspect::Existence, other.is_none()),
        (Aspect::Name, differs(|a, b| a.name == b.name)),
        (Aspect::Parent, differs(|a, b| a.parent() == b.parent())),
        (Aspect::Children, differs(|a, b| a.children == b.children)),
        (Aspect::Pose, differs(|a, b| a.pose.same_bits(&b.pose))),
        (Aspect::ActiveSelf, differs(|a, b| a.is_active_self == b.is_active_self)),
        (Aspect::Subscene, differs(|a, b| a.subscene == b.subscene)),
    ];
    record(object, aspects, changes);
    compare_inherited(other.map(|other| &other.inherited), object, changes);

    let others = other.map_or(&[][..], Object::components);
    let aspect = |it: &SceneComponent| Aspect::Component(it.id.type_name, it.id.index);
    let changed = object.components.iter().map(|component| {
        let twin = others.iter().find(|it| it.id == component.id);
        let is_same = twin.is_some_and(|it| {
            it.is_enabled == component.is_enabled && it.values == component.values
        });
        (aspect(component), !is_same)
    });
    let gone =
        others.iter().map(|old| (aspect(old), object.components.iter().all(|it| it.id != old.id)));
    record(object, changed.chain(gone), changes);
}

pub(crate) fn compare_inherited(
    old: Option<&Inherited>,
    object: &Object,
    changes: &mut Vec<Change>,
) {
    let new = &object.inherited;
    let bits = |inherited: &Inherited| inherited.world.to_cols_array().map(f32::to_bits);
    let aspects = [
        (Aspect::WorldMatrix, old.is_none_or(|old| bits(old) != bits(new))),
        (Aspect::Active, old.is_none_or(|old| old.is_active != new.is_active)),
        (Aspect::Section, old.is_none_or(|old| old.section != new.section)),
    ];
    record(object, aspects, changes);
}

fn record(
    object: &Object,
    aspects: impl IntoIterator<Item = (Aspect, bool)>,
    changes: &mut Vec<Change>,
) {
    let changed = aspects.into_iter().filter(|&(_, has_changed)| has_changed);
    changes.extend(changed.map(|(aspect, _)| Change { object: object.id, aspect }));
}
