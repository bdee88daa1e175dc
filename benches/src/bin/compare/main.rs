//! Measures Dotwork and its rivals in turns in one process, and prints medians and ratios.
#![allow(clippy::print_stderr)]

mod report;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use dotwork_benches::{Catalog, catalog, compare, heap};

/// Measures Dotwork and other ECS libraries on the same work. A ratio is their figure over ours,
/// so higher is better. Build with `--release --features peers`, or with `--features rivals` for
/// bevy_ecs, hecs and flecs alone.
#[derive(Parser)]
#[command(name = "compare")]
struct Arguments {
    /// The rows to run [default: all]
    #[arg(value_name = "ROW", value_parser = row_names())]
    rows: Vec<String>,

    /// Print one JSON object for each row
    #[arg(long)]
    json: bool,

    /// Run these contenders alone, as for a profiler
    #[arg(long, value_name = "ENGINE,..", value_delimiter = ',', value_parser = contender_names())]
    only: Vec<String>,

    /// Replace each row's size, to see how its cost scales
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    size: Option<u32>,

    /// How long to sample each row
    #[arg(long, default_value = "1", value_parser = parse_seconds)]
    seconds: Duration,
}

fn row_names() -> PossibleValuesParser {
    catalog().workloads.iter().map(|workload| workload.name).into()
}

fn contender_names() -> PossibleValuesParser {
    catalog().contenders.into_iter().map(|contender| contender.name).into()
}

fn parse_seconds(text: &str) -> Result<Duration, Box<dyn Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn is_chosen(choice: &[String], name: &str) -> bool {
    choice.is_empty() || choice.iter().any(|chosen| chosen == name)
}

/// Prints the chosen rows and says whether every result was right.
fn run(arguments: &Arguments, out: &mut impl Write) -> io::Result<bool> {
    let Catalog { workloads, mut contenders } = catalog();
    contenders.retain(|contender| is_chosen(&arguments.only, contender.name));
    let mut all_right = true;
    for workload in workloads.iter().filter(|row| is_chosen(&arguments.rows, row.name)) {
        let mut workload = *workload;
        workload.size = arguments.size.map_or(workload.size, |size| size as usize);
        match compare(&workload, &contenders, arguments.seconds) {
            Ok(comparison) if arguments.json => report::json(&comparison, out)?,
            Ok(comparison) => report::table(&comparison, out)?,
            Err(error) => {
                eprintln!("error: {error}");
                all_right = false;
            }
        }
    }
    Ok(all_right)
}

fn main() -> ExitCode {
    heap::keep_freed_pages();
    let arguments = Arguments::parse();
    if cfg!(debug_assertions) {
        eprintln!("warning: times from a debug build mean nothing; add `--release`");
    }
    if cfg!(not(feature = "rivals")) {
        eprintln!("warning: this build has no rivals; add `--features peers`");
    }
    match run(&arguments, &mut io::stdout()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: cannot write the report: {error}");
            ExitCode::FAILURE
        }
    }
}
