//! Binary scenes, saves, streaming and snapshots.

#![forbid(unsafe_code)]
