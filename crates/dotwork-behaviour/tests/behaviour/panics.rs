//! Whatever the user's code interrupts by panicking, the next phase finishes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use dotwork_scene::{Saves, Snapshot};

use crate::support::*;

/// Counts its ticks, and panics at one of them.
#[derive(Clone, Default)]
struct Fuse(Arc<(AtomicUsize, usize)>);

impl Fuse {
    fn blowing_at(tick: usize) -> Self {
        Self(Arc::new((AtomicUsize::new(0), tick)))
    }

    fn tick(&self) {
        assert!(self.0.0.fetch_add(1, SeqCst) + 1 != self.0.1, "the fuse blew");
    }

    fn ticks(&self) -> usize {
        self.0.0.load(SeqCst)
    }
}

/// Ticks its fuse when it is dropped.
#[derive(Component, Default)]
#[component(opaque, transient)]
struct Fragile(Fuse);

impl Drop for Fragile {
    fn drop(&mut self) {
        self.0.tick();
    }
}

#[derive(Fields)]
struct Holder {
    #[field(skip)]
    _held: Fragile,
}

impl Behaviour for Holder {
    const SKIPPED_FIELDS_ARE_TRANSIENT: bool = true;
}

#[derive(Component, Clone)]
struct Hooked;

#[track_caller]
fn assert_panics<R>(work: impl FnOnce() -> R) {
    assert!(catch_unwind(AssertUnwindSafe(work)).is_err(), "it did not panic");
}

fn count(trace: &str, callback: &str) -> usize {
    trace.split(' ').filter(|line| line.ends_with(callback)).count()
}

/// Destroys five objects that `arm` has prepared, with the fuse blowing at each of them in turn.
fn destroy_five(arm: impl Fn(&mut World, &[GameObject], &Fuse), ticks_once_each: bool) {
    for (tick, reload) in (1..=5).flat_map(|tick| [(tick, false), (tick, true)]) {
        let (mut world, probes) = started(["a", "b", "c", "d", "e"]);
        let (objects, fuse) = (probes.map(|(object, _)| object), Fuse::blowing_at(tick));
        arm(&mut world, &objects, &fuse);
        objects.iter().for_each(|object| object.destroy(&mut world));
        assert_panics(|| world.update(TICK));
        assert!(objects.iter().all(|object| !object.is_alive(&world)), "none comes back to life");
        if reload {
            let save = world.save().unwrap();
            world.load_save(&save).unwrap();
        }
        assert_eq!(count(&frame(&mut world, TICK), ".destroy"), 5);
        assert_eq!((world.entity_count(), GameObject::all(&world)), (0, vec![]));
        assert!(fuse.ticks() == 5 || !ticks_once_each && fuse.ticks() > 5);
    }
}

#[test]
fn teardown_is_finished_after_a_behaviours_destructor_panics() {
    let arm = |world: &mut World, objects: &[GameObject], fuse: &Fuse| {
        for object in objects {
            object.add_behaviour(world, Holder { _held: Fragile(fuse.clone()) }).unwrap();
        }
    };
    destroy_five(arm, true);
}

#[test]
fn teardown_is_finished_after_a_components_destructor_panics() {
    let arm = |world: &mut World, objects: &[GameObject], fuse: &Fuse| {
        objects.iter().for_each(|object| object.add_component(world, Fragile(fuse.clone())));
    };
    destroy_five(arm, true);
}

#[test]
fn teardown_is_finished_after_a_remove_hook_panics() {
    let arm = |world: &mut World, objects: &[GameObject], fuse: &Fuse| {
        let fuse = fuse.clone();
        world.on_remove::<Hooked>(move |_, _| fuse.tick());
        objects.iter().for_each(|object| object.add_component(world, Hooked));
    };
    destroy_five(arm, false);
}

#[test]
fn a_whole_tree_ends_although_a_coroutines_variable_panics_when_dropped() {
    let ends: [fn(GameObject, &mut World); 2] =
        [|root, world| root.destroy(world), |root, world| root.set_active(world, false)];
    for end in ends {
        let (mut world, probes) = started(["a", "b", "c"]);
        let (root, fuse) = (probes[0].0, Fuse::blowing_at(1));
        for (object, probe) in probes {
            let held = Fragile(fuse.clone());
            let sleep = async move |co: Coroutine<Probe>| (co.seconds(9.0).await, drop(held)).0;
            probe.start_coroutine(&mut world, sleep).unwrap();
            _ = object.set_parent(&mut world, root);
        }
        assert_panics(|| end(root, &mut world));
        let rest = frame(&mut world, TICK);
        assert_eq!((count(&rest, ".disable"), count(&rest, ".update")), (3, 0), "{rest}");
        assert_eq!(fuse.ticks(), 3);
    }
}

#[test]
fn delayed_destruction_is_finished_after_a_callback_panics() {
    let (mut world, probes) = started(["a", "b", "c"]);
    probes.iter().for_each(|(object, _)| object.destroy_after(&mut world, 0.0));
    on(&mut world, "a.disable", |_| panic!("in disable"));
    assert_panics(|| world.update(TICK));
    assert_eq!(count(&frame(&mut world, TICK), ".destroy"), 3);
    assert_eq!(world.entity_count(), 0);
}

#[test]
fn no_contact_is_lost_or_repeated_after_a_callback_panics() {
    let (mut world, [(a, _), (b, _)]) = started(["a", "b"]);
    attach(&mut world, a, "second");
    Contact::TriggerExit(b).send(&mut world, a.entity());
    Contact::TriggerExit(a).send(&mut world, b.entity());
    on(&mut world, "a.exit", |_| panic!("in exit"));
    assert_panics(|| world.update(0.02));
    let all = frame(&mut world, 0.02);
    let exits: Vec<&str> = all.split(' ').filter(|line| line.ends_with(".exit")).collect();
    assert_eq!(exits, ["a.exit", "second.exit", "b.exit"]);
}

#[test]
fn the_coroutines_behind_one_that_panics_resume_in_the_next_frame() {
    let mut world = new_world();
    let host = silent(&mut world);
    let fail = async |co: Coroutine<Silent>| (co.next_frame().await, Fuse::blowing_at(1).tick()).0;
    let first = host.start_coroutine(&mut world, fail).unwrap();
    let others = [
        host.start_coroutine(&mut world, async |co| co.next_frame().await).unwrap(),
        host.start_coroutine(&mut world, async move |co| co.join(first).await).unwrap(),
    ];
    assert_panics(|| world.update(TICK));
    frame(&mut world, TICK);
    assert_eq!(others.map(|other| other.is_running(&world)), [false; 2]);
}

#[test]
fn activation_is_finished_after_a_hook_of_disabled_panics() {
    let (mut world, [(a, _), (b, _)]) = started(["a", "b"]);
    b.set_parent(&mut world, a).unwrap();
    a.set_active(&mut world, false);
    let fuse = Fuse::blowing_at(1);
    world.on_remove::<Disabled>(move |_, _| fuse.tick());
    assert_panics(|| a.set_active(&mut world, true));
    let all = frame(&mut world, TICK);
    assert_eq!((count(&all, ".enable"), count(&all, ".update")), (2, 2), "{all}");
    assert!(!a.has_component::<Disabled>(&world) && !b.has_component::<Disabled>(&world));
}

#[test]
fn a_copy_that_panics_leaves_the_original_as_it_was() {
    let (mut world, [(a, _), (b, _)]) = started(["a", "b"]);
    b.set_parent(&mut world, a).unwrap();
    b.add_component(&mut world, Hooked);
    world.on_add::<Hooked>(|_, _| panic!("in the hook"));
    assert_panics(|| GameObject::instantiate(&mut world, a));
    assert!(!a.has_component::<dotwork_ecs::LinkedGroup>(&world));
}

#[test]
fn a_restore_is_whole_although_an_old_behaviours_destructor_panics() {
    let (mut world, [(a, _)]) = started(["a"]);
    let snapshot = Snapshot::take(&mut world).unwrap();
    let later = GameObject::new(&mut world, "Later");
    later.add_behaviour(&mut world, Holder { _held: Fragile(Fuse::blowing_at(1)) }).unwrap();
    assert_panics(|| snapshot.restore(&mut world));
    assert_eq!(GameObject::all(&world), [a]);
    assert_eq!(frame(&mut world, TICK), "a.update a.late");
}

#[test]
fn callbacks_that_a_panic_held_up_come_after_a_load_too() {
    let (mut world, [(a, _), (b, _)]) = started(["a", "b"]);
    b.set_parent(&mut world, a).unwrap();
    on(&mut world, "b.disable", |_| panic!("in disable"));
    assert_panics(|| a.set_active(&mut world, false));
    let mut loaded = new_world();
    loaded.load_save(&world.save().unwrap()).unwrap();
    assert_eq!(frame(&mut loaded, TICK), "a.disable");
}
