//! Queries, as the host describes and uses them.

use std::ffi::c_void;

use dotwork::ecs::{Match, Tick, UntypedQuery, World};
use dotwork::storage::{Role, Values};

use crate::boundary::error::{Result, at_most, boundary, dw_error, dw_status, known_flags};
use crate::boundary::pointers::{OutPointer, array};
use crate::boundary::values::{dw_term, dw_term_kind, dw_value};
use crate::state::handle::dw_world;
use crate::state::pass::HostQuery;
use crate::state::slot::{HostedWorld, WorldPhase};
use crate::state::types::{AccessRights, HostTypes};
use crate::state::visit::{ChunkCallback, DW_MAX_TERMS, QueryColumn, dw_chunk_fn};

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

/// A handle to a query of one world. Its fields are private.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_query {
    pub world: dw_world,
    pub id: u64,
}

/// Checks the terms and builds their query.
fn build(types: &HostTypes, terms: &[dw_term], flags: u32) -> Result<HostQuery> {
    known_flags(flags, DW_QUERY_PARALLEL | DW_QUERY_INCLUDE_PREFABS | DW_QUERY_INCLUDE_DISABLED)?;
    let (mut matcher, mut any) = (UntypedQuery::new().allow_raw_writes(), Vec::new());
    let mut columns: Vec<Option<QueryColumn>> = Vec::new();
    for &dw_term { component, kind } in terms {
        let known = types.get(component)?;
        matcher = match kind {
            DW_TERM_READ => matcher.read(known.id),
            DW_TERM_WRITE => matcher.write(known.id),
            DW_TERM_READ_OPTIONAL => matcher.read_optional(known.id),
            DW_TERM_WRITE_OPTIONAL => matcher.write_optional(known.id),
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
        if is_column && known.is_view() {
            return Err(known.refuse("is a view, so it has no column; filter by it and look it up"));
        }
        if writes && known.rights != AccessRights::WriteInPlace {
            return Err(known.refuse("cannot be written in place; read it, and defer a change"));
        }
        let clashes = |other: &QueryColumn| other.of.id == known.id && (writes || other.writes);
        if is_column && columns.iter().flatten().any(clashes) {
            return Err(known.refuse("is written, so it can have only one column"));
        }
        columns.push(is_column.then(|| QueryColumn { of: known.clone(), writes }));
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
    let (terms, shared, is_parallel) = (terms.to_vec(), Vec::new(), flags & DW_QUERY_PARALLEL != 0);
    Ok(HostQuery { terms, flags, shared, is_parallel, matcher, columns, last_pass: Tick::NEVER })
}

fn narrow(query: &mut HostQuery, value: Values) -> Result {
    query.matcher.set_shared(&value)?;
    query.shared.retain(|earlier| earlier.info().name() != value.info().name());
    query.shared.push(value);
    Ok(())
}

/// A system's own copy of a query.
pub(super) fn copy_of(tenant: &mut HostedWorld, id: u64) -> Result<HostQuery> {
    let original = tenant.queries.get(id)?;
    let mut copy = build(HostTypes::of(&tenant.world), &original.terms, original.flags)?;
    original.shared.iter().try_for_each(|value| narrow(&mut copy, value.try_clone()?))?;
    Ok(copy)
}

/// The query, with its change filters set for whoever is using the world.
fn prepared(tenant: &mut HostedWorld, id: u64) -> Result<(&mut HostQuery, &mut World)> {
    let query = tenant.queries.get(id)?;
    // A system's stamp is saved and rolled back with the world, and a query's is not.
    let in_system = tenant.phase == WorldPhase::InSystem;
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
            let (mut tenant, out) = (world.enter()?, OutPointer::new(query, "query")?);
            at_most(DW_MAX_TERMS, count, "count")?;
            let built = build(HostTypes::of(&tenant.world), array(terms, count, "terms")?, flags)?;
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

/// Narrows the query to entities whose `DW_COMPONENT_SHARED` component equals `value`, in place of
/// any earlier value of that component. Systems that were made from it before keep theirs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_query_set_shared(
    query: dw_query,
    value: dw_value,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        boundary(error, || {
            let tenant = &mut *query.world.enter()?;
            let types = HostTypes::of(&tenant.world);
            match types.get(value.component)? {
                known if known.info.role() == Role::Shared => {
                    narrow(tenant.queries.get(query.id)?, types.copy(value)?)
                }
                known => Err(known.refuse("was not defined with `DW_COMPONENT_SHARED`")),
            }
        })
    }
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
            OutPointer::new(count, "count")?.put(query.matcher.count(world)?);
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
            let between_frames = tenant.phase == WorldPhase::BetweenFrames;
            let (query, world) = prepared(&mut tenant, query.id)?;
            let callback = ChunkCallback::new(callback, user)?;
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
