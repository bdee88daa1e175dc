//! Editors for serialized fields, chosen by each field's kind and attributes.
//!
//! They change a copy of the field's value. The document then checks it as it would check a file.

use dotwork::authoring::{
    AlphaKey, AssetRef, AuthoringField, Color, ColorKey, FieldInfo, FieldKind, FieldType,
    GradientMode, Keyframe, NumberRange, ObjectRef, Scene, SourceData, SourceValue, VariantInfo,
    WrapMode,
};
use eframe::egui::{self, Ui};
use glam::Quat;

use super::plots;
use super::widgets::{self, caption, row, section};

const CURVE_FIELDS: &[FieldInfo] = &[
    FieldInfo::new::<Vec<Keyframe>>("keys"),
    FieldInfo::new::<WrapMode>("before"),
    FieldInfo::new::<WrapMode>("after"),
];

const GRADIENT_FIELDS: &[FieldInfo] = &[
    FieldInfo::new::<Vec<ColorKey>>("colors"),
    FieldInfo::new::<Vec<AlphaKey>>("alphas"),
    FieldInfo::new::<GradientMode>("mode"),
];

/// A value's name and the attributes in force for it. A list's elements take those of the list.
#[derive(Clone, Copy)]
struct FieldLabel<'a> {
    label: &'a str,
    tooltip: Option<&'a str>,
    range: Option<NumberRange>,
    text_area: bool,
}

/// Edits the fields of a scene's components.
#[derive(Clone, Copy)]
pub(crate) struct FieldEditor<'a> {
    /// Where references find their targets.
    pub(crate) scene: &'a Scene,
}

impl FieldEditor<'_> {
    /// Shows one field, unless it is hidden, and gives whether it was changed.
    pub(crate) fn field(self, ui: &mut Ui, field: &FieldInfo, value: &mut SourceValue) -> bool {
        if field.hidden {
            return false;
        }
        if let Some(header) = field.header {
            ui.add_space(4.0);
            ui.strong(header);
        }
        let label = caption(if field.name.is_empty() { "value" } else { field.name });
        let FieldInfo { tooltip, range, text_area, .. } = *field;
        self.value(ui, FieldLabel { label: &label, tooltip, range, text_area }, field.kind(), value)
    }

    fn table(self, ui: &mut Ui, fields: &[FieldInfo], value: &mut SourceValue) -> bool {
        match (fields, &mut value.data) {
            ([only], _) if only.name.is_empty() => self.field(ui, only, value),
            (_, SourceData::Table(entries)) => entries.iter_mut().fold(false, |changed, entry| {
                let field = fields.iter().find(|field| field.name == entry.key);
                field.is_some_and(|field| self.field(ui, field, &mut entry.value)) | changed
            }),
            _ => false,
        }
    }

    fn value(
        self,
        ui: &mut Ui,
        slot: FieldLabel<'_>,
        kind: FieldKind,
        value: &mut SourceValue,
    ) -> bool {
        let FieldLabel { label, tooltip, .. } = slot;
        match kind {
            FieldKind::Struct(fields) => {
                section(ui, label, tooltip, true, |ui| self.table(ui, fields, value))
            }
            FieldKind::List(element) => self.list(ui, slot, element, true, value),
            FieldKind::Array(element, _) => self.list(ui, slot, element, false, value),
            FieldKind::Option(inner) => self.option(ui, slot, inner, value),
            FieldKind::Enum(variants) => self.variant(ui, slot, variants, value),
            FieldKind::Curve => {
                row(ui, label, tooltip, |ui| plots::curve(ui, value))
                    | self.parts(ui, label, CURVE_FIELDS, value)
            }
            FieldKind::Gradient => {
                row(ui, label, tooltip, |ui| plots::gradient(ui, value));
                self.parts(ui, label, GRADIENT_FIELDS, value)
            }
            _ => row(ui, label, tooltip, |ui| self.inline(ui, slot, kind, value)),
        }
    }

    /// The keys and settings under a curve or a gradient.
    fn parts(
        self,
        ui: &mut Ui,
        label: &str,
        fields: &[FieldInfo],
        value: &mut SourceValue,
    ) -> bool {
        section(ui, &format!("{label} keys"), None, false, |ui| self.table(ui, fields, value))
    }

    /// The editors that fit in one row.
    fn inline(
        self,
        ui: &mut Ui,
        slot: FieldLabel<'_>,
        kind: FieldKind,
        value: &mut SourceValue,
    ) -> bool {
        match (kind, &mut value.data) {
            (FieldKind::Object, _) => self.reference(ui, None, value),
            (FieldKind::Component(type_name), _) => self.reference(ui, Some(type_name), value),
            (FieldKind::Prefab | FieldKind::Asset, _) => self.file(ui, value),
            (FieldKind::Rotation, _) => {
                typed(value, |rotation: &mut Quat| widgets::rotation(ui, rotation))
            }
            (FieldKind::Color, _) => typed(value, |color: &mut Color| edit_color(ui, color)),
            (FieldKind::Integer { min, max }, _) => {
                let changed = edit_number(ui, slot.range, value);
                if let SourceData::Integer(number) = &mut value.data {
                    *number = (*number).clamp(min, max);
                }
                changed
            }
            (_, SourceData::Bool(flag)) => ui.add(egui::Checkbox::without_text(flag)).changed(),
            (_, SourceData::Text(text)) => {
                let editor = if slot.text_area {
                    egui::TextEdit::multiline
                } else {
                    egui::TextEdit::singleline
                };
                ui.add(editor(text).desired_width(ui.available_width() - 10.0)).changed()
            }
            (_, SourceData::List(parts)) => {
                widgets::side_by_side(ui, parts, |ui, part| edit_number(ui, slot.range, part))
            }
            _ => edit_number(ui, slot.range, value),
        }
    }

    fn list(
        self,
        ui: &mut Ui,
        slot: FieldLabel<'_>,
        element: FieldType,
        can_resize: bool,
        value: &mut SourceValue,
    ) -> bool {
        let SourceData::List(items) = &mut value.data else { return false };
        section(ui, slot.label, slot.tooltip, items.len() <= 16, |ui| {
            let (mut changed, mut removed, mut raised) = (false, None, None);
            let shown = widgets::page(ui, items.len());
            for (index, item) in shown.clone().zip(&mut items[shown]) {
                ui.horizontal_top(|ui| {
                    ui.spacing_mut().item_spacing.x = 2.0;
                    if can_resize && ui.small_button("−").on_hover_text("Remove").clicked() {
                        removed = Some(index);
                    }
                    let up = egui::Button::new("Up").small();
                    if ui.add_enabled(index > 0, up).on_hover_text("Move up").clicked() {
                        raised = Some(index);
                    }
                    let label = index.to_string();
                    let slot = FieldLabel { label: &label, tooltip: None, ..slot };
                    changed |= ui.vertical(|ui| self.value(ui, slot, element.kind(), item)).inner;
                });
            }
            let is_added = can_resize && ui.small_button("Add element").clicked();
            match (removed, raised) {
                (Some(index), _) => drop(items.remove(index)),
                (_, Some(index)) => items.swap(index - 1, index),
                // A copy of the last is sure to be in range, and is usually near what is wanted.
                _ if is_added => {
                    items.push(items.last().cloned().unwrap_or_else(|| fresh(element, slot.range)))
                }
                _ => return changed,
            }
            true
        })
    }

    fn option(
        self,
        ui: &mut Ui,
        slot: FieldLabel<'_>,
        inner: FieldType,
        value: &mut SourceValue,
    ) -> bool {
        let mut is_set = value.data != SourceData::None;
        if row(ui, slot.label, slot.tooltip, |ui| ui.checkbox(&mut is_set, "Set").changed()) {
            *value = if is_set { fresh(inner, slot.range) } else { SourceValue::NONE };
            return true;
        }
        // An empty reference is the same as none, so a reference can be chosen in either state.
        let is_shown = is_set || inner.initial().data == SourceData::None;
        let inside = FieldLabel { label: "Value", ..slot };
        is_shown && ui.indent(slot.label, |ui| self.value(ui, inside, inner.kind(), value)).inner
    }

    fn variant(
        self,
        ui: &mut Ui,
        slot: FieldLabel<'_>,
        variants: &[VariantInfo],
        value: &mut SourceValue,
    ) -> bool {
        let name = value.as_str().or_else(|| Some(&*value.as_table()?.first()?.key));
        let current = variants.iter().find(|variant| Some(variant.name) == name);
        let chosen = row(ui, slot.label, slot.tooltip, |ui| {
            let menu =
                egui::ComboBox::from_id_salt("variant").selected_text(name.unwrap_or_default());
            let choices = |ui: &mut Ui| {
                let is_clicked = |variant: &&VariantInfo| {
                    let choice = ui.selectable_label(Some(variant.name) == name, variant.name);
                    variant
                        .tooltip
                        .into_iter()
                        .fold(choice, egui::Response::on_hover_text)
                        .clicked()
                };
                variants.iter().filter(is_clicked).last()
            };
            menu.show_ui(ui, choices).inner.flatten()
        });
        match (chosen, current, &mut value.data) {
            (Some(chosen), ..) => *value = chosen.name.into(),
            (None, Some(current), SourceData::Table(entries)) => {
                let data = &mut entries[0].value;
                return ui.indent(slot.label, |ui| self.table(ui, current.fields, data)).inner;
            }
            _ => return false,
        }
        true
    }

    /// A reference to an object or, given a type's name, to a component of that type.
    fn reference(
        self,
        ui: &mut Ui,
        type_name: Option<&'static str>,
        value: &mut SourceValue,
    ) -> bool {
        let (SourceData::Object(target) | SourceData::Component(target, ..)) = value.data else {
            return self.choose_target(ui, "None", type_name, value);
        };
        let target = target.id().and_then(|id| self.scene.object(id));
        self.choose_target(ui, target.map_or("None", |object| object.name()), type_name, value)
    }

    fn choose_target(
        self,
        ui: &mut Ui,
        current: &str,
        type_name: Option<&'static str>,
        value: &mut SourceValue,
    ) -> bool {
        let targets = self.scene.objects().iter().flat_map(|object| {
            let target = ObjectRef::from(object.id());
            let ids = object.components().iter().map(|component| component.id());
            let components = ids.filter(move |id| Some(id.type_name) == type_name);
            let components =
                components.map(move |id| SourceData::Component(target, id.type_name, id.index));
            let whole = type_name.is_none().then_some(SourceData::Object(target));
            whole.into_iter().chain(components).map(|data| (object.name(), data))
        });
        let chosen =
            widgets::choose(ui, current, [("None", SourceData::None)].into_iter().chain(targets));
        chosen.map(|data| value.data = data).is_some()
    }

    /// A path, shown as it is written in the scene's file.
    fn file(self, ui: &mut Ui, value: &mut SourceValue) -> bool {
        let written = |asset: &AssetRef| {
            let path = asset.file()?.relative_to(self.scene.file())?;
            Some(asset.part().map_or(path.clone(), |part| format!("{path}#{part}")))
        };
        let current = match &value.data {
            SourceData::File(asset) => written(asset).unwrap_or_else(|| asset.to_string()),
            _ => value.as_str().unwrap_or_default().to_owned(),
        };
        let Some(path) = widgets::finished_text(ui, &current) else { return false };
        *value = if path.is_empty() { SourceValue::NONE } else { path.as_str().into() };
        true
    }
}

/// Edits a value as the `T` that it describes.
pub(super) fn typed<T: AuthoringField>(
    value: &mut SourceValue,
    edit: impl FnOnce(&mut T) -> bool,
) -> bool {
    let Ok(mut typed) = T::from_value(value) else { return false };
    let changed = edit(&mut typed);
    if changed {
        *value = typed.to_value();
    }
    changed
}

/// A new element, moved into the field's range if it is a number.
fn fresh(element: FieldType, range: Option<NumberRange>) -> SourceValue {
    let mut value = element.initial();
    let outside =
        range.filter(|range| value.as_f64().is_some_and(|number| !range.contains(number)));
    if let Some(end) = outside.and_then(|range| range.min.or(range.max)) {
        set_number(&mut value, end);
    }
    value
}

fn edit_number(ui: &mut Ui, range: Option<NumberRange>, value: &mut SourceValue) -> bool {
    let Some(mut number) = value.as_f64() else { return false };
    let changed =
        widgets::number(ui, &mut number, matches!(value.data, SourceData::Integer(_)), range);
    if changed {
        set_number(value, number);
    }
    changed
}

/// Replaces a number, keeping its kind.
fn set_number(value: &mut SourceValue, number: f64) {
    value.data = match value.data {
        SourceData::Integer(_) => SourceData::Integer(number as i128),
        SourceData::Float32(_) => SourceData::Float32(number as f32),
        _ => SourceData::Float(number),
    };
}

fn edit_color(ui: &mut Ui, color: &mut Color) -> bool {
    let before = plots::color_bytes(*color);
    let mut bytes = before;
    ui.color_edit_button_srgba_unmultiplied(&mut bytes);
    let [r, g, b, a] = before;
    let code = format!("#{r:02x}{g:02x}{b:02x}{a:02x}");
    let typed = widgets::finished_text(ui, if a == u8::MAX { &code[..7] } else { &code });
    let picked = (bytes != before).then(|| Color::from_bytes(bytes));
    typed.as_deref().and_then(Color::from_hex).or(picked).map(|new| *color = new).is_some()
}
