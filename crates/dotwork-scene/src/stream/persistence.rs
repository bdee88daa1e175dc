//! The streamer's ledger in saves, snapshots and checksums.

use std::sync::Arc;

use dotwork_ecs::{Capture, StateEntry, World};
use dotwork_storage::{Encoded, Entity, Value};
use twox_hash::XxHash3_64;

use super::instances::SceneInstances;
use super::ledger::{LoadRequest, SceneInstance, SceneLedger, UnloadTask};
use super::streamer::Streamer;
use super::system::add_system;
use super::unload_queue::UnloadQueue;

const PART: &str = "scenes";

/// Makes the ledger part of the world's saves and snapshots.
fn install(world: &mut World) {
    world.persist::<SceneLedger>(
        PART,
        |world| Ok(CapturedLedger::of(world).into_saved()),
        |world, saved| CapturedLedger::from_saved(saved.unwrap_or_default()).restore(world),
    );
    world.share_part(
        PART,
        |world| Ok(Arc::new(CapturedLedger::of(world))),
        |_, captured| Ok(captured),
        |world, captured| captured.restore(world),
    );
    world.describe_saved_part(PART, |saved| CapturedLedger::from_saved(saved).describe());
}

/// A [`SceneLedger`] that shares its instances with the streamer. Only the loads and unloads that are under
/// way are copied.
struct CapturedLedger {
    instances: SceneInstances,
    requests: Vec<LoadRequest>,
    departures: Vec<UnloadTask>,
}

impl CapturedLedger {
    fn of(world: &World) -> Self {
        let Streamer { instances, queue, departures, .. } = world.resource();
        let (requests, departures) = (queue.requests(), departures.to_vec());
        Self { instances: instances.clone(), requests, departures }
    }

    fn is_empty(&self) -> bool {
        self.instances.is_empty() && self.departures.is_empty()
    }

    fn into_saved(self) -> Option<SceneLedger> {
        (!self.is_empty()).then(|| SceneLedger {
            instances: self.instances.iter().map(|(scene, it)| (scene, it.clone())).collect(),
            requests: self.requests,
            departures: self.departures,
        })
    }

    fn from_saved(SceneLedger { instances, requests, departures }: SceneLedger) -> Self {
        Self { instances: instances.into(), requests, departures }
    }

    fn restore(&self, world: &mut World) {
        if !self.is_empty() {
            add_system(world);
        }
        let frame = world.time().frame();
        let streamer = world.resource_mut::<Streamer>();
        if !streamer.instances.is_clone_of(&self.instances) {
            streamer.replace_instances(self.instances.clone());
        }
        streamer.queue.restore(self.requests.clone(), frame);
        streamer.departures = UnloadQueue::default();
        streamer.departures.extend(self.departures.iter().copied());
    }

    fn agreed_requests(&self) -> Vec<LoadRequest> {
        let mut requests = self.requests.clone();
        requests.iter_mut().for_each(|request| request.order.address.file.clear());
        requests
    }
}

/// The part of an instance that counts in a checksum, which peers must agree on. Each peer may keep
/// the file in another folder or have baked it itself, and its operating system words a failure in
/// its own way. So all that ties the instance to its file is cleared. What the file held is covered
/// by the entities' checksum.
fn agreed(instance: &SceneInstance) -> SceneInstance {
    let mut agreed =
        SceneInstance { is_primary: false, checksum: 0, outline: None, ..instance.clone() };
    agreed.address.file.clear();
    agreed.failure.iter_mut().for_each(String::clear);
    agreed
}

impl Capture for CapturedLedger {
    fn digest(&self) -> Option<u64> {
        (!self.is_empty()).then(|| {
            let instances = self.instances.digest(|scene: Entity, instance| {
                XxHash3_64::oneshot(&Encoded::of(&(scene, agreed(instance))).bytes)
            });
            let all = (instances, self.agreed_requests(), self.departures.clone());
            XxHash3_64::oneshot(&Encoded::of(&all).bytes)
        })
    }

    fn describe(&self) -> Vec<StateEntry> {
        let scenes = self.instances.iter().map(|(scene, instance)| {
            StateEntry::new(Some(scene), "scene instance", Value::of(&agreed(instance)))
        });
        let under_way = [
            StateEntry::new(None, "scenes/loading", Value::of(&self.agreed_requests())),
            StateEntry::new(None, "scenes/unloading", Value::of(&self.departures)),
        ];
        scenes.chain(under_way).collect()
    }
}

impl Streamer {
    /// The world's streamer. The first call adds it, and makes its ledger part of the world's state.
    pub fn of(world: &mut World) -> &mut Self {
        if world.try_resource::<Self>().is_none() {
            world.insert_resource(Self::default());
            install(world);
        }
        world.resource_mut()
    }
}
