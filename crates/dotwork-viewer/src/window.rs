//! The window that holds the workbench.

use eframe::egui;
use eframe::egui_wgpu::RenderState;

use crate::ViewerError;
use crate::workbench::Workbench;

impl eframe::App for Workbench {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

pub(crate) fn run(
    title: &str,
    size: [u32; 2],
    make: impl FnOnce(&egui::Context, &RenderState) -> Workbench,
) -> Result<(), ViewerError> {
    let viewport = egui::ViewportBuilder::default().with_inner_size(size.map(|side| side as f32));
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let create: eframe::AppCreator<'_> = Box::new(|creation| {
        let state = creation.wgpu_render_state.as_ref().ok_or("the window has no renderer")?;
        Ok(Box::new(make(&creation.egui_ctx, state)))
    });
    eframe::run_native(&format!("{title} - Dotwork"), options, create).map_err(
        |error| match error {
            eframe::Error::Wgpu(cause) => ViewerError::no_gpu(cause),
            _ => ViewerError::new(format!(
                "cannot open a window ({error})\nWith no display, use `--screenshot FILE.png`."
            )),
        },
    )
}
