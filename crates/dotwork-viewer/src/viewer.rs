//! The public face: a game that has been opened, to be shown in a window or in a picture.

use std::fmt;

use dotwork::behaviour::{Input, Key};
use dotwork::game::{Game, OpenOptions};
use eframe::egui;
use eframe::egui_wgpu::RenderState;

use crate::action::Selection;
use crate::editor::Editor;
use crate::offscreen::Offscreen;
use crate::playback::STEP;
use crate::workbench::Workbench;
use crate::{Picture, ViewerError, window};

/// What the frames that can be gone back to may take, unless the options say otherwise.
pub(crate) const HISTORY_BYTES: usize = 512 << 20;

/// How a [`Viewer`] starts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ViewerOptions {
    /// How to open the sample or file. Sources are always opened live.
    pub open: OpenOptions,
    /// The width and height of the window in points, or of a screenshot in pixels.
    pub size: [u32; 2],
    /// How many frames of 1/60 s to run before anything is shown.
    pub frames: u64,
    /// Keys to hold in those frames, each with its frame's number from 1.
    pub presses: Vec<(Key, u64)>,
    /// The name of an object to select.
    pub select: Option<String>,
    /// Whether the window opens with the game paused.
    pub paused: bool,
    /// Whether to look through the scene's camera: the one tagged `MainCamera`, or else the first.
    pub game_camera: bool,
    /// The yaw and pitch, in degrees, at which the viewer's camera starts. At 0 and 0 it faces +Z.
    /// With this or a [`distance`](Self::distance), it looks at the selection if there is one.
    pub angles: Option<[f32; 2]>,
    /// How far that camera starts from what it looks at. By default that just fits the picture.
    pub distance: Option<f32>,
    /// Whether to show the panels. Without them the scene fills the window.
    pub panels: bool,
    /// The memory for the frames that can be gone back to. At 0, none are kept.
    pub history_bytes: usize,
}

impl Default for ViewerOptions {
    fn default() -> Self {
        let (open, presses) = Default::default();
        Self {
            open,
            size: [1280, 800],
            frames: 0,
            presses,
            select: None,
            paused: false,
            game_camera: false,
            angles: None,
            distance: None,
            panels: true,
            history_bytes: HISTORY_BYTES,
        }
    }
}

/// A game that is ready to be shown.
pub struct Viewer {
    editor: Editor,
    selection: Selection,
    options: ViewerOptions,
}

impl Viewer {
    /// Opens a sample, a source file, a baked scene or a save, and runs its first
    /// [`frames`](ViewerOptions::frames). This needs no GPU.
    pub fn open(game: &Game, name: &str, options: ViewerOptions) -> Result<Self, ViewerError> {
        let mut editor = Editor::open(game, name, options.open.clone(), options.history_bytes)
            .map_err(ViewerError::new)?;
        let find = |name: &str| {
            editor
                .find(name)
                .ok_or_else(|| ViewerError::new(format!("there is no object `{name}` to select")))
        };
        let selection = options.select.as_deref().map(find).transpose()?.unwrap_or_default();
        for frame in 1..=options.frames {
            let input: &mut Input = editor.world_mut().resource_or_default();
            input.release_all();
            options
                .presses
                .iter()
                .filter(|press| press.1 == frame)
                .for_each(|press| input.press(press.0));
            if !editor.step(STEP, frame == options.frames) {
                return Err(ViewerError::new(editor.problem().unwrap_or_default()));
            }
        }
        editor.world_mut().resource_or_default::<Input>().release_all();
        Ok(Self { editor, selection, options })
    }

    /// Shows the game in a window, until that is closed. Call it on the main thread.
    pub fn run(self) -> Result<(), ViewerError> {
        let (title, size) = (self.editor.title().to_owned(), self.options.size);
        window::run(&title, size, |context, state| self.into_workbench(context, state))
    }

    /// Draws what the window would first show, panels and all. This needs a GPU but no display.
    pub fn screenshot(mut self) -> Result<Picture, ViewerError> {
        self.options.paused = true;
        let mut screen = Offscreen::new(self.options.size)?;
        let has_panels = self.options.panels;
        let mut workbench = self.into_workbench(&screen.context, &screen.state);
        // Panels find their sizes from the frame before.
        for _ in 0..if has_panels { 3 } else { 1 } {
            screen.run(Vec::new(), |ui| workbench.show(ui));
        }
        Ok(Picture { omissions: workbench.omissions, ..screen.picture()? })
    }

    pub(crate) fn into_workbench(self, context: &egui::Context, state: &RenderState) -> Workbench {
        Workbench::new(context, state, self.editor, self.selection, &self.options)
    }
}

impl fmt::Debug for Viewer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Viewer").field("options", &self.options).finish_non_exhaustive()
    }
}
