//! Brings the slices of a gradual load into the world, as many in a frame as its budget allows.
//!
//! A load's progress is kept in its request, which saves and snapshots hold. A hook may save, load
//! or unload anything, so the request is brought up to date before any hook runs, and is looked up
//! again afterwards.

use std::sync::Arc;

use dotwork_ecs::{LoadRules, Loaded, World};
use dotwork_storage::{Entity, OrderedSet};

use super::ledger::{GradualLoad, LoadRequest, SceneInstance, SectionProgress};
use super::options::Arrival;
use super::queue::{BackgroundRead, LoadTicket};
use super::requests::start_reading;
use super::slices::{Slice, SlicedScene, SlicedSection};
use super::staging::changed_file;
use super::streamer::{Streamer, is_standing};
use super::unload;
use crate::baked::StoredReference;
use crate::{SceneError, SceneMember};

/// How many entities gradual loads and unloads have created and destroyed in this frame.
#[derive(Default)]
pub(super) struct BudgetSpent(pub usize);

impl BudgetSpent {
    /// Whether `entities` more fit in `budget`. The first slice of a frame is always allowed, or
    /// else one that is larger than the budget and cannot be divided would never arrive.
    fn allows(&self, entities: u32, budget: u32) -> bool {
        self.0 == 0 || self.0 + entities as usize <= budget as usize
    }
}

/// Completes the gradual loads of `scene` that have begun, with the subscenes that they bring.
pub(super) fn finish(world: &mut World, scene: Entity) -> Result<(), SceneError> {
    loop {
        let has_begun = |(_, request): &(LoadTicket, &LoadRequest)| {
            request.gradual.is_some() && request.arrival == Arrival::AfterFrames(0)
        };
        let queue = &Streamer::of(world).queue;
        // A load that is in the middle of a section goes first, since the scene's other loads wait
        // for it.
        let in_section =
            queue.within(scene).find(|(_, request)| request.partial_section().is_some());
        let Some((ticket, _)) = in_section.or(queue.within(scene).find(has_begun)) else {
            return Ok(());
        };
        advance(world, ticket, None)?;
    }
}

/// Continues a gradual load that is due, as far as `spent` allows or, if that is `None`, to its
/// end. A load that fails is removed, together with what had arrived of its unfinished section.
pub(super) fn advance(
    world: &mut World,
    ticket: LoadTicket,
    mut spent: Option<&mut BudgetSpent>,
) -> Result<(), SceneError> {
    let mut run = || {
        while step(world, ticket, spent.as_deref_mut())? {}
        Ok(())
    };
    run().inspect_err(|error| {
        let Some(load) = Streamer::of(world).queue.remove(ticket) else { return };
        Streamer::of(world).note_failure(load.request.scene, error);
        if let Some(section) = load.request.partial_section() {
            unload::remains(world, load.request.scene, section);
        }
    })
}

/// The slices of a load. This waits for the background task if it has not finished.
fn slices_of(world: &mut World, ticket: LoadTicket) -> Result<Arc<SlicedScene>, SceneError> {
    start_reading(world, ticket);
    let load = Streamer::of(world).queue.get_mut(ticket).expect("the load was just seen");
    let sliced = match load.reading.take() {
        Some(BackgroundRead::Slicing(task)) => task.complete()?,
        Some(BackgroundRead::Sliced(sliced)) => sliced,
        _ => unreachable!("a gradual load is read in slices"),
    };
    load.reading = Some(BackgroundRead::Sliced(sliced.clone()));
    Ok(sliced)
}

/// Brings in one slice, and gives whether to go on.
fn step(
    world: &mut World,
    ticket: LoadTicket,
    spent: Option<&mut BudgetSpent>,
) -> Result<bool, SceneError> {
    let Some(load) = Streamer::of(world).queue.get_mut(ticket) else { return Ok(false) };
    load.request.arrival = Arrival::AfterFrames(0);
    let (scene, is_in_section) = (load.request.scene, load.request.partial_section().is_some());
    if !is_standing(world, scene) || !Streamer::of(world).instances.contains_key(&scene) {
        // If its scene entity has been destroyed, the next frame unloads what has arrived.
        Streamer::of(world).queue.remove(ticket);
        return Ok(false);
    }
    if !is_in_section && Streamer::of(world).departures.concern(scene) {
        return Ok(spent.is_none() && unload::finish(world, scene));
    }
    let sliced = slices_of(world, ticket)?;
    let queue = &Streamer::of(world).queue;
    if !is_in_section && queue.of(scene).any(|(_, other)| other.partial_section().is_some()) {
        return Ok(false);
    }
    let (request, instance) = state_of(world, ticket);
    if (is_in_section || !instance.loaded.is_empty())
        && !instance.accepts(sliced.checksum, sliced.outline, &sliced.all_sections)
    {
        return Err(changed_file(&sliced.address));
    }
    let is_next = |section: &&SlicedSection| match request.partial_section() {
        Some(partial) => section.number == partial,
        None => {
            ![&instance.loaded, &request.cancelled].iter().any(|it| it.contains(&section.number))
        }
    };
    let Some(section) = sliced.sections.iter().find(is_next) else {
        end(world, ticket);
        return Ok(false);
    };
    let GradualLoad { budget, progress, .. } = gradual_of(request);
    let slice = match &*progress {
        Some(progress) if progress.layout != section.layout => None,
        progress => section.slices.get(progress.as_ref().map_or(0, |it| it.slices as usize)),
    };
    let Some(slice) = slice else {
        // The load comes from a save, and the program that wrote it cut the section into other
        // slices, because it knew other types. What has arrived is destroyed, and the section
        // starts again.
        *progress = None;
        unload::remains(world, scene, section.number);
        return Ok(true);
    };
    if let Some(spent) = spent {
        if !spent.allows(slice.entities, *budget) {
            return Ok(false);
        }
        spent.0 += slice.entities as usize;
    }
    let created = hand_over(world, ticket, &sliced, section, slice)
        .map_err(|error| error.in_file(&sliced.address))?;
    LoadRules::prepare_all(world, None);
    world.finish_load(Loaded::Scene(&created));
    world.run_add_hooks(&created);
    Ok(true)
}

/// Takes a finished load out of the queue. A world that rolls back keeps the slices for a while,
/// since a rollback may resume the load.
fn end(world: &mut World, ticket: LoadTicket) {
    let (frame, may_roll_back) = (world.time().frame(), world.restore_count() > 0);
    let queue = &mut Streamer::of(world).queue;
    if may_roll_back { queue.retire(ticket, frame) } else { _ = queue.remove(ticket) }
}

/// Moves a slice into the world and records that. It gives the entities, whose hooks have not run.
fn hand_over(
    world: &mut World,
    ticket: LoadTicket,
    sliced: &SlicedScene,
    section: &SlicedSection,
    slice: &Slice,
) -> Result<Vec<Entity>, SceneError> {
    let mut store = slice.decode()?;
    world.store_mut().agree_on_types(&mut store)?;
    Streamer::of(world).assets.add_file(&sliced.address.file, sliced.checksum, &sliced.assets);
    let (request, instance) = state_of(world, ticket);
    instance.outline = sliced.outline;
    let (scene, anchors) = (request.scene, instance.anchors.clone());
    (instance.address, instance.checksum) = (sliced.address.clone(), sliced.checksum);
    instance.all_sections.clone_from(&sliced.all_sections);
    let progress = gradual_of(request).progress.get_or_insert(SectionProgress {
        section: section.number,
        layout: section.layout,
        slices: 0,
        exports: Vec::new(),
    });
    progress.slices += 1;
    let is_last = progress.slices as usize == section.slices.len();
    let mut exports = std::mem::take(&mut progress.exports);

    let member = store.share(SceneMember::new(scene, section.number));
    store.set_shared_on_chunks(&store.chunks_in_order(), &member)?;
    let outside = |reference: Entity| Slice::resolve(reference, &exports, &anchors);
    let moved = world.store_mut().move_all_from(&mut store, &outside)?;
    let created: Vec<Entity> =
        (0..slice.entities).map(|row| moved.get(StoredReference::Own(row).encode())).collect();
    exports.extend(slice.exports.iter().map(|&row| created[row as usize]));

    let progress = &mut gradual_of(state_of(world, ticket).0).progress;
    if is_last {
        *progress = None;
        complete(world, ticket, section, &exports);
    } else if let Some(progress) = progress {
        progress.exports = exports;
    }
    Ok(created)
}

/// The request and the instance of a load that is known to be under way.
fn state_of(world: &mut World, ticket: LoadTicket) -> (&mut LoadRequest, &mut SceneInstance) {
    let Streamer { queue, instances, .. } = Streamer::of(world);
    let request = &mut queue.get_mut(ticket).expect("no hook has run since it was seen").request;
    let instance = instances.get_mut(&request.scene).expect("no hook has run since it was seen");
    (request, instance)
}

fn gradual_of(request: &mut LoadRequest) -> &mut GradualLoad {
    request.gradual.as_mut().expect("the load is gradual")
}

/// Records that a section has arrived, and asks for the subscenes that load with it.
fn complete(world: &mut World, ticket: LoadTicket, section: &SlicedSection, exports: &[Entity]) {
    let export = |index: usize| exports.get(index).copied().unwrap_or_default();
    let (request, instance) = state_of(world, ticket);
    instance.loaded.insert(section.number);
    if section.number == 0 {
        instance.anchors = section.anchors.iter().copied().map(export).collect();
    }
    let (scene, checksum, outer) = (request.scene, instance.checksum, request.scenes().collect());
    let gradual = GradualLoad { budget: gradual_of(request).budget, outer, progress: None };
    Streamer::of(world).blobs.add(scene, section.number, checksum, section.blobs.clone());
    world.store_mut().release_spare_blocks();

    for (holder, order, sliced) in &section.subscenes {
        let scene = export(*holder);
        if is_standing(world, scene) && !Streamer::of(world).instances.contains_key(&scene) {
            let streamer = Streamer::of(world);
            streamer.add_instance(
                scene,
                SceneInstance::new(order.address.clone(), order.offset, false),
            );
            let inner = LoadRequest {
                scene,
                order: order.clone(),
                arrival: Arrival::AfterFrames(0),
                cancelled: OrderedSet::new(),
                gradual: Some(gradual.clone()),
            };
            streamer.queue.push(inner, Some(BackgroundRead::Sliced(sliced.clone())));
        }
    }
}
