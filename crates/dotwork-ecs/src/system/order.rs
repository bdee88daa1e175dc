//! Sorts the tree of groups into one flat list of steps. Nothing here recurses, so neither deep
//! nesting nor a cycle can overflow the stack.

use std::any::TypeId;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use dotwork_storage::FastMap;

use super::config::{Key, Label};
use super::schedule::{FIXED_STEP, INITIALIZATION, PRESENTATION, SIMULATION, Schedule};
use crate::Failure;
use crate::barrier::BarrierPoint;

/// One instruction of a frame. Systems and groups are indices of nodes; `end` and `start` are
/// positions in the list.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    System(usize),
    /// Goes on at `end` if the group is to be skipped.
    Group {
        node: usize,
        end: usize,
    },
    /// Goes on at `end` unless a fixed step is due.
    NextFixed {
        end: usize,
    },
    Repeat {
        start: usize,
    },
    /// Plays the commands that wait for one of these barriers.
    Barrier(&'static [BarrierPoint]),
}

/// The steps of a frame.
pub(super) fn sort(schedule: &Schedule) -> Result<Vec<Step>, Failure> {
    let tree = Tree::new(schedule)?;
    let (count, successors) = (schedule.nodes.len(), tree.successors()?);
    // The roots are the members of one more group, at the end.
    let mut members = vec![Vec::new(); count + 1];
    for index in tree.sorted(&successors)? {
        members[tree.parents[index].unwrap_or(count)].push(index);
    }
    let mut steps = Vec::new();
    let mut open = vec![(None, members[count].iter())];
    while let Some((group, rest)) = open.last_mut() {
        match rest.next() {
            Some(&node) if schedule.nodes[node].is_group() => {
                open.push((Some((node, steps.len())), members[node].iter()));
                begin_group(node, &mut steps);
            }
            Some(&node) => steps.push(Step::System(node)),
            None => {
                if let Some((node, start)) = *group {
                    end_group(node, start, &mut steps);
                }
                open.pop();
            }
        }
    }
    Ok(steps)
}

fn begin_group(node: usize, steps: &mut Vec<Step>) {
    steps.push(Step::Group { node, end: 0 });
    steps.extend_from_slice(match node {
        INITIALIZATION => &[Step::Barrier(&[BarrierPoint::BeginInitialization])],
        SIMULATION => &[Step::Barrier(&[BarrierPoint::BeginSimulation])],
        PRESENTATION => &[Step::Barrier(&[BarrierPoint::BeginPresentation])],
        FIXED_STEP => &[Step::NextFixed { end: 0 }, Step::Barrier(&[BarrierPoint::BeginFixedStep])],
        _ => &[],
    });
}

fn end_group(node: usize, start: usize, steps: &mut Vec<Step>) {
    match node {
        SIMULATION => {
            steps.push(Step::Barrier(&[BarrierPoint::GroupEnd, BarrierPoint::EndSimulation]))
        }
        INITIALIZATION | PRESENTATION => steps.push(Step::Barrier(&[BarrierPoint::GroupEnd])),
        FIXED_STEP => {
            steps.extend([
                Step::Barrier(&[BarrierPoint::GroupEnd]),
                Step::Repeat { start: start + 1 },
            ]);
            steps[start + 1] = Step::NextFixed { end: steps.len() };
        }
        _ => {}
    }
    steps[start] = Step::Group { node, end: steps.len() };
}

/// The nodes, with each one's group found and checked.
struct Tree<'a> {
    schedule: &'a Schedule,
    parents: Vec<Option<usize>>,
    /// How many groups each node is inside.
    depths: Vec<usize>,
}

/// Which side of a constraint its label is on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Earlier,
    Later,
}

/// The systems of one Rust type in one group.
///
/// If a thousand systems each ran after a thousand others, that would take a million edges. So the
/// members share a *junction*: an extra vertex, numbered after the nodes, that all those edges pass
/// through.
struct Family {
    /// Ascending.
    members: Vec<usize>,
    /// The member whose tier is the hardest to reconcile with a constraint.
    hardest: usize,
    junction: usize,
}

/// For each node or junction, those that must follow it.
type Edges = Vec<Vec<usize>>;

/// Adds an edge between a vertex of a constraint's label and one on the other side.
fn connect(edges: &mut Edges, side: Side, of_label: usize, other: usize) {
    match side {
        Side::Earlier => edges[of_label].push(other),
        Side::Later => edges[other].push(of_label),
    }
}

impl<'a> Tree<'a> {
    fn new(schedule: &'a Schedule) -> Result<Self, Failure> {
        let count = schedule.nodes.len();
        let mut tree = Self { schedule, parents: vec![None; count], depths: vec![0; count] };
        for (index, node) in schedule.live() {
            let Some(group) = &node.placement.group else { continue };
            let parent = schedule.named(group.name()).filter(|&at| schedule.nodes[at].is_group());
            tree.parents[index] = Some(parent.ok_or_else(|| {
                let name = group.name();
                tree.failure(index, format!("there is no group `{name}`; add it with `add_system`"))
            })?);
        }
        // The start from which each node was first reached, so that each is walked once.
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
    fn successors(&self) -> Result<Edges, Failure> {
        let mut edges: Edges = vec![Vec::new(); self.parents.len()];
        let mut families: FastMap<(TypeId, Side), Vec<Family>> = FastMap::default();
        for (index, node) in self.schedule.live() {
            let before = node.placement.before.iter().map(|label| (label, Side::Later));
            let after = node.placement.after.iter().map(|label| (label, Side::Earlier));
            for (label, side) in before.chain(after) {
                let Key::Type(rust_type) = label.0 else {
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
    fn families(&self, edges: &mut Edges, label: &Label, side: Side) -> Vec<Family> {
        let mut by_group: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
        for member in self.schedule.find(label) {
            by_group.entry(self.parents[member]).or_default().push(member);
        }
        let tier = |&member: &usize| self.schedule.nodes[member].placement.tier;
        let families = by_group.into_values().filter_map(|members| {
            let hardest = match side {
                Side::Earlier => members.iter().copied().rev().max_by_key(tier),
                Side::Later => members.iter().copied().min_by_key(tier),
            }?;
            let junction = edges.len();
            edges.push(Vec::new());
            members.iter().for_each(|&member| connect(edges, side, member, junction));
            Some(Family { members, hardest, junction })
        });
        families.collect()
    }

    fn constrain_by_family(
        &self,
        edges: &mut Edges,
        node: usize,
        Family { members, hardest, junction }: &Family,
        side: Side,
    ) -> Result<(), Failure> {
        // Through the junction, a member would have to wait for itself.
        if members.binary_search(&node).is_ok() {
            return members.iter().try_for_each(|&other| self.constrain(edges, node, other, side));
        }
        let (theirs, ours) = self.constrained_siblings(node, *hardest, side)?;
        // If it is a group around the family that is ordered, one edge does for them all.
        connect(edges, side, if theirs == *hardest { *junction } else { theirs }, ours);
        Ok(())
    }

    /// Puts `other` on the given side of `node`.
    fn constrain(
        &self,
        edges: &mut Edges,
        node: usize,
        other: usize,
        side: Side,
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
        side: Side,
    ) -> Result<(usize, usize), Failure> {
        let oriented = |(a, b)| if side == Side::Earlier { (a, b) } else { (b, a) };
        let (earlier, later) = oriented((other, node));
        self.siblings(earlier, later).map(oriented).map_err(|why| {
            let (earlier, later) = (self.name(earlier), self.name(later));
            self.failure(node, format!("`{earlier}` cannot run before `{later}`: {why}"))
        })
    }

    /// The ancestors of the two that share a group, if the first can come first.
    fn siblings(&self, earlier: usize, later: usize) -> Result<(usize, usize), String> {
        let (mut a, mut b) = (earlier, later);
        while self.parents[a] != self.parents[b] {
            let deeper = if self.depths[a] > self.depths[b] { &mut a } else { &mut b };
            *deeper = self.parents[*deeper].expect("two roots are siblings");
        }
        if a == b {
            return Err("one is inside the other".to_owned());
        }
        if self.schedule.nodes[a].placement.tier > self.schedule.nodes[b].placement.tier {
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
        let mut blockers = vec![0_usize; successors.len()];
        successors.iter().flatten().for_each(|&later| blockers[later] += 1);
        // A junction has no tier, so it is passed as soon as it is ready and affects no order.
        let node = |vertex: usize| self.schedule.nodes.get(vertex);
        let key = |vertex: usize| Reverse((node(vertex).map(|it| it.placement.tier), vertex));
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
