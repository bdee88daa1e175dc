//! Puts the unfolded nodes in order, without recursion, and finds cycles of parents.

use dotwork_storage::ColdSort;

use super::unfold::UnfoldedTree;
use crate::{SourceError, SourceErrorKind, name};

impl UnfoldedTree<'_> {
    /// The nodes that remain, depth first. Descendants of removed nodes are marked removed too.
    pub(super) fn depth_first(&mut self) -> Result<Vec<usize>, SourceError> {
        let mut order = Vec::with_capacity(self.nodes.len());
        let mut is_reached = vec![false; self.nodes.len()];
        let mut pending = arranged(&self.roots, |it| self.nodes[it].sibling_index);
        pending.reverse();
        while let Some(node) = pending.pop() {
            is_reached[node] = true;
            let parent = self.nodes[node].parent;
            self.nodes[node].is_removed |= parent.is_some_and(|it| self.nodes[it].is_removed);
            order.extend((!self.nodes[node].is_removed).then_some(node));
            let children = arranged(&self.nodes[node].children, |it| self.nodes[it].sibling_index);
            pending.extend(children.iter().rev());
        }
        match is_reached.iter().position(|&is_reached| !is_reached) {
            Some(stray) => Err(self.cycle_above(stray, is_reached)),
            None => Ok(order),
        }
    }

    fn cycle_above(&self, mut node: usize, mut is_seen: Vec<bool>) -> SourceError {
        let parent = |node: usize| self.nodes[node].parent.expect("only roots lack a parent");
        while !std::mem::replace(&mut is_seen[node], true) {
            node = parent(node);
        }
        let members =
            std::iter::successors(Some(node), |&it| Some(parent(it)).filter(|&it| it != node));
        let names = name::list(members.map(|member| self.nodes[member].name));
        SourceError::new(SourceErrorKind::Cycle, format!("parents form a cycle: {names}"))
            .with_remedy("an object cannot be its own ancestor; change one `parent`")
            .located(&self.nodes[node].parent_location)
    }
}

/// The siblings in order of listing, but for those that ask for a place.
pub(crate) fn arranged<T: Copy>(siblings: &[T], wish: impl Fn(T) -> Option<u32>) -> Vec<T> {
    let mut placed: Vec<T> = siblings.iter().copied().filter(|&it| wish(it).is_some()).collect();
    placed.cold_sort_by_key(|&node| wish(node));
    let mut placed = placed.into_iter().peekable();
    let mut others = siblings.iter().copied().filter(|&node| wish(node).is_none());
    let next = |place: usize| {
        let due = placed.next_if(|&node| wish(node) <= Some(place as u32));
        due.or_else(|| others.next()).or_else(|| placed.next())
    };
    (0..siblings.len()).filter_map(next).collect()
}
