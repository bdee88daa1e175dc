//! One file of a live scene: its document, its baking session and its last good output.

use std::fmt;

use dotwork_authoring::{
    Aspect, Change, Document, Edit, FilePath, ObjectId, SourceError, Warnings,
};
use dotwork_storage::{ColdSort, OrderedMap};

use super::history::PatchHistory;
use super::label::{self, LiveLabel};
use super::snapshot::PublishedOutput;
use crate::session::BakeSession;
use crate::subscenes::SubsceneUses;
use crate::{BakeError, Bakery, Preview};

/// The scene or one subscene of a [`LiveScene`](crate::LiveScene), open for editing.
///
/// An edit changes the document at once, and the running world at the next
/// [`patch`](crate::LiveScene::patch).
pub struct LiveSource {
    document: Document,
    pub(super) session: BakeSession,
    pub(super) published: PublishedOutput,
    pub(super) history: PatchHistory,
    pub(super) contents: SubsceneUses,
    /// Files that have changed and that the document has not taken in yet.
    changed_files: Vec<FilePath>,
    /// There is nothing for a pass to do.
    is_current: bool,
    /// An object has come or gone, and may have brought warnings.
    has_new_objects: bool,
    /// An object that stands for a subscene has come, gone or changed.
    has_new_subscenes: bool,
}

impl LiveSource {
    pub(super) fn new(bakery: &Bakery, origin: &FilePath, document: Document) -> Self {
        Self {
            session: BakeSession::new(bakery, origin, document.scene()),
            document,
            published: PublishedOutput::default(),
            history: PatchHistory::default(),
            contents: SubsceneUses::default(),
            changed_files: Vec::new(),
            is_current: false,
            has_new_objects: true,
            has_new_subscenes: true,
        }
    }

    /// The scene as it is edited, and its text.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// See [`Document::apply`].
    pub fn apply(&mut self, edit: Edit) -> Result<(), SourceError> {
        self.document.apply(edit).map(|changes| self.note(&changes))
    }

    /// See [`Document::amend`].
    pub fn amend(&mut self, edit: Edit) -> Result<(), SourceError> {
        self.document.amend(edit).map(|changes| self.note(&changes))
    }

    /// See [`Document::undo`].
    pub fn undo(&mut self) -> Result<(), SourceError> {
        self.document.undo().map(|changes| self.note(&changes))
    }

    /// See [`Document::redo`].
    pub fn redo(&mut self) -> Result<(), SourceError> {
        self.document.redo().map(|changes| self.note(&changes))
    }

    /// See [`Document::save`].
    pub fn save(&mut self) -> Result<(), SourceError> {
        self.document.save()
    }

    /// What an object became in the last pass.
    pub fn preview(&self, object: ObjectId) -> Preview {
        self.session.preview(object)
    }

    fn note(&mut self, changes: &[Change]) {
        self.session.note_changes(changes);
        self.is_current &= changes.is_empty();
        let scene = self.document.scene_in_any_order();
        for &Change { object, .. } in changes.iter().filter(|it| it.aspect == Aspect::Subscene) {
            self.has_new_objects = true;
            self.has_new_subscenes |= self.contents.has_holder(object)
                || scene.object(object).is_some_and(|object| object.subscene().is_some());
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &FilePath> {
        self.document.files().chain(&self.session.baking.files)
    }

    pub(super) fn note_file(&mut self, file: &FilePath) {
        self.changed_files.push(file.clone());
        if self.session.baking.files.contains(file) {
            self.session.note_file(file);
            self.is_current = false;
        }
    }

    /// The bytes of a source that is up to date. Those for loading are labelled with its number.
    pub(super) fn write(
        &mut self,
        embedded: &OrderedMap<FilePath, Vec<u8>>,
        number: Option<u64>,
    ) -> Result<Vec<u8>, BakeError> {
        let scene = self.document.scene();
        if let Some(source) = number {
            let mut entities: Vec<_> = self.published.entities.iter().collect();
            entities.cold_sort_by_key(|(_, snapshot)| snapshot.baked);
            for (&key, snapshot) in entities {
                let label = LiveLabel { source, key, fingerprint: snapshot.fingerprint.clone() };
                self.session.baking.world.store_mut().add(snapshot.baked, label)?;
            }
            self.history.provided = Some(self.published.entities.clone());
        }
        let written = self.session.write(scene, embedded, &mut Warnings::default());
        label::remove_all(self.session.baking.world.store_mut());
        written
    }

    /// Bakes whatever is out of date.
    pub(super) fn refresh(&mut self, warnings: &mut Warnings) -> Result<(), BakeError> {
        let changes = self.document.reload(&std::mem::take(&mut self.changed_files))?;
        self.note(&changes);
        if self.is_current {
            return Ok(());
        }
        let scene = self.document.scene_in_any_order();
        if !changes.is_empty() || self.has_new_objects {
            warnings.merge(scene.warnings());
        }
        self.session.pass(scene)?;
        self.published.refresh(&mut self.session, scene, warnings)?;
        warnings.merge(&std::mem::take(&mut self.session.baking.warnings));
        if std::mem::take(&mut self.has_new_subscenes)
            | std::mem::take(&mut self.session.has_new_prefabs)
        {
            self.contents = SubsceneUses::of(&self.session, scene);
        }
        self.contents.objects = self.session.object_count(scene);
        (self.is_current, self.has_new_objects) = (true, false);
        Ok(())
    }
}

impl fmt::Debug for LiveSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LiveSource").field(self.document.scene().file()).finish()
    }
}

pub(super) type LiveSources = OrderedMap<FilePath, LiveSource>;
