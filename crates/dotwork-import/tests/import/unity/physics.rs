//! Colliders, joints, physic materials, layers, tags and the project's settings.

use dotwork_authoring::{Source, SourceComponent, SourceValue};

use super::components::{assert_same, import_one};
use super::support::*;

fn types(source: &Source, object: usize) -> Vec<&str> {
    source.objects[object].components.iter().map(|it| it.type_name.as_str()).collect()
}

#[test]
fn a_mesh_collider_and_a_character_controller_keep_their_shapes() {
    let plane = "m_Convex: 1\nm_Mesh: {fileID: 10209, guid: 0000000000000000e000000000000000}\nm_ExcludeLayers:\n  m_Bits: 2147483652";
    let expected =
        SourceComponent::new("dotwork:MeshCollider").with("convex", true).with("mesh", "plane");
    assert_same(import_one(64, plane), expected.with("exclude_layers", [2_u8, 31]));
    let expected = SourceComponent::new("dotwork:CharacterController")
        .with("height", 3f32)
        .with("slope_limit", 50f32);
    assert_same(import_one(143, "m_Height: 3\nm_SlopeLimit: 50"), expected);
    assert_eq!(*field(&import_one(54, "m_CollisionDetection: 2"), "continuous"), true.into());
}

#[test]
fn a_hinge_keeps_its_body_its_limits_and_its_motor() {
    let fields = "m_ConnectedBody: {fileID: 22}\nm_UseLimits: 1\nm_Limits: {min: 40, max: -10}\nm_UseMotor: 1\n\
        m_Motor: {targetVelocity: 90, force: 5}\nm_UseSpring: 0\nm_BreakForce: Infinity\nm_BreakTorque: 8";
    let source = Project::new().import(&[
        object(10, "Door", 0, ""),
        component(59, 12, "HingeJoint", 10, fields),
        object(20, "Frame", 0, ""),
        component(54, 22, "Rigidbody", 20, ""),
    ]);
    let expected = SourceComponent::new("dotwork:HingeJoint")
        .with("limits", [-10f32, 40.0])
        .with("motor", SourceValue::table([("target_velocity", 90f32), ("force", 5.0)]))
        .with("break_torque", 8f32)
        .with("connected", SourceValue::object_reference("&20"));
    assert_same(source.objects[0].components[0].clone(), expected);
}

#[test]
fn a_configurable_joint_becomes_the_one_with_its_freedoms() {
    let cases = [
        ("000000", "Fixed"),
        ("000100", "Hinge"),
        ("000122", "Ball"),
        ("100000", "Slider"),
        ("220000", ""),
    ];
    for (motions, kind) in cases {
        let names = ["X", "Y", "Z", "AngularX", "AngularY", "AngularZ"];
        let fields: String = names
            .iter()
            .zip(motions.chars())
            .map(|(name, it)| format!("m_{name}Motion: {it}\n"))
            .collect();
        let source = Project::new().import(&[
            object(10, "A", 0, ""),
            component(153, 12, "ConfigurableJoint", 10, &fields),
        ]);
        match kind {
            "" => assert!(source.warnings.losses().eq([("ConfigurableJoint", 1)])),
            _ => assert_eq!(types(&source, 0), [format!("dotwork:{kind}Joint")]),
        }
    }
}

#[test]
fn an_objects_colliders_share_the_first_ones_physic_material() {
    for fields in [
        "dynamicFriction: 0.25\nbounciness: 1\nbounceCombine: 3",
        "m_DynamicFriction: 0.25\nm_Bounciness: 1\nm_BounceCombine: 3",
    ] {
        let rubber = file(&[document(134, 13_400_000, "PhysicMaterial", fields)]);
        let source = Project::new().with(2, "Rubber.physicMaterial", rubber).import(&[
            object(10, "A", 0, ""),
            component(
                135,
                12,
                "SphereCollider",
                10,
                &format!("m_Material: {}", external(2, 13_400_000)),
            ),
            component(65, 13, "BoxCollider", 10, "m_Material: {fileID: 0}"),
        ]);
        let expected = SourceComponent::new("PhysicsMaterial")
            .with("friction", 0.25f32)
            .with("bounciness", 1f32);
        assert_same(source.objects[0].components[2].clone(), expected);
        assert!(
            source
                .warnings
                .losses()
                .eq([("BoxCollider.m_Material", 1), ("PhysicMaterial.bounceCombine", 1)])
        );
    }
}

#[test]
fn a_scene_carries_the_projects_settings_on_its_first_active_root() {
    // Layers 1 and 9 pass through each other.
    let mut masks = ["ffffffff"; 32];
    (masks[1], masks[9]) = ("fffdffff", "fdffffff");
    let physics =
        format!("m_Gravity: {{x: 0, y: -3, z: 0}}\nm_LayerCollisionMatrix: {}", masks.concat());
    let ticks =
        "Fixed Timestep:\n  m_Count: 1411200\n  m_Rate: {m_Denominator: 1, m_Numerator: 141120000}";
    for time in ["Fixed Timestep: .01", ticks] {
        let project = Project::new();
        let save = |name: &str, document| {
            project.files.insert(format!("/game/ProjectSettings/{name}.asset"), file(&[document]))
        };
        save("DynamicsManager", document(55, 1, "PhysicsManager", &physics));
        save("TimeManager", document(5, 1, "TimeManager", time));
        let source = project.import(&[
            object(10, "A", 0, "").replace("Active: 1", "Active: 0"),
            object(20, "B", 0, ""),
        ]);
        let [settings, matrix] = source.objects[1].components.clone().try_into().unwrap();
        let expected =
            SourceComponent::new("dotwork:PhysicsSettings").with("gravity", [0f32, -3.0, 0.0]);
        assert_same(settings, expected.with("step", 0.01f32));
        assert_same(
            matrix,
            SourceComponent::new("dotwork:LayerMatrix").with("ignore", [[1_u8, 9]]),
        );

        project.files.insert("/game/ProjectSettings/TimeManager.asset", "\0\0");
        assert!(project.import(&[]).warnings.losses().eq([("ProjectSettings", 1)]));
    }
}

#[test]
fn layers_and_tags_arrive() {
    let project = Project::new();
    let hero = object(10, "A", 0, "")
        .replace("m_IsActive", "m_Layer: 9\n  m_TagString: Player\n  m_IsActive");
    let source = project.import(&[hero]);
    assert_eq!(*field(&source.objects[0].components[0], "index"), 9.into());
    let mut world = crate::support::world_of(&crate::support::bakery(project.loader), SCENE);
    assert!(world.query::<&dotwork_scene::Tag>().iter().map(|it| it.as_str()).eq(["Player"]));
}

#[test]
fn a_component_with_no_counterpart_keeps_its_data_and_can_be_referred_to() {
    let sparks =
        [object(10, "Sparks", 0, ""), component(198, 12, "ParticleSystem", 10, "Main:\n  size: 1")];
    let project = Project::new().with(2, "Sparks.prefab", file(&sparks)).with(9, "Gun.cs", "");
    let source = project.import(&[
        object(20, "Gun", 0, ""),
        script(22, 20, 9, "flash: {fileID: 65}"),
        instance(64, 2, 0, &[(12, "Main.size", "3")], ""),
        stripped(198, 65, 64, 2, 12),
    ]);
    let sparks = named(&source, "Sparks");
    assert_eq!(field(&sparks.unknown[0], "Main").get("size").unwrap().as_str(), Some("3"));
    let flash = field(&named(&source, "Gun").components[0], "flash");
    assert_eq!(*flash, SourceValue::object_reference(sparks.id.clone().unwrap()));
    assert!(source.warnings.losses().eq([("ParticleSystem", 1)]));
}
