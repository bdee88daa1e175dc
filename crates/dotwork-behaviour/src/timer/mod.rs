//! Timers: calls that are to be made later, kept as data.
//!
//! A suspended `async` block cannot be copied, so a coroutine cannot be saved. A pending timer is
//! only a name, a time and a value. The name leads back to the method, through the behaviour's list.
//!
//! `method` has the type that a behaviour declares, and `control` starts and cancels it.

mod control;
mod method;

pub use control::TimerId;
pub use method::{AnyTimer, Timer, TimerList};
