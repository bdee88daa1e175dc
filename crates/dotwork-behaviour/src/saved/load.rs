//! Loading a save, in two steps: all that can fail, and then all that changes the world.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use dotwork_authoring::FilePath;
use dotwork_ecs::{BoxError, Entity, World};

use super::format::{SavedBehaviour, SavedRuntime, SavedTimer};
use super::refusals;
use crate::Input;
use crate::paged::PagedMap;
use crate::runtime::contacts::Contacts;
use crate::runtime::timers::{PendingTimer, Timers};
use crate::runtime::{
    self, AttachedBehaviour, BehaviourId, BehaviourType, BoxedBehaviour, LifecycleState,
    ObjectRecord, PendingRemoval, Runtime, SeniorityEntry, driver, guard, liveness,
};
use crate::tokens::{TokenCodec, drop_removed_fields};

/// No game starts this many timers or coroutines, and a count that is higher could overflow.
const MOST_STARTS: u64 = 1 << 62;

/// A state whose types are all known, and whose behaviours have been read.
pub(super) struct CheckedSave {
    saved: SavedRuntime,
    seniority: Vec<SeniorityEntry>,
    behaviours: Vec<(BehaviourId, u32, LifecycleState, BoxedBehaviour)>,
    timers: Timers,
}

pub(super) fn check(world: &World, saved: Option<SavedRuntime>) -> Result<CheckedSave, BoxError> {
    let (mut saved, kinds) =
        (saved.unwrap_or_default(), &refusals::ready_for_restore(world)?.kinds);
    if saved.latest_timer.max(saved.latest_coroutine) > MOST_STARTS {
        return Err("its counts of timers and coroutines are damaged".into());
    }
    let objects: BTreeMap<u64, bool> =
        saved.objects.iter().map(|it| (it.entity, it.is_doomed)).collect();
    let (mut seniority, mut behaviours) = (Vec::new(), Vec::new());
    let (mut codec, mut seen, mut ranked) = (TokenCodec::default(), HashSet::new(), HashSet::new());
    for saved_type in saved.types.drain(..) {
        let name = saved_type.name.as_str();
        let Some(kind) = kinds.named(name) else {
            if saved_type.behaviours.is_empty() {
                seniority.push(SeniorityEntry::Unknown(name.into()));
                continue;
            }
            return Err(format!("the behaviour `{name}` is not known; add it to `Behaviours` and install those first").into());
        };
        seniority.extend(ranked.insert(kind).then_some(SeniorityEntry::Known(kind)));
        for SavedBehaviour { entity, place, serial, progress, fields } in saved_type.behaviours {
            let refuse = |why: String| format!("a saved `{name}` cannot be restored: {why}");
            let id = BehaviourId { entity: Entity::from_bits(entity), kind, serial };
            if id.entity.is_null() || !objects.contains_key(&entity) || !seen.insert(id) {
                return Err(refuse("its record is damaged".to_owned()).into());
            }
            let mut fields = codec.unflatten(&fields).map_err(refuse)?;
            drop_removed_fields(&mut fields, (kinds[kind].field_kind)());
            let value = (kinds[kind].from_value)(&fields).map_err(|it| refuse(it.to_string()))?;
            let is_doomed = progress.is_doomed || objects[&entity];
            behaviours.push((id, place, LifecycleState { is_doomed, ..progress }, value));
        }
    }
    let standing = behaviours.iter().filter(|(_, _, progress, _)| !progress.is_doomed);
    let owners: HashMap<(u64, u32), BehaviourId> =
        standing.map(|&(id, place, ..)| ((id.entity.to_bits(), place), id)).collect();
    let mut timers = Timers::default();
    for timer in &saved.timers {
        let is_in_order = timer.number > timers.latest && timer.number <= saved.latest_timer;
        let owner = owners.get(&(timer.entity, timer.place)).filter(|_| is_in_order);
        let &owner = owner.ok_or_else(|| format!("the timer `{}` is damaged", timer.name))?;
        timers.insert(timer.number, read_timer(timer, owner, &kinds[owner.kind], &mut codec)?);
        timers.latest = timer.number;
    }
    timers.latest = saved.latest_timer;
    Ok(CheckedSave { saved, seniority, behaviours, timers })
}

fn read_timer(
    saved: &SavedTimer,
    owner: BehaviourId,
    kind: &BehaviourType,
    codec: &mut TokenCodec,
) -> Result<PendingTimer, String> {
    let (name, listed) = (saved.name.as_str(), (0..).map_while(kind.timer).enumerate());
    let refuse = |why: String| {
        format!("the timer `{name}` of a saved `{}` cannot be restored: {why}", kind.name)
    };
    let renamed = || listed.clone().find(|(_, timer)| timer.former_names.contains(&name));
    let Some((method, timer)) =
        listed.clone().find(|(_, timer)| timer.name == name).or_else(renamed)
    else {
        return Err(refuse(
            "it is not in `TIMERS`; add it, or give another that former name".into(),
        ));
    };
    let mut value = codec.unflatten(&saved.value).map_err(refuse)?;
    drop_removed_fields(&mut value, (timer.field_kind)());
    let value = Arc::new((timer.pack)(&value).map_err(|error| refuse(error.to_string()))?);
    let &SavedTimer { is_real_time, due, interval, frame, .. } = saved;
    Ok(PendingTimer { owner, method, is_real_time, due, interval, frame, value })
}

pub(super) fn apply(
    world: &mut World,
    CheckedSave { saved, seniority, behaviours, timers }: CheckedSave,
) {
    let kinds = Runtime::of_mut(world).kinds.clone();
    // A destructor can panic, so the old values are kept until all the new ones are in place.
    let old: Vec<BoxedBehaviour> =
        kinds.iter().map(|it| (it.column_mut)(world).take_all()).collect();
    let mut attached: Vec<(u32, AttachedBehaviour)> = Vec::new();
    for (id, place, progress, value) in behaviours {
        let row = (kinds[id.kind].column_mut)(world).push(id, value);
        attached.push((place, AttachedBehaviour { id, row, progress, is_queued: false }));
    }
    attached.sort_by_key(|&(place, _)| place);
    world.resource_or_default::<Input>().restore(saved.input);
    if !saved.objects.is_empty() {
        runtime::watch_names(world);
    }

    let runtime = Runtime::of_mut(world);
    runtime.objects = PagedMap::default();
    for saved in saved.objects {
        let object = ObjectRecord {
            name: saved.name,
            is_doomed: saved.is_doomed,
            next_serial: saved.next_serial,
            last_transform: saved.last_transform.unwrap_or_default(),
            ..ObjectRecord::new(saved.is_active_self, saved.is_active)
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
            None => Some(PendingRemoval::Object(entity)),
            Some(place) => object.ids().nth(place as usize).map(PendingRemoval::Behaviour),
        }
    });
    runtime.doomed = doomed.collect();
    runtime.delayed =
        saved.delayed.into_iter().map(|(bits, due)| (Entity::from_bits(bits), due)).collect();
    let entities = |all: Vec<u64>| all.into_iter().map(Entity::from_bits).collect();
    let prefabs =
        saved.prefabs.into_iter().map(|(file, all)| (FilePath::new(&file), entities(all)));
    runtime.prefabs = Arc::new(prefabs.collect());
    runtime.timers = timers;
    runtime.kinds.restore(&seniority);
    runtime.startups.done = saved.startups_done;
    runtime.coroutines.stop_all();
    runtime.coroutines.latest = saved.latest_coroutine;
    runtime.cosmetics.clear();
    runtime.contacts = Contacts::default();
    runtime.unstarted.clear();
    runtime.unvalidated.clear();
    runtime.unmarked.clear();
    runtime.names.clear();
    attached.iter().for_each(|(_, attached)| liveness::note(world, attached.id));
    guard::interruptible(world, |_| drop(old));
    driver::drop_stopped(world);
}
