//! Finds the first system after which two runs of one frame differ. Each run has recorded the
//! world's digests after every *step*, which is a system or the host's work between systems.

use std::sync::Arc;

use dotwork_ecs::{TracedStep, World};

use super::Cause;

/// The [parts of a checksum](World::checksum_parts), sorted by name.
pub(super) type PartDigests = Vec<(Arc<str>, u64)>;

/// Each step of one run, with the world's digests after it if it changed them.
pub(super) type DigestTrace = Vec<TracedStep<Option<PartDigests>>>;

/// Calls `frame`, and gives its trace.
pub(super) fn trace<R>(world: &mut World, frame: impl FnOnce(&mut World) -> R) -> (R, DigestTrace) {
    let mut last = PartDigests::new();
    let read = move |world: &World| {
        let digests = world.checksum_parts_so_far();
        (digests != last).then(|| {
            last.clone_from(&digests);
            digests
        })
    };
    world.trace_steps(read, frame)
}

/// The first point at which two runs of a frame differ.
pub(super) struct Divergence {
    pub cause: Cause,
    /// The names of the digests that differed at that point.
    pub parts: Vec<Arc<str>>,
}

/// The names of the digests that differ, or that only one side has.
pub(super) fn differing_parts([left, right]: [&[(Arc<str>, u64)]; 2]) -> Vec<Arc<str>> {
    let only_left = left.iter().filter(|part| right.binary_search(part).is_err());
    let only_right = right.iter().filter(|part| left.binary_search(part).is_err());
    only_left.chain(only_right).map(|(name, _)| name.clone()).collect()
}

/// The first step that leaves the two runs unlike, if any does.
///
/// The runs need not have the same steps: presentation systems are left out of a replay, and a
/// faulty run condition may hold in only one run. So only the steps that changed a digest are
/// compared.
pub(super) fn first_divergence(traces: [&DigestTrace; 2]) -> Option<Divergence> {
    let (mut rests, mut agreed): (_, &[_]) = (traces.map(Vec::as_slice), &[]);
    loop {
        let places = rests.map(|rest| rest.iter().position(|step| step.reading.is_some()));
        let steps = [0, 1].map(|side| places[side].map(|place| &rests[side][place]));
        let digests = steps.map(|step| step.and_then(|step| step.reading.as_deref()));
        let culprit = match (places, steps) {
            ([None, None], _) => return None,
            ([Some(left), Some(right)], [a, b]) if a == b => {
                (rests, agreed) = ([&rests[0][left + 1..], &rests[1][right + 1..]], digests[0]?);
                continue;
            }
            ([Some(left), Some(right)], _) => usize::from(is_second_earlier(rests, [left, right])),
            ([left, _], _) => usize::from(left.is_none()),
        };
        let system = &steps[culprit]?.system;
        // If the other run's next change is another system's, then this step changed nothing there.
        let other = steps[1 - culprit].filter(|step| step.system == *system);
        let other = other.and(digests[1 - culprit]).unwrap_or(agreed);
        let parts = differing_parts([digests[culprit]?, other]);
        return Some(Divergence { cause: Cause::of_step(system.clone()), parts });
    }
}

/// Whether the step at `places[1]` of the second run comes earlier in a frame than the one at
/// `places[0]` of the first.
fn is_second_earlier<T>([first, second]: [&[TracedStep<T>]; 2], places: [usize; 2]) -> bool {
    let has = |steps: &[TracedStep<T>], wanted: &TracedStep<T>| {
        steps.iter().any(|step| step.system == wanted.system)
    };
    let (ours, theirs) = (&first[places[0]], &second[places[1]]);
    let (before_theirs, from_theirs) = second.split_at(places[1]);
    has(&first[..places[0]], theirs) || !has(before_theirs, ours) && has(from_theirs, ours)
}
