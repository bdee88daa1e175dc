//! Systems, hooks and commands that replace the store or the world under the frame.

use std::mem;

use dotwork_ecs::*;

use crate::support::*;

/// Two worlds in which `Health` has the id that `Armor` has in the other.
fn opposites() -> [World; 2] {
    let (mut first, mut second) = (queueing_world(2), queueing_world(2));
    first.spawn_batch([(Health(1), Armor(100)); 2]);
    second.spawn_batch([(Armor(200), Health(2)); 300]);
    assert_eq!(first.register::<Health>(), second.register::<Armor>());
    [first, second]
}

fn heal(healths: Query<&mut Health>) {
    healths.schedule_parallel(|health| health.0 += 10);
}

#[test]
fn queries_systems_and_hooks_find_their_types_in_a_swapped_store() {
    let [mut world, mut other] = opposites();
    world.add_system(heal.requires::<With<Health>>());
    world.on_remove::<Armor>(|world, entity| _ = world.commands().spawn(Target(entity)));
    assert_eq!(world.remove_all::<Armor>(matching::<With<Health>>()), 2);
    frame(&mut world);
    mem::swap(world.store_mut(), other.store_mut());
    frame(&mut world);
    assert_eq!(healths::<()>(&mut world), [12; 300]);
    assert_eq!(healths::<()>(&mut other), [11; 2]);
    assert_eq!(world.remove_all::<Armor>(matching::<With<Health>>()), 300);
    assert_eq!((world.query::<&Health>().count(), world.query::<&Target>().count()), (300, 300));
}

#[test]
fn a_store_that_comes_back_changed_is_looked_at_afresh() {
    let [mut world, mut other] = opposites();
    world.add_system(heal);
    frame(&mut world);
    assert!(!world.query::<&Health>().is_empty());
    mem::swap(world.store_mut(), other.store_mut());
    other.clear();
    mem::swap(world.store_mut(), other.store_mut());
    frame(&mut world);
    assert!(world.query::<&Health>().is_empty());
}

#[test]
fn a_system_a_command_or_a_hooks_command_can_swap_the_store_between_jobs() {
    fn swap(world: &mut World) {
        let mut other: World = world.remove_resource().unwrap();
        mem::swap(world.store_mut(), other.store_mut());
        assert_eq!(healths::<()>(&mut other), [11; 2], "the earlier job is done");
    }

    fn record_swap(commands: &mut CommandBuffer) {
        commands.run((), |world, ()| {
            swap(world);
            Ok(())
        });
    }

    let swappers = [
        swap.into_config(),
        (|mut commands: Commands<barrier::AfterSystem>| record_swap(&mut commands)).into_config(),
        (|world: &mut World| _ = world.spawn_batch([Enemy])).into_config(),
    ];
    for swapper in swappers {
        let [mut world, other] = opposites();
        world.insert_resource(other);
        world.on_add::<Enemy>(|world, _| record_swap(world.commands()));
        world.add_system(heal).add_system(swapper).add_system(heal);
        frame(&mut world);
        assert_eq!(healths::<()>(&mut world), [12; 300]);
    }
}

#[test]
fn a_start_callback_can_swap_the_store_under_its_own_parameters() {
    struct Swapper(World);

    impl System for Swapper {
        fn update() -> Update<Self> {
            Update::new(|_: &mut Self, healths: Query<&mut Health>| heal(healths))
        }

        fn start(&mut self, world: &mut World) {
            mem::swap(world.store_mut(), self.0.store_mut());
        }
    }

    let [mut world, other] = opposites();
    world.add_system(Swapper(other));
    frame(&mut world);
    assert_eq!(healths::<()>(&mut world), [12; 300]);
}

#[test]
fn change_filters_pass_all_of_a_new_store() {
    let ([mut world, mut other], log) = (opposites(), Log::default());
    let seen = log.clone();
    world.add_system(move |changed: Query<(), Changed<Health>>| seen.note(changed.count()));
    (0..3).for_each(|_| frame(&mut world));
    mem::swap(world.store_mut(), other.store_mut());
    (0..2).for_each(|_| frame(&mut world));
    assert_eq!(log.take(), "2 0 0 300 0");
}

#[test]
fn replacing_the_world_ends_the_frame_and_both_worlds_go_on() {
    let ([mut world, mut next], log) = (opposites(), Log::default());
    ["x", "y", "z"].into_iter().for_each(|name| _ = next.add_system(log.system(name)));
    world.insert_resource(next);
    let replace = |world: &mut World| {
        let next = world.remove_resource().unwrap();
        let old: World = mem::replace(world, next);
        world.insert_resource(old);
    };
    world.add_system(heal).add_system(replace).add_system(log.system("old"));
    frame(&mut world);
    assert_eq!(log.take(), "");
    frame(&mut world);
    let old = world.resource_mut::<World>();
    frame(old);
    assert_eq!((log.take(), healths::<()>(old)), ("x y z old".to_owned(), vec![21; 2]));
}

#[test]
fn a_system_can_drop_the_world_that_runs_it() {
    let [mut world, _] = opposites();
    world.add_system(heal).add_system(|world: &mut World| *world = World::new()).add_system(heal);
    frame(&mut world);
    assert_eq!(world.entity_count(), 0);
}

#[test]
fn a_store_that_takes_anothers_chunks_tells_its_queries_of_changes() {
    let (mut source, mut world) = (World::new(), World::new());
    assert_eq!(source.query::<&Health>().count(), 0);
    let units = spawn_healths(&mut source, 3);
    world.store_mut().replace_with(source.store_mut()).unwrap();
    assert_eq!(world.query::<&Health>().count(), 3);
    world.destroy(units[2]);
    assert_eq!(world.query::<&Health>().count(), 2);
}
