use dotwork_authoring::{Edit, Loader, MemoryFiles};
use dotwork_bake::{Bakery, LiveScene};
use dotwork_behaviour::{Behaviours, Handle};
use dotwork_ecs::World;
use dotwork_graphics::RenderMesh;
use dotwork_hex::{HexRenderer, MapRecipe, Terrain, TerrainStats};
use glam::ivec2;

use crate::terrain::{meshes, run};

fn bakery(scene: &str) -> Bakery {
    let mut bakery = Bakery::new(Loader::new(MemoryFiles::new().with("map.toml", scene)));
    dotwork_hex::add_bakers(&mut bakery).unwrap();
    bakery
}

fn play(scene: &str) -> (World, LiveScene) {
    let (mut world, mut live) =
        (World::new(), LiveScene::open(&bakery(scene), "map.toml").unwrap());
    dotwork_transform::install(&mut world);
    dotwork_hex::install(&mut world);
    live.load(&mut world).unwrap();
    (world, live)
}

#[test]
fn a_map_bakes_with_the_defaults_and_a_seed_of_either_kind() {
    for seed in ["42", "'42'"] {
        let (world, _) = play(&format!("[[object]]\nname = 'Map'\nHexMap = {{ seed = {seed} }}"));
        let expected = Terrain::new(MapRecipe::new("42", MapRecipe::default().size));
        assert_eq!(world.singleton::<Terrain>().unwrap(), &expected);
    }
}

#[test]
fn a_baked_focus_limits_what_loads() {
    let (mut world, _) = play(
        "[[object]]\nname = 'Map'\nposition = [500, 0, 0]\nHexMap = {}\n\
         [[object]]\nname = 'Eye'\nposition = [512, 30, 12]\nHexFocus = { radius = 3 }",
    );
    run(&mut world, 2);
    assert_eq!(meshes(&mut world).into_keys().collect::<Vec<_>>(), [[0, 0]]);
}

#[test]
fn a_live_edit_remeshes_and_keeps_the_games_own_edits() {
    let (mut world, mut live) = play("[[object]]\nname = 'Map'\nHexMap = { size = [16, 16] }");
    world.singleton_mut::<Terrain>().unwrap().set_height(ivec2(3, 3), 5).unwrap();
    run(&mut world, 1);
    let map = live.source().document().scene().objects()[0].components()[0].id();
    live.source_mut().apply(Edit::set_field(map, "height", 2.0)).unwrap();
    live.patch(&mut world).unwrap();
    run(&mut world, 1);
    assert_eq!(meshes(&mut world)[&[0, 0]].bounds().max().y, 10.0);
    assert_eq!(TerrainStats::of(&mut world).meshes, 1);
}

#[test]
fn a_tile_bakes_to_its_mesh_or_to_an_error_at_its_place() {
    let (world, _) = play("[[object]]\nname = 'Tile'\nHexRenderer = { inner_radius = 0.5 }");
    assert_eq!(world.singleton::<RenderMesh>().unwrap().0.triangle_count(), 48);
    let bakery = bakery("[[object]]\nname = 'Tile'\nHexRenderer = { inner_radius = 2 }");
    let error = bakery.bake("map.toml").unwrap_err().to_string();
    assert!(error.contains("map.toml:3") && error.contains("`inner_radius` is 2"), "{error}");
}

#[test]
fn the_behaviour_redraws_on_enable_and_on_validate() {
    let scene = "mode = 'objects'\n[[object]]\nname = 'Tile'\nHexRenderer = { height = 0 }";
    let mut world = World::new();
    Behaviours::new().add::<HexRenderer>().start(&mut world, &bakery(scene), "map.toml").unwrap();
    let tile = Handle::<HexRenderer>::find(&world).unwrap().untyped(&world).unwrap();
    let triangles = |world: &World| Some(world.singleton::<RenderMesh>().ok()?.0.triangle_count());
    assert_eq!(triangles(&world), Some(4));

    tile.set_field(&mut world, "height", 1.0).unwrap();
    assert_eq!(triangles(&world), Some(20));
    tile.set_enabled(&mut world, false);
    tile.set_field(&mut world, "inner_radius", 0.5).unwrap();
    assert_eq!(triangles(&world), None);
    tile.set_enabled(&mut world, true);
    assert_eq!(triangles(&world), Some(48));

    tile.set_field(&mut world, "inner_radius", 3.0).unwrap();
    assert!(world.update(0.02).unwrap_err().to_string().contains("`inner_radius` is 3"));
    assert_eq!(triangles(&world), Some(48));
}
