//! Clips' events, on their way to systems and behaviours.

use dotwork_ecs::{Entity, Event};

use crate::ClipEvent;

/// Sent when an entity's play passes a [`ClipEvent`], whether or not anyone sees the entity.
///
/// Systems read it like any event. With the feature `behaviour`, the behaviours of the entity also
/// get it in `on_message`, once its joints are in place.
///
/// ```
/// use dotwork_animation::AnimationEvent;
/// use dotwork_ecs::{EventReader, ResMut, World};
///
/// #[derive(Default)]
/// struct Footfalls(usize);
///
/// fn count(events: EventReader<AnimationEvent>, mut footfalls: ResMut<Footfalls>) {
///     footfalls.0 += events.read().filter(|it| it.is("Step")).count();
/// }
///
/// let mut world = World::new();
/// dotwork_animation::install(&mut world);
/// world.insert_resource(Footfalls::default());
/// world.add_system(count).update(0.02)?;
/// # Ok::<(), dotwork_ecs::UpdateError>(())
/// ```
#[derive(Event, Clone, Debug, PartialEq)]
#[event(name = "dotwork:AnimationEvent")]
#[non_exhaustive]
pub struct AnimationEvent {
    /// The animated entity.
    pub entity: Entity,
    /// What its clip says.
    pub event: ClipEvent,
    /// The weight of that clip in the pose. It is below one in a cross-fade or a blend tree.
    pub weight: f32,
}

impl AnimationEvent {
    /// Whether the event has this name.
    pub fn is(&self, name: &str) -> bool {
        &*self.event.name == name
    }
}

#[cfg(feature = "behaviour-runtime")]
pub(super) fn tell_behaviours(world: &mut dotwork_ecs::World) {
    let events: Vec<AnimationEvent> =
        world.read_recent_events("dotwork:send_animation_events").cloned().collect();
    for event in events {
        dotwork_behaviour::GameObject::from(event.entity).send_message(world, &event);
    }
}
