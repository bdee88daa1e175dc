//! The bakers. Each physics component is its own authoring type.

use std::ptr;

use dotwork_authoring::Authoring;
use dotwork_bake::{Bake, BakeError, Baker, Bakery, TransformUsage};
use dotwork_ecs::Component;

use crate::{BoxCollider, CapsuleCollider, PhysicsMaterial, Rigidbody, SphereCollider};

/// Adds the bakers of [`Rigidbody`], the colliders and [`PhysicsMaterial`].
pub fn add_bakers(bakery: &mut Bakery) -> Result<(), BakeError> {
    bakery.add::<Rigidbody>()?.add::<PhysicsMaterial>()?;
    bakery.add::<BoxCollider>()?.add::<SphereCollider>()?.add::<CapsuleCollider>()?;
    Ok(())
}

impl Bake for Rigidbody {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, *self)
    }
}

impl Bake for PhysicsMaterial {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::NONE);
        baker.add(entity, *self)
    }
}

/// An entity has one component of a type, so further colliders of that type get entities of their own.
fn bake_collider<C: Authoring + Component + Copy>(
    collider: &C,
    baker: &mut Baker<'_>,
) -> Result<(), BakeError> {
    let object = baker.object();
    if object.component::<C>().is_some_and(|first| ptr::eq(first, collider)) {
        let entity = baker.entity(TransformUsage::RENDERABLE);
        return baker.add(entity, *collider);
    }
    let entity = baker.additional_entity(TransformUsage::RENDERABLE);
    baker.add(entity, *collider)?;
    object.component::<PhysicsMaterial>().map_or(Ok(()), |material| baker.add(entity, *material))
}

macro_rules! collider_bakers {
    ($($collider:ident),*) => {$(
        impl Bake for $collider {
            fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
                bake_collider(self, baker)
            }
        }
    )*};
}

collider_bakers!(BoxCollider, SphereCollider, CapsuleCollider);
