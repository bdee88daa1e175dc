//! Binary scenes, saves, streaming and snapshots. Programs use it as `dotwork::scene`.
//!
//! Each of these takes entities out of a world or puts them back. A *baked scene* is a file of
//! entities that are added to a world, with new handles. A *save* is a file that replaces the whole
//! world, and keeps every handle. A *snapshot* is a save in memory that only its own world can go
//! back to, which is what lets it share unchanged data with other snapshots.
//!
//! | To | Use |
//! |---|---|
//! | Load and unload baked scenes | [`Scenes`], on a world |
//! | Spread that over frames | [`LoadOptions::entities_per_frame`], [`SceneStreaming`] |
//! | Save a world and go on from there | [`Saves`], on a world |
//! | Have saves and running worlds pick up patched content | [`Asset`], [`Assets`] |
//! | Go back a few frames | [`Snapshot`], [`SnapshotRing`] |
//! | Keep what belongs to one peer out of that | [`SideTable`] |
//! | Find what makes a replay differ, or who changed a field | [`SyncTest`], [`History`] |
//! | Write a baked scene | [`SceneWriter`], [`replace_file`] |
//! | Look into a file, or compare two worlds | [`DwsFile`], [`diff_states`] |

#![forbid(unsafe_code)]

extern crate self as dotwork;

mod asset;
mod assets;
mod atomic;
mod baked;
mod components;
mod diff;
mod error;
mod file;
mod inspect;
mod limits;
mod save;
mod snapshot;
mod stream;
mod tag;

#[doc(hidden)]
#[path = "plumbing.rs"]
pub mod __files;

use dotwork_storage::__ecs;

pub use asset::{Asset, NamedBlob};
pub use assets::Assets;
pub use atomic::replace_file;
pub use baked::{BakedScene, CutReference, SceneWriter};
pub use components::{Name, SceneMember, SceneRoot, Section, Subscene};
pub use diff::{Difference, DifferenceKind, diff_files, diff_states, diff_stores, diff_worlds};
pub use error::{SceneError, SceneErrorKind};
pub use file::FileKind;
pub use inspect::{ArchetypeSummary, AssetSummary, DwsFile, Summary};
pub use save::{SavedAssets, Saves};
pub use snapshot::{
    Cause, Desync, History, LastChange, SideTable, Snapshot, SnapshotError, SnapshotRing,
    SyncError, SyncFrame, SyncTest,
};
pub use stream::{
    LoadOptions, MissingAsset, SceneStatus, SceneStreaming, Scenes, use_fixed_arrivals,
};
pub use tag::{LayerNames, Tag};

mod sealed {
    pub trait Sealed {}

    impl Sealed for dotwork_ecs::World {}
}
