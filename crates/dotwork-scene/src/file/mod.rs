//! The `.dws` file, which baked scenes and saves share. `docs/binary-format.md` gives the bytes.
//!
//! | Module | Job |
//! |---|---|
//! | `container` | The header, and parts that each have a checksum |
//! | `catalogue` | The last part, which says what the others are |
//! | `asset_table` | The catalogue's list of assets, in version 2 |
//! | `writer`, `reader` | Bodies with their types and blobs |
//! | `columns` | Turns stored values into the program's types |
//! | `replace` | Makes stored values refer to today's assets |

mod asset_table;
mod catalogue;
mod columns;
mod container;
mod reader;
mod replace;
mod writer;

pub(crate) use asset_table::{AssetName, AssetRecord, SceneOutline};
pub(crate) use columns::{ColumnReaders, KnownTypes};
pub(crate) use container::ByteSource;
pub use container::FileKind;
pub(crate) use reader::FileReader;
pub(crate) use replace::{AssetReplacement, AssetReplacer, has_blobs};
pub(crate) use writer::{FileExtras, FileWriter};
