//! Sorts the tree of groups into one flat list of steps. Nothing here recurses, so neither deep
//! nesting nor a cycle can overflow the stack.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::schedule::{FIXED_STEP, INITIALIZATION, PRESENTATION, SIMULATION, Schedule};
use crate::Failure;
use crate::barrier::Point;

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
    Barrier(&'static [Point]),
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
        INITIALIZATION => &[Step::Barrier(&[Point::BeginInitialization])],
        SIMULATION => &[Step::Barrier(&[Point::BeginSimulation])],
        PRESENTATION => &[Step::Barrier(&[Point::BeginPresentation])],
        FIXED_STEP => &[Step::NextFixed { end: 0 }, Step::Barrier(&[Point::BeginFixedStep])],
        _ => &[],
    });
}

fn end_group(node: usize, start: usize, steps: &mut Vec<Step>) {
    match node {
        SIMULATION => steps.push(Step::Barrier(&[Point::GroupEnd, Point::EndSimulation])),
        INITIALIZATION | PRESENTATION => steps.push(Step::Barrier(&[Point::GroupEnd])),
        FIXED_STEP => {
            steps.extend([Step::Barrier(&[Point::GroupEnd]), Step::Repeat { start: start + 1 }]);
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
}

impl<'a> Tree<'a> {
    fn new(schedule: &'a Schedule) -> Result<Self, Failure> {
        let mut tree = Self { schedule, parents: vec![None; schedule.nodes.len()] };
        for (index, node) in schedule.live() {
            let Some(group) = &node.placement.group else { continue };
            let parent = schedule.named(group.name()).filter(|&at| schedule.nodes[at].is_group());
            tree.parents[index] = Some(parent.ok_or_else(|| {
                let name = group.name();
                tree.failure(index, format!("there is no group `{name}`; add it with `add_system`"))
            })?);
        }
        // The start from which each node was first reached, so that each is walked once.
        let mut reached = vec![usize::MAX; tree.parents.len()];
        for start in 0..reached.len() {
            let mut at = Some(start);
            while let Some(node) = at.filter(|&node| reached[node] == usize::MAX) {
                reached[node] = start;
                at = tree.parents[node];
            }
            if let Some(node) = at.filter(|&node| reached[node] == start) {
                let cycle = tree.cycle_through(node, |node| tree.parents[node], " is in ");
                let advice = "move one of them to another group";
                return Err(tree.failure(node, format!("groups form a cycle: {cycle}; {advice}")));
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
        nodes.map(|node| format!("`{}`", self.name(node))).collect::<Vec<String>>().join(link)
    }

    /// The node's root, and so on down to the node.
    fn path(&self, node: usize) -> Vec<usize> {
        let mut path: Vec<usize> =
            std::iter::successors(Some(node), |&at| self.parents[at]).collect();
        path.reverse();
        path
    }

    /// For each node, the siblings that must follow it.
    fn successors(&self) -> Result<Vec<Vec<usize>>, Failure> {
        let mut successors = vec![Vec::new(); self.parents.len()];
        for (index, node) in self.schedule.live() {
            let found = |labels: &'a [_]| labels.iter().flat_map(|label| self.schedule.find(label));
            let before = found(&node.placement.before).map(|later| (index, later));
            let after = found(&node.placement.after).map(|earlier| (earlier, index));
            for (earlier, later) in before.chain(after).filter(|(a, b)| a != b) {
                let (a, b) = self.siblings(earlier, later).map_err(|why| {
                    let (earlier, later) = (self.name(earlier), self.name(later));
                    self.failure(index, format!("`{earlier}` cannot run before `{later}`: {why}"))
                })?;
                successors[a].push(b);
            }
        }
        Ok(successors)
    }

    /// The ancestors of the two that share a group, if the first can come first.
    fn siblings(&self, earlier: usize, later: usize) -> Result<(usize, usize), String> {
        let mut pairs = self.path(earlier).into_iter().zip(self.path(later));
        let (a, b) = pairs.find(|(a, b)| a != b).ok_or("one is inside the other")?;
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
        let key = |node: usize| Reverse((self.schedule.nodes[node].placement.tier, node));
        let live = || self.schedule.live().map(|(node, _)| node);
        let mut ready: BinaryHeap<_> =
            live().filter(|&node| blockers[node] == 0).map(key).collect();
        let mut order = Vec::new();
        while let Some(Reverse((_, node))) = ready.pop() {
            order.push(node);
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
        let first =
            (0..successors.len()).fold(blocked, |node, _| predecessors[node].unwrap_or(node));
        let cycle = self.cycle_through(first, |node| predecessors[node], " runs after ");
        let advice = "remove one `before` or `after`";
        Err(self.failure(first, format!("the order forms a cycle: {cycle}; {advice}")))
    }
}
