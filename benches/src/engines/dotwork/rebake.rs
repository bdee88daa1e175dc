//! One edited field reaching a running world: by a live patch, and by baking and loading it all.

use dotwork::authoring::{
    Document, Edit, Loader, MemoryFiles, SceneComponentId, Source, SourceObject,
};
use dotwork::bake::LiveScene;
use dotwork::prelude::*;
use dotwork::scene::Scenes;

use crate::support::world_on;
use crate::{Checksum, Trial, inputs};

#[derive(Component, Clone, Copy)]
struct BakedSpin {
    radians_per_second: f32,
}

#[derive(Authoring)]
struct RotationSpeed {
    degrees_per_second: f32,
}

impl Bake for RotationSpeed {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, BakedSpin { radians_per_second: self.degrees_per_second.to_radians() })
    }
}

/// The bakery, the scene, and the edits to make to it.
fn authored(size: usize) -> (Bakery, Document, impl Iterator<Item = Edit>) {
    let mut bakery = Bakery::new(Loader::new(MemoryFiles::new()));
    bakery.add::<RotationSpeed>().expect("there is one type");
    let mut source = Source::default();
    for (index, degrees_per_second) in inputs::authored_speeds(size).into_iter().enumerate() {
        let object = SourceObject::new(format!("Cube {index}"));
        source.objects.push(object.with(&RotationSpeed { degrees_per_second }));
    }
    let document =
        Document::from_source(bakery.loader(), "cubes.toml", source).expect("it is valid");
    let speeds: Vec<SceneComponentId> =
        document.scene().objects().iter().map(|it| it.components()[0].id()).collect();
    let edits = (0..).map(move |edit| {
        let (object, speed) = inputs::authored_edit(size, edit);
        Edit::set_field(speeds[object], "degrees_per_second", speed)
    });
    (bakery, document, edits)
}

fn speeds(world: &mut World) -> Checksum {
    Checksum::of(world.query::<&BakedSpin>().iter().map(|spin| [spin.radians_per_second]))
}

pub fn live(size: usize) -> Trial {
    let (bakery, document, edits) = authored(size);
    let (mut live, mut world) = (LiveScene::new(&bakery, document).expect("it bakes"), world_on(1));
    live.load(&mut world).expect("it loads");
    Trial::warm(
        (world, live, edits),
        |(world, live, edits)| {
            live.source_mut().apply(edits.next().expect("they never end")).expect("it is valid");
            live.patch(world).expect("it bakes");
        },
        |(world, ..)| speeds(world),
    )
}

/// Starts from the expanded scene, so it pays for no parsing.
pub fn clean(size: usize) -> Trial {
    let (bakery, document, edits) = authored(size);
    let baked_world = move |document: &Document| {
        let mut world = world_on(1);
        world.provide_scene(
            "cubes",
            bakery.bake_scene(document.scene()).expect("it bakes").into_bytes(),
        );
        world.load_scene_now("cubes").expect("it loads");
        world
    };
    Trial::warm(
        (baked_world(&document), document, edits),
        move |(world, document, edits)| {
            document.apply(edits.next().expect("they never end")).expect("it is valid");
            *world = baked_world(document);
        },
        |(world, ..)| speeds(world),
    )
}
