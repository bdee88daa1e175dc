//! Files that are cut short, corrupted, or consistent in their checksums and nothing else.

use std::{env, fs, io};

use dotwork_ecs::World;
use dotwork_scene::{DwsFile, FileKind, Saves, SceneError, SceneErrorKind, Scenes};
use dotwork_storage::{Entity, Store};
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::fixtures::{sample_save, sample_scene};
use crate::forge::Forgery;
use crate::game;
use crate::support::*;

fn load(world: &mut World, kind: FileKind, bytes: &[u8]) -> Result<(), SceneError> {
    if kind == FileKind::Save {
        return world.load_save(bytes);
    }
    world.provide_scene("file", bytes);
    world.load_scene_now("file").map(drop)
}

fn samples() -> [(FileKind, Vec<u8>); 2] {
    [(FileKind::Scene, sample_scene()), (FileKind::Save, sample_save())]
}

/// Checks that each file is refused, by a world and by tools, and that the world is as it was.
fn assert_all_refused(kind: FileKind, files: impl Iterator<Item = Vec<u8>>) {
    let mut world = game::played(3, 3);
    let before = world.save().unwrap();
    for (number, bytes) in files.enumerate() {
        assert!(load(&mut world, kind, &bytes).is_err(), "{kind} {number} was loaded");
        assert!(DwsFile::from_bytes(&bytes).and_then(|file| file.summary()).is_err());
    }
    assert!(world.save().unwrap() == before);
    world.check_invariants().unwrap();
}

#[test]
fn every_truncation_and_a_longer_file_are_refused() {
    for (kind, bytes) in samples() {
        let shorter = (0..bytes.len()).map(|len| bytes[..len].to_vec());
        assert_all_refused(kind, shorter.chain([[&bytes[..], &[0]].concat()]));
    }
}

#[test]
fn every_flipped_byte_is_refused() {
    for (kind, bytes) in samples() {
        let flipped = |at: usize| {
            let mut copy = bytes.clone();
            copy[at] ^= 1 << (at % 8);
            copy
        };
        assert_all_refused(kind, (0..bytes.len()).map(flipped));
    }
}

/// What is in memory is many times what is in a file at worst, but never more than in proportion.
#[track_caller]
fn in_proportion<R>(file: &[u8], read: impl FnOnce() -> R) -> R {
    let mut result = None;
    let peak = allocation_counter::measure(|| result = Some(read())).bytes_max;
    assert!(peak < 200_000 + 100 * file.len() as u64, "{peak} bytes for {}", file.len());
    result.unwrap()
}

#[test]
fn an_inflated_count_anywhere_allocates_nothing_out_of_proportion() {
    let (mut source, mut world) = (Store::new(), World::new());
    for store in [&mut source, world.store_mut()] {
        store.spawn(());
        store.spawn((Score(1), Alert, friends([Entity::NULL]), look(1.0)));
    }
    for (kind, bytes) in [(FileKind::Scene, bake(&source)), (FileKind::Save, world.save().unwrap())]
    {
        let (honest, mut refused) = (Forgery::of(&bytes), 0);
        assert_eq!(honest.seal(), bytes);
        for (part, content) in honest.parts.iter().enumerate() {
            for at in 0..content.len().saturating_sub(3) {
                let mut forged = honest.clone();
                forged.parts[part][at..at + 4].copy_from_slice(&0x7fff_fff0_u32.to_le_bytes());
                let forged = forged.seal();
                let loaded = in_proportion(&forged, || load(&mut World::new(), kind, &forged));
                refused += usize::from(loaded.is_err());
            }
        }
        assert!(refused > bytes.len() / 3, "{refused} of {}", bytes.len());
    }
}

#[test]
fn a_save_that_contradicts_itself_is_refused_with_the_reason() {
    let mut world = World::new();
    let entities = world.spawn_batch([7, 8, 9].map(Score));
    let aged = [1, 2].map(|at| world.store_mut().age_for_test(entities[at], 5));
    let [first, second] = aged.map(|entity| entity.to_bits().to_le_bytes());
    let honest = Forgery::of(&world.save().unwrap());
    let mut from_the_future = honest.clone();
    from_the_future.parts[0].last_chunk_mut::<8>().unwrap().fill(9);
    let cases = [
        (honest.clone().replacing(0, &second, &first), "is listed twice"),
        (honest.clone().replacing(0, &second, &[9, 0, 0, 0, 1, 0, 0, 0]), "9v1 is not a handle"),
        (honest.clone().replacing(0, &second, &[2, 0, 0, 0, 0, 0, 0, 0]), "2v0 is not a handle"),
        (from_the_future, "stamp lies in the future"),
    ];
    for (forged, reason) in cases {
        assert_refused(world.load_save(&forged.seal()), SceneErrorKind::Damaged, reason);
        assert_all_refused(FileKind::Save, [forged.seal()].into_iter());
    }
}

#[test]
fn bytes_become_a_boolean_only_after_a_check() {
    let mut source = Store::new();
    source.spawn(Padded { alive: true, weight: 0.0 });
    let honest = Forgery::of(&bake(&source));
    let mut forged = honest.clone();
    forged.parts[0].last_chunk_mut::<9>().unwrap()[0] = 2;
    for mut target in [Store::new(), source] {
        let reason = "in `Padded`: field `alive`: a boolean is 0 or 1, not 2";
        assert_refused(add_to(&mut target, &forged.seal()), SceneErrorKind::Damaged, reason);
    }
}

#[test]
fn a_deeply_nested_schema_and_a_later_version_are_refused() {
    let mut source = Store::new();
    source.spawn(Alert);
    let honest = Forgery::of(&bake(&source));
    let listed = |shape: &[u8]| [&(shape.len() as u32).to_le_bytes(), shape].concat();
    let deep = honest.clone().replacing(1, &listed(&[35, 0, 0, 0, 0]), &listed(&[33; 1_000_000]));
    assert_refused(add_to(&mut source, &deep.seal()), SceneErrorKind::Damaged, "64 levels deep");

    let mut later = honest;
    later.start[8] = 3;
    assert_refused(add_to(&mut source, &later.seal()), SceneErrorKind::Version, "version 3");
}

#[test]
fn errors_from_disk_name_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut world) = (folder.path().join("level.dws"), World::new());
    let [missing, not_plain] =
        [io::ErrorKind::NotFound, io::ErrorKind::InvalidInput].map(SceneErrorKind::Io);
    assert_refused(world.load_scene_now(&path), missing, "level.dws: cannot open");
    assert_refused(world.load_save_file(folder.path()), not_plain, "not a plain file");
    fs::write(&path, &sample_scene()[..100]).unwrap();
    let cut = "level.dws: the file is damaged: it has 100 bytes";
    assert_refused(world.load_scene_now(&path), SceneErrorKind::Damaged, cut);
    assert_refused(DwsFile::open(&path), SceneErrorKind::Damaged, cut);
}

fn mutate(bytes: &mut Vec<u8>, random: &mut Pcg32) {
    const NUMBERS: [u32; 8] = [0, 1, 2, 128, 16_385, 1 << 24, u32::MAX >> 1, u32::MAX];
    let mut below = |bound: usize| random.next_u32() as usize % bound.max(1);
    let (at, from) = (below(bytes.len()), below(bytes.len()));
    let end = |start: usize, len: usize| bytes.len().min(start + len);
    let (replaced, new) = match below(7) {
        0 => (1, vec![below(256) as u8]),
        1 => (1, vec![below(40) as u8]),
        2 => (1, vec![bytes.get(at).unwrap_or(&0).wrapping_add([1, 255][below(2)])]),
        3 => (4, NUMBERS[below(8)].to_le_bytes().to_vec()),
        4 => (8, bytes[from..end(from, 8)].to_vec()),
        5 => (0, bytes[from..end(from, below(40))].to_vec()),
        _ => (below(20), Vec::new()),
    };
    bytes.splice(at..end(at, replaced), new);
}

/// Gives whether the file was accepted. If so, the world has to work.
fn try_forgery(kind: FileKind, bytes: &[u8], knows_types: bool) -> bool {
    let mut world = if knows_types { game::fresh() } else { World::new() };
    if knows_types {
        register_all(world.store_mut());
    }
    world.spawn(());
    let before = world.hash();
    if in_proportion(bytes, || load(&mut world, kind, bytes)).is_err() {
        assert_eq!(world.hash(), before);
        return false;
    }
    world.check_invariants().unwrap();
    let (mut again, hash) = (World::new(), world.hash());
    again.load_save(&world.save().unwrap()).unwrap();
    assert_eq!(again.hash(), hash);
    register_all(again.store_mut());
    dotwork_transform::install(&mut again);
    // Restored commands and loads may fail, which is an error and nothing worse.
    (0..5).for_each(|_| drop(again.update(0.02)));
    again.scenes().into_iter().for_each(|scene| _ = again.unload_scene(scene));
    again.check_invariants().unwrap();
    true
}

/// Set `DOTWORK_FUZZ_CASES` for a long run.
#[test]
fn random_damage_behind_valid_checksums_never_panics_or_overallocates() {
    let cases = env::var("DOTWORK_FUZZ_CASES").map_or(1500, |cases| cases.parse().unwrap());
    let samples = [samples(), crate::hierarchy::samples()].concat();
    let mut accepted = 0;
    for seed in 0..cases {
        let mut random = Pcg32::seed_from_u64(seed);
        let (kind, bytes) = &samples[seed as usize % samples.len()];
        let mut forged = Forgery::of(bytes);
        for _ in 0..1 + random.next_u32() % 3 {
            // Half go to the first part, which has the entities.
            let part = random.next_u32() as usize % (2 * forged.parts.len());
            let part = part.saturating_sub(forged.parts.len());
            forged.edit(part, &mut |part| mutate(part, &mut random));
        }
        let (bytes, knows_types) = (forged.seal(), random.next_u32() % 2 == 0);
        let outcome = std::panic::catch_unwind(|| try_forgery(*kind, &bytes, knows_types));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed} failed")));
    }
    assert!((cases / 20..cases / 2).contains(&accepted), "{accepted} of {cases} were accepted");
}
