//! Resources, and values that are not `Send`.

use std::cell::Cell;
use std::rc::Rc;
use std::thread;

use dotwork_ecs::*;

use crate::support::*;

#[derive(SystemParam)]
struct Window<'w> {
    frames_drawn: Res<'w, ThreadBound<Rc<Cell<u32>>>>,
}

fn draw((_, window): (Time, Window)) {
    window.frames_drawn.set(window.frames_drawn.get() + 1);
}

#[test]
fn a_value_that_is_not_send_is_used_and_dropped_on_its_own_thread() {
    let (mut world, drawn) = (queueing_world(2), Rc::new(Cell::new(0_u32)));
    world.insert_resource(ThreadBound::new(drawn.clone()));
    world.add_system(draw);
    frame(&mut world);
    drop(world);
    assert_eq!((drawn.get(), Rc::strong_count(&drawn)), (1, 1));
}

#[test]
fn another_thread_can_neither_use_nor_drop_such_a_value() {
    /// Owns no memory, so that the leak checker has nothing to report.
    struct Pinned(*const ());

    impl Drop for Pinned {
        fn drop(&mut self) {
            panic!("it was dropped on another thread");
        }
    }

    let mut world = World::new();
    world.insert_resource(ThreadBound::new(Pinned(std::ptr::null())));
    world.add_system(|(pinned,): (Res<ThreadBound<Pinned>>,)| assert!(pinned.0.is_null()));
    frame(&mut world);
    let elsewhere = move || assert_panics("outside the thread that made it", || world.update(0.0));
    thread::spawn(elsewhere).join().unwrap();
}

#[test]
fn a_missing_resource_fails_its_system_unless_it_is_optional() {
    let mut world = World::new();
    world.add_system(|_: Res<u32>| {});
    world.add_system(|number: Option<ResMut<u32>>| number.into_iter().for_each(|mut it| *it += 1));
    let error = world.update(0.0).unwrap_err();
    assert_eq!(error.failures().len(), 1);
    assert_mentions(error, "no resource `u32`; call `insert_resource`");
    assert_eq!([world.insert_resource(1_u32), world.insert_resource(2_u32)], [None, Some(1)]);
    frame(&mut world);
    assert_eq!(world.remove_resource::<u32>(), Some(3));
    assert_eq!(*world.resource_or_default::<u32>(), 0);
}

#[test]
fn a_written_resource_cannot_be_asked_for_twice() {
    let mut world = World::new();
    world.insert_resource(1_u32);
    assert_eq!(world.run(|a: Res<u32>, b: Res<u32>| *a + *b), 2);
    assert_panics("writes the resource `u32`", || world.run(|_: Res<u32>, _: ResMut<u32>| {}));
    assert_panics("writes the resource `u32`", || {
        world.run(|_: Option<ResMut<u32>>, _: (ResMut<u32>,)| {});
    });
    assert_panics("its random stream", || world.run(|_: &mut Random, _: &mut Random| {}));
}

#[test]
fn components_are_dropped_first_and_then_resources_newest_first() {
    #[derive(Component)]
    #[component(opaque)]
    struct Noisy<const N: u8>(Log);

    impl<const N: u8> Drop for Noisy<N> {
        fn drop(&mut self) {
            self.0.note(N);
        }
    }

    let (mut world, log) = (World::new(), Log::default());
    world.insert_resource(Noisy::<3>(log.clone()));
    world.spawn(Noisy::<0>(log.clone()));
    world.insert_resource(Noisy::<2>(log.clone()));
    world.insert_resource(Noisy::<1>(log.clone()));
    drop(world);
    assert_eq!(log.take(), "0 1 2 3");
}

#[test]
fn a_system_sees_each_change_of_a_resource_once() {
    let (mut world, log) = (World::new(), Log::default());
    let notes = log.clone();
    world.add_system(move |number: Res<u32>| {
        notes.note(match (Res::is_added(&number), Res::is_changed(&number)) {
            (true, _) => "added",
            (_, true) => "changed",
            _ => "-",
        });
    });
    world.add_system(|time: Time, jobs: Jobs, mut number: ResMut<u32>| match time.frame() {
        2 => *number += 1,
        4 => _ = ResMut::set_if_different(&mut number, 1),
        5 => _ = jobs.schedule(&[], &number, |_| {}),
        6 => _ = jobs.schedule(&[], number, |number| **number = 9),
        _ => assert!(*number < 100),
    });
    world.insert_resource(0_u32);
    (0..8).for_each(|_| frame(&mut world));
    assert_eq!(log.take(), "added - changed - - - changed -");
    let before = world.checkpoint();
    assert!(!world.resource_changed_since::<u32>(before));
    *world.resource_mut::<u32>() = 3;
    assert!(world.resource_changed_since::<u32>(before));
    frame(&mut world);
    assert_eq!(log.take(), "changed");
}

#[test]
fn a_resource_that_is_lent_beside_the_world_comes_back_after_a_panic() {
    let mut world = World::new();
    world.insert_resource(1_u32);
    assert_panics("midway", || {
        world.resource_scope(|world, number: &mut u32| {
            assert!(world.insert_resource(50_u32).is_none());
            *number = 2;
            panic!("midway");
        });
    });
    assert_eq!(*world.resource::<u32>(), 2);
    assert_panics("no resource `u8`", || world.resource_scope(|_, _: &mut u8| {}));
}
