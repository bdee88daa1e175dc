//! The inspector for objects of a scene file. Each change becomes an [`Edit`].

use dotwork::authoring::{Document, Edit, Object, ObjectId, SceneComponent, SourceComponent};
use eframe::egui::{self, Ui};

use super::fields::FieldEditor;
use super::widgets::{self, row};

/// Shows the object and its components, and gives the edits that the user made.
pub(crate) fn show(ui: &mut Ui, document: &Document, object: &Object) -> Vec<Edit> {
    let mut edits = Vec::new();
    header(ui, document, object, &mut edits);
    for component in object.components() {
        ui.separator();
        let fields = FieldEditor { scene: document.scene() };
        let name = document.loader().types().short_name(component.id().type_name);
        ui.push_id(component.id(), |ui| show_component(ui, name, fields, component, &mut edits));
    }
    for unknown in object.unknown() {
        ui.separator();
        ui.weak(&unknown.type_name).on_hover_text("This program lacks the type. Its data is kept.");
    }
    ui.separator();
    edits
}

/// A menu of the types that the game knows.
pub(crate) fn add_component(ui: &mut Ui, document: &Document, object: ObjectId) -> Option<Edit> {
    let types = document.loader().types();
    let names = types.iter().map(|known| types.short_name(known.name()));
    let name = widgets::choose(ui, "Add component", names.map(|name| (name, name)))?;
    Some(Edit::AddComponent(object, SourceComponent::new(name)))
}

fn header(ui: &mut Ui, document: &Document, object: &Object, edits: &mut Vec<Edit>) {
    let (id, scene) = (object.id(), document.scene());
    let name = row(ui, "Name", None, |ui| widgets::finished_text(ui, object.name()));
    edits.extend(name.map(|name| Edit::Rename(id, name)));
    let mut is_active = object.is_active_self();
    if row(ui, "Active", None, |ui| ui.add(egui::Checkbox::without_text(&mut is_active)).changed())
    {
        edits.push(Edit::SetActive(id, is_active));
    }

    let parent = object.parent().and_then(|parent| scene.object(parent));
    let others = scene.objects().iter().filter(|other| other.id() != id);
    let parents =
        [("None", None)].into_iter().chain(others.map(|other| (other.name(), Some(other.id()))));
    let parent = row(ui, "Parent", None, |ui| {
        widgets::choose(ui, parent.map_or("None", Object::name), parents)
    });
    edits.extend(parent.map(|parent| Edit::SetParent(id, parent)));
    let mut section = f64::from(object.section());
    let tooltip = Some("The part of the scene that it is streamed with");
    if row(ui, "Section", tooltip, |ui| widgets::number(ui, &mut section, true, None)) {
        edits.push(Edit::SetSection(id, section as u32));
    }
    if let Some(prefab) = object.prefab() {
        row(ui, "Prefab", None, |ui| ui.label(prefab.file_name()));
    } else if object.is_inside_instance() {
        ui.weak("Part of a prefab instance: edits become overrides.");
    }

    ui.separator();
    let mut pose = object.pose();
    let moved = row(ui, "Position", None, |ui| {
        widgets::side_by_side(ui, pose.position.as_mut(), widgets::float)
    }) | row(ui, "Rotation", None, |ui| widgets::rotation(ui, &mut pose.rotation))
        | row(ui, "Scale", None, |ui| {
            widgets::side_by_side(ui, pose.scale.as_mut(), widgets::float)
        });
    if moved {
        edits.push(Edit::SetPose(id, pose));
    }
}

fn show_component(
    ui: &mut Ui,
    name: &str,
    fields: FieldEditor<'_>,
    component: &SceneComponent,
    edits: &mut Vec<Edit>,
) {
    let (id, mut is_enabled) = (component.id(), component.is_enabled());
    ui.horizontal(|ui| {
        if ui.checkbox(&mut is_enabled, egui::RichText::new(name).strong()).changed() {
            edits.push(Edit::SetEnabled(id, is_enabled));
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            if ui.small_button("Remove").accessible_name(format!("Remove {name}")).clicked() {
                edits.push(Edit::RemoveComponent(id));
            }
        });
    });
    for field in component.component_type().fields() {
        let Some(mut value) = component.values().get(field.name).cloned() else { continue };
        if fields.field(ui, field, &mut value) {
            edits.push(Edit::set_field(id, field.name, value));
        }
    }
}
