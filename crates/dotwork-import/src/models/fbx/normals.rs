//! Works out normals for a mesh that has none.

use std::collections::HashMap;

use glam::Vec3;

/// Each corner looks at every other that meets it, so a vertex with more than this is left sharp.
const MOST_SMOOTHED_FACES: usize = 256;

/// Faces are smooth across the vertices that they share, unless they meet at more than an angle.
pub(super) struct Smoother {
    least_cosine: f32,
    /// By vertex, the unit normal and the area of each face around it.
    around: HashMap<u32, Vec<(Vec3, f32)>>,
}

impl Smoother {
    pub fn new(degrees: f32) -> Self {
        // The margin keeps faces that meet at exactly the angle from being decided by rounding.
        let least_cosine = dotwork_transform::math::cos(degrees.to_radians()) - 1e-4;
        Self { least_cosine, around: HashMap::new() }
    }

    /// Adds the face with these vertices, each a number and a position, and returns its normal.
    pub fn add_face(&mut self, corners: &[(u32, Vec3)]) -> Vec3 {
        let origin = corners[0].1;
        let fan = corners[1..].array_windows().map(|[a, b]| (a.1 - origin).cross(b.1 - origin));
        let (normal, area) = fan.sum::<Vec3>().normalize_and_length();
        // The corners run anticlockwise here, and are reversed only when triangles are made.
        let normal = if area > 0.0 && area.is_finite() { -normal } else { return Vec3::ZERO };
        corners.iter().for_each(|&(it, _)| self.around.entry(it).or_default().push((normal, area)));
        normal
    }

    /// The normal at `vertex` of a face whose own normal is `face`.
    pub fn normal(&self, vertex: u32, face: Vec3) -> Vec3 {
        let around = self.around.get(&vertex).filter(|it| it.len() <= MOST_SMOOTHED_FACES);
        let near = around.into_iter().flatten().filter(|it| it.0.dot(face) >= self.least_cosine);
        near.map(|&(normal, area)| normal * area).sum::<Vec3>().normalize_or(face)
    }
}
