//! Streaming and live editing of large scenes.

use std::fmt::Write;
use std::hint::black_box;
use std::time::{Duration, Instant};

use dotwork::authoring::{Authoring, Edit, Loader, MemoryFiles, ObjectId, SceneComponentId};
use dotwork::authoring::{SourceComponent, SourceObject};
use dotwork::bake::{Bake, BakeError, Baker, Bakery, LiveScene, TransformUsage};
use dotwork::ecs::{Component, Entity, World};
use dotwork::scene::{LoadOptions, SceneStreaming, SceneWriter, Scenes};
use dotwork::transform::{Hierarchy, LocalToWorld, LocalTransform};

use crate::Growth;

/// How many entities may come or go in a frame.
const BUDGET: u32 = 5_000;

pub fn rows(growth: &mut Growth<'_>) {
    streaming_rows(growth);
    editing_rows(growth);
}

/// A world that has been given the scene "tree", in which each entity has up to eight children.
fn world_with_tree(count: usize) -> World {
    let mut source = World::new();
    let place = (LocalTransform::from_xyz(1.0, 0.0, 0.0), LocalToWorld::IDENTITY);
    let entities = source.spawn_batch((0..count).map(|_| place));
    let links: Vec<(Entity, Entity)> =
        (1..count).map(|child| (entities[child], entities[(child - 1) / 8])).collect();
    source.set_parents(&links).unwrap();
    let mut world = World::new();
    dotwork::transform::install(&mut world);
    world.provide_scene("tree", SceneWriter::new(source.store()).write().unwrap().bytes);
    world
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn load_instances(world: &mut World, count: usize) -> Vec<Entity> {
    let options = LoadOptions::new().blocking().new_instance();
    (0..count).map(|_| world.load_scene_with("tree", options.clone()).unwrap()).collect()
}

/// The time of `frames` frames of gradual work. `restart` is called, untimed, whenever there is none.
fn busy_frames(
    (world, scene): &mut (World, Entity),
    frames: u64,
    restart: fn(&mut World, Entity) -> Entity,
) -> Duration {
    let frame = |_| {
        if !world.is_unloading(*scene)
            && !world.scene_status(*scene).is_some_and(|it| it.is_loading)
        {
            *scene = restart(world, *scene);
        }
        timed(|| world.update(0.02).unwrap())
    };
    (0..frames).map(frame).sum()
}

fn streaming_rows(growth: &mut Growth<'_>) {
    // Loading, and unloading, every instance of a small scene. The times should be ten apart.
    for (name, is_unloading_timed) in [("load_instances", false), ("unload_instances", true)] {
        let set_up = |count: usize| (world_with_tree(10), count);
        growth.row(name, 400, set_up, |bencher, (world, count)| {
            let mut round = || {
                let mut scenes = Vec::new();
                let loading = timed(|| scenes = load_instances(world, *count));
                let unloading =
                    timed(|| scenes.iter().for_each(|&it| assert!(world.unload_scene(it))));
                if is_unloading_timed { unloading } else { loading }
            };
            bencher.iter_custom(|rounds| (0..rounds).map(|_| round()).sum());
        });
    }

    // One frame in which part of a hierarchy arrives or leaves. The times should be equal.
    let set_up = |count: usize| (world_with_tree(count), Entity::NULL);
    growth.row("arrival_frame", 50_000, set_up, |bencher, state| {
        bencher.iter_custom(|frames| {
            busy_frames(state, frames, |world, old| {
                world.unload_scene(old);
                let options = LoadOptions::new().after_frames(1).entities_per_frame(BUDGET);
                world.load_scene_with("tree", options).unwrap()
            })
        });
    });
    growth.row("departure_frame", 50_000, set_up, |bencher, state| {
        bencher.iter_custom(|frames| {
            busy_frames(state, frames, |world, _| {
                let scene = world.load_scene_now("tree").unwrap();
                world.update(0.02).unwrap();
                world.unload_scene_gradually(scene, BUDGET);
                scene
            })
        });
    });
}

#[derive(Component, Clone, Copy)]
struct Spin(f32);

#[derive(Authoring)]
struct Spinner {
    speed: f32,
}

impl Bake for Spinner {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, Spin(self.speed))
    }
}

/// A live scene of objects in families of ten, and the world that it runs in.
fn live_scene(count: usize) -> (LiveScene, World) {
    let mut text = String::new();
    for index in 0..count {
        writeln!(text, "[[object]]\nname = 'Top {index}'\nposition = [{index}, 0, 1]").unwrap();
        if index % 10 != 0 {
            writeln!(text, "parent = 'Top {}'", index / 10 * 10).unwrap();
        }
        writeln!(text, "[object.Spinner]\nspeed = 2\n").unwrap();
    }
    let mut bakery = Bakery::new(Loader::new(MemoryFiles::new().with("tops.toml", text)));
    bakery.add::<Spinner>().unwrap();
    let (mut live, mut world) = (LiveScene::open(&bakery, "tops.toml").unwrap(), World::new());
    dotwork::transform::install(&mut world);
    live.load(&mut world).unwrap();
    (live, world)
}

fn edit_and_undo((live, world): &mut (LiveScene, World), edit: &Edit) {
    let patch = |live: &mut LiveScene, world: &mut World| {
        let patch = live.patch(world).unwrap();
        assert!(patch.created + patch.changed + patch.destroyed > 0);
    };
    live.source_mut().apply(edit.clone()).unwrap();
    patch(live, world);
    live.source_mut().undo().unwrap();
    patch(live, world);
}

fn editing_rows(growth: &mut Growth<'_>) {
    let top = |index: usize| ObjectId::from_key(&format!("Top {index}"));
    let spinner = SceneComponentId { object: top(5), type_name: "Spinner", index: 0 };
    let new = SourceObject::new("New").with(SourceComponent::new("Spinner"));
    let edits = [
        ("live_undo_field", Edit::set_field(spinner, "speed", 3)),
        ("live_rename", Edit::Rename(top(20), "Renamed".to_owned())),
        ("live_reparent", Edit::SetParent(top(5), Some(top(9_000)))),
        ("live_add", Edit::add_object(new, Some(top(30)))),
        ("live_remove", Edit::RemoveObject(top(41))),
    ];
    // An edit and its undo, each patched into the world. The times should be equal.
    for (name, edit) in &edits {
        growth.row(name, 10_000, live_scene, |bencher, state| {
            bencher.iter(|| edit_and_undo(state, edit));
        });
    }

    // The same, and a look at the objects in order, as an editor takes. Ten apart.
    growth.row("live_reparent_and_list", 10_000, live_scene, |bencher, state| {
        bencher.iter(|| {
            edit_and_undo(state, &edits[2].1);
            black_box(state.0.source().document().scene().objects().len())
        });
    });

    // The text to save, with all those edits in it. Ten apart.
    let edited = |count: usize| {
        let (mut live, _) = live_scene(count);
        edits.iter().for_each(|(_, edit)| live.source_mut().apply(edit.clone()).unwrap());
        live
    };
    growth.row("live_text", 10_000, edited, |bencher, live| {
        bencher.iter(|| live.source().document().text().unwrap());
    });
}
