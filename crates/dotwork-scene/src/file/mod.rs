//! The `.dws` file, which baked scenes and saves share. `docs/binary-format.md` gives the bytes.
//!
//! | Module | Job |
//! |---|---|
//! | `container` | The header, and parts that each have a checksum |
//! | `catalogue` | The last part, which says what the others are |
//! | `writer`, `reader` | Bodies with their types and blobs |
//! | `columns` | Turns stored values into the program's types |

mod catalogue;
mod columns;
mod container;
mod reader;
mod writer;

pub(crate) use columns::{Columns, KnownTypes};
pub use container::FileKind;
pub(crate) use container::Source;
pub(crate) use reader::FileReader;
pub(crate) use writer::FileWriter;
