//! The whole viewer drawn to memory, with no window: for screenshots and tests.

use std::path::Path;

use eframe::egui;
use eframe::egui_wgpu::{RenderState, RendererOptions, ScreenDescriptor, WgpuConfiguration};

use crate::ViewerError;
use crate::render::{COLOR_FORMAT, Gpu, begin_pass};

/// A picture of the viewer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// The sRGB colour of each pixel, row by row from the top left.
    pub pixels: Vec<[u8; 3]>,
    /// A sentence for each mesh or texture that could not be drawn, which says why.
    pub omissions: Vec<String>,
}

impl Picture {
    /// Writes a PNG file. After an error the file is as it was.
    pub fn save_png(&self, path: &Path) -> Result<(), ViewerError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        let write =
            |mut writer: png::Writer<_>| writer.write_image_data(self.pixels.as_flattened());
        encoder.write_header().and_then(write).map_err(ViewerError::new)?;
        dotwork::scene::replace_file(path, &bytes).map_err(ViewerError::new)
    }
}

/// Stands in for a window: it takes input, runs the panels and paints them.
pub(crate) struct Offscreen {
    pub(crate) state: RenderState,
    pub(crate) context: egui::Context,
    size: [u32; 2],
    /// How long after the last frame the next one comes.
    pub(crate) frame_seconds: f64,
    time: f64,
    shapes: Vec<egui::epaint::ClippedShape>,
}

impl Offscreen {
    pub(crate) fn new(size: [u32; 2]) -> Result<Self, ViewerError> {
        let config = WgpuConfiguration::default();
        let state = pollster::block_on(async {
            let instance = config.wgpu_setup.new_instance().await;
            RenderState::create(&config, &instance, None, RendererOptions::PREDICTABLE).await
        });
        let (state, context) = (state.map_err(ViewerError::no_gpu)?, egui::Context::default());
        let limit = state.device.limits().max_texture_dimension_2d;
        if size.iter().any(|side| !(1..=limit).contains(side)) {
            return Err(ViewerError::new(format!("a picture's sides must be 1 to {limit} pixels")));
        }
        Ok(Self { state, context, size, frame_seconds: 0.1, time: 0.0, shapes: Vec::new() })
    }

    /// Runs one frame of the panels.
    pub(crate) fn run(
        &mut self,
        events: Vec<egui::Event>,
        show: impl FnMut(&mut egui::Ui),
    ) -> egui::PlatformOutput {
        self.time += self.frame_seconds;
        let size = egui::Vec2::from(self.size.map(|side| side as f32));
        let input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, size)),
            time: Some(self.time),
            events,
            ..Default::default()
        };
        let mut output = self.context.run_ui(input, show);
        let mut renderer = self.state.renderer.write();
        for (&id, deltas) in &output.textures_delta.set {
            deltas.iter().for_each(|delta| {
                renderer.update_texture(&self.state.device, &self.state.queue, id, delta)
            });
        }
        output.textures_delta.free.iter().for_each(|id| renderer.free_texture(id));
        output.textures_delta.clear();
        self.shapes = output.shapes;
        output.platform_output
    }

    /// Paints the last frame and reads it back.
    pub(crate) fn picture(&self) -> Result<Picture, ViewerError> {
        let gpu = Gpu::new(&self.state.device, &self.state.queue);
        let (target, [width, height]) = (gpu.target(self.size, COLOR_FORMAT, 1), self.size);
        let triangles = self.context.tessellate(self.shapes.clone(), 1.0);
        let screen = ScreenDescriptor { size_in_pixels: self.size, pixels_per_point: 1.0 };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut renderer = self.state.renderer.write();
        renderer.update_buffers(&gpu.device, &gpu.queue, &mut encoder, &triangles, &screen);
        renderer.render(
            &mut begin_pass(&mut encoder, Some((&target, None)), None).forget_lifetime(),
            &triangles,
            &screen,
        );

        let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.buffer((stride * height) as usize, wgpu::BufferUsages::MAP_READ);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(
            target.texture().as_image_copy(),
            destination,
            target.texture().size(),
        );
        gpu.queue.submit([encoder.finish()]);

        // A failure to map shows below, as a range that cannot be had.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).map_err(ViewerError::new)?;
        let bytes = buffer.get_mapped_range(..).map_err(ViewerError::new)?.to_vec();
        let rows =
            bytes.chunks(stride as usize).flat_map(|row| &row.as_chunks::<4>().0[..width as usize]);
        let pixels = rows.map(|&[r, g, b, _]| [r, g, b]).collect();
        Ok(Picture { width, height, pixels, omissions: Vec::new() })
    }
}
