//! Everything that the commands print: results on standard output, the rest on standard error.

use std::cell::Cell;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use dotwork::authoring::Warnings;
use dotwork::bake::Progress;
use dotwork::scene::__files::{is_unprintable, printable};
use indicatif::{ProgressBar, ProgressStyle};

/// A bake that ends sooner than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(150);

pub(crate) struct Console {
    /// It draws only on a terminal.
    bar: ProgressBar,
    is_unread: Cell<bool>,
}

impl Console {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}");
        Self {
            bar: ProgressBar::no_length().with_style(style.expect("the template is well formed")),
            is_unread: Cell::new(false),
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
                bar.set_message(format!("{step:?} {}", printable(file.as_str())));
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
        self.print(&printable(&text.to_string()))
    }

    /// Prints a whole result as JSON.
    pub fn json(&self, value: &serde_json::Value) -> io::Result<()> {
        self.print(&json_text(value))
    }

    /// A reader that has gone, as `head` does when it has enough, is no error. The command still has
    /// files to write and a status to give.
    fn print(&self, line: &str) -> io::Result<()> {
        self.end_progress();
        if self.is_unread() {
            return Ok(());
        }
        match writeln!(io::stdout().lock(), "{line}") {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.is_unread.set(true),
            outcome => outcome?,
        }
        Ok(())
    }

    /// Whether the reader of standard output has gone.
    pub fn is_unread(&self) -> bool {
        self.is_unread.get()
    }

    /// Prints something that is not a result.
    pub fn note(&self, kind: &str, text: impl Display) {
        self.end_progress();
        let text = text.to_string();
        let lines: Vec<_> = text.lines().map(printable).collect();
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

/// `value` on one line. JSON allows some characters in its strings that can command a terminal, and
/// these are escaped too. They parse back to the same text.
pub(crate) fn json_text(value: &serde_json::Value) -> String {
    let mut text = String::new();
    for letter in value.to_string().chars() {
        match is_unprintable(letter) {
            true => _ = write!(text, "\\u{:04x}", u32::from(letter)),
            false => text.push(letter),
        }
    }
    text
}

/// `count` with commas between its thousands, and `noun` in the right number.
pub(crate) fn counted(count: impl TryInto<u64>, singular: &str, plural: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {}", indicatif::HumanCount(count), if count == 1 { singular } else { plural })
}
