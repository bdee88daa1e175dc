//! Behaviours as most programs keep them: one list of trait objects, in the order they were made.

use crate::components::behave;
use crate::inputs::{self, BEHAVIOUR_KINDS};
use crate::{Checksum, Contender, Role, Row, Trial};

pub fn contenders() -> Vec<Contender> {
    vec![Contender::new("boxed-traits", Role::Baseline, &[(Row::BEHAVIOURS, behaviours)])]
}

trait Behaviour {
    fn update(&mut self);
    fn value(&self) -> f32;
}

struct Counter<const KIND: usize> {
    value: f32,
    rate: f32,
}

impl<const KIND: usize> Behaviour for Counter<KIND> {
    fn update(&mut self) {
        behave::<KIND>(&mut self.value, self.rate);
    }

    fn value(&self) -> f32 {
        self.value
    }
}

fn boxed<const KIND: usize>(rate: f32) -> Box<dyn Behaviour> {
    Box::new(Counter::<KIND> { value: 0.0, rate })
}

fn behaviours(size: usize) -> Trial {
    let makers: [fn(f32) -> Box<dyn Behaviour>; BEHAVIOUR_KINDS] = [
        boxed::<0>, boxed::<1>, boxed::<2>, boxed::<3>, boxed::<4>, boxed::<5>, boxed::<6>,
        boxed::<7>,
    ];
    let list: Vec<Box<dyn Behaviour>> =
        inputs::behaviours(size).into_iter().map(|(kind, rate)| makers[kind](rate)).collect();
    Trial::warm(
        list,
        |list| list.iter_mut().for_each(|behaviour| behaviour.update()),
        |list| Checksum::of(list.iter().map(|behaviour| [behaviour.value()])),
    )
}
