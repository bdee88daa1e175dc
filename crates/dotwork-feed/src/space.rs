//! Converts between Dotwork's left-handed space and the right-handed one of many hosts.

use dotwork_graphics::Mesh;
use dotwork_storage::Blob;
use glam::{Mat4, Quat, Vec3};

/// The space in which a feed gives poses, bounds and meshes. Both have +X to the right and +Y up, and
/// they show the same picture.
///
/// Each method converts from Dotwork's space to this one. It also converts back, as for a ray that the
/// host has picked.
///
/// ```
/// use dotwork_feed::Space;
/// use glam::Vec3;
///
/// assert_eq!(Space::RightHanded.vector(Vec3::new(1.0, 2.0, 3.0)), Vec3::new(1.0, 2.0, -3.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Space {
    /// Dotwork's own. Cameras and lights face +Z, and a triangle's corners run clockwise as seen from
    /// its front.
    #[default]
    LeftHanded,
    /// Z is negated. Cameras and lights face −Z, and a triangle's corners run counter-clockwise.
    RightHanded,
}

impl Space {
    /// Converts a position or a direction.
    #[inline]
    pub fn vector(self, vector: Vec3) -> Vec3 {
        match self {
            Self::LeftHanded => vector,
            Self::RightHanded => Vec3::new(vector.x, vector.y, -vector.z),
        }
    }

    /// Converts a rotation.
    #[inline]
    pub fn rotation(self, rotation: Quat) -> Quat {
        match self {
            Self::LeftHanded => rotation,
            Self::RightHanded => Quat::from_xyzw(-rotation.x, -rotation.y, rotation.z, rotation.w),
        }
    }

    /// Converts a pose, or the matrix of a skin's joint.
    #[inline]
    pub fn matrix(self, matrix: Mat4) -> Mat4 {
        // Mirroring both what goes in and what comes out negates the third row and the third column.
        const SIGN: u32 = 1 << 31;
        const SIGNS: [u32; 16] = [0, 0, SIGN, 0, 0, 0, SIGN, 0, SIGN, SIGN, 0, SIGN, 0, 0, SIGN, 0];
        match self {
            Self::LeftHanded => matrix,
            Self::RightHanded => {
                let bits: [u32; 16] = bytemuck::cast(matrix);
                bytemuck::cast::<[u32; 16], Mat4>(std::array::from_fn(|at| bits[at] ^ SIGNS[at]))
            }
        }
    }

    /// Converts a mesh's positions, normals and winding. Vertices and triangles keep their numbers.
    pub fn mesh(self, mesh: &Blob<Mesh>) -> Blob<Mesh> {
        if self == Self::LeftHanded {
            return mesh.clone();
        }
        let convert = |vectors: &[Vec3]| vectors.iter().map(|&it| self.vector(it)).collect();
        let triangles = mesh.indices().as_chunks().0.iter();
        let indices = triangles.flat_map(|&[first, second, third]| [first, third, second]);
        let mut builder = Mesh::builder(convert(mesh.positions()), indices.collect())
            .normals(convert(mesh.normals()))
            .uvs(mesh.uvs().to_vec());
        if let Some(colors) = mesh.colors() {
            builder = builder.colors(colors.to_vec());
        }
        if let Some((joints, weights)) = mesh.joints().zip(mesh.weights()) {
            builder = builder.skin(joints.to_vec(), weights.to_vec());
        }
        Blob::new(builder.build().expect("the mirror image of a valid mesh is valid"))
    }
}
