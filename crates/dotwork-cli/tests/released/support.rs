use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use dotwork::prelude::*;

use crate::game::{FIXTURES, Fixture};
use crate::record;

/// How long the release played each save for its `later` record.
pub const LATER: usize = 30;

pub fn path(file: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../released/0.1.0/fixtures", file].iter().collect()
}

pub fn lines(file: &str) -> Vec<String> {
    fs::read_to_string(path(file)).unwrap().lines().map(str::to_owned).collect()
}

pub fn fixture(name: &str) -> &'static Fixture {
    FIXTURES.iter().find(|fixture| fixture.name == name).unwrap()
}

/// Physics may take other steps than the release did, so its results are not compared bit for bit.
pub fn without_physics() -> impl Iterator<Item = &'static Fixture> {
    FIXTURES.iter().filter(|fixture| !matches!(fixture.name, "physics" | "contacts"))
}

/// The scene as the release baked it.
pub fn released_scene(fixture: &Fixture) -> Option<Vec<u8>> {
    fixture.is_baked.then(|| fs::read(path(&format!("{}.scene.dws", fixture.name))).unwrap())
}

/// A world with the release's save loaded.
pub fn open_save(fixture: &Fixture) -> World {
    let mut world = fixture.empty_world(released_scene(fixture));
    world.load_save_file(path(&format!("{}.save.dws", fixture.name))).unwrap();
    world
}

/// Whether two lines give an animation the same progress, but for the last bit. A frame in which a fade
/// ends is now played in two parts, so that a transition can start at that moment.
fn is_same_progress(released: &str, now: &str) -> bool {
    let cycles = |line: &str| line.split_once(".cycles = ")?.1.parse::<f64>().ok();
    cycles(released).zip(cycles(now)).is_some_and(|(a, b)| a.to_bits().abs_diff(b.to_bits()) <= 1)
}

/// Checks that `world` has every value of one of the release's records. It may have new fields.
#[track_caller]
pub fn assert_agrees(world: &World, fixture: &Fixture, moment: &str) {
    let file = format!("{}.{moment}.txt", fixture.name);
    let found: BTreeSet<String> = record::state(world).into_iter().collect();
    let differences: Vec<String> = (lines(&file).iter().filter(|line| !found.contains(*line)))
        .filter_map(|line| {
            let field = format!("{} =", line.split(" =").next().unwrap());
            let now = found.iter().find(|other| other.starts_with(&field));
            let now = now.map_or("nothing", String::as_str);
            (!is_same_progress(line, now)).then(|| format!("released: {line}\n     now: {now}"))
        })
        .collect();
    assert!(differences.is_empty(), "{file} differs:\n{}", differences.join("\n"));
}
