//! Sessions, in which live edits, saves, rollback and streaming meet.

#![cfg(feature = "behaviour")]

mod assets;
mod interleaving;
mod level;
mod saves;
#[cfg(all(feature = "watch", target_os = "linux"))]
mod watching;
