//! The systems that keep [`LocalToWorld`] current. Unity's counterpart is `LocalToWorldSystem`.
//!
//! Entities that stand alone are converted a slice at a time. The rest take two parallel passes:
//!
//! 1. `starts` reads change stamps to find each changed entity that has no changed ancestor.
//! 2. `descend` rewrites those entities and everything below them.
//!
//! Nothing is kept between frames, so there is nothing to rebuild after a structural change.
//!
//! # Invariants
//!
//! - **OWNED**: [`Columns`] borrows the store exclusively, so nothing else uses it meanwhile.
//! - **ONCE**: the second pass reaches no entity twice, whatever the links say. It steps down only to
//!   an entity whose own `Parent` names the one that it comes from, and no list has an entity twice
//!   (DISTINCT), so there is one way into each entity. That way cannot lead to a start, because the
//!   first pass climbed it and found nothing changed, while every start has changed.

#![allow(unsafe_code)]

mod columns;
mod descend;
mod starts;

use dotwork_ecs::{
    Group, Hinted, HintedMut, IncludeDisabled, IncludePrefabs, IntoSystem, Loaded, Query, Simd,
    Tick, WithAbsent, WithAny, World,
};

use self::columns::Columns;
use crate::{Children, LocalToWorld, LocalTransform, Parent, PostTransformMatrix, batch};

/// What takes an entity off the fast path.
type Complications = (Parent, Children, PostTransformMatrix);

/// A matrix is then right from the moment that its entity is enabled or instantiated.
type Everything = (IncludeDisabled, IncludePrefabs);

pub(crate) fn add_systems(world: &mut World) {
    if !world.has_system(update_hierarchies) {
        let system = update_hierarchies.requires::<(WithAny<Complications>, Everything)>();
        world.add_system(system.in_group(Group::TRANSFORMS));
    }
    // It goes second so that later systems can start while its job runs.
    if !world.has_system(update_lone_transforms) {
        world.add_system(update_lone_transforms.in_group(Group::TRANSFORMS));
    }
    world.on_load("dotwork:matrices", catch_up_if_excluded);
}

fn update_lone_transforms(
    simd: Simd,
    changed: Query<
        (&LocalTransform, HintedMut<LocalToWorld>),
        (WithAbsent<Complications>, Hinted<LocalTransform>, Hinted<LocalToWorld>, Everything),
    >,
) {
    changed.schedule_parallel_slices(move |(transforms, matrices)| {
        batch::to_matrices(simd, transforms, matrices);
    });
}

fn update_hierarchies(world: &mut World) {
    rewrite_hierarchies(world, world.last_run());
}

/// A restore winds back the stamps of matrices that snapshots exclude, but not their values. Nothing
/// then tells which are stale, so all are made again.
fn catch_up_if_excluded(world: &mut World, loaded: Loaded<'_>) {
    let (store, simd) = (world.store(), world.simd());
    let is_excluded = store.find::<LocalToWorld>().is_some_and(|id| store.is_excluded(id));
    if loaded == Loaded::Snapshot && is_excluded {
        type Lone = (WithAbsent<Complications>, Everything);
        (world.query_filtered::<(&LocalTransform, &mut LocalToWorld), Lone>()).for_each_slice(
            |(transforms, matrices)| batch::to_matrices(simd, transforms, matrices),
        );
        rewrite_hierarchies(world, Tick::NEVER);
    }
}

fn rewrite_hierarchies(world: &mut World, since: Tick) {
    let (scheduler, simd) = (world.scheduler().clone(), world.simd());
    let columns = Columns::new(world, since);
    let starts = starts::find(&columns, &scheduler);
    // SAFETY: the starts were just found in these columns.
    unsafe { descend::rewrite(&columns, &scheduler, simd, starts) };
}
