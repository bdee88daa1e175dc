//! Resources: values that belong to the world and to no entity, one of each type, such as a score
//! or the settings of a level. Unity uses singleton components for this.
//!
//! | Module | Job |
//! |---|---|
//! | This one | The methods of `World`, for the host and exclusive systems |
//! | `params` | [`Res`] and [`ResMut`], through which systems and their jobs reach a resource |
//! | `table` | Where the values are stored, and how they are found |

#![allow(unsafe_code)]

mod params;
mod table;

use dotwork_storage::__ecs::short_type_name;
use dotwork_storage::Tick;
pub use params::{Res, ResMut};
use table::DetachedResource;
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
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Score(0));
    /// world.resource_mut::<Score>().0 += 10;
    /// assert_eq!(world.resource::<Score>().0, 10);
    ///
    /// let last_round = world.insert_resource(Score(0));
    /// assert_eq!(last_round.unwrap().0, 10);
    /// ```
    pub fn insert_resource<T: Send + 'static>(&mut self, value: T) -> Option<T> {
        if let Some(old) = self.try_resource_mut() {
            return Some(std::mem::replace(old, value));
        }
        let now = self.store().now();
        self.core.resources.add(value, now);
        None
    }

    /// Takes a resource out of the world.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// struct Countdown(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Countdown(3));
    /// assert_eq!(world.remove_resource::<Countdown>().unwrap().0, 3);
    /// assert!(world.try_resource::<Countdown>().is_none());
    /// ```
    pub fn remove_resource<T: 'static>(&mut self) -> Option<T> {
        self.core.resources.detach().map(DetachedResource::into_value)
    }

    /// A resource, if the world has it.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// struct Paused;
    ///
    /// let mut world = World::new();
    /// assert!(world.try_resource::<Paused>().is_none());
    /// world.insert_resource(Paused);
    /// assert!(world.try_resource::<Paused>().is_some());
    /// ```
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

    /// As [`try_resource_mut`](Self::try_resource_mut), but it does not count as a change. It is for
    /// a loop that has marked the resource once, and must find it again after each call of user code.
    #[doc(hidden)]
    #[inline]
    pub fn try_resource_mut_unmarked<T: 'static>(&mut self) -> Option<&mut T> {
        // SAFETY: the world is borrowed exclusively, and no job is running (QUIET).
        Some(unsafe { self.core.resources.find::<T>()?.exclusive() })
    }

    /// A resource. Panics if the world lacks it.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// struct Gravity(f32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Gravity(9.8));
    /// assert_eq!(world.resource::<Gravity>().0, 9.8);
    /// ```
    #[inline]
    #[track_caller]
    pub fn resource<T: 'static>(&self) -> &T {
        match self.try_resource() {
            Some(value) => value,
            None => panic!("{}", missing::<T>()),
        }
    }

    /// A resource for writing. This counts as a change. Panics if the world lacks it.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// struct Lives(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Lives(3));
    /// let before = world.checkpoint();
    /// world.resource_mut::<Lives>().0 -= 1;
    /// assert!(world.resource_changed_since::<Lives>(before));
    /// ```
    #[inline]
    #[track_caller]
    pub fn resource_mut<T: 'static>(&mut self) -> &mut T {
        match self.try_resource_mut() {
            Some(value) => value,
            None => panic!("{}", missing::<T>()),
        }
    }

    /// A resource for writing, inserted with its default if the world lacks it.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Default)]
    /// struct Kills(u32);
    ///
    /// let mut world = World::new();
    /// world.resource_or_default::<Kills>().0 += 1;
    /// assert_eq!(world.resource::<Kills>().0, 1);
    /// ```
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
    /// use dotwork::prelude::*;
    ///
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
        struct ResourceLoan<'a, T: Send + 'static>(&'a mut World, Option<DetachedResource<T>>);

        impl<T: Send + 'static> Drop for ResourceLoan<'_, T> {
            fn drop(&mut self) {
                if let Some(resource) = self.1.take() {
                    self.0.core.resources.attach(resource);
                    // This stamps the resource as changed.
                    self.0.try_resource_mut::<T>();
                }
            }
        }

        let resource = self.core.resources.detach::<T>();
        match &mut ResourceLoan(self, resource) {
            ResourceLoan(world, Some(resource)) => work(world, resource.value_mut()),
            ResourceLoan(_, None) => panic!("{}", missing::<T>()),
        }
    }

    /// Whether the world has the resource, and it was inserted or lent for writing after `tick`.
    /// Get the tick from [`checkpoint`](Self::checkpoint) or [`last_run`](Self::last_run).
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// struct Volume(f32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Volume(1.0));
    /// let applied = world.checkpoint();
    /// assert!(!world.resource_changed_since::<Volume>(applied));
    /// world.resource_mut::<Volume>().0 = 0.5;
    /// assert!(world.resource_changed_since::<Volume>(applied));
    /// ```
    pub fn resource_changed_since<T: 'static>(&self, tick: Tick) -> bool {
        self.core.resources.stamps::<T>().is_some_and(|stamps| {
            stamps.clamp(self.store().now());
            stamps.changed() > tick
        })
    }
}
