//! The summary of what one patch of a live scene did.

use dotwork_authoring::Warnings;

/// What a [`patch`](crate::LiveScene::patch) did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Patch {
    /// How many bakers ran.
    pub bakers_run: usize,
    /// How many entities it created.
    pub created: usize,
    /// How many entities it changed.
    pub changed: usize,
    /// How many entities it destroyed.
    pub destroyed: usize,
    /// How many further values it gave a new version of an asset, as in instances of a prefab.
    pub assets_replaced: usize,
    /// What came up in the parts that were loaded or baked again.
    pub warnings: Warnings,
}
