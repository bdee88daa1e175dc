//! Dotwork's entity component system: the [`World`], its queries, systems and command buffers.
//! Unity's counterpart is the Entities package. Programs use it as `dotwork::ecs`.
//!
//! An *entity* is a handle for one thing in a game. Its data is in *components*, which are plain
//! structs. A *system* is a function that runs in each frame, and a *query* gives it all the
//! entities that have some components.
//!
//! ```
//! use dotwork::prelude::*;
//!
//! #[derive(Component)]
//! struct Position(Vec3);
//!
//! #[derive(Component)]
//! struct Velocity(Vec3);
//!
//! fn fly(mut movers: Query<(&mut Position, &Velocity)>, time: Time) {
//!     movers.for_each(|(position, velocity)| position.0 += velocity.0 * time.delta());
//! }
//!
//! let mut world = World::new();
//! let arrow = world.spawn((Position(Vec3::ZERO), Velocity(Vec3::X * 40.0)));
//! world.add_system(fly);
//! world.update(0.25)?;
//! assert_eq!(world.get::<Position>(arrow)?.0, Vec3::X * 10.0);
//! # Ok::<(), BoxError>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Make, change and destroy entities | [`World`] |
//! | Declare data | [`Component`](macro@Component), [`BufferElement`](macro@BufferElement), [`Bundle`](macro@Bundle) |
//! | Loop over entities, or reach one by its handle | [`Query`], [`Lookup`] |
//! | Narrow a query | [`With`], [`Without`], [`Changed`] |
//! | Run code in each frame, in some order | [`World::add_system`], [`IntoSystem`], [`Group`] |
//! | Use several threads | [`Scheduler`], [`Query::schedule_parallel`], [`Jobs`] |
//! | Spawn and destroy from a system or a job | [`Commands`] |
//! | Keep data that belongs to no entity | [`Res`], [`ResMut`], [`Local`] |
//! | Send messages between systems | [`EventWriter`], [`EventReader`] |
//! | React when a component comes or goes | [`World::on_add`], [`observer`] |
//! | Read the clock, or draw random numbers | [`Time`], [`Random`] |
//!
//! # Source
//!
//! The crate stands on two others. `dotwork-storage` keeps components in chunks, and `dotwork-jobs`
//! runs closures on threads. This one adds typed access to the first, and works out which jobs may
//! run together on the second.
//!
//! | Module | Job |
//! |---|---|
//! | `world` | [`World`]: structural changes, access to single values, and hooks. Start here. |
//! | `context` | The part of a world that systems' parameters and jobs share |
//! | `query` | Finding the chunks and rows that match, and looping over them |
//! | `job` | Running a query's loop on workers, after the jobs that it conflicts with |
//! | `system` | Turning functions into systems, ordering them, and running a frame |
//! | `commands` | Structural changes that wait until no query or job is running |
//! | `resource`, `events`, `observer`, `time`, `random` | What else a system can use |
//! | `state`, `loading`, `timeline` | What saves and snapshots hold beside entities, and coming back to it |
//! | `profile`, `steps` | Timing a frame, and following it system by system |
//!
//! The repository's `docs/walkthroughs` follow a spawn, a query and a job through these modules.
//!
//! # Invariants
//!
//! The borrow checker cannot see which components a query or a job uses, so these rules stand in
//! for it. Every `unsafe` block cites them by name, or those of the store. One more, ARENA,
//! concerns only the memory of command buffers, and is stated there.
//!
//! - **QUIET**: while anything but the system runner holds a `&World` or a `&mut World`, none of
//!   that world's jobs is running. The runner finishes them before it lends the world, and before
//!   it returns or unwinds. So the store outlives each job and has no structural change during one.
//! - **MATCHED**: the rows that a query has cached are rows in use, in chunks whose archetype the
//!   query accepts, and no row is listed twice. The cache is brought up to date before each use.
//! - **EXCLUSIVE**: if one term of a system's parameters can write a value, no other term can reach
//!   that value. This is checked before the parameters exist.
//! - **ORDERED**: before a job or the calling thread touches a component type or a resource, every
//!   earlier job that conflicts with that use is complete.

extern crate self as dotwork;

mod commands;
mod context;
mod error;
mod events;
mod extension;
mod job;
mod loading;
pub mod observer;
mod profile;
mod query;
mod random;
mod resource;
mod simd_choice;
mod state;
mod steps;
mod system;
mod thread_bound;
mod time;
mod timeline;
mod world;

pub use commands::{CommandBuffer, Commands, NamedCommand, SkippedCommand, barrier};
pub use dotwork_jobs::{JobHandle, Scheduler, Simd};
#[cfg(feature = "discover")]
pub use dotwork_macros::system;
pub use dotwork_macros::{
    BufferElement, Bundle, Component, Data, Event, QueryData, SystemParam, simd,
};
pub use dotwork_storage::{
    ArchetypeStats, Blob, Buffer, BufferElement, Bundle, ChunkComponent, Component, ComponentId,
    ComponentType, Data, Destroyed, Disabled, Enableable, Entity, EntityMap, Error, Linked,
    LinkedGroup, Prefab, RuntimeComponent, SharedComponent, Tick, TypeList,
};
pub use error::{BoxError, Failure, UpdateError};
pub use events::{
    Event, EventBacklog, EventBatch, EventReader, EventStatus, EventWriter, Heard, RecentEvents,
};
pub use extension::{LoadRules, Owned};
pub use job::{
    Container, Deferred, Fill, JobArgs, Jobs, Outbox, ParallelArgs, PerRow, QueryJob, QueryView,
    RowIndex, RowSlots, Slot, append, fill, per_row,
};
pub use loading::Loaded;
pub use profile::{Profile, SystemSpan};
pub use query::{
    Added, Changed, ChunkMut, ChunkRef, EnableBits, EnableBitsMut, Enabled, EnabledMut, Hinted,
    HintedMut, IncludeDisabled, IncludePrefabs, Iter, Lookup, Match, MaybeWritten, Mut, MutSlice,
    Query, QueryData, QueryFilter, ReadOnlyData, Reordered, Shared, UntypedPass, UntypedQuery,
    UntypedRun, With, WithAbsent, WithAny, WithDisabled, WithPresent, Without, Written,
};
pub use random::Random;
pub use resource::{Res, ResMut};
pub use state::{Capture, Restore, StateEntry, StateError, StatePart, StateSnapshot, WorldState};
pub use steps::TracedStep;
pub use system::{
    Condition, EntityReserver, Group, InTurn, IntoCondition, IntoLabel, IntoSystem, Label, Local,
    RemovalCursor, Removed, RunIf, System, SystemConfig, SystemFunction, SystemInfo, SystemOutput,
    SystemParam, ThisSystem, Update,
};
pub use thread_bound::ThreadBound;
pub use time::Time;
pub use timeline::Timeline;
pub use world::{
    ComponentReport, Destruction, EntityMut, EntityRef, HookContext, HookId, HookMoment, Matching,
    Setup, Targets, World, matching,
};

/// What the macros expand to. Not for use by hand.
#[doc(hidden)]
pub mod __ecs {
    pub use dotwork_storage::__ecs::*;
    pub use dotwork_storage::{Block, Bundle, Store, TypeKey, TypeList, Values};
    #[cfg(feature = "discover")]
    pub use inventory;

    pub use crate::query::{RawItem, RawSlices};
    pub use crate::simd_choice::{KnownSimd, QueryLoop, SimdProbe, SimdSource, UnknownSimd};
    #[cfg(feature = "discover")]
    pub use crate::system::DiscoveredSystem;
    pub use crate::system::RawParam;
    pub use crate::{Event, IntoSystem, QueryData, RunIf, Simd, SystemParam};
}
