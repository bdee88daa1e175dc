//! Untyped value trees: what a loader reads from a file, and what typed fields turn into.
//!
//! The counterpart of Unity's `SerializedProperty`. Positions never count in comparisons, and
//! floats compare by their bits.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use dotwork_storage::{AnyBlob, Shape};

use crate::name::{names_match, quote};
use crate::{
    AssetRef, FilePath, MAX_VALUE_DEPTH, ObjectId, ObjectRef, Position, SourceError,
    SourceErrorKind,
};

/// A value and the place it was written.
#[derive(Clone, Debug, Default)]
pub struct SourceValue {
    /// The value itself.
    pub data: SourceData,
    /// Where it starts in its file.
    pub at: Position,
}

/// The forms that a [`SourceValue`] takes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum SourceData {
    /// An empty option or a null reference.
    #[default]
    None,
    /// A boolean.
    Bool(bool),
    /// A whole number.
    Integer(i128),
    /// A single-precision number, kept apart so that it prints with no more digits than it has.
    Float32(f32),
    /// A double-precision number.
    Float(f64),
    /// Text, which the receiving field may take as an enum variant, an object's id or a path
    /// relative to the file. Under [`Policy::Lenient`](crate::Policy::Lenient) it may also stand
    /// for a number or a boolean, so a loader of an untyped format can keep every scalar as text.
    Text(String),
    /// A list, or a vector or colour by its components.
    List(Vec<SourceValue>),
    /// A struct, or a vector or colour by the names of its components.
    Table(Vec<Entry>),
    /// A prefab or asset whose path is already resolved.
    File(AssetRef),
    /// A resolved reference to an object.
    Object(ObjectRef),
    /// A resolved reference to a component: its object, its type's name, and its index among the
    /// object's components of that type.
    Component(ObjectRef, &'static str, u32),
    /// The value of a `Blob` field.
    Blob(BlobValue),
}

/// A blob with the shape of its content, so that it can be read after its type has changed.
///
/// ```
/// use dotwork_authoring::{SourceData, AuthoringField};
/// use dotwork_storage::Blob;
///
/// let heights = Blob::new(vec![1.5_f32, 2.0]);
/// let SourceData::Blob(value) = heights.to_value().data else { panic!("a blob gives a blob") };
/// assert_eq!(value.content().id(), heights.id());
/// assert_eq!(value.shape().to_string(), "[f32]");
/// ```
#[derive(Clone, Debug)]
pub struct BlobValue {
    /// A blob never changes, so no panic can leave one half written.
    content: Arc<AssertUnwindSafe<AnyBlob>>,
    shape: Arc<Shape>,
}

impl BlobValue {
    /// A blob whose content has this shape.
    pub fn new(content: AnyBlob, shape: Arc<Shape>) -> Self {
        Self { content: Arc::new(AssertUnwindSafe(content)), shape }
    }

    /// The blob.
    pub fn content(&self) -> &AnyBlob {
        &self.content
    }

    /// The shape of its content.
    pub fn shape(&self) -> &Arc<Shape> {
        &self.shape
    }
}

impl PartialEq for BlobValue {
    fn eq(&self, other: &Self) -> bool {
        self.content() == other.content() && self.shape == other.shape
    }
}

/// A named value in a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The name.
    pub key: Cow<'static, str>,
    /// Where the name was written.
    pub at: Position,
    /// The value.
    pub value: SourceValue,
}

impl Entry {
    /// An entry placed where its value is.
    pub fn new(key: impl Into<Cow<'static, str>>, value: impl Into<SourceValue>) -> Self {
        let value = value.into();
        Self { key: key.into(), at: value.at, value }
    }
}

impl SourceValue {
    /// An empty option or a null reference.
    pub const NONE: Self = Self { data: SourceData::None, at: Position::new(0, 0) };

    /// A list of `items`.
    pub fn list<V: Into<SourceValue>>(items: impl IntoIterator<Item = V>) -> Self {
        SourceData::List(items.into_iter().map(Into::into).collect()).into()
    }

    /// A table of `entries`.
    pub fn table<K: Into<Cow<'static, str>>, V: Into<SourceValue>>(
        entries: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        SourceData::Table(entries.into_iter().map(|(key, value)| Entry::new(key, value)).collect())
            .into()
    }

    /// For loaders: a reference to the object of the same source that has this id or name.
    pub fn object_reference(object: impl Into<String>) -> Self {
        object.into().into()
    }

    /// For loaders: a reference to the component at `index` among those of its type on `object`.
    /// A field that wants an object takes the component's.
    pub fn component_reference(object: impl Into<String>, index: u32) -> Self {
        Self::table([("object", Self::object_reference(object)), ("index", index.into())])
    }

    /// The same value, placed at `position`.
    #[must_use]
    pub fn at(self, position: Position) -> Self {
        Self { at: position, ..self }
    }

    /// The entry of a table whose name matches `key`, whatever its case and underscores.
    pub fn get(&self, key: &str) -> Option<&SourceValue> {
        let entry = self.as_table()?.iter().find(|entry| names_match(&entry.key, key))?;
        Some(&entry.value)
    }

    /// The boolean, if it is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let SourceData::Bool(value) = self.data { Some(value) } else { None }
    }

    /// The number, if it is one of any kind.
    pub fn as_f64(&self) -> Option<f64> {
        match self.data {
            SourceData::Integer(number) => Some(number as f64),
            SourceData::Float32(number) => Some(number.into()),
            SourceData::Float(number) => Some(number),
            _ => None,
        }
    }

    /// The text, if it is text.
    pub fn as_str(&self) -> Option<&str> {
        if let SourceData::Text(text) = &self.data { Some(text) } else { None }
    }

    /// The items, if it is a list.
    pub fn as_list(&self) -> Option<&[SourceValue]> {
        if let SourceData::List(items) = &self.data { Some(items) } else { None }
    }

    /// The entries, if it is a table.
    pub fn as_table(&self) -> Option<&[Entry]> {
        if let SourceData::Table(entries) = &self.data { Some(entries) } else { None }
    }

    /// Replaces the object of each resolved object or component reference in the tree. This is how
    /// a scene's references become entities, and how those of a cloned object follow the clone.
    pub fn map_references(&mut self, mut map: impl FnMut(ObjectRef) -> ObjectRef) {
        self.for_each_leaf_mut(&mut |leaf| {
            if let SourceData::Object(object) | SourceData::Component(object, ..) = leaf
                && !object.is_none()
            {
                *object = map(*object);
            }
        });
    }

    /// Replaces the file of each prefab or asset in the tree that is not empty.
    pub fn map_files(&mut self, mut map: impl FnMut(&FilePath) -> FilePath) {
        self.for_each_leaf_mut(&mut |leaf| {
            if let SourceData::File(asset) = leaf
                && let Some(file) = asset.file()
            {
                *asset = AssetRef::new(map(file)).with_part(asset.part().unwrap_or_default());
            }
        });
    }

    pub(crate) fn for_each_leaf_mut(&mut self, visit: &mut impl FnMut(&mut SourceData)) {
        match &mut self.data {
            SourceData::List(items) => {
                items.iter_mut().for_each(|item| item.for_each_leaf_mut(visit))
            }
            SourceData::Table(entries) => {
                entries.iter_mut().for_each(|entry| entry.value.for_each_leaf_mut(visit));
            }
            leaf => visit(leaf),
        }
    }

    pub(crate) fn for_each_leaf(&self, visit: &mut impl FnMut(&SourceData)) {
        match &self.data {
            SourceData::List(_) | SourceData::Table(_) => {
                self.children().for_each(|it| it.for_each_leaf(visit))
            }
            leaf => visit(leaf),
        }
    }

    /// Calls `visit` with each scene object that the tree refers to.
    pub(crate) fn for_each_referenced_object(&self, visit: &mut impl FnMut(ObjectId)) {
        match self.data {
            SourceData::Object(ObjectRef::Scene(id))
            | SourceData::Component(ObjectRef::Scene(id), ..) => {
                visit(id);
            }
            _ => self.children().for_each(|child| child.for_each_referenced_object(visit)),
        }
    }

    fn children(&self) -> impl Iterator<Item = &SourceValue> {
        let entries = self.as_table().unwrap_or_default().iter().map(|entry| &entry.value);
        self.as_list().unwrap_or_default().iter().chain(entries)
    }

    /// The size that [`Limits::values`](crate::Limits::values) counts, for a value `depth` levels
    /// down, or the position at which it nests too deeply.
    fn weight(&self, depth: usize) -> Result<u64, Position> {
        if depth > MAX_VALUE_DEPTH {
            return Err(self.at);
        }
        let keys = self.as_table().unwrap_or_default().iter().map(|entry| text_weight(&entry.key));
        let own = 1 + self.as_str().map_or(0, text_weight) + keys.sum::<u64>();
        self.children().try_fold(own, |sum, child| Ok(sum + child.weight(depth + 1)?))
    }

    /// What a field with this value counts toward the limit on values.
    pub(crate) fn checked_weight(&self) -> Result<u64, SourceError> {
        self.weight(1).map_err(|at| too_deep().at(at))
    }

    /// What the value is, for a message.
    pub(crate) fn describe(&self) -> String {
        match &self.data {
            SourceData::None => "nothing".to_owned(),
            SourceData::Bool(value) => format!("`{value}`"),
            SourceData::Integer(number) => format!("the number {number}"),
            SourceData::Float32(number) => format!("the number {number:?}"),
            SourceData::Float(number) => format!("the number {number:?}"),
            SourceData::Text(text) => format!("the text {}", quote(text)),
            SourceData::List(items) => format!("a list of {}", items.len()),
            SourceData::Table(_) => "a table".to_owned(),
            SourceData::File(asset) => format!("the file `{asset}`"),
            SourceData::Object(_) | SourceData::Component(..) => {
                "a reference to an object".to_owned()
            }
            SourceData::Blob(_) => "a blob".to_owned(),
        }
    }
}

pub(crate) fn too_deep() -> SourceError {
    SourceError::new(
        SourceErrorKind::Limit,
        format!("values nest deeper than the limit of {MAX_VALUE_DEPTH}"),
    )
    .with_remedy("flatten the data")
}

pub(crate) fn text_weight(text: &str) -> u64 {
    text.len() as u64 / 32
}

impl PartialEq for SourceValue {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && self.value == other.value
    }
}

impl PartialEq for SourceData {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Float32(a), Self::Float32(b)) => a.to_bits() == b.to_bits(),
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Table(a), Self::Table(b)) => a == b,
            (Self::File(a), Self::File(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => a == b,
            (Self::Component(a, x, i), Self::Component(b, y, j)) => (a, x, i) == (b, y, j),
            (Self::Blob(a), Self::Blob(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for SourceValue {}

impl Hash for SourceValue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(&self.data).hash(state);
        match &self.data {
            SourceData::None => {}
            SourceData::Bool(value) => value.hash(state),
            SourceData::Integer(number) => number.hash(state),
            SourceData::Float32(number) => number.to_bits().hash(state),
            SourceData::Float(number) => number.to_bits().hash(state),
            SourceData::Text(text) => text.hash(state),
            SourceData::List(items) => items.hash(state),
            SourceData::Table(entries) => {
                entries.len().hash(state);
                entries.iter().for_each(|entry| (&entry.key, &entry.value).hash(state));
            }
            SourceData::File(asset) => asset.hash(state),
            SourceData::Object(object) => object.hash(state),
            SourceData::Component(object, type_name, index) => {
                (object, type_name, index).hash(state)
            }
            SourceData::Blob(blob) => blob.content().id().hash(state),
        }
    }
}

impl From<SourceData> for SourceValue {
    fn from(data: SourceData) -> Self {
        Self { data, at: Position::default() }
    }
}

macro_rules! from_scalars {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl From<$source> for SourceValue {
            fn from(value: $source) -> Self {
                SourceData::$variant(value.into()).into()
            }
        }
    )*)*};
}

from_scalars! {
    Bool: bool;
    Integer: i8, i16, i32, i64, u8, u16, u32, u64;
    Float32: f32;
    Float: f64;
    Text: &str, String;
    List: Vec<SourceValue>;
    File: AssetRef;
    Object: ObjectRef, ObjectId;
}

impl<V: Into<SourceValue>, const N: usize> From<[V; N]> for SourceValue {
    fn from(items: [V; N]) -> Self {
        Self::list(items)
    }
}

macro_rules! from_vectors {
    ($($source:ident),*) => {$(
        impl From<glam::$source> for SourceValue {
            fn from(vector: glam::$source) -> Self {
                vector.to_array().into()
            }
        }
    )*};
}
from_vectors!(Vec2, Vec3, Vec4, IVec2, IVec3, UVec2, UVec3, Quat);
