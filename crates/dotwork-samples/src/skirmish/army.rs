//! Soldiers, and the armies that they are deployed in.

use dotwork::ecs::Error;
use dotwork::prelude::*;

use super::loot;

/// Square metres of ground for each soldier in a formation.
const ROOM: f32 = 4.0;

/// Makes its prefab a soldier.
#[derive(Authoring)]
pub struct SkirmishSoldier {
    #[field(range = 0..=1)]
    team: u8,
    /// Metres a second.
    #[field(default = 3.0, range = 0.0..=50.0)]
    speed: f32,
    /// How many hits it takes to kill.
    #[field(default = 3, range = 1..=1000)]
    health: i32,
    /// How many metres it can shoot.
    #[field(default = 12.0, range = 0.0..=100.0, header = "Weapon")]
    range: f32,
    /// Seconds between two shots.
    #[field(default = 1.5, range = 0.05..=60.0)]
    reload: f32,
    shot: PrefabRef,
}

#[derive(Component, Clone, Copy)]
pub struct Soldier {
    /// 0 or 1.
    pub team: u8,
    pub speed: f32,
}

#[derive(Component, Clone, Copy, Default)]
pub struct Velocity(pub Vec3);

#[derive(Component, Clone, Copy)]
pub struct Health {
    pub points: i32,
    /// Who hit it last, which may be dead by now.
    pub attacker: Entity,
}

#[derive(Component, Clone, Copy)]
pub struct Weapon {
    pub range: f32,
    pub reload: f32,
    /// Seconds until it can fire.
    pub wait: f32,
    pub shot: Entity,
}

impl Bake for SkirmishSoldier {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let shot = required_prefab(baker, &self.shot, "shot")?;
        let soldier = baker.entity(TransformUsage::DYNAMIC | TransformUsage::WORLD_SPACE);
        baker
            .add(soldier, (Soldier { team: self.team, speed: self.speed }, Velocity::default()))?;
        baker.add(soldier, Health { points: self.health, attacker: Entity::NULL })?;
        baker.add(soldier, Weapon { range: self.range, reload: self.reload, wait: 0.0, shot })
    }
}

/// Deploys soldiers in the first frame. Their front rank is at the object, and they face its way.
#[derive(Authoring)]
pub struct SkirmishArmy {
    soldier: PrefabRef,
    /// What every tenth of them carries.
    loot: PrefabRef,
    #[field(default = 100, range = 0..=2_000_000)]
    count: u32,
}

#[derive(Component, Clone, Copy)]
pub struct Army {
    soldier: Entity,
    loot: Entity,
    /// How many soldiers it has lost.
    pub fallen: u32,
}

/// Asks for this many more soldiers of an army.
#[derive(Component, Clone, Copy)]
pub struct Muster(pub u32);

/// The army that a soldier came from.
#[derive(Component, Clone, Copy)]
pub struct Enlisted(pub Entity);

impl Bake for SkirmishArmy {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let soldier = required_prefab(baker, &self.soldier, "soldier")?;
        let loot = required_prefab(baker, &self.loot, "loot")?;
        let army = baker.entity(TransformUsage::DYNAMIC | TransformUsage::WORLD_SPACE);
        baker.add(army, (Army { soldier, loot, fallen: 0 }, Muster(self.count)))
    }
}

fn required_prefab(
    baker: &mut Baker,
    prefab: &PrefabRef,
    field: &str,
) -> Result<Entity, BakeError> {
    let root = baker.prefab(prefab)?;
    if root.is_null() {
        let remedy = format!("set `{field}` to a prefab's file");
        return Err(BakeError::new(format!("it has no {field}")).with_remedy(remedy));
    }
    Ok(root)
}

fn deploy(world: &mut World) -> Result<(), Error> {
    let orders = world.query::<(Entity, &Army, &Muster, &LocalTransform)>().into_iter();
    let orders =
        Vec::from_iter(orders.map(|(id, &army, &muster, &front)| (id, army, muster, front)));
    for (id, army, Muster(count), front) in orders {
        world.remove::<Muster>(id);
        // The formation is four times as wide as it is deep.
        let depth = (count as f32 * ROOM / 4.0).sqrt();
        let (back_left, front_right) = (Vec3::new(-2.0, 0.0, -1.0) * depth, Vec3::X * 2.0 * depth);
        let soldiers = world.instantiate_batch(army.soldier, count as usize)?;
        world.add_all(&soldiers[..], Enlisted(id));
        for &soldier in &soldiers {
            let (offset, readiness) =
                (world.random().vec3(back_left, front_right), world.random().f32());
            let transform = world.get_mut::<LocalTransform>(soldier)?;
            transform.position += front.transform_point(offset);
            transform.rotation = front.rotation;
            // So that they do not all fire in the same frame.
            let weapon = world.get_mut::<Weapon>(soldier)?;
            weapon.wait = weapon.reload * readiness;
        }
        loot::hand_out(world, army.loot, soldiers.into_iter().step_by(10))?;
    }
    Ok(())
}

pub fn install(world: &mut World) {
    world.add_system(deploy.in_group(Group::INITIALIZATION).requires::<With<Muster>>());
}
