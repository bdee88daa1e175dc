//! The host: it admits guests, announces rounds, and passes on what guests send each other.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use dotwork_scene::{Assets, SavedAssets, use_fixed_arrivals};
use dotwork_storage::Encoded;

use super::download::{MOST_CHUNKS_A_TICK, chunk_of};
use super::{CommonSessionState, HostOrder, PARTING_WORDS, SessionRole, TICKS_BETWEEN_BEATS};
use crate::notice::PendingNotices;
use crate::options::Rules;
use crate::packet::{Announcement, DownloadItem, MOST_DATAGRAMS_A_TICK, Packet, RoundMember};
use crate::round::Round;
use crate::simulation::{LentGame, NetSimulation};
use crate::{NetError, NetErrorKind, NetOptions, Notice, Peer, SessionProgress, Transport};

/// What the host knows of a guest.
struct AdmittedGuest<Address> {
    address: Address,
    token: u64,
    players: Vec<usize>,
    /// The tick in which it was last heard from.
    heard_at: u64,
    /// Whether it has the state that the current round starts from.
    is_ready: bool,
    /// The chunks that it has asked for in this tick.
    wanted: Vec<(DownloadItem, u32)>,
}

/// The game, from its first round on.
struct StartedGame {
    simulation: NetSimulation,
    round: Round,
    /// `None` once all guests are ready.
    starting: Option<StartingRound>,
}

/// A round that waits for guests. The world stands still, so what they want is made when first asked for.
struct StartingRound {
    since: u64,
    recent_input: Option<Vec<u8>>,
    save: Option<Vec<u8>>,
}

pub(crate) struct Host<T: Transport> {
    game: String,
    transport: T,
    options: NetOptions,
    rules: Rules,
    /// What makes guests' tokens.
    secret: RandomState,
    guests: BTreeMap<Peer, AdmittedGuest<T::Address>>,
    latest_peer: Peer,
    is_open: bool,
    needs_round: bool,
    started: Option<StartedGame>,
    tick: u64,
}

impl<T: Transport> Host<T> {
    pub fn new(game: &str, transport: T, options: NetOptions, rules: Rules) -> Self {
        Self {
            game: game.to_owned(),
            transport,
            options,
            rules,
            secret: RandomState::new(),
            guests: BTreeMap::new(),
            latest_peer: Peer::HOST,
            is_open: true,
            needs_round: true,
            started: None,
            tick: 0,
        }
    }

    fn send(&mut self, to: Peer, packet: &Packet) {
        if let Some(guest) = self.guests.get(&to) {
            self.transport.send(&guest.address, &packet.to_datagram(guest.token));
        }
    }

    fn remove(&mut self, peer: Peer, reason: &str) {
        (0..PARTING_WORDS).for_each(|_| self.send(peer, &Packet::Refusal(reason.to_owned())));
        self.needs_round |= self.guests.remove(&peer).is_some();
    }

    fn guest_at(&self, address: &T::Address) -> Option<(Peer, u64)> {
        let found = self.guests.iter().find(|(_, guest)| guest.address == *address);
        found.map(|(&peer, guest)| (peer, guest.token))
    }

    fn receive_all(&mut self, notices: &mut PendingNotices) {
        for _ in 0..MOST_DATAGRAMS_A_TICK {
            let Some((address, datagram)) = self.transport.receive() else { break };
            match (Packet::from_datagram(&datagram), self.guest_at(&address)) {
                (Ok((token, packet)), Some((peer, expected))) if token == expected => {
                    self.receive_from_guest(peer, packet, notices);
                }
                (Ok((token, Packet::Hello { nonce, game, players })), _) => {
                    self.answer_hello(address, token, nonce, &game, players);
                }
                // It may be a straggler from someone who has left.
                (Ok(_), _) => {}
                (Err(cause), _) => notices.bad_data(format_args!("{address:?}"), cause),
            }
        }
    }

    fn answer_hello(
        &mut self,
        address: T::Address,
        given: u64,
        nonce: u64,
        game: &str,
        players: usize,
    ) {
        // Nothing is kept or sent in bulk until the sender has shown that it is at its address.
        let token = self.secret.hash_one((&address, nonce));
        if given != token {
            return self.transport.send(&address, &Packet::Token { nonce }.to_datagram(token));
        }
        // A program that has been restarted takes the place of its former self.
        if let Some((former, _)) = self.guest_at(&address) {
            self.remove(former, "another guest has come from its address");
        }
        match self.seats_for(game, players) {
            Ok(players) => {
                let (heard_at, wanted) = (self.tick, Vec::new());
                let guest =
                    AdmittedGuest { address, token, players, heard_at, is_ready: false, wanted };
                self.latest_peer.0 += 1;
                self.guests.insert(self.latest_peer, guest);
                self.needs_round = true;
            }
            Err(reason) => {
                self.transport.send(&address, &Packet::Refusal(reason).to_datagram(token))
            }
        }
    }

    fn free_seats(&self) -> Vec<usize> {
        let is_taken =
            |seat: &usize| self.guests.values().any(|guest| guest.players.contains(seat));
        (self.options.local_players..self.rules.players).filter(|seat| !is_taken(seat)).collect()
    }

    /// The numbers for a newcomer's players, or why it cannot come in.
    fn seats_for(&self, game: &str, players: usize) -> Result<Vec<usize>, String> {
        let spectators = self.guests.values().filter(|guest| guest.players.is_empty()).count();
        if game != self.game {
            Err(format!("it plays another game, `{}`", self.game))
        } else if !self.is_open || self.latest_peer.0 == u32::MAX {
            Err("it admits nobody now".to_owned())
        } else if players == 0 && spectators >= self.options.spectators {
            Err("it has no room for another spectator".to_owned())
        } else {
            let seats = self.free_seats().get(..players).map(<[usize]>::to_vec);
            seats.ok_or_else(|| "it has no room for more players".to_owned())
        }
    }

    fn receive_from_guest(&mut self, from: Peer, packet: Packet, notices: &mut PendingNotices) {
        let Some(guest) = self.guests.get_mut(&from) else { return };
        guest.heard_at = self.tick;
        let current = self.started.as_mut().map(|started| &mut started.round);
        // What belongs to an earlier round is late, and no fault.
        let current = |number: u64| current.filter(|round| round.number() == number);
        match packet {
            Packet::Hello { .. } => {}
            Packet::Goodbye => self.remove(from, "it has left"),
            Packet::Status { round, is_ready } => {
                guest.is_ready |= is_ready && current(round).is_some()
            }
            Packet::Fetch { round, item, chunks } => {
                // Two requests can arrive in one tick.
                let room =
                    current(round).map_or(0, |_| 2 * MOST_CHUNKS_A_TICK - guest.wanted.len());
                guest.wanted.extend(chunks.into_iter().take(room).map(|index| (item, index)));
            }
            Packet::Checksum { round, frame, checksum } => {
                current(round)
                    .into_iter()
                    .for_each(|it| it.receive_checksum(from, frame, checksum));
            }
            Packet::Ggrs { round, to, message, .. } => match current(round) {
                Some(round) if to == Peer::HOST => round.receive(from, message, notices),
                // The sender is who the token says, whatever the packet claims.
                Some(_) => self.send(to, &Packet::Ggrs { round, from, to, message }),
                None => {}
            },
            _ => notices.bad_data(from, "what only a host may send"),
        }
    }

    /// Removes the guests who are silent, or hold the others up for too long.
    fn remove_laggards(&mut self) {
        let timeout = self.rules.ticks_in(self.options.timeout);
        let silent = self.guests.iter().filter(|(_, guest)| self.tick - guest.heard_at > timeout);
        let mut laggards: Vec<(Peer, &str)> = silent
            .map(|(&peer, _)| (peer, "it has heard nothing from here for too long"))
            .collect();
        match &mut self.started {
            Some(StartedGame { starting: Some(starting), .. }) if !self.needs_round => {
                let is_over =
                    self.tick - starting.since > self.rules.ticks_in(self.options.start_timeout);
                let unready = self.guests.iter().filter(|(_, guest)| is_over && !guest.is_ready);
                laggards.extend(unready.map(|(&peer, _)| (peer, "the download took too long")));
            }
            Some(StartedGame { round, .. }) => {
                let slowest = round.slowest_peer().filter(|_| round.stalled_for > timeout);
                let behind = slowest.into_iter().chain(round.stragglers.drain(..));
                laggards.extend(behind.map(|peer| (peer, "this machine fell too far behind")));
            }
            None => {}
        }
        laggards.into_iter().for_each(|(peer, reason)| self.remove(peer, reason));
    }

    /// Goes back to the latest frame that has everyone's input, and announces a round from there.
    fn start_round(
        &mut self,
        game: &mut LentGame<'_>,
        local: &mut CommonSessionState,
    ) -> Result<(), NetError> {
        let (simulation, number) = match self.started.take() {
            Some(StartedGame { mut simulation, round, .. }) => {
                simulation.roll_back(game.world, simulation.settled)?;
                (simulation, round.number() + 1)
            }
            None => {
                use_fixed_arrivals(game.world);
                (NetSimulation::new(self.rules, game.world)?, 1)
            }
        };
        let host =
            RoundMember { peer: Peer::HOST, players: (0..self.options.local_players).collect() };
        let guests =
            self.guests.iter().map(|(&peer, it)| RoundMember { peer, players: it.players.clone() });
        let announcement = Announcement {
            round: number,
            frame: game.frame(),
            checksum: game.checksum()?,
            rules: self.rules,
            roster: [host].into_iter().chain(guests).collect(),
            you: Peer::HOST,
        };
        local.enter_round(game.world, &announcement);
        self.guests
            .values_mut()
            .for_each(|guest| (guest.is_ready, guest.wanted) = (false, Vec::new()));
        let starting = Some(StartingRound { since: self.tick, recent_input: None, save: None });
        self.started = Some(StartedGame { simulation, round: Round::new(announcement)?, starting });
        self.needs_round = false;
        Ok(())
    }

    fn serve_downloads(&mut self, game: &LentGame<'_>, notices: &mut PendingNotices) {
        let requests = self.guests.iter_mut().flat_map(|(&peer, guest)| {
            guest.wanted.drain(..).map(move |(item, index)| (peer, item, index))
        });
        for (peer, item, index) in Vec::from_iter(requests) {
            let Some(StartedGame { simulation, round, starting: Some(starting) }) =
                &mut self.started
            else {
                return;
            };
            let content = match (item, &mut starting.save) {
                _ if !self.guests.contains_key(&peer) => continue,
                (DownloadItem::RecentInput, _) => (starting.recent_input)
                    .get_or_insert_with(|| Encoded::of(&simulation.recent_input()).bytes),
                (DownloadItem::Save, Some(save)) => save,
                (DownloadItem::Save, none) => match game.world.save_with(SavedAssets::Frozen) {
                    Ok(save) => none.insert(save),
                    Err(cause) => {
                        let message = format!("the world cannot be saved for {peer}: {cause}");
                        notices.push(Notice::Dropped(NetError::new(NetErrorKind::World, message)));
                        self.remove(peer, "it cannot save its world");
                        continue;
                    }
                },
            };
            if let Some(chunk) = chunk_of(content, round.number(), item, index) {
                self.send(peer, &chunk);
            }
        }
    }

    /// Tells each guest how things stand.
    fn send_beats(&mut self) {
        for guest in self.guests.iter() {
            let (&you, AdmittedGuest { address, token, is_ready, .. }) = guest;
            let packet = match &self.started {
                Some(StartedGame { round, .. }) if !is_ready => {
                    Packet::Round(Announcement { you, ..round.announcement.clone() })
                }
                Some(StartedGame { round, starting, .. }) => {
                    Packet::Status { round: round.number(), is_ready: starting.is_none() }
                }
                None => Packet::Status { round: 0, is_ready: false },
            };
            self.transport.send(address, &packet.to_datagram(*token));
        }
    }
}

impl<T: Transport> SessionRole for Host<T> {
    fn advance(
        &mut self,
        game: &mut LentGame<'_>,
        local: &mut CommonSessionState,
    ) -> Result<SessionProgress, NetError> {
        self.tick += 1;
        self.started.iter().try_for_each(|it| it.simulation.check_untouched(game.world))?;
        self.receive_all(&mut local.notices);
        self.serve_downloads(game, &mut local.notices);
        self.remove_laggards();

        let present = self.rules.players - self.free_seats().len();
        let can_start = present >= self.options.players_to_start.min(self.rules.players);
        let mut has_news = self.needs_round && (can_start || self.started.is_some());
        if has_news {
            self.start_round(game, local)?;
        }
        let mut progress = SessionProgress::Starting;
        if let Some(StartedGame { simulation, round, starting }) = &mut self.started {
            has_news |= starting.take_if(|_| self.guests.values().all(|it| it.is_ready)).is_some();
            if starting.is_none() {
                progress = round.advance(game, simulation, &mut local.input, &mut local.notices)?;
                (local.frames_replayed, local.round_trip) =
                    (simulation.frames_replayed, round.round_trip());
                round.take_outgoing().iter().for_each(|(to, packet)| self.send(*to, packet));
            }
        }
        if has_news || self.tick.is_multiple_of(TICKS_BETWEEN_BEATS) {
            self.send_beats();
        }
        Ok(progress)
    }

    fn obey(&mut self, order: HostOrder) -> bool {
        match order {
            HostOrder::Resync => self.needs_round = true,
            HostOrder::Remove(peer) => self.remove(peer, "it has removed this machine"),
            HostOrder::SetOpen(is_open) => self.is_open = is_open,
        }
        true
    }
}

impl<T: Transport> Drop for Host<T> {
    fn drop(&mut self) {
        for AdmittedGuest { address, token, .. } in self.guests.values() {
            let goodbye = Packet::Goodbye.to_datagram(*token);
            (0..PARTING_WORDS).for_each(|_| self.transport.send(address, &goodbye));
        }
    }
}
