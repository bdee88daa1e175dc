//! Real models, from the folder that `DOTWORK_CORPUS` names.

use dotwork_animation::{Avatar, HumanBone, Model, Retargeter};
use dotwork_authoring::{DiskFiles, FilePath, Loader};
use dotwork_import::{retarget, with_model_formats};
use glam::{Mat4, Vec3};

use crate::support::{bakery, check_text_bakes_the_same};

fn path(name: &str) -> FilePath {
    crate::support::corpus("models").join(name).into()
}

fn loader() -> Loader {
    with_model_formats(Loader::new(DiskFiles))
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn every_node_has_the_world_matrix_that_the_file_gives_it() {
    let mirror = Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    let mut mirrored = 0;
    for name in [
        "OrientationTest",
        "NegativeScaleTest",
        "BoxAnimated",
        "InterpolationTest",
        "RiggedFigure",
        "KayKit_Mage",
    ] {
        let file = path(&format!("{name}.glb"));
        let document = gltf::Gltf::open(&file).unwrap();
        let roots = document.default_scene().unwrap().nodes();
        let mut pending: Vec<_> = roots.map(|node| (node, Mat4::IDENTITY)).collect();
        pending.reverse();
        let scene = loader().load(&file).unwrap();
        let mut objects = scene.objects().iter();
        while let Some((node, above)) = pending.pop() {
            let world = above * Mat4::from_cols_array_2d(&node.transform().matrix());
            let object = objects.next().unwrap();
            assert!(
                object.world_matrix().abs_diff_eq(mirror * world * mirror, 1e-4),
                "{}",
                object.name()
            );
            mirrored += usize::from(world.determinant() < 0.0);
            let children: Vec<_> = node.children().map(|child| (child, world)).collect();
            pending.extend(children.into_iter().rev());
        }
        assert!(objects.next().is_none(), "{name}");
    }
    assert!(mirrored > 0);
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn limbs_follow_the_source_with_no_manual_mapping() {
    let mage = Model::load(&path("KayKit_Mage.glb"), &mut loader().context()).unwrap();
    let walks = ["KayKit_Mage.glb", "RiggedFigure.glb"].map(|model| ("cmu_walk.bvh", model, None));
    let clips =
        mage.clips.iter().map(|clip| ("KayKit_Mage.glb", "RiggedFigure.glb", Some(clip.name())));
    for (clip_file, model, clip) in walks.into_iter().chain(clips) {
        let report = retarget(&loader(), &path(clip_file), &path(model), clip).unwrap();
        let (angle, stretch) = (report.max_limb_error_degrees, report.max_bone_length_change);
        assert!(angle < 5.0 && stretch < 1e-4, "{} on {model}: {angle}°, {stretch} m", report.clip);
    }
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn the_rigs_are_mapped_to_the_right_joints() {
    let expected = [
        (
            "cmu_walk.bvh",
            "Hips LowerBack Spine Spine1 Neck Head LeftShoulder LeftArm LeftForeArm LeftHand LeftUpLeg LeftLeg LeftFoot LeftToeBase",
        ),
        (
            "KayKit_Mage.glb",
            "hips spine chest head upperarm.l lowerarm.l wrist.l upperleg.l lowerleg.l foot.l toes.l",
        ),
        (
            "RiggedFigure.glb",
            "torso_joint_1 torso_joint_2 torso_joint_3 neck_joint_1 neck_joint_2 arm_joint_L_1 arm_joint_L_2 arm_joint_L_3 leg_joint_L_1 leg_joint_L_2 leg_joint_L_3 leg_joint_L_5",
        ),
    ];
    for (file, joints) in expected {
        let avatar = Avatar::load(&path(file), &mut loader().context()).unwrap();
        let left = avatar.bones().iter().filter(|&(bone, _)| bone <= HumanBone::LeftToes);
        let names: Vec<&str> = left.map(|(_, it)| avatar.skeleton().joints()[it].name()).collect();
        assert_eq!(names.join(" "), joints);
        assert!(avatar.facing().is_near_identity(), "{file}");
    }
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn the_walk_goes_forwards_on_the_floor() {
    let context = &mut loader().context();
    let walk = Model::load(&path("cmu_walk.bvh"), context).unwrap();
    let source = Avatar::load(&path("cmu_walk.bvh"), context).unwrap();
    for model in ["KayKit_Mage.glb", "RiggedFigure.glb"] {
        let target = Avatar::load(&path(model), context).unwrap();
        let retargeter = Retargeter::new(&source, &target);
        let toes = |time: f32| {
            let mut pose = walk.skeleton.rest_pose();
            walk.clips[0].sample(time, &mut pose);
            let matrices = target.skeleton().matrices(&retargeter.retarget(&pose));
            let joints =
                [HumanBone::LeftToes, HumanBone::RightToes].map(|it| target.bones().get(it));
            joints.map(|joint| matrices[joint.unwrap()].position())
        };
        for [left, right] in (1..28).map(|tenths| toes(tenths as f32 / 10.0)) {
            assert!(left.y.min(right.y).abs() < 0.1, "{model}: {left} and {right}");
        }
        assert!(toes(2.8)[0].z - toes(0.1)[0].z > 2.0 * target.hip_height());
    }
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn every_model_bakes_and_so_does_its_scene_text_to_the_same_bytes() {
    let files = loader().context().list(&path("")).unwrap();
    let models: Vec<_> = files.iter().filter(|entry| !entry.is_directory).collect();
    assert_eq!(models.len(), 7);
    for model in models {
        check_text_bakes_the_same(&bakery(loader()), &model.path);
    }
}
