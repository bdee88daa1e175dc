//! The component that gives an entity a mesh. Unity's counterpart has the same name.

use dotwork_macros::Component;
use dotwork_storage::Blob;

use crate::Mesh;

/// The mesh that an entity is drawn with.
///
/// It is shared, so the entities of a chunk have one mesh and can be drawn in one instanced call.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(shared)]
pub struct RenderMesh(pub Blob<Mesh>);
