//! The `dotwork` binary, as a script would use it.

mod assets;
mod bad_input;
mod files;
mod games;
mod outputs;
mod references;
mod replaying;
mod rollback;
mod running;
mod support;
mod text;
mod watching;
