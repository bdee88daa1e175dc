//! Each engine's side of the rows.

#[cfg(feature = "peers")]
mod bevy;
mod boxed_traits;
mod dotwork;
mod flat;
#[cfg(feature = "peers")]
mod flecs;
#[cfg(feature = "peers")]
mod hecs;
#[cfg(feature = "peers")]
mod legion;
#[cfg(feature = "peers")]
mod rival_support;
#[cfg(feature = "peers")]
mod shipyard;

use crate::Contender;

/// Every contender in this build.
pub fn contenders() -> Vec<Contender> {
    [
        dotwork::contenders(),
        #[cfg(feature = "peers")]
        bevy::contenders(),
        #[cfg(feature = "peers")]
        flecs::contenders(),
        #[cfg(feature = "peers")]
        hecs::contenders(),
        #[cfg(feature = "peers")]
        legion::contenders(),
        #[cfg(feature = "peers")]
        shipyard::contenders(),
        flat::contenders(),
        boxed_traits::contenders(),
    ]
    .concat()
}
