//! After any edit, an incremental bake gives the bytes of a clean one, and the patched world holds
//! what a fresh load of those bytes does.

use dotwork_authoring::*;
use dotwork_bake::LiveScene;
use dotwork_ecs::{Entity, World};
use dotwork_scene::{Name, SceneMember};
use dotwork_storage::Value as Stored;
use glam::Vec3;
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::support::*;

const FLAGS: [&str; 10] = ["", "r", "r", "d", "d", "w", "wd", "m", "dn", "rb"];

fn random_edit(scene: &Scene, step: usize, random: &mut Pcg32) -> Edit {
    let mut below = |count: usize| random.next_u32() as usize % count.max(1);
    let new = SourceObject::new(format!("N{step}"));
    if scene.objects().len() < 3 {
        return Edit::add_object(new, None);
    }
    let [object, other] = [(); 2].map(|()| &scene.objects()[below(scene.objects().len())]);
    let (id, number, flags) = (object.id(), below(10) as i32, FLAGS[below(FLAGS.len())]);
    let component = match below(8) {
        0 | 1 => SourceComponent::new("Spinner").with("speed", number - 1),
        2 => SourceComponent::new("Spinner").with("target", other.id()),
        3 => SourceComponent::new("Surveyor"),
        4 => SourceComponent::new("Planet").with("moons", number % 3).with("flags", flags),
        5 => SourceComponent::new("Spawner").with("prefab", ["top.toml", "pair.toml"][below(2)]),
        _ => SourceComponent::new("Uses").with("flags", flags),
    };
    let present = object.components().get(below(object.components().len())).map(SceneComponent::id);
    match (below(16), present) {
        (0 | 1, _) => Edit::SetParent(id, (number > 1).then_some(other.id())),
        (2, _) => Edit::add_object(new.with(component), Some(id)),
        (3, _) => Edit::add_object(new.with_prefab("pair.toml"), Some(id)),
        (4, _) => Edit::RemoveObject(id),
        (5, _) => {
            let (position, scale) =
                (Vec3::splat(number as f32), Vec3::new(1.0, 1.0 + below(2) as f32, 1.0));
            Edit::SetPose(
                id,
                Pose { position, rotation: rotation_from_euler(position * 9.0), scale },
            )
        }
        (6, _) => Edit::SetActive(id, number > 4),
        (7, _) => Edit::SetSection(id, number as u32 % 3),
        (8, Some(present)) => Edit::SetEnabled(present, number > 4),
        (9, Some(present)) => Edit::RemoveComponent(present),
        (10..13, Some(present)) => match present.type_name {
            "Spinner" if number > 4 => Edit::set_field(present, "paused", number > 7),
            "Spinner" => Edit::set_field(present, "target", other.id()),
            "Planet" if number > 4 => Edit::set_field(present, "moons", number % 3),
            "Planet" | "Uses" => Edit::set_field(present, "flags", flags),
            _ => Edit::Rename(id, new.name),
        },
        _ => Edit::AddComponent(id, component),
    }
}

fn random_prefabs(files: &MemoryFiles, random: &mut Pcg32) {
    let mut below = |count: usize| random.next_u32() as usize % count;
    let top = TOP
        .replace('5', &below(9).to_string())
        .replace("\"r\"", &format!("'{}'", FLAGS[below(10)]));
    let extra =
        ["Surveyor = {}", "Spawner.prefab = 'pair.toml'", "Spawner.prefab = 'top.toml'"][below(3)];
    files.insert("top.toml", top);
    files.insert(
        "pair.toml",
        scene(&[&format!("name = 'Pair', {extra}"), "parent = 'Pair', prefab = 'top.toml'"]),
    );
}

/// A change can take away what an override names. It must then fail to patch, and is taken back.
fn change_prefabs(
    files: &MemoryFiles,
    live: &mut LiveScene,
    world: &mut World,
    random: &mut Pcg32,
) {
    let prefabs = ["top.toml", "pair.toml"].map(FilePath::new);
    let old = prefabs.each_ref().map(|file| files.read(file, u64::MAX).unwrap());
    random_prefabs(files, random);
    live.reload(&prefabs);
    let document = live.source().document();
    let source = Source::from_text(&document.text().unwrap(), &FILE.into()).unwrap();
    if let Err(error) = document.loader().context().expand(&FILE.into(), &source) {
        assert_eq!(live.patch(world).unwrap_err().cause(), error.cause());
        prefabs.iter().zip(old).for_each(|(file, text)| files.insert(file, text));
        live.reload(&prefabs);
    }
}

/// Each entity's components as text, in order. A reference shows its target's own components.
fn contents(world: &World) -> Vec<String> {
    let store = world.store();
    let describe = |entity: Entity, show: &dyn Fn(Entity) -> String| {
        let Ok(member) = world.get::<SceneMember>(entity) else { return String::new() };
        let mut text = format!("section {}", member.section());
        for &id in store.archetype_of(entity).unwrap().types() {
            let name = store.info(id).name();
            if Some(id) != store.find::<SceneMember>() {
                let value = shown(&store.value(entity, id).unwrap(), show, &**name == "Children");
                text += &format!(" {name} {} {value}", store.is_enabled(entity, id).unwrap());
            }
        }
        text
    };
    let shallow = |entity: Entity| {
        describe(entity, &|target| {
            world.get::<Name>(target).map(Name::to_string).unwrap_or_default()
        })
    };
    let mut entities: Vec<String> =
        all_with::<SceneMember>(world).into_iter().map(|it| describe(it, &shallow)).collect();
    entities.sort();
    entities
}

fn shown(value: &Stored, show: &dyn Fn(Entity) -> String, is_unordered: bool) -> String {
    let mut parts: Vec<String> = match value {
        Stored::Entity(entity) => return format!("<{} {}>", entity.is_null(), show(*entity)),
        Stored::List(items) => items.iter().map(|it| shown(it, show, is_unordered)).collect(),
        Stored::Struct(fields) => {
            fields.iter().map(|(_, it)| shown(it, show, is_unordered)).collect()
        }
        other => return other.to_string(),
    };
    if is_unordered {
        parts.sort();
    }
    format!("({})", parts.join(" "))
}

#[test]
fn incremental_baking_equals_clean_baking() {
    let (mut successes, mut failures) = (0, 0);
    for seed in 0..12 {
        let mut random = Pcg32::seed_from_u64(seed);
        let files = files(&["name = 'Root', Uses.flags = 'd'"]);
        random_prefabs(&files, &mut random);
        let bakery = bakery(&files);
        let (mut live, mut world) = running(&bakery);
        for step in 0..40 {
            if random.next_u32() % 10 == 0 {
                change_prefabs(&files, &mut live, &mut world, &mut random);
            } else {
                let edit = random_edit(live.source().document().scene(), step, &mut random);
                if let Err(error) = live.source_mut().apply(edit.clone()) {
                    assert!(
                        matches!(edit, Edit::SetParent(..) | Edit::RemoveObject(_)),
                        "seed {seed}: {error}"
                    );
                }
            }
            let before = world.store().hash();
            let patched = live.patch(&mut world);
            let clean = bakery.bake_scene(live.source().document().scene());
            assert_eq!(
                patched.is_ok(),
                clean.is_ok(),
                "seed {seed}, step {step}: {patched:?} {clean:?}"
            );
            let Ok(clean) = clean else {
                assert_eq!(world.store().hash(), before, "seed {seed}, step {step}");
                live.source_mut().undo().unwrap();
                failures += 1;
                continue;
            };
            assert!(live.to_bytes().unwrap() == clean.bytes(), "seed {seed}, step {step}");
            assert_eq!(contents(&world), contents(&loaded(&clean)), "seed {seed}, step {step}");
            world.check_invariants().unwrap();
            successes += 1;
        }
    }
    assert!(successes > 350 && failures > 10, "{successes} passes succeeded and {failures} failed");
}
