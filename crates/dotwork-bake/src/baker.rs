//! The `Bake` trait, and the object through which a baker reads and writes.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use dotwork_authoring::{
    AssetRef, Authoring, AuthoringField, ComponentRef, FilePath, LoadContext, ObjectRef, PrefabRef,
    SourceErrorKind, Warnings,
};
use dotwork_ecs::{Blob, Buffer, BufferElement, Bundle, Data, Enableable, Entity, SharedComponent};
use dotwork_scene::Asset;
use dotwork_storage::{ComponentType, Store, Values};

use crate::handles::{BakingEntities, EntityOwner};
use crate::run::{BakerOutput, BakerRun};
use crate::{BakeError, BakingOnly, SceneObject, TransformUsage};

/// How an authoring component becomes entity data. Unity's `Baker<T>`.
///
/// The result must follow from `self` and from what is read through the baker, and from nothing
/// else. Then it is run again exactly when it needs to be.
///
/// ```
/// use dotwork::authoring::{Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Spin(f32);
///
/// #[derive(Authoring)]
/// struct Windmill {
///     turns_per_second: f32,
/// }
///
/// impl Bake for Windmill {
///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
///         let entity = baker.entity(TransformUsage::DYNAMIC);
///         baker.add(entity, Spin(self.turns_per_second * 360.0))
///     }
/// }
/// #
/// # let files = MemoryFiles::new().with("farm.toml", "[[object]]\nWindmill.turns_per_second = 0.5");
/// # let mut world = World::new();
/// # world.provide_scene("farm", Bakery::new(Loader::new(files)).add::<Windmill>()?.bake("farm.toml")?.into_bytes());
/// # world.load_scene_now("farm")?;
///
/// // In a world that has loaded a scene with `Windmill.turns_per_second = 0.5`:
/// assert_eq!(world.singleton::<Spin>()?.0, 180.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no baker",
    note = "add `impl Bake for {Self}`"
)]
pub trait Bake: Authoring {
    /// Asks for entities and adds components to them.
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError>;
}

/// What one run of a baker reads the scene through and writes its output to.
///
/// ```
/// use dotwork::authoring::{Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Opens(Entity);
///
/// #[derive(Authoring)]
/// struct Lever {
///     door: ObjectRef,
/// }
///
/// impl Bake for Lever {
///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
///         let lever = baker.entity(TransformUsage::NONE);
///         let door = baker.entity_of(self.door, TransformUsage::DYNAMIC);
///         baker.add(lever, Opens(door))
///     }
/// }
/// #
/// # let text = "[[object]]\nLever.door = 'Gate'\n[[object]]\nname = 'Gate'";
/// # let mut bakery = Bakery::new(Loader::new(MemoryFiles::new().with("keep.toml", text)));
/// # let mut world = World::new();
/// # world.provide_scene("keep", bakery.add::<Lever>()?.bake("keep.toml")?.into_bytes());
/// # world.load_scene_now("keep")?;
///
/// // In a world that has loaded a scene with `Lever.door = 'Gate'`:
/// let door = world.singleton::<Opens>()?.0;
/// assert_eq!(world.get::<Name>(door)?.0, "Gate");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Baker<'a> {
    pub(crate) object: SceneObject<'a>,
    pub(crate) prefab: Option<&'a FilePath>,
    /// The outermost scene.
    pub(crate) origin: &'a FilePath,
    pub(crate) store: &'a mut Store,
    pub(crate) handles: &'a mut BakingEntities,
    pub(crate) context: &'a mut LoadContext,
    pub(crate) run: &'a mut BakerRun,
}

impl<'a> Baker<'a> {
    /// The object whose component is being baked.
    pub fn object(&self) -> SceneObject<'a> {
        self.object
    }

    /// The object that a field refers to, unless the field is empty.
    pub fn find(&self, object: impl Into<ObjectRef>) -> Option<SceneObject<'a>> {
        self.object.other(object.into().id()?)
    }

    /// The component that a field refers to, unless the field is empty or it is switched off.
    pub fn resolve<T: Authoring>(&self, component: ComponentRef<T>) -> Option<&'a T> {
        self.find(component.object())?.component_at(component.index())?
    }

    /// The entity of this baker's object.
    pub fn entity(&mut self, usage: TransformUsage) -> Entity {
        self.request(self.object, usage)
    }

    /// The entity of another object, to refer to, or the null entity if the field is empty.
    pub fn entity_of(&mut self, object: impl Into<ObjectRef>, usage: TransformUsage) -> Entity {
        self.find(object).map_or(Entity::NULL, |object| self.request(object, usage))
    }

    fn request(&mut self, object: SceneObject<'_>, usage: TransformUsage) -> Entity {
        self.run.requests.push((object.id(), usage | TransformUsage::REQUESTED));
        self.handles.primary(self.prefab, object.id(), self.store)
    }

    /// A new entity that belongs to this baker. It is placed like a child of the object that sits
    /// at its origin, and shares its section and active flag.
    pub fn additional_entity(&mut self, usage: TransformUsage) -> Entity {
        let (object, additional) =
            (self.object.id(), Some((self.run.id, self.run.additional.len())));
        let entity = self
            .handles
            .obtain(EntityOwner { prefab: self.prefab.cloned(), object, additional }, self.store);
        self.run.additional.push((entity, usage | TransformUsage::REQUESTED));
        if usage.follows() {
            self.run.requests.push((object, TransformUsage::HAS_FOLLOWER));
        }
        entity
    }

    /// The root entity of a prefab, to instantiate at run time, or the null entity if the field is
    /// empty. A prefab is baked once, however many bakers ask for it.
    pub fn prefab(&mut self, prefab: &PrefabRef) -> Result<Entity, BakeError> {
        let Some(file) = prefab.file() else { return Ok(Entity::NULL) };
        let root = self.context.prefab(file)?.objects()[0].id();
        self.run.prefabs.push(file.clone());
        Ok(self.handles.primary(Some(file), root, self.store))
    }

    /// Adds a component, or a tuple of them, to the object's entity or an additional one.
    pub fn add<B: Bundle>(&mut self, entity: Entity, components: B) -> Result<(), BakeError> {
        B::types(&mut |key| {
            self.store.register_key(key);
        });
        let values = self.store.clone_bundle(&components)?;
        values.into_iter().try_for_each(|value| self.write(entity, value, true))
    }

    /// Adds a component that starts switched off.
    pub fn add_disabled<T: Enableable>(
        &mut self,
        entity: Entity,
        component: T,
    ) -> Result<(), BakeError> {
        let value = self.untyped(component)?;
        self.write(entity, value, false)
    }

    /// Adds a buffer of these elements.
    pub fn add_buffer<T: BufferElement>(
        &mut self,
        entity: Entity,
        elements: impl IntoIterator<Item = T>,
    ) -> Result<(), BakeError> {
        self.add(entity, Buffer::from_iter(elements))
    }

    /// Adds a shared component.
    pub fn add_shared<T: SharedComponent>(
        &mut self,
        entity: Entity,
        value: T,
    ) -> Result<(), BakeError> {
        let value = self.untyped(value)?;
        self.write(entity, value, true)
    }

    fn untyped<T: ComponentType>(&mut self, value: T) -> Result<Values, BakeError> {
        let component = self.store.register::<T>();
        Ok(Values::from_vec(self.store.info(component), vec![value])?)
    }

    fn write(&mut self, entity: Entity, value: Values, is_enabled: bool) -> Result<(), BakeError> {
        let (object, run) = (self.object.id(), self.run.id);
        let is_own = |owner: &&EntityOwner| {
            (owner.prefab.as_ref(), owner.object) == (self.prefab, object)
                && owner.additional.is_none_or(|(maker, number)| {
                    maker == run && number < self.run.additional.len()
                })
        };
        let Some(owner) = self.handles.owner(entity).filter(is_own) else {
            let cause = format!(
                "its baker adds `{}` to an entity that is not its own",
                value.info().name()
            );
            let remedy = "a baker writes only its object's entity and its additional ones; use a baking system for others";
            return Err(BakeError::of_kind(SourceErrorKind::Unsupported, cause, remedy));
        };
        match (value.as_slice::<BakingOnly>(), owner.additional) {
            (Some(_), Some((_, number))) => {
                self.run.additional[number].1 |= TransformUsage::BAKING_ONLY
            }
            (Some(_), None) => self.run.requests.push((object, TransformUsage::BAKING_ONLY)),
            (None, _) => self.run.outputs.push(BakerOutput { entity, value, is_enabled }),
        }
        Ok(())
    }

    /// Freezes a value for components to share. Equal blobs are stored once.
    pub fn blob<T: Data + Send + Sync>(&mut self, value: T) -> Blob<T> {
        self.store.blob(value)
    }

    /// The asset that a field refers to, from the format given to
    /// [`Loader::with_asset_format`](dotwork_authoring::Loader::with_asset_format). It is loaded
    /// once, and the baker runs again when its files change.
    pub fn asset<A: Any + Send + Sync>(&mut self, asset: &AssetRef) -> Result<Arc<A>, BakeError> {
        Ok(self.context.asset(asset)?)
    }

    /// The [`asset`](Self::asset) as a blob, which is made once however many bakers ask for it.
    /// It is named after its file, so saves and running worlds get its later versions.
    pub fn asset_blob<A: Data + Clone + Send + Sync>(
        &mut self,
        asset: &AssetRef,
    ) -> Result<Blob<A>, BakeError> {
        let freeze = |context: &mut LoadContext| {
            let blob = Blob::new(A::clone(&*context.asset(asset)?));
            context.name_blob(asset, &blob);
            Ok(blob)
        };
        Ok(Blob::clone(&*self.context.cached_part(asset, freeze)?))
    }

    /// The data table in a TOML file or a Unity `ScriptableObject`. [`LoadContext::table_with`]
    /// reads one whose fields refer to other files.
    pub fn table<T: AuthoringField + Data + Clone + Send + Sync>(
        &mut self,
        table: &AssetRef,
    ) -> Result<Asset<T>, BakeError> {
        Ok(self.context.table(table)?)
    }

    /// Makes an asset of a value that has no file of its own. No other value in the scene or its
    /// subscenes may have the name.
    pub fn named_table<T: Data + Send + Sync>(&mut self, name: &str, value: T) -> Asset<T> {
        let asset = Asset::new(name, value);
        self.context.add_asset(asset.to_named_blob());
        asset
    }

    /// Reads files. The baker runs again when one that it read or looked for changes.
    pub fn files(&mut self) -> &mut LoadContext {
        self.context
    }

    /// Reports something doubtful without failing the bake.
    pub fn warn(&mut self, message: impl Into<String>) {
        self.run.warnings.push(message.into());
    }

    /// Passes on the warnings and losses of an asset that it uses, each with its own place.
    pub fn merge_warnings(&mut self, warnings: &Warnings) {
        if !warnings.is_empty() {
            self.run.placed_warnings.get_or_insert_default().merge(warnings);
        }
    }
}

impl fmt::Debug for Baker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Baker").field("object", &self.object).finish_non_exhaustive()
    }
}
