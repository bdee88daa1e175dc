//! The component types that scenes may name. Unity finds these by reflection.

use std::any::{Any, TypeId, type_name};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::loader::Shared;
use crate::{Authoring, Error, ErrorKind, FieldInfo, Fields, Reader, Value, name};

/// A registered component type.
#[derive(Clone, Copy, Debug)]
pub struct ComponentType {
    name: &'static str,
    former_names: &'static [&'static str],
    fields: &'static [FieldInfo],
    rust_type: fn() -> (TypeId, &'static str),
    is_authoring: bool,
    draft: fn() -> Box<dyn Draft>,
}

impl ComponentType {
    /// An authoring component. Scenes hold an instance of each for bakers to borrow.
    pub const fn authoring<T: Authoring>() -> Self {
        let draft = || -> Box<dyn Draft> {
            Box::new(Typed { value: T::initial(), share: |value| Some(Arc::new(value)) })
        };
        Self { is_authoring: true, draft, ..Self::fields_only::<T>() }
    }

    /// A type of which scenes hold only the checked values, such as a behaviour. Instances are
    /// made from those with [`Component::instantiate`](crate::Component::instantiate).
    #[doc(hidden)]
    pub const fn fields_only<T: Fields>() -> Self {
        Self {
            name: T::NAME,
            former_names: T::FORMER_NAMES,
            fields: T::FIELDS,
            rust_type: || (TypeId::of::<T>(), type_name::<T>()),
            is_authoring: false,
            draft: || Box::new(Typed { value: T::initial(), share: |_| None }),
        }
    }

    /// The name by which files know it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its serialized fields.
    pub fn fields(&self) -> &'static [FieldInfo] {
        self.fields
    }

    /// The id of the Rust type.
    pub fn rust_type(&self) -> TypeId {
        (self.rust_type)().0
    }

    /// Whether it was registered as an authoring component.
    pub fn is_authoring(&self) -> bool {
        self.is_authoring
    }

    /// A table of every field at its default.
    pub fn defaults(&self) -> Value {
        self.draft().finish().0
    }

    pub(crate) fn draft(&self) -> Box<dyn Draft> {
        (self.draft)()
    }
}

/// An instance of a component type that values are still being read into.
pub(crate) trait Draft {
    fn read(&mut self, value: &Value, reader: &mut Reader<'_>) -> Result<(), Error>;

    /// Its values and, for an authoring component, the instance.
    fn finish(self: Box<Self>) -> (Value, Option<Shared>);
}

struct Typed<T> {
    value: T,
    share: fn(T) -> Option<Arc<dyn Any + Send + Sync>>,
}

impl<T: Fields> Draft for Typed<T> {
    fn read(&mut self, value: &Value, reader: &mut Reader<'_>) -> Result<(), Error> {
        self.value.read(value, reader)
    }

    fn finish(self: Box<Self>) -> (Value, Option<Shared>) {
        (self.value.to_value(), (self.share)(self.value))
    }
}

/// Component types by name, whatever its case and underscores.
#[derive(Clone, Debug, Default)]
pub struct TypeRegistry {
    by_name: BTreeMap<String, ComponentType>,
    /// Each former name's present one. A present name always wins over a former one.
    renamed: BTreeMap<String, String>,
    ignored: BTreeSet<String>,
}

impl TypeRegistry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a type. Adding one again is harmless; adding another of the same name is an error.
    pub fn add(&mut self, added: ComponentType) -> Result<(), Error> {
        let key = name::fold(added.name);
        let present = self.by_name.entry(key.clone()).or_insert(added);
        if present.rust_type() != added.rust_type() {
            let (first, second) = ((present.rust_type)().1, (added.rust_type)().1);
            let cause = format!("`{first}` and `{second}` are both called `{}`", added.name);
            return Err(Error::new(ErrorKind::Duplicate, cause)
                .with_remedy("rename one in files with `#[fields(name = \"...\")]`"));
        }
        if added.is_authoring {
            *present = added;
        }
        self.renamed.extend(added.former_names.iter().map(|old| (name::fold(old), key.clone())));
        Ok(())
    }

    /// Lets scenes name a component that this program leaves out, such as a collider when there is
    /// no physics. It is kept as unknown data, unless a type of that name is added.
    pub fn ignore(&mut self, name: &str) {
        self.ignored.insert(name::fold(name));
    }

    pub(crate) fn is_ignored(&self, name: &str) -> bool {
        self.ignored.contains(&name::fold(name))
    }

    /// Adds every `#[derive(Authoring)]` type linked into the program.
    #[cfg(feature = "discover")]
    pub fn discover(&mut self) -> Result<(), Error> {
        let mut found: Vec<ComponentType> =
            inventory::iter::<crate::__authoring::DiscoveredType>().map(|found| found.0).collect();
        found.sort_by_key(|found| (found.name, (found.rust_type)().1));
        found.into_iter().try_for_each(|found| self.add(found))
    }

    /// The type that is or was called `name`.
    pub fn get(&self, name: &str) -> Option<&ComponentType> {
        let key = name::fold(name);
        self.by_name.get(&key).or_else(|| self.by_name.get(self.renamed.get(&key)?))
    }

    /// Every type, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = &ComponentType> {
        self.by_name.values()
    }

    /// The type called `name`, or the error that there is none.
    pub(crate) fn require(&self, name: &str) -> Result<&ComponentType, Error> {
        self.get(name).ok_or_else(|| {
            let names = || self.iter().map(ComponentType::name);
            Error::new(ErrorKind::UnknownName, format!("unknown component {}", name::quote(name)))
                .suggesting(name, names())
                .with_remedy(format!("register it, or use one of: {}", name::list(names())))
        })
    }
}
