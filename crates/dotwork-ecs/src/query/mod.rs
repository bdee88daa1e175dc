//! Queries, as Unity's `EntityQuery` and `SystemAPI.Query`.
//!
//! | Module | Job |
//! |---|---|
//! | `data`, `views`, `filter` | The types that users write a query with |
//! | `fetch` | Turns each data term into pointers and references |
//! | `terms`, `plan` | What the query asks for, untyped, and the tests that follow from it |
//! | `matches` | The chunks that pass, cached |
//! | `walk`, `iter` | The inner loops |
//! | `typed`, `lookup`, `untyped` | The three front ends |

mod data;
mod fetch;
mod filter;
mod iter;
mod lookup;
mod matches;
mod plan;
mod terms;
mod typed;
mod untyped;
mod views;
mod walk;

pub use data::{QueryData, RawItem, RawSlices, ReadOnlyData};
pub(crate) use fetch::Fetch;
pub use filter::{
    Changed, IncludeDisabled, IncludePrefabs, QueryFilter, Reordered, With, WithAbsent, WithAny,
    WithDisabled, WithPresent, Without,
};
pub use iter::Iter;
pub use lookup::Lookup;
pub(crate) use lookup::{Grant, LookupState};
pub(crate) use matches::{MatchCache, Matches, Run};
pub(crate) use plan::Plan;
pub use terms::Match;
pub use typed::Query;
pub(crate) use typed::{Opened, QueryState};
pub use untyped::{UntypedQuery, UntypedRun};
pub use views::{ChunkMut, ChunkRef, EnableBits, EnableBitsMut, Enabled, EnabledMut, Shared};
pub(crate) use walk::{Each, EachMut, Sliced, SlicedMut, Visit, Walk};
