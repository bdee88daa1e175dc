//! Tests that the mirror follows the world that it draws.

use dotwork::animation::SkinMatrix;
use dotwork::graphics::{Bounds, Light, Material, Mesh, RenderMesh, Surface, Surfaces};
use dotwork::prelude::*;
use dotwork::scene::Snapshot;

use super::{DrawMirror, FeedFollower};

fn triangle(size: f32) -> RenderMesh {
    let mesh = Mesh::builder(vec![Vec3::ZERO, Vec3::Y * size, Vec3::X], vec![0, 1, 2]);
    RenderMesh(Blob::new(mesh.skin(vec![[0; 4]; 3], vec![Vec4::X; 3]).build().unwrap()))
}

/// Now and then it is mirrored, or not finite.
fn random_pose(random: &mut Random) -> LocalToWorld {
    let scale = [1.0, 1.0, 1.0, 1.0, 2.0, 2.0, -1.0, f32::INFINITY][random.below(8) as usize];
    let mut matrix = Mat4::from_translation(random.vec3(Vec3::splat(-50.0), Vec3::splat(50.0)));
    matrix.x_axis.x = scale;
    LocalToWorld(matrix)
}

fn change_something(world: &mut World, random: &mut Random, meshes: &[RenderMesh]) {
    let all: Vec<Entity> = world.query_filtered::<Entity, IncludeDisabled>().iter().collect();
    let entity = all[random.below(all.len() as u32) as usize];
    let mesh = meshes[random.below(meshes.len() as u32) as usize].clone();
    let pose = random_pose(random);
    let color = Vec4::new(random.f32(), 0.0, 0.0, if random.chance(0.3) { 0.5 } else { 1.0 });
    match random.below(12) {
        0 => _ = world.destroy(entity),
        1 => {
            let new = world.spawn((pose, Material::from_color(color)));
            world.set_shared(new, mesh).unwrap();
        }
        2 => world.set_shared(entity, mesh).unwrap(),
        3 => world.set_shared(entity, Surfaces::new(vec![Surface::default(); 2])).unwrap(),
        4 => world.add(entity, Material::from_color(color)).unwrap(),
        5 => _ = world.remove::<Material>(entity),
        6 if world.has::<Disabled>(entity) => _ = world.remove::<Disabled>(entity),
        6 => world.add(entity, Disabled).unwrap(),
        7 if world.has::<Light>(entity) => _ = world.remove::<Light>(entity),
        7 => world.add(entity, Light::default()).unwrap(),
        8 => {
            let joint = SkinMatrix(Mat4::from_translation(Vec3::Y * random.range(0.0..90.0)));
            let joints: Buffer<SkinMatrix> = (0..=random.below(2)).map(|_| joint).collect();
            world.add(entity, joints).unwrap();
        }
        _ => *world.get_mut(entity).unwrap() = pose,
    }
}

fn assert_is_copy_of(mirror: &DrawMirror, world: &mut World) {
    let drawn = world.query::<(
        Entity,
        (&LocalToWorld, &Material, Option<&Buffer<SkinMatrix>>),
        (Shared<RenderMesh>, Option<Shared<Surfaces>>),
    )>();
    for (entity, (pose, material, skin), (Shared(mesh), surfaces)) in drawn.iter() {
        let copy = mirror.instance(entity).unwrap();
        assert_eq!((&copy.pose, &copy.material, copy.mesh), (pose, material, &mesh.0));
        assert_eq!(copy.surfaces, surfaces.map(|shared| shared.0));
        assert_eq!(copy.joints, skin.map_or(&[][..], |skin| &skin[..]));
    }
    assert_eq!(mirror.batches().map(|batch| batch.len()).sum::<usize>(), drawn.iter().count());
    drop(drawn);

    let lights = world.query::<(Entity, &Light, &LocalToWorld)>();
    let lights = lights.iter().map(|(entity, &light, &pose)| (entity, (light, pose))).collect();
    assert_eq!(mirror.lights, lights);
}

/// A box that is tested against chunks and spans must find every row that it touches.
fn assert_culls_nothing_in(mirror: &DrawMirror, region: Bounds) {
    for batch in mirror.batches() {
        let runs = batch.runs(|bounds| bounds.intersects(&region));
        for row in (0..batch.len()).filter(|&row| batch.instance(row).pose.0.is_finite()) {
            let is_inside = batch.instance(row).bounds().intersects(&region);
            assert!(!is_inside || runs.iter().any(|run| run.contains(&row)));
        }
    }
}

#[test]
fn it_equals_the_world_after_random_changes_and_restores() {
    let (mut world, mut random) = (World::new(), Random::new(7));
    let (mut follower, mut mirror) = (FeedFollower::default(), DrawMirror::default());
    let meshes = [triangle(1.0), triangle(2.0)];
    world.spawn_batch((0..300).map(|_| (LocalToWorld::IDENTITY, Material::default())));
    world.set_shared_all(matching::<With<Material>>(), meshes[0].clone());
    let mut snapshot = Snapshot::take(&mut world).unwrap();

    for round in 1..=100 {
        (0..8).for_each(|_| change_something(&mut world, &mut random, &meshes));
        if round % 10 == 0 {
            snapshot = Snapshot::take(&mut world).unwrap();
        } else if round % 17 == 0 {
            snapshot.restore(&mut world).unwrap();
        }
        follower.update(&mut mirror, &world, None);
        assert_is_copy_of(&mirror, &mut world);
        let center = random.vec3(Vec3::splat(-60.0), Vec3::splat(60.0));
        assert_culls_nothing_in(&mirror, Bounds { center, extents: Vec3::splat(20.0) });
    }

    follower.update(&mut mirror, &World::new(), None);
    assert!(mirror.batches().next().is_none() && mirror.ids.is_empty() && mirror.lights.is_empty());
}
