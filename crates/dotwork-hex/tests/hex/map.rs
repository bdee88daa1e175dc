use dotwork_hex::{Cell, MapRecipe, Region};
use glam::{IVec2, ivec2, uvec2};

fn recipe(seed: &str, smoothing: u8) -> MapRecipe {
    let mut recipe = MapRecipe::new(seed, uvec2(37, 29));
    recipe.smoothing = smoothing;
    recipe
}

fn whole(recipe: &MapRecipe) -> Region {
    recipe.region(IVec2::MIN, IVec2::MAX).unwrap()
}

#[test]
fn each_pass_follows_the_majority_of_eight_neighbours_in_the_old_map() {
    let layers: [fn(Cell) -> u8; 2] = [|cell| cell.height, |cell| cell.biome];
    for passes in 0..4 {
        let (old, new) = (whole(&recipe("rule", passes)), whole(&recipe("rule", passes + 1)));
        for ((place, cell), layer) in old.iter().flat_map(|cell| layers.map(|layer| (cell, layer)))
        {
            let around =
                (0..9).filter(|&at| at != 4).map(|at| place + ivec2(at % 3 - 1, at / 3 - 1));
            let expected = match around.map(|at| old.get(at).map_or(1, layer)).sum::<u8>() {
                0..4 => 0,
                4 => layer(cell),
                _ => 1,
            };
            assert_eq!(layer(new.get(place).unwrap()), expected, "{place}, pass {passes}");
        }
    }
}

#[test]
fn cells_start_as_zero_by_the_percentages_but_border_heights_start_as_one() {
    let mut recipe = recipe("start", 0);
    (recipe.block_percent, recipe.biome_percent) = (100, 20);
    let map = whole(&recipe);
    for (place, cell) in map.iter() {
        let on_border = place.x == 0 || place.y == 0 || place.x == 36 || place.y == 28;
        assert_eq!(cell.height, u8::from(on_border));
    }
    let percent = map.iter().filter(|(_, cell)| cell.biome == 0).count() * 100 / (37 * 29);
    assert!((16..=24).contains(&percent), "{percent}");
}

#[test]
fn any_rectangle_comes_out_as_in_the_whole_map() {
    let recipe = recipe("parts", 5);
    let map = whole(&recipe);
    for (min, max, count) in
        [([-3, -3], [4, 9], 36), ([11, 7], [12, 8], 1), ([30, 20], [99, 99], 63)]
    {
        let part = recipe.region(min.into(), max.into()).unwrap();
        assert_eq!(part.iter().count(), count);
        assert!(part.iter().all(|(place, cell)| map.get(place) == Some(cell)));
    }
    assert_eq!(recipe.region(ivec2(5, 5), ivec2(2, 9)).unwrap().iter().count(), 0);
}

#[test]
fn a_text_seed_always_gives_the_same_map() {
    let row = |seed: &str| -> String {
        let row = recipe(seed, 2).region(ivec2(0, 14), ivec2(37, 15)).unwrap();
        row.iter().map(|(_, cell)| char::from(b'0' + cell.height * 2 + cell.biome)).collect()
    };
    assert_eq!(row("섬"), "3331100111002220111300002200000000033");
    assert_ne!(row("섬"), row("island"));
}

#[test]
fn settings_out_of_range_are_refused() {
    let error = |recipe: MapRecipe| recipe.region(IVec2::ZERO, IVec2::ONE).unwrap_err().to_string();
    assert_eq!(error(recipe("", 33)), "`smoothing` is 33; make it 0 to 32");
    assert!(error(MapRecipe::new("", uvec2(0, 4))).starts_with("`size` is 0;"));
    assert!(error(MapRecipe::new("", uvec2(4, u32::MAX))).starts_with("`size`"));
}
