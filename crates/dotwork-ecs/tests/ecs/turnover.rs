//! Systems that come and go, that share a name or a type, and that outlive a save.

use dotwork_ecs::*;

use crate::support::*;

fn names(world: &mut World) -> Vec<String> {
    let systems = world.systems().unwrap().into_iter().filter(|system| !system.is_group);
    systems.map(|system| system.name.to_string()).collect()
}

#[test]
fn a_system_gets_the_lowest_free_number_and_runs_last_whatever_came_before() {
    for seed in 0..seeds(20) {
        let (mut world, log, mut random) = (World::new(), Log::default(), Random::new(seed));
        let mut model: Vec<String> = Vec::new();
        for _ in 0..200 {
            if random.chance(0.45) && !model.is_empty() {
                let name = model.remove(random.below(model.len() as u32) as usize);
                assert!(world.remove_system(name.as_str()));
            } else {
                let wanted = ["a", "a", "a", "a#3", "a#03", "b"][random.below(6) as usize];
                let numbered = (2..).map(|number| format!("{wanted}#{number}"));
                let mut candidates = [wanted.to_owned()].into_iter().chain(numbered);
                model.push(candidates.find(|name| !model.contains(name)).unwrap());
                world.add_system(log.system(wanted));
            }
            if random.chance(0.2) {
                frame(&mut world);
                assert_eq!(log.take(), model.join(" "), "seed {seed}");
            }
        }
        assert_eq!(names(&mut world), model, "seed {seed}");
    }
}

#[test]
fn a_system_may_replace_others_and_list_them_in_the_middle_of_a_frame() {
    let (mut world, log) = (World::new(), Log::default());
    let noted = log.clone();
    world.add_system(log.system("temporary"));
    world.add_system(move |world: &mut World| {
        world.remove_system("temporary");
        world.add_system(noted.system("temporary").first());
        noted.note(world.systems().unwrap().len());
    });
    world.add_system(log.system("last"));
    for _ in 0..5 {
        frame(&mut world);
        assert_eq!(log.take(), "temporary 9 last");
    }
}

struct Tidy;

impl System for Tidy {
    fn update() -> Update<Self> {
        Update::new(|_: &mut Self| {})
    }

    fn create(&mut self, world: &mut World) {
        world.remove_system("earlier");
        world.update(0.0).unwrap();
    }

    fn destroy(&mut self, world: &mut World) {
        assert!(world.try_resource::<bool>().is_none(), "untidy");
    }
}

#[test]
fn a_callback_may_remove_an_earlier_system_and_run_a_frame() {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(log.system("earlier")).add_system(Tidy);
    assert_eq!(names(&mut world), ["Tidy"]);
    assert!(world.system_mut::<Tidy>().is_some());
}

#[test]
fn a_system_whose_destroy_panics_is_removed_all_the_same() {
    let mut world = World::new();
    world.add_system(Tidy).insert_resource(true);
    assert_panics("untidy", || world.remove_system("Tidy"));
    assert!(!world.has_system("Tidy"));
}

fn kind<const KIND: u32>(this: ThisSystem, log: Res<Log>) {
    log.note(this.name());
}

/// Constraints by type, which many systems share, against the same ones spelled out by name.
#[test]
fn ordering_by_a_type_is_ordering_by_each_of_its_systems() {
    let groups = [Group::SIMULATION, Group::new("A"), Group::new("B")];
    let mut outcomes = [0; 2];
    // It takes a few dozen seeds to meet both an order and a cycle.
    for seed in 0..seeds(400).max(50) {
        let order = |by_type: bool| {
            let (mut world, mut random) = (World::new(), Random::new(seed));
            let kinds = [(); 7].map(|()| random.below(3) as usize);
            let labels = [kind::<0>.into_label(), kind::<1>.into_label(), kind::<2>.into_label()];
            world.insert_resource(Log::default());
            world.add_system(groups[1].clone()).add_system(groups[2].clone());
            for (number, &own) in kinds.iter().enumerate() {
                let make = [
                    || kind::<0>.into_config(),
                    || kind::<1>.into_config(),
                    || kind::<2>.into_config(),
                ];
                let group = groups[random.below(8).saturating_sub(5) as usize].clone();
                let mut system = make[own]().named(&number.to_string()).in_group(group);
                system = if random.chance(0.05) { system.first() } else { system };
                let (other, side) = (random.below(3) as usize, random.below(7));
                let by_name = (0..kinds.len()).filter(|&it| kinds[it] == other);
                let by_name = by_name.map(|it| it.to_string().as_str().into_label()).collect();
                let others: Vec<Label> =
                    if by_type { vec![labels[other].clone()] } else { by_name };
                world.add_system(others.into_iter().fold(system, |system, other| match side {
                    0 => system.before(other),
                    1 => system.after(other),
                    _ => system,
                }));
            }
            world.update(0.0).ok().map(|()| world.resource::<Log>().take())
        };
        assert_eq!(order(true), order(false), "seed {seed}");
        outcomes[usize::from(order(true).is_some())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 0));
}

#[test]
fn a_cycle_through_a_type_lists_only_systems() {
    let mut world = World::new();
    world.add_system(kind::<0>.named("a").after(kind::<1>));
    world.add_system(kind::<1>.named("b").after(kind::<0>));
    let error = world.update(0.0).unwrap_err().to_string();
    let cycles = ["`a` runs after `b` runs after `a`;", "`b` runs after `a` runs after `b`;"];
    assert!(cycles.iter().any(|cycle| error.contains(cycle)), "{error}");
}

#[test]
fn a_saved_flag_wins_unless_the_system_ignores_it() {
    let (mut old, log) = (World::new(), Log::default());
    old.add_system(log.system("rule")).add_system(log.system("overlay"));
    let state = old.capture_state().unwrap();
    let add = |world: &mut World| {
        world.add_system(log.system("rule").disabled());
        world.add_system(log.system("overlay").disabled().ignore_saved_flag());
    };
    let load = |world: &mut World| world.prepare_restore(&state).unwrap().apply(world);
    let orders: [[&dyn Fn(&mut World); 2]; 2] = [[&add, &load], [&load, &add]];
    for steps in orders {
        let mut world = World::new();
        steps.iter().for_each(|step| step(&mut world));
        frame(&mut world);
        assert_eq!(log.take(), "rule");
    }
}

#[test]
fn an_exclusive_system_does_not_see_its_own_writes_after_a_caches_checkpoint() {
    let (mut world, log) = (World::new(), Log::default());
    let (entity, noted) = (world.spawn(Health(0)), log.clone());
    world.add_system(move |world: &mut World| {
        noted.note(world.query_filtered::<(), Changed<Health>>().count());
        world.checkpoint_for_cache();
        world.get_mut::<Health>(entity).unwrap().0 += 1;
    });
    (0..2).for_each(|_| frame(&mut world));
    world.get_mut::<Health>(entity).unwrap().0 += 1;
    frame(&mut world);
    assert_eq!(log.take(), "1 0 1");
}

#[test]
fn a_restore_goes_on_after_one_part_panics() {
    let mut world = World::new();
    world.persist("a", |_| Ok(Some(1_u8)), |_, _| panic!("in a destructor"));
    world.persist("b", |_| Ok(Some(2_u8)), |world, value| _ = world.insert_resource(value));
    let restore = world.prepare_restore(&world.capture_state().unwrap()).unwrap();
    assert_panics("in a destructor", || restore.apply(&mut world));
    assert_eq!(world.try_resource(), Some(&Some(2_u8)));
}
