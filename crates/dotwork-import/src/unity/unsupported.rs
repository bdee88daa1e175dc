//! The settings that change how a scene looks or moves, and that have no counterpart here. Each is
//! counted wherever it differs from the value at which it does nothing.

use super::container::class;
use super::node::{FileReference, YamlContent, YamlNode, YamlPosition};
use super::notes::{Loss, Notes};

/// When a setting matters.
#[derive(Clone, Copy)]
enum When {
    /// It is a number other than this.
    Not(f64),
    /// It is a number above this.
    Above(f64),
    /// It is a number that is none of these, give or take how Unity writes them.
    NoneOf(&'static [f64]),
    /// It refers to something.
    Set,
    /// It refers to something that is not one of the editor's defaults.
    SetToOwn,
    /// It is a list with a number other than zero in it.
    AnyNonZero,
}

use When::{Above, AnyNonZero, NoneOf, Not, Set, SetToOwn};

type Settings = &'static [(&'static str, When)];

const EVERY_LAYER: f64 = u32::MAX as f64;

const RENDERER: Settings = &[
    ("m_CastShadows", Not(1.0)),
    ("m_ReceiveShadows", Not(1.0)),
    ("m_SortingOrder", Not(0.0)),
    ("m_SortingLayerID", Not(0.0)),
    ("m_RendererPriority", Not(0.0)),
    ("m_RenderingLayerMask", NoneOf(&[1.0, 257.0, EVERY_LAYER])),
    ("m_Quality", NoneOf(&[0.0, 4.0])),
    ("m_AdditionalVertexStreams", Set),
    ("m_BlendShapeWeights", AnyNonZero),
];

const CAMERA: Settings = &[
    ("m_ClearFlags", Above(2.0)),
    ("m_CullingMask.m_Bits", Not(EVERY_LAYER)),
    ("m_TargetTexture", Set),
    ("m_TargetDisplay", Not(0.0)),
    ("m_projectionMatrixMode", Above(1.0)),
    ("m_NormalizedViewPortRect.x", Not(0.0)),
    ("m_NormalizedViewPortRect.y", Not(0.0)),
    ("m_NormalizedViewPortRect.width", Not(1.0)),
    ("m_NormalizedViewPortRect.height", Not(1.0)),
    ("m_LensShift.x", Not(0.0)),
    ("m_LensShift.y", Not(0.0)),
];

const LIGHT: Settings = &[
    ("m_Cookie", Set),
    ("m_Flare", Set),
    ("m_DrawHalo", Not(0.0)),
    ("m_UseColorTemperature", Not(0.0)),
    ("m_CullingMask.m_Bits", Not(EVERY_LAYER)),
    ("m_RenderingLayerMask", NoneOf(&[1.0, EVERY_LAYER])),
    ("m_Shadows.m_Strength", Not(1.0)),
    ("m_Shape", Not(0.0)),
    // A light of mode 2 is only baked, so what moves should not be lit by it.
    ("m_Lightmapping", NoneOf(&[0.0, 1.0, 4.0])),
];

const RIGIDBODY: Settings = &[
    ("m_ImplicitCom", Not(1.0)),
    ("m_ImplicitTensor", Not(1.0)),
    ("m_IncludeLayers.m_Bits", Not(0.0)),
    ("m_ExcludeLayers.m_Bits", Not(0.0)),
];

const COLLIDER: Settings = &[
    ("m_IncludeLayers.m_Bits", Not(0.0)),
    ("m_LayerOverridePriority", Not(0.0)),
    ("m_InflateMesh", Not(0.0)),
    ("m_MinMoveDistance", NoneOf(&[0.0, 0.001])),
];

const JOINT: Settings = &[
    ("m_ConnectedArticulationBody", Set),
    ("m_MassScale", Not(1.0)),
    ("m_ConnectedMassScale", Not(1.0)),
    ("m_Motor.freeSpin", Not(0.0)),
    ("m_Limits.bounciness", Not(0.0)),
    ("m_Limits.minBounce", Not(0.0)),
    ("m_Limits.maxBounce", Not(0.0)),
    ("m_LinearLimit.bounciness", Not(0.0)),
    ("m_LowAngularXLimit.bounciness", Not(0.0)),
    ("m_HighAngularXLimit.bounciness", Not(0.0)),
    ("m_AngularYLimit.bounciness", Not(0.0)),
    ("m_AngularZLimit.bounciness", Not(0.0)),
    ("m_LowTwistLimit.bounciness", Not(0.0)),
    ("m_HighTwistLimit.bounciness", Not(0.0)),
    ("m_Swing1Limit.bounciness", Not(0.0)),
    ("m_Swing2Limit.bounciness", Not(0.0)),
    ("m_UseAcceleration", Not(0.0)),
    ("m_EnableProjection", Not(0.0)),
    ("m_ProjectionMode", Not(0.0)),
    ("m_SwapBodies", Not(0.0)),
    ("m_TwistLimitSpring.spring", Not(0.0)),
    ("m_SwingLimitSpring.spring", Not(0.0)),
    ("m_LinearLimitSpring.spring", Not(0.0)),
    ("m_AngularXLimitSpring.spring", Not(0.0)),
    ("m_AngularYZLimitSpring.spring", Not(0.0)),
    ("m_XDrive.positionSpring", Not(0.0)),
    ("m_XDrive.positionDamper", Not(0.0)),
    ("m_YDrive.positionSpring", Not(0.0)),
    ("m_YDrive.positionDamper", Not(0.0)),
    ("m_ZDrive.positionSpring", Not(0.0)),
    ("m_ZDrive.positionDamper", Not(0.0)),
    ("m_AngularXDrive.positionSpring", Not(0.0)),
    ("m_AngularXDrive.positionDamper", Not(0.0)),
    ("m_AngularYZDrive.positionSpring", Not(0.0)),
    ("m_AngularYZDrive.positionDamper", Not(0.0)),
    ("m_SlerpDrive.positionSpring", Not(0.0)),
    ("m_SlerpDrive.positionDamper", Not(0.0)),
    ("m_ConfiguredInWorldSpace", Not(0.0)),
];

const RENDER_SETTINGS: Settings = &[
    ("m_Fog", Not(0.0)),
    ("m_SkyboxMaterial", Set),
    ("m_AmbientMode", Not(0.0)),
    ("m_AmbientIntensity", Not(1.0)),
    ("m_AmbientSkyColor.g", NoneOf(&[0.227])),
    ("m_AmbientLight.g", NoneOf(&[0.2])),
    ("m_ReflectionIntensity", Not(1.0)),
    ("m_CustomReflection", Set),
];

const PHYSICS_MANAGER: Settings = &[
    ("m_BounceThreshold", Not(2.0)),
    ("m_QueriesHitTriggers", Not(1.0)),
    ("m_RaycastsHitTriggers", Not(1.0)),
    ("m_SleepThreshold", NoneOf(&[0.005])),
    ("m_DefaultContactOffset", NoneOf(&[0.01])),
    ("m_DefaultSolverIterations", Not(6.0)),
    ("m_SolverIterationCount", Not(6.0)),
    ("m_DefaultSolverVelocityIterations", Not(1.0)),
    ("m_DefaultMaxDepenetrationVelocity", Not(10.0)),
    // Newer projects start with the greater one. Some versions misspell the name.
    ("m_DefaultMaxAngularSpeed", NoneOf(&[7.0, 50.0])),
    ("m_DefaultMaxAngluarSpeed", NoneOf(&[7.0, 50.0])),
    ("m_EnableAdaptiveForce", Not(0.0)),
    ("m_ContactPairsMode", Not(0.0)),
    ("m_FrictionType", Not(0.0)),
    ("m_SolverType", Not(0.0)),
    ("m_QueriesHitBackfaces", Not(0.0)),
    ("m_AutoSimulation", Not(1.0)),
    ("m_SimulationMode", Not(0.0)),
];

/// Counts those settings of an object of this class that are in use and are not carried over.
pub(super) fn note_settings(
    class: u32,
    type_name: &str,
    body: &YamlNode,
    place: YamlPosition,
    notes: &mut Notes,
) {
    let settings: Settings = match class {
        class::MESH_RENDERER | class::SKINNED_MESH_RENDERER => RENDERER,
        class::CAMERA => CAMERA,
        class::LIGHT => LIGHT,
        class::RIGIDBODY => RIGIDBODY,
        class::RENDER_SETTINGS => RENDER_SETTINGS,
        class::LIGHTMAP_SETTINGS => {
            &[("m_LightingDataAsset", SetToOwn), ("m_LightmapSnapshot", SetToOwn)]
        }
        class::NAV_MESH_SETTINGS => &[("m_NavMeshData", Set), ("m_NavMesh", Set)],
        class::PHYSICS_MANAGER => PHYSICS_MANAGER,
        class::TIME_MANAGER => {
            &[("m_TimeScale", Not(1.0)), ("Maximum Allowed Timestep", NoneOf(&[1.0 / 3.0]))]
        }
        _ if class::is_collider(class) => COLLIDER,
        _ if class::is_joint(class) => JOINT,
        _ => &[],
    };
    for &(path, when) in settings {
        if body.at(path).is_some_and(|node| when.holds(node)) {
            // A mask or a colour is one setting.
            let name = path.strip_suffix(".m_Bits").or(path.strip_suffix(".g")).unwrap_or(path);
            notes.add(Loss::Setting, format!("{type_name}.{name}"), place);
        }
    }
}

impl When {
    fn holds(self, node: &YamlNode) -> bool {
        match (self, &node.content) {
            (Not(neutral), _) => node.number().is_some_and(|number| number != neutral),
            (Above(most), _) => node.number().is_some_and(|number| number > most),
            (NoneOf(usual), _) => node.number().is_some_and(|number| {
                usual.iter().all(|usual| (number - usual).abs() > usual.abs().min(1.0) * 1e-3)
            }),
            (SetToOwn, &YamlContent::Reference(FileReference::Asset(guid, _))) => {
                !guid.is_built_in()
            }
            (Set | SetToOwn, _) => node.reference() != FileReference::Null,
            (AnyNonZero, YamlContent::List(numbers)) => numbers.iter().any(|it| Not(0.0).holds(it)),
            (AnyNonZero, _) => false,
        }
    }
}
