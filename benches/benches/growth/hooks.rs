//! Whole-query changes in a world that has hooks.

use crate::Growth;

pub fn rows(_growth: &mut Growth<'_>) {}
