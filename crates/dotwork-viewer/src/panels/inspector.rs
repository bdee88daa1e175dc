//! The panel for the selection: an object's fields and what it bakes to, or an entity's data.

use dotwork::authoring::{Edit, FilePath, ObjectId};
use dotwork::bake::Preview;
use dotwork::ecs::Entity;
use eframe::egui::{self, Ui};

use super::rewind;
use crate::action::{Action, Selection};
use crate::editor::Editor;
use crate::inspect::widgets::section;
use crate::inspect::{entity, object};

pub(crate) fn show(ui: &mut Ui, editor: &Editor, selection: &Selection, actions: &mut Vec<Action>) {
    ui.add_space(4.0);
    egui::ScrollArea::both().auto_shrink(false).show(ui, |ui| match selection {
        Selection::Nothing => drop(ui.weak("Click something in the scene or the hierarchy.")),
        Selection::Object(file, id) => {
            drop(ui.push_id(id, |ui| show_object(ui, editor, file, *id, actions)))
        }
        Selection::Entity(entity) => show_entity(ui, editor, *entity, actions),
    });
}

fn show_object(
    ui: &mut Ui,
    editor: &Editor,
    file: &FilePath,
    id: ObjectId,
    actions: &mut Vec<Action>,
) {
    let found =
        editor.document(file).and_then(|document| Some((document, document.scene().object(id)?)));
    let Some((document, object)) = found else {
        ui.weak("The object has been removed.");
        return;
    };
    if let Some(subscene) = object.subscene() {
        let is_open = editor.is_open(&subscene.file);
        ui.horizontal(|ui| {
            if ui.button(if is_open { "Close subscene" } else { "Open subscene" }).clicked() {
                actions.push(Action::OpenSubscene(file.clone(), id, !is_open));
            }
            ui.label(subscene.file.file_name());
        });
        ui.separator();
    }
    let mut edits = object::show(ui, document, object);
    ui.horizontal(|ui| {
        edits.extend(object::add_component(ui, document, id));
        edits.extend(ui.button("Delete object").clicked().then_some(Edit::RemoveObject(id)));
    });
    actions.extend(edits.into_iter().map(|edit| Action::Edit(file.clone(), edit)));

    ui.separator();
    if let Some(preview) = editor.preview(file, id) {
        section(ui, "Baking preview", Some("What the object's bakers made of it"), true, |ui| {
            show_preview(ui, &preview)
        });
    }
    if let Some(running) = editor.entity_of(file, id) {
        let tooltip = Some("Its entity in the running world. Changes here are not saved.");
        section(ui, "Live entity", tooltip, false, |ui| show_live(ui, editor, running, actions));
    }
}

fn show_preview(ui: &mut Ui, preview: &Preview) {
    match &preview.components {
        Some(components) => entity::show_values(ui, components),
        None => drop(ui.weak("No baker asks for an entity.")),
    }
    for (number, components) in (1..).zip(&preview.additional) {
        section(ui, &format!("Additional entity {number}"), None, false, |ui| {
            entity::show_values(ui, components)
        });
    }
}

fn show_entity(ui: &mut Ui, editor: &Editor, selected: Entity, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        ui.strong(entity::label(editor.world(), selected));
        ui.weak(selected.to_string());
        if ui
            .button("Edit its object")
            .on_hover_text("Select the object that it came from, if any")
            .clicked()
        {
            actions.extend(editor.object_of(selected).map(Action::Select));
        }
    });
    ui.weak("Changes here last until the game is stopped.");
    ui.separator();
    show_live(ui, editor, selected, actions);
}

fn show_live(ui: &mut Ui, editor: &Editor, shown: Entity, actions: &mut Vec<Action>) {
    let note =
        &|ui: &mut Ui, actions: &mut Vec<Action>| rewind::show_last_change(ui, editor, actions);
    let traced = entity::Traced { field: editor.traced_field(), note };
    entity::show(ui, editor.world(), shown, traced, actions);
}
