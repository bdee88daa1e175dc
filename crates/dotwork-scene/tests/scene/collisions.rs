//! Values and blobs whose digests collide stay different.

use dotwork_ecs::*;
use dotwork_scene::{Saves, Snapshot, diff_stores};
use dotwork_storage::Encoded;

type Words = [u64; 4];

/// Two contents with one XXH3-128 digest, which begin with the words 4 and 5.
///
/// For 32 bytes the function multiplies each half's words after mixing in its published secret. A
/// word that equals the secret makes a product zero, and the sums that remain are easy to balance.
fn colliding_words() -> [Words; 2] {
    const SECRET: [u64; 3] = [0x1cad_21f7_2c81_017c, 0xdb97_9083_e96d_d4de, 0x1f67_b3b7_a4a4_4072];
    let [a, b, c] = SECRET;
    let second = [5, a, b ^ 1, (4 + a) ^ (5 + a) ^ c];
    [[4, a, b, second[2].wrapping_add(second[3]).wrapping_sub(b)], second]
}

fn colliding_blobs() -> [Blob<Words>; 2] {
    let blobs = colliding_words().map(Blob::new);
    assert_eq!(blobs[0].id(), blobs[1].id());
    blobs
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Table(Blob<Words>);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(shared)]
struct Look(Blob<Words>);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(shared)]
struct Left(u32, [u64; 3]);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(shared)]
struct Right(u32, [u64; 3]);

#[test]
fn shared_values_of_two_types_survive_a_load() {
    // A loader numbers these types 4 and 5, so id and encoding together are the colliding words.
    let [[_, left @ ..], [_, right @ ..]] = colliding_words();
    let (left, right) = (Left(0, left), Right(0, right));
    let mut world = World::new();
    let entities = [world.spawn(()), world.spawn(())];
    world.set_shared(entities[0], left.clone()).unwrap();
    world.set_shared(entities[1], right.clone()).unwrap();

    let mut loaded = World::new();
    loaded.load_save(&world.save().unwrap()).unwrap();
    loaded.check_invariants().unwrap();
    assert_eq!(*loaded.query::<Shared<Right>>().single().unwrap(), right);
    assert_eq!(*loaded.query::<Shared<Left>>().single().unwrap(), left);
}

#[test]
fn blobs_are_equal_only_if_their_contents_are() {
    let ([first, second], words) = (colliding_blobs(), colliding_words());
    // The second round takes the answers that the first one remembered.
    let copy = Blob::new(words[0]);
    for _ in 0..2 {
        assert_eq!(first, copy);
        assert_ne!(first, second);
        assert_ne!(copy.erased(), second.erased());
        assert_ne!(Encoded::of(&first), Encoded::of(&second));
        assert_ne!(Blob::new(Table(first.clone())), Blob::new(Table(second.clone())));
    }
    let mut world = World::new();
    assert_eq!(words.map(|words| world.blob(words)).map(|blob| *blob), words);
}

#[test]
fn shared_values_keep_their_own_blobs_through_a_rollback() {
    let (mut world, looks) = (World::new(), colliding_blobs().map(Look));
    let entities = [world.spawn(()), world.spawn(())];
    world.set_shared(entities[0], looks[0].clone()).unwrap();
    world.set_shared(entities[1], looks[1].clone()).unwrap();
    let snapshot = Snapshot::take(&mut world).unwrap();
    world.set_shared(entities[0], looks[1].clone()).unwrap();
    snapshot.restore(&mut world).unwrap();
    world.check_invariants().unwrap();
    assert_eq!(entities.map(|entity| *world.get::<Look>(entity).unwrap().0), colliding_words());
}

#[test]
fn a_save_that_could_not_tell_two_blobs_apart_is_refused() {
    let (mut world, [first, second]) = (World::new(), colliding_blobs());
    world.spawn(Table(first));
    let later = world.spawn(Table(second.clone()));
    assert!(world.save().unwrap_err().to_string().contains("two different blobs have the id"));

    // A resource is in another part of the file.
    world.destroy(later);
    world.insert_resource(Table(second));
    world.persist_resource::<Table>();
    assert!(world.save().unwrap_err().to_string().contains("two different blobs have the id"));
}

#[test]
fn a_diff_looks_inside_blobs_that_have_one_id() {
    let [left, right] = colliding_blobs().map(|blob| {
        let mut world = World::new();
        world.spawn(Table(blob));
        world
    });
    assert!(diff_stores(left.store(), right.store()).is_some());
}
