//! One reader of a world.

use std::fmt;

use dotwork_ecs::World;
use dotwork_graphics::{Bounds, Camera, Light, Material, Texture};
use dotwork_storage::{Blob, Component, Entity};
use glam::Mat4;

use crate::column::{self, Column};
use crate::interpolation::{Interpolation, Progress};
use crate::scan::{Copies, Scanner};
use crate::{AssetId, Changes, Node, Parts, RenderAsset, Space};

/// One host's view of a world's nodes, and the means to learn how the world differs from it.
///
/// Feeds are independent, and each may be read as often or as seldom as its host likes. The
/// [crate's documentation](crate) has an example.
pub struct Feed {
    copies: Copies,
    scanner: Scanner,
    interpolation: Interpolation,
    /// The world's count of restores at the last read, if there has been one.
    restore_count: Option<u64>,
    is_restored: bool,
    /// The memory of [`Copies::earlier_poses`], between two reads.
    spare_poses: Vec<Mat4>,
}

impl Feed {
    /// A feed that knows no nodes yet, so its first read gives all of them as having appeared.
    pub fn new() -> Self {
        let columns = vec![
            Column::<Material>::boxed(Parts::MATERIAL),
            Column::<Bounds>::boxed(Parts::BOUNDS),
            Column::<Light>::boxed(Parts::LIGHT),
            Column::<Camera>::boxed(Parts::CAMERA),
        ];
        Self {
            copies: Copies { columns, ..Copies::default() },
            scanner: Scanner::default(),
            interpolation: Interpolation::default(),
            restore_count: None,
            is_restored: false,
            spare_poses: Vec::new(),
        }
    }

    /// Gives poses, bounds and meshes in `space`.
    ///
    /// # Panics
    ///
    /// If the feed has been read already.
    #[must_use]
    #[track_caller]
    pub fn with_space(mut self, space: Space) -> Self {
        assert!(
            self.restore_count.is_none(),
            "`with_space` was called on a feed that has been read; make a new feed instead"
        );
        self.copies.space = space;
        self
    }

    /// Also keeps a copy of each node's `T`, for [`Node::get`], and reports its changes as
    /// [`Parts::WATCHED`]. A `T` that is switched off counts as absent.
    #[must_use]
    pub fn watching<T: Component + Clone + PartialEq>(mut self) -> Self {
        if column::find::<T>(&self.copies.columns).is_none() {
            self.copies.columns.push(Column::<T>::boxed(Parts::WATCHED));
            self.scanner.forget_stamps();
        }
        self
    }

    /// Makes [`read_interpolated`](Self::read_interpolated) show a node at its new place at once if
    /// it has gone further than this in one frame. Otherwise it is seen on its way there.
    #[must_use]
    pub fn with_teleport_distance(mut self, metres: f32) -> Self {
        self.interpolation.teleport_distance = metres;
        self
    }

    /// Finds out how `world` differs from what the last read gave. It may even be another world.
    ///
    /// A node's pose is its `LocalToWorld`, which the world works out in each update.
    pub fn read(&mut self, world: &World) -> Changes<'_> {
        self.read_at(world, None)
    }

    /// As [`read`](Self::read), with poses that are `fraction` of the way from the world's frame before
    /// last to its last. It is for a host that updates the world in constant steps and draws at
    /// another rate, and calls this each time it draws.
    ///
    /// A node is listed as moved whenever its blended pose differs from the last that was given.
    pub fn read_interpolated(&mut self, world: &World, fraction: f32) -> Changes<'_> {
        self.read_at(world, Some(fraction))
    }

    fn read_at(&mut self, world: &World, fraction: Option<f32>) -> Changes<'_> {
        let (copies, restore_count) = (&mut self.copies, world.restore_count());
        let last_count = self.restore_count.replace(restore_count);
        self.is_restored = last_count.is_some_and(|count| count != restore_count);
        let progress = Progress {
            frame: world.time().frame(),
            fraction,
            is_continuous: self.scanner.is_in_epoch_of(world.store()),
            is_restored: self.is_restored,
        };

        copies.table.begin_read();
        if self.interpolation.rewind(&mut copies.table) || fraction.is_some() {
            self.spare_poses.clear();
            copies.earlier_poses = Some(std::mem::take(&mut self.spare_poses));
        }
        self.scanner.scan(world.store(), copies);
        copies.hierarchy.resolve(&mut copies.table);
        copies.hierarchy.sort(&mut copies.table);
        copies.assets.end_read(world, copies.space);
        self.interpolation.apply(&mut copies.table, copies.earlier_poses.as_deref(), progress);
        if let Some(poses) = copies.earlier_poses.take() {
            self.spare_poses = poses;
        }
        copies.table.end_read();
        self.changes()
    }

    /// What the last read gave.
    pub fn changes(&self) -> Changes<'_> {
        Changes::new(&self.copies, self.is_restored)
    }

    /// The node of `entity` as of the last read, if it was one.
    #[inline]
    pub fn node(&self, entity: Entity) -> Option<Node<'_>> {
        self.changes().node(entity)
    }

    /// Every node as of the last read, in the order of their entities' indexes.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.copies.table.records.iter().filter_map(|record| self.node(record.entity))
    }

    /// How many nodes there are.
    pub fn len(&self) -> usize {
        self.copies.table.len
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The space that it gives poses, bounds and meshes in.
    pub fn space(&self) -> Space {
        self.copies.space
    }

    /// As [`Changes::poses`].
    #[inline]
    pub fn poses(&self) -> &[Mat4] {
        self.changes().poses()
    }

    /// As [`Changes::asset`].
    pub fn asset(&self, id: AssetId) -> Option<&RenderAsset> {
        self.changes().asset(id)
    }

    /// As [`Changes::texture_id`].
    pub fn texture_id(&self, texture: &Blob<Texture>) -> Option<AssetId> {
        self.changes().texture_id(texture)
    }
}

impl Default for Feed {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Feed");
        out.field("nodes", &self.len()).field("space", &self.space()).finish_non_exhaustive()
    }
}
