//! Maps a whole body: first its limbs, then what lies between and beyond them.

use super::HumanBone::{self, *};
use super::bone::{BodySide, Limb};
use super::names::BoneRole;
use super::tree::JointTree;
use super::{BoneMap, by_name, by_shape};
use crate::Skeleton;

struct Mapper<'a> {
    tree: JointTree<'a>,
    overrides: &'a [(HumanBone, Option<usize>)],
    map: BoneMap,
}

pub(super) fn map(skeleton: &Skeleton, overrides: &[(HumanBone, Option<usize>)]) -> BoneMap {
    let mut mapper = Mapper { tree: JointTree::new(skeleton), overrides, map: BoneMap::EMPTY };
    overrides.iter().for_each(|&(bone, joint)| mapper.map.set(bone, joint));
    mapper.limbs();
    mapper.trunk();
    for side in BodySide::BOTH {
        mapper.toes(side);
        mapper.fingers(side);
    }
    mapper.map
}

impl Mapper<'_> {
    fn get(&self, bone: HumanBone) -> Option<usize> {
        self.map.get(bone).filter(|&joint| joint < self.tree.positions.len())
    }

    /// Maps `bone`, unless it was set by hand or the joint is taken.
    fn propose(&mut self, bone: HumanBone, joint: Option<usize>) {
        let is_set = self.overrides.iter().any(|&(set, _)| set == bone);
        if !is_set && self.map.iter().all(|(_, taken)| Some(taken) != joint) {
            self.map.set(bone, joint);
        }
    }

    fn limbs(&mut self) {
        let named = Limb::ALL.map(|(limb, side)| by_name::limb(&self.tree, limb, side));
        let is_unnamed = |joints: &[Option<usize>; 3]| joints[..2] == [None, None];
        let shaped = named.iter().any(is_unnamed).then(|| by_shape::limbs(&self.tree)).flatten();
        for (index, bones) in HumanBone::LIMBS.into_iter().enumerate() {
            let joints = match shaped {
                Some(shaped) if is_unnamed(&named[index]) => shaped[index].map(Some),
                _ => named[index],
            };
            bones.into_iter().zip(joints).for_each(|(bone, joint)| self.propose(bone, joint));
        }
    }

    /// Where two limbs meet. With one of them missing the rest of the body should still be found,
    /// so that the error names only what is missing.
    fn meeting_point(&self, left: HumanBone, right: HumanBone) -> Option<usize> {
        match (self.get(left), self.get(right)) {
            (Some(left), Some(right)) => self.tree.fork(left, right),
            (left, right) => {
                let mut above = self.tree.skeleton.lineage(left.or(right)?).skip(1);
                above.find(|&joint| self.tree.meanings[joint].side.is_none())
            }
        }
    }

    fn trunk(&mut self) -> Option<()> {
        let arms = self.meeting_point(LeftUpperArm, RightUpperArm)?;
        let waist = self.tree.fork(self.meeting_point(LeftUpperLeg, RightUpperLeg)?, arms)?;
        // Some rigs hang the legs from the first joint of the spine.
        let is_hips = |&joint: &usize| self.tree.has_role(joint, BoneRole::Hips);
        let named_hips = self.tree.skeleton.lineage(waist).take(3).find(is_hips);
        self.propose(Hips, named_hips.or(Some(waist)));
        let hips = self.get(Hips)?;

        let mut shoulders = Vec::new();
        for (shoulder, arm) in [(LeftShoulder, LeftUpperArm), (RightShoulder, RightUpperArm)] {
            let top = self.get(arm).and_then(|arm| self.tree.path(arms, arm).first().copied());
            self.propose(shoulder, top);
            shoulders.extend(top);
        }
        let head = self.head(hips, arms, &shoulders);
        self.propose(Head, head);

        // Some rigs hang the arms from the neck.
        let head = self.get(Head);
        let top = head.and_then(|head| self.tree.fork(arms, head)).unwrap_or(arms);
        let mut spine = self.tree.path(hips, top);
        let is_neck = |joint: usize| self.tree.has_role(joint, BoneRole::Neck);
        spine.retain(|&joint| !is_neck(joint) && Some(joint) != head);
        let throat = head.map(|head| self.tree.path(*spine.last().unwrap_or(&hips), head));
        self.propose(Neck, throat.and_then(|path| path.first().copied()));
        if let Some(first) = self.get(Spine) {
            spine.retain(|&joint| joint >= first);
        }
        self.propose(Spine, spine.first().copied());
        self.propose(Chest, spine.get(spine.len() / 2).copied());
        self.propose(UpperChest, spine.last().copied());
        Some(())
    }

    fn head(&self, hips: usize, arms: usize, shoulders: &[usize]) -> Option<usize> {
        let tree = &self.tree;
        let named = |top: usize, role: BoneRole| {
            tree.descendants(top).into_iter().find(|&joint| tree.has_role(joint, role))
        };
        if let Some(head) = named(arms, BoneRole::Head).or_else(|| named(hips, BoneRole::Head)) {
            return Some(head);
        }
        let up = tree.positions[arms] - tree.positions[hips];
        let height = |top: usize| {
            let line = tree.main_line(top).take(2);
            line.map(|joint| tree.positions[joint].dot(up)).fold(f32::MIN, f32::max)
        };
        let is_free = |joint: &usize| {
            let is_bare_helper =
                tree.has_role(*joint, BoneRole::Helper) && tree.children[*joint].is_empty();
            !shoulders.contains(joint) && !is_bare_helper && tree.meanings[*joint].side.is_none()
        };
        let others = tree.children[arms].iter().copied().filter(is_free);
        let highest = || others.max_by(|&a, &b| height(a).total_cmp(&height(b)));
        let line: Vec<usize> =
            tree.main_line(named(arms, BoneRole::Neck).or_else(highest)?).collect();
        match line.iter().take_while(|&&joint| tree.has_role(joint, BoneRole::Neck)).count() {
            0 => line.get(1).or(line.first()).copied(),
            // The last of several joints named for the neck may be the head, but a lone one is not.
            necks => line.get(necks).or(line[1..].last()).copied(),
        }
    }

    fn toes(&mut self, side: BodySide) {
        let Some(foot) = self.get(side.pick(LeftFoot, RightFoot)) else { return };
        let below = self.tree.descendants(foot);
        let named = below.into_iter().find(|&joint| self.tree.has_role(joint, BoneRole::Toes));
        let toes = named.or(self.tree.main_line(foot).nth(1));
        self.propose(side.pick(LeftToes, RightToes), toes);
    }

    fn fingers(&mut self, side: BodySide) {
        let Some(hand) = self.get(side.pick(LeftHand, RightHand)) else { return };
        for finger in 0..5 {
            let mut above = Some(hand);
            for &bone in HumanBone::finger(side, finger) {
                let below = above.map(|joint| self.tree.descendants(joint)).unwrap_or_default();
                let joint =
                    below.into_iter().find(|&it| self.tree.has_role(it, BoneRole::Finger(finger)));
                self.propose(bone, joint);
                above = self.get(bone);
            }
        }
    }
}

impl BoneMap {
    /// The bones that can be told from the names, structure and rest pose of `skeleton`.
    ///
    /// `overrides` have the last word, and what is left is found around them. `None` leaves a
    /// bone out.
    pub fn automatic(skeleton: &Skeleton, overrides: &[(HumanBone, Option<usize>)]) -> Self {
        map(skeleton, overrides)
    }
}
