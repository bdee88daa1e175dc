//! What each command does, and how it is written into a save.

use std::marker::PhantomData;
use std::slice;
use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{
    Buffer, BufferElement, Bundle, Data, Enableable, Entity, SharedComponent, Store, TypeKey,
};

use super::arena::Records;
use super::batches;
use super::buffer::Command;
use super::named::NamedCommand;
use super::playback::Playback;
use super::stored::Operand;
use crate::{BoxError, Event, TypeList, World};

/// Replaces a placeholder with its entity.
pub(super) type Resolve<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// The entity that a command made, or null.
pub(super) type Outcome = Result<Entity, BoxError>;

/// The kind of a command.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Spawn,
    Instantiate,
    Destroy,
    Add,
    Remove,
    SetShared,
    SetEnabled(bool),
    SetEntityEnabled(bool),
    Append,
    Send,
    Run,
    Trigger,
    AddIfAbsent,
}

impl Verb {
    /// The method that records it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spawn => "spawn",
            Self::Instantiate => "instantiate",
            Self::Destroy => "destroy",
            Self::Add => "add",
            Self::AddIfAbsent => "add_if_absent",
            Self::Remove => "remove",
            Self::SetShared => "set_shared",
            Self::SetEnabled(_) => "set_enabled",
            Self::SetEntityEnabled(_) => "set_entity_enabled",
            Self::Append => "append",
            Self::Send => "send",
            Self::Run => "run",
            Self::Trigger => "trigger",
        }
    }

    pub fn has_target(self) -> bool {
        !matches!(self, Self::Spawn | Self::Send | Self::Run)
    }
}

/// A command without its target.
pub(super) trait Action: Send + Sized + 'static {
    /// Whether it has an [`apply_batch`](Self::apply_batch). If so, resolving it must depend on
    /// nothing but the placeholders, since it is done early and perhaps twice.
    const HAS_BATCHES: bool = false;

    fn verb(&self) -> Verb;

    /// Resolves the placeholders in its values.
    fn resolve(&mut self, _world: &mut World, _resolve: Resolve<'_>) -> Result<(), BoxError> {
        Ok(())
    }

    /// Carries it out. A target that it needs is alive.
    fn apply(self, world: &mut World, target: Entity) -> Outcome;

    /// Whether its values can hold placeholders. Only batches ask.
    fn holds_entities(_world: &mut World) -> bool {
        false
    }

    /// Takes some of the next commands, which are resolved, and does at once exactly what they would
    /// do one by one. It may take none, and must then be quick about it.
    fn apply_batch(_run: &mut Records<'_, Command<Self>>, _playback: &mut Playback<'_>) {}

    /// Its types and values, for a save.
    fn operands(&self, _store: &Store) -> Result<Vec<Operand>, BoxError> {
        Ok(Vec::new())
    }
}

fn bundle_operands<B: Bundle>(store: &Store, bundle: &B) -> Result<Vec<Operand>, BoxError> {
    let values = store.clone_bundle(bundle)?;
    values.iter().filter(|value| !value.info().is_transient()).map(Operand::of).collect()
}

fn type_operand(store: &Store, key: TypeKey) -> Operand {
    Operand::named(store.find_key(key).map_or_else(
        || key.describe().name().clone(),
        |component| store.info(component).name().clone(),
    ))
}

pub(super) struct Spawn<B>(pub B);

impl<B: Bundle> Action for Spawn<B> {
    const HAS_BATCHES: bool = true;

    fn verb(&self) -> Verb {
        Verb::Spawn
    }

    fn resolve(&mut self, world: &mut World, resolve: Resolve<'_>) -> Result<(), BoxError> {
        world.store_mut().map_bundle_entities(&mut self.0, resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, _: Entity) -> Outcome {
        Ok(world.spawn(self.0))
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        bundle_operands(store, &self.0)
    }

    fn holds_entities(world: &mut World) -> bool {
        world.store_mut().bundle_has_entities::<B>()
    }

    fn apply_batch(run: &mut Records<'_, Command<Self>>, playback: &mut Playback<'_>) {
        batches::spawn(run, playback);
    }
}

pub(super) struct Add<B>(pub B);

impl<B: Bundle> Action for Add<B> {
    const HAS_BATCHES: bool = true;

    fn verb(&self) -> Verb {
        Verb::Add
    }

    fn resolve(&mut self, world: &mut World, resolve: Resolve<'_>) -> Result<(), BoxError> {
        world.store_mut().map_bundle_entities(&mut self.0, resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, target: Entity) -> Outcome {
        world.add(target, self.0)?;
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        bundle_operands(store, &self.0)
    }

    fn holds_entities(world: &mut World) -> bool {
        world.store_mut().bundle_has_entities::<B>()
    }

    fn apply_batch(run: &mut Records<'_, Command<Self>>, playback: &mut Playback<'_>) {
        batches::add(run, playback);
    }
}

/// Its bundle is resolved and saved like one that is added.
pub(super) struct AddIfAbsent<B>(pub Add<B>);

impl<B: Bundle> Action for AddIfAbsent<B> {
    fn verb(&self) -> Verb {
        Verb::AddIfAbsent
    }

    fn resolve(&mut self, world: &mut World, resolve: Resolve<'_>) -> Result<(), BoxError> {
        self.0.resolve(world, resolve)
    }

    fn apply(self, world: &mut World, target: Entity) -> Outcome {
        world.add_if_absent(target, self.0.0)?;
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        self.0.operands(store)
    }
}

pub(super) struct Append<E: BufferElement>(pub Buffer<E>);

impl<E: BufferElement> Action for Append<E> {
    fn verb(&self) -> Verb {
        Verb::Append
    }

    fn resolve(&mut self, world: &mut World, resolve: Resolve<'_>) -> Result<(), BoxError> {
        world.store_mut().map_bundle_entities(&mut self.0, resolve);
        Ok(())
    }

    fn apply(mut self, world: &mut World, target: Entity) -> Outcome {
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

impl Action for Instantiate {
    fn verb(&self) -> Verb {
        Verb::Instantiate
    }

    fn apply(self, world: &mut World, prefab: Entity) -> Outcome {
        Ok(world.instantiate(prefab)?)
    }
}

pub(super) struct Destroy;

impl Action for Destroy {
    const HAS_BATCHES: bool = true;

    fn verb(&self) -> Verb {
        Verb::Destroy
    }

    fn apply(self, world: &mut World, target: Entity) -> Outcome {
        world.destroy(target);
        Ok(Entity::NULL)
    }

    fn apply_batch(run: &mut Records<'_, Command<Self>>, playback: &mut Playback<'_>) {
        batches::destroy(run, playback);
    }
}

pub(super) struct Remove<L>(pub PhantomData<fn() -> L>);

impl<L: TypeList> Action for Remove<L> {
    const HAS_BATCHES: bool = true;

    fn verb(&self) -> Verb {
        Verb::Remove
    }

    fn apply(self, world: &mut World, target: Entity) -> Outcome {
        world.remove::<L>(target);
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        let mut operands = Vec::new();
        L::keys(&mut |key| operands.push(type_operand(store, key)));
        Ok(operands)
    }

    fn apply_batch(run: &mut Records<'_, Command<Self>>, playback: &mut Playback<'_>) {
        batches::remove(run, playback);
    }
}

pub(super) struct SetShared<T>(pub T);

impl<T: SharedComponent> Action for SetShared<T> {
    fn verb(&self) -> Verb {
        Verb::SetShared
    }

    fn apply(self, world: &mut World, target: Entity) -> Outcome {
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

impl<T: Enableable> Action for SetEnabled<T> {
    fn verb(&self) -> Verb {
        Verb::SetEnabled(self.0)
    }

    fn apply(self, world: &mut World, target: Entity) -> Outcome {
        world.set_enabled::<T>(target, self.0)?;
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        Ok(vec![type_operand(store, TypeKey::of::<T>())])
    }
}

pub(super) struct SetEntityEnabled(pub bool);

impl Action for SetEntityEnabled {
    fn verb(&self) -> Verb {
        Verb::SetEntityEnabled(self.0)
    }

    fn apply(self, world: &mut World, target: Entity) -> Outcome {
        world.set_entity_enabled(target, self.0)?;
        Ok(Entity::NULL)
    }
}

pub(super) struct SendEvent<E>(pub E);

impl<E: Event> Action for SendEvent<E> {
    fn verb(&self) -> Verb {
        Verb::Send
    }

    fn resolve(&mut self, world: &mut World, resolve: Resolve<'_>) -> Result<(), BoxError> {
        world.event_queue::<E>().info().map_entities_in(slice::from_mut(&mut self.0), resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, _: Entity) -> Outcome {
        world.send(self.0);
        Ok(Entity::NULL)
    }

    fn operands(&self, _: &Store) -> Result<Vec<Operand>, BoxError> {
        Operand::of_slice(&Arc::new(E::descriptor().into_detached_info()), slice::from_ref(&self.0))
    }
}

/// Its event is resolved and saved like one that is sent.
pub(super) struct Trigger<E>(pub SendEvent<E>);

impl<E: Event> Action for Trigger<E> {
    fn verb(&self) -> Verb {
        Verb::Trigger
    }

    fn resolve(&mut self, world: &mut World, resolve: Resolve<'_>) -> Result<(), BoxError> {
        self.0.resolve(world, resolve)
    }

    fn apply(self, world: &mut World, target: Entity) -> Outcome {
        world.trigger(target, self.0.0)?;
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        self.0.operands(store)
    }
}

pub(super) struct Run<T, F>(pub T, pub F);

impl<T, F> Action for Run<T, F>
where
    T: Data + Send,
    F: FnOnce(&mut World, T) -> Result<(), BoxError> + Send + 'static,
{
    fn verb(&self) -> Verb {
        Verb::Run
    }

    fn resolve(&mut self, _: &mut World, resolve: Resolve<'_>) -> Result<(), BoxError> {
        self.0.map_entities(resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, _: Entity) -> Outcome {
        (self.1)(world, self.0).map(|()| Entity::NULL)
    }

    fn operands(&self, _: &Store) -> Result<Vec<Operand>, BoxError> {
        Err("a closure cannot be saved; record it for a barrier in the same frame, or use `run_named`"
            .into())
    }
}

pub(super) struct RunNamed<C>(pub C);

impl<C: NamedCommand> Action for RunNamed<C> {
    fn verb(&self) -> Verb {
        Verb::Run
    }

    fn resolve(&mut self, _: &mut World, resolve: Resolve<'_>) -> Result<(), BoxError> {
        self.0.map_entities(resolve);
        Ok(())
    }

    fn apply(self, world: &mut World, _: Entity) -> Outcome {
        self.0.apply(world).map(|()| Entity::NULL)
    }

    fn operands(&self, _: &Store) -> Result<Vec<Operand>, BoxError> {
        Ok(vec![Operand::of_command(&self.0)])
    }
}
