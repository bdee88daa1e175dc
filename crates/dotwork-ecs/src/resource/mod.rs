//! Resources: one value per type that belongs to the world and to no entity. Systems reach them
//! through [`Res`] and [`ResMut`], and can pass those on to jobs.

#![allow(unsafe_code)]

mod params;
mod table;

use dotwork_storage::__ecs::short_type_name;
use dotwork_storage::Tick;
pub use params::{Res, ResMut};
use table::Detached;
pub(crate) use table::{ResourcePointer, Resources};

use crate::World;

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
        let now = self.store().now();
        self.core.resources.add(value, now);
        None
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<T: 'static>(&mut self) -> Option<T> {
        self.core.resources.detach().map(Detached::into_value)
    }

    /// A resource, if the world has it.
    #[inline]
    pub fn try_resource<T: 'static>(&self) -> Option<&T> {
        // SAFETY: only system parameters and jobs borrow through `&self`, and neither exists while
        // the world is lent (QUIET).
        unsafe { self.core.resources.shared() }
    }

    /// A resource for writing, if the world has it. This counts as a change.
    #[inline]
    pub fn try_resource_mut<T: 'static>(&mut self) -> Option<&mut T> {
        let resource = self.core.resources.find::<T>()?;
        // SAFETY: the world is borrowed exclusively, and no job is running (QUIET).
        unsafe {
            resource.stamps().set_changed(self.store().now());
            Some(resource.exclusive())
        }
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

    /// Lends a resource and the world to `work` together. This counts as a change.
    ///
    /// The world lacks the resource during the call, so a save made then would lack it too. It is
    /// put back afterwards, also if `work` panics, in place of any that `work` inserted.
    ///
    /// ```
    /// # use dotwork_ecs::*;
    /// struct Squad(Vec<Entity>);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Squad(Vec::new()));
    /// world.resource_scope(|world, squad: &mut Squad| squad.0.push(world.spawn(())));
    /// assert!(world.contains(world.resource::<Squad>().0[0]));
    /// ```
    ///
    /// # Panics
    ///
    /// If the world lacks the resource.
    #[track_caller]
    pub fn resource_scope<T: Send + 'static, R>(
        &mut self,
        work: impl FnOnce(&mut World, &mut T) -> R,
    ) -> R {
        /// Puts the resource back however the call ends.
        struct Loan<'a, T: Send + 'static>(&'a mut World, Option<Detached<T>>);

        impl<T: Send + 'static> Drop for Loan<'_, T> {
            fn drop(&mut self) {
                if let Some(resource) = self.1.take() {
                    self.0.core.resources.attach(resource);
                    self.0.try_resource_mut::<T>();
                }
            }
        }

        let resource = self.core.resources.detach::<T>();
        match &mut Loan(self, resource) {
            Loan(world, Some(resource)) => work(world, resource.value_mut()),
            Loan(_, None) => panic!("{}", missing::<T>()),
        }
    }

    /// Whether the world has the resource, and it was inserted or lent for writing after `tick`.
    /// That comes from [`checkpoint`](Self::checkpoint) or [`last_run`](Self::last_run).
    pub fn resource_changed_since<T: 'static>(&self, tick: Tick) -> bool {
        self.core.resources.stamps::<T>().is_some_and(|stamps| {
            stamps.clamp(self.store().now());
            stamps.changed() > tick
        })
    }
}
