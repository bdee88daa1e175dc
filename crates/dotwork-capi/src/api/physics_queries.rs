//! Rays, sweeps and overlaps.

use std::ptr;

use dotwork::glam::{Quat, Vec3};
use dotwork::physics::{HitFilter, LayerMask, Physics, QueryShape, RayHit};

use super::physics::dw_party;
use crate::boundary::error::{ApiError, Result, dw_error, dw_status};
use crate::boundary::pointers::{OutPointer, value};
use crate::boundary::values::dw_entity;
use crate::state::handle::{dw_world, with_world};
use crate::state::modules::{DW_MODULE_PHYSICS, lacking};
use crate::state::visit::{dw_chunk, with_chunk};

/// Moves the shape along `direction`, and finds the first collider that it meets.
pub const DW_PROBE_FIRST: u32 = 0;
/// As `DW_PROBE_FIRST`, for every collider on its way, nearest first.
pub const DW_PROBE_ALL: u32 = 1;
/// Finds the colliders that the shape overlaps. A hit has only its `party`.
pub const DW_PROBE_OVERLAP: u32 = 2;
/// Finds the point of any collider that is nearest to `position`.
pub const DW_PROBE_NEAREST: u32 = 3;

/// A point, which makes a ray when it moves.
pub const DW_SHAPE_POINT: u32 = 0;
pub const DW_SHAPE_SPHERE: u32 = 1;
pub const DW_SHAPE_BOX: u32 = 2;
pub const DW_SHAPE_CAPSULE: u32 = 3;

pub const DW_HIT_SOLIDS: u32 = 0;
pub const DW_HIT_TRIGGERS: u32 = 1;
pub const DW_HIT_BOTH: u32 = 2;

/// A question about the colliders. With only `position`, `direction` and `max_distance` set, it is a
/// ray that finds the first solid one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_probe {
    /// One of the `DW_PROBE_` constants.
    pub mode: u32,
    /// One of the `DW_SHAPE_` constants.
    pub shape: u32,
    /// The shape's middle, or one end of a capsule's axis.
    pub position: [f32; 3],
    /// It need not have length 1.
    pub direction: [f32; 3],
    pub max_distance: f32,
    /// Of a sphere or a capsule.
    pub radius: f32,
    /// The other end of a capsule's axis.
    pub end: [f32; 3],
    /// The whole size of a box, and its unit quaternion. All zero is no rotation.
    pub size: [f32; 3],
    pub rotation: [f32; 4],
    /// One of the `DW_HIT_` constants.
    pub hits: u32,
    /// A set bit for each layer to pass through.
    pub excluded_layers: u32,
    /// Null, or a collider or a body to pass through.
    pub ignored: dw_entity,
}

#[repr(C)]
#[derive(Default)]
pub struct dw_hit {
    pub party: dw_party,
    pub point: [f32; 3],
    pub normal: [f32; 3],
    pub distance: f32,
}

impl From<RayHit> for dw_hit {
    fn from(hit: RayHit) -> Self {
        let (point, normal) = (hit.point.into(), hit.normal.into());
        Self { party: hit.party.into(), point, normal, distance: hit.distance }
    }
}

impl dw_probe {
    fn filter(&self) -> Result<HitFilter> {
        let filter = match self.hits {
            DW_HIT_SOLIDS => HitFilter::SOLIDS,
            DW_HIT_TRIGGERS => HitFilter::TRIGGERS,
            DW_HIT_BOTH => HitFilter::ALL,
            other => return Err(ApiError::argument(format_args!("{other} is no `DW_HIT_`"))),
        };
        let filter = filter.on_layers(LayerMask::from_bits(!self.excluded_layers));
        Ok(self.ignored.unless_null().map_or(filter, |entity| filter.ignoring(entity)))
    }

    /// A point has none.
    fn shape(&self) -> Result<Option<QueryShape>> {
        let position = Vec3::from(self.position);
        let rotation = Some(self.rotation).filter(|&it| it != [0.0; 4]);
        let rotation = rotation.map_or(Quat::IDENTITY, Quat::from_array);
        Ok(match self.shape {
            DW_SHAPE_POINT => None,
            DW_SHAPE_SPHERE => Some(QueryShape::sphere(position, self.radius)),
            DW_SHAPE_BOX => Some(QueryShape::cuboid(position, self.size.into(), rotation)),
            DW_SHAPE_CAPSULE => Some(QueryShape::capsule(position, self.end.into(), self.radius)),
            other => return Err(ApiError::argument(format_args!("{other} is no `DW_SHAPE_`"))),
        })
    }

    fn ask(&self, physics: &Physics, found: &mut dyn FnMut(dw_hit)) -> Result {
        let (from, along, reach) = (self.position.into(), self.direction.into(), self.max_distance);
        let (filter, mut all) = (self.filter()?, Vec::new());
        let mut first = None;
        match (self.mode, self.shape()?) {
            (DW_PROBE_FIRST, None) => first = physics.cast_ray(from, along, reach, filter),
            (DW_PROBE_FIRST, Some(it)) => first = physics.cast_shape(&it, along, reach, filter),
            (DW_PROBE_ALL, None) => physics.cast_ray_all(from, along, reach, filter, &mut all),
            (DW_PROBE_ALL, Some(it)) => physics.cast_shape_all(&it, along, reach, filter, &mut all),
            (DW_PROBE_NEAREST, None) => first = physics.nearest_point(from, reach, filter),
            (DW_PROBE_OVERLAP, Some(shape)) => {
                let mut parties = Vec::new();
                physics.overlap(&shape, filter, &mut parties);
                for party in parties {
                    found(dw_hit { party: party.into(), ..dw_hit::default() });
                }
            }
            (DW_PROBE_NEAREST, _) => {
                return Err(ApiError::argument("only a point has a nearest one"));
            }
            (DW_PROBE_OVERLAP, _) => return Err(ApiError::argument("a point overlaps nothing")),
            (other, _) => {
                return Err(ApiError::argument(format_args!("{other} is no `DW_PROBE_`")));
            }
        }
        first.into_iter().chain(all).for_each(|hit| found(hit.into()));
        Ok(())
    }
}

/// Needs POINTERS.
unsafe fn answer(
    physics: Option<&Physics>,
    probe: *const dw_probe,
    (hits, capacity): (*mut dw_hit, usize),
    count: *mut usize,
) -> Result {
    let physics = physics.ok_or_else(|| lacking(DW_MODULE_PHYSICS))?;
    if hits.is_null() && capacity > 0 {
        return Err(ApiError::null("hits"));
    }
    // SAFETY: passed on to the caller.
    let (probe, count) = unsafe { (value(probe, "probe")?, OutPointer::new(count, "count")?) };
    let mut found = 0;
    probe.ask(physics, &mut |hit| {
        if found < capacity {
            // SAFETY: POINTERS; there is room for `capacity` hits.
            unsafe { ptr::write(hits.add(found), hit) };
        }
        found += 1;
    })?;
    count.put(found);
    Ok(())
}

/// Asks about the colliders as they were at the start of the frame, or after the last step or
/// `dw_physics_sync`. `*count` is set to the number of hits, and the first `capacity` go to `hits`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_physics_probe(
    world: dw_world,
    probe: *const dw_probe,
    hits: *mut dw_hit,
    capacity: usize,
    count: *mut usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            answer(world.try_resource(), probe, (hits, capacity), count)
        })
    }
}

/// As `dw_physics_probe`, from a callback that has a chunk, on any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_chunk_probe(
    chunk: *const dw_chunk,
    probe: *const dw_probe,
    hits: *mut dw_hit,
    capacity: usize,
    count: *mut usize,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_chunk(chunk, error, |visit| {
            answer(visit.around.physics, probe, (hits, capacity), count)
        })
    }
}
