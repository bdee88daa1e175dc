//! Seeded random streams, as Unity's `Unity.Mathematics.Random`. The generator is PCG32.
//!
//! There is no global stream. Each system has its own, so the numbers that one system draws do not
//! change when another is added, or draws more.

use std::ops::Range;

use dotwork_storage::{Data, DataError, Decoder, Encoder, NominalLayout, Shape};
use glam::Vec3;
use rand_core::Rng;
use rand_pcg::Pcg32;
use twox_hash::XxHash3_64;

/// A stream of random numbers that is the same on every platform. It can be a field of a component.
///
/// As a system parameter, `&mut Random` is the system's own stream, which follows from the world's
/// seed and the system's name. For a parallel job, move a [`fork`](Self::fork) into the closure and
/// [`split`](Self::split) it by entity.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Loot(u32);
///
/// fn roll(random: &mut Random, chests: Query<(Entity, &mut Loot)>) {
///     let random = random.fork();
///     chests.schedule_parallel(move |(chest, loot)| {
///         loot.0 = 1 + random.split(chest.to_bits()).below(6);
///     });
/// }
///
/// let mut world = World::new();
/// let chest = world.spawn(Loot(0));
/// world.add_system(roll).update(0.1).unwrap();
/// assert!((1..=6).contains(&world.get::<Loot>(chest).unwrap().0));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Random {
    generator: Pcg32,
    position: StreamPosition,
}

/// What files hold of a stream. The generator's own state is private to its crate, but the seed and
/// the number of draws are enough to rebuild it.
#[derive(dotwork_macros::Data, Clone, Copy, Debug, PartialEq, Eq)]
struct StreamPosition {
    seed: u64,
    draws: u64,
}

impl Random {
    /// The stream of `seed`. Seeds that are close give unrelated streams.
    pub fn new(seed: u64) -> Self {
        let mixed = |part: u64| XxHash3_64::oneshot_with_seed(part, &seed.to_le_bytes());
        Self {
            generator: Pcg32::new(mixed(0), mixed(1)),
            position: StreamPosition { seed, draws: 0 },
        }
    }

    /// The stream of a text seed.
    pub fn from_text(seed: &str) -> Self {
        Self::named(0, seed)
    }

    /// The stream of the system called `name` in a world with this seed.
    pub(crate) fn named(seed: u64, name: &str) -> Self {
        Self::new(XxHash3_64::oneshot_with_seed(seed, name.as_bytes()))
    }

    /// A new stream, seeded from this one.
    #[must_use]
    pub fn fork(&mut self) -> Self {
        Self::new(self.u64())
    }

    /// A different stream for each `key`, such as an entity's bits. This stream does not advance,
    /// so the result does not depend on the order in which keys are asked for.
    #[must_use]
    pub fn split(&self, key: u64) -> Self {
        Self::new(XxHash3_64::oneshot_with_seed(self.clone().u64(), &key.to_le_bytes()))
    }

    /// Any `u32`.
    #[inline]
    pub fn u32(&mut self) -> u32 {
        self.position.draws = self.position.draws.wrapping_add(1);
        self.generator.next_u32()
    }

    /// Any `u64`.
    #[inline]
    pub fn u64(&mut self) -> u64 {
        u64::from(self.u32()) | u64::from(self.u32()) << 32
    }

    /// A number in `0..bound`, each equally likely. Panics if `bound` is 0.
    #[inline]
    #[track_caller]
    pub fn below(&mut self, bound: u32) -> u32 {
        assert!(bound > 0, "there is no number below 0; pass a bound of 1 or more");
        loop {
            // Lemire's method: the few products that would favour some results are drawn again.
            let product = u64::from(self.u32()) * u64::from(bound);
            if product as u32 >= bound || product as u32 >= bound.wrapping_neg() % bound {
                return (product >> 32) as u32;
            }
        }
    }

    /// A number in `0.0..1.0`.
    #[inline]
    pub fn f32(&mut self) -> f32 {
        (self.u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// A number in `range`, or its start if it is empty.
    #[inline]
    pub fn range(&mut self, range: Range<f32>) -> f32 {
        let value = range.start + (range.end - range.start) * self.f32();
        // Rounding can reach the end.
        if range.contains(&value) { value } else { range.start }
    }

    /// A point in the box from `min` up to `max`.
    #[inline]
    pub fn vec3(&mut self, min: Vec3, max: Vec3) -> Vec3 {
        Vec3::new(self.range(min.x..max.x), self.range(min.y..max.y), self.range(min.z..max.z))
    }

    /// True with this probability.
    #[inline]
    pub fn chance(&mut self, probability: f32) -> bool {
        self.f32() < probability
    }
}

impl Default for Random {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Data for Random {
    fn shape() -> Shape {
        StreamPosition::shape()
    }

    fn nominal_layout() -> NominalLayout {
        // The generator is two more numbers.
        <(StreamPosition, [u64; 2])>::nominal_layout()
    }

    fn encode(&self, output: &mut Encoder) {
        self.position.encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let position = StreamPosition::decode(input)?;
        let mut generator = Self::new(position.seed).generator;
        generator.advance(position.draws);
        Ok(Self { generator, position })
    }
}
