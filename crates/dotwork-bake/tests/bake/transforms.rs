use dotwork_bake::Baked;
use dotwork_transform::{LocalToWorld, LocalTransform, Parent, PostTransformMatrix};
use glam::{Mat4, Vec3};

use crate::support::*;

/// A chain of objects `0`, `1` and so on with these flags, of which `-` asks for nothing.
fn chain(flags: &[&str], extra: &str) -> Vec<String> {
    let object = |(index, &flags): (usize, &&str)| {
        let parent = index.checked_sub(1).map_or(String::new(), |it| format!(", parent = '{it}'"));
        let uses = if flags == "-" { String::new() } else { format!(", Uses.flags = '{flags}'") };
        format!("name = '{index}'{parent}{uses}{extra}")
    };
    flags.iter().enumerate().map(object).collect()
}

fn initials(baked: &Baked, key: &str) -> String {
    let Some(types) = types(baked, key) else { return "-".to_owned() };
    let known = [
        ("LocalToWorld", 'W'),
        ("LocalTransform", 'L'),
        ("Parent", 'P'),
        ("PostTransformMatrix", 'S'),
    ];
    known.iter().filter(|(name, _)| types.iter().any(|it| it == name)).map(|it| it.1).collect()
}

fn baked_chain(flags: &[&str], extra: &str) -> Vec<String> {
    let objects = chain(flags, extra);
    let baked = bake(&objects.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    (0..flags.len()).map(|index| initials(&baked, &index.to_string())).collect()
}

#[test]
fn usage_flags_decide_the_components() {
    for (flags, alone, carried) in [
        ("-", "-", "-"),
        ("", "", ""),
        ("r", "W", "WLP"),
        ("d", "WL", "WLP"),
        ("w", "W", "W"),
        ("wd", "WL", "WL"),
        ("mdr", "", ""),
        ("dn", "WLS", "WLPS"),
    ] {
        assert_eq!(baked_chain(&["r", flags], "")[1], alone, "{flags} under a static parent");
        assert_eq!(baked_chain(&["d", flags], "")[1], carried, "{flags} under a dynamic one");
    }
}

#[test]
fn objects_between_an_entity_and_its_carrier_are_linked() {
    assert_eq!(
        baked_chain(&["-", "d", "-", "", "r", "-"], ""),
        ["-", "WL", "WLP", "WLP", "WLP", "-"]
    );
    assert_eq!(baked_chain(&["m", "-", "r"], ""), ["", "WLP", "WLP"]);
    assert_eq!(baked_chain(&["d", "-", "w", "r"], ""), ["WL", "-", "W", "W"]);
    assert_eq!(baked_chain(&["d", "-", "wd", "r"], ""), ["WL", "-", "WL", "WLP"]);
}

#[test]
fn a_scale_that_differs_in_size_or_sign_goes_in_a_matrix() {
    assert_eq!(baked_chain(&["d"], ", scale = -2"), ["WL"]);
    let world = loaded(&bake(&["name = 'A', scale = [2, -2, 2], Uses.flags = 'd'"]).unwrap());
    assert_eq!(get::<LocalTransform>(&world, "A").scale, 1.0);
    assert_eq!(
        get::<PostTransformMatrix>(&world, "A").0,
        Mat4::from_scale(Vec3::new(2.0, -2.0, 2.0))
    );
}

#[test]
fn baking_keeps_every_world_matrix() {
    for flags in [["-", "-", "d", "r"], ["d", "-", "wd", "d"], ["r", "dn", "-", "r"]] {
        for scale in ["1.5", "[1, 2, -0.5]", "[1, 0, 1]"] {
            let objects = chain(
                &flags,
                &format!(", position = [1, 2, 3], rotation = [10, 20, 30], scale = {scale}"),
            );
            let bakery = bakery(&files(&objects.iter().map(String::as_str).collect::<Vec<_>>()));
            let (scene, world) =
                (bakery.loader().load(FILE).unwrap(), loaded(&bakery.bake(FILE).unwrap()));
            for object in scene.objects() {
                let entity = named(&world, object.name());
                let Ok(local) = world.get::<LocalTransform>(entity) else { continue };
                let parent = world
                    .get::<Parent>(entity)
                    .map(|it| world.get::<LocalToWorld>(it.entity()).unwrap().0);
                let rest =
                    world.get::<PostTransformMatrix>(entity).map_or(Mat4::IDENTITY, |it| it.0);
                let composed = parent.unwrap_or(Mat4::IDENTITY) * local.to_matrix() * rest;
                assert!(
                    composed.abs_diff_eq(object.world_matrix(), 1e-4),
                    "{flags:?} {scale} {}",
                    object.name()
                );
                assert_eq!(world.get::<LocalToWorld>(entity).unwrap().0, object.world_matrix());
            }
        }
    }
}

#[test]
fn an_additional_entity_follows_an_object_that_is_carried() {
    let objects = [
        "name = 'Sun', Uses.flags = 'd'",
        "name = 'A', parent = 'Sun', Planet = { moons = 1, flags = 'r' }",
    ];
    let world = loaded(&bake(&objects).unwrap());
    let moon = all_with::<Orbit>(&world)[0];
    assert_eq!(world.get::<Parent>(moon).unwrap().entity(), named(&world, "A"));
    assert_eq!(world.get::<Parent>(named(&world, "A")).unwrap().entity(), named(&world, "Sun"));
}

#[test]
fn baked_children_move_with_their_parent() {
    let mut world = loaded(&bake(&["prefab = 'top.toml'"]).unwrap());
    world.get_mut::<LocalTransform>(named(&world, "Top")).unwrap().position.x = 4.0;
    world.update(0.0).unwrap();
    assert_eq!(get::<LocalToWorld>(&world, "Tip").position(), Vec3::new(4.0, 1.0, 0.0));
}

#[test]
fn baking_only_covers_descendants() {
    assert_eq!(baked_chain(&["d", "rb", "r"], ""), ["WL", "-", "-"]);
}
