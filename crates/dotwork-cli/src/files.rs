//! `bake` and `diff`.

use std::path::Path;
use std::process::ExitCode;

use dotwork::authoring::{FilePath, SceneMode};
use dotwork::bake::Bakery;
use dotwork::ecs::{BoxError, Scheduler};
use dotwork::game::{Game, Target};
use dotwork::scene::{DwsFile, diff_files, replace_file};

use crate::arguments::SourceArguments;
use crate::console::{Console, counted};
use crate::outputs::Inputs;

/// The source that a command is to convert. The files that the bakery uses are added to `inputs`.
pub(crate) fn source_for(
    game: &Game,
    source: &SourceArguments,
    inputs: &Inputs,
    console: &Console,
) -> Result<(Bakery, FilePath), BoxError> {
    match inputs.watching(game, &source.name).find(&source.name, &source.options(console))? {
        Target::Source { bakery, file, .. } => Ok((bakery, file)),
        _ => {
            // This says what is wrong with any other file.
            DwsFile::open(&source.name)?;
            Err(format!("{}: it is already binary; give the source that it came from", source.name)
                .into())
        }
    }
}

pub(crate) fn bake(
    game: &Game,
    source: &SourceArguments,
    output: &Path,
    console: &Console,
) -> Result<(), BoxError> {
    let inputs = Inputs::default();
    let (bakery, file) = source_for(game, source, &inputs, console)?;
    let scene = bakery.load(file)?;
    if scene.mode() == SceneMode::Objects {
        console.note("warning", format!("{}: its mode is \"objects\", and a baked scene has no behaviours; run the source to keep them", scene.file()));
    }
    let baked = bakery.bake_scene(&scene)?;
    inputs.refuse_overwriting(output)?;
    console.warnings(baked.warnings());
    let entities =
        counted(DwsFile::from_bytes(baked.bytes())?.summary()?.entities, "entity", "entities");
    replace_file(output, baked.bytes())?;
    let bytes = counted(baked.bytes().len(), "byte", "bytes");
    Ok(console.line(format_args!("{}: {entities}, {bytes}", output.display()))?)
}

pub(crate) fn diff(
    game: &Game,
    left: &Path,
    right: &Path,
    console: &Console,
) -> Result<ExitCode, BoxError> {
    let (left, right) = (DwsFile::open(left)?, DwsFile::open(right)?);
    match diff_files(&left, &right, &game.world(Scheduler::default()))? {
        Some(difference) => console.line(difference).map(|()| ExitCode::FAILURE),
        None => console.line("no difference").map(|()| ExitCode::SUCCESS),
    }
    .map_err(Into::into)
}
