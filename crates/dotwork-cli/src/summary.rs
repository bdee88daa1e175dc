//! What `run` and `replay` say at the end, as text or as JSON.

use std::io;
use std::time::Duration;

use dotwork::ecs::UpdateError;
use dotwork::game::{Game, Report};
use dotwork::prelude::*;
use serde_json::{Map, Value, json};

use crate::console::{Console, counted};

/// How long opening and each frame took.
pub(crate) struct Timings {
    opening: Duration,
    frames: Vec<Duration>,
}

impl Timings {
    pub fn new(opening: Duration) -> Self {
        Self { opening, frames: Vec::new() }
    }

    pub fn add_frame(&mut self, time: Duration) {
        self.frames.push(time);
    }
}

pub(crate) struct RunSummary {
    frames: usize,
    hash: String,
    /// `None` if the world cannot be captured, as while a coroutine runs.
    checksum: Option<String>,
    opening_ms: f64,
    median_ms: f64,
    max_ms: f64,
    report: Report,
}

impl RunSummary {
    pub fn of(game: &Game, world: &mut World, mut timings: Timings) -> Self {
        let milliseconds = |time: &Duration| time.as_nanos() as f64 / 1e6;
        timings.frames.sort_unstable();
        Self {
            frames: timings.frames.len(),
            hash: format!("{:016x}", world.hash()),
            checksum: world.checksum().ok().map(|checksum| format!("{checksum:016x}")),
            opening_ms: milliseconds(&timings.opening),
            median_ms: timings.frames.get(timings.frames.len() / 2).map_or(0.0, milliseconds),
            max_ms: timings.frames.last().map_or(0.0, milliseconds),
            report: game.report(world),
        }
    }

    /// Prints it: as JSON if the game's `log` has been kept for that, and otherwise as text.
    pub fn show(
        &self,
        name: &str,
        world: &mut World,
        log: Option<Vec<String>>,
        console: &Console,
    ) -> Result<(), BoxError> {
        Ok(match log {
            Some(log) => console.json(&self.to_json(world, log)?),
            None => self.print(name, world, console),
        }?)
    }

    fn print(&self, name: &str, world: &World, console: &Console) -> io::Result<()> {
        let Self { opening_ms, median_ms, max_ms, .. } = self;
        let entities = counted(world.entity_count(), "entity", "entities");
        let frames = counted(self.frames, "frame", "frames");
        let threads = counted(world.scheduler().workers() + 1, "thread", "threads");
        let simd = if world.simd().is_avx2() { " with AVX2" } else { "" };
        console.line(format_args!("{name}: {entities} after {frames} on {threads}{simd}"))?;
        console.line(format_args!("  {:<16}{opening_ms:.2} ms", "opening"))?;
        if self.frames > 0 {
            console.line(format_args!(
                "  {:<16}{median_ms:.3} ms median, {max_ms:.3} ms at most",
                "frame"
            ))?;
        }
        console.line(format_args!("  {:<16}{}", "hash", self.hash))?;
        if let Some(checksum) = &self.checksum {
            console.line(format_args!("  {:<16}{checksum}", "checksum"))?;
        }
        self.report
            .iter()
            .try_for_each(|(name, value)| console.line(format_args!("  {name:<15} {value}")))
    }

    fn to_json(&self, world: &mut World, log: Vec<String>) -> Result<Value, UpdateError> {
        let figure = |(name, value): (&str, f64)| {
            let whole = value.fract() == 0.0 && value.abs() < 1e15;
            (name.to_owned(), if whole { json!(value as i64) } else { json!(value) })
        };
        Ok(json!({
            "frames": self.frames,
            "entities": world.entity_count(),
            "hash": self.hash,
            "checksum": self.checksum,
            "frame_ms": { "median": self.median_ms, "max": self.max_ms },
            "objects": objects(world)?,
            "report": self.report.iter().map(figure).collect::<Map<String, Value>>(),
            "log": log,
        }))
    }
}

/// The entities that came from named objects. One that was baked without a transform has no place.
fn objects(world: &mut World) -> Result<Value, UpdateError> {
    // Something may have moved since the frame's transform update.
    world.update_group(&Group::TRANSFORMS)?;
    let query = world.query_filtered::<(Entity, &Name, Option<&LocalToWorld>), IncludeDisabled>();
    let mut named: Vec<_> = query.iter().filter(|(_, name, _)| !name.is_empty()).collect();
    named.sort_by_key(|&(entity, ..)| entity);
    let describe = |(_, name, place): (Entity, &Name, Option<&LocalToWorld>)| {
        json!({
            "name": **name,
            "position": place.map(|place| numbers(place.position().to_array())),
            "rotation": place.map(|place| numbers(place.rotation().to_array())),
        })
    };
    Ok(named.into_iter().map(describe).collect())
}

/// The shortest decimal that gives this `f32`, not the digits of its `f64`. Null if it is not finite.
pub(crate) fn number(value: f32) -> Value {
    json!((value + 0.0).to_string().parse::<f64>().ok())
}

pub(crate) fn numbers<const N: usize>(values: [f32; N]) -> Value {
    values.into_iter().map(number).collect()
}
