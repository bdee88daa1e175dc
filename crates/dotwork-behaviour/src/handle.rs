//! A reference to a behaviour of a known type.

use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};

use dotwork_authoring::{AuthoringField, ComponentRef, FieldKind, Packer, Reader, SourceValue};
use dotwork_ecs::{Data, Entity, World};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};

use crate::column::{self, BehaviourColumn};
use crate::runtime::{self, BehaviourId, Runtime};
use crate::{AnyHandle, AsWorld, Behaviour, BehaviourError, Context, GameObject};

/// Refers to a behaviour of type `B`. It is `Copy`, never dangles, and can be a field of a behaviour
/// or of a component. The default refers to none.
///
/// A behaviour that is further up the call stack cannot be read or called through a handle; that
/// gives a [`Busy`](crate::BehaviourErrorKind::Busy) error. It can be enabled, disabled and destroyed.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Fields)]
/// struct Door {
///     is_open: bool,
/// }
///
/// impl Behaviour for Door {}
///
/// let mut world = World::new();
/// let gate = GameObject::new(&mut world, "Gate");
/// let door: Handle<Door> = gate.add_behaviour(&mut world, Door { is_open: false })?;
/// door.get_mut(&mut world)?.is_open = true;
/// assert!(door.get(&world)?.is_open);
///
/// gate.destroy(&mut world);
/// assert!(!door.is_alive(&world));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Handle<B>(ComponentRef<B>);

impl<B: Behaviour> Handle<B> {
    #[inline]
    pub(crate) fn new(entity: Entity, serial: u32) -> Self {
        Self(ComponentRef::new(GameObject::from(entity).into(), serial))
    }

    /// The oldest `B` that is on an active object. Unity's `FindFirstObjectByType`.
    pub fn find(world: &impl AsWorld) -> Option<Self> {
        Self::on_active_objects(world.world()).next()
    }

    /// Every `B` that is on an active object, oldest first.
    pub fn find_all(world: &impl AsWorld) -> Vec<Self> {
        Self::on_active_objects(world.world()).collect()
    }

    fn on_active_objects(world: &World) -> impl Iterator<Item = Self> {
        let slots =
            world.try_resource::<BehaviourColumn<B>>().into_iter().flat_map(BehaviourColumn::rows);
        (slots.map(|row| Self::new(row.entity, row.serial)))
            .filter(|handle| handle.is_alive(world) && handle.game_object().is_active(world))
    }

    /// Its object.
    #[inline]
    pub fn game_object(self) -> GameObject {
        self.0.object().into()
    }

    /// The same behaviour, for code that does not know its type. `None` if it is gone.
    pub fn untyped(self, world: &impl AsWorld) -> Option<AnyHandle> {
        let runtime = Runtime::of(world.world())?;
        let id = self.id(world.world()).ok().filter(|&id| runtime.find(id).is_some())?;
        Some(AnyHandle::new(runtime, id))
    }

    /// Whether it refers to a behaviour that has not been destroyed.
    pub fn is_alive(self, world: &impl AsWorld) -> bool {
        self.untyped(world).is_some_and(|any| any.is_alive(world))
    }

    /// Its own switch.
    pub fn is_enabled(self, world: &impl AsWorld) -> bool {
        self.untyped(world).is_some_and(|any| any.is_enabled(world))
    }

    /// Whether it is enabled and its object is active. Unity's `isActiveAndEnabled`.
    pub fn is_live(self, world: &impl AsWorld) -> bool {
        self.untyped(world).is_some_and(|any| any.is_live(world))
    }

    /// See [`AnyHandle::set_enabled`].
    pub fn set_enabled(self, world: &mut impl AsWorld, is_enabled: bool) {
        match self.untyped(world) {
            Some(any) => any.set_enabled(world, is_enabled),
            None => runtime::report_skipped(
                world.world_mut(),
                "set_enabled",
                BehaviourError::behaviour_destroyed(B::NAME),
            ),
        }
    }

    /// See [`AnyHandle::destroy`].
    pub fn destroy(self, world: &mut impl AsWorld) -> Result<(), BehaviourError> {
        self.untyped(world).map_or(Ok(()), |any| any.destroy(world))
    }

    /// Its fields. A destroyed behaviour can be read until the phase is over.
    pub fn get(self, world: &impl AsWorld) -> Result<&B, BehaviourError> {
        let world = world.world();
        let row = runtime::row_of(world, self.id(world)?, B::NAME)?;
        world.resource::<BehaviourColumn<B>>().get(row).ok_or_else(|| BehaviourError::busy(B::NAME))
    }

    /// Its fields, for changing.
    pub fn get_mut(self, world: &mut impl AsWorld) -> Result<&mut B, BehaviourError> {
        let world = world.world_mut();
        let row = runtime::row_of(world, self.id(world)?, B::NAME)?;
        world
            .resource_mut::<BehaviourColumn<B>>()
            .get_mut(row)
            .ok_or_else(|| BehaviourError::busy(B::NAME))
    }

    /// Calls a method that needs a context of its own, as in `door.call(cx, Door::open)`.
    pub fn call<R>(
        self,
        world: &mut impl AsWorld,
        method: impl FnOnce(&mut B, &mut Context<'_, B>) -> R,
    ) -> Result<R, BehaviourError> {
        let id = self.id(world.world())?;
        column::call(world.world_mut(), id, method)
    }

    /// What it is called in `world`, whether or not it is still there.
    pub(crate) fn id(self, world: &World) -> Result<BehaviourId, BehaviourError> {
        let kind = Runtime::of(world).and_then(|runtime| runtime.kinds.index_of(TypeId::of::<B>()));
        let kind = kind.ok_or_else(|| BehaviourError::behaviour_destroyed(B::NAME))?;
        Ok(BehaviourId { entity: self.game_object().entity(), kind, serial: self.0.index() })
    }

    /// Its id, if it may start a coroutine or a timer. `what` says which, for the error.
    pub(crate) fn id_for_waiting(
        self,
        world: &World,
        what: &str,
    ) -> Result<BehaviourId, BehaviourError> {
        let id = self.id(world)?;
        if !self.is_alive(world) {
            return Err(BehaviourError::behaviour_destroyed(B::NAME));
        }
        match runtime::is_active(world, id.entity) {
            true => Ok(id),
            false => {
                Err(BehaviourError::inactive(B::NAME, what, &runtime::label(world, id.entity)))
            }
        }
    }
}

impl AnyHandle {
    /// Its typed handle, if it is a `B`.
    pub fn downcast<B: Behaviour>(self) -> Option<Handle<B>> {
        (self.rust_type == TypeId::of::<B>()).then(|| Handle::new(self.id.entity, self.id.serial))
    }
}

impl<B: Behaviour> AuthoringField for Handle<B> {
    fn kind() -> FieldKind {
        ComponentRef::<B>::kind()
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(
        &mut self,
        value: &SourceValue,
        reader: &mut Reader<'_>,
    ) -> Result<(), dotwork_authoring::SourceError> {
        self.0.read(value, reader)
    }

    fn to_value(&self) -> SourceValue {
        self.0.to_value()
    }

    fn write_packed(&self, output: &mut Packer) {
        self.0.write_packed(output);
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        ComponentRef::read_packed(input).map(Self)
    }
}

/// A [`Handle`] as a component holds it.
#[derive(Data)]
struct StoredHandle {
    object: Entity,
    serial: u32,
}

impl<B: Behaviour> Data for Handle<B> {
    const HAS_ENTITIES: bool = true;

    fn shape() -> Shape {
        StoredHandle::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        output.write(&StoredHandle { object: self.game_object().entity(), serial: self.0.index() });
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read().map(|StoredHandle { object, serial }| Self::new(object, serial))
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = Self::new(map(self.game_object().entity()), self.0.index());
    }
}

impl<B: Behaviour> From<Handle<B>> for SourceValue {
    fn from(handle: Handle<B>) -> Self {
        handle.to_value()
    }
}

// Written out because the derives would demand the same traits of `B`.
impl<B> Copy for Handle<B> {}

impl<B> Clone for Handle<B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B> Default for Handle<B> {
    fn default() -> Self {
        Self(ComponentRef::default())
    }
}

impl<B> PartialEq for Handle<B> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<B> Eq for Handle<B> {}

impl<B> Hash for Handle<B> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0.object(), self.0.index()).hash(state);
    }
}

impl<B: Behaviour> fmt::Debug for Handle<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle<{}>({}, {})", B::NAME, self.game_object().entity(), self.0.index())
    }
}
