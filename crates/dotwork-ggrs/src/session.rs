//! The session that a game holds.

use std::fmt;
use std::time::Duration;

use dotwork_behaviour::Input;
use dotwork_ecs::{BoxError, World};

use crate::options::{MOST_PLAYERS, check};
use crate::roles::{CommonSessionState, Guest, Host, HostOrder, SessionRole, SyncTester};
use crate::simulation::LentGame;
use crate::{NetError, NetErrorKind, NetOptions, Notice, Peer, SessionProgress, Transport};

/// One machine's part in a multiplayer game. The [crate](crate) has an example.
///
/// Feed it the local players' input, and call [`advance`](Self::advance) where a game for one would
/// update its world. The game reads everyone's input from [`Players`](dotwork_behaviour::Players), so
/// its world needs the behaviour layer. A session starts no thread, and stays on the one that made it.
/// Dropping it tells the other machines that this one has left.
pub struct NetSession {
    /// Once the session has ended, why.
    role: Result<Box<dyn SessionRole>, NetError>,
    local: CommonSessionState,
    has_started: bool,
}

impl NetSession {
    fn new(role: impl SessionRole + 'static, local_players: usize, options: &NetOptions) -> Self {
        let local = CommonSessionState::new(local_players, options.frame_rate);
        Self { role: Ok(Box::new(role)), local, has_started: false }
    }

    /// A session that others join. Its world is the one that they all get, and its players are the first.
    ///
    /// `game` names the game, and a guest who gives another name is refused. Put its version in it.
    pub fn host(
        game: &str,
        transport: impl Transport + 'static,
        options: NetOptions,
    ) -> Result<Self, NetError> {
        let rules = options.checked_rules(options.players)?;
        let host = Host::new(game, transport, options.clone(), rules);
        Ok(Self::new(host, options.local_players, &options))
    }

    /// A session that plays in the game of the host at `host`, whether or not that has begun. Unless
    /// its world is already the same as the host's, it is replaced with a save of that.
    pub fn join<T: Transport + 'static>(
        game: &str,
        transport: T,
        host: T::Address,
        options: NetOptions,
    ) -> Result<Self, NetError> {
        let rules = options.checked_rules(MOST_PLAYERS - 1)?;
        let guest = Guest::new(game, transport, host, options.clone(), rules);
        Ok(Self::new(guest, options.local_players, &options))
    }

    /// As [`join`](Self::join), but it only watches. It runs a frame once all input for it is known,
    /// so it predicts nothing, and the players do not wait for it.
    pub fn spectate<T: Transport + 'static>(
        game: &str,
        transport: T,
        host: T::Address,
        options: NetOptions,
    ) -> Result<Self, NetError> {
        let rules = NetOptions { local_players: 1, ..options.clone() }.checked_rules(1)?;
        let options = NetOptions { local_players: 0, ..options };
        Ok(Self::new(Guest::new(game, transport, host, options.clone(), rules), 0, &options))
    }

    /// A session with no network, in which all `players` are local. After each frame it rolls back
    /// `frames` frames, from 1 to 256, and replays them. If that gives another checksum,
    /// [`advance`](Self::advance) gives an error that names the system and the field.
    pub fn sync_test(frames: usize, options: NetOptions) -> Result<Self, NetError> {
        let rules = options.checked_rules(options.players)?;
        check("frames", frames, 1..=256).map_err(|it| NetError::new(NetErrorKind::Options, it))?;
        Ok(Self::new(SyncTester::new(frames, rules), options.players, &options))
    }

    /// What a player at this machine does. Feed this, and not the world's `Input`. `local_player`
    /// counts only this machine's players, so it is 0 unless several share it.
    ///
    /// # Panics
    ///
    /// If this machine has no such player.
    #[track_caller]
    pub fn input_mut(&mut self, local_player: usize) -> &mut Input {
        let count = self.local.input.devices.len();
        match self.local.input.devices.get_mut(local_player) {
            Some(input) => input,
            None => panic!("there is no local player {local_player}; this machine has {count}"),
        }
    }

    /// Exchanges input, rolls `world` back if a prediction has proved wrong, and runs its next frame if
    /// it may. It never waits. Call it once in each [`frame_time`](Self::frame_time), always with the
    /// same world, and change nothing of that world's simulation in between.
    ///
    /// ```
    /// use dotwork::prelude::*;
    /// use dotwork_ggrs::{NetOptions, NetSession, SessionProgress, TestNetwork};
    ///
    /// let mut world = World::new();
    /// let mut host = NetSession::host("duel", TestNetwork::new(1).endpoint(0), NetOptions::default())?;
    /// // The second player has not come yet.
    /// assert_eq!(host.advance(&mut world)?, SessionProgress::Starting);
    /// # Ok::<(), dotwork_ggrs::NetError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless the error [is recoverable](NetError::is_recoverable), the session has ended. The world
    /// can go on without it. A bad datagram is only a [`Notice`], since anyone can send one.
    pub fn advance(&mut self, world: &mut World) -> Result<SessionProgress, NetError> {
        self.advance_with(world, |_| Ok(()))
    }

    /// As [`advance`](Self::advance), calling `after_frame` after each frame that runs, replays
    /// included. That is how a session is recorded. An error from it counts as one from a system.
    pub fn advance_with(
        &mut self,
        world: &mut World,
        mut after_frame: impl FnMut(&World) -> Result<(), BoxError>,
    ) -> Result<SessionProgress, NetError> {
        // A panic in a system leaves the world short of what the other peers have been told.
        let interrupted = NetError::new(NetErrorKind::World, "a panic has ended the session");
        let role = std::mem::replace(&mut self.role, Err(interrupted));
        let mut game = LentGame { world, after_frame: &mut after_frame, problem: None };
        let outcome =
            role.and_then(|mut role| Ok((role.advance(&mut game, &mut self.local)?, role)));
        let (progress, role) = outcome.inspect_err(|error| self.role = Err(error.clone()))?;
        self.role = Ok(role);
        // What a player presses while waiting to be let in is not meant for the first frame.
        self.has_started |= progress != SessionProgress::Starting;
        match self.has_started {
            true => self.local.input.set_aside_if_crowded(),
            false => self.local.input.discard_fed(),
        }
        game.problem.map_or(Ok(progress), Err)
    }

    /// Removes and returns the news of other machines, oldest first.
    ///
    /// ```
    /// # use dotwork_ggrs::{NetOptions, NetSession, Notice, TestNetwork};
    /// # let mut session = NetSession::host("duel", TestNetwork::new(1).endpoint(0), NetOptions::default())?;
    /// for notice in session.take_notices() {
    ///     match notice {
    ///         Notice::Joined { players, .. } => println!("welcome, {players:?}"),
    ///         Notice::Desync { .. } => _ = session.resync(),
    ///         _ => {}
    ///     }
    /// }
    /// # Ok::<(), dotwork_ggrs::NetError>(())
    /// ```
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.local.notices.take()
    }

    /// The numbers that this machine's players have in the game. It is empty until the game starts.
    /// Presentation finds them in [`LocalPlayers`](dotwork_behaviour::LocalPlayers).
    pub fn local_players(&self) -> &[usize] {
        &self.local.players
    }

    /// How long a frame lasts. A guest learns the host's figure when the game starts.
    pub fn frame_time(&self) -> Duration {
        Duration::from_secs(1) / self.local.frame_rate as u32
    }

    /// How many frames have been replayed so far.
    pub fn frames_replayed(&self) -> u64 {
        self.local.frames_replayed
    }

    /// The longest round trip to another player, a second or more after anyone came or went.
    pub fn round_trip(&self) -> Option<Duration> {
        self.local.round_trip
    }

    /// Has each guest whose world differs from the host's download that. Gives whether this is the
    /// host; a guest does nothing.
    pub fn resync(&mut self) -> bool {
        self.order(HostOrder::Resync)
    }

    /// Removes a guest. Gives whether this is the host; a guest does nothing.
    pub fn remove(&mut self, peer: Peer) -> bool {
        self.order(HostOrder::Remove(peer))
    }

    /// Chooses whether newcomers are let in while there is room, as they are at first. Gives whether
    /// this is the host; a guest does nothing.
    pub fn set_open(&mut self, is_open: bool) -> bool {
        self.order(HostOrder::SetOpen(is_open))
    }

    fn order(&mut self, order: HostOrder) -> bool {
        self.role.as_mut().is_ok_and(|role| role.obey(order))
    }
}

impl fmt::Debug for NetSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("NetSession");
        out.field("local_players", &self.local.players).field("ended", &self.role.as_ref().err());
        out.finish_non_exhaustive()
    }
}
