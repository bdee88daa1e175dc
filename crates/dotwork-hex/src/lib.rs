//! Hexagonal grids, tile meshes, and terrain that is meshed in chunks around a moving focus.
//!
//! A [`HexGrid`] places cells, a [`MapRecipe`] says what is in them, and a [`Terrain`] component
//! joins the two. [`install`] adds the system that gives terrains their meshes.

#![forbid(unsafe_code)]

extern crate self as dotwork;

#[cfg(feature = "bake")]
mod baking;
mod chunk_mesh;
#[cfg(feature = "physics")]
mod colliders;
mod error;
mod faces;
mod grid;
mod map;
#[cfg(feature = "bake")]
mod renderer;
mod stream;
mod terrain;
mod terrain_chunk;
mod tile;

#[cfg(feature = "bake")]
use dotwork_bake::__authoring;
use dotwork_ecs::__ecs;

#[cfg(feature = "bake")]
pub use baking::{Biome, HexFocus, HexMap, Seed, add_bakers};
pub use error::HexError;
pub use grid::{HexGrid, Orientation};
pub use map::{Cell, MapRecipe, Region};
#[cfg(feature = "bake")]
pub use renderer::HexRenderer;
pub use stream::{TerrainFocus, TerrainStats, install};
pub use terrain::Terrain;
pub use terrain_chunk::TerrainChunk;
pub use tile::HexTile;
