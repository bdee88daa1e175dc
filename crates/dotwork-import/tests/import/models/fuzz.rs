//! Seeded damage to model files, which must load or be refused but never panic.

use dotwork_animation::{Avatar, Model};
use dotwork_authoring::AssetRef;
use dotwork_graphics::Mesh;
use rand_core::Rng;
use rand_pcg::Pcg32;

use super::support::*;
use crate::support::fuzz_cases;

const NUMBERS: [&str; 10] = ["0", "1", "2", "3", "7", "-1", "5121", "1e38", "1e-45", "4294967295"];
const FRAGMENTS: [&str; 8] = ["{", "}", "\n", "JOINT a {", "End", "é", "null", "CHANNELS 0"];

pub fn mutate(text: &str, random: &mut Pcg32) -> String {
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    let mut words: Vec<&str> = text.split_inclusive([' ', '\n', ',']).collect();
    let is_number = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
    let mut replaced = Vec::new();
    for _ in 0..=below(3) {
        let (at, other) = (below(words.len()), below(words.len()));
        match below(10) {
            0 => words.swap(at, other),
            1 => words[at] = FRAGMENTS[below(FRAGMENTS.len())],
            // A changed number keeps the syntax whole, so it reaches the later stages.
            _ => replaced.extend(words[at..].iter().position(is_number).map(|it| at + it)),
        }
    }
    let rewrite = |(at, word): (usize, &str)| match word.chars().last() {
        Some(end) if replaced.contains(&at) => format!("{}{end}", NUMBERS[below(NUMBERS.len())]),
        _ => word.to_owned(),
    };
    words.into_iter().enumerate().map(rewrite).collect()
}

/// Whether the file loads. If it does, all of it is used.
fn exercise(name: &str, content: Vec<u8>) -> bool {
    let loader = holding(name, content);
    let context = &mut loader.context();
    let model = match Model::load(&name.into(), context) {
        Ok(model) => model,
        Err(error) => {
            assert!(error.location().file.is_some(), "{error}");
            return false;
        }
    };
    loader.load(name).unwrap();
    let mut pose = model.skeleton.rest_pose();
    model.clips.iter().for_each(|clip| clip.sample(0.3, &mut pose));
    for part in &model.parts {
        context.asset::<Mesh>(&part.mesh).unwrap();
    }
    assert!(context.asset::<Mesh>(&AssetRef::new(name).with_part("mesh/99")).is_err());
    assert!(Avatar::load(&name.into(), context).is_err(), "a limb is not a whole humanoid");
    true
}

#[test]
fn damaged_files_load_or_are_refused() {
    let (cases, text, binary) = (fuzz_cases(), arm().embedded(), arm().binary());
    let mut loaded = [0; 3];
    for case in 0..cases {
        let random = &mut Pcg32::new(case, 11);
        let mut flipped = binary.clone();
        // The header and the buffer are at the two ends.
        let at = (binary.len() + 24 - random.next_u32() as usize % 400) % binary.len();
        flipped[at] = [0, 0x7f, 0xff, 0x80][random.next_u32() as usize % 4];
        loaded[0] += u64::from(exercise("a.bvh", mutate(LEG, random).into()));
        loaded[1] += u64::from(exercise("a.gltf", mutate(&text, random).into()));
        loaded[2] += u64::from(exercise("a.glb", flipped));
    }
    assert!(loaded.iter().all(|count| (cases / 10..cases).contains(count)), "{loaded:?}");
}

#[cfg(feature = "textures")]
#[test]
fn damaged_materials_and_pictures_bake_or_are_refused() {
    use image::ImageFormat::{Jpeg, Png, Tga};

    let (text, mut baked) = (super::materials::textured().embedded(), 0);
    let pictures = [Png, Jpeg, Tga].map(crate::support::picture);
    for case in 0..fuzz_cases() {
        let random = &mut Pcg32::new(case, 17);
        let bakery = crate::support::bakery(holding("a.gltf", mutate(&text, random)));
        baked += u64::from(bakery.bake("a.gltf").is_ok());
        for mut bytes in pictures.clone() {
            let at = random.next_u32() as usize % bytes.len();
            bytes[at] = random.next_u32() as u8;
            let Ok(texture) = dotwork_graphics::Texture::from_file("a.tga", bytes) else {
                continue;
            };
            let size = (texture.width() * texture.height() * 4) as usize;
            assert!(texture.pixels().map_or(true, |pixels| pixels.len() == size));
        }
    }
    assert!(baked > fuzz_cases() / 10, "{baked}");
}
