//! Filters: the terms of a query that choose entities and give no data. A filter is only a type.
//! All that it does is add to the query's [`Terms`], from which `plan` makes the tests.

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
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Enemy;
///
/// #[derive(Component)]
/// struct Flying;
///
/// let mut world = World::new();
/// let (orc, _bat) = (world.spawn(Enemy), world.spawn((Enemy, Flying)));
/// let on_the_ground = world.query_filtered::<Entity, (With<Enemy>, Without<Flying>)>();
/// assert_eq!(on_the_ground.entities(), [orc]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    label = "not a filter",
    note = "write `With<T>`, `Without<T>`, `Changed<T>` or a tuple of those; data such as `&T` \
            goes in the first parameter, in one tuple"
)]
pub trait QueryFilter: sealed::Filter + 'static {}

pub(crate) mod sealed {
    /// The half of a filter that users cannot name, and so cannot implement.
    pub trait Filter {
        /// Whether the filter is empty, so that a lookup need not test it.
        const PASSES_ALL: bool = false;

        fn register(store: &mut super::Store, terms: &mut super::Terms);
    }
}

/// Declares each filter's type, with the code that adds its terms.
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

fn require_each<L: TypeList>(store: &mut Store, terms: &mut Terms, mode: Match) {
    terms.filters.extend(store.register_list::<L>().into_iter().map(|component| (component, mode)));
}

filters! {
    /// Passes the entities on which each of the types is present and enabled. Unity calls it
    /// `WithAll`.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Enemy;
    ///
    /// let mut world = World::new();
    /// let (orc, _villager) = (world.spawn(Enemy), world.spawn(()));
    /// assert_eq!(world.query_filtered::<Entity, With<Enemy>>().entities(), [orc]);
    /// ```
    With<L> |store, terms| require_each::<L>(store, terms, Match::All);

    /// Passes the entities on which each of the types is absent or disabled. Unity calls it
    /// `WithNone`.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Stunned;
    ///
    /// let mut world = World::new();
    /// let (knight, archer) = (world.spawn(Stunned), world.spawn(Stunned));
    /// world.set_enabled::<Stunned>(archer, false).unwrap();
    /// let can_act = world.query_filtered::<(), Without<Stunned>>();
    /// assert!(can_act.contains(archer) && !can_act.contains(knight));
    /// ```
    Without<L> |store, terms| require_each::<L>(store, terms, Match::None);

    /// Passes the entities on which each of the types is present and disabled. The query's data may
    /// then read or write such a type.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield { charge: u32 }
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(Shield { charge: 0 });
    /// world.set_enabled::<Shield>(ship, false).unwrap();
    /// world.query_filtered::<&mut Shield, WithDisabled<Shield>>().for_each(|it| it.charge += 1);
    /// assert_eq!(world.get::<Shield>(ship).unwrap().charge, 1);
    /// ```
    WithDisabled<L> |store, terms| require_each::<L>(store, terms, Match::Disabled);

    /// Passes the entities that have each of the types, enabled or not. The query's data then gives
    /// such a type in either state.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Lamp;
    ///
    /// let mut world = World::new();
    /// let lamps = world.spawn_batch([Lamp, Lamp]);
    /// world.set_enabled::<Lamp>(lamps[0], false).unwrap();
    /// assert_eq!(world.query::<&Lamp>().count(), 1);
    /// assert_eq!(world.query_filtered::<&Lamp, WithPresent<Lamp>>().count(), 2);
    /// ```
    WithPresent<L> |store, terms| require_each::<L>(store, terms, Match::Present);

    /// Passes the entities that have none of the types, not even disabled.
    ///
    /// For an enableable type, this is the filter that keeps two queries of a system apart.
    /// [`Without`] cannot, because a bit may flip while both queries are in use.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let mut world = World::new();
    /// let (cruiser, barge) = (world.spawn(Shield), world.spawn(()));
    /// world.set_enabled::<Shield>(cruiser, false).unwrap();
    /// assert_eq!(world.query_filtered::<Entity, WithAbsent<Shield>>().entities(), [barge]);
    /// ```
    WithAbsent<L> |store, terms| require_each::<L>(store, terms, Match::Absent);

    /// Passes the entities on which at least one of the types is present and enabled.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Burning;
    ///
    /// #[derive(Component)]
    /// struct Poisoned;
    ///
    /// let mut world = World::new();
    /// world.spawn(Burning);
    /// world.spawn(Poisoned);
    /// world.spawn(());
    /// assert_eq!(world.query_filtered::<(), WithAny<(Burning, Poisoned)>>().count(), 2);
    /// ```
    WithAny<L> |store, terms| terms.any.push(store.register_list::<L>());

    /// Passes the entities for which one of the types may have changed since the system last ran.
    ///
    /// History is kept for each *span* of 128 rows, so a changed entity's neighbours pass too. A
    /// span passes if one of the types was lent for writing in it, whether or not a value changed,
    /// or if an entity came to it. A system never sees its own writes, and on its first run sees
    /// everything. For single entities, use [`Written`](crate::Written).
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Score(u32);
    ///
    /// fn redraw(scores: Query<&Score, Changed<Score>>, mut redraws: ResMut<usize>) {
    ///     *redraws += scores.count();
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn(Score(0));
    /// world.insert_resource(0_usize);
    /// world.add_system(redraw);
    /// for _ in 0..3 {
    ///     world.update(0.1).unwrap();
    /// }
    /// assert_eq!(*world.resource::<usize>(), 1);
    /// ```
    ///
    /// A query's change and order filters combine by "or", so only one of the types must be
    /// present.
    Changed<L> |store, terms| terms.changed.extend(store.register_list::<L>());

    /// Passes the spans of 128 rows that an entity has entered or left since the system last ran.
    /// Unity calls it an order version filter.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, Clone)]
    /// struct Soldier;
    ///
    /// let mut world = World::new();
    /// let squad = world.spawn_batch(vec![Soldier; 4]);
    /// let counted = world.checkpoint();
    /// assert!(world.query_filtered::<&Soldier, Reordered>().since(counted).is_empty());
    /// world.destroy(squad[0]);
    /// assert_eq!(world.query_filtered::<&Soldier, Reordered>().since(counted).count(), 3);
    /// ```
    Reordered |_, terms| terms.reordered = true;

    /// Lets a query match entities that have [`Prefab`](crate::Prefab), which it otherwise leaves
    /// out. A term that names `Prefab` has the same effect.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Damage(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn((Damage(5), Prefab));
    /// assert_eq!(world.query::<&Damage>().count(), 0);
    /// assert_eq!(world.query_filtered::<&Damage, IncludePrefabs>().count(), 1);
    /// ```
    IncludePrefabs |_, terms| terms.include_prefabs = true;

    /// Lets a query match entities that have [`Disabled`](crate::Disabled), which it otherwise
    /// leaves out. A term that names `Disabled` has the same effect.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Bullet;
    ///
    /// let mut world = World::new();
    /// world.spawn((Bullet, Disabled));
    /// assert_eq!(world.query::<&Bullet>().count(), 0);
    /// assert_eq!(world.query_filtered::<&Bullet, IncludeDisabled>().count(), 1);
    /// ```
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
