//! One frame of the viewer: advance the game, lay out the panels, and do what they ask.

use std::sync::Arc;

use dotwork::ecs::Entity;
use eframe::egui::{self, Button, Key, KeyboardShortcut, Modifiers, Ui};
use eframe::egui_wgpu::RenderState;

use crate::ViewerOptions;
use crate::action::{Action, Selection};
use crate::editor::Editor;
use crate::panels::entities::EntityTree;
use crate::panels::log::Level;
use crate::panels::objects::{ObjectTree, add_menu};
use crate::panels::scene_view::SceneView;
use crate::panels::{archetypes, inspector, rewind, status};
use crate::playback::{PlaybackClock, STEP};
use crate::viewer::HISTORY_BYTES;

/// While paused, how often to look for files that were saved by other programs.
const IDLE_SECONDS: f32 = 0.25;

#[derive(Clone, Copy, PartialEq)]
enum Drawer {
    Timeline,
    Archetypes,
    Log,
}

pub(crate) struct Workbench {
    pub(crate) editor: Editor,
    selection: Selection,
    /// It is `None` while the game is paused.
    playback: Option<PlaybackClock>,
    /// The limit of the history, for when it is switched on.
    history_bytes: usize,
    has_panels: bool,
    /// What was last reported as left out of the picture.
    pub(crate) omissions: Vec<String>,
    /// Whether the question of what to do with unsaved edits is up, or has been answered.
    is_leaving: bool,
    view: SceneView,
    objects: ObjectTree,
    entities: EntityTree,
    shows_entities: bool,
    search: String,
    drawer: Drawer,
    /// The widget that had the keyboard in the last frame.
    focus: Option<egui::Id>,
}

impl Workbench {
    pub(crate) fn new(
        context: &egui::Context,
        state: &RenderState,
        editor: Editor,
        selection: Selection,
        options: &ViewerOptions,
    ) -> Self {
        context.add_font_provider(Arc::new(egui_system_font_provider::SystemFontProvider::new()));
        context.set_theme(egui::Theme::Dark);
        context.all_styles_mut(|style| {
            style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(190);
            style.interaction.selectable_labels = false;
        });
        Self {
            shows_entities: editor.scene_file().is_none(),
            drawer: if editor.log.is_empty() { Drawer::Timeline } else { Drawer::Log },
            editor,
            selection,
            playback: (!options.paused).then(PlaybackClock::default),
            history_bytes: Some(options.history_bytes)
                .filter(|&it| it > 0)
                .unwrap_or(HISTORY_BYTES),
            has_panels: options.panels,
            omissions: Vec::new(),
            is_leaving: false,
            view: SceneView::new(state, options),
            objects: ObjectTree::default(),
            entities: EntityTree::default(),
            search: String::new(),
            focus: None,
        }
    }

    pub(crate) fn show(&mut self, ui: &mut Ui) {
        // A frame that egui lays out twice must not move the game twice.
        if ui.current_pass_index() == 0 {
            self.advance(ui);
        }
        ui.request_repaint_after_secs(if self.playback.is_some() { 0.0 } else { IDLE_SECONDS });

        let mut actions = shortcuts(ui);
        if self.has_panels {
            self.panels(ui, &mut actions);
        }
        egui::CentralPanel::no_frame().show(ui, |ui| {
            let (selected, fraction) =
                (self.selected_entity(), self.playback.map(|it| it.fraction()));
            self.view.show(ui, self.editor.world_mut(), fraction, selected, &mut actions);
        });
        let omissions = self.view.take_omissions(self.editor.world());
        if !omissions.is_empty() {
            omissions.iter().for_each(|omission| self.editor.log.add(Level::Warning, omission));
            self.omissions = omissions;
        }
        self.ask_before_leaving(ui);

        if !actions.is_empty() {
            ui.request_repaint();
        }
        // A drag, or typing in one box, is one step to undo.
        if ui.input(|input| input.pointer.any_pressed()) {
            self.editor.end_gesture();
        }
        actions.into_iter().for_each(|action| self.act(action));
        let focus = ui.memory(|memory| memory.focused());
        if std::mem::replace(&mut self.focus, focus) != focus {
            self.editor.end_gesture();
        }
    }

    /// Takes in edits, and runs a frame of the game if one is due.
    fn advance(&mut self, ui: &Ui) {
        self.editor.patch();
        if let Some(playback) = &mut self.playback {
            let due = playback.advance(ui.input(|input| input.stable_dt));
            let is_recorded = self.has_panels && self.drawer == Drawer::Timeline;
            if due.is_some_and(|seconds| !self.editor.step(seconds, is_recorded)) {
                self.playback = None;
            }
        } else if self.editor.traced_field().map(|field| field.entity()) == self.selected_entity()
            // The search takes a while, so it waits for the end of a drag.
            && !ui.input(|input| input.pointer.any_down())
        {
            self.editor.find_last_change();
        }
    }

    fn panels(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        egui::Panel::top("toolbar").show(ui, |ui| ui.horizontal(|ui| self.toolbar(ui, actions)));
        egui::Panel::bottom("status")
            .show(ui, |ui| ui.horizontal(|ui| status::show(ui, &self.editor, &self.view)));
        egui::Panel::bottom("rewind")
            .show(ui, |ui| ui.horizontal(|ui| rewind::show(ui, &self.editor, actions)));
        egui::Panel::right("inspector")
            .default_size(350.0)
            .show(ui, |ui| inspector::show(ui, &self.editor, &self.selection, actions));
        egui::Panel::bottom("drawer")
            .resizable(true)
            .default_size(150.0)
            .show(ui, |ui| self.drawer(ui));
        egui::Panel::left("hierarchy")
            .default_size(200.0)
            .show(ui, |ui| self.hierarchy(ui, actions));
    }

    fn selected_entity(&self) -> Option<Entity> {
        match &self.selection {
            Selection::Nothing => None,
            Selection::Object(file, object) => self.editor.entity_of(file, *object),
            Selection::Entity(entity) => Some(*entity),
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Select(selection) => self.selection = selection,
            Action::Pick(None) => self.selection = Selection::Nothing,
            Action::Pick(Some(entity)) => {
                let object = self.editor.object_of(entity).filter(|_| !self.shows_entities);
                self.selection = object.unwrap_or(Selection::Entity(entity));
            }
            Action::Frame => {
                let selected = self.selected_entity();
                self.view.frame(self.editor.world(), selected);
            }
            Action::Edit(file, edit) => self.editor.edit(&file, edit),
            Action::OpenSubscene(file, holder, is_open) => {
                self.editor.set_open(&file, holder, is_open);
                if matches!(&self.selection, Selection::Object(own, _) if !self.editor.is_open(own))
                {
                    self.selection = Selection::Object(file, holder);
                }
            }
            Action::Undo => self.editor.undo(),
            Action::Redo => self.editor.redo(),
            Action::Save => self.editor.save(),
            Action::TogglePlay => {
                self.playback = self.playback.is_none().then(PlaybackClock::default)
            }
            Action::Step => {
                self.playback = None;
                self.editor.step(STEP, true);
            }
            Action::Stop => {
                self.playback = None;
                self.editor.restart();
                if !matches!(&self.selection, Selection::Object(file, _) if self.editor.is_open(file))
                {
                    self.selection = Selection::Nothing;
                }
            }
            Action::Seek(frame) => {
                self.playback = None;
                self.editor.seek(frame);
            }
            Action::SeekBy(frames) => self.act(Action::Seek(
                self.editor.world().time().frame().saturating_add_signed(frames),
            )),
            Action::KeepHistory(is_kept) => {
                self.editor.keep_history(if is_kept { self.history_bytes } else { 0 })
            }
            Action::Trace(field) => self.editor.toggle_trace(field),
            Action::SetValue(entity, component, value) => {
                self.editor.set_value(entity, component, &value)
            }
            Action::SetEnabled(entity, component, is_enabled) => {
                self.editor.set_enabled(entity, component, is_enabled)
            }
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let mut button =
            |ui: &mut Ui, is_enabled: bool, label: &str, hint: &str, action: Action| {
                let response =
                    ui.add_enabled(is_enabled, Button::new(label).min_size([48.0, 0.0].into()));
                actions.extend(
                    response
                        .on_hover_text(hint)
                        .on_disabled_hover_text(hint)
                        .clicked()
                        .then_some(action),
                );
            };
        let editor = &self.editor;
        button(
            ui,
            true,
            if self.playback.is_some() { "Pause" } else { "Play" },
            "Ctrl+P",
            Action::TogglePlay,
        );
        button(ui, true, "Step", "Run one frame", Action::Step);
        button(ui, true, "Stop", "Return to the start, keeping the scene's edits", Action::Stop);
        ui.separator();
        button(ui, editor.can_undo(), "Undo", "Ctrl+Z", Action::Undo);
        button(ui, editor.can_redo(), "Redo", "Ctrl+Shift+Z", Action::Redo);
        let hint = if editor.is_sample() {
            "A sample is part of the program. Open a file to save edits."
        } else {
            "Ctrl+S"
        };
        button(ui, editor.has_unsaved_edits(), "Save", hint, Action::Save);
        ui.separator();
        button(
            ui,
            true,
            "Frame",
            "Look at the selection, or at everything (Ctrl+F)",
            Action::Frame,
        );
        ui.checkbox(&mut self.view.uses_game_camera, "Game camera")
            .on_hover_text("Look through the scene's main camera");
        ui.checkbox(&mut self.view.options.has_scene_lights, "Lights")
            .on_hover_text("Use the scene's lights, if it has any, in place of the viewer's sun");
        ui.checkbox(&mut self.view.options.has_shadows, "Shadows");
        #[cfg(feature = "physics")]
        ui.checkbox(&mut self.view.physics.is_shown, "Physics")
            .on_hover_text("Draw colliders, contacts and joints");
        ui.separator();
        let unsaved = if editor.has_unsaved_edits() { " (unsaved)" } else { "" };
        ui.add(egui::Label::new(format!("{}{unsaved}", editor.title())).truncate());
    }

    fn hierarchy(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.shows_entities, false, "Objects");
            ui.selectable_value(&mut self.shows_entities, true, "Entities");
            let scene = self.editor.scene_file().and_then(|file| self.editor.scene(file));
            if let Some(scene) = scene.filter(|_| !self.shows_entities) {
                ui.menu_button("Add", |ui| add_menu(ui, scene, None, actions));
            }
        });
        let search = egui::TextEdit::singleline(&mut self.search).hint_text("Name, or t:Component");
        ui.add(search.desired_width(f32::INFINITY)).accessible_name("Search");
        ui.push_id(self.shows_entities, |ui| {
            if self.shows_entities {
                let selected = self.selected_entity();
                self.entities.show(ui, self.editor.world(), &self.search, selected, actions);
            } else {
                self.objects.show(ui, &self.editor, &self.search, &self.selection, actions);
            }
        });
    }

    fn drawer(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.drawer, Drawer::Timeline, "Timeline");
            ui.selectable_value(&mut self.drawer, Drawer::Archetypes, "Archetypes");
            ui.selectable_value(&mut self.drawer, Drawer::Log, "Log");
        });
        let workers = self.editor.world().scheduler().workers();
        ui.push_id(self.drawer as u8, |ui| match self.drawer {
            Drawer::Timeline => self.editor.timeline.show(ui, workers),
            Drawer::Archetypes => archetypes::show(ui, self.editor.world()),
            Drawer::Log => self.editor.log.show(ui),
        });
        ui.take_available_height();
    }

    fn ask_before_leaving(&mut self, ui: &Ui) {
        let is_closing = ui.input(|input| input.viewport().close_requested());
        if is_closing && self.editor.has_unsaved_edits() && !self.is_leaving {
            ui.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            self.is_leaving = true;
        }
        if !self.is_leaving {
            return;
        }
        egui::Modal::new(ui.make_persistent_id("leave")).show(ui, |ui| {
            ui.label("The scene has edits that are not saved.");
            self.editor
                .problem()
                .map(|problem| ui.colored_label(ui.visuals().error_fg_color, problem));
            ui.horizontal(|ui| {
                if ui.button("Save and close").clicked() {
                    self.editor.save();
                }
                if ui.button("Discard").clicked() || !self.editor.has_unsaved_edits() {
                    ui.send_viewport_cmd(egui::ViewportCommand::Close);
                }
                self.is_leaving = !ui.button("Cancel").clicked();
            });
        });
    }
}

/// All have Ctrl or Command in them, since plain keys are the game's.
fn shortcuts(ui: &Ui) -> Vec<Action> {
    let (command, is_typing) = (Modifiers::COMMAND, ui.egui_wants_keyboard_input());
    let bound = [
        (command | Modifiers::SHIFT, Key::Z, Action::Redo),
        (command, Key::Y, Action::Redo),
        (command, Key::Z, Action::Undo),
        (command, Key::S, Action::Save),
        (command, Key::P, Action::TogglePlay),
        (command, Key::F, Action::Frame),
        (command, Key::ArrowLeft, Action::SeekBy(-1)),
        (command, Key::ArrowRight, Action::SeekBy(1)),
    ];
    let pressed = |(modifiers, key, action): (Modifiers, Key, Action)| {
        // A text box has an undo of its own, and its own use for the arrows.
        let is_ours =
            !is_typing || !matches!(action, Action::Undo | Action::Redo | Action::SeekBy(_));
        let shortcut = KeyboardShortcut::new(modifiers, key);
        (is_ours && ui.input_mut(|input| input.consume_shortcut(&shortcut))).then_some(action)
    };
    bound.into_iter().filter_map(pressed).collect()
}
