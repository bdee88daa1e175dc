//! Poses between two frames.

use std::collections::BTreeMap;

use dotwork_ecs::{Entity, Random, World};
use dotwork_feed::Feed;
use dotwork_graphics::Light;
use dotwork_scene::{Saves, Snapshot};
use dotwork_transform::{LocalToWorld, LocalTransform, PostTransformMatrix};
use glam::{Mat4, Quat, Vec3};

use crate::support::*;

/// A world with one entity, which the feed has seen at the origin.
fn start(mut feed: Feed) -> (World, Feed, Entity) {
    let mut world = world();
    let entity = world.spawn(at(0.0));
    step(&mut world);
    feed.read_interpolated(&world, 0.0);
    (world, feed, entity)
}

fn go(world: &mut World, entity: Entity, x: f32) {
    put(world, entity, x);
    step(world);
}

/// Where the one entity has moved to, if it has.
fn moved_to(feed: &mut Feed, world: &World, fraction: f32) -> Option<f32> {
    let changes = feed.read_interpolated(world, fraction);
    changes.moved().first().map(|&entity| changes.node(entity).unwrap().pose().w_axis.x)
}

#[test]
fn a_node_travels_between_frames_and_comes_to_rest() {
    let (mut world, mut feed, entity) = start(Feed::new());
    go(&mut world, entity, 8.0);
    let seen = [0.0, 0.25, 0.25, 0.75].map(|fraction| moved_to(&mut feed, &world, fraction));
    assert_eq!(seen, [None, Some(2.0), None, Some(6.0)]);
    go(&mut world, entity, 16.0);
    assert_eq!(moved_to(&mut feed, &world, 0.5), Some(12.0));
    step(&mut world);
    assert_eq!([0.1, 0.2].map(|it| moved_to(&mut feed, &world, it)), [Some(16.0), None]);
}

#[test]
fn frames_that_were_not_read_are_behind() {
    let (mut world, mut feed, entity) = start(Feed::new());
    [1.0, 2.0, 3.0, 4.0].into_iter().for_each(|x| go(&mut world, entity, x));
    assert_eq!(moved_to(&mut feed, &world, 0.5), Some(3.5));
    assert_eq!(feed.read(&world).moved(), [entity]);
    assert_eq!(feed.node(entity).unwrap().pose().w_axis.x, 4.0);
}

#[test]
fn teleports_edits_loads_and_other_entities_do_not_travel() {
    let (mut world, mut feed, entity) = start(Feed::new().with_teleport_distance(10.0));
    go(&mut world, entity, 50.0);
    assert_eq!(moved_to(&mut feed, &world, 0.5), Some(50.0));

    world.add(entity, at(52.0)).unwrap();
    assert_eq!(moved_to(&mut feed, &world, 0.6), Some(52.0));

    go(&mut world, entity, 54.0);
    world.load_save(&world.save().unwrap()).unwrap();
    assert_eq!(moved_to(&mut feed, &world, 0.5), Some(54.0));

    Snapshot::take(&mut world).unwrap().restore(&mut world).unwrap();
    world.add(entity, Light::default()).unwrap();
    go(&mut world, entity, 56.0);
    assert_eq!(moved_to(&mut feed, &world, 0.5), Some(56.0));
}

#[test]
fn a_correction_by_rollback_is_blended() {
    let (mut world, mut feed, entity) = start(Feed::new());
    let confirmed = Snapshot::take(&mut world).unwrap();
    go(&mut world, entity, 2.0);
    assert_eq!(moved_to(&mut feed, &world, 1.0), Some(2.0));
    confirmed.restore(&mut world).unwrap();
    [-1.0, -2.0].into_iter().for_each(|x| go(&mut world, entity, x));
    assert_eq!(moved_to(&mut feed, &world, 0.25), Some(1.0));
}

#[test]
fn what_turns_keeps_its_shape_even_if_it_is_mirrored_or_flat() {
    for scale in [Vec3::new(1.0, 2.0, 3.0), Vec3::new(-1.0, 2.0, 3.0), Vec3::new(0.0, 1.0, 1.0)] {
        let (mut world, mut feed, entity) = start(Feed::new());
        world.add(entity, PostTransformMatrix::from_scale(scale)).unwrap();
        step(&mut world);
        feed.read(&world);
        world.get_mut::<LocalTransform>(entity).unwrap().rotation = Quat::from_rotation_y(2.0);
        step(&mut world);
        let pose = feed.read_interpolated(&world, 0.5).node(entity).unwrap().pose();
        assert!(pose.abs_diff_eq(Mat4::from_rotation_y(1.0) * Mat4::from_scale(scale), 1e-4));
    }
}

#[test]
fn exactly_the_nodes_whose_blended_pose_differs_are_listed() {
    let (mut world, mut feed, mut random) = (world(), Feed::new(), Random::new(5));
    let (mut entities, mut host) = (spawn_row(&mut world, 12), BTreeMap::new());
    for _ in 0..600 {
        let (index, x) = (random.below(12) as usize, random.below(4) as f32);
        match random.below(8) {
            0..=3 => put(&mut world, entities[index], x),
            4 => {
                world.destroy(entities[index]);
                entities[index] = world.spawn(at(x));
            }
            5 => world.set_entity_enabled(entities[index], x > 0.0).unwrap(),
            _ => step(&mut world),
        }
        let fraction = random.below(5) as f32 / 4.0;
        let changes = feed.read_interpolated(&world, fraction);
        let pose = |entity: Entity| changes.node(entity).unwrap().pose();
        changes.vanished().iter().for_each(|it| assert!(host.remove(it).is_some()));
        changes.appeared().iter().for_each(|&it| assert_eq!(host.insert(it, pose(it)), None));
        changes
            .moved()
            .iter()
            .for_each(|&it| assert_ne!(host.insert(it, pose(it)).unwrap(), pose(it)));
        for (&entity, &known) in &host {
            assert_eq!(known, pose(entity));
            assert!(fraction < 1.0 || known == world.get::<LocalToWorld>(entity).unwrap().0);
        }
    }
}
