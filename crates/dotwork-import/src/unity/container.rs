//! Splits a Unity text asset into its objects.
//!
//! The file as a whole is not valid YAML: its tag is declared for the first document only, and a
//! header may end in `stripped`. So headers are read here and only bodies go to the YAML parser.

use std::collections::HashSet;
use std::rc::Rc;

use dotwork_authoring::{SourceError, SourceErrorKind};

use super::node::{FileId, ImportFault, YamlContent, YamlNode, YamlPosition, parse_file_id};
use super::yaml::{self, REPAIR, StringInterner};

/// Unity's numbers for the classes that the importer knows.
pub(super) mod class {
    pub const GAME_OBJECT: u32 = 1;
    pub const TRANSFORM: u32 = 4;
    pub const TIME_MANAGER: u32 = 5;
    pub const CAMERA: u32 = 20;
    pub const MATERIAL: u32 = 21;
    pub const MESH_RENDERER: u32 = 23;
    pub const MESH_FILTER: u32 = 33;
    pub const MESH: u32 = 43;
    pub const RIGIDBODY: u32 = 54;
    pub const PHYSICS_MANAGER: u32 = 55;
    pub const HINGE_JOINT: u32 = 59;
    pub const MESH_COLLIDER: u32 = 64;
    pub const BOX_COLLIDER: u32 = 65;
    #[cfg(feature = "models")]
    pub const ANIMATION_CLIP: u32 = 74;
    #[cfg(feature = "models")]
    pub const ANIMATOR: u32 = 95;
    pub const RENDER_SETTINGS: u32 = 104;
    pub const LIGHT: u32 = 108;
    pub const MONO_BEHAVIOUR: u32 = 114;
    pub const PHYSIC_MATERIAL: u32 = 134;
    pub const SPHERE_COLLIDER: u32 = 135;
    pub const CAPSULE_COLLIDER: u32 = 136;
    pub const SKINNED_MESH_RENDERER: u32 = 137;
    pub const FIXED_JOINT: u32 = 138;
    pub const CHARACTER_CONTROLLER: u32 = 143;
    pub const CHARACTER_JOINT: u32 = 144;
    pub const SPRING_JOINT: u32 = 145;
    pub const CONFIGURABLE_JOINT: u32 = 153;
    pub const LIGHTMAP_SETTINGS: u32 = 157;
    pub const NAV_MESH_SETTINGS: u32 = 196;
    pub const RECT_TRANSFORM: u32 = 224;
    pub const PREFAB_INSTANCE: u32 = 1001;
    pub const SCENE_ROOTS: u32 = 1_660_057_539;

    pub fn is_transform(class: u32) -> bool {
        matches!(class, TRANSFORM | RECT_TRANSFORM)
    }

    pub fn is_collider(class: u32) -> bool {
        matches!(
            class,
            BOX_COLLIDER
                | SPHERE_COLLIDER
                | CAPSULE_COLLIDER
                | MESH_COLLIDER
                | CHARACTER_CONTROLLER
        )
    }

    pub fn is_joint(class: u32) -> bool {
        matches!(
            class,
            FIXED_JOINT | HINGE_JOINT | SPRING_JOINT | CHARACTER_JOINT | CONFIGURABLE_JOINT
        )
    }

    /// Whether it is a scene's or a project's settings, or a physic material.
    pub fn is_settings(class: u32) -> bool {
        matches!(
            class,
            RENDER_SETTINGS
                | LIGHTMAP_SETTINGS
                | NAV_MESH_SETTINGS
                | PHYSICS_MANAGER
                | TIME_MANAGER
                | PHYSIC_MATERIAL
        )
    }

    /// Whether it becomes something of ours. Other components are only kept as data.
    pub fn is_understood(class: u32) -> bool {
        is_transform(class)
            || is_collider(class)
            || is_joint(class)
            || matches!(
                class,
                GAME_OBJECT
                    | CAMERA
                    | LIGHT
                    | MATERIAL
                    | MESH_RENDERER
                    | MESH_FILTER
                    | RIGIDBODY
                    | MONO_BEHAVIOUR
                    | SKINNED_MESH_RENDERER
                    | PREFAB_INSTANCE
                    | SCENE_ROOTS
            )
    }
}

/// The one field of a skimmed mesh: its id in the file that it is saved in. Ids change when a
/// prefab is expanded, and this one is needed to find the mesh's data again.
pub(super) const SAVED_ID: &str = "saved id";

/// One object of a file.
pub(super) struct YamlDocument {
    pub class: u32,
    pub id: FileId,
    /// Whether this only stands for an object inside a prefab instance.
    pub stripped: bool,
    pub type_name: Rc<str>,
    /// A map, placed at the header. One that was only skimmed has few fields or none.
    pub body: YamlNode,
}

/// Reads every object of `text`, which is file number `file` of this import.
pub(super) fn read(
    text: &str,
    file: u32,
    words: &mut StringInterner,
) -> Result<Vec<YamlDocument>, ImportFault> {
    let mut documents = Vec::new();
    for UnparsedDocument { class, id, stripped, place, body } in split(text, file)? {
        let (type_name, body) = if class::is_understood(class) {
            parse_body(body, place, words)?
        } else if class == class::MESH && !stripped {
            let id = YamlNode::new(place, YamlContent::Text(id.to_string().into()));
            let fields = [(SAVED_ID.into(), id)].into_iter().collect();
            ("Mesh".into(), YamlNode::new(place, YamlContent::Map(Box::new(fields))))
        } else {
            // Nothing depends on these, so damage in one is no reason to refuse the file.
            let skimmed = skim_body(body, place, words)?;
            let is_component = skimmed.1.get("m_GameObject").is_some();
            let is_wanted = is_component || stripped || class::is_settings(class);
            is_wanted.then(|| parse_body(body, place, words).ok()).flatten().unwrap_or(skimmed)
        };
        documents.push(YamlDocument { class, id, stripped, type_name, body });
    }
    Ok(documents)
}

/// Reads the objects of one class in full, and no others.
#[cfg(feature = "models")]
pub(super) fn read_class(
    text: &str,
    class: u32,
    words: &mut StringInterner,
) -> Result<Vec<YamlDocument>, ImportFault> {
    read_classes(text, 0, &[class], words)
}

/// The same for several classes, in file number `file` of an import.
#[cfg(feature = "models")]
pub(super) fn read_classes(
    text: &str,
    file: u32,
    classes: &[u32],
    words: &mut StringInterner,
) -> Result<Vec<YamlDocument>, ImportFault> {
    let sections = split(text, file)?.into_iter();
    let sections = sections.filter(|it| classes.contains(&it.class) && !it.stripped);
    let parse = |UnparsedDocument { class, id, stripped, place, body }| {
        let (type_name, body) = parse_body(body, place, words)?;
        Ok(YamlDocument { class, id, stripped, type_name, body })
    };
    sections.map(parse).collect()
}

/// An object whose body is still text.
struct UnparsedDocument<'text> {
    class: u32,
    id: FileId,
    stripped: bool,
    place: YamlPosition,
    body: &'text str,
}

fn split(text: &str, file: u32) -> Result<Vec<UnparsedDocument<'_>>, ImportFault> {
    let place = |line: u32| YamlPosition { file, line, column: 1 };
    let mut headers: Vec<(YamlPosition, &str, std::ops::Range<usize>)> = Vec::new();
    let mut offset = 0;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let end = offset + line.len();
        if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|mark| line.starts_with(mark)) {
            let cause = "the file has merge-conflict markers";
            return Err(place(number).fault(SourceErrorKind::Syntax, cause, "finish the merge"));
        } else if line.starts_with("---") {
            headers.push((place(number), line, end..end));
        } else if let Some((_, _, body)) = headers.last_mut() {
            body.end = end;
        }
        offset = end;
    }

    let mut seen = HashSet::with_capacity(headers.len());
    let mut sections = Vec::with_capacity(headers.len());
    for (place, header, body) in headers {
        let (class, id, stripped) = parse_header(header).ok_or_else(|| {
            place.fault(
                SourceErrorKind::Syntax,
                "this is not a header like `--- !u!1 &12345`",
                REPAIR,
            )
        })?;
        if !seen.insert(id) {
            let cause = format!("a second object has the id {id}, as after a bad merge");
            return Err(place.fault(
                SourceErrorKind::Duplicate,
                cause,
                "delete or renumber one of them",
            ));
        }
        sections.push(UnparsedDocument { class, id, stripped, place, body: &text[body] });
    }
    Ok(sections)
}

/// Refuses anything but a Unity text asset, and says what it is instead.
pub(super) fn check_format(bytes: &[u8]) -> Result<(), SourceError> {
    let head = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let head = &head[..head.len().min(1024)];
    let starts_with = |start: &str| head.starts_with(start.as_bytes());
    let (cause, remedy) = if ["%YAML", "%TAG", "--- !u!", "<<<<<<<"].into_iter().any(starts_with) {
        return Ok(());
    } else if starts_with("version https://git-lfs") {
        ("this is a Git LFS pointer, not the file itself", "run `git lfs pull`")
    } else if head.is_empty() {
        ("the file is empty", "restore it, or save it again from Unity")
    } else if head.contains(&0) {
        (
            "this is a binary file, and only Unity's text format can be read",
            "in Unity, set Project Settings > Editor > Asset Serialization to Force Text",
        )
    } else {
        ("this is not a Unity text asset, which starts with `%YAML 1.1`", "check the file's name")
    };
    Err(SourceError::new(SourceErrorKind::Unsupported, cause).with_remedy(remedy))
}

fn parse_header(line: &str) -> Option<(u32, FileId, bool)> {
    let mut words = line.strip_prefix("---")?.split_ascii_whitespace();
    let class = words.next()?.strip_prefix("!u!")?.parse().ok()?;
    let id = parse_file_id(words.next()?.strip_prefix('&')?)?;
    Some((class, id, words.next() == Some("stripped")))
}

fn parse_body(
    text: &str,
    header: YamlPosition,
    words: &mut StringInterner,
) -> Result<(Rc<str>, YamlNode), ImportFault> {
    let root = yaml::parse(text, YamlPosition { line: header.line + 1, ..header }, words)?;
    if let YamlContent::Map(mut root) = root.content
        && root.len() == 1
        && let Some((type_name, body)) = root.pop()
        && body.fields().is_some()
    {
        return Ok((type_name, YamlNode::new(header, body.content)));
    }
    let cause = "this object is cut short or wrongly indented: it is not a type name with fields";
    Err(header.fault(SourceErrorKind::Syntax, cause, REPAIR))
}

/// Takes only the type name and the owner, if there is one.
fn skim_body(
    text: &str,
    header: YamlPosition,
    words: &mut StringInterner,
) -> Result<(Rc<str>, YamlNode), ImportFault> {
    let type_name = text.split(':').next().unwrap_or_default().trim();
    let mut lines = text.lines().zip(header.line + 1..);
    let content = match lines.find(|(line, _)| line.trim_start().starts_with("m_GameObject:")) {
        Some((owner, line)) => yaml::parse(owner, YamlPosition { line, ..header }, words)?.content,
        None => YamlContent::Map(Box::default()),
    };
    Ok((type_name.into(), YamlNode::new(header, content)))
}
