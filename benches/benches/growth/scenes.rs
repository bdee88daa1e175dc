//! Streaming and live editing of large scenes.

use crate::Growth;

pub fn rows(_growth: &mut Growth<'_>) {}
