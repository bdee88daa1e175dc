//! Filters: the terms that choose entities and give nothing.

use std::marker::PhantomData;

use dotwork_storage::Store;

use super::terms::{Match, Terms};
use crate::TypeList;

/// Narrows a query: one of the filters below, or a tuple of up to 16 that must all hold.
///
/// | Filter | Passes an entity whose `T` is |
/// |---|---|
/// | [`With<T>`] | present and enabled |
/// | [`Without<T>`] | absent or disabled |
/// | [`WithDisabled<T>`] | present and disabled |
/// | [`WithPresent<T>`] | present, enabled or not |
/// | [`WithAbsent<T>`] | absent |
/// | [`WithAny<(A, B)>`](WithAny) | present and enabled, for at least one of the types |
///
/// Each `T` may be a tuple. See also [`Changed`], [`Added`](crate::Added),
/// [`Written`](crate::Written), [`Reordered`], [`IncludePrefabs`] and [`IncludeDisabled`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    label = "not a filter",
    note = "write `With<T>`, `Without<T>`, `Changed<T>` or a tuple of those; data such as `&T` \
            goes in the first parameter, in one tuple"
)]
pub trait QueryFilter: sealed::Filter + 'static {}

pub(crate) mod sealed {
    pub trait Filter {
        /// Whether it has no terms.
        const PASSES_ALL: bool = false;

        fn register(store: &mut super::Store, terms: &mut super::Terms);
    }
}

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident $(<$list:ident>)? |$store:pat_param, $terms:ident| $add:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name $(<$list>)? (PhantomData<fn() -> ($($list,)?)>);

        impl$(<$list: TypeList>)? QueryFilter for $name $(<$list>)? {}

        impl$(<$list: TypeList>)? sealed::Filter for $name $(<$list>)? {
            fn register($store: &mut Store, $terms: &mut Terms) {
                $add
            }
        }
    )*};
}

fn demand<L: TypeList>(store: &mut Store, terms: &mut Terms, mode: Match) {
    terms.filters.extend(store.register_list::<L>().into_iter().map(|component| (component, mode)));
}

filters! {
    /// Each type is present and enabled. Unity calls it `WithAll`.
    With<L> |store, terms| demand::<L>(store, terms, Match::All);

    /// Each type is absent or disabled. Unity calls it `WithNone`.
    Without<L> |store, terms| demand::<L>(store, terms, Match::None);

    /// Each type is present and disabled. The query's data may then read or write it.
    WithDisabled<L> |store, terms| demand::<L>(store, terms, Match::Disabled);

    /// Each type is present. The query's data then gives it whether it is enabled or not.
    WithPresent<L> |store, terms| demand::<L>(store, terms, Match::Present);

    /// No type is in the entity's archetype.
    WithAbsent<L> |store, terms| demand::<L>(store, terms, Match::Absent);

    /// At least one type is present and enabled.
    WithAny<L> |store, terms| terms.any.push(store.register_list::<L>());

    /// Passes the spans of 128 rows in which one of the types was open to writing, or to which an
    /// entity came, since the system last ran. A system never sees its own writes, and on its first
    /// run sees everything.
    ///
    /// A query's change and order filters combine by "or", so only one of the types must be present.
    Changed<L> |store, terms| terms.changed.extend(store.register_list::<L>());

    /// Passes the spans that entities entered or left since the system last ran. Unity calls it an
    /// order version filter.
    Reordered |_, terms| terms.reordered = true;

    /// Also matches entities that have [`Prefab`](crate::Prefab). Naming that type does so too.
    IncludePrefabs |_, terms| terms.include_prefabs = true;

    /// Also matches entities that have [`Disabled`](crate::Disabled). Naming that type does so too.
    IncludeDisabled |_, terms| terms.include_disabled = true;
}

macro_rules! tuple_filter {
    ($($part:ident $index:tt)*) => {
        impl<$($part: QueryFilter),*> QueryFilter for ($($part,)*) {}

        impl<$($part: QueryFilter),*> sealed::Filter for ($($part,)*) {
            const PASSES_ALL: bool = true $(&& $part::PASSES_ALL)*;

            #[allow(unused_variables)]
            fn register(store: &mut Store, terms: &mut Terms) {
                $($part::register(store, terms);)*
            }
        }
    };
}

dotwork_storage::for_each_tuple!(tuple_filter);
