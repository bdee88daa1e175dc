use dotwork_authoring::*;
use glam::Vec3;

use crate::support::*;

#[test]
fn each_instance_refers_to_its_own_objects() {
    let scene = load(
        r#"
        [[object]]
        name = "Added"
        parent = "B/Door"
        [[object]]
        prefab = "../parts/tower.toml"
        [[object]]
        name = "B"
        prefab = "../parts/tower.toml"
        position = [5, 0, 0]
        "#,
    )
    .unwrap();
    assert_eq!(
        keys(&scene),
        ["Tower", "Tower/Door", "Tower/Bell", "B", "B/Door", "B/Bell", "Added"]
    );
    assert_eq!(get::<Guard>(&scene, "B").waypoints, [id("B/Door").into(), id("B/Bell").into()]);
    let door = scene.find("B/Door").unwrap();
    assert_eq!(door.world_matrix().w_axis.truncate(), Vec3::new(7.0, 0.0, 0.0));
}

#[test]
fn overrides_reach_through_a_variant() {
    let scene = load(
        r#"
        [[object]]
        name = "K"
        prefab = "../parts/keep.toml"
        Guard.waypoints = { 1 = "Outside" }
        [[object.override]]
        target = "Door"
        name = "Gate"
        remove_components = ["Lamp"]
        Lamp.power = 21
        [[object]]
        name = "Outside"
        "#,
    )
    .unwrap();
    assert_eq!(keys(&scene), ["K", "K/Door", "K/Bell", "K/Flag", "Outside"]);
    let waypoints = vec![id("K/Door").into(), id("Outside").into()];
    let lamp = ComponentRef::new(id("K/Door").into(), 0);
    assert_eq!(get::<Guard>(&scene, "K"), &Guard { speed: 7.0, waypoints, lamp });
    assert_eq!(get::<Lamp>(&scene, "Gate"), &Lamp { power: 21, color: Color::rgb(1.0, 0.0, 0.0) });
}

#[test]
fn references_to_removed_objects_become_empty() {
    let text = "[[object]]\nprefab = '../parts/keep.toml'\noverride = [{ target = 'Door', remove = true }]";
    let scene = load(text).unwrap();
    assert_eq!(keys(&scene), ["Keep"]);
    assert_eq!(get::<Guard>(&scene, "Keep").waypoints, [ObjectRef::None; 2]);
    assert_eq!(get::<Guard>(&scene, "Keep").lamp, ComponentRef::default());
}

#[test]
fn faults_are_placed_in_the_file_that_has_them() {
    let error_with = |tower: &str| {
        let files =
            files("[[object]]\nprefab = '../parts/keep.toml'").with("parts/tower.toml", tower);
        loader(&files).load(FILE).unwrap_err().to_string()
    };
    let cycle = error_with("[[object]]\nprefab = 'keep.toml'");
    assert!(cycle.starts_with("parts/tower.toml:2:10: prefabs contain each other"), "{cycle}");
    let roots = error_with("[[object]]\n[[object]]");
    assert!(
        roots.starts_with("parts/keep.toml:4:10: the prefab `parts/tower.toml` has 2 root"),
        "{roots}"
    );
    let field = error_with(&TOWER.replace("power = 10", "power = 0.5"));
    assert!(field.starts_with("parts/tower.toml:14:9: `Lamp.power`"), "{field}");
}

#[test]
fn an_export_flattens_instances_and_keeps_identities() {
    let instance = "[[object]]\nprefab = '../parts/keep.toml'\nrotation = [10, 20, 30]\n";
    let scene =
        load(&format!("{instance}{instance}[[object]]\n[[object]]\nname = 'Keep/Door'")).unwrap();
    let text = scene.to_text(&FILE.into()).unwrap();
    assert!(text.contains("rotation = [10, 20, 30]") && !text.contains("prefab"), "{text}");
    assert_eq!(load(&text).unwrap().changes_since(Some(&scene)), []);
}
