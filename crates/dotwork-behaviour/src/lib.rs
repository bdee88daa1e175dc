//! Game objects and behaviours, in the manner of Unity's `GameObject` and `MonoBehaviour`. Programs
//! use it as `dotwork::behaviour`.
//!
//! | To | Use |
//! |---|---|
//! | Write a script | [`Behaviour`], whose callbacks get a [`Context`] |
//! | Make, find, move and destroy objects | [`GameObject`] |
//! | Reach another behaviour | [`Handle`], or [`AnyHandle`] for any type |
//! | Call a method later, in a game that saves or rolls back | [`Timer`] |
//! | Spread work over frames | [`Context::start_coroutine`], [`Coroutine`] |
//! | Start a scene, or run code before the first frame | [`Behaviours`] |
//! | Read keys, or feed them | [`Input`], and [`Players`] for several |
//! | Reuse things | [`ObjectPool`], [`Pool`] |
//! | Connect a physics engine | [`Contact`], [`phase`] |
//!
//! A game object is an entity with the ordinary transform components, so systems see it too.
//! Behaviours are stored and called by type. One that is running has been taken out of its slot,
//! which is what lets a callback have both `&mut self` and the whole world.
//!
//! # Source
//!
//! The modules are in layers, and each uses only those above it.
//!
//! | Layer | Modules |
//! |---|---|
//! | Plain data | `error`, `game_object`, `contact`, `tokens`, `paged`, `input` |
//! | Bookkeeping, with behaviours' types erased | `runtime`, then `saved` and `baked` |
//! | The frame | `context`, `frame` |
//! | Behaviours' own types | `timer::method`, `behaviour`, `column`, `erase` |
//! | What scripts call | `any_handle`, `handle`, `object`, `coroutine`, `timer::control`, `pool` |
//! | Whole programs and scenes | `behaviours`, `baking`, `scene` |

#![forbid(unsafe_code)]

extern crate self as dotwork;

mod any_handle;
mod baked;
#[cfg(feature = "bake")]
mod baking;
mod behaviour;
mod behaviours;
mod column;
mod contact;
mod context;
mod coroutine;
mod erase;
mod error;
mod frame;
mod game_object;
mod handle;
mod input;
mod object;
mod paged;
mod pool;
mod runtime;
mod saved;
#[cfg(feature = "bake")]
mod scene;
mod timer;
mod tokens;

use dotwork_authoring::__authoring;
use dotwork_ecs::__ecs;

pub use any_handle::AnyHandle;
pub use behaviour::Behaviour;
pub use behaviours::Behaviours;
pub use contact::{Collision, Contact};
pub use context::{AsWorld, Context};
pub use coroutine::{Coroutine, CoroutineId};
#[cfg(feature = "discover")]
pub use dotwork_macros::{behaviour, startup};
pub use error::{BehaviourError, BehaviourErrorKind, PoolError};
pub use frame::{phase, wake_baked};
pub use game_object::GameObject;
pub use handle::Handle;
pub use input::{Input, InputFrame, Key, LocalPlayers, Players, UnknownKey};
pub use object::Original;
pub use pool::{AtCap, Loan, ObjectPool, Pool, PoolOptions};
pub use runtime::Requirement;
pub use runtime::startups::Startup;
#[cfg(feature = "bake")]
pub use scene::StartedScene;
pub use timer::{AnyTimer, Timer, TimerId, TimerList};

// A former name. It is a re-export, which the compiler cannot mark as deprecated, because a type
// alias would not allow `use ErrorKind::*`.
#[doc(no_inline)]
pub use self::BehaviourErrorKind as ErrorKind;

/// The former name of [`BehaviourError`].
#[deprecated(note = "renamed to `BehaviourError`")]
pub type Error = BehaviourError;

/// What the macros expand to. Not for use by hand.
#[cfg(feature = "discover")]
#[doc(hidden)]
pub mod __discover {
    pub use inventory;

    pub use crate::behaviours::Discovered;
}
