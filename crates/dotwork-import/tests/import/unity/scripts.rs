//! Scripts, read through registered types or kept for later.

use dotwork_authoring::{
    Authoring, AuthoringType, Color, ComponentRef, Fields, Loader, ObjectRef, PrefabRef, Scene,
};
use dotwork_import::to_scene_text;
use glam::Vec3;

use super::support::*;

#[derive(Authoring, Debug, PartialEq)]
struct Spawner {
    prefab: PrefabRef,
    spawn_count: u32,
    #[field(default = 2.5)]
    absent: f32,
    label: String,
    is_armed: bool,
    mode: Mode,
    area: Vec3,
    tint: Color,
    waves: Vec<i32>,
    exits: Vec<ObjectRef>,
    backup: ComponentRef<Spawner>,
    plan: Option<Plan>,
}

#[derive(Fields, Debug, PartialEq)]
enum Mode {
    Once,
    Forever,
}

#[derive(Fields, Debug, PartialEq)]
enum Plan {
    Stop,
    Wait { seconds: f32 },
}

fn project() -> Project {
    let fields = format!(
        "Prefab: {}\nm_SpawnCount: 7\n<Label>k__BackingField: 007\nIsArmed: 1\nMode: 1\n\
        Area: {{x: 1, y: -0, z: 3e2}}\nTint: {{r: 1, g: 0.5, b: 0, a: 1}}\nWaves: 02000000ffffffff\n\
        Exits:\n- {{fileID: 21}}\n- {{fileID: 0}}\nBackup: {{fileID: 23}}\nPlan: {{rid: 1}}\n\
        references:\n  version: 2\n  RefIds:\n  - {{rid: 1, type: {{class: Wait}}, data: {{seconds: 4}}}}",
        external(1, 10)
    );
    let scene = [
        object(10, "Nest", 0, ""),
        script(12, 10, 9, &fields),
        object(20, "Gate", 0, ""),
        script(22, 20, 9, "SpawnCount: many"),
        script(23, 20, 9, ""),
    ];
    let egg = file(&[object(10, "Egg", 0, "")]);
    Project::new().with(1, "Egg.prefab", egg).with(9, "Spawner.cs", "").with(6, SCENE, file(&scene))
}

fn knowing_spawner(project: &Project) -> Loader {
    let mut loader = project.loader.clone();
    loader.types_mut().add(AuthoringType::authoring::<Spawner>()).unwrap();
    loader
}

#[track_caller]
fn assert_has_the_spawner(scene: &Scene) {
    let gate = ObjectRef::from(scene.find("Gate").unwrap().id());
    let expected = Spawner {
        prefab: PrefabRef::new("/game/Assets/Egg.prefab"),
        spawn_count: 7,
        absent: 2.5,
        label: "007".into(),
        is_armed: true,
        mode: Mode::Forever,
        area: Vec3::new(1.0, 0.0, 300.0),
        tint: [1.0, 0.5, 0.0, 1.0].into(),
        waves: vec![2, -1],
        exits: vec![gate, ObjectRef::None],
        backup: ComponentRef::new(gate, 1),
        plan: Some(Plan::Wait { seconds: 4.0 }),
    };
    assert_eq!(scene.find("Nest").unwrap().get(), Some(&expected));
}

#[test]
fn a_script_fills_the_type_of_its_name_and_a_bad_value_is_only_a_warning() {
    let scene = knowing_spawner(&project()).load(SCENE).unwrap();
    assert_has_the_spawner(&scene);
    assert_eq!(warned(scene.warnings(), "many"), 1);
}

#[test]
fn scene_text_keeps_a_scripts_data_whether_or_not_its_type_is_known() {
    let (project, output) = (project(), "/elsewhere/level.toml");
    let known = knowing_spawner(&project);
    let convert = |loader| to_scene_text(loader, &SCENE.into(), &output.into()).unwrap();
    let load = |text: String| {
        project.files.insert(output, text);
        known.load(output).unwrap_or_else(|error| panic!("{error}"))
    };
    assert_has_the_spawner(&load(convert(&known).text));

    let kept = convert(&project.loader);
    assert_eq!((kept.objects, warned(&kept.warnings, "`Spawner`")), (2, 3));
    assert!(load(kept.text.clone()).objects().iter().all(|it| it.components().is_empty()));
    assert_has_the_spawner(&load(format!("strict = false\n{}", kept.text.replace("unknown.", ""))));
}
