//! The `dotwork` binary, as a script would use it.

mod bad_input;
mod files;
mod running;
mod support;
mod watching;
