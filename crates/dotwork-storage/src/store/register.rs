//! Gives each component type an id in this store, on its first use.
//!
//! A Rust type is found by its `TypeId`, and every type by its name. If a file has already brought
//! values under that name, registering the type binds them (see `bind.rs`).

use std::any::TypeId;
use std::sync::Arc;

use super::Store;
use crate::{ComponentId, ComponentType, Error, TypeInfo, TypeKey};

/// # Types
impl Store {
    /// The id of `T`, which is registered if need be.
    ///
    /// Values of `T` that were loaded earlier become usable. If they cannot be migrated, they are
    /// kept as a type named `NAME (unreadable)`, and a world reports why.
    ///
    /// # Panics
    ///
    /// If another type has `T`'s name.
    #[inline]
    #[track_caller]
    pub fn register<T: ComponentType>(&mut self) -> ComponentId {
        self.register_key(TypeKey::of::<T>())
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
                Some(loaded) => self.rename_unreadable(loaded, error),
                None => panic!("{error}"),
            }
        }
    }

    /// The id of the type that `info` describes, which is registered if need be. This is how to
    /// find a type of one store in another.
    ///
    /// It is an error if a different type has its name, or if loaded values cannot be migrated to
    /// it. Nothing has then changed.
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

    /// The id of `T`, if it is registered or a file has brought values of it. This registers
    /// nothing.
    #[inline]
    pub fn find<T: ComponentType>(&self) -> Option<ComponentId> {
        let registered = self.registry.by_type(TypeId::of::<T>());
        registered.or_else(|| self.find_loaded(TypeKey::of::<T>()).map(|(component, _)| component))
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

    /// Every registered type, in the order of their ids.
    pub fn types(&self) -> impl Iterator<Item = (ComponentId, &Arc<TypeInfo>)> {
        (0..).map(ComponentId).zip(self.registry.tables.iter().map(|table| &table.info))
    }

    /// The name that `T` has in this store, or would have once it is registered.
    #[cold]
    pub fn name_of<T: ComponentType>(&self) -> Arc<str> {
        match self.registry.by_type(TypeId::of::<T>()) {
            Some(component) => self.info(component).name().clone(),
            None => TypeKey::of::<T>().describe().name().clone(),
        }
    }
}

#[doc(hidden)]
impl Store {
    /// As [`register`](Self::register), for a type held as a value.
    #[inline]
    #[track_caller]
    pub fn register_key(&mut self, key: TypeKey) -> ComponentId {
        match self.registry.by_type(key.type_id) {
            Some(component) => component,
            None => self.register_new(key),
        }
    }

    /// Registers `T` under a name of the caller's choice, for two crates' types that share one.
    pub fn register_as<T: ComponentType>(&mut self, name: &str) -> Result<ComponentId, Error> {
        let component =
            self.register_info(&Arc::new(TypeKey::of::<T>().describe().renamed(name)))?;
        let info = self.info(component);
        if &**info.name() == name {
            return Ok(component);
        }
        Err(info.bad_type(format!("is already in use, so it cannot be renamed to `{name}`")))
    }

    /// Takes the reasons why loaded values could not be bound to the program's types.
    pub fn take_unreadable(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.unreadable)
    }
}
