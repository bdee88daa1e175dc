//! Working memory that jobs hand on from frame to frame, such as the parts of a container. Once a
//! game has run for a few frames, every job finds what it needs here, and allocates nothing.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::sync::Arc;

use dotwork_storage::FastMap;

/// Every piece of working memory that a world's jobs have had, by type.
#[derive(Default)]
pub(crate) struct ScratchPool(RefCell<FastMap<TypeId, Vec<Arc<dyn Any + Send + Sync>>>>);

impl ScratchPool {
    /// Gives it all back to the allocator.
    pub fn clear(&self) {
        self.0.take();
    }

    /// An `S` that no job has. It holds whatever its last user left, and is free again once the
    /// result is dropped.
    pub fn take<S: Default + Send + Sync + 'static>(&self) -> Arc<S> {
        let mut all = self.0.borrow_mut();
        let pieces = all.entry(TypeId::of::<S>()).or_default();
        let free = pieces.iter().position(|piece| Arc::strong_count(piece) == 1);
        let index = free.unwrap_or_else(|| {
            pieces.push(Arc::new(S::default()));
            pieces.len() - 1
        });
        pieces[index].clone().downcast().expect("a piece is filed under its own type")
    }
}
