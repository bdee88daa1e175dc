//! Splits the dynamic actors into islands that cannot affect each other, and shares those out.

use dotwork_ecs::Scheduler;

use super::Step;
use super::solver::{Batch, Effort};

/// Islands are gathered until a batch has between half as many bodies and this many, which repays
/// making a world for it.
const MOST_BODIES: usize = 56;

/// Bodies in a batch. A power of two of equal batches shares out evenly among most numbers of workers.
/// It does not depend on the number that there are, so neither do the results.
fn batch_size(bodies: usize) -> usize {
    bodies.div_ceil(bodies.div_ceil(MOST_BODIES).next_power_of_two())
}

/// Which island each actor is in. An island is named by the index of its first actor.
pub(super) struct Islands {
    /// `None` for a kinematic actor, which joins nothing together.
    of_actor: Vec<Option<u32>>,
}

impl Islands {
    pub fn of(&self, actor: usize) -> Option<usize> {
        self.of_actor[actor].map(|island| island as usize)
    }

    /// The island of a manifold or a joint, at least one of whose ends is dynamic.
    pub fn of_ends(&self, ends: [Option<u32>; 2]) -> usize {
        let island = ends.into_iter().flatten().find_map(|actor| self.of(actor as usize));
        island.expect("a constraint holds a dynamic body")
    }

    fn root(&mut self, mut actor: u32) -> Option<u32> {
        loop {
            let parent = self.of_actor[actor as usize]?;
            if parent == actor {
                return Some(actor);
            }
            self.of_actor[actor as usize] = self.of_actor[parent as usize];
            actor = parent;
        }
    }
}

impl Step<'_> {
    pub(super) fn find_islands(&self) -> Islands {
        let actors = (0..).zip(&self.actors);
        let of_actor = actors.map(|(index, actor)| actor.is_dynamic().then_some(index)).collect();
        let mut islands = Islands { of_actor };
        let contacts = self.manifolds.iter().map(|manifold| manifold.actors);
        for ends in contacts.chain(self.joints.iter().map(|joint| joint.actors)) {
            if let [Some(a), Some(b)] = ends.map(|end| islands.root(end?)) {
                islands.of_actor[a.max(b) as usize] = Some(a.min(b));
            }
        }
        for actor in 0..self.actors.len() {
            islands.of_actor[actor] = islands.root(actor as u32);
        }
        islands
    }

    /// Gives each dynamic actor its end state, and each manifold and joint its impulses.
    pub(super) fn solve(&mut self, islands: &Islands, scheduler: &Scheduler) {
        let mut batches = self.make_batches(islands);
        scheduler.for_each_slice(&mut batches, 1, |_, batch| {
            self.simulation.workspaces.lend(|workspace| batch[0].solve(self, workspace));
        });
        batches.into_iter().for_each(|batch| batch.hand_back(self));
    }

    fn make_batches(&self, islands: &Islands) -> Vec<Batch> {
        let count = self.actors.len();
        let mut sizes = vec![0; count];
        (0..count).filter_map(|actor| islands.of(actor)).for_each(|island| sizes[island] += 1);
        let effort_for = |&size: &usize| if size > 1 { Effort::Linked } else { Effort::Lone };
        let mut efforts: Vec<Effort> = sizes.iter().map(effort_for).collect();
        for joint in &self.joints {
            let effort = &mut efforts[islands.of_ends(joint.actors)];
            let can_break = joint.record.freedom.can_break();
            *effort = (*effort).max(if can_break { Effort::Measured } else { Effort::Linked });
        }

        let (mut batches, mut batch_of) = (Vec::<Batch>::new(), vec![0; count]);
        // For each effort, the batch that is being filled and the bodies that it has been promised.
        let mut open: [Option<(usize, usize)>; 3] = [None; 3];
        for island in (0..count).filter(|&island| sizes[island] > 0) {
            let filling = &mut open[efforts[island] as usize];
            let has_room = filling.filter(|&(_, bodies)| bodies < batch_size(count));
            let (batch, bodies) = has_room.unwrap_or_else(|| {
                batches.push(Batch::new(efforts[island]));
                (batches.len() - 1, 0)
            });
            (*filling, batch_of[island]) = (Some((batch, bodies + sizes[island])), batch);
        }
        for actor in 0..count {
            if let Some(island) = islands.of(actor) {
                batches[batch_of[island]].actors.push(actor as u32);
            }
        }
        for (index, manifold) in self.manifolds.iter().enumerate() {
            batches[batch_of[islands.of_ends(manifold.actors)]].manifolds.push(index);
        }
        for (index, joint) in self.joints.iter().enumerate() {
            batches[batch_of[islands.of_ends(joint.actors)]].joints.push(index);
        }
        batches
    }
}
