//! What an index gives, and when.

use dotwork_ecs::*;
use dotwork_index::{Index, Indexed, Indexes};

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[component(tracked)]
struct Tile(u32);

#[derive(Component)]
struct Neighbours(usize);

#[derive(Component)]
struct Title(String);

#[test]
fn a_job_sees_what_an_earlier_job_of_the_frame_wrote() {
    fn walk(units: Query<&mut Tile>) {
        units.schedule_parallel(|tile| tile.0 /= 2);
    }

    fn count(units: Query<(&Tile, &mut Neighbours)>, mut tiles: Indexed<Tile>) {
        let job = units.with(tiles.current());
        job.schedule_parallel(|(tile, neighbours), tiles| neighbours.0 = tiles.get(tile).len());
    }

    for workers in [0, 3] {
        let mut world = World::with_scheduler(Scheduler::with_workers(workers));
        world.add_index::<Tile>().add_system(walk).add_system(count);
        world.spawn_batch((0..4096).map(|tile| (Tile(tile), Neighbours(0))));
        for expected in [2, 4, 8] {
            world.update(0.1).unwrap();
            assert!(world.query::<&Neighbours>().iter().all(|found| found.0 == expected));
        }
    }
}

#[test]
fn a_system_sees_its_own_writes_when_it_reads_again() {
    fn spread(mut both: InTurn<Indexed<Tile>, Lookup<&mut Tile>>) {
        for free in 1..4 {
            let crowded = both.first().current().first(&Tile(0)).unwrap();
            both.second().get_mut(crowded).unwrap().0 = free;
        }
    }

    let mut world = World::new();
    let units = world.spawn_batch((0..4).map(|_| Tile(0)));
    world.add_index::<Tile>().add_system(spread).update(0.1).unwrap();
    let by_tile = world.index::<Tile>().range(..).map(|(_, unit)| unit);
    assert!(by_tile.eq([3, 0, 1, 2].map(|unit| units[unit])));
}

#[test]
fn any_component_can_have_several_indexes() {
    let mut world = World::new();
    world.add_index_by(|title: &Title| title.0.clone());
    world.add_index_by(|title: &Title| title.0.len());
    let books = world.spawn_batch(["Emma", "Ulysses", "Dune"].map(|it| Title(it.into())));
    assert_eq!(world.index_by::<Title, String>().first("Dune"), Some(books[2]));
    assert!(world.index_by::<Title, usize>().get(&4).eq([books[0], books[2]]));

    // Adding an index again gives it a new key.
    world.add_index_by(|title: &Title| title.0.len() * 2);
    assert!(world.index_by::<Title, usize>().keys().eq([&8, &14]));
}

#[test]
fn a_prefab_is_left_out_and_its_instances_are_not() {
    let mut world = World::new();
    world.add_index::<Tile>();
    let prefab = world.spawn((Tile(1), Prefab));
    let instance = world.instantiate(prefab).unwrap();
    assert!(world.index::<Tile>().get(&Tile(1)).eq([instance]));
}

#[test]
fn the_resource_catches_up_at_the_start_of_each_frame() {
    let mut world = World::new();
    world.add_index::<Tile>();
    world.add_system(|tiles: Res<Index<Tile>>, time: Time| {
        assert_eq!(tiles.len() as u64, time.frame());
    });
    for tile in 0..3 {
        world.spawn(Tile(tile));
        world.update(0.1).unwrap();
    }
}

#[test]
fn it_follows_the_world_to_another_store() {
    let (mut world, mut other) = (World::new(), World::new());
    world.add_index::<Tile>().spawn_batch([Tile(1), Tile(2)]);
    assert_eq!(world.index::<Tile>().len(), 2);
    let newcomer = other.spawn(Tile(3));
    std::mem::swap(world.store_mut(), other.store_mut());
    assert!(world.index::<Tile>().range(..).eq([(&Tile(3), newcomer)]));
}

#[test]
#[should_panic(expected = "call `add_index` or `add_index_by` first")]
fn asking_for_an_index_that_was_not_added_panics() {
    World::new().index::<Tile>();
}
