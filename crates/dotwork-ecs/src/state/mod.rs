//! All that a world's future depends on outside its store, as named parts of plain data. Saves and
//! snapshots are the store plus this.
//!
//! | Module | Job |
//! |---|---|
//! | `transfer` | Captures the whole state, and puts it back |
//! | `capture` | Parts that snapshots share in memory |
//! | `checksum` | What two peers must agree on |

mod capture;
mod checksum;
mod transfer;

use std::fmt;
use std::sync::Arc;

use dotwork_storage::__ecs::short_type_name;
use dotwork_storage::{Data, DataError, Encoded, Encoder, Migration, Shape, Tick};

pub use self::capture::{Capture, StateEntry};
use self::capture::{Describe, Sharing};
pub use self::transfer::{Restore, StateSnapshot};
use crate::loading::LoadListeners;
use crate::{BoxError, Failure, World};

/// A world's state outside its entities: the clock, random streams, each system's flags and last-run
/// stamp, unread events, waiting commands, and whatever [`World::persist`] added.
///
/// It leaves out systems' own fields, [`Local`](crate::Local)s, hooks and other resources.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct WorldState {
    /// Sorted by name.
    pub parts: Vec<StatePart>,
}

/// One named value of a [`WorldState`].
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct StatePart {
    /// What it is.
    pub name: Arc<str>,
    /// Its schema.
    pub shape: Shape,
    /// Its encoding.
    pub data: Encoded,
}

impl StatePart {
    pub(crate) fn of<T: Data>(name: &str, value: &T) -> Self {
        Self { name: name.into(), shape: T::shape(), data: Encoded::of(value) }
    }

    /// The value, migrated if `T` has changed.
    pub(crate) fn read<T: Data>(&self) -> Result<T, DataError> {
        let (current, mut input) = (T::shape(), self.data.decoder());
        let value = if self.shape == current {
            input.read()?
        } else {
            let mut migrated = Encoder::new();
            Migration::new(&self.shape, &current, None).convert(&mut input, &mut migrated)?;
            migrated.finish().decoder().read()?
        };
        input.finish().map(|()| value)
    }
}

impl WorldState {
    pub(crate) fn part(&self, name: &str) -> Option<&StatePart> {
        self.parts.iter().find(|part| *part.name == *name)
    }
}

/// Why a part of a world's state cannot be captured or restored.
#[derive(Debug)]
pub struct StateError {
    part: Arc<str>,
    cause: BoxError,
}

impl StateError {
    pub(crate) fn new(part: &str, cause: impl Into<BoxError>) -> Self {
        Self { part: part.into(), cause: cause.into() }
    }

    /// The name of the part.
    pub fn part(&self) -> &str {
        &self.part
    }
}

impl fmt::Display for StateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in the world's `{}`: {}", self.part, self.cause)
    }
}

impl std::error::Error for StateError {}

/// A change that can no longer fail.
pub(crate) type RestoreAction = Box<dyn FnOnce(&mut World) + Send>;

type Captured = Result<Option<(Shape, Encoder)>, BoxError>;

/// Captures and restores one part.
pub(crate) struct Keeper {
    name: Arc<str>,
    capture: Box<dyn Fn(&World) -> Captured + Send>,
    prepare: Box<dyn Fn(&World, Option<&StatePart>) -> Result<RestoreAction, BoxError> + Send>,
    sharing: Option<Sharing>,
    describe: Option<Describe>,
}

impl Keeper {
    pub fn new(
        name: String,
        capture: impl Fn(&World) -> Captured + Send + 'static,
        prepare: impl Fn(&World, Option<&StatePart>) -> Result<RestoreAction, BoxError> + Send + 'static,
    ) -> Self {
        let (capture, prepare) = (Box::new(capture), Box::new(prepare));
        Self { name: name.into(), capture, prepare, sharing: None, describe: None }
    }

    fn typed<T: Data + Send>(
        name: String,
        capture: impl Fn(&World) -> Captured + Send + 'static,
        restore: fn(&mut World, Option<T>),
    ) -> Self {
        Self::new(name, capture, move |_, part| {
            let value: Option<T> = part.map(StatePart::read).transpose()?;
            Ok(Box::new(move |world| restore(world, value)))
        })
    }
}

/// The keepers that have been added, and restored parts that none has claimed yet.
#[derive(Default)]
pub(crate) struct Persistence {
    /// Sorted by name.
    keepers: Vec<Keeper>,
    pub unclaimed: Vec<StatePart>,
    pub listeners: LoadListeners,
}

impl Persistence {
    fn place_of(&self, name: &str) -> Option<usize> {
        self.keepers.binary_search_by(|keeper| (*keeper.name).cmp(name)).ok()
    }
}

const LOCAL: &str = "parts/dotwork:local/";
const STAMPS: &str = "stamps/dotwork:";
const RESOURCES: &str = "resources/";
const ABSENT: &str = "dotwork:absent/";

/// The name of a part which records that the world persisted a resource but did not have it.
/// A save with neither this part nor the resource is from before the resource was persisted.
fn absence_of(resource_part: &str) -> String {
    format!("{ABSENT}{resource_part}")
}

fn encoded<T: Data>(value: &T) -> (Shape, Encoder) {
    let mut output = Encoder::new();
    output.write(value);
    (T::shape(), output)
}

impl World {
    /// Makes the resource `T` part of saves and snapshots, under its type's name. Restoring replaces
    /// it, or removes it if the world did not have it then. A save from a program that did not
    /// persist it yet leaves it as it is.
    pub fn persist_resource<T: Data + Send>(&mut self) {
        self.keep(Keeper::typed::<T>(
            format!("{RESOURCES}{}", short_type_name::<T>()),
            |world| Ok(world.try_resource::<T>().map(encoded)),
            |world, value| match value {
                Some(value) => drop(world.insert_resource(value)),
                None => drop(world.remove_resource::<T>()),
            },
        ));
        // Parts are restored in the order of their names, so this one follows the value.
        self.keep(Keeper::typed::<[u64; 2]>(
            format!("{STAMPS}{}", short_type_name::<T>()),
            |world| {
                let stamps = world.core.resources.stamps::<T>();
                Ok(stamps.map(|it| encoded(&[it.added(), it.changed()].map(Tick::to_bits))))
            },
            |world, saved| {
                if let Some((stamps, [added, changed])) =
                    world.core.resources.stamps::<T>().zip(saved)
                {
                    stamps.set(Tick::from_bits(added), Tick::from_bits(changed));
                }
            },
        ));
    }

    /// Adds a part to saves and snapshots, or replaces the one of that name.
    ///
    /// `capture` gives the value, `None` if there is nothing to keep, or an error that stops the
    /// save because something would be lost. `restore` gets the value back, with changed fields
    /// migrated, after the entities have been restored. If a state that has this part was restored
    /// earlier, that happens now.
    ///
    /// If `name` begins with `dotwork:local/`, no [checksum](Self::checksum) or diff counts the part.
    /// That suits what goes back with the world but belongs to one peer, such as an editor's records.
    pub fn persist<T: Data + Send>(
        &mut self,
        name: &str,
        capture: fn(&World) -> Result<Option<T>, BoxError>,
        restore: fn(&mut World, Option<T>),
    ) {
        let capture = move |world: &World| Ok(capture(world)?.as_ref().map(encoded));
        self.keep(Keeper::typed(format!("parts/{name}"), capture, restore));
    }

    /// As [`persist`](Self::persist), for a part that the world may be unable to take. `check` is
    /// called before anything is restored, and an error from it refuses the whole state.
    pub fn persist_checked<T: Data, Checked: Send + 'static>(
        &mut self,
        name: &str,
        capture: fn(&World) -> Result<Option<T>, BoxError>,
        check: fn(&World, Option<T>) -> Result<Checked, BoxError>,
        restore: fn(&mut World, Checked),
    ) {
        let capture = move |world: &World| Ok(capture(world)?.as_ref().map(encoded));
        self.keep(Keeper::new(format!("parts/{name}"), capture, move |world, part| {
            let checked = check(world, part.map(StatePart::read).transpose()?)?;
            Ok(Box::new(move |world| restore(world, checked)))
        }));
    }

    pub(crate) fn keep(&mut self, keeper: Keeper) {
        let unclaimed = &mut self.persistence.unclaimed;
        let absence = absence_of(&keeper.name);
        unclaimed.retain(|part| *part.name != *absence);
        let waiting = unclaimed.extract_if(.., |part| part.name == keeper.name).last();
        let claim = waiting.map(|part| {
            (keeper.prepare)(self, Some(&part)).map_err(|cause| StateError::new(&part.name, cause))
        });
        let keepers = &mut self.persistence.keepers;
        keepers.retain(|old| old.name != keeper.name);
        keepers.insert(keepers.partition_point(|old| old.name < keeper.name), keeper);
        match claim {
            Some(Ok(apply)) => apply(self),
            Some(Err(error)) => self.report(Failure::of_world(error)),
            None => {}
        }
    }
}
