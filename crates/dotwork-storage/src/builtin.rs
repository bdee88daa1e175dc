//! The components that the store itself gives meaning to.

use dotwork_macros::{BufferElement, Component};

use crate::{Buffer, ComponentId, Entity};

/// Marks a template. Queries skip it unless they opt in, and its instances do not have the mark.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prefab;

/// Switches a whole entity off. Queries skip it unless they opt in.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Disabled;

/// Marks what is left of a destroyed entity that has cleanup components. It ends with the last one.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Destroyed;

/// One member of a [`LinkedGroup`].
#[derive(BufferElement, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[buffer(name = "LinkedGroup", inline = 4)]
pub struct Linked(pub Entity);

/// The entities that are instantiated, destroyed and switched on or off along with its owner.
/// The owner may list itself. Unity calls it `LinkedEntityGroup`.
pub type LinkedGroup = Buffer<Linked>;

/// Every store registers the built-in types first, in this order.
impl ComponentId {
    /// The id of [`Prefab`].
    pub const PREFAB: Self = Self(0);
    /// The id of [`Disabled`].
    pub const DISABLED: Self = Self(1);
    /// The id of [`Destroyed`].
    pub const DESTROYED: Self = Self(2);
    /// The id of [`LinkedGroup`].
    pub const LINKED_GROUP: Self = Self(3);
}
