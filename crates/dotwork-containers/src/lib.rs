//! Containers that a parallel job fills and later jobs read, as Unity's native collections. Programs
//! use them as `dotwork::containers`.
//!
//! Each is a resource. A job writes one through [`fill`] or [`append`], and the content ends in the
//! order of the query's rows, for any number of workers. All keep their memory from frame to frame,
//! and can be saved with [`persist_resource`](dotwork_ecs::World::persist_resource).
//!
//! | Container | Holds |
//! |---|---|
//! | [`List`] | Values in order, which can also be taken from the front as from a queue |
//! | [`MultiMap`] | Any number of values for each key |
//! | [`RowArray`] | One value for each row of a query, written through [`per_row`] |
//! | [`SpatialGrid`] | Values at points, found by distance |
//! | [`Reduction`] | One value that all the rows contribute to |
//!
//! They use only the public [`Container`](dotwork_ecs::Container) and
//! [`RowSlots`](dotwork_ecs::RowSlots) traits, so a game can write others like them.

#![forbid(unsafe_code)]

mod grid;
mod list;
mod multi_map;
mod reduction;
mod row_array;

#[doc(no_inline)]
pub use dotwork_ecs::{RowIndex, append, fill, per_row};
pub use grid::{GridWriter, Neighbor, Neighbors, SpatialGrid};
pub use list::{List, ListWriter};
pub use multi_map::{MapWriter, MultiMap};
pub use reduction::Reduction;
pub use row_array::RowArray;
