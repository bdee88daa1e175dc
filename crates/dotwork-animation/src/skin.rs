//! How joints move a mesh. Unity's counterpart is a skinned mesh's bones and bind poses.

use dotwork_graphics::Bounds;
use dotwork_macros::{BufferElement, Data};
use dotwork_transform::{LocalToWorld, math};
use glam::{Mat4, Vec3, Vec4};

use crate::JointMatrix;

/// The joints that a mesh's vertices name, and where the mesh was when it was bound to them.
/// Share one as a `Blob<Skin>`.
#[derive(Data, Clone, Debug, Default, PartialEq)]
pub struct Skin {
    joints: Vec<u32>,
    inverse_binds: Vec<Mat4>,
}

impl Skin {
    /// Stands for a bone that no joint moves. Its matrix is the one that it was bound with.
    pub(crate) const FIXED: u32 = u32::MAX - 1;

    /// For each joint number that the vertices use, in order: the joint's index in the skeleton,
    /// and the matrix from the mesh's space to that joint's.
    pub fn new(bindings: impl IntoIterator<Item = (usize, Mat4)>) -> Self {
        let narrow = |(joint, matrix)| (u32::try_from(joint).unwrap_or(u32::MAX), matrix);
        let (joints, inverse_binds) = bindings.into_iter().map(narrow).unzip();
        Self { joints, inverse_binds }
    }

    /// What [`new`](Self::new) was given.
    pub fn bindings(&self) -> impl ExactSizeIterator<Item = (usize, Mat4)> {
        self.joints.iter().zip(&self.inverse_binds).map(|(&joint, &bind)| (joint as usize, bind))
    }

    /// For each joint number, the matrix from the bound mesh to the model posed as in `joints`.
    /// A joint beyond the end of `joints` leaves its vertices where they are.
    pub fn matrices(&self, joints: &[JointMatrix]) -> impl ExactSizeIterator<Item = SkinMatrix> {
        self.joints.iter().zip(&self.inverse_binds).map(|(&joint, inverse_bind)| {
            let posed = |joint: &JointMatrix| math::mul_matrices(&joint.0, inverse_bind);
            let unposed = if joint == Self::FIXED { *inverse_bind } else { Mat4::IDENTITY };
            SkinMatrix(joints.get(joint as usize).map_or(unposed, posed))
        })
    }
}

/// The matrix that one joint applies to the vertices it moves.
///
/// A skinned mesh's entity has one for each joint number in a `Buffer<SkinMatrix>`. A renderer
/// blends them by a vertex's weights, then applies the entity's `LocalToWorld`.
#[derive(BufferElement, Clone, Copy, Debug, Default, PartialEq)]
#[buffer(inline = 0)]
#[repr(transparent)]
pub struct SkinMatrix(pub Mat4);

impl SkinMatrix {
    /// The blend of `matrices` for a vertex with these joint numbers and weights.
    #[inline]
    pub fn blend(matrices: &[Self], joints: [u16; 4], weights: Vec4) -> Self {
        let share = |slot: usize| {
            let matrix = matrices.get(usize::from(joints[slot])).copied().unwrap_or_default();
            matrix.0 * weights[slot]
        };
        Self(share(0) + share(1) + share(2) + share(3))
    }

    /// A box around a mesh with these `bounds` once `matrices` have bent it, for culling.
    pub fn bounds(matrices: &[Self], bounds: Bounds) -> Bounds {
        let moved = matrices.iter().map(|matrix| bounds.transformed(&LocalToWorld(matrix.0)));
        moved.reduce(|all, next| all.union(&next)).unwrap_or(bounds)
    }

    /// Where the matrix takes a vertex's position.
    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        LocalToWorld(self.0).transform_point(point)
    }
}
