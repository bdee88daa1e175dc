//! Puts behaviours on objects, after whatever they require. Nothing here calls a callback.

use std::any::TypeId;

use dotwork_ecs::{Entity, World};
use dotwork_transform::{LocalToWorld, LocalTransform};

use super::kind::{BehaviourType, BoxedBehaviour, RequiredType};
use super::records::{AttachedBehaviour, BehaviourId, LifecycleState};
use super::state::{self, Runtime};
use crate::error::{BehaviourError, BehaviourErrorKind};

/// Attaches a behaviour under an id that its object has set aside.
pub(crate) fn place(world: &mut World, id: BehaviourId, value: BoxedBehaviour, is_enabled: bool) {
    let runtime = Runtime::of_mut(world);
    if runtime.objects.get(&id.entity).is_none_or(|object| object.is_doomed) {
        return;
    }
    let row = (runtime.kinds[id.kind].column_mut)(world).push(id, value);
    if let Some(object) = Runtime::of_mut(world).objects.get_mut(&id.entity) {
        // Most objects have one or two, and a vector would make room for four.
        object.behaviours.reserve_exact(usize::from(object.behaviours.len() < 2));
        let progress = LifecycleState { is_enabled, ..LifecycleState::default() };
        object.behaviours.push(AttachedBehaviour { id, row, progress, is_queued: false });
    }
}

/// Attaches a behaviour and, before it, whatever it requires. Lists all that were attached in
/// `added`. `coming` holds the types that are about to be, since types may require each other.
pub(crate) fn add(
    world: &mut World,
    entity: Entity,
    (kind, value): (BehaviourType, BoxedBehaviour),
    coming: &mut Vec<TypeId>,
    added: &mut Vec<BehaviourId>,
) -> Option<BehaviourId> {
    let index = Runtime::of_mut(world).kinds.register(kind);
    if !kind.requires.is_empty() {
        coming.push(kind.rust_type);
        add_required(world, entity, kind, coming, added);
    }
    let object = Runtime::of_mut(world).objects.get_mut(&entity)?;
    let id = BehaviourId { entity, kind: index, serial: object.next_serial };
    object.next_serial = id.serial.wrapping_add(1);
    place(world, id, value, true);
    added.push(id);
    Some(id)
}

pub(crate) fn add_required(
    world: &mut World,
    entity: Entity,
    kind: BehaviourType,
    coming: &mut Vec<TypeId>,
    added: &mut Vec<BehaviourId>,
) {
    for requirement in kind.requires {
        let rust_type = (requirement.rust_type)();
        match requirement.needed {
            RequiredType::Component(add_if_missing) => add_if_missing(world, entity),
            _ if coming.contains(&rust_type) || count(world, entity, rust_type) > 0 => {}
            RequiredType::Behaviour(kind) => {
                add(world, entity, (kind(), (kind().initial)()), coming, added);
            }
        }
    }
}

/// How many behaviours of a type the object has that have not been destroyed.
pub(crate) fn count(world: &World, entity: Entity, rust_type: TypeId) -> usize {
    let kind = Runtime::of(world).and_then(|runtime| runtime.kinds.index_of(rust_type));
    let standing = state::object(world, entity).into_iter().flat_map(|object| object.standing());
    standing.filter(|id| Some(id.kind) == kind).count()
}

/// Refuses the removal of a type that one of the object's behaviours requires.
pub(crate) fn check_not_required(
    world: &World,
    entity: Entity,
    rust_type: TypeId,
    name: impl FnOnce() -> String,
) -> Result<(), BehaviourError> {
    let Some((runtime, object)) = Runtime::of(world).zip(state::object(world, entity)) else {
        return Ok(());
    };
    let needs_it = |kind: &&BehaviourType| {
        kind.rust_type != rust_type && kind.requires.iter().any(|it| (it.rust_type)() == rust_type)
    };
    let Some(user) = object.standing().map(|id| &runtime.kinds[id.kind]).find(needs_it) else {
        return Ok(());
    };
    let (name, user, object) = (name(), user.name, state::label(world, entity));
    let message = format!("`{user}` on {object} requires `{name}`; remove `{user}` first");
    Err(BehaviourError::new(BehaviourErrorKind::Required, message))
}

/// Gives a transform to an entity that was baked without one.
pub(crate) fn ensure_transform(world: &mut World, entity: Entity) {
    if !world.has::<LocalTransform>(entity) {
        let matrix = world.get::<LocalToWorld>(entity).copied().unwrap_or_default();
        let (local, rest) = LocalTransform::decompose(matrix.0);
        // A missing entity needs none.
        _ = world.add(entity, (local, matrix));
        _ = rest.map(|rest| world.add(entity, rest));
    }
}
