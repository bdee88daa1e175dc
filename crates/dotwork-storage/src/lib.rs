//! The untyped, chunked store that holds the entities and components of a Dotwork `World`.
//!
//! A game uses it through `dotwork::ecs`, which adds queries, systems, hooks and jobs. Come here to
//! write an *extension*, such as an exporter, an inspector or a loader, that must work with
//! component types it has never heard of. Or come to see how an ECS lays out its memory.
//!
//! ```
//! use dotwork::prelude::*;
//!
//! #[derive(Component)]
//! struct Health(u32);
//!
//! let mut world = World::new();
//! let knight = world.spawn(Health(80));
//!
//! // List an entity's components without naming their types.
//! let store = world.store();
//! for &component in store.archetype_of(knight).unwrap().types() {
//!     let (name, fields) = (store.info(component).name(), store.value(knight, component)?);
//!     assert_eq!(format!("{name} {fields}"), "Health { 0: 80 }");
//! }
//! # Ok::<(), dotwork::ecs::Error>(())
//! ```
//!
//! # Terms
//!
//! | Term | Meaning |
//! |---|---|
//! | [Archetype] | A set of component types, and the entities that have exactly those types |
//! | [Chunk] | Up to 65,536 entities of one archetype. Each entity is a *row*, and the values of one type are a *column*. |
//! | Block | The allocation that holds one column of one chunk |
//! | Span | 128 consecutive rows of a chunk. Each column records writes and enable bits by span. |
//! | Stamp | The [`Tick`] of the store's clock at which a span was last lent for writing |
//! | [Shape] | A description of a type's fields as they are encoded, by which any code can read them |
//! | Structural change | A change that moves rows: spawning, destroying, adding or removing a component |
//! | Loaded type | A type that a file has named and the program has not used yet. Its values stay encoded until the first typed use *binds* it to the Rust type. |
//!
//! ```text
//! Entity ─ entity table ─▶ chunk 1, row 130
//!
//! archetype {Health, Position}
//! ├─ chunk 0   entities [ … ]   Health block [ … ]   Position block [ … ]
//! └─ chunk 1   entities [ … ]   Health block [ … ]   Position block [ … ]
//!                                            └─ span 0: rows 0..128, span 1: rows 128..256, …
//! ```
//!
//! # What is here
//!
//! | To | Use |
//! |---|---|
//! | Declare a component | [`Component`], [`SharedComponent`], [`ChunkComponent`], [`Buffer`], [`Blob`] |
//! | Declare one by hand, or at run time | [`ComponentType`] with a [`Descriptor`], or [`RuntimeComponent`] |
//! | Walk, read, watch or change a world's entities | [`Store`], whose page is the guide to these |
//! | Ask what a type is | [`ComponentId`], [`TypeInfo`] |
//! | Hold values of a type that you cannot name | [`Values`] in memory, [`Value`] as a tree of fields |
//! | Turn values into bytes and back | [`Data`], [`Shape`], [`Encoder`], [`Decoder`] |
//!
//! Items that this documentation hides are plumbing between Dotwork's own crates, and any release
//! may change them. `internal.rs` lists them, with the reason for each.
//!
//! # Reading the source
//!
//! | Order | File | Holds |
//! |---|---|---|
//! | 1 | `entity.rs`, `entity_table.rs` | Handles, and the table that leads from a handle to a row |
//! | 2 | `archetype.rs`, `chunk.rs`, `block.rs` | Archetypes, chunks, and the memory of a column |
//! | 3 | `types/` | What the store knows of each type, and the table from a chunk to the type's block |
//! | 4 | `store/` | The operations. `spawn.rs` and then `rows.rs` show how rows come, move and go. |
//! | 5 | `data/` | Shapes and the encoding that saves, hashes and inspectors share |
//! | 6 | `shared.rs`, `row_stamps.rs`, `write_hint.rs` | Shared values, and two finer records of writes |
//!
//! # Invariants
//!
//! Every `unsafe` block cites the invariants that it needs by name, and [`Store::check_invariants`]
//! tests those that can be observed. These five hold throughout the crate. The others are stated at
//! the top of the module that keeps them.
//!
//! - **BLOCKS**: a type's table has a block for a chunk exactly when the chunk's archetype has that
//!   type and the type is not shared. The block was laid out for that type and for the chunk's
//!   capacity (one row for a chunk component), and nothing else owns it.
//! - **ROWS**: in each block, the rows below the chunk's length (the one row of a chunk component)
//!   hold valid values. The other rows are *vacant*: they hold nothing and have no disabled bit.
//! - **RECORDS**: a live entity's record names a row below its chunk's length, and that row names
//!   the entity.
//! - **TYPES**: a [`TypeInfo`]'s layout and operations describe one type. An id found by `TypeId`
//!   has the info of that Rust type for as long as the store lives.
//! - **NO-UNWIND**: no panic passes through the store while an operation has the other invariants
//!   broken. Destructors run under a guard that holds their panic until the operation ends. Other
//!   user code runs before anything changes, or writes only rows beyond the chunk's length.

// The derives expand to paths that start with `::dotwork`, and this crate uses them itself.
extern crate self as dotwork;

mod archetype;
mod block;
mod buffer;
mod builtin;
mod bundle;
mod chunk;
mod cold_sort;
mod data;
mod entity;
mod entity_table;
mod error;
mod fast_map;
mod internal;
mod ordered;
mod panics;
mod row_stamps;
mod shared;
mod store;
mod tuning;
mod type_list;
mod types;
mod write_hint;

pub use archetype::{Archetype, ArchetypeId};
pub use block::{SPAN_ROWS, Tick};
pub use buffer::{Buffer, BufferElement};
pub use builtin::{Destroyed, Disabled, Linked, LinkedGroup, Prefab};
pub use bundle::Bundle;
pub use chunk::{Chunk, ChunkId, OrderStamps};
pub use data::{
    AnyBlob, Blob, BlobId, BlobSet, Data, DataError, Decoder, Encoded, Encoder, Field,
    MigrationHook, NominalLayout, Shape, Value, Variant,
};
pub use entity::{Entity, EntityMap};
pub use entity_table::Location;
pub use error::Error;
#[doc(hidden)]
pub use internal::*;
pub use shared::SharedValue;
pub use store::{ArchetypeStats, SpanState, StampEpoch, Store, StoreId, TypeSet};
pub use type_list::TypeList;
pub use types::{
    ChunkComponent, Component, ComponentId, ComponentType, Descriptor, Enableable, Role,
    RuntimeBuffer, RuntimeComponent, SharedComponent, TypeInfo, Values, role,
};
