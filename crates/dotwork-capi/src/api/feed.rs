//! Feeds: what has appeared, moved, changed and vanished since the host last asked.

use dotwork::feed::{Feed, Parts, Space};

use crate::boundary::error::{ApiError, Result, boundary, dw_error, dw_status, known_flags};
use crate::boundary::list::dw_list;
use crate::boundary::pointers::OutPointer;
use crate::boundary::values::{dw_entity, dw_local_to_world};
use crate::state::feed::{FeedReader, dw_asset_change, dw_node_change};
use crate::state::handle::dw_world;
use crate::state::modules::{DW_MODULE_GRAPHICS, Modules};

/// A feed flag: it mirrors Z in all that it gives, for a host whose space is right-handed. The front
/// of a triangle is then counter-clockwise.
pub const DW_FEED_RIGHT_HANDED: u32 = 1;

/// A part of a node that can change: its parent.
pub const DW_PART_PARENT: u32 = 1;
pub const DW_PART_MESH: u32 = 2;
pub const DW_PART_SURFACES: u32 = 4;
pub const DW_PART_MATERIAL: u32 = 8;
pub const DW_PART_BOUNDS: u32 = 16;
pub const DW_PART_LIGHT: u32 = 32;
pub const DW_PART_CAMERA: u32 = 64;
/// The matrices of `dw_feed_skin`.
pub const DW_PART_SKIN: u32 = 128;

const _: () = {
    assert!(DW_PART_PARENT == Parts::PARENT.bits() && DW_PART_MESH == Parts::MESH.bits());
    assert!(DW_PART_SURFACES == Parts::SURFACES.bits() && DW_PART_BOUNDS == Parts::BOUNDS.bits());
    assert!(DW_PART_MATERIAL == Parts::MATERIAL.bits() && DW_PART_LIGHT == Parts::LIGHT.bits());
    assert!(DW_PART_CAMERA == Parts::CAMERA.bits() && DW_PART_SKIN == Parts::WATCHED.bits());
};

/// A handle to a feed of one world. Its fields are private.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_feed {
    pub world: dw_world,
    pub id: u64,
}

/// What has happened to a feed's *nodes*: the entities with a `DW_LOCAL_TO_WORLD` that are neither
/// disabled nor prefabs. Apply the lists in the order given here. They are valid until the feed is
/// read again or destroyed.
#[repr(C)]
pub struct dw_changes {
    pub assets: *const dw_asset_change,
    pub asset_count: usize,
    pub vanished: *const dw_entity,
    pub vanished_count: usize,
    /// Parents come before their children. These are in neither `changed` nor `moved`.
    pub appeared: *const dw_entity,
    pub appeared_count: usize,
    pub changed: *const dw_node_change,
    pub changed_count: usize,
    pub moved: *const dw_entity,
    pub moved_count: usize,
    /// Each node's matrix in the world, at the `index` of its entity.
    pub poses: *const dw_local_to_world,
    pub pose_count: usize,
    /// Whether a save or a snapshot has replaced the world's content since the last read.
    pub restored: bool,
}

/// The body of an exported function that asks a feed for what `out` names. Needs POINTERS.
pub(super) unsafe fn ask_feed<T>(
    feed: dw_feed,
    (out, name): (*mut T, &str),
    error: *mut dw_error,
    body: impl FnOnce(&FeedReader) -> Result<T>,
) -> dw_status {
    // SAFETY: passed on to the caller.
    unsafe {
        boundary(error, || {
            let mut tenant = feed.world.enter()?;
            OutPointer::new(out, name)?.put(body(tenant.feeds.get(feed.id)?)?);
            Ok(())
        })
    }
}

/// Creates a feed with `DW_FEED_` flags, in a world with `DW_MODULE_GRAPHICS`. Its first read tells
/// of everything. Feeds do not disturb each other or the simulation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_create(
    world: dw_world,
    flags: u32,
    feed: *mut dw_feed,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let (mut tenant, out) = (world.enter()?, OutPointer::new(feed, "feed")?);
            known_flags(flags, DW_FEED_RIGHT_HANDED)?;
            Modules::require(&tenant.world, DW_MODULE_GRAPHICS)?;
            let space = if flags == 0 { Space::LeftHanded } else { Space::RightHanded };
            let feed = Feed::new().with_space(space);
            #[cfg(feature = "animation")]
            let feed = feed.watching::<dotwork::ecs::Buffer<dotwork::animation::SkinMatrix>>();
            out.put(dw_feed { world, id: tenant.feeds.insert(FeedReader::new(feed, space)) });
            Ok(())
        })
    }
}

/// Destroys a feed, and all that it has lent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_destroy(feed: dw_feed, error: *mut dw_error) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { boundary(error, || feed.world.enter()?.feeds.remove(feed.id)) }
}

/// Tells exactly what has changed since the last read, whatever happened in between.
///
/// With a `fraction` of 1, poses are those of the latest frame. A host that runs frames of a constant
/// length and draws between them passes how far it is from the frame before, from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_read(
    feed: dw_feed,
    fraction: f32,
    changes: *mut dw_changes,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let (tenant, out) = (&mut *feed.world.enter()?, OutPointer::new(changes, "changes")?);
            if !(0.0..=1.0).contains(&fraction) {
                let message = format!("`fraction` is from 0 to 1, not {fraction}");
                return Err(ApiError::argument(message));
            }
            let reader = tenant.feeds.get(feed.id)?;
            reader.read(&tenant.world, fraction);
            let changes = reader.feed.changes();
            // An `Entity` is laid out like a `dw_entity`, and a `Mat4` like a `dw_local_to_world`.
            out.put(dw_changes {
                assets: reader.assets.as_ptr(),
                asset_count: reader.assets.len(),
                vanished: changes.vanished().as_ptr().cast(),
                vanished_count: changes.vanished().len(),
                appeared: changes.appeared().as_ptr().cast(),
                appeared_count: changes.appeared().len(),
                changed: reader.changed.as_ptr(),
                changed_count: reader.changed.len(),
                moved: changes.moved().as_ptr().cast(),
                moved_count: changes.moved().len(),
                poses: changes.poses().as_ptr().cast(),
                pose_count: changes.poses().len(),
                restored: changes.restored(),
            });
            Ok(())
        })
    }
}

/// Lists all the nodes as of the last read, as `dw_entity`, for a host that keeps no copy of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_nodes(
    feed: dw_feed,
    nodes: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    let ask = |reader: &FeedReader| {
        Ok(dw_list::of(reader.feed.nodes().map(|node| dw_entity::from(node.entity()))))
    };
    // SAFETY: POINTERS.
    unsafe { ask_feed(feed, (nodes, "nodes"), error, ask) }
}
