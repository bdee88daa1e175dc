//! Decides which entities have to be read again, and keeps track of the ancestors that they depend on.

use std::mem;

use dotwork_ecs::{Entity, World};
use dotwork_graphics::RenderMesh;
use dotwork_storage::FastMap;
use dotwork_transform::{Children, Hierarchy, LocalTransform, PostTransformMatrix};

use super::watcher::{Differences, Search, Suspicion};
use super::{Link, Mirror, Record, component, read_record};
use crate::{MeshCollider, Rigidbody};

/// A loaded `RenderMesh` stays encoded until its type is registered. That waits for a mesh collider,
/// because a game without graphics may have a type of its own by that name.
pub(crate) fn decode_drawn_meshes(world: &mut World) {
    let store = world.store();
    let is_in_use = |collider| !store.archetypes_with(collider).is_empty();
    if store.find::<RenderMesh>().is_none() && store.find::<MeshCollider>().is_some_and(is_in_use) {
        world.register::<RenderMesh>();
    }
}

impl Mirror {
    /// Makes the next search suspect everything, because the stamps that it knows mean nothing now.
    pub fn forget_stamps(&mut self, world: &mut World) {
        self.watcher.bind(world);
        self.stale.extend(self.nodes.keys());
    }

    pub fn is_bound_to(&self, world: &World) -> bool {
        self.watcher.is_bound_to(world.store())
    }

    fn search(&self, after_restore: bool) -> Search {
        Search { parents: self.has_ancestors, rows: after_restore, only_bodies: false }
    }

    /// The entities whose records may be out of date, in order. The caller must read them all.
    pub fn take_suspects(&mut self, world: &mut World, after_restore: bool) -> Vec<Entity> {
        if !self.is_bound_to(world) {
            self.forget_stamps(world);
        }
        decode_drawn_meshes(world);
        let mut found = mem::take(&mut self.differences);
        self.watcher.compare(world.store(), self.search(after_restore), &mut found);
        let suspects = self.suspects(world, &found);
        self.watcher.accept(world.store(), &found);
        self.differences = found;
        self.stale.clear();
        suspects
    }

    /// Takes all writes to bodies since the last search as known. A step calls this after making its own.
    pub fn ignore_writes(&mut self, world: &mut World) {
        world.checkpoint();
        let search = Search { only_bodies: true, ..self.search(false) };
        self.watcher.compare(world.store(), search, &mut self.differences);
        self.watcher.accept(world.store(), &self.differences);
    }

    /// The records that no longer agree with the components, in order. With these, a mirror can be
    /// made again from the components exactly as it is now.
    pub fn outdated_records(&self, world: &World) -> Vec<(Entity, Record)> {
        let mut found = Differences::default();
        self.watcher.compare(world.store(), self.search(false), &mut found);
        let mut suspects = self.suspects(world, &found);
        if !self.is_bound_to(world) {
            suspects.extend(world.store().entities().chain(self.entities()));
            suspects.sort_unstable();
            suspects.dedup();
        }
        let nothing = Record::default();
        let known = suspects.into_iter().map(|it| (it, self.record(it).unwrap_or(&nothing)));
        let outdated = known.filter(|&(entity, record)| *record != read_record(world, entity));
        outdated.map(|(entity, record)| (entity, record.clone())).collect()
    }

    fn suspects(&self, world: &World, found: &Differences) -> Vec<Entity> {
        let mut suspects = self.stale.clone();
        self.watcher.for_each_suspect(world.store(), found, |entity, suspicion| {
            let is_suspect = match suspicion {
                Suspicion::Anything => true,
                Suspicion::Motion => !self.has_same_motion(world, entity),
                Suspicion::IfKnown => self.nodes.contains_key(&entity),
            };
            suspects.extend(is_suspect.then_some(entity));
        });
        // An ancestor often shares a span with something that moves, so its values are compared
        // before a whole level below it is read again.
        let has_changed = |entity: &&Entity| {
            let ancestor = self.nodes.get(entity).filter(|node| node.is_ancestor);
            ancestor.is_some_and(|node| node.link != Some(Link::read(world, **entity)))
        };
        if self.has_ancestors {
            let changed: Vec<Entity> = suspects.iter().filter(has_changed).copied().collect();
            suspects.extend(self.known_descendants(world, changed));
        }
        suspects.sort_unstable();
        suspects.dedup();
        suspects
    }

    fn has_same_motion(&self, world: &World, entity: Entity) -> bool {
        let Some(node) = self.nodes.get(&entity) else { return false };
        let settings = node.record.body.as_ref().map(|body| &body.settings);
        let local = node.link.as_ref().map(|link| link.local.as_ref());
        node.record.fault.is_none()
            && local == Some(component::<LocalTransform>(world, entity))
            && component::<Rigidbody>(world, entity).is_none_or(|now| Some(now) == settings)
    }

    /// The entities below `roots` that the mirror knows, each once.
    pub fn known_descendants(&self, world: &World, roots: Vec<Entity>) -> Vec<Entity> {
        let (mut open, mut found) = (roots, Vec::new());
        let mut visited = FastMap::<Entity, ()>::default();
        while let Some(parent) = open.pop() {
            for child in world.children(parent) {
                let Some(node) = self.nodes.get(&child) else { continue };
                if visited.insert(child, ()).is_none() {
                    found.push(child);
                    open.extend(node.is_ancestor.then_some(child));
                }
            }
        }
        found
    }

    /// Whether some record may depend on this entity's transform.
    pub fn is_ancestor(&self, entity: Entity) -> bool {
        self.nodes.get(&entity).is_some_and(|node| node.is_ancestor)
    }

    /// Notes the entity's link, and starts to watch its ancestors. Call it with each record that has
    /// been read, before [`replace`](Self::replace).
    pub fn relink(&mut self, world: &World, entity: Entity, record: &Record) {
        let node = self.nodes.entry(entity).or_default();
        node.is_ancestor &= world.has::<Children>(entity);
        node.link = (node.is_ancestor || !record.is_empty()).then(|| Link::read(world, entity));
        let mut above = node.link.as_ref().and_then(|link| link.parent);
        while let Some(ancestor) = above {
            self.has_ancestors = true;
            let node = self.nodes.entry(ancestor).or_default();
            if mem::replace(&mut node.is_ancestor, true) {
                break;
            }
            above = node.link.get_or_insert_with(|| Link::read(world, ancestor)).parent;
        }
    }

    /// Reads an entity again, with no regard to what the change means for sleepers.
    pub fn refresh(&mut self, world: &World, entity: Entity) {
        let record = read_record(world, entity);
        self.relink(world, entity, &record);
        self.replace(entity, record);
    }

    /// Takes in what a step has done to a body in a hierarchy.
    ///
    /// Its parts are placed relative to it, so they need no second look unless an ancestor is
    /// stretched. Then their size depends on how the body is turned.
    pub fn refresh_moved(&mut self, world: &World, body: Entity) {
        if self.ancestors(body).next().is_none() {
            if let Some(&local) = component(world, body) {
                self.set_root_transform(body, local);
            }
            return;
        }
        self.refresh(world, body);
        let is_even =
            |it: Entity| world.has::<LocalTransform>(it) && !world.has::<PostTransformMatrix>(it);
        if !self.ancestors(body).all(is_even) || self.body(body).is_none() {
            for part in self.known_descendants(world, vec![body]) {
                self.refresh(world, part);
            }
        }
    }
}
