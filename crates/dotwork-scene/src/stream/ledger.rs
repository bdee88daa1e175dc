//! The *ledger*: the record of which scenes a world has loaded and asked for. It is plain data, so
//! saves and snapshots carry it, and a load that was under way arrives in the same frame after a
//! restore. The field names are part of the save format.

use dotwork_macros::Data;
use dotwork_storage::{Entity, OrderedMap, OrderedSet};
use dotwork_transform::LocalTransform;

use super::files::SceneAddress;
use super::options::Arrival;
use super::staging::ReadPlan;
use crate::file::SceneOutline;

#[derive(Data, Clone, Default)]
pub(super) struct SceneLedger {
    /// By scene entity.
    pub instances: OrderedMap<Entity, SceneInstance>,
    /// In the order requested.
    pub requests: Vec<LoadRequest>,
    /// The unloading that is still to be done, first task first.
    pub departures: Vec<UnloadTask>,
}

/// One copy of a scene in a world. A file can be loaded several times, at different offsets.
#[derive(Data, Clone)]
pub(super) struct SceneInstance {
    pub address: SceneAddress,
    /// Whether loading the same file again returns this instance. It is false for subscenes, and
    /// for copies made with `LoadOptions::new_instance`.
    pub is_primary: bool,
    pub offset: LocalTransform,
    /// The checksum of the file that the latest section came from.
    pub checksum: u64,
    /// The outline of that file, which it has only if it has assets.
    pub outline: Option<SceneOutline>,
    /// The numbers of all the file's sections. It is empty until the file has been read.
    pub all_sections: Vec<u32>,
    pub loaded: OrderedSet<u32>,
    /// The entities of section 0 that other sections refer to.
    pub anchors: Vec<Entity>,
    pub failure: Option<String>,
}

/// A background load that has been asked for and has not finished arriving.
#[derive(Data, Clone)]
pub(super) struct LoadRequest {
    pub scene: Entity,
    pub order: ReadPlan,
    pub arrival: Arrival,
    /// The sections that have been unloaded since the request was made, which it must not bring
    /// back.
    pub cancelled: OrderedSet<u32>,
    pub gradual: Option<GradualLoad>,
}

/// The state of a load that arrives in slices.
#[derive(Data, Clone)]
pub(super) struct GradualLoad {
    /// How many entities may arrive in a frame.
    pub budget: u32,
    /// If this is a subscene that loads automatically, the scene entities of the scenes around it.
    /// They count as loading until this load ends.
    pub outer: Vec<Entity>,
    /// `None` between sections.
    pub progress: Option<SectionProgress>,
}

/// A section of which some slices have arrived.
#[derive(Data, Clone)]
pub(super) struct SectionProgress {
    pub section: u32,
    /// See [`SlicedSection::layout`](super::slices::SlicedSection::layout).
    pub layout: u64,
    /// How many slices have arrived.
    pub slices: u32,
    /// The entities that have arrived and that later slices, other sections or subscenes refer to.
    pub exports: Vec<Entity>,
}

/// One step of a gradual unloading.
#[derive(Data, Clone, Copy)]
pub(super) struct UnloadTask {
    pub scene: Entity,
    /// `None` for the scene entity itself.
    pub section: Option<u32>,
    /// The scene whose unloading caused this task. It differs from `scene` for a subscene.
    pub asked_of: Entity,
    /// How many entities may go in a frame.
    pub budget: u32,
}

impl LoadRequest {
    /// The scenes that count as loading while it is under way.
    pub fn scenes(&self) -> impl Iterator<Item = Entity> {
        let outer = self.gradual.iter().flat_map(|gradual| &gradual.outer);
        outer.copied().chain([self.scene])
    }

    /// The section that it is in the middle of.
    pub fn partial_section(&self) -> Option<u32> {
        Some(self.gradual.as_ref()?.progress.as_ref()?.section)
    }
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
    /// The numbers of the sections that are wholly in the world.
    pub loaded_sections: Vec<u32>,
    /// The checksum of the file that the last of those came from, which tells its versions apart.
    pub checksum: u64,
    /// Why its last background load failed, until another is asked for.
    pub failure: Option<String>,
}

impl SceneInstance {
    pub fn new(address: SceneAddress, offset: LocalTransform, is_primary: bool) -> Self {
        Self {
            address,
            is_primary,
            offset,
            checksum: 0,
            outline: None,
            all_sections: Vec::new(),
            loaded: OrderedSet::new(),
            anchors: Vec::new(),
            failure: None,
        }
    }

    /// Whether sections from a file with this checksum, outline and list of sections can join those
    /// that the instance has already, which may come from an older version of the file.
    pub fn accepts(&self, checksum: u64, outline: Option<SceneOutline>, sections: &[u32]) -> bool {
        match (self.outline, outline) {
            _ if self.checksum == checksum => true,
            (Some(ours), Some(theirs)) => ours == theirs,
            // A save of version 1 knows no outline, and its scene now bakes to other bytes even if
            // nothing has changed. All that can be compared is how the sections join.
            (None, Some(theirs)) => {
                self.all_sections == sections
                    && (self.loaded.is_empty() || self.anchors.len() == theirs.anchors as usize)
            }
            (_, None) => false,
        }
    }

    /// What must be read for the instance to have `sections`, or `None` if it has them already.
    /// Passing `None` asks for every section.
    pub fn order_for(&self, sections: Option<OrderedSet<u32>>) -> Option<ReadPlan> {
        let is_complete = match &sections {
            Some(wanted) => wanted.is_subset(&self.loaded),
            None => self.loaded.len() == self.all_sections.len(),
        };
        let (address, except) = (self.address.clone(), self.loaded.clone());
        let order = ReadPlan { address, offset: self.offset, sections, except };
        (self.loaded.is_empty() || !is_complete).then_some(order)
    }

    pub fn status(&self, is_loading: bool) -> SceneStatus {
        SceneStatus {
            file: self.address.to_string(),
            offset: self.offset,
            is_loading,
            sections: self.all_sections.clone(),
            loaded_sections: self.loaded.iter().copied().collect(),
            checksum: self.checksum,
            failure: self.failure.clone(),
        }
    }
}
