//! Prefab instances, variants and overrides, in the formats of Unity 4 to 6.

use dotwork_authoring::{
    FilePath, LoadContext, Source, SourceError, SourceErrorKind, SourceLoader, SourceObject,
    SourceValue,
};
use glam::Vec3;

use super::support::*;

const CART: u32 = 1;
const DRIVER: u32 = 9;

/// A cart (10) with a script (12), a collider (13) and two wheels (20 and 30), one with a hub (40).
pub fn carts() -> Project {
    let fields = "speed: 1\ntarget: {fileID: 20}\nstops:\n- {x: 1, y: 2}\ngears: 0100000002000000\nnames: []";
    let cart = file(&[
        object(
            10,
            "Cart",
            0,
            "m_LocalPosition: {x: 1, y: 2, z: 3}\nm_Children:\n- {fileID: 21}\n- {fileID: 31}",
        ),
        script(12, 10, DRIVER, fields),
        component(65, 13, "BoxCollider", 10, "m_Enabled: 1"),
        object(20, "Left", 11, ""),
        object(30, "Right", 11, ""),
        object(40, "Hub", 21, ""),
    ]);
    Project::new().with(CART, "Cart.prefab", cart).with(DRIVER, "Driver.cs", "")
}

fn reference_to(object: &SourceObject) -> SourceValue {
    SourceValue::object_reference(object.id.clone().unwrap())
}

fn type_names(object: &SourceObject) -> Vec<&str> {
    object.components.iter().map(|component| &*component.type_name).collect()
}

#[test]
fn an_override_changes_one_part_of_one_instance() {
    let changes = [
        (10, "m_Name", "Moved"),
        (11, "m_LocalPosition.y", "9"),
        (10, "m_IsActive", "0"),
        (13, "m_Enabled", "0"),
    ];
    let source =
        carts().import(&[instance(1000, CART, 0, &changes, ""), instance(2000, CART, 0, &[], "")]);
    let state = |name| {
        let cart = named(&source, name);
        (cart.position, cart.active, cart.components[1].enabled)
    };
    assert_eq!(state("Moved"), (Some(Vec3::new(1.0, 9.0, 3.0)), Some(false), Some(false)));
    assert_eq!(state("Cart"), (Some(Vec3::new(1.0, 2.0, 3.0)), Some(true), None));
}

#[test]
fn references_stay_in_their_instance_unless_overridden_from_outside() {
    let source = carts().import(&[
        instance(1000, CART, 0, &[(10, "m_Name", "A"), (20, "m_Name", "Left of A")], ""),
        instance(2000, CART, 0, &[(10, "m_Name", "B"), (12, "target", "{fileID: 20}")], ""),
        instance(3000, CART, 0, &[(10, "m_Name", "C"), (12, "target", "{fileID: 77}")], ""),
        instance(4000, CART, 0, &[(10, "m_Name", "D"), (12, "target", "{fileID: 0}")], ""),
        stripped(114, 77, 1000, CART, 12),
        object(20, "Depot", 0, ""),
    ]);
    let target = |name| field(&named(&source, name).components[0], "target").clone();
    assert_eq!(target("A"), reference_to(named(&source, "Left of A")));
    assert_eq!(target("B"), reference_to(named(&source, "Depot")));
    assert_eq!(target("C"), reference_to(named(&source, "A")));
    assert_eq!(target("D"), SourceValue::NONE);
}

#[test]
fn a_scene_overrides_a_variant_of_a_nested_prefab_by_computed_ids() {
    let (inner, variant) = (-7_000_000_000_000_000_001, 0x1234_5678_9abc);
    let wheel = nested(inner, 20);
    let project = carts()
        .with(
            2,
            "Train.prefab",
            file(&[
                object(10, "Train", 0, ""),
                instance(inner, CART, 11, &[(30, "m_Name", "Rear")], ""),
            ]),
        )
        .with(
            3,
            "Express.prefab",
            file(&[instance(
                variant,
                2,
                0,
                &[(10, "m_Name", "Express"), (wheel, "m_Name", "Old")],
                "",
            )]),
        );
    let source =
        project.import(&[instance(5, 3, 0, &[(nested(variant, wheel), "m_Name", "New")], "")]);
    assert_eq!(
        paths(&source),
        [
            "Express",
            "Express/Cart",
            "Express/Cart/New",
            "Express/Cart/New/Hub",
            "Express/Cart/Rear"
        ]
    );
}

#[test]
fn instances_whose_computed_ids_collide_stay_apart() {
    assert_eq!(nested(1000, 20), nested(1000 ^ 20 ^ 30, 30));
    let source = carts()
        .import(&[instance(1000, CART, 0, &[], ""), instance(1000 ^ 20 ^ 30, CART, 0, &[], "")]);
    let ids: std::collections::BTreeSet<_> =
        source.objects.iter().map(|object| &object.id).collect();
    assert_eq!(ids.len(), 8);
}

#[test]
fn removal_takes_descendants_and_empties_references() {
    let removals = format!(
        "m_RemovedComponents:\n- {}\nm_RemovedGameObjects:\n- {}",
        external(CART, 13),
        external(CART, 20)
    );
    let source = carts().import(&[instance(1000, CART, 0, &[], &removals)]);
    assert_eq!(paths(&source), ["Cart", "Cart/Right"]);
    assert_eq!(type_names(&source.objects[0]), ["Driver"]);
    assert_eq!(*field(&source.objects[0].components[0], "target"), SourceValue::NONE);
}

#[test]
fn additions_go_to_their_insert_index_or_last() {
    let additions = "m_AddedGameObjects:\n- insertIndex: -1\n  addedObject: {fileID: 61}\n\
                     - insertIndex: 1\n  addedObject: {fileID: 51}\n\
                     m_AddedComponents:\n- insertIndex: 2\n  addedObject: {fileID: 70}";
    let source = carts().import(&[
        instance(1000, CART, 0, &[], additions),
        stripped(1, 500, 1000, CART, 10),
        stripped(4, 501, 1000, CART, 11),
        object(60, "Flag", 501, ""),
        object(50, "Axle", 501, ""),
        component(54, 70, "Rigidbody", 500, ""),
    ]);
    assert_eq!(
        paths(&source),
        ["Cart", "Cart/Left", "Cart/Left/Hub", "Cart/Axle", "Cart/Right", "Cart/Flag"]
    );
    assert_eq!(type_names(&source.objects[0]), ["Driver", "Rigidbody", "BoxCollider"]);
}

#[test]
fn unity_5_prefab_documents_expand_with_their_additions() {
    let old_names = |text: String| {
        text.replace("m_SourcePrefab", "m_ParentPrefab")
            .replace("m_CorrespondingSourceObject", "m_PrefabParentObject")
            .replace("m_PrefabInstance", "m_PrefabInternal")
    };
    let marker =
        document(1001, 100_100_000, "Prefab", "m_ParentPrefab: {fileID: 0}\nm_IsPrefabParent: 1");
    let source = Project::new()
        .with(CART, "Cart.prefab", file(&[object(10, "Cart", 0, ""), marker]))
        .import(&[
            old_names(instance(1000, CART, 0, &[(11, "m_RootOrder", "0")], "")),
            old_names(stripped(4, 501, 1000, CART, 11)),
            object(50, "Second", 501, "m_RootOrder: 1"),
            object(60, "First", 501, "m_RootOrder: 0"),
            object(70, "Road", 0, "m_RootOrder: 1"),
        ]);
    assert_eq!(paths(&source), ["Cart", "Cart/First", "Cart/Second", "Road"]);
}

#[test]
fn a_unity_4_instance_that_is_written_out_appears_once() {
    let written = object(50, "Copy", 0, "")
        .replace("  m_Name", "  m_PrefabInternal: {fileID: 1000}\n  m_Name");
    assert_eq!(paths(&carts().import(&[written, instance(1000, CART, 0, &[], "")])), ["Copy"]);
}

#[test]
fn lists_are_resized_before_their_elements_change() {
    let changes = [
        (12, "stops.Array.data[1].y", "5"),
        (12, "stops.Array.data[7].y", "stale"),
        (12, "stops.Array.size", "2"),
        (12, "gears.Array.data[2]", "-3"),
        (12, "gears.Array.size", "3"),
        (12, "names.Array.data[0]", "Ada"),
        (12, "names.Array.size", "1"),
        (12, "added.later", "4"),
        (12, "speed.x", "stale"),
        (999, "m_Name", "stale"),
    ];
    let source = carts().import(&[instance(1000, CART, 0, &changes, "")]);
    let driver = &source.objects[0].components[0];
    let stop = |y| SourceValue::table([("x", "1"), ("y", y)]);
    assert_eq!(*field(driver, "stops"), SourceValue::list([stop("2"), stop("5")]));
    assert_eq!(
        *field(driver, "gears"),
        SourceValue::list([SourceValue::from(1), 2.into(), "-3".into()])
    );
    assert_eq!(*field(driver, "names"), SourceValue::list(["Ada"]));
    assert_eq!(*field(driver, "added"), SourceValue::table([("later", "4")]));
    assert_eq!(*field(driver, "speed"), "1".into());
    assert!(source.warnings.is_empty());
}

const MODEL: u32 = 5;

fn model_scene() -> [String; 4] {
    let changes = [
        (44, "m_LocalPosition.x", "100"),
        (55, "m_LocalPosition.x", "4"),
        (55, "m_RootOrder", "0"),
        (66, "m_Name", "Hero"),
    ];
    [
        instance(1000, MODEL, 0, &changes, ""),
        stripped(4, 501, 1000, MODEL, 44),
        stripped(4, 502, 1000, MODEL, 33),
        object(50, "Sword", 501, ""),
    ]
}

#[test]
fn an_unreadable_model_keeps_its_name_place_and_attachments() {
    let source = Project::new().with(MODEL, "Knight.fbx", "").import(&model_scene());
    assert_eq!(paths(&source), ["Hero", "Hero/Missing Part", "Hero/Missing Part/Sword"]);
    assert_eq!(source.objects[0].position, Some(Vec3::X * 4.0));
    assert_eq!(warned(&source.warnings, "models that cannot be read (Knight.fbx)"), 1);
    assert_eq!(warned(&source.warnings, "overrides of objects inside models"), 1);
}

#[test]
fn missing_prefabs_get_one_warning_with_a_count() {
    let source =
        Project::new().import(&[instance(1000, 7, 0, &[], ""), instance(2000, 7, 0, &[], "")]);
    assert_eq!(paths(&source), ["Missing Prefab"; 2]);
    assert_eq!(warned(&source.warnings, &guid(7)), 2);
}

/// Reads any `.glb` file but an empty one as a single object.
pub struct OneNodeModels;

impl SourceLoader for OneNodeModels {
    fn extensions(&self) -> &[&str] {
        &["glb"]
    }

    fn load(&self, file: &FilePath, context: &mut LoadContext) -> Result<Source, SourceError> {
        if context.read(file)?.is_empty() {
            return Err(SourceError::new(SourceErrorKind::Syntax, "no header"));
        }
        Ok(Source::default().with(SourceObject::new("Node")))
    }
}

#[test]
fn a_gltf_model_is_a_prefab_if_a_loader_can_read_it() {
    let prefab = |source: &Source| source.objects[0].prefab.clone().map(|prefab| prefab.value);
    let mut project = Project::new().with(MODEL, "Knight.glb", "glTF");
    assert_eq!(prefab(&project.import(&model_scene())), None);

    project.loader = project.loader.with_format(OneNodeModels);
    assert_eq!(prefab(&project.import(&model_scene())), Some("/game/Assets/Knight.glb".into()));

    let broken = project.with(MODEL, "Knight.glb", "").import(&model_scene());
    assert_eq!(prefab(&broken), None);
    assert_eq!(warned(&broken.warnings, "Knight.glb: no header"), 1);
}
