//! Finds a limb among the joints that are named for it.

use super::bone::{BodySide, Limb};
use super::names::{BoneRole, LimbSection};
use super::tree::JointTree;

/// The upper bone, lower bone and end of a limb, as far as the skeleton has them.
pub(super) fn limb(tree: &JointTree, limb: Limb, side: BodySide) -> [Option<usize>; 3] {
    let section = |joint: usize| match tree.meanings[joint].role {
        Some(BoneRole::Limb(of, section))
            if of == limb && tree.meanings[joint].side == Some(side) =>
        {
            Some(section)
        }
        _ => None,
    };
    let chain = longest_chain(tree, |joint| section(joint).is_some());
    let first = |wanted: LimbSection, among: &[usize]| {
        among.iter().copied().find(|&joint| section(joint) == Some(wanted))
    };
    // A joint's index is above its ancestors', so the chain is sorted.
    let before = |joint: usize| &chain[..chain.partition_point(|&other| other < joint)];

    let end = first(LimbSection::End, &chain);
    let shaft = end.map_or(&chain[..], before);
    let named_upper = first(LimbSection::Upper, shaft);
    let lower = first(LimbSection::Lower, shaft)
        .or_else(|| first(LimbSection::Any, &shaft[before(named_upper?).len()..]));
    let (upper, lower) = if let Some(lower) = lower {
        let above = before(lower);
        let named = first(LimbSection::Upper, above).or(first(LimbSection::Any, above));
        (named.or(above.last().copied()).or(tree.parent(lower)), Some(lower))
    } else {
        let mut bones = shaft.to_vec();
        bones.retain(|&joint| section(joint) != Some(LimbSection::Girdle));
        match (&bones[..], end, tree.likeliest_limb(&bones)) {
            (_, None, Some(numbered)) => return numbered.map(Some),
            (&[.., upper, lower], ..) => (Some(upper), Some(lower)),
            (&[upper], Some(end), _) => (Some(upper), tree.parent(end).filter(|&it| it != upper)),
            _ => (bones.first().copied(), None),
        }
    };
    let end = end.or_else(|| {
        let lower = lower?;
        let detached = (0..tree.meanings.len()).find(|&it| section(it) == Some(LimbSection::End));
        detached.or(tree.main_line(lower).nth(1))
    });
    [upper, lower, end]
}

/// The most joints that are wanted and lie on one line of descent. A mesh or a control that is
/// named after a limb stands alone, so it loses to the limb itself.
fn longest_chain(tree: &JointTree, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut counts = vec![0; tree.meanings.len()];
    for joint in 0..counts.len() {
        let above = tree.parent(joint).map_or(0, |parent| counts[parent]);
        counts[joint] = above + usize::from(is_wanted(joint));
    }
    let last = (0..counts.len()).rev().max_by_key(|&joint| counts[joint]);
    let lineage = last.into_iter().flat_map(|last| tree.skeleton.lineage(last));
    let mut chain: Vec<usize> = lineage.filter(|&joint| is_wanted(joint)).collect();
    chain.reverse();
    chain
}
