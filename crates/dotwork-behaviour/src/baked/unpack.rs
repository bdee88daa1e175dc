//! Makes behaviours from their baked data, and puts them on their objects. It calls no callback.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use dotwork_authoring::{FilePath, ObjectRef, SourceValue};
use dotwork_ecs::{Entity, World};

use crate::GameObject;
use crate::runtime::baked::{BakedBehaviour, BakedGameObject, Unpacked};
use crate::runtime::{self, BehaviourId, BehaviourType, Marker, Runtime, attach};
use crate::tokens::{TokenCodec, drop_removed_fields};

#[derive(Default)]
pub(super) struct Unpacker {
    codec: TokenCodec,
    /// By type: the first failure, and how many there were. A scene may have thousands alike.
    failures: BTreeMap<Arc<str>, (String, usize)>,
}

impl Unpacker {
    /// Makes a game object of a baked one, and lists its new behaviours in `added`. It gives `None`
    /// and does nothing unless the entity is waiting for that.
    pub fn unpack(
        &mut self,
        world: &mut World,
        entity: Entity,
        added: &mut Vec<BehaviourId>,
    ) -> Option<BakedGameObject> {
        let is_waiting = |_: &&BakedGameObject| !world.has::<Unpacked>(entity);
        let object = runtime::optional(world, entity).filter(is_waiting)?.clone();
        let baked = runtime::baked_behaviours(world, entity).to_vec();
        // This comes first, so that a panic below does not have the behaviours made twice.
        world
            .add(entity, (Marker, Unpacked { object: object.clone(), behaviours: Vec::new() }))
            .ok()?;
        let record = runtime::adopt(world, entity)?;
        record.next_serial = record.next_serial.max(baked.len() as u32);
        attach::ensure_transform(world, entity);
        let mut coming = types_of(world, &baked);
        let behaviours = baked.into_iter().map(|behaviour| {
            let serial = self.attach(world, entity, &behaviour, &mut coming, added);
            (behaviour, serial)
        });
        let behaviours = behaviours.collect();
        world.get_mut::<Unpacked>(entity).ok()?.behaviours = behaviours;
        Some(object)
    }

    /// Puts one behaviour on an object, after whatever it requires, and gives its serial number.
    pub fn attach(
        &mut self,
        world: &mut World,
        entity: Entity,
        baked: &BakedBehaviour,
        coming: &mut Vec<TypeId>,
        added: &mut Vec<BehaviourId>,
    ) -> Option<u32> {
        let made = self.read(world, baked).and_then(|(index, kind, fields)| {
            Ok((index, kind, (kind.from_value)(&fields).map_err(|error| error.to_string())?))
        });
        let (index, kind, value) =
            made.map_err(|why| self.fail(world, entity, baked, &why)).ok()?;
        offer_prefabs(world, baked);
        attach::add_required(world, entity, kind, coming, added);
        let object = Runtime::of_mut(world).objects.get_mut(&entity)?;
        // References lead to the number that it was baked with. Only a behaviour that the game has
        // added since can have taken that.
        let mut id = BehaviourId { entity, kind: index, serial: baked.index };
        if object.ids().any(|taken| taken == id) {
            id.serial = object.next_serial;
        }
        object.next_serial = object.next_serial.max(id.serial.saturating_add(1));
        attach::place(world, id, value, baked.is_enabled);
        added.push(id);
        Some(id.serial)
    }

    /// The index and the kind of a behaviour's type, and its fields with their references resolved.
    pub fn read(
        &mut self,
        world: &World,
        baked: &BakedBehaviour,
    ) -> Result<(usize, BehaviourType, SourceValue), String> {
        let (index, kind) = kind_of(world, baked)
            .ok_or("the type is not known; add it to `Behaviours` and install those")?;
        let mut fields = self.codec.unflatten(&baked.fields)?;
        drop_removed_fields(&mut fields, (kind.field_kind)());
        fields.map_references(|reference: ObjectRef| {
            let place = reference.live().and_then(|place| usize::try_from(place).ok());
            let target = place.and_then(|place| baked.targets.get(place));
            target.map_or(ObjectRef::None, |&entity| GameObject::from(entity).into())
        });
        Ok((index, kind, fields))
    }

    pub fn fail(&mut self, world: &World, entity: Entity, baked: &BakedBehaviour, why: &str) {
        let first = || {
            let (name, object) = (&baked.type_name, runtime::label(world, entity));
            (format!("the baked `{name}` on {object} cannot be read: {why}"), 0)
        };
        self.failures.entry(baked.type_name.clone()).or_insert_with(first).1 += 1;
    }

    /// Has the frame report what could not be read. The objects go on without those behaviours.
    pub fn report_failures(self, world: &mut World) {
        for (name, (first, count)) in self.failures {
            let others =
                if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() };
            world.report_error(&name, format!("{first}{others}"));
        }
    }
}

/// A type that only an abandoned future has used does not count, since no peer would know it.
pub(super) fn kind_of(world: &World, baked: &BakedBehaviour) -> Option<(usize, BehaviourType)> {
    let kinds = &Runtime::of(world)?.kinds;
    let index = kinds.named(&baked.type_name).filter(|&index| kinds.is_ranked(index))?;
    Some((index, kinds[index]))
}

/// The Rust types of those that are known.
pub(super) fn types_of(world: &World, baked: &[BakedBehaviour]) -> Vec<TypeId> {
    baked.iter().filter_map(|it| kind_of(world, it)).map(|(_, kind)| kind.rust_type).collect()
}

/// Lets code other than the behaviour's own instantiate the prefabs that it names.
pub(super) fn offer_prefabs(world: &mut World, baked: &BakedBehaviour) {
    for prefab in &baked.prefabs {
        let file = FilePath::new(&prefab.file);
        let known = Runtime::of_mut(world).prefabs.get(&file);
        if !known.is_some_and(|known| known.contains(&prefab.root)) {
            // Templates that a scene of game objects has loaded come later, and so are preferred.
            runtime::edit_templates(world, &file, |known| known.insert(0, prefab.root));
        }
    }
}
