//! The system that loads, remeshes and unloads chunks of terrain.
//!
//! It keeps nothing between frames: each chunk's entity carries a digest of what its mesh was made
//! from, and all the rest follows from the components. A save or a snapshot therefore needs nothing
//! more, and the result depends on neither timing nor the number of workers.

use std::collections::{BTreeMap, BTreeSet};

use dotwork_ecs::{Blob, BoxError, Component, Entity, Group, IntoSystem, Shared, WithAny, World};
use dotwork_graphics::{Material, Mesh, RenderMesh};
use dotwork_transform::LocalToWorld;
use glam::{IVec2, Vec2, Vec3Swizzles, Vec4};

use crate::chunk_mesh::{ChunkMesh, mesh_chunk};
use crate::map::Area;
use crate::{Terrain, TerrainChunk};

const SYSTEM_NAME: &str = "stream_terrain";

/// Makes terrain load around its entity's `LocalToWorld`. While no entity has one, all of each
/// terrain loads.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TerrainFocus {
    /// How far along the ground terrain is loaded, in the terrain's own units.
    pub radius: f32,
}

impl TerrainFocus {
    /// A focus that loads terrain up to `radius` away.
    pub const fn new(radius: f32) -> Self {
        Self { radius }
    }
}

/// What the loaded chunks of all of a world's terrains add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TerrainStats {
    /// The number of meshes, which is that of chunks.
    pub meshes: usize,
    /// The triangles in them.
    pub triangles: usize,
    /// The vertices in them.
    pub vertices: usize,
    /// The cells that they cover.
    pub tiles: usize,
    /// The triangles that a mesh of six quads a face for each cell would take: 12 for a flat tile
    /// and 36 for a raised one.
    pub naive_triangles: usize,
}

impl TerrainStats {
    /// Counts what `world` has loaded.
    pub fn of(world: &mut World) -> Self {
        let mut stats = Self::default();
        world.query::<(&TerrainChunk, Shared<RenderMesh>)>().for_each(|(chunk, Shared(mesh))| {
            let (flat, raised) = (chunk.flat_tiles as usize, chunk.raised_tiles as usize);
            stats.meshes += 1;
            stats.triangles += mesh.0.triangle_count();
            stats.vertices += mesh.0.vertex_count();
            stats.tiles += flat + raised;
            stats.naive_triangles += 12 * flat + 36 * raised;
        });
        stats
    }
}

/// Adds the system `stream_terrain` to the late group, unless the world has it.
pub fn install(world: &mut World) {
    if !world.has_system(SYSTEM_NAME) {
        let system = stream_terrain.named(SYSTEM_NAME).in_group(Group::LATE);
        world.add_system(system.requires::<WithAny<(Terrain, TerrainChunk)>>());
    }
}

fn stream_terrain(world: &mut World) -> Result<(), BoxError> {
    let terrains = world.query::<(Entity, &Terrain)>().entities();
    let mut loaded: BTreeMap<u64, Vec<LoadedChunk>> =
        terrains.iter().map(|terrain| (terrain.to_bits(), Vec::new())).collect();
    let mut orphans = Vec::new();
    world.query::<(Entity, &TerrainChunk)>().for_each(|(entity, &chunk)| {
        match loaded.get_mut(&chunk.terrain.to_bits()) {
            Some(chunks) => chunks.push((entity, chunk)),
            None => orphans.push(entity),
        }
    });
    for orphan in orphans {
        world.destroy(orphan);
    }

    // One terrain's bad settings must not hold up the others.
    let mut outcome = Ok(());
    for terrain in terrains {
        let streamed = stream(world, terrain, &loaded[&terrain.to_bits()]);
        outcome = outcome.and(streamed.map_err(|error| format!("terrain {terrain}: {error}")));
    }
    #[cfg(feature = "physics")]
    crate::colliders::share_with_chunks(world);
    Ok(outcome?)
}

type LoadedChunk = (Entity, TerrainChunk);

fn stream(world: &mut World, owner: Entity, loaded: &[LoadedChunk]) -> Result<(), BoxError> {
    let pose = world.get::<LocalToWorld>(owner).copied().unwrap_or(LocalToWorld::IDENTITY);
    let view = ViewCircles::of(world, &pose);
    let terrain = world.get::<Terrain>(owner)?;
    terrain.check()?;
    let mut plan = StreamingPlan::new(terrain, &view, loaded);
    let settings = terrain.settings_digest();
    world.scheduler().labelled(SYSTEM_NAME).for_each_slice(&mut plan.work, 1, |_, batch| {
        for work in batch {
            let ChunkMesh { mesh, flat_tiles, raised_tiles } =
                mesh_chunk(terrain, work.coordinates);
            let (coordinates, digest) =
                (work.coordinates, terrain.chunk_digest(settings, work.coordinates));
            let chunk =
                TerrainChunk { terrain: owner, coordinates, digest, flat_tiles, raised_tiles };
            work.result = Some((chunk, Blob::new(mesh)));
        }
    });

    for &(entity, _) in loaded {
        // Writing only what differs leaves change filters quiet while the terrain stands still.
        if world.get::<LocalToWorld>(entity).ok() != Some(&pose) {
            world.add(entity, pose)?;
        }
    }
    for entity in plan.unload {
        world.destroy(entity);
    }
    let mut material = Material::from_color(Vec4::ONE);
    material.smoothness = 0.1;
    for MeshingTask { entity, result, .. } in plan.work {
        let (chunk, mesh) = result.expect("the loop above meshes every chunk");
        let entity = entity.unwrap_or_else(|| world.spawn((chunk, material, pose)));
        world.add(entity, chunk)?;
        world.set_shared(entity, RenderMesh(mesh))?;
    }
    Ok(())
}

/// The circles of ground that should be loaded, in a terrain's space. With none, all of it should.
struct ViewCircles(Vec<(Vec2, f32)>);

impl ViewCircles {
    fn of(world: &mut World, terrain: &LocalToWorld) -> Self {
        let foci = world.query::<(&LocalToWorld, &TerrainFocus)>();
        let circle = |(pose, focus): (&LocalToWorld, &TerrainFocus)| {
            let center = terrain.inverse_transform_point(pose.position()).unwrap_or_default();
            (center.xz(), focus.radius)
        };
        Self(foci.iter().map(circle).collect())
    }

    /// How far a chunk lies outside the nearest circle. It is negative inside.
    fn gap(&self, terrain: &Terrain, chunk: IVec2) -> f32 {
        // A cell of room on each side covers the corners and the shifted rows.
        let (cells, spacing) = (terrain.cells_of(chunk), terrain.grid.spacing());
        let (min, max) = ((cells.min - 1).as_vec2() * spacing, cells.max.as_vec2() * spacing);
        let gap = |&(center, radius): &(Vec2, f32)| {
            (min - center).max(center - max).max(Vec2::ZERO).length() - radius
        };
        if self.0.is_empty() { 0.0 } else { self.0.iter().map(gap).fold(f32::INFINITY, f32::min) }
    }

    /// The `count` nearest chunks that are in view and pass `is_wanted`, nearest first.
    fn nearest(
        &self,
        terrain: &Terrain,
        count: usize,
        is_wanted: impl Fn(IVec2) -> bool,
    ) -> Vec<IVec2> {
        let all = terrain.chunks();
        if self.0.is_empty() {
            return all.cells().filter(|&chunk| is_wanted(chunk)).take(count).collect();
        }
        let span = terrain.grid.spacing() * Terrain::CHUNK_CELLS as f32;
        let chunk_at = |point: Vec2| (point / span).as_ivec2().clamp(all.min, all.max);
        let around = |&(center, radius): &(Vec2, f32)| Area {
            min: chunk_at(center - radius - span),
            max: chunk_at(center + radius + 2.0 * span),
        };
        let near = self.0.iter().flat_map(|circle| around(circle).cells());
        let mut found: Vec<(f32, IVec2)> = near
            .filter(|&chunk| is_wanted(chunk))
            .map(|chunk| (self.gap(terrain, chunk), chunk))
            .filter(|&(gap, _)| gap <= 0.0)
            .collect();
        found
            .sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then((a.1.y, a.1.x).cmp(&(b.1.y, b.1.x))));
        found.dedup();
        found.into_iter().take(count).map(|(_, chunk)| chunk).collect()
    }
}

/// What one frame does to one terrain.
struct StreamingPlan {
    unload: Vec<Entity>,
    work: Vec<MeshingTask>,
}

/// A chunk to be meshed.
struct MeshingTask {
    coordinates: IVec2,
    /// Its entity, if it is loaded and out of date.
    entity: Option<Entity>,
    result: Option<(TerrainChunk, Blob<Mesh>)>,
}

impl StreamingPlan {
    fn new(terrain: &Terrain, view: &ViewCircles, loaded: &[LoadedChunk]) -> Self {
        let (budget, settings) = (terrain.chunks_per_frame as usize, terrain.settings_digest());
        // A focus that wavers at a chunk's edge must not load and unload it over and over.
        let slack = terrain.grid.radius * Terrain::CHUNK_CELLS as f32 * 0.5;
        let (mut unload, mut stale, mut present) = (Vec::new(), Vec::new(), BTreeSet::new());
        for &(entity, TerrainChunk { coordinates, digest, .. }) in loaded {
            let is_valid =
                terrain.chunks().contains(coordinates) && present.insert(coordinates.to_array());
            let gap = if is_valid { view.gap(terrain, coordinates) } else { f32::INFINITY };
            if gap > slack {
                unload.push((-gap, entity));
            } else if digest != terrain.chunk_digest(settings, coordinates) {
                stale.push((gap, (coordinates, Some(entity))));
            }
        }

        // What is already in sight is put right before anything new is loaded.
        let mut work = lowest(stale, budget);
        let is_missing = |chunk: IVec2| !present.contains(&chunk.to_array());
        let missing = view.nearest(terrain, budget - work.len(), is_missing);
        work.extend(missing.into_iter().map(|coordinates| (coordinates, None)));
        let unmeshed = |(coordinates, entity)| MeshingTask { coordinates, entity, result: None };
        Self { unload: lowest(unload, budget), work: work.into_iter().map(unmeshed).collect() }
    }
}

/// The `count` items with the lowest ranks. Ties keep their order.
fn lowest<T>(mut ranked: Vec<(f32, T)>, count: usize) -> Vec<T> {
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked.into_iter().take(count).map(|(_, item)| item).collect()
}
