//! A guest: it joins the host, gets to the state that each round starts from, and plays or watches.

use dotwork_behaviour::InputFrame;
use dotwork_scene::{Saves, use_fixed_arrivals};
use dotwork_storage::{BlobSet, DataError, Decoder};

use super::download::Download;
use super::{CommonSessionState, PARTING_WORDS, SessionRole, TICKS_BETWEEN_BEATS, unguessable};
use crate::options::Rules;
use crate::packet::{Announcement, DownloadItem, MOST_DATAGRAMS_A_TICK, Packet};
use crate::round::Round;
use crate::simulation::{LentGame, NetSimulation, RECENT_FRAMES, SeatInputs};
use crate::{NetError, NetErrorKind, NetOptions, Peer, SessionProgress, Transport};

/// More than the recent input of the most players can take.
const MOST_RECENT_INPUT_BYTES: usize = 2 << 20;

/// How far a guest has got with the current round.
enum GuestStage {
    Downloading(Download),
    /// It has the state that the round starts from, and waits for the others.
    Ready,
    Running,
}

pub(crate) struct Guest<T: Transport> {
    game: String,
    transport: T,
    host: T::Address,
    options: NetOptions,
    /// Its own until the host has told it others.
    rules: Rules,
    nonce: u64,
    /// `None` until the host has answered.
    token: Option<u64>,
    /// The tick in which the host was last heard from.
    heard_at: u64,
    round: Option<(Round, GuestStage)>,
    /// `None` until its world has first been the host's.
    simulation: Option<NetSimulation>,
    /// Whether the host should be told how things stand without waiting for the next beat.
    has_news: bool,
    tick: u64,
}

impl<T: Transport> Guest<T> {
    /// A spectator's options have no local players.
    pub fn new(
        game: &str,
        transport: T,
        host: T::Address,
        options: NetOptions,
        rules: Rules,
    ) -> Self {
        Self {
            game: game.to_owned(),
            transport,
            host,
            options,
            rules,
            nonce: unguessable(),
            token: None,
            heard_at: 0,
            round: None,
            simulation: None,
            has_news: true,
            tick: 0,
        }
    }

    fn send(&mut self, packet: &Packet) {
        self.transport.send(&self.host, &packet.to_datagram(self.token.unwrap_or(0)));
    }

    fn receive_all(
        &mut self,
        game: &mut LentGame<'_>,
        local: &mut CommonSessionState,
    ) -> Result<(), NetError> {
        for _ in 0..MOST_DATAGRAMS_A_TICK {
            let Some((address, datagram)) = self.transport.receive() else { break };
            match Packet::from_datagram(&datagram) {
                _ if address != self.host => {}
                Ok((token, Packet::Token { nonce }))
                    if nonce == self.nonce && self.round.is_none() =>
                {
                    // A host that has been restarted gives out another token.
                    self.has_news |= self.token.replace(token) != Some(token);
                    self.heard_at = self.tick;
                }
                // Several greetings may have been under way, and each has its answer.
                Ok((_, Packet::Token { .. })) => {}
                Ok((token, packet)) if Some(token) == self.token => {
                    self.heard_at = self.tick;
                    self.receive(packet, game, local)?;
                }
                // It may be meant for an earlier guest at this address.
                Ok(_) => {}
                Err(cause) => local.notices.bad_data(Peer::HOST, cause),
            }
        }
        Ok(())
    }

    fn receive(
        &mut self,
        packet: Packet,
        game: &mut LentGame<'_>,
        local: &mut CommonSessionState,
    ) -> Result<(), NetError> {
        let latest = self.round.as_ref().map_or(0, |(round, _)| round.number());
        // What belongs to another round is early or late, and no fault.
        let current = self.round.as_mut();
        let current = |number: u64| current.filter(|_| number == latest);
        match packet {
            Packet::Refusal(reason) => {
                let message = format_args!("the host will not have this machine: {reason}");
                return Err(NetError::new(NetErrorKind::Refused, message));
            }
            Packet::Goodbye => {
                return Err(NetError::new(NetErrorKind::HostLost, "the host has left"));
            }
            Packet::Round(announcement) if announcement.round > latest => {
                self.enter_round(announcement, game, local)?;
            }
            Packet::Round(_) => {}
            Packet::Status { round, is_ready } => {
                if let Some((_, stage @ GuestStage::Ready)) = current(round).filter(|_| is_ready) {
                    *stage = GuestStage::Running;
                }
            }
            Packet::Chunk { round, item, total, index, bytes } => {
                if let Some((_, GuestStage::Downloading(download))) = current(round)
                    && download.item == item
                {
                    download.receive(total, index, bytes).map_err(from_host)?;
                }
            }
            Packet::Ggrs { round, from, message, .. } => {
                if let Some((round, stage @ (GuestStage::Ready | GuestStage::Running))) =
                    current(round)
                {
                    // Nobody plays before the host has said so, and its word may have been lost.
                    *stage = GuestStage::Running;
                    round.receive(from, message, &mut local.notices);
                }
            }
            Packet::Checksum { round, frame, checksum } => {
                if let Some((round, _)) = current(round) {
                    round.receive_checksum(Peer::HOST, frame, checksum);
                }
            }
            _ => local.notices.bad_data(Peer::HOST, "what only a guest may send"),
        }
        Ok(())
    }

    /// Looks for the cheapest way to the round's start: being there, replaying to there, or a save.
    fn enter_round(
        &mut self,
        announcement: Announcement,
        game: &mut LentGame<'_>,
        local: &mut CommonSessionState,
    ) -> Result<(), NetError> {
        announcement.check(self.options.local_players).map_err(from_host)?;
        if self.round.is_some() && announcement.rules != self.rules {
            return Err(from_host("a round with other rules than the last"));
        }
        self.rules = announcement.rules;
        use_fixed_arrivals(game.world);
        local.enter_round(game.world, &announcement);

        let mut can_replay = false;
        if let Some(simulation) = &mut self.simulation {
            let last_true_frame = simulation.settled.min(announcement.frame);
            if simulation.can_roll_back_to(last_true_frame) {
                simulation.roll_back(game.world, last_true_frame)?;
                can_replay = last_true_frame < announcement.frame;
            }
        }
        let stage = match can_replay {
            true => GuestStage::Downloading(Download::new(
                DownloadItem::RecentInput,
                MOST_RECENT_INPUT_BYTES,
            )),
            false => self.ready_or_in_need_of_save(&announcement, game)?,
        };
        (self.round, self.has_news) = (Some((Round::new(announcement)?, stage)), true);
        Ok(())
    }

    fn ready_or_in_need_of_save(
        &mut self,
        round: &Announcement,
        game: &mut LentGame<'_>,
    ) -> Result<GuestStage, NetError> {
        if game.frame() != round.frame || game.world.checksum().ok() != Some(round.checksum) {
            return Ok(GuestStage::Downloading(Download::new(
                DownloadItem::Save,
                self.options.most_save_bytes,
            )));
        }
        match &mut self.simulation {
            Some(simulation) => simulation.settled = round.frame,
            none => *none = Some(NetSimulation::new(round.rules, game.world)?),
        }
        Ok(GuestStage::Ready)
    }

    fn continue_download(&mut self, game: &mut LentGame<'_>) -> Result<(), NetError> {
        let Some((round, GuestStage::Downloading(download))) = &mut self.round else {
            return Ok(());
        };
        let item = download.item;
        let Some(bytes) = download.take_if_complete() else {
            let (round, chunks) = (round.number(), download.wanted(self.tick));
            if !chunks.is_empty() {
                self.send(&Packet::Fetch { round, item, chunks });
            }
            return Ok(());
        };
        let announcement = round.announcement.clone();
        match item {
            DownloadItem::RecentInput => self.replay_to_start(&bytes, &announcement, game)?,
            DownloadItem::Save => self.load_start(&bytes, &announcement, game)?,
        }
        let next = self.ready_or_in_need_of_save(&announcement, game)?;
        if let Some((_, stage)) = &mut self.round {
            (*stage, self.has_news) = (next, true);
        }
        Ok(())
    }

    /// Runs the frames that it lacks with the host's input for them, if that goes back far enough.
    fn replay_to_start(
        &mut self,
        recent_input: &[u8],
        round: &Announcement,
        game: &mut LentGame<'_>,
    ) -> Result<(), NetError> {
        let recent = read_recent_input(recent_input, round.rules).map_err(from_host)?;
        let missing = usize::try_from(round.frame - game.frame()).unwrap_or(usize::MAX);
        if let (Some(simulation), Some(had)) =
            (&mut self.simulation, recent.len().checked_sub(missing))
        {
            recent
                .into_iter()
                .skip(had)
                .try_for_each(|supply| simulation.run_frame(game, supply))?;
        }
        Ok(())
    }

    fn load_start(
        &mut self,
        save: &[u8],
        round: &Announcement,
        game: &mut LentGame<'_>,
    ) -> Result<(), NetError> {
        let refuse = |cause: &dyn std::fmt::Display| {
            from_host(format_args!("{cause}; check that both run the same version of the game"))
        };
        let loaded = game.world.load_save(save);
        loaded.map_err(|cause| refuse(&format_args!("a save that does not load ({cause})")))?;
        if game.frame() != round.frame || game.checksum()? != round.checksum {
            return Err(refuse(&"a save that has another checksum here"));
        }
        self.simulation.iter_mut().try_for_each(|simulation| simulation.restart(game.world))
    }

    fn check_host_is_there(&self) -> Result<(), NetError> {
        let (patience, message) = match self.token {
            Some(_) => (self.options.timeout, "the host has stopped answering"),
            None => {
                (self.options.start_timeout, "no host answers; check its address, and that it runs")
            }
        };
        match self.tick - self.heard_at > self.rules.ticks_in(patience) {
            true => Err(NetError::new(NetErrorKind::HostLost, message)),
            false => Ok(()),
        }
    }

    fn send_beat(&mut self) {
        let packet = match &self.round {
            Some((round, stage)) => Packet::Status {
                round: round.number(),
                is_ready: !matches!(stage, GuestStage::Downloading(_)),
            },
            None => Packet::Hello {
                nonce: self.nonce,
                game: self.game.clone(),
                players: self.options.local_players,
            },
        };
        self.send(&packet);
    }
}

impl<T: Transport> SessionRole for Guest<T> {
    fn advance(
        &mut self,
        game: &mut LentGame<'_>,
        local: &mut CommonSessionState,
    ) -> Result<SessionProgress, NetError> {
        self.tick += 1;
        self.simulation.iter().try_for_each(|it| it.check_untouched(game.world))?;
        self.receive_all(game, local)?;
        self.check_host_is_there()?;
        self.continue_download(game)?;
        let mut progress = SessionProgress::Starting;
        if let (Some((round, GuestStage::Running)), Some(simulation)) =
            (&mut self.round, &mut self.simulation)
        {
            progress = round.advance(game, simulation, &mut local.input, &mut local.notices)?;
            (local.frames_replayed, local.round_trip) =
                (simulation.frames_replayed, round.round_trip());
            round.take_outgoing().iter().for_each(|(_, packet)| self.send(packet));
        }
        if std::mem::take(&mut self.has_news) || self.tick.is_multiple_of(TICKS_BETWEEN_BEATS) {
            self.send_beat();
        }
        Ok(progress)
    }
}

impl<T: Transport> Drop for Guest<T> {
    fn drop(&mut self) {
        if self.token.is_some() {
            (0..PARTING_WORDS).for_each(|_| self.send(&Packet::Goodbye));
        }
    }
}

fn from_host(cause: impl std::fmt::Display) -> NetError {
    NetError::bad_data(Peer::HOST, cause)
}

fn read_recent_input(bytes: &[u8], rules: Rules) -> Result<Vec<SeatInputs>, DataError> {
    let (no_blobs, mut recent) = (BlobSet::default(), Vec::new());
    let mut input = Decoder::new(bytes, &no_blobs);
    for _ in 0..input.read_len()? {
        if recent.len() == RECENT_FRAMES || input.read_len()? != rules.players {
            return Err(DataError::new("input for too many frames, or another number of players"));
        }
        let supply: SeatInputs = input.read_all(rules.players)?;
        if !supply.iter().flatten().all(InputFrame::is_finite) {
            return Err(DataError::new("input that is not finite"));
        }
        recent.push(supply);
    }
    input.finish().map(|()| recent)
}
