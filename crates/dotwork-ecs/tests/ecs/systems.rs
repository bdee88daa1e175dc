//! When systems run, and their callbacks and errors.

use dotwork_ecs::*;

use crate::support::*;

/// Notes each callback, after its name. It calls `action` in each update.
struct Noted {
    name: &'static str,
    log: Log,
    action: fn(&mut World),
}

impl Noted {
    fn new(name: &'static str, log: &Log) -> Self {
        Self { name, log: log.clone(), action: |_| {} }
    }

    fn note(&self, callback: &str) {
        self.log.note(format!("{}{callback}", self.name));
    }

    fn step(&mut self, world: &mut World) {
        (self.action)(world);
        self.note("update");
    }
}

impl System for Noted {
    fn update() -> Update<Self> {
        Update::new(Self::step)
    }

    fn create(&mut self, _: &mut World) {
        self.note("create");
    }

    fn start(&mut self, _: &mut World) {
        self.note("start");
    }

    fn stop(&mut self, _: &mut World) {
        self.note("stop");
    }

    fn destroy(&mut self, _: &mut World) {
        self.note("destroy");
    }
}

#[test]
fn a_system_runs_only_while_each_requirement_matches_whatever_the_bits() {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(log.system("ran").requires::<With<Shield>>().requires::<Changed<Health>>());
    let ran = |world: &mut World| (frame(world), log.take()).1;
    let shielded = world.spawn(Shield(0));
    world.spawn((Health(0), Prefab));
    assert_eq!(ran(&mut world), "");
    world.spawn(Health(0));
    world.set_enabled::<Shield>(shielded, false).unwrap();
    assert_eq!([ran(&mut world), ran(&mut world)], ["ran", "ran"]);
    world.destroy(shielded);
    assert_eq!(ran(&mut world), "");
}

#[test]
fn a_system_can_disable_itself_until_the_host_resumes_it() {
    fn spawn_once(this: ThisSystem, mut count: Local<u32>, mut commands: Commands) {
        *count += 1;
        commands.spawn(Health(*count));
        this.disable();
    }

    let mut world = World::new();
    world.add_system(spawn_once);
    (0..3).for_each(|_| frame(&mut world));
    assert!(world.set_system_enabled(spawn_once, true));
    (0..3).for_each(|_| frame(&mut world));
    assert_eq!(healths::<()>(&mut world), [1, 2]);
}

#[test]
fn start_and_stop_bracket_each_stretch_of_updates() {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(Noted::new("", &log).requires::<With<Enemy>>());
    let two_frames = |world: &mut World| (frame(world), frame(world), log.take()).2;
    assert_eq!(two_frames(&mut world), "create");
    let enemy = world.spawn(Enemy);
    assert_eq!(two_frames(&mut world), "start update update");
    world.set_system_enabled(Group::SIMULATION, false);
    assert_eq!(two_frames(&mut world), "stop");
    world.set_system_enabled(Group::SIMULATION, true);
    assert_eq!(two_frames(&mut world), "start update update");
    world.destroy(enemy);
    assert_eq!(two_frames(&mut world), "stop");
    assert!(world.remove_system(Label::of::<Noted>()));
    assert_eq!(two_frames(&mut world), "destroy");
}

#[test]
fn a_dropped_world_stops_and_destroys_its_systems_in_reverse() {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(Noted::new("a.", &log)).add_system(Noted::new("b.", &log));
    frame(&mut world);
    log.take();
    drop(world);
    assert_eq!(log.take(), "b.stop b.destroy a.stop a.destroy");
}

#[test]
fn a_system_that_removes_itself_gets_its_callbacks_when_it_returns() {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(Noted {
        action: |world| _ = world.remove_system("Noted"),
        ..Noted::new("", &log)
    });
    (0..2).for_each(|_| frame(&mut world));
    drop(world);
    assert_eq!(log.take(), "create start update stop destroy");
}

#[test]
fn systems_added_in_a_frame_wait_for_the_next_and_removed_ones_stop_at_once() {
    let (mut world, log) = (World::new(), Log::default());
    let added = log.clone();
    world.add_system(move |world: &mut World| {
        if world.remove_system("old") {
            world.add_system(added.system("new"));
        }
    });
    world.add_system(log.system("old"));
    assert_eq!([(); 2].map(|()| (frame(&mut world), log.take()).1), ["", "new"]);
}

#[test]
fn errors_reach_the_host_by_name_and_the_other_systems_still_run() {
    fn aim(enemies: Query<&Enemy>) -> Result<(), Error> {
        enemies.single().map(|_| ())
    }

    fn exclusive(_: &mut World) -> Result<(), &'static str> {
        Err("out of luck")
    }

    let (mut world, log) = (World::new(), Log::default());
    world.add_system(aim).add_system(log.system("sibling")).add_system(exclusive);
    let error = world.update(0.0).unwrap_err();
    let names: Vec<&str> = error.failures().iter().map(|failure| &*failure.system).collect();
    assert_eq!((names, log.take()), (vec!["aim", "exclusive"], "sibling".to_owned()));
    assert_mentions(&error, "in `exclusive`: out of luck");
    assert!(error.failures()[0].error.is::<Error>());
}

#[test]
fn a_system_may_update_a_group_but_not_the_world() {
    const MANUAL: Group = Group::new("Manual");

    let (mut world, log) = (World::new(), Log::default());
    world.add_system(MANUAL).add_system(log.system("member").in_group(MANUAL));
    world.add_system(|world: &mut World| {
        assert_panics("a system called `update`", || world.update(0.0));
        world.update_group(&MANUAL)
    });
    frame(&mut world);
    world.update_group(&Group::SIMULATION).unwrap();
    assert_eq!((log.take().split(' ').count(), world.time().frame()), (4, 1));
    assert_mentions(world.update_group(&Group::new("Other")).unwrap_err(), "no such group");
}

#[test]
fn a_system_that_panics_is_still_there_in_the_next_frame() {
    let (mut world, log) = (World::new(), Log::default());
    let action = |world: &mut World| assert!(world.time().frame() > 1, "too early");
    world.add_system(Noted { action, ..Noted::new("", &log) }.in_group(Group::FIXED_STEP));
    assert_panics("too early", || world.update(0.03));
    assert!(!world.time().in_fixed_step());
    world.update(0.02).unwrap();
    assert_eq!(log.take(), "create start update");
}
