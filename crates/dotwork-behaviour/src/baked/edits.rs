//! Carries a change to an object's baked components over to its running behaviours.
//!
//! Only what differs from the components that it was last given is set, so the rest of a behaviour's
//! state survives a live edit, as the rest of an entity's does.

use dotwork_authoring::{SourceData as Form, SourceValue};
use dotwork_ecs::{Buffer, Entity, HookContext, World};
use dotwork_transform::Hierarchy;

use super::unpack::{Unpacker, kind_of, offer_prefabs, types_of};
use crate::runtime::baked::{BakedBehaviour, BakedGameObject, Edited, TemplatePart, Unpacked};
use crate::runtime::{self, BehaviourId, LifecycleCall, Runtime, destroy, guard, liveness};

pub(crate) fn add_hooks(world: &mut World) {
    world.register::<TemplatePart>();
    world.on_set::<BakedGameObject>(note_edit);
    world.on_set::<Buffer<BakedBehaviour>>(note_edit);
    world.on_remove::<Buffer<BakedBehaviour>>(note_edit);
}

fn note_edit(hook: &mut HookContext<'_>, entity: Entity) {
    fn mark(world: &mut World, entity: Entity, _: Entity) {
        if world.has::<Unpacked>(entity) && world.has::<runtime::Marker>(entity) {
            _ = world.add(entity, Edited);
        }
    }

    if hook.has::<Unpacked>(entity) {
        hook.repair(mark, entity, Entity::NULL);
    }
}

pub(super) fn follow(world: &mut World, entity: Entity) {
    world.remove::<Edited>(entity);
    let is_running = |_: &&Unpacked| runtime::is_alive(world, entity);
    let Some(old) = runtime::optional(world, entity).filter(is_running).cloned() else { return };
    let object = runtime::optional(world, entity).cloned().unwrap_or(old.object.clone());
    let baked = runtime::baked_behaviours(world, entity).to_vec();
    let is_same =
        |a: &BakedBehaviour, b: &BakedBehaviour| a.type_name == b.type_name && a.index == b.index;
    let id_of = |world: &World, (baked, serial): &(BakedBehaviour, Option<u32>)| {
        Some(BehaviourId { entity, kind: kind_of(world, baked)?.0, serial: (*serial)? })
    };

    // First all that calls no callback.
    let (mut unpacker, mut coming) = (Unpacker::default(), types_of(world, &baked));
    let (mut added, mut switched, mut validated) = (Vec::new(), Vec::new(), Vec::new());
    let mut behaviours = Vec::new();
    guard::interruptible(world, |world| {
        for new in &baked {
            let before = old.behaviours.iter().find(|(before, _)| is_same(before, new));
            let serial = match before.and_then(|before| Some((&before.0, id_of(world, before)?))) {
                Some((before, id)) => {
                    switched.extend(
                        (before.is_enabled != new.is_enabled).then_some((id, new.is_enabled)),
                    );
                    match set_fields(world, id, [before, new], &mut unpacker) {
                        Ok(has_changed) => validated.extend(has_changed.then_some(id)),
                        Err(why) => unpacker.fail(world, entity, new, &why),
                    }
                    Some(id.serial)
                }
                None => unpacker.attach(world, entity, new, &mut coming, &mut added),
            };
            behaviours.push((new.clone(), serial));
        }
    });
    _ = world.add(entity, Unpacked { object: object.clone(), behaviours });
    unpacker.report_failures(world);

    for before in old.behaviours.iter().filter(|(it, _)| !baked.iter().any(|new| is_same(it, new)))
    {
        id_of(world, before).into_iter().for_each(|id| destroy::doom_behaviour(world, id));
    }
    follow_flags(world, entity, &old.object, &object);
    switched.into_iter().for_each(|(id, is_enabled)| liveness::set_enabled(world, id, is_enabled));
    for id in validated {
        liveness::notify(world, id, LifecycleCall::Validate);
    }
    liveness::wake_and_validate(world, added.clone(), &added);
}

/// Sets the fields that differ between two bakes of a behaviour, and gives whether there were any.
fn set_fields(
    world: &mut World,
    id: BehaviourId,
    [old, new]: [&BakedBehaviour; 2],
    unpacker: &mut Unpacker,
) -> Result<bool, String> {
    let standing = Runtime::of_mut(world).find(id).filter(|(_, it)| !it.progress.is_doomed);
    let Some(row) = standing.map(|(_, attached)| attached.row).filter(|_| old != new) else {
        return Ok(false);
    };
    offer_prefabs(world, new);
    let ((.., before), (_, kind, after)) = (unpacker.read(world, old)?, unpacker.read(world, new)?);
    let fields = after.as_table().unwrap_or_default().iter();
    let changed: Vec<_> =
        fields.filter(|it| before.get(&it.key) != Some(&it.value)).cloned().collect();
    if changed.is_empty() {
        return Ok(false);
    }
    let edited = (kind.column_mut)(world).edit(row, &SourceValue::from(Form::Table(changed)));
    edited.unwrap_or(Ok(())).map(|()| true).map_err(|error| error.to_string())
}

fn follow_flags(world: &mut World, entity: Entity, old: &BakedGameObject, new: &BakedGameObject) {
    // If the ancestor that is inactive has no entity, the object's own flag must stand for it.
    let has_parent = world.parent(entity).is_some();
    let own_flag = |it: &BakedGameObject| if has_parent { it.is_active_self } else { it.is_active };
    if own_flag(old) != own_flag(new) {
        let record = Runtime::of_mut(world).objects.get_mut(&entity);
        record.into_iter().for_each(|record| record.is_active_self = own_flag(new));
    }
    liveness::refresh(world, entity);
    // The patch has added or removed `Disabled` by the scene's flags, which the game may overrule.
    liveness::mark(world, entity);
}
