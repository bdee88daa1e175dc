//! Runs a Dotwork game inside Bevy.
//!
//! [`DotworkPlugin`] updates the game on Bevy's clock and runs its jobs on Bevy's task pool. It passes
//! keys and the mouse in, and events out. Each entity that has a place in the game's world gets a
//! [`Mirror`] in Bevy's, which follows it in Bevy's right-handed space. With the `pbr` feature, mirrors
//! also have Bevy's meshes, materials, lights and cameras.
//!
//! ```
//! use bevy_app::App;
//! use dotwork::game::Game;
//! use dotwork::prelude::{LocalToWorld, LocalTransform};
//! use dotwork_bevy::{DotworkPlugin, Mirror};
//!
//! let game = Game::new("one crate").with_setup(|world| {
//!     world.spawn((LocalTransform::from_xyz(0.0, 0.0, 5.0), LocalToWorld::IDENTITY));
//! });
//! let mut app = App::new();
//! app.add_plugins((bevy_time::TimePlugin, DotworkPlugin::new(game))).update();
//!
//! let mut mirrors = app.world_mut().query::<(&Mirror, &bevy_transform::prelude::Transform)>();
//! assert_eq!(mirrors.single(app.world()).unwrap().1.translation.z, -5.0);
//! ```

mod events;
mod game;
mod input;
mod mirror;
#[cfg(feature = "pbr")]
mod pbr;
mod plugin;
mod pool;
mod watched;

pub use events::{EventNews, GameEvent};
pub use game::Dotwork;
pub use input::pass_input;
pub use mirror::Mirror;
pub use plugin::{Clock, DotworkPlugin, DotworkSystems};
pub use watched::Mirrored;
