//! The simulation may change in its last bits, so these look at what the bodies do.

use dotwork::physics::{CollisionEvent, Phase, Physics, Rigidbody, TriggerEvent};
use dotwork::prelude::*;

use crate::game::{named, run};
use crate::record;
use crate::support::*;

fn position(world: &mut World, name: &str) -> Vec3 {
    let entity = named(world, name);
    world.get::<LocalTransform>(entity).unwrap().position
}

fn collisions(world: &mut World) -> Vec<Phase> {
    world.read_events::<CollisionEvent>("host").map(|event| event.phase).collect()
}

fn triggers(world: &mut World) -> Vec<Phase> {
    world.read_events::<TriggerEvent>("host").map(|event| event.phase).collect()
}

/// Where the bodies are 0.6 s after the moment of the save.
#[track_caller]
fn assert_played_on(world: &mut World) {
    let expected = [
        ("Sleeper", Vec3::new(-5.0, 0.5, 0.0)),
        ("Bottom", Vec3::new(0.0, 0.5, 0.0)),
        ("Top", Vec3::new(0.0, 1.5, 0.0)),
        ("Load", Vec3::new(-10.0, 2.6, 0.0)),
        // It has rolled at 2 m/s for 1.6 s.
        ("Ball", Vec3::new(5.0, 0.5, 3.2)),
        // It was thrown at 3 m/s under a gravity of 5, and is at its highest.
        ("Table", Vec3::new(10.0, 1.4, 0.0)),
    ];
    for (name, place) in expected {
        let found = position(world, name);
        assert!(found.abs_diff_eq(place, 0.04), "{name} is at {found}, not {place}");
    }
}

#[test]
fn the_baked_scene_plays() {
    let physics = fixture("physics");
    let mut world = physics.start(released_scene(physics));
    (physics.play)(&mut world);
    run(&mut world, LATER);
    assert_played_on(&mut world);
}

#[test]
fn gravity_and_a_waiting_force_are_kept() {
    let mut world = open_save(fixture("physics"));
    assert_eq!(world.resource::<Physics>().gravity(), Vec3::new(0.0, -5.0, 0.0));
    run(&mut world, LATER);
    assert_played_on(&mut world);
}

#[test]
fn rays_hit_before_the_first_step() {
    let mut world = open_save(fixture("physics"));
    let hit = world.resource::<Physics>().raycast(Vec3::Y * 5.0, Vec3::NEG_Y, 10.0).unwrap();
    assert_eq!(hit.party.body, Some(named(&mut world, "Top")));
    assert!((hit.distance - 3.0).abs() < 0.01);
}

#[test]
fn unread_events_are_kept_and_no_contact_begins_again() {
    let mut world = open_save(fixture("physics"));
    assert_eq!(collisions(&mut world), [Phase::Stay; 3]);
    assert_eq!(triggers(&mut world), [Phase::Stay]);

    run(&mut world, 1);
    let next = collisions(&mut world);
    assert!(next.len() >= 3 && !next.contains(&Phase::Enter), "{next:?}");
    assert_eq!(triggers(&mut world), [Phase::Stay]);
}

#[test]
fn a_sleeper_sleeps_on_until_its_support_goes() {
    let mut world = open_save(fixture("physics"));
    let (load, shelf) = (named(&mut world, "Load"), named(&mut world, "Shelf"));
    let before = position(&mut world, "Load");
    run(&mut world, 5);
    assert_eq!(position(&mut world, "Load"), before);
    assert_eq!(world.get::<Rigidbody>(load).unwrap().linear_velocity, Vec3::ZERO);

    world.destroy(shelf);
    run(&mut world, 100);
    assert!((position(&mut world, "Load").y - 0.5).abs() < 0.02);
}

#[test]
fn a_behaviour_hears_only_the_end_of_a_contact_that_began_before_the_save() {
    let mut world = open_save(fixture("contacts"));
    run(&mut world, 60);
    let log = record::log(&mut world);
    assert!(matches!(&log[..], [only] if only.ends_with("left Zone")), "{log:?}");
}
