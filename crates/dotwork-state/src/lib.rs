//! Game states, such as a menu, a level or a pause. Programs use it as `dotwork::state`.
//!
//! | To | Use |
//! |---|---|
//! | Add a state to a world, read it or change it | [`States`] |
//! | Read or change it in a system | `Res` or `ResMut` of [`CurrentState`] |
//! | Run a system in a state, on entering it or on leaving it | [`StateSystem`] |
//! | Destroy an entity when its state is left | [`EndsWith`] |
//!
//! ```
//! use dotwork::prelude::*;
//! use dotwork::state::{EndsWith, StateSystem, States};
//!
//! #[derive(Data, Clone, Copy, Debug, PartialEq)]
//! enum Screen {
//!     Menu,
//!     Level,
//! }
//!
//! fn show_menu(mut commands: Commands) {
//!     commands.spawn(EndsWith(Screen::Menu));
//! }
//!
//! let mut world = World::new();
//! world.add_state(Screen::Menu).add_system(show_menu.on_enter(Screen::Menu));
//! world.update(0.01)?;
//! assert_eq!(world.entity_count(), 1);
//!
//! world.set_state(Screen::Level);
//! world.update(0.01)?;
//! assert_eq!((*world.state::<Screen>(), world.entity_count()), (Screen::Level, 0));
//! # Ok::<(), dotwork::ecs::UpdateError>(())
//! ```
//!
//! # The order of a transition
//!
//! A change takes effect at the start of the next frame, among the first members of the
//! initialization group. The types of state take turns in the order added, and for each:
//!
//! 1. The systems for leaving run, and their commands are played. The old value is still current.
//! 2. The entities that end with the old value are destroyed.
//! 3. The new value becomes current.
//! 4. The systems for entering run, and their commands are played.
//!
//! Saves and snapshots hold each state and any change that is waiting. Restoring one runs none of
//! these steps.
//!
//! The crate is built from run conditions, groups and `World::persist`. The core knows nothing of it.

#![forbid(unsafe_code)]

mod ends_with;
mod state;
mod systems;
mod transition;
mod world;

pub use ends_with::EndsWith;
pub use state::{CurrentState, StateValue};
pub use systems::{StateSystem, enter_group, in_state, leave_group};
pub use world::States;

/// The stable name of one of this crate's parts for the state `S`, as in `dotwork:CurrentState<Screen>`.
/// Like a component's, it leaves out module paths, so that moving a type does not break saves.
fn name_of<S>(part: &str) -> String {
    let is_in_path = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | ':');
    let paths = std::any::type_name::<S>().split_inclusive(|letter| !is_in_path(letter));
    let short: String = paths.filter_map(|path| path.rsplit("::").next()).collect();
    format!("dotwork:{part}<{short}>")
}
