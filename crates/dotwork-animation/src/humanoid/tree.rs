//! A skeleton at rest, with what the search for its bones needs to know of each joint.

use std::iter;

use glam::Vec3;

use super::names::{BoneRole, NameMeaning};
use crate::{JointMatrix, Skeleton};

pub(super) struct JointTree<'skeleton> {
    pub skeleton: &'skeleton Skeleton,
    pub meanings: Vec<NameMeaning>,
    pub positions: Vec<Vec3>,
    pub children: Vec<Vec<usize>>,
    /// The child with the most generations below it, helpers aside.
    heirs: Vec<Option<usize>>,
}

impl<'skeleton> JointTree<'skeleton> {
    pub fn new(skeleton: &'skeleton Skeleton) -> Self {
        let joints = skeleton.joints();
        let meanings: Vec<NameMeaning> =
            joints.iter().map(|it| NameMeaning::of(it.name())).collect();
        let positions: Vec<Vec3> =
            skeleton.matrices(&[]).iter().map(JointMatrix::position).collect();
        let (mut children, mut heirs) = (vec![Vec::new(); joints.len()], vec![None; joints.len()]);
        // Generations, then length.
        let mut reaches = vec![(0, 0.0); joints.len()];
        for (child, joint) in joints.iter().enumerate().rev() {
            let Some(parent) = joint.parent() else { continue };
            children[parent].push(child);
            let (generations, length) = reaches[child];
            let reach = (generations + 1, length + positions[child].distance(positions[parent]));
            let is_idle = generations == 0 && meanings[child].role == Some(BoneRole::Helper);
            if !is_idle && reach >= reaches[parent] {
                (reaches[parent], heirs[parent]) = (reach, Some(child));
            }
        }
        children.iter_mut().for_each(|children| children.reverse());
        Self { skeleton, meanings, positions, children, heirs }
    }

    pub fn parent(&self, joint: usize) -> Option<usize> {
        self.skeleton.joints()[joint].parent()
    }

    pub fn has_role(&self, joint: usize, role: BoneRole) -> bool {
        self.meanings[joint].role == Some(role)
    }

    pub fn distance(&self, a: usize, b: usize) -> f32 {
        self.positions[a].distance(self.positions[b])
    }

    /// `joint` and the longest line of joints below it.
    pub fn main_line(&self, joint: usize) -> impl Iterator<Item = usize> {
        iter::successors(Some(joint), |&joint| self.heirs[joint])
    }

    /// The joints below `top`, generation by generation.
    pub fn descendants(&self, top: usize) -> Vec<usize> {
        let mut found = self.children[top].clone();
        let mut next = 0;
        while let Some(&joint) = found.get(next) {
            found.extend(&self.children[joint]);
            next += 1;
        }
        found
    }

    /// The joints below `top` down to `bottom`, which is `top` itself or below it, helpers aside.
    pub fn path(&self, top: usize, bottom: usize) -> Vec<usize> {
        let mut path: Vec<usize> =
            self.skeleton.lineage(bottom).take_while(|&joint| joint != top).collect();
        path.retain(|&joint| !self.has_role(joint, BoneRole::Helper));
        path.reverse();
        path
    }

    /// The lowest joint whose tree holds both `a` and `b`.
    pub fn fork(&self, mut a: usize, mut b: usize) -> Option<usize> {
        while a != b {
            (a, b) = (a.min(b), self.parent(a.max(b))?);
        }
        Some(a)
    }

    /// The three successive joints of `line` with the two longest bones between them.
    pub fn likeliest_limb(&self, line: &[usize]) -> Option<[usize; 3]> {
        let shorter = |[a, b, c]: &[usize; 3]| self.distance(*a, *b).min(self.distance(*b, *c));
        let triples = line.array_windows().rev();
        triples.max_by(|a, b| shorter(a).total_cmp(&shorter(b))).copied()
    }
}
