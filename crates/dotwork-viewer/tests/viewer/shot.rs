//! Takes a picture of a scene, and looks up its pixels by their places in the world.

use std::fs;

use dotwork::prelude::*;
use dotwork_viewer::{Picture, Viewer, ViewerOptions};

/// An orthographic camera on a background that no panel has, so that the view can be found.
const CAMERA: &str = r##"
[[object]]
name = "Eye"
position = [0, 0, -10]
Camera = { orthographic = true, orthographic_size = 4, background = "#ff00ff" }
"##;
const BACKGROUND: [u8; 3] = [255, 0, 255];

/// A screenshot, and where the world's origin and a metre are in it.
pub struct Shot {
    pub picture: Picture,
    origin: Vec2,
    metre: f32,
}

impl Shot {
    pub fn of(game: &Game, objects: &str) -> Self {
        Self::with_files(game, objects, &[])
    }

    /// The same, with other files beside the scene's.
    pub fn with_files(game: &Game, objects: &str, files: &[(&str, &[u8])]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        let file = folder.path().join("scene.toml");
        fs::write(&file, format!("{CAMERA}{objects}")).unwrap();
        let mut options = ViewerOptions::default();
        (options.size, options.frames, options.game_camera) = ([1000, 560], 1, true);
        let picture =
            Viewer::open(game, file.to_str().unwrap(), options).unwrap().screenshot().unwrap();

        let place = |index: usize| Vec2::new((index % 1000) as f32, (index / 1000) as f32);
        let first = place(picture.pixels.iter().position(|&pixel| pixel == BACKGROUND).unwrap());
        let last = place(picture.pixels.iter().rposition(|&pixel| pixel == BACKGROUND).unwrap());
        Self { picture, origin: (first + last) / 2.0, metre: (last.y - first.y) / 8.0 }
    }

    pub fn at(&self, x: f32, y: f32) -> [u8; 3] {
        let pixel = self.origin + Vec2::new(x, -y) * self.metre;
        self.picture.pixels[pixel.y as usize * 1000 + pixel.x as usize]
    }

    /// Which one channel is lit at a place.
    pub fn hue(&self, x: f32, y: f32) -> &'static str {
        match self.at(x, y) {
            BACKGROUND => "background",
            [80..=255, ..50, ..50] => "red",
            [..50, 80..=255, ..50] => "green",
            [..50, ..50, 80..=255] => "blue",
            _ => "mixed",
        }
    }
}

pub fn object(position: [f32; 3], more: &str, renderer: &str) -> String {
    format!(
        "[[object]]\nname = '{position:?}'\nposition = {position:?}\n{more}\nMeshRenderer = {{ {renderer} }}\n"
    )
}

/// A PNG file of these pixels, row by row from the top.
pub fn png(width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, pixels.len() as u32 / width);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(pixels.as_flattened()).unwrap();
    bytes
}
