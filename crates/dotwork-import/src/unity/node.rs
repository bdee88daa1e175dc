//! The untyped tree of one Unity object's fields.
//!
//! Scalars stay text until a receiving field gives them a type: a name can be `1`, and a guid can
//! look like a float. Unity's counterpart is `SerializedProperty`.

use std::collections::BTreeMap;
use std::rc::Rc;

use dotwork_authoring::{Position, SourceError, SourceErrorKind};
use indexmap::IndexMap;

/// Identifies an object within one file. Unity calls it a `fileID`.
pub(super) type FileId = i64;

/// Fields by name, in the order written.
pub(super) type YamlMap = IndexMap<Rc<str>, YamlNode>;

/// Identifies an asset within a project, through the asset's `.meta` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Guid(pub u128);

impl Guid {
    pub fn parse(text: &str) -> Option<Self> {
        let valid = text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        valid.then(|| u128::from_str_radix(text, 16).ok().map(Self))?
    }

    /// Whether this names one of the resource files that ship inside the editor.
    pub fn is_built_in(self) -> bool {
        self.0 & !(0xf << 60) == 0
    }
}

impl std::fmt::Display for Guid {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

/// Where something was written. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct YamlPosition {
    /// An index into the files that this import has read.
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// What a `{fileID: ...}` points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileReference {
    Null,
    /// An object of the same file, not yet found.
    Local(FileId),
    /// An item of the same graph, this many places after the item that holds the reference. Being
    /// relative, it stays right when a prefab is copied into a larger graph.
    Linked(isize),
    Asset(Guid, FileId),
}

#[derive(Clone, Debug)]
pub(super) struct YamlNode {
    pub place: YamlPosition,
    pub content: YamlContent,
}

#[derive(Clone, Debug)]
pub(super) enum YamlContent {
    /// A list element or field that an override made room for and did not fill.
    Unset,
    Text(Rc<str>),
    Reference(FileReference),
    List(Vec<YamlNode>),
    Map(Box<YamlMap>),
    Packed(Box<PackedList>),
}

/// A list of integers written as one hexadecimal string, with overrides laid over it. They cannot
/// be applied earlier, because only the receiving field knows how wide an element is.
#[derive(Clone, Debug)]
pub(super) struct PackedList {
    pub hex: Rc<str>,
    pub length: Option<usize>,
    pub replaced: BTreeMap<usize, YamlNode>,
}

impl YamlNode {
    /// What a node counts for towards the expansion limit, beside its text.
    pub const WEIGHT: usize = 32;

    pub fn new(place: YamlPosition, content: YamlContent) -> Self {
        Self { place, content }
    }

    pub fn empty_map(place: YamlPosition) -> Self {
        Self::new(place, YamlContent::Map(Box::default()))
    }

    pub fn fields(&self) -> Option<&YamlMap> {
        match &self.content {
            YamlContent::Map(fields) => Some(fields),
            _ => None,
        }
    }

    pub fn get(&self, name: &str) -> Option<&YamlNode> {
        self.fields()?.get(name)
    }

    /// The field under the first of `names` that is present, for those renamed between versions.
    pub fn get_any(&self, names: &[&str]) -> Option<&YamlNode> {
        names.iter().find_map(|name| self.get(name))
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            YamlContent::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn text_of(&self, name: &str) -> Option<&str> {
        self.get(name)?.text()
    }

    pub fn integer_of(&self, name: &str) -> Option<i64> {
        self.text_of(name)?.parse().ok()
    }

    /// The field at the end of a dotted path.
    pub fn at(&self, path: &str) -> Option<&YamlNode> {
        path.split('.').try_fold(self, YamlNode::get)
    }

    /// Its value, if it is a number that is finite as an `f32`.
    pub fn number(&self) -> Option<f64> {
        self.text()?.parse().ok().filter(|&number: &f64| (number as f32).is_finite())
    }

    pub fn number_at(&self, path: &str) -> Option<f64> {
        self.at(path)?.number()
    }

    /// The field called `name`, if it is bytes written in hexadecimal.
    pub fn bytes_of(&self, name: &str) -> Option<Vec<u8>> {
        let (pairs, []) = self.text_of(name)?.as_bytes().as_chunks() else { return None };
        let digit = |byte: u8| char::from(byte).to_digit(16);
        pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
    }

    /// Whether the flag called `name` is on; `None` if there is no such flag.
    pub fn flag_of(&self, name: &str) -> Option<bool> {
        Some(self.integer_of(name)? != 0)
    }

    pub fn reference(&self) -> FileReference {
        match self.content {
            YamlContent::Reference(reference) => reference,
            _ => FileReference::Null,
        }
    }

    /// The reference under the first of `names` that is present, or null.
    pub fn reference_of(&self, names: &[&str]) -> FileReference {
        self.get_any(names).map_or(FileReference::Null, YamlNode::reference)
    }

    /// The elements of the list called `name`; none if there is no such list.
    pub fn list_of(&self, name: &str) -> &[YamlNode] {
        match self.get(name).map(|node| &node.content) {
            Some(YamlContent::List(elements)) => elements,
            _ => &[],
        }
    }

    /// Roughly the bytes that a copy of this tree takes.
    pub fn weight(&self) -> usize {
        Self::WEIGHT
            + match &self.content {
                YamlContent::Unset | YamlContent::Reference(_) => 0,
                YamlContent::Text(text) => text.len(),
                YamlContent::List(elements) => elements.iter().map(YamlNode::weight).sum(),
                YamlContent::Map(fields) => {
                    fields.iter().map(|(name, node)| name.len() + node.weight()).sum()
                }
                YamlContent::Packed(packed) => {
                    packed.hex.len()
                        + packed.length.unwrap_or(0) * Self::WEIGHT
                        + packed.replaced.values().map(YamlNode::weight).sum::<usize>()
                }
            }
    }

    /// Replaces each reference in this tree by what `map` makes of it.
    pub fn map_references(&mut self, map: &mut impl FnMut(FileReference) -> FileReference) {
        match &mut self.content {
            YamlContent::Reference(reference) => *reference = map(*reference),
            YamlContent::List(elements) => {
                elements.iter_mut().for_each(|node| node.map_references(map));
            }
            YamlContent::Map(fields) => {
                fields.values_mut().for_each(|node| node.map_references(map))
            }
            YamlContent::Unset | YamlContent::Text(_) | YamlContent::Packed(_) => {}
        }
    }
}

/// Reads a `fileID`. Tools other than the editor sometimes write negative ones as unsigned.
pub(super) fn parse_file_id(text: &str) -> Option<FileId> {
    text.parse().ok().or_else(|| text.parse().ok().map(u64::cast_signed))
}

/// Why a file cannot be imported: an error that has yet to be given its file and position.
#[derive(Debug)]
pub(super) struct ImportFault {
    pub place: YamlPosition,
    pub error: SourceError,
}

impl YamlPosition {
    pub fn position(self) -> Position {
        Position::new(self.line, self.column)
    }

    pub fn fault(
        self,
        kind: SourceErrorKind,
        cause: impl Into<String>,
        remedy: &str,
    ) -> ImportFault {
        ImportFault { place: self, error: SourceError::new(kind, cause).with_remedy(remedy) }
    }
}
