//! A reference to a behaviour of any type, with its serialized fields by name.

use std::any::TypeId;

use dotwork_authoring::{AuthoringType, SourceValue};
use dotwork_ecs::World;

use crate::runtime::{
    self, BehaviourId, BehaviourType, LifecycleCall, LifecycleState, ObjectRecord, Runtime, attach,
    destroy, liveness,
};
use crate::{AsWorld, BehaviourError, GameObject};

/// Refers to a behaviour whatever its type, as an inspector needs to. Get them from
/// [`GameObject::all_behaviours`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AnyHandle {
    pub(crate) id: BehaviourId,
    pub(crate) rust_type: TypeId,
    type_name: &'static str,
}

impl AnyHandle {
    pub(crate) fn new(runtime: &Runtime, id: BehaviourId) -> Self {
        let kind = &runtime.kinds[id.kind];
        Self { id, rust_type: kind.rust_type, type_name: kind.name }
    }

    /// Its object.
    pub fn game_object(self) -> GameObject {
        self.id.entity.into()
    }

    /// The name by which files know its type.
    pub fn type_name(self) -> &'static str {
        self.type_name
    }

    /// Whether it has not been destroyed.
    pub fn is_alive(self, world: &impl AsWorld) -> bool {
        self.test(world.world(), |_, progress| !progress.is_doomed)
    }

    /// Its own switch.
    pub fn is_enabled(self, world: &impl AsWorld) -> bool {
        self.test(world.world(), |_, progress| progress.is_enabled)
    }

    /// Whether it is enabled and its object is active.
    pub fn is_live(self, world: &impl AsWorld) -> bool {
        self.test(world.world(), liveness::is_live)
    }

    /// Sets its switch. OnEnable or OnDisable is called at once or, if it is on the call stack, when
    /// it returns. If it is gone, the frame reports an error.
    pub fn set_enabled(self, world: &mut impl AsWorld, is_enabled: bool) {
        let world = world.world_mut();
        match self.locate(world) {
            Ok(_) => liveness::set_enabled(world, self.id, is_enabled),
            Err(error) => runtime::report_skipped(world, "set_enabled", error),
        }
    }

    /// Takes it off its object: OnDisable now, OnDestroy after the phase. Repeating this is
    /// harmless. It is an error if it is the last of a type that another behaviour requires.
    pub fn destroy(self, world: &mut impl AsWorld) -> Result<(), BehaviourError> {
        let (world, entity) = (world.world_mut(), self.id.entity);
        if self.is_alive(world) {
            if attach::count(world, entity, self.rust_type) == 1 {
                attach::check_not_required(world, entity, self.rust_type, || {
                    self.type_name.into()
                })?;
            }
            destroy::doom_behaviour(world, self.id);
        }
        Ok(())
    }

    /// Its type, with the descriptions and defaults of its serialized fields.
    pub fn component_type(self, world: &impl AsWorld) -> Result<AuthoringType, BehaviourError> {
        self.locate(world.world()).map(|(kind, _)| (kind.component_type)())
    }

    /// A table of its serialized fields, in the order declared.
    pub fn values(self, world: &impl AsWorld) -> Result<SourceValue, BehaviourError> {
        let (kind, row) = self.locate(world.world())?;
        let values = (kind.column)(world.world()).and_then(|column| column.values(row));
        values.ok_or_else(|| BehaviourError::busy(self.type_name))
    }

    /// Sets a serialized field and calls [`on_validate`](crate::Behaviour::on_validate).
    ///
    /// `path` is a field's name in any case, or names and list indices with dots between them, as
    /// in `waves.0.count`. The value is checked as one in a scene is, ranges included.
    pub fn set_field(
        self,
        world: &mut impl AsWorld,
        path: &str,
        value: impl Into<SourceValue>,
    ) -> Result<(), BehaviourError> {
        let world = world.world_mut();
        let (kind, row) = self.locate(world)?;
        if !self.is_alive(world) {
            return Err(BehaviourError::behaviour_destroyed(self.type_name));
        }
        // Steps past the limit of nesting are left as one name, which no field has.
        let steps: Vec<&str> = path.splitn(dotwork_authoring::MAX_VALUE_DEPTH, '.').collect();
        let nest =
            |inner: SourceValue, &step: &&str| SourceValue::table([(step.to_owned(), inner)]);
        let edit = steps.iter().rev().fold(value.into(), nest);
        (kind.column_mut)(world)
            .edit(row, &edit)
            .ok_or_else(|| BehaviourError::busy(self.type_name))??;
        (kind.notify)(world, self.id, LifecycleCall::Validate)
    }

    fn locate(self, world: &World) -> Result<(BehaviourType, usize), BehaviourError> {
        let row = runtime::row_of(world, self.id, self.type_name)?;
        Ok((world.resource::<Runtime>().kinds[self.id.kind], row))
    }

    fn test(self, world: &World, test: impl FnOnce(&ObjectRecord, LifecycleState) -> bool) -> bool {
        let found = Runtime::of(world).and_then(|runtime| runtime.find(self.id));
        found.is_some_and(|(object, attached)| test(object, attached.progress))
    }
}
