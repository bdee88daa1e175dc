//! Compares the checksums of settled frames with other peers'.
//!
//! GGRS can do this among players. Doing it here also covers spectators, and bounds what is kept.

use std::collections::{BTreeMap, BTreeSet};

use crate::notice::PendingNotices;
use crate::simulation::NetSimulation;
use crate::{Notice, Peer};

/// How many of a peer's checksums wait for our own. A spectator is the furthest behind.
const MOST_WAITING: usize = 160;

pub(super) struct ChecksumComparison {
    /// The last frame whose checksum has been sent, or the one that the round started from.
    sent_up_to: u64,
    /// For each peer, its checksums by frame.
    waiting: BTreeMap<Peer, BTreeMap<u64, u64>>,
    parted: BTreeSet<Peer>,
}

impl ChecksumComparison {
    pub fn new(start_frame: u64) -> Self {
        Self { sent_up_to: start_frame, waiting: BTreeMap::new(), parted: BTreeSet::new() }
    }

    pub fn receive(&mut self, from: Peer, frame: u64, checksum: u64) {
        let waiting = self.waiting.entry(from).or_default();
        waiting.insert(frame, checksum);
        if waiting.len() > MOST_WAITING {
            waiting.pop_last();
        }
    }

    /// Compares what can be, and gives the frame and checksum that are newly settled, if any.
    pub fn advance(
        &mut self,
        ours: &NetSimulation,
        notices: &mut PendingNotices,
    ) -> Option<(u64, u64)> {
        for (&peer, waiting) in &mut self.waiting {
            for (frame, theirs) in waiting.extract_if(..=ours.settled, |_, _| true) {
                let differs = ours.checksums.get(&frame).is_some_and(|&ours| ours != theirs);
                if differs && self.parted.insert(peer) {
                    notices.push(Notice::Desync { peer, frame });
                }
            }
        }
        let (&frame, &checksum) = ours.checksums.range(..=ours.settled).next_back()?;
        let is_new = frame > self.sent_up_to;
        self.sent_up_to = self.sent_up_to.max(frame);
        is_new.then_some((frame, checksum))
    }
}
