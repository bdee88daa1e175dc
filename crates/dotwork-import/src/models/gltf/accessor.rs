//! Reads typed arrays out of a file's buffers.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use dotwork_authoring::{SourceError, SourceErrorKind};
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::validation::{Checked::Valid, USize64};
use gltf::json::{Accessor, Index, Root, buffer};

use super::errors::{follow, invalid, within};

/// A limit on a count that the size of a file does not bound: some for nothing, and some more for
/// each byte of the file and its buffers.
struct Allowance {
    free: usize,
    per_byte: usize,
}

impl Allowance {
    fn for_size(&self, bytes: usize) -> usize {
        bytes.saturating_mul(self.per_byte).saturating_add(self.free)
    }
}

/// Data can be used many times over, so the numbers read are limited by the lower of these. The first
/// keeps a small file small in memory, and the second a large one.
const NUMBERS: [Allowance; 2] =
    [Allowance { free: 256 << 10, per_byte: 64 }, Allowance { free: 16 << 20, per_byte: 16 }];

/// An accessor with no buffer view is all zeros, and takes no bytes at all.
const ZEROS: Allowance = Allowance { free: 64 << 10, per_byte: 1 };

/// What each use of a mesh's primitive counts as.
pub(super) const COST_OF_A_PART: usize = 64;

pub(super) struct AccessorReader<'file> {
    root: &'file Root,
    buffers: Vec<BufferBytes<'file>>,
    numbers_left: Cell<usize>,
    zeros_left: Cell<usize>,
}

/// Where elements lie in a buffer view, and how they are stored.
struct AccessorLayout {
    view: Index<buffer::View>,
    offset: USize64,
    count: usize,
    component: ComponentType,
    width: usize,
}

fn size(number: USize64) -> usize {
    number.0.try_into().unwrap_or(usize::MAX)
}

/// Takes `count` from what is `left` of an allowance, or gives an error with this cause.
fn take(left: &Cell<usize>, count: usize, cause: &str) -> Result<(), SourceError> {
    let refuse = || {
        SourceError::new(SourceErrorKind::Limit, cause)
            .with_remedy("export the file again, or split it")
    };
    left.set(left.get().checked_sub(count).ok_or_else(refuse)?);
    Ok(())
}

impl<'file> AccessorReader<'file> {
    pub fn new(root: &'file Root, buffers: Vec<BufferBytes<'file>>, file_bytes: usize) -> Self {
        let mut seen = BTreeSet::new();
        let distinct = buffers.iter().filter(|buffer| seen.insert(Rc::as_ptr(buffer)));
        let bytes = file_bytes + distinct.map(|buffer| buffer.len()).sum::<usize>();
        let numbers = NUMBERS[0].for_size(bytes).min(NUMBERS[1].for_size(bytes));
        let zeros_left = Cell::new(ZEROS.for_size(bytes));
        Self { root, buffers, numbers_left: Cell::new(numbers), zeros_left }
    }

    pub fn spend(&self, numbers: usize) -> Result<(), SourceError> {
        take(&self.numbers_left, numbers, "the data expands past the limit for a file of this size")
    }

    /// All the bytes of a buffer view.
    pub fn view(&self, index: Index<buffer::View>) -> Result<&[u8], SourceError> {
        let view = follow(&self.root.buffer_views, index, "bufferViews")?;
        follow(&self.root.buffers, view.buffer, "buffers")?;
        self.buffers[view.buffer.value()]
            .get(size(view.byte_offset.unwrap_or_default())..)
            .and_then(|bytes| bytes.get(..size(view.byte_length)))
            .ok_or_else(past_the_end)
    }

    /// The number of components in each element.
    pub fn width(&self, index: Index<Accessor>) -> Result<usize, SourceError> {
        let accessor = follow(&self.root.accessors, index, "accessors")?;
        Ok(if let Valid(shape) = accessor.type_ { shape.multiplicity() } else { 0 })
    }

    /// Elements of `N` numbers, with normalized integers brought into -1..=1.
    pub fn floats<const N: usize>(
        &self,
        index: Index<Accessor>,
    ) -> Result<Vec<[f32; N]>, SourceError> {
        self.read(index, |number| Some(number as f32))
    }

    /// Elements of `N` whole numbers.
    pub fn integers<T: TryFrom<u32> + Copy + Default, const N: usize>(
        &self,
        index: Index<Accessor>,
    ) -> Result<Vec<[T; N]>, SourceError> {
        let whole = |number: f64| Some(number as u32).filter(|&it| f64::from(it) == number);
        self.read(index, |number| whole(number)?.try_into().ok())
    }

    fn read<T: Copy + Default, const N: usize>(
        &self,
        index: Index<Accessor>,
        convert: impl Fn(f64) -> Option<T>,
    ) -> Result<Vec<[T; N]>, SourceError> {
        let accessor = follow(&self.root.accessors, index, "accessors")?;
        let elements = match (accessor.component_type, self.width(index)? == N) {
            (Valid(GenericComponentType(component)), true) => {
                let element = |bytes: &[u8]| {
                    let mut element = [T::default(); N];
                    for (slot, bytes) in element.iter_mut().zip(bytes.chunks(component.size())) {
                        let number = convert(decode(bytes, component, accessor.normalized));
                        *slot = number.ok_or_else(|| invalid("a number cannot be an index"))?;
                    }
                    Ok(element)
                };
                self.elements(accessor, component, element)
            }
            _ => Err(invalid(format!("the elements are not {N} numbers each, as their use needs"))),
        };
        elements.map_err(|error| within(format_args!("accessors[{index}]"), &error))
    }

    fn elements<T: Copy + Default, const N: usize>(
        &self,
        accessor: &Accessor,
        component: ComponentType,
        element: impl Fn(&[u8]) -> Result<[T; N], SourceError>,
    ) -> Result<Vec<[T; N]>, SourceError> {
        let (count, offset) = (size(accessor.count), accessor.byte_offset.unwrap_or_default());
        let layout =
            |view, offset, count| AccessorLayout { view, offset, count, component, width: N };
        let stored = accessor.buffer_view.map(|view| self.slices(layout(view, offset, count)));
        let stored = stored.transpose()?;
        self.spend(count.saturating_mul(N))?;
        let mut elements = match stored {
            Some(slices) => slices.map(&element).collect::<Result<_, _>>()?,
            None => {
                let cause =
                    format!("{count} elements with no data pass the limit for a file of this size");
                take(&self.zeros_left, count * N, &cause)?;
                vec![[T::default(); N]; count]
            }
        };
        let Some(sparse) = &accessor.sparse else { return Ok(elements) };
        let (indices, values, count) = (&sparse.indices, &sparse.values, size(sparse.count));
        let (Valid(IndexComponentType(component)), true) =
            (indices.component_type, count <= elements.len())
        else {
            return Err(invalid("the sparse indices are too many or of no known type"));
        };
        let places = layout(indices.buffer_view, indices.byte_offset, count);
        let places = self.slices(AccessorLayout { component, width: 1, ..places })?;
        let values = self.slices(layout(values.buffer_view, values.byte_offset, count))?;
        for (place, value) in places.zip(values) {
            let slot = elements.get_mut(decode(place, component, false) as usize);
            *slot.ok_or_else(|| invalid("a sparse index is out of range"))? = element(value)?;
        }
        Ok(elements)
    }

    /// The bytes of each element.
    fn slices(&self, layout: AccessorLayout) -> Result<impl Iterator<Item = &[u8]>, SourceError> {
        let view = follow(&self.root.buffer_views, layout.view, "bufferViews")?;
        let length = layout.component.size() * layout.width;
        let stride = view.byte_stride.map_or(length, |stride| stride.0.max(length));
        let needed = match layout.count.checked_sub(1) {
            Some(gaps) => gaps.saturating_mul(stride).saturating_add(length),
            None => 0,
        };
        let bytes = self.view(layout.view)?.get(size(layout.offset)..);
        let bytes = bytes.and_then(|bytes| bytes.get(..needed)).ok_or_else(past_the_end)?;
        Ok(bytes.chunks(stride).map(move |element| &element[..length]))
    }
}

fn past_the_end() -> SourceError {
    invalid("the data runs past the end of its buffer")
}

/// One little-endian number. A double holds every kind exactly.
fn decode(bytes: &[u8], component: ComponentType, normalized: bool) -> f64 {
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
    let (number, largest): (f64, f64) = match component {
        ComponentType::F32 => return f32::from_bits(bits).into(),
        ComponentType::I8 => ((bits as i8).into(), i8::MAX.into()),
        ComponentType::I16 => ((bits as i16).into(), i16::MAX.into()),
        ComponentType::U8 => (bits.into(), u8::MAX.into()),
        ComponentType::U16 => (bits.into(), u16::MAX.into()),
        ComponentType::U32 => (bits.into(), u32::MAX.into()),
    };
    if normalized { (number / largest).max(-1.0) } else { number }
}

pub(super) type BufferBytes<'file> = Rc<Cow<'file, [u8]>>;
