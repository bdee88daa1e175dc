//! Queries and tables in worlds with many archetypes, shared values or types.

use crate::Growth;

pub fn rows(_growth: &mut Growth<'_>) {}
