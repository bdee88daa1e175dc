//! Finds the limbs of a skeleton whose names say nothing.
//!
//! Limbs come in twins: two lines of joints with one parent and nearly the same lengths. The arms
//! are the longest twins that have other twins, the legs, nearer the root.

use glam::Vec3;

use super::bone::BodySide;
use super::tree::JointTree;

/// How many of the longest twins are tried as arms.
const CANDIDATES: usize = 8;

/// The share by which twins' lengths may differ.
const ASYMMETRY: f32 = 0.15;

#[derive(Clone, Copy)]
struct MirroredBranches {
    fork: usize,
    tops: [usize; 2],
    /// Their length, less for any asymmetry.
    score: f32,
}

/// The joints of each limb, in the order of [`HumanBone::LIMBS`](super::HumanBone::LIMBS).
pub(super) fn limbs(tree: &JointTree) -> Option<[[usize; 3]; 4]> {
    let twins: Vec<Option<MirroredBranches>> =
        (0..tree.children.len()).map(|at| twins_at(tree, at)).collect();
    let mut longest: Vec<MirroredBranches> = twins.iter().flatten().copied().collect();
    longest.sort_by(|a, b| b.score.total_cmp(&a.score));
    let (arms, legs) = longest.into_iter().take(CANDIDATES).find_map(|arms| {
        // The legs may hang from a pelvis beside the spine.
        let trunk = tree.skeleton.lineage(arms.fork).skip(1);
        let forks = trunk.flat_map(|at| [at].into_iter().chain(tree.children[at].iter().copied()));
        let are_legs =
            |legs: &MirroredBranches| legs.fork != arms.fork && legs.score > arms.score / 2.0;
        Some((arms, forks.filter_map(|fork| twins[fork]).find(are_legs)?))
    })?;
    let joints = |top: usize| tree.likeliest_limb(&tree.main_line(top).take(5).collect::<Vec<_>>());
    let both = |twins: MirroredBranches| Some([joints(twins.tops[0])?, joints(twins.tops[1])?]);
    let (arms, legs) = (both(arms)?, both(legs)?);

    let right = rightwards(tree, arms, legs);
    let left_first = |[a, b]: [[usize; 3]; 2]| {
        let is_right = match tree.meanings[a[0]].side {
            Some(side) => side == BodySide::Right,
            None => (tree.positions[a[0]] - tree.positions[b[0]]).dot(right) > 0.0,
        };
        if is_right { [b, a] } else { [a, b] }
    };
    let ([left_arm, right_arm], [left_leg, right_leg]) = (left_first(arms), left_first(legs));
    Some([left_arm, right_arm, left_leg, right_leg])
}

fn twins_at(tree: &JointTree, fork: usize) -> Option<MirroredBranches> {
    // Only the first few bones count, since what a hand holds is not symmetrical.
    let measure = |&top: &usize| {
        let line: Vec<usize> = tree.main_line(top).take(4).collect();
        let length: f32 = line.array_windows().map(|&[a, b]| tree.distance(a, b)).sum();
        (line.len() >= 3).then_some((length, top))
    };
    let mut lines: Vec<(f32, usize)> = tree.children[fork].iter().filter_map(measure).collect();
    lines.sort_by(|a, b| a.0.total_cmp(&b.0));
    let pairs = lines.array_windows().map(|&[(shorter, a), (longer, b)]| {
        let difference = longer - shorter + (tree.distance(fork, a) - tree.distance(fork, b)).abs();
        MirroredBranches { fork, tops: [a, b], score: longer - difference / ASYMMETRY }
    });
    pairs.filter(|twins| twins.score > 0.0).max_by(|a, b| a.score.total_cmp(&b.score))
}

/// Toes point forwards. A body without them is taken to face +Z or, lying along that axis, -Y.
fn rightwards(tree: &JointTree, arms: [[usize; 3]; 2], legs: [[usize; 3]; 2]) -> Vec3 {
    let at = |joint: usize| tree.positions[joint];
    let up =
        (at(arms[0][0]) + at(arms[1][0]) - at(legs[0][2]) - at(legs[1][2])).normalize_or_zero();
    let toes = |[.., foot]: [usize; 3]| tree.main_line(foot).nth(1).map(|it| at(it) - at(foot));
    let forward: Vec3 = legs.into_iter().filter_map(toes).sum();
    let across = |forward: Vec3| {
        Some(up.cross(forward.normalize_or_zero())).filter(|right| right.length() > 0.3)
    };
    [forward, Vec3::Z, Vec3::NEG_Y].into_iter().find_map(across).unwrap_or(Vec3::X)
}
