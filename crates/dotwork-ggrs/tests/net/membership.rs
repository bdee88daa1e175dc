//! Machines come and go.

use std::time::Duration;

use crate::support::*;

fn comings_and_goings(machine: &Machine) -> String {
    let describe = |notice: &Notice| match notice {
        Notice::Joined { players, .. } => format!("+{players:?}"),
        Notice::Left { players, .. } => format!("-{players:?}"),
        other => format!("{other:?}"),
    };
    Vec::from_iter(machine.notices.iter().map(describe)).join(" ")
}

/// Advances all until `guest` gives an error.
fn ending_of(network: &TestNetwork, guest: &mut Machine, others: &mut [Machine]) -> NetError {
    for _ in 0..5000 {
        others.iter_mut().for_each(|machine| _ = machine.advance().unwrap());
        if let Err(error) = guest.advance() {
            return error;
        }
        network.tick();
    }
    panic!("the session goes on");
}

#[test]
fn late_joiners_start_from_a_save_and_nobody_loses_input_or_events() {
    for seed in 0..2 {
        let network = bad_network(seed);
        let options = options(|it| (it.players, it.spectators) = (3, 1));
        let mut machines = vec![Machine::host(&network, options), Machine::guest(&network, 1)];
        play_on(&network, &mut machines, 10, &[]);
        machines[1].session.input_mut(0).press(Key::W);
        for newcomer in [Machine::spectator(&network, 2), Machine::guest(&network, 3)] {
            play_on(&network, &mut machines, 30, WALKING);
            machines.push(newcomer);
        }
        play_on(&network, &mut machines, 60, WALKING);
        machines
            .iter_mut()
            .filter(|it| it.sent > 0)
            .for_each(|it| it.session.input_mut(0).release_all());
        play_on(&network, &mut machines, 40, &[]);

        assert_in_step(&machines);
        assert!(machines[3].checksums.keys().all(|&frame| frame > 70));
        let tally = machines[0].world.resource::<Tally>();
        [0, 1, 3].into_iter().for_each(|machine| assert_no_input_lost(&machines[machine], tally));
        assert_eq!(tally.key_downs, 1, "a held key does not come down again in a new round");
        assert_eq!(comings_and_goings(&machines[1]), "+[0] +[] +[2]");
        let [host, guest] = [&machines[0], &machines[1]];
        assert_eq!(
            guest.steps_that_are(EventStatus::Confirmed),
            host.steps_that_are(EventStatus::Confirmed)
        );
        assert_eq!(
            guest.world.resource::<Shown>().0,
            Vec::from_iter(1..=guest.world.time().frame())
        );
    }
}

#[test]
fn the_game_goes_on_without_a_guest_who_leaves_falls_silent_or_is_removed() {
    let network = TestNetwork::new(1).with_delay(1..=3);
    let options = options(|it| {
        (it.players, it.players_to_start, it.timeout) = (4, 4, Duration::from_secs(1))
    });
    let mut machines = vec![Machine::host(&network, options)];
    machines.extend((1..4).map(|address| Machine::guest(&network, address)));
    play_on(&network, &mut machines, 15, WALKING);

    drop(machines.pop());
    play_on(&network, &mut machines, 15, WALKING);
    let _silent = machines.pop();
    play_on(&network, &mut machines, 25, WALKING);
    assert_in_step(&machines);
    assert_eq!(machines[1].world.resource::<Players>().iter().count(), 2);

    let mut last = machines.pop().unwrap();
    let is_last = |notice: &Notice| match notice {
        Notice::Joined { peer, players, .. } => {
            (players == last.session.local_players()).then_some(*peer)
        }
        _ => None,
    };
    let peer = machines[0].notices.iter().find_map(is_last).unwrap();
    machines[0].session.remove(peer);
    assert_eq!(ending_of(&network, &mut last, &mut machines).kind(), NetErrorKind::Refused);
    play_on(&network, &mut machines, 5, WALKING);
    assert_eq!(comings_and_goings(&machines[0]).matches('-').count(), 3);

    // The first free seat is given out again.
    machines.push(Machine::guest(&network, 1));
    play_on(&network, &mut machines, 40, WALKING);
    assert_in_step(&machines);
    assert_eq!(machines[1].session.local_players(), [1]);
}

#[test]
fn a_guest_is_told_why_it_is_refused() {
    let network = TestNetwork::new(2);
    let host = &mut [Machine::host(&network, options(|it| it.players = 1))];
    let other_game = NetSession::join("chess", network.endpoint(1), 0, NetOptions::default());
    let refusals = [
        (Machine::new(other_game, small_game(), 1), "another game, `walk`"),
        (Machine::guest(&network, 2), "no room for more players"),
        (Machine::spectator(&network, 3), "no room for another spectator"),
    ];
    for (mut guest, reason) in refusals {
        let error = ending_of(&network, &mut guest, host);
        assert!(
            error.kind() == NetErrorKind::Refused && error.to_string().contains(reason),
            "{error}"
        );
    }
    host[0].session.set_open(false);
    let error = ending_of(&network, &mut Machine::guest(&network, 4), host);
    assert!(error.to_string().contains("admits nobody"), "{error}");
    assert_eq!(comings_and_goings(&host[0]), "");
}

#[test]
fn a_guest_notices_a_host_that_is_absent_leaves_or_falls_silent() {
    let network = TestNetwork::new(3);
    let error = ending_of(&network, &mut Machine::guest(&network, 1), &mut []);
    assert!(error.to_string().contains("no host answers"), "{error}");

    for (says_goodbye, expected) in [(true, "has left"), (false, "stopped answering")] {
        let network = TestNetwork::new(3);
        let mut machines =
            [Machine::host(&network, NetOptions::default()), Machine::guest(&network, 1)];
        play_on(&network, &mut machines, 5, WALKING);
        let [host, mut guest] = machines;
        let _silent = Some(host).filter(|_| !says_goodbye);
        let error = ending_of(&network, &mut guest, &mut []);
        assert!(
            error.kind() == NetErrorKind::HostLost && error.to_string().contains(expected),
            "{error}"
        );
    }
}

#[test]
fn a_spectator_who_falls_behind_catches_up_or_is_dropped_and_holds_nobody_up() {
    let network = TestNetwork::new(4);
    let options = options(|it| (it.players, it.spectators) = (1, 1));
    let machines = &mut [Machine::host(&network, options), Machine::spectator(&network, 1)];
    play_on(&network, machines, 20, WALKING);
    play_on(&network, &mut machines[..1], 100, WALKING);
    play_on(&network, machines, 20, WALKING);
    assert_in_step(machines);

    play_on(&network, &mut machines[..1], 150, WALKING);
    assert_eq!(comings_and_goings(&machines[0]), "+[] -[]");
}

#[test]
fn options_out_of_range_are_refused_by_name() {
    let refusal = |change: fn(&mut NetOptions)| {
        NetSession::host("walk", TestNetwork::new(5).endpoint(0), options(change))
            .unwrap_err()
            .to_string()
    };
    assert_eq!(refusal(|it| it.max_prediction = 1), "`max_prediction` is from 2 to 32, not 1");
    assert_eq!(refusal(|it| it.local_players = 3), "`local_players` is from 1 to 2, not 3");
    assert_eq!(refusal(|it| it.frame_rate = 0), "`frame_rate` is from 1 to 1000, not 0");
}
