//! Bundles: a component, or a tuple of bundles, that is added or removed in one move.
//!
//! A bundle is where typed code meets the untyped store. It tells the store its types once. From
//! then on the store hands it one block for each type, and the bundle writes its values there with
//! code that is compiled for those types.

#![allow(unsafe_code)]

use crate::{Block, Component, Store, TypeKey, Values};

/// A [`Component`], a tuple of up to 16 bundles, or a struct of bundles with `#[derive(Bundle)]`.
/// No type may appear twice.
///
/// ```
/// use dotwork::ecs::Bundle;
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// #[derive(Bundle)]
/// struct Monster { health: Health, place: LocalTransform }
///
/// let mut world = World::new();
/// let troll = world.spawn(Monster { health: Health(90), place: LocalTransform::default() });
/// assert_eq!(world.get::<Health>(troll).unwrap().0, 90);
/// ```
///
/// # Safety
///
/// Every method must visit the same types in the same order, and a bundle must consist of nothing
/// but those values. Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a tuple of components",
    label = "not a component",
    note = "add `#[derive(Component)]` to each type; shared and chunk components have their own \
            methods, such as `set_shared`"
)]
pub unsafe trait Bundle: sealed::Sealed + Send + Sync + Sized + 'static {
    /// A typed pointer to the first row of each type's column.
    #[doc(hidden)]
    type Columns: Copy;

    /// Visits the key of each type.
    #[doc(hidden)]
    fn types(visit: &mut impl FnMut(TypeKey));

    /// Calls `next` once for each type, to get that type's block.
    #[doc(hidden)]
    fn columns(next: &mut impl FnMut() -> Block) -> Self::Columns;

    /// Moves the values into `row`, dropping nothing. The row must be vacant in every column.
    #[doc(hidden)]
    unsafe fn write(self, columns: Self::Columns, row: usize);

    /// Gives the address of each component inside the bundle at `this`.
    #[doc(hidden)]
    unsafe fn addresses(this: *mut Self, visit: &mut impl FnMut(*mut u8));

    /// Moves each component into an untyped value of its own.
    #[doc(hidden)]
    fn split(this: Self, store: &mut Store, values: &mut Vec<Values>);
}

pub(crate) mod sealed {
    /// Keeps programs from implementing `Bundle` by hand. The derive reaches it through `__ecs`.
    pub trait Sealed {}
}

impl<T: Component> sealed::Sealed for T {}

#[diagnostic::do_not_recommend]
// SAFETY: each method visits `T` once.
unsafe impl<T: Component> Bundle for T {
    type Columns = *mut T;

    fn types(visit: &mut impl FnMut(TypeKey)) {
        visit(TypeKey::of::<T>());
    }

    #[inline(always)]
    fn columns(next: &mut impl FnMut() -> Block) -> *mut T {
        next().values()
    }

    #[inline(always)]
    unsafe fn write(self, column: *mut T, row: usize) {
        // SAFETY: the caller passes a column of `T` with room for `row`.
        unsafe { column.add(row).write(self) }
    }

    unsafe fn addresses(this: *mut Self, visit: &mut impl FnMut(*mut u8)) {
        visit(this.cast());
    }

    fn split(this: Self, store: &mut Store, values: &mut Vec<Values>) {
        let component = store.register::<T>();
        let value = Values::from_vec(store.info(component), vec![this]);
        values.push(value.expect("the id was found by this type (TYPES)"));
    }
}

macro_rules! tuple_bundle {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Bundle),*> sealed::Sealed for ($($part,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: each method visits the parts from left to right.
        unsafe impl<$($part: Bundle),*> Bundle for ($($part,)*) {
            type Columns = ($($part::Columns,)*);

            fn types(visit: &mut impl FnMut(TypeKey)) {
                $($part::types(visit);)*
            }

            #[inline(always)]
            fn columns(next: &mut impl FnMut() -> Block) -> Self::Columns {
                ($($part::columns(next),)*)
            }

            #[inline(always)]
            unsafe fn write(self, columns: Self::Columns, row: usize) {
                // SAFETY: each part gets its own columns.
                unsafe { $(self.$index.write(columns.$index, row);)* }
            }

            unsafe fn addresses(this: *mut Self, visit: &mut impl FnMut(*mut u8)) {
                // SAFETY: the caller passes a pointer to a whole tuple.
                unsafe { $($part::addresses(&raw mut (*this).$index, visit);)* }
            }

            fn split(this: Self, store: &mut Store, values: &mut Vec<Values>) {
                $($part::split(this.$index, store, values);)*
            }
        }
    };
}

crate::for_each_tuple!(tuple_bundle);

/// Calls a macro once for each tuple length from 0 to 16, with a name and an index per element.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_tuple {
    ($callback:ident) => {
        $crate::for_each_tuple!($callback [] T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7
            T8 8 T9 9 T10 10 T11 11 T12 12 T13 13 T14 14 T15 15);
    };
    ($callback:ident [$($done:tt)*]) => { $callback!($($done)*); };
    ($callback:ident [$($done:tt)*] $part:ident $index:tt $($rest:tt)*) => {
        $callback!($($done)*);
        $crate::for_each_tuple!($callback [$($done)* $part $index] $($rest)*);
    };
}
