//! `boids`: a grid is filled with every boid, and each steers by those within its sight and moves.
//!
//! Dotwork uses its `SpatialGrid`, and the rivals a [`PlainGrid`]. To show how much of the difference
//! is the grid's, hecs also runs with Dotwork's, and that is not counted.

use dotwork::containers::SpatialGrid;
use glam::Vec3;

use super::plain_grid::PlainGrid;
use crate::components::{DELTA_TIME, Position};
use crate::support::Summed;
use crate::{Catalog, Checksum, THREADS, Trial, Unit, Workload, inputs, support};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("boids", 50_000, Unit::MicrosPerRun, expected);
    let mut sides = catalog.add(workload.threads(THREADS).target(1.3));
    sides.ours(ours::set_up);
    #[cfg(feature = "rivals")]
    sides
        .rival("bevy", bevy::set_up)
        .rival("hecs", hecs::with_plain_grid)
        .rival("flecs", flecs::set_up)
        .side("hecs-dotwork-grid", crate::Role::Informational, hecs::with_our_grid);
}

const SIGHT: f32 = 2.0;
const SPEED: f32 = 3.0;

crate::components! {
    #[derive(Copy)]
    struct Velocity(Vec3);
}

/// Each grid gives neighbours in an order of its own, so the last bits of their sums differ.
impl Summed for Velocity {
    fn record(&self) -> impl AsRef<[f32]> {
        []
    }

    fn add_to(&self, checksum: &mut Checksum) {
        checksum.add_record(self.record());
        checksum.add_approximate((self.0 / SPEED).extend(0.0).to_array());
    }
}

/// The side of the cube that they fly in. A boid then sees about ten others.
fn side(size: usize) -> f32 {
    (size as f32 / 0.3).cbrt()
}

fn flock(size: usize) -> Vec<(Position, Velocity)> {
    let half = side(size) / 2.0;
    inputs::generate(size, |random| {
        (Position(random.point(half) + half), Velocity(random.point(1.0).normalize() * SPEED))
    })
}

/// What one boid sees, itself included.
#[derive(Default)]
struct View {
    count: f32,
    offsets: Vec3,
    velocities: Vec3,
    push: Vec3,
}

impl View {
    #[inline(always)]
    fn add(&mut self, offset: Vec3, distance_squared: f32, velocity: &Vec3) {
        self.count += 1.0;
        self.offsets += offset;
        self.velocities += *velocity;
        self.push -= offset * (SIGHT * SIGHT - distance_squared);
    }

    /// Separation outweighs cohesion, so the density stays as it began however long an engine runs.
    #[inline(always)]
    fn steer(self, position: &mut Position, velocity: &mut Velocity, side: f32) {
        let force = (self.offsets * 0.2 + self.velocities * 0.1) / self.count + self.push * 0.5;
        velocity.0 = (velocity.0 + force * DELTA_TIME).normalize() * SPEED;
        let moved = position.0 + velocity.0 * DELTA_TIME;
        position.0 = moved.map(|it| {
            if it < 0.0 {
                it + side
            } else if it >= side {
                it - side
            } else {
                it
            }
        });
    }

    #[inline(always)]
    fn in_plain(grid: &PlainGrid<Vec3>, position: &Position) -> Self {
        let mut view = Self::default();
        grid.within(position.0, SIGHT, |offset, squared, other| view.add(offset, squared, other));
        view
    }

    #[inline(always)]
    fn in_ours(grid: &SpatialGrid<Vec3>, position: &Position) -> Self {
        let mut view = Self::default();
        let others = grid.within(position.0, SIGHT);
        others.for_each(|other| view.add(other.offset, other.distance_squared, other.value));
        view
    }
}

fn plain_grid(size: usize) -> PlainGrid<Vec3> {
    PlainGrid::new(SIGHT, Vec3::splat(side(size)))
}

fn expected(size: usize, steps: usize) -> Checksum {
    let (mut boids, mut grid) = (flock(size), plain_grid(size));
    for _ in 0..steps {
        boids.iter().for_each(|(position, velocity)| grid.insert(position.0, velocity.0));
        grid.sort();
        for (position, velocity) in &mut boids {
            View::in_plain(&grid, position).steer(position, velocity, side(size));
        }
    }
    support::sum(boids.iter().map(|(_, velocity)| velocity))
}

mod ours {
    use dotwork::containers::fill;
    use dotwork::prelude::{Query, Res, ResMut};

    use super::*;

    fn sort(boids: Query<(&Position, &Velocity)>, mut grid: ResMut<SpatialGrid<Vec3>>) {
        let job = boids.with(fill(&mut grid));
        job.schedule_parallel(|(position, velocity), grid| grid.insert(position.0, velocity.0));
    }

    pub fn set_up(size: usize) -> Trial {
        let (mut world, side) = (support::world_on(THREADS), side(size));
        world.spawn_batch(flock(size));
        world.insert_resource(SpatialGrid::<Vec3>::new(SIGHT));
        world.add_system(sort).add_system(
            move |boids: Query<(&mut Position, &mut Velocity)>, grid: Res<SpatialGrid<Vec3>>| {
                boids.with(grid).schedule_parallel(move |(position, velocity), grid| {
                    View::in_ours(grid, position).steer(position, velocity, side);
                });
            },
        );
        support::frames(world, support::sum_of::<Velocity>)
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{IntoScheduleConfigs, Query, Res, ResMut, Resource, World};

    use super::*;

    #[derive(Resource)]
    struct Grid(PlainGrid<Vec3>);

    fn sort(boids: Query<(&Position, &Velocity)>, mut grid: ResMut<Grid>) {
        let grid = &mut grid.0;
        boids.iter().for_each(|(position, velocity)| grid.insert(position.0, velocity.0));
        grid.sort();
    }

    pub fn set_up(size: usize) -> Trial {
        support::start_bevy_pool();
        let (mut world, mut schedule, side) =
            (World::new(), support::bevy_schedule(false), side(size));
        world.spawn_batch(flock(size));
        world.insert_resource(Grid(plain_grid(size)));
        let steer = move |mut boids: Query<(&mut Position, &mut Velocity)>, grid: Res<Grid>| {
            boids.par_iter_mut().for_each(|(mut position, mut velocity)| {
                View::in_plain(&grid.0, &position).steer(&mut position, &mut velocity, side);
            });
        };
        schedule.add_systems((sort, steer).chain());
        support::bevy_frames(world, schedule, support::bevy_sum::<Velocity>)
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::World;
    use rayon::prelude::*;

    use super::*;

    fn set_up<G: Sync + 'static>(
        size: usize,
        grid: G,
        sort: impl Fn(&mut World, &mut G) + 'static,
        look: impl Fn(&G, &Position) -> View + Sync + 'static,
    ) -> Trial {
        support::start_rayon();
        let (mut world, side) = (World::new(), side(size));
        world.spawn_batch(flock(size));
        let frame = move |(world, grid): &mut (World, G)| {
            sort(world, grid);
            let boids = world.query_mut::<(&mut Position, &mut Velocity)>();
            Vec::from_iter(boids.into_iter_batched(1024)).into_par_iter().for_each(|batch| {
                batch.for_each(|(at, velocity)| look(grid, at).steer(at, velocity, side));
            });
        };
        Trial::warm((world, grid), frame, |(world, _)| support::hecs_sum::<Velocity>(world))
    }

    fn points(world: &mut World) -> impl Iterator<Item = (Vec3, Vec3)> {
        world
            .query_mut::<(&Position, &Velocity)>()
            .into_iter()
            .map(|(at, velocity)| (at.0, velocity.0))
    }

    pub fn with_plain_grid(size: usize) -> Trial {
        let sort = |world: &mut World, grid: &mut PlainGrid<Vec3>| {
            points(world).for_each(|(position, velocity)| grid.insert(position, velocity));
            grid.sort();
        };
        set_up(size, plain_grid(size), sort, View::in_plain)
    }

    pub fn with_our_grid(size: usize) -> Trial {
        let sort = |world: &mut World, grid: &mut SpatialGrid<Vec3>| {
            grid.clear();
            grid.extend(points(world));
        };
        set_up(size, SpatialGrid::new(SIGHT), sort, View::in_ours)
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use std::sync::{Arc, RwLock};

    use flecs_ecs::prelude::{ParSystemAPI, SystemAPI};

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let (world, side) = (support::flecs_world(THREADS), side(size));
        for (position, velocity) in flock(size) {
            world.entity().set(position).set(velocity);
        }
        let shared = Arc::new(RwLock::new(plain_grid(size)));
        let grid = shared.clone();
        world.system::<(&Position, &Velocity)>().run(move |mut tables| {
            let mut grid = grid.write().unwrap();
            while tables.next() {
                let (positions, velocities) =
                    (tables.field::<Position>(0), tables.field::<Velocity>(1));
                let rows = positions.as_slice().iter().zip(velocities.as_slice());
                rows.for_each(|(position, velocity)| grid.insert(position.0, velocity.0));
            }
            grid.sort();
        });
        world.system::<(&mut Position, &mut Velocity)>().par_run(move |mut tables| {
            let grid = shared.read().unwrap();
            while tables.next() {
                let (mut positions, mut velocities) =
                    (tables.field_mut::<Position>(0), tables.field_mut::<Velocity>(1));
                let rows = positions.as_mut_slice().iter_mut().zip(velocities.as_mut_slice());
                rows.for_each(|(at, velocity)| View::in_plain(&grid, at).steer(at, velocity, side));
            }
        });
        support::flecs_frames(world, support::flecs_sum::<Velocity>)
    }
}
