//! The line at the foot of the window: what was drawn, what was not, and what is wrong.

use eframe::egui::{self, RichText, Ui};

use super::scene_view::SceneView;
use crate::editor::Editor;
use crate::render::{DrawStats, MAX_LIGHTS};

pub(crate) fn show(ui: &mut Ui, editor: &Editor, view: &SceneView) {
    let (frame, entities) = (editor.world().time().frame(), editor.world().entity_count());
    let DrawStats { instances, culled, skipped, triangles, calls, lights, uploaded_bytes } =
        view.stats;
    ui.label(format!(
        "Frame {frame}   {entities} entities   {instances} drawn in {calls} calls   \
         {culled} culled   {triangles} triangles"
    ))
    .on_hover_text(format!("{uploaded_bytes} bytes of poses and materials went to the GPU"));
    let warning = ui.visuals().warn_fg_color;
    if skipped > 0 {
        ui.colored_label(warning, format!("{skipped} not drawn; see the log"));
    }
    if lights > MAX_LIGHTS {
        ui.colored_label(warning, format!("Only {MAX_LIGHTS} of {lights} lights shine"));
    }
    #[cfg(feature = "physics")]
    view.physics.summary().map(|summary| ui.label(summary));
    ui.separator();
    let text = match editor.problem() {
        Some(problem) => RichText::new(problem).color(ui.visuals().error_fg_color),
        None if editor.is_rewound() => {
            RichText::new("This is an earlier frame. Playing or editing forgets the later ones.")
        }
        None => RichText::new(
            "Drag to orbit, with Shift to pan. Hold the right button and W A S D Q E to fly.",
        )
        .weak(),
    };
    ui.add(egui::Label::new(text).truncate());
}
