//! Dotwork's derive and attribute macros. Use them through the `dotwork` crate.
//!
//! Each expands to ordinary trait impls that name everything through `::dotwork`. A crate that
//! renames the dependency says so with `#[dotwork(crate = new_name)]` on the item.

#![forbid(unsafe_code)]

#[allow(dead_code)]
mod crate_path;
