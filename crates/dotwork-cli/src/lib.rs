//! The commands of `dotwork`, for any game. A game's components and bakers are in its own crate, so it
//! gets `run`, `bake`, `inspect` and the rest by making them its `main`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     let game = dotwork::game::Game::new("my-game"); // with its bakers and systems
//!     dotwork_cli::main(&game)
//! }
//! ```
//!
//! Depend on this crate with `default-features = false` to leave the samples out.

#![forbid(unsafe_code)]

mod arguments;
mod commentary;
mod console;
#[cfg(feature = "import")]
mod drawn;
mod files;
#[cfg(feature = "import")]
mod import;
mod inspect;
mod outputs;
mod replay;
mod run;
mod summary;
mod trace;

use std::ffi::OsString;
use std::process::ExitCode;

use dotwork::ecs::BoxError;
use dotwork::game::Game;

use crate::arguments::CliCommand;
use crate::console::Console;

/// Carries out the command that the process was started with.
///
/// Results go to standard output, and warnings and progress to standard error. The status is 0, 1 for
/// bad input or a difference, or 2 for bad usage.
pub fn main(game: &Game) -> ExitCode {
    main_with(game, std::env::args_os())
}

/// As [`main`], with other arguments. The first is the program's name.
pub fn main_with(
    game: &Game,
    arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
) -> ExitCode {
    let command = match arguments::parse(game, arguments) {
        Ok(command) => command,
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            _ = usage.print();
            return ExitCode::from(usage.exit_code() as u8);
        }
    };
    let console = Console::new();
    match carry_out(game, command, &console) {
        Ok(status) => status,
        Err(error) => {
            console.error(error);
            ExitCode::FAILURE
        }
    }
}

fn carry_out(game: &Game, command: CliCommand, console: &Console) -> Result<ExitCode, BoxError> {
    match command {
        CliCommand::Run(arguments) => run::run(game, &arguments, console)?,
        CliCommand::Replay(arguments) => replay::replay(game, &arguments, console)?,
        CliCommand::Bake { source, output } => files::bake(game, &source, &output, console)?,
        CliCommand::Inspect { source, json } => inspect::inspect(game, &source, json, console)?,
        CliCommand::Diff { left, right } => return files::diff(game, &left, &right, console),
        #[cfg(feature = "import")]
        CliCommand::Import { source, output } => import::import(game, &source, &output, console)?,
        #[cfg(feature = "import")]
        CliCommand::Retarget(arguments) => import::retarget(game, &arguments, console)?,
        CliCommand::Samples => {
            for sample in game.samples() {
                console.line(format_args!("{:<12}{}", sample.name(), sample.description()))?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
