//! Puts the systems in order, and flattens the tree of groups into the [`Instruction`]s of a frame.
//!
//! 1. Find the group of each node ([`GroupTree::new`]).
//! 2. Turn each `before` and `after` into an edge between two *siblings*, which are members of one
//!    group. A constraint across groups becomes an edge between the ancestors that are siblings
//!    ([`GroupTree::successors`]).
//! 3. Sort the nodes topologically. Ties go by tier and then by the order of adding, so the result
//!    is the same in every run ([`GroupTree::sorted`]).
//! 4. Walk the tree in that order, and write the instructions ([`compile`]).
//!
//! Nothing here recurses, so neither deep nesting nor a cycle can overflow the stack.

use std::any::TypeId;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use dotwork_storage::{FastMap, OrderedMap};

use super::config::{Label, LabelKey};
use super::instruction::Instruction;
use super::schedule::{FIXED_STEP, INITIALIZATION, PRESENTATION, SIMULATION, Schedule};
use crate::barrier::BarrierPoint;
use crate::{Failure, UpdateError};

impl Schedule {
    /// The instructions of a frame. They are made again if the systems have changed.
    pub(super) fn sorted_instructions(&mut self) -> Result<Arc<[Instruction]>, UpdateError> {
        self.drop_removed_nodes();
        if let Some(instructions) = &self.instructions {
            return Ok(instructions.clone());
        }
        let instructions: Arc<[Instruction]> = compile(self)?.into();
        for (position, instruction) in instructions.iter().enumerate() {
            if let Instruction::EnterGroup { node, .. } = *instruction {
                self.nodes[node].first_instruction = position;
            }
        }
        Ok(self.instructions.insert(instructions).clone())
    }
}

fn compile(schedule: &Schedule) -> Result<Vec<Instruction>, Failure> {
    let tree = GroupTree::new(schedule)?;
    let (count, successors) = (schedule.nodes.len(), tree.successors()?);
    // The members of each group, in order. The extra list at the end holds the root groups.
    let mut members = vec![Vec::new(); count + 1];
    for index in tree.sorted(&successors)? {
        members[tree.parents[index].unwrap_or(count)].push(index);
    }
    let mut instructions = Vec::new();
    // The groups that have been begun and not ended: each one's node and first instruction, and its
    // members that are still to be written.
    let mut open = vec![(None, members[count].iter())];
    while let Some((group, rest)) = open.last_mut() {
        match rest.next() {
            Some(&node) if schedule.nodes[node].is_group() => {
                open.push((Some((node, instructions.len())), members[node].iter()));
                begin_group(node, &mut instructions);
            }
            Some(&node) => instructions.push(Instruction::RunSystem(node)),
            None => {
                if let Some((node, start)) = *group {
                    end_group(node, start, &mut instructions);
                }
                open.pop();
            }
        }
    }
    Ok(instructions)
}

/// Writes the start of a group. Its jumps get their targets in [`end_group`].
fn begin_group(node: usize, instructions: &mut Vec<Instruction>) {
    instructions.push(Instruction::EnterGroup { node, end: 0 });
    instructions.extend_from_slice(match node {
        INITIALIZATION => &[Instruction::Barrier(&[BarrierPoint::BeginInitialization])],
        SIMULATION => &[Instruction::Barrier(&[BarrierPoint::BeginSimulation])],
        PRESENTATION => &[Instruction::Barrier(&[BarrierPoint::BeginPresentation])],
        FIXED_STEP => &[
            Instruction::NextFixedStep { end: 0 },
            Instruction::Barrier(&[BarrierPoint::BeginFixedStep]),
        ],
        _ => &[],
    });
}

fn end_group(node: usize, start: usize, instructions: &mut Vec<Instruction>) {
    match node {
        SIMULATION => instructions
            .push(Instruction::Barrier(&[BarrierPoint::GroupEnd, BarrierPoint::EndSimulation])),
        INITIALIZATION | PRESENTATION => {
            instructions.push(Instruction::Barrier(&[BarrierPoint::GroupEnd]))
        }
        FIXED_STEP => {
            instructions.extend([
                Instruction::Barrier(&[BarrierPoint::GroupEnd]),
                Instruction::Repeat { start: start + 1 },
            ]);
            instructions[start + 1] = Instruction::NextFixedStep { end: instructions.len() };
        }
        _ => {}
    }
    instructions[start] = Instruction::EnterGroup { node, end: instructions.len() };
}

/// The nodes, with each one's group found and checked.
struct GroupTree<'a> {
    schedule: &'a Schedule,
    parents: Vec<Option<usize>>,
    /// How many groups each node is inside.
    depths: Vec<usize>,
}

/// Whether the systems that a constraint names run earlier (`after`) or later (`before`) than the
/// node that has the constraint.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ConstraintSide {
    Earlier,
    Later,
}

/// The systems of one Rust type in one group.
///
/// If a thousand systems each ran after a thousand others, that would take a million edges. So the
/// members share a *junction*: an extra vertex, numbered after the nodes, that all those edges pass
/// through.
struct SystemFamily {
    /// Ascending.
    members: Vec<usize>,
    /// The member whose tier is the most likely to contradict a constraint. If the constraint can
    /// hold for this member, it can for all.
    hardest: usize,
    junction: usize,
}

/// For each node or junction, those that must follow it.
type Successors = Vec<Vec<usize>>;

/// Adds the edge of a constraint. `of_label` is the vertex that the constraint names, and `other`
/// is the one that has the constraint.
fn connect(edges: &mut Successors, side: ConstraintSide, of_label: usize, other: usize) {
    match side {
        ConstraintSide::Earlier => edges[of_label].push(other),
        ConstraintSide::Later => edges[other].push(of_label),
    }
}

impl<'a> GroupTree<'a> {
    fn new(schedule: &'a Schedule) -> Result<Self, Failure> {
        let count = schedule.nodes.len();
        let mut tree = Self { schedule, parents: vec![None; count], depths: vec![0; count] };
        for (index, node) in schedule.live() {
            let Some(group) = &node.order.group else { continue };
            let parent = schedule.named(group.name()).filter(|&at| schedule.nodes[at].is_group());
            tree.parents[index] = Some(parent.ok_or_else(|| {
                let name = group.name();
                tree.failure(index, format!("there is no group `{name}`; add it with `add_system`"))
            })?);
        }
        // Walk up from every node, to find its depth and any cycle. `reached` holds the node from
        // which a walk first came to each, so no node is walked twice, and a walk that meets its
        // own mark is in a cycle.
        let (mut reached, mut walked) = (vec![usize::MAX; count], Vec::new());
        for start in 0..reached.len() {
            let mut at = Some(start);
            while let Some(node) = at.filter(|&node| reached[node] == usize::MAX) {
                reached[node] = start;
                walked.push(node);
                at = tree.parents[node];
            }
            if let Some(node) = at.filter(|&node| reached[node] == start) {
                let cycle = tree.cycle_through(node, |node| tree.parents[node], " is in ");
                let advice = "move one of them to another group";
                return Err(tree.failure(node, format!("groups form a cycle: {cycle}; {advice}")));
            }
            for node in walked.drain(..).rev() {
                tree.depths[node] = tree.parents[node].map_or(0, |parent| tree.depths[parent] + 1);
            }
        }
        Ok(tree)
    }

    fn name(&self, node: usize) -> &str {
        &self.schedule.nodes[node].caller.name
    }

    fn failure(&self, node: usize, message: String) -> Failure {
        Failure { system: self.name(node).into(), error: message.into() }
    }

    /// The names along a cycle, from `first` back to it.
    fn cycle_through(
        &self,
        first: usize,
        next: impl Fn(usize) -> Option<usize>,
        link: &str,
    ) -> String {
        let rest = std::iter::successors(next(first), |&node| next(node));
        let nodes =
            [first].into_iter().chain(rest.take_while(|&node| node != first)).chain([first]);
        let nodes = nodes.filter(|&node| !self.is_junction(node));
        nodes.map(|node| format!("`{}`", self.name(node))).collect::<Vec<String>>().join(link)
    }

    fn is_junction(&self, vertex: usize) -> bool {
        vertex >= self.parents.len()
    }

    /// The edges between siblings that the constraints call for.
    fn successors(&self) -> Result<Successors, Failure> {
        let mut edges: Successors = vec![Vec::new(); self.parents.len()];
        let mut families: FastMap<(TypeId, ConstraintSide), Vec<SystemFamily>> = FastMap::default();
        for (index, node) in self.schedule.live() {
            let before = node.order.before.iter().map(|label| (label, ConstraintSide::Later));
            let after = node.order.after.iter().map(|label| (label, ConstraintSide::Earlier));
            for (label, side) in before.chain(after) {
                let LabelKey::Type(rust_type) = label.0 else {
                    let mut named = self.schedule.find(label);
                    named.try_for_each(|other| self.constrain(&mut edges, index, other, side))?;
                    continue;
                };
                let families = families
                    .entry((rust_type, side))
                    .or_insert_with(|| self.families(&mut edges, label, side));
                for family in families {
                    self.constrain_by_family(&mut edges, index, family, side)?;
                }
            }
        }
        Ok(edges)
    }

    /// Sorts the systems of a label by their groups, and gives each family its junction.
    fn families(
        &self,
        edges: &mut Successors,
        label: &Label,
        side: ConstraintSide,
    ) -> Vec<SystemFamily> {
        let mut by_group: OrderedMap<Option<usize>, Vec<usize>> = OrderedMap::new();
        for member in self.schedule.find(label) {
            by_group.entry(self.parents[member]).or_default().push(member);
        }
        let tier = |&member: &usize| self.schedule.nodes[member].order.tier;
        let families = by_group.into_values().filter_map(|members| {
            let hardest = match side {
                ConstraintSide::Earlier => members.iter().copied().rev().max_by_key(tier),
                ConstraintSide::Later => members.iter().copied().min_by_key(tier),
            }?;
            let junction = edges.len();
            edges.push(Vec::new());
            members.iter().for_each(|&member| connect(edges, side, member, junction));
            Some(SystemFamily { members, hardest, junction })
        });
        families.collect()
    }

    fn constrain_by_family(
        &self,
        edges: &mut Successors,
        node: usize,
        SystemFamily { members, hardest, junction }: &SystemFamily,
        side: ConstraintSide,
    ) -> Result<(), Failure> {
        // Through the junction, a member would have to wait for itself.
        if members.binary_search(&node).is_ok() {
            return members.iter().try_for_each(|&other| self.constrain(edges, node, other, side));
        }
        let (theirs, ours) = self.constrained_siblings(node, *hardest, side)?;
        // If the constraint orders a group that contains the family, one edge from that group is
        // enough.
        connect(edges, side, if theirs == *hardest { *junction } else { theirs }, ours);
        Ok(())
    }

    /// Puts `other` on the given side of `node`.
    fn constrain(
        &self,
        edges: &mut Successors,
        node: usize,
        other: usize,
        side: ConstraintSide,
    ) -> Result<(), Failure> {
        if node != other {
            let (theirs, ours) = self.constrained_siblings(node, other, side)?;
            connect(edges, side, theirs, ours);
        }
        Ok(())
    }

    /// The siblings that stand for `other` and for `node`, in that order.
    fn constrained_siblings(
        &self,
        node: usize,
        other: usize,
        side: ConstraintSide,
    ) -> Result<(usize, usize), Failure> {
        let oriented = |(a, b)| if side == ConstraintSide::Earlier { (a, b) } else { (b, a) };
        let (earlier, later) = oriented((other, node));
        self.siblings(earlier, later).map(oriented).map_err(|why| {
            let (earlier, later) = (self.name(earlier), self.name(later));
            self.failure(node, format!("`{earlier}` cannot run before `{later}`: {why}"))
        })
    }

    /// The ancestors of `earlier` and `later` that are siblings. It is an error if their tiers
    /// forbid that order.
    fn siblings(&self, earlier: usize, later: usize) -> Result<(usize, usize), String> {
        let (mut a, mut b) = (earlier, later);
        while self.parents[a] != self.parents[b] {
            let deeper = if self.depths[a] > self.depths[b] { &mut a } else { &mut b };
            *deeper = self.parents[*deeper].expect("two roots are siblings");
        }
        if a == b {
            return Err("one is inside the other".to_owned());
        }
        if self.schedule.nodes[a].order.tier > self.schedule.nodes[b].order.tier {
            let (a, b) = (self.name(a), self.name(b));
            return Err(format!(
                "`{b}` always runs before `{a}`; change a group, or a `first` or `last`"
            ));
        }
        Ok((a, b))
    }

    /// All the nodes, with siblings in their order. Of those that could run next, the lowest tier
    /// goes first, and then the one added first.
    fn sorted(&self, successors: &[Vec<usize>]) -> Result<Vec<usize>, Failure> {
        // For each vertex, how many of those that must come before it have not been placed yet.
        let mut blockers = vec![0_usize; successors.len()];
        successors.iter().flatten().for_each(|&later| blockers[later] += 1);
        // A junction has no tier, so it is passed as soon as it is ready and affects no order.
        let node = |vertex: usize| self.schedule.nodes.get(vertex);
        let key = |vertex: usize| Reverse((node(vertex).map(|it| it.order.tier), vertex));
        let live = || (0..successors.len()).filter(|&it| node(it).is_none_or(|it| !it.removed));
        let mut ready: BinaryHeap<_> =
            live().filter(|&node| blockers[node] == 0).map(key).collect();
        let mut order = Vec::new();
        while let Some(Reverse((_, node))) = ready.pop() {
            order.extend((!self.is_junction(node)).then_some(node));
            for &later in &successors[node] {
                blockers[later] -= 1;
                ready.extend((blockers[later] == 0).then(|| key(later)));
            }
        }
        let Some(blocked) = live().find(|&node| blockers[node] > 0) else { return Ok(order) };
        // Each blocked node has a blocked predecessor, so going back far enough ends in a cycle.
        let mut predecessors = vec![None; successors.len()];
        for earlier in live().filter(|&node| blockers[node] > 0) {
            successors[earlier].iter().for_each(|&later| predecessors[later] = Some(earlier));
        }
        let backwards = std::iter::successors(Some(blocked), |&node| predecessors[node]);
        let mut in_cycle = backwards.skip(successors.len());
        let first = in_cycle.find(|&node| !self.is_junction(node)).unwrap_or(blocked);
        let cycle = self.cycle_through(first, |node| predecessors[node], " runs after ");
        let advice = "remove one `before` or `after`";
        Err(self.failure(first, format!("the order forms a cycle: {cycle}; {advice}")))
    }
}
