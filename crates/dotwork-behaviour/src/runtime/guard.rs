//! Notices that the user's code has panicked.
//!
//! Callbacks, hooks and destructors are the user's code, and any of them can panic. So a list of
//! work stays in the runtime while it is gone through, and each item leaves it as its turn comes.
//! The next phase then finishes what is left.

use std::thread;

use dotwork_ecs::World;

use super::state::Runtime;

/// Calls `work`. If that panics, this calls `clean_up`, and has the next phase recover.
pub(crate) fn guarded<R>(
    world: &mut World,
    work: impl FnOnce(&mut World) -> R,
    clean_up: impl FnOnce(&mut World),
) -> R {
    struct Guard<'w, F: FnOnce(&mut World)>(&'w mut World, Option<F>);

    impl<F: FnOnce(&mut World)> Drop for Guard<'_, F> {
        fn drop(&mut self) {
            if let Some(clean_up) = self.1.take() {
                Runtime::of_mut(self.0).was_interrupted = true;
                clean_up(self.0);
            }
        }
    }

    let mut guard = Guard(world, Some(clean_up));
    let result = work(guard.0);
    guard.1 = None;
    result
}

/// As [`guarded`], with nothing to clean up.
pub(crate) fn interruptible<R>(world: &mut World, work: impl FnOnce(&mut World) -> R) -> R {
    guarded(world, work, |_| {})
}

/// Counts as a call on the stack for as long as it lives.
pub(crate) struct CallGuard<'w>(pub &'w mut World);

impl<'w> CallGuard<'w> {
    pub fn new(world: &'w mut World) -> Self {
        Runtime::of_mut(world).calls += 1;
        Self(world)
    }
}

impl Drop for CallGuard<'_> {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.try_resource_mut::<Runtime>() {
            runtime.calls = runtime.calls.saturating_sub(1);
            runtime.was_interrupted |= thread::panicking();
        }
    }
}
