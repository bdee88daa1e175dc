//! One call of a callback that is given a chunk, by a query's pass or by a hook.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::ptr;

use dotwork::ecs::{CommandBuffer, Entity, Error, Random, World};
use dotwork::storage::Store;

use super::types::{HostType, HostTypes};
use crate::boundary::error::{ApiError, DW_ERROR_CALLBACK, Result, boundary, dw_error, dw_status};
use crate::boundary::pointers::UserPointer;
use crate::boundary::values::dw_entity;

/// The most terms in a query.
pub const DW_MAX_TERMS: usize = 64;

/// Consecutive entities that a query matches. It and all that it points to are valid only until the
/// callback returns, and the functions that take it are only for that callback's thread.
#[repr(C)]
pub struct dw_chunk {
    /// The number of entities, at least 1.
    pub count: usize,
    /// How many entities of this pass come before them.
    pub offset: usize,
    pub entities: *const dw_entity,
    /// For each of the query's terms, an aligned array of `count` values, or a single value of a
    /// shared or chunk component. It is null for a filter, a buffer or an absent optional component.
    /// Write only those that the query writes.
    pub columns: *const *mut c_void,
    /// The seconds that the current frame or fixed step simulates.
    pub delta: f32,
    /// Private.
    pub state: *const c_void,
}

/// Works on one chunk and returns 0, or anything else to report a failure. Its world's handle is
/// busy meanwhile.
pub type dw_chunk_fn =
    Option<unsafe extern "C" fn(chunk: *const dw_chunk, user: *mut c_void) -> c_int>;

#[derive(Clone, Copy)]
pub(crate) struct ChunkCallback(
    unsafe extern "C" fn(*const dw_chunk, *mut c_void) -> c_int,
    UserPointer,
);

impl ChunkCallback {
    /// Needs POINTERS, for as long as the result is used.
    pub(crate) unsafe fn new(function: dw_chunk_fn, user: *mut c_void) -> Result<Self> {
        Ok(Self(function.ok_or_else(|| ApiError::null("callback"))?, UserPointer(user)))
    }
}

/// The error for what a callback returned, unless that is 0.
pub(crate) fn check_returned(returned: c_int) -> Result {
    match returned {
        0 => Ok(()),
        _ => {
            Err(ApiError::new(DW_ERROR_CALLBACK, format_args!("the callback returned {returned}")))
        }
    }
}

/// A term of a query that reads or writes.
pub(crate) struct QueryColumn {
    pub of: HostType,
    pub writes: bool,
}

/// What all the calls of one pass share.
pub(crate) struct PassContext<'a> {
    pub types: &'a HostTypes,
    #[cfg(feature = "physics")]
    pub physics: Option<&'a dotwork::physics::Physics>,
    /// One for each term; a filter has none.
    pub columns: &'a [Option<QueryColumn>],
    pub delta: f32,
    pub random: Random,
}

/// The random stream of the callbacks named `origin`. It follows from the seed and the clock alone,
/// so there is nothing of it to save, and no other system's draws disturb it.
pub(crate) fn random_of(world: &World, origin: &str) -> Random {
    let keys = [world.seed(), world.time().frame(), world.time().elapsed().to_bits()];
    keys.into_iter().fold(Random::from_text(origin), |random, key| random.split(key))
}

/// What `dw_chunk::state` points to.
pub(crate) struct ChunkAccess<'a> {
    pub around: &'a PassContext<'a>,
    /// No type that `around.columns` writes may be read through this (PASS).
    pub store: &'a Store,
    pub entities: &'a [Entity],
    pub offset: usize,
    /// For each term, the address of the first of these entities' values, or null.
    pub first_values: &'a [*mut u8],
    pub commands: RefCell<&'a mut CommandBuffer>,
}

impl ChunkAccess<'_> {
    /// Calls the host, and gives what it returned.
    ///
    /// # Safety
    ///
    /// The values of written columns must be this visit's alone, and valid whatever their bytes.
    pub(crate) unsafe fn call(&self, ChunkCallback(function, user): ChunkCallback) -> c_int {
        let mut lent = [ptr::null_mut::<c_void>(); DW_MAX_TERMS];
        for ((lent, column), first) in
            lent.iter_mut().zip(self.around.columns).zip(self.first_values)
        {
            if column.as_ref().is_some_and(|column| !column.of.is_buffer()) {
                *lent = first.cast();
            }
        }
        let chunk = dw_chunk {
            count: self.entities.len(),
            offset: self.offset,
            entities: self.entities.as_ptr().cast(),
            columns: lent.as_ptr(),
            delta: self.around.delta,
            state: ptr::from_ref(self).cast(),
        };
        // SAFETY: POINTERS, as promised to `ChunkCallback::new`; the rest is passed on to the caller.
        unsafe { function(&chunk, user.0) }
    }
}

/// The body of an exported function that takes a chunk. Needs POINTERS.
pub(crate) unsafe fn with_chunk(
    chunk: *const dw_chunk,
    error: *mut dw_error,
    body: impl FnOnce(&ChunkAccess<'_>) -> Result,
) -> dw_status {
    // SAFETY: POINTERS; the chunk's callback is running on this thread, so its visit is alive.
    unsafe {
        boundary(error, || {
            let visit =
                chunk.as_ref().and_then(|chunk| chunk.state.cast::<ChunkAccess<'_>>().as_ref());
            body(visit.ok_or_else(|| ApiError::null("chunk"))?)
        })
    }
}

/// The body of an exported function that defers a change to `target`. Needs POINTERS.
pub(crate) unsafe fn defer(
    chunk: *const dw_chunk,
    target: dw_entity,
    error: *mut dw_error,
    record: impl FnOnce(&mut CommandBuffer, &HostTypes, Entity) -> Result,
) -> dw_status {
    let checked = |visit: &ChunkAccess<'_>| {
        let target = target.unless_null().ok_or(Error::NoSuchEntity(Entity::NULL))?;
        record(&mut visit.commands.borrow_mut(), visit.around.types, target)
    };
    // SAFETY: passed on to the caller.
    unsafe { with_chunk(chunk, error, checked) }
}
