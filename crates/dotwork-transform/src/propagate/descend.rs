//! The second pass: rewrites the matrices of the starts and of everything below them.
//!
//! The sizes of the trees are not known beforehand, so the work goes in rounds. In a round, each
//! batch visits a limited number of entities, its *budget*. What the batches leave unfinished is
//! divided up again for the next round. So one huge tree is spread over the workers as well as many
//! small ones are. A matrix has the same bits whichever thread computes it.
//!
//! A batch takes one tree at a time, so that the tree stays in the cache. It goes through the tree
//! level by level, because the entities of one level do not depend on each other, and the processor
//! can overlap their work.

use std::mem;

use dotwork_ecs::{Entity, Scheduler, Simd};
use dotwork_storage::prefetch;
use glam::Mat4;

use super::columns::TransformColumns;
use crate::hierarchy::compose_world_matrix;

/// How many entities a batch visits, beyond those that it was given, before it hands its unfinished
/// work back.
const VISITS_PER_BATCH: usize = 8192;

/// A round has several batches for each thread, so that the threads finish at about the same time
/// although batches differ in size.
const BATCHES_PER_THREAD: usize = 8;

/// Entities with one parent whose matrices have yet to be rewritten.
#[derive(Clone, Copy)]
pub(super) struct PendingSiblings<'a> {
    /// The parent's world matrix, or `None` for the identity.
    pub above: Option<Mat4>,
    /// The parent. An entry whose own `Parent` names anything else is skipped (ONCE).
    pub parent: Option<Entity>,
    pub entities: &'a [Entity],
}

pub(super) fn concatenate<T>(mut first: Vec<T>, second: Vec<T>) -> Vec<T> {
    first.extend(second);
    first
}

/// Runs the pass, from the starts in `waiting`.
///
/// # Safety
///
/// `waiting` must be what the first pass found in `columns`, with nothing written since (ONCE).
pub(super) unsafe fn rewrite<'a>(
    columns: &TransformColumns<'a>,
    scheduler: &Scheduler,
    simd: Simd,
    mut waiting: Vec<PendingSiblings<'a>>,
) {
    // The calling thread starts alone, so that a small world is done without waking a worker.
    let alone = if scheduler.workers() == 0 { usize::MAX } else { VISITS_PER_BATCH / 8 };
    // SAFETY: passed on to the caller.
    unsafe { walk(columns, simd, &mut waiting, alone) };
    while !waiting.is_empty() {
        let batches = BATCHES_PER_THREAD * (scheduler.workers() + 1);
        let pieces = split_evenly(&waiting, batches);
        let run = |range: std::ops::Range<usize>| {
            let mut stack = pieces[range].to_vec();
            let budget =
                VISITS_PER_BATCH + stack.iter().map(|piece| piece.entities.len()).sum::<usize>();
            // SAFETY: each waiting entity is in one piece, and each piece in one batch (ONCE).
            unsafe { walk(columns, simd, &mut stack, budget) };
            stack
        };
        let batch = pieces.len().div_ceil(batches);
        waiting = scheduler.reduce(pieces.len(), batch, run, concatenate).unwrap_or_default();
    }
}

/// Cuts long lists of siblings into pieces, so that no piece has more entities than one of
/// `batches` equal shares.
fn split_evenly<'a>(waiting: &[PendingSiblings<'a>], batches: usize) -> Vec<PendingSiblings<'a>> {
    let total: usize = waiting.iter().map(|siblings| siblings.entities.len()).sum();
    let share = total.div_ceil(batches).max(1);
    let pieces = |&whole: &PendingSiblings<'a>| {
        whole.entities.chunks(share).map(move |entities| PendingSiblings { entities, ..whole })
    };
    waiting.iter().flat_map(pieces).collect()
}

/// Works through `stack` until it is empty or `budget` entities have been visited.
///
/// # Safety
///
/// No other thread may reach the entities on `stack` or their descendants.
unsafe fn walk<'a>(
    columns: &TransformColumns<'a>,
    simd: Simd,
    stack: &mut Vec<PendingSiblings<'a>>,
    budget: usize,
) {
    #[cfg(target_arch = "x86_64")]
    if simd.is_avx2() {
        #[target_feature(enable = "avx2")]
        unsafe fn with_avx2<'a>(
            columns: &TransformColumns<'a>,
            stack: &mut Vec<PendingSiblings<'a>>,
            n: usize,
        ) {
            // SAFETY: passed on to the caller.
            unsafe { walk_inline(columns, stack, n) }
        }
        // SAFETY: `Simd` proves that the processor has AVX2; the rest is the caller's promise.
        return unsafe { with_avx2(columns, stack, budget) };
    }
    let _ = simd;
    // SAFETY: passed on to the caller.
    unsafe { walk_inline(columns, stack, budget) }
}

/// The body of [`walk`], which is inlined once for each instruction set.
///
/// # Safety
///
/// As for [`walk`].
#[inline(always)]
unsafe fn walk_inline<'a>(
    columns: &TransformColumns<'a>,
    stack: &mut Vec<PendingSiblings<'a>>,
    mut budget: usize,
) {
    let (mut level, mut below) = (Vec::new(), Vec::new());
    while budget > 0
        && let Some(mut top) = stack.pop()
    {
        while budget > 0
            && let Some(&entity) = top.entities.split_off_first()
        {
            budget -= 1;
            // SAFETY: passed on to the caller.
            unsafe { visit(columns, entity, &top, &mut below) };
            while !below.is_empty() {
                mem::swap(&mut level, &mut below);
                for family in &level {
                    let Some(left) = budget.checked_sub(family.entities.len()) else {
                        stack.push(*family);
                        continue;
                    };
                    budget = left;
                    for &entity in family.entities {
                        // SAFETY: passed on to the caller.
                        unsafe { visit(columns, entity, family, &mut below) };
                    }
                }
                level.clear();
            }
        }
        stack.extend(Some(top).filter(|top| !top.entities.is_empty()));
    }
}

/// Writes one entity's matrix, and puts its children on `below`.
///
/// # Safety
///
/// As for [`walk`].
#[inline(always)]
unsafe fn visit<'a>(
    columns: &TransformColumns<'a>,
    entity: Entity,
    PendingSiblings { above, parent, .. }: &PendingSiblings<'a>,
    below: &mut Vec<PendingSiblings<'a>>,
) {
    let Some(row) = columns.row(entity).filter(|&row| columns.parent(row) == *parent) else {
        return;
    };
    let matrix = match columns.local(row) {
        Some(local) => {
            let matrix = compose_world_matrix(above.as_ref(), local, columns.post(row));
            // SAFETY: this is the only visit to the entity (ONCE).
            unsafe { columns.set_matrix(row, matrix) };
            Some(matrix)
        }
        // SAFETY: as above.
        None => unsafe { columns.matrix(row) }.or(*above),
    };
    let children = columns.children(row);
    if !children.is_empty() {
        prefetch(children.as_ptr().cast());
        below.push(PendingSiblings { above: matrix, parent: Some(entity), entities: children });
    }
}
