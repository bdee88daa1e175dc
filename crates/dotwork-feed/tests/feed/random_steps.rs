//! Several readers follow a world through random operations, each at its own pace.

use dotwork_ecs::{Disabled, Entity, Prefab, Random, With, World, matching};
use dotwork_feed::{Feed, Space};
use dotwork_graphics::{Bounds, Camera, Light, Material, PrimitiveShape, RenderMesh, Surfaces};
use dotwork_scene::{LoadOptions, Saves, SceneWriter, Scenes, Snapshot};
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform};
use glam::{Vec3, Vec4};

use crate::mirror::Mirror;
use crate::support::*;

struct Game {
    world: World,
    random: Random,
    meshes: [RenderMesh; 2],
    snapshots: Vec<Snapshot>,
    saves: Vec<Vec<u8>>,
}

fn room() -> Vec<u8> {
    let mut room = world();
    let [floor, table] =
        [PrimitiveShape::Quad, PrimitiveShape::Cube].map(|shape| spawn_drawn(&mut room, shape));
    room.set_shared(floor, textured("tiles", 0)).unwrap();
    room.set_parent(table, Some(floor)).unwrap();
    room.spawn((at(2.0), Light::default()));
    SceneWriter::new(room.store()).write().unwrap().bytes
}

impl Game {
    fn new(seed: u64) -> Self {
        let mut world = world();
        world.provide_scene("room", room());
        world.register::<Health>();
        if seed.is_multiple_of(3) {
            Snapshot::exclude::<Material>(&mut world);
        }
        spawn_row(&mut world, 150);
        let meshes = [PrimitiveShape::Cube, PrimitiveShape::Quad].map(mesh);
        Self { world, random: Random::new(seed), meshes, snapshots: Vec::new(), saves: Vec::new() }
    }

    /// Values come from a few, so that a write often changes nothing, or undoes another.
    fn few(&mut self) -> u32 {
        self.random.below(3)
    }

    fn pick(&mut self) -> Entity {
        let placed = |entity: &Entity| self.world.has::<LocalTransform>(*entity);
        let all: Vec<Entity> = self.world.store().entities().filter(placed).collect();
        // Half of the picks are among a few entities, so that operations meet.
        let count = if self.random.chance(0.5) { all.len() } else { all.len().min(6) };
        let index = self.random.below(count.max(1) as u32) as usize;
        all.iter().rev().nth(index).copied().unwrap_or_else(|| self.world.spawn(at(0.0)))
    }

    fn change_one(&mut self) {
        let (entity, other, value) = (self.pick(), self.pick(), self.few());
        let (world, amount) = (&mut self.world, value as f32);
        let material = Material::from_color(Vec4::splat(amount));
        match self.random.below(24) {
            0..=2 => put(world, entity, amount),
            3 => {
                _ = world
                    .lookup::<&mut LocalTransform>()
                    .try_get_mut(entity)
                    .map(|it| it.scale = amount)
            }
            4 => _ = world.get_mut::<LocalToWorld>(entity).map(|it| it.0.w_axis.z = amount),
            5 => _ = world.add(entity, material),
            6 => _ = world.get_mut(entity).map(|it| *it = material),
            7 => _ = world.set_shared(entity, self.meshes[value as usize % 2].clone()),
            8 => {
                _ = world.set_shared(
                    entity,
                    textured(["bark", "tiles"][entity.index() as usize % 2], value as u8),
                )
            }
            9 => _ = world.remove::<(RenderMesh, Surfaces, Light)>(entity),
            10 => _ = world.add(entity, (Light::default(), Health(value))),
            11 => _ = world.add(entity, Camera::perspective(amount, 0.1, 9.0)),
            12 => _ = world.add(entity, Bounds { center: Vec3::splat(amount), extents: Vec3::ONE }),
            13 => _ = world.remove::<(Material, Camera, Bounds, Team)>(entity),
            14 => _ = world.set_enabled::<Health>(entity, value == 0),
            15 => _ = world.set_entity_enabled(entity, value == 0),
            16 | 17 => _ = world.set_parent(entity, (value > 0).then_some(other)),
            18 => _ = world.destroy(entity),
            19 => _ = world.add(entity, Team),
            20 if value == 0 => _ = world.remove::<LocalToWorld>(entity),
            20 => _ = world.add(entity, LocalToWorld::IDENTITY),
            21 if value == 0 => _ = world.add(entity, Prefab),
            21 => _ = world.instantiate(entity),
            _ => _ = world.spawn((at(amount), material)),
        }
    }

    fn change_many(&mut self) {
        let value = self.few();
        let (world, team) = (&mut self.world, matching::<With<Team>>());
        match self.random.below(12) {
            0 => _ = world.add_all(team, Disabled),
            1 => _ = world.remove_all::<Disabled>(matching::<With<Disabled>>()),
            2 => _ = world.set_shared_all(team, self.meshes[value as usize % 2].clone()),
            3 => _ = world.add_all(team, Material::from_color(Vec4::splat(value as f32))),
            4 => _ = world.remove_all::<Material>(team),
            5 => _ = world.destroy_all(team),
            6 => _ = world.spawn_batch([(at(1.0), Team); 20]),
            7 => world.query::<&mut LocalTransform>().for_each(|it| it.position.y = value as f32),
            8 => world.compact(),
            9 => world.trim(),
            10 => {
                let options = LoadOptions::new().blocking();
                let options = options.new_instance_at(LocalTransform::IDENTITY);
                world.load_scene_with("room", options).unwrap();
            }
            _ => _ = world.scenes().first().map(|&scene| world.unload_scene(scene)),
        }
    }

    fn travel(&mut self) {
        let (world, choice) = (&mut self.world, self.random.u32() as usize);
        match self.random.below(10) {
            0..=3 => self.snapshots.push(Snapshot::take(world).unwrap()),
            4..=7 if !self.snapshots.is_empty() => {
                let recent = &self.snapshots[self.snapshots.len().saturating_sub(3)..];
                recent[choice % recent.len()].restore(world).unwrap();
            }
            9 if !self.saves.is_empty() => {
                world.load_save(&self.saves[choice % self.saves.len()]).unwrap();
            }
            _ => self.saves.push(world.save().unwrap()),
        }
    }

    fn step(&mut self) {
        match self.random.below(10) {
            0..=4 => (0..=self.few()).for_each(|_| self.change_one()),
            5 => self.change_many(),
            6 | 7 => self.travel(),
            _ => step(&mut self.world),
        }
    }
}

#[test]
fn every_reader_is_told_exactly_what_differs() {
    let seeds = std::env::var("DOTWORK_FEED_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut game = Game::new(seed);
        let right_handed = Feed::new().with_space(Space::RightHanded);
        let mut readers = [(Feed::new(), 0.6), (right_handed, 0.15), (Feed::new(), 0.03)]
            .map(|(feed, pace)| (Mirror::new(feed), pace));
        for _ in 0..200 {
            game.step();
            for (reader, pace) in &mut readers {
                if game.random.chance(*pace) {
                    reader.read(&game.world);
                }
            }
        }
        game.world.check_invariants().unwrap();
    }
}

#[test]
fn reading_leaves_no_trace_in_a_world_or_its_saves() {
    let (mut read, mut unread, mut feed) = (Game::new(1), Game::new(1), Feed::new());
    for _ in 0..200 {
        read.step();
        unread.step();
        feed.read_interpolated(&read.world, 0.5);
    }
    assert_eq!(read.world.hash(), unread.world.hash());
    assert_eq!(read.world.save().unwrap(), unread.world.save().unwrap());
}

#[test]
fn a_feed_can_go_on_with_another_world() {
    let (mut games, mut reader) = ([Game::new(1), Game::new(2)], Mirror::new(Feed::new()));
    for round in 0..20 {
        let game = &mut games[round % 2];
        (0..8).for_each(|_| game.step());
        reader.read(&game.world);
    }
}
