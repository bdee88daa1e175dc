//! What an FBX or OBJ file says beyond its model, which a Unity project needs to match its references.

use dotwork_graphics::MaterialAuthoring;

use crate::unity::ModelSettings;

/// What a Unity project needs to know of a model, beyond what every format gives.
pub(crate) struct FbxDetails {
    pub settings: ModelSettings,
    pub is_obj: bool,
    /// One for each joint of the model.
    pub nodes: Vec<NodeDetails>,
    /// The first is the one for polygons that have none.
    pub materials: Vec<NamedMaterial>,
}

#[derive(Default)]
pub(crate) struct NodeDetails {
    /// Its name before siblings were told apart, which Unity gives to its mesh.
    pub mesh_name: String,
    /// Its index among the model's parts, if it has a mesh.
    pub part: Option<usize>,
    /// For each submesh, an index into [`FbxDetails::materials`].
    pub materials: Vec<usize>,
    /// The joints that bend its mesh.
    pub bones: Vec<usize>,
    /// Whether its mesh has a skin or blend shapes.
    pub is_deformed: bool,
    pub is_hidden: bool,
}

#[derive(Clone)]
pub(crate) struct NamedMaterial {
    pub name: String,
    /// Whether the file only uses it, and never says what it is.
    pub is_undefined: bool,
    /// Its name in the file, if Unity gives it another.
    pub name_in_file: Option<String>,
    /// The name of its main texture without the extension, which old projects name it after.
    pub texture_name: Option<String>,
    pub material: MaterialAuthoring,
    /// What it lost. That matters only if a project does not replace it.
    pub problems: Vec<(&'static str, String)>,
}
