//! The bar for going back through the last frames, and the line that says what changed a field.

use dotwork::scene::{Cause, LastChange};
use eframe::egui::{self, Button, Ui};

use crate::action::Action;
use crate::editor::Editor;

pub(crate) fn show(ui: &mut Ui, editor: &Editor, actions: &mut Vec<Action>) {
    let mut is_kept = editor.history().is_some();
    let hint = "Keep the last frames, to go back to. It slows a game in which much changes.";
    if ui.checkbox(&mut is_kept, "History").on_hover_text(hint).changed() {
        actions.push(Action::KeepHistory(is_kept));
    }
    let Some(history) = editor.history() else { return };
    let Some(frames) = history.frames().filter(|frames| frames.start() < frames.end()) else {
        let text = match history.error() {
            Some(error) => format!("No frames are kept: {error}"),
            None if history.frames().is_some() => "No earlier frame is kept.".to_owned(),
            None => "Play, and then drag back through the last frames here.".to_owned(),
        };
        ui.add(egui::Label::new(egui::RichText::new(text).weak()).truncate());
        return;
    };

    let (mut frame, (first, last)) = (editor.world().time().frame(), frames.into_inner());
    let steps = [
        ("Back", "Ctrl+Left", frame > first, Action::SeekBy(-1)),
        ("Forward", "Ctrl+Right", frame < last, Action::SeekBy(1)),
    ];
    for (label, hint, is_enabled, action) in steps {
        let button = ui.add_enabled(is_enabled, Button::new(label)).on_hover_text(hint);
        actions.extend(button.clicked().then_some(action));
    }
    ui.spacing_mut().slider_width = (ui.available_width() - 230.0).max(60.0);
    let slider = egui::Slider::new(&mut frame, first..=last).smart_aim(false).show_value(false);
    let slider = ui.add(slider.clamping(egui::SliderClamping::Edits)).accessible_name("Rewind");
    // Taking hold of it pauses the game, even before it is moved.
    if slider.changed() || slider.is_pointer_button_down_on() {
        actions.push(Action::Seek(frame));
    }
    let mebibytes = history.bytes() as f64 / f64::from(1 << 20);
    ui.add(egui::Label::new(format!("Frames {first} to {last}, in {mebibytes:.1} MiB")).truncate());
}

/// Says when and by what the selected field was last changed.
pub(crate) fn show_last_change(ui: &mut Ui, editor: &Editor, actions: &mut Vec<Action>) {
    match editor.last_change() {
        None => drop(ui.weak("Pause to see what last changed it.")),
        Some(Err(error)) => drop(ui.weak(format!("Its last change cannot be found: {error}"))),
        Some(Ok(None)) => drop(ui.weak(match editor.kept_frames() {
            Some(frames) => format!("Unchanged since frame {}, the first kept.", frames.start()),
            None => "No frames are kept yet.".to_owned(),
        })),
        Some(Ok(Some(change))) => {
            ui.add(egui::Label::new(describe(change)).wrap());
            let can_go = editor.kept_frames().is_some_and(|frames| frames.contains(&change.frame));
            if can_go && change.frame != editor.world().time().frame() {
                let link = ui.link(format!("Go to frame {}", change.frame));
                actions.extend(link.clicked().then_some(Action::Seek(change.frame)));
            }
        }
    }
}

fn describe(LastChange { frame, cause, .. }: &LastChange) -> String {
    match cause {
        Cause::System(name) => format!("Last changed in frame {frame}, by `{name}`."),
        Cause::BetweenFrames => format!("Last changed after frame {frame}, by an edit or a load."),
        _ => {
            format!("Last changed in frame {frame}. Running that again did not repeat the change.")
        }
    }
}
