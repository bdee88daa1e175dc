//! What a callback is given: the world, and the place of the behaviour in it.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use dotwork_ecs::{Entity, World};

use crate::runtime::UpdatePass;

pub(crate) mod sealed {
    pub trait Sealed {
        /// The entity whose behaviour is making the call, if one is.
        fn calling_entity(&self) -> Option<super::Entity> {
            None
        }
    }
}

/// A [`World`] or a [`Context`]. The methods of objects and handles take either, so they read the
/// same inside a callback and outside.
pub trait AsWorld: sealed::Sealed {
    /// The world.
    fn world(&self) -> &World;

    /// The world, for changing.
    fn world_mut(&mut self) -> &mut World;
}

impl sealed::Sealed for World {}

impl AsWorld for World {
    #[inline]
    fn world(&self) -> &World {
        self
    }

    #[inline]
    fn world_mut(&mut self) -> &mut World {
        self
    }
}

/// What a running behaviour of type `B` can reach: its own object, the input and, since this
/// dereferences to the [`World`], everything else.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Fields)]
/// struct Balloon {}
///
/// impl Behaviour for Balloon {
///     fn update(&mut self, cx: &mut Context<Self>) {
///         cx.translate(Vec3::Y * 4.0 * cx.delta_time());
///     }
/// }
///
/// let mut world = World::new();
/// let balloon = GameObject::new(&mut world, "Balloon");
/// balloon.add_behaviour(&mut world, Balloon {})?;
/// world.update(0.25)?;
/// assert_eq!(balloon.position(&world), Some(Vec3::Y));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Context<'w, B> {
    pub(crate) world: &'w mut World,
    pub(crate) entity: Entity,
    pub(crate) serial: u32,
    /// Set by the default body of an update callback, which is how a type's lack of one is learnt.
    pub(crate) lacks: Option<UpdatePass>,
    behaviour: PhantomData<fn() -> B>,
}

impl<'w, B> Context<'w, B> {
    #[inline]
    pub(crate) fn new(world: &'w mut World, entity: Entity, serial: u32) -> Self {
        Self { world, entity, serial, lacks: None, behaviour: PhantomData }
    }
}

impl<B> sealed::Sealed for Context<'_, B> {
    fn calling_entity(&self) -> Option<Entity> {
        Some(self.entity)
    }
}

impl<B> AsWorld for Context<'_, B> {
    #[inline]
    fn world(&self) -> &World {
        self.world
    }

    #[inline]
    fn world_mut(&mut self) -> &mut World {
        self.world
    }
}

impl<B> Deref for Context<'_, B> {
    type Target = World;

    #[inline]
    fn deref(&self) -> &World {
        self.world
    }
}

impl<B> DerefMut for Context<'_, B> {
    #[inline]
    fn deref_mut(&mut self) -> &mut World {
        self.world
    }
}
