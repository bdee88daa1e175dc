//! The settings that change how a scene looks or moves, and that have no counterpart here. Each is
//! counted wherever it differs from the value at which it does nothing.

use super::container::class;
use super::node::{Content, Node, Place, Reference};
use super::notes::{Loss, Notes};

/// When a setting matters.
#[derive(Clone, Copy)]
enum When {
    /// It is a number other than this.
    Not(f64),
    /// It is a number above this.
    Above(f64),
    /// It refers to something.
    Set,
    /// It is a list with a number other than zero in it.
    AnyNonZero,
}

use When::{Above, AnyNonZero, Not, Set};

type Settings = &'static [(&'static str, When)];

const EVERY_LAYER: f64 = u32::MAX as f64;

const RENDERER: Settings = &[
    ("m_CastShadows", Not(1.0)),
    ("m_ReceiveShadows", Not(1.0)),
    ("m_SortingOrder", Not(0.0)),
    ("m_AdditionalVertexStreams", Set),
    ("m_BlendShapeWeights", AnyNonZero),
];

const CAMERA: Settings = &[
    ("m_ClearFlags", Above(2.0)),
    ("m_CullingMask.m_Bits", Not(EVERY_LAYER)),
    ("m_TargetTexture", Set),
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
    ("m_Shadows.m_Strength", Not(1.0)),
];

const RIGIDBODY: Settings = &[
    ("m_ImplicitCom", Not(1.0)),
    ("m_ImplicitTensor", Not(1.0)),
    ("m_IncludeLayers.m_Bits", Not(0.0)),
    ("m_ExcludeLayers.m_Bits", Not(0.0)),
];

const COLLIDER: Settings = &[("m_IncludeLayers.m_Bits", Not(0.0))];

const JOINT: Settings = &[
    ("m_ConnectedArticulationBody", Set),
    ("m_MassScale", Not(1.0)),
    ("m_ConnectedMassScale", Not(1.0)),
    ("m_Motor.freeSpin", Not(0.0)),
    ("m_Limits.bounciness", Not(0.0)),
    ("m_TwistLimitSpring.spring", Not(0.0)),
    ("m_SwingLimitSpring.spring", Not(0.0)),
    ("m_LinearLimitSpring.spring", Not(0.0)),
    ("m_AngularXLimitSpring.spring", Not(0.0)),
    ("m_AngularYZLimitSpring.spring", Not(0.0)),
    ("m_XDrive.positionSpring", Not(0.0)),
    ("m_XDrive.positionDamper", Not(0.0)),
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
    ("m_CustomReflection", Set),
];

const PHYSICS_MANAGER: Settings = &[
    ("m_BounceThreshold", Not(2.0)),
    ("m_QueriesHitTriggers", Not(1.0)),
    ("m_QueriesHitBackfaces", Not(0.0)),
    ("m_AutoSimulation", Not(1.0)),
    ("m_SimulationMode", Not(0.0)),
];

/// Counts those settings of an object of this class that are in use and are not carried over.
pub(super) fn note_settings(
    class: u32,
    type_name: &str,
    body: &Node,
    place: Place,
    notes: &mut Notes,
) {
    let settings: Settings = match class {
        class::MESH_RENDERER | class::SKINNED_MESH_RENDERER => RENDERER,
        class::CAMERA => CAMERA,
        class::LIGHT => LIGHT,
        class::RIGIDBODY => RIGIDBODY,
        class::RENDER_SETTINGS => RENDER_SETTINGS,
        class::LIGHTMAP_SETTINGS => &[("m_LightingDataAsset", Set)],
        class::PHYSICS_MANAGER => PHYSICS_MANAGER,
        class::TIME_MANAGER => &[("m_TimeScale", Not(1.0))],
        _ if class::is_collider(class) => COLLIDER,
        _ if class::is_joint(class) => JOINT,
        _ => &[],
    };
    for &(path, when) in settings {
        if body.at(path).is_some_and(|node| when.holds(node)) {
            let name = path.strip_suffix(".m_Bits").unwrap_or(path);
            notes.add(Loss::Setting, format!("{type_name}.{name}"), place);
        }
    }
}

impl When {
    fn holds(self, node: &Node) -> bool {
        match (self, &node.content) {
            (Not(neutral), _) => node.number().is_some_and(|number| number != neutral),
            (Above(most), _) => node.number().is_some_and(|number| number > most),
            (Set, _) => node.reference() != Reference::Null,
            (AnyNonZero, Content::List(numbers)) => numbers.iter().any(|it| Not(0.0).holds(it)),
            (AnyNonZero, _) => false,
        }
    }
}
