//! Binary scenes, saves, streaming and snapshots.

#![forbid(unsafe_code)]

extern crate self as dotwork;

mod atomic;
#[expect(dead_code, reason = "streaming is yet to come")]
mod baked;
mod components;
mod diff;
mod error;
#[expect(dead_code, reason = "streaming is yet to come")]
mod file;
mod inspect;
mod limits;
mod save;
mod snapshot;

use dotwork_storage::__ecs;

pub use atomic::replace_file;
pub use baked::{BakedScene, CutReference, SceneWriter};
pub use components::{Name, SceneMember, Section, Subscene};
pub use diff::{Difference, DifferenceKind, diff_stores, diff_worlds};
pub use error::{SceneError, SceneErrorKind};
pub use file::FileKind;
pub use inspect::{ArchetypeSummary, DwsFile, Summary};
pub use snapshot::{Snapshot, SnapshotError, SnapshotRing};
