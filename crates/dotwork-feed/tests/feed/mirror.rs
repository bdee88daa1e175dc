//! A naive host. It copies the whole world at each read, and checks that the feed's lists are exactly
//! the differences between two such copies.

use std::collections::{BTreeMap, BTreeSet};

use dotwork_ecs::{Blob, Destroyed, Disabled, Entity, Prefab, World};
use dotwork_feed::{AssetChange, AssetId, Changes, Feed, Parts, RenderAsset};
use dotwork_graphics::{Bounds, Camera, Light, Material, Mesh, RenderMesh, Surface, Surfaces};
use dotwork_transform::{Hierarchy, LocalToWorld};
use glam::Mat4;

use crate::support::{Health, sorted};

struct NodeCopy {
    pose: Mat4,
    parent: Option<Entity>,
    mesh: Option<Blob<Mesh>>,
    surfaces: Option<Surfaces>,
    material: Option<Material>,
    bounds: Option<Bounds>,
    light: Option<Light>,
    camera: Option<Camera>,
    health: Option<Health>,
}

fn is_node(world: &World, entity: Entity) -> bool {
    world.has::<LocalToWorld>(entity)
        && !world.has::<Disabled>(entity)
        && !world.has::<Prefab>(entity)
        && !world.has::<Destroyed>(entity)
}

fn bits(pose: Mat4) -> [u32; 16] {
    pose.to_cols_array().map(f32::to_bits)
}

impl NodeCopy {
    fn of(world: &World, entity: Entity) -> Self {
        macro_rules! get {
            ($type:ty) => {
                world.has::<$type>(entity).then(|| world.get::<$type>(entity).unwrap().clone())
            };
        }
        Self {
            pose: world.get::<LocalToWorld>(entity).unwrap().0,
            parent: world.parent(entity).filter(|&parent| is_node(world, parent)),
            mesh: get!(RenderMesh).map(|mesh| mesh.0),
            surfaces: get!(Surfaces),
            material: get!(Material),
            bounds: get!(Bounds),
            light: get!(Light),
            camera: get!(Camera),
            health: get!(Health).filter(|_| world.is_enabled::<Health>(entity).unwrap()),
        }
    }

    fn differences(&self, other: &Self) -> Parts {
        let parts = [
            (self.parent != other.parent, Parts::PARENT),
            (self.mesh != other.mesh, Parts::MESH),
            (self.surfaces != other.surfaces, Parts::SURFACES),
            (self.material != other.material, Parts::MATERIAL),
            (self.bounds != other.bounds, Parts::BOUNDS),
            (self.light != other.light, Parts::LIGHT),
            (self.camera != other.camera, Parts::CAMERA),
            (self.health != other.health, Parts::WATCHED),
        ];
        parts.into_iter().filter(|it| it.0).fold(Parts::NONE, |all, it| all | it.1)
    }
}

pub struct Mirror {
    feed: Feed,
    nodes: BTreeMap<Entity, NodeCopy>,
    /// These two are made only from what the feed says.
    parents: BTreeMap<Entity, Option<Entity>>,
    assets: BTreeMap<AssetId, RenderAsset>,
}

impl Mirror {
    pub fn new(feed: Feed) -> Self {
        let (nodes, parents, assets) = Default::default();
        Self { feed: feed.watching::<Health>(), nodes, parents, assets }
    }

    pub fn read(&mut self, world: &World) {
        let entities = world.store().entities().filter(|&entity| is_node(world, entity));
        let copies = entities.map(|entity| (entity, NodeCopy::of(world, entity))).collect();
        let (old, new) = (std::mem::replace(&mut self.nodes, copies), &self.nodes);
        let changes = self.feed.read(world);

        let only_in = |a: &BTreeMap<Entity, NodeCopy>, b: &BTreeMap<Entity, NodeCopy>| {
            Vec::from_iter(a.keys().copied().filter(|entity| !b.contains_key(entity)))
        };
        assert_eq!(sorted(changes.vanished()), only_in(&old, new), "vanished");
        assert_eq!(sorted(changes.appeared()), only_in(new, &old), "appeared");
        let kept = new.iter().filter_map(|(&entity, now)| Some((entity, old.get(&entity)?, now)));
        let moved = kept.clone().filter(|(_, then, now)| bits(then.pose) != bits(now.pose));
        assert_eq!(sorted(changes.moved()), Vec::from_iter(moved.map(|it| it.0)), "moved");
        let expected = kept.map(|(entity, then, now)| (entity, then.differences(now)));
        let mut changed = changes.changed().to_vec();
        changed.sort_by_key(|it| it.0);
        assert_eq!(changed, Vec::from_iter(expected.filter(|it| it.1 != Parts::NONE)), "changed");

        follow_hierarchy(&mut self.parents, changes);
        follow_assets(&mut self.assets, changes);
        self.check_nodes();
    }

    fn check_nodes(&self) {
        let (space, mut used) = (self.feed.space(), BTreeSet::new());
        assert_eq!(self.feed.len(), self.nodes.len());
        assert_eq!(self.feed.nodes().count(), self.nodes.len());
        for (&entity, copy) in &self.nodes {
            let node = self.feed.node(entity).unwrap();
            assert_eq!(bits(node.pose()), bits(space.matrix(copy.pose)));
            assert_eq!((node.parent(), self.parents[&entity]), (copy.parent, copy.parent));
            assert_eq!(node.material(), copy.material.as_ref());
            assert_eq!((node.light(), node.camera()), (copy.light.as_ref(), copy.camera.as_ref()));
            assert_eq!(node.get(), copy.health.as_ref());
            let center = copy.bounds.map(|bounds| space.vector(bounds.center));
            assert_eq!(node.bounds().map(|bounds| bounds.center), center);
            let vertices = |mesh: &Blob<Mesh>| mesh.vertex_count();
            assert_eq!(node.mesh().map(|it| vertices(it.1)), copy.mesh.as_ref().map(vertices));
            if let Some((id, mesh)) = node.mesh() {
                assert_eq!(self.assets[&id], RenderAsset::Mesh(mesh.clone()));
                used.insert(id);
            }
            assert_eq!(node.surfaces(), copy.surfaces.as_ref());
            for texture in copy.surfaces.iter().flat_map(|it| it.iter()).flat_map(Surface::textures)
            {
                let id = self.feed.texture_id(texture).unwrap();
                assert_eq!(self.assets[&id], RenderAsset::Texture(texture.clone()));
                used.insert(id);
            }
        }
        assert!(self.assets.keys().eq(&used), "the host has an asset that nothing uses");
    }
}

/// Applies the lists in order, as a host with a real tree must: each parent exists, and no ring forms.
fn follow_hierarchy(parents: &mut BTreeMap<Entity, Option<Entity>>, changes: Changes<'_>) {
    changes.vanished().iter().for_each(|entity| _ = parents.remove(entity));
    let changed = changes.changed().iter().filter(|it| it.1.contains(Parts::PARENT));
    for entity in changes.appeared().iter().copied().chain(changed.map(|it| it.0)) {
        let parent = changes.node(entity).unwrap().parent();
        assert!(parent.is_none_or(|parent| parents.contains_key(&parent)), "a parent came late");
        let mut ancestors = std::iter::successors(parent, |it| *parents.get(it)?);
        assert!(ancestors.all(|ancestor| ancestor != entity), "the order made a ring");
        parents.insert(entity, parent);
    }
}

fn follow_assets(assets: &mut BTreeMap<AssetId, RenderAsset>, changes: Changes<'_>) {
    for &change in changes.assets() {
        let mut upload = |id| assets.insert(id, changes.asset(id).unwrap().clone());
        match change {
            AssetChange::Arrived(id) => assert_eq!(upload(id), None),
            AssetChange::Changed(id) => {
                assert_ne!(&upload(id).unwrap(), changes.asset(id).unwrap())
            }
            AssetChange::Gone(id) => assert!(assets.remove(&id).is_some()),
            other => panic!("{other:?} is not known"),
        }
    }
}
