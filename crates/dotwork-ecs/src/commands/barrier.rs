//! The points in a frame at which [`Commands`](crate::Commands) are played back. Unity calls them
//! entity command buffer systems.
//!
//! A system chooses its barrier with a type argument. Playing commands first finishes all jobs, so
//! fewer barriers in use leave more work in parallel. A barrier with no commands waiting costs
//! nothing.
//!
//! ```
//! use dotwork::ecs::barrier::BeginSimulation;
//! use dotwork::prelude::*;
//!
//! let mut world = World::new();
//! world.add_system(|mut commands: Commands<BeginSimulation>| {
//!     commands.spawn(LocalTransform::IDENTITY);
//! });
//! world.update(0.02)?;
//! assert_eq!(world.entity_count(), 0);
//! world.update(0.02)?; // This frame plays the command that the first one recorded.
//! assert_eq!(world.entity_count(), 1);
//! # Ok::<(), BoxError>(())
//! ```

use dotwork_macros::Data;

/// One of the types in this module.
pub trait Barrier: sealed::At + Send + 'static {}

pub(crate) mod sealed {
    pub trait At {
        const POINT: super::BarrierPoint;
    }
}

macro_rules! barriers {
    ($($(#[$doc:meta])* $name:ident;)*) => {
        /// A barrier as a value, for the schedule and for saves.
        #[doc(hidden)]
        #[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
        pub enum BarrierPoint {
            $($name,)*
        }

        impl BarrierPoint {
            pub(crate) const ALL: [Self; [$(Self::$name),*].len()] = [$(Self::$name),*];
        }

        $(
            $(#[$doc])*
            #[derive(Debug)]
            pub enum $name {}

            impl Barrier for $name {}

            impl sealed::At for $name {
                const POINT: BarrierPoint = BarrierPoint::$name;
            }
        )*
    };
}

barriers! {
    /// The default: the end of the fixed step that the system is in, or else of its root group.
    GroupEnd;
    /// As soon as the system returns.
    AfterSystem;
    /// The start of the next frame.
    BeginInitialization;
    /// The next start of the simulation group.
    BeginSimulation;
    /// The start of the next fixed step.
    BeginFixedStep;
    /// The next end of the simulation group.
    EndSimulation;
    /// The next start of the presentation group.
    BeginPresentation;
}
