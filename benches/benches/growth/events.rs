//! Events with many readers.

use crate::Growth;

pub fn rows(_growth: &mut Growth<'_>) {}
