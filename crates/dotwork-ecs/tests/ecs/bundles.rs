//! Derived bundles, and the changes that depend on what an entity has.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dotwork_ecs::barrier::BeginInitialization;
use dotwork_ecs::*;

use crate::support::*;

#[derive(Bundle, Clone, Debug, PartialEq)]
struct Body {
    health: Health,
    armor: Armor,
}

#[derive(Bundle, Clone, Debug, PartialEq)]
struct Unit<Extra: Clone = ()>
where
    Extra: PartialEq,
{
    body: Body,
    target: Target,
    extra: Extra,
}

#[derive(Bundle)]
struct Pair(Enemy, (Shield, Counted));

#[derive(Bundle)]
struct Nothing;

#[no_implicit_prelude]
mod bare {
    #[derive(::dotwork_ecs::Component)]
    #[dotwork(crate = ::dotwork_ecs)]
    struct Private;

    #[derive(::dotwork_ecs::Bundle)]
    #[dotwork(crate = ::dotwork_ecs)]
    pub struct Public(Private);

    pub const PUBLIC: Public = Public(Private);
}

const BODY: Body = Body { health: Health(1), armor: Armor(2) };

#[test]
fn a_derived_bundle_is_the_tuple_of_its_fields_in_every_call() {
    let (mut derived, mut tuples) = (World::new(), World::new());
    let unit = Unit { body: BODY, target: Target(Entity::NULL), extra: Shield(3) };
    let tuple = (Health(1), Armor(2), Target(Entity::NULL), Shield(3));
    fn exercise<B: Bundle + TypeList + Clone>(world: &mut World, bundle: B) {
        let first = world.spawn(bundle.clone());
        world.spawn_batch(vec![bundle.clone(); 300]);
        world.spawn_batch([Enemy; 300]);
        world.add_all(matching::<With<Enemy>>(), bundle);
        assert_eq!(world.query_filtered::<(), With<B>>().count(), 601);
        assert!(world.remove::<B>(first));
        world.check_invariants().unwrap();
    }
    exercise(&mut derived, unit);
    exercise(&mut tuples, tuple);
    assert_eq!(derived.hash(), tuples.hash());
    let entity = derived.spawn((Nothing, bare::PUBLIC));
    assert_eq!(derived.entity(entity).unwrap().types().len(), 1);
}

#[test]
fn placeholders_inside_a_derived_bundle_are_resolved_after_a_restore_too() {
    let mut world = World::new();
    world.add_system(|this: ThisSystem, mut next: Commands<BeginInitialization>| {
        let prey = next.spawn(Enemy);
        next.spawn(Unit { body: BODY, target: Target(prey), extra: () });
        this.disable();
    });
    frame(&mut world);
    let mut loaded = World::new();
    loaded.prepare_restore(&world.capture_state().unwrap()).unwrap().apply(&mut loaded);
    for mut world in [world, loaded] {
        frame(&mut world);
        let prey = world.singleton_entity::<Enemy>().unwrap();
        assert_eq!(world.query::<(&Target, &Armor)>().single(), Ok((&Target(prey), &Armor(2))));
    }
}

#[test]
fn a_type_that_nested_bundles_repeat_is_named() {
    assert_panics("a bundle has `Health` twice", || World::new().spawn((BODY, Health(0))));
    let mut world = World::new();
    let entity = world.spawn(Health(0));
    assert_panics("a bundle has `Health` twice", || world.take::<(Health, Health)>(entity));
}

#[test]
fn take_gives_the_values_and_drops_none() {
    let (mut world, census) = (World::new(), Census::default());
    let spawn = |number| (Pair(Enemy, (Shield(number), census.value())), Health(number));
    let all = world.spawn_batch((0..3).map(spawn));
    world.set_enabled::<Shield>(all[0], false).unwrap();
    let taken: Pair = world.take(all[0]).unwrap();
    assert_eq!((taken.1.0, census.alive()), (Shield(0), 3));
    assert_eq!(world.entity(all[0]).unwrap().types().len(), 1);
    assert_eq!(healths::<With<Shield>>(&mut world), [1, 2]);
    world.check_invariants().unwrap();
    drop(taken);
    world.remove::<Counted>(all[1]);
    assert_eq!(census.alive(), 1);
}

#[test]
fn take_changes_nothing_and_runs_no_hook_unless_every_type_is_there() {
    let (mut world, log) = (World::new(), Log::default());
    let noted = log.clone();
    world.on_remove::<Health>(move |world, entity| {
        noted.note("hook");
        world.get_mut::<Health>(entity).unwrap().0 += 10;
    });
    let entity = world.spawn(Health(1));
    assert_mentions(world.take::<Body>(entity).unwrap_err(), "has no `Armor`");
    assert_eq!(world.take::<Body>(Entity::NULL), Err(Error::NoSuchEntity(Entity::NULL)));
    assert_eq!(log.take(), "");
    assert_eq!((world.take(entity), log.take()), (Ok(Health(11)), "hook".to_owned()));
}

#[test]
fn taking_the_last_cleanup_component_ends_the_entity() {
    let mut world = World::new();
    let entity = world.spawn((Health(1), Handle(7)));
    world.destroy(entity);
    assert_eq!((world.take(entity), world.contains(entity)), (Ok(Handle(7)), false));
}

#[test]
fn a_take_that_a_chunk_component_interrupts_leaves_destructors_working() {
    #[derive(Component, Default)]
    #[component(chunk, opaque)]
    struct Brittle(bool);

    impl Drop for Brittle {
        fn drop(&mut self) {
            assert!(!self.0, "brittle");
        }
    }

    /// The interrupted take leaks its value, so this one owns no memory.
    #[derive(Component)]
    #[component(opaque)]
    struct Tallied(&'static AtomicUsize);

    impl Drop for Tallied {
        fn drop(&mut self) {
            self.0.fetch_add(1, Relaxed);
        }
    }

    static DROPS: AtomicUsize = AtomicUsize::new(0);
    let mut world = World::new();
    let (entity, other) = (world.spawn(Tallied(&DROPS)), world.spawn((Tallied(&DROPS), Enemy)));
    world.add_chunk_component::<Brittle>(entity).unwrap();
    world.get_mut::<Brittle>(entity).unwrap().0 = true;
    assert_panics("brittle", || world.take::<Tallied>(entity));
    world.check_invariants().unwrap();
    let before = DROPS.load(Relaxed);
    world.remove::<Tallied>(other);
    assert_eq!(DROPS.load(Relaxed), before + 1);
}

#[test]
fn add_if_absent_fills_the_gaps_and_leaves_the_rest_unchanged() {
    let (mut world, log, census) = (World::new(), Log::default(), Census::default());
    let noted = log.clone();
    world.on_add::<Armor>(move |_, _| noted.note("armor"));
    let (bare, partial) = (world.spawn(()), world.spawn((Health(9), census.value())));
    for entity in [bare, partial] {
        assert_eq!(world.add_if_absent(entity, (BODY, census.value())), Ok(true));
    }
    let before = world.checkpoint();
    assert_eq!(world.add_if_absent(partial, (Armor(5), census.value())), Ok(false));
    assert!(world.query_filtered::<(), Changed<Armor>>().since(before).is_empty());
    assert_eq!((log.take().as_str(), census.alive()), ("armor armor", 2));
    assert_eq!(world.take(partial), Ok(Body { health: Health(9), ..BODY }));
    assert_eq!(world.take(bare), Ok(BODY));
    assert!(world.add_if_absent(Entity::NULL, ()).is_err());
}

#[test]
fn add_if_absent_is_decided_at_playback_after_a_restore_too() {
    let mut world = World::new();
    let entity = world.spawn(());
    world.add_system(move |this: ThisSystem, mut next: Commands<BeginInitialization>| {
        next.add(entity, Health(9));
        let friend = next.spawn(Enemy);
        next.add_if_absent(entity, (BODY, Target(friend)));
        this.disable();
    });
    frame(&mut world);
    let (snapshot, state) = (world.store_mut().snapshot().unwrap(), world.capture_state().unwrap());
    for _ in 0..2 {
        frame(&mut world);
        let friend = Target(world.singleton_entity::<Enemy>().unwrap());
        assert_eq!(world.take(entity), Ok((Health(9), Armor(2), friend)));
        world.store_mut().restore(&snapshot).unwrap();
        world.prepare_restore(&state).unwrap().apply(&mut world);
    }
}

#[test]
fn retain_removes_the_others_and_revives_nothing() {
    let mut world = World::new();
    let (entity, dead) = (world.spawn((BODY, Enemy, Shield(1))), world.spawn(Handle(1)));
    world.set_shared(entity, Team(1)).unwrap();
    assert!(world.retain::<(Body, Stunned)>(entity) && !world.retain::<Body>(entity));
    assert_eq!(format!("{:?}", world.entity(entity).unwrap()), r#"0v1 {"Armor", "Health"}"#);
    world.destroy(dead);
    assert!(world.retain::<()>(dead) && !world.contains(dead));
}
