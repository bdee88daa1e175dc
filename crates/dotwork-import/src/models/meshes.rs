//! Finds the mesh that a reference such as `model.glb#mesh/3` stands for.

use dotwork_authoring::{Error, ErrorKind};
use dotwork_graphics::{Mesh, MeshError, Submeshes};
use glam::Vec4;

/// A mesh of a file: its primitives, each of which has a material of its own.
pub(crate) struct NamedMesh {
    pub name: Option<String>,
    /// `None` for one that is not made of triangles.
    pub primitives: Vec<Option<Mesh>>,
}

pub(super) fn find(meshes: &[NamedMesh], part: Option<&str>) -> Result<Mesh, Error> {
    join(&primitives(meshes, part)?.iter().flatten().collect::<Vec<_>>()).map_err(|error| {
        Error::new(ErrorKind::InvalidValue, format!("the primitives cannot be joined: {error}"))
    })
}

/// How the mesh that [`find`] gives divides among its materials.
pub(super) fn submeshes(meshes: &[NamedMesh], part: Option<&str>) -> Result<Submeshes, Error> {
    let primitives = primitives(meshes, part)?.iter().flatten();
    Ok(Submeshes(primitives.map(|primitive| primitive.triangle_count() as u32).collect()))
}

/// `mesh/3` and `mesh/Name` are a whole mesh, and `mesh/3/0` is one of its primitives. No part at
/// all will do for a file with one mesh.
fn primitives<'a>(
    meshes: &'a [NamedMesh],
    part: Option<&str>,
) -> Result<&'a [Option<Mesh>], Error> {
    let numbered = |number: &str| meshes.get(number.parse::<usize>().ok()?);
    let primitives = match (part.map(|part| part.strip_prefix("mesh/").unwrap_or(part)), meshes) {
        (None, [only]) => Some(&only.primitives[..]),
        (None, _) => None,
        (Some(path), _) => {
            let primitive = path.split_once('/').and_then(|(mesh, primitive)| {
                numbered(mesh)?.primitives.get(primitive.parse::<usize>().ok()?)
            });
            let named = || meshes.iter().find(|mesh| mesh.name.as_deref() == Some(path));
            let whole = || numbered(path).or_else(named).map(|mesh| &mesh.primitives[..]);
            primitive.map(std::slice::from_ref).or_else(whole)
        }
    };
    let Some(primitives) = primitives else {
        let (count, part) = (meshes.len(), part.unwrap_or_default());
        let cause = format!("`#{part}` names no mesh of the {count} in the file");
        return Err(Error::new(ErrorKind::DanglingReference, cause)
            .suggesting(part, meshes.iter().filter_map(|mesh| mesh.name.as_deref()))
            .with_remedy("end the path with `#mesh/` and a mesh's name, or its number from 0"));
    };
    Ok(primitives)
}

/// The error of a file whose data does not make a mesh.
pub(super) fn unusable(error: &MeshError) -> Error {
    let message = error.to_string();
    let cause = message.split("; ").next().unwrap_or_default();
    Error::new(ErrorKind::InvalidValue, cause).with_remedy("export the file again")
}

fn join(meshes: &[&Mesh]) -> Result<Mesh, MeshError> {
    fn gather<T: Clone>(meshes: &[&Mesh], values: impl Fn(&Mesh) -> &[T]) -> Vec<T> {
        meshes.iter().flat_map(|mesh| values(mesh)).cloned().collect()
    }
    if let [only] = meshes {
        return Ok((*only).clone());
    }
    let (mut indices, mut colors) = (Vec::new(), Vec::new());
    for mesh in meshes {
        let first = colors.len();
        indices.extend(mesh.indices().iter().map(|index| first as u32 + index));
        colors.extend(mesh.colors().unwrap_or_default());
        colors.resize(first + mesh.vertex_count(), Vec4::ONE);
    }
    let mut joined = Mesh::builder(gather(meshes, Mesh::positions), indices)
        .normals(gather(meshes, Mesh::normals))
        .uvs(gather(meshes, Mesh::uvs));
    if meshes.iter().any(|mesh| mesh.colors().is_some()) {
        joined = joined.colors(colors);
    }
    if meshes.iter().all(|mesh| mesh.joints().is_some()) {
        let joints = gather(meshes, |mesh| mesh.joints().unwrap_or_default());
        joined = joined.skin(joints, gather(meshes, |mesh| mesh.weights().unwrap_or_default()));
    }
    joined.build()
}
