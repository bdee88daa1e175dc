//! Identities, and the references that fields hold: to objects, components, prefabs and assets.
//!
//! Unity has one `Object` reference for all four. Here the field's type says which it is.

use std::fmt;
use std::marker::PhantomData;

use crate::FilePath;

/// The identity of an object in a scene: a hash of its key.
///
/// It is the same on every load and platform, and outlasts edits that leave the key alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(u64);

impl ObjectId {
    /// The identity of the object whose key is `key`.
    pub fn from_key(key: &str) -> Self {
        Self(twox_hash::XxHash3_64::oneshot(key.as_bytes()))
    }

    /// The identity that [`to_bits`](Self::to_bits) gave.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The identity as a number, for storing.
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ObjectId({:016x})", self.0)
    }
}

/// The identity of a component in a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SceneComponentId {
    /// The object that has it.
    pub object: ObjectId,
    /// The registered name of its type.
    pub type_name: &'static str,
    /// Its place among the object's components of that type, from 0.
    pub index: u32,
}

/// A field that refers to an object.
///
/// ```
/// use dotwork::authoring::{AuthoringType, Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// #[derive(Authoring)]
/// struct Lever {
///     door: ObjectRef,
/// }
///
/// let text = "[[object]]\nLever = { door = 'Gate' }\n[[object]]\nname = 'Gate'";
/// let mut loader = Loader::new(MemoryFiles::new().with("keep.toml", text));
/// loader.types_mut().add(AuthoringType::authoring::<Lever>())?;
/// let scene = loader.load("keep.toml")?;
/// let door = scene.objects()[0].get::<Lever>().unwrap().door;
/// assert_eq!(scene.object(door.id().unwrap()).unwrap().name(), "Gate");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ObjectRef {
    /// No object.
    #[default]
    None,
    /// An object of the same scene.
    Scene(ObjectId),
    /// An object of a running world, as the bits of its entity.
    Live(u64),
}

impl ObjectRef {
    /// The scene object referred to.
    pub fn id(self) -> Option<ObjectId> {
        if let Self::Scene(id) = self { Some(id) } else { None }
    }

    /// The bits of the entity referred to.
    pub fn live(self) -> Option<u64> {
        if let Self::Live(bits) = self { Some(bits) } else { None }
    }

    /// Whether it refers to nothing.
    pub fn is_none(self) -> bool {
        self == Self::None
    }
}

impl From<ObjectId> for ObjectRef {
    fn from(id: ObjectId) -> Self {
        Self::Scene(id)
    }
}

/// A field that refers to a component of type `T`. Loading checks that the object has one.
pub struct ComponentRef<T> {
    object: ObjectRef,
    index: u32,
    target: PhantomData<fn() -> T>,
}

impl<T> ComponentRef<T> {
    /// Refers to the `T` of `object` that is at `index` among its `T`s.
    pub fn new(object: ObjectRef, index: u32) -> Self {
        Self { object, index: if object.is_none() { 0 } else { index }, target: PhantomData }
    }

    /// The object that has the component.
    pub fn object(self) -> ObjectRef {
        self.object
    }

    /// The component's place among the object's `T`s.
    pub fn index(self) -> u32 {
        self.index
    }
}

// Written out because the derives would demand the same traits of `T`.
impl<T> Copy for ComponentRef<T> {}

impl<T> Clone for ComponentRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Default for ComponentRef<T> {
    fn default() -> Self {
        Self::new(ObjectRef::None, 0)
    }
}

impl<T> PartialEq for ComponentRef<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.object, self.index) == (other.object, other.index)
    }
}

impl<T> Eq for ComponentRef<T> {}

impl<T> fmt::Debug for ComponentRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ComponentRef").field(&self.object).field(&self.index).finish()
    }
}

/// A field that refers to a prefab file. Loading checks that the file exists, but does not read
/// it, so a prefab may refer to itself.
///
/// ```
/// use dotwork::authoring::{Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// #[derive(Fields)]
/// struct Wave {
///     enemy: PrefabRef,
/// }
///
/// // A path in a file starts at that file's folder.
/// let files = MemoryFiles::new()
///     .with("waves/first.toml", "enemy = '../orc.toml'")
///     .with("orc.toml", "[[object]]\nname = 'Orc'");
/// let wave: Wave = Loader::new(files).context().read_fields(&"waves/first.toml".into())?;
/// assert_eq!(wave.enemy, PrefabRef::new("orc.toml"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PrefabRef(Option<FilePath>);

impl PrefabRef {
    /// Refers to the prefab in `file`.
    pub fn new(file: impl Into<FilePath>) -> Self {
        Self(Some(file.into()))
    }

    /// The file, or `None` if the field is empty.
    pub fn file(&self) -> Option<&FilePath> {
        self.0.as_ref()
    }
}

/// A field that refers to a file, or to a part of one such as `model.glb#mesh/3`.
///
/// ```
/// use dotwork::prelude::*;
///
/// let helmet = AssetRef::parse("knight.glb#mesh/3", &"castle/hall.toml".into());
/// assert_eq!(helmet, AssetRef::new("castle/knight.glb").with_part("mesh/3"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetRef {
    file: Option<FilePath>,
    part: String,
}

impl AssetRef {
    /// Refers to the whole of `file`.
    pub fn new(file: impl Into<FilePath>) -> Self {
        Self { file: Some(file.into()), part: String::new() }
    }

    /// Narrows the reference to a part, whose meaning is up to the file's loader.
    #[must_use]
    pub fn with_part(self, part: impl Into<String>) -> Self {
        Self { part: part.into(), ..self }
    }

    /// What `text` refers to when it is written in `file`. The part starts at the first `#` that
    /// follows a file extension, so a directory may be called `C#`.
    pub fn parse(text: &str, file: &FilePath) -> Self {
        let mut has_extension = false;
        let part_start = text.find(|c| {
            has_extension = c == '.' || has_extension && !matches!(c, '/' | '\\');
            has_extension && c == '#'
        });
        match part_start {
            _ if text.is_empty() => Self::default(),
            Some(hash) => Self::new(file.sibling(&text[..hash])).with_part(&text[hash + 1..]),
            None => Self::new(file.sibling(text)),
        }
    }

    /// The file, or `None` if the field is empty.
    pub fn file(&self) -> Option<&FilePath> {
        self.file.as_ref()
    }

    /// The part of the file, or `None` for all of it.
    pub fn part(&self) -> Option<&str> {
        Some(self.part.as_str()).filter(|part| !part.is_empty())
    }
}

impl fmt::Display for AssetRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file().map_or("", FilePath::as_str))?;
        self.part().map_or(Ok(()), |part| write!(f, "#{part}"))
    }
}
