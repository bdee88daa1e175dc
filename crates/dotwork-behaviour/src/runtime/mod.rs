//! The bookkeeping of one world's objects and behaviours. It knows no behaviour's Rust type.
//!
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | `records`, `baked` | What is kept of an object, while it runs and in a baked scene |
//! | `kind`, `kinds` | What is known of a behaviour type, and the order of the types |
//! | `contacts`, `delays`, `timers`, `coroutines`, `cosmetics` | Whatever waits |
//! | `name_index`, `startups` | Objects by name, and start-up functions |
//! | `state` | The resource that holds all these |
//! | `guard`, `tree` | Notices a panic, and walks the transform hierarchy |
//! | `attach` | Puts behaviours on objects |
//! | `driver` | Polls coroutines |
//! | `liveness` | Active flags, and the callbacks that follow from them |
//! | `destroy` | Teardown |
//! | `deliver` | Calls start-up functions, timers and the callbacks of contacts |
//!
//! User code can do anything, so nothing here holds a borrow or trusts a lookup across a callback.
//! Each change first sets all its flags and then *settles* the behaviours, one by one: that calls
//! whichever callbacks are owed, and is harmless to repeat.

pub(crate) mod attach;
pub(crate) mod baked;
pub(crate) mod contacts;
pub(crate) mod coroutines;
mod cosmetics;
pub(crate) mod delays;
pub(crate) mod deliver;
pub(crate) mod destroy;
pub(crate) mod driver;
pub(crate) mod guard;
mod kind;
mod kinds;
pub(crate) mod liveness;
mod name_index;
mod records;
pub(crate) mod startups;
mod state;
pub(crate) mod timers;
pub(crate) mod tree;

pub(crate) use kind::{
    AnyBehaviourColumn, BehaviourColumnCopy, BehaviourRow, BehaviourType, BoxedBehaviour,
    LifecycleCall, PassOutcome, RequiredType, UpdatePass,
};
pub use kind::{Requirement, TimerKind, TimerValue};
pub(crate) use kinds::{BehaviourTypes, SeniorityEntry};
pub(crate) use records::{
    AttachedBehaviour, BehaviourId, LifecycleState, Marker, ObjectRecord, PendingRemoval, due_after,
};
pub(crate) use state::{
    Prefabs, Runtime, adopt, baked_behaviours, check_alive, edit_templates, exists, find_named,
    is_active, is_active_self, is_alive, label, name, object, optional, report_skipped, row_of,
    watch_names,
};
