//! Grids, tiles, maps and terrain, through the public API.

mod authoring;
mod grid;
mod map;
mod terrain;
mod tile;
mod walking;
