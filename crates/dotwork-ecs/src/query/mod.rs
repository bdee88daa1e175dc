//! Queries, as Unity's `EntityQuery` and `SystemAPI.Query`.
//!
//! | Module | Job |
//! |---|---|
//! | `data`, `views`, `filter` | The types that users write a query with |
//! | `tracked`, `exact` | The term and the filters for types that have stamps for each row |
//! | `derived` | The term and the filter with which derived data follows scattered writes |
//! | `fetch`, `compound` | Turns each data term into pointers and references |
//! | `terms`, `plan` | What the query asks for, untyped, and the tests that follow from it |
//! | `matches`, `cache` | The chunks that pass, and how that list is kept up to date |
//! | `selection` | The rows in them that pass the filters, for one pass |
//! | `walk`, `iter` | The inner loops |
//! | `typed`, `lookup`, `untyped` | The three front ends |
//! | `untyped_pass` | How an untyped query's rows are cut into batches and lent |
//! | `job_view` | A query as an argument of a job |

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
