//! Queries: the way to the components of all the entities that have certain types. Unity's
//! counterparts are `EntityQuery` and `SystemAPI.Query`. `docs/walkthroughs/query.md` follows one
//! through this code.
//!
//! A query narrows the world in steps, and each step is repeated more often than the one before:
//!
//! ```text
//! Query<(&mut Position, &Velocity), Without<Frozen>>
//!    │ once                      terms, plan       which tests apply, and what is read and written
//!    │ after structural changes  cache, matches    which chunks have the right types
//!    │ for each pass             masks, selection  which of their rows pass the filters
//!    │ for each run of rows      pass, fetch       where the columns are
//!    ▼ for each row              pass, fetch       the references that the closure gets
//! ```
//!
//! | Module | Purpose |
//! |---|---|
//! | `data`, `views`, `filter` | The types that users write a query with |
//! | `tracked`, `exact` | The term and the filters for types that have a stamp for each row |
//! | `derived` | The term and the filter with which the transform system skips unwritten rows |
//! | `fetch`, `compound` | Turn each data term into pointers, and then into references |
//! | `terms`, `plan` | What a query asks for, untyped, and the tests that follow from it |
//! | `matches`, `cache` | The chunks that pass, and how that list is kept up to date |
//! | `masks`, `selection` | The rows in those chunks that pass the filters, for one pass |
//! | `pass`, `iter` | The inner loops: for closures, and for `for` |
//! | `cost` | Whether a query's work is worth other threads |
//! | `state`, `typed`, `single`, `shared_value` | [`Query`]. Its jobs are in [`crate::job`]. |
//! | `lookup`, `many` | [`Lookup`], and borrowing several entities' data at once |
//! | `untyped`, `untyped_pass` | Queries that are built at run time |

mod cache;
mod compound;
mod cost;
mod data;
mod derived;
mod exact;
mod fetch;
mod filter;
mod iter;
mod lookup;
mod many;
mod masks;
mod matches;
mod pass;
mod plan;
mod selection;
mod shared_value;
mod single;
mod state;
mod terms;
mod tracked;
mod typed;
mod untyped;
mod untyped_pass;
mod views;

pub(crate) use cache::MatchCache;
pub(crate) use cost::CostEstimate;
pub use data::{QueryData, RawItem, RawSlices, ReadOnlyData};
pub use derived::{Hinted, HintedMut};
pub use exact::{Added, MaybeWritten, Written};
pub(crate) use fetch::{Fetch, ReadOnlyFetch};
pub use filter::{
    Changed, IncludeDisabled, IncludePrefabs, QueryFilter, Reordered, With, WithAbsent, WithAny,
    WithDisabled, WithPresent, Without,
};
pub use iter::Iter;
pub(crate) use iter::RowSource;
pub use lookup::Lookup;
pub(crate) use lookup::{LookupBorrow, LookupState};
pub(crate) use matches::MatchedChunks;
pub(crate) use pass::{LoopBody, PerEntity, PerSlice, QueryPass};
pub(crate) use plan::QueryPlan;
pub(crate) use selection::{RowRun, RowSelection, SelectionForm};
pub(crate) use state::QueryState;
pub use terms::Match;
pub use tracked::{Mut, MutSlice};
pub use typed::Query;
pub use untyped::UntypedQuery;
pub use untyped_pass::{UntypedPass, UntypedRun};
pub use views::{ChunkMut, ChunkRef, EnableBits, EnableBitsMut, Enabled, EnabledMut, Shared};
