//! Blobs, as Unity's `BlobAssetReference`: immutable data that many entities share.
//!
//! Values refer to a blob by a digest of its encoding, its *id*, so a file holds each content once.
//! Different ids prove that two blobs differ. Equal ids prove nothing, since the digest can be made
//! to collide, so the contents are then compared, once.

use std::any::Any;
use std::borrow::Cow;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::{fmt, ptr};

use super::{Data, DataError, Decoder, Encoded, Encoder, Shape};
use crate::OrderedMap;

/// The digest of a blob's content. It is not cryptographic: to know that two blobs are equal, compare
/// them.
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

/// A blob's id, and a memory of which other blobs with that id have been found equal to it.
struct BlobIdentity {
    id: BlobId,
    /// Blobs that were found equal share this token, so that their contents are read only once.
    token: Mutex<Arc<()>>,
}

impl BlobIdentity {
    fn new(content: &Encoded) -> Self {
        Self { id: BlobId::of(content), token: Mutex::default() }
    }

    fn token(&self) -> MutexGuard<'_, Arc<()>> {
        self.token.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether two blobs are equal. It calls `compare_contents` only if it has to.
    fn is_same(&self, other: &Self, compare_contents: impl FnOnce() -> bool) -> bool {
        if ptr::eq(self, other) || self.id != other.id {
            return ptr::eq(self, other);
        }
        let ours = self.token().clone();
        let theirs = other.token().clone();
        if Arc::ptr_eq(&ours, &theirs) {
            return true;
        }
        let is_equal = compare_contents();
        // Always keeping the lower address makes any number of copies settle on one token.
        match (is_equal, Arc::as_ptr(&ours) < Arc::as_ptr(&theirs)) {
            (true, true) => *other.token() = ours,
            (true, false) => *self.token() = theirs,
            (false, _) => {}
        }
        is_equal
    }
}

impl Clone for BlobIdentity {
    fn clone(&self) -> Self {
        Self { id: self.id, token: Mutex::new(self.token().clone()) }
    }
}

/// An immutable value that is cheap to clone and can be read from any job.
///
/// Entities inside a blob are never remapped.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct DamageByLevel(Blob<Vec<u32>>);
///
/// let mut world = World::new();
/// let table = DamageByLevel(Blob::new(vec![5, 8, 13]));
/// let orcs = world.spawn_batch(vec![table; 1000]); // They all point to one list.
/// assert_eq!(world.get::<DamageByLevel>(orcs[999]).unwrap().0[2], 13);
/// ```
pub struct Blob<T>(Arc<TypedBlob<T>>);

impl<T: Data + Send + Sync> Blob<T> {
    /// Freezes `value`. `World::blob` also finds an equal blob that is already in use.
    pub fn new(value: T) -> Self {
        Self::with_identity(BlobIdentity::new(&Encoded::of(&value)), value)
    }

    fn with_identity(identity: BlobIdentity, value: T) -> Self {
        Self(Arc::new(TypedBlob { identity, encode: Encoded::of, value }))
    }

    /// The same blob without its type.
    pub fn erased(&self) -> AnyBlob {
        AnyBlob(self.0.clone())
    }

    pub(crate) fn downgrade(&self) -> Weak<dyn Any + Send + Sync> {
        Arc::<TypedBlob<T>>::downgrade(&self.0)
    }

    pub(crate) fn upgrade(weak: &Weak<dyn Any + Send + Sync>) -> Option<Self> {
        weak.upgrade()?.downcast().ok().map(Self)
    }
}

impl<T> Blob<T> {
    /// The digest of the content.
    pub fn id(&self) -> BlobId {
        self.0.identity.id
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
        let (ours, theirs) = (&*self.0, &*other.0);
        ours.identity.is_same(&theirs.identity, || ours.encoded() == theirs.encoded())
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
pub struct AnyBlob(Arc<dyn BlobContent>);

impl AnyBlob {
    /// A blob with this encoded content.
    pub fn from_content(content: Encoded) -> Self {
        Self(Arc::new(EncodedBlob {
            identity: BlobIdentity::new(&content),
            content,
            decoded: Mutex::default(),
        }))
    }

    /// The digest of the content.
    pub fn id(&self) -> BlobId {
        self.0.identity().id
    }

    /// The encoded content, with the blobs that it refers to in turn.
    pub fn content(&self) -> Cow<'_, Encoded> {
        self.0.content()
    }

    /// The blob as a `T`. Everyone who asks gets the same copy for as long as one is in use.
    pub fn typed<T: Data + Send + Sync>(&self) -> Result<Blob<T>, DataError> {
        let any: Arc<dyn Any + Send + Sync> = self.0.clone();
        let any = match any.downcast::<TypedBlob<T>>() {
            Ok(typed) => return Ok(Blob(typed)),
            Err(any) => any,
        };
        let raw = any.downcast_ref::<EncodedBlob>();
        let mut copies = raw.map(|raw| raw.decoded.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(known) = copies.iter().flat_map(|copies| copies.iter()).find_map(Blob::upgrade)
        {
            return Ok(known);
        }
        let content = self.content();
        let mut input = content.decoder();
        let blob = Blob::with_identity(self.0.identity().clone(), input.read::<T>()?);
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
        self.0.identity().is_same(other.0.identity(), || self.content() == other.content())
    }
}

impl fmt::Debug for AnyBlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AnyBlob({})", self.id())
    }
}

/// What an [`AnyBlob`] points to: a [`TypedBlob`] or an [`EncodedBlob`].
trait BlobContent: Any + Send + Sync {
    fn identity(&self) -> &BlobIdentity;
    fn content(&self) -> Cow<'_, Encoded>;
}

/// A blob that holds a Rust value.
struct TypedBlob<T> {
    identity: BlobIdentity,
    /// Lets blobs be compared where `T` is not known to be `Data`.
    encode: fn(&T) -> Encoded,
    value: T,
}

impl<T> TypedBlob<T> {
    fn encoded(&self) -> Encoded {
        (self.encode)(&self.value)
    }
}

impl<T: Data + Send + Sync> BlobContent for TypedBlob<T> {
    fn identity(&self) -> &BlobIdentity {
        &self.identity
    }

    fn content(&self) -> Cow<'_, Encoded> {
        Cow::Owned(self.encoded())
    }
}

/// A blob that was read from a file, and holds only its encoding.
struct EncodedBlob {
    identity: BlobIdentity,
    content: Encoded,
    /// The typed copies that have been made of it, so that all its users share one.
    decoded: Mutex<Vec<Weak<dyn Any + Send + Sync>>>,
}

impl BlobContent for EncodedBlob {
    fn identity(&self) -> &BlobIdentity {
        &self.identity
    }

    fn content(&self) -> Cow<'_, Encoded> {
        Cow::Borrowed(&self.content)
    }
}

/// Blobs by id.
///
/// If it is given different blobs that have one id, that id is *ambiguous*. Reading or saving a value
/// that names it is an error, since there is no telling which blob was meant.
#[derive(Clone, Debug, Default)]
pub struct BlobSet(OrderedMap<BlobId, BlobSetEntry>);

#[derive(Clone, Debug)]
struct BlobSetEntry {
    blob: AnyBlob,
    is_ambiguous: bool,
}

impl BlobSet {
    /// Adds a blob, unless one with its content is there.
    pub fn insert(&mut self, blob: &AnyBlob) {
        self.add(blob, false);
    }

    /// Adds the blobs of another set.
    pub(crate) fn extend(&mut self, other: &Self) {
        other.0.values().for_each(|member| self.add(&member.blob, member.is_ambiguous));
    }

    fn add(&mut self, blob: &AnyBlob, is_ambiguous: bool) {
        let entry = self.0.entry(blob.id());
        let member = entry.or_insert_with(|| BlobSetEntry { blob: blob.clone(), is_ambiguous });
        member.is_ambiguous = member.is_ambiguous || is_ambiguous || member.blob != *blob;
    }

    /// The blob with this id, unless the id is ambiguous.
    pub fn get(&self, id: BlobId) -> Option<&AnyBlob> {
        self.0.get(&id).filter(|member| !member.is_ambiguous).map(|member| &member.blob)
    }

    /// As [`get`](Self::get), with an error that says why there is none.
    #[doc(hidden)]
    pub fn require(&self, id: BlobId) -> Result<&AnyBlob, DataError> {
        match self.0.get(&id) {
            Some(BlobSetEntry { blob, is_ambiguous: false }) => Ok(blob),
            Some(_) => Err(DataError::new(format!(
                "two different blobs have the id {id}; change the content of one of them"
            ))),
            None => Err(DataError::new(format!("blob {id} is missing"))),
        }
    }

    /// Whether each id that both sets have means the same blob in both.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let mut common = self.0.keys().filter(|id| other.0.contains_key(id));
        common.all(|&id| self.get(id).is_some() && self.get(id) == other.get(id))
    }

    /// The blobs, in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &AnyBlob> {
        self.0.values().map(|member| &member.blob)
    }
}
