//! Dotwork's entity component system: the [`World`], its queries, systems and command buffers.
//! Unity's counterpart is the Entities package. Programs use it as `dotwork::ecs`.
//!
//! # Invariants
//!
//! Every `unsafe` block cites these by name, or those of the store.
//!
//! - **QUIET**: while anything but the system runner holds a `&World` or a `&mut World`, none of
//!   that world's jobs is running. The runner finishes them before it lends the world, and before it
//!   returns or unwinds. So the store outlives each job and has no structural change during one.
//! - **MATCHED**: a query's runs name rows in use, in chunks whose archetype its plan accepts, each
//!   row once. They are rebuilt whenever the store may have changed.
//! - **EXCLUSIVE**: no value is written by one term of a system's parameters and reached by another.
//!   This is checked before the parameters exist.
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
