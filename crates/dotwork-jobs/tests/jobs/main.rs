//! The scheduler through its public interface, on every kind of thread supply.

#![cfg(not(loom))]

mod background;
mod handles;
mod lifetime;
mod loops;
mod nesting;
mod panics;
mod recording;
mod scopes;
mod support;

/// The compiler's messages depend on its version and flags, so sanitizer builds leave this out.
#[test]
#[cfg(not(dotwork_sanitize))]
fn unsound_programs_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
