//! What the authoring derives expand to when there is a baker. Not for direct use.
//!
//! It is the authoring crate's plumbing, except that discovery also finds a type's `Bake` impl.

use std::marker::PhantomData;

pub use dotwork_authoring::__authoring::*;

pub use crate::__discover_baker as discover;
use crate::{Bake, BakeError, Bakery};

/// A derived authoring type, and how to add it to a bakery.
pub struct Discovered {
    pub name: &'static str,
    pub add: fn(&mut Bakery) -> Result<(), BakeError>,
}

#[cfg(feature = "discover")]
inventory::collect!(Discovered);

/// Asks whether `T` has a baker: an inherent method wins over a trait's when its bounds hold.
pub struct Probe<T>(pub PhantomData<T>);

impl<T: Bake> Probe<T> {
    pub fn add_to(self, bakery: &mut Bakery) -> Result<(), BakeError> {
        bakery.add::<T>().map(drop)
    }
}

/// The answer for a type that has no baker.
pub trait NoBaker: Sized {
    fn add_to(self, _: &mut Bakery) -> Result<(), BakeError> {
        Ok(())
    }
}

impl<T> NoBaker for Probe<T> {}

#[cfg(feature = "discover")]
#[doc(hidden)]
#[macro_export]
macro_rules! __discover_baker {
    ($component:ty) => {
        $crate::__authoring::submit!($crate::__authoring::DiscoveredType(
            $crate::__authoring::AuthoringType::authoring::<$component>()
        ));
        $crate::__authoring::submit!($crate::__authoring::Discovered {
            name: <$component as $crate::__authoring::Fields>::NAME,
            add: |bakery| {
                #[allow(unused_imports)]
                use $crate::__authoring::NoBaker as _;
                $crate::__authoring::Probe::<$component>(::core::marker::PhantomData).add_to(bakery)
            },
        });
    };
}

#[cfg(not(feature = "discover"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __discover_baker {
    ($component:ty) => {
        $crate::__authoring::submit!($crate::__authoring::DiscoveredType(
            $crate::__authoring::AuthoringType::authoring::<$component>()
        ));
    };
}
