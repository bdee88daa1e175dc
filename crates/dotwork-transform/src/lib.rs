//! Where entities are: local and world transforms, and the maths behind them. Unity's counterpart
//! is `Unity.Transforms`.
//!
//! Space is left-handed, with +X right, +Y up and +Z forward. Lengths are metres and angles are
//! radians. Every result has the same bits on every platform and with or without AVX2.

pub mod batch;
mod local;
pub mod math;
mod matrices;

pub use local::LocalTransform;
pub use matrices::{LocalToWorld, PostTransformMatrix};
