//! What the tests of every format share.

use std::path::PathBuf;

/// A folder of the collection of other people's files that `DOTWORK_CORPUS` names.
pub fn corpus(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("DOTWORK_CORPUS").expect("set DOTWORK_CORPUS")).join(folder)
}

/// How many damaged files a fuzz test tries. `DOTWORK_FUZZ_CASES` lengthens the run.
pub fn fuzz_cases() -> u64 {
    std::env::var("DOTWORK_FUZZ_CASES").map_or(400, |cases| cases.parse().unwrap())
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
