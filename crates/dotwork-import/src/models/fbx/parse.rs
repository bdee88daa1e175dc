//! Hands a file's bytes to the parser, under limits, and words what it finds wrong.

use dotwork_authoring::{
    FilePath, LoadContext, Position, SourceError, SourceErrorKind, SourceLocation, Warnings,
    decode_text,
};
use ufbx::{AllocatorOpts, CoordinateAxis, ErrorType, FileFormat, LoadOpts, WarningType};

use crate::models::files::{check_is_fetched, stem};

/// Arrays are compressed, so a small file can ask for a great deal of memory. The parser may use
/// this much for its work and as much again for its result.
const FREE_MEMORY: usize = 32 << 20;
const MEMORY_PER_BYTE: usize = 128;
const MAX_MEMORY: usize = 3 << 30;

const MAX_NODE_DEPTH: u32 = 1024;

const BINARY_MARK: &[u8] = b"Kaydara FBX Binary";

/// The most material libraries that are read for one OBJ file.
const MAX_LIBRARIES: usize = 16;

pub(super) struct Parsed {
    pub scene: ufbx::SceneRoot,
    pub is_obj: bool,
    /// The size of the file.
    pub bytes: usize,
    /// Why a material that an OBJ file uses may be undefined, if the file names a library.
    pub library_problem: Option<String>,
}

pub(super) fn parse(
    file: &FilePath,
    context: &mut LoadContext,
    warnings: &mut Warnings,
) -> Result<Parsed, SourceError> {
    let is_obj = file.extension() == "obj";
    let mut bytes = context.read(file)?;
    check_is_fetched(&bytes)?;
    if is_obj || !bytes.starts_with(BINARY_MARK) {
        bytes = plain_text(bytes)?;
    }
    let (library, library_problem) =
        if is_obj { material_libraries(&bytes, file, context)? } else { Default::default() };

    // Cameras and lights are turned to face +Z, as ours do.
    let facing_z = ufbx::CoordinateAxes {
        right: CoordinateAxis::NegativeX,
        up: CoordinateAxis::PositiveY,
        front: CoordinateAxis::NegativeZ,
    };
    let options = LoadOpts {
        temp_allocator: memory_limit(bytes.len() + library.len()),
        result_allocator: memory_limit(bytes.len() + library.len()),
        node_depth_limit: MAX_NODE_DEPTH,
        file_format: if is_obj { FileFormat::Obj } else { FileFormat::Fbx },
        // Sound files have such indices for corners with no UV, so each attribute judges its own.
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        pivot_handling: ufbx::PivotHandling::AdjustToRotationPivot,
        inherit_mode_handling: ufbx::InheritModeHandling::CompensateNoFallback,
        target_camera_axes: facing_z,
        target_light_axes: facing_z,
        clean_skin_weights: true,
        skip_mesh_parts: true,
        // One mesh, which is then divided by the names of its groups.
        obj_merge_objects: true,
        obj_merge_groups: true,
        obj_mtl_data: library.as_slice().into(),
        ..LoadOpts::default()
    };
    let scene = ufbx::load_memory(&bytes, options).map_err(|error| refusal(&error))?;
    if is_obj && scene.meshes.is_empty() {
        return Err(damaged("it has no faces"));
    }
    if !is_obj && scene.metadata.ascii && !is_whole(&bytes) {
        return Err(damaged("it is cut short"));
    }
    if scene.root_node.children.is_empty() && scene.anim_stacks.is_empty() {
        return Err(damaged("it has no objects, and may be cut short"));
    }
    for warning in &scene.metadata.warnings {
        let message = match warning.type_ {
            WarningType::TruncatedArray | WarningType::MissingGeometryData => {
                "some data of a mesh is missing, so the mesh may look wrong"
            }
            WarningType::UnknownObjDirective => "lines that are not faces or vertices were skipped",
            WarningType::UnsupportedVersion => "this version of FBX is unknown, and may be misread",
            _ => continue,
        };
        warnings.add_loss("ModelData", message, SourceLocation::new(file, Position::default()));
    }
    Ok(Parsed { scene, is_obj, bytes: bytes.len(), library_problem })
}

pub(super) fn memory_limit(file_bytes: usize) -> AllocatorOpts {
    let limit = file_bytes.saturating_mul(MEMORY_PER_BYTE).saturating_add(FREE_MEMORY);
    AllocatorOpts { memory_limit: limit.min(MAX_MEMORY), ..AllocatorOpts::default() }
}

pub(super) fn too_large() -> SourceError {
    SourceError::new(
        SourceErrorKind::Limit,
        "the data expands past the limit for a file of this size",
    )
    .with_remedy("export the file again, or split it")
}

pub(super) fn refusal(error: &ufbx::Error) -> SourceError {
    match error.type_ {
        ErrorType::MemoryLimit | ErrorType::AllocationLimit | ErrorType::OutOfMemory => too_large(),
        ErrorType::NodeDepthLimit => {
            let cause = format!("nodes nest deeper than the limit of {MAX_NODE_DEPTH} levels");
            SourceError::new(SourceErrorKind::Limit, cause).with_remedy("flatten the hierarchy")
        }
        ErrorType::EmptyFile => damaged("it is empty"),
        ErrorType::TruncatedFile => damaged("it is cut short"),
        ErrorType::Unknown | ErrorType::UnrecognizedFileFormat => {
            damaged("it is cut short, has broken data, or is not what its extension says")
        }
        _ => damaged(error.description.to_lowercase()),
    }
}

/// Text with no byte-order mark, and with line ends that the parser knows. Without a mark the
/// encoding is left alone, since exporters write comments and names in whichever they like.
fn plain_text(bytes: Vec<u8>) -> Result<Vec<u8>, SourceError> {
    let marks: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
    let has_mark = marks.iter().any(|mark| bytes.starts_with(mark));
    let mut bytes = if has_mark { decode_text(bytes)?.into_bytes() } else { bytes };
    if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    if let Some(line) = lines(&bytes).position(|line| line.starts_with(b"<<<<<<<")) {
        return Err(SourceError::new(
            SourceErrorKind::Syntax,
            "the file has merge-conflict markers",
        )
        .with_remedy("finish the merge")
        .at(Position::new(line as u32 + 1, 1)));
    }
    Ok(bytes)
}

/// Whether text FBX gets as far as its connections, and closes all its braces. The parser takes the
/// end of the text for the end of whatever is open.
fn is_whole(text: &[u8]) -> bool {
    let (mut open, mut has_connections) = (0_isize, false);
    for line in lines(text).filter(|line| !line.starts_with(b";")) {
        has_connections |= line.starts_with(b"Connections");
        for &byte in line.split(|&byte| byte == b'"').step_by(2).flatten() {
            open += isize::from(byte == b'{') - isize::from(byte == b'}');
        }
    }
    has_connections && open <= 0
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii)
}

/// The text of the `.mtl` files that an OBJ file names, and what to blame for a material that they lack.
fn material_libraries(
    text: &[u8],
    file: &FilePath,
    context: &mut LoadContext,
) -> Result<(Vec<u8>, Option<String>), SourceError> {
    let (mut joined, mut missing, mut read) = (Vec::new(), None, Vec::new());
    for name in lines(text).filter_map(|line| line.strip_prefix(b"mtllib")).take(MAX_LIBRARIES) {
        let name = String::from_utf8_lossy(name.trim_ascii());
        let named = file.sibling(name.trim_matches('"'));
        // A model is often moved or renamed together with its library.
        let beside = [named.file_name(), &format!("{}.mtl", stem(file))].map(|it| file.sibling(it));
        match [named].into_iter().chain(beside).find(|path| context.exists(path)) {
            Some(path) if read.contains(&path) => {}
            Some(path) => {
                let bytes = context.read(&path)?;
                let text = check_is_fetched(&bytes).and_then(|()| plain_text(bytes));
                joined.extend(text.map_err(|error| error.in_file(&path))?);
                joined.push(b'\n');
                missing.get_or_insert_with(|| format!("`{name}` lacks a material"));
                read.push(path);
            }
            None => missing = Some(format!("`{name}` is missing")),
        }
    }
    Ok((joined, missing))
}

/// The error of a file that breaks the format's rules.
pub(super) fn damaged(cause: impl std::fmt::Display) -> SourceError {
    SourceError::new(SourceErrorKind::InvalidValue, format!("the file is damaged: {cause}"))
        .with_remedy("export it again, or restore it from version control")
}
