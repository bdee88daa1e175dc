use std::sync::{Arc, Mutex};

use dotwork_authoring::SourceErrorKind;
use dotwork_bake::*;
use dotwork_ecs::{Buffer, Disabled, Linked, LinkedGroup, Prefab};
use dotwork_scene::Name;
use dotwork_transform::Parent;

use crate::support::*;

#[test]
fn only_requested_objects_get_entities() {
    let baked = bake(&[
        "name = 'A', Spinner = { speed = 2, target = 'B' }",
        "name = 'B'",
        "name = 'Noted', Note.text = 'no baker'",
        "name = 'Off', Spinner.enabled = false",
    ])
    .unwrap();
    assert_eq!(types(&baked, "A").unwrap(), ["LocalTransform", "LocalToWorld", "Spin"]);
    assert_eq!(types(&baked, "B"), Some(vec![]));
    assert_eq!((types(&baked, "Noted"), types(&baked, "Off")), (None, None));
    let world = loaded(&baked);
    assert_eq!(
        get::<Spin>(&world, "A"),
        Spin { speed: 2.0, angle: 0.0, target: named(&world, "B") }
    );
}

#[test]
fn inactive_objects_and_their_additional_entities_are_disabled() {
    let objects = ["name = 'Off', active = false", "name = 'A', parent = 'Off', Planet.moons = 2"];
    let world = loaded(&bake(&objects).unwrap());
    let moons = get::<Buffer<Moon>>(&world, "A");
    assert_eq!(world.get::<Orbit>(moons[1].0).unwrap(), &Orbit(3));
    assert_eq!(all_with::<Disabled>(&world).len(), 3);
}

#[test]
fn a_prefab_is_baked_once_with_a_linked_group() {
    let world = loaded(
        &bake(&[
            "name = 'A', Spawner.prefab = 'top.toml'",
            "name = 'B', Spawner.prefab = './top.toml'",
            "name = 'Placed', prefab = 'top.toml'",
        ])
        .unwrap(),
    );
    let Spawns(root) = get(&world, "A");
    assert_eq!(get::<Spawns>(&world, "B"), Spawns(root));
    let tip = world.get::<Spin>(root).unwrap().target;
    assert_eq!(world.get::<LinkedGroup>(root).unwrap()[..], [Linked(root), Linked(tip)]);
    assert_eq!(world.get::<Parent>(tip).unwrap().entity(), root);
    assert_eq!((all_with::<Prefab>(&world).len(), all_with::<Name>(&world).len()), (2, 4));
    assert_eq!(get::<Spin>(&world, "Placed").target, named(&world, "Tip"));
}

#[test]
fn a_prefab_may_ask_for_itself_and_its_root_is_dynamic() {
    let text = scene(&["name = 'A', Spawner.prefab = 'self.toml'"]);
    let files = files(&[]).with(FILE, text.clone()).with("self.toml", text);
    let world = loaded(&bakery(&files).bake(FILE).unwrap());
    let Spawns(root) = get(&world, "A");
    assert_eq!(world.get::<Spawns>(root).unwrap(), &Spawns(root));
    assert_eq!(all_with::<dotwork_transform::LocalTransform>(&world), [root]);
}

#[test]
fn adding_a_type_twice_names_both_bakers() {
    let mut bakery = bakery(&files(&["name = 'A', Spinner = {}, Note = {}"]));
    let spin_too = |_: &Note, baker: &mut Baker| {
        let entity = baker.entity(TransformUsage::NONE);
        baker.add(entity, Spin { speed: 0.0, angle: 0.0, target: entity })
    };
    let error = bakery.add_baker("spin_too", spin_too).unwrap().bake(FILE).unwrap_err();
    let cause =
        "`Spin` is added to an entity of `A` by both the baker `spin_too` and the baker `Spinner`";
    assert_eq!((error.kind(), error.cause()), (SourceErrorKind::Duplicate, cause));
}

#[test]
fn several_bakers_share_a_type_and_write_only_their_own_entities() {
    let mut bakery = bakery(&files(&["name = 'A', Spinner.target = 'B'", "name = 'B'"]));
    let mark_self = |_: &Spinner, baker: &mut Baker| {
        let entity = baker.entity(TransformUsage::NONE);
        baker.warn("marked");
        baker.add(entity, Spawns(entity))
    };
    let baked = bakery.add_baker("mark", mark_self).unwrap().bake(FILE).unwrap();
    assert_eq!(types(&baked, "A").unwrap()[2..], ["Spawns", "Spin"]);
    assert_eq!(baked.warnings()[0].to_string(), "scene.toml:2:15: marked");

    let mark_other = |spinner: &Spinner, baker: &mut Baker| {
        let other = baker.entity_of(spinner.target, TransformUsage::NONE);
        baker.add(other, Spawns(other))
    };
    let error = bakery.add_baker("mark", mark_other).unwrap().bake(FILE).unwrap_err();
    assert!(error.cause().contains("not its own"), "{error}");
}

#[test]
fn a_bakers_error_gets_the_place_of_its_component() {
    let error = bake(&["name = 'A'", "name = 'B', Spinner = { speed = -1 }"]).unwrap_err();
    let expected =
        "scene.toml:3:25: cannot bake `Spinner` of `B`: it turns backwards; raise `speed`";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn equal_blobs_are_stored_once() {
    let objects = ["name = 'A', Sign.text = 'a.txt#1'", "name = 'B', Sign.text = 'b.txt'"];
    let files = files(&objects).with("a.txt", "first\nneedle").with("b.txt", "needle");
    let baked = bakery(&files).bake(FILE).unwrap();
    assert_eq!(baked.bytes().windows(6).filter(|it| it == b"needle").count(), 1);
    assert_eq!(*get::<Words>(&loaded(&baked), "A").0, "needle");
}

#[test]
fn the_bytes_follow_from_the_source_alone() {
    let files = files(&[
        "name = 'A', Planet.moons = 3, Sign.text = 'words.txt', Surveyor = {}",
        "name = 'B', Spawner.prefab = 'top.toml', subscene = 'top.toml'",
    ]);
    let first = bakery(&files).bake(FILE).unwrap();
    let mut other = Bakery::new(loader(files));
    other.temporary::<dotwork_ecs::Destroyed>();
    other.add::<Sign>().unwrap().add::<Planet>().unwrap().add::<Surveyor>().unwrap();
    other.add::<Spawner>().unwrap().add::<Uses>().unwrap().add::<Spinner>().unwrap();
    let on_another_thread = std::thread::spawn(move || other.bake(FILE).unwrap().into_bytes());
    assert_eq!(on_another_thread.join().unwrap(), first.bytes());
}

#[test]
fn progress_is_reported_step_by_step() {
    let (mut bakery, seen) =
        (bakery(&files(&["Spinner = {}"; 1500])), Arc::new(Mutex::new(Vec::new())));
    let record = seen.clone();
    bakery.on_progress(move |it| record.lock().unwrap().push((it.step, it.done, it.total)));
    bakery.bake(FILE).unwrap();
    let expected = [
        (Step::Loading, 0, 0),
        (Step::Baking, 1024, 1500),
        (Step::Baking, 1500, 1500),
        (Step::Assembling, 1024, 1500),
        (Step::Assembling, 1500, 1500),
        (Step::Writing, 0, 0),
    ];
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[cfg(feature = "discover")]
#[test]
fn bakers_are_discovered() {
    let files = files(&["name = 'A', Spinner = {}, Note = {}, Planet.moons = 1"]);
    let found = Bakery::new(loader(files.clone())).discover().unwrap().bake(FILE).unwrap();
    assert_eq!(found.bytes(), bakery(&files).bake(FILE).unwrap().bytes());
}
