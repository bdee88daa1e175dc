//! The untyped, chunked entity store under Dotwork's `World`.
//!
//! Programs use it through `dotwork::ecs`, which adds queries, systems, hooks and job safety. What
//! is documented here is for tools and for hand-written [`Data`] and [`ComponentType`] impls: schemas,
//! untyped values, and a view of archetypes and chunks. The rest is hidden, because only Dotwork's own
//! crates call it and any release may change it. Read the source to study the layout.
//!
//! An *archetype* is a set of component types. Its entities live in *chunks*; each column of a
//! chunk is one pooled block. A *span* is 128 rows, with one change stamp and one enable mask
//! per column.
//!
//! # Invariants
//!
//! Every `unsafe` block cites these by name, and [`Store::check_invariants`] tests the ones that
//! can be observed.
//!
//! - **BLOCKS**: a type's table has a block for a chunk exactly when the chunk's archetype has that
//!   type and the type is not shared. The block was laid out for that type and for the chunk's
//!   capacity (one row for a chunk component), and nothing else owns it.
//! - **ROWS**: in each block the rows below the chunk's length (the one row of a chunk component)
//!   hold valid values. The other rows hold nothing and have no disabled bit.
//! - **RECORDS**: a live entity's record names a row below its chunk's length, and that row names
//!   the entity.
//! - **TYPES**: a [`TypeInfo`]'s layout and operations describe one type. An id found by `TypeId`
//!   has the info of that Rust type for as long as the store lives.
//! - **NO-UNWIND**: no panic passes through the store while the others are broken. Destructors run
//!   under a guard that holds their panic until the operation ends; other user code runs before
//!   anything changes, or writes only rows that do not count yet.

extern crate self as dotwork;

mod archetype;
mod block;
mod buffer;
mod builtin;
mod bundle;
mod chunk;
mod data;
mod entity;
mod entity_table;
mod error;
mod fast_map;
mod panics;
mod row_stamps;
mod shared;
mod store;
mod type_list;
mod types;
mod write_hint;

pub use archetype::{Archetype, ArchetypeId};
pub use block::{Block, SPAN_ROWS, Span, Tick, prefetch};
pub use buffer::{Buffer, BufferElement};
pub use builtin::{Destroyed, Disabled, Linked, LinkedGroup, Prefab};
pub use bundle::Bundle;
pub use chunk::{Chunk, ChunkId, OrderStamps};
pub use data::{
    AnyBlob, Blob, BlobId, BlobSet, Data, DataError, Decoder, Encoded, Encoder, Field, Migration,
    MigrationHook, NominalLayout, Shape, Value, Variant,
};
pub use entity::{Entity, EntityMap};
pub use entity_table::{EntityTable, Location, Locator};
pub use error::Error;
pub use fast_map::FastMap;
pub use row_stamps::RowStamps;
pub use shared::SharedValue;
pub use store::{
    ArchetypeStats, Change, ChunkImage, ChunkPosition, ColumnImage, LogCursor, ReaderOwner,
    SavedChanges, SpanCursor, StampEpoch, Store, StoreId, StoreSnapshot, TypeSet,
};
pub use type_list::TypeList;
pub use types::{
    Blocks, ChunkComponent, Component, ComponentId, ComponentType, Descriptor, Enableable, Role,
    RuntimeBuffer, RuntimeComponent, SharedComponent, TypeInfo, TypeKey, TypeRecord, Values, role,
};

/// What the derive macros expand to. Not for use by hand.
#[doc(hidden)]
pub mod __ecs {
    pub use crate::buffer::EnableableElement;
    pub use crate::bundle::sealed::Sealed as SealedBundle;
    pub use crate::data::Plain;
    pub use crate::types::probe::{Probe, Unsupported, short_type_name};
    pub use crate::{
        Buffer, BufferElement, ChunkComponent, Component, ComponentType, Data, DataError, Decoder,
        Descriptor, Enableable, Encoded, Encoder, Entity, Field, NominalLayout, Shape,
        SharedComponent, Variant, role,
    };
}
