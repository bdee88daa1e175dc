//! Lets a world hold a value that is not `Send`, such as a handle to a window.
//!
//! A world can move between threads, so its resources must be `Send`. [`ThreadBound`] is `Send`
//! whatever it holds, and checks the thread on each use instead.

#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::thread::{self, ThreadId};

/// Ties a value to the thread that made it, so that a world can hold it as a resource. Systems run
/// on the thread that calls [`World::update`](crate::World::update), so they reach it as
/// `Res<ThreadBound<T>>`.
///
/// Dereferencing it on another thread panics. Dropping it there leaks the value.
///
/// ```
/// use std::rc::Rc;
/// use dotwork::ecs::ThreadBound;
/// use dotwork::prelude::*;
///
/// struct Window { title: Rc<str> }
///
/// let mut world = World::new();
/// world.insert_resource(ThreadBound::new(Window { title: "Dungeon".into() }));
/// assert_eq!(world.run(|window: Res<ThreadBound<Window>>| window.title.len()), 7);
/// ```
pub struct ThreadBound<T> {
    value: ManuallyDrop<T>,
    home: ThreadId,
}

// SAFETY: the value is used and dropped only on its own thread, and thread ids are never reused.
// `'static` means that leaking it elsewhere leaves no borrow behind.
unsafe impl<T: 'static> Send for ThreadBound<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: 'static> Sync for ThreadBound<T> {}

impl<T> ThreadBound<T> {
    /// Ties `value` to this thread.
    pub fn new(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), home: thread::current().id() }
    }

    /// Whether this is the value's thread.
    pub fn is_home(&self) -> bool {
        self.home == thread::current().id()
    }

    /// Takes the value out. Panics on another thread.
    #[track_caller]
    pub fn into_inner(self) -> T {
        self.check();
        let mut this = ManuallyDrop::new(self);
        // SAFETY: `this` is never used or dropped again.
        unsafe { ManuallyDrop::take(&mut this.value) }
    }

    #[track_caller]
    fn check(&self) {
        assert!(
            self.is_home(),
            "a `{}` was used outside the thread that made it; update this world on that thread",
            type_name::<T>()
        );
    }
}

impl<T> Deref for ThreadBound<T> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        self.check();
        &self.value
    }
}

impl<T> DerefMut for ThreadBound<T> {
    #[track_caller]
    fn deref_mut(&mut self) -> &mut T {
        self.check();
        &mut self.value
    }
}

impl<T> Drop for ThreadBound<T> {
    fn drop(&mut self) {
        if self.is_home() {
            // SAFETY: this is the value's thread, and nothing uses it afterwards.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}

impl<T: Default> Default for ThreadBound<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> fmt::Debug for ThreadBound<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadBound").field("home", &self.home).finish_non_exhaustive()
    }
}
