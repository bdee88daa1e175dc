//! Says in which respects a node has changed.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// A set of the parts of a [`Node`](crate::Node), other than its pose. A part has changed if the node
/// gained it, lost it, or has another value of it.
///
/// ```
/// use dotwork_feed::Parts;
///
/// let changed = Parts::MESH | Parts::LIGHT;
/// assert!(changed.contains(Parts::MESH));
/// assert!(!changed.intersects(Parts::MATERIAL | Parts::SURFACES));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Parts(u32);

impl Parts {
    /// No part.
    pub const NONE: Self = Self(0);
    /// [`Node::parent`](crate::Node::parent).
    pub const PARENT: Self = Self(1);
    /// [`Node::mesh`](crate::Node::mesh).
    pub const MESH: Self = Self(2);
    /// [`Node::surfaces`](crate::Node::surfaces).
    pub const SURFACES: Self = Self(4);
    /// [`Node::material`](crate::Node::material).
    pub const MATERIAL: Self = Self(8);
    /// [`Node::bounds`](crate::Node::bounds).
    pub const BOUNDS: Self = Self(16);
    /// [`Node::light`](crate::Node::light).
    pub const LIGHT: Self = Self(32);
    /// [`Node::camera`](crate::Node::camera).
    pub const CAMERA: Self = Self(64);
    /// Any of the types given to [`Feed::watching`](crate::Feed::watching).
    pub const WATCHED: Self = Self(128);
    /// Every part, so that one function can set up a new node and update an old one.
    pub const ALL: Self = Self(255);

    /// Whether it has all of `parts`.
    pub const fn contains(self, parts: Self) -> bool {
        self.0 & parts.0 == parts.0
    }

    /// Whether it has any of `parts`.
    pub const fn intersects(self, parts: Self) -> bool {
        self.0 & parts.0 != 0
    }

    /// The set as a number. Each part keeps its bit in later versions.
    pub const fn bits(self) -> u32 {
        self.0
    }
}

impl BitOr for Parts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Parts {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [&str; 8] =
            ["PARENT", "MESH", "SURFACES", "MATERIAL", "BOUNDS", "LIGHT", "CAMERA", "WATCHED"];
        let present = (0..).zip(NAMES).filter(|&(bit, _)| self.contains(Self(1 << bit)));
        f.debug_set().entries(present.map(|(_, name)| name)).finish()
    }
}
