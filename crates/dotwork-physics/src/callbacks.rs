//! Passes events on to the behaviours of game objects.

use dotwork_behaviour::{Collision, Contact};
use dotwork_ecs::World;

use crate::{CharacterHitEvent, CollisionEvent, JointBreakEvent, Party, Phase, TriggerEvent};

pub(crate) fn tell_of_collision(world: &mut World, event: CollisionEvent) {
    for event in [event, event.mirrored()] {
        let mut collision = Collision::new(event.other.body.unwrap_or(event.other.collider));
        (collision.point, collision.normal) = (event.point, event.normal);
        (collision.impulse, collision.relative_velocity) = (event.impulse, event.relative_velocity);
        let contact = match event.phase {
            Phase::Enter => Contact::CollisionEnter(collision),
            Phase::Stay => Contact::CollisionStay(collision),
            Phase::Exit => Contact::CollisionExit(collision),
        };
        tell(world, event.this, contact);
    }
}

pub(crate) fn tell_of_trigger(world: &mut World, event: TriggerEvent) {
    for (this, other) in [(event.trigger, event.other), (event.other, event.trigger)] {
        let contact = match event.phase {
            Phase::Enter => Contact::TriggerEnter(other.collider.into()),
            Phase::Stay => Contact::TriggerStay(other.collider.into()),
            Phase::Exit => Contact::TriggerExit(other.collider.into()),
        };
        tell(world, this, contact);
    }
}

pub(crate) fn tell_of_break(world: &mut World, event: JointBreakEvent) {
    let party = Party { collider: event.joint, body: Some(event.body) };
    tell(world, party, Contact::JointBreak(event.force));
}

pub(crate) fn tell_of_hit(world: &mut World, event: CharacterHitEvent) {
    let mut collision = Collision::new(event.other.body.unwrap_or(event.other.collider));
    (collision.point, collision.normal) = (event.point, event.normal);
    Contact::ControllerHit(collision).send(world, event.character);
}

fn tell(world: &mut World, party: Party, contact: Contact) {
    contact.send(world, party.collider);
    if let Some(body) = party.body.filter(|&body| body != party.collider) {
        contact.send(world, body);
    }
}
