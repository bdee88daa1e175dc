//! What the derives expand to. Not for direct use.

#[cfg(feature = "discover")]
pub use inventory;

pub use crate::{
    __discover_authoring as discover, Authoring, ComponentType, Data, Entry, Error, Field,
    FieldInfo, FieldKind, Fields, NumberRange, Reader, Value, VariantInfo,
};

/// A table of `entries`, with no generic parameters to infer when there are none.
pub fn table<const N: usize>(entries: [(&'static str, Value); N]) -> Value {
    Value::table(entries)
}

#[cfg(feature = "discover")]
#[doc(hidden)]
#[macro_export]
macro_rules! __discover_authoring {
    ($component:ty) => {
        $crate::__authoring::inventory::submit! { $crate::ComponentType::authoring::<$component>() }
    };
}

#[cfg(not(feature = "discover"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __discover_authoring {
    ($component:ty) => {};
}
