//! Dotwork's job scheduler.

mod simd;

pub use simd::Simd;
