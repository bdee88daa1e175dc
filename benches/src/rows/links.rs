//! `links`: units that each link to one of a tenth as many targets. A frame gives a random tenth of
//! the units a new target, adds up the weights of each target's sources, and replaces a hundredth of
//! the targets, whose sources lose their links.
//!
//! Every engine makes its changes directly, which is faster than by commands. hecs has no links.

use crate::inputs::Random;
use crate::{Catalog, Checksum, Trial, Unit, Workload, support};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("links", 100_000, Unit::MicrosPerRun, expected).target(1.3);
    let mut sides = catalog.add(workload.small_size(2000));
    sides.ours(ours::set_up);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", bevy::set_up).rival("flecs", flecs::set_up);
}

crate::components! {
    #[derive(Copy)]
    pub struct Weight(u32);

    /// The total weight of a target's sources.
    #[derive(Copy)]
    pub struct Load(u32);
}

/// The engine's handles, and the choices that all engines make alike.
struct Script<E> {
    units: Vec<E>,
    targets: Vec<E>,
    random: Random,
}

impl<E: Copy> Script<E> {
    fn target_count(size: usize) -> usize {
        size.div_ceil(10)
    }

    /// `spawn_unit` is given the unit's weight and first target.
    fn new(size: usize, targets: Vec<E>, mut spawn_unit: impl FnMut(Weight, E) -> E) -> Self {
        let mut random = Random::default();
        let mut spawn =
            |unit| spawn_unit(Weight(unit as u32 % 97), targets[random.below(targets.len())]);
        Self { units: (0..size).map(&mut spawn).collect(), targets, random }
    }

    #[inline]
    fn retarget(&mut self, mut link: impl FnMut(E, E)) {
        for _ in 0..self.units.len() / 10 {
            let unit = self.units[self.random.below(self.units.len())];
            link(unit, self.targets[self.random.below(self.targets.len())]);
        }
    }

    #[inline]
    fn replace_targets(&mut self, mut replace: impl FnMut(E) -> E) {
        for _ in 0..self.targets.len().div_ceil(100) {
            let place = self.random.below(self.targets.len());
            self.targets[place] = replace(self.targets[place]);
        }
    }

    fn checksum(&self, load_of: impl Fn(E) -> u32) -> Checksum {
        let loads = self.targets.iter().zip(0_u32..);
        Checksum::of(loads.map(|(&target, place)| [place as f32, load_of(target) as f32]))
    }
}

/// Units and targets are numbers here, and a new target gets a new number.
fn expected(size: usize, steps: usize) -> Checksum {
    let (mut units, mut loads) = (Vec::new(), vec![0; Script::<usize>::target_count(size)]);
    let mut script = Script::new(size, (0..loads.len()).collect(), |weight, target| {
        units.push((weight, target));
        units.len() - 1
    });
    for _ in 0..steps {
        script.retarget(|unit, target| units[unit].1 = target);
        loads.fill(0);
        units.iter().for_each(|&(Weight(weight), target)| loads[target] += weight);
        script.replace_targets(|_| {
            loads.push(0);
            loads.len() - 1
        });
    }
    script.checksum(|target| loads[target])
}

mod ours {
    use dotwork::prelude::{Entity, Lookup, Query, World};
    use dotwork::relation::{Relation, Sources};

    use super::*;

    #[derive(Relation, Clone, Copy)]
    struct Targets(Entity);

    fn retarget(world: &mut World) {
        world.resource_scope(|world, script: &mut Script<Entity>| {
            script.retarget(|unit, target| world.add(unit, Targets(target)).expect("units stay"));
        });
    }

    fn weigh(mut targets: Query<(&mut Load, Option<&Sources<Targets>>)>, weights: Lookup<&Weight>) {
        for (load, sources) in &mut targets {
            let units = sources.into_iter().flat_map(Sources::iter);
            load.0 = units.filter_map(|unit| weights.try_get(unit)).map(|weight| weight.0).sum();
        }
    }

    fn replace_targets(world: &mut World) {
        world.resource_scope(|world, script: &mut Script<Entity>| {
            script.replace_targets(|old| {
                world.destroy(old);
                world.spawn(Load(0))
            });
        });
    }

    pub fn set_up(size: usize) -> Trial {
        let mut world = support::world_on(1);
        let targets = world.spawn_batch(vec![Load(0); Script::<Entity>::target_count(size)]);
        let script = Script::new(size, targets, |weight, to| world.spawn((weight, Targets(to))));
        world.insert_resource(script);
        world.add_system(retarget);
        world.add_system(weigh);
        world.add_system(replace_targets);
        support::frames(world, |world| {
            let load_of = |target| world.get::<Load>(target).expect("it is a target").0;
            world.resource::<Script<Entity>>().checksum(load_of)
        })
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::*;

    use super::{Load, Script, Trial, Weight, support};

    #[derive(Component)]
    #[relationship(relationship_target = TargetedBy)]
    struct Targets(Entity);

    #[derive(Component)]
    #[relationship_target(relationship = Targets)]
    struct TargetedBy(Vec<Entity>);

    #[derive(Resource)]
    struct Plan(Script<Entity>);

    fn retarget(world: &mut World) {
        world.resource_scope(|world, mut plan: Mut<Plan>| {
            plan.0.retarget(|unit, target| _ = world.entity_mut(unit).insert(Targets(target)));
        });
    }

    fn weigh(mut targets: Query<(&mut Load, Option<&TargetedBy>)>, weights: Query<&Weight>) {
        for (mut load, sources) in &mut targets {
            let units = sources.into_iter().flat_map(|sources| &sources.0);
            load.0 = units.filter_map(|&unit| weights.get(unit).ok()).map(|weight| weight.0).sum();
        }
    }

    fn replace_targets(world: &mut World) {
        world.resource_scope(|world, mut plan: Mut<Plan>| {
            plan.0.replace_targets(|old| {
                world.despawn(old);
                world.spawn(Load(0)).id()
            });
        });
    }

    pub fn set_up(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        let targets =
            world.spawn_batch(vec![Load(0); Script::<Entity>::target_count(size)]).collect();
        let script =
            Script::new(size, targets, |weight, to| world.spawn((weight, Targets(to))).id());
        world.insert_resource(Plan(script));
        schedule.add_systems((retarget, weigh, replace_targets).chain());
        support::bevy_frames(world, schedule, |world| {
            let load_of = |target| world.get::<Load>(target).expect("it is a target").0;
            world.resource::<Plan>().0.checksum(load_of)
        })
    }
}

/// A link is an exclusive pair, which gives each target a table of its sources.
#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::*;

    use super::{Load, Script, Trial, Weight, support};

    struct Side {
        weights: Query<&'static Weight>,
        script: Script<Entity>,
        link: Entity,
        world: World,
    }

    fn frame(Side { weights, script, link, world }: &mut Side) {
        script.retarget(|unit, target| _ = world.entity_from_id(unit).add((*link, target)));
        script.targets.iter().for_each(|&it| _ = world.entity_from_id(it).set(Load(0)));
        weights.run(|mut tables| {
            while tables.next() {
                let total: u32 = tables.field::<Weight>(0).as_slice().iter().map(|it| it.0).sum();
                tables.pair(1).second_id().get::<&mut Load>(|load| load.0 += total);
            }
        });
        script.replace_targets(|old| {
            world.entity_from_id(old).destruct();
            world.entity().set(Load(0)).id()
        });
    }

    pub fn set_up(size: usize) -> Trial {
        let world = support::flecs_world(1);
        let link = world.entity().add_trait::<flecs::Exclusive>().id();
        let count = Script::<Entity>::target_count(size);
        let targets = (0..count).map(|_| world.entity().set(Load(0)).id()).collect();
        let spawn = |weight, target| world.entity().set(weight).add((link, target)).id();
        let script = Script::new(size, targets, spawn);
        let weights = world.query::<&Weight>().with((link, flecs::Wildcard)).set_cached().build();
        Trial::warm(Side { weights, script, link, world }, frame, |side| {
            side.script.checksum(|it| side.world.entity_from_id(it).get::<&Load>(|load| load.0))
        })
    }
}
