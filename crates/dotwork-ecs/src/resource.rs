//! Resources: one value per type that belongs to the world and to no entity. Only the calling thread
//! reaches them, so they take no part in job dependencies.

#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::hash::BuildHasher;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use dotwork_storage::__ecs::short_type_name;
use dotwork_storage::FastMap;

use crate::World;

/// How many lookups are remembered.
const RECENT: usize = 16;

/// Invariant **FILED**: each pointer is from `Box::leak`, and is filed under its value's own type.
/// `values` owns them, and `recent` has only pointers that `values` has too.
#[derive(Default)]
pub(crate) struct Resources {
    /// Each value, and when it came. They are dropped newest first.
    values: FastMap<TypeId, (u64, Owned)>,
    /// A type's place here is known when the program is built, so a repeated lookup is one comparison.
    recent: [Cell<Option<(TypeId, NonNull<()>)>>; RECENT],
    inserted: u64,
}

// SAFETY: it owns all that it points to (FILED), and that is `Send`.
unsafe impl Send for Resources {}

/// A box that can move without ending the borrows of its value.
struct Owned(NonNull<dyn Any + Send>);

impl Owned {
    fn into_box(self) -> Box<dyn Any + Send> {
        // SAFETY: the pointer is from a box (FILED), and its only owner is not dropped.
        unsafe { Box::from_raw(ManuallyDrop::new(self).0.as_ptr()) }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        drop(Self(self.0).into_box());
    }
}

impl Resources {
    /// # Safety
    ///
    /// Nothing may borrow the value exclusively while the result lives.
    #[inline]
    pub unsafe fn shared<T: 'static>(&self) -> Option<&T> {
        // SAFETY: it points to a live `T` (FILED). The rest is passed on to the caller.
        self.find().map(|value| unsafe { value.as_ref() })
    }

    /// # Safety
    ///
    /// Nothing else may borrow the value while the result lives.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn exclusive<T: 'static>(&self) -> Option<&mut T> {
        // SAFETY: it points to a live `T` (FILED). The rest is passed on to the caller.
        self.find().map(|mut value| unsafe { value.as_mut() })
    }

    #[inline(always)]
    fn find<T: 'static>(&self) -> Option<NonNull<T>> {
        let id = TypeId::of::<T>();
        match self.recent_of(id).get() {
            Some((known, value)) if known == id => Some(value.cast()),
            _ => self.search(id).map(NonNull::cast),
        }
    }

    #[inline(always)]
    fn recent_of(&self, id: TypeId) -> &Cell<Option<(TypeId, NonNull<()>)>> {
        &self.recent[self.values.hasher().hash_one(id) as usize % RECENT]
    }

    #[inline(never)]
    fn search(&self, id: TypeId) -> Option<NonNull<()>> {
        let value = self.values.get(&id)?.1.0.cast();
        self.recent_of(id).set(Some((id, value)));
        Some(value)
    }

    /// Adds a value of a type that is not there.
    fn add<T: Send + 'static>(&mut self, value: T) {
        self.inserted += 1;
        let value = Owned(NonNull::from(Box::leak(Box::new(value))));
        self.values.insert(TypeId::of::<T>(), (self.inserted, value));
    }

    fn remove<T: 'static>(&mut self) -> Option<T> {
        self.recent_of(TypeId::of::<T>()).set(None);
        let (_, value) = self.values.remove(&TypeId::of::<T>())?;
        value.into_box().downcast().ok().map(|value| *value)
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        let mut values: Vec<_> = self.values.drain().map(|(_, value)| value).collect();
        values.sort_by_key(|&(inserted, _)| std::cmp::Reverse(inserted));
    }
}

/// The message for a resource that is not there.
#[cold]
pub(crate) fn missing<T>() -> String {
    format!("the world has no resource `{}`; call `insert_resource` first", short_type_name::<T>())
}

impl World {
    /// Gives the world a resource, and returns the one that it replaces.
    ///
    /// Saves and snapshots leave a resource out unless
    /// [`persist_resource`](Self::persist_resource) names it. For a value that is not `Send`, see
    /// [`ThreadBound`](crate::ThreadBound).
    pub fn insert_resource<T: Send + 'static>(&mut self, value: T) -> Option<T> {
        if let Some(old) = self.try_resource_mut() {
            return Some(std::mem::replace(old, value));
        }
        self.core.resources.add(value);
        None
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<T: 'static>(&mut self) -> Option<T> {
        self.core.resources.remove()
    }

    /// A resource, if the world has it.
    #[inline]
    pub fn try_resource<T: 'static>(&self) -> Option<&T> {
        // SAFETY: only system parameters borrow through `&self`, and none exists while the world is lent.
        unsafe { self.core.resources.shared() }
    }

    /// A resource for writing, if the world has it.
    #[inline]
    pub fn try_resource_mut<T: 'static>(&mut self) -> Option<&mut T> {
        // SAFETY: the world is borrowed exclusively.
        unsafe { self.core.resources.exclusive() }
    }

    /// A resource. Panics if the world lacks it.
    #[inline]
    #[track_caller]
    pub fn resource<T: 'static>(&self) -> &T {
        match self.try_resource() {
            Some(value) => value,
            None => panic!("{}", missing::<T>()),
        }
    }

    /// A resource for writing. Panics if the world lacks it.
    #[inline]
    #[track_caller]
    pub fn resource_mut<T: 'static>(&mut self) -> &mut T {
        match self.try_resource_mut() {
            Some(value) => value,
            None => panic!("{}", missing::<T>()),
        }
    }

    /// A resource for writing, inserted with its default if the world lacks it.
    pub fn resource_or_default<T: Default + Send + 'static>(&mut self) -> &mut T {
        if self.try_resource::<T>().is_none() {
            self.insert_resource(T::default());
        }
        self.resource_mut()
    }
}

/// A system parameter that reads a resource. If the world lacks it, the system fails with an error;
/// `Option<Res<T>>` gives `None` instead.
#[derive(Debug)]
pub struct Res<'w, T>(pub(crate) &'w T);

/// As [`Res`], for writing.
#[derive(Debug)]
pub struct ResMut<'w, T>(pub(crate) &'w mut T);

impl<T> Deref for Res<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> Deref for ResMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}
