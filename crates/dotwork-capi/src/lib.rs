//! Dotwork as a C library. Its interface is `include/dotwork.h`, which cbindgen makes from this
//! crate's declarations and comments; it has none for Rust.
//!
//! There are three layers, and each uses only those before it:
//!
//! | Layer | Job |
//! |---|---|
//! | `boundary` | Errors, pointers and plain values, as they cross between C and Rust |
//! | `state` | What the library keeps for a world, and how a handle leads to it |
//! | `api` | The exported functions, a file for each topic |
//!
//! # Invariants
//!
//! - **POINTERS**: the header's contract. Each pointer from the host is null or valid for its stated
//!   use during the call, the runtime behind a handle has not been destroyed, a chunk is used only
//!   by the callback that was given it, and callbacks return.
//! - **PASS**: while a query's callbacks run, their world is borrowed and has no job. Each row goes
//!   to one callback, a written type has one column, and lookups refuse written types.
//!
//! Numbers from the host are never Rust enums, so a wrong one is an error and not undefined.

#![allow(unsafe_code)]
#![allow(non_camel_case_types, reason = "items have the names that the header gives them")]

// The header follows this order, which blank lines keep from being sorted.
mod boundary;

mod state;

mod api;

#[cfg(test)]
mod tests;
