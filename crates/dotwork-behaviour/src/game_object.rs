//! The reference to a game object, as plain data. What can be done with one is in `object`.

use std::cmp::Ordering;
use std::fmt;

use dotwork_authoring::{AuthoringField, FieldKind, ObjectRef, Packer, Reader, SourceValue};
use dotwork_ecs::{Data, Entity};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};

/// Refers to a game object, as Unity's `GameObject` and `Transform` do. It is `Copy`, never dangles,
/// and can be a field of a behaviour or of a component. Each method takes the
/// [`World`](dotwork_ecs::World) or a callback's
/// [`Context`](crate::Context).
///
/// An object is an entity, and any entity can be treated as one. Once it is gone, methods that read
/// give `None` or `false`, and those with a `Result` give an error. The rest are skipped, and
/// [`World::update`](dotwork_ecs::World::update) reports that.
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut world = World::new();
/// let (knight, sword) = (GameObject::new(&mut world, "Knight"), GameObject::new(&mut world, "Sword"));
/// sword.set_parent(&mut world, knight)?;
///
/// knight.translate(&mut world, Vec3::X);
/// assert_eq!(sword.position(&world), Some(Vec3::X));
/// knight.set_active(&mut world, false);
/// assert!(!sword.is_active(&world));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct GameObject(ObjectRef);

impl GameObject {
    /// Refers to no object. It is the default.
    pub const NONE: Self = Self(ObjectRef::None);

    /// Its entity, which is null if it refers to no object.
    #[inline]
    pub fn entity(self) -> Entity {
        self.0.live().map_or(Entity::NULL, Entity::from_bits)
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

impl From<GameObject> for SourceValue {
    fn from(object: GameObject) -> Self {
        object.to_value()
    }
}

impl AuthoringField for GameObject {
    fn kind() -> FieldKind {
        ObjectRef::kind()
    }

    fn initial() -> Self {
        Self::NONE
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

    #[inline]
    fn write_packed(&self, output: &mut Packer) {
        self.0.write_packed(output);
    }

    #[inline]
    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        ObjectRef::read_packed(input).map(Self)
    }
}

/// In a component it is saved and remapped as its entity is.
impl Data for GameObject {
    const HAS_ENTITIES: bool = true;

    fn shape() -> Shape {
        Shape::Entity
    }

    fn encode(&self, output: &mut Encoder) {
        output.write(&self.entity());
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read::<Entity>().map(Self::from)
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(self.entity()).into();
    }
}

/// Objects sort as their entities do, so they can be the keys of a `BTreeMap`.
impl Ord for GameObject {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |it: &Self| (it.0.live().map(Entity::from_bits), it.0.id());
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for GameObject {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for GameObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GameObject({})", self.entity())
    }
}
