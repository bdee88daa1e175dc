//! Models in scenes, from the file to what a renderer would draw.

use dotwork_animation::SkinMatrix;
use dotwork_authoring::MemoryFiles;
use dotwork_bake::{BakeError, LiveScene};
use dotwork_ecs::{Buffer, Entity, World};
use dotwork_graphics::{Camera, Material, RenderMesh};
use dotwork_scene::{Name, Scenes};
use dotwork_transform::LocalToWorld;
use glam::Vec3;
use serde_json::json;

use super::support::*;
use crate::support::{assert_says, bakery};

const AS_COMPONENT: &str =
    "[[object]]\nname = 'Robot'\nposition = [0, 0, 10]\n[object.Animator]\nmodel = 'arm.glb'\n";
const AS_INSTANCE: &str = "[[object]]\nname = 'Robot'\nposition = [0, 0, 10]\nprefab = 'arm.glb'\n";

fn files(level: &str) -> MemoryFiles {
    let hold = "[[state]]\nname = 'Bend'\nclip = 'Bend'\nloop = false\nspeed = 8";
    MemoryFiles::new()
        .with("arm.glb", arm().binary())
        .with("hold.toml", hold)
        .with("level.toml", level)
}

fn world() -> World {
    let mut world = World::new();
    dotwork_animation::install(&mut world);
    world
}

/// The level after a quarter of a second.
fn play(level: &str) -> Result<World, BakeError> {
    let mut world = world();
    world.provide_scene("level", bakery(loader(&files(level))).bake("level.toml")?.into_bytes());
    world.load_scene_now("level").unwrap();
    world.update(0.25).unwrap();
    Ok(world)
}

/// Checks where in the world the second vertex of the rigid mesh and of the skinned one are.
#[track_caller]
fn assert_drawn(world: &mut World, expected: [[f32; 3]; 2]) {
    let entities = world.query::<(Entity, &Material)>().entities();
    let vertex = |entity: &Entity| {
        let RenderMesh(mesh) = world.get(*entity).unwrap();
        let mut position = mesh.positions()[1];
        if let Ok(matrices) = world.get::<Buffer<SkinMatrix>>(*entity) {
            let (joints, weights) = (mesh.joints().unwrap()[1], mesh.weights().unwrap()[1]);
            position = SkinMatrix::blend(matrices, joints, weights).transform_point(position);
        }
        (
            mesh.joints().is_some(),
            world.get::<LocalToWorld>(*entity).unwrap().transform_point(position),
        )
    };
    let mut drawn: Vec<(bool, Vec3)> = entities.iter().map(vertex).collect();
    drawn.sort_by_key(|&(is_skinned, _)| is_skinned);
    assert_eq!(drawn.len(), 2);
    drawn.into_iter().zip(expected).for_each(|((_, at), expected)| assert_near(at, expected));
}

const STRAIGHT: [[f32; 3]; 2] = [[-8.0, 0.0, 10.0], [-4.0, 0.0, 10.0]];
const BENT: [[f32; 3]; 2] = [[-3.0, 5.0, 10.0], [-3.0, 1.0, 10.0]];

fn position_of(world: &mut World, name: &str) -> Vec3 {
    let query = world.query::<(&Name, &LocalToWorld)>();
    query.iter().find(|(known, _)| known[..] == *name).unwrap().1.position()
}

#[test]
fn an_instance_with_no_animator_is_drawn_at_rest_with_its_material_and_camera() {
    let mut world = play(AS_INSTANCE).unwrap();
    assert_drawn(&mut world, STRAIGHT);
    assert!((world.singleton::<Camera>().unwrap().field_of_view - 0.5).abs() < 1e-6);
    let expected = model("arm.glb", arm().binary()).unwrap().parts[0].material;
    assert!(world.query::<&Material>().iter().any(|material| *material == expected));
}

#[test]
fn an_animator_draws_its_model_and_holds_what_is_attached() {
    let ring = "[[object]]\nname = 'Ring'\nparent = 'Robot'\nposition = [-2, 0, 0]\n\
        [object.AttachToJoint]\njoint = 'Локоть'";
    let mut world = play(&format!("{AS_COMPONENT}controller = 'hold.toml'\n{ring}")).unwrap();
    assert_drawn(&mut world, BENT);
    assert_near(position_of(&mut world, "Ring"), [-3.0, 2.0, 10.0]);
}

#[test]
fn an_animator_on_an_instance_moves_its_objects_and_draws_nothing_twice() {
    let mut world =
        play(&format!("{AS_INSTANCE}[object.Animator]\ncontroller = 'hold.toml'")).unwrap();
    assert_drawn(&mut world, BENT);
    assert_near(position_of(&mut world, "Torch"), [-3.0, 1.0, 10.0]);
}

#[test]
fn a_clip_needs_no_controller() {
    for controller in ["", "controller = 'arm.glb#Bend'"] {
        let level = format!("{AS_INSTANCE}[object.Animator]\nspeed = 2\n{controller}");
        let halfway = 0.5f32.sqrt();
        assert_near(
            position_of(&mut play(&level).unwrap(), "Torch"),
            [-3.0 - halfway, halfway, 10.0],
        );
    }
}

#[test]
fn mistakes_name_the_object_and_the_fix() {
    let refusal = |level: &str| play(level).map(drop).unwrap_err().to_string();
    let empty = "[[object]]\nname = 'Robot'\n[object.Animator]";
    assert_says(&refusal(empty), &["level.toml:3", "`Robot`", "set `model`"]);
    assert_says(&refusal(&format!("{AS_COMPONENT}controller = 'arm.glb#Bned'")), &["`Bend`"]);
    let ring =
        "[[object]]\nname = 'Ring'\nparent = 'Robot'\n[object.AttachToJoint]\njoint = 'Troch'";
    assert_says(&refusal(&format!("{AS_COMPONENT}{ring}")), &["`Ring`", "did you mean `Torch`"]);
}

#[test]
fn a_running_scene_follows_changes_to_its_model_and_controller() {
    for level in [format!("{AS_INSTANCE}[object.Animator]\n"), AS_COMPONENT.to_owned()] {
        let files = files(&format!("{level}controller = 'hold.toml'"));
        let (bakery, mut world) = (bakery(loader(&files)), world());
        let mut live = LiveScene::open(&bakery, "level.toml").unwrap();
        live.load(&mut world).unwrap();
        let mut change = |world: &mut World, name: &str, content: Vec<u8>| {
            files.insert(name, content);
            live.reload(&[name.into()]);
            live.patch(world).unwrap();
            world.update(0.25).unwrap();
            assert!(live.to_bytes().unwrap() == bakery.bake("level.toml").unwrap().bytes());
        };
        let mut raised = arm();
        raised.json["nodes"][2]["translation"] = json!([1, 100, 0]);
        change(&mut world, "arm.glb", raised.binary());
        assert_drawn(&mut world, BENT.map(|[x, y, z]| [x, y + 100.0, z]));
        change(&mut world, "hold.toml", "[[state]]\nname = 'Rest'".into());
        assert_drawn(&mut world, STRAIGHT.map(|[x, y, z]| [x, y + 100.0, z]));
    }
}
