//! [`Data`] for the standard library's types, glam's and our own.

#![allow(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use glam::{
    Affine3A, IVec2, IVec3, Mat3, Mat3A, Mat4, Quat, UVec2, UVec3, Vec2, Vec3, Vec3A, Vec4,
};

use super::{Data, DataError, Decoder, Encoded, Encoder, Field, NominalLayout, Plain, Shape};
use crate::{Buffer, BufferElement, Entity, OrderedMap, OrderedSet};

type MapEntity<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// For a type whose encoding is its fields in memory order.
const fn plain_if_pod<T: bytemuck::Pod>() -> Option<Plain<T>> {
    // SAFETY: `Pod` rules out padding and invalid bit patterns; the callers vouch for the order.
    unsafe { Plain::when(true) }
}

macro_rules! numbers {
    ($($number:ty => $shape:ident),*) => {$(
        impl Data for $number {
            const PLAIN: Option<Plain<Self>> = plain_if_pod();

            fn shape() -> Shape {
                Shape::$shape
            }

            #[inline]
            fn encode(&self, output: &mut Encoder) {
                output.write_bytes(&self.to_le_bytes());
            }

            #[inline]
            fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                input.read_array().map(Self::from_le_bytes)
            }
        }
    )*};
}

numbers!(u8 => U8, u16 => U16, u32 => U32, u64 => U64, f32 => F32);
numbers!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, f64 => F64);

/// A type that is stored as another, of which only some values are valid.
macro_rules! stored_as {
    ($type:ty as $stored:ty, $to:expr, $from:expr $(, $layout:expr)?) => {
        impl Data for $type {
            $(fn nominal_layout() -> NominalLayout {
                $layout
            })?

            fn shape() -> Shape {
                <$stored>::shape()
            }

            #[inline]
            fn encode(&self, output: &mut Encoder) {
                let to: fn(&Self) -> $stored = $to;
                to(self).encode(output);
            }

            #[inline]
            fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                let (stored, from): ($stored, fn(&$stored) -> Option<Self>) =
                    (input.read()?, $from);
                from(&stored).ok_or_else(|| {
                    DataError::new(format!("{stored:?} is not a valid `{}`", stringify!($type)))
                })
            }
        }
    };
}

stored_as!(usize as u64, |&size| size as u64, |&size| size.try_into().ok());
stored_as!(isize as i64, |&size| size as i64, |&size| size.try_into().ok());
stored_as!(
    char as u32,
    |&letter| letter.into(),
    |&code| char::from_u32(code),
    NominalLayout::new(4, 4).with_niche(0xFFEF_0000, 4)
);
stored_as!(
    u128 as [u64; 2],
    |&n| [n as u64, (n >> 64) as u64],
    |&[low, high]| { Some(u128::from(high) << 64 | u128::from(low)) },
    NominalLayout::new(16, 16)
);
stored_as!(
    Duration as (u64, u32),
    |time| (time.as_secs(), time.subsec_nanos()),
    |&(s, ns)| { (ns < 1_000_000_000).then(|| Duration::new(s, ns)) },
    NominalLayout::new(16, 8).with_niche((1 << 32) - 1_000_000_000, 4)
);
stored_as!(
    Vec3A as Vec3,
    |&vector| vector.into(),
    |&vector| Some(vector.into()),
    NominalLayout::new(16, 16)
);
stored_as!(
    Mat3A as Mat3,
    |&matrix| matrix.into(),
    |&matrix| Some(matrix.into()),
    NominalLayout::new(48, 16)
);

impl Data for bool {
    fn shape() -> Shape {
        Shape::Bool
    }

    #[inline]
    fn encode(&self, output: &mut Encoder) {
        u8::from(*self).encode(output);
    }

    #[inline]
    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        match input.read::<u8>()? {
            byte @ (0 | 1) => Ok(byte == 1),
            byte => Err(DataError::new(format!("a boolean is 0 or 1, not {byte}"))),
        }
    }
}

impl Data for Entity {
    const HAS_ENTITIES: bool = true;
    // SAFETY: `Entity` is `repr(C)`: the index and then the generation, any `u32` each.
    const PLAIN: Option<Plain<Self>> = unsafe { Plain::when(true) };

    fn shape() -> Shape {
        Shape::Entity
    }

    #[inline]
    fn encode(&self, output: &mut Encoder) {
        self.to_bits().encode(output);
    }

    #[inline]
    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read().map(Self::from_bits)
    }

    #[inline]
    fn map_entities(&mut self, map: MapEntity<'_>) {
        *self = map(*self);
    }
}

macro_rules! texts {
    ($($text:ty: $layout:ident),*) => {$(
        impl Data for $text {
            fn nominal_layout() -> NominalLayout {
                NominalLayout::$layout
            }

            fn shape() -> Shape {
                Shape::String
            }

            fn encode(&self, output: &mut Encoder) {
                output.write_str(self);
            }

            fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                input.read_str().map(Self::from)
            }
        }
    )*};
}

texts!(String: VECTOR, Box<str>: SLICE, Arc<str>: SLICE);

/// A glam type, stored as a struct of its public fields. Its alignment is given, because the real
/// one depends on glam's features.
macro_rules! glam_structs {
    ($($type:ident { $($field:ident),* }: $plain:expr, $align:literal;)*) => {$(
        impl Data for $type {
            const PLAIN: Option<Plain<Self>> = $plain;

            fn nominal_layout() -> NominalLayout {
                NominalLayout::new(size_of::<Self>() as u64, $align)
            }

            fn shape() -> Shape {
                fn field<T: Data>(name: &str, _: T) -> Field {
                    Field::of::<T>(name)
                }
                Shape::Struct(vec![$(
                    field(stringify!($field), Self::default().$field)
                        .with_default(|| Some(Encoded::of(&Self::default().$field)))
                ),*])
            }

            #[inline]
            fn encode(&self, output: &mut Encoder) {
                if const { Self::PLAIN.is_some() } {
                    return output.write_all(std::slice::from_ref(self));
                }
                $(self.$field.encode(output);)*
            }

            #[inline]
            fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                let mut value = Self::default();
                $(value.$field = input.read_field(stringify!($field))?;)*
                Ok(value)
            }
        }
    )*};
}

glam_structs!(
    Vec2 { x, y }: plain_if_pod(), 4;
    Vec3 { x, y, z }: plain_if_pod(), 4;
    Vec4 { x, y, z, w }: plain_if_pod(), 16;
    Quat { x, y, z, w }: plain_if_pod(), 16;
    Mat3 { x_axis, y_axis, z_axis }: plain_if_pod(), 4;
    Mat4 { x_axis, y_axis, z_axis, w_axis }: plain_if_pod(), 16;
    Affine3A { matrix3, translation }: None, 16;
    IVec2 { x, y }: plain_if_pod(), 4;
    IVec3 { x, y, z }: plain_if_pod(), 4;
    UVec2 { x, y }: plain_if_pod(), 4;
    UVec3 { x, y, z }: plain_if_pod(), 4;
);

impl<T: Data, const N: usize> Data for [T; N] {
    const HAS_ENTITIES: bool = T::HAS_ENTITIES;
    const SKIPS_FIELDS: bool = T::SKIPS_FIELDS;
    // SAFETY: an array is its elements in order, with nothing between them.
    const PLAIN: Option<Plain<Self>> = unsafe { Plain::when(T::PLAIN.is_some()) };

    fn shape() -> Shape {
        Shape::Array(Box::new(T::shape()), const { N as u32 })
    }

    fn nominal_layout() -> NominalLayout {
        T::nominal_layout().repeated(N)
    }

    #[inline]
    fn encode(&self, output: &mut Encoder) {
        if N == 0 { ().encode(output) } else { output.write_all(self) }
    }

    #[inline]
    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        if N == 0 {
            input.read_unit()?;
        }
        let mut slots = [const { None }; N];
        for (index, slot) in slots.iter_mut().enumerate() {
            *slot = Some(input.read::<T>().map_err(|error| error.in_field(index))?);
        }
        Ok(slots.map(|slot| slot.expect("the loop filled every slot")))
    }

    fn map_entities(&mut self, map: MapEntity<'_>) {
        map_each(self, map);
    }
}

fn map_each<'a, T: Data>(values: impl IntoIterator<Item = &'a mut T>, map: MapEntity<'_>) {
    if T::HAS_ENTITIES {
        values.into_iter().for_each(|value| value.map_entities(map));
    }
}

/// A list that dereferences to a slice.
macro_rules! lists {
    ($($list:ty $(where $bound:path)? => $layout:expr;)*) => {$(
        impl<T: Data $(+ $bound)?> Data for $list {
            const HAS_ENTITIES: bool = T::HAS_ENTITIES;
            const SKIPS_FIELDS: bool = T::SKIPS_FIELDS;

            fn shape() -> Shape {
                Shape::List(Box::new(T::shape()))
            }

            fn nominal_layout() -> NominalLayout {
                $layout
            }

            fn encode(&self, output: &mut Encoder) {
                output.write_len(self.len());
                output.write_all(self);
            }

            fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                let len = input.read_len()?;
                input.read_all::<T>(len).map(Self::from)
            }

            fn map_entities(&mut self, map: MapEntity<'_>) {
                map_each(self.iter_mut(), map);
            }
        }
    )*};
}

lists! {
    Vec<T> => NominalLayout::VECTOR;
    Box<[T]> => NominalLayout::SLICE;
    Buffer<T> where BufferElement => T::nominal_layout().in_buffer(Self::INLINE_CAPACITY);
}

/// A collection with an order of its own, stored as a list of `$item`.
macro_rules! collections {
    ($(<$($param:ident $(: $bound:ident)?),*> $type:ty => $item:ty, $layout:expr,
       |$output:ident, $entry:pat_param| $encode:expr;)*) => {$(
        impl<$($param: Data $(+ $bound)?),*> Data for $type {
            const HAS_ENTITIES: bool = <$item>::HAS_ENTITIES;
            const SKIPS_FIELDS: bool = <$item>::SKIPS_FIELDS;

            fn shape() -> Shape {
                <Vec<$item>>::shape()
            }

            fn nominal_layout() -> NominalLayout {
                $layout
            }

            fn encode(&self, $output: &mut Encoder) {
                $output.write_len(self.len());
                for $entry in self {
                    $encode;
                }
            }

            fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                input.read::<Vec<$item>>().map(Self::from_iter)
            }

            fn map_entities(&mut self, map: MapEntity<'_>) {
                if Self::HAS_ENTITIES {
                    let mut items: Vec<$item> = std::mem::take(self).into_iter().collect();
                    items.map_entities(map);
                    *self = Self::from_iter(items);
                }
            }
        }
    )*};
}

collections! {
    <T> VecDeque<T> => T, <(Vec<T>, usize)>::nominal_layout(),
        |output, value| output.write(value);
    <T: Ord> BTreeSet<T> => T, NominalLayout::new(24, 8), |output, value| output.write(value);
    <K: Ord, V> BTreeMap<K, V> => (K, V), NominalLayout::new(24, 8), |output, (key, value)| {
        output.write(key);
        output.write(value)
    };
    // These are stored exactly as the standard ones are, so either can take the other's place.
    <T: Ord> OrderedSet<T> => T, NominalLayout::new(24, 8), |output, value| output.write(value);
    <K: Ord, V> OrderedMap<K, V> => (K, V), NominalLayout::new(24, 8), |output, (key, value)| {
        output.write(key);
        output.write(value)
    };
}

impl<T: Data> Data for Option<T> {
    const HAS_ENTITIES: bool = T::HAS_ENTITIES;
    const SKIPS_FIELDS: bool = T::SKIPS_FIELDS;

    fn shape() -> Shape {
        Shape::Option(Box::new(T::shape()))
    }

    fn nominal_layout() -> NominalLayout {
        NominalLayout::of_enum(&[&[], &[T::nominal_layout()]])
    }

    #[inline]
    fn encode(&self, output: &mut Encoder) {
        self.is_some().encode(output);
        output.write_all(self.as_slice());
    }

    #[inline]
    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read::<bool>()?.then(|| input.read()).transpose()
    }

    fn map_entities(&mut self, map: MapEntity<'_>) {
        map_each(self, map);
    }
}

impl<T: Data> Data for Box<T> {
    const HAS_ENTITIES: bool = T::HAS_ENTITIES;
    const SKIPS_FIELDS: bool = T::SKIPS_FIELDS;

    fn shape() -> Shape {
        T::shape()
    }

    fn nominal_layout() -> NominalLayout {
        NominalLayout::POINTER
    }

    fn encode(&self, output: &mut Encoder) {
        T::encode(self, output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read().map(Self::new)
    }

    fn map_entities(&mut self, map: MapEntity<'_>) {
        T::map_entities(self, map);
    }
}

impl<T: ?Sized + 'static> Data for PhantomData<T> {
    fn shape() -> Shape {
        <()>::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        ().encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read_unit().map(|()| Self)
    }
}

macro_rules! tuple_data {
    () => {
        impl Data for () {
            fn shape() -> Shape {
                Shape::Struct(Vec::new())
            }

            #[inline]
            fn encode(&self, output: &mut Encoder) {
                0u8.encode(output);
            }

            #[inline]
            fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                input.read_unit()
            }
        }
    };
    ($($part:ident $index:tt)+) => {
        impl<$($part: Data),+> Data for ($($part,)+) {
            const HAS_ENTITIES: bool = $($part::HAS_ENTITIES)|+;
            const SKIPS_FIELDS: bool = $($part::SKIPS_FIELDS)|+;

            fn shape() -> Shape {
                Shape::Struct(vec![$(Field::of::<$part>(stringify!($index))),+])
            }

            fn nominal_layout() -> NominalLayout {
                NominalLayout::of_struct(&[$($part::nominal_layout()),+])
            }

            #[inline]
            fn encode(&self, output: &mut Encoder) {
                $(self.$index.encode(output);)+
            }

            #[inline]
            fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                Ok(($(input.read_field::<$part>(stringify!($index))?,)+))
            }

            fn map_entities(&mut self, map: MapEntity<'_>) {
                $(self.$index.map_entities(map);)+
            }
        }
    };
}

crate::for_each_tuple!(tuple_data [] T0 0 T1 1 T2 2 T3 3 T4 4 T5 5);
