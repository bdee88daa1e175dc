//! What the tests of every format share.

use std::io;
use std::path::PathBuf;

use dotwork_authoring::{DirectoryEntry, DiskFiles, FilePath, Files, Loader};
use dotwork_bake::Bakery;

/// A bakery with the components that the importers write.
pub fn bakery(loader: Loader) -> Bakery {
    let mut bakery = Bakery::new(loader);
    dotwork_graphics::add_bakers(&mut bakery).unwrap();
    #[cfg(feature = "models")]
    dotwork_animation::add_bakers(&mut bakery).unwrap();
    bakery
}

/// A world into which `file` has been baked and loaded.
pub fn world_of(bakery: &Bakery, file: &str) -> dotwork_ecs::World {
    use dotwork_scene::Scenes;

    let mut world = dotwork_ecs::World::new();
    world.provide_scene("scene", bakery.bake(file).unwrap().into_bytes());
    world.load_scene_now("scene").unwrap();
    world
}

/// A red pixel above a blue one.
#[cfg(any(feature = "fbx", feature = "textures"))]
pub const PIXELS: [u8; 8] = [255, 0, 0, 255, 0, 0, 255, 255];

/// A file of those [`PIXELS`].
#[cfg(any(feature = "fbx", feature = "textures"))]
pub fn picture(format: image::ImageFormat) -> Vec<u8> {
    let pixels = image::RgbaImage::from_raw(1, 2, PIXELS.to_vec()).unwrap();
    let mut file = io::Cursor::new(Vec::new());
    image::DynamicImage::from(pixels).into_rgb8().write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// The disk, and one more file.
struct DiskAnd(FilePath, String);

impl Files for DiskAnd {
    fn read(&self, path: &FilePath, max_bytes: u64) -> io::Result<Vec<u8>> {
        if *path == self.0 { Ok(self.1.clone().into()) } else { DiskFiles.read(path, max_bytes) }
    }

    fn exists(&self, path: &FilePath) -> bool {
        *path == self.0 || DiskFiles.exists(path)
    }

    fn list(&self, directory: &FilePath) -> io::Result<Vec<DirectoryEntry>> {
        DiskFiles.list(directory)
    }
}

/// Converts `file` to scene text beside it, and checks that both bake to the same bytes.
pub fn check_text_bakes_the_same(bakery: &Bakery, file: &FilePath) {
    let output = file.sibling("imported.scene.toml");
    let text = dotwork_import::to_scene_text(bakery.loader(), file, &output).unwrap().text;
    let mut bakery = bakery.clone();
    bakery.set_files(DiskAnd(output.clone(), text));
    let bake = |path| bakery.bake(path).unwrap_or_else(|error| panic!("{file}: {error}"));
    assert!(bake(file).bytes() == bake(&output).bytes(), "{file}");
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
