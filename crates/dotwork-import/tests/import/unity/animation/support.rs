//! Writes clips and controllers as Unity does, and plays the scenes that use them.

use dotwork_animation::AnimationPlayer;
use dotwork_ecs::{Entity, World};
use dotwork_scene::Name;
use dotwork_transform::LocalToWorld;
use glam::Vec3;

pub use crate::models::support::assert_near;
use crate::support::{bakery, world_of};
pub use crate::unity::support::*;

/// The asset that is the scene's controller, and the ids of a file's main object.
pub const CONTROLLER: u32 = 1;
pub const CONTROLLER_ID: i64 = 9_100_000;
pub const CLIP_ID: i64 = 7_400_000;

pub fn project() -> Project {
    let mut project = Project::new();
    project.loader = dotwork_import::with_model_formats(project.loader);
    project
}

pub fn key(time: f32, [x, y, z]: [f32; 3], extra: &str) -> String {
    format!("{{time: {time}, value: {{x: {x}, y: {y}, z: {z}}}, {extra}}}")
}

/// An entry of a list of curves.
pub fn curve(path: &str, keys: &[String]) -> String {
    let keys: String = keys.iter().map(|key| format!("    - {key}\n")).collect();
    format!("- curve:\n    m_Curve:\n{keys}    m_RotationOrder: 4\n  path: {path}\n")
}

/// A curve that goes straight from one value to another in a second.
pub fn line(path: &str, from: [f32; 3], to: [f32; 3]) -> String {
    let Vec3 { x, y, z } = Vec3::from(to) - Vec3::from(from);
    let slopes = ["inSlope", "outSlope"]
        .map(|name| format!("{name}: {{x: {x}, y: {y}, z: {z}}}"))
        .join(", ");
    curve(path, &[key(0.0, from, &slopes), key(1.0, to, &slopes)])
}

/// A clip of one second that loops.
pub fn clip(fields: &str) -> String {
    let settings = "m_AnimationClipSettings:\n  m_StartTime: 0\n  m_StopTime: 1\n  m_LoopTime: 1";
    let copy = "m_EditorCurves:\n- curve: {not: [read\n";
    file(&[document(
        74,
        CLIP_ID,
        "AnimationClip",
        &format!("m_Name: Clip\n{copy}{fields}\n{settings}"),
    )])
}

/// A clip in which the child `Arm` goes along X by one, from `start`.
pub fn slide(start: f32) -> String {
    clip(&format!("m_PositionCurves:\n{}", line("Arm", [start, 0.0, 0.0], [start + 1.0, 0.0, 0.0])))
}

pub fn ids(ids: &[i64]) -> String {
    format!("[{}]", ids.iter().map(|&id| local(id)).collect::<Vec<_>>().join(", "))
}

pub fn state(id: i64, name: &str, motion: &str, transitions: &[i64]) -> String {
    let fields = format!(
        "m_Name: {name}\nm_Speed: 1\nm_Motion: {motion}\nm_Transitions: {}",
        ids(transitions)
    );
    document(1102, id, "AnimatorState", &fields)
}

/// A machine whose default is the first of its `states`.
pub fn machine(id: i64, name: &str, states: &[i64], extra: &str) -> String {
    let children: String = states.iter().map(|&id| format!("- m_State: {}\n", local(id))).collect();
    let fields = format!(
        "m_Name: {name}\nm_ChildStates:\n{children}m_DefaultState: {}\n{extra}",
        local(states[0])
    );
    document(1107, id, "AnimatorStateMachine", &fields)
}

/// A transition with conditions of a mode, a parameter and a threshold.
pub fn transition(id: i64, conditions: &[(u32, &str, f32)], fields: &str) -> String {
    let condition = |(mode, name, threshold): &(u32, &str, f32)| {
        format!(
            "{{m_ConditionMode: {mode}, m_ConditionEvent: {name}, m_EventTreshold: {threshold}}}"
        )
    };
    let conditions = conditions.iter().map(condition).collect::<Vec<_>>().join(", ");
    let fields = format!("m_Conditions: [{conditions}]\nm_HasFixedDuration: 1\n{fields}");
    document(1101, id, "AnimatorStateTransition", &fields)
}

/// A controller whose first layer has the machine 100. It has the float `speed`, the integer `gear`,
/// the boolean `armed?` and the trigger `go`.
pub fn controller(documents: &[String], more_layers: &str) -> String {
    let parameters = "- {m_Name: speed, m_Type: 1, m_DefaultFloat: .5}\n- {m_Name: gear, m_Type: 3}\n\
                      - m_Name: armed?\n  m_Type: 4\n- {m_Name: go, m_Type: 9}";
    let layers = format!("- m_Name: Base\n  m_StateMachine: {}\n{more_layers}", local(100));
    let fields = format!("m_AnimatorParameters:\n{parameters}\nm_AnimatorLayers:\n{layers}");
    file(&[document(91, CONTROLLER_ID, "AnimatorController", &fields), documents.concat()])
}

/// A controller that only plays `motion`.
pub fn playing(motion: &str) -> String {
    controller(&[machine(100, "Base", &[1], ""), state(1, "Only", motion, &[])], "")
}

/// `Robot` at y = 5 with an animator, its child `Arm` at z = 2, and that one's `Hand` at z = 1.
pub fn robot(animator: &str) -> Vec<String> {
    let animator = format!("m_Controller: {}\n{animator}", external(CONTROLLER, CONTROLLER_ID));
    vec![
        object(10, "Robot", 0, "m_LocalPosition: {x: 0, y: 5, z: 0}"),
        component(95, 12, "Animator", 10, &animator),
        object(20, "Arm", 11, "m_LocalPosition: {x: 0, y: 0, z: 2}"),
        object(30, "Hand", 21, "m_LocalPosition: {x: 0, y: 0, z: 1}"),
        component(20, 32, "Camera", 30, ""),
    ]
}

pub fn start(project: &Project, scene: &[String]) -> World {
    project.files.insert(SCENE, file(scene));
    let mut world = world_of(&bakery(project.loader.clone()), SCENE);
    dotwork_animation::install(&mut world);
    world
}

pub fn losses(project: &Project, scene: &[String]) -> Vec<String> {
    project.files.insert(SCENE, file(scene));
    let baked = bakery(project.loader.clone()).bake(SCENE).unwrap();
    baked.warnings().losses().map(|(kind, count)| format!("{kind} {count}")).collect()
}

pub fn run(world: &mut World, seconds: f32) {
    (0..(seconds / 0.125) as usize).for_each(|_| world.update(0.125).unwrap());
}

pub fn entity(world: &mut World, name: &str) -> Entity {
    let named = world.query::<(Entity, &Name)>();
    named.iter().find(|(_, it)| &***it == name).expect("an entity has that name").0
}

pub fn place(world: &mut World, name: &str) -> Vec3 {
    let entity = entity(world, name);
    world.get::<LocalToWorld>(entity).unwrap().position()
}

pub fn player(world: &mut World) -> &mut AnimationPlayer {
    let entity = world.query::<(Entity, &AnimationPlayer)>().single().unwrap().0;
    world.get_mut(entity).unwrap()
}
