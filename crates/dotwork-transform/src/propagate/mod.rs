//! The systems that keep [`LocalToWorld`] current. Unity's counterpart is `LocalToWorldSystem`.
//!
//! An entity with no parent, children or [`PostTransformMatrix`] takes the fast path: an ordinary
//! parallel query converts such entities a slice at a time. All others are handled in two parallel
//! passes, which reach components through `columns`:
//!
//! 1. `starts` reads change stamps to find each changed entity that has no changed ancestor. Those
//!    entities are called the *starts*.
//! 2. `descend` rewrites the matrices of the starts and of everything below them.
//!
//! Nothing is kept between frames, so there is nothing to rebuild after a structural change.
//!
//! # Invariants
//!
//! - **OWNED**: [`TransformColumns`] borrows the store exclusively, so nothing else uses the store
//!   while the passes run.
//! - **ONCE**: the second pass reaches no entity twice, even if the links are damaged, so no two
//!   threads write one matrix. The pass steps down only to an entity whose own `Parent` names the
//!   one that it comes from, and no list has an entity twice (DISTINCT), so there is one way into
//!   each entity. Stepping down never leads to another start: every start has changed, and the
//!   first pass found no changed entity above any start.

#![allow(unsafe_code)]

mod columns;
mod descend;
mod starts;

use dotwork_ecs::{
    Group, Hinted, HintedMut, IncludeDisabled, IncludePrefabs, IntoSystem, Loaded, Query, Simd,
    Tick, WithAbsent, WithAny, World,
};

use self::columns::TransformColumns;
use crate::{Children, LocalToWorld, LocalTransform, Parent, PostTransformMatrix, batch};

/// An entity that has any of these is off the fast path.
type SlowPathTypes = (Parent, Children, PostTransformMatrix);

/// Disabled entities and prefabs are updated too, so that a matrix is right from the moment that
/// its entity is enabled or instantiated.
type DisabledAndPrefabs = (IncludeDisabled, IncludePrefabs);

pub(crate) fn add_systems(world: &mut World) {
    if !world.has_system(update_hierarchies) {
        let system = update_hierarchies.requires::<(WithAny<SlowPathTypes>, DisabledAndPrefabs)>();
        world.add_system(system.in_group(Group::TRANSFORMS));
    }
    // The system above is exclusive, and so waits for every running job. This one goes after it, so
    // that its job can go on running while later systems start.
    if !world.has_system(update_lone_transforms) {
        world.add_system(update_lone_transforms.in_group(Group::TRANSFORMS));
    }
    world.on_load("dotwork:matrices", catch_up_if_excluded);
}

/// The fast path. `Hinted` is like `Changed`, but also skips the rows of a changed span that are
/// known to be unwritten. Testing the matrix too restores one that other code has overwritten.
fn update_lone_transforms(
    simd: Simd,
    changed: Query<
        (&LocalTransform, HintedMut<LocalToWorld>),
        (
            WithAbsent<SlowPathTypes>,
            Hinted<LocalTransform>,
            Hinted<LocalToWorld>,
            DisabledAndPrefabs,
        ),
    >,
) {
    changed.schedule_parallel_slices(move |(transforms, matrices)| {
        batch::to_matrices(simd, transforms, matrices);
    });
}

fn update_hierarchies(world: &mut World) {
    rewrite_hierarchies(world, world.last_run());
}

/// A game may leave [`LocalToWorld`] out of its snapshots to save time. A restore then winds back
/// the matrices' change stamps but not their values. Nothing tells which are stale, so all are
/// computed again.
fn catch_up_if_excluded(world: &mut World, loaded: Loaded<'_>) {
    let (store, simd) = (world.store(), world.simd());
    let is_excluded = store.find::<LocalToWorld>().is_some_and(|id| store.is_excluded(id));
    if loaded == Loaded::Snapshot && is_excluded {
        type Lone = (WithAbsent<SlowPathTypes>, DisabledAndPrefabs);
        (world.query_filtered::<(&LocalTransform, &mut LocalToWorld), Lone>()).for_each_slice(
            |(transforms, matrices)| batch::to_matrices(simd, transforms, matrices),
        );
        rewrite_hierarchies(world, Tick::NEVER);
    }
}

/// Runs both passes, for the changes made after `since`.
fn rewrite_hierarchies(world: &mut World, since: Tick) {
    let (scheduler, simd) = (world.scheduler().clone(), world.simd());
    let columns = TransformColumns::new(world, since);
    let starts = starts::find(&columns, &scheduler);
    // SAFETY: the starts were just found in these columns.
    unsafe { descend::rewrite(&columns, &scheduler, simd, starts) };
}
