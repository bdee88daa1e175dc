//! The whole sample game, with its physics, animation, links and streaming.

use dotwork::game::OpenOptions;

use crate::support::*;

fn skirmish(workers: usize) -> World {
    let mut options = OpenOptions::default();
    (options.count, options.scheduler) = (Some(24), Scheduler::with_workers(workers));
    dotwork_samples::game().open("skirmish", &options).unwrap().into_world()
}

#[test]
fn peers_and_a_late_joiner_play_skirmish_to_one_checksum() {
    let network = bad_network(1).with_delay(2..=5);
    let join = |address: u32| {
        NetSession::join("skirmish", network.endpoint(address), 0, NetOptions::default())
    };
    let host = NetSession::host("skirmish", network.endpoint(0), options(|it| it.players = 3));
    let mut machines =
        vec![Machine::new(host, skirmish(0), 0), Machine::new(join(1), skirmish(2), 1)];
    // The captain obeys the world's `Input`, which is all the players' together.
    let keys = &[Key::W, Key::A, Key::S, Key::D, Key::Space];
    play_on(&network, &mut machines, 30, keys);
    machines.push(Machine::new(join(2), skirmish(0), 2));
    play_on(&network, &mut machines, 35, keys);
    assert_in_step(&machines);
    assert!(machines[..2].iter().all(|machine| machine.session.frames_replayed() > 0));
}
