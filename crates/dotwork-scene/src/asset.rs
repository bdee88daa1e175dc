//! Assets: blobs that have a stable name, by which a later version of the content is found.
//!
//! The name is kept beside the blob, and is no part of its encoding. So naming a blob changes no
//! value, no hash and no snapshot.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{AnyBlob, Blob, BlobId, Data, DataError, Decoder, Encoder, Shape};

/// A blob with its name as an asset. Bakers make these; a tool that writes scenes itself gives them
/// to [`SceneWriter::assets`](crate::SceneWriter::assets).
///
/// ```
/// use dotwork_ecs::Blob;
/// use dotwork_scene::NamedBlob;
///
/// let prices = NamedBlob::new("shop/prices", &Blob::new(vec![5_u32, 20, 100]));
/// assert_eq!(prices.name(), "shop/prices");
/// ```
#[derive(Clone)]
pub struct NamedBlob {
    pub(crate) name: Arc<str>,
    pub(crate) blob: AnyBlob,
    pub(crate) shape: Arc<Shape>,
    pub(crate) has_spare_copy: bool,
}

impl NamedBlob {
    /// Names a blob. A save then holds the name, and a spare copy in case the name is not found.
    pub fn new<T: Data + Send + Sync>(name: &str, blob: &Blob<T>) -> Self {
        let shape = Arc::new(T::shape());
        Self { name: name.into(), blob: blob.erased(), shape, has_spare_copy: true }
    }

    /// Makes saves hold only the name, with no spare copy. They are then smaller, but cannot be
    /// loaded without the scene that has the asset.
    #[must_use]
    pub fn without_spare_copy(self) -> Self {
        Self { has_spare_copy: false, ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The id of its content.
    pub fn id(&self) -> BlobId {
        self.blob.id()
    }
}

impl PartialEq for NamedBlob {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.blob == other.blob
    }
}

impl fmt::Debug for NamedBlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NamedBlob({:?}, {})", self.name, self.id())
    }
}

/// Immutable data with a name, such as a table of weapons. Unity's counterpart is a reference to a
/// `ScriptableObject`. It is used in components as a [`Blob`] is.
///
/// Unlike a blob it carries its name, so two tables that are equal today can differ after a patch.
///
/// ```
/// use dotwork_scene::Asset;
///
/// let damage = Asset::new("tables/damage.toml", vec![10_u32, 25]);
/// assert_eq!((damage.name(), damage[1]), ("tables/damage.toml", 25));
/// ```
pub struct Asset<T>(Blob<NamedContent<T>>);

#[derive(Data)]
struct NamedContent<T> {
    name: String,
    value: T,
}

impl<T: Data + Send + Sync> Asset<T> {
    /// Freezes `value` under a name. A save or a reload finds a newer version by that name only if
    /// a baked scene lists the asset.
    pub fn new(name: &str, value: T) -> Self {
        Self(Blob::new(NamedContent { name: name.to_owned(), value }))
    }

    /// The asset in the form that [`SceneWriter::assets`](crate::SceneWriter::assets) takes.
    pub fn to_named_blob(&self) -> NamedBlob {
        NamedBlob::new(self.name(), &self.0).without_spare_copy()
    }
}

impl<T> Asset<T> {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The digest of its name and content, which changes when it is patched.
    pub fn id(&self) -> BlobId {
        self.0.id()
    }
}

impl<T> Deref for Asset<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> Clone for Asset<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Data + Default + Send + Sync> Default for Asset<T> {
    fn default() -> Self {
        Self::new("", T::default())
    }
}

impl<T> PartialEq for Asset<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Asset<T> {}

impl<T> fmt::Debug for Asset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Asset({:?}, {})", self.name(), self.id())
    }
}

impl<T: Data + Send + Sync> Data for Asset<T> {
    const HAS_ENTITIES: bool = <Blob<NamedContent<T>>>::HAS_ENTITIES;

    fn shape() -> Shape {
        <Blob<NamedContent<T>>>::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        self.0.encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read().map(Self)
    }
}
