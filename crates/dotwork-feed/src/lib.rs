//! Tells a host what has appeared, moved, changed and vanished in a world since it last asked.
//!
//! A *node* is an entity that has a `LocalToWorld` and is not disabled, destroyed or a prefab. A
//! [`Feed`] keeps its own copy of every node. Each read finds the rows that may differ from their
//! change stamps, and compares those with the copy. So it reports exactly how the world differs from
//! what the host was last told, whatever happened in between, and it never writes to the world.
//!
//! ```
//! use dotwork_ecs::World;
//! use dotwork_feed::Feed;
//! use dotwork_transform::{LocalToWorld, LocalTransform};
//!
//! let mut world = World::new();
//! dotwork_transform::install(&mut world);
//! let crates = world.spawn_batch([(LocalTransform::IDENTITY, LocalToWorld::IDENTITY); 500]);
//!
//! let mut feed = Feed::new();
//! assert_eq!(feed.read(&world).appeared(), crates);
//!
//! world.get_mut::<LocalTransform>(crates[7])?.position.y = 2.0;
//! world.destroy(crates[9]);
//! world.update(0.02)?;
//! let changes = feed.read(&world);
//! assert_eq!((changes.moved(), changes.vanished()), (&[crates[7]][..], &[crates[9]][..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `feed`, `changes`, `node`, `parts` | What a host calls and gets |
//! | `scan` | Goes through the world's chunks, and finds the rows to compare |
//! | `table`, `column`, `hierarchy` | The copies of the nodes, of their components and of their parents |
//! | `assets` | The meshes and textures in use |
//! | `interpolation`, `space` | Poses between two frames, and in right-handed space |

#![forbid(unsafe_code)]

mod assets;
mod changes;
mod column;
mod feed;
mod hierarchy;
mod interpolation;
mod node;
mod parts;
mod scan;
mod space;
mod table;

pub use assets::{AssetChange, AssetId, RenderAsset};
pub use changes::Changes;
pub use feed::Feed;
pub use node::Node;
pub use parts::Parts;
pub use space::Space;
