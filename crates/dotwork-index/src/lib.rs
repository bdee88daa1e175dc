//! Indexes: from a component's value to the entities that have it. Programs use this crate as
//! `dotwork::index`. It is built on the documented API of `dotwork::ecs` alone.
//!
//! ```
//! use dotwork::prelude::*;
//! use dotwork::index::Indexes;
//!
//! #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
//! struct Squad(u32);
//!
//! let mut world = World::new();
//! world.add_index::<Squad>();
//! let units = world.spawn_batch([Squad(1), Squad(2), Squad(1)]);
//! assert!(world.index::<Squad>().get(&Squad(1)).eq([units[0], units[2]]));
//!
//! world.get_mut::<Squad>(units[0]).unwrap().0 = 2;
//! assert_eq!(world.index::<Squad>().get(&Squad(2)).len(), 2);
//! ```
//!
//! An index catches up when it is read, by looking at what has changed since it was last read. So a
//! write costs nothing extra, and no way of writing can go round it. It is not saved: what it holds
//! follows from the entities alone, and so does its order.

#![forbid(unsafe_code)]

extern crate self as dotwork;

mod index;
mod refresh;
mod world;

use dotwork_ecs::__ecs;
pub use index::{Index, Key};
pub use refresh::Indexed;
pub use world::Indexes;
