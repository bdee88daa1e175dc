//! A change feed, and the lists of its last read that C cannot take as they are.

use dotwork::ecs::World;
use dotwork::feed::{AssetChange, Feed, RenderAsset, Space};

use crate::boundary::values::dw_entity;

/// Names a mesh or a texture within one feed. 0 is none, and no number is given twice.
pub type dw_asset = u64;

/// Nodes have begun to use the asset.
pub const DW_ASSET_ARRIVED: u32 = 1;
/// The asset has new content.
pub const DW_ASSET_CHANGED: u32 = 2;
/// No node uses the asset any more.
pub const DW_ASSET_GONE: u32 = 3;

#[repr(C)]
pub struct dw_asset_change {
    pub asset: dw_asset,
    /// One of the `DW_ASSET_` constants.
    pub change: u32,
    /// Whether an asset that arrived or changed is a texture, and not a mesh.
    pub is_texture: bool,
}

#[repr(C)]
pub struct dw_node_change {
    pub entity: dw_entity,
    /// `DW_PART_` flags.
    pub parts: u32,
}

pub(crate) struct FeedReader {
    pub feed: Feed,
    pub space: Space,
    pub assets: Vec<dw_asset_change>,
    pub changed: Vec<dw_node_change>,
}

impl FeedReader {
    pub(crate) fn new(feed: Feed, space: Space) -> Self {
        Self { feed, space, assets: Vec::new(), changed: Vec::new() }
    }

    /// Reads the feed, and renews the two lists.
    pub(crate) fn read(&mut self, world: &World, fraction: f32) {
        let changes = match fraction < 1.0 {
            true => self.feed.read_interpolated(world, fraction),
            false => self.feed.read(world),
        };
        self.changed.clear();
        self.changed.extend(
            changes.changed().iter().map(|&(entity, parts)| dw_node_change {
                entity: entity.into(),
                parts: parts.bits(),
            }),
        );
        self.assets.clear();
        self.assets.extend(changes.assets().iter().filter_map(|change| {
            let (id, change) = match *change {
                AssetChange::Arrived(id) => (id, DW_ASSET_ARRIVED),
                AssetChange::Changed(id) => (id, DW_ASSET_CHANGED),
                AssetChange::Gone(id) => (id, DW_ASSET_GONE),
                _ => return None,
            };
            let is_texture = matches!(changes.asset(id), Some(RenderAsset::Texture(_)));
            Some(dw_asset_change { asset: id.to_bits(), change, is_texture })
        }));
    }
}
