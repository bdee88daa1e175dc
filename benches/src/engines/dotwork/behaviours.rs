//! Update on behaviours, each on a game object of its own. A run is a whole frame.

use dotwork::prelude::*;

use crate::components::{DELTA_TIME, behave};
use crate::inputs::{self, BEHAVIOUR_KINDS};
use crate::support::world_on;
use crate::{Checksum, Trial};

#[derive(Fields)]
struct Counter<const KIND: usize> {
    value: f32,
    rate: f32,
}

impl<const KIND: usize> Behaviour for Counter<KIND> {
    fn update(&mut self, _: &mut Context<Self>) {
        behave::<KIND>(&mut self.value, self.rate);
    }
}

type Reader = Box<dyn Fn(&World) -> f32>;

fn spawn<const KIND: usize>(world: &mut World, rate: f32) -> Reader {
    let counter =
        GameObject::new(world, "").add_behaviour(world, Counter::<KIND> { value: 0.0, rate });
    let counter = counter.expect("the object is new");
    Box::new(move |world| counter.get(world).expect("nothing destroys it").value)
}

pub fn update(size: usize) -> Trial {
    let spawners: [fn(&mut World, f32) -> Reader; BEHAVIOUR_KINDS] = [
        spawn::<0>, spawn::<1>, spawn::<2>, spawn::<3>, spawn::<4>, spawn::<5>, spawn::<6>,
        spawn::<7>,
    ];
    let mut world = world_on(1);
    let made = inputs::behaviours(size).into_iter();
    let readers: Vec<Reader> = made.map(|(kind, rate)| spawners[kind](&mut world, rate)).collect();
    Trial::warm(
        world,
        |world| world.update(DELTA_TIME).expect("no behaviour fails"),
        move |world| Checksum::of(readers.iter().map(|read| [read(world)])),
    )
}
