//! Moves some bytes from the host to a guest. The guest asks for each chunk until it has it, so the
//! host keeps no account of who has what.

use std::collections::BTreeMap;

use crate::packet::{DownloadItem, Packet};

/// With its header, a chunk fits the smallest packet that the internet is sure to carry whole.
const CHUNK_BYTES: usize = 1100;
/// At 60 ticks a second this is 4 MB/s, and one tick's chunks fit a socket's usual buffer.
pub(super) const MOST_CHUNKS_A_TICK: usize = 64;
const MOST_CHUNKS_UNDER_WAY: usize = 256;
/// A chunk that has not come in this many ticks is asked for again.
const PATIENCE: u64 = 20;

/// The answer to a request for one chunk of `content`, if it has such a chunk.
pub(super) fn chunk_of(
    content: &[u8],
    round: u64,
    item: DownloadItem,
    index: u32,
) -> Option<Packet> {
    let bytes = content.chunks(CHUNK_BYTES).nth(index as usize)?.to_vec();
    Some(Packet::Chunk { round, item, total: content.len() as u64, index, bytes })
}

/// A guest's download. It takes memory as chunks arrive, and not on the host's word.
pub(super) struct Download {
    pub item: DownloadItem,
    most_bytes: usize,
    /// `None` until the first chunk has come.
    total: Option<usize>,
    chunks: BTreeMap<u32, Vec<u8>>,
    /// The chunks that have been asked for and have not come, each with the tick of asking.
    under_way: BTreeMap<u32, u64>,
    /// The first chunk that has never been asked for.
    next: u32,
}

impl Download {
    pub fn new(item: DownloadItem, most_bytes: usize) -> Self {
        let (chunks, under_way) = (BTreeMap::new(), BTreeMap::new());
        Self { item, most_bytes, total: None, chunks, under_way, next: 0 }
    }

    fn chunk_count(&self) -> usize {
        self.total.map_or(1, |total| total.div_ceil(CHUNK_BYTES))
    }

    /// The chunks to ask for in this tick.
    pub fn wanted(&mut self, tick: u64) -> Vec<u32> {
        let overdue = self.under_way.iter().filter(|(_, asked)| tick - **asked >= PATIENCE);
        let mut wanted: Vec<u32> = overdue.map(|(&it, _)| it).take(MOST_CHUNKS_A_TICK).collect();
        self.under_way.extend(wanted.iter().map(|&index| (index, tick)));
        while wanted.len() < MOST_CHUNKS_A_TICK
            && self.under_way.len() < MOST_CHUNKS_UNDER_WAY
            && (self.next as usize) < self.chunk_count()
        {
            wanted.push(self.next);
            self.under_way.insert(self.next, tick);
            self.next += 1;
        }
        wanted
    }

    pub fn receive(&mut self, total: u64, index: u32, bytes: Vec<u8>) -> Result<(), String> {
        let most = self.most_bytes;
        let total =
            usize::try_from(total).ok().filter(|&total| total <= most).ok_or_else(|| {
                format!("a download of {total} bytes, where `most_save_bytes` allows {most}")
            })?;
        let start = (index as usize).checked_mul(CHUNK_BYTES).filter(|&start| start < total);
        let is_sound = self.total.is_none_or(|earlier| earlier == total)
            && start.is_some_and(|start| bytes.len() == CHUNK_BYTES.min(total - start));
        if !is_sound {
            return Err("a chunk that does not fit its download".to_owned());
        }
        self.total = Some(total);
        if self.under_way.remove(&index).is_some() {
            self.chunks.insert(index, bytes);
        }
        Ok(())
    }

    /// All its bytes, once they have come.
    pub fn take_if_complete(&mut self) -> Option<Vec<u8>> {
        let is_complete = self.chunks.len() == self.chunk_count();
        is_complete.then(|| Vec::from_iter(std::mem::take(&mut self.chunks).into_values()).concat())
    }
}
