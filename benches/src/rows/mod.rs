//! The rows that have a file each: the workload, the expected result and every engine's side.

mod boids;
mod bullets;
mod changed_rare;
mod checksum;
mod enabled;
mod feed;
mod follow;
mod frame_mixed;
mod iter_for;
mod links;
mod many_archetypes;
mod observers;
mod parallel_events;
#[cfg(feature = "physics")]
mod physics;
mod plain_grid;
mod rollback_objects;
mod rollback_scattered;
mod skirmish;
mod status_effects;

use crate::Catalog;

/// Adds the rows, in the order of reports.
pub fn define(catalog: &mut Catalog) {
    skirmish::define(catalog);
    boids::define(catalog);
    frame_mixed::define(catalog);
    iter_for::define(catalog);
    enabled::define(catalog);
    bullets::define(catalog);
    status_effects::define(catalog);
    follow::define(catalog);
    many_archetypes::define(catalog);
    parallel_events::define(catalog);
    changed_rare::define(catalog);
    links::define(catalog);
    observers::define(catalog);
    feed::define(catalog);
    rollback_scattered::define(catalog);
    rollback_objects::define(catalog);
    checksum::define(catalog);
    #[cfg(feature = "physics")]
    physics::define(catalog);
}
