//! Checksums over one component type, in each engine.

use crate::Checksum;
use crate::components::{Position, Velocity};

/// A component whose values go into a checksum.
pub trait Summed {
    /// The numbers that stand for this value.
    fn record(&self) -> impl AsRef<[f32]>;

    /// Adds this value. Unless a type says otherwise, engines must agree on its record bit for bit.
    fn add_to(&self, checksum: &mut Checksum) {
        checksum.add_record(self.record());
    }
}

impl Summed for Position {
    fn record(&self) -> impl AsRef<[f32]> {
        self.0.to_array()
    }
}

impl Summed for Velocity {
    fn record(&self) -> impl AsRef<[f32]> {
        self.0.to_array()
    }
}

/// The checksum of these values.
pub fn sum<'a, T: Summed + 'a>(values: impl IntoIterator<Item = &'a T>) -> Checksum {
    Checksum::with(values, |checksum, value| value.add_to(checksum))
}

/// The checksum of every `T` in a Dotwork world.
pub fn sum_of<T: Summed + dotwork::ecs::Component>(world: &mut dotwork::ecs::World) -> Checksum {
    sum(world.query::<&T>())
}

/// The same for the rivals.
#[cfg(feature = "rivals")]
pub mod rivals {
    use flecs_ecs::prelude::{ComponentId, QueryAPI};

    use super::{Checksum, Summed, sum};

    /// The checksum of every `T` in a bevy world.
    pub fn bevy_sum<T: Summed + bevy_ecs::component::Component>(
        world: &mut bevy_ecs::world::World,
    ) -> Checksum {
        sum(world.query::<&T>().iter(world))
    }

    /// The checksum of every `T` in a hecs world.
    pub fn hecs_sum<T: Summed + hecs::Component>(world: &mut hecs::World) -> Checksum {
        sum(world.query_mut::<&T>())
    }

    /// The checksum of every `T` in a flecs world.
    pub fn flecs_sum<T: Summed + ComponentId<UnderlyingType = T>>(
        world: &mut flecs_ecs::core::World,
    ) -> Checksum {
        let mut checksum = Checksum::default();
        world.new_query::<&T>().run(|mut tables| {
            while tables.next() {
                checksum += sum(tables.field::<T>(0).as_slice());
            }
        });
        checksum
    }
}
