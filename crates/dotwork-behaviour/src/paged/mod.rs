//! Copies of large tables that cost only what has changed.
//!
//! A table is cut into *pages* of a few dozen records. Whatever writes a record marks its page as
//! dirty. A copy makes the dirty pages anew and shares the rest with the copy before it, so two
//! copies differ exactly where they hold different pages, and a restore touches only those.
//!
//! | Module | Job |
//! |---|---|
//! | `digest` | A checksum of records that does not depend on where the pages are cut |
//! | `tracker` | The dirty pages of one table, and its latest copy |
//! | `map` | A map that marks its own pages |

mod digest;
mod map;
mod tracker;

pub(crate) use digest::Digest;
pub(crate) use map::{MapCopy, PagedMap};
pub(crate) use tracker::{PAGE_RECORDS, PageTracker, Pages};
