//! What a query's callback can read and write at once.

use std::ffi::c_void;
use std::ptr;

use dotwork::storage::RuntimeBuffer;

use crate::boundary::error::{
    ApiError, DW_ERROR_BUSY, DW_ERROR_NO_COMPONENT, Result, at_most, dw_error, dw_status,
};
use crate::boundary::pointers::{OutPointer, copy_out};
use crate::boundary::values::{dw_component, dw_entity};
use crate::state::visit::{ChunkAccess, QueryColumn, dw_chunk, with_chunk};

/// The most bytes to which `dw_chunk_resize_buffer` grows a buffer.
pub const DW_MAX_BUFFER_SIZE: usize = 1073741824;

/// A buffer's column, and the address of one of the visit's values in it.
fn buffer_of<'a>(
    visit: &ChunkAccess<'a>,
    term: usize,
    row: usize,
) -> Result<(&'a QueryColumn, *mut RuntimeBuffer)> {
    let column = visit.around.columns.get(term).and_then(Option::as_ref);
    let column = column.filter(|column| column.of.is_buffer()).ok_or_else(|| {
        ApiError::argument(format_args!("term {term} does not read or write a buffer"))
    })?;
    at_most(visit.entities.len() - 1, row, "row")?;
    if visit.first_values[term].is_null() {
        let message = format!("this chunk has no `{}`", column.of.info.name());
        return Err(ApiError::new(DW_ERROR_NO_COMPONENT, message));
    }
    Ok((column, visit.first_values[term].cast::<RuntimeBuffer>().wrapping_add(row)))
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
        with_chunk(chunk, error, |ChunkAccess { around, store, .. }| {
            let known = around.types.get(component)?;
            if around
                .columns
                .iter()
                .flatten()
                .any(|column| column.writes && column.of.id == known.id)
            {
                let why = "is written by this query, so it cannot be looked up; use two queries";
                return Err(ApiError { code: DW_ERROR_BUSY, ..known.refuse(why) });
            }
            copy_out(known.info.name(), &known.read(store, entity.into())?, data, capacity, size)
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
            let (elements, count) =
                (OutPointer::new(elements, "elements")?, OutPointer::new(count, "count")?);
            let (column, buffer) = buffer_of(visit, term, row)?;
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
            let elements = OutPointer::new(elements, "elements")?;
            let (column, buffer) = buffer_of(visit, term, row)?;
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
