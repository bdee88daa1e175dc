//! A fixed set of machines plays.

use std::time::Duration;

use dotwork::recording::Recorder;

use crate::support::*;

#[test]
fn peers_on_a_bad_network_mispredict_and_end_with_one_checksum() {
    for (seed, input_delay, max_prediction) in [(1, 2, 8), (2, 0, 2), (3, 0, 32), (4, 16, 32)] {
        // Input must take longer than its delay, or nothing would have to be predicted.
        let network = bad_network(seed).with_delay(input_delay as u32 + 1..=input_delay as u32 + 6);
        let options =
            options(|it| (it.input_delay, it.max_prediction) = (input_delay, max_prediction));
        let machines = &mut [Machine::host(&network, options), Machine::guest(&network, 1)];
        play_on(&network, machines, 80, WALKING);
        play_on(&network, machines, 60, &[]);
        assert_in_step(machines);
        for machine in &*machines {
            assert_no_input_lost(machine, machines[0].world.resource());
            assert_eq!(
                machine.world.resource::<Shown>().0,
                Vec::from_iter(1..=machine.world.time().frame())
            );
        }
        assert!(
            machines.iter().any(|machine| machine.session.frames_replayed() > 0),
            "seed {seed}"
        );
    }
}

#[test]
fn hosts_hear_of_mispredicted_events_and_confirm_the_same_ones() {
    let network = bad_network(5).with_delay(4..=8);
    let machines =
        &mut [Machine::host(&network, NetOptions::default()), Machine::guest(&network, 1)];
    play_on(&network, machines, 120, WALKING);
    machines.iter_mut().for_each(|machine| machine.session.input_mut(0).release_all());
    play_on(&network, machines, 40, &[]);
    for machine in &*machines {
        let [new, cancelled, confirmed] =
            [EventStatus::New, EventStatus::Cancelled, EventStatus::Confirmed]
                .map(|status| machine.steps_that_are(status));
        assert!(!cancelled.is_empty() && !confirmed.is_empty());
        assert_eq!(new.len(), cancelled.len() + confirmed.len());
        assert_eq!(confirmed, machines[0].steps_that_are(EventStatus::Confirmed));
    }
}

#[test]
fn three_machines_with_four_players_and_a_spectator_stay_in_step() {
    let network = bad_network(6);
    let options = options(|it| {
        (it.players, it.players_to_start, it.local_players, it.spectators) = (4, 4, 2, 1);
    });
    let machines = &mut [
        Machine::host(&network, options),
        Machine::guest(&network, 1),
        Machine::guest(&network, 2),
        Machine::spectator(&network, 3),
    ];
    machines[0].session.input_mut(1).press(Key::A);
    play_on(&network, machines, 80, WALKING);
    assert_in_step(machines);
    assert!(machines[3].world.resource::<Tally>().walked[&1] < -60.0);
    assert_eq!(machines[0].world.resource::<LocalPlayers>().as_slice(), [0, 1]);
    assert_eq!(machines[3].world.resource::<LocalPlayers>().as_slice(), [0; 0]);
}

#[test]
fn peers_play_over_loopback_udp_whatever_else_arrives() {
    let [host, guest, mut stranger] = [(); 3].map(|()| Udp::bind("127.0.0.1:0").unwrap());
    let address = host.local_address().unwrap();
    let machines = &mut [
        Machine::new(
            NetSession::host("walk", host, options(|it| it.input_delay = 0)),
            small_game(),
            0,
        ),
        Machine::new(
            NetSession::join("walk", guest, address, NetOptions::default()),
            small_game(),
            1,
        ),
    ];
    machines[0].world.spawn_batch((0..5000).map(Footprint));
    for junk in [
        &b""[..],
        b"DWN1",
        b"DWN1\0\0\0\0\0\0\0\0\x02\xfd\xff\xff\xff\xff\xff\xff\xff\x7f",
        &[7; 9000],
    ] {
        stranger.send(&address, junk);
    }
    for _ in 0..5000 {
        if machines.iter().all(|machine| machine.confirmed_frame() >= 60) {
            break;
        }
        for machine in &mut *machines {
            machine.fidget(WALKING);
            if machine.advance().unwrap() != SessionProgress::Advanced {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
    let junk = machines[0].notices.extract_if(.., |it| matches!(it, Notice::Dropped(_)));
    assert_eq!(junk.count(), 4);
    assert_in_step(machines);
    assert!(machines[1].confirmed_frame() >= 60 && machines[1].world.entity_count() > 5000);
    assert!(machines[0].session.frames_replayed() > 0);
}

#[test]
fn a_desync_is_told_on_both_sides_and_a_resync_mends_it() {
    let network = TestNetwork::new(7).with_delay(1..=3);
    let machines = &mut [
        Machine::host(&network, options(|it| it.spectators = 1)),
        Machine::guest(&network, 1),
        Machine::spectator(&network, 2),
    ];
    for machine in &mut machines[1..] {
        machine.world.add_system(|time: Time, mut tally: ResMut<Tally>| {
            tally.key_downs += u32::from(time.frame() == 25);
        });
    }
    play_on(&network, machines, 60, WALKING);
    for (machine, expected) in machines.iter_mut().zip([2, 1, 1]) {
        let desyncs =
            machine.notices.extract_if(.., |it| matches!(it, Notice::Desync { frame: 30, .. }));
        assert_eq!(desyncs.count(), expected);
    }
    assert!(!machines[1].session.resync() && machines[0].session.resync());
    play_on(&network, machines, 20, WALKING);
    let mended = machines[0].world.time().frame();
    machines[1..]
        .iter_mut()
        .for_each(|machine| machine.checksums.retain(|&frame, _| frame > mended));
    play_on(&network, machines, 40, WALKING);
    assert_in_step(machines);
}

#[test]
fn a_sync_test_passes_a_sound_game_and_names_a_faulty_system() {
    let mut machine =
        Machine::new(NetSession::sync_test(7, NetOptions::default()), small_game(), 0);
    for _ in 0..30 {
        machine.fidget(WALKING);
        assert_eq!(machine.advance(), Ok(SessionProgress::Advanced));
    }
    assert_no_input_lost(&machine, machine.world.resource());
    assert_eq!(machine.world.resource::<Shown>().0.len(), 30);

    fn count_runs(mut runs: Local<u32>, mut tally: ResMut<Tally>) {
        *runs += 1;
        tally.key_downs = *runs;
    }
    machine.world.add_system(count_runs);
    let error = machine.advance().unwrap_err();
    assert_eq!(error.kind(), NetErrorKind::Desync);
    assert!(error.to_string().contains("`count_runs`"), "{error}");
}

#[test]
fn a_session_is_recorded_with_its_rollbacks_undone() {
    let network = bad_network(8);
    let (mut host, mut guest) =
        (Machine::host(&network, NetOptions::default()), Machine::guest(&network, 1));
    let mut recorder = Recorder::start("walk", &mut host.world).unwrap();
    for _ in 0..120 {
        guest.fidget(WALKING);
        guest.advance().unwrap();
        host.session.advance_with(&mut host.world, |world| Ok(recorder.record(world)?)).unwrap();
        network.tick();
    }
    assert!(host.session.frames_replayed() > 0);
    let (recording, mut world) = (recorder.finish(&mut host.world).unwrap(), small_game());
    let mut playback = recording.play("walk", &mut world).unwrap();
    while playback.step(&mut world).unwrap() {}
    assert_eq!(world.checksum().unwrap(), host.world.checksum().unwrap());
}

#[test]
fn oversized_input_and_failing_systems_are_errors_that_the_session_outlives() {
    let mut host = Machine::host(&TestNetwork::new(9), options(|it| it.players = 1));
    host.session.input_mut(0).send(&vec![0_u8; 400]);
    let error = host.advance().unwrap_err();
    assert!(error.kind() == NetErrorKind::Input && error.to_string().contains("smaller messages"));

    host.world.add_system(|time: Time| if time.frame() == 2 { Err("no luck") } else { Ok(()) });
    assert_eq!(host.advance().unwrap_err().kind(), NetErrorKind::Update);
    assert_eq!(host.advance(), Ok(SessionProgress::Advanced));

    host.world.update(0.1).unwrap();
    let error = host.advance().unwrap_err();
    assert!(
        !error.is_recoverable() && error.to_string().contains("let only the session update it")
    );
    assert_eq!(host.advance(), Err(error));
}
