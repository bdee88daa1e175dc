//! Hooks, repairs and guards.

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
fn overwriting_a_value_runs_no_add_or_remove_hook() {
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

#[test]
fn replace_hooks_read_the_old_value_and_set_hooks_the_new() {
    let (mut world, log) = watched();
    for (moment, sign) in [(HookMoment::Set, '='), (HookMoment::Replace, '~')] {
        let log = log.clone();
        world.add_hook::<Health>(moment, move |world, entity| {
            log.note(format!("{sign}{}", world.get::<Health>(entity).unwrap().0));
        });
    }
    let entity = world.spawn(Health(1));
    world.add(entity, (Health(2), Enemy)).unwrap();
    world.add(entity, Armor(0)).unwrap();
    world.add_all(matching::<()>(), Health(3));
    let mut commands = world.command_buffer();
    commands.add(entity, Health(4));
    world.play(commands);
    world.get_mut::<Health>(entity).unwrap().0 = 5;
    world.destroy(entity);
    assert_eq!(log.take(), "+1 =1 ~1 =2 ~2 =3 ~3 =4 -5");
}

#[test]
fn a_removed_hook_is_not_called_and_the_others_are() {
    let (mut world, log) = watched();
    let hook = world.add_hook::<Health>(HookMoment::Add, |_, _| panic!("it was removed"));
    world.spawn(Enemy);
    assert!(world.remove_hook(hook) && !world.remove_hook(hook));
    world.spawn(Health(1));
    assert_eq!(log.take(), "+1");
}

#[test]
fn a_bulk_change_runs_the_hooks_of_just_the_entities_that_it_concerns() {
    let (mut world, log) = watched();
    world.spawn_batch([Armor(0); 3]);
    world.spawn((Armor(0), Health(1)));
    world.add_all(matching::<()>(), Enemy);
    world.remove_all::<Enemy>(matching::<()>());
    assert_eq!(log.take(), "+1");
    assert_eq!(world.destroy_all(matching::<()>()), 4);
    assert_eq!(log.take(), "-1");
}

#[test]
fn an_add_hook_that_panics_does_not_stop_other_hooks_or_their_commands() {
    let mut world = World::new();
    world.on_add::<Health>(|world, entity| {
        assert_ne!(world.get::<Health>(entity).unwrap().0, 0, "no health");
        world.commands().add(entity, Enemy);
    });
    assert_panics("no health", || world.spawn_batch([Health(1), Health(0), Health(2)]));
    assert_eq!(world.query_filtered::<(), With<Enemy>>().count(), 2);
}

#[test]
fn the_commands_of_a_change_that_a_panic_prevented_are_dropped() {
    let mut world = World::new();
    world.on_remove::<Armor>(|world, _| _ = world.commands().spawn(Enemy));
    let hook = world.add_hook::<Health>(HookMoment::Remove, |_, _| panic!("not yet"));
    let entity = world.spawn((Armor(1), Health(1)));
    assert_panics("not yet", || world.destroy(entity));
    world.remove_hook(hook);
    world.destroy(entity);
    assert_eq!(world.query_filtered::<(), With<Enemy>>().count(), 1);
}

#[test]
fn hooks_that_set_each_other_off_for_ever_are_stopped_and_named() {
    let mut world = World::new();
    world.set_reaction_limit(100);
    world.on_add::<Enemy>(|world, entity| world.commands().remove::<Enemy>(entity));
    world.on_remove::<Enemy>(|world, entity| world.commands().add(entity, Enemy));
    world.spawn(Enemy);
    let error = world.update(0.0).unwrap_err();
    assert_mentions(&error, "<Enemy>`: hooks and observers were still setting each other off");
    world.update(0.0).unwrap();
}

#[test]
fn repairs_come_before_any_command() {
    let (mut world, log) = (World::new(), Log::default());
    world.insert_resource(log.clone());
    world.on_add::<Health>(|world, entity| {
        world.commands().run(entity, |world, entity| {
            world.resource::<Log>().note(world.has::<Armor>(entity));
            Ok(())
        });
        world.repair(|world, entity, _| world.add(entity, Armor(1)).unwrap(), entity, Entity::NULL);
    });
    spawn_healths(&mut world, 2);
    assert_eq!(log.take(), "true true");
}

/// A world in which an entity with a `Target` can be destroyed only along with that target.
fn guarded() -> World {
    let mut world = World::new();
    world.guard_destroy::<Target>(|world, entity, destruction| {
        match destruction.includes(world.get::<Target>(entity)?.0) {
            true => Ok(()),
            false => Err("its target stays".into()),
        }
    });
    world
}

#[test]
fn a_guard_spares_its_entity_and_those_that_relied_on_its_going() {
    let mut world = guarded();
    let anchor = world.spawn(());
    let mut chain = vec![anchor];
    (0..1000).for_each(|at| chain.push(world.spawn((Target(chain[at]), Enemy))));
    let (other, alone) = (world.spawn(Enemy), world.spawn(Enemy));
    world.add(alone, Target(other)).unwrap();
    assert!(!world.destroy(chain[1]));
    assert_mentions(&world.skipped_commands()[0], "`destroy` from `host` was skipped: its target");
    chain.reverse();
    assert_eq!(world.destroy_all(&chain[..1000]), 0);
    assert_eq!(world.destroy_all(matching::<With<Enemy>>()), 2);
    assert_eq!(world.force_destroy_all(&chain[..1]), 1);
    assert_eq!(world.destroy_all(&chain), 1000);
    world.check_invariants().unwrap();
}

#[test]
fn a_linked_group_with_a_spared_member_stays_whole() {
    let mut world = guarded();
    let outsider = world.spawn(());
    let members = [world.spawn(Enemy), world.spawn(Target(outsider))];
    let owner = world.spawn(members.into_iter().map(Linked).collect::<LinkedGroup>());
    assert!(!world.destroy(owner));
    assert_eq!(world.entity_count(), 4);
    assert_eq!(world.destroy_all(&[owner, outsider]), 4);
}
