//! Runs the examples in the macros' documentation as tests.
//!
//! They need this crate. If `dotwork-macros` had it as a dev-dependency, Cargo would build it a
//! second time, for the host.

macro_rules! pages {
    ($($(#[$needs:meta])* $name:ident)*) => {$(
        $(#[$needs])*
        #[doc = include_str!(concat!("../../dotwork-macros/docs/", stringify!($name), ".md"))]
        mod $name {}
    )*};
}

pages! {
    buffer_element bundle component data event query_data relation simd system_param
    #[cfg(feature = "bake")] authoring
    #[cfg(feature = "bake")] fields
    #[cfg(feature = "discover")] system
    #[cfg(all(feature = "behaviour", feature = "discover"))] behaviour
    #[cfg(all(feature = "behaviour", feature = "discover"))] startup
}
