//! Tests through the real panels. They need a GPU driver; a software one will do.

mod driver;
mod editing;
mod fields;
mod playing;
mod rewinding;
