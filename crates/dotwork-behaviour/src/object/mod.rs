//! Game objects.
//!
//! | Module | Methods for |
//! |---|---|
//! | this one | Making, naming, finding, activating and destroying |
//! | `components` | Behaviours and ECS components |
//! | `place` | The hierarchy and the transform |
//! | `copy` | Instantiating |
//! | `message` | Telling all its behaviours of something |

mod components;
mod copy;
mod message;
mod place;

use std::fmt;

pub use copy::Original;
pub(crate) use copy::dormant_copy;
use dotwork_authoring::{Field, FieldKind, ObjectRef, Reader, Value};
use dotwork_ecs::{Disabled, Entity, Prefab, World};
use dotwork_scene::Name;
use dotwork_transform::{LocalToWorld, LocalTransform};

use crate::runtime::{self, Marker, Object, Runtime, destroy, liveness, names};
use crate::{AsWorld, Error, coroutine};

/// Refers to a game object, as Unity's `GameObject` and `Transform` do. It is `Copy`, never dangles,
/// and can be a serialized field. Each method takes the [`World`] or a callback's
/// [`Context`](crate::Context).
///
/// An object is an entity, and any entity can be treated as one. Once it is gone, methods that read
/// give `None` or `false`, and those with a `Result` give an error. The rest are skipped, and
/// [`World::update`] reports that.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct GameObject(ObjectRef);

impl GameObject {
    /// Refers to no object. It is the default.
    pub const NONE: Self = Self(ObjectRef::None);

    /// Makes an active object at the origin.
    pub fn new(world: &mut impl AsWorld, name: &str) -> Self {
        let world = world.world_mut();
        Runtime::of_mut(world);
        let parts = (Marker, LocalTransform::IDENTITY, LocalToWorld::default(), Name::new(name));
        let entity = world.spawn(parts);
        runtime::adopt(world, entity);
        entity.into()
    }

    /// Makes a template for [`instantiate`](Self::instantiate). It and its children never become
    /// active, so their behaviours get no callbacks; its copies do.
    pub fn new_prefab(world: &mut impl AsWorld, name: &str) -> Self {
        let world = world.world_mut();
        Runtime::of_mut(world);
        let parts = (Marker, LocalTransform::IDENTITY, LocalToWorld::default(), Prefab, Disabled);
        let entity = world.spawn(parts);
        if let Some(object) = runtime::adopt(world, entity) {
            *object = Object { name: Some(name.into()), ..Object::new(true, false) };
        }
        entity.into()
    }

    /// An active object of this name. Of several, it is the first in [`all`](Self::all).
    ///
    /// The first search after a load or a restore indexes every name. Later ones use that index.
    pub fn find(world: &impl AsWorld, name: &str) -> Option<Self> {
        names::find(world.world(), name)
    }

    /// Every object, inactive ones and prefabs included, in an order that is the same on every run.
    pub fn all(world: &impl AsWorld) -> Vec<Self> {
        let entities = Runtime::of(world.world()).map(Runtime::entities).unwrap_or_default();
        entities.into_iter().map(Self::from).filter(|object| object.is_alive(world)).collect()
    }

    /// Its entity, which is null if it refers to no object.
    #[inline]
    pub fn entity(self) -> Entity {
        self.0.live().map_or(Entity::NULL, Entity::from_bits)
    }

    /// Whether it refers to an object that has not been destroyed. Unity's `!= null`.
    pub fn is_alive(self, world: &impl AsWorld) -> bool {
        runtime::is_alive(world.world(), self.entity())
    }

    /// Its name, which is empty if it has none.
    pub fn name(self, world: &impl AsWorld) -> &str {
        let (world, entity) = (world.world(), self.entity());
        match world.has::<Name>(entity) {
            true => world.get::<Name>(entity).map_or("", |name| name),
            false => runtime::object(world, entity).and_then(|it| it.name.as_deref()).unwrap_or(""),
        }
    }

    /// Renames it.
    pub fn set_name(self, world: &mut impl AsWorld, name: &str) {
        self.change(world.world_mut(), "set_name", |world, entity| {
            match world.get_mut::<Name>(entity) {
                Ok(present) => *present = Name::new(name),
                Err(_) => {
                    let object = runtime::adopt(world, entity);
                    object.into_iter().for_each(|it| it.name = Some(name.into()));
                    Runtime::of_mut(world).names.note_change(entity);
                }
            }
            Ok(())
        });
    }

    /// Its own active flag. Unity's `activeSelf`.
    pub fn is_active_self(self, world: &impl AsWorld) -> bool {
        runtime::is_active_self(world.world(), self.entity())
    }

    /// Whether it and all its ancestors are set active. Unity's `activeInHierarchy`.
    pub fn is_active(self, world: &impl AsWorld) -> bool {
        runtime::is_active(world.world(), self.entity())
    }

    /// Sets its own active flag; its children keep theirs. Before this returns, Awake and OnEnable
    /// are called parents first, or OnDisable children first.
    ///
    /// The entity of an inactive object has [`Disabled`], so queries skip it.
    pub fn set_active(self, world: &mut impl AsWorld, is_active: bool) {
        self.change(world.world_mut(), "set_active", |world, entity| {
            if let Some(object) = runtime::adopt(world, entity).filter(|object| !object.is_doomed) {
                object.is_active_self = is_active;
                liveness::refresh(world, entity);
            }
            Ok(())
        });
    }

    /// Destroys it and its descendants. OnDisable is called now, children first. OnDestroy is called
    /// parents first when the current phase is over, or before the next, and until then the objects
    /// can still be read. Repeating this is harmless.
    pub fn destroy(self, world: &mut impl AsWorld) {
        destroy::doom_tree(world.world_mut(), self.entity());
    }

    /// Destroys it after Update in the first frame by which so many scaled seconds have passed.
    pub fn destroy_after(self, world: &mut impl AsWorld, seconds: f32) {
        if self.is_alive(world) {
            let due = coroutine::due_after(world.world().time().elapsed(), seconds);
            Runtime::of_mut(world.world_mut()).delayed.add(self.entity(), due);
        }
    }

    /// The object, for a message.
    pub(crate) fn label(self, world: &World) -> String {
        match self.name(world) {
            "" => format!("the object {}", self.entity()),
            name => format!("`{name}`"),
        }
    }

    /// Makes a change that gives no result, or reports why it was skipped.
    fn change(
        self,
        world: &mut World,
        operation: &str,
        change: impl FnOnce(&mut World, Entity) -> Result<(), Error>,
    ) {
        let outcome = match runtime::exists(world, self.entity()) {
            true => change(world, self.entity()),
            false => Err(Error::destroyed(self)),
        };
        outcome.unwrap_or_else(|error| runtime::report_skipped(world, operation, error));
    }
}

impl From<Entity> for GameObject {
    #[inline]
    fn from(entity: Entity) -> Self {
        if entity.is_null() { Self::NONE } else { Self(ObjectRef::Live(entity.to_bits())) }
    }
}

impl From<GameObject> for Entity {
    #[inline]
    fn from(object: GameObject) -> Self {
        object.entity()
    }
}

impl From<ObjectRef> for GameObject {
    #[inline]
    fn from(reference: ObjectRef) -> Self {
        Self(reference)
    }
}

impl From<GameObject> for ObjectRef {
    #[inline]
    fn from(object: GameObject) -> Self {
        object.0
    }
}

impl From<GameObject> for Value {
    fn from(object: GameObject) -> Self {
        object.to_value()
    }
}

impl Field for GameObject {
    fn kind() -> FieldKind {
        ObjectRef::kind()
    }

    fn initial() -> Self {
        Self::NONE
    }

    fn read(
        &mut self,
        value: &Value,
        reader: &mut Reader<'_>,
    ) -> Result<(), dotwork_authoring::Error> {
        self.0.read(value, reader)
    }

    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl fmt::Debug for GameObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GameObject({})", self.entity())
    }
}
