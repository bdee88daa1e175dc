//! What the two hierarchies share: their rows, their search, and laying out only what is in sight.

use eframe::egui::{self, Ui};

use crate::inspect::widgets::matches;

const ROW_HEIGHT: f32 = 18.0;

/// What a search asks for: words of a name, and after `t:` parts of component types' names.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Filter {
    words: Vec<String>,
    types: Vec<String>,
}

impl Filter {
    pub(super) fn new(search: &str) -> Self {
        let mut filter = Self::default();
        for word in search.to_lowercase().split_whitespace() {
            match word.strip_prefix("t:") {
                Some(name) => filter.types.push(name.to_owned()),
                None => filter.words.push(word.to_owned()),
            }
        }
        filter
    }

    pub(super) fn is_empty(&self) -> bool {
        self.words.is_empty() && self.types.is_empty()
    }

    pub(super) fn passes_name(&self, name: &str) -> bool {
        self.words.iter().all(|word| matches(name, word))
    }

    pub(super) fn passes_types<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> bool {
        self.types.iter().all(|wanted| names.clone().any(|name| matches(name, wanted)))
    }
}

/// One line of a hierarchy.
pub(super) struct TreeRow<'a> {
    pub(super) label: &'a str,
    pub(super) depth: usize,
    /// Whether it is unfolded, if it has children.
    pub(super) is_open: Option<bool>,
    pub(super) is_selected: bool,
    pub(super) is_dim: bool,
}

impl TreeRow<'_> {
    /// Gives the label's response, and whether the fold was clicked.
    pub(super) fn show(&self, ui: &mut Ui) -> (egui::Response, bool) {
        ui.add_space(self.depth.min(12) as f32 * 12.0);
        let sense =
            if self.is_open.is_some() { egui::Sense::click() } else { egui::Sense::hover() };
        let fold = ui.allocate_response(egui::vec2(12.0, ROW_HEIGHT), sense);
        if let Some(is_open) = self.is_open {
            let name = || {
                egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Fold {}", self.label))
            };
            fold.widget_info(name);
            let icon = egui::Rect::from_center_size(fold.rect.center(), [10.0; 2].into());
            egui::collapsing_header::paint_default_icon(
                ui,
                f32::from(is_open),
                &fold.clone().with_new_rect(icon),
            );
        }
        // Every row has one height, whatever its name holds.
        let text = egui::RichText::new(self.label.lines().next().unwrap_or_default());
        let text = if self.is_dim { text.weak() } else { text };
        (ui.add(egui::Button::selectable(self.is_selected, text).truncate()), fold.clicked())
    }
}

/// A scrolling list of `count` rows, of which only those in sight are laid out. It scrolls to the
/// row `reveal` unless that is in sight already.
pub(super) fn list(
    ui: &mut Ui,
    count: usize,
    reveal: Option<usize>,
    mut row: impl FnMut(&mut Ui, usize),
) {
    ui.spacing_mut().item_spacing = egui::vec2(2.0, 0.0);
    let (id, height) = (ui.make_persistent_id("offset"), ui.available_height());
    let offset: f32 = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let mut area = egui::ScrollArea::vertical().auto_shrink(false);
    let top = reveal.map(|index| index as f32 * ROW_HEIGHT);
    if let Some(top) = top.filter(|top| !(offset..offset + height - ROW_HEIGHT).contains(top)) {
        area = area.vertical_scroll_offset((top - height / 2.0).max(0.0));
    }
    area.show_rows(ui, ROW_HEIGHT, count, |ui, in_sight| {
        ui.data_mut(|data| data.insert_temp(id, in_sight.start as f32 * ROW_HEIGHT));
        for index in in_sight {
            let (_, rect) = ui.allocate_space(egui::vec2(ui.available_width(), ROW_HEIGHT));
            let layout = egui::Layout::left_to_right(egui::Align::Center);
            row(
                &mut ui
                    .new_child(egui::UiBuilder::new().id_salt(index).max_rect(rect).layout(layout)),
                index,
            );
        }
    });
}
