//! Messages and contacts, by which code that does not know an object's behaviours can reach them.

use std::any::Any;

use dotwork_ecs::Entity;

use crate::runtime::{self, BehaviourId, LifecycleCall, Runtime, liveness};
use crate::{AsWorld, Contact, GameObject};

impl GameObject {
    /// Calls [`on_message`](crate::Behaviour::on_message) on each of its behaviours at once, even
    /// on disabled ones, as Unity's `SendMessage` does. Nothing happens if the object is inactive
    /// or gone, and a behaviour that is further up the call stack is passed over.
    ///
    /// ```
    /// use std::any::Any;
    ///
    /// use dotwork_authoring::Fields;
    /// use dotwork_behaviour::{Behaviour, Context, GameObject};
    ///
    /// struct Damage(u32);
    ///
    /// #[derive(Fields)]
    /// # #[dotwork(crate = dotwork_authoring)]
    /// struct Barrel {
    ///     dents: u32,
    /// }
    ///
    /// impl Behaviour for Barrel {
    ///     fn on_message(&mut self, _: &mut Context<Self>, message: &dyn Any) {
    ///         self.dents += message.downcast_ref().map_or(0, |Damage(amount)| *amount);
    ///     }
    /// }
    ///
    /// let mut world = dotwork_ecs::World::new();
    /// let object = GameObject::new(&mut world, "Barrel");
    /// let barrel = object.add_behaviour(&mut world, Barrel { dents: 0 })?;
    /// object.send_message(&mut world, &Damage(3));
    /// assert_eq!(barrel.get(&world)?.dents, 3);
    /// # Ok::<(), dotwork_behaviour::BehaviourError>(())
    /// ```
    pub fn send_message(self, world: &mut impl AsWorld, message: &impl Any) {
        let world = world.world_mut();
        let Some(object) = runtime::object(world, self.entity()) else { return };
        // A callback may add or destroy behaviours, so each is looked up again in its turn.
        let listeners: Vec<BehaviourId> = object.ids().collect();
        for id in listeners {
            if Runtime::of_mut(world).listens(id) {
                liveness::notify(world, id, LifecycleCall::Message(message));
            }
        }
    }
}

impl Contact {
    /// Whether an entity has any behaviour to tell. An engine can skip the work for the others.
    pub fn is_wanted(world: &impl AsWorld, entity: Entity) -> bool {
        runtime::object(world.world(), entity).is_some_and(|object| !object.behaviours.is_empty())
    }

    /// Has the behaviours of `entity` told in the next [`CONTACTS`](crate::phase::CONTACTS) phase,
    /// in the order sent. Send one to each of the two sides. It does nothing unless it
    /// [is wanted](Self::is_wanted), so it is safe in a world with no game objects.
    pub fn send(self, world: &mut impl AsWorld, entity: Entity) {
        if Self::is_wanted(world, entity) {
            Runtime::of_mut(world.world_mut()).contacts.sent.push_back((entity, self));
        }
    }
}
