//! Soldiers march on the enemy, in step with their neighbours and out of each other's way.

use dotwork::containers::{Reduction, SpatialGrid, fill};
use dotwork::prelude::*;
use dotwork::transform::math;

use super::BATTLE;
use super::army::{Soldier, Velocity};
use super::targeting::Targets;

/// Soldiers mind those within this many metres.
const ELBOW_ROOM: f32 = 2.5;

/// What one soldier can tell of another.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub soldier: Entity,
    pub team: u8,
    velocity: Vec3,
}

/// Every soldier, where it stood on the ground when the frame began. It is filled afresh in each
/// frame, so saves and snapshots need not hold it.
pub type Crowd = SpatialGrid<Sighting>;

/// For each team, the sum of its soldiers' positions and how many they are.
#[derive(Clone, Copy, Default)]
struct Census([(Vec3, u32); 2]);

impl Census {
    fn merge(self, other: Self) -> Self {
        Self(
            [0, 1].map(|team| (self.0[team].0 + other.0[team].0, self.0[team].1 + other.0[team].1)),
        )
    }

    fn center_of(&self, team: u8) -> Option<Vec3> {
        let (sum, count) = self.0[usize::from(team % 2)];
        (count > 0).then(|| sum / count as f32)
    }
}

/// The point on the ground below a transform.
pub fn ground(transform: &LocalTransform) -> Vec3 {
    transform.position.with_y(0.0)
}

fn survey(
    soldiers: Query<(Entity, &Soldier, &LocalTransform, &Velocity)>,
    mut crowd: ResMut<Crowd>,
    mut census: ResMut<Reduction<Census>>,
) {
    let job = soldiers.with((fill(&mut crowd), fill(&mut census)));
    job.schedule_parallel(
        |(soldier, &Soldier { team, .. }, transform, velocity), (crowd, census)| {
            crowd.insert(ground(transform), Sighting { soldier, team, velocity: velocity.0 });
            let (sum, count) = &mut census.0[usize::from(team % 2)];
            (*sum, *count) = (*sum + ground(transform), *count + 1);
        },
    );
}

fn march(
    time: Time,
    soldiers: Query<(&Soldier, &mut LocalTransform, &mut Velocity, Option<&Targets>)>,
    crowd: Res<Crowd>,
    census: Res<Reduction<Census>>,
) {
    let dt = time.delta();
    let job = soldiers.with((crowd, census));
    job.schedule_parallel(move |(soldier, transform, velocity, target), (crowd, census)| {
        let (mut separation, mut pace, mut allies) = (Vec3::ZERO, Vec3::ZERO, 0.0_f32);
        for other in crowd.within(ground(transform), ELBOW_ROOM) {
            separation -= other.offset * (1.0 - other.distance_squared / (ELBOW_ROOM * ELBOW_ROOM));
            if other.value.team == soldier.team {
                (pace, allies) = (pace + other.value.velocity, allies + 1.0);
            }
        }
        // One that has a target stands to shoot.
        let goal = census.center_of(soldier.team ^ 1).filter(|_| target.is_none());
        let way = goal.map_or(Vec3::ZERO, |goal| (goal - ground(transform)).normalize_or_zero());
        let wanted = way * soldier.speed * 0.8 + pace / allies.max(1.0) * 0.2 + separation;
        velocity.0 += (wanted.clamp_length_max(soldier.speed) - velocity.0) * (4.0 * dt).min(1.0);
        transform.position += velocity.0 * dt;
        if goal.is_some() {
            transform.rotation = math::look_rotation(velocity.0, Vec3::Y);
        }
    });
}

pub fn install(world: &mut World) {
    world.insert_resource(Crowd::new(ELBOW_ROOM));
    world.insert_resource(Reduction::new(Census::default(), Census::merge));
    world.add_system(survey.in_group(BATTLE)).add_system(march.in_group(BATTLE));
}
