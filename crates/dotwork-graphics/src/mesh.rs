//! Triangle meshes. Unity's counterpart is `Mesh`.
//!
//! A [`Mesh`] is checked when it is built and never changes: every index names a vertex, every
//! attribute has one value per vertex, and every number is finite.

use std::fmt;

use dotwork_storage::{Data, DataError, Decoder, Encoder, Field, Shape};
use glam::{Vec2, Vec3, Vec4};

use crate::Bounds;

/// Triangles with a position, a unit normal and a UV at each vertex, and optionally a colour and
/// the joints that move it.
///
/// ```
/// use dotwork_graphics::Mesh;
/// use glam::Vec3;
///
/// let mesh = Mesh::builder(vec![Vec3::ZERO, Vec3::Z, Vec3::X], vec![0, 1, 2]).build()?;
/// assert_eq!(mesh.normals(), [Vec3::Y; 3]);
/// # Ok::<(), dotwork_graphics::MeshError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
    joints: Vec<[u16; 4]>,
    weights: Vec<Vec4>,
    indices: Vec<u32>,
    bounds: Bounds,
}

impl Mesh {
    /// Starts a mesh. Each three `indices` name the corners of a triangle, clockwise as seen from
    /// its front.
    pub fn builder(positions: Vec<Vec3>, indices: Vec<u32>) -> MeshBuilder {
        MeshBuilder { positions, indices, normals: None, uvs: None, colors: None, skin: None }
    }

    /// Each vertex's position.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// Each vertex's unit normal.
    pub fn normals(&self) -> &[Vec3] {
        &self.normals
    }

    /// Each vertex's texture coordinate, with (0, 0) at the bottom left.
    pub fn uvs(&self) -> &[Vec2] {
        &self.uvs
    }

    /// Each vertex's sRGB colour and opacity, which tint the material's.
    pub fn colors(&self) -> Option<&[Vec4]> {
        present(&self.colors)
    }

    /// The four joints that move each vertex, if the mesh is skinned.
    pub fn joints(&self) -> Option<&[[u16; 4]]> {
        present(&self.joints)
    }

    /// The share that each of a vertex's joints has in it. A vertex's shares sum to one.
    pub fn weights(&self) -> Option<&[Vec4]> {
        present(&self.weights)
    }

    /// Three vertex numbers for each triangle.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.positions.len()
    }

    /// The number of triangles.
    pub fn triangle_count(&self) -> usize {
        self.indices.len() / 3
    }

    /// The corners of each triangle.
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [Vec3; 3]> {
        let triangles = self.indices.as_chunks().0.iter();
        triangles.map(|corners| corners.map(|index| self.positions[index as usize]))
    }

    /// The smallest box around the vertices.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }
}

/// A mesh from a file is checked like any other, and its bounds are worked out again.
impl Data for Mesh {
    fn shape() -> Shape {
        Shape::Struct(vec![
            Field::of::<Vec<Vec3>>("positions"),
            Field::of::<Vec<u32>>("indices"),
            Field::of::<Vec<Vec3>>("normals"),
            Field::of::<Vec<Vec2>>("uvs"),
            Field::of::<Vec<Vec4>>("colors"),
            Field::of::<Vec<[u16; 4]>>("joints"),
            Field::of::<Vec<Vec4>>("weights"),
        ])
    }

    fn encode(&self, output: &mut Encoder) {
        output.write(&self.positions);
        output.write(&self.indices);
        output.write(&self.normals);
        output.write(&self.uvs);
        output.write(&self.colors);
        output.write(&self.joints);
        output.write(&self.weights);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let builder = Self::builder(input.read()?, input.read()?);
        let mut builder = builder.normals(input.read()?).uvs(input.read()?);
        builder.colors = Some(input.read()?).filter(|colors: &Vec<Vec4>| !colors.is_empty());
        let (joints, weights): (Vec<[u16; 4]>, Vec<Vec4>) = (input.read()?, input.read()?);
        builder.skin = (!joints.is_empty() || !weights.is_empty()).then_some((joints, weights));
        builder.build().map_err(|error| DataError::new(error.to_string()))
    }
}

fn present<T>(values: &[T]) -> Option<&[T]> {
    (!values.is_empty()).then_some(values)
}

/// A mesh that has not been checked yet. See [`Mesh::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct MeshBuilder {
    positions: Vec<Vec3>,
    indices: Vec<u32>,
    normals: Option<Vec<Vec3>>,
    uvs: Option<Vec<Vec2>>,
    colors: Option<Vec<Vec4>>,
    skin: Option<(Vec<[u16; 4]>, Vec<Vec4>)>,
}

impl MeshBuilder {
    /// Sets the normals, which may have any length. Where one is zero, or without this call, a
    /// vertex gets the average of the triangles around it.
    pub fn normals(self, normals: Vec<Vec3>) -> Self {
        Self { normals: Some(normals), ..self }
    }

    /// Sets the texture coordinates, which are otherwise zero.
    pub fn uvs(self, uvs: Vec<Vec2>) -> Self {
        Self { uvs: Some(uvs), ..self }
    }

    /// Gives each vertex an sRGB colour and opacity.
    pub fn colors(self, colors: Vec<Vec4>) -> Self {
        Self { colors: Some(colors), ..self }
    }

    /// Gives each vertex four joints and their weights, which are scaled to sum to one.
    pub fn skin(self, joints: Vec<[u16; 4]>, weights: Vec<Vec4>) -> Self {
        Self { skin: Some((joints, weights)), ..self }
    }

    /// Checks the data and makes the mesh.
    pub fn build(self) -> Result<Mesh, MeshError> {
        self.check()?;
        let Self { positions, indices, .. } = self;
        let mut normals = self.normals.unwrap_or_else(|| vec![Vec3::ZERO; positions.len()]);
        finish_normals(&mut normals, &positions, &indices);
        let (joints, weights) = self.skin.unwrap_or_default();
        Ok(Mesh {
            uvs: self.uvs.unwrap_or_else(|| vec![Vec2::ZERO; positions.len()]),
            colors: self.colors.unwrap_or_default(),
            weights: weights.into_iter().map(shares).collect(),
            bounds: Bounds::from_points(positions.iter().copied()).unwrap_or_default(),
            positions,
            normals,
            joints,
            indices,
        })
    }

    fn check(&self) -> Result<(), MeshError> {
        let vertices = self.positions.len();
        if !self.indices.len().is_multiple_of(3) {
            return Err(MeshError::PartialTriangle { indices: self.indices.len() });
        }
        if let Some(place) = self.indices.iter().position(|&index| index as usize >= vertices) {
            let (triangle, index) = (place / 3, self.indices[place]);
            return Err(MeshError::MissingVertex { triangle, index, vertices });
        }
        self.check_attribute("position", Some(&self.positions), |value| value.is_finite())?;
        self.check_attribute("normal", self.normals.as_ref(), |value| value.is_finite())?;
        self.check_attribute("UV", self.uvs.as_ref(), |value| value.is_finite())?;
        self.check_attribute("colour", self.colors.as_ref(), |value| value.is_finite())?;
        let Some((joints, weights)) = &self.skin else { return Ok(()) };
        self.check_attribute("joint set", Some(joints), |_| true)?;
        self.check_attribute("weight set", Some(weights), |&value| total(value).is_finite())?;
        let unusable = |weights: &Vec4| weights.min_element() < 0.0 || total(*weights) == 0.0;
        weights
            .iter()
            .position(unusable)
            .map_or(Ok(()), |vertex| Err(MeshError::Weights { vertex }))
    }

    fn check_attribute<T>(
        &self,
        attribute: &'static str,
        values: Option<&Vec<T>>,
        is_finite: impl Fn(&T) -> bool,
    ) -> Result<(), MeshError> {
        let Some(values) = values else { return Ok(()) };
        let vertices = self.positions.len();
        if values.len() != vertices {
            return Err(MeshError::AttributeCount { attribute, count: values.len(), vertices });
        }
        let spoilt = values.iter().position(|value| !is_finite(value));
        spoilt.map_or(Ok(()), |vertex| Err(MeshError::NotFinite { attribute, vertex }))
    }
}

fn total(weights: Vec4) -> f32 {
    weights.x + weights.y + weights.z + weights.w
}

/// Values this near to one are left alone, so that rebuilding a mesh does not change its bits.
fn is_about_one(value: f32) -> bool {
    (value - 1.0).abs() < 1e-5
}

fn shares(weights: Vec4) -> Vec4 {
    if is_about_one(total(weights)) { weights } else { weights / total(weights) }
}

/// Brings normals to unit length, and takes those of length zero from the triangles around them.
fn finish_normals(normals: &mut [Vec3], positions: &[Vec3], indices: &[u32]) {
    let mut from_faces = None;
    for (vertex, normal) in normals.iter_mut().enumerate() {
        if !is_about_one(normal.length_squared()) {
            *normal = normal.try_normalize().unwrap_or_else(|| {
                let sums = from_faces.get_or_insert_with(|| face_normal_sums(positions, indices));
                sums[vertex].normalize_or(Vec3::Y)
            });
        }
    }
}

/// For each vertex, the normals of its triangles, weighted by area.
fn face_normal_sums(positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; positions.len()];
    for corners in indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|index| positions[index as usize]);
        let normal = (b - a).cross(c - a);
        corners.iter().for_each(|&index| sums[index as usize] += normal);
    }
    sums
}

/// Why data does not make a mesh. Vertices and triangles are numbered from zero.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshError {
    /// The number of indices is not a multiple of three.
    PartialTriangle {
        /// The number of indices.
        indices: usize,
    },
    /// A triangle names a vertex beyond the last.
    MissingVertex {
        /// The triangle.
        triangle: usize,
        /// The vertex that it names.
        index: u32,
        /// The number of vertices.
        vertices: usize,
    },
    /// An attribute does not have one value per vertex.
    AttributeCount {
        /// The attribute's name.
        attribute: &'static str,
        /// The number of its values.
        count: usize,
        /// The number of vertices.
        vertices: usize,
    },
    /// A value is infinite or NaN.
    NotFinite {
        /// The attribute's name.
        attribute: &'static str,
        /// The vertex.
        vertex: usize,
    },
    /// A vertex has a negative joint weight, or none above zero.
    Weights {
        /// The vertex.
        vertex: usize,
    },
}

impl fmt::Display for MeshError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PartialTriangle { indices } => {
                write!(f, "the mesh has {indices} indices; give three for each triangle")
            }
            Self::MissingVertex { triangle, index, vertices } => write!(
                f,
                "triangle {triangle} names vertex {index}, but the mesh has {vertices} vertices; \
                 number them from zero"
            ),
            Self::AttributeCount { attribute, count, vertices } => write!(
                f,
                "the mesh has {vertices} vertices but {count} {attribute}s; give one for each vertex"
            ),
            Self::NotFinite { attribute, vertex } => {
                write!(
                    f,
                    "the {attribute} of vertex {vertex} is infinite or NaN; give finite numbers"
                )
            }
            Self::Weights { vertex } => write!(
                f,
                "the joint weights of vertex {vertex} are negative or all zero; give at least one \
                 joint a weight above zero, and none below"
            ),
        }
    }
}

impl std::error::Error for MeshError {}
