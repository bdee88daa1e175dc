//! Built-in components, materials and subscenes.

use dotwork_authoring::{SourceComponent, SourceSubscene, SourceValue};

use super::support::*;

pub fn import_one(class: u32, fields: &str) -> SourceComponent {
    let source =
        Project::new().import(&[object(10, "A", 0, ""), component(class, 12, "Any", 10, fields)]);
    source.objects[0].components[0].clone()
}

#[track_caller]
pub fn assert_same(actual: SourceComponent, expected: SourceComponent) {
    assert_eq!((actual.type_name, actual.fields), (expected.type_name, expected.fields));
}

#[test]
fn a_camera_keeps_its_projection() {
    let fields = "near clip plane: 0.25\nfar clip plane: 500\nfield of view: 45\northographic: 1\northographic size: 7";
    let expected = SourceComponent::new("Camera")
        .with("field_of_view", 45f32)
        .with("near", 0.25f32)
        .with("far", 500f32)
        .with("orthographic_size", 7f32)
        .with("orthographic", true);
    assert_same(import_one(20, fields), expected);
}

#[test]
fn a_rigidbody_is_read_under_its_old_and_new_field_names() {
    for damping in ["m_Drag: 1\nm_AngularDrag: 2", "m_LinearDamping: 1\nm_AngularDamping: 2"] {
        let fields =
            format!("m_Mass: 5\n{damping}\nm_UseGravity: 0\nm_IsKinematic: 1\nm_Constraints: 84");
        let expected = SourceComponent::new("Rigidbody")
            .with("mass", 5f32)
            .with("linear_damping", 1f32)
            .with("angular_damping", 2f32)
            .with("use_gravity", false)
            .with("is_kinematic", true)
            .with("freeze_position", [false, true, false])
            .with("freeze_rotation", [true, false, true]);
        assert_same(import_one(54, &fields), expected);
    }
}

#[test]
fn colliders_keep_their_shapes() {
    let fields = "m_IsTrigger: 1\nm_Center: {x: 0, y: 1, z: 0}\nm_Size: {x: 2, y: 3, z: 4}\nm_Radius: 5\nm_Height: 6\nm_Direction: 2";
    let placed =
        |shape: SourceComponent| shape.with("center", [0f32, 1.0, 0.0]).with("is_trigger", true);
    assert_same(
        import_one(65, fields),
        placed(SourceComponent::new("BoxCollider").with("size", [2f32, 3.0, 4.0])),
    );
    assert_same(
        import_one(135, fields),
        placed(SourceComponent::new("SphereCollider").with("radius", 5f32)),
    );
    let capsule = SourceComponent::new("CapsuleCollider").with("radius", 5f32).with("height", 6f32);
    assert_same(import_one(136, fields), placed(capsule).with("direction", "z"));
}

#[test]
fn other_built_in_components_are_counted() {
    let sound = |id| component(82, id, "AudioSource", 10, "m_Pitch: {not: [valid");
    let source = Project::new().import(&[object(10, "A", 0, ""), sound(12), sound(13)]);
    assert!(source.objects[0].components.is_empty());
    assert_eq!(warned(&source.warnings, "no counterpart (AudioSource)"), 2);
}

pub const SPHERE: &str = "{fileID: 10207, guid: 0000000000000000e000000000000000, type: 0}";
const RED: &str = "{r: 1, g: 0, b: 0, a: 1}";
const BLUE: &str = "{r: 0, g: 0, b: 1, a: 1}";

pub fn rendered(mesh: &str, material: &str) -> [String; 3] {
    [
        object(10, "A", 0, ""),
        component(23, 12, "MeshRenderer", 10, &format!("m_Materials:\n- {material}")),
        component(33, 13, "MeshFilter", 10, &format!("m_Mesh: {mesh}")),
    ]
}

pub fn material(head: &str, colors: &str) -> String {
    let colors = colors.replace('\n', "\n  ");
    document(
        21,
        2_100_000,
        "Material",
        &format!("{head}\nm_SavedProperties:\n  m_Colors:\n  {colors}"),
    )
}

#[test]
fn a_renderer_takes_the_base_colour_of_a_material_of_any_version() {
    let standard = "m_Shader: {fileID: 46, guid: 0000000000000000f000000000000000, type: 0}";
    let materials = [
        material("", &format!("- _Color: {BLUE}\n- _BaseColor: {RED}")),
        material(standard, &format!("- _BaseColor: {BLUE}\n- _Color: {RED}")),
        material(&format!("m_Parent: {}", external(3, 2_100_000)), "- _Other: 0"),
        material("", &format!("- first:\n    name: _Color\n  second: {RED}")),
        material(
            "",
            &format!(
                "  data:\n    first:\n      name: _Color\n    second: {RED}\n  data:\n    first:\n      name: _Spec\n    second: {BLUE}"
            ),
        ),
    ];
    for text in materials {
        let parent = file(&[material("", &format!("- _Color: {RED}"))]);
        let project =
            Project::new().with(2, "Paint.mat", file(&[text])).with(3, "Parent.mat", parent);
        let source = project.import(&rendered(SPHERE, &external(2, 2_100_000)));
        let expected = SourceComponent::new("MeshRenderer")
            .with("mesh", "sphere")
            .with("color", [1f32, 0.0, 0.0, 1.0]);
        assert_same(source.objects[0].components[0].clone(), expected);
    }
}

#[test]
fn a_material_may_be_saved_in_the_scene() {
    let mut documents = rendered(SPHERE, &local(2_100_000)).to_vec();
    documents.push(material("", &format!("- _Color: {BLUE}")));
    let source = Project::new().import(&documents);
    assert_eq!(
        *field(&source.objects[0].components[0], "color"),
        SourceValue::from([0f32, 0.0, 1.0, 1.0])
    );
}

#[test]
fn an_unreadable_material_is_grey() {
    let source = Project::new()
        .with(2, "Paint.mat", "\0\0")
        .import(&rendered(SPHERE, &external(2, 2_100_000)));
    assert_eq!(
        *field(&source.objects[0].components[0], "color"),
        SourceValue::from([0.5f32, 0.5, 0.5, 1.0])
    );
    assert_eq!(warned(&source.warnings, "Paint.mat"), 1);
}

#[test]
fn a_renderer_of_an_unreadable_mesh_is_kept_out_of_baking() {
    let source = Project::new()
        .with(2, "Rock.fbx", "")
        .import(&rendered(&external(2, 4_300_000), &local(0)));
    assert!(source.objects[0].components.is_empty());
    let mesh = dotwork_authoring::AssetRef::new("/game/Assets/Rock.fbx");
    assert_eq!(*field(&source.objects[0].unknown[0], "mesh"), mesh.into());
    assert_eq!(warned(&source.warnings, "Rock.fbx"), 1);
}

pub fn subscene(id: i64, owner: i64, asset: u32) -> String {
    let fields = format!("_SceneAsset: {}\nAutoLoadScene: 0", external(asset, 102_900_000));
    script(id, owner, 0, &fields).replace(&guid(0), "45a335734b1572644a6a5d09d87adc65")
}

#[test]
fn a_subscene_is_recognised_without_its_package() {
    let source = Project::new()
        .with(2, "Level/Inner.unity", file(&[]))
        .import(&[object(10, "A", 0, ""), subscene(12, 10, 2)]);
    let subscene = source.objects[0].subscene.clone().unwrap().value;
    assert_eq!(subscene, SourceSubscene::new("/game/Assets/Level/Inner.unity", false));
    assert!(source.warnings.is_empty());
}

#[cfg(feature = "models")]
#[test]
fn a_renderer_takes_the_mesh_of_the_models_node_that_has_its_name() {
    let mut project = Project::new().with(5, "Arm.glb", crate::models::support::arm().binary());
    project.loader = dotwork_import::with_model_formats(project.loader);
    let import = |name: &str| {
        let mut documents = rendered(&external(5, -77), "{fileID: 0}").to_vec();
        documents[0] = object(10, name, 0, "");
        project.import(&documents)
    };
    let mesh = dotwork_authoring::AssetRef::new("/game/Assets/Arm.glb").with_part("mesh/1");
    assert_eq!(field(&import("Torch (3)").objects[0].components[0], "mesh"), &mesh.into());
    assert_eq!(warned(&import("Lamp").warnings, "no node `Lamp`"), 1);
}
