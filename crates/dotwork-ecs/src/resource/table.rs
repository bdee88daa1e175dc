//! Where a world keeps its resources, and how they are found by type.
//!
//! Each resource has an allocation of its own, so its address stays the same when others are added,
//! and a job can hold a pointer to it. The table owns the values but does not track who borrows
//! them. Its callers answer for that, through EXCLUSIVE and ORDERED.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::cell::Cell;
use std::hash::BuildHasher;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use dotwork_storage::{ColdSort, FastMap, Tick};

/// The size of the cache of lookups.
const CACHE_SLOTS: usize = 16;

/// When a resource was inserted, and when it was last lent for writing.
#[derive(Debug)]
pub(crate) struct ResourceStamps {
    added: AtomicU64,
    changed: AtomicU64,
}

impl ResourceStamps {
    #[inline]
    pub fn added(&self) -> Tick {
        Tick::from_bits(self.added.load(Relaxed))
    }

    #[inline]
    pub fn changed(&self) -> Tick {
        Tick::from_bits(self.changed.load(Relaxed))
    }

    #[inline]
    pub fn set_changed(&self, now: Tick) {
        self.changed.store(now.to_bits(), Relaxed);
    }

    pub fn set(&self, added: Tick, changed: Tick) {
        self.added.store(added.to_bits(), Relaxed);
        self.set_changed(changed);
    }

    /// Pulls stamps that are later than `now` back to it. A restore winds the world's tick back,
    /// but leaves alone a resource that is not persisted. Its stamp would then count as a change in
    /// every frame until the tick caught up.
    #[inline]
    pub fn clamp(&self, now: Tick) {
        if self.changed() > now {
            self.set(self.added().min(now), now);
        }
    }
}

/// A resource with its stamps.
struct ResourceEntry<T: ?Sized> {
    stamps: ResourceStamps,
    value: T,
}

/// The address of a resource. It borrows nothing by itself, so it can be made and passed around
/// while a job is still using the value.
pub(crate) struct ResourcePointer<T>(NonNull<ResourceEntry<T>>);

impl<T> Clone for ResourcePointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ResourcePointer<T> {}

// SAFETY: every use of the address is `unsafe`, and its caller answers for `T`'s thread safety.
unsafe impl<T> Send for ResourcePointer<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for ResourcePointer<T> {}

impl<T> ResourcePointer<T> {
    /// A number that no other live resource has, in any world. Jobs' dependencies are tracked by
    /// it.
    #[inline]
    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    /// # Safety
    ///
    /// The resource must live for `'a`.
    #[inline]
    pub unsafe fn stamps<'a>(self) -> &'a ResourceStamps {
        // SAFETY: the entry is alive, and its stamps are never borrowed exclusively.
        unsafe { &(*self.0.as_ptr()).stamps }
    }

    /// # Safety
    ///
    /// For `'a`, the resource must live and nothing may write it. Unless `T` is `Sync`, no other
    /// thread may read it either.
    #[inline]
    pub unsafe fn shared<'a>(self) -> &'a T {
        // SAFETY: passed on to the caller.
        unsafe { &(*self.0.as_ptr()).value }
    }

    /// # Safety
    ///
    /// For `'a`, the resource must live and nothing else may reach its value.
    #[inline]
    pub unsafe fn exclusive<'a>(self) -> &'a mut T {
        // SAFETY: passed on to the caller.
        unsafe { &mut (*self.0.as_ptr()).value }
    }
}

/// Owns an entry. Moving a `Box` would invalidate the pointers to its content, and the map moves
/// its values as it grows.
struct OwnedEntry(NonNull<ResourceEntry<dyn Send>>);

impl Drop for OwnedEntry {
    fn drop(&mut self) {
        // SAFETY: the pointer is from `Box::leak` (FILED), and this is its only owner.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// A resource that has been taken out of its table with its stamps, and can go back as it was.
pub(crate) struct DetachedResource<T> {
    order: u64,
    entry: Box<ResourceEntry<T>>,
}

impl<T> DetachedResource<T> {
    pub fn value_mut(&mut self) -> &mut T {
        &mut self.entry.value
    }

    pub fn into_value(self) -> T {
        self.entry.value
    }
}

/// The resources of one world.
///
/// Invariant **FILED**: each pointer is from `Box::leak`, and is filed under its value's own type.
/// `entries` owns them, and `cache` has only pointers that `entries` has too.
#[derive(Default)]
pub(crate) struct Resources {
    /// Each entry, and its place in the order of insertion. They are dropped newest first.
    entries: FastMap<TypeId, (u64, OwnedEntry)>,
    /// The latest lookups. The compiler can work out a type's slot from its `TypeId`, so a repeated
    /// lookup costs one comparison.
    cache: [Cell<Option<(TypeId, NonNull<()>)>>; CACHE_SLOTS],
    /// How many resources have ever been inserted.
    inserted: u64,
}

// SAFETY: it owns all that it points to (FILED), and that is `Send`.
unsafe impl Send for Resources {}

impl Resources {
    /// # Safety
    ///
    /// Nothing may borrow the value exclusively while the result lives, and no job may be using it.
    #[inline]
    pub unsafe fn shared<T: 'static>(&self) -> Option<&T> {
        // SAFETY: it points to a live `T` (FILED). The rest is passed on to the caller.
        self.find().map(|resource| unsafe { resource.shared() })
    }

    /// The resource's address, which holds until it is removed.
    #[inline(always)]
    pub fn find<T: 'static>(&self) -> Option<ResourcePointer<T>> {
        let id = TypeId::of::<T>();
        let entry = match self.cache_slot(id).get() {
            Some((known, entry)) if known == id => entry,
            _ => self.search(id)?,
        };
        Some(ResourcePointer(entry.cast()))
    }

    #[inline]
    pub fn stamps<T: 'static>(&self) -> Option<&ResourceStamps> {
        // SAFETY: the entry lives for as long as the table is borrowed (FILED).
        self.find::<T>().map(|resource| unsafe { resource.stamps() })
    }

    #[inline(always)]
    fn cache_slot(&self, id: TypeId) -> &Cell<Option<(TypeId, NonNull<()>)>> {
        &self.cache[self.entries.hasher().hash_one(id) as usize % CACHE_SLOTS]
    }

    #[inline(never)]
    fn search(&self, id: TypeId) -> Option<NonNull<()>> {
        let entry = self.entries.get(&id)?.1.0.cast();
        self.cache_slot(id).set(Some((id, entry)));
        Some(entry)
    }

    /// Adds a resource. The table must not have one of its type.
    pub fn add<T: Send + 'static>(&mut self, value: T, now: Tick) {
        self.inserted += 1;
        let stamps = ResourceStamps { added: now.to_bits().into(), changed: now.to_bits().into() };
        self.attach(DetachedResource {
            order: self.inserted,
            entry: Box::new(ResourceEntry { stamps, value }),
        });
    }

    /// Files a resource, and drops any other of its type.
    pub fn attach<T: Send + 'static>(
        &mut self,
        DetachedResource { order, entry }: DetachedResource<T>,
    ) {
        let entry: Box<ResourceEntry<dyn Send>> = entry;
        self.cache_slot(TypeId::of::<T>()).set(None);
        self.entries.insert(TypeId::of::<T>(), (order, OwnedEntry(Box::leak(entry).into())));
    }

    pub fn detach<T: 'static>(&mut self) -> Option<DetachedResource<T>> {
        self.cache_slot(TypeId::of::<T>()).set(None);
        let (order, entry) = self.entries.remove(&TypeId::of::<T>())?;
        // SAFETY: it is a leaked box of an `ResourceEntry<T>` (FILED), and its old owner is not dropped.
        let entry = unsafe { Box::from_raw(ManuallyDrop::new(entry).0.cast().as_ptr()) };
        Some(DetachedResource { order, entry })
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        let mut entries: Vec<_> = self.entries.drain().map(|(_, entry)| entry).collect();
        // The vector drops them in this order, newest first.
        entries.cold_sort_by_key(|&(order, _)| std::cmp::Reverse(order));
    }
}
