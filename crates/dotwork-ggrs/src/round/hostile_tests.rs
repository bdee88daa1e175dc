//! What a hostile peer can send. These tests forge packets, so they need the crate's insides.

use std::cell::RefCell;
use std::rc::Rc;

use dotwork_behaviour::Behaviours;
use dotwork_ecs::{Random, World};
use dotwork_storage::Encoded;

use super::compression::pack;
use super::message::{GgrsMessage, InputMessage};
use crate::packed_input::PACKED_BYTES;
use crate::packet::Packet;
use crate::*;

type Forgery = Rc<RefCell<dyn FnMut(&mut Packet)>>;

/// A transport that changes what an honest session sends.
struct Forger(TestEndpoint, Forgery);

impl Transport for Forger {
    type Address = u32;

    fn send(&mut self, to: &u32, datagram: &[u8]) {
        let (token, mut packet) = Packet::from_datagram(datagram).unwrap();
        (self.1.borrow_mut())(&mut packet);
        self.0.send(to, &packet.to_datagram(token));
    }

    fn receive(&mut self) -> Option<(u32, Vec<u8>)> {
        self.0.receive()
    }
}

const HOST: usize = 0;
const PLAYER: usize = 1;
const SPECTATOR: usize = 2;

/// Plays a host, a player and a spectator, one of whom forges its packets. Gives all that the
/// others complained of.
fn complaints(forger: usize, ticks: u32, forge: impl FnMut(&mut Packet) + 'static) -> String {
    let (network, forge): (_, Forgery) = (TestNetwork::new(1), Rc::new(RefCell::new(forge)));
    let honest: Forgery = Rc::new(RefCell::new(|_: &mut Packet| ()));
    let transport = |machine: usize| {
        Forger(
            network.endpoint(machine as u32),
            if machine == forger { &forge } else { &honest }.clone(),
        )
    };
    let options = NetOptions { spectators: 1, most_save_bytes: 1 << 20, ..NetOptions::default() };
    let mut sessions = [
        NetSession::host("game", transport(HOST), options.clone()),
        NetSession::join("game", transport(PLAYER), 0, options.clone()),
        NetSession::spectate("game", transport(SPECTATOR), 0, options),
    ]
    .map(Result::unwrap);
    let mut worlds = [(); 3].map(|()| World::new());
    worlds.iter_mut().for_each(|world| Behaviours::new().install(world));
    // The guests must download this.
    worlds[HOST].spawn(());

    let mut complaints = String::new();
    for _ in 0..ticks {
        for (machine, (session, world)) in sessions.iter_mut().zip(&mut worlds).enumerate() {
            let ending = session.advance(world).err().map(Notice::Dropped);
            for notice in session.take_notices().into_iter().chain(ending) {
                if let (Notice::Dropped(error), true) = (notice, machine != forger) {
                    assert_ne!(error.kind(), NetErrorKind::World, "{error}");
                    complaints += &format!("{error}\n");
                }
            }
        }
        network.tick();
    }
    complaints
}

fn input_in(packet: &mut Packet) -> Option<&mut InputMessage> {
    match packet {
        Packet::Ggrs { message: GgrsMessage::Input(input), .. } => Some(input),
        _ => None,
    }
}

fn blank_frames(count: usize) -> Vec<u8> {
    pack(&vec![vec![0; PACKED_BYTES]; count])
}

#[test]
fn honest_peers_draw_no_complaint() {
    assert_eq!(complaints(PLAYER, 40, |_| ()), "");
}

#[test]
fn input_that_would_upset_ggrs_is_refused_by_name() {
    let cases: [(&str, fn(&mut InputMessage)); 12] = [
        ("more input than", |it| it.bytes = vec![0xfd, 0xff, 0xff, 0x7f]),
        ("more input than", |it| it.bytes = vec![0xff; 10]),
        ("cut short", |it| it.bytes = vec![0x80]),
        ("cut short", |it| it.bytes = vec![0x10, 1]),
        ("wrong size", |it| it.bytes = pack(&[vec![0; 3]])),
        ("malformed", |it| it.bytes = pack(&[vec![9; PACKED_BYTES]])),
        ("skips frames", |it| it.first_frame = i32::MAX),
        ("skips frames", |it| it.first_frame = 0),
        ("cannot have reached", |it| it.bytes = blank_frames(140)),
        ("without acknowledging", |it| it.ack = i32::MIN),
        ("disconnection", |it| it.statuses[0].0 = true),
        ("another number of players", |it| it.statuses.clear()),
    ];
    for (expected, forge) in cases {
        let said =
            complaints(PLAYER, 14, move |packet| input_in(packet).into_iter().for_each(forge));
        assert!(said.contains("sent bad data") && said.contains(expected), "{expected}: {said}");
    }
}

#[test]
fn input_that_is_not_finite_is_refused() {
    let mut input = dotwork_behaviour::Input::default();
    input.set_axis("Aim", f32::NAN);
    let mut frame = [vec![1], Encoded::of(input.fed()).bytes].concat();
    frame.resize(PACKED_BYTES, 0);
    let forge = move |packet: &mut Packet| {
        input_in(packet).into_iter().for_each(|it| it.bytes = pack(std::slice::from_ref(&frame)));
    };
    assert!(complaints(PLAYER, 14, forge).contains("not finite"));
}

#[test]
fn a_spectator_cannot_play_and_ggrs_is_sent_no_checksums() {
    let input = InputMessage {
        statuses: vec![(false, -1); 2],
        wants_to_disconnect: false,
        first_frame: 0,
        ack: -1,
        bytes: blank_frames(1),
    };
    let report = GgrsMessage::ChecksumReport { checksum: 0, frame: i32::MIN };
    for (forged, expected) in
        [(GgrsMessage::Input(input), "only watches"), (report, "do not exchange")]
    {
        let forge = move |packet: &mut Packet| {
            if let Packet::Ggrs { message, .. } = packet {
                *message = forged.clone();
            }
        };
        assert!(complaints(SPECTATOR, 20, forge).contains(expected), "{expected}");
    }
}

#[test]
fn a_forged_reply_to_a_ping_is_ignored() {
    let mut count = 0;
    // GGRS would take this for a round trip of decades, and overflow.
    let forge = move |packet: &mut Packet| {
        if let Packet::Ggrs { message: message @ GgrsMessage::InputAck(_), .. } = packet {
            count += 1;
            if count % 2 == 0 {
                *message = GgrsMessage::QualityReply { pong: 0 };
            }
        }
    };
    assert_eq!(complaints(PLAYER, 30, forge), "");
}

#[test]
fn a_bad_round_or_download_ends_a_guests_session_with_an_error() {
    let cases: [(&str, fn(&mut Packet)); 6] = [
        ("`most_save_bytes` allows", |it| {
            if let Packet::Chunk { total, .. } = it {
                *total = u64::MAX;
            }
        }),
        ("does not fit", |it| {
            if let Packet::Chunk { index, .. } = it {
                *index = u32::MAX;
            }
        }),
        ("does not load", |it| {
            if let Packet::Chunk { bytes, .. } = it {
                bytes.reverse();
            }
        }),
        ("another checksum", |it| {
            if let Packet::Round(round) = it {
                round.checksum ^= 1;
            }
        }),
        ("`max_prediction` is from", |it| {
            if let Packet::Round(round) = it {
                round.rules.max_prediction = usize::MAX;
            }
        }),
        ("impossible roster", |it| {
            if let Packet::Round(round) = it {
                round.roster[0].players = vec![1];
            }
        }),
    ];
    for (expected, forge) in cases {
        let said = complaints(HOST, 14, forge);
        assert!(
            said.contains("the host sent bad data") && said.contains(expected),
            "{expected}: {said}"
        );
    }
}

/// Changes one byte of one packet in eight, if that leaves a packet. `complaints` checks that no
/// session fails within itself, and a panic fails the test.
#[test]
fn packets_with_seeded_mutations_cause_no_panic() {
    let mut sessions_that_complained = 0;
    for seed in 0..45 {
        let mut random = Random::new(seed);
        let mutate = move |packet: &mut Packet| {
            let mut datagram = packet.to_datagram(0);
            // Most of the fields are in the first bytes after the token.
            let place = 12 + random.below((datagram.len() as u32 - 12).min(24)) as usize;
            datagram[place] =
                [0, 1, 2, 100, 250, random.below(256) as u8][random.below(6) as usize];
            if let (0, Ok((_, mutated))) = (random.below(8), Packet::from_datagram(&datagram)) {
                *packet = mutated;
            }
        };
        sessions_that_complained +=
            u32::from(!complaints(seed as usize % 3, 40, mutate).is_empty());
    }
    assert!(sessions_that_complained > 10, "the mutations reach too little");
}
