//! Gives mirrors Bevy's meshes, materials, lights and cameras.
//!
//! A Bevy entity draws one mesh in one material. So a node with one surface draws it itself, and a
//! node with several has a child for each.

mod cache;
mod lights;
mod materials;
mod meshes;

use std::collections::HashSet;

use bevy_asset::{Assets, Handle};
use bevy_camera::primitives::Aabb;
use bevy_camera::visibility::{NoAutoAabb, NoFrustumCulling};
use bevy_ecs::prelude::{ChildOf, Component, Entity as BevyEntity, EntityWorldMut, World};
use bevy_image::Image;
use bevy_math::Mat4;
use bevy_mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy_mesh::{Mesh, Mesh3d};
use bevy_pbr::{MAX_JOINTS, MeshMaterial3d, StandardMaterial};
use dotwork::animation::SkinMatrix;
use dotwork::ecs::Buffer;
use dotwork::feed::{AssetChange, AssetId, Changes, Node, Parts, Space};
use dotwork::graphics::{Bounds, Surface};

use self::materials::Materials;
use self::meshes::{BevyMeshKey, Meshes};
use crate::mirror::{Mirrors, updated_nodes};

/// The matrices that bend a skinned mesh.
pub(crate) type Joints = Buffer<SkinMatrix>;

/// All that makes an entity draw a surface.
type SurfaceComponents =
    (Mesh3d, MeshMaterial3d<StandardMaterial>, SkinnedMesh, Aabb, NoAutoAabb, NoFrustumCulling);

/// How a mirror is being drawn.
#[derive(Component, Default)]
struct Drawing {
    /// The children that draw its surfaces, if it has several.
    children: Vec<BevyEntity>,
    joints: Option<Handle<SkinnedMeshInverseBindposes>>,
    is_mirrored: bool,
}

pub(crate) struct Pbr {
    has_cameras: bool,
    meshes: Meshes,
    materials: Materials,
}

impl Pbr {
    pub fn new(has_cameras: bool) -> Self {
        Self { has_cameras, meshes: Meshes::default(), materials: Materials::default() }
    }

    /// For a new feed, which numbers its assets afresh.
    pub fn forget_assets(&mut self) {
        *self = Self::new(self.has_cameras);
    }

    pub fn apply(&mut self, host: &mut World, mirrors: &Mirrors, changes: Changes<'_>) {
        // A server built from the same code has no renderer.
        if !(host.contains_resource::<Assets<Mesh>>()
            && host.contains_resource::<Assets<Image>>()
            && host.contains_resource::<Assets<StandardMaterial>>())
        {
            return;
        }
        self.forget_changed_assets(changes);
        let look = Parts::MESH | Parts::SURFACES | Parts::MATERIAL | Parts::BOUNDS;
        for (node, parts) in updated_nodes(changes) {
            let Some(mut mirror) = mirrors.entity_mut(host, node.entity()) else { continue };
            if parts.contains(Parts::LIGHT) {
                lights::set_light(&mut mirror, node.light());
            }
            if parts.contains(Parts::CAMERA) && self.has_cameras {
                lights::set_camera(&mut mirror, node);
            }
            let mirror = mirror.id();
            if parts.intersects(look) || parts.contains(Parts::WATCHED) && !bend(host, mirror, node)
            {
                self.draw(host, mirror, node, changes);
            }
        }
        for node in changes.moved().iter().filter_map(|&entity| changes.node(entity)) {
            let Some(mirror) = mirrors.get(node.entity()) else { continue };
            if host.get::<Drawing>(mirror).is_some_and(|it| it.is_mirrored != is_mirrored(node)) {
                self.draw(host, mirror, node, changes);
            }
        }
    }

    /// Bevy frees an asset with its last handle, so one that has gone needs nothing done.
    fn forget_changed_assets(&mut self, changes: Changes<'_>) {
        let changed = changes.assets().iter().filter_map(|change| match change {
            AssetChange::Changed(id) => Some(*id),
            _ => None,
        });
        let changed: HashSet<AssetId> = changed.collect();
        if !changed.is_empty() {
            self.meshes.forget(&changed);
            self.materials.forget_textures(&changed);
        }
    }

    /// Gives a mirror what its node now looks like, in place of what it had.
    fn draw(&mut self, host: &mut World, mirror: BevyEntity, node: Node<'_>, changes: Changes<'_>) {
        let joints = joints_of(host, node);
        let surfaces = self.surfaces_of(host, node, changes, joints.is_some());
        let old = host.get_mut::<Drawing>(mirror).map(|mut it| std::mem::take(&mut *it));
        if old.is_none() && surfaces.is_empty() {
            return;
        }
        let mut children = old.unwrap_or_default().children;
        let wanted = if surfaces.len() > 1 { surfaces.len() } else { 0 };
        children.retain(|&child| host.get_entity(child).is_ok());
        children.drain(wanted.min(children.len())..).for_each(|child| _ = host.despawn(child));
        children.resize_with(wanted, || host.spawn(ChildOf(mirror)).id());
        if surfaces.len() != 1 {
            host.entity_mut(mirror).remove::<SurfaceComponents>();
        }

        // Bevy multiplies each joint's pose by its bind pose. With the mirror as every joint, the bind
        // poses can be the finished skin matrices, and no entity is needed for a bone.
        let skin = joints.map(|matrices| SkinnedMesh {
            joints: vec![mirror; matrices.len()],
            inverse_bindposes: host
                .resource_mut::<Assets<SkinnedMeshInverseBindposes>>()
                .add(matrices),
        });
        for (index, surface) in surfaces.into_iter().enumerate() {
            let mut drawer = host.entity_mut(children.get(index).copied().unwrap_or(mirror));
            drawer.insert(surface);
            set_skin_and_bounds(&mut drawer, skin.clone(), node.bounds());
        }
        let joints = skin.map(|skin| skin.inverse_bindposes);
        host.entity_mut(mirror).insert(Drawing {
            children,
            joints,
            is_mirrored: is_mirrored(node),
        });
    }

    fn surfaces_of(
        &mut self,
        host: &mut World,
        node: Node<'_>,
        changes: Changes<'_>,
        is_skinned: bool,
    ) -> Vec<(Mesh3d, MeshMaterial3d<StandardMaterial>)> {
        let Some(((id, mesh), own)) = node.mesh().zip(node.material()) else { return Vec::new() };
        let plain = [Surface::default()];
        let surfaces = node.surfaces().map_or(&plain[..], |surfaces| surfaces);
        let drawn = surfaces.iter().filter(|surface| !surface.indices(mesh).is_empty());
        let convert = |surface: &Surface| {
            let mesh = self.meshes.get(host, BevyMeshKey::new(id, mesh, surface, is_skinned), mesh);
            let material = self.materials.get(host, changes, surface, own, is_mirrored(node));
            (Mesh3d(mesh), MeshMaterial3d(material))
        };
        drawn.map(convert).collect()
    }
}

fn is_mirrored(node: Node<'_>) -> bool {
    dotwork::glam::Mat3::from_mat4(node.pose()).determinant() < 0.0
}

/// The skin matrices of a node, if it has some that Bevy can use.
fn joints_of(host: &World, node: Node<'_>) -> Option<Vec<Mat4>> {
    let joints = node.get::<Joints>().filter(|joints| (1..=MAX_JOINTS).contains(&joints.len()))?;
    let convert = |joint: &SkinMatrix| {
        Mat4::from_cols_array(&Space::RightHanded.matrix(joint.0).to_cols_array())
    };
    let can_bend = node.mesh()?.1.joints().is_some()
        && host.contains_resource::<Assets<SkinnedMeshInverseBindposes>>();
    can_bend.then(|| joints.iter().map(convert).collect())
}

/// Passes a node's skin matrices on. Gives `false` if their number has changed, so that it has to be
/// drawn afresh.
fn bend(host: &mut World, mirror: BevyEntity, node: Node<'_>) -> bool {
    let handle = host.get::<Drawing>(mirror).and_then(|drawing| drawing.joints.clone());
    match (handle, joints_of(host, node)) {
        (Some(handle), Some(matrices)) => {
            let mut assets = host.resource_mut::<Assets<SkinnedMeshInverseBindposes>>();
            let known = assets.get_mut(&handle).filter(|known| known.len() == matrices.len());
            known.map(|mut known| *known = matrices.into()).is_some()
        }
        (handle, matrices) => handle.is_none() && matrices.is_none(),
    }
}

fn set_skin_and_bounds(
    drawer: &mut EntityWorldMut,
    skin: Option<SkinnedMesh>,
    bounds: Option<Bounds>,
) {
    // A skin can carry its mesh anywhere, so it is culled only by bounds that the game gives.
    match skin.is_some() && bounds.is_none() {
        true => drawer.insert(NoFrustumCulling),
        false => drawer.remove::<NoFrustumCulling>(),
    };
    match skin {
        Some(skin) => drawer.insert(skin),
        None => drawer.remove::<SkinnedMesh>(),
    };
    if let Some(Bounds { center, extents }) = bounds {
        let (center, half_extents) = (center.to_array().into(), extents.to_array().into());
        drawer.insert((Aabb { center, half_extents }, NoAutoAabb));
    } else if drawer.contains::<NoAutoAabb>() {
        drawer.remove::<(Aabb, NoAutoAabb)>();
    }
}
