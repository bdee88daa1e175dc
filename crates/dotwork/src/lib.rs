//! A data-oriented engine core after Unity's DOTS: chunked entity storage, queries, a job scheduler
//! and a baker, with a MonoBehaviour-style layer on top. It has no renderer and no main loop; those
//! are the host's.
//!
//! ```
//! use dotwork::prelude::*;
//!
//! #[derive(Component, Clone, Copy)]
//! struct Spin {
//!     radians_per_second: f32,
//! }
//!
//! fn spin(time: Time, cubes: Query<(&mut LocalTransform, &Spin)>) {
//!     let dt = time.delta();
//!     cubes.schedule_parallel(move |(cube, spin)| cube.rotate_y(spin.radians_per_second * dt));
//! }
//!
//! let mut world = World::with_scheduler(Scheduler::with_workers(3));
//! world.add_system(spin);
//! let cube = world.spawn((LocalTransform::IDENTITY, Spin { radians_per_second: 1.0 }));
//! world.update(1.0 / 60.0)?;
//! assert_ne!(world.get::<LocalTransform>(cube)?.rotation, Quat::IDENTITY);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! With none, a program gets [`containers`], [`ecs`], [`index`], [`jobs`], [`relation`], [`state`],
//! [`storage`] and [`transform`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `scene` | Loading baked scenes, saves and snapshots: all that a shipped game needs |
//! | `bake` (default) | Scene text, authoring components and bakers, with `scene` |
//! | `watch` | Live baking as files are saved |
//! | `behaviour` | Game objects, behaviours, timers, coroutines, input, pools and recordings, with `bake` |
//! | `behaviour-runtime` | The same for a shipped game: it runs baked behaviours, with no parser or baker |
//! | `ggrs` | Rollback multiplayer on GGRS, as `net`, with `behaviour-runtime` |
//! | `graphics` | Mesh, material, bounds and camera data, and the feed that tells a host what to draw |
//! | `physics` | Rigid bodies and colliders, on rapier3d |
//! | `animation` | Skeletons, clips, controllers and retargeting |
//! | `hex` | Hex grids and streamed terrain |
//! | `import` | Unity, glTF and BVH files |
//! | `discover` | Finding systems and bakers without listing them |
//! | `portable-math` | The same bits from glam's maths on every platform, at the cost of its SIMD |
//! | `tracing` | A `tracing` span for each system and job |

#![forbid(unsafe_code)]

#[cfg(feature = "bake")]
pub mod game;
#[cfg(doctest)]
mod macro_pages;
#[cfg(doctest)]
mod manual;
pub mod prelude;
#[cfg(feature = "behaviour-runtime")]
pub mod recording;

#[cfg(feature = "animation")]
#[doc(inline)]
pub use dotwork_animation as animation;
#[cfg(any(feature = "bake", feature = "behaviour-runtime"))]
#[doc(inline)]
pub use dotwork_authoring as authoring;
#[cfg(all(feature = "behaviour-runtime", not(feature = "bake")))]
#[doc(hidden)]
pub use dotwork_authoring::__authoring;
#[cfg(feature = "bake")]
#[doc(inline)]
pub use dotwork_bake as bake;
#[cfg(feature = "bake")]
#[doc(hidden)]
pub use dotwork_bake::__authoring;
#[cfg(feature = "behaviour-runtime")]
#[doc(inline)]
pub use dotwork_behaviour as behaviour;
#[doc(inline)]
pub use dotwork_containers as containers;
#[doc(inline)]
pub use dotwork_ecs as ecs;
#[doc(hidden)]
pub use dotwork_ecs::__ecs;
#[cfg(feature = "graphics")]
#[doc(inline)]
pub use dotwork_feed as feed;
#[cfg(feature = "ggrs")]
#[doc(inline)]
pub use dotwork_ggrs as net;
#[cfg(feature = "graphics")]
#[doc(inline)]
pub use dotwork_graphics as graphics;
#[cfg(feature = "hex")]
#[doc(inline)]
pub use dotwork_hex as hex;
#[cfg(feature = "import")]
#[doc(inline)]
pub use dotwork_import as import;
#[doc(inline)]
pub use dotwork_index as index;
#[doc(inline)]
pub use dotwork_jobs as jobs;
#[cfg(feature = "physics")]
#[doc(inline)]
pub use dotwork_physics as physics;
#[doc(inline)]
pub use dotwork_relation as relation;
#[cfg(feature = "scene")]
#[doc(inline)]
pub use dotwork_scene as scene;
#[doc(inline)]
pub use dotwork_state as state;
#[doc(inline)]
pub use dotwork_storage as storage;
#[doc(inline)]
pub use dotwork_transform as transform;
/// The vector maths crate whose types Dotwork uses.
pub use glam;
