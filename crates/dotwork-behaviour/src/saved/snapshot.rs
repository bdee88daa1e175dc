//! Game objects in a snapshot or a checksum.
//!
//! The tables that grow with the world are [paged](crate::paged): the objects, each type's column,
//! the timers and the delays. All the rest is small, and is copied whole.

use std::collections::VecDeque;
use std::sync::Arc;

use dotwork_ecs::{BoxError, Capture, Entity, StateEntry, World};
use dotwork_storage::{Encoded, Encoder};

use super::format::RuntimeContents;
use super::{describe, refusals};
use crate::Input;
use crate::paged::{Digest, MapCopy};
use crate::runtime::contacts::Contacts;
use crate::runtime::delays::DelaysCopy;
use crate::runtime::timers::TimersCopy;
use crate::runtime::{
    BehaviourColumnCopy, BehaviourId, BehaviourType, BehaviourTypes, BoxedBehaviour, ObjectRecord,
    PendingRemoval, Prefabs, Runtime, SeniorityEntry, driver, guard,
};

pub(super) struct ObjectsSnapshot {
    kinds: BehaviourTypes,
    /// By kind.
    columns: Vec<BehaviourColumnCopy>,
    objects: MapCopy<Entity, ObjectRecord>,
    timers: TimersCopy,
    delayed: DelaysCopy,
    unstarted: Vec<BehaviourId>,
    doomed: Vec<PendingRemoval>,
    prefabs: Prefabs,
    startups_done: [u32; 2],
    latest_coroutine: u64,
    input: Input,
    /// These three are empty unless it was taken right after a panic.
    was_interrupted: bool,
    unvalidated: VecDeque<BehaviourId>,
    unmarked: VecDeque<Entity>,
}

pub(super) fn take(world: &World) -> Result<Arc<ObjectsSnapshot>, BoxError> {
    let runtime = refusals::ready_for_capture(world)?;
    let copy_column = |(index, kind): (usize, &BehaviourType)| {
        let Some(column) = (kind.column)(world) else { return Ok(BehaviourColumnCopy::default()) };
        column
            .copy()
            .map_err(|row| refusals::unsaved_field(world, index, column, row).unwrap_or_default())
    };
    Ok(Arc::new(ObjectsSnapshot {
        kinds: runtime.kinds.clone(),
        columns: runtime
            .kinds
            .iter()
            .enumerate()
            .map(copy_column)
            .collect::<Result<_, String>>()?,
        objects: (runtime.objects)
            .copy(|entity, object, output| encode_object(entity, object, &runtime.kinds, output)),
        timers: runtime.timers.copy(&runtime.kinds),
        delayed: runtime.delayed.copy(),
        unstarted: runtime.unstarted.clone(),
        doomed: runtime.doomed.clone(),
        prefabs: runtime.prefabs.clone(),
        startups_done: runtime.startups.done,
        latest_coroutine: runtime.coroutines.latest,
        input: world.try_resource().cloned().unwrap_or_default(),
        was_interrupted: runtime.was_interrupted,
        unvalidated: runtime.unvalidated.clone(),
        unmarked: runtime.unmarked.clone(),
    }))
}

/// Writes what a save would hold of an object. Rows and the indices of kinds are not part of that.
fn encode_object(
    entity: Entity,
    object: &ObjectRecord,
    kinds: &[BehaviourType],
    output: &mut Encoder,
) {
    output.write(&(entity, object.is_active_self, object.is_active, object.is_doomed));
    output.write(&(object.next_serial, object.last_transform));
    output.write(&object.name);
    for attached in &object.behaviours {
        output.write_str(kinds[attached.id.kind].name);
        output.write(&(attached.id.serial, attached.progress));
    }
}

/// A snapshot, and for each kind whose column differs from it, the values to put there.
pub(super) struct CheckedSnapshot(
    Arc<ObjectsSnapshot>,
    Vec<(usize, BehaviourColumnCopy, BoxedBehaviour)>,
);

pub(super) fn check(
    world: &World,
    snapshot: Arc<ObjectsSnapshot>,
) -> Result<CheckedSnapshot, BoxError> {
    let mut replacements = Vec::new();
    for (index, kind) in refusals::ready_for_restore(world)?.kinds.iter().enumerate() {
        let Some(column) = (kind.column)(world) else { continue };
        // A type that was first used after the snapshot had no behaviours in it.
        let copy = snapshot.columns.get(index).cloned().unwrap_or_default();
        let values = (column.prepare_restore(&copy))
            .map_err(|why| format!("a `{}` cannot be restored: {why}", kind.name))?;
        replacements.extend(values.map(|values| (index, copy, values)));
    }
    Ok(CheckedSnapshot(snapshot, replacements))
}

pub(super) fn apply(
    world: &mut World,
    CheckedSnapshot(snapshot, mut replacements): CheckedSnapshot,
) {
    for (kind, copy, values) in &mut replacements {
        (Runtime::of_mut(world).kinds[*kind].column_mut)(world).restore(copy, values);
    }
    world.resource_or_default::<Input>().restore(snapshot.input.clone());

    let (frame, runtime) = (world.time().frame(), Runtime::of_mut(world));
    runtime.objects.restore(&snapshot.objects, |entity, _, _| runtime.names.note_change(entity));
    runtime.names.note_snapshot_restored();
    runtime.kinds.restore(snapshot.kinds.seniority());
    runtime.timers.restore(&snapshot.timers);
    runtime.delayed.restore(&snapshot.delayed);
    runtime.unstarted.clone_from(&snapshot.unstarted);
    runtime.doomed.clone_from(&snapshot.doomed);
    runtime.prefabs.clone_from(&snapshot.prefabs);
    runtime.startups.done = snapshot.startups_done;
    runtime.was_interrupted = snapshot.was_interrupted;
    runtime.unvalidated.clone_from(&snapshot.unvalidated);
    runtime.unmarked.clone_from(&snapshot.unmarked);
    runtime.contacts = Contacts::default();
    runtime.losses += 1;
    runtime.coroutines.stop_all_but_cosmetics();
    runtime.coroutines.latest = snapshot.latest_coroutine;
    runtime.cosmetics.note_restore(frame, &mut runtime.coroutines);
    driver::stop_orphans(runtime, runtime.coroutines.owned_cosmetics());
    // The list now holds the old values. A destructor can panic, so they go last.
    guard::interruptible(world, |_| drop(replacements));
    driver::drop_stopped(world);
}

impl ObjectsSnapshot {
    /// Whether it is that of a world whose game has never used objects or input.
    fn is_blank(&self) -> bool {
        self.objects.is_empty()
            && self.delayed.waiting.is_empty()
            && self.prefabs.is_empty()
            && self.kinds.is_as_listed()
            && (self.startups_done, self.latest_coroutine, self.timers.latest) == ([0; 2], 0, 0)
            && Encoded::of(&self.input) == Encoded::of(&Input::default())
    }
}

impl Capture for ObjectsSnapshot {
    fn digest(&self) -> Option<u64> {
        if self.is_blank() {
            return None;
        }
        let mut output = Encoder::appending_to(Vec::with_capacity(512));
        for senior in self.kinds.seniority() {
            output.write_str(self.kinds.name_of(senior));
            output.write(&match *senior {
                SeniorityEntry::Known(kind) => self.columns[kind].pages.digest(),
                SeniorityEntry::Unknown(_) => Digest::EMPTY.value(),
            });
        }
        let pending = self.timers.pending.digest();
        output.write(&[self.objects.digest(), pending, self.delayed.waiting.digest()]);
        output.write(&(self.startups_done, self.latest_coroutine, self.timers.latest));
        output.write_len(self.doomed.len());
        for &doomed in &self.doomed {
            output.write(&match doomed {
                PendingRemoval::Object(entity) => (entity, None),
                PendingRemoval::Behaviour(id) => (id.entity, Some(id.serial)),
            });
        }
        // The files' paths are left out, since each peer may have the game in another folder.
        let mut templates: Vec<&Vec<Entity>> = self.prefabs.values().collect();
        templates.sort_unstable();
        templates.into_iter().for_each(|entities| output.write(entities));
        output.write(&self.input);
        Some(Digest::of_records(output.bytes(), &[output.bytes().len()]).value())
    }

    fn describe(&self) -> Vec<StateEntry> {
        let columns = self.kinds.iter().zip(&self.columns);
        let contents = RuntimeContents {
            kinds: &self.kinds,
            behaviours: columns.map(|(kind, column)| (kind.unpack)(column)).collect(),
            objects: self.objects.iter().flatten().map(|(entity, it)| (*entity, it)).collect(),
            doomed: &self.doomed,
            delayed: self.delayed.waiting.iter().flatten().map(|&(_, delay)| delay).collect(),
            timers: self
                .timers
                .pending
                .iter()
                .flatten()
                .map(|(number, it)| (*number, it))
                .collect(),
            prefabs: &self.prefabs,
            startups_done: self.startups_done,
            latest_coroutine: self.latest_coroutine,
            latest_timer: self.timers.latest,
            input: self.input.clone(),
        };
        contents.into_records().map(describe::entries).unwrap_or_default()
    }
}
