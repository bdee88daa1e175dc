//! What a game has to say to whoever runs it. The library never prints.

use dotwork_storage::OrderedMap;

/// A game's own figures, by name.
///
/// ```
/// use dotwork::prelude::*;
///
/// let game = Game::empty("siege").with_report(|world, report| {
///     report.set_count("entities", world.query::<Entity>().count());
/// });
/// let mut world = game.world(Scheduler::default());
/// world.spawn_batch([LocalTransform::IDENTITY; 3]);
/// assert_eq!(game.report(&mut world).get("entities"), Some(3.0));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report(OrderedMap<String, f64>);

impl Report {
    /// Sets a measurement.
    pub fn set(&mut self, name: &str, value: f64) {
        self.0.insert(name.to_owned(), value);
    }

    /// Sets a number of things.
    pub fn set_count(&mut self, name: &str, count: usize) {
        self.set(name, count as f64);
    }

    /// One figure.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    /// The figures, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, &value)| (name.as_str(), value))
    }
}

/// A resource for lines of text, as Unity's console. The world of a [`Session`](super::Session) has
/// one, and the command line and the viewer show what is written to it.
#[derive(Clone, Debug, Default)]
pub struct Log(Vec<String>);

impl Log {
    /// Adds a line.
    pub fn write(&mut self, line: impl Into<String>) {
        self.0.push(line.into());
    }

    /// Removes and returns the lines, oldest first.
    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.0)
    }
}
