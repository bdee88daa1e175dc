//! Finds the mesh that a reference such as `model.glb#mesh/3` stands for.

use std::collections::HashMap;

use dotwork_authoring::{SourceError, SourceErrorKind};
use dotwork_graphics::{Mesh, MeshError, Submeshes};
use glam::Vec4;

/// A mesh of a file: its primitives, each of which has a material of its own.
pub(crate) struct NamedMesh {
    pub name: Option<String>,
    /// `None` for one that is not made of triangles.
    pub primitives: Vec<Option<Mesh>>,
}

pub(super) fn find(meshes: &[NamedMesh], part: Option<&str>) -> Result<Mesh, SourceError> {
    join(&primitives(meshes, part)?.iter().flatten().collect::<Vec<_>>()).map_err(|error| {
        SourceError::new(
            SourceErrorKind::InvalidValue,
            format!("the primitives cannot be joined: {error}"),
        )
    })
}

/// How the mesh that [`find`] gives divides among its materials.
pub(super) fn submeshes(
    meshes: &[NamedMesh],
    part: Option<&str>,
) -> Result<Submeshes, SourceError> {
    let primitives = primitives(meshes, part)?.iter().flatten();
    Ok(Submeshes(primitives.map(|primitive| primitive.triangle_count() as u32).collect()))
}

/// `mesh/3` and `mesh/Name` are a whole mesh, and `mesh/3/0` is one of its primitives. No part at
/// all will do for a file with one mesh.
fn primitives<'a>(
    meshes: &'a [NamedMesh],
    part: Option<&str>,
) -> Result<&'a [Option<Mesh>], SourceError> {
    let Some((mesh, primitive)) = locate(meshes, part) else {
        let (count, part) = (meshes.len(), part.unwrap_or_default());
        let cause = format!("`#{part}` names no mesh of the {count} in the file");
        return Err(SourceError::new(SourceErrorKind::DanglingReference, cause)
            .suggesting(part, meshes.iter().filter_map(|mesh| mesh.name.as_deref()))
            .with_remedy("end the path with `#mesh/` and a mesh's name, or its number from 0"));
    };
    let all = &meshes[mesh].primitives[..];
    Ok(primitive.map_or(all, |number| &all[number..=number]))
}

/// The number of the mesh that `part` stands for, and of the primitive if it is only one.
pub(super) fn locate(meshes: &[NamedMesh], part: Option<&str>) -> Option<(usize, Option<usize>)> {
    let Some(part) = part else { return (meshes.len() == 1).then_some((0, None)) };
    let path = part.strip_prefix("mesh/").unwrap_or(part);
    let below = |count: usize, number: &str| number.parse().ok().filter(|&it: &usize| it < count);
    let primitive = path.split_once('/').and_then(|(mesh, primitive)| {
        let mesh = below(meshes.len(), mesh)?;
        Some((mesh, Some(below(meshes[mesh].primitives.len(), primitive)?)))
    });
    let named = || meshes.iter().position(|mesh| mesh.name.as_deref() == Some(path));
    primitive.or_else(|| Some((below(meshes.len(), path).or_else(named)?, None)))
}

/// For each of a file's numbered parts, a name that does not depend on its number if it can help it.
/// Where names repeat, later ones get `~2`, `~3` and so on.
pub(super) fn stable_names<'a>(
    parts: impl Iterator<Item = (usize, &'a str)>,
) -> HashMap<usize, String> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let stable = |(number, name): (usize, &'a str)| {
        // These could be taken for a number, or for another part's name.
        if name.bytes().all(|byte| byte.is_ascii_digit()) || name.contains(['~', '/']) {
            return (number, number.to_string());
        }
        match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
            1 => (number, name.to_owned()),
            nth => (number, format!("{name}~{nth}")),
        }
    };
    parts.map(stable).collect()
}

/// The error of a file whose data does not make a mesh.
pub(super) fn unusable(error: &MeshError) -> SourceError {
    let message = error.to_string();
    let cause = message.split("; ").next().unwrap_or_default();
    SourceError::new(SourceErrorKind::InvalidValue, cause).with_remedy("export the file again")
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
