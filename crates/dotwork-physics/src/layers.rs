//! The 32 layers that decide which colliders meet, and which a query sees. Unity's counterparts are
//! an object's `layer`, `LayerMask` and the layer collision matrix.

use std::ops::{BitOr, Not};

#[cfg(feature = "bake")]
use dotwork_authoring::Authoring;
use dotwork_ecs::{Component, Data};

const LAYERS: u8 = 32;

#[track_caller]
const fn checked(layer: u8) -> u8 {
    assert!(layer < LAYERS, "a layer is a number from 0 to 31");
    layer
}

/// The layer of the colliders on its entity, which is otherwise 0. Children do not inherit it. In
/// scene text it is an object's `layer = 3`.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{Layer, Physics, SphereCollider};
///
/// const DEBRIS: u8 = 3;
///
/// let mut world = World::new();
/// dotwork_physics::install(&mut world);
/// world.resource_mut::<Physics>().set_layers_collide(DEBRIS, DEBRIS, false);
/// world.spawn((SphereCollider::default(), Layer::new(DEBRIS)));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "dotwork:Layer")]
#[cfg_attr(feature = "bake", derive(Authoring), fields(name = "dotwork:Layer"))]
#[non_exhaustive]
pub struct Layer {
    /// Its number, from 0 to 31.
    #[cfg_attr(feature = "bake", field(range = 0..=31))]
    pub index: u8,
}

impl Layer {
    /// The layer of this number. Panics if that is above 31.
    #[track_caller]
    pub const fn new(index: u8) -> Self {
        Self { index: checked(index) }
    }

    pub(crate) fn is_valid(self) -> bool {
        self.index < LAYERS
    }
}

/// A set of layers. In scene text it is a list of their numbers.
///
/// ```
/// use dotwork_physics::LayerMask;
///
/// let solid = !LayerMask::of(&[4, 5]);
/// assert!(solid.contains(0) && !solid.contains(4));
/// ```
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LayerMask(u32);

impl LayerMask {
    /// No layer.
    pub const NONE: Self = Self(0);
    /// Every layer.
    pub const ALL: Self = Self(u32::MAX);

    /// These layers. Panics if one is above 31.
    #[track_caller]
    pub const fn of(layers: &[u8]) -> Self {
        let (mut bits, mut rest) = (0, layers);
        while let [layer, later @ ..] = rest {
            bits |= 1 << checked(*layer);
            rest = later;
        }
        Self(bits)
    }

    /// The layers whose bits are set. The lowest bit is layer 0.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The inverse of [`from_bits`](Self::from_bits).
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// Whether it has this layer.
    #[inline]
    pub const fn contains(self, layer: u8) -> bool {
        layer < LAYERS && self.0 >> layer & 1 == 1
    }

    /// Its layers, from the lowest.
    pub fn iter(self) -> impl Iterator<Item = u8> {
        (0..LAYERS).filter(move |&layer| self.contains(layer))
    }
}

impl BitOr for LayerMask {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for LayerMask {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// Pairs of layers that pass through each other while this entity is active. It lets a scene bring
/// its own collision matrix, and adds to the pairs given to
/// [`Physics::set_layers_collide`](crate::Physics::set_layers_collide).
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{LayerMatrix, Physics};
///
/// let mut world = World::new();
/// dotwork_physics::install(&mut world);
/// world.spawn(LayerMatrix::default().ignoring(1, 2));
/// world.update(0.02)?;
/// assert!(!world.resource::<Physics>().layers_collide(2, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[component(name = "dotwork:LayerMatrix")]
#[cfg_attr(feature = "bake", derive(Authoring), fields(name = "dotwork:LayerMatrix"))]
pub struct LayerMatrix {
    /// The pairs of layers that pass through each other.
    #[cfg_attr(feature = "bake", field(range = 0..=31))]
    ignore: Vec<[u8; 2]>,
}

impl LayerMatrix {
    /// This matrix with one more pair. Panics if a layer is above 31.
    #[must_use]
    #[track_caller]
    pub fn ignoring(mut self, first: u8, second: u8) -> Self {
        self.ignore.push([checked(first), checked(second)]);
        self
    }

    pub(crate) fn add_to(&self, ignored: &mut IgnoredPairs) {
        let pairs = self.ignore.iter().filter(|pair| pair.iter().all(|&layer| layer < LAYERS));
        pairs.for_each(|&[first, second]| ignored.set(first, second, true));
    }
}

/// For each layer, the layers that it passes through.
#[derive(Data, Clone, Copy, Default, PartialEq)]
pub(crate) struct IgnoredPairs([LayerMask; LAYERS as usize]);

impl IgnoredPairs {
    #[track_caller]
    pub fn set(&mut self, first: u8, second: u8, is_ignored: bool) {
        for (row, column) in [(first, second), (second, first)] {
            let (mask, bit) = (&mut self.0[usize::from(checked(row))].0, 1 << checked(column));
            *mask = if is_ignored { *mask | bit } else { *mask & !bit };
        }
    }

    #[inline]
    pub fn of(&self, layer: u8) -> LayerMask {
        self.0.get(usize::from(layer)).copied().unwrap_or_default()
    }
}

/// All that the layers need to know about one collider.
#[derive(Data, Clone, Copy, Default, PartialEq)]
pub(crate) struct Membership {
    pub layer: u8,
    pub excluded: LayerMask,
}

impl Membership {
    /// Whether two colliders meet, under the matrix from the code and the one from the scene.
    #[inline]
    pub fn meets(self, other: Self, matrices: &[IgnoredPairs; 2]) -> bool {
        let ignored = matrices[0].of(self.layer) | matrices[1].of(self.layer) | self.excluded;
        !ignored.contains(other.layer) && !other.excluded.contains(self.layer)
    }
}
