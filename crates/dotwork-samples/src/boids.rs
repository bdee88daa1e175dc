//! `boids`: jobs that share data. One parallel job fills a grid, and the next steers by it.

use dotwork::authoring::MemoryFiles;
use dotwork::containers::{SpatialGrid, fill};
use dotwork::ecs::Error;
use dotwork::game::{Game, Report, Sample};
use dotwork::prelude::*;
use dotwork::transform::math;

/// How many metres a boid can see.
const SIGHT: f32 = 3.0;
/// It makes way for those nearer than this.
const ELBOW_ROOM: f32 = 1.2;
const SPEED: f32 = 5.0;
/// Cubic metres of sky for each boid.
const ROOM: f32 = 14.0;

/// Releases copies of a prefab in the first frame, in a cube around the origin.
#[derive(Authoring)]
struct BoidFlock {
    prefab: PrefabRef,
    #[field(default = 1000, range = 0..=5_000_000)]
    count: u32,
    #[field(default = 1)]
    seed: u64,
}

#[derive(Component, Clone, Copy)]
struct Release {
    prefab: Entity,
    count: u32,
    seed: u64,
}

#[derive(Component, Clone, Copy)]
struct Boid {
    /// Of length one.
    heading: Vec3,
    /// It turns back when it is farther than this from the origin along any axis.
    bound: f32,
}

/// Every boid's heading, at its position.
type Headings = SpatialGrid<Vec3>;

impl Bake for BoidFlock {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let prefab = baker.prefab(&self.prefab)?;
        if prefab.is_null() {
            return Err(BakeError::new("it has no prefab").with_remedy("set `prefab` to a file"));
        }
        let entity = baker.entity(TransformUsage::NONE);
        baker.add(entity, Release { prefab, count: self.count, seed: self.seed })
    }
}

fn release(world: &mut World) -> Result<(), Error> {
    let flocks = world.query::<(Entity, &Release)>().into_iter().map(|(flock, &it)| (flock, it));
    for (flock, Release { prefab, count, seed }) in Vec::from_iter(flocks) {
        world.remove::<Release>(flock);
        // A whole side, since `cbrt` gives other bits on other platforms.
        let side = (1..).map(|side| side as f32).find(|it| it * it * it >= count as f32 * ROOM);
        let (bound, mut random) = (side.unwrap_or_default() / 2.0, Random::new(seed));
        for boid in world.instantiate_batch(prefab, count as usize)? {
            let position = random.vec3(-Vec3::ONE, Vec3::ONE) * bound;
            let heading = random.vec3(-Vec3::ONE, Vec3::ONE).normalize_or(Vec3::Z);
            world.get_mut::<LocalTransform>(boid)?.position = position;
            world.add(boid, Boid { heading, bound })?;
        }
    }
    Ok(())
}

fn locate(boids: Query<(&LocalTransform, &Boid)>, mut grid: ResMut<Headings>) {
    let job = boids.with(fill(&mut grid));
    job.schedule_parallel(|(transform, boid), grid| grid.insert(transform.position, boid.heading));
}

// The job reads the others from the grid, so it is free to move each boid as it goes.
fn steer(time: Time, boids: Query<(&mut LocalTransform, &mut Boid)>, grid: Res<Headings>) {
    let dt = time.delta();
    boids.with(grid).schedule_parallel(move |(transform, boid), grid| {
        let (mut alignment, mut cohesion, mut separation) = (Vec3::ZERO, Vec3::ZERO, Vec3::ZERO);
        let mut seen: f32 = 0.0;
        for other in grid.within(transform.position, SIGHT) {
            seen += 1.0;
            alignment += *other.value;
            cohesion += other.offset;
            separation -=
                other.offset * (ELBOW_ROOM * ELBOW_ROOM - other.distance_squared).max(0.0);
        }
        let inside = transform.position.clamp(Vec3::splat(-boid.bound), Vec3::splat(boid.bound));
        let homeward = inside - transform.position;
        let force =
            (alignment * 2.0 + cohesion * 0.3) / seen.max(1.0) + separation * 3.0 + homeward;
        boid.heading = (boid.heading + force * dt).normalize_or(boid.heading);
        transform.position += boid.heading * SPEED * dt;
        transform.rotation = math::look_rotation(boid.heading, Vec3::Y);
    });
}

/// `alignment` is 1 where all neighbours fly the same way, and near 0 where they have no order.
fn report(world: &mut World, report: &mut Report) {
    let mut boids = world.query::<(&LocalTransform, &Boid)>();
    let (count, mut grid) = (boids.count(), Headings::new(SIGHT));
    if count > 0 {
        grid.extend(boids.iter().map(|(transform, boid)| (transform.position, boid.heading)));
        let add = |(transform, _): (&LocalTransform, &Boid), total: &mut f64| {
            let others = grid.within(transform.position, SIGHT);
            let (sum, seen) = others.fold((Vec3::ZERO, 0), |(sum, n), it| (sum + *it.value, n + 1));
            *total += f64::from(sum.length()) / f64::from(seen.max(1));
        };
        report.set_count("boids", count);
        report.set("alignment", boids.par_reduce(0.0, add, |a, b| a + b) / count as f64);
    }
}

fn files(count: Option<usize>) -> MemoryFiles {
    let count = format!("count = {}", count.unwrap_or(10_000));
    let scene = include_str!("../scenes/boids.scene.toml").replace("count = 10000", &count);
    let prefab = include_str!("../scenes/boid.prefab.toml");
    MemoryFiles::new().with("boids.scene.toml", scene).with("boid.prefab.toml", prefab)
}

pub(crate) fn add_to(game: Game) -> Game {
    game.with_baker::<BoidFlock>()
        .with_setup(|world| {
            world.insert_resource(Headings::new(SIGHT));
            world.add_system(release.in_group(Group::INITIALIZATION).requires::<With<Release>>());
            world.add_system(locate.requires::<With<Boid>>());
            world.add_system(steer.requires::<With<Boid>>());
        })
        .with_report(report)
        .with_sample(Sample::new("boids", "Flocks form, by a grid that parallel jobs share", files))
}
