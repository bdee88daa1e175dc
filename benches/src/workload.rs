//! The rows: what each does, how large it is, whom it is measured against and what it must reach.

use std::time::Duration;

use crate::{Checksum, Contender, Role, expected};

/// How many threads work on a parallel row.
pub const THREADS: usize = 2;

/// What a row's figures count. Lower is always better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Nanoseconds of one run, divided by the row's size.
    NanosPerEntity,
    /// The same, where the size is a number of systems.
    NanosPerSystem,
    /// Microseconds of one run.
    MicrosPerRun,
    /// Heap bytes, divided by the row's size.
    BytesPerEntity,
    /// Millions of heap bytes.
    Megabytes,
}

impl Unit {
    /// How reports write it.
    pub fn label(self) -> &'static str {
        match self {
            Self::NanosPerEntity => "ns/entity",
            Self::NanosPerSystem => "ns/system",
            Self::MicrosPerRun => "µs/run",
            Self::BytesPerEntity => "bytes/entity",
            Self::Megabytes => "MB",
        }
    }

    /// Whether it measures time and not memory.
    pub fn is_time(self) -> bool {
        !matches!(self, Self::BytesPerEntity | Self::Megabytes)
    }

    /// Converts the nanoseconds of one run, or the bytes held, to this unit.
    pub(crate) fn convert(self, raw: f64, size: usize) -> f64 {
        match self {
            Self::NanosPerEntity | Self::NanosPerSystem | Self::BytesPerEntity => raw / size as f64,
            Self::MicrosPerRun => raw / 1e3,
            Self::Megabytes => raw / 1e6,
        }
    }
}

/// Whose figures count in a row's ratio. The best of them is used.
#[derive(Clone, Copy, Debug)]
pub enum Opponents {
    /// Every rival.
    Rivals,
    /// Every rival but the named one, which is still shown.
    RivalsExcept(&'static str),
    /// The named contender alone.
    Only(&'static str),
}

impl Opponents {
    /// Whether `contender` is one of them.
    pub fn include(self, contender: &Contender) -> bool {
        match self {
            Self::Rivals => contender.role == Role::Rival,
            Self::RivalsExcept(name) => contender.role == Role::Rival && contender.name != name,
            Self::Only(name) => contender.name == name,
        }
    }
}

/// The definition of a row.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// The row, whose documentation says what the work is.
    pub row: Row,
    /// Its name in reports and on the command line.
    pub name: &'static str,
    /// The number of entities, unless the row says otherwise.
    pub size: usize,
    /// What its figures count.
    pub unit: Unit,
    /// How many threads may work on it.
    pub threads: usize,
    /// Whose figures count.
    pub opponents: Opponents,
    /// The ratio, theirs over ours, that Dotwork aims to reach.
    pub target: f64,
    /// The right result for a size and a number of steps.
    pub(crate) expected: fn(usize, usize) -> Checksum,
}

impl Workload {
    /// The same work at a size that a debug build gets through at once.
    pub fn small(self) -> Self {
        // Whole trees and equal archetypes: every row's divisor divides 1,300.
        let limit = if self.row == Row::MemoryArchetypes { 70 } else { 1_300 };
        Self { size: self.size.min(limit), ..self }
    }

    /// How long to wait before a sample, so that the last engine's workers stop spinning and park.
    pub(crate) fn settling_time(&self) -> Duration {
        if self.threads > 1 { Duration::from_millis(2) } else { Duration::ZERO }
    }
}

macro_rules! rows {
    ($(
        $(#[$doc:meta])*
        $row:ident = $name:literal, $size:expr, $unit:ident, threads $threads:expr,
        against $opponents:expr, target $target:expr, expect $expected:ident;
    )*) => {
        /// A row of the comparison.
        ///
        /// A *warm* row runs again and again on one world. A *fresh* row gets a new world for each
        /// run, made outside the timing from memory that the process has touched before (see
        /// [`keep_freed_pages`](crate::heap::keep_freed_pages)). A fresh world may know its
        /// component types, but has no room reserved.
        ///
        /// Starting values are in [`inputs`](crate::inputs). Unless a row says otherwise, its
        /// entities are [`Four`](crate::components::Four) and its checksum is
        /// [`add_four`](Checksum::add_four) of each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Row {
            $($(#[$doc])* $row,)*
        }

        impl Workload {
            /// Every row at its full size, in the order of reports.
            pub const ALL: &[Self] = {
                use Opponents::{Only, Rivals, RivalsExcept};
                &[$(Self {
                    row: Row::$row,
                    name: $name,
                    size: $size,
                    unit: Unit::$unit,
                    threads: $threads,
                    opponents: $opponents,
                    target: $target,
                    expected: expected::$expected,
                },)*]
            };
        }
    };
}

rows! {
    /// Warm. `position += velocity`, on data that fits in the cache.
    Iter10k = "iter_10k", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 2.5, expect iterate;

    /// Warm. `position += velocity`, on data that does not.
    Iter1m = "iter_1m", 1_000_000, NanosPerEntity, threads 1,
    against Rivals, target 1.3, expect iterate;

    /// Warm. Adds one to a `Value` that starts at zero, across 26 equal archetypes of one letter
    /// each. A sparse set has no archetypes to cross. Checksum: `[value]`.
    IterFragmented = "iter_fragmented", 26 * 20, NanosPerEntity, threads 1,
    against RivalsExcept("shipyard"), target 1.0, expect fragmented;

    /// Warm. Turns each of the `cubes` as `Pose::turn` does. Checksum: `add_pose`.
    Rotate1m = "rotate_1m", 1_000_000, NanosPerEntity, threads 1,
    against Rivals, target 2.5, expect rotate;

    /// Warm. The same on two threads.
    Rotate1mParallel = "rotate_1m_parallel", 1_000_000, NanosPerEntity, threads THREADS,
    against Rivals, target 2.5, expect rotate;

    /// Warm. `Guard::walk` for each of the `guards`. Checksum: `add_guard`.
    Patrol = "patrol", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 0.9, expect patrol;

    /// Fresh. Spawns from an iterator of tuples in one call.
    SpawnBatch = "spawn_batch", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 3.0, expect fours;

    /// Fresh. Spawns with one call for each entity.
    SpawnSingle = "spawn_single", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 2.0, expect fours;

    /// Fresh, filled by a batch. Despawns everything in the order it was spawned, one call each.
    Despawn = "despawn", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 1.5, expect nothing;

    /// Warm round trip. Adds `ADDED` to every entity, then removes it, one call each in spawn
    /// order. Only table storage counts. Checksum: `add_value` of the entities that have a `Value`.
    AddRemove = "add_remove", 10_000, NanosPerEntity, threads 1,
    against RivalsExcept("shipyard"), target 1.3, expect on_and_off;

    /// Warm round trip. Hides every entity's `ADDED` from queries, then shows it again, one call
    /// each: by an enable bit, or else by the engine's quickest remove and add. Checksum:
    /// `add_value` of the entities that a query finds.
    Toggle = "toggle", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 2.0, expect off_and_on;

    /// Warm round trip. As `add_remove`, in any storage and in as few calls as the engine allows.
    BulkAddRemove = "bulk_add_remove", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 30.0, expect on_and_off;

    /// Warm. Reads every `Position` by entity id, in `shuffled` spawn order, through `fold_lookup`
    /// from zero. Checksum: `of_number` of that total.
    RandomGet = "random_get", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 0.95, expect random_get;

    /// Fresh. Copies a prefab of five components, `prefab` and `ADDED`, by a prefab or clone call.
    /// Checksum: `add_four` and `add_value` of the copies.
    Instantiate = "instantiate", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 6.0, expect instantiate;

    /// Warm. One frame of `size` systems. System `n` adds one to letter `n % SYSTEM_LETTERS`, which
    /// `ENTITIES_PER_SYSTEM` entities have as their only component. Checksum: `add_letter`.
    Systems100 = "systems_100", 100, NanosPerSystem, threads 1,
    against Rivals, target 2.0, expect tiny_systems;

    /// Warm. The same under the engine's parallel scheduler.
    Systems100Parallel = "systems_100_parallel", 100, NanosPerSystem, threads THREADS,
    against Rivals, target 3.0, expect tiny_systems;

    /// Warm. One frame of three systems that swap `A` with `B`, `C` with `D` and `C` with `E`, over
    /// equal archetypes `AB`, `ABC`, `ABCD` and `ABCE`. Checksum: `add_letter` of every component.
    Systems3Parallel = "systems_3_parallel", 40_000, MicrosPerRun, threads THREADS,
    against Rivals, target 2.0, expect swap_systems;

    /// Warm. Moves every root of the `forest` by one along X and updates all world matrices.
    /// Checksum: each node's `Mat4::to_cols_array`.
    Hierarchy = "hierarchy", 100_000, NanosPerEntity, threads THREADS,
    against Only("bevy"), target 2.0, expect hierarchy;

    /// Warm. Saves the world to memory. Rivals write bincode into a reused buffer and add no
    /// checksum of their own. bevy_ecs and flecs have no binary format. Checksum: of the bytes
    /// loaded back.
    Save = "save", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 4.0, expect fours;

    /// Fresh. Loads those bytes into a new world.
    Load = "load", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 5.0, expect fours;

    /// The heap held by a world after one batch spawn.
    Memory1m = "memory_1m", 1_000_000, BytesPerEntity, threads 1,
    against Rivals, target 0.9, expect fours;

    /// The heap held by `size` archetypes of `ENTITIES_PER_ARCHETYPE` entities. An entity has its
    /// `archetype_base` and the letters that `has_letter` picks. Checksum: each position's
    /// `to_array`, and `add_letter` of every letter.
    MemoryArchetypes = "memory_archetypes", 10_000, Megabytes, threads 1,
    against RivalsExcept("shipyard"), target 1.2, expect archetypes;

    /// Warm round trip. Each step begins with `position += velocity` on the first
    /// `rollback_changes` entities. One then takes a snapshot and the other restores it.
    Rollback = "rollback", 100_000, MicrosPerRun, threads 1,
    against Only("full-copy"), target 10.0, expect rollback;

    /// Warm. Makes the next `authored_edit` to a scene of `authored_speeds` in memory and brings
    /// the baked world up to date. Checksum: `[radians_per_second]` of each entity.
    Rebake = "rebake", 100_000, MicrosPerRun, threads 1,
    against Only("clean-bake"), target 200.0, expect rebake;

    /// Warm. One update of the `behaviours`, each of which calls `behave` on a value that starts at
    /// zero. Checksum: `[value]`.
    Behaviours = "behaviours", 100_000, NanosPerEntity, threads 1,
    against Only("boxed-traits"), target 1.5, expect behaviours;
}
