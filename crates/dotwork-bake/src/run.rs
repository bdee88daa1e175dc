//! The record of one run of a baker: all that it read and all that it wrote.
//!
//! The reads say when the baker must run again, and the writes say what to undo first.

use dotwork_authoring::{Change, FilePath, ObjectId, SceneComponentId, Warnings};
use dotwork_scene::NamedBlob;
use dotwork_storage::{Entity, Error, Store, Values};

use crate::TransformUsage;

/// One baker on one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BakerRunId {
    pub(crate) component: SceneComponentId,
    /// Its place among the bakers of the component's type.
    pub(crate) baker: usize,
}

pub(crate) struct BakerOutput {
    pub(crate) entity: Entity,
    pub(crate) value: Values,
    pub(crate) is_enabled: bool,
}

/// Adds one element to a buffer of an entity.
type BufferAppend = Box<dyn Fn(&mut Store, Entity) -> Result<(), Error> + Send + Sync>;

/// All that one run of a baker did.
pub(crate) struct BakerRun {
    pub(crate) id: BakerRunId,
    pub(crate) outputs: Vec<BakerOutput>,
    pub(crate) additional: Vec<(Entity, TransformUsage)>,
    pub(crate) requests: Vec<(ObjectId, TransformUsage)>,
    pub(crate) prefabs: Vec<FilePath>,
    /// Those of `prefabs` that it wants whole.
    pub(crate) whole_prefabs: Vec<FilePath>,
    pub(crate) appends: Vec<BufferAppend>,
    pub(crate) warnings: Vec<String>,
    /// Warnings that have places of their own, as those of an asset do.
    pub(crate) placed_warnings: Option<Box<Warnings>>,
    pub(crate) reads: Vec<Change>,
    pub(crate) files: Vec<FilePath>,
    pub(crate) assets: Vec<NamedBlob>,
}
