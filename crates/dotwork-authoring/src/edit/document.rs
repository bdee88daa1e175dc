//! A scene that is open for editing.

use std::mem;

use dotwork_storage::OrderedSet;

use super::listing::{ObjectListing, UndoJournal, slots_in};
use super::order::LazyScene;
use super::{DocumentEditor, Edit};
use crate::context::blame;
use crate::loader::SCENE_TEXT_EXTENSION;
use crate::text::{OriginalText, Revision};
use crate::{
    Change, FilePath, LoadContext, Loader, Position, Scene, Source, SourceError, SourceErrorKind,
};

/// A scene that takes edits, can undo them, and saves them into its text.
///
/// Every method that changes it gives the [`Change`]s to its [`scene`](Self::scene). After an
/// error it is as it was.
#[derive(Debug)]
pub struct Document {
    file: FilePath,
    context: LoadContext,
    listing: ObjectListing,
    scene: LazyScene,
    /// The text that edits are merged into, if the file is scene text.
    original: Option<OriginalText>,
    /// What [`save`](Self::save) last wrote, so that its echo is not taken for someone's change.
    saved: Option<Vec<u8>>,
    /// The files that the listing was read from.
    own_files: Vec<FilePath>,
    /// One of those has changed, and has not been read without an error since.
    is_outdated: bool,
    /// The same, for any other file.
    needs_expansion: bool,
    undo: Vec<UndoJournal>,
    redo: Vec<UndoJournal>,
    /// How many steps there were to undo when it matched its file, unless that state is lost.
    saved_depth: Option<usize>,
}

impl Document {
    /// Opens a file of any format that `loader` reads.
    pub fn open(loader: &Loader, file: impl Into<FilePath>) -> Result<Self, SourceError> {
        let (file, mut context) = (file.into(), loader.context());
        let (original, source) = read(&file, &mut context)?;
        let own_files = context.files_read().cloned().collect();
        Ok(Self { original, own_files, ..Self::expanded(context, &file, source)? })
    }

    /// Opens a source that was built in code, as if it were the content of `file`.
    pub fn from_source(
        loader: &Loader,
        file: impl Into<FilePath>,
        source: Source,
    ) -> Result<Self, SourceError> {
        Self::expanded(loader.context(), &file.into(), source)
    }

    fn expanded(
        mut context: LoadContext,
        file: &FilePath,
        source: Source,
    ) -> Result<Self, SourceError> {
        let mut listing = ObjectListing::new(source);
        let scene = listing.expand(file, &mut context)?;
        Ok(Self {
            file: file.clone(),
            context,
            listing,
            scene: LazyScene::new(scene),
            original: None,
            saved: None,
            own_files: Vec::new(),
            is_outdated: false,
            needs_expansion: false,
            undo: Vec::new(),
            redo: Vec::new(),
            saved_depth: Some(0),
        })
    }

    /// The scene as it now is.
    ///
    /// The first call after objects have been added, removed or reparented puts them in order, which
    /// takes time linear in the scene.
    pub fn scene(&self) -> &Scene {
        self.scene.in_order()
    }

    /// As [`scene`](Self::scene) without that cost, for the baker. The objects may be in any order,
    /// so [`Scene::subtree`] and a search by name mean nothing.
    #[doc(hidden)]
    pub fn scene_in_any_order(&mut self) -> &Scene {
        self.scene.in_any_order()
    }

    /// The set-up that it was opened with.
    pub fn loader(&self) -> &Loader {
        self.context.loader()
    }

    /// Every file that has been read or looked for, also by loads that failed.
    pub fn files(&self) -> impl Iterator<Item = &FilePath> {
        self.context.files_read()
    }

    /// Makes an edit, as a new step to undo.
    pub fn apply(&mut self, edit: Edit) -> Result<Vec<Change>, SourceError> {
        let changes = self.perform(edit)?;
        self.saved_depth = self.saved_depth.filter(|&depth| depth <= self.undo.len());
        self.undo.push(mem::take(&mut self.listing.journal));
        Ok(changes)
    }

    /// Makes an edit as part of the last step, so that a whole drag is undone at once.
    pub fn amend(&mut self, edit: Edit) -> Result<Vec<Change>, SourceError> {
        let Some(steps) = self.undo.len().checked_sub(1) else { return self.apply(edit) };
        let changes = self.perform(edit)?;
        self.saved_depth = self.saved_depth.filter(|&depth| depth <= steps);
        self.undo[steps].append(&mut self.listing.journal);
        self.undo[steps].dedup_by_key(|(index, _)| *index);
        Ok(changes)
    }

    fn perform(&mut self, edit: Edit) -> Result<Vec<Change>, SourceError> {
        let (context, listing) = (&mut self.context, &mut self.listing);
        let mut editor = DocumentEditor { context, listing, scene: self.scene.in_any_order() };
        // Edits of values change the scene themselves. The others leave that to an expansion.
        let unexpanded = |edited: Result<(), SourceError>| edited.map(|()| None);
        let edited = match edit {
            Edit::SetField(id, path, value) => editor.set_field(id, &path, value).map(Some),
            Edit::SetEnabled(id, is_enabled) => editor.set_enabled(id, is_enabled).map(Some),
            Edit::SetPose(object, pose) => editor.set_pose(object, pose).map(Some),
            Edit::SetActive(object, is_active) => editor.set_active(object, is_active).map(Some),
            Edit::SetSection(object, section) => editor.set_section(object, section).map(Some),
            Edit::Rename(object, name) => unexpanded(editor.rename(object, name)),
            Edit::SetParent(object, parent) => unexpanded(editor.set_parent(object, parent)),
            Edit::AddObject(object, parent) => unexpanded(editor.add_object(*object, parent)),
            Edit::RemoveObject(object) => unexpanded(editor.remove_object(object)),
            Edit::AddComponent(object, added) => unexpanded(editor.add_component(object, added)),
            Edit::RemoveComponent(component) => unexpanded(editor.remove_component(component)),
        };
        let changed = slots_in(&self.listing.journal);
        let result = edited.and_then(|changes| match changes {
            Some(changes) => {
                self.listing.update_index(&changed, &mut self.context);
                Ok(changes)
            }
            None => self.expand_changed(&changed),
        });
        if result.is_ok() {
            self.redo.clear();
        } else {
            let journal = mem::take(&mut self.listing.journal);
            self.take_back(journal);
        }
        result
    }

    /// Reverts changes that the scene has not taken, and gives the journal that makes them again.
    fn take_back(&mut self, journal: UndoJournal) -> UndoJournal {
        let inverse = self.listing.revert(journal);
        self.listing.update_index(&slots_in(&inverse), &mut self.context);
        inverse
    }

    /// Brings the scene up to date with changes to these slots of the listing.
    fn expand_changed(&mut self, changed: &OrderedSet<usize>) -> Result<Vec<Change>, SourceError> {
        if !self.needs_expansion
            && let Some(changes) =
                self.listing.expand_changed(changed, self.scene.in_any_order(), &mut self.context)
        {
            return Ok(changes);
        }
        self.expand()
    }

    fn expand(&mut self) -> Result<Vec<Change>, SourceError> {
        let scene = self.listing.expand(&self.file, &mut self.context)?;
        Ok(self.replace_scene(scene))
    }

    fn replace_scene(&mut self, scene: Scene) -> Vec<Change> {
        self.needs_expansion = false;
        let changes = scene.changes_since(Some(self.scene.in_order()));
        self.scene = LazyScene::new(scene);
        changes
    }

    /// Whether there is a step to undo.
    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    /// Whether there is a step to redo.
    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    /// Takes back the last step, if there is one.
    pub fn undo(&mut self) -> Result<Vec<Change>, SourceError> {
        self.travel(|this| &mut this.undo, |this| &mut this.redo)
    }

    /// Makes the last undone step again, if there is one.
    pub fn redo(&mut self) -> Result<Vec<Change>, SourceError> {
        self.travel(|this| &mut this.redo, |this| &mut this.undo)
    }

    fn travel(
        &mut self,
        from: fn(&mut Self) -> &mut Vec<UndoJournal>,
        to: fn(&mut Self) -> &mut Vec<UndoJournal>,
    ) -> Result<Vec<Change>, SourceError> {
        let Some(step) = from(self).pop() else { return Ok(Vec::new()) };
        let inverse = self.listing.revert(step);
        let result = self.expand_changed(&slots_in(&inverse));
        if result.is_ok() {
            to(self).push(inverse);
        } else {
            let step = self.take_back(inverse);
            from(self).push(step);
        }
        result
    }

    /// Takes in files that have changed. Edits outlast a change to a prefab. A change to the
    /// scene's own file replaces them, saved or not, and clears the steps to undo.
    pub fn reload(&mut self, changed: &[FilePath]) -> Result<Vec<Change>, SourceError> {
        for file in changed {
            self.context.forget(file);
            if self.own_files.contains(file) {
                self.is_outdated = true;
            } else {
                self.needs_expansion |= self.context.files_read().any(|read| read == file);
            }
        }
        if self.is_outdated && !self.matches_file() {
            return self.read_again();
        }
        self.is_outdated = false;
        if self.needs_expansion { self.expand() } else { Ok(Vec::new()) }
    }

    /// Whether the scene text is what was last read or saved.
    fn matches_file(&mut self) -> bool {
        let known = self.saved.as_ref().or(self.original.as_ref().map(|original| &original.bytes));
        known.is_some_and(|known| self.context.read_toml(&self.file).is_ok_and(|it| it == *known))
    }

    fn read_again(&mut self) -> Result<Vec<Change>, SourceError> {
        let mut own = self.loader().context();
        let read = read(&self.file, &mut own);
        self.own_files = own.take_files_read();
        self.own_files.iter().for_each(|file| self.context.note(file));
        let (original, source) = read?;
        // Many editors empty a file before they write it, and that must not empty the scene.
        if original.as_ref().is_some_and(|it| it.bytes.is_empty())
            && !self.scene.in_any_order().objects.is_empty()
        {
            return Err(SourceError::new(
                SourceErrorKind::Syntax,
                "the file is empty, as if half saved",
            )
            .with_remedy("save it again; for a scene with no objects, write `format = 1`")
            .at(Position::new(1, 1))
            .in_file(&self.file));
        }
        let mut listing = ObjectListing::new(source);
        let scene = listing.expand(&self.file, &mut self.context)?;
        (self.listing, self.original, self.saved) = (listing, original, None);
        (self.undo, self.redo, self.saved_depth) = (Vec::new(), Vec::new(), Some(0));
        self.is_outdated = false;
        Ok(self.replace_scene(scene))
    }

    /// Whether it has edits that are not saved.
    pub fn is_modified(&self) -> bool {
        self.saved_depth != Some(self.undo.len())
    }

    /// The scene text with the edits in it. What they did not touch is as it was written.
    pub fn text(&self) -> Result<String, SourceError> {
        let Some(original) = &self.original else { return self.scene().to_text(&self.file) };
        let slots = self.listing.slots.iter().map(|slot| match slot {
            Some(listed) if listed.is_edited => Revision::Edited(&listed.object),
            Some(_) => Revision::Kept,
            None => Revision::Removed,
        });
        original.revised(&slots.collect::<Vec<Revision<'_>>>(), &self.file)
    }

    /// Writes [`text`](Self::text) to the scene's file on disk, in the encoding that it had. A
    /// crash leaves the old file. It is refused if someone else has changed the file meanwhile.
    pub fn save(&mut self) -> Result<(), SourceError> {
        let file = self.file.clone();
        if file.extension() != SCENE_TEXT_EXTENSION {
            return Err(SourceError::new(
                SourceErrorKind::Unsupported,
                format!("`{file}` is not scene text"),
            )
            .with_remedy("import it as scene text, and edit that"));
        }
        if self.original.is_some() && self.context.exists(&file) && !self.matches_file() {
            return Err(SourceError::new(
                SourceErrorKind::Io,
                format!("`{file}` has changed since it was read"),
            )
            .with_remedy("reload it, or write the text to another file"));
        }
        let text = self.text()?;
        let bytes = match &self.original {
            Some(original) => original.encode(&text),
            None => text.into_bytes(),
        };
        dotwork_scene::replace_file(&file, &bytes)
            .map_err(|error| SourceError::new(SourceErrorKind::Io, error.to_string()))?;
        (self.saved, self.saved_depth) = (Some(bytes), Some(self.undo.len()));
        Ok(())
    }
}

fn read(
    file: &FilePath,
    context: &mut LoadContext,
) -> Result<(Option<OriginalText>, Source), SourceError> {
    if file.extension() != SCENE_TEXT_EXTENSION {
        return Ok((None, context.source(file)?));
    }
    let bytes = context.read_toml(file).map_err(|error| blame(error, file))?;
    OriginalText::read(bytes, file).map(|(original, source)| (Some(original), source))
}
