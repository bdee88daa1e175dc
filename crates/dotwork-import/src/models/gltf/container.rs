//! Opens a file: its JSON, and the buffers inside and beside it.

use std::collections::BTreeMap;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use dotwork_authoring::{FilePath, LoadContext, SourceError, SourceErrorKind, decode_text};
use gltf::json::Root;
use serde_json::{Value, json};

use super::accessor::BufferBytes;
use super::errors::invalid;
use super::{extensions, syntax};
use crate::models::files::check_is_fetched;

/// The bytes of a binary file's header: its mark, its version and its length.
const HEADER: usize = 12;

pub(super) fn open<'file>(
    bytes: &'file [u8],
    file: &FilePath,
    context: &mut LoadContext,
) -> Result<(Root, Value, Vec<BufferBytes<'file>>), SourceError> {
    check_is_fetched(bytes)?;
    let (json, mut chunk) = if bytes.starts_with(b"glTF") {
        let glb = split_binary(bytes)?;
        (glb.json, glb.bin)
    } else if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
        (decode_text(bytes.to_vec())?.into_bytes().into(), None)
    } else {
        (bytes.into(), None)
    };
    let (root, untyped) = parse(&json)?;

    // Any number of buffers may name one file.
    let mut files: BTreeMap<FilePath, BufferBytes> = BTreeMap::new();
    let mut buffers = Vec::new();
    for (index, buffer) in root.buffers.iter().enumerate() {
        let unreadable = |why: &str| invalid(format!("`buffers[{index}]` {why}"));
        buffers.push(match buffer.uri.as_deref() {
            None => Rc::new(chunk.take().ok_or_else(|| unreadable("has no data"))?),
            Some(uri) if uri.starts_with("data:") => {
                Rc::new(decode_data(uri).ok_or_else(|| unreadable("is not proper Base64"))?.into())
            }
            Some(uri) if uri.contains("://") => {
                let error = unreadable("is at a web address, and nothing is downloaded");
                return Err(error.with_remedy("export the model as one `.glb` file"));
            }
            Some(uri) => {
                let path = path_of(uri, file);
                if !files.contains_key(&path) {
                    let bytes = context.read(&path).map_err(|error| error.in_file(file))?;
                    check_is_fetched(&bytes).map_err(|error| error.in_file(&path))?;
                    files.insert(path.clone(), Rc::new(bytes.into()));
                }
                files[&path].clone()
            }
        });
    }
    Ok((root, untyped, buffers))
}

fn split_binary(bytes: &[u8]) -> Result<gltf::Glb<'_>, SourceError> {
    let words = bytes.as_chunks().0;
    let word = |index: usize| words.get(index).map(|&word| u32::from_le_bytes(word) as usize);
    if word(1) == Some(1) {
        return Err(wrong_version("1"));
    }
    let whole = word(2).filter(|&length| length >= HEADER).and_then(|length| bytes.get(..length));
    let whole = whole.ok_or_else(|| invalid("the file is cut short, or its header is damaged"))?;
    gltf::Glb::from_slice(whole).map_err(|error| invalid(format!("the file is damaged: {error}")))
}

fn wrong_version(version: &str) -> SourceError {
    SourceError::new(
        SourceErrorKind::Unsupported,
        format!("this is glTF {version}, and only 2.0 can be read"),
    )
    .with_remedy("export it as glTF 2.0")
}

fn parse(json: &[u8]) -> Result<(Root, Value), SourceError> {
    let mut value = syntax::parse_json(json)?;
    let version = value["asset"]["version"].as_str().filter(|it| !it.starts_with('2'));
    if let Some(version) = version {
        return Err(wrong_version(version));
    }
    let required = value["extensionsRequired"].as_array().into_iter().flatten();
    required.filter_map(Value::as_str).try_for_each(extensions::check_required)?;
    fill_optional_parts(&mut value);
    let untyped = take_untyped_parts(&mut value);
    Ok((syntax::to_root(value)?, untyped))
}

/// The parts whose form extensions change, in the same places as in the file. Textures and their
/// like are taken out, since the parser would refuse some of those forms.
fn take_untyped_parts(root: &mut Value) -> Value {
    let nodes = root["nodes"].as_array().into_iter().flatten();
    let nodes: Value = nodes.map(|node| json!({ "extensions": node["extensions"] })).collect();
    let mut parts =
        json!({ "nodes": nodes, "materials": root["materials"], "extensions": root["extensions"] });
    for key in ["textures", "images", "samplers"] {
        parts[key] = root.as_object_mut().and_then(|root| root.remove(key)).unwrap_or_default();
    }
    parts
}

/// The bytes of a `data:` address.
pub(super) fn decode_data(uri: &str) -> Option<Vec<u8>> {
    let (_, digits) = uri.split_once(";base64,")?;
    STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).ok()
}

/// The file that a relative address in `file` stands for.
pub(super) fn path_of(uri: &str, file: &FilePath) -> FilePath {
    file.sibling(&percent_encoding::percent_decode_str(uri).decode_utf8_lossy())
}

/// The format allows an empty scene and a channel with no node, but the parser does not.
fn fill_optional_parts(root: &mut Value) {
    fn elements<'a>(of: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
        of.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
    }
    for scene in elements(root, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    for channel in elements(root, "animations").flat_map(|it| elements(it, "channels")) {
        if let Some(Value::Object(target)) = channel.get_mut("target")
            && !target.contains_key("node")
        {
            target.extend([("node".into(), 0.into()), ("path".into(), "pointer".into())]);
        }
    }
}
