//! Messages, by which code that does not know an object's behaviours can still reach them.

use std::any::Any;

use crate::runtime::{self, Id, Notice, Runtime, liveness};
use crate::{AsWorld, GameObject};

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
    /// # Ok::<(), dotwork_behaviour::Error>(())
    /// ```
    pub fn send_message(self, world: &mut impl AsWorld, message: &impl Any) {
        let world = world.world_mut();
        let Some(object) = runtime::object(world, self.entity()) else { return };
        // A callback may add or destroy behaviours, so each is looked up again in its turn.
        let listeners: Vec<Id> = object.ids().collect();
        for id in listeners {
            let listens = Runtime::of_mut(world).find(id).is_some_and(|(object, attached)| {
                object.is_active && attached.progress.has_awoken && !attached.progress.is_doomed
            });
            if listens {
                liveness::notify(world, id, Notice::Message(message));
            }
        }
    }
}
