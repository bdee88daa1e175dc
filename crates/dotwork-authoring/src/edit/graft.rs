//! Puts newly expanded objects into a scene in place of old ones, at the cost of what differs.
//!
//! Keeping the objects depth first would mean moving all that follow. So a graft leaves them in any
//! order, and [`LazyScene`](super::order::LazyScene) restores it when somebody asks.

use std::collections::{HashMap, HashSet};
use std::mem;

use dotwork_storage::{ColdSort, OrderedMap};

use crate::change::{compare, compare_inherited};
use crate::expand::arranged;
use crate::{Aspect, Change, Object, ObjectId, Scene};

/// A scene as it will be after a graft.
struct GraftedScene<'a> {
    scene: &'a Scene,
    old: HashSet<ObjectId>,
    new: HashMap<ObjectId, &'a Object>,
}

impl<'a> GraftedScene<'a> {
    fn object(&self, id: ObjectId) -> Option<&'a Object> {
        let kept = || self.scene.object(id).filter(|_| !self.old.contains(&id));
        self.new.get(&id).copied().or_else(kept)
    }

    /// How many ancestors each of `objects` will have. `None` is a cycle or a missing parent.
    fn depths(&self, objects: &[Object]) -> Option<Vec<usize>> {
        // An object whose depth is `None` is on the path that is being climbed.
        let mut known: HashMap<ObjectId, Option<usize>> = HashMap::new();
        let mut depth_of = |object: &Object| {
            let (mut path, mut next) = (Vec::new(), Some(object.id));
            let mut depth = loop {
                let Some(id) = next else { break 0 };
                if let Some(&depth) = known.get(&id) {
                    break depth? + 1;
                }
                known.insert(id, None);
                path.push(id);
                next = self.object(id)?.parent();
            };
            for id in path.into_iter().rev() {
                known.insert(id, Some(depth));
                depth += 1;
            }
            known[&object.id]
        };
        objects.iter().map(&mut depth_of).collect()
    }

    /// The listed objects that join each parent. One that only loses some has an empty list.
    fn arrivals(&self, new: &[Object]) -> OrderedMap<Option<ObjectId>, Vec<ObjectId>> {
        let place = |object: &Object| (object.parent(), object.origin.sibling_index);
        let mut arrivals = OrderedMap::<_, Vec<ObjectId>>::new();
        for old in self.old.iter().filter_map(|&id| self.scene.object(id)) {
            if !old.is_inside_instance() && self.object(old.id).map(place) != Some(place(old)) {
                arrivals.entry(old.parent()).or_default();
            }
        }
        for new in new.iter().filter(|new| !new.is_inside_instance()) {
            if self.scene.object(new.id).map(place) != Some(place(new)) {
                arrivals.entry(new.parent()).or_default().push(new.id);
            }
        }
        arrivals
    }

    /// The children that `parent` has as part of a prefab instance.
    fn inner_children(&self, parent: &Object) -> Vec<ObjectId> {
        let is_inner = |id: &ObjectId| {
            self.object(*id).or(self.scene.object(*id)).is_some_and(Object::is_inside_instance)
        };
        match parent.prefab.is_some() || parent.is_inside_instance() {
            true => parent.children.iter().copied().filter(is_inner).collect(),
            false => Vec::new(),
        }
    }

    /// The children that `parent` will have. Those from its prefab come first, and then the listed
    /// ones in the order listed. It is `None` if places are asked for among both kinds, since
    /// objects that overrides have removed would count then.
    fn children(&self, parent: &Object, arrivals: &[ObjectId]) -> Option<Vec<ObjectId>> {
        let before = self.scene.object(parent.id).map_or(&[][..], Object::children);
        let listed = before.iter().chain(arrivals).filter_map(|&id| self.object(id));
        let mut listed: Vec<&Object> = listed
            .filter(|it| !it.is_inside_instance() && it.parent() == Some(parent.id))
            .collect();
        listed.cold_sort_by_key(|child| child.origin.listed);
        listed.dedup_by_key(|child| child.id);
        let mut children = self.inner_children(parent);
        let is_in_instance = parent.prefab.is_some() || parent.is_inside_instance();
        let inner = children.iter().filter_map(|&id| self.object(id));
        let has_places =
            inner.chain(listed.iter().copied()).any(|it| it.origin.sibling_index.is_some());
        let is_as_expanded = listed.is_empty() && self.new.contains_key(&parent.id);
        if is_in_instance && has_places && !is_as_expanded {
            return None;
        }
        children
            .extend(arranged(&listed, |it| it.origin.sibling_index).into_iter().map(Object::id));
        Some(children)
    }
}

impl Scene {
    /// Replaces the objects `old` with `new`, which have the children that they had in their own
    /// expansion. If the result would be in doubt, it gives `None` and changes nothing.
    pub(super) fn graft(&mut self, old: &[ObjectId], new: Vec<Object>) -> Option<Vec<Change>> {
        let outcome = GraftedScene {
            scene: self,
            old: old.iter().copied().collect(),
            new: new.iter().map(|object| (object.id, object)).collect(),
        };
        let takes_anothers_key = |it: &Object| {
            self.object(it.id).is_some_and(|other| other.origin.listed != it.origin.listed)
        };
        let removed: Vec<ObjectId> =
            old.iter().copied().filter(|id| !outcome.new.contains_key(id)).collect();
        let mut orphans =
            removed.iter().filter_map(|&id| self.object(id)).flat_map(Object::children);
        if new.iter().any(takes_anothers_key) || orphans.any(|id| !outcome.old.contains(id)) {
            return None;
        }
        let depths = outcome.depths(&new)?;
        let mut arrivals = outcome.arrivals(&new);
        for object in &new {
            let before = self.object(object.id).map(|before| outcome.inner_children(before));
            if before != Some(outcome.inner_children(object)) {
                arrivals.entry(Some(object.id)).or_default();
            }
        }
        let mut families = Vec::new();
        for (parent, arrivals) in &arrivals {
            if let Some(parent) = parent.and_then(|parent| outcome.object(parent)) {
                families.push((parent.id, outcome.children(parent, arrivals)?));
            }
        }

        self.is_in_order &= arrivals.is_empty();
        let mut changes = Vec::new();
        let mut tops: Vec<(usize, ObjectId)> =
            depths.into_iter().zip(new.iter().map(Object::id)).collect();
        let moved = self.remove_objects(&removed, &mut changes);
        let added = self.put_objects(new, &mut changes);
        for (id, children) in families {
            let parent = &mut self.objects[self.indices[&id]];
            if mem::replace(&mut parent.children, children) != parent.children
                && !added.contains(&id)
            {
                changes.push(Change { object: id, aspect: Aspect::Children });
            }
        }
        let children_of_moved =
            moved.iter().filter_map(|&id| self.object(id)).flat_map(Object::children);
        let stale: Vec<ObjectId> =
            children_of_moved.copied().chain(tops.iter().map(|it| it.1)).collect();
        stale.into_iter().for_each(|id| self.find_parent(self.indices[&id]));
        tops.cold_sort();
        for (_, id) in tops {
            self.pass_down(self.indices[&id], &added, &mut changes);
        }
        Some(changes)
    }

    /// Gives the objects that have been moved to fill the gaps.
    fn remove_objects(
        &mut self,
        removed: &[ObjectId],
        changes: &mut Vec<Change>,
    ) -> HashSet<ObjectId> {
        removed.iter().filter_map(|&id| self.object(id)).for_each(|it| compare(None, it, changes));
        let mut moved = HashSet::new();
        let mut gaps: Vec<usize> =
            removed.iter().filter_map(|id| self.indices.remove(id)).collect();
        gaps.cold_sort();
        for index in gaps.into_iter().rev() {
            self.objects.swap_remove(index);
            if let Some(filler) = self.objects.get(index) {
                self.indices.insert(filler.id, index);
                moved.insert(filler.id);
            }
        }
        moved
    }

    /// Gives the objects that are new. What follows from the others around each is left for later.
    fn put_objects(
        &mut self,
        objects: Vec<Object>,
        changes: &mut Vec<Change>,
    ) -> HashSet<ObjectId> {
        let mut added = HashSet::new();
        for mut new in objects {
            let Some(index) = self.index_of(new.id) else {
                compare(None, &new, changes);
                added.insert(new.id);
                self.indices.insert(new.id, self.objects.len());
                self.objects.push(new);
                continue;
            };
            let old = &mut self.objects[index];
            let children = mem::take(&mut old.children);
            (new.children, new.inherited, new.descendants) =
                (Vec::new(), old.inherited, old.descendants);
            compare(Some(old), &new, changes);
            *old = Object { children, ..new };
        }
        added
    }

    /// Brings the index of an object's parent up to date.
    fn find_parent(&mut self, index: usize) {
        if let Some((id, place)) = &mut self.objects[index].parent {
            *place = self.indices[id];
        }
    }

    /// Brings an object up to date with its parent, and then its descendants, as far down as
    /// anything changes. Changes to those that have just been `added` are listed already.
    pub(super) fn pass_down(
        &mut self,
        index: usize,
        added: &HashSet<ObjectId>,
        changes: &mut Vec<Change>,
    ) {
        let mut pending = vec![index];
        while let Some(index) = pending.pop() {
            let (old, listed) = (self.inherit(index), changes.len());
            let object = &self.objects[index];
            compare_inherited(Some(&old), object, changes);
            if changes.len() > listed {
                pending.extend(object.children.iter().rev().map(|child| self.indices[child]));
            }
            if added.contains(&object.id) {
                changes.truncate(listed);
            }
        }
    }

    /// An object and, depth first, the descendants that can be reached through those that `enter`
    /// passes. Unlike [`subtree`](Self::subtree), this does not need the objects to be in order.
    pub(super) fn descend(
        &self,
        top: ObjectId,
        enter: fn(&Object) -> bool,
    ) -> impl Iterator<Item = &Object> {
        let mut pending: Vec<&Object> = self.object(top).into_iter().collect();
        std::iter::from_fn(move || {
            let object = pending.pop()?;
            let children = object.children.iter().rev().filter_map(|&child| self.object(child));
            pending.extend(children.filter(|child| enter(child)));
            Some(object)
        })
    }
}
