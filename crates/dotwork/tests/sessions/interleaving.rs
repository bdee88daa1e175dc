//! Edits, saves, loads, snapshots, restores, streaming and play, in a random order.
//!
//! Whatever the order, the game's own entities are never touched, and once everything is loaded the
//! scene is what a fresh start from its files gives.

use dotwork::authoring::{
    Edit, FilePath, Pose, Scene, SceneComponent as Part, SourceComponent, SourceObject,
};
use dotwork::behaviour::GameObject;
use dotwork::ecs::{Component, Disabled, Entity, Prefab, Random, World};
use dotwork::game::Session;
use dotwork::prelude::{Hierarchy, LocalToWorld, LocalTransform, Vec3};
use dotwork::scene::{
    LoadOptions, Name, Saves, SceneMember, SceneStreaming, Scenes, Snapshot, Subscene,
};

use crate::level::*;

/// Marks an entity of the game's own, which otherwise looks like one of the scene's.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Own;

/// The game's entities, each with all that it should have.
type Owned = Vec<(Entity, String)>;

enum Capture {
    Snapshot(Snapshot),
    Save(Vec<u8>),
}

struct Trial {
    level: Level,
    is_baked: bool,
    session: Session,
    random: Random,
    owned: Owned,
    captures: Vec<(Capture, Owned)>,
    /// What has been done, for the message of a failure.
    log: Vec<String>,
}

fn pick<'a, T>(random: &mut Random, items: &'a [T]) -> Option<&'a T> {
    items.get(random.below(items.len().max(1) as u32) as usize)
}

fn random_edit(scene: &Scene, name: String, is_baked: bool, random: &mut Random) -> Edit {
    let number = random.below(8) as i32;
    let new = SourceObject::new(name.clone())
        .with(SourceComponent::new("Windmill").with("speed", number));
    let [object, other] = [(); 2].map(|()| pick(random, scene.objects()));
    let Some((object, other)) = object.zip(other) else { return Edit::add_object(new, None) };
    let (id, part) = (object.id(), pick(random, object.components()).map(Part::id));
    match (random.below(if is_baked { 14 } else { 24 }), part) {
        (0 | 1, _) => Edit::add_object(new, (number > 2).then_some(id)),
        (2, _) => Edit::RemoveObject(id),
        (3, _) => Edit::SetParent(id, (number > 1).then_some(other.id())),
        (4 | 5, _) => Edit::SetSection(id, number as u32 % 4),
        (6, _) => Edit::Rename(id, name),
        (7, _) => Edit::SetActive(id, number > 2),
        (8, Some(part)) => Edit::RemoveComponent(part),
        (9, _) if object.get::<Windmill>().is_none() => {
            Edit::AddComponent(id, new.components[0].clone())
        }
        (10.., Some(part)) if part.type_name != "Builder" => match (part.type_name, number > 3) {
            ("Windmill", true) => Edit::set_field(part, "speed", number),
            ("Windmill", false) => Edit::set_field(part, "partner", other.id()),
            (_, true) => Edit::set_field(part, "wage", number),
            (_, false) => Edit::set_field(part, "friend", other.id()),
        },
        _ => Edit::SetPose(id, Pose { position: Vec3::splat(number as f32), ..Pose::IDENTITY }),
    }
}

/// All of an entity that a source decides, with names in place of handles.
fn describe(world: &World, entity: Entity) -> String {
    let name = |entity: Entity| match world.get::<Name>(entity) {
        Ok(name) => name.to_string(),
        Err(_) if entity.is_null() => "nothing".to_owned(),
        Err(_) if world.contains(entity) => "a nameless one".to_owned(),
        Err(_) => "a dead one".to_owned(),
    };
    let miller =
        GameObject::from(entity).behaviour::<Miller>(world).and_then(|it| it.get(world).ok());
    let mut children: Vec<String> = world.children(entity).map(name).collect();
    children.sort();
    let links = (
        world.parent(entity).map(name),
        children,
        world.get::<Builds>(entity).map(|it| name(it.0)).ok(),
    );
    let values = (
        world.get::<Mill>(entity).map(|mill| (mill.speed, name(mill.partner))).ok(),
        miller.map(|miller| (miller.wage, name(miller.friend.entity()))),
        world.get::<LocalTransform>(entity).map(|local| local.position + 0.0).ok(),
    );
    let is_off = world.has::<Disabled>(entity) || world.has::<Prefab>(entity);
    let place =
        world.get::<LocalToWorld>(entity).ok().filter(|_| !is_off).map(|it| it.position() + 0.0);
    let section = world.get::<SceneMember>(entity).map(SceneMember::section).ok();
    format!("{} {section:?} {is_off} {links:?} {values:?} {place:?}", name(entity))
}

fn with<T: dotwork::ecs::ComponentType>(world: &World) -> Vec<Entity> {
    world.store().entities().filter(|&entity| world.has::<T>(entity)).collect()
}

/// Loads every section and subscene, and describes what the scene then has.
fn complete_contents(session: &mut Session) -> Vec<String> {
    for _ in 0..2 {
        session.patch().unwrap();
        let world = session.world_mut();
        for scene in world.scenes().into_iter().chain(with::<Subscene>(world)) {
            if world.contains(scene) {
                world.load_sections(scene, LoadOptions::new().blocking()).unwrap();
            }
        }
    }
    session.patch().unwrap();
    let world = session.world_mut();
    for _ in 0..12 {
        world.update(0.02).unwrap();
    }
    session.patch().unwrap();
    let world = session.world();
    let mut all: Vec<String> =
        with::<SceneMember>(world).into_iter().map(|it| describe(world, it)).collect();
    all.sort();
    all
}

impl Trial {
    fn new(mode: &str, seed: u64) -> Self {
        let level = Level::new(mode);
        let (session, log) = (level.open("level.toml", true), vec![format!("{mode}, seed {seed}")]);
        let (random, owned, captures) = (Random::new(seed), Vec::new(), Vec::new());
        Self { level, is_baked: mode == "baked", session, random, owned, captures, log }
    }

    fn step(&mut self) {
        let done = match self.random.below(20) {
            0..5 => self.edit(),
            5..9 => format!(
                "patch {:?}",
                self.session.patch().map(|it| (it.created, it.changed, it.destroyed)).unwrap()
            ),
            9..12 => self.play(),
            12..14 => self.capture(),
            14..16 => self.restore(),
            _ => self.stream(),
        };
        self.log.push(done);
        let world = self.session.world();
        world.check_invariants().unwrap();
        assert_eq!(with::<Own>(world).len(), self.owned.len(), "{:#?}", self.log);
        for (entity, expected) in &self.owned {
            assert_eq!(describe(world, *entity), *expected, "{:#?}", self.log);
        }
    }

    fn edit(&mut self) -> String {
        let live = self.session.live_mut().unwrap();
        // Game objects take a subscene from its file, and not from the open document.
        let inner = pick(&mut self.random, live.subscenes()).filter(|_| self.is_baked).cloned();
        let source = match inner.filter(|_| self.random.chance(0.25)) {
            Some(file) => live.subscene_mut(&file).unwrap(),
            None => live.source_mut(),
        };
        let name = format!("New {}", self.log.len());
        let edit = random_edit(source.document().scene(), name, self.is_baked, &mut self.random);
        let done = match self.random.below(8) {
            0 | 1 => format!("undo {:?}", source.undo().unwrap()),
            2 => format!("redo {:?}", source.redo().unwrap()),
            _ => format!("{edit:?} {}", source.apply(edit.clone()).is_ok()),
        };
        let names: Vec<_> =
            source.document().scene().objects().iter().map(|it| (it.key(), it.id())).collect();
        let done = names.iter().fold(done, |text, (key, id)| text.replace(&format!("{id:?}"), key));
        format!("in {}: {done}", source.document().scene().file().file_name())
    }

    fn play(&mut self) -> String {
        let world = self.session.world_mut();
        if self.random.chance(0.3) && !self.owned.is_empty() {
            world.destroy(self.owned.swap_remove(0).0);
        }
        for _ in 0..self.random.below(4) {
            let mill =
                Mill { speed: 100.0 + self.log.len() as f32, partner: Entity::NULL, turns: 0 };
            let entity = world.spawn((Own, mill, Name::new("Own"), LocalTransform::IDENTITY));
            self.owned.push((entity, describe(world, entity)));
        }
        world.update(0.02).unwrap();
        "play".to_owned()
    }

    fn capture(&mut self) -> String {
        let (world, is_save) = (self.session.world_mut(), self.random.chance(0.5));
        let capture = match is_save {
            true => Capture::Save(world.save().unwrap()),
            false => Capture::Snapshot(Snapshot::take(world).unwrap()),
        };
        self.captures.push((capture, self.owned.clone()));
        format!("capture {}, a save: {is_save}", self.captures.len() - 1)
    }

    fn restore(&mut self) -> String {
        let index = self.random.below(self.captures.len().max(1) as u32) as usize;
        let Some((capture, owned)) = self.captures.get(index) else { return self.capture() };
        match capture {
            Capture::Snapshot(snapshot) => snapshot.restore(self.session.world_mut()).unwrap(),
            Capture::Save(bytes) => self.session.world_mut().load_save(bytes).unwrap(),
        }
        self.owned.clone_from(owned);
        format!("restore {index}")
    }

    fn stream(&mut self) -> String {
        let (world, random) = (self.session.world_mut(), &mut self.random);
        let mut scenes = with::<Subscene>(world);
        // Game objects are all in section 0, and go only with their scene.
        let level = world.scenes().first().copied().filter(|_| self.is_baked);
        scenes.extend([level, level, level].into_iter().flatten());
        let Some(&scene) = pick(random, &scenes) else { return self.play() };
        let sections = world.scene_status(scene).map(|it| it.sections).unwrap_or_default();
        let section = pick(random, &sections).copied().max(pick(random, &sections).copied());
        let options = section
            .filter(|_| random.chance(0.5))
            .map_or(LoadOptions::new(), |it| LoadOptions::new().sections([it]));
        let action = random.below(8);
        match (action, section) {
            (0 | 1, Some(section)) => world.unload_section(scene, section),
            (2, Some(section)) => world.unload_section_gradually(scene, section, 1),
            (3, _) if Some(scene) != level => Ok(_ = world.unload_scene_gradually(scene, 1)),
            (4, _) => world.load_sections(scene, options.after_frames(1)),
            (5 | 6, _) => world.load_sections(scene, options.after_frames(1).entities_per_frame(1)),
            _ => world.load_sections(scene, options.blocking()),
        }
        .unwrap();
        format!(
            "stream {action} of {} {section:?}",
            world.get::<Name>(scene).map_or("the level", |it| it)
        )
    }

    fn finish(mut self) {
        let contents = complete_contents(&mut self.session);
        let live = self.session.live_mut().unwrap();
        live.source_mut().save().unwrap();
        let cellar = FilePath::from(self.level.path("cellar.toml"));
        live.subscene_mut(&cellar).unwrap().save().unwrap();
        let expected = complete_contents(&mut self.level.open("level.toml", false));
        let only_in = |a: &[String], b: &[String]| -> Vec<String> {
            let count = |all: &[String], line: &String| all.iter().filter(|it| *it == line).count();
            a.iter().filter(|line| count(a, line) > count(b, line)).cloned().collect()
        };
        let (extra, missing) = (only_in(&contents, &expected), only_in(&expected, &contents));
        assert!(contents == expected, "{:#?}\nhas {extra:#?}\nlacks {missing:#?}", self.log);
    }
}

/// `DOTWORK_SEEDS` asks for a longer search.
fn run(mode: &str) {
    let seeds = std::env::var("DOTWORK_SEEDS").map_or(30, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut trial = Trial::new(mode, seed);
        // Short trials come first, since their failures are the easiest to read.
        (0..(10 + seed).min(70)).for_each(|_| trial.step());
        trial.finish();
    }
}

#[test]
fn a_baked_scene_ends_equal_to_its_files() {
    run("baked");
}

#[test]
fn a_scene_of_game_objects_ends_equal_to_its_files() {
    run("objects");
}
