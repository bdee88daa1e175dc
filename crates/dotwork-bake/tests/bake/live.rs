use dotwork_authoring::*;
use dotwork_transform::{LocalTransform, Parent};
use glam::{Quat, Vec3};

use crate::support::*;

const YARD: [&str; 4] = [
    "name = 'A', Spinner = { speed = 1, target = 'B' }",
    "name = 'B', Spinner.speed = 2",
    "name = 'C', Spinner.speed = 3",
    "name = 'Doomed', Spinner.speed = 4",
];

#[test]
fn source_edits_apply_and_runtime_state_survives() {
    let files = files(&YARD);
    let (mut live, mut world) = running(&bakery(&files));
    let [a, b, c, doomed] = ["A", "B", "C", "Doomed"].map(|name| named(&world, name));
    *world.get_mut::<Spin>(a).unwrap() = Spin { speed: 1.0, angle: 0.5, target: c };
    world.add(a, Spawns(b)).unwrap();
    world.destroy(c);

    files.insert(FILE, scene(&[&YARD[0].replace('1', "9"), YARD[1], &YARD[2].replace('3', "8")]));
    live.reload(&[FILE.into()]);
    let patch = live.patch(&mut world).unwrap();
    assert_eq!((patch.created, patch.changed, patch.destroyed), (0, 1, 1));
    assert_eq!(world.get::<Spin>(a).unwrap(), &Spin { speed: 9.0, angle: 0.5, target: c });
    assert_eq!(world.get::<Spawns>(a).unwrap(), &Spawns(b));
    assert_eq!((named(&world, "B"), world.get::<Spin>(doomed).is_ok()), (b, false));
    assert!(named(&world, "C").is_null());
    assert_eq!(live.entity_of(&FILE.into(), id("B")), Some(b));
    assert_eq!(live.object_of(b), Some((&FILE.into(), id("B"))));
    world.check_invariants().unwrap();
}

#[test]
fn a_rotation_is_patched_whole_and_a_position_by_axis() {
    let (mut live, mut world) = running(&bakery(&files(&YARD)));
    let transform = world.get_mut::<LocalTransform>(named(&world, "A")).unwrap();
    (transform.position.x, transform.rotation) = (5.0, Quat::from_rotation_y(1.0));
    let rotation = rotation_from_euler(Vec3::X * 90.0);
    live.source_mut()
        .apply(Edit::SetPose(id("A"), Pose { position: Vec3::Y, rotation, scale: Vec3::ONE }))
        .unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(
        get::<LocalTransform>(&world, "A"),
        LocalTransform::new(Vec3::new(5.0, 1.0, 0.0), rotation, 1.0)
    );
}

#[test]
fn a_bad_source_leaves_the_world_as_it_was_until_it_is_mended() {
    let files = files(&YARD);
    let (mut live, mut world) = running(&bakery(&files));
    let (hash, a) = (world.store().hash(), named(&world, "A"));
    let good = scene(&YARD).replace("speed = 1", "speed = 7");
    for bad in [
        "",
        &good[..good.len() / 2],
        &good.replace("speed = 3", "speed = -3"),
        &good.replace("Spinner.speed = 4", "Spinner = [{}, {}]"),
    ] {
        files.insert(FILE, bad);
        live.reload(&[FILE.into()]);
        assert!(live.patch(&mut world).unwrap_err().location().position.line > 0);
        assert_eq!(world.store().hash(), hash);
    }
    files.insert(FILE, good);
    live.reload(&[FILE.into()]);
    assert_eq!(live.patch(&mut world).unwrap().changed, 1);
    assert_eq!(world.get::<Spin>(a).unwrap().speed, 7.0);
}

#[test]
fn swapping_parent_and_child_keeps_the_hierarchy_whole() {
    let (mut live, mut world) =
        running(&bakery(&files(&[YARD[0], "name = 'B', parent = 'A', Spinner = {}"])));
    live.source_mut().apply(Edit::SetParent(id("B"), None)).unwrap();
    live.source_mut().apply(Edit::SetParent(id("A"), Some(id("B")))).unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(world.get::<Parent>(named(&world, "A")).unwrap().entity(), named(&world, "B"));
    assert_eq!(all_with::<Parent>(&world).len(), 1);
}

#[test]
fn a_live_scene_loads_like_a_baked_one() {
    let bakery =
        bakery(&files(&[YARD[1], "prefab = 'top.toml', subscene = 'top.toml', Planet.moons = 2"]));
    assert_eq!(
        running(&bakery).1.store().hash(),
        loaded(&bakery.bake(FILE).unwrap()).store().hash()
    );
}

#[test]
fn an_edit_that_reaches_outside_the_folder_is_warned_of_once() {
    let files = files(&YARD).with("../far.toml", scene(&["name = 'Far'"]));
    let (mut live, mut world) = running(&bakery(&files));
    let far = FilePath::new("../far.toml").relative_to(&FILE.into()).unwrap();
    for (name, count) in [("A", 1), ("B", 0)] {
        files.insert(FILE, scene(&[&format!("name = '{name}', prefab = '{far}'")]));
        live.reload(&[FILE.into()]);
        let warnings = live.patch(&mut world).unwrap().warnings;
        assert_eq!(warnings.iter().filter(|it| it.message.contains("far.toml")).count(), count);
    }
}
