//! A small game with a level on disk, which starts in either mode.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, process};

use dotwork::authoring::{Authoring, Fields, ObjectRef, PrefabRef};
use dotwork::bake::{Bake, BakeError, Baker, TransformUsage};
use dotwork::behaviour::{Behaviour, Context, GameObject};
use dotwork::ecs::{Component, Entity, Query, World};
use dotwork::game::{Game, OpenOptions, Session};
use dotwork::scene::Name;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Mill {
    pub speed: f32,
    pub partner: Entity,
    /// The game's own progress, which no edit may reset.
    pub turns: u32,
}

#[derive(Authoring)]
pub struct Windmill {
    speed: f32,
    partner: ObjectRef,
}

impl Bake for Windmill {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        let partner = baker.entity_of(self.partner, TransformUsage::NONE);
        baker.add(entity, Mill { speed: self.speed, partner, turns: 0 })
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Builds(pub Entity);

#[derive(Authoring)]
pub struct Builder {
    prefab: PrefabRef,
}

impl Bake for Builder {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let (entity, prefab) = (baker.entity(TransformUsage::NONE), baker.prefab(&self.prefab)?);
        baker.add(entity, Builds(prefab))
    }
}

#[derive(Fields)]
pub struct Miller {
    pub wage: f32,
    pub friend: GameObject,
    #[field(hidden)]
    pub days: u32,
}

impl Behaviour for Miller {
    fn update(&mut self, _: &mut Context<'_, Self>) {
        self.days += 1;
    }
}

fn turn(mut mills: Query<&mut Mill>) {
    mills.for_each(|mill| mill.turns += 1);
}

pub fn game() -> Game {
    let game = Game::new("mills").with_baker::<Windmill>().with_baker::<Builder>();
    game.with_behaviour::<Miller>().with_setup(|world| _ = world.add_system(turn))
}

const LEVEL: &str = r#"
[[object]]
name = "Hill"
Windmill = { speed = 1, partner = "Sail" }
Miller = { wage = 1, friend = "Sail" }
Builder.prefab = "hut.toml"

[[object]]
name = "Sail"
parent = "Hill"
position = [0, 2, 0]
Windmill.speed = 2

[[object]]
name = "East"
section = 1
parent = "Hill"
Windmill = { speed = 3, partner = "Sail" }
Miller.wage = 3

[[object]]
name = "Pond"
parent = "East"
Windmill.partner = "East"

[[object]]
name = "West"
section = 2
prefab = "hut.toml"

[[object]]
name = "Yard"
section = 2
position = [8, 0, 0]
subscene = "cellar.toml"

[[object]]
name = "Hatch"
position = [0, -4, 0]
subscene = "cellar.toml"
auto_load = false
"#;

const HUT: &str = r#"object = [
    { name = "Hut", Windmill = { speed = 5, partner = "Vane" } },
    { name = "Vane", parent = "Hut", position = [0, 1, 0], Windmill.speed = 6 },
]"#;

const CELLAR: &str = r#"object = [
    { name = "Pump", position = [1, 0, 0], Windmill.speed = 7 },
    { name = "Pipe", parent = "Pump", section = 1, Windmill.partner = "Pump" },
]"#;

pub const MODES: [&str; 2] = ["baked", "objects"];

/// A folder with the level's files, until it is dropped.
pub struct Level(PathBuf);

impl Drop for Level {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

impl Level {
    pub fn new(mode: &str) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("level-{}-{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let level = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        fs::create_dir_all(&level.0).unwrap();
        let files =
            [("level", &*format!("mode = '{mode}'\n{LEVEL}")), ("hut", HUT), ("cellar", CELLAR)];
        for (name, text) in files {
            fs::write(level.path(&format!("{name}.toml")), text).unwrap();
        }
        level
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn open(&self, name: &str, is_live: bool) -> Session {
        let mut options = OpenOptions::default();
        options.live = is_live;
        game().open(self.path(name).to_str().unwrap(), &options).unwrap()
    }
}

pub fn all_named(world: &World, name: &str) -> Vec<Entity> {
    let is_named = |&entity: &Entity| world.get::<Name>(entity).is_ok_and(|it| it.0 == name);
    world.store().entities().filter(is_named).collect()
}

pub fn named(world: &World, name: &str) -> Entity {
    all_named(world, name).first().copied().unwrap_or_default()
}
