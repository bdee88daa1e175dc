//! Blobs, as Unity's `BlobAssetReference`: immutable data that many entities share.
//!
//! A blob is identified by a digest of its encoding. Values refer to it by that id, so a file holds
//! each content once and comparing two blobs never reads them.

use std::any::Any;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::{Data, DataError, Decoder, Encoded, Encoder, Shape};

/// The digest of a blob's content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobId([u8; 16]);

impl BlobId {
    fn of(content: &Encoded) -> Self {
        Self(twox_hash::XxHash3_128::oneshot(&content.bytes).to_le_bytes())
    }

    /// The id as it is stored.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }
}

impl fmt::Display for BlobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_le_bytes(self.0))
    }
}

/// An immutable value that is cheap to clone and can be read from any job.
///
/// Entities inside a blob are never remapped.
pub struct Blob<T>(Arc<Typed<T>>);

impl<T: Data + Send + Sync> Blob<T> {
    /// Freezes `value`. `World::blob` also finds an equal blob that is already in use.
    pub fn new(value: T) -> Self {
        Self(Arc::new(Typed { id: BlobId::of(&Encoded::of(&value)), value }))
    }

    /// The same blob without its type.
    pub fn erased(&self) -> AnyBlob {
        AnyBlob(self.0.clone())
    }

    pub(crate) fn downgrade(&self) -> Weak<dyn Any + Send + Sync> {
        Arc::<Typed<T>>::downgrade(&self.0)
    }

    pub(crate) fn upgrade(weak: &Weak<dyn Any + Send + Sync>) -> Option<Self> {
        weak.upgrade()?.downcast().ok().map(Self)
    }
}

impl<T> Blob<T> {
    /// The digest of the content.
    pub fn id(&self) -> BlobId {
        self.0.id
    }
}

impl<T> Deref for Blob<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> Clone for Blob<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Data + Default + Send + Sync> Default for Blob<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> PartialEq for Blob<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl<T> Eq for Blob<T> {}

impl<T> fmt::Debug for Blob<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({})", self.id())
    }
}

impl<T: Data + Send + Sync> Data for Blob<T> {
    // Naming `T`'s constant makes a type that contains itself a compile error, as for other fields.
    const HAS_ENTITIES: bool = {
        let _ = T::HAS_ENTITIES;
        false
    };

    fn shape() -> Shape {
        Shape::Blob(Arc::new(T::shape()))
    }

    fn encode(&self, output: &mut Encoder) {
        output.write_blob(&self.erased());
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read_blob()?.typed()
    }
}

/// A blob of any type, or one read from a file and not yet given a type.
#[derive(Clone)]
pub struct AnyBlob(Arc<dyn Content>);

impl AnyBlob {
    /// A blob with this encoded content.
    pub fn from_content(content: Encoded) -> Self {
        Self(Arc::new(Raw { id: BlobId::of(&content), content, decoded: Mutex::default() }))
    }

    /// The digest of the content.
    pub fn id(&self) -> BlobId {
        self.0.id()
    }

    /// The encoded content, with the blobs that it refers to in turn.
    pub fn content(&self) -> Cow<'_, Encoded> {
        self.0.content()
    }

    /// The blob as a `T`. Everyone who asks gets the same copy for as long as one is in use.
    pub fn typed<T: Data + Send + Sync>(&self) -> Result<Blob<T>, DataError> {
        let any: Arc<dyn Any + Send + Sync> = self.0.clone();
        let any = match any.downcast::<Typed<T>>() {
            Ok(typed) => return Ok(Blob(typed)),
            Err(any) => any,
        };
        let raw = any.downcast_ref::<Raw>();
        let mut copies = raw.map(|raw| raw.decoded.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(known) = copies.iter().flat_map(|copies| copies.iter()).find_map(Blob::upgrade)
        {
            return Ok(known);
        }
        let content = self.content();
        let mut input = content.decoder();
        let blob = Blob(Arc::new(Typed { id: self.id(), value: input.read::<T>()? }));
        input.finish()?;
        if let Some(copies) = &mut copies {
            copies.retain(|copy| copy.strong_count() > 0);
            copies.push(blob.downgrade());
        }
        Ok(blob)
    }
}

impl PartialEq for AnyBlob {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl fmt::Debug for AnyBlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AnyBlob({})", self.id())
    }
}

trait Content: Any + Send + Sync {
    fn id(&self) -> BlobId;
    fn content(&self) -> Cow<'_, Encoded>;
}

struct Typed<T> {
    id: BlobId,
    value: T,
}

impl<T: Data + Send + Sync> Content for Typed<T> {
    fn id(&self) -> BlobId {
        self.id
    }

    fn content(&self) -> Cow<'_, Encoded> {
        Cow::Owned(Encoded::of(&self.value))
    }
}

struct Raw {
    id: BlobId,
    content: Encoded,
    decoded: Mutex<Vec<Weak<dyn Any + Send + Sync>>>,
}

impl Content for Raw {
    fn id(&self) -> BlobId {
        self.id
    }

    fn content(&self) -> Cow<'_, Encoded> {
        Cow::Borrowed(&self.content)
    }
}

/// Blobs by id.
#[derive(Clone, Debug, Default)]
pub struct BlobSet(BTreeMap<BlobId, AnyBlob>);

impl BlobSet {
    /// Adds a blob, unless one with its content is there.
    pub fn insert(&mut self, blob: &AnyBlob) {
        self.0.entry(blob.id()).or_insert_with(|| blob.clone());
    }

    /// The blob with this id.
    pub fn get(&self, id: BlobId) -> Option<&AnyBlob> {
        self.0.get(&id)
    }

    /// The blobs, in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &AnyBlob> {
        self.0.values()
    }
}
