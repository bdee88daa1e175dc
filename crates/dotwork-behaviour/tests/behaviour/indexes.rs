//! The indexes of names, sleeping coroutines and delays, against what a search through all gives.

use dotwork_ecs::Random;
use dotwork_scene::{Name, Saves, Snapshot};

use crate::support::*;

const NAMES: [&str; 5] = ["a", "b", "c", "a(Clone)", ""];

fn search(world: &World, name: &str) -> Option<GameObject> {
    GameObject::all(world).into_iter().find(|it| it.is_active(world) && it.name(world) == name)
}

#[test]
fn find_agrees_with_a_search_however_names_change() {
    for seed in 0..12 {
        let (mut world, mut random) = (new_world(), Random::new(seed));
        let (mut snapshot, mut save) = (Snapshot::take(&mut world).unwrap(), world.save().unwrap());
        // With these, the objects fill several spans.
        (0..seed % 3 * 150).for_each(|_| _ = GameObject::new(&mut world, "filler"));
        for step in 0..250 {
            let (all, name) = (GameObject::all(&world), NAMES[random.below(3) as usize]);
            let object = all.get(random.below(all.len() as u32 + 1) as usize).copied();
            let object = object.unwrap_or_else(|| GameObject::new(&mut world, name));
            let entity = object.entity();
            match random.below(16) {
                0 => _ = GameObject::new(&mut world, name),
                1 => object.set_name(&mut world, name),
                2 => _ = world.get_mut::<Name>(entity).map(|it| *it = Name::new(name)),
                3 => world.add(entity, Name::new(name)).unwrap(),
                4 => _ = world.remove::<Name>(entity),
                // Once a query can write names, every search scans, so half the worlds have none.
                5 if seed % 2 == 0 => world.add(entity, Name::new(name)).unwrap(),
                5 => world.query::<&mut Name>().for_each(|it| {
                    it.0 = if it.0 == "c" { name.to_owned() } else { it.0.clone() };
                }),
                6 | 7 => object.set_active(&mut world, random.chance(0.6)),
                8 => object.destroy(&mut world),
                9 => _ = world.destroy(entity),
                10 => _ = GameObject::instantiate(&mut world, object).unwrap(),
                11 => world.update(TICK).unwrap(),
                12 => {
                    (snapshot, save) = (Snapshot::take(&mut world).unwrap(), world.save().unwrap())
                }
                13 if random.chance(0.5) => snapshot.restore(&mut world).unwrap(),
                13 => world.load_save(&save).unwrap(),
                14 => _ = search(&world, name).map(|it| object.set_parent(&mut world, it)),
                _ => GameObject::from(world.spawn(Name::new(name))).set_active(&mut world, true),
            }
            if random.chance(0.7) {
                for name in NAMES {
                    let found = GameObject::find(&world, name);
                    assert_eq!(found, search(&world, name), "seed {seed}, step {step}, {name:?}");
                }
            }
        }
    }
}

#[test]
fn find_is_right_after_more_changes_than_it_keeps_a_list_of() {
    let mut world = new_world();
    let [a, b] = ["a", "b"].map(|name| GameObject::new(&mut world, name));
    assert_eq!(GameObject::find(&world, "a"), Some(a));
    a.set_active(&mut world, false);
    (1..=2000).for_each(|turn| b.set_active(&mut world, turn % 2 == 0));
    assert_eq!(["a", "b"].map(|name| GameObject::find(&world, name)), [None, Some(b)]);
}

#[test]
fn waits_that_end_in_one_frame_resume_in_the_order_started() {
    let mut world = new_world();
    let host = silent(&mut world);
    let stopped = host.start_coroutine(&mut world, async |co| co.seconds(9.0).await).unwrap();
    for number in 0..7 {
        let routine = async move |co: Coroutine<Silent>| {
            match number {
                0 => co.seconds(0.009).await,
                1 => co.real_seconds(0.008).await,
                2 => co.join(stopped).await,
                3 => co.seconds(0.015).await,
                4 => co.until(|_, _| true).await,
                5 => co.seconds(f32::NAN).await,
                _ => co.seconds(f32::INFINITY).await,
            }
            co.with(|_, cx| log(cx, number.to_string()));
        };
        host.start_coroutine(&mut world, routine).unwrap();
    }
    stopped.stop(&mut world);
    assert_eq!([(); 3].map(|()| frame(&mut world, 0.01)), ["0 1 2 4 5", "3", ""]);
}

#[test]
fn delays_that_end_in_one_frame_keep_the_order_asked_for_across_a_save() {
    let (mut world, probes) = started(["a", "b", "c"]);
    for ((object, _), delay) in probes.into_iter().zip([0.009, 5.0, 0.001]) {
        object.destroy_after(&mut world, delay);
    }
    let mut loaded = new_world();
    loaded.load_save(&world.save().unwrap()).unwrap();
    for world in [&mut world, &mut loaded] {
        let all = frame(world, 0.01);
        assert!(all.contains("c.update a.disable c.disable a.destroy c.destroy b.late"), "{all}");
    }
}
