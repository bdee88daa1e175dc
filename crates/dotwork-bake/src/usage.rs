//! What bakers need of an entity's transform. Unity's `TransformUsageFlags`.

use std::ops::{BitOr, BitOrAssign};

/// How an entity's transform is used, which decides the transform components that it gets.
///
/// All the requests for one object are combined with `|`.
///
/// ```
/// use dotwork::authoring::{Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// #[derive(Authoring)]
/// struct Rock {}
///
/// impl Bake for Rock {
///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
///         baker.entity(TransformUsage::RENDERABLE);
///         Ok(())
///     }
/// }
/// #
/// # let files = MemoryFiles::new().with("hill.toml", "[[object]]\nRock = {}");
/// # let mut world = World::new();
/// # world.provide_scene("hill", Bakery::new(Loader::new(files)).add::<Rock>()?.bake("hill.toml")?.into_bytes());
/// # world.load_scene_now("hill")?;
///
/// // A loaded rock never moves, so it has a matrix and nothing to compute one from.
/// assert_eq!(world.query::<&LocalToWorld>().count(), 1);
/// assert_eq!(world.query::<&LocalTransform>().count(), 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TransformUsage(u16);

impl TransformUsage {
    /// The entity is needed, but not its place.
    pub const NONE: Self = Self(0);
    /// Its place is needed, as for drawing. It moves only if an ancestor does.
    pub const RENDERABLE: Self = Self(1);
    /// It moves at run time.
    pub const DYNAMIC: Self = Self(1 << 1);
    /// It gets no parent, so its transform is in world space.
    pub const WORLD_SPACE: Self = Self(1 << 2);
    /// Its scale goes in a `PostTransformMatrix`, even if it is the same along every axis.
    pub const NON_UNIFORM_SCALE: Self = Self(1 << 3);
    /// It gets no transform components, whatever else is asked. Its bakers add their own.
    pub const MANUAL_OVERRIDE: Self = Self(1 << 4);

    /// There is a request, if only for [`NONE`](Self::NONE).
    pub(crate) const REQUESTED: Self = Self(1 << 5);
    /// The entity was given [`BakingOnly`](crate::BakingOnly).
    pub(crate) const BAKING_ONLY: Self = Self(1 << 6);
    /// The object has an additional entity that is its child if the object moves.
    pub(crate) const HAS_FOLLOWER: Self = Self(1 << 7);
    /// It and its descendants are kept as they were authored; see `Baker::whole_object`.
    pub(crate) const WHOLE: Self = Self(1 << 8);

    /// Whether it has all the flags of `other`.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether an entity with this usage has a parent when it is carried.
    pub(crate) fn follows(self) -> bool {
        self.intersects(Self::RENDERABLE | Self::DYNAMIC) && !self.stands_apart()
    }

    pub(crate) fn stands_apart(self) -> bool {
        self.intersects(Self::WORLD_SPACE | Self::MANUAL_OVERRIDE)
    }

    pub(crate) fn is_carrier(self) -> bool {
        self.intersects(Self::DYNAMIC | Self::MANUAL_OVERRIDE)
    }
}

impl BitOr for TransformUsage {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for TransformUsage {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// How many requests there are for each flag, so that one can be taken back.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct UsageCounts([u32; 9]);

impl UsageCounts {
    /// Adds a request if `step` is 1, and takes one back if it is -1.
    pub(crate) fn count(&mut self, usage: TransformUsage, step: i32) {
        for (bit, count) in self.0.iter_mut().enumerate() {
            *count = count.wrapping_add_signed(step * i32::from(usage.0 >> bit & 1));
        }
    }

    pub(crate) fn combined(&self) -> TransformUsage {
        TransformUsage(self.0.iter().rev().fold(0, |bits, &count| bits << 1 | u16::from(count > 0)))
    }
}
