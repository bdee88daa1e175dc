//! The game that docs/multiplayer-tutorial.md builds.

#![allow(clippy::print_stdout, reason = "it is a program")]

use dotwork::behaviour::{LocalPlayers, Players};
use dotwork::ecs::EventStatus;
use dotwork::game::Module;
use dotwork::net::{NetOptions, NetSession, Notice, Udp};
use dotwork::prelude::*;

#[derive(Component, Clone, Copy)]
struct Runner {
    player: usize,
    x: f32,
    coins: u32,
}

fn run(time: Time, players: Res<Players>, runners: Query<&mut Runner>) {
    let dt = time.delta();
    runners.with(players).schedule_parallel(move |runner, players| {
        runner.x += players.input(runner.player).axis("Horizontal") * 8.0 * dt;
    });
}

fn seat_players(players: Res<Players>, runners: Query<(Entity, &Runner)>, mut commands: Commands) {
    for (entity, runner) in runners.iter() {
        if !players.is_connected(runner.player) {
            commands.destroy(entity);
        }
    }
    for (player, _) in players.iter() {
        if runners.iter().all(|(_, runner)| runner.player != player) {
            commands.spawn(Runner { player, x: 0.0, coins: 0 });
        }
    }
}

#[derive(Data, Default)]
struct Coin {
    x: f32,
}

#[derive(Event, Clone)]
struct Taken {
    player: usize,
}

fn take_coin(
    mut coin: ResMut<Coin>,
    runners: Query<&mut Runner>,
    random: &mut Random,
    mut taken: EventWriter<Taken>,
) {
    for runner in runners {
        if (runner.x - coin.x).abs() < 0.5 {
            runner.coins += 1;
            coin.x = random.range(-5.0..5.0);
            taken.send(Taken { player: runner.player });
        }
    }
}

#[derive(Default)]
struct Screen(String);

fn draw(local: Res<LocalPlayers>, runners: Query<&Runner>, mut screen: ResMut<Screen>) {
    let describe = |runner: &Runner| {
        let mark = if local.contains(runner.player) { " (you)" } else { "" };
        format!("player {}{mark}: {}", runner.player, runner.coins)
    };
    screen.0 = runners.iter().map(describe).collect::<Vec<_>>().join(", ");
}

fn game() -> Game {
    Game::empty("coins 1").with_module(Module::Behaviours).with_setup(|world| {
        world.insert_resource(Coin::default());
        world.persist_resource::<Coin>();
        world.insert_resource(Screen::default());
        world.add_system(seat_players).add_system(run).add_system(take_coin);
        world.add_system(draw.in_group(Group::PRESENTATION));
    })
}

fn steer_for_coin(world: &mut World, player: usize, input: &mut Input) {
    let goal = world.resource::<Coin>().x;
    let own = world.query::<&Runner>().iter().find(|runner| runner.player == player).copied();
    input.set_axis("Horizontal", own.map_or(0.0, |runner| (goal - runner.x).signum()));
}

#[test]
fn the_game_survives_rollback() -> Result<(), BoxError> {
    let mut world = game().world(Scheduler::with_workers(2));
    let mut session = NetSession::sync_test(7, NetOptions::default())?;
    for _ in 0..60 {
        steer_for_coin(&mut world, 1, session.input_mut(1));
        session.advance(&mut world)?;
    }
    assert!(world.query::<&Runner>().iter().any(|runner| runner.coins > 1));
    Ok(())
}

fn frame(session: &mut NetSession, world: &mut World) -> Result<Vec<String>, BoxError> {
    if let Some(&player) = session.local_players().first() {
        steer_for_coin(world, player, session.input_mut(0));
    }
    session.advance(world)?;

    let mut lines = Vec::new();
    for notice in session.take_notices() {
        match notice {
            Notice::Joined { peer, .. } => lines.push(format!("{peer} is here")),
            Notice::Left { peer, .. } => lines.push(format!("{peer} has left")),
            Notice::Desync { .. } => _ = session.resync(),
            _ => {}
        }
    }
    for taken in world.hear_events::<Taken>("announcer") {
        if taken.status == EventStatus::Confirmed {
            let scores = &world.resource::<Screen>().0;
            lines.push(format!("player {} takes a coin; {scores}", taken.event.player));
        }
    }
    Ok(lines)
}

fn options() -> NetOptions {
    let mut options = NetOptions::default();
    (options.players, options.players_to_start, options.spectators) = (4, 2, 4);
    options
}

fn main() -> Result<(), BoxError> {
    let (game, arguments) = (game(), Vec::from_iter(std::env::args()));
    let [_, role, address] = &arguments[..] else {
        return Err("usage: coins host|join|watch ADDRESS:PORT".into());
    };
    let any_port = || Udp::bind("0.0.0.0:0");
    let mut session = match role.as_str() {
        "host" => NetSession::host(game.name(), Udp::bind(address)?, options())?,
        "join" => NetSession::join(game.name(), any_port()?, address.parse()?, options())?,
        _ => NetSession::spectate(game.name(), any_port()?, address.parse()?, options())?,
    };
    let (mut world, mut due) = (game.world(Scheduler::default()), std::time::Instant::now());
    loop {
        frame(&mut session, &mut world)?.iter().for_each(|line| println!("{line}"));
        due += session.frame_time();
        std::thread::sleep(due.saturating_duration_since(std::time::Instant::now()));
    }
}

#[test]
fn both_machines_announce_the_same_coins() -> Result<(), BoxError> {
    let network = dotwork::net::TestNetwork::new(1).with_delay(2..=6).with_loss(0.1);
    let host = NetSession::host("coins", network.endpoint(0), options())?;
    let guest = NetSession::join("coins", network.endpoint(1), 0, options())?;
    let mut machines = [host, guest].map(|it| (it, game().world(Scheduler::default()), Vec::new()));
    while machines.iter().any(|(_, _, takers)| takers.len() < 6) {
        for (session, world, takers) in &mut machines {
            let lines = frame(session, world)?;
            takers.extend(
                lines.iter().filter_map(|line| Some(line.split_once(" takes")?.0.to_owned())),
            );
        }
        network.tick();
    }
    assert_eq!(machines[0].2[..6], machines[1].2[..6]);
    Ok(())
}

#[test]
fn the_tutorial_shows_this_program() {
    let page = include_str!("../../../../docs/multiplayer-tutorial.md").replace("\r\n", "\n");
    let program = include_str!("main.rs").replace("\r\n", "\n");
    let blocks = page.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let missing: Vec<&str> = blocks.filter(|block| !program.contains(block)).collect();
    assert!(page.contains("```rust") && missing.is_empty(), "{}", missing.join("\n"));
}
