//! What `inspect` says of the mesh that an object draws.

use std::collections::BTreeSet;

use dotwork::authoring::{LoadContext, Object};
use dotwork::bake::Preview;
use dotwork::ecs::{Blob, Data};
use dotwork::graphics::{Bounds, MaterialAuthoring, Mesh, MeshRenderer, Surface};
use dotwork::storage::Value as Stored;
use serde_json::{Value, json};

use crate::summary::numbers;

#[derive(Default)]
struct Totals {
    triangles: usize,
    bounds: Option<Bounds>,
    materials: usize,
    textures: BTreeSet<String>,
}

/// The totals over the entities that `object` bakes to. If it draws nothing only because its
/// renderer is switched off, they are what that would draw.
pub(crate) fn mesh_json(
    object: &Object,
    preview: &Preview,
    files: &mut LoadContext,
) -> Option<Value> {
    let mut totals = Totals::default();
    for entity in preview.components.iter().chain(&preview.additional) {
        let component = |name: &str| entity.iter().find(|it| &*it.0 == name).map(|it| &it.1);
        let Some(mesh) = component("RenderMesh").and_then(blob::<Mesh>) else { continue };
        match component("dotwork:Surfaces").and_then(blob::<Vec<Surface>>) {
            Some(surfaces) => {
                let textures = surfaces.iter().flat_map(Surface::textures);
                totals.add(&mesh, surfaces.len(), textures.map(|it| it.id().to_string()));
            }
            None => totals.add(&mesh, 1, []),
        }
    }
    if totals.bounds.is_none() {
        let renderer = object.components().iter().find_map(|it| it.get::<MeshRenderer>())?;
        let (mesh, materials) = (renderer.mesh.load(files).ok()??, renderer.materials());
        let textures = materials.iter().flat_map(MaterialAuthoring::textures);
        totals.add(&mesh, materials.len(), textures.map(ToString::to_string));
    }
    totals.bounds.map(|bounds| {
        json!({
            "triangles": totals.triangles,
            "center": numbers(bounds.center.to_array()),
            "size": numbers(bounds.size().to_array()),
            "materials": totals.materials,
            "textures": totals.textures.len(),
        })
    })
}

impl Totals {
    fn add(&mut self, mesh: &Mesh, materials: usize, textures: impl IntoIterator<Item = String>) {
        self.triangles += mesh.triangle_count();
        self.bounds = Some(self.bounds.map_or(mesh.bounds(), |all| all.union(&mesh.bounds())));
        self.materials += materials;
        self.textures.extend(textures);
    }
}

/// The blob in a component that has nothing else.
fn blob<T: Data + Send + Sync>(component: &Stored) -> Option<Blob<T>> {
    match component {
        Stored::Blob(blob, _) => blob.typed().ok(),
        Stored::Struct(fields) => blob(&fields.first()?.1),
        _ => None,
    }
}
