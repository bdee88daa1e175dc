//! What has been uploaded for each blob. A blob's id is a digest of its content, so a mesh or a
//! texture is uploaded once however many entities use it, and an edited one is simply another.

use std::collections::BTreeMap;
use std::rc::Rc;

use dotwork::storage::{Blob, BlobId};

pub(super) struct Cache<T, Uploaded>(BTreeMap<BlobId, (Blob<T>, Rc<Uploaded>)>);

impl<T, Uploaded> Default for Cache<T, Uploaded> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T, Uploaded> Cache<T, Uploaded> {
    /// What was made of `blob` before, or else what `upload` makes of it now.
    pub(super) fn get(
        &mut self,
        blob: &Blob<T>,
        upload: impl FnOnce() -> Uploaded,
    ) -> Rc<Uploaded> {
        // Different blobs can have the same id.
        if let Some((_, uploaded)) = self.0.get(&blob.id()).filter(|(known, _)| known == blob) {
            return uploaded.clone();
        }
        let uploaded = Rc::new(upload());
        self.0.insert(blob.id(), (blob.clone(), uploaded.clone()));
        uploaded
    }

    /// Frees what nothing else holds, so that GPU memory follows what the world has.
    pub(super) fn free_unused(&mut self) {
        self.0.retain(|_, (_, uploaded)| Rc::strong_count(uploaded) > 1);
    }

    #[cfg(test)]
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }
}
