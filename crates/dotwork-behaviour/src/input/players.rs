//! The input of several players.

use dotwork_ecs::Data;

use super::{Input, InputFrame};

/// Each player's [`Input`]. It is a resource: systems and jobs read it with `Res<Players>`, and
/// behaviours with [`Context::players`](crate::Context::players).
///
/// A session [supplies](Self::supply) every player's input before each frame. The world's own `Input`
/// is then all of theirs together, so that any player can press "pause". In a frame for which nothing
/// is supplied, there is one player, whose input is what the host has fed to the world's `Input`. So
/// the same game runs alone and over a network.
///
/// ```
/// use dotwork_behaviour::{Behaviours, InputFrame, Key, Players};
/// use dotwork_ecs::World;
///
/// let mut world = World::new();
/// Behaviours::new().install(&mut world);
///
/// let frames = [Some(InputFrame::holding([Key::A])), None, Some(InputFrame::holding([Key::D]))];
/// world.resource_mut::<Players>().supply(frames);
/// world.update(0.02)?;
///
/// let players = world.resource::<Players>();
/// assert_eq!(players.input(0).axis("Horizontal"), -1.0);
/// assert!(players.input(2).key_down(Key::D));
/// assert!(!players.is_connected(1));
/// # Ok::<(), dotwork_ecs::UpdateError>(())
/// ```
#[derive(Data, Clone, Debug, Default, PartialEq)]
pub struct Players {
    seats: Vec<Seat>,
    /// Whether the latest frame's input was supplied, and not the host's own.
    was_supplied: bool,
    #[data(skip)]
    for_next_frame: Option<Vec<Option<InputFrame>>>,
    /// What is read for a player who has no seat.
    #[data(skip)]
    idle: Input,
}

#[derive(Data, Clone, Debug, Default, PartialEq)]
struct Seat {
    is_taken: bool,
    input: Input,
}

impl Players {
    /// The input of a player, counted from 0. One who is not connected does nothing, except to release
    /// their keys in the frame in which they go.
    #[inline]
    pub fn input(&self, player: usize) -> &Input {
        self.seats.get(player).map_or(&self.idle, |seat| &seat.input)
    }

    /// Whether a player takes part in this frame.
    #[inline]
    pub fn is_connected(&self, player: usize) -> bool {
        self.seats.get(player).is_some_and(|seat| seat.is_taken)
    }

    /// The number and input of each player who is connected, in order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Input)> {
        let seats = self.seats.iter().enumerate();
        seats.filter(|(_, seat)| seat.is_taken).map(|(player, seat)| (player, &seat.input))
    }

    /// Gives the next frame its input: a frame for each player in order, or `None` for one who is not
    /// connected. A key that is held now and was not before comes down, whether or not the frame says so.
    pub fn supply(&mut self, frames: impl IntoIterator<Item = Option<InputFrame>>) {
        self.for_next_frame = Some(frames.into_iter().collect());
    }

    /// What the latest frame was [supplied](Self::supply) with, in a form that gives the same frame
    /// again. `None` if it had the host's own input.
    pub fn supplied(&self) -> Option<Vec<Option<InputFrame>>> {
        let frame_of = |seat: &Seat| seat.is_taken.then(|| seat.input.current.clone());
        self.was_supplied.then(|| self.seats.iter().map(frame_of).collect())
    }

    /// Feeds each seat for the frame that is starting. `fed` is what the host has fed the world's
    /// `Input`, and it is replaced if the players were supplied.
    pub(super) fn feed_seats(&mut self, fed: &mut InputFrame) {
        let supplied = self.for_next_frame.take();
        self.was_supplied = supplied.is_some();
        let frames = supplied.as_deref().unwrap_or_default();
        // Seats are never removed, so that a player who goes is seen to release their keys.
        self.seats.resize_with(self.seats.len().max(frames.len()).max(1), Seat::default);
        let mut together = InputFrame::default();
        for (player, seat) in self.seats.iter_mut().enumerate() {
            let frame = match self.was_supplied {
                true => frames.get(player).and_then(Option::as_ref),
                false => (player == 0).then_some(&*fed),
            };
            seat.is_taken = frame.is_some();
            let Input { current, next, .. } = &mut seat.input;
            if frame != Some(&*next) {
                *next = frame.cloned().unwrap_or_default();
            }
            next.follow(current);
            if self.was_supplied {
                together.merge(next);
            }
        }
        if self.was_supplied {
            *fed = together;
        }
    }

    pub(super) fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Input> {
        self.seats.iter_mut().map(|seat| &mut seat.input)
    }
}

/// The players who sit at this machine. It is a resource, which a session keeps up to date.
///
/// It differs between peers and is not saved, so only presentation may depend on it: to choose whom
/// the camera follows, say. Without a session it is player 0.
///
/// ```
/// use dotwork_behaviour::LocalPlayers;
///
/// assert!(LocalPlayers::default().contains(0));
/// assert_eq!(LocalPlayers::new([2, 3]).as_slice(), [2, 3]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalPlayers(Vec<usize>);

impl LocalPlayers {
    /// These players.
    pub fn new(players: impl IntoIterator<Item = usize>) -> Self {
        Self(players.into_iter().collect())
    }

    /// Whether `player` is one of them.
    pub fn contains(&self, player: usize) -> bool {
        self.0.contains(&player)
    }

    /// Their numbers. A spectator has none.
    pub fn as_slice(&self) -> &[usize] {
        &self.0
    }
}

impl Default for LocalPlayers {
    fn default() -> Self {
        Self::new([0])
    }
}
