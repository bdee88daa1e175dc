//! Gives each type an id on first use.

use std::any::TypeId;
use std::sync::Arc;

use super::Store;
use crate::{ComponentId, ComponentType, Error, TypeInfo, TypeKey};

impl Store {
    /// The id of `T`, which is registered if need be.
    ///
    /// Values of `T` that were loaded earlier become usable. If they cannot be migrated, they are
    /// kept under another name and [`take_unreadable`](Self::take_unreadable) says why.
    ///
    /// # Panics
    ///
    /// If another type has `T`'s name.
    #[inline]
    #[track_caller]
    #[doc(hidden)]
    pub fn register<T: ComponentType>(&mut self) -> ComponentId {
        self.register_key(TypeKey::of::<T>())
    }

    /// As [`register`](Self::register), for a type held as a value.
    #[inline]
    #[track_caller]
    #[doc(hidden)]
    pub fn register_key(&mut self, key: TypeKey) -> ComponentId {
        match self.registry.by_type(key.type_id) {
            Some(component) => component,
            None => self.register_new(key),
        }
    }

    #[cold]
    #[track_caller]
    fn register_new(&mut self, key: TypeKey) -> ComponentId {
        let info = Arc::new(key.describe());
        loop {
            let error = match self.register_info(&info) {
                Ok(component) => return component,
                Err(error) => error,
            };
            match self.registry.loaded_as(&info).filter(|_| info.validate().is_ok()) {
                Some(loaded) => self.set_aside(loaded, error),
                None => panic!("{error}"),
            }
        }
    }

    /// Registers `T` under a name of the caller's choice, for two crates' types that share one.
    #[doc(hidden)]
    pub fn register_as<T: ComponentType>(&mut self, name: &str) -> Result<ComponentId, Error> {
        let component =
            self.register_info(&Arc::new(TypeKey::of::<T>().describe().renamed(name)))?;
        let info = self.info(component);
        if &**info.name() == name {
            return Ok(component);
        }
        Err(info.bad_type(format!("is already in use, so it cannot be renamed to `{name}`")))
    }

    /// The id of the type that `info` describes, which is registered if need be. After an error
    /// nothing has changed.
    #[doc(hidden)]
    pub fn register_info(&mut self, info: &Arc<TypeInfo>) -> Result<ComponentId, Error> {
        if let Some(component) = info.rust_type().and_then(|rust| self.registry.by_type(rust)) {
            return Ok(component);
        }
        info.validate()?;
        if let Some(component) = self.registry.by_name(info.name()) {
            let known = self.info(component);
            if known.is_same_type(info) {
                return Ok(component);
            }
            if known.is_loaded() && info.is_loaded() {
                return Err(info.bad_type(
                    "was loaded in two versions; register the type first, so that both migrate",
                ));
            }
            if !known.is_loaded() {
                return Err(info.bad_type(
                    "is the name of two different types; give one `#[component(name = \"..\")]`, \
                     or call `register_as` before its first use",
                ));
            }
        }
        match self.registry.loaded_as(info) {
            Some(loaded) => self.bind(loaded, info).map(|()| loaded),
            None => Ok(self.registry.add(info.clone())),
        }
    }

    /// The id of `T`, or of its loaded and still encoded values, without registering it.
    #[inline]
    pub fn find<T: ComponentType>(&self) -> Option<ComponentId> {
        let registered = self.registry.by_type(TypeId::of::<T>());
        registered.or_else(|| self.find_loaded(TypeKey::of::<T>()).map(|(component, _)| component))
    }

    /// The id of a Rust type that has been registered.
    #[doc(hidden)]
    pub fn find_key(&self, key: TypeKey) -> Option<ComponentId> {
        self.registry.by_type(key.type_id)
    }

    /// The id of the type that has this name or, failing that, once had it.
    pub fn find_named(&self, name: &str) -> Option<ComponentId> {
        self.registry.by_name(name).or_else(|| {
            let heirs = self.registry.by_former_name(name).iter().copied();
            heirs.min_by_key(|&component| self.info(component).name())
        })
    }

    /// The description of a registered type.
    #[inline]
    pub fn info(&self, component: ComponentId) -> &Arc<TypeInfo> {
        self.registry.info(component)
    }

    /// Every registered type, by id.
    pub fn types(&self) -> impl Iterator<Item = (ComponentId, &Arc<TypeInfo>)> {
        (0..).map(ComponentId).zip(self.registry.tables.iter().map(|table| &table.info))
    }

    /// Changes when a loaded type is bound or renamed. What was derived from types is then stale.
    #[inline]
    #[doc(hidden)]
    pub fn type_epoch(&self) -> u64 {
        self.type_epoch
    }

    /// Why loaded values had to be set aside since the last call.
    #[doc(hidden)]
    pub fn take_unreadable(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.unreadable)
    }

    /// The name that `T` has here, or would have.
    #[cold]
    #[doc(hidden)]
    pub fn name_of<T: ComponentType>(&self) -> Arc<str> {
        match self.registry.by_type(TypeId::of::<T>()) {
            Some(component) => self.info(component).name().clone(),
            None => TypeKey::of::<T>().describe().name().clone(),
        }
    }
}
