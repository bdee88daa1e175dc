//! Plays scenarios and prints their checksums, so that platforms can be compared.
//!
//! ```text
//! scenarios play DIR [NAME...]     plays each from its start, and saves its middle as DIR/NAME.dws
//! scenarios resume DIR [NAME...]   plays each from that save, which another platform may have made
//! ```
//!
//! A line is `NAME HALF FRAME CHECKSUM HASH`. Resuming must print the lines of the second half again.
//! Playing also saves the end, as `DIR/NAME.end.dws`, so that `dotwork diff` can explain a difference.

mod core_scenarios;
mod host;
#[cfg(feature = "samples")]
mod sample_scenarios;

use std::ops::Range;

use dotwork::ecs::BoxError;
use dotwork::prelude::*;

/// A line is printed once in this many frames, and at the end of each half.
const FRAMES_BETWEEN_LINES: u64 = 10;

/// A game, and what its player does.
struct Scenario {
    name: &'static str,
    frames: u64,
    /// Makes the world as it is before the first frame.
    open: Box<dyn Fn() -> Result<World, BoxError>>,
    /// Gives the world the input of the frame with this number.
    steer: fn(&mut World, u64),
}

impl Scenario {
    fn new(
        name: &'static str,
        frames: u64,
        open: impl Fn() -> Result<World, BoxError> + 'static,
    ) -> Self {
        Self { name, frames, open: Box::new(open), steer: |_, _| {} }
    }

    fn play(&self, folder: &str) -> Result<(), BoxError> {
        let (mut world, middle) = ((self.open)()?, self.frames / 2);
        self.run(&mut world, "first", 0..middle)?;
        host::write(&format!("{folder}/{}.dws", self.name), &world.save()?)?;
        self.run(&mut world, "second", middle..self.frames)?;
        host::write(&format!("{folder}/{}.end.dws", self.name), &world.save()?)
    }

    fn resume(&self, folder: &str) -> Result<(), BoxError> {
        let mut world = (self.open)()?;
        world.load_save(&host::read(&format!("{folder}/{}.dws", self.name))?)?;
        self.run(&mut world, "second", self.frames / 2..self.frames)
    }

    fn run(&self, world: &mut World, half: &str, frames: Range<u64>) -> Result<(), BoxError> {
        for frame in frames.start + 1..=frames.end {
            (self.steer)(world, frame);
            world.update(1.0 / 60.0)?;
            if frame % FRAMES_BETWEEN_LINES == 0 || frame == frames.end {
                let (name, checksum, hash) = (self.name, world.checksum()?, world.hash());
                host::print(&format!("{name} {half} {frame} {checksum:016x} {hash:016x}\n"))?;
            }
        }
        Ok(())
    }
}

fn run(arguments: &[String]) -> Result<(), BoxError> {
    let usage = "usage: scenarios play|resume DIR [NAME...]";
    let [mode, folder, names @ ..] = arguments else { return Err(usage.into()) };
    let action = match mode.as_str() {
        "play" => Scenario::play,
        "resume" => Scenario::resume,
        _ => return Err(usage.into()),
    };
    let scenarios = core_scenarios::all().into_iter();
    #[cfg(feature = "samples")]
    let scenarios = scenarios.chain(sample_scenarios::all());
    let chosen: Vec<Scenario> = scenarios
        .filter(|it| names.is_empty() || names.iter().any(|name| name == it.name))
        .collect();
    if let Some(name) = names.iter().find(|name| chosen.iter().all(|it| it.name != *name)) {
        return Err(format!("this build has no scenario `{name}`").into());
    }
    chosen.iter().try_for_each(|scenario| {
        action(scenario, folder).map_err(|error| format!("{}: {error}", scenario.name).into())
    })
}

fn main() {
    if let Err(error) = run(&host::start()) {
        host::fail(&error.to_string());
    }
}
