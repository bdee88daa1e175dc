//! Game objects and behaviours, in the manner of Unity's `GameObject` and `MonoBehaviour`. Programs
//! use it as `dotwork::behaviour`.
//!
//! | To | Use |
//! |---|---|
//! | Write a script | [`Behaviour`], whose callbacks get a [`Context`] |
//! | Make, find, move and destroy objects | [`GameObject`] |
//! | Reach another behaviour | [`Handle`], or [`AnyHandle`] for any type |
//! | Spread work over frames | [`Context::start_coroutine`], [`Coroutine`] |
//! | Start a scene, or run code before the first frame | [`Behaviours`] |
//! | Read keys, or feed them | [`Input`], and [`Players`] for several |
//! | Reuse things | [`ObjectPool`], [`Pool`] |
//! | Connect a physics engine | [`Contact`], [`phase`] |
//!
//! A game object is an entity with the ordinary transform components, so systems see it too.
//! Behaviours are stored and called by type. One that is running has been taken out of its slot,
//! which is what lets a callback have both `&mut self` and the whole world.

#![forbid(unsafe_code)]

extern crate self as dotwork;

mod any_handle;
mod behaviour;
mod behaviours;
mod contact;
mod context;
mod coroutine;
mod error;
mod handle;
mod input;
mod object;
mod pool;
mod runtime;
mod saved;
mod scene;

use dotwork_authoring::__authoring;
use dotwork_ecs::__ecs;

pub use any_handle::AnyHandle;
pub use behaviour::{Behaviour, Requirement};
pub use behaviours::{Behaviours, Startup};
pub use contact::{Collision, Contact};
pub use context::{AsWorld, Context};
pub use coroutine::{Coroutine, CoroutineId};
#[cfg(feature = "discover")]
pub use dotwork_macros::{behaviour, startup};
pub use error::{Error, ErrorKind};
pub use handle::Handle;
pub use input::{Input, InputFrame, Key, LocalPlayers, Players, UnknownKey};
pub use object::{GameObject, Original};
pub use pool::{AtCap, Loan, ObjectPool, Pool, PoolError, PoolOptions};
pub use runtime::frame::phase;
pub use scene::StartedScene;

/// What the macros expand to. Not for use by hand.
#[cfg(feature = "discover")]
#[doc(hidden)]
pub mod __discover {
    pub use inventory;

    pub use crate::behaviours::Discovered;
}
