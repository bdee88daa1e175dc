//! The command line's grammar.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser};
use dotwork::authoring::FilePath;
use dotwork::behaviour::Key;
use dotwork::ecs::Scheduler;
use dotwork::game::{Game, OpenOptions};
use dotwork::scene::SavedAssets;

use crate::console::Console;

/// Runs, bakes and inspects scenes.
#[derive(Parser)]
#[command(version)]
pub(crate) enum CliCommand {
    /// Step a sample, a source, a baked scene or a save as fast as possible
    Run(RunArguments),
    /// Play a recording, and stop at the first frame that differs from it
    Replay(ReplayArguments),
    /// Bake a source into a binary scene
    Bake {
        #[command(flatten)]
        source: SourceArguments,
        /// The .dws file to write
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
    /// List a source's objects and what they bake to, or a binary file's archetypes
    Inspect {
        #[command(flatten)]
        source: SourceArguments,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Convert a Unity, glTF or BVH file to scene text
    #[cfg(feature = "import")]
    Import {
        #[command(flatten)]
        source: SourceArguments,
        /// The .scene.toml file to write
        #[arg(short, long, value_name = "OUT")]
        output: String,
    },
    /// Name the first field in which two binary files differ
    Diff {
        /// A baked scene or a save
        #[arg(value_name = "A")]
        left: PathBuf,
        /// Another
        #[arg(value_name = "B")]
        right: PathBuf,
    },
    /// Play one file's clip on another file's humanoid, and report how well it fits
    #[cfg(feature = "import")]
    Retarget(RetargetArguments),
    /// List the built-in scenes
    Samples,
}

#[derive(Args)]
pub(crate) struct SourceArguments {
    /// A sample's name, or a file
    #[arg(value_name = "SAMPLE|FILE")]
    pub name: String,
    /// The Unity project that the file's assets are in [default: found above the file]
    #[arg(long, value_name = "DIR")]
    pub project: Option<String>,
    /// Refuse to read any file outside this folder
    #[arg(long, value_name = "DIR", value_parser = parse_folder)]
    pub root: Option<FilePath>,
}

impl SourceArguments {
    pub fn options(&self, console: &Console) -> OpenOptions {
        let mut options = OpenOptions::default();
        options.project = self.project.as_deref().map(FilePath::new);
        options.root = self.root.clone();
        options.progress = Some(console.progress());
        options
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum SavedAssetsChoice {
    /// Meshes and animation, to be used if their scene is missing
    SpareCopies,
    /// Nothing
    Names,
    /// Everything, which no patch replaces
    Frozen,
}

impl From<SavedAssetsChoice> for SavedAssets {
    fn from(choice: SavedAssetsChoice) -> Self {
        match choice {
            SavedAssetsChoice::SpareCopies => Self::SpareCopies,
            SavedAssetsChoice::Names => Self::Names,
            SavedAssetsChoice::Frozen => Self::Frozen,
        }
    }
}

#[derive(Args)]
pub(crate) struct RunArguments {
    #[command(flatten)]
    pub source: SourceArguments,
    /// How many frames to run; 0 shows the state as loaded [default: 60, or no end with --watch]
    #[arg(long, value_name = "N")]
    pub frames: Option<u64>,
    /// The length of a frame, as a number or a fraction
    #[arg(long, value_name = "SECONDS", default_value = "1/60", value_parser = parse_seconds)]
    pub dt: f32,
    /// Threads beside the caller [default: one fewer than the cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=256))]
    pub workers: Option<u16>,
    /// The size of a sample
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=20_000_000))]
    pub count: Option<u32>,
    /// Save the world after the last frame
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// What the save holds of its assets besides their names
    #[arg(long, value_name = "WHAT", default_value = "spare-copies", requires = "save")]
    pub saved_assets: SavedAssetsChoice,
    /// Run in real time, and apply edits to the sources as they are saved
    #[arg(long)]
    pub watch: bool,
    /// Hold a key for one frame, counted from 1, as in space@10
    #[arg(long, value_name = "KEY@FRAME", value_parser = parse_press)]
    pub press: Vec<(Key, u64)>,
    /// Roll back N frames in every frame, replay them, and stop at the first difference
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub sync_test: Option<u16>,
    /// Write the starting state and each frame's input and checksum, for `replay`
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub record: Option<PathBuf>,
    /// Write a Chrome trace of systems and jobs
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Use the baseline inner loops, even if the processor has AVX2
    #[arg(long)]
    pub no_avx2: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct ReplayArguments {
    /// What `run --record` has written
    pub file: PathBuf,
    /// How many frames to play [default: all]
    #[arg(long, value_name = "N")]
    pub frames: Option<u64>,
    /// Threads beside the caller [default: one fewer than the cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=256))]
    pub workers: Option<u16>,
    /// Save the world after the last frame
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

/// The scheduler that `--workers` asks for.
pub(crate) fn scheduler_with(workers: Option<u16>) -> Scheduler {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Scheduler::with_workers(workers.map_or(cores - 1, usize::from))
}

#[cfg(feature = "import")]
#[derive(Args)]
pub(crate) struct RetargetArguments {
    /// A glTF or BVH file with an animation
    pub clip_file: String,
    /// A glTF or BVH file with a humanoid skeleton
    pub model: String,
    /// The clip to play [default: the first]
    #[arg(long, value_name = "NAME")]
    pub clip: Option<String>,
    /// Refuse to read any file outside this folder
    #[arg(long, value_name = "DIR", value_parser = parse_folder)]
    pub root: Option<FilePath>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

fn parse_folder(text: &str) -> Result<FilePath, &'static str> {
    let folder = FilePath::new(text);
    // An empty argument is more likely an unset variable than the working directory.
    let is_folder = !text.is_empty() && Path::is_dir(folder.as_ref());
    is_folder.then_some(folder).ok_or("there is no such folder")
}

fn parse_seconds(text: &str) -> Result<f32, String> {
    let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
    let seconds = top.trim().parse::<f32>().and_then(|top| Ok(top / bottom.trim().parse::<f32>()?));
    let usable = seconds.ok().filter(|seconds| (0.0..=3600.0).contains(seconds));
    usable.ok_or_else(|| "expected from 0 to 3600 seconds, such as 0.02 or 1/60".to_owned())
}

fn parse_press(text: &str) -> Result<(Key, u64), String> {
    let (key, frame) = text.rsplit_once('@').unwrap_or((text, ""));
    let frame = frame.trim().parse().ok().filter(|&frame| frame > 0);
    let frame = frame.ok_or("expected a key and a frame from 1 on, such as space@10")?;
    key.parse().map(|key| (key, frame)).map_err(|error| format!("{error}"))
}

pub(crate) fn parse(
    game: &Game,
    arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
) -> Result<CliCommand, clap::Error> {
    let mut grammar = CliCommand::command().name(game.name().to_owned());
    let command = CliCommand::from_arg_matches(&grammar.try_get_matches_from_mut(arguments)?)?;
    if let CliCommand::Run(RunArguments { source, count: Some(_), .. }) = &command
        && game.samples().iter().all(|sample| sample.name() != source.name)
    {
        let message = "--count sets the size of a sample; for a file, edit the file";
        return Err(grammar.error(ErrorKind::ArgumentConflict, message));
    }
    Ok(command)
}
