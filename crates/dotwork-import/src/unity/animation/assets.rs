//! Follows a controller's references to other objects, in its own file or in others.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use dotwork_authoring::{FilePath, SourceError, SourceErrorKind};
use indexmap::IndexMap;

use super::clip::{ClipFile, SourceClip};
use crate::unity::container::{self, YamlDocument};
use crate::unity::files::read_text;
use crate::unity::library::Library;
use crate::unity::node::{FileId, FileReference, YamlNode, YamlPosition};
use crate::unity::notes::Loss;
use crate::unity::yaml::{REPAIR, StringInterner};

/// Unity's numbers for the classes in a controller's file.
pub(super) mod class {
    pub const CONTROLLER: u32 = 91;
    pub const BLEND_TREE: u32 = 206;
    pub const OVERRIDE_CONTROLLER: u32 = 221;
    pub const STATE_TRANSITION: u32 = 1101;
    pub const STATE: u32 = 1102;
    pub const STATE_MACHINE: u32 = 1107;
    pub const TRANSITION: u32 = 1109;

    pub const ALL: [u32; 7] = [
        CONTROLLER,
        BLEND_TREE,
        OVERRIDE_CONTROLLER,
        STATE_TRANSITION,
        STATE,
        STATE_MACHINE,
        TRANSITION,
    ];
}

const MAX_OVERRIDE_DEPTH: usize = 8;

/// An object of the project.
pub(super) type ProjectObject = (FilePath, FileId);

/// The controllers and their parts in one file.
pub(super) struct ControllerDocuments {
    pub file: FilePath,
    by_id: IndexMap<FileId, YamlDocument>,
}

impl ControllerDocuments {
    /// The fields of the object with this id, if it is of this class.
    pub fn get(&self, id: FileId, class: u32) -> Option<&YamlNode> {
        self.by_id.get(&id).filter(|it| it.class == class).map(|it| &it.body)
    }

    /// The object of this class that `reference` leads to within the file, and its id.
    pub fn follow(&self, reference: FileReference, class: u32) -> Option<(FileId, &YamlNode)> {
        let FileReference::Local(id) = reference else { return None };
        Some((id, self.get(id, class)?))
    }

    pub fn first(&self, class: u32) -> Option<&YamlNode> {
        self.by_id.values().find(|it| it.class == class).map(|it| &it.body)
    }
}

/// All that one controller has needed so far.
pub(super) struct ControllerAssets<'context> {
    pub library: Library<'context>,
    /// The clips that its states play, each with a place in its file.
    pub clips: Vec<(Arc<SourceClip>, YamlPosition)>,
    /// Their indices. A clip that cannot be read has none.
    clip_indices: HashMap<ProjectObject, Option<usize>>,
    overrides: HashMap<ProjectObject, ProjectObject>,
    documents: HashMap<FilePath, Result<Rc<ControllerDocuments>, SourceError>>,
    words: StringInterner,
}

impl<'context> ControllerAssets<'context> {
    pub fn new(library: Library<'context>) -> Self {
        let (clips, clip_indices, overrides, documents, words) = Default::default();
        Self { library, clips, clip_indices, overrides, documents, words }
    }

    pub fn note(&mut self, loss: Loss, name: impl ToString, node: &YamlNode) {
        self.library.notes.add(loss, name, node.place);
    }

    /// An error at `node`.
    pub fn error(
        &self,
        kind: SourceErrorKind,
        cause: String,
        remedy: &str,
        node: &YamlNode,
    ) -> SourceError {
        self.library.error(node.place.fault(kind, cause, remedy))
    }

    pub fn documents(&mut self, file: &FilePath) -> Result<Rc<ControllerDocuments>, SourceError> {
        if !self.documents.contains_key(file) {
            let read = self.read(file);
            self.documents.insert(file.clone(), read);
        }
        self.documents[file].clone()
    }

    fn read(&mut self, file: &FilePath) -> Result<Rc<ControllerDocuments>, SourceError> {
        let text = read_text(file, self.library.context)?;
        let number = self.library.whole_file(file).file;
        let read = container::read_classes(&text, number, &class::ALL, &mut self.words);
        let by_id =
            read.map_err(|fault| self.library.error(fault))?.into_iter().map(|it| (it.id, it));
        Ok(Rc::new(ControllerDocuments { file: file.clone(), by_id: by_id.collect() }))
    }

    /// Where a reference that is written in `file` leads. The error is what to call it in a warning.
    pub fn address(
        &mut self,
        reference: FileReference,
        file: &FilePath,
    ) -> Option<Result<ProjectObject, String>> {
        match reference {
            FileReference::Local(id) => Some(Ok((file.clone(), id))),
            FileReference::Asset(guid, id) => Some(match self.library.existing(guid) {
                Some(file) => Ok((file, id)),
                None => Err(self.library.label(guid)),
            }),
            FileReference::Null | FileReference::Linked(_) => None,
        }
    }

    /// The file of the controller that `file` is or overrides. The clips that it replaces on the way
    /// are replaced from now on.
    pub fn controller(&mut self, file: &FilePath) -> Result<Rc<ControllerDocuments>, SourceError> {
        let mut documents = self.documents(file)?;
        for _ in 0..MAX_OVERRIDE_DEPTH {
            let Some(body) = documents.first(class::OVERRIDE_CONTROLLER) else { break };
            for pair in body.list_of("m_Clips") {
                let [original, replacement] = ["m_OriginalClip", "m_OverrideClip"]
                    .map(|name| self.address(pair.reference_of(&[name]), &documents.file));
                match (original, replacement) {
                    (Some(Ok(original)), Some(Ok(replacement))) => {
                        self.overrides.entry(original).or_insert(replacement);
                    }
                    (Some(Err(label)), Some(_)) | (_, Some(Err(label))) => {
                        self.note(Loss::Clip, label, pair)
                    }
                    _ => {}
                }
            }
            let Some(Ok((base, _))) =
                self.address(body.reference_of(&["m_Controller"]), &documents.file)
            else {
                let cause = "the controller that it overrides is not in the project".to_owned();
                return Err(self.error(
                    SourceErrorKind::DanglingReference,
                    cause,
                    "check the project folder",
                    body,
                ));
            };
            documents = self.documents(&base)?;
        }
        if documents.first(class::CONTROLLER).is_some() {
            return Ok(documents);
        }
        let cause = match documents.first(class::OVERRIDE_CONTROLLER) {
            Some(_) => {
                format!("controllers override each other more than {MAX_OVERRIDE_DEPTH} deep")
            }
            None => "the file has no controller".to_owned(),
        };
        Err(SourceError::new(SourceErrorKind::InvalidValue, cause)
            .with_remedy(REPAIR)
            .in_file(&documents.file))
    }

    /// The index among [`clips`](Self::clips) of the one that plays for the clip at `address`, which
    /// `user` refers to. One that cannot be read is counted as lost.
    pub fn clip(&mut self, address: ProjectObject, user: &YamlNode) -> Option<usize> {
        let address = self.overrides.get(&address).cloned().unwrap_or(address);
        if let Some(&known) = self.clip_indices.get(&address) {
            return known;
        }
        let (file, id) = &address;
        let index = match self.read_clip(file, *id) {
            Ok(Some(clip)) => Some(self.add_clip(clip, file)),
            Ok(None) => {
                self.note(
                    Loss::Clip,
                    format!("{}, which has no clip {id}", file.file_name()),
                    user,
                );
                None
            }
            Err(error) => {
                self.note(Loss::Clip, format!("{}: {}", file.file_name(), error.cause()), user);
                None
            }
        };
        self.clip_indices.insert(address, index);
        index
    }

    pub fn add_clip(&mut self, clip: Arc<SourceClip>, file: &FilePath) -> usize {
        let place = self.library.whole_file(file);
        clip.losses.iter().for_each(|(loss, name)| self.library.notes.add(*loss, name, place));
        self.clips.push((clip, place));
        self.clips.len() - 1
    }

    fn read_clip(
        &mut self,
        file: &FilePath,
        id: FileId,
    ) -> Result<Option<Arc<SourceClip>>, SourceError> {
        #[cfg(feature = "fbx")]
        if file.extension() == "fbx" {
            return super::model_clips::clip(file, id, self.library.context);
        }
        if self.library.context.loader().can_load(file) && file.extension() != "prefab" {
            return Err(SourceError::new(
                SourceErrorKind::Unsupported,
                "Unity's ids for its clips are not known",
            ));
        }
        Ok(ClipFile::load(file, self.library.context)?.0.get(&id).cloned())
    }
}
