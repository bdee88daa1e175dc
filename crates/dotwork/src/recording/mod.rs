//! Recordings: a whole game in one file, which plays again exactly as it went.
//!
//! A deterministic game needs only its starting state and its input to be repeated, so a recording is
//! small. It also holds each frame's checksum, so playing it back finds the first frame in which a
//! changed program, or another machine, goes another way.
//!
//! ```
//! use dotwork::game::{Game, Module};
//! use dotwork::prelude::*;
//! use dotwork::recording::{Recorder, Recording};
//!
//! #[derive(Component)]
//! struct Arrow;
//!
//! fn shoot(input: Res<Input>, mut commands: Commands) {
//!     if input.key_down(Key::Space) {
//!         commands.spawn(Arrow);
//!     }
//! }
//!
//! let game = Game::empty("archery").with_module(Module::Behaviours).with_setup(|world| {
//!     world.add_system(shoot);
//! });
//!
//! let mut world = game.world(Scheduler::default());
//! let mut recorder = Recorder::start(game.name(), &mut world)?;
//! world.resource_mut::<Input>().press(Key::Space);
//! for _ in 0..10 {
//!     world.update(0.02)?;
//!     recorder.record(&world)?;
//! }
//! let bytes = recorder.finish(&mut world)?.to_bytes();
//!
//! let (recording, mut other) = (Recording::from_bytes(&bytes)?, game.world(Scheduler::default()));
//! let mut playback = recording.play(game.name(), &mut other)?;
//! while playback.step(&mut other)? {}
//! assert_eq!(other.query::<&Arrow>().count(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod content;
mod error;
mod format;
mod playback;
mod recorder;

pub use content::Recording;
pub use error::{RecordingError, RecordingErrorKind};
pub use playback::Playback;
pub use recorder::Recorder;
