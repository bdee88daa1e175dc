//! The rules of the battle, which every engine shares, and the result that they must give.
//!
//! Engines keep their entities in different orders, so nothing here depends on one: what neighbours
//! contribute is summed in whole numbers, and so is damage.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};

use crate::components::{DELTA_TIME, Position, Velocity};
use crate::rows::plain_grid::PlainGrid;
use crate::support::{self, Summed};
use crate::{Checksum, inputs};

/// Units steer by those this near, which are about seven.
pub const ELBOW_ROOM: f32 = 3.0;
/// They choose and keep targets this near.
pub const RANGE: f32 = 12.0;

const SPEED: f32 = 2.0;
const SHOT_STEP: f32 = 0.5;
const RELOAD_FRAMES: u32 = 40;
const FULL_HEALTH: i32 = 4;

crate::components! {
    /// Which army a unit is in.
    #[derive(Copy, PartialEq)]
    pub struct Team(pub u32);

    /// How many more shots a unit can take.
    #[derive(Copy)]
    pub struct Health(pub i32);

    /// Frames until a unit can fire.
    #[derive(Copy)]
    pub struct Reload(pub u32);

    /// Where a shot is.
    #[derive(Copy)]
    pub struct Shot(pub Vec3);
}

impl Summed for Health {
    fn record(&self) -> impl AsRef<[f32]> {
        [self.0 as f32]
    }
}

impl Summed for Shot {
    fn record(&self) -> impl AsRef<[f32]> {
        self.0.to_array()
    }
}

/// All of a unit but its target, whose type is each engine's own.
pub type Soldier = (Position, Velocity, Team, Health, Reload);

/// What the grid says of a unit. `E` is an engine's handle.
#[derive(Clone, Copy)]
pub struct Sighting<E> {
    pub unit: E,
    pub team: Team,
    pub velocity: Vec3,
}

/// The square that they fight on. Who leaves at one edge comes back at the other.
#[derive(Clone, Copy)]
pub struct Field {
    side: f32,
}

impl Field {
    pub fn for_units(units: usize) -> Self {
        Self { side: (units as f32 * 4.0).sqrt() }
    }

    /// Both armies in the thick of the fight, some of them wounded.
    pub fn armies(self, units: usize) -> Vec<Soldier> {
        let flat = Vec3::new(1.0, 0.0, 1.0);
        inputs::generate(units, |random| {
            (
                Position((random.point(self.side / 2.0) + self.side / 2.0) * flat),
                Velocity((random.point(1.0) * flat).normalize() * SPEED),
                Team(random.below(2) as u32),
                Health(1 + random.below(FULL_HEALTH as usize) as i32),
                Reload(random.below(RELOAD_FRAMES as usize) as u32),
            )
        })
    }

    pub fn plain_grid<E: Copy>(self) -> PlainGrid<Sighting<E>> {
        PlainGrid::new(ELBOW_ROOM, Vec3::new(self.side, 0.0, self.side))
    }

    #[inline]
    fn wrap(self, point: Vec3) -> Vec3 {
        let side = self.side;
        point.map(|it| {
            if it < 0.0 {
                it + side
            } else if it >= side {
                it - side
            } else {
                it
            }
        })
    }

    #[inline]
    pub fn march(self, position: &mut Position, velocity: &Velocity) {
        position.0 = self.wrap(position.0 + velocity.0 * DELTA_TIME);
    }

    /// The unit that replaces a fallen one, far from it. So the battle goes on as it began, however
    /// many frames an engine runs.
    pub fn recruit(self, fallen: &Position, velocity: &Velocity, team: &Team) -> Soldier {
        let position = Position(self.wrap(fallen.0 + Vec3::new(0.37, 0.0, 0.61) * self.side));
        (position, *velocity, *team, Health(FULL_HEALTH), Reload(RELOAD_FRAMES))
    }
}

/// The steering that a unit's neighbours call for, in 1,024ths.
#[derive(Default)]
pub struct Steering(IVec3);

impl Steering {
    /// Keeps its distance from everybody, and its step with its own army.
    #[inline(always)]
    pub fn add<E>(
        &mut self,
        team: &Team,
        offset: Vec3,
        distance_squared: f32,
        other: &Sighting<E>,
    ) {
        let follow = if other.team == *team { 0.1 } else { 0.0 };
        let force = other.velocity * follow - offset * (ELBOW_ROOM * ELBOW_ROOM - distance_squared);
        self.0 += (force * 1024.0).as_ivec3();
    }

    #[inline(always)]
    pub fn apply(self, velocity: &mut Velocity) {
        let steered = velocity.0 + self.0.as_vec3() * (DELTA_TIME / 1024.0);
        velocity.0 = steered.normalize_or(Vec3::X) * SPEED;
    }
}

/// Whether a unit keeps a target that is at `target`, or is dead.
#[inline(always)]
pub fn keeps_target(position: &Position, target: Option<Position>) -> bool {
    target.is_some_and(|target| target.0.distance_squared(position.0) <= RANGE * RANGE)
}

/// Flocking and targeting for one unit, with the rivals' grid.
#[inline(always)]
pub fn decide<E: Copy>(
    grid: &PlainGrid<Sighting<E>>,
    (position, team, velocity): (&Position, &Team, &mut Velocity),
    target: &mut Option<E>,
    position_of: impl FnOnce(E) -> Option<Position>,
) {
    let mut steering = Steering::default();
    grid.within(position.0, ELBOW_ROOM, |offset, squared, it| {
        steering.add(team, offset, squared, it)
    });
    steering.apply(velocity);
    if !keeps_target(position, target.and_then(position_of)) {
        *target = grid.nearest(position.0, RANGE, |it| it.team != *team).map(|it| it.unit);
    }
}

impl Reload {
    /// Counts a frame, and gives the target if the unit fires at it now.
    #[inline(always)]
    pub fn fire<E>(&mut self, target: Option<E>) -> Option<E> {
        self.0 = self.0.saturating_sub(1);
        target.filter(|_| self.0 == 0).inspect(|_| self.0 = RELOAD_FRAMES)
    }
}

/// How a frame ends for a shot.
#[derive(PartialEq)]
pub enum Flight {
    GoesOn,
    Hits,
    /// Its target has died, or has left by an edge.
    IsLost,
}

impl Shot {
    #[inline(always)]
    pub fn fly(&mut self, target: Option<Position>) -> Flight {
        let Some(target) = target else { return Flight::IsLost };
        let distance = target.0.distance(self.0);
        if distance <= SHOT_STEP {
            Flight::Hits
        } else if distance > 2.0 * RANGE {
            Flight::IsLost
        } else {
            self.0 += (target.0 - self.0) * (SHOT_STEP / distance);
            Flight::GoesOn
        }
    }
}

pub fn expected(size: usize, steps: usize) -> Checksum {
    let field = Field::for_units(size);
    let mut units: BTreeMap<usize, (Soldier, Option<usize>)> =
        field.armies(size).into_iter().map(|soldier| (soldier, None)).enumerate().collect();
    let (mut grid, mut shots, mut next_id) =
        (field.plain_grid(), Vec::<(Shot, usize)>::new(), size);
    for _ in 0..steps {
        let positions: BTreeMap<usize, Position> =
            units.iter().map(|(&id, it)| (id, it.0.0)).collect();
        for (&unit, &((position, velocity, team, ..), _)) in &units {
            grid.insert(position.0, Sighting { unit, team, velocity: velocity.0 });
        }
        grid.sort();
        for ((position, velocity, team, ..), target) in units.values_mut() {
            decide(&grid, (position, team, velocity), target, |id| positions.get(&id).copied());
            field.march(position, velocity);
        }
        shots.retain_mut(|(shot, target)| {
            let victim = units.get_mut(target).map(|(soldier, _)| soldier);
            let flight = shot.fly(victim.as_ref().map(|victim| victim.0));
            victim.filter(|_| flight == Flight::Hits).into_iter().for_each(|it| it.3.0 -= 1);
            flight == Flight::GoesOn
        });
        for ((position, .., reload), target) in units.values_mut() {
            shots.extend(reload.fire(*target).map(|target| (Shot(position.0), target)));
        }
        for (_, (fallen, _)) in Vec::from_iter(units.extract_if(.., |_, it| it.0.3.0 <= 0)) {
            units.insert(next_id, (field.recruit(&fallen.0, &fallen.1, &fallen.2), None));
            next_id += 1;
        }
    }
    let soldiers = || units.values().map(|(soldier, _)| soldier);
    support::sum(soldiers().map(|it| &it.0))
        + support::sum(soldiers().map(|it| &it.3))
        + support::sum(shots.iter().map(|(shot, _)| shot))
}
