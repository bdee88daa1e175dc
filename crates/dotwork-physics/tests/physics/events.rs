//! Collision and trigger events.

use dotwork_physics::{
    BoxCollider, CollisionEvent, Phase, Rigidbody, SphereCollider, TriggerEvent,
};
use dotwork_transform::{Hierarchy, LocalTransform};
use glam::Vec3;

use crate::support::*;

fn runs(phases: impl Iterator<Item = Phase>) -> Vec<Phase> {
    let mut phases: Vec<Phase> = phases.collect();
    phases.dedup_by(|a, b| (*a, *b) == (Phase::Stay, Phase::Stay));
    phases
}

#[test]
fn a_landing_is_entered_once_and_described_from_either_side() {
    let (mut world, ground) = with_ground();
    let ball = dropped(&mut world, 2.5, SphereCollider::default());
    let events: Vec<CollisionEvent> = events_of(&mut world, 200);
    assert_eq!(runs(events.iter().map(|event| event.phase)), [Phase::Enter, Phase::Stay]);

    let landing = events[0].seen_from(ball).unwrap();
    assert_eq!((landing.this.body, landing.other.collider), (Some(ball), ground));
    let speed = (2.0 * 9.81 * 2.0_f32).sqrt();
    assert_near(landing.point, Vec3::ZERO, 0.1);
    assert_near(landing.normal, Vec3::Y, 1e-4);
    assert_near(landing.relative_velocity, Vec3::Y * speed, 0.3);
    assert_near(landing.impulse, Vec3::Y * speed, 0.5);
    assert_eq!(events[0].seen_from(ground).unwrap().normal, -landing.normal);
    assert_eq!(events_of::<CollisionEvent>(&mut world, 5), [], "it is asleep");

    world.destroy(ball);
    let [exit] = events_of::<CollisionEvent>(&mut world, 5)[..] else { panic!("one exit is due") };
    assert_eq!((exit.phase, exit.seen_from(ground).unwrap().other.body), (Phase::Exit, Some(ball)));
}

#[test]
fn a_collider_that_is_resized_stays_in_contact() {
    let (mut world, ground) = with_ground();
    dropped(&mut world, 0.5, BoxCollider::default());
    events_of::<CollisionEvent>(&mut world, 2);
    world.get_mut::<BoxCollider>(ground).unwrap().size.x = 30.0;
    let events: Vec<CollisionEvent> = events_of(&mut world, 2);
    assert_eq!(events.iter().map(|event| event.phase).collect::<Vec<_>>(), [Phase::Stay; 2]);
}

#[test]
fn a_trigger_reports_what_passes_through_and_does_not_slow_it() {
    let mut world = empty();
    let [ball, free] = [(); 2].map(|()| dropped(&mut world, 2.0, ()));
    let part = world.spawn((LocalTransform::IDENTITY, SphereCollider::default()));
    world.set_parent(part, ball).unwrap();
    let gate = world.spawn((LocalTransform::IDENTITY, BoxCollider::default().into_trigger()));
    let events: Vec<TriggerEvent> = events_of(&mut world, 60);
    assert_eq!(runs(events.iter().map(|it| it.phase)), [Phase::Enter, Phase::Stay, Phase::Exit]);
    for event in events {
        assert_eq!((event.trigger.collider, event.trigger.body), (gate, None));
        assert_eq!((event.other.collider, event.other.body), (part, Some(ball)));
    }
    assert_near(position(&world, ball), position(&world, free), 1e-4);
}

#[test]
fn a_trigger_notices_kinematic_bodies_but_not_static_colliders() {
    let (mut world, _) = with_ground();
    world.spawn((LocalTransform::IDENTITY, BoxCollider::default().into_trigger()));
    let visitor =
        world.spawn((LocalTransform::IDENTITY, Rigidbody::kinematic(), BoxCollider::default()));
    let events: Vec<TriggerEvent> = events_of(&mut world, 2);
    let seen: Vec<_> = events.iter().map(|event| (event.phase, event.other.collider)).collect();
    assert_eq!(seen, [(Phase::Enter, visitor), (Phase::Stay, visitor)]);
    assert_eq!(world.read_events::<CollisionEvent>("test").len(), 0);
}
