//! One file of a live scene: its document, its baking session and its last good output.

use std::collections::BTreeMap;
use std::fmt;

use dotwork_authoring::{Aspect, Change, Document, Edit, Error, FilePath, ObjectId, Warnings};

use super::label::{self, Label};
use super::snapshot::{Published, Snapshots};
use crate::session::Session;
use crate::subscenes::Contents;
use crate::{BakeError, Bakery, Preview};

/// The scene or one subscene of a [`LiveScene`](crate::LiveScene), open for editing.
///
/// An edit changes the document at once, and the running world at the next
/// [`patch`](crate::LiveScene::patch).
pub struct LiveSource {
    document: Document,
    pub(super) session: Session,
    pub(super) published: Published,
    /// What is in the bytes that the running world loads from, if this source is in them.
    pub(super) provided: Option<Snapshots>,
    pub(super) contents: Contents,
    /// Files that have changed and that the document has not taken in yet.
    changed_files: Vec<FilePath>,
    /// There is nothing for a pass to do.
    is_current: bool,
    has_new_structure: bool,
}

impl LiveSource {
    pub(super) fn new(bakery: &Bakery, origin: &FilePath, document: Document) -> Self {
        Self {
            session: Session::new(bakery, origin, document.scene()),
            document,
            published: Published::default(),
            provided: None,
            contents: Contents::default(),
            changed_files: Vec::new(),
            is_current: false,
            has_new_structure: true,
        }
    }

    /// The scene as it is edited, and its text.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// See [`Document::apply`].
    pub fn apply(&mut self, edit: Edit) -> Result<(), Error> {
        self.document.apply(edit).map(|changes| self.note(&changes))
    }

    /// See [`Document::amend`].
    pub fn amend(&mut self, edit: Edit) -> Result<(), Error> {
        self.document.amend(edit).map(|changes| self.note(&changes))
    }

    /// See [`Document::undo`].
    pub fn undo(&mut self) -> Result<(), Error> {
        self.document.undo().map(|changes| self.note(&changes))
    }

    /// See [`Document::redo`].
    pub fn redo(&mut self) -> Result<(), Error> {
        self.document.redo().map(|changes| self.note(&changes))
    }

    /// See [`Document::save`].
    pub fn save(&mut self) -> Result<(), Error> {
        self.document.save()
    }

    /// What an object became in the last pass.
    pub fn preview(&self, object: ObjectId) -> Preview {
        self.session.preview(object)
    }

    fn note(&mut self, changes: &[Change]) {
        self.session.note_changes(changes);
        self.is_current &= changes.is_empty();
        self.has_new_structure |= changes.iter().any(|it| it.aspect == Aspect::Subscene);
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &FilePath> {
        self.document.files().chain(&self.session.shop.files)
    }

    pub(super) fn note_file(&mut self, file: &FilePath) {
        self.changed_files.push(file.clone());
        if self.session.shop.files.contains(file) {
            self.session.note_file(file);
            self.is_current = false;
        }
    }

    /// The bytes of a source that is up to date. Those for loading are labelled with its number.
    pub(super) fn write(
        &mut self,
        embedded: &BTreeMap<FilePath, Vec<u8>>,
        number: Option<u64>,
    ) -> Result<Vec<u8>, BakeError> {
        let scene = self.document.scene();
        if let Some(source) = number {
            for entity in self.session.output(scene) {
                self.session
                    .shop
                    .world
                    .store_mut()
                    .add(entity, Label { source, entity: entity.to_bits() })?;
            }
            self.provided = Some(self.published.entities.clone());
        }
        let written = self.session.write(scene, embedded, &mut Warnings::default());
        label::remove_all(self.session.shop.world.store_mut());
        written
    }

    /// Bakes whatever is out of date.
    pub(super) fn refresh(&mut self, warnings: &mut Warnings) -> Result<(), BakeError> {
        let changes = self.document.reload(&std::mem::take(&mut self.changed_files))?;
        self.note(&changes);
        if self.is_current {
            return Ok(());
        }
        let scene = self.document.scene();
        if !changes.is_empty() || self.has_new_structure {
            warnings.merge(scene.warnings());
        }
        self.session.pass(scene)?;
        self.published.refresh(&mut self.session, scene, warnings)?;
        warnings.merge(&std::mem::take(&mut self.session.shop.warnings));
        if std::mem::take(&mut self.has_new_structure)
            | std::mem::take(&mut self.session.has_new_prefabs)
        {
            self.contents = Contents::of(&self.session, scene);
        }
        self.is_current = true;
        Ok(())
    }
}

impl fmt::Debug for LiveSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LiveSource").field(self.document.scene().file()).finish()
    }
}
