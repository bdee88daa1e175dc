//! Each kind of component.

use dotwork_ecs::*;

use crate::support::*;

#[test]
fn a_tag_takes_no_bytes_per_entity() {
    let mut world = World::new();
    spawn_healths(&mut world, 4096);
    let before = world.archetypes()[0].bytes;
    world.add_all(matching::<()>(), Enemy);
    assert!(world.archetypes()[0].bytes - before <= 4096 / 4, "only span headers are added");
}

#[test]
fn toggling_keeps_the_value_and_the_row() {
    let mut world = World::new();
    let entity = world.spawn(Shield(4));
    let home = world.store().locate(entity).unwrap();
    assert_eq!(world.is_enabled::<Shield>(entity), Ok(true));
    world.set_enabled::<Shield>(entity, false).unwrap();
    assert_eq!(
        (world.is_enabled::<Shield>(entity), world.get(entity)),
        (Ok(false), Ok(&Shield(4)))
    );
    assert_eq!(world.store().locate(entity), Ok(home));
    assert_mentions(world.is_enabled::<Stunned>(entity).unwrap_err(), "has no `Stunned`");
}

#[test]
fn a_buffer_can_be_enableable() {
    #[derive(BufferElement, Clone)]
    #[buffer(enableable)]
    struct Order(u8);

    let mut world = World::new();
    let entity = world.spawn(Buffer::from([Order(1)]));
    assert_eq!(world.query::<&Buffer<Order>>().count(), 1);
    world.set_enabled::<Buffer<Order>>(entity, false).unwrap();
    assert_eq!(world.query::<&Buffer<Order>>().count(), 0);
}

#[test]
fn a_tag_added_by_query_starts_enabled_and_one_row_goes_off_alone() {
    let mut world = World::new();
    let all = world.spawn_batch((0..300).map(|n| (Health(n), Shield(n))));
    world.add_all(matching::<With<Health>>(), Stunned);
    (0..2).for_each(|_| world.set_enabled::<Stunned>(all[200], false).unwrap());
    let mut other = World::new();
    other.register::<Stunned>();
    other.register::<Shield>();
    other.move_all_from(&mut world).unwrap();
    assert_eq!(healths::<WithDisabled<Stunned>>(&mut other), [200]);
    assert_eq!(other.query::<&Shield>().count(), 300);
}

#[test]
fn parallel_jobs_toggle_by_entity_and_by_slice() {
    let mut world = queueing_world(2);
    world.spawn_batch((0..1000).map(|n| (Health(n), Shield(0), Stunned)));
    let query = world.query::<(&Health, EnabledMut<Shield>)>();
    query.schedule_parallel(|(health, shield)| shield.set(health.0 % 3 == 0));
    world.query::<(Enabled<Shield>, EnabledMut<Stunned>, Entity)>().schedule_parallel_slices(
        |(shields, stunned, entities)| {
            (0..entities.len()).for_each(|index| stunned.set(index, !shields.get(index)));
            assert_panics("outside a slice", || stunned.set(entities.len(), true));
        },
    );
    assert_eq!(healths::<Without<Stunned>>(&mut world), Vec::from_iter((0..1000).step_by(3)));
}

#[test]
fn equal_shared_values_are_held_once_and_partition_chunks() {
    let mut world = World::new();
    let all = spawn_healths(&mut world, 6);
    (0..6).for_each(|n| world.set_shared(all[n], Team(n as u32 % 2)).unwrap());
    assert_eq!(world.archetypes()[0].chunks.len(), 2);
    world.add(all[2], Enemy).unwrap();
    assert!(std::ptr::eq::<Team>(world.get(all[0]).unwrap(), world.get(all[2]).unwrap()));
    world.query::<(Shared<Team>, &Health)>().for_each_slice(|(team, healths)| {
        assert!(healths.iter().all(|health| health.0 % 2 == team.0));
    });
    let mut odd = world.query::<&mut Health>().with_shared(&Team(1));
    assert_eq!(odd.entities(), [all[1], all[3], all[5]]);
    assert_mentions(odd.get_mut(all[0]).unwrap_err(), "shared-value filter");
    assert!(odd.with_shared(&Team(0)).is_empty());
}

#[test]
fn a_chunk_component_starts_as_its_default_and_is_set_in_place() {
    let mut world = World::new();
    let all = spawn_healths(&mut world, 3);
    world.add_chunk_component_all::<Total>(matching::<With<Health>>());
    assert_eq!(world.get(all[0]), Ok(&Total(0)));
    let home = world.store().locate(all[0]).unwrap();
    world.get_mut::<Total>(all[0]).unwrap().0 = 9;
    assert_eq!(world.query::<ChunkRef<Total>>().get(all[2]).unwrap().0, &Total(9));
    assert_eq!(world.store().locate(all[0]), Ok(home));
}

#[test]
fn a_parallel_job_gives_a_written_chunk_value_to_one_thread() {
    let mut world = queueing_world(2);
    let all = spawn_healths(&mut world, 3000);
    (0..3).for_each(|n| _ = world.set_shared_all(&all[n * 1000..][..1000], Team(n as u32)));
    world.add_chunk_component_all::<Total>(matching::<()>());
    world.query::<ChunkMut<Total>>().grain(1).schedule_parallel(|total| total.0.0 += 1);
    let mut totals = Vec::new();
    world.query::<ChunkRef<Total>>().for_each_slice(|total| totals.push(total.0));
    assert_eq!(totals, [1000; 3]);
}

#[test]
fn cleanup_components_keep_a_destroyed_entity_until_they_are_removed() {
    let mut world = World::new();
    let entity = world.spawn((Health(1), Handle(7)));
    let copy = world.instantiate(entity).unwrap();
    assert!(!world.has::<Handle>(copy));
    assert!(world.destroy(entity));
    assert!(!world.has::<Health>(entity));
    assert_eq!(world.query_filtered::<&Handle, With<Destroyed>>().single(), Ok(&Handle(7)));
    assert!(world.remove::<Handle>(entity));
    assert!(!world.contains(entity));
}

#[test]
fn a_buffer_spills_past_its_inline_room_and_returns_only_when_asked() {
    let mut world = World::new();
    let entity = world.spawn(Buffer::from([Friend(Entity::NULL); 8]));
    let friends = world.get_mut::<Buffer<Friend>>(entity).unwrap();
    assert!(friends.is_inline());
    friends.push(Friend(entity));
    world.add(entity, Enemy).unwrap();
    let friends = world.get_mut::<Buffer<Friend>>(entity).unwrap();
    friends.retain(|friend| friend.0 == entity);
    assert!(!friends.is_inline());
    friends.shrink_to_fit();
    assert!(friends.is_inline() && friends[..] == [Friend(entity)]);
}

#[test]
fn a_blob_is_stored_once_per_content_and_read_from_any_job() {
    #[derive(Component, Clone)]
    struct Curve(Blob<Vec<u32>>);

    let mut world = queueing_world(2);
    let (first, second) = (world.blob(vec![4, 5, 6_u32]), world.blob(vec![4, 5, 6_u32]));
    assert!(std::ptr::eq::<Vec<u32>>(&*first, &*second));
    world.spawn_batch((0..500).map(|_| (Curve(first.clone()), Health(0))));
    let query = world.query::<(&Curve, &mut Health)>();
    query.schedule_parallel(|(curve, health)| health.0 = curve.0.iter().sum());
    assert_eq!(healths::<()>(&mut world), [15; 500]);
}

#[test]
fn a_hand_written_enableable_cannot_claim_bits_that_are_not_kept() {
    use dotwork_storage::{Descriptor, role};

    struct Liar;

    impl ComponentType for Liar {
        type Role = role::PerEntity;

        fn descriptor() -> Descriptor<Self> {
            Descriptor::new("Liar")
        }
    }

    impl Component for Liar {}
    impl Enableable for Liar {}

    let mut world = World::new();
    let entity = world.spawn(Liar);
    assert_mentions(world.set_enabled::<Liar>(entity, false).unwrap_err(), "is not enableable");
    assert_panics("must be `enableable` too", || world.query::<EnabledMut<Liar>>().count());
}
