//! The physics rows. The opponent is rapier itself, kept between steps with its default settings, so
//! it can be neither saved safely nor rolled back cheaply. Our side is a whole frame of one step.

use glam::Vec3;

use crate::components::DELTA_TIME;
use crate::{Catalog, Checksum, Opponents, THREADS, Trial, Unit, Workload, inputs, support};

/// The side of a tile of the level, in metres.
const TILE: f32 = 2.0;
/// Steps taken before the clock starts, in which bodies settle or fall asleep.
const SETTLING_STEPS: usize = 150;
const RAY_LENGTH: f32 = 40.0;

pub fn define(catalog: &mut Catalog) {
    let row = |name, size, target, expected| {
        let workload = Workload::new(name, size, Unit::MicrosPerRun, expected);
        workload.against(Opponents::Only("rapier")).target(target).small_size(100)
    };
    let level = row("physics_level", 10_000, 0.2, |size, _| Scene::level(size, 5).at_rest());
    (catalog.add(level).ours(|size| ours::steps(Scene::level(size, 5), 1)))
        .rival("rapier", |size| rapier::steps(Scene::level(size, 5)));

    let sleepers = row("physics_sleepers", 2_000, 0.2, |size, _| Scene::sleepers(size).at_rest());
    (catalog.add(sleepers).ours(|size| ours::steps(Scene::sleepers(size), 1)))
        .rival("rapier", |size| rapier::steps(Scene::sleepers(size)));

    let crowd = row("physics_crowd", 10_000, 0.3, |size, _| Scene::crowd(size).at_rest());
    (catalog.add(crowd.threads(THREADS)).ours(|size| ours::steps(Scene::crowd(size), THREADS)))
        .rival("rapier", |size| rapier::steps(Scene::crowd(size)));

    let pile = row("physics_pile", 2_000, 0.25, |size, _| Scene::pile(size).at_rest());
    (catalog.add(pile).ours(|size| ours::steps(Scene::pile(size), 1)))
        .rival("rapier", |size| rapier::steps(Scene::pile(size)));

    let raycasts = row("raycasts", 10_000, 1.3, expected_hits).threads(THREADS);
    catalog.add(raycasts).ours(ours::raycasts).rival("rapier", rapier::raycasts);
}

/// Static boxes, and bodies of one kilogram that start at rest on them or on each other.
struct Scene {
    /// The middle and the size of each.
    statics: Vec<(Vec3, Vec3)>,
    bodies: Vec<Body>,
}

/// A unit cube, or a ball that fits in one.
#[derive(Clone, Copy)]
struct Body {
    position: Vec3,
    is_ball: bool,
    can_sleep: bool,
}

fn side_of(count: usize) -> usize {
    count.isqrt().max(1)
}

/// The place of number `index` in a square grid that is `side` wide.
fn grid(index: usize, side: usize, spacing: f32) -> Vec3 {
    Vec3::new((index % side) as f32, 0.0, (index / side) as f32) * spacing
}

impl Scene {
    /// Tiles, of which one in eight is a pillar, with `awake` bodies spread over them.
    fn level(tiles: usize, awake: usize) -> Self {
        let tops = inputs::generate(tiles, |random| match random.below(8) {
            0 => random.between(1.0, 6.0),
            _ => 0.0,
        });
        let top_of = |tile: usize| grid(tile, side_of(tiles), TILE).with_y(tops[tile]);
        let statics = (0..tiles).map(|tile| {
            let size = Vec3::new(TILE, tops[tile] + 1.0, TILE);
            (top_of(tile) - Vec3::Y * size.y / 2.0, size)
        });
        let chosen = inputs::shuffled((0..tiles).collect()).into_iter().take(awake).enumerate();
        let bodies = chosen.map(|(index, tile)| Body {
            position: top_of(tile) + Vec3::Y * 0.5,
            is_ball: index % 3 == 2,
            can_sleep: false,
        });
        Self { statics: statics.collect(), bodies: bodies.collect() }
    }

    fn crowd(tiles: usize) -> Self {
        Self::level(tiles, tiles / 50)
    }

    fn on_a_floor(bodies: impl Iterator<Item = Body>) -> Self {
        let floor = (Vec3::Y * -0.5, Vec3::new(400.0, 1.0, 400.0));
        Self { statics: vec![floor], bodies: bodies.collect() }
    }

    fn sleepers(count: usize) -> Self {
        Self::on_a_floor((0..=count).map(|index| Body {
            position: grid(index, side_of(count), 2.0).with_y(0.5),
            is_ball: false,
            can_sleep: index != count / 2,
        }))
    }

    /// A stepped pyramid, in which each cube rests on four of the layer below.
    fn pile(count: usize) -> Self {
        let volume = |side: usize| (1..=side).map(|layer| layer * layer).sum::<usize>();
        let base = (1..).find(|&side| volume(side) >= count).unwrap_or(1);
        let cubes = (0..base).flat_map(|layer| {
            let corner = Vec3::new(0.55, 1.0, 0.55) * layer as f32 + Vec3::Y * 0.5;
            let side = base - layer;
            (0..side * side).map(move |index| corner + grid(index, side, 1.1))
        });
        let bodies = cubes.map(|position| Body { position, is_ball: false, can_sleep: false });
        Self::on_a_floor(bodies.take(count))
    }

    /// Two solvers never agree to the bit, so a record says whether a body has stayed within 25 cm of
    /// its place, and whether it sleeps.
    fn checksum(&self, found: impl Iterator<Item = (Vec3, bool)>) -> Checksum {
        Checksum::of(self.bodies.iter().zip(found).map(|(body, (position, is_asleep))| {
            let has_stayed = position.distance(body.position) < 0.25;
            [body.position.x, body.position.z, f32::from(has_stayed), f32::from(is_asleep)]
        }))
    }

    fn at_rest(&self) -> Checksum {
        self.checksum(self.bodies.iter().map(|body| (body.position, body.can_sleep)))
    }
}

/// Lines of sight from above the pillars, each as its origin and its unit direction.
fn rays(count: usize) -> Vec<(Vec3, Vec3)> {
    let width = side_of(count) as f32 * TILE;
    inputs::generate(count, |random| {
        let origin = Vec3::new(random.between(0.0, width), 6.5, random.between(0.0, width));
        let (x, z) = (random.between(-1.0, 1.0), random.between(-1.0, 1.0));
        (origin, Vec3::new(x, random.between(-0.4, -0.1), z).normalize())
    })
}

/// Each ray's record is the number of the static box that it hits, or −1.
fn hits(boxes: impl Iterator<Item = Option<usize>>) -> Checksum {
    let records = boxes.enumerate();
    Checksum::of(records.map(|(ray, hit)| [ray as f32, hit.map_or(-1.0, |number| number as f32)]))
}

fn expected_hits(size: usize, _steps: usize) -> Checksum {
    let statics = Scene::level(size, 0).statics;
    hits(rays(size).into_iter().map(|(origin, direction)| {
        let entries = statics.iter().enumerate().filter_map(|(number, &(middle, size))| {
            let [a, b] = [-0.5, 0.5].map(|side| (middle + size * side - origin) / direction);
            let (entry, exit) = (a.min(b).max_element(), a.max(b).min_element());
            (0.0 < entry && entry <= exit.min(RAY_LENGTH)).then_some((entry, number))
        });
        entries.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, number)| number)
    }))
}

mod ours {
    use dotwork::physics::{self, BoxCollider, Physics, Rigidbody, SphereCollider};
    use dotwork::prelude::{Component, Entity, LocalToWorld, LocalTransform, Query, Res, World};

    use super::*;

    /// The world, its static boxes and its bodies.
    fn settled(scene: &Scene, threads: usize) -> (World, Vec<Entity>, Vec<Entity>) {
        let mut world = support::world_on(threads);
        physics::install(&mut world);
        world.set_fixed_step(DELTA_TIME);
        let at = |position| (LocalTransform::from_position(position), LocalToWorld::IDENTITY);
        let statics =
            scene.statics.iter().map(|&(middle, size)| (at(middle), BoxCollider::new(size)));
        let statics = world.spawn_batch(statics);
        let bodies = scene.bodies.iter().map(|body| {
            let mut rigidbody = Rigidbody::new(1.0);
            rigidbody.can_sleep = body.can_sleep;
            match body.is_ball {
                true => world.spawn((at(body.position), rigidbody, SphereCollider::default())),
                false => world.spawn((at(body.position), rigidbody, BoxCollider::default())),
            }
        });
        let bodies = bodies.collect();
        (0..SETTLING_STEPS).for_each(|_| world.update(DELTA_TIME).expect("no system fails"));
        (world, statics, bodies)
    }

    pub fn steps(scene: Scene, threads: usize) -> Trial {
        let (world, _, bodies) = settled(&scene, threads);
        support::frames(world, move |world| {
            scene.checksum(bodies.iter().map(|&body| {
                let pose = world.get::<LocalTransform>(body).expect("a body has a transform");
                (pose.position, world.resource::<Physics>().is_sleeping(body))
            }))
        })
    }

    #[derive(Component)]
    struct Sight {
        origin: Vec3,
        direction: Vec3,
        seen: Option<Entity>,
    }

    fn look(sights: Query<&mut Sight>, physics: Res<Physics>) {
        sights.with(physics).schedule_parallel(|sight, physics| {
            let hit = physics.raycast(sight.origin, sight.direction, RAY_LENGTH);
            sight.seen = hit.map(|hit| hit.party.collider);
        });
    }

    pub fn raycasts(size: usize) -> Trial {
        let (mut world, statics, _) = settled(&Scene::level(size, 0), THREADS);
        let sights = rays(size).into_iter();
        let sights = world.spawn_batch(sights.map(|(origin, direction)| Sight {
            origin,
            direction,
            seen: None,
        }));
        world.add_system(look);
        world.update(DELTA_TIME).expect("no system fails");
        support::frames(world, move |world| {
            hits(
                sights.iter().map(|&sight| {
                    statics.binary_search(&world.get::<Sight>(sight).ok()?.seen?).ok()
                }),
            )
        })
    }
}

mod rapier {
    use rapier3d::prelude::{
        ColliderBuilder, PhysicsWorld, QueryFilter, Ray, RigidBodyBuilder, RigidBodyHandle, Vector,
    };

    use super::*;

    fn vector(from: Vec3) -> Vector {
        Vector::from_array(from.to_array())
    }

    fn settled(scene: &Scene) -> (PhysicsWorld, Vec<RigidBodyHandle>) {
        let mut world = PhysicsWorld::default();
        world.integration_parameters.dt = DELTA_TIME;
        for (number, &(middle, size)) in scene.statics.iter().enumerate() {
            let collider = ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0);
            let collider = collider.translation(vector(middle)).friction(0.6);
            world.insert_collider(collider.user_data(number as u128), None);
        }
        let bodies = scene.bodies.iter().map(|body| {
            let builder = RigidBodyBuilder::dynamic().translation(vector(body.position));
            let handle = world.insert_body(builder.can_sleep(body.can_sleep));
            let collider = match body.is_ball {
                true => ColliderBuilder::ball(0.5),
                false => ColliderBuilder::cuboid(0.5, 0.5, 0.5),
            };
            world.insert_collider(collider.mass(1.0).friction(0.6), Some(handle));
            handle
        });
        let bodies = bodies.collect();
        (0..SETTLING_STEPS).for_each(|_| world.step());
        (world, bodies)
    }

    pub fn steps(scene: Scene) -> Trial {
        let (world, bodies) = settled(&scene);
        Trial::warm(world, PhysicsWorld::step, move |world| {
            let bodies = bodies.iter().map(|&handle| &world.bodies[handle]);
            scene.checksum(bodies.map(|it| (it.translation().to_array().into(), it.is_sleeping())))
        })
    }

    pub fn raycasts(size: usize) -> Trial {
        let (world, rays) = (settled(&Scene::level(size, 0)).0, rays(size));
        let look = move |seen: &mut Vec<Option<usize>>| {
            seen.clear();
            seen.extend(rays.iter().map(|&(origin, direction)| {
                let (ray, filter) =
                    (Ray::new(vector(origin), vector(direction)), QueryFilter::new());
                let (handle, _) = world.cast_ray_and_get_normal(&ray, RAY_LENGTH, true, filter)?;
                Some(world.colliders[handle].user_data as usize)
            }));
        };
        let mut seen = Vec::new();
        look(&mut seen);
        Trial::warm(seen, look, |seen| hits(seen.iter().copied()))
    }
}
