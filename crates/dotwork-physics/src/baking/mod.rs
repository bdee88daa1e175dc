//! The bakers. Most physics components are their own authoring types, and [`authoring`] has the rest.

pub mod authoring;

use std::ptr;

use dotwork_authoring::{Authoring, AuthoringField, FieldKind, Reader, SourceError, SourceValue};
use dotwork_bake::{Bake, BakeError, Baker, Bakery, TransformUsage};
use dotwork_ecs::{Component, Entity};

use self::authoring::*;
use crate::{
    BoxCollider, CapsuleCollider, Layer, LayerMask, LayerMatrix, PhysicsMaterial, PhysicsSettings,
    Rigidbody, SphereCollider,
};

/// Adds the bakers of all physics components.
pub fn add_bakers(bakery: &mut Bakery) -> Result<(), BakeError> {
    bakery.add::<Rigidbody>()?.add::<PhysicsMaterial>()?.add::<CharacterControllerAuthoring>()?;
    bakery.add::<Layer>()?.add::<LayerMatrix>()?.add::<PhysicsSettings>()?;
    bakery.add::<BoxCollider>()?.add::<SphereCollider>()?.add::<CapsuleCollider>()?;
    bakery.add::<MeshColliderAuthoring>()?.add::<FixedJointAuthoring>()?;
    bakery.add::<HingeJointAuthoring>()?.add::<SpringJointAuthoring>()?;
    bakery.add::<BallJointAuthoring>()?.add::<SliderJointAuthoring>()?;
    Ok(())
}

macro_rules! baked_as_they_are {
    ($($component:ident: $usage:ident),*) => {$(
        impl Bake for $component {
            fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
                let entity = baker.entity(TransformUsage::$usage);
                baker.add(entity, Self::clone(self))
            }
        }
    )*};
}

baked_as_they_are!(
    Rigidbody: DYNAMIC, PhysicsMaterial: NONE, Layer: NONE, LayerMatrix: NONE, PhysicsSettings: NONE
);

fn is_first<A: Authoring>(part: &A, baker: &Baker<'_>) -> bool {
    baker.object().component::<A>().is_some_and(|first| ptr::eq(first, part))
}

/// An entity has one component of a type, so further colliders and joints of that type get entities
/// of their own. This gives one of those, unless `part` is the object's first.
fn extra_entity<A: Authoring>(part: &A, baker: &mut Baker<'_>) -> Option<Entity> {
    (!is_first(part, baker)).then(|| baker.additional_entity(TransformUsage::RENDERABLE))
}

fn bake_collider(
    source: &impl Authoring,
    collider: impl Component,
    baker: &mut Baker<'_>,
) -> Result<(), BakeError> {
    let Some(entity) = extra_entity(source, baker) else {
        let entity = baker.entity(TransformUsage::RENDERABLE);
        return baker.add(entity, collider);
    };
    let object = baker.object();
    object
        .component::<PhysicsMaterial>()
        .map_or(Ok(()), |material| baker.add(entity, *material))?;
    object.component::<Layer>().map_or(Ok(()), |layer| baker.add(entity, *layer))?;
    baker.add(entity, collider)
}

macro_rules! collider_bakers {
    ($($collider:ident),*) => {$(
        impl Bake for $collider {
            fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
                bake_collider(self, *self, baker)
            }
        }
    )*};
}

collider_bakers!(BoxCollider, SphereCollider, CapsuleCollider);

impl AuthoringField for LayerMask {
    fn kind() -> FieldKind {
        Vec::<u8>::kind()
    }

    fn initial() -> Self {
        Self::NONE
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let mut layers: Vec<u8> = self.iter().collect();
        layers.read(value, reader)?;
        if !layers.iter().all(|&layer| Self::ALL.contains(layer)) {
            return Err(reader.mismatch(value, "a list of layers from 0 to 31"));
        }
        *self = Self::of(&layers);
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        self.iter().collect::<Vec<u8>>().to_value()
    }
}
