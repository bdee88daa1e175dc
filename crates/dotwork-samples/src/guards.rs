//! `guards`: a dynamic buffer, and a state machine of enableable components. Changing state flips a
//! bit, so it needs no command buffer and is allowed in a parallel job.

use std::fmt::Write;

use dotwork::authoring::MemoryFiles;
use dotwork::game::{Game, Report, Sample};
use dotwork::prelude::*;
use dotwork::transform::math;

/// A guard has arrived when the square of its distance is below this.
const ARRIVED: f32 = 0.4;

/// Walks from waypoint to waypoint, and chases any player that it sees.
#[derive(Authoring)]
struct Guard {
    /// Metres a second.
    #[field(default = 3.0, range = 0.0..=1000.0)]
    speed: f32,
    waypoints: Vec<ObjectRef>,
    /// Seconds to stand at each waypoint.
    #[field(default = 1.0, range = 0.0..=1e6)]
    wait: f32,
    /// How many metres it can see.
    #[field(default = 5.0, range = 0.0..=1e6, header = "Senses")]
    sight: f32,
    /// The full angle of its cone of sight, in degrees.
    #[field(default = 90.0, range = 0.0..=360.0)]
    field_of_view: f32,
}

/// What guards chase.
#[derive(Authoring)]
struct Player {}

#[derive(Component, Clone, Copy)]
struct Intruder;

#[derive(BufferElement, Clone, Copy)]
struct Waypoint(Vec3);

#[derive(Component, Clone, Copy)]
struct Pace {
    speed: f32,
    wait: f32,
}

#[derive(Component, Clone, Copy)]
struct Sight {
    range: f32,
    cosine_of_half_angle: f32,
}

#[derive(Component, Clone, Copy, Default)]
#[component(enableable)]
struct Walking {
    waypoint: usize,
}

#[derive(Component, Clone, Copy, Default)]
#[component(enableable)]
struct Idle {
    seconds_left: f32,
}

#[derive(Component, Clone, Copy, Default)]
#[component(enableable)]
struct Chasing {
    target: Vec3,
}

impl Bake for Guard {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let places = self.waypoints.iter().filter_map(|&waypoint| baker.find(waypoint));
        let route: Vec<Waypoint> =
            places.map(|place| Waypoint(place.world_matrix().w_axis.truncate())).collect();
        if route.is_empty() {
            let remedy = "name at least one object, as in `waypoints = [\"Gate\"]`";
            return Err(BakeError::new("it has no waypoints").with_remedy(remedy));
        }
        // The route is in world space, so the guard must be too.
        let guard = baker.entity(TransformUsage::DYNAMIC | TransformUsage::WORLD_SPACE);
        let cosine_of_half_angle = math::cos(self.field_of_view.to_radians() / 2.0);
        baker.add(guard, Pace { speed: self.speed, wait: self.wait })?;
        baker
            .add(guard, (Sight { range: self.sight, cosine_of_half_angle }, Walking::default()))?;
        baker.add_disabled(guard, Idle::default())?;
        baker.add_disabled(guard, Chasing::default())?;
        baker.add_buffer(guard, route)
    }
}

impl Bake for Player {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let player = baker.entity(TransformUsage::DYNAMIC);
        baker.add(player, Intruder)
    }
}

/// The three switches, of which exactly one is on.
#[derive(QueryData)]
struct State<'a> {
    walking: EnabledMut<'a, Walking>,
    idle: EnabledMut<'a, Idle>,
    chasing: EnabledMut<'a, Chasing>,
}

impl Sight {
    fn covers(&self, eye: &LocalTransform, point: Vec3) -> bool {
        let offset = point - eye.position;
        let distance = offset.length();
        // Rounding must not hide what is straight ahead, or behind a guard who sees all round.
        distance <= self.range
            && offset.dot(eye.forward()) >= (self.cosine_of_half_angle - 1e-6) * distance
    }
}

fn look(
    guards: Query<(&LocalTransform, &Sight, &mut Chasing, State), WithPresent<Chasing>>,
    players: Query<&LocalToWorld, (With<Intruder>, Without<Sight>)>,
) {
    let players: Vec<Vec3> = players.iter().map(LocalToWorld::position).collect();
    guards.schedule_parallel(move |(eye, sight, chasing, state)| {
        let seen = players.iter().copied().filter(|&player| sight.covers(eye, player));
        let distance = |player: &Vec3| player.distance_squared(eye.position);
        let nearest = seen.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        chasing.target = nearest.unwrap_or(chasing.target);
        if nearest.is_some() != state.chasing.get() {
            state.chasing.set(nearest.is_some());
            state.walking.set(nearest.is_none());
            state.idle.set(false);
        }
    });
}

fn chase(time: Time, guards: Query<(&mut LocalTransform, &Pace, &Chasing)>) {
    let dt = time.delta();
    guards.schedule_parallel(move |(transform, pace, chasing)| {
        approach(transform, chasing.target, pace.speed * dt);
    });
}

fn idle(time: Time, guards: Query<(&mut Idle, State)>) {
    let dt = time.delta();
    guards.schedule_parallel(move |(idle, state)| {
        // The wait is rounded to the nearest whole frame.
        if idle.seconds_left <= dt / 2.0 {
            state.idle.set(false);
            state.walking.set(true);
        }
        idle.seconds_left -= dt;
    });
}

#[derive(QueryData)]
struct Walker<'a> {
    transform: &'a mut LocalTransform,
    pace: &'a Pace,
    route: &'a Buffer<Waypoint>,
    walking: &'a mut Walking,
    idle: &'a mut Idle,
    state: State<'a>,
}

fn walk(time: Time, guards: Query<Walker, WithPresent<Idle>>) {
    let dt = time.delta();
    guards.schedule_parallel(move |Walker { transform, pace, route, walking, idle, state }| {
        // A live edit can shorten the route.
        let Some(waypoint) = walking.waypoint.checked_rem(route.len()) else { return };
        if approach(transform, route[waypoint].0, pace.speed * dt) {
            walking.waypoint = (waypoint + 1) % route.len();
            idle.seconds_left = pace.wait;
            state.walking.set(false);
            state.idle.set(true);
        }
    });
}

/// Steps towards `target` without passing it, and gives whether the guard has arrived.
fn approach(transform: &mut LocalTransform, target: Vec3, step: f32) -> bool {
    let offset = target - transform.position;
    if offset.length_squared() >= ARRIVED {
        if offset.x != 0.0 || offset.z != 0.0 {
            transform.rotation = math::look_rotation(offset.with_y(0.0), Vec3::Y);
        }
        transform.position = transform.position.move_towards(target, step);
    }
    transform.position.distance_squared(target) < ARRIVED
}

fn report(world: &mut World, report: &mut Report) {
    if !world.query::<&Pace>().is_empty() {
        report.set_count("walking", world.query::<&Walking>().count());
        report.set_count("idle", world.query::<&Idle>().count());
        report.set_count("chasing", world.query::<&Chasing>().count());
    }
}

fn files(count: Option<usize>) -> MemoryFiles {
    const POSTS: [&str; 4] = ["West", "North", "East", "South"];
    let mut scene = include_str!("../scenes/guards.scene.toml").to_owned();
    let mut random = Random::new(1);
    // The scene has two of its own.
    for number in 3..=count.unwrap_or(0) {
        let [x, z] = [(); 2].map(|()| random.range(-11.0..11.0));
        let [first, second] = [number, number + 1 + number % 3].map(|post| POSTS[post % 4]);
        _ = write!(
            scene,
            "\n[[object]]\nname = 'Guard {number}'\nprefab = 'guard.prefab.toml'\n\
             position = [{x}, 1, {z}]\n[object.Guard]\nwaypoints = ['{first}', '{second}']\n"
        );
    }
    let prefab = include_str!("../scenes/guard.prefab.toml");
    MemoryFiles::new().with("guards.scene.toml", scene).with("guard.prefab.toml", prefab)
}

pub(crate) fn add_to(game: Game) -> Game {
    game.with_baker::<Guard>()
        .with_baker::<Player>()
        .with_setup(|world| {
            world.add_system(look).add_system(chase).add_system(idle).add_system(walk);
        })
        .with_report(report)
        .with_sample(Sample::new("guards", "Guards patrol, wait, and chase what they see", files))
}
