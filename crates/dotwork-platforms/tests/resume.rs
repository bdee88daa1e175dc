//! The program itself, on this platform. `.ci/platforms` runs it on the others.

use std::process::{Command, Output};

fn scenarios(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_scenarios")).args(arguments).output().unwrap()
}

#[test]
fn resuming_prints_the_second_half_again_and_a_missing_save_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().to_str().unwrap();
    assert!(!scenarios(&["resume", folder, "pointers"]).status.success());

    let [played, resumed] = ["play", "resume"]
        .map(|mode| String::from_utf8(scenarios(&[mode, folder, "pointers"]).stdout).unwrap());
    let (first, second) = played.split_once('\n').unwrap();
    assert!(first.starts_with("pointers first 2 ") && second.starts_with("pointers second 4 "));
    assert_eq!(resumed, second);
}
