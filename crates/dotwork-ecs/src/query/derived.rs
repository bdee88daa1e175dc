//! A filter and a term for a system that derives one component from others, as `LocalToWorld` is
//! derived from `LocalTransform`. Only `dotwork_transform` uses them.
//!
//! A write to one entity stamps its whole span of 128 rows. For some types it also leaves a *write
//! hint*, which says roughly which rows were written. [`Hinted`] reads those hints, and
//! [`HintedMut`] leaves them on the derived type. So a few scattered writes cost a few rows, both
//! in this system and for whoever reads its result.
//!
//! Hints are not saved, so which rows pass can differ after a restore. That is harmless only to a
//! system that would write the same value again, which is why users do not get these terms.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use dotwork_storage::{Block, Blocks, ChunkId, Component, ComponentId, Store, Tick};

use super::fetch::{Fetch, Write, block_fetch};
use super::filter::{QueryFilter, sealed::Filter};
use super::terms::{AccessKind, Terms};

/// Passes what [`Changed<T>`](crate::Changed) does, less the rows that are known to be unwritten.
#[derive(Debug)]
#[doc(hidden)]
pub struct Hinted<T>(PhantomData<fn() -> T>);

impl<T: Component> QueryFilter for Hinted<T> {}

impl<T: Component> Filter for Hinted<T> {
    fn register(store: &mut Store, terms: &mut Terms) {
        terms.hinted.push(store.register::<T>());
    }
}

/// Gives `&mut T`, and leaves a hint of the rows that it gave.
#[derive(Debug)]
#[doc(hidden)]
pub struct HintedMut<T>(PhantomData<fn(T) -> T>);

block_fetch!(WriteHinted<T: Component> as Write {
    type Item<'a> = &'a mut T;
    type Slices<'a> = &'a mut [T];

    #[inline(always)]
    fn prefetch(block: Block, rows: Range<usize>) {
        Write::<T>::prefetch(block, rows);
    }

    #[inline(always)]
    unsafe fn stamp(block: Block, span: usize, now: Tick) {
        // SAFETY: passed on to the caller.
        unsafe { block.span(span) }.stamp_hinted(now);
    }

    #[inline(always)]
    unsafe fn item<'a>(block: Block, row: usize) -> &'a mut T {
        // SAFETY: passed on to the caller.
        unsafe { &mut Self::slices(block, row..row + 1)[0] }
    }

    #[inline(always)]
    unsafe fn slices<'a>(block: Block, rows: Range<usize>) -> &'a mut [T] {
        // SAFETY: passed on to the caller.
        unsafe {
            block.hint_rows(rows.clone());
            Write::<T>::slices(block, rows)
        }
    }
});
