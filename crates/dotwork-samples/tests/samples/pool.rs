use dotwork::prelude::*;

use crate::support::*;

fn tap(world: &mut World, key: Key) -> [Option<f64>; 2] {
    world.resource_mut::<Input>().press(key);
    world.resource_mut::<Input>().release(key);
    run(world, 2);
    ["created", "lent"].map(|name| figure(world, name))
}

#[test]
fn space_lends_a_batch_and_d_returns_them_all() {
    let mut world = sample("pool", Some(4), 0);
    let figures =
        [Key::X, Key::Space, Key::Space, Key::D, Key::Space].map(|key| tap(&mut world, key));
    assert_eq!(
        figures,
        [[4.0, 0.0], [4.0, 4.0], [8.0, 8.0], [8.0, 0.0], [8.0, 4.0]].map(|it| it.map(Some))
    );
    let drawn = world.query_filtered::<&LocalToWorld, With<dotwork::graphics::RenderMesh>>();
    let places: Vec<Vec3> = drawn.iter().map(LocalToWorld::position).collect();
    assert!(places.len() == 4 && places.windows(2).all(|pair| pair[0] != pair[1]), "{places:?}");
}
