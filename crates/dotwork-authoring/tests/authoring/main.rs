//! Authoring scenes, through the public API.

extern crate self as dotwork;

use dotwork_authoring::__authoring;

mod edits;
mod fields;
mod former_names;
mod large;
mod limits;
mod prefabs;
mod random_edits;
mod support;
mod text;

#[test]
fn misused_derives_get_readable_errors() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
