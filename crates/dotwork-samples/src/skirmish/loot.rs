//! Soldiers carry loot. It goes to whoever kills them, or else lies where they fell.

use dotwork::ecs::Error;
use dotwork::prelude::*;
use dotwork::relation::{Relation, Relations, Sources};

use super::BATTLE;
use super::army::Health;
use super::flocking::{Crowd, ground};

/// A soldier picks up loot that lies within this many metres.
const REACH: f32 = 1.0;

/// Where loot is carried, from the soldier's position.
const OVERHEAD: Vec3 = Vec3::new(0.0, 1.3, 0.0);

#[derive(Component, Clone, Copy)]
struct Loot;

/// Who has a piece of loot. The engine keeps the other side, a soldier's `Sources<CarriedBy>`.
#[derive(Relation, Clone, Copy)]
struct CarriedBy(Entity);

/// Gives each of the soldiers a copy of the prefab.
pub fn hand_out(
    world: &mut World,
    prefab: Entity,
    soldiers: impl Iterator<Item = Entity>,
) -> Result<(), Error> {
    for soldier in soldiers {
        let piece = world.instantiate(prefab)?;
        world.add(piece, (Loot, CarriedBy(soldier)))?;
    }
    Ok(())
}

fn carry(
    loot: Query<(&mut LocalTransform, &CarriedBy), With<Loot>>,
    carriers: Lookup<&LocalTransform, Without<Loot>>,
) {
    loot.with(carriers).schedule_parallel(|(transform, carrier), carriers| {
        if let Some(carrier) = carriers.try_get(carrier.0) {
            transform.position = carrier.position + OVERHEAD;
        }
    });
}

// If the killer is dead too, the new link ends at once, and the loot drops.
fn plunder(carriers: Query<(&Health, &Sources<CarriedBy>)>, commands: Commands) {
    carriers.with(commands).schedule_parallel(|(health, loot), commands| {
        if health.points <= 0 {
            loot.iter().for_each(|piece| commands.add(piece, CarriedBy(health.attacker)));
        }
    });
}

fn pick_up(
    dropped: Query<(Entity, &LocalTransform), (With<Loot>, Without<CarriedBy>)>,
    crowd: Res<Crowd>,
    commands: Commands,
) {
    dropped.with((crowd, commands)).schedule_parallel(|(piece, transform), (crowd, commands)| {
        if let Some(finder) = crowd.nearest(ground(transform), REACH) {
            commands.add(piece, CarriedBy(finder.value.soldier));
        }
    });
}

pub fn install(world: &mut World) {
    world.register_relation::<CarriedBy>();
    world.add_system(carry.in_group(BATTLE)).add_system(plunder.in_group(BATTLE));
    world.add_system(pick_up.in_group(BATTLE));
}
