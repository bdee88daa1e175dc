//! Each engine's side of the rows.

#[cfg(feature = "rivals")]
mod bevy;
mod boxed_traits;
mod dotwork;
mod flat;
#[cfg(feature = "rivals")]
mod flecs;
#[cfg(feature = "rivals")]
mod hecs;
#[cfg(feature = "peers")]
mod legion;
#[cfg(feature = "peers")]
mod serialized;
#[cfg(feature = "peers")]
mod shipyard;

use crate::Contender;

/// Every contender in this build.
pub fn contenders() -> Vec<Contender> {
    [
        dotwork::contenders(),
        #[cfg(feature = "rivals")]
        bevy::contenders(),
        #[cfg(feature = "rivals")]
        flecs::contenders(),
        #[cfg(feature = "rivals")]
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
