//! What a query's callback is given, and what it can read and write at once.

use std::ffi::{c_int, c_void};
use std::ptr;

use dotwork::storage::RuntimeBuffer;

use crate::component::dw_component;
use crate::entity::dw_entity;
use crate::error::{
    DW_ERROR_BUSY, DW_ERROR_NO_COMPONENT, Refusal, Result, at_most, boundary, dw_error, dw_status,
};
use crate::pass::{Column, Visit};
use crate::pointers::{Out, copy_out};

/// The most bytes to which `dw_chunk_resize_buffer` grows a buffer.
pub const DW_MAX_BUFFER_SIZE: usize = 1073741824;

/// Consecutive entities that a query matches. It and all that it points to are valid only until the
/// callback returns, and the functions that take it are only for that callback's thread.
#[repr(C)]
pub struct dw_chunk {
    /// The number of entities, at least 1.
    pub count: usize,
    /// How many entities of this pass come before them.
    pub offset: usize,
    pub entities: *const dw_entity,
    /// For each of the query's terms, an aligned array of `count` values. It is null for a filter, a
    /// buffer or an absent optional component. Write only those that the query writes.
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

/// The body of an exported function that takes a chunk. Needs POINTERS.
pub(crate) unsafe fn with_chunk(
    chunk: *const dw_chunk,
    error: *mut dw_error,
    body: impl FnOnce(&Visit<'_>) -> Result,
) -> dw_status {
    // SAFETY: POINTERS; the chunk's callback is running on this thread, so its visit is alive.
    unsafe {
        boundary(error, || {
            let visit = chunk.as_ref().and_then(|chunk| chunk.state.cast::<Visit<'_>>().as_ref());
            body(visit.ok_or_else(|| Refusal::null("chunk"))?)
        })
    }
}

impl Visit<'_> {
    /// A buffer's column, and the address of one of this visit's values in it.
    fn buffer(&self, term: usize, row: usize) -> Result<(&Column, *mut RuntimeBuffer)> {
        let column = self.pass.columns.get(term).and_then(Option::as_ref);
        let column = column.filter(|column| column.of.is_buffer()).ok_or_else(|| {
            Refusal::argument(format_args!("term {term} does not read or write a buffer"))
        })?;
        at_most(self.piece.rows.len() - 1, row, "row")?;
        let first = self.pass.first_value(column, self.piece).ok_or_else(|| {
            let message = format!("this chunk has no `{}`", column.of.info.name());
            Refusal::new(DW_ERROR_NO_COMPONENT, message)
        })?;
        Ok((column, first.cast::<RuntimeBuffer>().wrapping_add(row)))
    }
}

/// The address that the host gets: null if there are no elements, since it might not be aligned.
fn elements_at(bytes: *mut [u8]) -> *mut c_void {
    if bytes.is_empty() { ptr::null_mut() } else { bytes.cast() }
}

/// As `dw_entity_get`, for any entity of the chunk's world. A component that the query writes is
/// refused, because another call could be writing it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_chunk_lookup(
    chunk: *const dw_chunk,
    entity: dw_entity,
    component: dw_component,
    data: *mut c_void,
    capacity: usize,
    size: *mut usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS. No callback writes what is read here (PASS).
    unsafe {
        with_chunk(chunk, error, |Visit { pass, .. }| {
            let known = pass.types.get(component)?;
            if pass.columns.iter().flatten().any(|column| column.writes && column.of.id == known.id)
            {
                let why = "is written by this query, so it cannot be looked up; use two queries";
                return Err(Refusal { code: DW_ERROR_BUSY, ..known.refuse(why) });
            }
            copy_out(known.read(pass.store, entity.into())?, data, capacity, size)
        })
    }
}

/// Lends the elements of the buffer of term number `term`, for entity number `row` of the chunk.
/// They may be written if the query writes that term. An empty buffer gives null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_chunk_buffer(
    chunk: *const dw_chunk,
    term: usize,
    row: usize,
    elements: *mut *mut c_void,
    count: *mut usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS. The buffer is in use, and this callback's alone if it is written (PASS).
    unsafe {
        with_chunk(chunk, error, |visit| {
            let (elements, count) = (Out::new(elements, "elements")?, Out::new(count, "count")?);
            let (column, buffer) = visit.buffer(term, row)?;
            count.put((*buffer).len());
            elements.put(elements_at(match column.writes {
                true => (*buffer).as_bytes_mut(),
                false => ptr::from_ref((*buffer).as_bytes()).cast_mut(),
            }));
            Ok(())
        })
    }
}

/// Truncates a written buffer to `count` elements, or grows it with zeroed ones, and lends it as
/// `dw_chunk_buffer` does. Earlier pointers to its elements are no longer valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_chunk_resize_buffer(
    chunk: *const dw_chunk,
    term: usize,
    row: usize,
    count: usize,
    elements: *mut *mut c_void,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS. The buffer is in use and written, so it is this callback's alone (PASS).
    unsafe {
        with_chunk(chunk, error, |visit| {
            let elements = Out::new(elements, "elements")?;
            let (column, buffer) = visit.buffer(term, row)?;
            if !column.writes {
                return Err(column.of.refuse("is only read by this query"));
            }
            let element = column.of.info.runtime_element().expect("the column is a buffer");
            at_most((DW_MAX_BUFFER_SIZE / element.size()).max((*buffer).len()), count, "count")?;
            (*buffer).resize(count);
            elements.put(elements_at((*buffer).as_bytes_mut()));
            Ok(())
        })
    }
}
