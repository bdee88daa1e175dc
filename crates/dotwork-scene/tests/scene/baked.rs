//! Writing baked scenes and reading them into stores.

use std::alloc::Layout;
use std::sync::Arc;

use dotwork_macros::Component;
use dotwork_scene::{DwsFile, FileKind, Name, SceneErrorKind, SceneWriter, Section};
use dotwork_storage::{Buffer, Entity, Prefab, RuntimeComponent, Shape, Store, Values};

use crate::support::*;

#[test]
fn every_sort_of_component_loads_whether_its_type_is_registered_before_after_or_never() {
    let bytes = bake(&populated());
    let [mut before, mut after, mut never] = [(); 3].map(|()| Store::new());
    register_all(&mut before);
    for store in [&mut before, &mut after, &mut never] {
        add_to(store, &bytes).unwrap();
    }
    register_all(&mut after);
    for store in [&before, &after, &never] {
        assert_populated(store);
        assert_eq!((store.entity_count(), store.hash()), (5, before.hash()));
    }
}

#[test]
fn a_program_that_lacks_the_types_can_write_them_again_unchanged() {
    let mut source = populated();
    let section = source.register::<Section>();
    let section = source.type_set(&[section]);
    source.remove(named(&source, "Dog"), section);
    let (bytes, mut relay) = (bake(&source), Store::new());
    let order = add_to(&mut relay, &bytes).unwrap();
    assert_eq!(SceneWriter::new(&relay).entities(&order).write().unwrap().bytes, bytes);
}

#[test]
fn the_bytes_do_not_depend_on_handles_registration_chunks_or_padding() {
    let fill = |store: &mut Store, scatter: bool| {
        let make = |n: u32| (Score(n), Padded { alive: n.is_multiple_of(2), weight: n.into() });
        let entities = store.spawn_batch((0..67_000).map(make));
        store.add(entities[5], Target(entities[66_999])).unwrap();
        if scatter {
            let alert = store.bundle_set::<Alert>();
            for &entity in entities.iter().step_by(7) {
                store.add(entity, Alert).unwrap();
                store.remove(entity, alert);
            }
        }
        SceneWriter::new(store).entities(&entities).write().unwrap().bytes
    };
    let mut used = Store::new();
    register_all(&mut used);
    // These leave ones in the blocks that the padded values then get.
    used.spawn_batch((0..67_000).map(|_| Wide([u64::MAX; 2])));
    used.clear();
    assert!(fill(&mut Store::new(), false) == fill(&mut used, true));
}

#[derive(Component)]
struct Wide<const N: usize>([u64; N]);

#[test]
fn long_runs_are_cut_into_chunks_with_their_masks_and_shared_and_chunk_values() {
    let mut source = Store::new();
    let entities = source.spawn_batch((0..66_000).map(|n| (Score(n), Alert)));
    let (alert, blue) = (source.register::<Alert>(), source.share(Team("blue".into())));
    source.set_shared_on_chunks(&source.chunks_in_order(), &blue).unwrap();
    source.add_chunk_component_to_chunks::<Heat>(&source.chunks_in_order());
    source.get_mut::<Heat>(entities[65_999]).unwrap().0 = 9;
    source.spawn_batch((66_000..66_300).map(|n| (Score(n), Alert, Wide([n.into(); 1500]))));
    let is_off = |n: u32| n.is_multiple_of(127);
    for entity in source.entities().collect::<Vec<_>>() {
        let off = is_off(source.get::<Score>(entity).unwrap().0);
        source.set_enabled(entity, alert, !off).unwrap();
    }

    let mut target = Store::new();
    register_all(&mut target);
    let (loaded, alert) =
        (add_to(&mut target, &bake(&source)).unwrap(), target.register::<Alert>());
    target.register::<Wide<1500>>();
    assert_eq!(loaded.len(), 66_300);
    for (entity, n) in loaded.into_iter().zip(0..) {
        assert_eq!(target.get(entity), Ok(&Score(n)));
        assert_eq!(target.is_enabled(entity, alert), Ok(!is_off(n)));
        match entities.get(n as usize) {
            Some(&original) => {
                assert_eq!(target.get::<Heat>(entity), source.get(original));
                assert_eq!(target.get::<Team>(entity), source.get(original));
            }
            None => assert_eq!(target.get::<Wide<1500>>(entity).unwrap().0[1499], u64::from(n)),
        }
    }
    target.check_invariants().unwrap();
}

#[test]
fn references_lead_into_their_own_copy_and_never_to_a_bystander() {
    let mut source = Store::new();
    let (inside, outside) = (source.spawn(Score(1)), source.spawn(Score(2)));
    let first = source.spawn((Target(inside), friends([outside, inside, outside])));
    let second = source.spawn(Target(outside));
    let baked = SceneWriter::new(&source).entities(&[first, inside, second]).write().unwrap();
    assert_eq!(baked.entities, [first, inside, second]);
    let cut = baked.cut_references.iter().map(|cut| (cut.entity, &*cut.component, cut.target));
    let in_buffer = (first, "Buffer<Friend>", outside);
    assert_eq!(cut.collect::<Vec<_>>(), [in_buffer, in_buffer, (second, "Target", outside)]);

    let mut busy = populated();
    for _ in 0..2 {
        let [first, inside, second] = add_to(&mut busy, &baked.bytes).unwrap()[..] else {
            panic!()
        };
        assert_eq!((busy.get(first), busy.get(inside)), (Ok(&Target(inside)), Ok(&Score(1))));
        assert_eq!(busy.get(first), Ok(&friends([Entity::NULL, inside, Entity::NULL])));
        assert_eq!(busy.get(second), Ok(&Target(Entity::NULL)));
    }
    assert_populated(&busy);
}

#[test]
fn only_references_to_the_same_section_or_section_zero_are_kept() {
    let mut source = Store::new();
    let all = [0, 1, 2].map(|number| source.spawn(Section(number)));
    all.iter().for_each(|&entity| source.add(entity, friends(all)).unwrap());
    let baked = SceneWriter::new(&source).write().unwrap();
    let cut = baked.cut_references.iter().map(|cut| (cut.entity, cut.target_section.unwrap()));
    assert_eq!(cut.collect::<Vec<_>>(), [(all[0], 1), (all[0], 2), (all[1], 2), (all[2], 1)]);
    assert!(baked.cut_references[0].to_string().contains("in section 1, so it will load as null"));

    let (mut target, null) = (populated(), Entity::NULL);
    let [a, b, c] = add_to(&mut target, &baked.bytes).unwrap()[..] else { panic!() };
    let found = [a, b, c].map(|entity| target.get::<Buffer<Friend>>(entity).unwrap().clone());
    assert_eq!(found, [[a, null, null], [a, b, null], [a, null, c]].map(friends));
}

#[test]
fn transient_cleanup_and_excluded_types_and_destroyed_entities_are_left_out() {
    let mut source = Store::new();
    source.spawn((Score(1), Cache(1), Handle(1), Alert, Section(0)));
    let lingering = source.spawn((Score(2), Handle(2)));
    source.destroy(lingering);
    let baked = SceneWriter::new(&source).without(source.find::<Alert>()).write().unwrap();
    let mut plain = Store::new();
    plain.spawn(Score(1));
    assert_eq!(baked.bytes, bake(&plain));
}

#[test]
fn an_opaque_component_is_refused_by_name() {
    let mut source = Store::new();
    source.spawn(Socket);
    let refusal = SceneWriter::new(&source).write();
    assert_refused(refusal, SceneErrorKind::Incompatible, "`Socket` is opaque");
}

#[test]
fn a_blob_is_stored_once_and_loaded_once() {
    let mut source = Store::new();
    for section in [0, 0, 1] {
        source.spawn((look(1.0), Section(section)));
    }
    source.spawn(look(2.0));
    let bytes = bake(&source);
    assert_eq!(bytes.windows(9).filter(|window| window == b"a palette").count(), 1);

    let mut target = Store::new();
    register_all(&mut target);
    let loaded = add_to(&mut target, &bytes).unwrap();
    let outline = |at: usize| &*target.get::<Look>(loaded[at]).unwrap().0;
    assert!(std::ptr::eq(outline(0), outline(3)));
    assert!(std::ptr::eq(&*outline(0).palette, &*outline(2).palette));
}

#[test]
fn a_type_defined_at_run_time_keeps_its_fields() {
    let health = RuntimeComponent::new("Health", Layout::new::<[u16; 2]>());
    let info = Arc::new(health.field("now", 2, Shape::U16).into_info().unwrap());
    let mut source = Store::new();
    source.spawn_values(1, vec![Values::from_bytes(&info, &[9, 9, 5, 6]).unwrap()]).unwrap();
    let mut target = Store::new();
    let (loaded, health) = (add_to(&mut target, &bake(&source)), target.register_info(&info));
    assert_eq!(target.bytes(loaded.unwrap()[0], health.unwrap()).unwrap(), [0, 0, 5, 6]);
}

#[test]
fn instances_of_a_loaded_prefab_have_no_name() {
    let (mut source, mut target) = (Store::new(), Store::new());
    source.spawn((Prefab, Name::new("Cube"), Score(4)));
    let prefab = add_to(&mut target, &bake(&source)).unwrap()[0];
    let instance = target.instantiate(prefab, 1).unwrap()[0];
    assert_eq!((named(&target, "Cube"), target.get(instance)), (prefab, Ok(&Score(4))));
}

#[test]
fn the_summary_comes_from_the_files_own_schema() {
    let inner = bake(&Store::new());
    let bytes = SceneWriter::new(&populated()).embed("cellar", &inner).write().unwrap().bytes;
    let summary = DwsFile::from_bytes(&bytes).unwrap().summary().unwrap();
    assert_eq!((summary.kind, summary.entities), (FileKind::Scene, 5));
    assert_eq!((summary.sections, summary.embedded), (vec![0, 3], vec!["cellar".to_owned()]));
    let archetypes =
        summary.archetypes.iter().map(|found| (found.components.join(" "), found.entities));
    let expected = [
        ("", 1),
        ("Alert Look Mood ObjectName Score", 2),
        ("Buffer<Friend> Look ObjectName Target", 1),
        ("Heat Mood ObjectName Padded Team", 1),
    ];
    assert_eq!(archetypes.collect::<Vec<_>>(), expected.map(|(names, n)| (names.to_owned(), n)));
    let (_, padded) = summary.types.iter().find(|(name, _)| &**name == "Padded").unwrap();
    assert_eq!(padded.to_string(), "{ alive: bool, weight: f64 }");
}

#[test]
fn the_writer_refuses_what_the_reader_would() {
    let mut source = Store::new();
    for number in 0..4097 {
        let info = RuntimeComponent::new(&format!("T{number}"), Layout::new::<()>()).into_info();
        let value = Values::default_of(&Arc::new(info.unwrap())).unwrap();
        source.spawn_values(1, vec![value]).unwrap();
    }
    let refusal = SceneWriter::new(&source).write();
    assert_refused(refusal, SceneErrorKind::Limit, "more than 4096 component types");
}
