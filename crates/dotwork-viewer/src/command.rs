//! The command line.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Parser;
use dotwork::authoring::FilePath;
use dotwork::ecs::Scheduler;
use dotwork::game::Game;
use dotwork::scene::__files::{printable, real_path};

use crate::viewer::HISTORY_BYTES;
use crate::{Viewer, ViewerError, ViewerOptions};

/// Shows a sample or a scene, and lets you edit it while it plays.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// A sample's name, a source file, a baked scene or a save [default: the first sample]
    #[arg(value_name = "SAMPLE|FILE")]
    name: Option<String>,
    /// Write a picture of the viewer and exit, without opening a window
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// Run this many frames first [default: 60 for a screenshot, else 0]
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// The size of the window or the picture
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size, default_value = "1280x800")]
    size: [u32; 2],
    /// Start with the object of this name selected
    #[arg(long, value_name = "NAME")]
    select: Option<String>,
    /// Start paused
    #[arg(long)]
    paused: bool,
    /// Look through the scene's own camera
    #[arg(long)]
    game_camera: bool,
    /// Start looking at the selection, or at everything, from these angles in degrees
    #[arg(long, value_name = "YAW,PITCH", value_parser = parse_angles, allow_hyphen_values = true)]
    angles: Option<[f32; 2]>,
    /// Start looking at the selection, or at everything, from this far
    #[arg(long, value_name = "METRES", value_parser = parse_distance)]
    distance: Option<f32>,
    /// Show the scene alone
    #[arg(long)]
    no_panels: bool,
    /// The memory for frames to go back to, or 0 to keep none
    #[arg(long, value_name = "MIB", default_value_t = (HISTORY_BYTES >> 20) as u32)]
    history: u32,
    /// Hold a key for one frame
    #[arg(long, value_name = "KEY@FRAME", value_parser = parse_press)]
    press: Vec<(dotwork::behaviour::Key, u64)>,
    /// Scale a sample
    #[arg(long, value_name = "N")]
    count: Option<usize>,
    /// Threads beside the caller [default: one fewer than the cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    workers: Option<u16>,
    /// The Unity project that the file's assets are in [default: found above the file]
    #[arg(long, value_name = "DIR")]
    project: Option<String>,
    /// Refuse to read any file outside this folder
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|side| (64..=8192).contains(side));
    let size =
        text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("give two numbers from 64 to 8192, as in 1280x800")
}

fn parse_angles(text: &str) -> Result<[f32; 2], &'static str> {
    let angle = |text: &str| text.trim().parse().ok().filter(|angle: &f32| angle.abs() <= 360.0);
    let angles = text.split_once(',').and_then(|(yaw, pitch)| Some([angle(yaw)?, angle(pitch)?]));
    angles.ok_or("give two numbers from -360 to 360, as in 180,20")
}

fn parse_distance(text: &str) -> Result<f32, &'static str> {
    let distance = text.parse().ok().filter(|distance| (0.01..=1e6).contains(distance));
    distance.ok_or("give a number from 0.01 to 1000000")
}

fn parse_press(text: &str) -> Result<(dotwork::behaviour::Key, u64), String> {
    let parts = text
        .rsplit_once('@')
        .and_then(|(key, frame)| Some((key, frame.parse().ok().filter(|&frame| frame > 0)?)));
    let (key, frame) = parts.ok_or("give a key and a frame from 1 on, as in space@10")?;
    key.parse().map(|key| (key, frame)).map_err(|error| format!("{error}"))
}

/// Opens what the process's arguments name, in a window or for a screenshot.
///
/// Errors go to standard error. The status is 0, 1 for bad input or no GPU, or 2 for bad usage.
pub fn main(game: &Game) -> ExitCode {
    main_with(game, std::env::args_os())
}

/// As [`main`], with other arguments. The first is the program's name.
pub fn main_with(
    game: &Game,
    arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
) -> ExitCode {
    // There is nowhere left to report a failure to print.
    match Arguments::try_parse_from(arguments).map(|arguments| carry_out(game, arguments)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            let text = error.to_string();
            let lines: Vec<_> = text.lines().map(printable).collect();
            _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
            ExitCode::FAILURE
        }
        Err(usage) => {
            _ = usage.print();
            ExitCode::from(usage.exit_code() as u8)
        }
    }
}

fn carry_out(game: &Game, arguments: Arguments) -> Result<(), ViewerError> {
    let name = arguments.name.as_deref().or(game.samples().first().map(|sample| sample.name()));
    let name = name.ok_or_else(|| ViewerError::new("there is nothing to show; name a file"))?;
    let is_png = |file: &PathBuf| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("png"));
    if let Some(file) = arguments.screenshot.as_ref().filter(|file| !is_png(file)) {
        // This also keeps a scene that is named here by mistake from being overwritten.
        let file = file.display();
        return Err(ViewerError::new(format!(
            "`{file}` is no name for a screenshot; end it with .png"
        )));
    }

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut options = ViewerOptions::default();
    options.open.scheduler =
        Scheduler::with_workers(arguments.workers.map_or(cores - 1, usize::from));
    options.open.count = arguments.count;
    options.open.project = arguments.project.as_deref().map(Into::into);
    options.open.root = arguments.root.map(Into::into);
    options.frames =
        arguments.frames.unwrap_or(if arguments.screenshot.is_some() { 60 } else { 0 });
    (options.size, options.select, options.presses) =
        (arguments.size, arguments.select, arguments.press);
    (options.paused, options.game_camera) = (arguments.paused, arguments.game_camera);
    (options.angles, options.distance) = (arguments.angles, arguments.distance);
    options.panels = !arguments.no_panels;
    options.history_bytes = (arguments.history as usize).saturating_mul(1 << 20);

    match &arguments.screenshot {
        Some(file) => write_screenshot(game, name, options, file),
        None => Viewer::open(game, name, options)?.run(),
    }
}

/// It refuses to replace a picture that the scene uses, such as a texture.
fn write_screenshot(
    game: &Game,
    name: &str,
    options: ViewerOptions,
    file: &Path,
) -> Result<(), ViewerError> {
    let (target, is_used) = (real_path(file), Arc::new(AtomicBool::new(false)));
    let flag = is_used.clone();
    let listener = move |used: &FilePath| {
        flag.fetch_or(real_path(used.as_ref()) == target, Ordering::Relaxed);
    };
    let game = game.clone().with_bakery(move |bakery| {
        *bakery.loader_mut() = bakery.loader().clone().with_listener(listener.clone());
        Ok(())
    });
    let viewer = Viewer::open(&game, name, options)?;
    if is_used.load(Ordering::Relaxed) && file.exists() {
        let cause = "this would overwrite a file that the scene uses";
        return Err(ViewerError::new(format!("{}: {cause}; choose another name", file.display())));
    }
    let picture = viewer.screenshot()?;
    for omission in &picture.omissions {
        _ = writeln!(io::stderr(), "warning: {}", printable(omission));
    }
    picture.save_png(file)
}
