//! Recordings: making them, playing them, and refusing bad ones.

#![cfg(feature = "behaviour")]

mod damage;
mod playing;
mod support;
