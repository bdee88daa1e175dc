//! What the derives expand to. Not for direct use.

pub use dotwork_storage::{DataError, Decoder};
#[cfg(feature = "discover")]
pub use inventory;

pub use crate::{
    __discover_authoring as discover, __submit as submit, Authoring, AuthoringField, AuthoringType,
    Entry, FieldInfo, FieldKind, Fields, NumberRange, Packer, Reader, SourceData, SourceError,
    SourceValue, VariantInfo,
};

/// A derived authoring type. The wrapper keeps `inventory`'s trait out of the public API.
pub struct DiscoveredType(pub AuthoringType);

#[cfg(feature = "discover")]
inventory::collect!(DiscoveredType);

/// A table of `entries`, with no generic parameters to infer when there are none.
pub fn table<const N: usize>(entries: [(&'static str, SourceValue); N]) -> SourceValue {
    SourceValue::table(entries)
}

#[doc(hidden)]
#[macro_export]
macro_rules! __discover_authoring {
    ($component:ty) => {
        $crate::__authoring::submit!($crate::__authoring::DiscoveredType(
            $crate::AuthoringType::authoring::<$component>()
        ));
    };
}

#[cfg(feature = "discover")]
#[doc(hidden)]
#[macro_export]
macro_rules! __submit {
    ($found:expr) => {
        // Some versions of inventory name a target that older compilers do not know.
        #[allow(unexpected_cfgs)]
        const _: () = {
            $crate::__authoring::inventory::submit! { $found }
        };
    };
}

#[cfg(not(feature = "discover"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __submit {
    ($found:expr) => {};
}
