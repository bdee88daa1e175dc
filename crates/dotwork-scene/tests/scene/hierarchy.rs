//! Parents and children in files.

use dotwork_ecs::{Buffer, Entity, World};
use dotwork_scene::{
    DwsFile, FileKind, LoadOptions, Name, Saves, SceneErrorKind, SceneWriter, Scenes, Section,
};
use dotwork_transform::{Children, Hierarchy, LocalToWorld, LocalTransform, Parent};

use crate::game::run;
use crate::support::*;

/// A chain of three, each one metre beyond its parent, in these sections.
fn chain(sections: [u32; 3]) -> World {
    let (mut world, mut parent) = (World::new(), None);
    for (name, section) in ["root", "child", "grandchild"].into_iter().zip(sections) {
        let place = (LocalTransform::from_xyz(1.0, 0.0, 0.0), LocalToWorld::IDENTITY);
        let entity = world.spawn((Name::new(name), place, Section(section)));
        world.set_parent(entity, parent.replace(entity)).unwrap();
    }
    world
}

pub fn samples() -> [(FileKind, Vec<u8>); 2] {
    let world = chain([0, 0, 1]);
    [(FileKind::Scene, bake(world.store())), (FileKind::Save, world.save().unwrap())]
}

#[test]
fn a_child_in_another_section_joins_its_parent_and_leaves_it() {
    let baked = SceneWriter::new(chain([0, 1, 1]).store()).write().unwrap();
    assert_eq!(baked.cut_references, []);
    let in_tool = DwsFile::from_bytes(&baked.bytes).unwrap().to_store().unwrap();
    assert_eq!(in_tool.get::<Children>(named(&in_tool, "root")).unwrap().len(), 1);

    let mut world = World::new();
    world.provide_scene("chain", baked.bytes);
    let offset = LocalTransform::from_xyz(10.0, 0.0, 0.0);
    let options = LoadOptions::new().blocking();
    let scene =
        world.load_scene_with("chain", options.clone().new_instance_at(offset).sections([]));
    let (scene, root) = (scene.unwrap(), named(world.store(), "root"));
    assert!(!world.has::<Children>(root));
    world.load_sections(scene, options).unwrap();
    let [child, grandchild] = ["child", "grandchild"].map(|name| named(world.store(), name));
    assert!(world.get::<Children>(root).unwrap().iter().eq([child]));

    let mut loaded = World::new();
    loaded.load_save(&world.save().unwrap()).unwrap();
    loaded.unload_section(scene, 1).unwrap();
    assert!(!loaded.has::<Children>(root));

    dotwork_transform::install(&mut world);
    run(&mut world, 1);
    assert_eq!(world.get::<LocalToWorld>(grandchild).unwrap().position().x, 13.0);
}

#[test]
fn a_parent_that_cannot_be_reached_is_reported_and_leaves_a_root() {
    let baked = SceneWriter::new(chain([0, 1, 2]).store()).write().unwrap();
    let cut: Vec<&str> = baked.cut_references.iter().map(|cut| &*cut.component).collect();
    assert_eq!(cut, ["Parent"]);
    let mut world = World::new();
    world.provide_scene("chain", baked.bytes);
    world.load_scene_now("chain").unwrap();
    assert!(!world.has::<Parent>(named(world.store(), "grandchild")));
}

/// Components that a file cannot tell from the hierarchy's, but that anything can be put in.
mod unchecked {
    use dotwork_storage::{BufferElement, Data, DataError, Decoder, Descriptor, Encoder, Shape};

    use super::*;

    #[derive(dotwork_ecs::Component)]
    pub struct Parent {
        pub entity: Entity,
    }

    pub struct Child(pub Entity);

    /// It does not declare its entity, since a fresh world's handles are also a scene's links.
    impl Data for Child {
        fn shape() -> Shape {
            Shape::Entity
        }

        fn encode(&self, output: &mut Encoder) {
            output.write(&self.0);
        }

        fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
            input.read().map(Self)
        }
    }

    impl BufferElement for Child {
        type Inline = [Self; 1];

        fn descriptor() -> Descriptor<Buffer<Self>> {
            Descriptor::new("Children").with_schema()
        }
    }
}

#[test]
fn a_file_with_a_cycle_or_a_one_sided_link_is_refused() {
    for (members, listed, reason) in
        [(1, true, "its own parent"), (3, true, "is a cycle"), (2, false, "disagree")]
    {
        let mut source = World::new();
        let ring = source.spawn_batch((0..members).map(Score));
        for (&child, &parent) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            source.add(child, unchecked::Parent { entity: parent }).unwrap();
            if listed {
                source.add(parent, Buffer::from_iter([unchecked::Child(child)])).unwrap();
            }
        }
        for mut world in [World::new(), chain([0; 3])] {
            let before = world.hash();
            world.provide_scene("ring", bake(source.store()));
            assert_refused(world.load_scene_now("ring"), SceneErrorKind::Damaged, reason);
            assert_refused(
                world.load_save(&source.save().unwrap()),
                SceneErrorKind::Damaged,
                reason,
            );
            assert_eq!(world.hash(), before);
        }
    }
}

#[test]
fn a_games_own_type_may_have_the_name_of_an_engine_type_that_it_does_not_use() {
    #[derive(dotwork_ecs::Component, Debug, PartialEq)]
    struct Parent(u8);

    let [mut source, mut from_save, mut from_scene] = [(); 3].map(|()| World::new());
    source.spawn(Parent(2));
    from_save.load_save(&source.save().unwrap()).unwrap();
    from_scene.provide_scene("home", bake(source.store()));
    from_scene.load_scene_now("home").unwrap();
    for mut world in [from_save, from_scene] {
        assert_eq!(world.query::<&Parent>().single(), Ok(&Parent(2)));
    }
}
