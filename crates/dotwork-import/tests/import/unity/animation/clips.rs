//! `.anim` files, on the objects that they name.

use dotwork_animation::{AnimationEvent, AnimationPlayer};
use dotwork_bake::LiveScene;
use dotwork_ecs::World;
use dotwork_scene::Saves;
use dotwork_transform::LocalTransform;
use glam::Vec3;

use super::support::*;
use crate::support::{assert_says, bakery, check_text_bakes_the_same};

fn with_clip(fields: &str) -> Project {
    project().with(CONTROLLER, "A.controller", playing(&external(2, CLIP_ID))).with(
        2,
        "A.anim",
        clip(fields),
    )
}

/// Where the hand is, seen from the robot, after each of these waits.
fn hand_after<const N: usize>(fields: &str, waits: [f32; N]) -> [Vec3; N] {
    let world = &mut start(&with_clip(fields), &robot(""));
    waits.map(|seconds| {
        run(world, seconds);
        place(world, "Hand") - Vec3::Y * 5.0
    })
}

#[test]
fn a_clip_moves_turns_and_scales_objects_by_their_paths() {
    let fields = format!(
        "m_PositionCurves:\n{}m_EulerCurves:\n{}m_ScaleCurves:\n{}",
        line("Arm/Hand", [0.0, 0.0, 1.0], [0.0, 0.0, 3.0]),
        line("Arm", [0.0; 3], [0.0, 720.0, 0.0]),
        line("Arm", [1.0; 3], [1.0, 1.0, 9.0]),
    );
    let [early, looped] = hand_after(&fields, [0.125, 1.125]);
    assert!(early.abs_diff_eq(Vec3::new(2.5, 0.0, 2.0), 1e-3), "{early}");
    assert!(looped.abs_diff_eq(Vec3::new(0.0, 0.0, -2.5), 1e-3), "{looped}");
}

#[test]
fn curves_ease_step_and_follow_their_weights_and_their_order_of_axes() {
    let moved = |first: &str| {
        let keys = [key(0.0, [0.0; 3], first), key(0.5, [1.0, 1.0, 0.0], "")];
        hand_after(&format!("m_PositionCurves:\n{}", curve("Arm", &keys)), [0.125, 0.125, 0.25])
            .map(|it| it - Vec3::Z)
    };
    assert_eq!(moved("").map(|it| it.x), [0.15625, 0.5, 1.0]);
    let stepped = moved("outSlope: {x: Infinity, y: 0, z: 0}");
    assert_eq!(stepped.map(|it| [it.x, it.y]), [[0.0, 0.15625], [0.0, 0.5], [1.0, 1.0]]);
    // With all its weight on leaving, the curve is half way up after 3/4 of the time.
    let late = moved("weightedMode: 2, outWeight: {x: 1, y: 0.33333334, z: 1}")[1];
    assert!((late.x - 0.1352).abs() < 0.005 && (late.y - 0.5).abs() < 1e-3, "{late}");

    let turned = curve("Arm", &[key(0.0, [90.0, 0.0, 90.0], "")]);
    for (order, expected) in [("4", Vec3::NEG_Y), ("0", Vec3::X)] {
        let fields =
            format!("m_EulerCurves:\n{}", turned.replace("Order: 4", &format!("Order: {order}")));
        assert_near(hand_after(&fields, [0.125])[0] - Vec3::Z * 2.0, expected);
    }
    let quaternion = curve("Arm", &[key(0.0, [0.0, 1.0, 0.0], "").replace("z: 0", "z: 0, w: 1")]);
    assert_near(
        hand_after(&format!("m_RotationCurves:\n{quaternion}"), [0.125])[0],
        [1.0, 0.0, 2.0],
    );
}

#[test]
fn what_no_clip_animates_is_left_to_the_game() {
    let world = &mut start(
        &with_clip(&format!("m_EulerCurves:\n{}", line("", [0.0; 3], [0.0, 180.0, 0.0]))),
        &robot(""),
    );
    let robot = entity(world, "Robot");
    world.get_mut::<LocalTransform>(robot).unwrap().position.y = 7.0;
    run(world, 0.5);
    assert_near(place(world, "Hand"), [3.0, 7.0, 0.0]);

    world.set_enabled::<AnimationPlayer>(robot, false).unwrap();
    *world.get_mut(robot).unwrap() = LocalTransform::IDENTITY;
    run(world, 0.25);
    assert_near(place(world, "Hand"), [0.0, 0.0, 3.0]);
}

#[test]
fn the_animators_own_curves_place_it_or_with_root_motion_move_it() {
    let project =
        with_clip(&format!("m_PositionCurves:\n{}", line("", [1.0, 0.0, 0.0], [3.0, 0.0, 0.0])));
    for (setting, expected) in
        [("m_ApplyRootMotion: 0", [2.0, 0.0, 0.0]), ("m_ApplyRootMotion: 1", [3.0, 5.0, 0.0])]
    {
        let world = &mut start(&project, &robot(setting));
        run(world, 1.5);
        assert_near(place(world, "Robot"), expected);
    }
}

#[test]
fn a_clip_with_nothing_that_plays_keeps_its_length_and_its_events() {
    let fields = "m_FloatCurves:\n- {attribute: m_IsActive, classID: 1}\n- {attribute: RootT.x, classID: 95}\n\
        - {attribute: Spine Front-Back, classID: 95}\nm_PPtrCurves:\n- {attribute: m_Sprite}\n\
        m_Events:\n- {time: 0.75, functionName: Bang, data: loud, floatParameter: 2, intParameter: -3}";
    let project = with_clip(fields);
    assert_eq!(losses(&project, &robot("")), ["MuscleCurve 2", "PropertyCurve 2"]);
    let world = &mut start(&project, &robot(""));
    run(world, 0.75);
    let heard: Vec<_> =
        world.read_events::<AnimationEvent>("test").map(|it| it.event.clone()).collect();
    let [bang] = &heard[..] else { panic!("{heard:?}") };
    assert_eq!((&*bang.name, &*bang.text, bang.number, bang.integer), ("Bang", "loud", 2.0, -3));
}

#[test]
fn instances_share_a_controller_and_go_on_after_a_save_and_as_scene_text() {
    let project =
        with_clip("").with(2, "A.anim", slide(0.0)).with(3, "Robot.prefab", file(&robot("")));
    let scene = [
        instance(64, 3, 0, &[], ""),
        instance(128, 3, 0, &[(11, "m_LocalPosition.x", "10"), (30, "m_Name", "Claw")], ""),
    ];
    let world = &mut start(&project, &scene);
    let controllers: Vec<_> =
        world.query::<&AnimationPlayer>().iter().map(|it| it.controller().id()).collect();
    assert_eq!(controllers, [controllers[0]; 2]);
    run(world, 0.25);
    let loaded = &mut World::new();
    dotwork_animation::install(loaded);
    loaded.load_save(&world.save().unwrap()).unwrap();
    run(loaded, 0.25);
    assert_near(place(loaded, "Hand"), [0.5, 5.0, 1.0]);
    assert_near(place(loaded, "Claw"), [10.5, 5.0, 1.0]);

    let folder = tempfile::tempdir().unwrap();
    for name in ["A.controller", "A.anim", "Robot.prefab"]
        .iter()
        .flat_map(|it| [it.to_string(), format!("{it}.meta")])
    {
        let bytes = project.loader.context().read(&format!("/game/Assets/{name}").into()).unwrap();
        std::fs::create_dir_all(folder.path().join("Assets")).unwrap();
        std::fs::write(folder.path().join("Assets").join(name), bytes).unwrap();
    }
    let on_disk = bakery(project.loader.with_files(dotwork_authoring::DiskFiles));
    check_text_bakes_the_same(&on_disk, &folder.path().join("Assets/Robot.prefab").into());
}

#[test]
fn scene_text_can_play_a_clip_by_itself_and_hears_of_what_is_missing() {
    let project = project().with(2, "A.anim", slide(0.0));
    let text = "[[object]]\nname = 'Robot'\nAnimator.controller = 'A.anim'\n[[object]]\nname = 'Arm'\nparent = 'Robot'";
    project.files.insert("/game/Assets/a.toml", text);
    let bakery = bakery(project.loader.clone());
    let (mut live, world) =
        (LiveScene::open(&bakery, "/game/Assets/a.toml").unwrap(), &mut World::new());
    dotwork_animation::install(world);
    live.load(world).unwrap();
    run(world, 0.25);
    project.files.insert("/game/Assets/A.anim", slide(10.0));
    live.reload(&["/game/Assets/A.anim".into()]);
    live.patch(world).unwrap();
    run(world, 0.25);
    assert_near(place(world, "Arm"), [10.5, 0.0, 0.0]);

    project.files.insert("/game/Assets/a.toml", text.replace("'Arm'", "'Leg'"));
    assert_says(
        &bakery.bake("/game/Assets/a.toml").unwrap().warnings()[0].message,
        &["not at their paths", "`Arm`"],
    );
}

#[test]
fn curves_that_would_need_too_many_keys_or_objects_are_refused() {
    let slow: Vec<String> =
        (0..400).map(|at| key(at as f32 * 99.0, [at as f32, 0.0, 0.0], "")).collect();
    let deep = line(&["a"; 300].join("/"), [0.0; 3], [1.0; 3]);
    for (curves, cause) in [(curve("Arm", &slow), "too many keys"), (deep, "256 deep")] {
        let project = with_clip(&format!("m_EulerCurves:\n{curves}"));
        assert_eq!(losses(&project, &robot("")), ["AnimationClip 1"]);
        assert_says(
            &bakery(project.loader).bake(SCENE).unwrap().warnings()[0].message,
            &["A.anim", cause],
        );
    }
}
