//! `skirmish`: the sample's flocking, targeting, shots and deaths, with no level or physics.
//!
//! In each frame a grid is filled, every unit steers by its neighbours and checks its target, and all
//! move. Shots follow their targets and wound them. About 500 are fired and 500 end, and about 100
//! units die and are replaced. A target is a plain handle in every engine.
//!
//! The rivals share a plain grid. They steer and move on two threads, and make their structural
//! changes from one.

#[cfg(feature = "rivals")]
mod rivals;
mod rules;

use dotwork::containers::{SpatialGrid, fill};
use dotwork::ecs::simd;
use dotwork::prelude::{Commands, Component, Entity, Lookup, Query, Res, ResMut};
use rules::{ELBOW_ROOM, Field, Flight, Health, RANGE, Reload, Shot, Sighting, Steering, Team};

use crate::components::{Position, Velocity};
use crate::{Catalog, THREADS, Trial, Unit, Workload, support};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("skirmish", 20_000, Unit::MicrosPerRun, rules::expected);
    let mut sides = catalog.add(workload.threads(THREADS).target(1.5));
    sides.ours(set_up);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", rivals::bevy::set_up).rival("hecs", rivals::hecs::set_up);
    #[cfg(feature = "rivals")]
    sides.rival("flecs", rivals::flecs::set_up);
}

type Grid = SpatialGrid<Sighting<Entity>>;

#[derive(Component, Clone, Copy)]
struct Target(Option<Entity>);

#[derive(Component, Clone, Copy)]
struct AimedAt(Entity);

fn survey(units: Query<(Entity, &Position, &Velocity, &Team)>, mut grid: ResMut<Grid>) {
    units.with(fill(&mut grid)).schedule_parallel(|(unit, position, velocity, &team), grid| {
        grid.insert(position.0, Sighting { unit, team, velocity: velocity.0 });
    });
}

#[simd]
fn decide(
    units: Query<(&Position, &Team, &mut Velocity, &mut Target)>,
    grid: Res<Grid>,
    positions: Lookup<&Position>,
) {
    let job = units.with((grid, positions));
    job.schedule_parallel(|(position, team, velocity, target), (grid, positions)| {
        let mut steering = Steering::default();
        let others = grid.within(position.0, ELBOW_ROOM);
        others.for_each(|it| steering.add(team, it.offset, it.distance_squared, it.value));
        steering.apply(velocity);
        if !rules::keeps_target(position, target.0.and_then(|it| positions.try_get(it).copied())) {
            let nearest = grid.nearest_where(position.0, RANGE, |it| it.team != *team);
            target.0 = nearest.map(|it| it.value.unit);
        }
    });
}

fn march(units: Query<(&mut Position, &Velocity)>, field: Res<Field>) {
    let field = *field;
    units.schedule_parallel(move |(position, velocity)| field.march(position, velocity));
}

fn fly(
    shots: Query<(Entity, &mut Shot, &AimedAt)>,
    positions: Lookup<&Position>,
    mut healths: Lookup<&mut Health>,
    commands: Commands,
) {
    let job = shots.with((positions, healths.defer(|health, ()| health.0 -= 1), commands));
    job.schedule_parallel(|(entity, shot, target), (positions, hits, commands)| {
        let flight = shot.fly(positions.try_get(target.0).copied());
        if flight == Flight::Hits {
            hits.send(target.0, ());
        }
        if flight != Flight::GoesOn {
            commands.destroy(entity);
        }
    });
}

fn fire(units: Query<(&Position, &Target, &mut Reload)>, commands: Commands) {
    units.with(commands).schedule_parallel(|(position, target, reload), commands| {
        if let Some(target) = reload.fire(target.0) {
            commands.spawn((Shot(position.0), AimedAt(target)));
        }
    });
}

fn bury(
    units: Query<(Entity, &Health, &Position, &Velocity, &Team)>,
    field: Res<Field>,
    commands: Commands,
) {
    let job = units.with((field, commands));
    job.schedule_parallel(|(unit, health, position, velocity, team), (field, commands)| {
        if health.0 <= 0 {
            commands.destroy(unit);
            commands.spawn((field.recruit(position, velocity, team), Target(None)));
        }
    });
}

fn set_up(size: usize) -> Trial {
    let (mut world, field) = (support::world_on(THREADS), Field::for_units(size));
    world.spawn_batch(field.armies(size).into_iter().map(|soldier| (soldier, Target(None))));
    world.insert_resource(field);
    world.insert_resource(Grid::new(ELBOW_ROOM));
    world.add_system(survey).add_system(decide).add_system(march);
    world.add_system(fly).add_system(fire).add_system(bury);
    support::frames(world, |world| {
        support::sum_of::<Position>(world)
            + support::sum_of::<Health>(world)
            + support::sum_of::<Shot>(world)
    })
}
