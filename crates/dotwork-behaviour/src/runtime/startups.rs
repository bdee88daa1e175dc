//! The start-up functions of one world, and how many of them have run.

use std::any::TypeId;
use std::sync::Arc;

use dotwork_ecs::World;

/// When a start-up function runs. Unity's `RuntimeInitializeLoadType`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Startup {
    /// Before the first scene's objects exist.
    BeforeScene,
    /// After their Awake and OnEnable, and before their Start.
    #[default]
    AfterScene,
}

#[derive(Clone)]
pub(crate) struct StartupFunction {
    pub rust_type: TypeId,
    pub moment: Startup,
    pub run: Arc<dyn Fn(&mut World) + Send + Sync>,
}

#[derive(Default)]
pub(crate) struct Startups {
    functions: Vec<StartupFunction>,
    /// By [`Startup`]: how many of that moment have run.
    pub done: [u32; 2],
}

impl Startups {
    /// Adds those of `functions` that it does not have.
    pub fn add(&mut self, functions: &[StartupFunction]) {
        // Closures from one place share a type, so each type's are told apart by their count.
        let mut known: Vec<(TypeId, Startup)> =
            self.functions.iter().map(|it| (it.rust_type, it.moment)).collect();
        for function in functions {
            match known.iter().position(|&it| it == (function.rust_type, function.moment)) {
                Some(index) => _ = known.swap_remove(index),
                None => self.functions.push(function.clone()),
            }
        }
    }

    /// The next function of a moment that has not run. From now on it counts as having run.
    pub fn take_next(&mut self, moment: Startup) -> Option<StartupFunction> {
        let done = &mut self.done[moment as usize];
        let mut of_moment = self.functions.iter().filter(|function| function.moment == moment);
        of_moment.nth(*done as usize).cloned().inspect(|_| *done += 1)
    }
}
