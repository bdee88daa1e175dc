//! Sources that an editor writes while the game runs.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use dotwork::game::Session;

use crate::level::*;

/// The deadline only turns a hang into a failure.
fn patch_until(session: &mut Session, is_done: impl Fn(bool, &Session) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done(session.patch().is_ok(), session) {
        assert!(Instant::now() < deadline, "the change was not seen");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn half_of_a_file_is_not_applied_even_after_an_error() {
    let level = Level::new("baked");
    let (mut session, path) = (level.open("level.toml", true), level.path("level.toml"));
    let pond = named(session.world(), "Pond");
    let text = fs::read_to_string(&path)
        .unwrap()
        .replace("Windmill.partner = \"East\"", "Windmill.speed = 9");
    fs::write(&path, "[[object").unwrap();
    patch_until(&mut session, |is_ok, _| !is_ok);

    let (first, second) = text.split_at(text.find("[[object]]\nname = \"Pond\"").unwrap());
    let mut writer = File::create(&path).unwrap();
    writer.write_all(first.as_bytes()).unwrap();
    for _ in 0..5 {
        std::thread::sleep(Duration::from_millis(100));
        assert_eq!(session.patch().unwrap().destroyed, 0);
    }
    writer.write_all(second.as_bytes()).unwrap();
    drop(writer);
    patch_until(&mut session, |_, it| it.world().get::<Mill>(pond).unwrap().speed == 9.0);
}
