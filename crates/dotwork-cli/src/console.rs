//! Everything that the commands print: results on standard output, the rest on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use dotwork::authoring::Warnings;
use dotwork::bake::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// A bake that ends sooner than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(150);

pub(crate) struct Console {
    /// It draws only on a terminal.
    bar: ProgressBar,
}

impl Console {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}");
        Self {
            bar: ProgressBar::no_length().with_style(style.expect("the template is well formed")),
        }
    }

    /// What shows a bake's progress.
    pub fn progress(&self) -> Arc<dyn Fn(Progress<'_>) + Send + Sync> {
        let bar = self.bar.clone();
        Arc::new(move |Progress { file, step, done, total, .. }| {
            if bar.elapsed() > PATIENCE && !bar.is_finished() {
                bar.update(|state| {
                    state.set_len(total.max(1) as u64);
                    state.set_pos(done as u64);
                });
                bar.set_message(printable(format_args!("{step:?} {file}")));
            }
        })
    }

    /// Takes the progress bar away for good.
    pub fn end_progress(&self) {
        if !self.bar.is_finished() {
            self.bar.finish_and_clear();
        }
    }

    /// Prints one line of a result.
    pub fn line(&self, text: impl Display) -> io::Result<()> {
        self.end_progress();
        writeln!(io::stdout().lock(), "{}", printable(text))
    }

    /// Prints a whole result as JSON.
    pub fn json(&self, value: &serde_json::Value) -> io::Result<()> {
        self.end_progress();
        let mut text = value.to_string();
        text.push('\n');
        io::stdout().lock().write_all(text.as_bytes())
    }

    /// Prints something that is not a result.
    pub fn note(&self, kind: &str, text: impl Display) {
        self.end_progress();
        let lines: Vec<String> = text.to_string().lines().map(printable).collect();
        // There is nowhere left to report a failure to print.
        _ = writeln!(io::stderr().lock(), "{kind}: {}", lines.join("\n  "));
    }

    pub fn error(&self, error: impl Display) {
        self.note("error", error);
    }

    pub fn warnings(&self, warnings: &Warnings) {
        warnings.iter().for_each(|warning| self.note("warning", warning));
    }
}

/// `text` with its control characters escaped, so that a name from a file cannot command the terminal.
fn printable(text: impl Display) -> String {
    let mut shown = String::new();
    for letter in text.to_string().chars() {
        match letter.is_control() {
            true => shown.extend(letter.escape_default()),
            false => shown.push(letter),
        }
    }
    shown
}

/// `count` with commas between its thousands, and `noun` in the right number.
pub(crate) fn counted(count: impl TryInto<u64>, singular: &str, plural: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {}", indicatif::HumanCount(count), if count == 1 { singular } else { plural })
}
