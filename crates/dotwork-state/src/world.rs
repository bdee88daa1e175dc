//! The world's methods for states.

use dotwork_ecs::World;

use crate::{CurrentState, StateValue, enter_group, name_of, transition};

mod sealed {
    pub trait Sealed {}
}

impl sealed::Sealed for World {}

/// Gives a [`World`] states, one for each type. See the [crate's example](crate).
pub trait States: sealed::Sealed {
    /// Adds the state `S`, which enters `first` at the start of the next frame.
    ///
    /// Saves know it by its type's name. If one that has it was loaded earlier, it gets that value
    /// instead and enters nothing. Loading a save that lacks it leaves it as it is.
    ///
    /// # Panics
    ///
    /// If the world has this state already, or another whose type has the same name.
    fn add_state<S: StateValue>(&mut self, first: S) -> &mut Self;

    /// The current value of `S`. Panics if that has not been added.
    fn state<S: StateValue>(&self) -> &S;

    /// See [`CurrentState::set`]. Panics if `S` has not been added.
    fn set_state<S: StateValue>(&mut self, next: S);
}

impl States for World {
    #[track_caller]
    fn add_state<S: StateValue>(&mut self, first: S) -> &mut Self {
        let name = name_of::<S>("State");
        assert!(
            !self.has_system(enter_group::<S>()),
            "the world already has `{name}`; use `set_state`, or rename one of the two types"
        );
        self.insert_resource(CurrentState::new(first));
        transition::add_systems::<S>(self);
        self.persist::<CurrentState<S>>(
            &name,
            |world| Ok(world.try_resource().cloned()),
            |world, saved| _ = saved.map(|saved| world.insert_resource(saved)),
        );
        self
    }

    #[track_caller]
    fn state<S: StateValue>(&self) -> &S {
        match self.try_resource::<CurrentState<S>>() {
            Some(state) => state.current(),
            None => missing::<S>(),
        }
    }

    #[track_caller]
    fn set_state<S: StateValue>(&mut self, next: S) {
        match self.try_resource_mut::<CurrentState<S>>() {
            Some(state) => state.set(next),
            None => missing::<S>(),
        }
    }
}

#[track_caller]
fn missing<S>() -> ! {
    panic!("the world has no `{}`; call `add_state` first", name_of::<S>("State"))
}
