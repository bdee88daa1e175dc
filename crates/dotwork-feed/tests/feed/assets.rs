//! Meshes and textures.

use dotwork_feed::{AssetChange, Feed, Parts};
use dotwork_graphics::PrimitiveShape;

use crate::support::*;

#[test]
fn a_mesh_arrives_with_its_first_user_and_goes_with_its_last() {
    let (mut world, mut feed) = (world(), Feed::new());
    let first = spawn_drawn(&mut world, PrimitiveShape::Cube);
    let &[AssetChange::Arrived(id)] = feed.read(&world).assets() else { panic!() };

    let second = spawn_drawn(&mut world, PrimitiveShape::Cube);
    world.add(second, Team).unwrap();
    world.destroy(first);
    let changes = feed.read(&world);
    assert_eq!(changes.assets(), []);
    assert_eq!(changes.node(second).unwrap().mesh().unwrap().0, id);

    world.set_entity_enabled(second, false).unwrap();
    assert_eq!(feed.read(&world).assets(), [AssetChange::Gone(id)]);
    assert_eq!(feed.asset(id), None);
    world.set_entity_enabled(second, true).unwrap();
    assert!(matches!(feed.read(&world).assets(), &[AssetChange::Arrived(new)] if new != id));
}

#[test]
fn a_texture_that_is_replaced_by_one_of_its_name_keeps_its_id() {
    let (mut world, mut feed) = (world(), Feed::new());
    let entity = world.spawn(at(0.0));
    world.set_shared(entity, textured("bark.png", 1)).unwrap();
    let &[AssetChange::Arrived(id)] = feed.read(&world).assets() else { panic!() };

    world.set_shared(entity, textured("bark.png", 2)).unwrap();
    let changes = feed.read(&world);
    assert_eq!(changes.assets(), [AssetChange::Changed(id)]);
    assert_eq!(changes.changed(), [(entity, Parts::SURFACES)]);

    world.set_shared(entity, textured("moss.png", 2)).unwrap();
    let changes = feed.read(&world).assets();
    assert!(matches!(changes, &[AssetChange::Arrived(_), AssetChange::Gone(old)] if old == id));
}

#[cfg(feature = "scene")]
#[test]
fn a_mesh_that_is_baked_again_keeps_its_id() {
    use dotwork_feed::RenderAsset;
    use dotwork_scene::{Assets, NamedBlob, SceneWriter, Scenes};

    let harbour = |shape: PrimitiveShape| {
        let mut baking = world();
        spawn_drawn(&mut baking, shape);
        let hull = NamedBlob::new("ship.glb#mesh/Hull", &mesh(shape).0);
        SceneWriter::new(baking.store()).assets([hull]).write().unwrap().bytes
    };
    let (mut world, mut feed) = (world(), Feed::new());
    world.provide_scene("harbour", harbour(PrimitiveShape::Cube));
    world.load_scene_now("harbour").unwrap();
    let &[AssetChange::Arrived(id)] = feed.read(&world).assets() else { panic!() };

    world.provide_scene("harbour", harbour(PrimitiveShape::Quad));
    world.reload_assets("harbour").unwrap();
    let changes = feed.read(&world);
    assert_eq!(changes.assets(), [AssetChange::Changed(id)]);
    assert_eq!(changes.asset(id), Some(&RenderAsset::Mesh(mesh(PrimitiveShape::Quad).0)));
    assert_eq!(changes.asset_name(id), Some("ship.glb#mesh/Hull"));
    assert!(matches!(changes.changed(), [(_, Parts::MESH)]));
}
