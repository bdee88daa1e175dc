//! What is shown while frames run: the game's log, and warnings about its world.

use std::collections::BTreeSet;
use std::io;

use dotwork::ecs::World;
use dotwork::game::Log;

use crate::console::Console;

pub(crate) struct Commentary<'a> {
    console: &'a Console,
    /// The game's lines, if they are to go in the JSON.
    kept_lines: Option<Vec<String>>,
    /// Problems that may come up in every frame are shown once.
    reported: BTreeSet<String>,
}

impl<'a> Commentary<'a> {
    pub fn new(console: &'a Console, is_json: bool) -> Self {
        Self { console, kept_lines: is_json.then(Vec::new), reported: BTreeSet::new() }
    }

    /// Shows lines of the game's log, or keeps them for the JSON.
    pub fn pass_on(&mut self, lines: Vec<String>) -> io::Result<()> {
        match &mut self.kept_lines {
            Some(kept) => kept.extend(lines),
            None => lines.iter().try_for_each(|line| self.console.line(line))?,
        }
        Ok(())
    }

    pub fn after_frame(&mut self, world: &mut World) -> io::Result<()> {
        self.pass_on(world.resource_or_default::<Log>().take())?;
        for command in world.skipped_commands() {
            if self.reported.insert(format!("{} {}", command.origin, command.command)) {
                self.console.note("warning", command);
            }
        }
        for backlog in world.event_backlogs() {
            if self.reported.insert(format!("{} {}", backlog.reader, backlog.event)) {
                self.console.note("warning", backlog);
            }
        }
        Ok(())
    }

    pub fn note_once(&mut self, kind: &str, text: String) {
        if !self.reported.contains(&text) {
            self.console.note(kind, &text);
            self.reported.insert(text);
        }
    }

    /// Has each problem shown again if it comes up again.
    pub fn forget_problems(&mut self) {
        self.reported.clear();
    }

    /// The game's lines, if they are to go in the JSON.
    pub fn into_kept_lines(self) -> Option<Vec<String>> {
        self.kept_lines
    }
}
