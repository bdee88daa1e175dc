//! A small game, and machines that play it.

use std::collections::BTreeMap;

pub use dotwork::behaviour::{LocalPlayers, Players};
pub use dotwork::ecs::{EventStatus, Heard};
pub use dotwork::prelude::*;
pub use dotwork_ggrs::*;

/// How far each player has walked, and each message that they have sent.
#[derive(Data, Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub walked: BTreeMap<usize, f32>,
    pub messages: Vec<(usize, u32)>,
    pub key_downs: u32,
}

#[derive(Event, Clone, Debug, PartialEq)]
pub struct Step(pub usize);

#[derive(Component, Clone)]
pub struct Footprint(pub u32);

/// The frames in which presentation has run.
#[derive(Default)]
pub struct Shown(pub Vec<u64>);

fn play(
    players: Res<Players>,
    mut tally: ResMut<Tally>,
    mut steps: EventWriter<Step>,
    random: &mut Random,
    mut commands: Commands,
) {
    for (player, input) in players.iter() {
        *tally.walked.entry(player).or_default() += input.axis("Horizontal");
        tally.messages.extend(input.messages().map(|number: u32| (player, number)));
        tally.key_downs += u32::from(input.key_down(Key::W));
        if input.key(Key::D) {
            steps.send(Step(player));
        }
        if input.key_down(Key::D) {
            commands.spawn(Footprint(random.below(1000)));
        }
    }
}

pub fn small_game() -> World {
    let mut world = World::new();
    Behaviours::new().install(&mut world);
    world.insert_resource(Tally::default());
    world.persist_resource::<Tally>();
    world.insert_resource(Shown::default());
    let show = |time: Time, mut shown: ResMut<Shown>| shown.0.push(time.frame());
    world.add_system(play).add_system(show.in_group(Group::PRESENTATION));
    world
}

pub fn options(change: impl FnOnce(&mut NetOptions)) -> NetOptions {
    let mut options = NetOptions::default();
    change(&mut options);
    options
}

pub fn bad_network(seed: u64) -> TestNetwork {
    TestNetwork::new(seed).with_delay(1..=6).with_loss(0.15)
}

pub struct Machine {
    pub session: NetSession,
    pub world: World,
    /// Of the latest run of each frame.
    pub checksums: BTreeMap<u64, u64>,
    pub notices: Vec<Notice>,
    pub steps: Vec<Heard<Step>>,
    /// How many messages its first player has sent.
    pub sent: u32,
    random: Random,
}

impl Machine {
    pub fn new(session: Result<NetSession, NetError>, world: World, seed: u64) -> Self {
        let (session, checksums, random) = (session.unwrap(), BTreeMap::new(), Random::new(seed));
        Self { session, world, checksums, notices: Vec::new(), steps: Vec::new(), sent: 0, random }
    }

    pub fn host(network: &TestNetwork, options: NetOptions) -> Self {
        Self::new(NetSession::host("walk", network.endpoint(0), options), small_game(), 0)
    }

    pub fn guest(network: &TestNetwork, address: u32) -> Self {
        let session = NetSession::join("walk", network.endpoint(address), 0, NetOptions::default());
        Self::new(session, small_game(), address.into())
    }

    pub fn spectator(network: &TestNetwork, address: u32) -> Self {
        let session =
            NetSession::spectate("walk", network.endpoint(address), 0, NetOptions::default());
        Self::new(session, small_game(), address.into())
    }

    /// Now and then presses or releases one of `keys`, and sends a message with a number that counts up.
    pub fn fidget(&mut self, keys: &[Key]) {
        let is_playing = !self.session.local_players().is_empty() && !self.checksums.is_empty();
        if is_playing && self.random.below(3) == 0 {
            let (input, key) =
                (self.session.input_mut(0), keys[self.random.below(keys.len() as u32) as usize]);
            if self.random.below(2) == 0 {
                input.press(key)
            } else {
                input.release(key)
            }
            input.send(&self.sent);
            self.sent += 1;
        }
    }

    pub fn advance(&mut self) -> Result<SessionProgress, NetError> {
        let progress = self.session.advance_with(&mut self.world, |world| {
            self.checksums.insert(world.time().frame(), world.checksum()?);
            Ok(())
        });
        self.notices.extend(self.session.take_notices());
        self.steps.extend(self.world.hear_events::<Step>("host"));
        progress
    }

    pub fn confirmed_frame(&self) -> u64 {
        self.world.timeline().confirmed_frame()
    }

    pub fn steps_that_are(&self, status: EventStatus) -> Vec<(u64, usize)> {
        let steps = self.steps.iter().filter(|step| step.status == status);
        steps.map(|step| (step.frame, step.event.0)).collect()
    }
}

/// Plays until every machine has confirmed `frames` more frames than the first has now.
pub fn play_on(network: &TestNetwork, machines: &mut [Machine], frames: u64, keys: &[Key]) {
    let goal = machines[0].confirmed_frame() + frames;
    for _ in 0..2000 {
        if machines.iter().all(|machine| machine.confirmed_frame() >= goal) {
            return;
        }
        for machine in &mut *machines {
            if !keys.is_empty() {
                machine.fidget(keys);
            }
            machine.advance().unwrap();
        }
        network.tick();
    }
    panic!(
        "the game is stuck at {:?}",
        Vec::from_iter(machines.iter().map(Machine::confirmed_frame))
    );
}

pub const WALKING: &[Key] = &[Key::A, Key::D];

/// Checks that the machines agree on every confirmed frame that they have run, and have had no trouble.
#[track_caller]
pub fn assert_in_step(machines: &[Machine]) {
    let last = machines.iter().map(Machine::confirmed_frame).min().unwrap();
    for machine in machines {
        assert!(machine.checksums.contains_key(&last));
        for (frame, checksum) in machine.checksums.range(..=last) {
            assert_eq!(checksum, &machines[0].checksums[frame], "frame {frame}");
        }
        let is_trouble = |it: &&Notice| matches!(it, Notice::Desync { .. } | Notice::Dropped(_));
        assert_eq!(machine.notices.iter().find(is_trouble), None);
    }
}

/// Checks that each message that a machine's first player sent is in `tally` once, and in order.
#[track_caller]
pub fn assert_no_input_lost(machine: &Machine, tally: &Tally) {
    let player = machine.session.local_players()[0];
    let arrived =
        tally.messages.iter().filter(|(from, _)| *from == player).map(|&(_, number)| number);
    assert_eq!(Vec::from_iter(arrived), Vec::from_iter(0..machine.sent));
    assert!(machine.sent > 0);
}
