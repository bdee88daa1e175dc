//! A tree of bounding boxes that finds the colliders near a place.
//!
//! It is only a cache. Its shape and the size of its leaves depend on its history, which a save does
//! not hold. So it may give too many leaves, in any order, and whoever asks must test them exactly
//! and sort them.

use rapier3d::math::Vector;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};

/// Boxes are cut off here, so that their volumes can be summed without overflow.
const EDGE_OF_SPACE: f32 = 1e9;

/// Below this many leaves, any tree is good enough.
const FEW_LEAVES: usize = 16;

#[derive(Default)]
pub(crate) struct Tree {
    bvh: Bvh,
    /// Each leaf's padded box, by its number.
    leaves: Vec<Option<Aabb>>,
    leaf_count: usize,
    /// The leaves that the next [`commit`](Self::commit) has to put in.
    waiting: Vec<u32>,
    /// Leaves put in one by one since the last rebuild. Each makes the tree a little worse.
    insertions: usize,
    /// Counts the changes to its leaves.
    version: u64,
}

/// The leaves around a place, as a search found them. A body stays in much the same place from step
/// to step, so this spares most searches of a large tree.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings {
    region: Aabb,
    version: u64,
    leaves: [u32; Self::MOST_LEAVES],
    count: usize,
}

impl Surroundings {
    const MOST_LEAVES: usize = 12;
    /// How much farther a search looks than it was asked to, in metres.
    const PADDING: f32 = 0.1;
}

fn within_space(bounds: &Aabb) -> Aabb {
    let edge = Vector::splat(EDGE_OF_SPACE);
    Aabb::new(bounds.mins.max(-edge).min(edge), bounds.maxs.min(edge).max(-edge))
}

impl Tree {
    /// Makes the leaf cover `bounds` after the next commit. It gets `padding` to spare, so that small
    /// moves leave the tree alone.
    #[inline]
    pub fn cover(&mut self, leaf: u32, bounds: &Aabb, padding: f32) {
        // The first margin keeps rounding in the tree's own tests from hiding a leaf.
        let rounding = 1e-3 + 1e-5 * bounds.mins.abs().max(bounds.maxs.abs()).max_element();
        let needed = within_space(&bounds.loosened(rounding.min(EDGE_OF_SPACE)));
        if self.leaves.len() <= leaf as usize {
            self.leaves.resize(leaf as usize + 1, None);
        }
        let known = &mut self.leaves[leaf as usize];
        if !known.is_some_and(|known| known.contains(&needed)) {
            self.leaf_count += usize::from(known.is_none());
            *known = Some(needed.loosened(padding));
            self.waiting.push(leaf);
            self.version += 1;
        }
    }

    pub fn remove(&mut self, leaf: u32) {
        if self.leaves.get_mut(leaf as usize).and_then(Option::take).is_some() {
            self.leaf_count -= 1;
            self.version += 1;
            self.bvh.remove(leaf);
        }
    }

    /// Puts in the waiting leaves. A rebuild is paid for by the changes that led to it.
    pub fn commit(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        self.insertions += self.waiting.len();
        let is_worn =
            self.waiting.len() > self.leaf_count / 2 || self.insertions > self.leaf_count * 2;
        if is_worn && self.leaf_count > FEW_LEAVES {
            let leaves = self.leaves.iter().enumerate();
            let leaves = leaves.filter_map(|(leaf, bounds)| Some((leaf, (*bounds)?)));
            self.bvh = Bvh::from_iter(BvhBuildStrategy::Binned, leaves);
            self.insertions = 0;
            self.waiting.clear();
        }
        for leaf in self.waiting.drain(..) {
            if let Some(bounds) = self.leaves[leaf as usize] {
                self.bvh.remove(leaf);
                self.bvh.insert(bounds, leaf);
            }
        }
    }

    pub fn bvh(&self) -> &Bvh {
        &self.bvh
    }

    /// Visits at least the leaves that touch `region`.
    #[inline]
    pub fn for_each_near(&self, region: &Aabb, visit: impl FnMut(u32)) {
        if self.leaf_count > 0 {
            self.bvh.intersect_aabb(&within_space(region)).for_each(visit);
        }
    }

    /// As [`for_each_near`](Self::for_each_near), from what is `known` if that still holds. Otherwise
    /// it searches, and gives what to remember for next time, unless the leaves are too many.
    #[inline]
    pub fn for_each_near_again(
        &self,
        region: &Aabb,
        known: Option<&Surroundings>,
        mut visit: impl FnMut(u32),
    ) -> Option<Surroundings> {
        let holds = |it: &&Surroundings| it.version == self.version && it.region.contains(region);
        if let Some(known) = known.filter(holds) {
            known.leaves[..known.count].iter().copied().for_each(visit);
            return None;
        }
        let region = region.loosened(Surroundings::PADDING);
        let (mut leaves, mut count) = ([0; Surroundings::MOST_LEAVES], 0);
        self.for_each_near(&region, |leaf| {
            if let Some(place) = leaves.get_mut(count) {
                *place = leaf;
            }
            count += 1;
            visit(leaf);
        });
        let found = Surroundings { region, version: self.version, leaves, count };
        (count <= Surroundings::MOST_LEAVES).then_some(found)
    }
}
