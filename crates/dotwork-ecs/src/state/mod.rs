//! A world's *state*: everything outside its store that its future depends on, such as the clock,
//! unread events and persisted resources. A save or a snapshot is the store plus this state.
//!
//! The state is a list of named *parts* of plain data. A few are built in. Each of the others has a
//! [`PartHandler`], which captures and restores it, and which `World::persist` and its relatives
//! add. A restored part that has no handler yet is kept as *unclaimed* until one is added, so a
//! program can load a save before it has set itself up.
//!
//! Restoring has two phases. First every part is decoded and checked, which can fail but changes
//! nothing. That yields [`RestoreAction`]s, which change the world but cannot fail. So a damaged
//! save leaves the world as it was.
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
use self::capture::{DescribeFn, SharedPart};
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

/// The second phase of restoring a part: a change to the world that has been checked and cannot
/// fail.
pub(crate) type RestoreAction = Box<dyn FnOnce(&mut World) + Send>;

/// A part's schema and encoding, or `None` if there is nothing to keep.
type CapturedPart = Result<Option<(Shape, Encoder)>, BoxError>;

/// Captures and restores one part.
pub(crate) struct PartHandler {
    name: Arc<str>,
    capture: Box<dyn Fn(&World) -> CapturedPart + Send>,
    /// Decodes and checks the part, which is `None` if the state lacks it.
    prepare: Box<dyn Fn(&World, Option<&StatePart>) -> Result<RestoreAction, BoxError> + Send>,
    /// Set by [`World::share_part`].
    sharing: Option<SharedPart>,
    /// Set by [`World::describe_saved_part`].
    describe: Option<DescribeFn>,
}

impl PartHandler {
    pub fn new(
        name: String,
        capture: impl Fn(&World) -> CapturedPart + Send + 'static,
        prepare: impl Fn(&World, Option<&StatePart>) -> Result<RestoreAction, BoxError> + Send + 'static,
    ) -> Self {
        let (capture, prepare) = (Box::new(capture), Box::new(prepare));
        Self { name: name.into(), capture, prepare, sharing: None, describe: None }
    }

    /// A handler for a part that is one `T`, and needs no check but decoding.
    fn typed<T: Data + Send>(
        name: String,
        capture: impl Fn(&World) -> CapturedPart + Send + 'static,
        restore: fn(&mut World, Option<T>),
    ) -> Self {
        Self::new(name, capture, move |_, part| {
            let value: Option<T> = part.map(StatePart::read).transpose()?;
            Ok(Box::new(move |world| restore(world, value)))
        })
    }
}

/// The handlers that have been added, and restored parts that none has claimed yet.
#[derive(Default)]
pub(crate) struct Persistence {
    /// Sorted by name.
    handlers: Vec<PartHandler>,
    pub unclaimed: Vec<StatePart>,
    pub listeners: LoadListeners,
}

impl Persistence {
    fn handler_index(&self, name: &str) -> Option<usize> {
        self.handlers.binary_search_by(|handler| (*handler.name).cmp(name)).ok()
    }
}

// How the names of some kinds of part begin.
/// Parts that belong to one peer, and that checksums leave out.
const LOCAL: &str = "parts/dotwork:local/";
/// The change stamps of a persisted resource.
const STAMPS: &str = "stamps/dotwork:";
/// The value of a persisted resource.
const RESOURCES: &str = "resources/";
/// See [`absence_of`].
const ABSENT: &str = "dotwork:absent/";

/// The name of a part which records that a resource was persisted, but that the world did not have
/// it. Loading such a save removes the resource. A save with neither this part nor the resource is
/// from a program that did not persist it, and leaves the resource alone.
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
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Data)]
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Score(0));
    /// world.persist_resource::<Score>();
    ///
    /// // The checksum covers what saves and snapshots hold.
    /// let before = world.checksum().unwrap();
    /// world.resource_mut::<Score>().0 = 10;
    /// assert_ne!(world.checksum().unwrap(), before);
    /// ```
    pub fn persist_resource<T: Data + Send>(&mut self) {
        self.add_part_handler(PartHandler::typed::<T>(
            format!("{RESOURCES}{}", short_type_name::<T>()),
            |world| Ok(world.try_resource::<T>().map(encoded)),
            |world, value| match value {
                Some(value) => drop(world.insert_resource(value)),
                None => drop(world.remove_resource::<T>()),
            },
        ));
        // Parts are restored in the order of their names, so this one follows the value.
        self.add_part_handler(PartHandler::typed::<[u64; 2]>(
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

    /// Adds a named value, or *part*, to saves and snapshots, or replaces the part of that name.
    /// This is for state that is not simply a resource.
    ///
    /// `capture` gives the value, `None` if there is nothing to keep, or an error that stops the
    /// save because something would be lost. `restore` gets the value back, with changed fields
    /// migrated, after the entities have been restored. If a state that has this part was restored
    /// earlier, that happens now.
    ///
    /// If `name` begins with `dotwork:local/`, no [checksum](Self::checksum) or diff counts the
    /// part. That suits state which should be restored with the world but belongs to one peer, such
    /// as an editor's records.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// /// Only the seed is worth saving, since the tiles follow from it.
    /// struct Dungeon { seed: u64, tiles: Vec<u32> }
    /// fn generate(seed: u64) -> Dungeon { Dungeon { seed, tiles: vec![Random::new(seed).u32(); 64] } }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(generate(7));
    /// world.persist(
    ///     "dungeon",
    ///     |world| Ok(Some(world.resource::<Dungeon>().seed)),
    ///     |world, seed| _ = world.insert_resource(generate(seed.unwrap_or(0))),
    /// );
    /// assert!(world.state_entries().unwrap().iter().any(|entry| &*entry.name == "parts/dungeon"));
    /// ```
    pub fn persist<T: Data + Send>(
        &mut self,
        name: &str,
        capture: fn(&World) -> Result<Option<T>, BoxError>,
        restore: fn(&mut World, Option<T>),
    ) {
        let capture = move |world: &World| Ok(capture(world)?.as_ref().map(encoded));
        self.add_part_handler(PartHandler::typed(format!("parts/{name}"), capture, restore));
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
        self.add_part_handler(PartHandler::new(
            format!("parts/{name}"),
            capture,
            move |world, part| {
                let checked = check(world, part.map(StatePart::read).transpose()?)?;
                Ok(Box::new(move |world| restore(world, checked)))
            },
        ));
    }

    /// Adds a handler, or replaces the one of its name. If a part of that name is unclaimed, the
    /// handler restores it now.
    pub(crate) fn add_part_handler(&mut self, handler: PartHandler) {
        let unclaimed = &mut self.persistence.unclaimed;
        let absence = absence_of(&handler.name);
        unclaimed.retain(|part| *part.name != *absence);
        let waiting = unclaimed.extract_if(.., |part| part.name == handler.name).last();
        let claim = waiting.map(|part| {
            (handler.prepare)(self, Some(&part)).map_err(|cause| StateError::new(&part.name, cause))
        });
        let handlers = &mut self.persistence.handlers;
        handlers.retain(|old| old.name != handler.name);
        handlers.insert(handlers.partition_point(|old| old.name < handler.name), handler);
        match claim {
            Some(Ok(apply)) => apply(self),
            Some(Err(error)) => self.report(Failure::of_world(error)),
            None => {}
        }
    }
}
