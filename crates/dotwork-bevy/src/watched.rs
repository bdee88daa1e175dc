//! Copies a game's own components onto its mirrors.

use bevy_ecs::prelude::{Component as BevyComponent, World};
use dotwork::ecs::Component;
use dotwork::feed::{Changes, Feed};

use crate::mirror::{Mirrors, updated_nodes};

/// A mirror's copy of its entity's `T`, for the types given to
/// [`DotworkPlugin::watching`](crate::DotworkPlugin::watching). Bevy's `Changed` passes it exactly when
/// the value has changed.
///
/// ```
/// use bevy_ecs::prelude::{Changed, Query};
/// use dotwork_bevy::Mirrored;
///
/// #[derive(dotwork::ecs::Component, Clone, PartialEq)]
/// struct Health(u32);
///
/// fn redraw_bars(hurt: Query<&Mirrored<Health>, Changed<Mirrored<Health>>>) {
///     hurt.iter().for_each(|health| println!("{} left", health.0.0));
/// }
/// # bevy_ecs::system::assert_is_system(redraw_bars);
/// ```
#[derive(BevyComponent, Clone, Debug, PartialEq)]
#[component(immutable)]
pub struct Mirrored<T: Component>(pub T);

/// What the plugin does with one watched type, without naming it.
#[derive(Clone, Copy)]
pub(crate) struct WatchedType {
    pub add_to: fn(Feed) -> Feed,
    pub apply: fn(&mut World, &Mirrors, Changes<'_>),
}

impl WatchedType {
    pub fn of<T: Component + Clone + PartialEq>() -> Self {
        Self { add_to: Feed::watching::<T>, apply: apply::<T> }
    }
}

fn apply<T: Component + Clone + PartialEq>(
    host: &mut World,
    mirrors: &Mirrors,
    changes: Changes<'_>,
) {
    for (node, _) in updated_nodes(changes) {
        let Some(mut mirror) = mirrors.entity_mut(host, node.entity()) else { continue };
        if mirror.get::<Mirrored<T>>().map(|copy| &copy.0) != node.get::<T>() {
            match node.get::<T>() {
                Some(value) => mirror.insert(Mirrored(value.clone())),
                None => mirror.remove::<Mirrored<T>>(),
            };
        }
    }
}
