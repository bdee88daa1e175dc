//! Game objects in saves, snapshots and checksums.
//!
//! They hold each object's flags, each behaviour's serialized fields and how far it has come, the
//! timers, and the input. Restoring calls no callback. What cannot be held stops the capture, by name.
//!
//! A save must outlive the program, so it names every type and field. A snapshot must be quick, so it
//! is packed, and shares with the last one whatever has not changed.
//!
//! | Module | Job |
//! |---|---|
//! | `refusals` | What stops a capture or a restore |
//! | `format` | The records of a save, and writing them |
//! | `load` | Reading a save into a world |
//! | `describe` | The same records as a diff shows them |
//! | `snapshot` | Taking and restoring a snapshot, and its checksum |

mod describe;
mod format;
mod load;
mod refusals;
mod snapshot;

use dotwork_ecs::World;

const PART: &str = "game objects";

pub(crate) fn install(world: &mut World) {
    world.persist_checked(PART, format::save, load::check, load::apply);
    world.describe_saved_part(PART, describe::entries);
    world.share_part(PART, snapshot::take, snapshot::check, snapshot::apply);
}
