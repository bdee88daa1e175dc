//! The battle in bevy_ecs, hecs and flecs.

use super::rules::{self, Field, Flight, Health, Reload, Shot, Sighting, Soldier, Team};
use crate::components::{Position, Velocity};
use crate::rows::plain_grid::PlainGrid;
use crate::{THREADS, Trial, support};

pub mod bevy {
    use bevy_ecs::prelude::{
        Commands, Component, DetectChangesMut, Entity, IntoScheduleConfigs, Query, Res, ResMut,
        Resource, World,
    };

    use super::*;

    #[derive(Component)]
    struct Target(Option<Entity>);

    #[derive(Component)]
    struct AimedAt(Entity);

    #[derive(Resource)]
    struct Battle(Field, PlainGrid<Sighting<Entity>>);

    fn survey(units: Query<(Entity, &Position, &Velocity, &Team)>, mut battle: ResMut<Battle>) {
        let grid = &mut battle.1;
        units.iter().for_each(|(unit, position, velocity, &team)| {
            grid.insert(position.0, Sighting { unit, team, velocity: velocity.0 });
        });
        grid.sort();
    }

    fn decide(
        mut units: Query<(&Position, &Team, &mut Velocity, &mut Target)>,
        positions: Query<&Position>,
        battle: Res<Battle>,
    ) {
        units.par_iter_mut().for_each(|(position, team, mut velocity, mut target)| {
            let unit = (position, team, velocity.bypass_change_detection());
            let target = &mut target.bypass_change_detection().0;
            rules::decide(&battle.1, unit, target, |it| positions.get(it).ok().copied());
        });
    }

    fn march(mut units: Query<(&mut Position, &Velocity)>, battle: Res<Battle>) {
        let field = battle.0;
        for (mut positions, velocities) in units.contiguous_iter_mut().unwrap() {
            let rows = positions.bypass_change_detection().iter_mut().zip(velocities);
            rows.for_each(|(position, velocity)| field.march(position, velocity));
        }
    }

    fn fly(
        mut shots: Query<(Entity, &mut Shot, &AimedAt)>,
        mut units: Query<(&Position, &mut Health)>,
        mut commands: Commands,
    ) {
        shots.iter_mut().for_each(|(entity, mut shot, target)| {
            let victim = units.get_mut(target.0).ok();
            let flight = shot.bypass_change_detection().fly(victim.as_ref().map(|it| *it.0));
            victim.filter(|_| flight == Flight::Hits).into_iter().for_each(|mut it| it.1.0 -= 1);
            if flight != Flight::GoesOn {
                commands.entity(entity).despawn();
            }
        });
    }

    fn fire(mut units: Query<(&Position, &Target, &mut Reload)>, mut commands: Commands) {
        let mut fired: Vec<(Shot, AimedAt)> = Vec::new();
        units.iter_mut().for_each(|(position, target, mut reload)| {
            let target = reload.bypass_change_detection().fire(target.0);
            fired.extend(target.map(|target| (Shot(position.0), AimedAt(target))));
        });
        commands.spawn_batch(fired);
    }

    fn bury(
        units: Query<(Entity, &Health, &Position, &Velocity, &Team)>,
        battle: Res<Battle>,
        mut commands: Commands,
    ) {
        let mut recruits: Vec<(Soldier, Target)> = Vec::new();
        units.iter().for_each(|(unit, health, position, velocity, team)| {
            if health.0 <= 0 {
                commands.entity(unit).despawn();
                recruits.push((battle.0.recruit(position, velocity, team), Target(None)));
            }
        });
        commands.spawn_batch(recruits);
    }

    pub fn set_up(size: usize) -> Trial {
        support::start_bevy_pool();
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        let field = Field::for_units(size);
        world.spawn_batch(field.armies(size).into_iter().map(|soldier| (soldier, Target(None))));
        world.insert_resource(Battle(field, field.plain_grid()));
        schedule.add_systems((survey, decide, march, fly, fire, bury).chain_ignore_deferred());
        support::bevy_frames(world, schedule, |world| {
            support::bevy_sum::<Position>(world)
                + support::bevy_sum::<Health>(world)
                + support::bevy_sum::<Shot>(world)
        })
    }
}

pub mod hecs {
    use ::hecs::{Entity, World};
    use rayon::prelude::*;

    use super::*;

    struct Target(Option<Entity>);

    struct AimedAt(Entity);

    type Enlisted = (Position, Velocity, Team, Health, Reload, Target);

    fn enlisted((position, velocity, team, health, reload): Soldier) -> Enlisted {
        (position, velocity, team, health, reload, Target(None))
    }

    /// The world, and lists of its changes that keep their memory. They are quicker than a
    /// `CommandBuffer`.
    struct Battle {
        world: World,
        field: Field,
        grid: PlainGrid<Sighting<Entity>>,
        ended: Vec<Entity>,
        fired: Vec<(Shot, AimedAt)>,
        recruits: Vec<Enlisted>,
    }

    fn manoeuvre(Battle { world, field, grid, .. }: &mut Battle) {
        let units = world.query_mut::<(Entity, &Position, &Velocity, &Team)>().into_iter();
        units.for_each(|(unit, position, velocity, &team)| {
            grid.insert(position.0, Sighting { unit, team, velocity: velocity.0 });
        });
        grid.sort();
        {
            let positions = world.view::<&Position>();
            let mut units = world.query::<(&Position, &Team, &mut Velocity, &mut Target)>();
            Vec::from_iter(units.iter_batched(1024)).into_par_iter().for_each(|batch| {
                batch.for_each(|(position, team, velocity, target)| {
                    let position_of = |it: Entity| positions.get(it).copied();
                    rules::decide(grid, (position, team, velocity), &mut target.0, position_of);
                });
            });
        }
        let units = world.query_mut::<(&mut Position, &Velocity)>().into_iter();
        units.for_each(|(position, velocity)| field.march(position, velocity));
    }

    fn fight(Battle { world, field, ended, fired, recruits, .. }: &mut Battle) {
        {
            let mut units = world.view::<(&Position, &mut Health)>();
            for (entity, shot, target) in world.query::<(Entity, &mut Shot, &AimedAt)>().iter() {
                let victim = units.get_mut(target.0);
                let flight = shot.fly(victim.as_ref().map(|it| *it.0));
                victim.filter(|_| flight == Flight::Hits).into_iter().for_each(|it| it.1.0 -= 1);
                ended.extend((flight != Flight::GoesOn).then_some(entity));
            }
        }
        let units = world.query_mut::<(&Position, &Target, &mut Reload)>().into_iter();
        units.for_each(|(position, target, reload)| {
            if let Some(target) = reload.fire(target.0) {
                fired.push((Shot(position.0), AimedAt(target)));
            }
        });
        let units = world.query_mut::<(Entity, &Health, &Position, &Velocity, &Team)>().into_iter();
        units.for_each(|(unit, health, position, velocity, team)| {
            if health.0 <= 0 {
                ended.push(unit);
                recruits.push(enlisted(field.recruit(position, velocity, team)));
            }
        });
        ended.drain(..).for_each(|entity| world.despawn(entity).unwrap());
        world.spawn_batch(fired.drain(..));
        world.spawn_batch(recruits.drain(..));
    }

    pub fn set_up(size: usize) -> Trial {
        support::start_rayon();
        let (mut world, field) = (World::new(), Field::for_units(size));
        world.spawn_batch(field.armies(size).into_iter().map(enlisted));
        let (ended, fired, recruits) = Default::default();
        Trial::warm(
            Battle { world, field, grid: field.plain_grid(), ended, fired, recruits },
            |battle| {
                manoeuvre(battle);
                fight(battle);
            },
            |Battle { world, .. }| {
                support::hecs_sum::<Position>(world)
                    + support::hecs_sum::<Health>(world)
                    + support::hecs_sum::<Shot>(world)
            },
        )
    }
}

pub mod flecs {
    use std::sync::{Arc, RwLock};

    use flecs_ecs::prelude::{
        Component, Entity, EntityView, EntityViewGet, ParSystemAPI, SystemAPI, World, WorldProvider,
    };

    use super::*;

    #[derive(Component)]
    struct Target(Option<Entity>);

    #[derive(Component)]
    struct AimedAt(Entity);

    fn enlist(entity: EntityView<'_>, (position, velocity, team, health, reload): Soldier) {
        entity.set(position).set(velocity).set(team).set(health).set(reload).set(Target(None));
    }

    fn position_of(world: &World, unit: Entity) -> Option<Position> {
        world.try_get_alive(unit)?.try_get::<&Position>(|position| *position)
    }

    fn manoeuvre(world: &World, field: Field) {
        let shared = Arc::new(RwLock::new(field.plain_grid::<Entity>()));
        let grid = shared.clone();
        world.system::<(&Position, &Velocity, &Team)>().run(move |mut tables| {
            let mut grid = grid.write().unwrap();
            while tables.next() {
                let (positions, velocities) =
                    (tables.field::<Position>(0), tables.field::<Velocity>(1));
                let (teams, units) = (tables.field::<Team>(2), tables.entities());
                for (row, &unit) in units.iter().enumerate() {
                    let sighting = Sighting { unit, team: teams[row], velocity: velocities[row].0 };
                    grid.insert(positions[row].0, sighting);
                }
            }
            grid.sort();
        });
        // The Rust binding's lookups change the world's state, so they must all be on one thread.
        world.system::<(&Position, &mut Target)>().each_entity(|unit, (position, target)| {
            let place = target.0.and_then(|it| position_of(&unit.world(), it));
            target.0 = target.0.filter(|_| rules::keeps_target(position, place));
        });
        world.system::<(&Position, &Team, &mut Velocity, &mut Target)>().par_run(
            move |mut tables| {
                let grid = shared.read().unwrap();
                while tables.next() {
                    let (positions, teams) = (tables.field::<Position>(0), tables.field::<Team>(1));
                    let (mut velocities, mut targets) =
                        (tables.field_mut::<Velocity>(2), tables.field_mut::<Target>(3));
                    for (row, position) in positions.as_slice().iter().enumerate() {
                        let unit = (position, &teams[row], &mut velocities[row]);
                        // A target that is left has just been found to be in range.
                        rules::decide(&grid, unit, &mut targets[row].0, |_| Some(*position));
                    }
                }
            },
        );
        world.system::<(&mut Position, &Velocity)>().each(move |(at, by)| field.march(at, by));
    }

    fn fight(world: &World, field: Field) {
        world.system::<(&mut Shot, &AimedAt)>().each_entity(|entity, (shot, target)| {
            let world = entity.world();
            let flight = shot.fly(position_of(&world, target.0));
            if flight == Flight::Hits {
                world.entity_from_id(target.0).get::<&mut Health>(|health| health.0 -= 1);
            }
            if flight != Flight::GoesOn {
                entity.destruct();
            }
        });
        world.system::<(&Position, &Target, &mut Reload)>().each_entity(
            |unit, (at, target, reload)| {
                if let Some(target) = reload.fire(target.0) {
                    unit.world().entity().set(Shot(at.0)).set(AimedAt(target));
                }
            },
        );
        world.system::<(&Health, &Position, &Velocity, &Team)>().each_entity(
            move |unit, (health, position, velocity, team)| {
                if health.0 <= 0 {
                    enlist(unit.world().entity(), field.recruit(position, velocity, team));
                    unit.destruct();
                }
            },
        );
    }

    pub fn set_up(size: usize) -> Trial {
        let (world, field) = (support::flecs_world(THREADS), Field::for_units(size));
        field.armies(size).into_iter().for_each(|soldier| enlist(world.entity(), soldier));
        manoeuvre(&world, field);
        fight(&world, field);
        support::flecs_frames(world, |world| {
            support::flecs_sum::<Position>(world)
                + support::flecs_sum::<Health>(world)
                + support::flecs_sum::<Shot>(world)
        })
    }
}
