//! Pictures of curves and gradients.

use dotwork::authoring::{AuthoringField, Color, Curve, Gradient, Keyframe, SourceValue};
use eframe::egui::{self, Color32, Rect, Sense, Ui, emath::RectTransform, pos2};

use super::fields::typed;

const STEPS: u16 = 64;

pub(super) fn color_bytes(color: Color) -> [u8; 4] {
    color.to_array().map(|channel| (channel * 255.0).round() as u8)
}

/// Draws a curve whose keys can be dragged. A double click adds one.
pub(super) fn curve(ui: &mut Ui, value: &mut SourceValue) -> bool {
    typed(value, |curve: &mut Curve| {
        let size = egui::vec2((ui.available_width() - 8.0).max(60.0), 64.0);
        let (plot, painter) = ui.allocate_painter(size, Sense::click());
        painter.rect_filled(plot.rect, 2.0, ui.visuals().extreme_bg_color);

        // The axes hold still during a drag, or the key would run from the pointer.
        let held = ui
            .data(|data| data.get_temp(plot.id))
            .filter(|_| ui.input(|input| input.pointer.any_down()));
        let extent = held.unwrap_or_else(|| extent(curve));
        ui.data_mut(|data| data.insert_temp(plot.id, extent));
        let inner = plot.rect.shrink(6.0);
        let to_screen = RectTransform::from_to(
            extent,
            Rect::from_min_max(inner.left_bottom(), inner.right_top()),
        );
        let line = samples(curve, extent.x_range()).map(|point| to_screen * point).collect();
        painter.line(line, (1.5, Color32::LIGHT_GREEN));

        let mut keys = curve.keys().to_vec();
        for index in 0..keys.len() {
            let center = to_screen * pos2(keys[index].time, keys[index].value);
            painter.circle_filled(center, 3.0, Color32::WHITE);
            let grip = ui.interact(
                Rect::from_center_size(center, [12.0; 2].into()),
                plot.id.with(index),
                Sense::drag(),
            );
            if let Some(pointer) =
                grip.interact_pointer_pos().filter(|_| grip.drag_delta() != egui::Vec2::ZERO)
            {
                let point = to_screen.inverse() * pointer;
                let earliest = index.checked_sub(1).map_or(f32::MIN, |before| keys[before].time);
                let latest = keys.get(index + 1).map_or(f32::MAX, |after| after.time);
                (keys[index].time, keys[index].value) =
                    (point.x.max(earliest).min(latest), point.y);
            }
        }
        if let Some(pointer) = plot.interact_pointer_pos().filter(|_| plot.double_clicked()) {
            let point = to_screen.inverse() * pointer;
            keys.push(Keyframe::new(point.x, point.y));
        }
        let (changed, (before, after)) = (keys != curve.keys(), curve.wrap());
        *curve = Curve::new(keys).with_wrap(before, after);
        changed
    })
}

fn samples(curve: &Curve, times: egui::Rangef) -> impl Iterator<Item = egui::Pos2> {
    let times = (0..=STEPS).map(move |step| egui::lerp(times, f32::from(step) / f32::from(STEPS)));
    times.map(|time| pos2(time, curve.evaluate(time)))
}

/// The times and values to show: all of the curve, and at least 0 to 1 of each.
fn extent(curve: &Curve) -> Rect {
    let mut extent = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
    curve.keys().iter().for_each(|key| extent.extend_with(pos2(key.time, key.value)));
    samples(curve, extent.x_range()).for_each(|point| extent.extend_with(point));
    extent
}

pub(super) fn gradient(ui: &mut Ui, value: &SourceValue) {
    let Ok(gradient) = Gradient::from_value(value) else { return };
    let (bar, painter) = ui
        .allocate_painter(egui::vec2((ui.available_width() - 8.0).max(60.0), 18.0), Sense::hover());
    for step in 0..STEPS {
        let [from, to] = [step, step + 1].map(|step| f32::from(step) / f32::from(STEPS));
        let [r, g, b, a] = color_bytes(gradient.evaluate((from + to) / 2.0));
        let slice =
            Rect::from_min_max(bar.rect.lerp_inside([from, 0.0]), bar.rect.lerp_inside([to, 1.0]));
        painter.rect_filled(slice, 0.0, Color32::from_rgba_unmultiplied(r, g, b, a));
    }
}
