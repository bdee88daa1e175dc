//! Naming the first difference between two worlds.

use dotwork_macros::Component;
use dotwork_scene::{DifferenceKind, DwsFile, SceneWriter, diff_stores};
use dotwork_storage::{Blob, Buffer, Bundle, Entity, Store};

use crate::support::{Alert, Cache, Friend, Heat, Look, Mood, Outline, Padded, Score, Team};

fn look(y: f32) -> Look {
    Look(Blob::new(Outline { points: vec![[0.0, 0.0], [1.0, y]], palette: Blob::new(vec![1]) }))
}

fn hunting(taunt: &str) -> Mood {
    Mood::Hunting { prey: None, taunt: taunt.into(), mark: 'x' }
}

fn set_team(store: &mut Store, entity: Entity, name: &str) {
    let team = store.share(Team(name.into()));
    store.set_shared(entity, &team).unwrap();
}

fn sample() -> (Store, Vec<Entity>) {
    let mut store = Store::new();
    let mut entities = store.spawn_batch((0..3).map(|score| (Score(score), Alert)));
    let friends = Buffer::from([Friend(entities[0]), Friend(entities[1])]);
    let odd = Padded { alive: true, weight: f64::NAN };
    entities.push(store.spawn((friends, hunting("boo"), look(2.0), odd)));
    set_team(&mut store, entities[3], "red");
    store.add_chunk_component::<Heat>(entities[3]).unwrap();
    (store, entities)
}

/// The report on the sample and a changed copy. There is one exactly when their hashes differ.
fn report(change: impl FnOnce(&mut Store, &[Entity])) -> Option<String> {
    let ((left, entities), (mut right, _)) = (sample(), sample());
    change(&mut right, &entities);
    let difference = diff_stores(&left, &right);
    assert_eq!(difference.is_some(), left.hash() != right.hash());
    difference.map(|difference| difference.to_string())
}

#[test]
fn equal_worlds_have_no_difference_whatever_transient_types_they_have() {
    assert_eq!(report(|_, _| {}), None);
    let first_chunk = |store: &Store, entity: Entity| [store.locate(entity).unwrap().chunk];
    assert_eq!(
        report(|store, it| store.add_to_chunks(&first_chunk(store, it[0]), &Cache(1))),
        None
    );
}

#[test]
fn each_sort_of_difference_is_named() {
    let cases: [(fn(&mut Store, &[Entity]), &str); 12] = [
        (|store, it| _ = store.destroy(it[1]), "entity 1v1: present in the first, absent"),
        (|store, _| _ = store.spawn(()), "entity 4v1: absent in the first, present"),
        (
            |store, it| store.add(it[2], Mood::Calm).unwrap(),
            "entity 2v1, `Mood`: absent in the first, present",
        ),
        (
            |store, it| store.set_enabled(it[1], store.find::<Alert>().unwrap(), false).unwrap(),
            "entity 1v1, `Alert`: enabled in the first, disabled",
        ),
        (
            |store, it| store.add(it[2], Score(9)).unwrap(),
            "entity 2v1, `Score`, field `0`: 2 in the first, 9",
        ),
        (
            |store, it| store.get_mut::<Buffer<Friend>>(it[3]).unwrap()[1].0 = Entity::NULL,
            "entity 3v1, `Buffer<Friend>`, field `1.0`: 1v1 in the first, null",
        ),
        (
            |store, it| store.get_mut::<Buffer<Friend>>(it[3]).unwrap().push(Friend(it[2])),
            "entity 3v1, `Buffer<Friend>`, field `2`: absent in the first, { 0: 2v1 }",
        ),
        (
            |store, it| store.add(it[3], Mood::Calm).unwrap(),
            "entity 3v1, `Mood`: Hunting { prey: none, taunt: \"boo\", mark: 120 } in the first, Calm",
        ),
        (
            |store, it| store.add(it[3], look(2.5)).unwrap(),
            "entity 3v1, `Look`, field `0.points.1.1`: 2.0 in the first, 2.5",
        ),
        (
            |store, it| set_team(store, it[3], "blue"),
            "entity 3v1, `Team`, field `0`: \"red\" in the first, \"blue\"",
        ),
        (
            |store, it| store.get_mut::<Heat>(it[3]).unwrap().0 = -1,
            "entity 3v1, `Heat`, field `0`: 0 in the first, -1",
        ),
        (
            |store, it| {
                let alert = store.bundle_set::<Alert>();
                assert!(store.remove(it[0], alert) && store.add(it[0], Alert).is_ok());
            },
            "entity 0v1: number 1 in query order in the first, number 3 in query order",
        ),
    ];
    for (change, expected) in cases {
        assert_eq!(report(change), Some(format!("{expected} in the second")));
    }
}

#[test]
fn the_lowest_slot_and_then_the_first_name_is_reported() {
    let ((left, entities), (mut right, _)) = (sample(), sample());
    right.add(entities[3], Mood::Calm).unwrap();
    right.add(entities[2], (Score(7), Mood::Calm)).unwrap();
    let found = diff_stores(&left, &right).unwrap();
    assert_eq!((found.entity, found.kind), (entities[2], DifferenceKind::Component));
    assert_eq!(found.component.as_deref(), Some("Mood"));
}

/// One entity, read back from a file by a program that does not know its types.
fn from_a_file(bundle: impl Bundle) -> Store {
    let mut store = Store::new();
    store.spawn(bundle);
    let scene = SceneWriter::new(&store).write().unwrap();
    DwsFile::from_bytes(&scene.bytes).unwrap().to_store().unwrap()
}

/// The field in which two entities differ, and what each has there.
fn sides(left: impl Bundle, right: impl Bundle) -> Option<[String; 3]> {
    let found = diff_stores(&from_a_file(left), &from_a_file(right))?;
    Some([found.field, found.left, found.right])
}

#[test]
fn floats_are_compared_by_their_bits() {
    let weighing = |weight: f64| Padded { alive: true, weight };
    assert_eq!(sides(weighing(0.0), weighing(-0.0)).unwrap(), ["weight", "0.0", "-0.0"]);
    let [quiet, other] = [0x7ff8 << 48, 0x7ff8 << 48 | 1].map(f64::from_bits);
    assert_eq!(sides(weighing(quiet), weighing(quiet)), None);
    assert_eq!(
        sides(weighing(quiet), weighing(other)).unwrap()[2],
        "NaN (bits 0x7ff8000000000001)"
    );
}

#[test]
fn long_texts_are_shown_where_they_part() {
    let taunt = |middle: char| hunting(&format!("{0}{middle}{0}", "я".repeat(500)));
    let [_, left, right] = sides(taunt('a'), taunt('b')).unwrap();
    assert!(left.contains("яaя") && right.contains("яbя") && left.chars().count() < 100, "{left}");
}

#[test]
fn files_are_compared_by_their_own_schemas() {
    #[derive(Component)]
    #[component(name = "Unit")]
    struct Old {
        health: u8,
        speed: f32,
        route: Blob<Vec<u8>>,
    }

    #[derive(Component)]
    #[component(name = "Unit")]
    struct Reordered {
        route: Blob<Vec<u32>>,
        speed: f64,
        health: i32,
    }

    #[derive(Component)]
    #[component(name = "Unit")]
    struct Shorter {
        health: u8,
    }

    let old = || Old { health: 5, speed: 1.5, route: Blob::new(vec![1, 2]) };
    let reordered =
        |last: u32| Reordered { route: Blob::new(vec![1, last]), speed: 1.5, health: 5 };
    assert_eq!(sides(old(), reordered(2)), None);
    assert_eq!(sides(old(), reordered(3)).unwrap(), ["route.1", "2", "3"]);
    assert_eq!(sides(old(), Shorter { health: 5 }).unwrap(), ["speed", "1.5", "absent"]);
    assert_eq!(sides(Shorter { health: 5 }, old()).unwrap(), ["speed", "absent", "1.5"]);
}
