//! What is left to do after a panic.
//!
//! Callbacks, hooks and destructors are the user's code, and any of them can panic. So a list of
//! work stays in the runtime while it is gone through, and each item leaves it as its turn comes.
//! The next phase then finishes what is left.

use dotwork_ecs::World;

use super::{Id, Runtime, liveness};
use crate::{contact, coroutine};

/// Calls `work`. If that panics, this calls `clean_up`, and has the next phase [`recover`].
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

/// Does whatever a panic kept from being done, apart from teardown, which every phase finishes.
#[cold]
pub(crate) fn recover(world: &mut World) {
    interruptible(world, |world| {
        coroutine::drop_stopped(world);
        while let Some(&entity) = Runtime::of_mut(world).unmarked.front() {
            liveness::mark(world, entity);
            Runtime::of_mut(world).unmarked.pop_front();
        }
        let runtime = Runtime::of_mut(world);
        let entities = runtime.entities();
        let ids: Vec<Id> = entities.iter().flat_map(|it| runtime.objects[it].ids()).collect();
        ids.iter().for_each(|&id| liveness::note(world, id));
        liveness::settle_all(world, ids);
        liveness::validate_all(world);
        contact::finish_delivery(world);
    });
}
