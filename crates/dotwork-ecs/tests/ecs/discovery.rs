//! Systems that are found by `#[system]`.

use dotwork_ecs::*;

use crate::support::*;

#[system(in_group = Group::LATE)]
const CLEANUP: Group = Group::new("Cleanup");

#[system]
fn zebra(log: Res<Log>) {
    log.note("zebra");
}

#[system(in_group = CLEANUP, named = "sweep")]
fn broom(log: Res<Log>, this: ThisSystem) {
    log.note(this.name());
}

#[system(after = zebra)]
fn badger(log: Res<Log>) {
    log.note("badger");
}

#[system(first, requires = With<Enemy>)]
fn hunter(log: Res<Log>) {
    log.note("hunter");
}

#[system(run_if = |enemies: Query<&Enemy>| enemies.is_empty(), last, ignore_saved_flag)]
fn dove(log: Res<Log>) {
    log.note("dove");
}

#[system(disabled)]
fn sleeper(log: Res<Log>) {
    log.note("sleeper");
}

#[system]
#[derive(Default)]
struct Ant;

impl System for Ant {
    fn update() -> Update<Self> {
        Update::new(|_: &mut Self, log: Res<Log>| log.note("Ant"))
    }
}

#[no_implicit_prelude]
mod bare {
    #[::dotwork_ecs::system(crate = ::dotwork_ecs, last)]
    fn aardvark(log: ::dotwork_ecs::Res<super::Log>) {
        log.note("aardvark");
    }
}

#[test]
fn marked_systems_are_added_by_name_with_their_options_and_only_on_request() {
    let (mut world, log) = (World::new(), Log::default());
    world.insert_resource(log.clone());
    assert!(!world.has_system(zebra));
    world.add_discovered_systems();
    frame(&mut world);
    assert_eq!(log.take(), "Ant zebra badger aardvark dove sweep");
    world.spawn(Enemy);
    world.set_system_enabled(sleeper, true);
    frame(&mut world);
    assert_eq!(log.take(), "hunter Ant sleeper zebra badger aardvark sweep");
}
