//! A relation of each kind, and the check that both sides of one agree.

use std::collections::BTreeSet;

pub use dotwork::ecs::{Destroyed, Linked, LinkedGroup};
pub use dotwork::prelude::*;
pub use dotwork::relation::*;

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(authoring = TargetsAuthoring)]
pub struct Targets(pub Entity);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(one_to_one, authoring = RidesAuthoring)]
pub struct Rides(pub Entity);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(many_to_many, authoring = OwesAuthoring)]
pub struct Owes {
    pub lender: Entity,
    #[field(default = 1)]
    pub gold: u32,
}

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(acyclic, on_target_destroyed = destroy, authoring = InsideAuthoring)]
pub struct Inside(pub Entity);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(on_target_destroyed = refuse, authoring = StandsOnAuthoring)]
pub struct StandsOn(pub Entity);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(many_to_many, acyclic)]
pub struct Needs(pub Entity);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(one_to_many)]
pub struct Owns(pub Entity);

/// A world that knows every relation above.
pub fn new_world() -> World {
    let mut world = World::new();
    world.register_relation::<Targets>();
    world.register_relation::<Rides>();
    world.register_relation::<Owes>();
    world.register_relation::<Inside>();
    world.register_relation::<StandsOn>();
    world.register_relation::<Needs>();
    world.register_relation::<Owns>();
    world
}

pub fn spawn<const N: usize>(world: &mut World) -> [Entity; N] {
    [(); N].map(|()| world.spawn(()))
}

pub fn sources<R: Relation>(world: &World, target: Entity) -> Vec<Entity> {
    world.sources::<R>(target).collect()
}

pub fn targets<R: Relation>(world: &World, source: Entity) -> Vec<Entity> {
    world.targets::<R>(source).collect()
}

#[track_caller]
fn assert_sides_agree<R: Relation>(world: &World) {
    let (mut linked, mut listed) = (BTreeSet::new(), BTreeSet::new());
    for entity in world.store().entities() {
        let (to, from) = (targets::<R>(world, entity), sources::<R>(world, entity));
        assert_eq!(world.has::<R::Holder>(entity), !to.is_empty(), "`{}` of {entity}", R::NAME);
        assert_eq!(world.has::<Sources<R>>(entity), !from.is_empty(), "`{}` to {entity}", R::NAME);
        assert!(!R::EXCLUSIVE || from.len() <= 1, "{entity} has two `{}` sources", R::NAME);
        if !world.has::<Prefab>(entity) {
            linked.extend(to.into_iter().map(|target| (entity, target)));
        }
        listed.extend(from.into_iter().map(|source| (source, entity)));
    }
    assert_eq!(linked, listed, "the links and lists of `{}`", R::NAME);
}

#[track_caller]
pub fn assert_consistent(world: &World) {
    assert_sides_agree::<Targets>(world);
    assert_sides_agree::<Rides>(world);
    assert_sides_agree::<Owes>(world);
    assert_sides_agree::<Inside>(world);
    assert_sides_agree::<StandsOn>(world);
    assert_sides_agree::<Needs>(world);
    assert_sides_agree::<Owns>(world);
    world.check_invariants().unwrap();
}

#[track_caller]
pub fn assert_skipped(world: &World, text: &str) {
    let last = world.skipped_commands().last().expect("something was skipped").to_string();
    assert!(last.contains(text), "`{last}` does not mention `{text}`");
}
