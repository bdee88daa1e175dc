//! Animators on models in Unity projects: their clips, skins and avatars.

use dotwork_animation::{AnimationEvent, SkinMatrix};
use dotwork_ecs::{Buffer, World};
use dotwork_transform::LocalToWorld;
use glam::Vec3;

use super::prefabs::id;
use super::support::{Fbx, arm, meta};
use crate::unity::animation::support::*;

const MODEL: u32 = 7;
const MOVES: u32 = 8;

fn with_model(project: Project, asset: u32, name: &str, file: &Fbx, settings: &str) -> Project {
    let project = project.with(asset, name, file.binary());
    project.files.insert(format!("/game/Assets/{name}.meta"), meta(&guid(asset), settings));
    project
}

fn cut(take: &str, last_frame: u32, settings: &str) -> String {
    let entry =
        format!("name: Cut\ntakeName: {take}\nfirstFrame: 0\nlastFrame: {last_frame}\n{settings}");
    format!("animations:\n  clipAnimations:\n  - {}\n", entry.trim_end().replace('\n', "\n    "))
}

fn playing_cut_of(asset: u32) -> Project {
    project().with(
        CONTROLLER,
        "A.controller",
        playing(&external(asset, id("AnimationClip", "Cut0"))),
    )
}

fn animated_instance(changes: &[(i64, &str, &str)]) -> String {
    let controller = external(CONTROLLER, CONTROLLER_ID);
    let own = [(id("Animator", "//RootNode0"), "m_Controller", &*controller)];
    instance(64, MODEL, 0, &[&own, changes].concat(), "")
}

/// Where the hand's matrix puts the far end of the sleeve.
fn cuff(world: &mut World) -> Vec3 {
    let skins = world.query::<(&Buffer<SkinMatrix>, &LocalToWorld)>();
    let (skin, place) = skins.single().unwrap();
    place.transform_point(skin[1].transform_point(Vec3::X * -2.0))
}

#[test]
fn an_instance_plays_a_clip_as_its_meta_file_cuts_it() {
    let settings = cut("Wave", 24, "loopTime: 1\nevents:\n- time: 0.5\n  functionName: Up")
        + "animationType: 2";
    let project = with_model(playing_cut_of(MODEL), MODEL, "Arm.fbx", &arm(), &settings);
    let moved = [
        (id("Transform", "//RootNode0"), "m_LocalPosition.z", "4"),
        (id("Transform", "Sleeve0"), "m_LocalPosition.x", "9"),
    ];
    let scene = [animated_instance(&moved)];
    assert_eq!(losses(&project, &scene), [""; 0]);
    let world = &mut start(&project, &scene);
    run(world, 1.5);
    assert_near(place(world, "Hand"), [-2.0, 0.5, 4.0]);
    assert_near(cuff(world), [-2.0, 0.5, 4.0]);
    assert_eq!(world.read_events::<AnimationEvent>("test").filter(|it| it.is("Up")).count(), 1);
}

#[test]
fn an_unpacked_skin_follows_its_bones_by_name_with_or_without_an_animator() {
    let project = with_model(playing_cut_of(MODEL), MODEL, "Arm.fbx", &arm(), &cut("Wave", 24, ""));
    let skin =
        format!("m_Mesh: {}\nm_Bones: {}", external(MODEL, id("Mesh", "Sleeve0")), ids(&[31, 21]));
    let mut scene = vec![
        object(10, "Body", 0, ""),
        object(20, "Shoulder", 11, "m_LocalPosition: {x: 0, y: 0, z: 3}"),
        object(30, "Hand", 21, "m_LocalPosition: {x: -5, y: 0, z: 0}"),
        object(40, "Sleeve", 11, ""),
        component(137, 42, "SkinnedMeshRenderer", 40, &skin),
    ];
    assert_near(cuff(&mut start(&project, &scene)), [-5.0, 0.0, 3.0]);

    scene.push(component(
        95,
        12,
        "Animator",
        10,
        &format!("m_Controller: {}", external(CONTROLLER, CONTROLLER_ID)),
    ));
    let world = &mut start(&project, &scene);
    run(world, 2.0);
    assert_near(cuff(world), [-2.0, 1.0, 3.0]);
}

/// A humanoid of `size` times a metre to the hips, whose take `Walk` goes two of those in a second.
fn body(prefix: &str, size: f64) -> Fbx {
    let mut file = Fbx::in_metres();
    file.node("Mesh", 0, &[]);
    let mut add = |name: &str, parent: i64, x: f64, y: f64| {
        file.node(
            &format!("{prefix}{name}"),
            parent,
            &[("Lcl Translation", &[x * size, y * size, 0.0])],
        )
    };
    let hips = add("Hips", 0, 0.0, 1.0);
    let spine = add("Spine", hips, 0.0, 0.3);
    add("Head", spine, 0.0, 0.3);
    for (side, x) in [("Left", 0.2), ("Right", -0.2)] {
        ["Arm", "ForeArm", "Hand"]
            .iter()
            .fold(spine, |parent, it| add(&format!("{side}{it}"), parent, x, 0.0));
        let thigh = add(&format!("{side}UpLeg"), hips, x / 2.0, 0.0);
        ["Leg", "Foot"]
            .iter()
            .fold(thigh, |parent, it| add(&format!("{side}{it}"), parent, 0.0, -0.5));
    }
    file.take("Walk", hips, "Lcl Translation", &[("d|Y", &[size])], "d|Z", &[0.0, 2.0 * size]);
    file
}

#[test]
fn a_humanoid_plays_another_bodys_clip_with_its_root_motion_or_in_place() {
    let cases = [
        ("loopTime: 1", "1", [1.5, 1.5]),
        ("loopTime: 1", "0", [0.0, 0.0]),
        ("loopTime: 1\nloopBlendPositionXZ: 1", "1", [0.0, 0.5]),
    ];
    for (settings, is_applied, [root, hips]) in cases {
        let project = with_model(
            playing_cut_of(MOVES),
            MODEL,
            "Dwarf.fbx",
            &body("", 0.5),
            "animationType: 3",
        );
        let project = with_model(
            project,
            MOVES,
            "Moves.fbx",
            &body("rig_", 1.0),
            &(cut("Walk", 24, settings) + "animationType: 3"),
        );
        let scene = [animated_instance(&[(
            id("Animator", "//RootNode0"),
            "m_ApplyRootMotion",
            is_applied,
        )])];
        assert_eq!(losses(&project, &scene), [""; 0]);
        let world = &mut start(&project, &scene);
        run(world, 1.5);
        assert_near(place(world, "Dwarf"), [0.0, 0.0, root]);
        assert_near(place(world, "Hips"), [0.0, 0.5, hips]);
    }
}

#[test]
fn a_generic_rig_has_root_motion_only_if_it_names_a_root() {
    for (root_joint, root) in [("", 0.0), ("Hips", 3.0)] {
        let rig =
            format!("animationType: 2\nhumanDescription:\n  rootMotionBoneName: {root_joint}");
        let project = with_model(
            playing_cut_of(MODEL),
            MODEL,
            "Body.fbx",
            &body("", 1.0),
            &(cut("Walk", 24, "loopTime: 1") + &rig),
        );
        let world = &mut start(
            &project,
            &[animated_instance(&[(id("Animator", "//RootNode0"), "m_ApplyRootMotion", "1")])],
        );
        run(world, 1.5);
        assert_near(place(world, "Body"), [0.0, 0.0, root]);
    }
}

#[test]
fn scene_text_can_put_a_unity_controller_on_a_model() {
    let project = with_model(playing_cut_of(MODEL), MODEL, "Arm.fbx", &arm(), &cut("Wave", 24, ""));
    project.files.insert(
        "/game/Assets/a.toml",
        "[[object]]\nprefab = 'Arm.fbx'\nAnimator.controller = 'A.controller'",
    );
    let world = &mut crate::support::world_of(
        &crate::support::bakery(project.loader),
        "/game/Assets/a.toml",
    );
    dotwork_animation::install(world);
    run(world, 0.5);
    assert_near(cuff(world), [-2.0, 0.5, 0.0]);
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn a_real_games_player_runs_upright_when_it_is_told_to() {
    let prefab = crate::support::corpus(
        "games/mappers-peak/Assets/Features/Player/ThirdPersonPlayer.prefab",
    );
    let loader = project().loader.with_files(dotwork_authoring::DiskFiles);
    let world =
        &mut crate::support::world_of(&crate::support::bakery(loader), prefab.to_str().unwrap());
    dotwork_animation::install(world);
    let stride = |world: &mut World| {
        let gap = |_| {
            run(world, 0.125);
            let [head, left, right] =
                ["Head", "LeftFoot", "RightFoot"].map(|name| place(world, name));
            let [hips, knee] = ["Hips", "LeftLeg"].map(|name| place(world, name));
            assert!(
                head.y > hips.y
                    && hips.y > left.y.max(right.y)
                    && knee.distance(left) < hips.distance(head)
            );
            left.distance(right) / hips.distance(head)
        };
        (0..8).map(gap).fold(0.0, f32::max)
    };
    let standing = stride(world);
    player(world).set_bool("isMoving", true).unwrap();
    player(world).set_number("velocity", 4.0).unwrap();
    let running = stride(world);
    assert_eq!(player(world).state().name, "Move");
    assert!(running > 1.5 * standing, "{running} and {standing}");
}
