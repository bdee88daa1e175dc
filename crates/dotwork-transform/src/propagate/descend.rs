//! The second pass: rewrites the matrices of the starts and of everything below them.
//!
//! It goes in rounds. A batch works until its budget is spent, and what it leaves is shared out in
//! the next round. So one huge tree is spread over the workers as well as many small ones are. A
//! matrix does not depend on who computes it.
//!
//! A batch takes one tree at a time, which stays in the cache, and goes through it level by level,
//! so that no entity waits for the one before it.

use std::mem;

use dotwork_ecs::{Entity, Scheduler, Simd};
use glam::Mat4;

use super::columns::{Columns, prefetch};
use crate::hierarchy::place;

/// Entities that a batch visits before it hands the rest back.
const BUDGET: usize = 8192;

/// Batches per thread in a round, so that threads finish together although batches differ.
const BATCHES: usize = 8;

/// Entities that are waiting for their matrices.
#[derive(Clone, Copy)]
pub(super) struct Siblings<'a> {
    /// The parent's matrix, or `None` for the world's.
    pub above: Option<Mat4>,
    /// Entities whose `Parent` is not this are passed over (ONCE).
    pub parent: Option<Entity>,
    pub entities: &'a [Entity],
}

pub(super) fn joined<T>(mut first: Vec<T>, second: Vec<T>) -> Vec<T> {
    first.extend(second);
    first
}

/// # Safety
///
/// `waiting` must be what the first pass found in `columns`, with nothing written since (ONCE).
pub(super) unsafe fn rewrite<'a>(
    columns: &Columns<'a>,
    scheduler: &Scheduler,
    simd: Simd,
    mut waiting: Vec<Siblings<'a>>,
) {
    // A small world is done within one budget, without waking a worker.
    let alone = if scheduler.workers() == 0 { usize::MAX } else { BUDGET / 8 };
    // SAFETY: passed on to the caller.
    unsafe { walk(columns, simd, &mut waiting, alone) };
    while !waiting.is_empty() {
        let batches = BATCHES * (scheduler.workers() + 1);
        let pieces = cut(&waiting, batches);
        let run = |range: std::ops::Range<usize>| {
            let mut stack = pieces[range].to_vec();
            let budget = BUDGET + stack.iter().map(|piece| piece.entities.len()).sum::<usize>();
            // SAFETY: each waiting entity is in one piece, and each piece in one batch (ONCE).
            unsafe { walk(columns, simd, &mut stack, budget) };
            stack
        };
        let batch = pieces.len().div_ceil(batches);
        waiting = scheduler.reduce(pieces.len(), batch, run, joined).unwrap_or_default();
    }
}

/// The same entities, in pieces that each have no more than their share for one of `batches`.
fn cut<'a>(waiting: &[Siblings<'a>], batches: usize) -> Vec<Siblings<'a>> {
    let total: usize = waiting.iter().map(|siblings| siblings.entities.len()).sum();
    let share = total.div_ceil(batches).max(1);
    let pieces = |&whole: &Siblings<'a>| {
        whole.entities.chunks(share).map(move |entities| Siblings { entities, ..whole })
    };
    waiting.iter().flat_map(pieces).collect()
}

/// Works through `stack` until it is empty or `budget` entities have been visited.
///
/// # Safety
///
/// No other thread may reach the entities on `stack` or their descendants.
unsafe fn walk<'a>(
    columns: &Columns<'a>,
    simd: Simd,
    stack: &mut Vec<Siblings<'a>>,
    budget: usize,
) {
    #[cfg(target_arch = "x86_64")]
    if simd.is_avx2() {
        #[target_feature(enable = "avx2")]
        unsafe fn with_avx2<'a>(columns: &Columns<'a>, stack: &mut Vec<Siblings<'a>>, n: usize) {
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

/// # Safety
///
/// As for [`walk`].
#[inline(always)]
unsafe fn walk_inline<'a>(columns: &Columns<'a>, stack: &mut Vec<Siblings<'a>>, mut budget: usize) {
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
    columns: &Columns<'a>,
    entity: Entity,
    Siblings { above, parent, .. }: &Siblings<'a>,
    below: &mut Vec<Siblings<'a>>,
) {
    let Some(row) = columns.row(entity).filter(|&row| columns.parent(row) == *parent) else {
        return;
    };
    let matrix = match columns.local(row) {
        Some(local) => {
            let matrix = place(above.as_ref(), local, columns.post(row));
            // SAFETY: this is the only visit to the entity (ONCE).
            unsafe { columns.set_matrix(row, matrix) };
            Some(matrix)
        }
        // SAFETY: as above.
        None => unsafe { columns.matrix(row) }.or(*above),
    };
    let children = columns.children(row);
    if !children.is_empty() {
        prefetch(children.as_ptr());
        below.push(Siblings { above: matrix, parent: Some(entity), entities: children });
    }
}
