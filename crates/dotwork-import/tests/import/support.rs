//! What the tests of every format share.

use std::path::PathBuf;

use dotwork_authoring::Loader;
use dotwork_bake::Bakery;

/// A bakery with the components that the importers write.
pub fn bakery(loader: Loader) -> Bakery {
    let mut bakery = Bakery::new(loader);
    dotwork_graphics::add_bakers(&mut bakery).unwrap();
    #[cfg(feature = "models")]
    dotwork_animation::add_bakers(&mut bakery).unwrap();
    bakery
}

/// Converts `file` to scene text, and checks that both bake to the same bytes.
pub fn check_text_bakes_the_same(bakery: &Bakery, file: &std::path::Path) {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("imported.scene.toml");
    let text = dotwork_import::to_scene_text(bakery.loader(), &file.into(), &(&output).into());
    std::fs::write(&output, text.unwrap().text).unwrap();
    let bake = |path| bakery.bake(path).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    assert!(bake(file).bytes() == bake(&output).bytes(), "{file:?}");
}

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
