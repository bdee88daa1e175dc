//! The trait that scripts implement.

use std::any::Any;

use dotwork_authoring::Fields;

use crate::runtime::UpdatePass;
use crate::{Collision, Context, GameObject, Requirement, TimerList};

/// A script on a game object, as Unity's `MonoBehaviour`. Derive `Fields` for the type, and write
/// the callbacks that it needs.
///
/// An object is *active* when it and all its ancestors are set active. A behaviour is *live* when
/// it is enabled and its object is active. Any callback may make, disable or destroy anything,
/// itself included.
///
/// A type that leaves out an update callback is never visited in that phase.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Fields)]
/// struct Torch {
///     fuel: f32,
/// }
///
/// impl Behaviour for Torch {
///     fn update(&mut self, cx: &mut Context<Self>) {
///         self.fuel -= cx.delta_time();
///     }
/// }
///
/// let mut world = World::new();
/// let torch = GameObject::new(&mut world, "Torch").add_behaviour(&mut world, Torch { fuel: 2.0 })?;
/// world.update(0.25)?;
/// assert_eq!(torch.get(&world)?.fuel, 1.75);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a behaviour",
    note = "add `#[derive(Fields)]` to the type and write `impl Behaviour for {Self}`"
)]
#[allow(unused_variables)]
pub trait Behaviour: Fields + Send {
    /// Types with a lower number are called earlier in each phase. Ties go by type, in the order
    /// registered, and then by creation.
    const EXECUTION_ORDER: i32 = 0;

    /// Whether a second one on the same object is refused.
    const UNIQUE: bool = false;

    /// What its object must have. Whatever is missing is added first, and none of it can be removed
    /// while this is there.
    const REQUIRES: &'static [Requirement] = &[];

    /// The [`Timer`](crate::Timer)s that it starts. A save knows each by its name, and finds its
    /// method here.
    const TIMERS: TimerList<Self> = &[];

    /// Whether its `#[field(skip)]` fields may come back from a save or a snapshot as their
    /// defaults. Unless they may, a world that has such a behaviour refuses to be captured.
    const SKIPPED_FIELDS_ARE_TRANSIENT: bool = false;

    /// Called once, when its object is first active, even if it is disabled.
    fn awake(&mut self, cx: &mut Context<'_, Self>) {}

    /// Called whenever it becomes live.
    fn on_enable(&mut self, cx: &mut Context<'_, Self>) {}

    /// Called once, while it is live, before its first update of any kind.
    fn start(&mut self, cx: &mut Context<'_, Self>) {}

    /// Called in each fixed step, before physics.
    fn fixed_update(&mut self, cx: &mut Context<'_, Self>) {
        cx.lacks = Some(UpdatePass::FixedUpdate);
    }

    /// Called in each frame, before the simulation systems.
    fn update(&mut self, cx: &mut Context<'_, Self>) {
        cx.lacks = Some(UpdatePass::Update);
    }

    /// Called in each frame, after the simulation systems.
    fn late_update(&mut self, cx: &mut Context<'_, Self>) {
        cx.lacks = Some(UpdatePass::LateUpdate);
    }

    /// Called whenever it stops being live, also by being destroyed.
    fn on_disable(&mut self, cx: &mut Context<'_, Self>) {}

    /// Called last, after the phase in which it was destroyed, if it ever awoke.
    fn on_destroy(&mut self, cx: &mut Context<'_, Self>) {}

    /// Called when its scene starts and when a field is [edited](crate::AnyHandle::set_field). On
    /// an active object it follows [`awake`](Self::awake).
    fn on_validate(&mut self, cx: &mut Context<'_, Self>) {}

    /// Called when its object begins to touch another. Like the eight below, it is also called on a
    /// disabled behaviour.
    fn on_collision_enter(&mut self, cx: &mut Context<'_, Self>, collision: &Collision) {}

    /// Called in each later fixed step in which they touch.
    fn on_collision_stay(&mut self, cx: &mut Context<'_, Self>, collision: &Collision) {}

    /// Called when they part.
    fn on_collision_exit(&mut self, cx: &mut Context<'_, Self>, collision: &Collision) {}

    /// Called when its object begins to overlap another, and one of the two is a trigger.
    fn on_trigger_enter(&mut self, cx: &mut Context<'_, Self>, other: GameObject) {}

    /// Called in each later fixed step in which they overlap.
    fn on_trigger_stay(&mut self, cx: &mut Context<'_, Self>, other: GameObject) {}

    /// Called when they no longer overlap.
    fn on_trigger_exit(&mut self, cx: &mut Context<'_, Self>, other: GameObject) {}

    /// Called when a joint of its object has broken, with the force in newtons that it bore.
    fn on_joint_break(&mut self, cx: &mut Context<'_, Self>, force: f32) {}

    /// Called in the fixed step after its object's character controller has run into something.
    fn on_controller_collider_hit(&mut self, cx: &mut Context<'_, Self>, hit: &Collision) {}

    /// Called with each message that is [sent](GameObject::send_message) to its object, such as an
    /// animation's event. Use `downcast_ref` to pick out the types that matter to it.
    fn on_message(&mut self, cx: &mut Context<'_, Self>, message: &dyn Any) {}
}
