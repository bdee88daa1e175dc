//! Whatever is edited, the text says what the scene in memory does, and undo retraces every step.

use dotwork_authoring::*;
use glam::Vec3;
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::support::*;

const STARTS: [&str; 5] = [
    r#"
[[object]]
name = "A"
[[object.Lamp]]
power = 1 # first
[object.Guard]
lamp = "A"
[[object.Lamp]]
[object.Lamp.color]
r = 0.5

[[object]]
prefab = "../parts/keep.toml"
[[object.override]]
target = "Door"
Lamp = { power = 2 }
[[object.override]]
target = "Flag"
[object.guard]
speed = 1

[[object]]
name = "B"
torch.power = 3
[[object]]
name = "B"
Guard = { waypoints = ["Keep/Door", "A"] }
"#,
    r#"object = [
  { name = "A", Lamp = [{ power = 1 }, { power = 2 }] },
  { name = "B", prefab = "../parts/tower.toml", override = { target = "Bell", scale = 2 } },
]
"#,
    "# Nothing yet.\n",
    r#"strict = false
object = [
  { name = "A", sibling_index = 2, Guard = { waypoints = ["Door#2", "Gone"], lamp = "Keep" } },
  # The first door.
  { name = "Door", parent = "A", Mystery = {} },
  { name = "Door", parent = "A", sibling_index = 0 },
  { name = "Keep", prefab = "../parts/tower.toml" },
  { name = "B", parent = "Keep/Door", sibling_index = 0, Guard.waypoints = ["Keep/Bell"] },
  { id = "last", parent = "Keep" }
]
"#,
    r#"[[Object]]
prefab = "../parts/tower.toml"

# A variant's objects can name those of its base.
[[Object]]
name = "A"
parent = "Door"
Guard.waypoints = ["Bell"]
"#,
];

fn random_edit(scene: &Scene, random: &mut Pcg32) -> Edit {
    let mut below = |count: usize| random.next_u32() as usize % count;
    let name = ["A", "B", "Door", "Keep", ""][below(5)];
    if scene.objects().is_empty() {
        return Edit::add_object(SourceObject::new(name), None);
    }
    let [object, other] = [(); 2].map(|()| &scene.objects()[below(scene.objects().len())]);
    let (id, number) = (object.id(), below(10) as i32);
    let component =
        object.components().get(below(object.components().len().max(1))).map(SceneComponent::id);
    match (below(16), component) {
        (0, _) => Edit::Rename(id, name.to_owned()),
        (1, _) => Edit::SetParent(id, (number > 2).then_some(other.id())),
        (2, _) => Edit::add_object(SourceObject::new(name), Some(id)),
        (3, _) => Edit::add_object(SourceObject::new(name).with_prefab("parts/keep.toml"), None),
        (4, _) => Edit::RemoveObject(id),
        (5, _) => {
            Edit::SetPose(id, Pose { position: Vec3::splat(number as f32 / 7.0), ..other.pose() })
        }
        (6, _) => Edit::SetActive(id, number > 4),
        (7, _) => Edit::SetSection(id, number as u32),
        (8, Some(component)) => Edit::SetEnabled(component, number > 4),
        (9 | 10, Some(component)) => Edit::RemoveComponent(component),
        (11.., Some(component)) => match (component.type_name, number) {
            ("Lamp", 0..5) => Edit::set_field(component, "power", number),
            ("Lamp", _) => Edit::set_field(component, "color.g", 0.25),
            (_, 0..5) => Edit::set_field(
                component,
                "waypoints",
                SourceValue::list(vec![other.id(); below(4)]),
            ),
            _ => Edit::set_field(
                component,
                "lamp",
                SourceValue::component_reference(other.key(), below(2) as u32),
            ),
        },
        _ if number > 4 => {
            Edit::AddComponent(id, SourceComponent::new("Lamp").with("power", number))
        }
        _ => Edit::AddComponent(id, SourceComponent::new("Guard").with("waypoints", [other.id()])),
    }
}

/// The outline with each object's components in order of type, since an inline table cannot
/// interleave them.
fn meaning(scene: &Scene) -> Vec<String> {
    let mut source = scene.to_source();
    source.objects.iter_mut().for_each(|it| it.components.sort_by_key(|it| it.type_name.clone()));
    outline(&loader(&files("")).context().expand(&FILE.into(), &source).unwrap())
}

#[test]
fn text_and_undo_follow_random_edits() {
    for seed in 0..75 {
        let (start, mut random) = (STARTS[seed % STARTS.len()], Pcg32::seed_from_u64(seed as u64));
        let mut document = Document::open(&loader(&files(start)), FILE).unwrap();
        let mut history = vec![document.scene().clone()];
        for _ in 0..25 {
            let edit = random_edit(document.scene(), &mut random);
            let changes = match (document.apply(edit.clone()), &edit) {
                (Ok(changes), _) => changes,
                (Err(_), Edit::SetParent(..) | Edit::SetField(..)) => continue,
                // With a second root it is no variant, and those names lead nowhere.
                (Err(_), _) if start.contains("variant") => continue,
                (Err(error), _) => {
                    panic!("seed {seed}: {edit:?}: {error}\n{}", document.text().unwrap())
                }
            };
            let (scene, text) = (document.scene(), document.text().unwrap());
            let expected = scene.changes_since(history.last());
            assert!(
                changes.len() == expected.len() && changes.iter().all(|it| expected.contains(it))
            );
            let reread = load(&text)
                .unwrap_or_else(|error| panic!("seed {seed}: {edit:?}: {error}\n{text}"));
            assert!(meaning(&reread) == meaning(scene), "seed {seed}: {edit:?}\n{text}");
            history.push(scene.clone());
        }
        history.pop();
        for earlier in history.iter().rev() {
            document.undo().unwrap();
            assert_eq!(document.scene().changes_since(Some(earlier)), [], "seed {seed}");
        }
        assert_eq!(document.text().unwrap(), start);
    }
}

/// Looking at a scene puts its objects in order, which must make no difference to later edits.
#[test]
fn edits_give_the_same_scene_whether_or_not_it_is_looked_at_between_them() {
    for seed in 0..50 {
        let (start, mut random) = (STARTS[seed % STARTS.len()], Pcg32::seed_from_u64(seed as u64));
        let [mut watched, mut unwatched] =
            [(); 2].map(|()| Document::open(&loader(&files(start)), FILE).unwrap());
        for _ in 0..40 {
            let (edit, choice) = (random_edit(watched.scene(), &mut random), random.next_u32() % 8);
            let [first, second] = [&mut watched, &mut unwatched].map(|document| match choice {
                0 | 1 => document.undo(),
                2 => document.redo(),
                _ => document.apply(edit.clone()),
            });
            assert_eq!(first, second, "seed {seed}");
        }
        let scene = unwatched.scene();
        assert_eq!(outline(scene), outline(watched.scene()), "seed {seed}");
        assert_eq!(meaning(scene), meaning(&load(&unwatched.text().unwrap()).unwrap()));
        for (index, object) in scene.objects().iter().enumerate() {
            let below =
                object.children().iter().map(|&it| scene.subtree(scene.index_of(it).unwrap()));
            assert!(below.flatten().eq(scene.subtree(index).skip(1)), "seed {seed}");
        }
    }
}
