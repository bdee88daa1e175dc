//! What a world has loaded and asked for. It is plain data, so saves and snapshots carry it, and a
//! load that was under way arrives in the same frame after a restore.

use std::collections::{BTreeMap, BTreeSet};

use dotwork_macros::Data;
use dotwork_storage::Entity;
use dotwork_transform::LocalTransform;

use super::files::Address;
use super::options::Arrival;
use super::staging::Order;

#[derive(Data, Clone, Default)]
pub(super) struct Ledger {
    /// By scene entity.
    pub instances: BTreeMap<Entity, Instance>,
    /// In the order requested.
    pub requests: Vec<Request>,
}

#[derive(Data, Clone)]
pub(super) struct Instance {
    pub address: Address,
    /// Whether this is the instance that loading its file again gives.
    pub is_primary: bool,
    pub offset: LocalTransform,
    /// Of the file that the loaded sections came from.
    pub checksum: u64,
    /// Empty until the file has been read.
    pub all_sections: Vec<u32>,
    pub loaded: BTreeSet<u32>,
    /// The entities of section 0 that other sections refer to.
    pub anchors: Vec<Entity>,
    pub failure: Option<String>,
}

#[derive(Data, Clone)]
pub(super) struct Request {
    pub scene: Entity,
    pub order: Order,
    pub arrival: Arrival,
    /// Sections that have been unloaded since it was made.
    pub cancelled: BTreeSet<u32>,
}

/// The state of one scene in a world, from [`scene_status`](crate::Scenes::scene_status).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneStatus {
    /// Where it comes from.
    pub file: String,
    /// Where its origin is.
    pub offset: LocalTransform,
    /// Whether any of it is on its way.
    pub is_loading: bool,
    /// The numbers of all its sections, once any has arrived.
    pub sections: Vec<u32>,
    /// The numbers of the sections that are in the world.
    pub loaded_sections: Vec<u32>,
    /// Why its last background load failed, until another is asked for.
    pub failure: Option<String>,
}

impl Instance {
    pub fn new(address: Address, offset: LocalTransform, is_primary: bool) -> Self {
        Self {
            address,
            is_primary,
            offset,
            checksum: 0,
            all_sections: Vec::new(),
            loaded: BTreeSet::new(),
            anchors: Vec::new(),
            failure: None,
        }
    }

    /// What has to be read for it to have these sections, if anything. `None` is all of them.
    pub fn order_for(&self, sections: Option<BTreeSet<u32>>) -> Option<Order> {
        let is_complete = match &sections {
            Some(wanted) => wanted.is_subset(&self.loaded),
            None => self.loaded.len() == self.all_sections.len(),
        };
        let (address, except) = (self.address.clone(), self.loaded.clone());
        let order = Order { address, offset: self.offset, sections, except };
        (self.loaded.is_empty() || !is_complete).then_some(order)
    }
}

impl Ledger {
    /// There can be several, until those whose entities have been destroyed are unloaded.
    pub fn primaries(&self, address: &Address) -> impl Iterator<Item = Entity> {
        let instances = self.instances.iter();
        let found =
            instances.filter(move |(_, known)| known.is_primary && known.address == *address);
        found.map(|(&scene, _)| scene)
    }

    pub fn status(&self, scene: Entity) -> Option<SceneStatus> {
        let instance = self.instances.get(&scene)?;
        Some(SceneStatus {
            file: instance.address.to_string(),
            offset: instance.offset,
            is_loading: self.requests.iter().any(|request| request.scene == scene),
            sections: instance.all_sections.clone(),
            loaded_sections: instance.loaded.iter().copied().collect(),
            failure: instance.failure.clone(),
        })
    }
}
