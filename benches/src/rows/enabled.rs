//! `enabled_half`, `enabled_rare` and `state_flip`: `position += velocity` on the entities that are
//! in some state. They are a random half, a random 1%, and a random half of which 5% of all
//! entities enter or leave the state in each frame.
//!
//! Dotwork keeps the state as an enabled bit. The rivals keep it as a tag, which sorts the entities,
//! and in `state_flip` also in their own storage for states that change often.

use crate::components::{Position, Velocity, advance};
use crate::{Catalog, Checksum, Role, Trial, Unit, Workload, inputs, support};

pub fn define(catalog: &mut Catalog) {
    define_row::<50, 0>(catalog, "enabled_half", 0.6);
    define_row::<1, 0>(catalog, "enabled_rare", 0.2);
    define_row::<50, 5>(catalog, "state_flip", 2.0);
}

/// `ON` and `FLIPS` are percentages of all the entities.
fn define_row<const ON: usize, const FLIPS: usize>(
    catalog: &mut Catalog,
    name: &'static str,
    target: f64,
) {
    let expected = |size, steps| expected(States::new(size, ON, FLIPS), steps);
    let mut sides =
        catalog.add(Workload::new(name, 100_000, Unit::MicrosPerRun, expected).target(target));
    sides.ours(|size| ours::for_each(States::new(size, ON, FLIPS)));
    let for_loop = |size| ours::for_loop(States::new(size, ON, FLIPS));
    sides.side("dotwork-for", Role::Informational, for_loop);
    #[cfg(feature = "rivals")]
    {
        sides.rival("bevy", |size| bevy::in_tables(States::new(size, ON, FLIPS)));
        sides.rival("hecs", |size| hecs::set_up(States::new(size, ON, FLIPS)));
        sides.rival("flecs", |size| flecs::set_up(States::new(size, ON, FLIPS), false));
        if FLIPS > 0 {
            sides.rival("bevy-sparse", |size| bevy::sparse(States::new(size, ON, FLIPS)));
            sides.rival("flecs-toggle", |size| flecs::set_up(States::new(size, ON, FLIPS), true));
        }
    }
}

/// Which entities are in the state, and which change next.
struct States {
    on: Vec<bool>,
    /// Every entity's number, shuffled. Each frame flips the next few.
    order: Vec<usize>,
    next: usize,
    flips: usize,
}

impl States {
    fn new(size: usize, percent_on: usize, percent_flips: usize) -> Self {
        let on = inputs::generate(size, |random| random.below(100) < percent_on);
        let order = inputs::shuffled((0..size).collect());
        Self { on, order, next: 0, flips: size * percent_flips / 100 }
    }

    /// Each entity's starting values and state.
    fn entities(&self) -> impl Iterator<Item = ((Position, Velocity), bool)> {
        inputs::movers(self.on.len()).into_iter().zip(self.on.iter().copied())
    }

    /// Calls `set` with the number and new state of each entity that changes in this frame.
    #[inline]
    fn flip(&mut self, mut set: impl FnMut(usize, bool)) {
        if self.next + self.flips > self.order.len() {
            self.next = 0;
        }
        for &number in &self.order[self.next..self.next + self.flips] {
            self.on[number] ^= true;
            set(number, self.on[number]);
        }
        self.next += self.flips;
    }
}

fn expected(mut states: States, steps: usize) -> Checksum {
    let mut movers = inputs::movers(states.on.len());
    for _ in 0..steps {
        states.flip(|_, _| {});
        let moving = movers.iter_mut().zip(&states.on).filter(|&(_, &on)| on);
        moving.for_each(|((position, velocity), _)| advance(position, velocity));
    }
    support::sum(movers.iter().map(|(position, _)| position))
}

mod ours {
    use dotwork::prelude::{Component, EnabledMut, Entity, Lookup, Query, With, World};

    use super::*;

    #[derive(Component, Clone, Copy)]
    #[component(enableable)]
    struct Moving;

    fn world(mut states: States) -> World {
        let mut world = support::world_on(1);
        let spawn = |(mover, on)| {
            let entity = world.spawn((mover, Moving));
            world.set_enabled::<Moving>(entity, on).expect("it has the component");
            entity
        };
        let entities: Vec<Entity> = states.entities().map(spawn).collect();
        if states.flips > 0 {
            world.add_system(move |mut switches: Lookup<EnabledMut<Moving>>| {
                states.flip(|number, on| switches.get_mut(entities[number]).unwrap().set(on));
            });
        }
        world
    }

    pub fn for_each(states: States) -> Trial {
        let mut world = world(states);
        support::add_pair::<_, _, With<Moving>>(&mut world, advance);
        support::frames(world, support::sum_of::<Position>)
    }

    pub fn for_loop(states: States) -> Trial {
        let mut world = world(states);
        world.add_system(|movers: Query<(&mut Position, &Velocity), With<Moving>>| {
            for (position, velocity) in movers {
                advance(position, velocity);
            }
        });
        support::frames(world, support::sum_of::<Position>)
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::*;
    use bevy_ecs::system::ScheduleSystem;

    use super::*;

    #[derive(Component, Default)]
    struct Moving;

    #[derive(Component, Default)]
    #[component(storage = "SparseSet")]
    struct SparseMoving;

    fn set_up<Tag: Component + Default, Marker>(
        mut states: States,
        movement: impl IntoScheduleConfigs<ScheduleSystem, Marker>,
    ) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        let spawn = |(mover, on)| match on {
            true => world.spawn((mover, Tag::default())).id(),
            false => world.spawn(mover).id(),
        };
        let entities: Vec<Entity> = states.entities().map(spawn).collect();
        if states.flips == 0 {
            schedule.add_systems(movement);
        } else {
            let flip = move |world: &mut World| {
                states.flip(|number, on| match on {
                    true => _ = world.entity_mut(entities[number]).insert(Tag::default()),
                    false => _ = world.entity_mut(entities[number]).remove::<Tag>(),
                });
            };
            schedule.add_systems((flip, movement).chain());
        }
        support::bevy_frames(world, schedule, support::bevy_sum::<Position>)
    }

    pub fn in_tables(states: States) -> Trial {
        set_up::<Moving, _>(states, support::bevy_pair::<_, _, With<Moving>>(advance))
    }

    pub fn sparse(states: States) -> Trial {
        let movement = |mut movers: Query<(&mut Position, &Velocity), With<SparseMoving>>| {
            (movers.iter_mut())
                .for_each(|(mut at, velocity)| advance(at.bypass_change_detection(), velocity));
        };
        set_up::<SparseMoving, _>(states, movement)
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::{Entity, World};

    use super::*;

    struct Moving;

    pub fn set_up(states: States) -> Trial {
        let mut world = World::new();
        let spawn = |((position, velocity), on)| match on {
            true => world.spawn((position, velocity, Moving)),
            false => world.spawn((position, velocity)),
        };
        let entities: Vec<Entity> = states.entities().map(spawn).collect();
        let frame = move |(world, states): &mut (World, States)| {
            states.flip(|number, on| match on {
                true => world.insert_one(entities[number], Moving).unwrap(),
                false => _ = world.remove_one::<Moving>(entities[number]).unwrap(),
            });
            support::hecs_pair::<_, _, &Moving>(world, advance);
        };
        Trial::warm((world, states), frame, |(world, _)| support::hecs_sum::<Position>(world))
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::{
        Component, Entity, EntityView, IdOperations, QueryBuilderImpl, SystemAPI, World,
        flecs::CanToggle,
    };

    use super::*;
    use crate::components::DELTA_TIME;

    #[derive(Component)]
    struct Moving;

    /// With `toggles`, the tag stays on every entity and has an enabled bit.
    pub fn set_up(states: States, toggles: bool) -> Trial {
        let world = support::flecs_world(1);
        let tag = world.component::<Moving>();
        if toggles {
            tag.add_trait::<CanToggle>();
        }
        let tag = tag.id();
        let set = move |entity: EntityView<'_>, on: bool| match (toggles, on) {
            (true, true) => _ = entity.enable(tag),
            (true, false) => _ = entity.disable(tag),
            (false, true) => _ = entity.add(tag),
            (false, false) => _ = entity.remove(tag),
        };
        let spawn = |((position, velocity), on): ((Position, Velocity), bool)| {
            let entity = world.entity().set(position).set(velocity).add(tag);
            set(entity, on);
            entity.id()
        };
        let entities: Vec<Entity> = states.entities().map(spawn).collect();
        world.system::<(&mut Position, &Velocity)>().with(tag).run(support::flecs_pair(advance));
        // Outside a system the changes are made at once, which is quicker than deferring them.
        let frame = move |(world, states): &mut (World, States)| {
            states.flip(|number, on| set(world.entity_from_id(entities[number]), on));
            assert!(world.progress_time(DELTA_TIME));
        };
        Trial::warm((world, states), frame, |(world, _)| support::flecs_sum::<Position>(world))
    }
}
