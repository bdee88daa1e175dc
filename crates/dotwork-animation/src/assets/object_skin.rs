//! Skins whose bones are objects of the scene, as those of Unity's `SkinnedMeshRenderer` are.
//!
//! Only the objects that clips name are joints of an animator's skeleton. Any other bone is fixed
//! to the nearest joint above it, so its place there is folded into the skin's own matrices.

use std::collections::HashMap;

use dotwork_authoring::ObjectId;
use dotwork_bake::{BakeError, Baker, SceneObject, TransformUsage};
use dotwork_ecs::Entity;
use dotwork_transform::math::{affine_inverse, mul_matrices};
use glam::Mat4;

use super::Animator;
use super::objects::{ObjectRig, local_pose};
use crate::{JointMatrix, Skin, SkinnedMesh};

/// The space that joint matrices are in, and the objects that are joints in it.
struct JointSpace<'a> {
    top: SceneObject<'a>,
    joints: HashMap<ObjectId, usize>,
}

impl JointSpace<'_> {
    /// The nearest joint at or above `object`, and the object's matrix in that joint's space, or with
    /// no joint in the space of `top`.
    fn anchor(&self, object: SceneObject<'_>) -> (Option<usize>, Mat4) {
        let mut matrix = Mat4::IDENTITY;
        for above in object.with_ancestors() {
            if above.id() == self.top.id() {
                return (None, matrix);
            } else if let Some(&joint) = self.joints.get(&above.id()) {
                return (Some(joint), matrix);
            }
            matrix = mul_matrices(&local_pose(above).to_matrix(), &matrix);
        }
        (None, mul_matrices(&affine_inverse(&self.top.world_matrix()).unwrap_or_default(), &matrix))
    }
}

/// Ties the baker's mesh to `bones`, which has an object for each binding of `skin`. It also gives
/// the joints' matrices as the scene has them. If no clip moves a bone, the animator is null.
pub(super) fn bind<'a>(
    skin: &Skin,
    bones: &[SceneObject<'a>],
    baker: &mut Baker<'a>,
) -> Result<(SkinnedMesh, Vec<JointMatrix>), BakeError> {
    let mesh = baker.object();
    let above_bones: Vec<_> =
        bones.first().into_iter().flat_map(|it| it.with_ancestors()).collect();
    let mut shared_ancestors =
        mesh.with_ancestors().skip_while(|it| !above_bones.contains(it)).peekable();
    let top = shared_ancestors.peek().copied().unwrap_or(mesh);
    let (mut space, mut animator, mut matrices) =
        (JointSpace { top, joints: HashMap::new() }, Entity::NULL, Vec::new());
    for top in shared_ancestors {
        let Some(settings) = top.component::<Animator>() else { continue };
        let Some(rig) = ObjectRig::bind(settings, top, baker.files())? else { continue };
        let joints = rig.objects.iter().enumerate();
        let joints = joints.filter_map(|(joint, object)| Some((object.as_ref()?.id(), joint)));
        let animated = JointSpace { top, joints: joints.collect() };
        if bones.iter().any(|&bone| animated.anchor(bone).0.is_some()) {
            matrices = rig.skeleton(settings.apply_root_motion)?.matrices(&[]);
            (space, animator) = (animated, baker.entity_of(top, TransformUsage::NONE));
            break;
        }
    }

    let bindings = skin.bindings().enumerate().map(|(index, (_, inverse_bind))| {
        let (joint, offset) = space.anchor(bones.get(index).copied().unwrap_or(mesh));
        (joint.unwrap_or(Skin::FIXED as usize), mul_matrices(&offset, &inverse_bind))
    });
    let skin = baker.blob(Skin::new(bindings));
    let (joint, offset) = space.anchor(mesh);
    let to_own_space = affine_inverse(&offset).filter(|_| offset != Mat4::IDENTITY);
    let at_joint = joint.map(|joint| joint as u32);
    Ok((SkinnedMesh { animator, skin, at_joint, to_own_space }, matrices))
}
