//! Lets a derive use `Clone`, `Copy`, `Default` and `Data` if the type happens to have them.
//!
//! A macro sees only tokens, so it cannot know which traits a type implements. It lets method
//! resolution decide instead. [`Probe<T>`] has an inherent method for each trait, which applies
//! only if `T` has that trait. Otherwise the call falls back to the method of the same name in
//! [`Unsupported`].

use std::marker::PhantomData;

use super::Descriptor;
use crate::{Data, NominalLayout};

/// Asks which traits `T` has.
pub struct Probe<T>(pub PhantomData<T>);

impl<T: Clone + Send + Sync + 'static> Probe<T> {
    /// Grants `Clone`.
    pub fn offer_clone(self, descriptor: Descriptor<T>) -> Descriptor<T> {
        descriptor.with_clone()
    }
}

impl<T: Copy + Send + Sync + 'static> Probe<T> {
    /// Grants `Copy`.
    pub fn offer_copy(self, descriptor: Descriptor<T>) -> Descriptor<T> {
        descriptor.with_copy()
    }
}

impl<T: Default> Probe<T> {
    /// The default value.
    pub fn default_value(self) -> Option<T> {
        Some(T::default())
    }
}

impl<T: Data> Probe<T> {
    /// The size that the type gives for itself.
    pub fn nominal_layout(self) -> NominalLayout {
        T::nominal_layout()
    }
}

/// The answers for a type that lacks the trait.
pub trait Unsupported<T>: Sized {
    /// Grants nothing.
    fn offer_clone(self, descriptor: Descriptor<T>) -> Descriptor<T> {
        descriptor
    }

    /// Grants nothing.
    fn offer_copy(self, descriptor: Descriptor<T>) -> Descriptor<T> {
        descriptor
    }

    /// There is none.
    fn default_value(self) -> Option<T> {
        None
    }

    /// A guess that is the same on every platform.
    fn nominal_layout(self) -> NominalLayout {
        NominalLayout::opaque::<T>()
    }
}

impl<T> Unsupported<T> for Probe<T> {}

/// `T`'s name with every module path removed, as in `Buffer<Waypoint>`.
pub fn short_type_name<T: ?Sized>() -> String {
    let mut short = String::new();
    let mut parts = std::any::type_name::<T>().split("::").peekable();
    while let Some(part) = parts.next() {
        let is_path = |letter: char| letter.is_alphanumeric() || letter == '_';
        let followed = parts.peek().is_some();
        short.push_str(if followed { part.trim_end_matches(is_path) } else { part });
    }
    short
}
