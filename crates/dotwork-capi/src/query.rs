//! Queries, as the host describes and uses them.

use std::ffi::c_void;

use dotwork::ecs::{Match, Tick, UntypedQuery, World};

use crate::chunk::dw_chunk_fn;
use crate::component::dw_component;
use crate::error::{Result, at_most, boundary, dw_error, dw_status, known_flags};
use crate::pass::{Callback, Column, Query};
use crate::pointers::{Out, array};
use crate::slot::{Phase, Tenant};
use crate::types::Types;
use crate::world::dw_world;

/// What a query asks of one component: one of the `DW_TERM_` constants.
pub type dw_term_kind = u32;

/// A column to read. It must be present, and enabled unless another term says otherwise.
pub const DW_TERM_READ: dw_term_kind = 1;
/// As `DW_TERM_READ`, to write too. A visit counts as a change.
pub const DW_TERM_WRITE: dw_term_kind = 2;
/// A column to read where it is present, enabled or not.
pub const DW_TERM_READ_OPTIONAL: dw_term_kind = 3;
/// A column to write where it is present, enabled or not.
pub const DW_TERM_WRITE_OPTIONAL: dw_term_kind = 4;
/// Present and enabled.
pub const DW_TERM_WITH: dw_term_kind = 5;
/// Absent or disabled.
pub const DW_TERM_WITHOUT: dw_term_kind = 6;
/// Present and disabled.
pub const DW_TERM_DISABLED: dw_term_kind = 7;
/// Present, enabled or not.
pub const DW_TERM_PRESENT: dw_term_kind = 8;
/// Not present.
pub const DW_TERM_ABSENT: dw_term_kind = 9;
/// At least one of the query's terms of this kind is present and enabled.
pub const DW_TERM_ANY: dw_term_kind = 10;
/// At least one of the query's terms of this kind was written, in the entity's span of 128 rows,
/// since the running system last ran or, between frames, since this query last did.
pub const DW_TERM_CHANGED: dw_term_kind = 11;
/// As `DW_TERM_CHANGED`, for exactly the entities that gained a `DW_COMPONENT_TRACKED` component.
pub const DW_TERM_ADDED: dw_term_kind = 12;
/// As `DW_TERM_ADDED`, and also those whose value was set or visited for writing.
pub const DW_TERM_WRITTEN: dw_term_kind = 13;

/// A query flag: its callbacks run on the world's workers and the caller, several at once.
pub const DW_QUERY_PARALLEL: u32 = 1;
/// A query flag: it also matches entities with `DW_PREFAB`.
pub const DW_QUERY_INCLUDE_PREFABS: u32 = 2;
/// A query flag: it also matches entities with `DW_DISABLED`.
pub const DW_QUERY_INCLUDE_DISABLED: u32 = 4;

/// The most terms in a query.
pub const DW_MAX_TERMS: usize = 64;

/// One part of a query.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_term {
    pub component: dw_component,
    pub kind: dw_term_kind,
}

/// A handle to a query of one world. Its fields are private.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_query {
    pub world: dw_world,
    pub id: u64,
}

/// Checks the terms and builds their query.
pub(crate) fn build(types: &Types, terms: &[dw_term], flags: u32) -> Result<Query> {
    known_flags(flags, DW_QUERY_PARALLEL | DW_QUERY_INCLUDE_PREFABS | DW_QUERY_INCLUDE_DISABLED)?;
    let (mut matcher, mut any) = (UntypedQuery::new(), Vec::new());
    let mut columns: Vec<Option<Column>> = Vec::new();
    for &dw_term { component, kind } in terms {
        let known = types.get(component)?;
        // The matcher only finds rows. A pass opens the columns itself, built-in ones included.
        matcher = match kind {
            DW_TERM_READ | DW_TERM_WRITE => matcher.read(known.id),
            DW_TERM_READ_OPTIONAL | DW_TERM_WRITE_OPTIONAL => matcher.read_optional(known.id),
            DW_TERM_WITH => matcher.filter(known.id, Match::All),
            DW_TERM_WITHOUT => matcher.filter(known.id, Match::None),
            DW_TERM_DISABLED => matcher.filter(known.id, Match::Disabled),
            DW_TERM_PRESENT => matcher.filter(known.id, Match::Present),
            DW_TERM_ABSENT => matcher.filter(known.id, Match::Absent),
            DW_TERM_CHANGED => matcher.changed(known.id),
            DW_TERM_ADDED | DW_TERM_WRITTEN if !known.info.is_tracked() => {
                return Err(known.refuse("is not tracked; define it with `DW_COMPONENT_TRACKED`"));
            }
            DW_TERM_ADDED => matcher.added(known.id),
            DW_TERM_WRITTEN => matcher.written(known.id),
            DW_TERM_ANY => {
                any.push(known.id);
                matcher
            }
            _ => return Err(known.refuse(&format!("has kind {kind}, which is no `DW_TERM_`"))),
        };
        let writes = matches!(kind, DW_TERM_WRITE | DW_TERM_WRITE_OPTIONAL);
        let is_column = writes || matches!(kind, DW_TERM_READ | DW_TERM_READ_OPTIONAL);
        let clashes = |other: &Column| other.of.id == known.id && (writes || other.writes);
        if is_column && columns.iter().flatten().any(clashes) {
            return Err(known.refuse("is written, so it can have only one column"));
        }
        columns.push(is_column.then(|| Column { of: known.clone(), writes }));
    }
    if !any.is_empty() {
        matcher = matcher.any(&any);
    }
    if flags & DW_QUERY_INCLUDE_PREFABS != 0 {
        matcher = matcher.include_prefabs();
    }
    if flags & DW_QUERY_INCLUDE_DISABLED != 0 {
        matcher = matcher.include_disabled();
    }
    Ok(Query { terms: terms.to_vec(), flags, matcher, columns, last_pass: Tick::NEVER })
}

/// The query, with its change filters set for whoever is using the world.
fn prepared(tenant: &mut Tenant, id: u64) -> Result<(&mut Query, &mut World)> {
    let query = tenant.queries.get(id)?;
    // A system's stamp is saved and rolled back with the world, and a query's is not.
    let in_system = tenant.phase == Phase::InSystem;
    query.matcher.set_since(if in_system { tenant.world.last_run() } else { query.last_pass });
    Ok((query, &mut tenant.world))
}

/// Creates a query from `count` terms and `DW_QUERY_` flags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_query_create(
    world: dw_world,
    terms: *const dw_term,
    count: usize,
    flags: u32,
    query: *mut dw_query,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let (mut tenant, out) = (world.enter()?, Out::new(query, "query")?);
            at_most(DW_MAX_TERMS, count, "count")?;
            let built = build(Types::of(&tenant.world), array(terms, count, "terms")?, flags)?;
            out.put(dw_query { world, id: tenant.queries.insert(built) });
            Ok(())
        })
    }
}

/// Destroys a query. Systems that were made from it stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_query_destroy(query: dw_query, error: *mut dw_error) -> dw_status {
    // SAFETY: POINTERS.
    unsafe { boundary(error, || query.world.enter()?.queries.remove(query.id)) }
}

/// Gives the number of entities that the query would visit now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_query_count(
    query: dw_query,
    count: *mut usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let mut tenant = query.world.enter()?;
            let (query, world) = prepared(&mut tenant, query.id)?;
            Out::new(count, "count")?.put(query.matcher.count(world)?);
            Ok(())
        })
    }
}

/// Calls `callback` for each chunk of matching entities, and then makes the changes that the calls
/// deferred, in the order of their chunks. A failed call stops neither; the first is reported.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_query_each(
    query: dw_query,
    callback: dw_chunk_fn,
    user: *mut c_void,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let mut tenant = query.world.enter()?;
            let between_frames = tenant.phase == Phase::BetweenFrames;
            let (query, world) = prepared(&mut tenant, query.id)?;
            let callback = Callback::new(callback, user)?;
            let start = world.store().now();
            let outcome = query.pass(world, callback, "dw_query_each");
            if between_frames {
                query.last_pass = start;
                world.checkpoint();
            }
            outcome
        })
    }
}
