//! Gives poses between a world's last two frames, for a host that draws more often than it updates.
//!
//! Between two reads the table holds the poses that the host was given. A read first puts the world's
//! own poses back, so that the scan compares like with like, and afterwards blends them again.

use dotwork_storage::Entity;
use glam::{Mat3, Mat4, Quat};

use crate::Parts;
use crate::table::{Table, is_same_pose, slot};

/// A node that is on its way from one pose to another.
struct Motion {
    entity: Entity,
    from: Mat4,
    to: Mat4,
}

/// What a read knows about the world's progress since the last one.
pub(crate) struct Progress {
    pub frame: u64,
    /// How far to go from the frame before to this one, or `None` for the poses as they are.
    pub fraction: Option<f32>,
    /// False after a load, or on another world: nothing then leads from the old poses to the new.
    pub is_continuous: bool,
    /// Whether a handle may have gone to another entity.
    pub is_restored: bool,
}

pub(crate) struct Interpolation {
    pub teleport_distance: f32,
    /// The world's frame at the last read.
    frame: u64,
    /// How many frames the motions span.
    frames: u64,
    motions: Vec<Motion>,
    /// The pose that the host has of each node that is moving or has moved.
    given: Vec<(Entity, Mat4)>,
    /// By slot, whether a node is in `given`. All are false between two reads.
    is_listed: Vec<bool>,
}

impl Default for Interpolation {
    fn default() -> Self {
        let (motions, given, is_listed) = Default::default();
        Self { teleport_distance: f32::INFINITY, frame: 0, frames: 1, motions, given, is_listed }
    }
}

impl Interpolation {
    /// Puts back the poses that the last read found in the world. Gives whether there were any.
    pub fn rewind(&mut self, table: &mut Table) -> bool {
        for &Motion { entity, to, .. } in &self.motions {
            self.given.push((entity, std::mem::replace(&mut table.poses[slot(entity)], to)));
        }
        !self.motions.is_empty()
    }

    /// Blends the poses, and lists as moved the nodes whose pose is not the one that the host has.
    /// `earlier` has the old pose of each node that the scan listed.
    pub fn apply(&mut self, table: &mut Table, earlier: Option<&[Mat4]>, progress: Progress) {
        let last_frame = std::mem::replace(&mut self.frame, progress.frame);
        let Some(earlier) = earlier else { return };
        self.list_given(table, earlier);

        let blends = progress.is_continuous && progress.fraction.is_some();
        // Within one frame a node goes on as before, unless the host or an edit has put it elsewhere.
        self.motions.retain(|&Motion { entity, ref to, .. }| {
            (blends && progress.frame == last_frame)
                && table.record(entity).is_some()
                && is_same_pose(&table.poses[slot(entity)], to)
        });
        if blends && progress.frame > last_frame {
            self.frames = progress.frame - last_frame;
            self.start_motions(table, earlier, progress.is_restored);
        }
        // If several frames have passed, all but the last of them are behind.
        let fraction = progress.fraction.filter(|it| !it.is_nan()).unwrap_or(1.0).clamp(0.0, 1.0);
        let fraction = 1.0 - (1.0 - fraction) / self.frames as f32;
        for Motion { entity, from, to } in &self.motions {
            table.poses[slot(*entity)] = blend(from, to, fraction);
        }

        table.moved.clear();
        for (entity, given) in self.given.drain(..) {
            self.is_listed[slot(entity)] = false;
            if !is_same_pose(&table.poses[slot(entity)], &given) {
                table.moved.push(entity);
            }
        }
    }

    fn list_given(&mut self, table: &Table, earlier: &[Mat4]) {
        self.is_listed.resize(table.records.len(), false);
        self.given.retain(|&(entity, _)| table.record(entity).is_some());
        self.given.iter().for_each(|&(entity, _)| self.is_listed[slot(entity)] = true);
        let moved = table.moved.iter().copied().zip(earlier.iter().copied());
        self.given.extend(moved.filter(|&(entity, _)| !self.is_listed[slot(entity)]));
    }

    fn start_motions(&mut self, table: &Table, earlier: &[Mat4], is_restored: bool) {
        let longest = self.teleport_distance * self.frames as f32;
        for (&entity, &from) in table.moved.iter().zip(earlier) {
            let to = table.poses[slot(entity)];
            // After a rollback, a node that also looks different is likely to be another entity.
            let is_other = is_restored && table.records[slot(entity)].changed != Parts::NONE;
            let is_near = from.w_axis.distance(to.w_axis) <= longest;
            if is_near && !is_other && from.is_finite() && to.is_finite() {
                self.motions.push(Motion { entity, from, to });
            }
        }
    }
}

/// A pose part of the way between two. Blending whole matrices would shrink whatever turns, so the
/// rotation is taken out and blended along its arc. The rest, shear included, goes in a straight line.
fn blend(from: &Mat4, to: &Mat4, fraction: f32) -> Mat4 {
    if fraction <= 0.0 || fraction >= 1.0 {
        return if fraction <= 0.0 { *from } else { *to };
    }
    let [start, end] = [from, to].map(|pose| Mat3::from_mat4(*pose));
    let axes = match (start != end).then(|| rotation_of(start).zip(rotation_of(end))) {
        None => end,
        Some(None) => start + (end - start) * fraction,
        Some(Some((first, last))) => {
            let start = Mat3::from_quat(first.conjugate()) * start;
            let end = Mat3::from_quat(last.conjugate()) * end;
            Mat3::from_quat(first.slerp(last, fraction)) * (start + (end - start) * fraction)
        }
    };
    Mat4 { w_axis: from.w_axis.lerp(to.w_axis, fraction), ..Mat4::from_mat3(axes) }
}

/// The rotation that follows a matrix's Z and Y axes, unless those have collapsed.
fn rotation_of(axes: Mat3) -> Option<Quat> {
    let z = axes.z_axis.try_normalize()?;
    let x = axes.y_axis.cross(z).try_normalize()?;
    Some(Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z)).normalize())
}
