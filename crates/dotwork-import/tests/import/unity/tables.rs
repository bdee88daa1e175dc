//! `ScriptableObject`s as data tables.

use dotwork_authoring::{AssetRef, Authoring, Fields, PrefabRef};
use dotwork_bake::{Bake, BakeError, Baker, Bakery, TransformUsage};
use dotwork_ecs::{Component, Data};
use dotwork_scene::Asset;

use super::support::*;
use crate::support::{assert_says, world_of};

#[derive(Fields, Data, Clone, Debug, PartialEq)]
struct Effect {
    seconds: f32,
}

#[derive(Fields)]
struct WeaponFields {
    damage: u32,
    #[field(default = 2.0)]
    reach: f32,
    effects: Vec<AssetRef>,
    pickup: PrefabRef,
}

#[derive(Data)]
struct Weapon {
    damage: u32,
    reach: f32,
    effects: Vec<Asset<Effect>>,
}

#[derive(Component, Clone)]
struct Armed(Asset<Weapon>);

#[derive(Authoring)]
struct Soldier {
    weapon: AssetRef,
}

impl Bake for Soldier {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let weapon = baker.files().table_with(&self.weapon, |fields: &WeaponFields, files| {
            let effects =
                fields.effects.iter().map(|it| files.table(it)).collect::<Result<_, _>>()?;
            Ok(Weapon { damage: fields.damage, reach: fields.reach, effects })
        })?;
        let fields = baker.files().table_fields::<WeaponFields>(&self.weapon)?;
        baker.prefab(&fields.pickup)?;
        let entity = baker.entity(TransformUsage::NONE);
        baker.add(entity, Armed(weapon))
    }
}

const MAIN: i64 = 11_400_000;

/// A sword, one of whose effects is in its own file and one in another.
pub fn sword() -> String {
    let fields = format!(
        "_damage: 12\nm_Glow: 1\nEffects:\n- {{fileID: -77}}\n- {}\nPickup: {}",
        external(3, MAIN),
        external(4, 10)
    );
    file(&[script(-77, 0, 7, "seconds: 1.5"), script(MAIN, 0, 8, &fields)])
}

pub fn armoury(scene: &[String]) -> (Project, Bakery) {
    let project = Project::new()
        .with(2, "Items/Sword.asset", sword())
        .with(3, "Items/Burn.asset", file(&[script(MAIN, 0, 7, "seconds: 4")]))
        .with(4, "Pickup.prefab", file(&[object(10, "Pickup", 0, "")]))
        .with(7, "Effect.cs", "")
        .with(8, "Weapon.cs", "")
        .with(9, "Soldier.cs", "")
        .with(6, SCENE, file(scene));
    let mut bakery = Bakery::new(project.loader.clone());
    bakery.add::<Soldier>().unwrap();
    (project, bakery)
}

pub fn soldier(weapon: &str) -> Vec<String> {
    vec![object(10, "Ann", 0, ""), script(12, 10, 9, &format!("weapon: {weapon}"))]
}

#[test]
fn a_script_leads_to_a_table_and_that_to_others() {
    let (_, bakery) = armoury(&soldier(&external(2, MAIN)));
    let world = world_of(&bakery, SCENE);
    let weapon = &world.singleton::<Armed>().unwrap().0;
    assert_eq!((weapon.name(), weapon.damage, weapon.reach), ("Assets/Items/Sword.asset", 12, 2.0));
    let effects: Vec<_> = weapon.effects.iter().map(|it| (it.name(), it.seconds)).collect();
    assert_eq!(effects, [("Assets/Items/Sword.asset#-77", 1.5), ("Assets/Items/Burn.asset", 4.0)]);
    assert!(bakery.bake(SCENE).unwrap().warnings().losses().eq([("Weapon.m_Glow", 1)]));
}

#[test]
fn a_table_may_be_saved_in_the_scene() {
    let mut scene = soldier(&local(50));
    scene.push(script(50, 0, 8, "damage: 3"));
    let world = world_of(&armoury(&scene).1, SCENE);
    let weapon = &world.singleton::<Armed>().unwrap().0;
    assert_eq!((weapon.name(), weapon.damage), ("Assets/Level.unity#50", 3));
}

#[test]
fn a_table_that_is_not_there_is_named() {
    let (project, bakery) = armoury(&soldier(&external(2, 5)));
    assert_says(&bakery.bake(SCENE).unwrap_err().to_string(), &["Sword.asset#5", "of the 2 in"]);
    project.files.insert("/game/Assets/Items/Sword.asset", [0, 1, 2]);
    assert_says(&bakery.bake(SCENE).unwrap_err().to_string(), &["Sword.asset", "Force Text"]);
}
