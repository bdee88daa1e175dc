//! Random numbers that are the same on every platform.

use dotwork::ecs::{Data, Random, World};
use dotwork::storage::{BlobSet, Decoder, Encoded};

use crate::boundary::error::{dw_error, dw_status};
use crate::boundary::pointers::OutPointer;
use crate::state::handle::{ask_world, dw_world, with_world};
use crate::state::visit::{dw_chunk, with_chunk};

/// A stream of random numbers: its seed, and how many it has given. Any two values are valid, so
/// `{seed, 0}` starts one. As two `DW_TYPE_U64` fields of a component, it is saved and rolled back.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_random {
    pub seed: u64,
    pub draws: u64,
}

/// A `Random` is encoded as these two numbers, and shows them in no other way.
impl From<&Random> for dw_random {
    fn from(random: &Random) -> Self {
        let (seed, draws) = Encoded::of(random).decoder().read().expect("it has two numbers");
        Self { seed, draws }
    }
}

impl From<dw_random> for Random {
    fn from(dw_random { seed, draws }: dw_random) -> Self {
        let bytes = [seed.to_le_bytes(), draws.to_le_bytes()];
        Self::decode(&mut Decoder::new(bytes.as_flattened(), &BlobSet::default()))
            .expect("any two numbers are a stream")
    }
}

/// Draws from the stream, or gives zero if that is null. Needs POINTERS.
unsafe fn draw<T: Default>(stream: *mut dw_random, draw: impl FnOnce(&mut Random) -> T) -> T {
    // SAFETY: passed on to the caller.
    let Some(stream) = (unsafe { stream.as_mut() }) else { return T::default() };
    let mut random = Random::from(*stream);
    let drawn = draw(&mut random);
    *stream = (&random).into();
    drawn
}

/// Restarts the world's stream, and changes those that `dw_chunk_random` gives. The seed is 0 at
/// first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_set_seed(
    world: dw_world,
    seed: u64,
    error: *mut dw_error,
) -> dw_status {
    let set = |world: &mut World| {
        world.set_seed(seed);
        Ok(())
    };
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, set) }
}

/// Gives a new stream, drawn from the world's own. That one is saved and rolled back with the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_world_random(
    world: dw_world,
    random: *mut dw_random,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (random, "random"), error, |world| Ok((&world.random().fork()).into()))
    }
}

/// Gives a stream that follows from the world's seed, the frame or fixed step, the system's name and
/// `key`. With an entity's index as the key, it is the same on any number of threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_chunk_random(
    chunk: *const dw_chunk,
    key: u64,
    random: *mut dw_random,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_chunk(chunk, error, |visit| {
            OutPointer::new(random, "random")?.put((&visit.around.random.split(key)).into());
            Ok(())
        })
    }
}

/// Draws 32 bits. A null stream gives 0, here and below.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_random_u32(random: *mut dw_random) -> u32 {
    // SAFETY: POINTERS.
    unsafe { draw(random, Random::u32) }
}

/// Draws a whole number below `bound`, each as likely as the others. A bound of 0 gives 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_random_below(random: *mut dw_random, bound: u32) -> u32 {
    // SAFETY: POINTERS.
    unsafe { draw(random, |random| random.below(bound.max(1))) }
}

/// Draws a number from 0 up to but not including 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_random_f32(random: *mut dw_random) -> f32 {
    // SAFETY: POINTERS.
    unsafe { draw(random, Random::f32) }
}
