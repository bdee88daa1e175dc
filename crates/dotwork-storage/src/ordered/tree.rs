//! The shape of a balanced binary search tree (an AVL tree), without its keys.
//!
//! Nodes are numbered from zero without gaps, so the owner keeps their contents in a `Vec`. The
//! heights of a node's two subtrees differ by at most one, which keeps every path logarithmic.

use crate::cold_sort::permute;

/// Indexes of a node's children. The left subtree has the lesser keys.
pub(super) const LEFT: usize = 0;
pub(super) const RIGHT: usize = 1;

/// Stands for a missing parent or child. No node has this number, so `nodes.get` finds nothing.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    children: [u32; 2],
    /// How many nodes the longest path down from this one has.
    height: u32,
}

/// A place for a node: one side of a parent, or the root.
#[derive(Clone, Copy)]
pub(super) struct Place {
    parent: u32,
    side: usize,
}

impl Place {
    pub const ROOT: Self = Self { parent: NONE, side: LEFT };

    #[inline]
    pub fn below(parent: usize, side: usize) -> Self {
        Self { parent: parent as u32, side }
    }
}

#[derive(Clone)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    root: u32,
}

impl Tree {
    pub const fn new() -> Self {
        Self { nodes: Vec::new(), root: NONE }
    }

    #[inline]
    pub fn node_at(&self, place: Place) -> Option<usize> {
        let node = match self.nodes.get(place.parent as usize) {
            Some(parent) => parent.children[place.side],
            None => self.root,
        };
        (node != NONE).then_some(node as usize)
    }

    /// The node with the least key.
    #[inline]
    pub fn first(&self) -> Option<usize> {
        (self.root != NONE).then(|| self.leftmost(self.root) as usize)
    }

    /// The node that follows `node` in the order of keys.
    pub fn next(&self, node: usize) -> Option<usize> {
        match self.nodes[node].children[RIGHT] {
            NONE => self.next_above(Place::below(node, RIGHT)),
            right => Some(self.leftmost(right) as usize),
        }
    }

    /// The first node whose key is greater than all that could be at or below `place`.
    pub fn next_above(&self, mut place: Place) -> Option<usize> {
        while place.parent != NONE && place.side == RIGHT {
            place = self.place_of(place.parent);
        }
        (place.parent != NONE).then_some(place.parent as usize)
    }

    /// Adds a node at a vacant place. It gets the next number.
    pub fn push(&mut self, place: Place) {
        assert!(self.nodes.len() < NONE as usize, "an ordered map has too many entries");
        let node = self.nodes.len() as u32;
        self.nodes.push(Node { parent: NONE, children: [NONE; 2], height: 1 });
        self.link(place, node);
        self.rebalance_from(place.parent);
    }

    /// Removes a node, and gives its number to the last one, as `Vec::swap_remove` does.
    pub fn swap_remove(&mut self, node: usize) {
        let gone = node as u32;
        match self.nodes[node].children {
            [NONE, _] | [_, NONE] => self.unlink(gone),
            [_, right] => {
                let successor = self.leftmost(right);
                self.unlink(successor);
                self.replace(gone, successor);
            }
        }
        let last = self.nodes.len() as u32 - 1;
        if last != gone {
            self.replace(last, gone);
        }
        self.nodes.pop();
    }

    /// Renumbers the nodes in the order of their keys. The owner moves their contents in `swap`.
    pub fn renumber_in_order(&mut self, swap: &mut dyn FnMut(usize, usize)) {
        let len = self.nodes.len();
        if self.first().is_none_or(|first| first == 0)
            && (1..len).all(|node| self.next(node - 1) == Some(node))
        {
            return;
        }
        let mut order = Vec::with_capacity(len);
        let mut next = self.first();
        while let Some(node) = next {
            order.push(node);
            next = self.next(node);
        }
        permute(&mut order, swap);
        self.link_in_order(Place::ROOT, 0, len as u32);
    }

    /// Makes the nodes `start..end` a balanced subtree at `place`.
    fn link_in_order(&mut self, place: Place, start: u32, end: u32) {
        if start == end {
            return self.link(place, NONE);
        }
        let middle = start.midpoint(end);
        self.link(place, middle);
        self.link_in_order(Place { parent: middle, side: LEFT }, start, middle);
        self.link_in_order(Place { parent: middle, side: RIGHT }, middle + 1, end);
        self.update_height(middle);
    }

    /// Takes out a node that has at most one child, which moves up into its place.
    fn unlink(&mut self, node: u32) {
        let [left, right] = self.node(node).children;
        let place = self.place_of(node);
        self.link(place, if left == NONE { right } else { left });
        self.rebalance_from(place.parent);
    }

    /// Puts `new`, which is not linked, where `old` is.
    fn replace(&mut self, old: u32, new: u32) {
        self.nodes[new as usize] = self.node(old);
        self.link(self.place_of(old), new);
        for side in [LEFT, RIGHT] {
            self.link(Place { parent: new, side }, self.node(old).children[side]);
        }
    }

    /// Restores heights and balance from `node` upwards, after one of its subtrees has changed.
    fn rebalance_from(&mut self, mut node: u32) {
        while node != NONE {
            let Node { parent, children, height } = self.node(node);
            let (left, right) = (self.height(children[LEFT]), self.height(children[RIGHT]));
            if left.abs_diff(right) > 1 {
                let (tall, short) = if left > right { (LEFT, RIGHT) } else { (RIGHT, LEFT) };
                // A rotation hands the inner grandchild across, so that must not be the taller.
                let below = self.node(children[tall]).children;
                if self.height(below[short]) > self.height(below[tall]) {
                    self.rotate(children[tall], short);
                }
                self.rotate(node, tall);
            } else if self.update_height(node) == height {
                return;
            }
            node = parent;
        }
    }

    /// Lifts the child on `side` above `node`. The order of keys stays the same.
    fn rotate(&mut self, node: u32, side: usize) {
        let (child, other_side) = (self.node(node).children[side], 1 - side);
        self.link(self.place_of(node), child);
        self.link(Place { parent: node, side }, self.node(child).children[other_side]);
        self.link(Place { parent: child, side: other_side }, node);
        self.update_height(node);
        self.update_height(child);
    }

    fn link(&mut self, place: Place, node: u32) {
        match self.nodes.get_mut(place.parent as usize) {
            Some(parent) => parent.children[place.side] = node,
            None => self.root = node,
        }
        if let Some(node) = self.nodes.get_mut(node as usize) {
            node.parent = place.parent;
        }
    }

    fn place_of(&self, node: u32) -> Place {
        let parent = self.node(node).parent;
        let is_right = parent != NONE && self.node(parent).children[RIGHT] == node;
        Place { parent, side: if is_right { RIGHT } else { LEFT } }
    }

    fn leftmost(&self, mut node: u32) -> u32 {
        while self.node(node).children[LEFT] != NONE {
            node = self.node(node).children[LEFT];
        }
        node
    }

    fn update_height(&mut self, node: u32) -> u32 {
        let [left, right] = self.node(node).children;
        let height = 1 + self.height(left).max(self.height(right));
        self.nodes[node as usize].height = height;
        height
    }

    fn height(&self, node: u32) -> u32 {
        if node == NONE { 0 } else { self.node(node).height }
    }

    fn node(&self, node: u32) -> Node {
        self.nodes[node as usize]
    }

    #[cfg(test)]
    pub fn check_invariants(&self) {
        for (number, node) in self.nodes.iter().enumerate() {
            let [left, right] = node.children.map(|child| self.height(child));
            assert!(left.abs_diff(right) <= 1, "node {number} is out of balance");
            assert_eq!(node.height, 1 + left.max(right));
            assert_eq!(self.node_at(self.place_of(number as u32)), Some(number));
        }
    }
}
