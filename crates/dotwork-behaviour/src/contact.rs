//! Collisions and trigger overlaps, on their way from a physics engine to behaviours.

use glam::Vec3;

use crate::GameObject;

/// How an object touches another, seen from the one whose behaviour is called. All of it is in
/// world space.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Fields)]
/// struct Vase {
///     is_broken: bool,
/// }
///
/// impl Behaviour for Vase {
///     fn on_collision_enter(&mut self, _: &mut Context<Self>, collision: &Collision) {
///         self.is_broken |= collision.relative_velocity.length() > 3.0;
///     }
/// }
///
/// let mut world = World::new();
/// let vase = GameObject::new(&mut world, "Vase").add_behaviour(&mut world, Vase { is_broken: false })?;
///
/// // The physics module sends contacts like this one.
/// let mut hit = Collision::new(GameObject::new(&mut world, "Floor"));
/// hit.relative_velocity = Vec3::Y * 5.0;
/// dotwork::behaviour::Contact::CollisionEnter(hit).send(&mut world, vase.game_object().entity());
/// world.update(0.1)?;
/// assert!(vase.get(&world)?.is_broken);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Collision {
    /// The other object. It may be a baked entity, and it may have been destroyed since.
    pub other: GameObject,
    /// A point at which they touch.
    pub point: Vec3,
    /// The direction in which the other pushes this one.
    pub normal: Vec3,
    /// The other's velocity less this one's, before they met.
    pub relative_velocity: Vec3,
    /// The impulse that this one took in the step.
    pub impulse: Vec3,
}

impl Collision {
    /// A collision with `other`, whose vectors are zero until they are set.
    pub fn new(other: impl Into<GameObject>) -> Self {
        Self { other: other.into(), ..Self::default() }
    }
}

/// What a physics engine has to tell one object. Each variant is one callback of
/// [`Behaviour`](crate::Behaviour).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Contact {
    /// It has begun to touch another.
    CollisionEnter(Collision),
    /// It still touches it.
    CollisionStay(Collision),
    /// They have parted.
    CollisionExit(Collision),
    /// It has begun to overlap this object, and one of the two is a trigger.
    TriggerEnter(GameObject),
    /// It still overlaps it.
    TriggerStay(GameObject),
    /// It no longer does.
    TriggerExit(GameObject),
    /// One of its joints has broken, under this many newtons.
    JointBreak(f32),
    /// Its character controller has run into another object.
    ControllerHit(Collision),
}
