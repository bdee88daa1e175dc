//! Schedules with many systems, or with systems that come and go.

use crate::Growth;

pub fn rows(_growth: &mut Growth<'_>) {}
