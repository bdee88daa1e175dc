//! Queues a request to load, and starts the background task that reads the files for it.

use dotwork_ecs::World;
use dotwork_storage::{Entity, OrderedSet};

use super::ledger::{GradualLoad, LoadRequest};
use super::options::Arrival;
use super::queue::{BackgroundRead, LoadTicket, PendingLoad};
use super::slices::SlicedScene;
use super::staging::ReadPlan;
use super::streamer::{Streamer, read_context};

/// Starts to read for a load, unless that has been done.
pub(super) fn start_reading(world: &mut World, ticket: LoadTicket) {
    let Some(PendingLoad { request, reading: None }) = Streamer::of(world).queue.get_mut(ticket)
    else {
        return;
    };
    let (order, budget) = (request.order.clone(), request.gradual.as_ref().map(|it| it.budget));
    let reading = read(world, order, budget);
    Streamer::of(world).queue.get_mut(ticket).expect("it was just seen").reading = Some(reading);
}

fn read(world: &mut World, order: ReadPlan, budget: Option<u32>) -> BackgroundRead {
    let context = read_context(world);
    let (stage, jobs) = (move || order.stage(&context), world.scheduler().labelled("read scene"));
    match budget {
        Some(budget) => {
            BackgroundRead::Slicing(jobs.background(move || SlicedScene::new(stage()?, budget)))
        }
        None => BackgroundRead::Whole(jobs.background(stage)),
    }
}

/// Starts a background load, unless the same one is under way and arrives no later.
pub(super) fn request(
    world: &mut World,
    scene: Entity,
    order: ReadPlan,
    arrival: Arrival,
    budget: Option<u32>,
) {
    let arrival = if Streamer::of(world).has_fixed_arrivals { arrival.fixed() } else { arrival };
    let is_repeat = Streamer::of(world).queue.of(scene).any(|(_, earlier)| {
        let in_time = match (earlier.arrival, arrival) {
            (Arrival::AfterFrames(earlier), Arrival::AfterFrames(now)) => earlier <= now,
            (Arrival::AfterFrames(0), Arrival::WhenReady) => true,
            (earlier, now) => earlier == now,
        };
        let is_as_fast =
            earlier.gradual.as_ref().is_none_or(|it| budget.is_some_and(|now| now <= it.budget));
        earlier.order.covers(&order) && earlier.cancelled.is_empty() && in_time && is_as_fast
    });
    if !is_repeat {
        let reading = read(world, order.clone(), budget);
        let gradual =
            budget.map(|budget| GradualLoad { budget, outer: Vec::new(), progress: None });
        let request = LoadRequest { scene, order, arrival, cancelled: OrderedSet::new(), gradual };
        Streamer::of(world).queue.push(request, Some(reading));
    }
}
