//! A GGRS session of either kind, with a mailbox in place of a socket.

use std::cell::RefCell;
use std::mem;
use std::rc::Rc;
use std::time::Duration;

use ggrs::{
    GgrsError, GgrsEvent, GgrsRequest, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder,
    SessionState, SpectatorSession,
};

use super::message::GgrsMessage;
use crate::Peer;
use crate::packed_input::{PackedInput, PredictContinued};
use crate::packet::Announcement;

pub(super) struct GgrsConfig;

impl ggrs::Config for GgrsConfig {
    type Input = PackedInput;
    type InputPredictor = PredictContinued;
    /// The snapshots outlive a round, so the simulation keeps them.
    type State = ();
    type Address = Peer;
}

#[derive(Default)]
struct MessageQueues {
    incoming: Vec<(Peer, GgrsMessage)>,
    outgoing: Vec<(Peer, GgrsMessage)>,
}

#[derive(Clone, Default)]
struct Mailbox(Rc<RefCell<MessageQueues>>);

impl NonBlockingSocket<Peer> for Mailbox {
    fn send_to(&mut self, message: &ggrs::Message, &peer: &Peer) {
        let mut trays = self.0.borrow_mut();
        // The peers of a round have met already and watch each other's pulse, so GGRS's handshake is
        // answered here, at once.
        match GgrsMessage::from_ggrs(message) {
            GgrsMessage::SyncRequest(it) => trays.incoming.push((peer, GgrsMessage::SyncReply(it))),
            GgrsMessage::KeepAlive => {}
            message => trays.outgoing.push((peer, message)),
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(Peer, ggrs::Message)> {
        let incoming = mem::take(&mut self.0.borrow_mut().incoming);
        incoming.into_iter().map(|(peer, message)| (peer, message.to_ggrs())).collect()
    }
}

enum GgrsSession {
    Playing(Box<P2PSession<GgrsConfig>>),
    Watching(Box<SpectatorSession<GgrsConfig>>),
}

pub(super) struct Engine {
    session: GgrsSession,
    mailbox: Mailbox,
}

impl Engine {
    /// `owners` has the peer of each of GGRS's player handles.
    pub fn start(round: &Announcement, owners: &[Peer]) -> Result<Self, GgrsError> {
        // It is the host who decides that a peer is gone, so GGRS must never time one out.
        let never = Duration::from_secs(1 << 30);
        let mut builder = SessionBuilder::<GgrsConfig>::new()
            .with_num_players(owners.len())?
            .with_fps(round.rules.frame_rate)?
            .with_input_delay(round.rules.input_delay)
            .with_max_prediction_window(round.rules.max_prediction)
            .with_disconnect_timeout(never)
            .with_disconnect_notify_delay(never);
        let mailbox = Mailbox::default();
        if !owners.contains(&round.you) {
            let builder = builder.with_max_frames_behind(4)?.with_catchup_speed(4)?;
            let mut session = builder.start_spectator_session(Peer::HOST, mailbox.clone());
            while session.current_state() != SessionState::Running {
                session.poll_remote_clients();
            }
            return Ok(Self { session: GgrsSession::Watching(Box::new(session)), mailbox });
        }

        let kind_of = |&owner: &Peer| match owner == round.you {
            true => PlayerType::Local,
            false => PlayerType::Remote(owner),
        };
        let spectators = round.roster.iter().filter(|it| it.players.is_empty());
        let spectators = spectators.filter(|_| round.you == Peer::HOST);
        let kinds =
            owners.iter().map(kind_of).chain(spectators.map(|it| PlayerType::Spectator(it.peer)));
        for (handle, kind) in kinds.enumerate() {
            builder = builder.add_player(kind, handle)?;
        }
        let mut session = builder.start_p2p_session(mailbox.clone())?;
        while session.current_state() != SessionState::Running {
            session.poll_remote_clients();
        }
        Ok(Self { session: GgrsSession::Playing(Box::new(session)), mailbox })
    }

    pub fn deliver(&mut self, from: Peer, message: GgrsMessage) {
        self.mailbox.0.borrow_mut().incoming.push((from, message));
    }

    pub fn take_outgoing(&mut self) -> Vec<(Peer, GgrsMessage)> {
        mem::take(&mut self.mailbox.0.borrow_mut().outgoing)
    }

    /// How many frames it has had run.
    pub fn frames_run(&self) -> i32 {
        match &self.session {
            GgrsSession::Playing(session) => session.current_frame(),
            GgrsSession::Watching(session) => session.current_frame() + 1,
        }
    }

    /// How many of those had everyone's true input.
    pub fn frames_settled(&self) -> i32 {
        match &self.session {
            GgrsSession::Playing(session) => self.frames_run().min(session.confirmed_frame() + 1),
            GgrsSession::Watching(_) => self.frames_run(),
        }
    }

    /// Reads the mail, and gives what is to be done to the world. `local` has the handle and input of
    /// each local player, unless the last call stalled and so has them already.
    pub fn advance(
        &mut self,
        local: impl IntoIterator<Item = (usize, PackedInput)>,
    ) -> Result<Vec<GgrsRequest<GgrsConfig>>, GgrsError> {
        match &mut self.session {
            GgrsSession::Playing(session) => {
                local.into_iter().try_for_each(|(it, input)| session.add_local_input(it, input))?;
                session.advance_frame()
            }
            GgrsSession::Watching(session) => match session.advance_frame() {
                Err(GgrsError::PredictionThreshold) => Ok(Vec::new()),
                outcome => outcome,
            },
        }
    }

    pub fn take_events(&mut self) -> Vec<GgrsEvent<GgrsConfig>> {
        match &mut self.session {
            GgrsSession::Playing(session) => session.events().collect(),
            GgrsSession::Watching(session) => session.events().collect(),
        }
    }

    /// The longest round trip to another player or to the watched host, once GGRS has measured any.
    pub fn round_trip(&self) -> Option<Duration> {
        let milliseconds = match &self.session {
            GgrsSession::Playing(session) => {
                let handles = session.remote_player_handles().into_iter();
                handles.filter_map(|it| Some(session.network_stats(it).ok()?.ping)).max()
            }
            GgrsSession::Watching(session) => session.network_stats().ok().map(|stats| stats.ping),
        };
        Some(Duration::from_millis(milliseconds?.try_into().ok()?))
    }
}
