//! A query, and one pass of it. The engine's untyped query finds the rows, cuts them into batches and
//! keeps their commands in order; this only shows each run to the host.

use std::cell::RefCell;
use std::ffi::c_int;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use dotwork::ecs::{CommandBuffer, Tick, UntypedQuery, UntypedRun, World};
use dotwork::storage::{Role, Values};

use super::types::HostTypes;
use super::visit::{
    ChunkAccess, ChunkCallback, DW_MAX_TERMS, PassContext, QueryColumn, check_returned, random_of,
};
use crate::boundary::error::Result;
use crate::boundary::values::dw_term;

pub(crate) struct HostQuery {
    /// What it was built from, so that a system can have a copy.
    pub terms: Vec<dw_term>,
    pub flags: u32,
    pub shared: Vec<Values>,
    pub is_parallel: bool,
    pub matcher: UntypedQuery,
    /// One for each term; a filter has none. Only types that are valid whatever their bytes are
    /// written.
    pub columns: Vec<Option<QueryColumn>>,
    pub last_pass: Tick,
}

impl HostQuery {
    pub(crate) fn pass(
        &mut self,
        world: &mut World,
        callback: ChunkCallback,
        origin: &str,
    ) -> Result {
        let (delta, random) = (world.time().delta(), random_of(world, origin));
        let pass = self.matcher.begin(world)?;
        let around = PassContext {
            types: pass.resource::<HostTypes>().expect("every world of the C API has its types"),
            #[cfg(feature = "physics")]
            physics: pass.resource(),
            columns: &self.columns,
            delta,
            random,
        };
        // The offset and the result of each call that failed.
        let failures: Mutex<Vec<(usize, c_int)>> = Mutex::default();
        let show = |run: UntypedRun<'_>, commands: &mut CommandBuffer| {
            let returned = show_run(&run, &around, commands, callback);
            if returned != 0 {
                let mut failures = failures.lock().unwrap_or_else(PoisonError::into_inner);
                failures.push((run.offset(), returned));
            }
        };
        let commands = if self.is_parallel { pass.par_for_each(show) } else { pass.for_each(show) };

        if !commands.is_empty() {
            // A change filter skips its own pass's writes, but sees what that pass deferred.
            world.checkpoint();
        }
        world.play(commands);
        let failures = failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        failures.into_iter().min().map_or(Ok(()), |(_, returned)| check_returned(returned))
    }
}

fn show_run(
    run: &UntypedRun<'_>,
    around: &PassContext<'_>,
    commands: &mut CommandBuffer,
    callback: ChunkCallback,
) -> c_int {
    let mut first_values = [ptr::null_mut(); DW_MAX_TERMS];
    let columns = first_values.iter_mut().zip(around.columns).filter(|(_, it)| it.is_some());
    for (number, (first, _)) in columns.enumerate() {
        let found = match run.info(number).role() {
            Role::Shared => run.bytes(number).map(|value| value.as_ptr().cast_mut()),
            _ => run.raw(number).map(|(first, _)| first),
        };
        *first = found.unwrap_or(ptr::null_mut());
    }
    // SAFETY: lookups refuse the types that the query writes, and the run's rows are this call's
    // alone (PASS). Any bytes are valid values of a written column.
    unsafe {
        let (store, entities, offset) = (run.store(), run.entities(), run.offset());
        let commands = RefCell::new(commands);
        ChunkAccess { around, store, entities, offset, first_values: &first_values, commands }
            .call(callback)
    }
}
