//! Lets code outside the store find out which spans have changed since it last looked.
//!
//! The store has a clock, which advances after each system. A write stamps its span with the
//! clock's tick, and so does a change to the span's list of entities. Unity calls these stamps
//! change and order versions.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Store;
use crate::chunk::spans_of;
use crate::{ChunkId, ComponentId, Tick};

/// The identity of a store. It equals no other store's, even after its own store is dropped.
#[derive(Clone, Debug)]
pub struct StoreId(pub(super) Arc<()>);

impl PartialEq for StoreId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A stretch of one store's history within which equal stamps mean equal content.
///
/// Restoring a snapshot of the same epoch stays within it. Loading a save starts another, and so
/// does the first use of a type that was loaded before the program named it. A cache that compares
/// stamps must start afresh when [`Store::stamp_epoch`] changes.
#[derive(Clone, Debug, PartialEq)]
pub struct StampEpoch {
    store: StoreId,
    era: u64,
    type_epoch: u64,
}

/// What [`Store::spans`] reports about 128 rows of one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpanState {
    changed: Tick,
    disabled_rows: u128,
}

impl SpanState {
    /// When any of the rows was last lent for writing, enabled or disabled. The arrival of an
    /// entity is recorded separately, in [`Chunk::order_stamps`](crate::Chunk::order_stamps).
    #[inline]
    pub fn changed(&self) -> Tick {
        self.changed
    }

    /// A set bit for each row whose component is disabled. Bit 0 is the span's first row.
    #[inline]
    pub fn disabled_rows(&self) -> u128 {
        self.disabled_rows
    }
}

/// # Stamps
impl Store {
    /// The store's identity, by which a cache can tell that its ids are still this store's.
    #[inline]
    pub fn id(&self) -> &StoreId {
        &self.id
    }

    /// The stamp that a write would get at this moment. A world advances it after each system, and
    /// in `World::checkpoint`.
    #[inline]
    pub fn now(&self) -> Tick {
        Tick(self.now.load(Relaxed))
    }

    /// The epoch that the store's stamps belong to at present.
    pub fn stamp_epoch(&self) -> StampEpoch {
        StampEpoch { store: self.id.clone(), era: self.history.era(), type_epoch: self.type_epoch }
    }

    /// The stamp and the enable bits of each span of a chunk's column. There are none if the chunk
    /// lacks the type or the type is shared, and there is one for a chunk component.
    ///
    /// To keep a cache, remember this stamp and the [`reordered`](crate::OrderStamps::reordered)
    /// stamp of each span, and read the span again when either *differs*. Testing for a *later*
    /// stamp would miss a rollback, which brings back old stamps. Do not trust a remembered stamp
    /// that was equal to [`now`](Self::now), since a later write can get the same one. A rollback
    /// also brings back the stamps of a type that snapshots exclude, but not its values.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Height(f32);
    ///
    /// let mut world = World::new();
    /// let tiles = world.spawn_batch(vec![Height(0.0); 300]);
    /// let (height, chunk) = (world.register::<Height>(), world.store().locate(tiles[0])?.chunk);
    /// let seen: Vec<_> = world.store().spans(chunk, height).collect();
    /// world.checkpoint();
    ///
    /// world.get_mut::<Height>(tiles[200])?.0 = 2.5;
    /// let differs = world.store().spans(chunk, height).zip(seen).map(|(new, old)| new != old);
    /// assert_eq!(differs.collect::<Vec<_>>(), [false, true, false]);
    /// # Ok::<(), dotwork::ecs::Error>(())
    /// ```
    pub fn spans(&self, chunk: ChunkId, component: ComponentId) -> impl Iterator<Item = SpanState> {
        let table = self.registry.table(component);
        let spans = spans_of(0..table.values_in(self.chunk(chunk).rows()));
        spans.filter_map(move |span| {
            // SAFETY: the span holds rows of the chunk (BLOCKS).
            let header = unsafe { table.get(chunk)?.span(span) };
            Some(SpanState { changed: header.changed(), disabled_rows: header.disabled_rows() })
        })
    }
}
