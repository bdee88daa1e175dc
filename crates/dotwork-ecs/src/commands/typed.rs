//! The actions of the commands that Rust code records, one type for each method of a command
//! buffer.
//!
//! Most of them call the world's method of the same name, so a command has the effect, and runs the
//! hooks, that the direct call would.

use std::marker::PhantomData;
use std::slice;
use std::sync::Arc;

use dotwork_storage::{
    Buffer, BufferElement, Bundle, Data, Enableable, Entity, SharedComponent, Store, TypeKey,
};

use super::action::{ActionResult, CommandAction};
use super::arena::RecordDrain;
use super::batches;
use super::command::{Command, CommandVerb};
use super::named::NamedCommand;
use super::operand::Operand;
use super::placeholders::PlaceholderResolver;
use super::playback::PlaybackContext;
use crate::{BoxError, Event, TypeList, World};

/// An operand for each of the bundle's components, except for transient ones.
fn bundle_operands<B: Bundle>(store: &Store, bundle: &B) -> Result<Vec<Operand>, BoxError> {
    let values = store.clone_bundle(bundle)?;
    values.iter().filter(|value| !value.info().is_transient()).map(Operand::of).collect()
}

/// An operand that names a type, whether or not the store has registered it.
fn type_operand(store: &Store, key: TypeKey) -> Operand {
    Operand::named(store.find_key(key).map_or_else(
        || key.describe().name().clone(),
        |component| store.info(component).name().clone(),
    ))
}

pub(super) struct Spawn<B>(pub B);

impl<B: Bundle> CommandAction for Spawn<B> {
    const HAS_BATCHES: bool = true;

    fn verb(&self) -> CommandVerb {
        CommandVerb::Spawn
    }

    fn resolve(
        &mut self,
        world: &mut World,
        resolve: PlaceholderResolver<'_>,
    ) -> Result<(), BoxError> {
        world.store_mut().map_bundle_entities(&mut self.0, resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, _: Entity) -> ActionResult {
        Ok(world.spawn(self.0))
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        bundle_operands(store, &self.0)
    }

    fn holds_entities(world: &mut World) -> bool {
        world.store_mut().bundle_has_entities::<B>()
    }

    fn apply_batch(
        commands: &mut RecordDrain<'_, Command<Self>>,
        playback: &mut PlaybackContext<'_>,
    ) {
        batches::spawn(commands, playback, |action| action.0);
    }
}

pub(super) struct Add<B>(pub B);

impl<B: Bundle> CommandAction for Add<B> {
    const HAS_BATCHES: bool = true;

    fn verb(&self) -> CommandVerb {
        CommandVerb::Add
    }

    fn resolve(
        &mut self,
        world: &mut World,
        resolve: PlaceholderResolver<'_>,
    ) -> Result<(), BoxError> {
        world.store_mut().map_bundle_entities(&mut self.0, resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        world.add(target, self.0)?;
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        bundle_operands(store, &self.0)
    }

    fn holds_entities(world: &mut World) -> bool {
        world.store_mut().bundle_has_entities::<B>()
    }

    fn apply_batch(
        commands: &mut RecordDrain<'_, Command<Self>>,
        playback: &mut PlaybackContext<'_>,
    ) {
        batches::add(commands, playback, |action| action.0);
    }
}

/// It wraps an [`Add`] in order to resolve and save its bundle in the same way.
pub(super) struct AddIfAbsent<B>(pub Add<B>);

impl<B: Bundle> CommandAction for AddIfAbsent<B> {
    fn verb(&self) -> CommandVerb {
        CommandVerb::AddIfAbsent
    }

    fn resolve(
        &mut self,
        world: &mut World,
        resolve: PlaceholderResolver<'_>,
    ) -> Result<(), BoxError> {
        self.0.resolve(world, resolve)
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        world.add_if_absent(target, self.0.0)?;
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        self.0.operands(store)
    }
}

pub(super) struct Append<E: BufferElement>(pub Buffer<E>);

impl<E: BufferElement> CommandAction for Append<E> {
    fn verb(&self) -> CommandVerb {
        CommandVerb::Append
    }

    fn resolve(
        &mut self,
        world: &mut World,
        resolve: PlaceholderResolver<'_>,
    ) -> Result<(), BoxError> {
        world.store_mut().map_bundle_entities(&mut self.0, resolve);
        Ok(())
    }

    fn apply(mut self, world: &mut World, target: Entity) -> ActionResult {
        match world.has::<Buffer<E>>(target) {
            true => world.get_mut::<Buffer<E>>(target)?.append(&mut self.0),
            false => world.add(target, self.0)?,
        }
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        bundle_operands(store, &self.0)
    }
}

pub(super) struct Instantiate;

impl CommandAction for Instantiate {
    fn verb(&self) -> CommandVerb {
        CommandVerb::Instantiate
    }

    fn apply(self, world: &mut World, prefab: Entity) -> ActionResult {
        Ok(world.instantiate(prefab)?)
    }
}

pub(super) struct Destroy;

impl CommandAction for Destroy {
    const HAS_BATCHES: bool = true;

    fn verb(&self) -> CommandVerb {
        CommandVerb::Destroy
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        world.destroy(target);
        Ok(Entity::NULL)
    }

    fn apply_batch(
        commands: &mut RecordDrain<'_, Command<Self>>,
        playback: &mut PlaybackContext<'_>,
    ) {
        batches::destroy(commands, playback);
    }
}

pub(super) struct Remove<L>(pub PhantomData<fn() -> L>);

impl<L: TypeList> CommandAction for Remove<L> {
    const HAS_BATCHES: bool = true;

    fn verb(&self) -> CommandVerb {
        CommandVerb::Remove
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        world.remove::<L>(target);
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        let mut operands = Vec::new();
        L::keys(&mut |key| operands.push(type_operand(store, key)));
        Ok(operands)
    }

    fn apply_batch(
        commands: &mut RecordDrain<'_, Command<Self>>,
        playback: &mut PlaybackContext<'_>,
    ) {
        batches::remove::<L, _>(commands, playback);
    }
}

pub(super) struct SetShared<T>(pub T);

impl<T: SharedComponent> CommandAction for SetShared<T> {
    fn verb(&self) -> CommandVerb {
        CommandVerb::SetShared
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        world.set_shared(target, self.0)?;
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        let key = TypeKey::of::<T>();
        let info =
            store.find_key(key).map_or_else(|| key.describe().into(), |id| store.info(id).clone());
        Operand::of_slice(&info, slice::from_ref(&self.0))
    }
}

pub(super) struct SetEnabled<T>(pub bool, pub PhantomData<fn() -> T>);

impl<T: Enableable> CommandAction for SetEnabled<T> {
    fn verb(&self) -> CommandVerb {
        CommandVerb::SetEnabled(self.0)
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        world.set_enabled::<T>(target, self.0)?;
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        Ok(vec![type_operand(store, TypeKey::of::<T>())])
    }
}

pub(super) struct SetEntityEnabled(pub bool);

impl CommandAction for SetEntityEnabled {
    fn verb(&self) -> CommandVerb {
        CommandVerb::SetEntityEnabled(self.0)
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        world.set_entity_enabled(target, self.0)?;
        Ok(Entity::NULL)
    }
}

pub(super) struct SendEvent<E>(pub E);

impl<E: Event> CommandAction for SendEvent<E> {
    fn verb(&self) -> CommandVerb {
        CommandVerb::Send
    }

    fn resolve(
        &mut self,
        world: &mut World,
        resolve: PlaceholderResolver<'_>,
    ) -> Result<(), BoxError> {
        world.event_queue::<E>().info().map_entities_in(slice::from_mut(&mut self.0), resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, _: Entity) -> ActionResult {
        world.send(self.0);
        Ok(Entity::NULL)
    }

    fn operands(&self, _: &Store) -> Result<Vec<Operand>, BoxError> {
        Operand::of_slice(&Arc::new(E::descriptor().into_detached_info()), slice::from_ref(&self.0))
    }
}

/// It wraps a [`SendEvent`] in order to resolve and save its event in the same way.
pub(super) struct Trigger<E>(pub SendEvent<E>);

impl<E: Event> CommandAction for Trigger<E> {
    fn verb(&self) -> CommandVerb {
        CommandVerb::Trigger
    }

    fn resolve(
        &mut self,
        world: &mut World,
        resolve: PlaceholderResolver<'_>,
    ) -> Result<(), BoxError> {
        self.0.resolve(world, resolve)
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        world.trigger(target, self.0.0)?;
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        self.0.operands(store)
    }
}

/// A closure's arguments, and the closure. They are kept apart so that placeholders among the
/// arguments can be resolved.
pub(super) struct RunClosure<T, F>(pub T, pub F);

impl<T, F> CommandAction for RunClosure<T, F>
where
    T: Data + Send,
    F: FnOnce(&mut World, T) -> Result<(), BoxError> + Send + 'static,
{
    fn verb(&self) -> CommandVerb {
        CommandVerb::Run
    }

    fn resolve(&mut self, _: &mut World, resolve: PlaceholderResolver<'_>) -> Result<(), BoxError> {
        self.0.map_entities(resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, _: Entity) -> ActionResult {
        (self.1)(world, self.0).map(|()| Entity::NULL)
    }

    fn operands(&self, _: &Store) -> Result<Vec<Operand>, BoxError> {
        Err("a closure cannot be saved; record it for a barrier in the same frame, or use `run_named`"
            .into())
    }
}

pub(super) struct RunNamed<C>(pub C);

impl<C: NamedCommand> CommandAction for RunNamed<C> {
    fn verb(&self) -> CommandVerb {
        CommandVerb::Run
    }

    fn resolve(&mut self, _: &mut World, resolve: PlaceholderResolver<'_>) -> Result<(), BoxError> {
        self.0.map_entities(resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, _: Entity) -> ActionResult {
        self.0.apply(world).map(|()| Entity::NULL)
    }

    fn operands(&self, _: &Store) -> Result<Vec<Operand>, BoxError> {
        Ok(vec![Operand::of_command(&self.0)])
    }
}
