//! Sessions through their public API, over a network in memory and over loopback UDP.

mod membership;
mod playing;
mod skirmish;
mod support;
