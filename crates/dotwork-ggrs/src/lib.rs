//! Rollback multiplayer on [GGRS](https://docs.rs/ggrs). Programs use it as `dotwork::net`.
//!
//! Every peer runs the whole game, and only input travels. A peer does not wait for the others' input.
//! It predicts that they go on as before, and when word arrives that they did not, it rolls the world
//! back and replays. A [`NetSession`] does all that in place of `World::update`.
//!
//! ```
//! use dotwork::prelude::*;
//! use dotwork_ggrs::{NetOptions, NetSession, TestNetwork};
//!
//! let mut worlds = [World::new(), World::new()];
//! worlds.iter_mut().for_each(|world| Behaviours::new().install(world));
//!
//! // A real game gives each session a `Udp` socket.
//! let network = TestNetwork::new(1).with_delay(2..=4);
//! let mut host = NetSession::host("duel", network.endpoint(0), NetOptions::default())?;
//! let mut guest = NetSession::join("duel", network.endpoint(1), 0, NetOptions::default())?;
//!
//! guest.input_mut(0).press(Key::W);
//! for _ in 0..60 {
//!     host.advance(&mut worlds[0])?;
//!     guest.advance(&mut worlds[1])?;
//!     network.tick();
//! }
//! assert!(worlds[0].resource::<dotwork::behaviour::Players>().input(1).key(Key::W));
//! # Ok::<(), dotwork_ggrs::NetError>(())
//! ```
//!
//! # How it works
//!
//! A GGRS session has a fixed set of players who all start together. So a game is a series of
//! *rounds*, each with a GGRS session of its own. Whenever someone comes or goes, the host goes back to
//! the latest frame for which it has everyone's input, and announces a new round from there. Those who
//! were playing get there by replaying that input, and a newcomer downloads a save.
//!
//! | Module | Job |
//! |---|---|
//! | `session`, `options`, `notice`, `error` | What a game sees |
//! | `transport`, `test_network` | What carries datagrams |
//! | `packet` | What is in them |
//! | `roles` | The host, a guest and the sync test: who is in the game, and how a round starts |
//! | `round` | One GGRS session, and the guard that checks all that reaches it |
//! | `simulation` | The world's side: frames, snapshots and checksums |
//! | `local_input`, `packed_input` | The input of the players at this machine, and its form on the way |

#![forbid(unsafe_code)]

mod error;
mod local_input;
mod notice;
mod options;
mod packed_input;
mod packet;
mod roles;
mod round;
mod session;
mod simulation;
mod test_network;
mod transport;

pub use error::{NetError, NetErrorKind};
pub use notice::{Notice, Peer, SessionProgress};
pub use options::NetOptions;
pub use session::NetSession;
pub use test_network::{TestEndpoint, TestNetwork};
pub use transport::{Transport, Udp};
