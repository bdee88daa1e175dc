//! The system that runs at the start of each frame and carries out the loads and unloads that are due.
//!
//! A load arrives in a frame that was fixed when it was requested, however long the reading took, so
//! that a game plays the same on a slow disk. Only `LoadOptions::when_ready` gives that up.

use dotwork_ecs::{BoxError, Group, IntoSystem, Loaded, World};
use dotwork_storage::Entity;

use super::gradual::BudgetSpent;
use super::ledger::SceneInstance;
use super::options::Arrival;
use super::queue::{BackgroundRead, LoadTicket, PendingLoad};
use super::requests::start_reading;
use super::staging::StagedScene;
use super::streamer::{Streamer, is_standing};
use super::{departures, gradual, merge, unload};
use crate::SceneError;

pub(super) fn add_system(world: &mut World) {
    if !world.has_system(stream_scenes) {
        world.add_system(stream_scenes.in_group(Group::INITIALIZATION).foremost());
    }
}

/// The system: counts down each load's frames, continues the gradual unloads, and then brings in
/// the loads that are due.
fn stream_scenes(world: &mut World) -> Result<(), BoxError> {
    sweep(world);
    let (frame, mut last) = (world.time().frame(), LoadTicket::default());
    Streamer::of(world).queue.forget_ended(frame);
    let has_fixed_arrivals = Streamer::of(world).has_fixed_arrivals;
    while let Some((ticket, load)) = Streamer::of(world).queue.after(last) {
        // The load may be from before arrivals were fixed, or from a save.
        if has_fixed_arrivals {
            load.request.arrival = load.request.arrival.fixed();
        }
        if let Arrival::AfterFrames(frames) = &mut load.request.arrival {
            *frames = frames.saturating_sub(1);
        }
        start_reading(world, ticket);
        last = ticket;
    }

    let (mut spent, mut errors) = (BudgetSpent::default(), Vec::new());
    departures::advance(world, &mut spent);
    // Loads that arrive when they are ready keep their order among themselves, so one that is not
    // ready holds back those after it.
    let (mut last, mut is_any_unready) = (LoadTicket::default(), false);
    while let Some((ticket, PendingLoad { request, reading })) =
        Streamer::of(world).queue.after(last)
    {
        last = ticket;
        let is_due = match request.arrival {
            Arrival::AfterFrames(frames) => frames == 0,
            Arrival::WhenReady => {
                is_any_unready |= !reading.as_ref().is_some_and(BackgroundRead::is_complete);
                !is_any_unready
            }
        };
        errors.extend(match request.gradual {
            _ if !is_due => None,
            Some(_) => gradual::advance(world, ticket, Some(&mut spent)).err(),
            None => arrive(world, ticket).err(),
        });
    }
    errors.into_iter().reduce(SceneError::and).map_or(Ok(()), |error| Err(error.into()))
}

/// Unloads the scenes whose scene entities have been destroyed.
fn sweep(world: &mut World) {
    let scenes = world.resource::<Streamer>().instances.keys().copied();
    let orphans: Vec<Entity> = scenes.filter(|&scene| !is_standing(world, scene)).collect();
    if !orphans.is_empty() {
        unload::scenes(world, &orphans, None);
    }
}

/// Completes the scene's gradual loads and unloads at once. A load that arrives whole calls this
/// first, since it cannot wait for them.
pub(super) fn settle(world: &mut World, scene: Entity) -> Result<(), SceneError> {
    unload::finish(world, scene);
    gradual::finish(world, scene)
}

/// Merges a load that is due, all at once.
fn arrive(world: &mut World, ticket: LoadTicket) -> Result<(), SceneError> {
    start_reading(world, ticket);
    let Some(PendingLoad { request, reading: Some(BackgroundRead::Whole(reading)) }) =
        Streamer::of(world).queue.remove(ticket)
    else {
        return Ok(());
    };
    let merge = || {
        settle(world, request.scene)?;
        // The hooks of an earlier arrival may have destroyed the scene entity.
        let instance = Streamer::of(world).instances.get(&request.scene).cloned();
        let Some(instance) = instance.filter(|_| is_standing(world, request.scene)) else {
            return Ok(());
        };
        let mut staged = reading.complete()?;
        staged.sections.retain(|(section, _)| !request.cancelled.contains(&section.number));
        bring_in(world, Some(request.scene), instance, staged).map(drop)
    };
    merge().inspect_err(|error| Streamer::of(world).note_failure(request.scene, error))
}

/// Merges a staged scene into the world, runs the hooks of its entities, and returns its scene entity.
pub(super) fn bring_in(
    world: &mut World,
    scene: Option<Entity>,
    instance: SceneInstance,
    staged: StagedScene,
) -> Result<Entity, SceneError> {
    let (scene, created) = merge::merge(world, scene, instance, staged)?;
    add_system(world);
    world.finish_load(Loaded::Scene(&created));
    world.run_add_hooks(&created);
    Ok(scene)
}
