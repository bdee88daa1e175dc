//! Colliders, contacts and joints, drawn over the picture of the world.

use dotwork::ecs::World;
use dotwork::physics::{DebugKind, DebugLine, DebugOptions, Physics};
use eframe::egui::{Color32, Painter, Rect};

use crate::camera::View;

/// More lines than this would slow the window down, and hide the scene.
const MOST_LINES: usize = 60_000;

#[derive(Default)]
pub(crate) struct PhysicsLines {
    pub(crate) is_shown: bool,
    lines: Vec<DebugLine>,
}

impl PhysicsLines {
    /// Draws what physics has around the point that the camera looks at.
    pub(crate) fn draw(&mut self, painter: &Painter, rect: Rect, view: &View, world: &World) {
        self.lines.clear();
        let Some(physics) = world.try_resource::<Physics>().filter(|_| self.is_shown) else {
            return;
        };
        let focus = view.pose.position() + view.pose.forward().normalize_or_zero() * view.distance;
        let (mut options, reach) = (DebugOptions::default(), 2.0 * view.distance);
        options.region = Some([focus - reach, focus + reach]);
        physics.debug_lines(options, &mut self.lines);
        for line in self.lines.iter().take(MOST_LINES) {
            if let Some(ends) = view.project_line([line.from, line.to]) {
                let ends = ends.map(|end| rect.lerp_inside(end.to_array()));
                painter.line_segment(ends, (1.0, color(line.kind)));
            }
        }
    }

    /// Says how many lines were drawn, if they are shown.
    pub(crate) fn summary(&self) -> Option<String> {
        self.is_shown.then(|| match self.lines.len() {
            count @ ..=MOST_LINES => format!("{count} lines of physics"),
            count => format!("{MOST_LINES} of {count} lines of physics; move closer for the rest"),
        })
    }
}

fn color(kind: DebugKind) -> Color32 {
    match kind {
        DebugKind::Awake => Color32::from_rgb(80, 250, 120),
        DebugKind::Asleep => Color32::from_rgb(40, 130, 70),
        DebugKind::Kinematic | DebugKind::Character => Color32::from_rgb(80, 190, 255),
        DebugKind::Trigger => Color32::from_rgb(255, 225, 60),
        DebugKind::Contact => Color32::from_rgb(255, 70, 70),
        DebugKind::Joint => Color32::from_rgb(235, 100, 255),
        _ => Color32::WHITE,
    }
}
