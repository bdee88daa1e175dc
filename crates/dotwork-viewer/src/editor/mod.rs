//! The running game and its open files: stepping, editing, undo and saving. It has no widgets.

mod rewind;

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};

use dotwork::authoring::{Document, Edit, FilePath, ObjectId, Scene, SceneComponentId, Warnings};
use dotwork::bake::{LiveSource, Preview};
use dotwork::ecs::{self, BoxError, Entity, World};
use dotwork::game::{Game, OpenOptions, Session};
use dotwork::scene::{History, LoadOptions, Scenes};
use dotwork::storage::{Value, Values};

use self::rewind::FieldTrace;
use crate::action::Selection;
use crate::panels::log::{Level, LogPanel};
use crate::panels::timeline::TimelinePanel;

/// What an edit changes, if later edits to the same thing belong to the same step of undo.
#[derive(PartialEq)]
enum Gesture {
    Field(SceneComponentId, String),
    Pose(ObjectId),
    Section(ObjectId),
}

impl Gesture {
    fn of(edit: &Edit) -> Option<Self> {
        match edit {
            Edit::SetField(component, path, _) => Some(Self::Field(*component, path.clone())),
            Edit::SetPose(object, _) => Some(Self::Pose(*object)),
            Edit::SetSection(object, _) => Some(Self::Section(*object)),
            _ => None,
        }
    }
}

pub(crate) struct Editor {
    game: Game,
    name: String,
    options: OpenOptions,
    session: Session,
    open_subscenes: BTreeSet<FilePath>,
    /// Each file has its own history. These say whose turn it is.
    undo_order: Vec<FilePath>,
    redo_order: Vec<FilePath>,
    gesture: Option<Gesture>,
    revision: u64,
    /// The last frames, unless the user has chosen to do without.
    history: Option<History>,
    trace: Option<FieldTrace>,
    /// Why the last request was refused, and why the sources do not bake as they are.
    refusal: Option<String>,
    bake_error: Option<String>,
    pub(crate) log: LogPanel,
    pub(crate) timeline: TimelinePanel,
}

impl Editor {
    pub(crate) fn open(
        game: &Game,
        name: &str,
        mut options: OpenOptions,
        history_bytes: usize,
    ) -> Result<Self, BoxError> {
        options.live = true;
        let mut editor = Self {
            session: game.open(name, &options)?,
            game: game.clone(),
            name: name.to_owned(),
            options,
            open_subscenes: BTreeSet::new(),
            undo_order: Vec::new(),
            redo_order: Vec::new(),
            gesture: None,
            revision: 0,
            history: rewind::new_history(history_bytes),
            trace: None,
            refusal: None,
            bake_error: None,
            log: LogPanel::default(),
            timeline: TimelinePanel::default(),
        };
        let warnings = editor.session.take_warnings();
        editor.warn(&warnings);
        Ok(editor)
    }

    pub(crate) fn title(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_sample(&self) -> bool {
        self.game.samples().iter().any(|sample| sample.name() == self.name)
    }

    pub(crate) fn world(&self) -> &World {
        self.session.world()
    }

    pub(crate) fn world_mut(&mut self) -> &mut World {
        self.session.world_mut()
    }

    /// Rises with each request, and with each patch that changes the world.
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// What the user should know first, if anything is wrong.
    pub(crate) fn problem(&self) -> Option<&str> {
        self.refusal.as_deref().or(self.bake_error.as_deref())
    }

    /// The outermost source file. A baked scene or a save has none.
    pub(crate) fn scene_file(&self) -> Option<&FilePath> {
        Some(self.session.live()?.source().document().scene().file())
    }

    fn source(&self, file: &FilePath) -> Option<&LiveSource> {
        self.session.live()?.subscene(file)
    }

    fn source_mut(&mut self, file: &FilePath) -> Result<&mut LiveSource, BoxError> {
        let source = self.session.live_mut().and_then(|live| live.subscene_mut(file));
        source.ok_or_else(|| format!("`{file}` is not open").into())
    }

    pub(crate) fn document(&self, file: &FilePath) -> Option<&Document> {
        Some(self.source(file)?.document())
    }

    pub(crate) fn scene(&self, file: &FilePath) -> Option<&Scene> {
        Some(self.document(file)?.scene())
    }

    pub(crate) fn preview(&self, file: &FilePath, object: ObjectId) -> Option<Preview> {
        Some(self.source(file)?.preview(object))
    }

    pub(crate) fn find(&self, name: &str) -> Option<Selection> {
        let file = self.scene_file()?;
        Some(Selection::Object(file.clone(), self.scene(file)?.find(name)?.id()))
    }

    pub(crate) fn entity_of(&self, file: &FilePath, object: ObjectId) -> Option<Entity> {
        let entity = match self.session.started() {
            Some(started) => {
                (self.scene_file() == Some(file)).then(|| started.object(object).entity())
            }
            None => self.session.live()?.entity_of(file, object),
        };
        entity.filter(|&entity| self.world().contains(entity))
    }

    /// The object that an entity came from, if its file is open for editing.
    pub(crate) fn object_of(&self, entity: Entity) -> Option<Selection> {
        let (file, object) = match self.session.started() {
            Some(started) => (self.scene_file()?, started.source_of(entity.into())?),
            None => self.session.live()?.object_of(entity)?,
        };
        self.is_open(file).then(|| Selection::Object(file.clone(), object))
    }

    pub(crate) fn is_open(&self, file: &FilePath) -> bool {
        self.scene_file() == Some(file) || self.open_subscenes.contains(file)
    }

    /// Opens or closes the subscene that `holder` stands for. An open one is loaded, even if it
    /// would not be otherwise. A closed one keeps its edits.
    pub(crate) fn set_open(&mut self, file: &FilePath, holder: ObjectId, is_open: bool) {
        self.leave_past();
        let subscene = self.scene(file).and_then(|scene| scene.object(holder)?.subscene().cloned());
        let (Some(subscene), entity) = (subscene, self.entity_of(file, holder)) else { return };
        self.attempt(|editor| {
            match entity {
                Some(entity) if is_open => {
                    editor.world_mut().load_sections(entity, LoadOptions::new().blocking())?
                }
                Some(entity) if !subscene.auto_load => {
                    editor.world_mut().unload_section(entity, 0)?
                }
                _ => {}
            }
            editor.open_subscenes.retain(|open| *open != subscene.file);
            editor.open_subscenes.extend(is_open.then_some(subscene.file));
            Ok(())
        });
    }

    /// Runs one frame. Recording it for the timeline also queues the jobs that would run inline.
    ///
    /// Gives `false` if the game panicked, which must not take unsaved edits with it.
    pub(crate) fn step(&mut self, seconds: f32, is_recorded: bool) -> bool {
        self.leave_past();
        let world = self.session.world_mut();
        world.set_profiling(is_recorded);
        let outcome = catch_panic(|| match &mut self.history {
            Some(history) => history.update(world, seconds),
            None => world.update(seconds),
        });
        self.timeline.record(&world.take_profile());
        world.skipped_commands().iter().for_each(|skipped| self.log.add(Level::Warning, skipped));
        self.session.take_log().into_iter().for_each(|line| self.log.add(Level::Note, line));
        match &outcome {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.refuse(error.to_string()),
            Err(panic) => self.refuse(panic.clone()),
        }
        outcome.is_ok()
    }

    /// Bakes the edits made here, and those saved by other programs, into the world.
    pub(crate) fn patch(&mut self) {
        if self.is_rewound() {
            return;
        }
        let outcome = self.session.patch();
        let error = outcome.as_ref().err().map(|error| format!("{error} (the world is as it was)"));
        if let Some(error) = error.as_ref().filter(|_| error != self.bake_error) {
            self.log.add(Level::Error, error);
        }
        self.bake_error = error;
        if let Ok(patch) = outcome {
            if patch.created + patch.changed + patch.destroyed > 0 {
                self.attempt(Self::update_transforms);
            }
            self.warn(&patch.warnings);
        }
    }

    /// Lets a move show at once, even if no frame is going to run.
    fn update_transforms(&mut self) -> Result<(), BoxError> {
        Ok(self.world_mut().update_group(&ecs::Group::TRANSFORMS)?)
    }

    /// Makes the world anew from the sources as they are now, saved or not.
    pub(crate) fn restart(&mut self) {
        self.attempt(|editor| {
            editor.open_subscenes.clear();
            match editor.session.live() {
                Some(_) => editor.session.restart(&editor.game)?,
                None => editor.session = editor.game.open(&editor.name, &editor.options)?,
            }
            // Both belong to the world that has gone.
            editor.history.iter_mut().for_each(History::clear);
            editor.trace = None;
            Ok(())
        });
    }

    pub(crate) fn edit(&mut self, file: &FilePath, edit: Edit) {
        self.leave_past();
        let gesture = Gesture::of(&edit);
        let continues =
            gesture.is_some() && gesture == self.gesture && self.undo_order.last() == Some(file);
        self.attempt(|editor| {
            if continues {
                editor.source_mut(file)?.amend(edit)?;
            } else {
                editor.source_mut(file)?.apply(edit)?;
                editor.undo_order.push(file.clone());
            }
            editor.redo_order.clear();
            editor.gesture = gesture;
            Ok(())
        });
    }

    /// Makes the next edit a step of its own.
    pub(crate) fn end_gesture(&mut self) {
        self.gesture = None;
    }

    /// The place in `order` of the last file that `has_step`. A file that another program has
    /// rewritten has lost its history.
    fn turn(&self, order: &[FilePath], has_step: fn(&Document) -> bool) -> Option<usize> {
        order.iter().rposition(|file| self.document(file).is_some_and(has_step))
    }

    pub(crate) fn can_undo(&self) -> bool {
        self.turn(&self.undo_order, Document::can_undo).is_some()
    }

    pub(crate) fn can_redo(&self) -> bool {
        self.turn(&self.redo_order, Document::can_redo).is_some()
    }

    pub(crate) fn undo(&mut self) {
        let Some(turn) = self.turn(&self.undo_order, Document::can_undo) else { return };
        self.leave_past();
        self.end_gesture();
        self.attempt(|editor| {
            editor.source_mut(&editor.undo_order[turn].clone())?.undo()?;
            editor.redo_order.push(editor.undo_order.remove(turn));
            Ok(())
        });
    }

    pub(crate) fn redo(&mut self) {
        let Some(turn) = self.turn(&self.redo_order, Document::can_redo) else { return };
        self.leave_past();
        self.attempt(|editor| {
            editor.source_mut(&editor.redo_order[turn].clone())?.redo()?;
            editor.undo_order.push(editor.redo_order.remove(turn));
            Ok(())
        });
    }

    /// The files whose edits could be saved and have not been.
    fn unsaved(&self) -> Vec<FilePath> {
        let subscenes = self.session.live().map(|live| live.subscenes()).unwrap_or_default();
        let files = self.scene_file().into_iter().chain(subscenes).filter(|_| !self.is_sample());
        files
            .filter(|file| self.document(file).is_some_and(Document::is_modified))
            .cloned()
            .collect()
    }

    pub(crate) fn has_unsaved_edits(&self) -> bool {
        !self.unsaved().is_empty()
    }

    /// Saves each edited file. One that cannot be written does not hold back the others.
    pub(crate) fn save(&mut self) {
        self.end_gesture();
        self.refusal = None;
        for file in self.unsaved() {
            match self.source_mut(&file).and_then(|source| Ok(source.save()?)) {
                Ok(()) => self.log.add(Level::Note, format!("Saved {file}")),
                Err(error) => self.refuse(error.to_string()),
            }
        }
    }

    pub(crate) fn set_value(&mut self, entity: Entity, component: ecs::ComponentId, value: &Value) {
        self.leave_past();
        self.attempt(|editor| {
            let values = Values::from_value(editor.world().store().info(component), value)?;
            editor.world_mut().add_values(entity, vec![values])?;
            editor.update_transforms()
        });
    }

    pub(crate) fn set_enabled(
        &mut self,
        entity: Entity,
        component: ecs::ComponentId,
        is_enabled: bool,
    ) {
        self.leave_past();
        self.attempt(|editor| {
            Ok(editor.world_mut().store_mut().set_enabled(entity, component, is_enabled)?)
        });
    }

    /// Carries out a request, or shows why it is refused.
    fn attempt(&mut self, request: impl FnOnce(&mut Self) -> Result<(), BoxError>) {
        self.refusal = None;
        self.revision += 1;
        if let Err(error) = request(self) {
            self.refuse(error.to_string());
        }
    }

    fn refuse(&mut self, reason: String) {
        self.log.add(Level::Error, &reason);
        self.refusal = Some(reason);
    }

    fn warn(&mut self, warnings: &Warnings) {
        warnings.iter().for_each(|warning| self.log.add(Level::Warning, warning));
    }
}

/// Runs some of the game's code. A panic in it becomes a sentence for the user.
fn catch_panic<R>(work: impl FnOnce() -> R) -> Result<R, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        format!("the game panicked: {text}")
    })
}
