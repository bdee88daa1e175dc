//! The public face: a game that has been opened, to be shown in a window or in a picture.

use std::fmt;

use dotwork::behaviour::{Input, Key};
use dotwork::game::{Game, OpenOptions};
use eframe::egui;
use eframe::egui_wgpu::RenderState;

use crate::action::Selection;
use crate::editor::Editor;
use crate::offscreen::Offscreen;
use crate::workbench::Workbench;
use crate::{Picture, ViewerError, window};

/// The seconds in a frame that is stepped, and not paced by the clock.
pub(crate) const STEP: f32 = 1.0 / 60.0;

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
    /// Whether to look through the scene's first camera, if it has one.
    pub game_camera: bool,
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
        let mut editor =
            Editor::open(game, name, options.open.clone()).map_err(ViewerError::new)?;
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
        let mut workbench = self.into_workbench(&screen.context, &screen.state);
        // Panels find their sizes from the frame before.
        for _ in 0..3 {
            screen.run(Vec::new(), |ui| workbench.show(ui));
        }
        screen.picture()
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
