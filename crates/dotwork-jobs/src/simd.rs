//! The choice between baseline and AVX2 code, made at run time. Unity's counterpart is Burst.
//!
//! A program that is built for every x86-64 processor cannot use AVX2. So an inner loop is compiled
//! twice, with and without it, and a [`Simd`] value selects one. Neither path enables fused
//! multiply-add, so both give the same bits.

#![allow(unsafe_code)]

/// Which compiled form of an inner loop runs. It is a system parameter, which gives the world's
/// choice. Queries use it on their own, so a system needs it only for loops over other data.
///
/// A value that selects AVX2 can only come from [`Simd::detect`], so it proves that the processor
/// has those instructions.
///
/// ```
/// use dotwork_jobs::Simd;
///
/// fn fade(simd: Simd, brightness: &mut [f32]) {
///     simd.run(|| brightness.iter_mut().for_each(|value| *value *= 0.9));
/// }
///
/// let (mut fastest, mut baseline) = ([0.7; 100], [0.7; 100]);
/// fade(Simd::detect(), &mut fastest);
/// fade(Simd::BASELINE, &mut baseline);
/// assert_eq!(fastest, baseline);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd {
    avx2: bool,
}

impl Simd {
    /// The instructions that the program was compiled for, and no others.
    pub const BASELINE: Self = Self { avx2: false };

    /// The fastest path that this processor supports.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        let avx2 = is_x86_feature_detected!("avx2");
        #[cfg(not(target_arch = "x86_64"))]
        let avx2 = false;
        Self { avx2 }
    }

    /// Whether this selects the AVX2 path.
    #[inline]
    pub fn is_avx2(self) -> bool {
        self.avx2
    }

    /// Calls `work`. Whatever the compiler inlines into it uses the selected instructions, so mark
    /// a long closure `#[inline(always)]`.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            #[target_feature(enable = "avx2")]
            fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `avx2` is only set by `detect`, after asking the processor.
            return unsafe { with_avx2(work) };
        }
        work()
    }
}
