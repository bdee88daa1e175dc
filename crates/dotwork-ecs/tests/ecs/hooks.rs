//! Add and remove hooks.

use dotwork_ecs::*;

use crate::support::*;

/// A world that notes `+n` and `-n` for each `Health(n)` that comes and goes.
fn watched() -> (World, Log) {
    let (mut world, log) = (World::new(), Log::default());
    let note = |sign: char| {
        let log = log.clone();
        move |world: &mut HookContext, entity| {
            log.note(format!("{sign}{}", world.get::<Health>(entity).unwrap().0));
        }
    };
    world.on_add::<Health>(note('+'));
    world.on_remove::<Health>(note('-'));
    (world, log)
}

#[test]
fn hooks_run_by_entity_then_type_name_then_as_added_and_commands_last() {
    let (mut world, log) = (World::new(), Log::default());
    let note = |name: &'static str| {
        let log = log.clone();
        move |world: &mut HookContext, entity: Entity| {
            let (log, entry) = (log.clone(), format!("{name}{}", entity.index()));
            log.note(&entry);
            world.commands().run((), move |_, ()| {
                log.note(entry.to_uppercase());
                Ok(())
            });
        }
    };
    world.on_add::<Health>(note("h"));
    world.on_add::<Armor>(note("a"));
    world.on_add::<Health>(note("i"));
    world.spawn_batch([(Health(0), Armor(0)); 2]);
    assert_eq!(log.take(), "a0 h0 i0 a1 h1 i1 A0 H0 I0 A1 H1 I1");
}

#[test]
fn overwriting_a_value_runs_no_hook() {
    let (mut world, log) = watched();
    let entity = world.spawn(Health(1));
    world.add(entity, (Health(2), Enemy)).unwrap();
    world.add_all(matching::<()>(), Health(3));
    world.remove::<(Health, Armor)>(entity);
    assert_eq!(log.take(), "+1 -3");
}

#[test]
fn a_move_runs_the_sources_remove_hooks_and_the_targets_add_hooks() {
    let ((mut source, left), (mut target, came)) = (watched(), watched());
    let all = spawn_healths(&mut source, 2);
    target.move_from(&mut source, &all[1..]).unwrap();
    target.move_all_from(&mut source).unwrap();
    assert_eq!([left.take(), came.take()], ["+0 +1 -1 -0", "+1 +0"]);
}

#[test]
fn hooks_can_spawn_during_a_batch_spawn_and_during_a_destroy() {
    let mut world = World::new();
    world.on_add::<Health>(|world, entity| _ = world.commands().spawn(Target(entity)));
    world.on_remove::<Health>(|world, _| _ = world.commands().spawn(Armor(0)));
    let all = spawn_healths(&mut world, 200);
    assert!(world.query::<&Target>().iter().map(|target| target.0).eq(all.iter().copied()));
    world.destroy(all[0]);
    world.destroy_all(matching::<With<Health>>());
    assert_eq!((world.query::<&Armor>().count(), world.entity_count()), (200, 400));
    world.check_invariants().unwrap();
}

#[test]
fn a_long_chain_of_hooks_does_not_grow_the_stack() {
    let mut world = World::new();
    world.on_add::<Health>(|world, entity| {
        if let &Health(left @ 1..) = world.get(entity).unwrap() {
            world.commands().spawn(Health(left - 1));
        }
    });
    world.spawn(Health(20_000));
    assert_eq!(world.entity_count(), 20_001);
}

#[test]
fn work_for_an_entity_that_an_earlier_hook_destroyed_is_skipped_and_reported() {
    let mut world = World::new();
    world.on_add::<Enemy>(|world, entity| world.commands().destroy(entity));
    world.on_add::<Enemy>(|world, entity| world.commands().add(entity, Armor(1)));
    let entity = world.spawn(Enemy);
    assert!(!world.contains(entity));
    assert_mentions(&world.skipped_commands()[0], "`add` from `on_add<Enemy>` was skipped");
}

#[test]
fn a_dropped_world_runs_remove_hooks_while_singletons_and_resources_exist() {
    let (mut world, log) = (World::new(), Log::default());
    world.spawn(Armor(10));
    world.insert_resource(log.clone());
    world.on_remove::<Health>(|world, _| {
        world.singleton_mut::<Armor>().unwrap().0 += 1;
        world.resource::<Log>().note(world.singleton::<Armor>().unwrap().0);
    });
    spawn_healths(&mut world, 2);
    drop(world);
    assert_eq!(log.take(), "11 12");
}

#[test]
fn a_remove_hook_that_panics_leaves_the_entity_as_it_was() {
    let mut world = World::new();
    world.on_remove::<Health>(|world, entity| assert!(!world.has::<Enemy>(entity), "an enemy"));
    let entity = world.spawn((Health(1), Enemy));
    assert_panics("an enemy", || world.destroy(entity));
    assert!(world.remove::<Enemy>(entity) && world.destroy(entity));
    world.check_invariants().unwrap();
}
