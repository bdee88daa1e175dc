//! A small simulation whose future depends on everything that a save holds.

use dotwork_ecs::barrier::BeginSimulation;
use dotwork_ecs::{
    Changed, Commands, Data, Entity, Event, EventReader, EventWriter, Group, IntoSystem, Query,
    Random, ResMut, ThisSystem, Time, World,
};

use crate::support::*;

#[derive(Event, Clone, Copy)]
pub struct Scored(pub u32);

#[derive(Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub changes: usize,
    pub scored: u32,
    pub greetings: u32,
}

fn greet(this: ThisSystem, mut tally: ResMut<Tally>) {
    tally.greetings += 1;
    this.disable();
}

fn count_changes(changed: Query<&Score, Changed<Score>>, mut tally: ResMut<Tally>) {
    tally.changes += changed.count();
}

/// Runs on fixed steps only, so events wait for it between frames.
fn count_events(events: EventReader<Scored>, time: Time, mut tally: ResMut<Tally>) {
    let weight = (time.elapsed() * 50.0) as u32;
    events.read().for_each(|scored| tally.scored += scored.0 + weight);
}

/// Its commands wait for the next frame.
fn churn(
    scores: Query<(Entity, &Score)>,
    random: &mut Random,
    mut events: EventWriter<Scored>,
    mut commands: Commands<BeginSimulation>,
) {
    let all: Vec<Entity> = scores.iter().map(|(entity, _)| entity).collect();
    let mut pick = || all[random.below(all.len() as u32) as usize];
    let (victim, friend, joiner) = (pick(), pick(), pick());
    let newcomer = commands.spawn((Score(random.below(100)), Alert, Target(friend)));
    commands.append(friend, Friend(newcomer));
    commands.set_enabled::<Alert>(newcomer, random.chance(0.5));
    commands.set_shared(joiner, Team(random.below(3).to_string()));
    if random.chance(0.7) {
        commands.destroy(victim);
    }
    events.send(Scored(random.below(10)));
}

/// A world with the game's systems and nothing else.
pub fn fresh() -> World {
    let mut world = World::new();
    world.insert_resource(Tally::default());
    world.persist_resource::<Tally>();
    world.add_system(greet).add_system(count_changes).add_system(churn);
    world.add_system(count_events.in_group(Group::FIXED_STEP));
    world
}

/// The game, `frames` frames in, with `crowd` more entities than it needs.
pub fn played(crowd: u32, frames: usize) -> World {
    let mut world = fresh();
    world.set_seed(7);
    world.spawn_batch((0..3 + crowd).map(|n| (Score(n), Padded { alive: true, weight: 1.0 })));
    run(&mut world, frames);
    world
}

pub fn run(world: &mut World, frames: usize) {
    (0..frames).for_each(|_| world.update(0.008).unwrap());
}
