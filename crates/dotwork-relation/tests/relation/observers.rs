//! Links as observers see them, and events that pass up them.

use dotwork::ecs::observer::{Gain, Lose, On, Set};

use crate::support::*;

#[derive(Event, Default)]
struct Alarm(Vec<Entity>);

fn listen(mut alarm: On<Alarm>) {
    let listener = alarm.entity();
    alarm.0.push(listener);
}

#[test]
fn an_observer_of_a_new_link_finds_its_source_listed() {
    let mut world = new_world();
    world.insert_resource(Vec::<usize>::new());
    world.add_observer(
        |on: On<Set<Targets>>,
         links: Lookup<&Targets>,
         lists: Lookup<&Sources<Targets>>,
         mut sizes: ResMut<Vec<usize>>| {
            let list = lists.get(links.get(on.entity()).unwrap().0).unwrap();
            assert!(list.contains(on.entity()));
            sizes.push(list.len());
        },
    );
    let [first, second] = spawn(&mut world);
    let units = world.spawn_batch([Targets(first); 2]);
    world.add(units[0], Targets(second)).unwrap();
    assert_eq!(world.resource::<Vec<usize>>(), &[2, 2, 1]);
}

#[test]
fn each_link_is_gained_and_then_lost_however_it_ends() {
    let mut world = new_world();
    world.insert_resource(String::new());
    world.add_observer(|_: On<Gain<Rides>>, mut log: ResMut<String>| log.push('+'));
    world.add_observer(|_: On<Lose<Rides>>, mut log: ResMut<String>| log.push('-'));
    let horse = world.spawn(());
    world.spawn(Rides(horse));
    world.spawn(Rides(horse));
    world.destroy(horse);
    world.spawn(Rides(horse));
    assert_eq!(world.resource::<String>(), "+-+-+-");
}

#[test]
fn an_event_passes_up_one_target_several_targets_or_the_hierarchy() {
    let mut world = new_world();
    world.add_observer(listen);
    let [a, b, c, d] = spawn(&mut world);
    for (source, target) in [(a, b), (a, c), (b, d), (c, d)] {
        world.link(source, Needs(target)).unwrap();
        world.link(source, Targets(target)).unwrap();
    }
    world.set_parent(a, d).unwrap();
    let heard = |world: &mut World| world.trigger(a, Alarm::default()).unwrap().0;
    assert_eq!(heard(&mut world), [a]);
    world.pass_up::<Alarm, Targets>();
    assert_eq!(heard(&mut world), [a, c, d]);
    world.pass_up::<Alarm, Links<Needs>>();
    assert_eq!(heard(&mut world), [a, b, c, d]);
    world.pass_up::<Alarm, Parent>();
    assert_eq!(heard(&mut world), [a, d]);
}
