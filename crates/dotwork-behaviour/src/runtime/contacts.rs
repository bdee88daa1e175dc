//! Contacts that have yet to be delivered. Each stays here until its turn, so a panic loses none.

use std::collections::VecDeque;

use dotwork_ecs::Entity;

use super::records::BehaviourId;
use crate::contact::Contact;

#[derive(Default)]
pub(crate) struct Contacts {
    pub sent: VecDeque<(Entity, Contact)>,
    /// How many of those belong to the delivery that is under way. Callbacks may send more.
    pub due: usize,
    /// The behaviours that have yet to hear of the contact whose turn it is.
    pub listeners: VecDeque<(BehaviourId, Contact)>,
}

impl Contacts {
    pub fn first_receiver(&self) -> Option<Entity> {
        let listener = self.listeners.front().map(|(id, _)| id.entity);
        listener.or(self.sent.front().map(|&(entity, _)| entity))
    }
}
