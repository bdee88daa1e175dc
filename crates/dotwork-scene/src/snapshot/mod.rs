//! Snapshots: a whole world in memory, to go back to. The store copies and shares the entities; this
//! adds the state outside it.
//!
//! | Module | Job |
//! |---|---|
//! | `ring` | The last few frames, for rollback |
//! | `history` | The last seconds, for a debugger |
//! | `sync_test`, `divergence` | Replays every frame, and finds the system that does not repeat itself |
//! | `side_table` | What belongs to one peer, and is not rolled back |

mod cause;
mod divergence;
mod error;
mod history;
mod ring;
mod side_table;
mod sync_test;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use dotwork_ecs::{StateSnapshot, World};
use dotwork_storage::{Component, StoreSnapshot};

pub use cause::Cause;
pub use error::SnapshotError;
pub use history::{History, LastChange};
pub use ring::SnapshotRing;
pub use side_table::SideTable;
pub use sync_test::{Desync, SyncError, SyncFrame, SyncTest};

/// A world at one moment: its entities and the state outside them. Cloning it copies nothing.
///
/// A snapshot shares each 128-row span that has not changed with the one that was taken or restored
/// before it, as long as that is still alive. Restoring copies only the spans that differ.
#[derive(Clone, Debug)]
pub struct Snapshot {
    frame: u64,
    entities: StoreSnapshot,
    state: Arc<StateSnapshot>,
}

impl Snapshot {
    /// Captures `world`, between two of its frames.
    ///
    /// # Errors
    ///
    /// If a component cannot be copied and is not [excluded](Self::exclude), or a part of the
    /// world's state cannot be captured. The error names it.
    pub fn take(world: &mut World) -> Result<Self, SnapshotError> {
        let state = Arc::new(world.snapshot_state()?);
        Ok(Self { frame: world.time().frame(), entities: world.store_mut().snapshot()?, state })
    }

    /// Makes `world` what it was, so that the same calls give the same results again. No hooks run.
    /// The snapshot stays usable, and so do all others, older or newer.
    ///
    /// # Errors
    ///
    /// If the snapshot is of another world, or holds loaded values that do not fit the types that
    /// the program has named since. The world is then unchanged.
    pub fn restore(&self, world: &mut World) -> Result<(), SnapshotError> {
        let state = world.prepare_snapshot(&self.state)?;
        let before = world.store().now();
        let outcome = catch_unwind(AssertUnwindSafe(|| world.store_mut().restore(&self.entities)));
        // A restore that gets as far as changing the store advances its clock. A destructor may
        // panic after that, and then the other state must be applied too before the panic goes on.
        if world.store().now() != before {
            state.apply(world);
        }
        Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic))?)
    }

    /// How many frames the world had run.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Roughly how many bytes this snapshot does not share with the one before it.
    fn copied_bytes(&self) -> usize {
        self.entities.copied_bytes() + self.state.encoded_bytes()
    }

    /// Leaves the values of `T` out of `world`'s snapshots, so it need not be `Clone`.
    ///
    /// A restore still decides which entities have a `T` and whether it is enabled. Each keeps the
    /// value that it has at that moment, or gets the default if it has none.
    pub fn exclude<T: Component + Default>(world: &mut World) {
        world.store_mut().exclude_from_snapshots::<T>();
    }
}
