//! What a query looks for, and the shapes that it can look with.

use dotwork_ecs::Entity;
use glam::{Quat, Vec3};
use rapier3d::math::Pose;
use rapier3d::parry::shape::{Ball, Capsule, Cuboid, Shape};

use crate::LayerMask;
use crate::geometry::{Convert, is_rigid};
use crate::mirror::Collider;

/// Which colliders a query sees. Unity's counterparts are the `layerMask` and
/// `queryTriggerInteraction` arguments.
///
/// ```
/// use dotwork_physics::{HitFilter, LayerMask};
/// # let shooter = dotwork_ecs::Entity::NULL;
///
/// const WALLS_AND_UNITS: HitFilter = HitFilter::SOLIDS.on_layers(LayerMask::of(&[0, 8]));
/// let line_of_fire = WALLS_AND_UNITS.ignoring(shooter);
/// assert_ne!(line_of_fire, HitFilter::default());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HitFilter {
    solids: bool,
    triggers: bool,
    layers: LayerMask,
    ignored: Entity,
}

impl HitFilter {
    /// Every collider that is not a trigger. This is the default.
    pub const SOLIDS: Self =
        Self { solids: true, triggers: false, layers: LayerMask::ALL, ignored: Entity::NULL };
    /// Every trigger.
    pub const TRIGGERS: Self = Self { solids: false, triggers: true, ..Self::SOLIDS };
    /// Every collider.
    pub const ALL: Self = Self { triggers: true, ..Self::SOLIDS };

    /// This filter, for these layers alone.
    #[must_use]
    pub const fn on_layers(self, layers: LayerMask) -> Self {
        Self { layers, ..self }
    }

    /// This filter, without the colliders that are on `entity` or belong to its body. It ignores one
    /// entity at most.
    #[must_use]
    pub const fn ignoring(self, entity: Entity) -> Self {
        Self { ignored: entity, ..self }
    }

    #[inline]
    pub(super) fn admits(&self, collider: &Collider) -> bool {
        (if collider.is_trigger { self.triggers } else { self.solids })
            && self.layers.contains(collider.membership.layer)
            && !collider.party().is(self.ignored)
    }
}

impl Default for HitFilter {
    fn default() -> Self {
        Self::SOLIDS
    }
}

/// A shape at a place in the world, to cast or to test for overlaps. One with a negative size or a
/// value that is not finite meets nothing.
///
/// ```
/// use dotwork_physics::QueryShape;
/// use glam::{Quat, Vec3};
///
/// let blast = QueryShape::sphere(Vec3::new(3.0, 0.0, 4.0), 5.0);
/// let doorway = QueryShape::cuboid(Vec3::Y, Vec3::new(1.0, 2.0, 0.2), Quat::IDENTITY);
/// assert_ne!(blast, doorway);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QueryShape {
    form: Form,
    center: Vec3,
    rotation: Quat,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Sphere { radius: f32 },
    Cuboid { size: Vec3 },
    Capsule { to_end: Vec3, radius: f32 },
}

impl QueryShape {
    /// A ball.
    pub fn sphere(center: Vec3, radius: f32) -> Self {
        Self { form: Form::Sphere { radius }, center, rotation: Quat::IDENTITY }
    }

    /// A box. `size` is the whole length of each side.
    pub fn cuboid(center: Vec3, size: Vec3, rotation: Quat) -> Self {
        Self { form: Form::Cuboid { size }, center, rotation }
    }

    /// All that is within `radius` of the line from `start` to `end`.
    pub fn capsule(start: Vec3, end: Vec3, radius: f32) -> Self {
        let (center, to_end) = ((start + end) / 2.0, (end - start) / 2.0);
        Self { form: Form::Capsule { to_end, radius }, center, rotation: Quat::IDENTITY }
    }

    /// Lends it to `work` as parry's shape, if it is a possible one.
    pub(super) fn lend<R>(&self, work: impl FnOnce(&dyn Shape, Pose) -> R) -> Option<R> {
        let place = Some((self.center, self.rotation)).filter(|&place| is_rigid(place))?;
        let is_size = |size: f32| size >= 0.0 && (size * size).is_finite();
        match self.form {
            Form::Sphere { radius } => {
                is_size(radius).then(|| work(&Ball::new(radius), place.convert()))
            }
            Form::Cuboid { size } => (size.to_array().into_iter().all(is_size))
                .then(|| work(&Cuboid::new(size.convert() / 2.0), place.convert())),
            Form::Capsule { to_end, radius } => (is_size(radius) && is_size(to_end.length()))
                .then(|| Capsule::new(-to_end.convert(), to_end.convert(), radius))
                .map(|capsule| work(&capsule, place.convert())),
        }
    }
}
