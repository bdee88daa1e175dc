//! Collisions and trigger overlaps, on their way from a physics engine to behaviours.

use std::collections::VecDeque;

use dotwork_ecs::{Entity, World};
use glam::Vec3;

use crate::runtime::{self, Id, Notice, Runtime, liveness};
use crate::{AsWorld, GameObject};

/// How an object touches another, seen from the one whose behaviour is called. All of it is in
/// world space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Collision {
    /// The other object. It may be a baked entity, and it may have been destroyed since.
    pub other: GameObject,
    /// A point at which they touch.
    pub point: Vec3,
    /// The direction in which the other pushes this one.
    pub normal: Vec3,
    /// The other's velocity less this one's, before they met.
    pub relative_velocity: Vec3,
    /// The impulse that this one took in the step.
    pub impulse: Vec3,
}

impl Collision {
    /// A collision with `other`, whose vectors are zero until they are set.
    pub fn new(other: impl Into<GameObject>) -> Self {
        Self { other: other.into(), ..Self::default() }
    }
}

/// What a physics engine has to tell one object. Each variant is one callback of
/// [`Behaviour`](crate::Behaviour).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Contact {
    /// It has begun to touch another.
    CollisionEnter(Collision),
    /// It still touches it.
    CollisionStay(Collision),
    /// They have parted.
    CollisionExit(Collision),
    /// It has begun to overlap this object, and one of the two is a trigger.
    TriggerEnter(GameObject),
    /// It still overlaps it.
    TriggerStay(GameObject),
    /// It no longer does.
    TriggerExit(GameObject),
    /// One of its joints has broken, under this many newtons.
    JointBreak(f32),
    /// Its character controller has run into another object.
    ControllerHit(Collision),
}

impl Contact {
    /// Whether an entity has any behaviour to tell. An engine can skip the work for the others.
    pub fn is_wanted(world: &impl AsWorld, entity: Entity) -> bool {
        runtime::object(world.world(), entity).is_some_and(|object| !object.behaviours.is_empty())
    }

    /// Has the behaviours of `entity` told in the next [`CONTACTS`](crate::phase::CONTACTS) phase,
    /// in the order sent. Send one to each of the two sides. It does nothing unless it
    /// [is wanted](Self::is_wanted), so it is safe in a world with no game objects.
    pub fn send(self, world: &mut impl AsWorld, entity: Entity) {
        if Self::is_wanted(world, entity) {
            Runtime::of_mut(world.world_mut()).contacts.sent.push_back((entity, self));
        }
    }
}

/// Contacts that have yet to be delivered. Each stays here until its turn, so a panic loses none.
#[derive(Default)]
pub(crate) struct Contacts {
    sent: VecDeque<(Entity, Contact)>,
    /// How many of those belong to the delivery that is under way. Callbacks may send more.
    due: usize,
    /// The behaviours that have yet to hear of the contact whose turn it is.
    listeners: VecDeque<(Id, Contact)>,
}

impl Contacts {
    pub fn first_receiver(&self) -> Option<Entity> {
        let listener = self.listeners.front().map(|(id, _)| id.entity);
        listener.or(self.sent.front().map(|&(entity, _)| entity))
    }
}

/// Delivers the contacts that have been sent so far.
pub(crate) fn deliver(world: &mut World) {
    let contacts = &mut Runtime::of_mut(world).contacts;
    contacts.due = contacts.sent.len();
    finish_delivery(world);
}

pub(crate) fn finish_delivery(world: &mut World) {
    while let Some((id, contact)) = next_listener(Runtime::of_mut(world)) {
        let listens = Runtime::of_mut(world).find(id).is_some_and(|(object, attached)| {
            object.is_active && attached.progress.has_awoken && !attached.progress.is_doomed
        });
        if listens {
            liveness::notify(world, id, Notice::Contact(&contact));
        }
    }
}

fn next_listener(Runtime { contacts, objects, .. }: &mut Runtime) -> Option<(Id, Contact)> {
    while contacts.listeners.is_empty() {
        contacts.due = contacts.due.checked_sub(1)?;
        let (entity, contact) = contacts.sent.pop_front()?;
        let ids = objects.get(&entity).into_iter().flat_map(|object| object.ids());
        contacts.listeners.extend(ids.map(|id| (id, contact)));
    }
    contacts.listeners.pop_front()
}
