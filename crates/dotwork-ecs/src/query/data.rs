//! The data of a query as users write it, such as `(&mut Position, &Velocity)`.
//!
//! Each term has two halves. Its [`Fetch`] does the unsafe work of making references, and cannot be
//! named outside this crate. Its [`QueryData`] only rearranges what the fetch gives, as into the
//! fields of a struct. So that trait is safe to implement, and its derive needs no `unsafe`.

use dotwork_storage::{ChunkComponent, Component, Enableable, Entity, SharedComponent};

use super::compound::Optional;
use super::derived::{HintedMut, WriteHinted};
use super::fetch::{
    Fetch, Read, ReadBit, ReadChunk, ReadEntity, ReadOnlyFetch, ReadShared, Write, WriteBit,
    WriteChunk,
};
use super::tracked::{Mut, WriteTracked};
use super::views::{ChunkMut, ChunkRef, Enabled, EnabledMut, Shared};
#[cfg(doc)]
use super::views::{EnableBits, EnableBitsMut};

/// What a query gives for each entity.
///
/// | Term | Matches | As slices |
/// |---|---|---|
/// | `&T`, `&mut T` | `T` present and enabled | `&[T]`, `&mut [T]` |
/// | [`Mut<T>`] | as `&mut T`, for a tracked type | [`MutSlice<T>`](crate::MutSlice) |
/// | [`Entity`] | everything | `&[Entity]` |
/// | [`Enabled<T>`], [`EnabledMut<T>`] | `T` present | [`EnableBits`], [`EnableBitsMut`] |
/// | [`Shared<T>`] | `T` present | `&T` |
/// | [`ChunkRef<T>`], [`ChunkMut<T>`] | `T` present | `&T`, `&mut T` |
/// | `Option<term>` | everything; `Some` where present, enabled or not | `Option<slices>` |
/// | a tuple of up to 16 terms | all of them | a tuple |
///
/// `#[derive(QueryData)]` makes a struct of terms into one. Its slice form is a struct with the
/// same fields, whose name ends in `Slices`.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// #[derive(Component)]
/// struct Armor(u32);
///
/// #[derive(QueryData)]
/// struct Target<'a> {
///     health: &'a mut Health,
///     armor: Option<&'a Armor>,
/// }
///
/// let mut world = World::new();
/// let knight = world.spawn((Health(20), Armor(3)));
/// world.query::<Target>().for_each(|it| it.health.0 -= 5 - it.armor.map_or(0, |armor| armor.0));
/// assert_eq!(world.get::<Health>(knight).unwrap().0, 18);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can give",
    label = "not a query term",
    note = "write `&T` or `&mut T` for a component, or `Entity`, `Option<..>`, `Enabled<T>`, \
            `Shared<T>` or a tuple of those; filters such as `With<T>` go in the second parameter"
)]
pub trait QueryData {
    /// The unsafe half of the term.
    #[doc(hidden)]
    type Fetch: Fetch;

    /// The same terms with `'static` for each lifetime. `&Health` in a signature has an elided
    /// lifetime, so a system's state or a job, which must be `'static`, names this type instead.
    #[doc(hidden)]
    type Static: 'static
        + for<'a> QueryData<
            Fetch = Self::Fetch,
            Item<'a> = Self::Item<'a>,
            Slices<'a> = Self::Slices<'a>,
        >;

    /// What one entity gives: the term itself, borrowed for `'a`.
    type Item<'a>;

    /// What a run of consecutive entities gives.
    type Slices<'a>;

    #[doc(hidden)]
    fn item<'a>(raw: RawItem<'a, Self>) -> Self::Item<'a>;

    #[doc(hidden)]
    fn slices<'a>(raw: RawSlices<'a, Self>) -> Self::Slices<'a>;
}

/// What the fetch of `D` gives for one entity. The derive names it.
#[doc(hidden)]
pub type RawItem<'a, D> = <<D as QueryData>::Fetch as Fetch>::Item<'a>;

/// What the fetch of `D` gives for a run of entities.
#[doc(hidden)]
pub type RawSlices<'a, D> = <<D as QueryData>::Fetch as Fetch>::Slices<'a>;

/// Query data that writes nothing. Such a query can give many items at once through `&self`, and
/// can be shared by the threads of a parallel job.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can write, so use the method that ends in `_mut`"
)]
pub trait ReadOnlyData: QueryData<Fetch: ReadOnlyFetch> {}

#[diagnostic::do_not_recommend]
impl<D: QueryData<Fetch: ReadOnlyFetch>> ReadOnlyData for D {}

/// Implements `QueryData` for each built-in term, given its spelling with `'static` and its fetch.
/// The items of these terms are just what the fetch gives.
macro_rules! terms {
    ($([$($generics:tt)*] $term:ty, $static:ty => $fetch:ty;)*) => {$(
        impl<$($generics)*> QueryData for $term {
            type Fetch = $fetch;
            type Static = $static;
            type Item<'a> = <$fetch as Fetch>::Item<'a>;
            type Slices<'a> = <$fetch as Fetch>::Slices<'a>;

            #[inline(always)]
            fn item<'a>(raw: RawItem<'a, Self>) -> Self::Item<'a> {
                raw
            }

            #[inline(always)]
            fn slices<'a>(raw: RawSlices<'a, Self>) -> Self::Slices<'a> {
                raw
            }
        }
    )*};
}

terms! {
    [] Entity, Entity => ReadEntity;
    [T: Component] &T, &'static T => Read<T>;
    [T: Component] &mut T, &'static mut T => Write<T>;
    [T: Component] Mut<'_, T>, Mut<'static, T> => WriteTracked<T>;
    [T: Component] HintedMut<T>, HintedMut<T> => WriteHinted<T>;
    [T: Enableable] Enabled<T>, Enabled<T> => ReadBit<T>;
    [T: Enableable] EnabledMut<'_, T>, EnabledMut<'static, T> => WriteBit<T>;
    [T: SharedComponent] Shared<'_, T>, Shared<'static, T> => ReadShared<T>;
    [T: ChunkComponent] ChunkRef<'_, T>, ChunkRef<'static, T> => ReadChunk<T>;
    [T: ChunkComponent] ChunkMut<'_, T>, ChunkMut<'static, T> => WriteChunk<T>;
}

impl<D: QueryData> QueryData for Option<D> {
    type Fetch = Optional<D::Fetch>;
    type Static = Option<D::Static>;
    type Item<'a> = Option<D::Item<'a>>;
    type Slices<'a> = Option<D::Slices<'a>>;

    #[inline(always)]
    fn item<'a>(raw: RawItem<'a, Self>) -> Self::Item<'a> {
        Some(D::item(raw?))
    }

    #[inline(always)]
    fn slices<'a>(raw: RawSlices<'a, Self>) -> Self::Slices<'a> {
        Some(D::slices(raw?))
    }
}

macro_rules! tuple_data {
    ($($part:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($part: QueryData),*> QueryData for ($($part,)*) {
            type Fetch = ($($part::Fetch,)*);
            type Static = ($($part::Static,)*);
            type Item<'a> = ($($part::Item<'a>,)*);
            type Slices<'a> = ($($part::Slices<'a>,)*);

            #[inline(always)]
            fn item<'a>(raw: RawItem<'a, Self>) -> Self::Item<'a> {
                ($($part::item(raw.$index),)*)
            }

            #[inline(always)]
            fn slices<'a>(raw: RawSlices<'a, Self>) -> Self::Slices<'a> {
                ($($part::slices(raw.$index),)*)
            }
        }
    };
}

dotwork_storage::for_each_tuple!(tuple_data);
