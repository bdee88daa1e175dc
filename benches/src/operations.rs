//! The rows that measure single operations. Each engine's side of them is under `engines/`.
//!
//! Starting values are in [`inputs`](crate::inputs). Unless a row says otherwise, its entities are
//! [`Four`](crate::components::Four) and its checksum is `add_four` of each.

use crate::Opponents::{Only, Rivals, RivalsExcept};
use crate::{Row, THREADS, Unit, Workload, expected};

macro_rules! rows {
    ($(
        $(#[$doc:meta])*
        $row:ident = $name:literal, $size:expr, $unit:ident, threads $threads:expr,
        against $opponents:expr, target $target:expr, expect $expected:ident;
    )*) => {
        impl Row {
            $($(#[$doc])* pub const $row: Self = Self($name);)*
        }

        /// The rows at their full size, in the order of reports.
        pub fn workloads() -> Vec<Workload> {
            vec![$(
                Workload::new($name, $size, Unit::$unit, expected::$expected)
                    .threads($threads)
                    .against($opponents)
                    .target($target)
                    .small_size(small_size(Row::$row)),
            )*]
        }
    };
}

fn small_size(row: Row) -> usize {
    // Whole trees and equal archetypes: every row's divisor divides 1,300.
    if row == Row::MEMORY_ARCHETYPES { 70 } else { 1_300 }
}

rows! {
    /// Warm. `position += velocity`, on data that fits in the cache.
    ITER_10K = "iter_10k", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 2.5, expect iterate;

    /// Warm. `position += velocity`, on data that does not.
    ITER_1M = "iter_1m", 1_000_000, NanosPerEntity, threads 1,
    against Rivals, target 1.3, expect iterate;

    /// Warm. Adds one to a `Value` that starts at zero, across 26 equal archetypes of one letter
    /// each. A sparse set has no archetypes to cross. Checksum: `[value]`.
    ITER_FRAGMENTED = "iter_fragmented", 26 * 20, NanosPerEntity, threads 1,
    against RivalsExcept("shipyard"), target 1.0, expect fragmented;

    /// Warm. Turns each of the `cubes` as `Pose::turn` does. Checksum: `add_pose`.
    ROTATE_1M = "rotate_1m", 1_000_000, NanosPerEntity, threads 1,
    against Rivals, target 2.5, expect rotate;

    /// Warm. The same on two threads.
    ROTATE_1M_PARALLEL = "rotate_1m_parallel", 1_000_000, NanosPerEntity, threads THREADS,
    against Rivals, target 2.5, expect rotate;

    /// Warm. `Guard::walk` for each of the `guards`. Checksum: `add_guard`.
    PATROL = "patrol", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 0.9, expect patrol;

    /// Fresh. Spawns from an iterator of tuples in one call.
    SPAWN_BATCH = "spawn_batch", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 3.0, expect fours;

    /// Fresh. Spawns with one call for each entity.
    SPAWN_SINGLE = "spawn_single", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 2.0, expect fours;

    /// Fresh, filled by a batch. Despawns everything in the order it was spawned, one call each.
    DESPAWN = "despawn", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 1.5, expect nothing;

    /// Warm round trip. Adds `ADDED` to every entity, then removes it, one call each in spawn
    /// order. Only table storage counts. Checksum: `add_value` of the entities that have a `Value`.
    ADD_REMOVE = "add_remove", 10_000, NanosPerEntity, threads 1,
    against RivalsExcept("shipyard"), target 1.3, expect on_and_off;

    /// Warm round trip. Hides every entity's `ADDED` from queries, then shows it again, one call
    /// each: by an enable bit, or else by the engine's quickest remove and add. Checksum:
    /// `add_value` of the entities that a query finds.
    TOGGLE = "toggle", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 2.0, expect off_and_on;

    /// Warm round trip. As `add_remove`, in any storage and in as few calls as the engine allows.
    BULK_ADD_REMOVE = "bulk_add_remove", 10_000, NanosPerEntity, threads 1,
    against Rivals, target 30.0, expect on_and_off;

    /// Warm. Reads every `Position` by entity id, in `shuffled` spawn order, through `fold_lookup`
    /// from zero. Checksum: `of_number` of that total.
    RANDOM_GET = "random_get", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 0.95, expect random_get;

    /// Fresh. Copies a prefab of five components, `prefab` and `ADDED`, by a prefab or clone call.
    /// Checksum: `add_four` and `add_value` of the copies.
    INSTANTIATE = "instantiate", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 6.0, expect instantiate;

    /// Warm. One frame of `size` systems. System `n` adds one to letter `n % SYSTEM_LETTERS`, which
    /// `ENTITIES_PER_SYSTEM` entities have as their only component. Checksum: `add_letter`.
    SYSTEMS_100 = "systems_100", 100, NanosPerSystem, threads 1,
    against Rivals, target 2.0, expect tiny_systems;

    /// Warm. The same under the engine's parallel scheduler.
    SYSTEMS_100_PARALLEL = "systems_100_parallel", 100, NanosPerSystem, threads THREADS,
    against Rivals, target 3.0, expect tiny_systems;

    /// Warm. One frame of three systems that swap `A` with `B`, `C` with `D` and `C` with `E`, over
    /// equal archetypes `AB`, `ABC`, `ABCD` and `ABCE`. Checksum: `add_letter` of every component.
    SYSTEMS_3_PARALLEL = "systems_3_parallel", 40_000, MicrosPerRun, threads THREADS,
    against Rivals, target 1.2, expect swap_systems;

    /// Warm. Moves every root of the `forest` by one along X and updates all world matrices.
    /// Checksum: each node's `Mat4::to_cols_array`.
    HIERARCHY = "hierarchy", 100_000, NanosPerEntity, threads THREADS,
    against Only("bevy"), target 4.0, expect hierarchy;

    /// Warm. Saves the world to memory. Rivals write bincode into a reused buffer and add no
    /// checksum of their own. bevy_ecs and flecs have no binary format. Checksum: of the bytes
    /// loaded back.
    SAVE = "save", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 3.5, expect fours;

    /// Fresh. Loads those bytes into a new world.
    LOAD = "load", 100_000, NanosPerEntity, threads 1,
    against Rivals, target 5.0, expect fours;

    /// The heap held by a world after one batch spawn.
    MEMORY_1M = "memory_1m", 1_000_000, BytesPerEntity, threads 1,
    against Rivals, target 0.9, expect fours;

    /// The heap held by `size` archetypes of `ENTITIES_PER_ARCHETYPE` entities. An entity has its
    /// `archetype_base` and the letters that `has_letter` picks. Checksum: each position's
    /// `to_array`, and `add_letter` of every letter.
    MEMORY_ARCHETYPES = "memory_archetypes", 10_000, Megabytes, threads 1,
    against RivalsExcept("shipyard"), target 1.2, expect archetypes;

    /// Warm round trip. Each step begins with `position += velocity` on the first
    /// `rollback_changes` entities. One then takes a snapshot and the other restores it.
    ROLLBACK = "rollback", 100_000, MicrosPerRun, threads 1,
    against Only("full-copy"), target 50.0, expect rollback;

    /// Warm. Makes the next `authored_edit` to a scene of `authored_speeds` in memory and brings
    /// the baked world up to date. Checksum: `[radians_per_second]` of each entity.
    REBAKE = "rebake", 100_000, MicrosPerRun, threads 1,
    against Only("clean-bake"), target 10_000.0, expect rebake;

    /// Warm. One update of the `behaviours`, each of which calls `behave` on a value that starts at
    /// zero. Checksum: `[value]`.
    BEHAVIOURS = "behaviours", 100_000, NanosPerEntity, threads 1,
    against Only("boxed-traits"), target 2.0, expect behaviours;
}
