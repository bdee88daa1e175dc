//! What the game and the baker have reported.

use std::collections::VecDeque;

use eframe::egui::{self, Ui};

const MAX_ENTRIES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Note,
    Warning,
    Error,
}

/// The latest entries, each with how often it came in a row.
#[derive(Default)]
pub(crate) struct LogPanel(VecDeque<(Level, String, usize)>);

impl LogPanel {
    pub(crate) fn add(&mut self, level: Level, text: impl ToString) {
        let text = text.to_string();
        match self.0.back_mut() {
            Some(last) if last.1 == text => last.2 += 1,
            _ => self.0.push_back((level, text, 1)),
        }
        if self.0.len() > MAX_ENTRIES {
            self.0.pop_front();
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn show(&self, ui: &mut Ui) {
        if self.is_empty() {
            ui.weak("Nothing has been reported.");
        }
        egui::ScrollArea::vertical().auto_shrink(false).stick_to_bottom(true).show(ui, |ui| {
            for (level, text, count) in &self.0 {
                let color = match level {
                    Level::Note => ui.visuals().text_color(),
                    Level::Warning => ui.visuals().warn_fg_color,
                    Level::Error => ui.visuals().error_fg_color,
                };
                ui.colored_label(
                    color,
                    if *count > 1 { format!("{text} ({count} times)") } else { text.clone() },
                );
            }
        });
    }
}
