//! Saves: a whole world, exactly.

#[expect(dead_code, reason = "the world's side is yet to come")]
pub(crate) mod entities;
