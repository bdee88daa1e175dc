//! Everything that is public only so that Dotwork's other crates can reach it.
//!
//! These items are hidden from the documentation and may change in any release. Dotwork's crates
//! require each other's exact versions, so that breaks nobody. Hidden does not mean unsound:
//! whatever is not an `unsafe fn` is safe to call in any way. The types are exported below. The
//! methods stay beside the code that they belong to, in a `#[doc(hidden)]` block.
//!
//! # For `World`, which has the documented counterpart
//!
//! The store's version runs no hooks, and an extension that owns a bare store can do without it.
//!
//! | Job | Methods of `Store` |
//! |---|---|
//! | Create | `spawn_into`, `spawn_values`, `instantiate`, `instantiate_into`, `move_from` |
//! | Change | `add_to_chunks`, `add_chunk_component`, `add_chunk_component_to_chunks`, `set_enabled_on_chunks`, `take`, `require_types`, `clear` |
//! | Types | `register_as`, `take_unreadable` |
//! | Memory | `compact`, `trim`, `archetype_stats` |
//! | Removals | `subscribe_to_removals`, `unread_removals`, `forget_removal_reader`, `removal_cursor`, `read_cursor`, `all_unread_removals`; [`LogCursor`], [`ReaderOwner`] |
//!
//! # For the typed fast paths of `dotwork-ecs`
//!
//! These expose the layout of blocks and caches, which must stay free to change.
//!
//! | Job | Methods of `Store` | Other items |
//! |---|---|---|
//! | Queries and lookups reach values through `&Store` | `blocks`, `entity_table`, `note_writing_query`, `advance`, `missing_id` | [`Block`], [`Blocks`], [`SpanHeader`], [`RowStamps`], [`EntityTable`], [`Locator`], [`prefetch`], [`CACHE_LINE`], [`rarely`], `Chunk::rows_of_span` |
//! | Queries cache their chunks | `journal_end`, `read_journal`, `compare_archetypes`, `chunks_sharing`, `type_epoch` | [`ChunkPosition`], `Archetype::low_type_bits` |
//! | Hooks foresee a change | `transition`, `types_in`, `type_count` | [`StructuralChange`], [`HeldPanic`] |
//! | Commands are played in batches | `add_batch`, `take_away_batch` | |
//! | Generic code takes bundles and lists apart | `bundle_set`, `bundle_archetype`, `bundle_has_entities`, `map_bundle_entities`, `clone_bundle`, `register_key`, `register_list`, `find_key` | [`TypeKey`], the members of `Bundle` and `TypeList`, `for_each_tuple!` |
//! | Events and commands are encoded | | `Descriptor::into_detached_info`, `TypeInfo::encode_slice`, `TypeInfo::map_entities_in`, `Shape::digest`, `Shape::skip`, `Shape::for_each_scalar` |
//!
//! Four other crates borrow from this group. Transform propagation writes through `blocks` on
//! several threads, and asks for write hints with `ComponentType::HINTED`. The feed follows those
//! hints with a [`SpanCursor`], through `for_each_reordered_span` and `for_each_written_run`. The
//! behaviours' index of names polls `direct_writes`. A baker takes a bundle apart with
//! `register_key` and `clone_bundle`.
//!
//! # For all the crates
//!
//! [`FastMap`] is their hash map. [`OrderedMap`], [`OrderedSet`] and [`ColdSort`] stand in for the
//! standard B-trees and sorts away from hot paths, because they are much quicker to compile.
//!
//! # For the saves and snapshots of `dotwork-scene`
//!
//! These take a store apart down to its free list, and are correct only in step with the state that
//! `World` keeps beside the store. `Saves` and `Snapshot` are the documented way to use them.
//!
//! | Job | Methods of `Store` | Other items |
//! |---|---|---|
//! | Write a save | `vacant_slots`, `encode_rows`, `saved_changes` | [`SavedChanges`], [`TypeRecord`], `TypeInfo::record` |
//! | Read one | `from_chunks`, `load_changes`, `replace_with` | [`ChunkImage`], [`ColumnImage`], [`Migration`], `TypeInfo::loaded`, `TypeInfo::migration_hook`, `Shape::read_encoded`, `BlobSet::require` |
//! | Stream a scene | `agree_on_types`, `release_spare_blocks`, `chunks_sharing_prefix` | |
//! | Roll back and compare | `snapshot`, `restore`, `exclude_from_snapshots`, `is_excluded`, `has_ended`, `checksum_parts` | [`StoreSnapshot`], `Encoder::has_same_values` |
//!
//! # For the derives and for tests
//!
//! The derives expand to paths in [`__ecs`], and call the hidden constructors of `NominalLayout`.
//! Tests in other crates call `age_for_test`, `table_bytes` and `removal_bytes`.

pub use crate::block::{Block, SpanHeader};
pub use crate::cold_sort::ColdSort;
pub use crate::data::Migration;
pub use crate::entity_table::{EntityTable, Locator};
pub use crate::fast_map::FastMap;
pub use crate::ordered::{OrderedMap, OrderedSet};
pub use crate::panics::HeldPanic;
pub use crate::row_stamps::RowStamps;
pub use crate::store::{
    ChunkImage, ChunkPosition, ColumnImage, LogCursor, ReaderOwner, SavedChanges, SpanCursor,
    StoreSnapshot, StructuralChange,
};
pub use crate::tuning::{CACHE_LINE, prefetch, rarely};
pub use crate::types::{Blocks, TypeKey, TypeRecord};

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
