//! The last frame's systems and jobs, a lane for each thread. Unity's Profiler timeline.

use std::time::Instant;

use dotwork::ecs::Profile;
use eframe::egui::{self, Color32, Rect, Sense, Ui, ecolor::Hsva};

const LANE_HEIGHT: f32 = 20.0;

/// One stretch of work. Its times are in milliseconds since the frame's first system began.
struct Bar {
    name: String,
    lane: usize,
    start: f32,
    end: f32,
}

#[derive(Default)]
pub(crate) struct TimelinePanel {
    bars: Vec<Bar>,
    /// How many times wider than the panel the frame is drawn, as a power of two.
    zoom: f32,
}

impl TimelinePanel {
    /// Shows this frame from now on. Lane 0 has the systems, and the others each thread's jobs.
    pub(crate) fn record(&mut self, profile: &Profile) {
        let Some(origin) = profile.systems.iter().map(|span| span.start).min() else { return };
        let since = |time: Instant| time.saturating_duration_since(origin).as_secs_f32() * 1000.0;
        let bar = |name: &str, lane: usize, start: Instant, end: Instant| Bar {
            name: if name.is_empty() { "job" } else { name }.to_owned(),
            lane,
            start: since(start),
            end: since(end),
        };
        // A system that runs others ends after them, and has to be drawn under them.
        let systems =
            profile.systems.iter().rev().map(|span| bar(&span.name, 0, span.start, span.end));
        let jobs = profile.jobs.iter().flat_map(|job| {
            job.spans.iter().map(|span| bar(&job.label, span.thread + 1, span.start, span.end))
        });
        self.bars = systems.chain(jobs).collect();
    }

    pub(crate) fn show(&mut self, ui: &mut Ui, workers: usize) {
        if self.bars.is_empty() {
            ui.weak("Play or step to record a frame.");
            return;
        }
        let length = self.bars.iter().map(|bar| bar.end).fold(1e-6, f32::max);
        let lanes = self.bars.iter().map(|bar| bar.lane + 1).fold(workers + 2, usize::max);
        ui.horizontal(|ui| {
            ui.label(format!("The last frame took {length:.3} ms."));
            ui.add(egui::Slider::new(&mut self.zoom, 0.0..=8.0).show_value(false).text("Zoom"));
        });
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 0.0;
                    for lane in 0..lanes {
                        ui.add_sized([76.0, LANE_HEIGHT], egui::Label::new(lane_name(lane)));
                    }
                });
                let size =
                    egui::vec2(ui.available_width() * self.zoom.exp2(), lanes as f32 * LANE_HEIGHT);
                egui::ScrollArea::horizontal().show(ui, |ui| self.paint(ui, size, length));
            });
        });
    }

    fn paint(&self, ui: &mut Ui, size: egui::Vec2, length: f32) {
        let (area, painter) = ui.allocate_painter(size, Sense::hover());
        painter.rect_filled(area.rect, 0.0, ui.visuals().extreme_bg_color);
        let mut hovered = None;
        for bar in &self.bars {
            let corner =
                egui::vec2(bar.start / length * size.x, bar.lane as f32 * LANE_HEIGHT + 1.0);
            let width = ((bar.end - bar.start) / length * size.x).max(1.0);
            let rect =
                Rect::from_min_size(area.rect.min + corner, egui::vec2(width, LANE_HEIGHT - 2.0));
            painter.rect_filled(rect, 2.0, color_of(&bar.name));
            if width > 20.0 {
                let (anchor, font) =
                    (rect.left_center() + egui::vec2(3.0, 0.0), egui::FontId::proportional(11.0));
                painter.with_clip_rect(rect).text(
                    anchor,
                    egui::Align2::LEFT_CENTER,
                    &bar.name,
                    font,
                    Color32::BLACK,
                );
            }
            if area.hover_pos().is_some_and(|pointer| rect.expand(1.0).contains(pointer)) {
                hovered = Some(bar);
            }
        }
        if let Some(bar) = hovered {
            area.on_hover_text_at_pointer(format!("{}: {:.3} ms", bar.name, bar.end - bar.start));
        }
    }
}

fn lane_name(lane: usize) -> String {
    match lane {
        0 => "Systems".to_owned(),
        1 => "Caller's jobs".to_owned(),
        _ => format!("Worker {}", lane - 1),
    }
}

/// A system and its jobs have one name, and so one colour.
fn color_of(name: &str) -> Color32 {
    let hue = name.bytes().fold(0_u8, |hue, byte| hue.wrapping_mul(31).wrapping_add(byte));
    Hsva::new(f32::from(hue) / 255.0, 0.6, 0.75, 1.0).into()
}
