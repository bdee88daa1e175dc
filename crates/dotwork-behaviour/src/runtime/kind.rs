//! A behaviour type with its Rust type erased. The runtime knows behaviours only in this form.

use std::any::{Any, TypeId};
use std::fmt;

use dotwork_authoring::{AuthoringType, FieldKind, SourceValue};
use dotwork_ecs::{Entity, World};
use dotwork_storage::{DataError, Encoded};

use super::records::BehaviourId;
use crate::contact::Contact;
use crate::error::BehaviourError;
use crate::paged::Pages;

/// The value of a behaviour that is not on an object yet.
pub(crate) type BoxedBehaviour = Box<dyn Any + Send>;

/// A phase that visits every live behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UpdatePass {
    FixedUpdate,
    Update,
    LateUpdate,
}

impl UpdatePass {
    /// The name of the callback.
    pub fn method(self) -> &'static str {
        match self {
            Self::FixedUpdate => "fixed_update",
            Self::Update => "update",
            Self::LateUpdate => "late_update",
        }
    }
}

/// What came of one type's turn in a pass.
pub(crate) enum PassOutcome {
    NoneDue,
    Called,
    /// The callback turned out to be the trait's default, so only the first was called.
    Lacking,
}

/// A callback for one behaviour.
#[derive(Clone, Copy)]
pub(crate) enum LifecycleCall<'a> {
    Awake,
    Enable,
    Start,
    Disable,
    Destroy,
    Validate,
    Contact(&'a Contact),
    Message(&'a dyn Any),
    /// The timer at this place in the type's `TIMERS`, and its packed value.
    Timer(usize, &'a Encoded),
}

#[derive(Clone, Copy)]
pub(crate) struct BehaviourType {
    pub name: &'static str,
    pub former_names: &'static [&'static str],
    pub rust_type: TypeId,
    pub component_type: fn() -> AuthoringType,
    pub field_kind: fn() -> FieldKind,
    pub execution_order: i32,
    #[cfg_attr(not(feature = "bake"), expect(dead_code))]
    pub is_unique: bool,
    pub requires: &'static [Requirement],
    /// The timer at a place in its `TIMERS`.
    pub timer: fn(usize) -> Option<TimerKind>,
    /// Its place in the order of execution.
    pub rank: usize,
    /// By [`UpdatePass`]: whether it has been seen to lack the callback.
    pub lacks: [bool; 3],
    pub initial: fn() -> BoxedBehaviour,
    pub from_value: fn(&SourceValue) -> Result<BoxedBehaviour, dotwork_authoring::SourceError>,
    pub column: fn(&World) -> Option<&dyn AnyBehaviourColumn>,
    pub column_mut: fn(&mut World) -> &mut dyn AnyBehaviourColumn,
    /// The rows and fields of the behaviours in a copy of its column.
    pub unpack: fn(&BehaviourColumnCopy) -> Vec<(BehaviourRow, SourceValue)>,
    pub notify: fn(&mut World, BehaviourId, LifecycleCall<'_>) -> Result<(), BehaviourError>,
    pub run: fn(&mut World, usize, UpdatePass) -> PassOutcome,
}

/// The value that a timer's method is to get.
pub struct TimerValue {
    pub(crate) packed: Encoded,
    pub(crate) digest: u64,
}

/// One of a behaviour's timers, with the types of both erased.
#[derive(Clone, Copy)]
pub struct TimerKind {
    pub(crate) name: &'static str,
    pub(crate) former_names: &'static [&'static str],
    pub(crate) value_type: TypeId,
    pub(crate) field_kind: fn() -> FieldKind,
    pub(crate) pack: fn(&SourceValue) -> Result<TimerValue, dotwork_authoring::SourceError>,
    pub(crate) unpack: fn(&Encoded) -> Result<SourceValue, DataError>,
}

/// An entry of [`Behaviour::REQUIRES`](crate::Behaviour::REQUIRES). Unity's `[RequireComponent]`.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component, Clone, Default)]
/// struct Fuel(f32);
///
/// #[derive(Fields)]
/// struct Engine {}
///
/// impl Behaviour for Engine {
///     const REQUIRES: &'static [Requirement] = &[Requirement::component::<Fuel>()];
/// }
///
/// let mut world = World::new();
/// let car = GameObject::new(&mut world, "Car");
/// car.add_behaviour(&mut world, Engine {})?;
/// assert!(car.has_component::<Fuel>(&world));
/// assert!(car.remove_component::<Fuel>(&mut world).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Requirement {
    pub(crate) rust_type: fn() -> TypeId,
    pub(crate) needed: RequiredType,
}

#[derive(Clone, Copy)]
pub(crate) enum RequiredType {
    Behaviour(fn() -> BehaviourType),
    /// Adds the component unless the entity has it.
    Component(fn(&mut World, Entity)),
}

impl fmt::Debug for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Requirement").finish_non_exhaustive()
    }
}

/// What a column knows of a behaviour beside its value.
#[derive(Clone, Copy)]
pub(crate) struct BehaviourRow {
    /// Null once the behaviour has been removed.
    pub entity: Entity,
    pub serial: u32,
    /// Whether the update passes call it.
    pub runs: bool,
    /// Something was put off while it was out, so it must be settled when it comes back.
    pub is_unsettled: bool,
}

impl BehaviourRow {
    pub const REMOVED: Self =
        Self { entity: Entity::NULL, serial: 0, runs: false, is_unsettled: false };

    #[inline]
    pub fn id(&self, kind: usize) -> BehaviourId {
        BehaviourId { entity: self.entity, kind, serial: self.serial }
    }
}

/// A column as a snapshot holds it: each row with its packed fields.
#[derive(Clone, Default)]
pub(crate) struct BehaviourColumnCopy {
    pub rows: usize,
    pub removed: usize,
    pub pages: Pages<Encoded>,
}

/// The behaviours of one type, in the order made. `None` from a method means that the value is out
/// of its slot, because its code is running.
pub(crate) trait AnyBehaviourColumn {
    fn len(&self) -> usize;
    fn row(&self, row: usize) -> &BehaviourRow;
    fn row_mut(&mut self, row: usize) -> &mut BehaviourRow;
    fn is_out(&self, row: usize) -> bool;
    fn push(&mut self, id: BehaviourId, value: BoxedBehaviour) -> usize;
    fn remove(&mut self, row: usize);
    /// Empties it, and gives its values for the caller to drop when it is safe to.
    fn take_all(&mut self) -> BoxedBehaviour;
    /// Closes the gaps if they are many, and gives whether it did.
    fn compact(&mut self) -> bool;
    fn values(&self, row: usize) -> Option<SourceValue>;
    fn edit(
        &mut self,
        row: usize,
        edit: &SourceValue,
    ) -> Option<Result<(), dotwork_authoring::SourceError>>;
    /// A field that a save would lose.
    fn unsaved_field(&self, row: usize) -> Option<&'static str>;
    /// Copies it while no value is out. The error is a row that has an unsaved field.
    fn copy(&self) -> Result<BehaviourColumnCopy, usize>;
    /// Unpacks the values in which it differs from `copy`, if there are any.
    fn prepare_restore(
        &self,
        copy: &BehaviourColumnCopy,
    ) -> Result<Option<BoxedBehaviour>, DataError>;
    /// Exchanges those for its own, which the caller drops when it is safe to.
    fn restore(&mut self, copy: &BehaviourColumnCopy, prepared: &mut BoxedBehaviour);
}
