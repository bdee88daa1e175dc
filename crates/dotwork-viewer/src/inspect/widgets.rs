//! Small editors that the inspectors share. Each gives whether it changed its value.

use std::ops::Range;

use dotwork::authoring::{NumberRange, euler_from_rotation, rotation_from_euler};
use eframe::egui::{self, DragValue, Ui};
use glam::Quat;

const LABEL_WIDTH: f32 = 108.0;

/// The most rows that a list or a menu lays out.
const MAX_ROWS: usize = 100;

/// `degrees_per_second` as `Degrees per second`.
pub(crate) fn caption(name: &str) -> String {
    let words = name.trim_matches('_').replace('_', " ");
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Whether `text` has `lowercase` in it, in any case.
pub(crate) fn matches(text: &str, lowercase: &str) -> bool {
    if text.is_ascii() && !lowercase.is_empty() {
        let mut parts = text.as_bytes().windows(lowercase.len());
        return parts.any(|part| part.eq_ignore_ascii_case(lowercase.as_bytes()));
    }
    text.to_lowercase().contains(lowercase)
}

/// A label with its editors beside it. Screen readers know them by the label.
pub(crate) fn row<R>(
    ui: &mut Ui,
    label: &str,
    tooltip: Option<&str>,
    editors: impl FnOnce(&mut Ui) -> R,
) -> R {
    labelled(ui, egui::Label::new(label), tooltip, editors).inner
}

/// A row whose label can be clicked. The response is the label's.
pub(crate) fn selectable_row<R>(
    ui: &mut Ui,
    label: &str,
    tooltip: &str,
    is_selected: bool,
    editors: impl FnOnce(&mut Ui) -> R,
) -> egui::InnerResponse<R> {
    let mut text = egui::RichText::new(label);
    if is_selected {
        text = text.strong().background_color(ui.visuals().selection.bg_fill);
    }
    labelled(ui, egui::Label::new(text).sense(egui::Sense::click()), Some(tooltip), editors)
}

fn labelled<R>(
    ui: &mut Ui,
    label: egui::Label,
    tooltip: Option<&str>,
    editors: impl FnOnce(&mut Ui) -> R,
) -> egui::InnerResponse<R> {
    let text = label.text().to_owned();
    let line = |ui: &mut Ui| {
        let is_index = text.starts_with(|first: char| first.is_ascii_digit());
        let width = if is_index { 28.0 } else { LABEL_WIDTH.min(ui.available_width() * 0.35) };
        let size = egui::vec2(width, ui.spacing().interact_size.y);
        let shown = ui.allocate_ui_with_layout(size, *ui.layout(), |ui| {
            ui.set_min_size(size);
            ui.add(label.truncate())
        });
        let response = tooltip.into_iter().fold(shown.inner, egui::Response::on_hover_text);
        egui::InnerResponse::new(ui.label_inputs_by(response.id, editors), response)
    };
    ui.push_id(&text, |ui| ui.horizontal(line).inner).inner
}

/// A foldable block of rows.
pub(crate) fn section<R: Default>(
    ui: &mut Ui,
    label: &str,
    tooltip: Option<&str>,
    is_open: bool,
    rows: impl FnOnce(&mut Ui) -> R,
) -> R {
    let shown = egui::CollapsingHeader::new(label).default_open(is_open).show(ui, rows);
    if let Some(tooltip) = tooltip {
        shown.header_response.on_hover_text(tooltip);
    }
    shown.body_returned.unwrap_or_default()
}

/// The part of a list to lay out. A long list gets a box that says where to start.
pub(crate) fn page(ui: &mut Ui, len: usize) -> Range<usize> {
    if len <= MAX_ROWS {
        return 0..len;
    }
    let id = ui.make_persistent_id("page");
    let mut first: usize = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let start = DragValue::new(&mut first).range(0..=len - MAX_ROWS).suffix(format!(" of {len}"));
    row(ui, "Show from", None, |ui| ui.add(start));
    ui.data_mut(|data| data.insert_temp(id, first));
    first = first.min(len - MAX_ROWS);
    first..first + MAX_ROWS
}

/// A slider if the range has two ends, and otherwise a box to drag or type in.
pub(crate) fn number(
    ui: &mut Ui,
    value: &mut f64,
    is_whole: bool,
    range: Option<NumberRange>,
) -> bool {
    let min = range.and_then(|range| range.min).unwrap_or(f64::NEG_INFINITY);
    let max = match range.and_then(|range| Some((range.max?, range.includes_max))) {
        Some((max, false)) if is_whole => max.ceil() - 1.0,
        Some((max, false)) => (max as f32).next_down().into(),
        end => end.map_or(f64::INFINITY, |(max, _)| max),
    };
    let (before, decimals) = (*value, if is_whole { 0 } else { 4 });
    let has_room = ui.available_width() > 150.0;
    let response = if has_room && (max - min).is_finite() {
        ui.spacing_mut().slider_width = (ui.available_width() - 90.0).min(160.0);
        let slider = egui::Slider::new(value, min..=max).clamping(egui::SliderClamping::Edits);
        let slider = slider.logarithmic(min >= 0.0 && max >= 1000.0).update_while_editing(false);
        ui.add(if is_whole {
            slider.integer()
        } else {
            slider.custom_formatter(|value, _| short(value, 4))
        })
    } else {
        let drag = DragValue::new(value).range(min..=max).clamp_existing_to_range(false);
        let drag = drag.speed(if is_whole { 0.2 } else { 0.02 }).update_while_editing(false);
        ui.add(drag.custom_formatter(|value, _| short(value, decimals)))
    };
    *value = if is_whole { value.round() } else { *value };
    // Entering a box and leaving it must not round the number to the digits that are shown.
    let is_as_shown = short(before, decimals).parse() == Ok(*value);
    response.changed() && *value != before && !is_as_shown && !value.is_nan()
}

/// A number with at most so many decimals, and no zeros at its end.
fn short(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0" } else { text }.to_owned()
}

/// Calls `editor` for each part of a vector, side by side, in equal shares of the row.
pub(crate) fn side_by_side<T>(
    ui: &mut Ui,
    parts: &mut [T],
    mut editor: impl FnMut(&mut Ui, &mut T) -> bool,
) -> bool {
    ui.spacing_mut().item_spacing.x = 3.0;
    ui.spacing_mut().button_padding.x = 2.0;
    let width = (ui.available_width() / parts.len().max(3) as f32 - 4.0).clamp(30.0, 70.0);
    ui.spacing_mut().interact_size.x = width;
    let size = ui.spacing().interact_size;
    parts
        .iter_mut()
        .fold(false, |changed, part| ui.allocate_ui(size, |ui| editor(ui, part)).inner | changed)
}

pub(crate) fn float(ui: &mut Ui, value: &mut f32) -> bool {
    let mut wide = f64::from(*value);
    let changed = number(ui, &mut wide, false, None);
    if changed {
        *value = wide as f32;
    }
    changed
}

/// A rotation as Euler degrees. Many angles give one rotation, so those that the user gave are kept
/// for as long as they still describe it.
pub(crate) fn rotation(ui: &mut Ui, rotation: &mut Quat) -> bool {
    let id = ui.make_persistent_id("euler");
    let given = ui.data(|data| data.get_temp(id));
    let given = given.filter(|&given| rotation_from_euler(given).abs_diff_eq(*rotation, 1e-5));
    let mut degrees = given.unwrap_or_else(|| euler_from_rotation(*rotation));
    let changed = side_by_side(ui, degrees.as_mut(), float);
    if changed {
        *rotation = rotation_from_euler(degrees);
        ui.data_mut(|data| data.insert_temp(id, degrees));
    }
    changed
}

/// A line of text that is handed over only when it is finished, such as a name or a path.
pub(crate) fn finished_text(ui: &mut Ui, current: &str) -> Option<String> {
    let id = ui.make_persistent_id("draft");
    let mut draft =
        ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| current.to_owned());
    let response =
        ui.add(egui::TextEdit::singleline(&mut draft).desired_width(ui.available_width() - 10.0));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, draft.clone()));
    }
    let is_cancelled = ui.input(|input| input.key_pressed(egui::Key::Escape));
    (response.lost_focus() && !is_cancelled && draft != current).then_some(draft)
}

/// A button whose menu lists named choices under a search box. Gives the one that was clicked.
pub(crate) fn choose<'a, T>(
    ui: &mut Ui,
    button: &str,
    choices: impl Iterator<Item = (&'a str, T)>,
) -> Option<T> {
    let button = ui.add(egui::Button::new(button).truncate());
    let menu =
        egui::Popup::menu(&button).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    let shown = menu.show(|ui| {
        let id = button.id.with("search");
        let mut search: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        let field = ui
            .add(egui::TextEdit::singleline(&mut search).hint_text("Search").desired_width(180.0));
        if button.clicked() {
            search.clear();
            field.request_focus();
        }
        let lowercase = search.to_lowercase();
        ui.data_mut(|data| data.insert_temp(id, search));
        let found = choices.filter(|(name, _)| matches(name, &lowercase)).take(MAX_ROWS);
        let list = egui::ScrollArea::vertical().max_height(300.0);
        let chosen =
            list.show(ui, |ui| found.filter(|(name, _)| ui.button(*name).clicked()).last()).inner;
        chosen.map(|(_, choice)| choice).inspect(|_| ui.close())
    });
    shown?.inner
}
