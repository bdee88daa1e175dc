use dotwork::authoring::MemoryFiles;
use dotwork::prelude::*;

use crate::support::*;

#[test]
fn ninety_degrees_a_second_turns_forward_to_the_right_in_a_second() {
    let mut world = sample("cubes", Some(0), 0);
    run(&mut world, 60);
    assert_near(place(&mut world, "Turning").forward(), Vec3::X);
    assert_near(place(&mut world, "Turning").position(), Vec3::new(-3.0, 1.0, -3.0));
    assert_near(place(&mut world, "Still").forward(), Vec3::Z);
}

#[test]
fn the_spawner_fills_its_box_once_and_its_cubes_turn_from_the_first_frame() {
    let mut world = sample("cubes", Some(500), 1);
    assert_eq!(figure(&mut world, "turning"), Some(1.0));
    run(&mut world, 15);
    assert_eq!(figure(&mut world, "turning"), Some(501.0));

    let instances = world.query_filtered::<&LocalToWorld, Without<Name>>();
    let (mut low, mut high) = (Vec3::MAX, Vec3::MIN);
    for cube in &instances {
        assert_near(cube.forward(), Vec3::X);
        (low, high) = (low.min(cube.position()), high.max(cube.position()));
    }
    assert!(low.min_element() >= 0.0 && low.max_element() < 2.0, "{low}");
    assert!(high.max_element() < 60.0 && high.min_element() > 58.0, "{high}");
}

fn with_prefab(scene: &str) -> World {
    let prefab = "[[object]]\nname = 'Cube'\n[object.RotationSpeed]";
    from_files(MemoryFiles::new().with("scene.toml", scene).with("cube.toml", prefab)).unwrap()
}

#[test]
fn another_seed_gives_other_places() {
    let hashes = [1, 1, 2].map(|seed| {
        let mut world = with_prefab(&format!(
            "[[object]]\n[object.Spawner]\nprefab = 'cube.toml'\nseed = {seed}"
        ));
        run(&mut world, 1);
        world.query::<&LocalTransform>().iter().map(|cube| cube.position).collect::<Vec<Vec3>>()
    });
    assert_eq!((hashes[0].len(), &hashes[0]), (10, &hashes[1]));
    assert_ne!(hashes[0], hashes[2]);
}

#[test]
fn two_spawners_are_an_error_that_gives_the_count() {
    let mut world = with_prefab(&"[[object]]\n[object.Spawner]\nprefab = 'cube.toml'\n".repeat(2));
    let error = world.update(DT).unwrap_err().to_string();
    assert_eq!(error, "in `scatter`: expected exactly one entity to match `Scatter`, but 2 do");
}

#[test]
fn a_spawner_without_a_prefab_does_not_bake() {
    let error = from_text("[[object]]\n[object.Spawner]").unwrap_err().to_string();
    assert!(error.starts_with("scene.toml:2:") && error.contains("no prefab"), "{error}");
}
