//! What stops a capture or a restore, with the names of the culprit and of the remedy.

use dotwork_ecs::World;

use crate::runtime::{self, AnyBehaviourColumn, BehaviourId, Runtime};

/// The runtime of a world that is in a state to be captured.
pub(super) fn ready_for_capture(world: &World) -> Result<&Runtime, String> {
    let runtime = Runtime::of(world).ok_or("the world has no game objects")?;
    if let Some(owner) = runtime.coroutines.first_blocking_owner() {
        let owner = describe(world, runtime, owner);
        return Err(format!(
            "{owner} has a coroutine running, which cannot be captured; wait with a `Timer` in \
             place of it or of `invoke`, or use `start_cosmetic_coroutine` if it only presents the game"
        ));
    }
    if let Some(entity) = runtime.contacts.first_receiver() {
        let object = runtime::label(world, entity);
        return Err(format!(
            "a contact for {object} has not been delivered; capture between frames"
        ));
    }
    if runtime.calls > 0 {
        return Err(match running_behaviour(world, runtime) {
            Some(id) => refusal(world, runtime, id, "it is running; capture between frames"),
            None => "a behaviour's code is running; capture between frames".to_owned(),
        });
    }
    Ok(runtime)
}

/// The runtime of a world that is in a state to be restored.
pub(super) fn ready_for_restore(world: &World) -> Result<&Runtime, &'static str> {
    match Runtime::of(world) {
        None => Err("the world has no game objects"),
        Some(runtime) if runtime.calls > 0 => {
            Err("a behaviour's code is running; restore from the host or from a system")
        }
        Some(runtime) => Ok(runtime),
    }
}

fn running_behaviour(world: &World, runtime: &Runtime) -> Option<BehaviourId> {
    runtime.kinds.iter().enumerate().find_map(|(index, kind)| {
        let column = (kind.column)(world)?;
        let is_running = |&row: &usize| column.is_out(row) && !column.row(row).entity.is_null();
        Some(column.row((0..column.len()).find(is_running)?).id(index))
    })
}

/// Refuses the behaviour in a row of the column of `kind`, if it has a field that would be lost.
pub(super) fn unsaved_field(
    world: &World,
    kind: usize,
    column: &dyn AnyBehaviourColumn,
    row: usize,
) -> Option<String> {
    let why = format!(
        "its field `{}` is not serialized; use `#[field(hidden)]` in place of `skip`, or set \
         `SKIPPED_FIELDS_ARE_TRANSIENT`",
        column.unsaved_field(row)?
    );
    Some(refusal(world, Runtime::of(world)?, column.row(row).id(kind), &why))
}

pub(super) fn refusal(world: &World, runtime: &Runtime, id: BehaviourId, why: &str) -> String {
    format!("{} cannot be captured: {why}", describe(world, runtime, id))
}

fn describe(world: &World, runtime: &Runtime, id: BehaviourId) -> String {
    format!("`{}` on {}", runtime.kinds[id.kind].name, runtime::label(world, id.entity))
}
