//! What the library keeps for a world. Each module uses only those above it in this table.
//!
//! | Module | Job |
//! |---|---|
//! | `view`, `types` | The components that the host can name, and their values as bytes |
//! | `skipped` | Reports of deferred changes that could not be made |
//! | `modules` | The optional parts of the engine that a world has |
//! | `visit` | One call of a callback that is given a chunk |
//! | `pass` | A query, and one pass of it |
//! | `feed` | A change feed, with the arrays that it lends |
//! | `slot`, `runtime` | Where a world lives |
//! | `handle` | From the host's handle to the world |

pub(crate) mod feed;
pub(crate) mod handle;
pub(crate) mod modules;
pub(crate) mod pass;
pub(crate) mod runtime;
pub(crate) mod skipped;
pub(crate) mod slot;
pub(crate) mod types;
mod view;
pub(crate) mod visit;
