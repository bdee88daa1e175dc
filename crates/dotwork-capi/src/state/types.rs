//! The component types that the host can name, and their values as bytes.

use std::borrow::Cow;
use std::sync::Arc;

use bytemuck::Pod;
use dotwork::ecs::{
    Blob, Component, ComponentId, Destroyed, Disabled, Entity, Error, Prefab, RuntimeComponent,
    World,
};
use dotwork::scene::{Name, SceneMember, SceneRoot, Section, Subscene};
use dotwork::storage::{Encoder, Role, Store, TypeInfo, Values};
use dotwork::transform::{Children, LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

use super::view::TypeView;
use crate::boundary::error::{ApiError, Result, at_most};
use crate::boundary::pointers::array;
use crate::boundary::values::*;

/// A world's types. It is a resource of the world. The store's other types are out of the host's
/// reach, since their bytes are not the host's to read or write.
pub(crate) struct HostTypes {
    /// By `dw_component`, less one: the first built-in ones, and then those that the host defines.
    numbered: Vec<HostType>,
    /// The built-in ones from `DW_POST_TRANSFORM` on, whose numbers leave the host's as they were.
    later: [HostType; 2],
}

#[derive(Clone)]
pub(crate) struct HostType {
    pub id: ComponentId,
    pub info: Arc<TypeInfo>,
    pub rights: AccessRights,
    /// The shape of a struct that the host defined, as events carry it.
    pub schema: Option<Blob<Vec<u8>>>,
    form: ValueForm,
}

/// How far the host may change a type's values. Each allows what those after it do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AccessRights {
    /// Any bytes are a valid value, or valid elements, so a query may write them.
    WriteInPlace,
    /// Hooks must see each change, so a value is only ever added, replaced or removed.
    Replace,
    /// Only the library changes it.
    Read,
}

pub(crate) type MakeValue = fn(&Arc<TypeInfo>, &[u8]) -> std::result::Result<Values, Error>;
pub(crate) type ReadValue = fn(&Store, Entity, ComponentId) -> Result<Cow<'_, [u8]>>;

#[derive(Clone)]
enum ValueForm {
    /// The host's struct is the value as it is in memory. `make` is given bytes of the right size.
    Direct {
        make: MakeValue,
        read: ReadValue,
    },
    View(Arc<TypeView>),
}

impl HostTypes {
    pub(crate) fn install(world: &mut World) {
        let numbered = [
            (DW_PREFAB, HostType::tag::<Prefab>(world)),
            (DW_DISABLED, HostType::tag::<Disabled>(world)),
            (DW_DESTROYED, HostType::tag::<Destroyed>(world)),
            (DW_LOCAL_TRANSFORM, HostType::plain::<LocalTransform>(world)),
            (DW_LOCAL_TO_WORLD, HostType::plain::<LocalToWorld>(world)),
        ];
        debug_assert!(numbered.iter().map(|(number, _)| *number).eq(1..=5));
        const { assert!(DW_PARENT == DW_POST_TRANSFORM + 1) };
        let later = [HostType::plain::<PostTransformMatrix>(world), HostType::parent(world)];
        world.insert_resource(Self { numbered: numbered.map(|(_, known)| known).into(), later });

        // Scenes will need these names, so the host must not take them.
        world.register::<Name>();
        world.register::<SceneMember>();
        world.register::<SceneRoot>();
        world.register::<Section>();
        world.register::<Subscene>();
        world.register::<Children>();
    }

    pub(crate) fn of(world: &World) -> &Self {
        world.resource()
    }

    pub(crate) fn get(&self, component: dw_component) -> Result<&HostType> {
        let found = match component {
            0 => return Err(ApiError::null("component")),
            DW_POST_TRANSFORM.. => self.later.get((component - DW_POST_TRANSFORM) as usize),
            _ => self.numbered.get(component as usize - 1),
        };
        found.ok_or_else(|| {
            ApiError::argument(format_args!("this world has not defined a component {component}"))
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (dw_component, &HostType)> {
        (1..).zip(&self.numbered).chain((DW_POST_TRANSFORM..).zip(&self.later))
    }

    /// The first number that stands for a type of the store.
    pub(crate) fn number_of(&self, id: ComponentId) -> Option<dw_component> {
        self.iter().find(|(_, known)| known.id == id).map(|(number, _)| number)
    }

    /// Gives a new type its number.
    pub(crate) fn push(world: &mut World, new: HostType) -> dw_component {
        let numbered = &mut world.resource_mut::<Self>().numbered;
        numbered.push(new);
        numbered.len() as dw_component
    }

    pub(crate) fn define(world: &mut World, definition: RuntimeComponent) -> Result<dw_component> {
        let (wanted, store) = (definition.clone().into_info()?, world.store());
        if let Some(known) = store.find_named(wanted.name()).map(|id| store.info(id)) {
            let is_same = known.is_same_type(&wanted)
                && known.is_enableable() == wanted.is_enableable()
                && known.is_tracked() == wanted.is_tracked()
                && known.is_cleanup() == wanted.is_cleanup();
            if !is_same && !known.is_loaded() {
                return Err(name_is_taken(wanted.name()));
            }
        }
        let id = world.define(definition)?;
        match Self::of(world).number_of(id) {
            Some(number) => Ok(number),
            None => Ok(Self::push(world, HostType::defined(world, id)?)),
        }
    }

    /// Defines `host_type` as a view of the Rust type `id`.
    pub(crate) fn define_view(
        world: &mut World,
        id: ComponentId,
        host_type: TypeInfo,
    ) -> Result<dw_component> {
        let is_same = |(_, known): &(dw_component, &HostType)| match &known.form {
            ValueForm::View(view) => known.id == id && view.host_type.is_same_type(&host_type),
            ValueForm::Direct { .. } => false,
        };
        if let Some((number, _)) = Self::of(world).iter().find(is_same) {
            return Ok(number);
        }
        let form =
            ValueForm::View(Arc::new(TypeView::new(host_type, world.store().info(id).clone())?));
        Ok(Self::push(world, HostType::new(world, id, AccessRights::Replace, form)))
    }

    /// The bytes of a value from the host, if their number fits its type. Needs POINTERS, as do the
    /// next three.
    pub(crate) unsafe fn bytes<'a>(&self, value: dw_value) -> Result<&'a [u8]> {
        self.get(value.component)?.check_size(value.size)?;
        // SAFETY: POINTERS.
        unsafe { array(value.data.cast(), value.size, "data") }
    }

    pub(crate) unsafe fn copy(&self, value: dw_value) -> Result<Values> {
        // SAFETY: POINTERS.
        self.get(value.component)?.value(unsafe { self.bytes(value) }?)
    }

    /// Copies elements that are to be appended to a buffer.
    pub(crate) unsafe fn copy_elements(&self, elements: dw_value) -> Result<Values> {
        match self.get(elements.component)? {
            // SAFETY: POINTERS.
            known if known.is_buffer() => unsafe { self.copy(elements) },
            known => Err(known.refuse("is not a buffer")),
        }
    }

    /// Copies the components of a new entity.
    pub(crate) unsafe fn copy_all(
        &self,
        values: *const dw_value,
        count: usize,
    ) -> Result<Vec<Values>> {
        at_most(DW_MAX_VALUES, count, "count")?;
        let (mut copies, mut ids) = (Vec::with_capacity(count), Vec::with_capacity(count));
        // SAFETY: POINTERS.
        for &value in unsafe { array(values, count, "values") }? {
            let known = self.get(value.component)?;
            if ids.contains(&known.id) {
                return Err(known.refuse("is listed twice for one entity"));
            }
            ids.push(known.id);
            // SAFETY: POINTERS.
            copies.push(unsafe { self.copy(value) }?);
        }
        Ok(copies)
    }
}

pub(crate) fn name_is_taken(name: &str) -> ApiError {
    ApiError::argument(format_args!("`{name}` is the name of another component; choose a new one"))
}

/// An entity as the bytes of a `dw_entity`.
pub(crate) fn entity_bytes(entity: Entity) -> Cow<'static, [u8]> {
    bytemuck::bytes_of(&[entity.index(), entity.generation()]).to_vec().into()
}

impl HostType {
    fn new(world: &World, id: ComponentId, rights: AccessRights, form: ValueForm) -> Self {
        Self { id, info: world.store().info(id).clone(), rights, schema: None, form }
    }

    /// A Rust type whose memory the host can read as one of its own structs.
    pub(crate) fn rust<T: Component>(
        world: &mut World,
        rights: AccessRights,
        make: MakeValue,
        read: ReadValue,
    ) -> Self {
        let id = world.register::<T>();
        Self::new(world, id, rights, ValueForm::Direct { make, read })
    }

    fn tag<T: Component + Default>(world: &mut World) -> Self {
        Self::rust::<T>(
            world,
            AccessRights::WriteInPlace,
            |info, _| Values::from_vec(info, vec![T::default()]),
            |store, entity, _| Ok(store.get::<T>(entity).map(|_| Cow::default())?),
        )
    }

    fn plain<T: Component + Pod>(world: &mut World) -> Self {
        Self::rust::<T>(
            world,
            AccessRights::WriteInPlace,
            |info, bytes| Values::from_vec::<T>(info, vec![bytemuck::pod_read_unaligned(bytes)]),
            |store, entity, _| Ok(bytemuck::bytes_of(store.get::<T>(entity)?).into()),
        )
    }

    fn parent(world: &mut World) -> Self {
        const { assert!(size_of::<Parent>() == size_of::<dw_entity>()) };
        // `from_bytes` refuses a Rust type, should anything ever ask for a value.
        Self::rust::<Parent>(world, AccessRights::Read, Values::from_bytes, |store, entity, _| {
            Ok(entity_bytes(store.get::<Parent>(entity)?.entity()))
        })
    }

    fn defined(world: &World, id: ComponentId) -> Result<Self> {
        let info = world.store().info(id);
        if !info.is_runtime() {
            let read: ReadValue =
                |store, entity, id| Ok(store.runtime_buffer(entity, id)?.as_bytes().into());
            let form = ValueForm::Direct { make: Values::from_elements, read };
            return Ok(Self::new(world, id, AccessRights::WriteInPlace, form));
        }
        let read: ReadValue = |store, entity, id| Ok(store.bytes(entity, id)?.into());
        let form = ValueForm::Direct { make: Values::from_bytes, read };
        let rights = if info.role() == Role::Shared {
            AccessRights::Replace
        } else {
            AccessRights::WriteInPlace
        };
        let mut shape = Encoder::new();
        info.require_shape()?.write_to(&mut shape)?;
        let schema = Some(Blob::new(shape.finish().bytes));
        Ok(Self { schema, ..Self::new(world, id, rights, form) })
    }

    pub(crate) fn is_buffer(&self) -> bool {
        self.info.runtime_element().is_some()
    }

    pub(crate) fn is_view(&self) -> bool {
        matches!(self.form, ValueForm::View(_))
    }

    /// An error that starts with the type's name.
    pub(crate) fn refuse(&self, reason: &str) -> ApiError {
        ApiError::argument(format_args!("`{}` {reason}", self.info.name()))
    }

    /// Its id, unless only the library may add and remove it.
    pub(crate) fn changeable(&self) -> Result<ComponentId> {
        match (self.id, self.rights) {
            (ComponentId::DESTROYED, _) => Err(self.refuse("comes and goes only by destruction")),
            (_, AccessRights::Read) => {
                Err(self.refuse("is changed only by `dw_entity_set_parent`"))
            }
            (id, _) => Ok(id),
        }
    }

    /// Its id, if it can be switched off.
    pub(crate) fn enableable(&self) -> Result<ComponentId> {
        match self.info.is_enableable() {
            true => Ok(self.id),
            false => Err(self.refuse("was not defined with `DW_COMPONENT_ENABLEABLE`")),
        }
    }

    fn check_size(&self, given: usize) -> Result {
        let size = match &self.form {
            ValueForm::View(view) => view.host_type.layout().size(),
            ValueForm::Direct { .. } => {
                self.info.runtime_element().unwrap_or(self.info.layout()).size()
            }
        };
        match self.is_buffer() {
            true if given.is_multiple_of(size) => Ok(()),
            true => Err(self.refuse(&format!("takes a multiple of {size} bytes, not {given}"))),
            false if given == size => Ok(()),
            false => Err(self.refuse(&format!("takes {size} bytes, not {given}"))),
        }
    }

    /// A new value. Fields that a view lacks have their defaults.
    fn value(&self, bytes: &[u8]) -> Result<Values> {
        self.changeable()?;
        match &self.form {
            ValueForm::Direct { make, .. } => Ok(make(&self.info, bytes)?),
            ValueForm::View(view) => view.write(bytes, None),
        }
    }

    /// What replaces a value that the entity has. Fields that a view lacks stay as they are.
    pub(crate) fn replacement(
        &self,
        store: &Store,
        entity: Entity,
        bytes: &[u8],
    ) -> Result<Values> {
        self.check_size(bytes.len())?;
        match &self.form {
            ValueForm::Direct { .. } => self.read(store, entity).and_then(|_| self.value(bytes)),
            ValueForm::View(view) => view.write(bytes, Some(store.value(entity, self.id)?)),
        }
    }

    /// The entity's value, as the host's struct.
    pub(crate) fn read<'a>(&self, store: &'a Store, entity: Entity) -> Result<Cow<'a, [u8]>> {
        match &self.form {
            ValueForm::Direct { read, .. } => read(store, entity, self.id),
            ValueForm::View(view) => Ok(view.read(&store.value(entity, self.id)?)?.into()),
        }
    }
}
