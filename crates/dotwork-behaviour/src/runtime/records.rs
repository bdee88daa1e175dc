//! The plain records that the runtime keeps of objects and behaviours.

use std::sync::Arc;

use dotwork_ecs::{Component, ComponentType, Data, Entity};
use dotwork_storage::{Descriptor, role};
use dotwork_transform::LocalTransform;

/// Marks the entities that have an [`ObjectRecord`], so that a hook hears of their end. A plain ECS copy
/// of such an entity is a plain entity.
#[derive(Data, Clone, Copy)]
pub(crate) struct Marker;

impl ComponentType for Marker {
    type Role = role::PerEntity;

    fn descriptor() -> Descriptor<Self> {
        Descriptor::new("GameObject").with_copy().with_schema().not_instantiated()
    }
}

impl Component for Marker {}

/// Names a behaviour within one world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BehaviourId {
    pub entity: Entity,
    /// The index of its type among the world's kinds. It depends on which types the world has met,
    /// so it must decide no order and enter no checksum.
    pub kind: usize,
    /// Tells it from the others of its type that the object has ever had.
    pub serial: u32,
}

impl BehaviourId {
    /// The least and the greatest id that a behaviour of `entity` can have.
    pub fn bounds_of(entity: Entity) -> [Self; 2] {
        [Self { entity, kind: 0, serial: 0 }, Self { entity, kind: usize::MAX, serial: u32::MAX }]
    }
}

/// How far a behaviour has come.
#[derive(Data, Clone, Copy, Default)]
pub(crate) struct LifecycleState {
    pub is_enabled: bool,
    pub has_awoken: bool,
    pub has_started: bool,
    /// True between a call to `on_enable` and the matching `on_disable`.
    pub is_announced: bool,
    /// It has stopped being live since then, even if it is live again.
    pub owes_disable: bool,
    pub is_doomed: bool,
    pub has_ended: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct AttachedBehaviour {
    pub id: BehaviourId,
    /// Its place in its type's column.
    pub row: usize,
    pub progress: LifecycleState,
    /// Whether it is in the runtime's list of behaviours that may be owed Start.
    pub is_queued: bool,
}

/// All that a game object has beyond its entity. Any entity gets one when it is first treated as a
/// game object.
#[derive(Clone)]
pub(crate) struct ObjectRecord {
    /// Counts where the entity has no `Name`.
    pub name: Option<Arc<str>>,
    pub is_active_self: bool,
    pub is_active: bool,
    pub is_doomed: bool,
    /// In the order attached.
    pub behaviours: Vec<AttachedBehaviour>,
    pub next_serial: u32,
    /// Stands in for the transform of an entity that has none any more.
    pub last_transform: LocalTransform,
}

impl ObjectRecord {
    pub fn new(is_active_self: bool, is_active: bool) -> Self {
        Self {
            name: None,
            is_active_self,
            is_active,
            is_doomed: false,
            behaviours: Vec::new(),
            next_serial: 0,
            last_transform: LocalTransform::IDENTITY,
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = BehaviourId> {
        self.behaviours.iter().map(|attached| attached.id)
    }

    /// The behaviours that have not been destroyed.
    pub fn standing(&self) -> impl Iterator<Item = BehaviourId> {
        self.behaviours.iter().filter(|it| !it.progress.is_doomed).map(|it| it.id)
    }
}

/// What waits for the end of the phase to be removed.
#[derive(Clone, Copy)]
pub(crate) enum PendingRemoval {
    Object(Entity),
    Behaviour(BehaviourId),
}

/// A whole number that sorts as the time does. The bits of positive floats already do.
pub(crate) fn time_key(seconds: f64) -> u64 {
    if seconds > 0.0 { seconds.to_bits() } else { 0 }
}

/// The time at which `seconds` from `now` have passed. Fifty deltas of 0.02 add up to a hair less
/// than one second, and must count as one.
pub(crate) fn due_after(now: f64, seconds: f32) -> f64 {
    now + f64::from(seconds.max(0.0)) * (1.0 - 1e-6)
}
