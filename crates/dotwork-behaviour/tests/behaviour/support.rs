//! A behaviour that writes down its callbacks, and does what a test has scripted for them.

use std::sync::{Arc, Mutex};

pub use dotwork_authoring::{AuthoringField, Fields};
pub use dotwork_behaviour::*;
pub use dotwork_ecs::{Component, Disabled, Group, IntoSystem, World};
pub use glam::{Quat, Vec3};

/// Shorter than a fixed step by far, so that a few frames have none.
pub const TICK: f32 = 0.001;

#[derive(Clone, Default)]
pub struct Trace(pub Arc<Mutex<Vec<String>>>);

impl Trace {
    pub fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(" ")
    }
}

pub fn log(world: &World, line: impl Into<String>) {
    world.resource::<Trace>().0.lock().unwrap().push(line.into());
}

/// All that has been logged since the last call.
pub fn trace(world: &World) -> String {
    world.check_invariants().unwrap();
    world.resource::<Trace>().take()
}

pub fn frame(world: &mut World, delta: f32) -> String {
    world.update(delta).unwrap();
    trace(world)
}

pub fn new_world() -> World {
    let mut world = World::new();
    world.insert_resource(Trace::default());
    Behaviours::new().add::<Probe>().install(&mut world);
    world
}

type Reaction = Box<dyn FnOnce(&mut Context<Probe>) + Send>;

#[derive(Default)]
struct Script(Vec<(&'static str, Reaction)>);

/// Has a probe do something the next time that it logs `line`.
pub fn on(
    world: &mut World,
    line: &'static str,
    react: impl FnOnce(&mut Context<Probe>) + Send + 'static,
) {
    world.resource_or_default::<Script>().0.push((line, Box::new(react)));
}

#[derive(Fields)]
pub struct Probe {
    pub label: String,
}

impl Probe {
    fn note(&self, cx: &mut Context<Self>, callback: &str) {
        let line = format!("{}.{callback}", self.label);
        log(cx, &line);
        let script = &mut cx.resource_or_default::<Script>().0;
        let reaction = script.extract_if(.., |(wanted, _)| *wanted == line).next();
        reaction.into_iter().for_each(|(_, react)| react(cx));
    }
}

macro_rules! noted {
    ($($callback:ident$(($argument:ty))? $name:literal)*) => {$(
        fn $callback(&mut self, cx: &mut Context<Self> $(, _: $argument)?) {
            self.note(cx, $name);
        }
    )*};
}

impl Behaviour for Probe {
    noted! {
        awake "awake" on_enable "enable" start "start" on_validate "validate"
        fixed_update "fixed" update "update" late_update "late"
        on_disable "disable" on_destroy "destroy"
        on_collision_enter(&Collision) "hit" on_collision_stay(&Collision) "touch"
        on_collision_exit(&Collision) "part" on_trigger_enter(GameObject) "enter"
        on_trigger_stay(GameObject) "stay" on_trigger_exit(GameObject) "exit"
    }
}

pub fn attach(world: &mut World, object: GameObject, label: &str) -> Handle<Probe> {
    object.add_behaviour(world, Probe { label: label.into() }).unwrap()
}

/// A new object with one probe, both called `label`.
pub fn probe(world: &mut World, label: &str) -> (GameObject, Handle<Probe>) {
    let object = GameObject::new(world, label);
    (object, attach(world, object, label))
}

/// As [`probe`], on an object that has never been active.
pub fn dormant(world: &mut World, label: &str) -> (GameObject, Handle<Probe>) {
    let object = GameObject::new(world, label);
    object.set_active(world, false);
    (object, attach(world, object, label))
}

/// Probes that have been through a frame, with the trace emptied.
pub fn started<const N: usize>(labels: [&str; N]) -> (World, [(GameObject, Handle<Probe>); N]) {
    let mut world = new_world();
    let probes = labels.map(|label| probe(&mut world, label));
    frame(&mut world, TICK);
    (world, probes)
}

/// A behaviour with no callbacks.
#[derive(Fields)]
pub struct Silent {}

impl Behaviour for Silent {}

pub fn silent(world: &mut World) -> Handle<Silent> {
    GameObject::new(world, "Host").add_behaviour(world, Silent {}).unwrap()
}

#[track_caller]
pub fn assert_near(found: Option<Vec3>, expected: Vec3) {
    assert!(found.is_some_and(|it| it.abs_diff_eq(expected, 1e-4)), "{found:?} is not {expected}");
}
