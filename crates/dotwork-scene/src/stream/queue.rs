//! The loads that are under way, in the order requested, each with the background task that reads
//! its files.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use dotwork_jobs::Task;
use dotwork_storage::{Encoded, Entity, OrderedMap, OrderedSet};

use super::ledger::LoadRequest;
use super::slices::SlicedScene;
use super::staging::StagedScene;
use crate::SceneError;

/// For how many frames a world that rolls back keeps the slices of a load that has ended.
const FRAMES_KEPT: u64 = 64;

/// The task that reads a load's files, or for a gradual load also its finished result.
pub(super) enum BackgroundRead {
    Whole(Task<Result<StagedScene, SceneError>>),
    Slicing(Task<Result<Arc<SlicedScene>, SceneError>>),
    Sliced(Arc<SlicedScene>),
}

impl BackgroundRead {
    pub fn is_complete(&self) -> bool {
        match self {
            Self::Whole(task) => task.is_complete(),
            Self::Slicing(task) => task.is_complete(),
            Self::Sliced(_) => true,
        }
    }
}

pub(super) struct PendingLoad {
    pub request: LoadRequest,
    /// `None` until it has been started, as after a save has been loaded.
    pub reading: Option<BackgroundRead>,
}

/// Names a load for as long as it is in the queue. Later loads have greater tickets.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LoadTicket(u64);

#[derive(Default)]
pub(super) struct LoadQueue {
    loads: OrderedMap<LoadTicket, PendingLoad>,
    /// Each load under its scene entity, and under those of the scenes that it is arriving with.
    by_scene: OrderedSet<(Entity, LoadTicket)>,
    last: LoadTicket,
    /// The slices of finished gradual loads, by [key](key_of), each with the frame in which it
    /// finished. They are kept in case a rollback resumes the load.
    ended: OrderedMap<Vec<u8>, (u64, Arc<SlicedScene>)>,
}

/// Loads with equal keys read the same thing.
fn key_of(request: &LoadRequest) -> Vec<u8> {
    Encoded::of(&(request.order.clone(), request.gradual.as_ref().map(|it| it.budget))).bytes
}

impl LoadQueue {
    pub fn push(&mut self, request: LoadRequest, reading: Option<BackgroundRead>) {
        self.last.0 += 1;
        self.by_scene.extend(request.scenes().map(|scene| (scene, self.last)));
        self.loads.insert(self.last, PendingLoad { request, reading });
    }

    /// Takes a load out of the queue. If the caller drops it, its task runs to the end and the
    /// result is discarded.
    pub fn remove(&mut self, ticket: LoadTicket) -> Option<PendingLoad> {
        let load = self.loads.remove(&ticket)?;
        load.request.scenes().for_each(|scene| _ = self.by_scene.remove(&(scene, ticket)));
        Some(load)
    }

    /// Removes a load, and keeps its slices for a while.
    pub fn retire(&mut self, ticket: LoadTicket, frame: u64) {
        if let Some(PendingLoad { request, reading: Some(BackgroundRead::Sliced(scene)) }) =
            self.remove(ticket)
        {
            self.ended.insert(key_of(&request), (frame, scene));
        }
    }

    pub fn forget_ended(&mut self, frame: u64) {
        self.ended.retain(|_, (ended, _)| ended.abs_diff(frame) < FRAMES_KEPT);
    }

    /// Drops what has been read, so that every load reads its files again. Each still arrives in
    /// the frame in which it would have.
    pub fn forget_readings(&mut self) {
        self.loads.values_mut().for_each(|load| load.reading = None);
        self.ended.clear();
    }

    pub fn get_mut(&mut self, ticket: LoadTicket) -> Option<&mut PendingLoad> {
        self.loads.get_mut(&ticket)
    }

    /// The first load after `ticket`. The default ticket is before all others.
    pub fn after(&mut self, ticket: LoadTicket) -> Option<(LoadTicket, &mut PendingLoad)> {
        let next = *self.loads.keys_from(&LoadTicket(ticket.0 + 1)).next()?;
        Some((next, self.loads.get_mut(&next)?))
    }

    /// The loads of a scene, and of the subscenes that are arriving with it.
    pub fn within(&self, scene: Entity) -> impl Iterator<Item = (LoadTicket, &LoadRequest)> {
        let tickets = self.by_scene.iter_from(&(scene, LoadTicket(0)));
        let tickets = tickets.take_while(move |&&(theirs, _)| theirs == scene);
        tickets.map(|(_, ticket)| (*ticket, &self.loads[ticket].request))
    }

    /// The loads of a scene itself.
    pub fn of(&self, scene: Entity) -> impl Iterator<Item = (LoadTicket, &LoadRequest)> {
        self.within(scene).filter(move |(_, request)| request.scene == scene)
    }

    pub fn requests(&self) -> Vec<LoadRequest> {
        self.loads.values().map(|load| load.request.clone()).collect()
    }

    /// Replaces the requests with those of a save or a snapshot. A rollback usually finds the same
    /// loads under way, so each keeps what has been read for an equal request.
    pub fn restore(&mut self, requests: Vec<LoadRequest>, frame: u64) {
        self.by_scene.clear();
        let mut readings = HashMap::<Vec<u8>, VecDeque<BackgroundRead>>::new();
        for PendingLoad { request, reading } in std::mem::take(&mut self.loads).into_values() {
            match reading {
                Some(BackgroundRead::Sliced(scene)) => {
                    _ = self.ended.insert(key_of(&request), (frame, scene))
                }
                reading => readings.entry(key_of(&request)).or_default().extend(reading),
            }
        }
        for request in requests {
            let key = key_of(&request);
            let kept = self.ended.get(&key).map(|(_, scene)| BackgroundRead::Sliced(scene.clone()));
            self.push(request, kept.or_else(|| readings.get_mut(&key)?.pop_front()));
        }
    }
}
