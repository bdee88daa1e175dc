//! The change filters that pass single entities, where `Changed` passes whole spans. They read the
//! stamps that a tracked type has for each row.

use std::marker::PhantomData;

use dotwork_storage::{Component, Store};

use super::QueryFilter;
use super::filter::sealed::Filter;
use super::terms::{ExactFilter, Terms};
use super::tracked::assert_tracked;

/// Passes exactly the entities that have gained the tracked type `T` since the system last ran.
///
/// An entity gains it by being spawned or instantiated with it, by having it added, or by coming
/// from a scene or another world. Overwriting a `T` that it has does not count, and neither does a
/// move to another archetype. Like [`Changed`](crate::Changed), it combines with other change
/// filters by "or".
///
/// ```
/// use dotwork::ecs::Added;
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// #[component(tracked)]
/// struct Burning(u32);
///
/// let mut world = World::new();
/// let (old, new) = (world.spawn(Burning(3)), world.spawn(()));
/// let before = world.checkpoint();
/// world.add(old, Burning(5)).unwrap();
/// world.add(new, Burning(5)).unwrap();
/// assert_eq!(world.query_filtered::<Entity, Added<Burning>>().since(before).entities(), [new]);
/// ```
#[derive(Debug)]
pub struct Added<T>(PhantomData<fn() -> T>);

impl<T: Component> QueryFilter for Added<T> {}

impl<T: Component> Filter for Added<T> {
    fn register(store: &mut Store, terms: &mut Terms) {
        assert_tracked::<T>();
        terms.exact.push(ExactFilter { component: store.register::<T>(), only_added: true });
    }
}

/// Passes exactly the entities whose tracked `T` was [added](Added) or written since the system
/// last ran. A system never sees its own writes.
///
/// A value is written when it is overwritten, when it is lent as `&mut T`, or when a
/// [`Mut<T>`](crate::Mut) of it is dereferenced mutably. Switching it on or off does not count.
/// Like [`Changed`](crate::Changed), it combines with other change filters by "or".
///
/// ```
/// use dotwork::ecs::Written;
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// #[component(tracked)]
/// struct Score(u32);
///
/// let mut world = World::new();
/// let players = world.spawn_batch((0..100).map(Score));
/// let before = world.checkpoint();
/// world.get_mut::<Score>(players[7]).unwrap().0 += 1;
/// assert_eq!(world.query_filtered::<(), Written<Score>>().since(before).count(), 1);
/// assert_eq!(world.query_filtered::<(), Changed<Score>>().since(before).count(), 100);
/// ```
#[derive(Debug)]
pub struct Written<T>(PhantomData<fn() -> T>);

impl<T: Component> QueryFilter for Written<T> {}

impl<T: Component> Filter for Written<T> {
    fn register(store: &mut Store, terms: &mut Terms) {
        assert_tracked::<T>();
        terms.exact.push(ExactFilter { component: store.register::<T>(), only_added: false });
    }
}

/// Passes every entity whose `T` was added, written or switched since the system last ran, and as
/// few others as the type allows. It is for generic code, such as a cache, that takes any
/// component.
///
/// It is [`Written<T>`] if the type is tracked and cannot be switched off, and otherwise
/// [`Changed<T>`](crate::Changed).
///
/// ```
/// use dotwork::ecs::{MaybeWritten, Tick};
/// use dotwork::prelude::*;
///
/// fn stale<T: Component>(world: &mut World, since: Tick) -> Vec<Entity> {
///     world.query_filtered::<Entity, MaybeWritten<T>>().since(since).entities()
/// }
///
/// #[derive(Component)]
/// struct Label(u32);
///
/// let mut world = World::new();
/// let before = world.checkpoint();
/// let sign = world.spawn(Label(1));
/// assert_eq!(stale::<Label>(&mut world, before), [sign]);
/// ```
#[derive(Debug)]
pub struct MaybeWritten<T>(PhantomData<fn() -> T>);

impl<T: Component> QueryFilter for MaybeWritten<T> {}

impl<T: Component> Filter for MaybeWritten<T> {
    fn register(store: &mut Store, terms: &mut Terms) {
        let component = store.register::<T>();
        match T::TRACKED && !store.info(component).is_enableable() {
            true => terms.exact.push(ExactFilter { component, only_added: false }),
            false => terms.changed.push(component),
        }
    }
}
