//! Timers, coroutines and searches among many game objects.

use crate::Growth;

pub fn rows(_growth: &mut Growth<'_>) {}
