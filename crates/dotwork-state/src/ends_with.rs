//! Entities that last only as long as a state.

use std::collections::HashSet;

use dotwork_ecs::{Component, ComponentType, Data, Entity, IncludeDisabled, World};
use dotwork_storage::{Descriptor, role};
use dotwork_transform::Hierarchy;

use crate::{StateValue, name_of};

/// A component that has its entity destroyed, with its descendants and linked group, when this value
/// of the state is left. Disabled entities end too. A prefab stays, and passes it on to its instances.
///
/// See the [crate's example](crate).
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
#[dotwork(crate = dotwork_ecs)]
pub struct EndsWith<S>(pub S);

impl<S: StateValue> ComponentType for EndsWith<S> {
    type Role = role::PerEntity;

    fn descriptor() -> Descriptor<Self> {
        Descriptor::new(name_of::<S>("EndsWith")).with_clone().with_schema()
    }
}

impl<S: StateValue> Component for EndsWith<S> {}

/// Destroys the entities that end with `value`, in the order in which a query visits them. No guard
/// can keep one, just as none can when a scene is unloaded.
pub(crate) fn destroy_entities_of<S: StateValue>(world: &mut World, value: &S) {
    let marked = world.query_filtered::<(Entity, &EndsWith<S>), IncludeDisabled>();
    let marked = marked.iter().filter(|(_, ends_with)| ends_with.0 == *value);
    let mut ending: Vec<Entity> = marked.map(|(entity, _)| entity).collect();
    let mut listed: HashSet<Entity> = ending.iter().copied().collect();
    let mut next = 0;
    while let Some(&parent) = ending.get(next) {
        ending.extend(world.children(parent).filter(|&child| listed.insert(child)));
        next += 1;
    }
    world.force_destroy_all(&ending);
}
