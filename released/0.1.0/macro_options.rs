//! Uses every option of every macro of the release. It has only to compile.

#![allow(dead_code)]

use dotwork::prelude::*;
use dotwork::storage::{DataError, Value};

mod renamed {
    pub use dotwork as engine;
}

fn migrate(_: &mut Value) -> Result<(), DataError> {
    Ok(())
}

#[derive(Data, Clone, Default)]
enum Stance {
    #[default]
    #[data(former_name = "Idle")]
    Still,
    Moving(f32),
    Turning {
        rate: f32,
    },
}

#[derive(Component, Clone, Default)]
#[component(enableable, name = "Unit", former_name = "Soldier", migrate = migrate)]
#[dotwork(crate = renamed::engine)]
struct Everything {
    #[data(former_name = "pose")]
    stance: Stance,
    #[data(skip)]
    cache: u32,
}

#[derive(Component)]
#[component(cleanup, opaque, transient)]
struct Socket(std::fs::File);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(shared)]
struct Team(u8);

#[derive(Component, Clone, Default)]
#[component(chunk)]
struct Extent(f32);

#[derive(Component)]
#[component(read_only)]
struct Serial(u64);

#[derive(Component)]
struct Generic<T: Data + Send + Sync>(T);

#[derive(BufferElement, Clone)]
#[buffer(enableable, inline = 4, name = "Path", former_name = "Route", migrate = migrate)]
struct Waypoint(Vec3);

#[derive(BufferElement)]
#[buffer(cleanup, opaque, transient)]
struct Sockets(std::fs::File);

#[derive(Event)]
#[event(name = "Hit", former_name = "Struck", migrate = migrate)]
struct Damage(u32);

#[derive(Event)]
#[event(opaque, transient)]
struct Opened(std::fs::File);

#[derive(QueryData)]
struct Body<'a> {
    transform: &'a mut LocalTransform,
    serial: &'a Serial,
}

fn count(slices: BodySlices<'_>) -> usize {
    slices.transform.len()
}

#[derive(SystemParam)]
struct Surroundings<'a> {
    time: Time,
    bodies: Query<'a, &'static LocalTransform>,
}

#[system(first)]
const AI: Group = Group::new("Ai");

#[system(in_group = AI, before = second, named = "think", requires = With<Serial>, disabled)]
fn first(_: Surroundings<'_>) {}

#[system(crate = renamed::engine, in_group = AI, after = "think", last)]
fn second() {}

#[derive(Fields)]
enum Form {
    #[field(tooltip = "No size", former_name = "Dot")]
    Point,
    #[field(default)]
    Ball(f32),
    Box {
        size: Vec3,
    },
}

#[derive(Authoring)]
#[fields(name = "Sentry", former_name = "Watchman")]
#[dotwork(crate = renamed::engine)]
struct Guard {
    #[field(default = 3.0, range = 0.0..=9.0, header = "Moving", tooltip = "m/s")]
    speed: f32,
    #[field(former_name = "remark", text_area)]
    note: String,
    #[field(hidden)]
    form: Form,
    #[field(skip)]
    cache: u32,
}

#[derive(Fields, Default)]
#[fields(default)]
struct Door {
    width: f32,
}

#[behaviour(crate = renamed::engine)]
impl Behaviour for Door {}

#[startup]
fn late(_: &mut World) {}

#[startup(before_scene, crate = renamed::engine)]
fn early(_: &mut World) {}
