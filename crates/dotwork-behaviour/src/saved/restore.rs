//! Restoring, in two steps: all that can fail, and then all that changes the world.

use std::collections::{BTreeMap, HashSet};

use dotwork_authoring::{Data as Form, FieldKind, FilePath, Value};
use dotwork_ecs::{BoxError, Entity, World};

use super::{Saved, SavedBehaviour, values};
use crate::contact::Contacts;
use crate::runtime::{
    Attached, Doomed, Id, Object, Progress, Runtime, Unplaced, liveness, recovery,
};
use crate::{Input, coroutine};

/// A state whose types are all known, and whose behaviours have been read.
pub(super) struct Checked {
    saved: Saved,
    seniority: Vec<usize>,
    behaviours: Vec<(Id, u32, Progress, Unplaced)>,
}

pub(super) fn check(world: &World, saved: Option<Saved>) -> Result<Checked, BoxError> {
    let mut saved = saved.unwrap_or_default();
    let Some(runtime) = Runtime::of(world) else {
        return Err("the world has no game objects".into());
    };
    if runtime.calls > 0 {
        return Err("a behaviour's code is running; restore from the host or from a system".into());
    }
    let objects: BTreeMap<u64, bool> =
        saved.objects.iter().map(|it| (it.entity, it.is_doomed)).collect();
    let (mut seniority, mut behaviours, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for saved_type in saved.types.drain(..) {
        let (name, kinds) = (saved_type.name.as_str(), &runtime.kinds);
        let renamed = || kinds.iter().position(|kind| kind.former_names.contains(&name));
        let Some(kind) = kinds.iter().position(|kind| kind.name == name).or_else(renamed) else {
            if saved_type.behaviours.is_empty() {
                continue;
            }
            return Err(format!("the behaviour `{name}` is not known; add it to `Behaviours` and install those first").into());
        };
        if !seniority.contains(&kind) {
            seniority.push(kind);
        }
        for SavedBehaviour { entity, place, serial, progress, fields } in saved_type.behaviours {
            let refuse = |why: String| format!("a saved `{name}` cannot be restored: {why}");
            let id = Id { entity: Entity::from_bits(entity), kind, serial };
            if id.entity.is_null() || !objects.contains_key(&entity) || !seen.insert(id) {
                return Err(refuse("its record is damaged".to_owned()).into());
            }
            let mut fields = values::unflatten(&mut fields.into_iter(), 0).map_err(refuse)?;
            drop_removed_fields(&mut fields, (kinds[kind].field_kind)());
            let value = (kinds[kind].from_value)(&fields).map_err(|it| refuse(it.to_string()))?;
            let is_doomed = progress.is_doomed || objects[&entity];
            behaviours.push((id, place, Progress { is_doomed, ..progress }, value));
        }
    }
    Ok(Checked { saved, seniority, behaviours })
}

/// Takes out the fields that the type no longer has, as migration does for components.
fn drop_removed_fields(value: &mut Value, kind: FieldKind) {
    match (&mut value.data, kind) {
        (Form::Table(entries), FieldKind::Struct(fields)) => entries.retain_mut(|entry| {
            let is_named = |name: &&str| dotwork_authoring::names_match(name, &entry.key);
            let field =
                fields.iter().find(|it| is_named(&it.name) || it.former_names.iter().any(is_named));
            field
                .map(|field| drop_removed_fields(&mut entry.value, field.field_type.kind()))
                .is_some()
        }),
        (Form::List(items), FieldKind::List(element) | FieldKind::Array(element, _)) => {
            items.iter_mut().for_each(|item| drop_removed_fields(item, element.kind()));
        }
        (Form::Table(_) | Form::List(_), FieldKind::Option(inner)) => {
            drop_removed_fields(value, inner.kind())
        }
        _ => {}
    }
}

pub(super) fn apply(world: &mut World, Checked { saved, mut seniority, behaviours }: Checked) {
    let kinds = Runtime::of_mut(world).kinds.clone();
    // A destructor can panic, so the old values are kept until all the new ones are in place.
    let old: Vec<Unplaced> = kinds.iter().map(|it| (it.column_mut)(world).take_all()).collect();
    let mut attached: Vec<(u32, Attached)> = Vec::new();
    for (id, place, progress, value) in behaviours {
        let row = (kinds[id.kind].column_mut)(world).push(id, value);
        attached.push((place, Attached { id, row, progress, is_queued: false }));
    }
    attached.sort_by_key(|&(place, _)| place);
    world.resource_or_default::<Input>().restore(saved.input);

    let runtime = Runtime::of_mut(world);
    runtime.objects.clear();
    for saved in saved.objects {
        let object = Object {
            name: saved.name,
            is_doomed: saved.is_doomed,
            next_serial: saved.next_serial,
            last_transform: saved.last_transform.unwrap_or_default(),
            ..Object::new(saved.is_active_self, saved.is_active)
        };
        runtime.objects.insert(Entity::from_bits(saved.entity), object);
    }
    for &(_, attached) in &attached {
        let object = runtime.objects.get_mut(&attached.id.entity).expect("`check` found it");
        object.behaviours.push(attached);
        // The state may have been captured right after a panic.
        runtime.was_interrupted |= liveness::is_unsettled(object, attached.progress);
    }
    let doomed = saved.doomed.into_iter().filter_map(|(bits, place)| {
        let entity = Entity::from_bits(bits);
        let object = runtime.objects.get(&entity)?;
        match place {
            None => Some(Doomed::Object(entity)),
            Some(place) => object.ids().nth(place as usize).map(Doomed::Behaviour),
        }
    });
    runtime.doomed = doomed.collect();
    runtime.delayed =
        saved.delayed.into_iter().map(|(bits, due)| (Entity::from_bits(bits), due)).collect();
    let entities = |all: Vec<u64>| all.into_iter().map(Entity::from_bits).collect();
    runtime.prefabs = saved
        .prefabs
        .into_iter()
        .map(|(file, all)| (FilePath::new(&file), entities(all)))
        .collect();
    runtime.seniority.retain(|kind| !seniority.contains(kind));
    seniority.append(&mut runtime.seniority);
    runtime.seniority = seniority;
    runtime.sort_kinds();
    runtime.startups.done = saved.startups_done;
    runtime.coroutines.stop_all();
    runtime.coroutines.latest = saved.latest_coroutine;
    runtime.contacts = Contacts::default();
    runtime.unstarted.clear();
    runtime.unvalidated.clear();
    runtime.unmarked.clear();
    runtime.names.clear();
    attached.iter().for_each(|(_, attached)| liveness::note(world, attached.id));
    recovery::interruptible(world, |_| drop(old));
    coroutine::drop_stopped(world);
}
