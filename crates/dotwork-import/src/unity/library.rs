//! The files of one import: each prefab and material is read once, however often it is used.

use std::collections::HashMap;
use std::rc::Rc;

use dotwork_authoring::{FilePath, LoadContext, MAX_FILE_DEPTH, SourceError, SourceErrorKind};

use super::container::{self, YamlDocument};
use super::expand::{self, FileDocuments};
use super::files::read_text;
use super::graph::Graph;
use super::limits::Budget;
use super::node::{Guid, ImportFault, YamlPosition};
use super::notes::Notes;
use super::project::Project;
use super::yaml::StringInterner;

pub(super) struct Library<'context> {
    pub context: &'context mut LoadContext,
    pub budget: Budget,
    pub notes: Notes,
    /// The files read so far, by [`YamlPosition::file`]. The first is the one being imported.
    pub files: Vec<FilePath>,
    #[cfg(feature = "fbx")]
    pub model_assets: HashMap<Guid, Option<Result<Rc<super::model_asset::ModelAsset>, String>>>,
    project: Project,
    words: StringInterner,
    /// Why each file that was done without could not be read.
    unreadable: HashMap<FilePath, String>,
    prefabs: HashMap<Guid, Option<Rc<Graph>>>,
    /// The files being expanded, outermost first.
    open: Vec<FilePath>,
}

impl<'context> Library<'context> {
    pub fn new(project: Project, context: &'context mut LoadContext) -> Self {
        let (budget, notes, files, words, prefabs, open) = Default::default();
        Self {
            context,
            budget,
            notes,
            files,
            #[cfg(feature = "fbx")]
            model_assets: HashMap::new(),
            project,
            words,
            unreadable: HashMap::new(),
            prefabs,
            open,
        }
    }

    /// The path of the asset with `guid`, whether or not the file is there.
    pub fn path(&mut self, guid: Guid) -> Option<FilePath> {
        self.project.find(guid, self.context)
    }

    /// The path of the asset with `guid`, if the file is there.
    pub fn existing(&mut self, guid: Guid) -> Option<FilePath> {
        self.path(guid).filter(|path| self.context.exists(path))
    }

    /// What to call the asset with `guid` in a message.
    pub fn label(&mut self, guid: Guid) -> String {
        self.path(guid).map_or_else(|| format!("guid {guid}"), |path| self.label_of(&path))
    }

    /// The project's `ProjectSettings` folder, if it has one.
    pub fn settings_folder(&self) -> Option<FilePath> {
        self.project.settings_folder(self.context)
    }

    /// A place that stands for all of a file whose text is not at hand.
    pub fn whole_file(&mut self, file: &FilePath) -> YamlPosition {
        self.files.push(file.clone());
        YamlPosition { file: self.files.len() as u32 - 1, line: 0, column: 0 }
    }

    pub fn error(&self, ImportFault { place, error }: ImportFault) -> SourceError {
        error.at(place.position()).in_file(&self.files[place.file as usize])
    }

    pub fn documents(&mut self, file: &FilePath) -> Result<Vec<YamlDocument>, SourceError> {
        let text = read_text(file, self.context)?;
        self.parse(file, &text)
    }

    /// The documents of a file that the import can do without. If it cannot be read there are none,
    /// and its label says why.
    pub fn optional_documents(&mut self, file: &FilePath) -> Vec<YamlDocument> {
        self.documents(file).unwrap_or_else(|error| {
            self.unreadable.insert(file.clone(), error.cause().to_owned());
            Vec::new()
        })
    }

    /// What to call a file in a message.
    pub fn label_of(&self, file: &FilePath) -> String {
        let cause = self.unreadable.get(file).map(|cause| format!(": {cause}"));
        format!("{}{}", file.file_name(), cause.unwrap_or_default())
    }

    pub fn parse(&mut self, file: &FilePath, text: &str) -> Result<Vec<YamlDocument>, SourceError> {
        let number = self.files.len() as u32;
        self.files.push(file.clone());
        self.budget.bytes_read = self.budget.bytes_read.saturating_add(text.len());
        container::read(text, number, &mut self.words).map_err(|fault| self.error(fault))
    }

    /// Expands `documents`, which are those of `file`.
    pub fn expand(
        &mut self,
        file: &FilePath,
        documents: Vec<YamlDocument>,
    ) -> Result<Graph, SourceError> {
        let documents = FileDocuments::sort(documents);
        self.open.push(file.clone());
        let sources = documents.sources().map(|(guid, place)| self.prefab(guid, place));
        let sources = sources.collect::<Result<_, _>>()?;
        self.open.pop();
        let graph = expand::expand(documents, sources, &mut self.budget, &mut self.notes);
        graph.map_err(|fault| self.error(fault))
    }

    /// The expanded prefab that an instance at `place` names; `None` if there is no such prefab.
    fn prefab(
        &mut self,
        guid: Guid,
        place: YamlPosition,
    ) -> Result<Option<Rc<Graph>>, SourceError> {
        if let Some(graph) = self.prefabs.get(&guid) {
            return Ok(graph.clone());
        }
        let mut graph = None;
        if let Some(file) = self.existing(guid).filter(|file| file.extension() == "prefab") {
            self.check_nesting(&file, place).map_err(|fault| self.error(fault))?;
            let documents = self.documents(&file)?;
            graph = Some(Rc::new(self.expand(&file, documents)?));
        }
        #[cfg(feature = "fbx")]
        if let Some(Ok(model)) = self.model_asset(guid) {
            let place = self.whole_file(&model.file);
            graph = Some(Rc::new(Graph {
                is_model: true,
                ..super::model_prefab::build(&model, guid, place)
            }));
        }
        self.prefabs.insert(guid, graph.clone());
        Ok(graph)
    }

    fn check_nesting(&self, file: &FilePath, place: YamlPosition) -> Result<(), ImportFault> {
        if let Some(start) = self.open.iter().position(|open| open == file) {
            let names: Vec<&str> =
                self.open[start..].iter().chain([file]).map(FilePath::file_name).collect();
            let cause = format!("prefabs contain each other in a cycle: {}", names.join(" -> "));
            return Err(place.fault(
                SourceErrorKind::Cycle,
                cause,
                "remove one of these instances",
            ));
        }
        if self.open.len() > MAX_FILE_DEPTH {
            let cause = format!("prefabs nest deeper than the limit of {MAX_FILE_DEPTH} levels");
            return Err(place.fault(SourceErrorKind::Limit, cause, "unpack some of them"));
        }
        Ok(())
    }
}
