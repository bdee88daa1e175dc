//! Lets the model test treat each relation as a value.

use super::naive::Kind;
use crate::support::*;

/// Its links are tracked, and indexed by target.
#[derive(Relation, Clone, Copy)]
#[component(tracked)]
pub struct Hunts(pub Entity);

/// The calls of one relation, on a source and a target.
#[derive(Clone, Copy)]
pub struct Calls {
    pub kind: Kind,
    pub register: fn(&mut World),
    pub link: fn(&mut World, Entity, Entity) -> bool,
    pub unlink: fn(&mut World, Entity, Entity) -> bool,
    pub unlink_all: fn(&mut World, Entity) -> bool,
    pub record_link: fn(&mut CommandBuffer, Entity, Entity),
    pub record_unlink: fn(&mut CommandBuffer, Entity, Entity),
    /// Only for a relation whose link is itself a component.
    pub record_add: Option<fn(&mut CommandBuffer, Entity, Entity)>,
    pub targets: fn(&World, Entity) -> Vec<Entity>,
    pub sources: fn(&World, Entity) -> Vec<Entity>,
}

macro_rules! calls {
    ($relation:ident, $make:expr) => {
        Calls {
            kind: Kind {
                name: $relation::NAME,
                has_several_targets: true,
                is_exclusive: $relation::EXCLUSIVE,
                is_acyclic: $relation::ACYCLIC,
                policy: $relation::ON_TARGET_DESTROYED,
            },
            register: World::register_relation::<$relation>,
            link: |world, source, target| world.link(source, $make(target)).is_ok(),
            unlink: World::unlink::<$relation>,
            unlink_all: World::unlink_all::<$relation>,
            record_link: |commands, source, target| commands.link(source, $make(target)),
            record_unlink: CommandBuffer::unlink::<$relation>,
            record_add: None,
            targets: targets::<$relation>,
            sources: sources::<$relation>,
        }
    };
    ($relation:ident) => {{
        let calls = calls!($relation, $relation);
        Calls {
            kind: Kind { has_several_targets: false, ..calls.kind },
            record_add: Some(|commands, source, target| commands.add(source, $relation(target))),
            ..calls
        }
    }};
}

fn debt(lender: Entity) -> Owes {
    Owes { lender, gold: lender.index() }
}

/// In the order of their names, which is that of their hooks.
pub const RELATIONS: [Calls; 7] = [
    calls!(Hunts),
    calls!(Inside),
    calls!(Needs, Needs),
    calls!(Owes, debt),
    calls!(Owns, Owns),
    calls!(Rides),
    calls!(StandsOn),
];
