//! What is listed, case by case.

use dotwork_ecs::{Entity, Lookup, World};
use dotwork_feed::{Feed, Parts};
use dotwork_graphics::{Light, Material, PrimitiveShape};
use dotwork_scene::{Saves, Snapshot};
use dotwork_storage::SpanCursor;
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform};

use crate::mirror::Mirror;
use crate::support::*;

#[test]
fn scattered_movers_are_listed_exactly_and_cost_a_few_rows_each() {
    let (mut world, mut feed) = (world(), Feed::new());
    let entities = spawn_row(&mut world, 10_000);
    let movers: Vec<Entity> = entities.iter().copied().step_by(100).collect();
    let lifted = movers.clone();
    world.add_system(move |mut transforms: Lookup<&mut LocalTransform>| {
        lifted.iter().for_each(|&it| transforms.try_get_mut(it).unwrap().position.y += 1.0);
    });
    let (pose, mut cursor) = (world.register::<LocalToWorld>(), SpanCursor::default());
    let chunk = world.store().locate(entities[0]).unwrap().chunk;
    for frame in 0..3 {
        step(&mut world);
        let (changes, mut compared) = (feed.read(&world), 0);
        world.store().for_each_written_run(chunk, pose, &mut cursor, |rows| compared += rows.len());
        if frame > 0 {
            assert_eq!(changes.moved(), movers);
            assert!(compared <= 8 * movers.len(), "{compared} rows were compared");
        }
    }
}

#[test]
fn a_write_that_changes_nothing_is_not_listed() {
    let (mut world, mut feed) = (world(), Feed::new());
    let entity = spawn_drawn(&mut world, PrimitiveShape::Cube);
    put(&mut world, entity, f32::NAN);
    step(&mut world);
    feed.read(&world);
    put(&mut world, entity, f32::NAN);
    world.add(entity, (Material::default(), Team)).unwrap();
    let passing = world.spawn(at(0.0));
    world.destroy(passing);
    step(&mut world);
    assert!(feed.read(&world).is_empty());
}

#[test]
fn two_writes_with_one_stamp_are_both_seen() {
    let (mut world, mut feed) = (world(), Feed::new());
    let entity = world.spawn(LocalToWorld::IDENTITY);
    feed.read(&world);
    for x in [1.0, 2.0] {
        *world.get_mut(entity).unwrap() = at(x).1;
        assert_eq!(feed.read(&world).moved(), [entity]);
    }
}

#[test]
fn a_handle_that_a_rollback_gives_to_another_entity_gets_that_entitys_parts() {
    let (mut world, mut feed) = (world(), Feed::new());
    let before = Snapshot::take(&mut world).unwrap();
    let shot = spawn_drawn(&mut world, PrimitiveShape::Cube);
    assert!(!feed.read(&world).restored());

    before.restore(&mut world).unwrap();
    let flare = world.spawn((at(5.0), Light::default()));
    assert_eq!(flare, shot);
    let changes = feed.read(&world);
    assert!(changes.restored());
    assert_eq!(changes.changed(), [(flare, Parts::MESH | Parts::MATERIAL | Parts::LIGHT)]);
    assert_eq!(changes.moved(), [flare]);

    before.restore(&mut world).unwrap();
    assert_eq!(feed.read(&world).vanished(), [flare]);
}

#[test]
fn a_child_is_a_root_while_its_parent_is_disabled() {
    let (mut world, mut feed) = (world(), Feed::new());
    let [child, parent] = [1.0, 2.0].map(|x| world.spawn(at(x)));
    world.set_parent(child, Some(parent)).unwrap();
    assert_eq!(feed.read(&world).appeared(), [parent, child]);
    for is_enabled in [false, true] {
        world.set_entity_enabled(parent, is_enabled).unwrap();
        let changes = feed.read(&world);
        assert_eq!(changes.changed(), [(child, Parts::PARENT)]);
        assert_eq!(changes.node(child).unwrap().parent(), is_enabled.then_some(parent));
    }
}

#[test]
fn a_deep_chain_comes_from_its_root_down() {
    let (mut world, mut feed) = (world(), Feed::new());
    let chain = spawn_row(&mut world, 20_000);
    let links: Vec<(Entity, Entity)> = chain.windows(2).map(|it| (it[0], it[1])).collect();
    world.set_parents(&links).unwrap();
    assert!(feed.read(&world).appeared().iter().eq(chain.iter().rev()));
}

#[test]
fn types_that_the_game_has_only_loaded_are_read_without_being_bound() {
    let mut saved = world();
    let entity = spawn_drawn(&mut saved, PrimitiveShape::Cube);
    let (mut world, mut reader) = (World::new(), Mirror::new(Feed::new()));
    world.load_save(&saved.save().unwrap()).unwrap();
    reader.read(&world);
    let store = world.store();
    assert!(store.info(store.find::<Material>().unwrap()).is_loaded());
    world.get_mut::<Material>(entity).unwrap().metallic = 1.0;
    reader.read(&world);
}

#[test]
fn a_type_that_is_watched_late_comes_as_a_change() {
    let (mut world, mut feed) = (world(), Feed::new());
    let entity = world.spawn((at(0.0), Health(3)));
    step(&mut world);
    assert_eq!(feed.read(&world).node(entity).unwrap().get::<Health>(), None);
    let mut feed = feed.watching::<Health>();
    assert_eq!(feed.read(&world).changed(), [(entity, Parts::WATCHED)]);
    assert_eq!(feed.node(entity).unwrap().get(), Some(&Health(3)));
}
