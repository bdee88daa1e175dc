//! Buffers whose element is defined while the program runs.
//!
//! Each value of such a type is a [`RuntimeBuffer`] (TYPES). Its encoding is a list of its
//! element's, like a [`Buffer`](crate::Buffer)'s, so files and the hash cannot tell the two apart.
//!
//! The element's operations work byte by byte and need no alignment, and are given only as many
//! elements as the bytes hold. So nothing breaks if a program swaps buffers of two types.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::sync::Arc;
use std::{fmt, slice};

use super::info::TypeOrigin;
use super::ops::{self, MapEntity, ValueOps};
use super::{Role, TypeInfo, Values};
use crate::{DataError, Decoder, Encoder, Error, Shape};

/// How many elements are read at a time, so that a false length cannot reserve much memory.
const DECODE_STEP: usize = 256;

/// The size of a [`RuntimeBuffer`] on a 64-bit target. Chunks are cut by it on every target.
const NOMINAL_SIZE: u64 = 48;

/// One entity's list, for a type defined with
/// [`RuntimeComponent::buffer`](crate::RuntimeComponent::buffer). The elements are on the heap,
/// aligned as their layout asks.
pub struct RuntimeBuffer {
    memory: Vec<u8>,
    /// The first aligned byte of `memory`, which is never grown in place.
    start: usize,
    element: Layout,
}

impl RuntimeBuffer {
    fn new(element: Layout) -> Self {
        Self { memory: Vec::new(), start: 0, element }
    }

    /// How many elements there are.
    pub fn len(&self) -> usize {
        self.as_bytes().len() / self.element.size()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.as_bytes().is_empty()
    }

    /// The elements.
    pub fn as_bytes(&self) -> &[u8] {
        &self.memory[self.start..]
    }

    /// The elements, for writing.
    pub fn as_bytes_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.start..]
    }

    /// Truncates to `len` elements, or grows to that with zeroed ones.
    pub fn resize(&mut self, len: usize) {
        let bytes = len.checked_mul(self.element.size()).expect("the buffer exceeds memory");
        self.reserve_total(bytes);
        self.memory.resize(self.start + bytes, 0);
    }

    /// Adds elements at the end. Panics unless `bytes` is a whole number of them.
    #[track_caller]
    pub fn extend_from_bytes(&mut self, bytes: &[u8]) {
        let (given, size) = (bytes.len(), self.element.size());
        assert!(given.is_multiple_of(size), "{given} bytes are not whole elements of {size}");
        self.reserve_total(self.as_bytes().len() + given);
        self.memory.extend_from_slice(bytes);
    }

    fn reserve_total(&mut self, bytes: usize) {
        let room = self.memory.capacity() - self.start;
        if bytes > room {
            let slack = self.element.align() - 1;
            let mut memory = Vec::<u8>::with_capacity(bytes.max(room * 2).saturating_add(slack));
            let start = memory.as_ptr().addr().wrapping_neg() & slack;
            memory.resize(start, 0);
            memory.extend_from_slice(self.as_bytes());
            (self.memory, self.start) = (memory, start);
        }
    }
}

impl Clone for RuntimeBuffer {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.element);
        copy.extend_from_bytes(self.as_bytes());
        copy
    }
}

impl fmt::Debug for RuntimeBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RuntimeBuffer({} of {} bytes)", self.len(), self.element.size())
    }
}

/// A buffer's element: a run-time type that is not empty.
#[derive(Clone)]
pub(super) struct RuntimeElement(Arc<TypeInfo>);

impl PartialEq for RuntimeElement {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_same_type(&other.0)
    }
}

impl TypeInfo {
    /// The buffer of this run-time type, under its name and with its options.
    pub(super) fn into_buffer(self) -> Result<Self, Error> {
        if self.role != Role::PerEntity {
            return Err(self.bad_type("is a buffer, so it must be per-entity"));
        }
        if self.layout.size() == 0 {
            return Err(self.bad_type("is a buffer, so its element must take at least one byte"));
        }
        let ops = ValueOps {
            drop: Some(ops::drop::<RuntimeBuffer>),
            clone: Some(ops::clone::<RuntimeBuffer>),
            is_copy: false,
            default: Some(write_empty),
            encode: Some(encode),
            decode: Some(decode),
            map_entities: self.has_entities().then_some(map_entities),
        };
        let shape = Some(Shape::List(Box::new(self.require_shape()?.clone())));
        let (name, enableable, cleanup) = (self.name.clone(), self.enableable, self.cleanup);
        let tracked = self.tracked;
        let origin = TypeOrigin::RuntimeBuffer(RuntimeElement(Arc::new(self)));
        let base = Self::new(name, origin, Layout::new::<RuntimeBuffer>());
        Ok(Self { enableable, tracked, cleanup, shape, ops, nominal_size: NOMINAL_SIZE, ..base })
    }

    /// The layout of one element, if this is a buffer defined at run time. Its values are then
    /// [`RuntimeBuffer`]s.
    pub fn runtime_element(&self) -> Option<Layout> {
        match &self.origin {
            TypeOrigin::RuntimeBuffer(element) => Some(element.0.layout),
            _ => None,
        }
    }

    pub(crate) fn require_runtime_element(&self) -> Result<Layout, Error> {
        self.runtime_element().ok_or_else(|| self.bad_type("is not a buffer defined at run time"))
    }
}

impl Values {
    /// One buffer of a run-time type, from the bytes of its elements.
    pub fn from_elements(info: &Arc<TypeInfo>, bytes: &[u8]) -> Result<Self, Error> {
        let element = info.require_runtime_element()?;
        let (given, size) = (bytes.len(), element.size());
        if !given.is_multiple_of(size) {
            return Err(info.bad_type(format!("takes a multiple of {size} bytes, not {given}")));
        }
        let mut buffer = RuntimeBuffer::new(element);
        buffer.extend_from_bytes(bytes);
        // SAFETY: the type's values are `RuntimeBuffer`s (TYPES), and this fills the one row.
        unsafe {
            Self::filled(info, 1, |target| {
                target.cast::<RuntimeBuffer>().write(buffer);
                Ok(())
            })
        }
    }

    /// The values, if they are buffers of a run-time type.
    pub fn as_runtime_buffers(&self) -> Option<&[RuntimeBuffer]> {
        self.info().runtime_element()?;
        // SAFETY: VALUES, and the type's values are `RuntimeBuffer`s (TYPES).
        Some(unsafe { slice::from_raw_parts(self.address(0).cast(), self.count()) })
    }
}

fn element_of(info: &TypeInfo) -> &TypeInfo {
    let TypeOrigin::RuntimeBuffer(element) = &info.origin else {
        unreachable!("only a run-time buffer has these operations");
    };
    &element.0
}

unsafe fn write_empty(info: &TypeInfo, target: *mut u8) {
    // SAFETY: the contract of `ops`, and TYPES.
    unsafe { target.cast::<RuntimeBuffer>().write(RuntimeBuffer::new(element_of(info).layout)) }
}

unsafe fn encode(info: &TypeInfo, first: *const u8, count: usize, output: &mut Encoder) {
    let element = element_of(info);
    let encode = element.ops.encode.expect("a run-time type has a schema");
    // SAFETY: the contract of `ops`, and TYPES.
    for buffer in unsafe { slice::from_raw_parts(first.cast::<RuntimeBuffer>(), count) } {
        let len = buffer.as_bytes().len() / element.layout.size();
        output.write_len(len);
        // SAFETY: the bytes hold `len` elements (BYTES).
        unsafe { encode(element, buffer.as_bytes().as_ptr(), len, output) };
    }
}

unsafe fn decode(
    info: &TypeInfo,
    input: &mut Decoder<'_>,
    target: *mut u8,
    count: usize,
) -> Result<(), DataError> {
    let element = element_of(info);
    let decode = element.ops.decode.expect("a run-time type has a schema");
    let read = |_| {
        let (len, mut buffer) = (input.read_len()?, RuntimeBuffer::new(element.layout));
        for done in (0..len).step_by(DECODE_STEP) {
            let step = DECODE_STEP.min(len - done);
            buffer.resize(done + step);
            let added = &mut buffer.as_bytes_mut()[done * element.layout.size()..];
            // SAFETY: `added` has room for `step` elements, which stay initialized (BYTES).
            unsafe { decode(element, input, added.as_mut_ptr(), step) }?;
        }
        Ok(buffer)
    };
    // SAFETY: the contract of `ops`, and TYPES.
    unsafe { ops::fill(target, count, read) }
}

unsafe fn map_entities(info: &TypeInfo, first: *mut u8, count: usize, map: MapEntity<'_>) {
    let element = element_of(info);
    let map_elements = element.ops.map_entities.expect("a buffer has its element's entities");
    // SAFETY: the contract of `ops`, and TYPES.
    for buffer in unsafe { slice::from_raw_parts_mut(first.cast::<RuntimeBuffer>(), count) } {
        let bytes = buffer.as_bytes_mut();
        let len = bytes.len() / element.layout.size();
        // SAFETY: the bytes hold `len` elements (BYTES), and are borrowed exclusively.
        unsafe { map_elements(element, bytes.as_mut_ptr(), len, map) };
    }
}
