//! Each archetype's chunks, how full they are, and their memory. Unity's Archetypes window.

use dotwork::ecs::{ArchetypeStats, World};
use eframe::egui::{self, Rect, Sense, Ui, vec2};

use super::tree;

const BAR_WIDTH: f32 = 150.0;

pub(crate) fn show(ui: &mut Ui, world: &World) {
    let mut archetypes = world.archetypes();
    archetypes.sort_by_key(|archetype| std::cmp::Reverse(archetype.entities));
    ui.label(format!(
        "{} archetypes, {} chunks, {} in use, {} pooled",
        archetypes.len(),
        archetypes.iter().map(|archetype| archetype.chunks.len()).sum::<usize>(),
        memory(archetypes.iter().map(|archetype| archetype.bytes).sum()),
        memory(world.store().pooled_bytes()),
    ));
    tree::list(ui, archetypes.len(), None, |ui, index| {
        let archetype = &archetypes[index];
        let capacity: usize = archetype.chunks.iter().map(|&(_, capacity)| capacity).sum();
        ui.spacing_mut().item_spacing.x = 8.0;
        occupancy(ui, archetype);
        let (entities, chunks) = (archetype.entities, archetype.chunks.len());
        let (percent, memory) = (entities * 100 / capacity.max(1), memory(archetype.bytes));
        ui.monospace(format!("{entities:>7} in {chunks:<4}{percent:>3}% {memory:>9}"))
            .on_hover_text("Entities, chunks, rows in use, and memory");
        ui.add(egui::Label::new(archetype.components.join(", ")).truncate());
    });
}

/// A column for each chunk, filled as far as the chunk is. Too many chunks share columns.
fn occupancy(ui: &mut Ui, archetype: &ArchetypeStats) {
    let (bar, painter) = ui.allocate_painter(vec2(BAR_WIDTH, 14.0), Sense::hover());
    let groups = archetype.chunks.chunks(archetype.chunks.len().div_ceil(50).max(1));
    let width = (BAR_WIDTH / groups.len() as f32).min(15.0);
    for (index, group) in groups.enumerate() {
        let (rows, capacity) =
            group.iter().fold((0, 0), |sum, chunk| (sum.0 + chunk.0, sum.1 + chunk.1));
        let column = Rect::from_min_size(
            bar.rect.min + vec2(index as f32 * width, 0.0),
            vec2(width - 1.0, 14.0),
        );
        let level = column.bottom() - column.height() * rows as f32 / capacity as f32;
        painter.rect_filled(column, 0.0, ui.visuals().widgets.inactive.bg_fill);
        painter.rect_filled(column.with_min_y(level), 0.0, ui.visuals().hyperlink_color);
    }
}

fn memory(bytes: usize) -> String {
    match bytes {
        0..0x400 => format!("{bytes} B"),
        0x400..0x10_0000 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1024.0 / 1024.0),
    }
}
