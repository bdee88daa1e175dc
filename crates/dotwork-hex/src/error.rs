//! Why a tile, a map or an edit is refused.

use std::fmt;

use glam::{IVec2, UVec2};

/// Why a tile, a map or an edit is refused.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum HexError {
    /// A setting is outside its range, or is not a number.
    Setting {
        /// The field's name.
        name: &'static str,
        /// Its value.
        value: f32,
        /// What it has to be.
        expected: &'static str,
    },
    /// An edit names a cell that the map does not have.
    OutsideMap {
        /// The cell.
        cell: IVec2,
        /// The map's columns and rows.
        size: UVec2,
    },
}

impl fmt::Display for HexError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting { name, value, expected } => {
                write!(f, "`{name}` is {value}; make it {expected}")
            }
            Self::OutsideMap { cell, size } => write!(
                f,
                "cell {cell} is outside the map of {} × {} cells; columns and rows count from 0",
                size.x, size.y
            ),
        }
    }
}

impl std::error::Error for HexError {}

/// Passes if `holds`, and otherwise blames the setting.
pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f32,
    expected: &'static str,
) -> Result<(), HexError> {
    if holds { Ok(()) } else { Err(HexError::Setting { name, value, expected }) }
}

pub(crate) fn require_radius(name: &'static str, radius: f32) -> Result<(), HexError> {
    require((0.001..=10_000.0).contains(&radius), name, radius, "0.001 to 10,000")
}

pub(crate) fn require_height(name: &'static str, height: f32) -> Result<(), HexError> {
    let holds = height == 0.0 || (0.001..=10_000.0).contains(&height);
    require(holds, name, height, "0, or 0.001 to 10,000")
}
