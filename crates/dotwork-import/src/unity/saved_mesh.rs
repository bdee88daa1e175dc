//! Meshes that are saved in a scene, a prefab or an `.asset` file, as level-building tools do.
//!
//! One is referred to as `Level.unity#mesh/ID`, by its `fileID`. It is already in our space.

use std::collections::HashMap;

use dotwork_authoring::{AssetRef, FilePath, LoadContext, Loader, SourceError, SourceErrorKind};
use dotwork_graphics::{Mesh, Submeshes};
use glam::{Vec2, Vec3, Vec4};

use super::container::{self, class};
use super::files::read_text;
use super::node::{FileId, YamlNode, parse_file_id};
use super::yaml::{REPAIR, StringInterner};

pub(super) const EXTENSIONS: &[&str] = &["unity", "prefab", "asset"];

/// Vertex data has this many channels since Unity 2018, which also reordered them.
const CHANNELS_SINCE_2018: usize = 14;

/// Submeshes may share indices, but not more than this many times over.
const MOST_USES_OF_AN_INDEX: usize = 8;

/// Every mesh of one file. One that cannot be read does not spoil the others.
struct SavedMeshes(HashMap<FileId, Result<SavedMesh, SourceError>>);

type SavedMesh = (Mesh, Submeshes, LeftOut);

/// The fields of a saved mesh that are in use and are not carried over.
#[derive(Clone)]
pub(super) struct LeftOut(pub Vec<&'static str>);

pub(crate) fn with_saved_meshes(loader: Loader) -> Loader {
    loader
        .with_asset_format(EXTENSIONS, |asset, context| find(asset, context, |it| it.0.clone()))
        .with_asset_format(EXTENSIONS, |asset, context| find(asset, context, |it| it.1.clone()))
        .with_asset_format(EXTENSIONS, |asset, context| find(asset, context, |it| it.2.clone()))
}

fn find<T>(
    asset: &AssetRef,
    context: &mut LoadContext,
    take: fn(&SavedMesh) -> T,
) -> Result<T, SourceError> {
    let file = asset.file().cloned().unwrap_or_default();
    let meshes = context.cached(&file, |context| read_all(&file, context))?;
    let found = match asset.part() {
        Some(part) => parse_file_id(part.strip_prefix("mesh/").unwrap_or(part))
            .and_then(|id| meshes.0.get(&id)),
        None => meshes.0.values().next().filter(|_| meshes.0.len() == 1),
    };
    let found = found.ok_or_else(|| {
        let (count, part) = (meshes.0.len(), asset.part().unwrap_or_default());
        let cause = format!("`#{part}` names no mesh of the {count} in the file");
        SourceError::new(SourceErrorKind::DanglingReference, cause)
            .with_remedy("end the path with `#mesh/` and a mesh's `fileID`")
    })?;
    found.as_ref().map(take).map_err(SourceError::clone)
}

fn read_all(file: &FilePath, context: &mut LoadContext) -> Result<SavedMeshes, SourceError> {
    let text = read_text(file, context)?;
    let documents = container::read_class(&text, class::MESH, &mut StringInterner::default())
        .map_err(|fault| fault.error.at(fault.place.position()))?;
    let meshes = documents.iter().map(|document| {
        let placed = |error: SourceError| error.at(document.body.place.position());
        (document.id, read(&document.body).map_err(placed))
    });
    Ok(SavedMeshes(meshes.collect()))
}

fn read(body: &YamlNode) -> Result<SavedMesh, SourceError> {
    if body.number_at("m_CompressedMesh.m_Vertices.m_NumItems").is_some_and(|items| items > 0.0) {
        return Err(SourceError::new(SourceErrorKind::Unsupported, "the mesh is compressed")
            .with_remedy("turn its compression off in Unity"));
    }
    let damaged = |what: &str| {
        SourceError::new(SourceErrorKind::InvalidValue, format!("the mesh's {what} are damaged"))
            .with_remedy(REPAIR)
    };
    let has_color_format = body.integer_of("serializedVersion").is_some_and(|version| version < 10);
    let data = body.get("m_VertexData").and_then(|data| Vertices::new(data, has_color_format));
    let data = data.ok_or_else(|| damaged("vertices"))?;
    let (indices, counts) = triangles(body).ok_or_else(|| damaged("triangles"))?;
    let positions = data.channel(0).ok_or_else(|| damaged("vertices"))?;
    let mut mesh = Mesh::builder(positions.into_iter().map(Vec4::truncate).collect(), indices);
    if let Some(normals) = data.channel(1) {
        let or_zero =
            |normal: Vec4| if normal.is_finite() { normal.truncate() } else { Vec3::ZERO };
        mesh = mesh.normals(normals.into_iter().map(or_zero).collect());
    }
    let color = if data.channels.len() >= CHANNELS_SINCE_2018 { 3 } else { 2 };
    if let Some(colors) = data.channel(color) {
        mesh = mesh.colors(colors);
    }
    if let Some(uvs) = data.channel(color + 1) {
        let or_zero = |uv: Vec4| if uv.is_finite() { Vec2::new(uv.x, uv.y) } else { Vec2::ZERO };
        mesh = mesh.uvs(uvs.into_iter().map(or_zero).collect());
    }
    Ok((
        mesh.build().map_err(|_| damaged("vertices or triangles"))?,
        Submeshes(counts),
        left_out(body),
    ))
}

fn left_out(body: &YamlNode) -> LeftOut {
    let has_shapes =
        body.get("m_Shapes").is_some_and(|shapes| !shapes.list_of("channels").is_empty());
    let is_lines = |submesh: &YamlNode| submesh.integer_of("topology").is_some_and(|it| it > 2);
    let fields =
        [("m_Shapes", has_shapes), ("topology", body.list_of("m_SubMeshes").iter().any(is_lines))];
    LeftOut(fields.into_iter().filter_map(|(name, is_used)| is_used.then_some(name)).collect())
}

fn size_of(node: &YamlNode, name: &str) -> Option<usize> {
    node.integer_of(name)?.try_into().ok()
}

/// The indices of all submeshes, and the number of triangles in each.
fn triangles(body: &YamlNode) -> Option<(Vec<u32>, Vec<u32>)> {
    let bytes = body.bytes_of("m_IndexBuffer")?;
    let width = if body.flag_of("m_IndexFormat") == Some(true) { 4 } else { 2 };
    let (mut indices, mut counts) = (Vec::new(), Vec::new());
    let mut bytes_left = bytes.len() * MOST_USES_OF_AN_INDEX;
    for submesh in body.list_of("m_SubMeshes") {
        let base = u32::try_from(submesh.integer_of("baseVertex").unwrap_or(0)).ok()?;
        let length = size_of(submesh, "indexCount")?.checked_mul(width)?;
        bytes_left = bytes_left.checked_sub(length)?;
        let own = bytes.get(size_of(submesh, "firstByte")?..)?.get(..length)?.chunks(width);
        let own = own.map(|it| {
            base.checked_add(it.iter().rfold(0, |all, &byte| all << 8 | u32::from(byte)))
        });
        let (own, start) = (own.collect::<Option<Vec<u32>>>()?, indices.len());
        match submesh.integer_of("topology").unwrap_or(0) {
            0 => indices.extend(own.as_chunks::<3>().0.as_flattened()),
            // Unity 4 could write a strip, in which every other triangle is reversed.
            1 => {
                indices.extend(own.array_windows().enumerate().flat_map(|(number, &[a, b, c])| {
                    if number % 2 == 0 { [a, b, c] } else { [b, a, c] }
                }))
            }
            2 => indices
                .extend(own.as_chunks().0.iter().flat_map(|&[a, b, c, d]| [a, b, c, a, c, d])),
            // Lines and points keep their place in the list of materials.
            _ => {}
        }
        counts.push(((indices.len() - start) / 3) as u32);
    }
    Some((indices, counts))
}

#[derive(Clone, Copy)]
enum VertexFormat {
    Float,
    Half,
    /// From 0 to 1, in this many bytes.
    Fraction(usize),
    /// From -1 to 1.
    SignedFraction(usize),
    Integer(usize),
}

impl VertexFormat {
    /// Before Unity 2019 there was one more format, for colours, and later numbers were one higher.
    fn numbered(number: usize, has_color_format: bool) -> Option<Self> {
        Some(match number - usize::from(has_color_format && number > 2) {
            0 => Self::Float,
            1 => Self::Half,
            2 => Self::Fraction(1),
            3 => Self::SignedFraction(1),
            4 => Self::Fraction(2),
            5 => Self::SignedFraction(2),
            6 | 7 => Self::Integer(1),
            8 | 9 => Self::Integer(2),
            10 | 11 => Self::Integer(4),
            _ => return None,
        })
    }

    fn size(self) -> usize {
        match self {
            Self::Float => 4,
            Self::Half => 2,
            Self::Fraction(size) | Self::SignedFraction(size) | Self::Integer(size) => size,
        }
    }

    fn decode(self, bytes: &[u8]) -> f32 {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
        let spare = 32 - 8 * bytes.len();
        match self {
            Self::Float => f32::from_bits(bits),
            // Moved into a float's places, a half's exponent is 112 too low.
            Self::Half => {
                let moved = f32::from_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13);
                moved * f32::from_bits((127 + 112) << 23)
            }
            Self::Fraction(_) => bits as f32 / (u32::MAX >> spare) as f32,
            Self::SignedFraction(_) => {
                ((bits << spare).cast_signed() >> spare) as f32 / (i32::MAX >> spare) as f32
            }
            Self::Integer(_) => bits as f32,
        }
    }
}

struct VertexChannel {
    stream: usize,
    offset: usize,
    format: VertexFormat,
    dimension: usize,
}

/// Up to four streams, one after another. Each holds some channels of every vertex, interleaved.
struct Vertices {
    bytes: Vec<u8>,
    count: usize,
    channels: Vec<VertexChannel>,
    /// For each stream, where it starts and the size of a vertex in it.
    streams: [(usize, usize); 4],
}

impl Vertices {
    fn new(data: &YamlNode, has_color_format: bool) -> Option<Self> {
        let channel = |channel: &YamlNode| {
            let (format, dimension) = (size_of(channel, "format")?, size_of(channel, "dimension")?);
            // Unity 4 counted the four bytes of a colour as one number.
            let dimension =
                if has_color_format && (format, dimension) == (2, 1) { 4 } else { dimension };
            Some(VertexChannel {
                stream: size_of(channel, "stream").filter(|&stream| stream < 4)?,
                offset: size_of(channel, "offset").filter(|&offset| offset < 256)?,
                format: VertexFormat::numbered(format, has_color_format)?,
                // The upper bits say how many of the numbers mean something.
                dimension: Some(dimension & 0xf).filter(|&it| it <= 4)?,
            })
        };
        let channels: Vec<VertexChannel> =
            data.list_of("m_Channels").iter().map(channel).collect::<Option<_>>()?;
        let (bytes, count) = (data.bytes_of("_typelessdata")?, size_of(data, "m_VertexCount")?);
        let (mut streams, mut end) = ([(0, 0); 4], 0_usize);
        for (number, stream) in streams.iter_mut().enumerate() {
            let own = channels.iter().filter(|it| it.stream == number && it.dimension > 0);
            let Some(stride) = own.map(|it| it.offset + it.dimension * it.format.size()).max()
            else {
                continue;
            };
            *stream = (end.next_multiple_of(16), stride.next_multiple_of(4));
            end = stream
                .1
                .checked_mul(count)?
                .checked_add(stream.0)
                .filter(|&it| it <= bytes.len())?;
        }
        Some(Self { bytes, count, channels, streams })
    }

    /// The values of the channel with this number, if the mesh has it.
    fn channel(&self, number: usize) -> Option<Vec<Vec4>> {
        let channel = self.channels.get(number).filter(|channel| channel.dimension > 0)?;
        let (start, stride) = self.streams[channel.stream];
        let value = |vertex: &[u8]| {
            let mut value = Vec4::W;
            let numbers = vertex[channel.offset..].chunks(channel.format.size());
            for (axis, bytes) in numbers.take(channel.dimension).enumerate() {
                value[axis] = channel.format.decode(bytes);
            }
            value
        };
        Some(self.bytes[start..].chunks(stride).take(self.count).map(value).collect())
    }
}
