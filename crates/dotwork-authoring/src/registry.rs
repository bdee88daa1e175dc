//! The component types that scenes may name. Unity finds these by reflection.

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

use dotwork_storage::{OrderedMap, OrderedSet};

use crate::{
    Authoring, FieldInfo, Fields, Reader, SourceError, SourceErrorKind, SourceValue, name,
};

/// What the name of each built-in type that was added after 0.1.0 begins with. No Rust type's name
/// has a single colon, so such a type cannot take the name of one in an existing game.
const BUILT_IN_PREFIX: &str = "dotwork:";

/// A registered component type.
#[derive(Clone, Copy, Debug)]
pub struct AuthoringType {
    name: &'static str,
    former_names: &'static [&'static str],
    fields: &'static [FieldInfo],
    rust_type: fn() -> (TypeId, &'static str),
    is_authoring: bool,
    draft: fn() -> Box<dyn ComponentDraft>,
}

impl AuthoringType {
    /// An authoring component. Scenes hold an instance of each for bakers to borrow.
    pub const fn authoring<T: Authoring>() -> Self {
        let draft = || -> Box<dyn ComponentDraft> {
            Box::new(TypedDraft { value: T::initial(), share: |value| Some(Arc::new(value)) })
        };
        Self { is_authoring: true, draft, ..Self::fields_only::<T>() }
    }

    /// A type of which scenes hold only the checked values, such as a behaviour. Instances are
    /// made from those with [`SceneComponent::instantiate`](crate::SceneComponent::instantiate).
    #[doc(hidden)]
    pub const fn fields_only<T: Fields>() -> Self {
        Self {
            name: T::NAME,
            former_names: T::FORMER_NAMES,
            fields: T::FIELDS,
            rust_type: || (TypeId::of::<T>(), type_name::<T>()),
            is_authoring: false,
            draft: || Box::new(TypedDraft { value: T::initial(), share: |_| None }),
        }
    }

    /// The name by which files know it. A built-in type's may begin with `dotwork:`, which files
    /// can usually leave out; see [`TypeRegistry::short_name`].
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
    pub fn defaults(&self) -> SourceValue {
        self.draft().finish().0
    }

    pub(crate) fn draft(&self) -> Box<dyn ComponentDraft> {
        (self.draft)()
    }
}

/// An instance of a component type that values are still being read into.
pub(crate) trait ComponentDraft {
    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError>;

    /// Its values and, for an authoring component, the instance.
    fn finish(self: Box<Self>) -> (SourceValue, Option<SharedAny>);
}

struct TypedDraft<T> {
    value: T,
    share: fn(T) -> Option<Arc<dyn Any + Send + Sync>>,
}

impl<T: Fields> ComponentDraft for TypedDraft<T> {
    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        self.value.read(value, reader)
    }

    fn finish(self: Box<Self>) -> (SourceValue, Option<SharedAny>) {
        (self.value.to_value(), (self.share)(self.value))
    }
}

/// Component types by name, whatever its case and underscores.
#[derive(Clone, Debug, Default)]
pub struct TypeRegistry {
    by_name: OrderedMap<String, AuthoringType>,
    /// Each former name's present one. A present name always wins over a former one.
    renamed: OrderedMap<String, String>,
    ignored: OrderedSet<String>,
}

impl TypeRegistry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a type. Adding one again is harmless; adding another of the same name is an error.
    pub fn add(&mut self, added: AuthoringType) -> Result<(), SourceError> {
        let key = name::fold(added.name);
        let present = self.by_name.entry(key.clone()).or_insert(added);
        if present.rust_type() != added.rust_type() {
            let (first, second) = ((present.rust_type)().1, (added.rust_type)().1);
            let cause = format!("`{first}` and `{second}` are both called `{}`", added.name);
            return Err(SourceError::new(SourceErrorKind::Duplicate, cause)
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
        let key = name::fold(name);
        // Any object may have a layer, but only physics has a use for it.
        #[cfg(feature = "text")]
        if name == crate::text::layer::TYPE_NAME {
            return true;
        }
        self.ignored.contains(&key) || self.ignored.contains(&format!("{BUILT_IN_PREFIX}{key}"))
    }

    /// Adds every `#[derive(Authoring)]` type linked into the program.
    #[cfg(feature = "discover")]
    pub fn discover(&mut self) -> Result<(), SourceError> {
        let mut found: Vec<AuthoringType> =
            inventory::iter::<crate::__authoring::DiscoveredType>().map(|found| found.0).collect();
        found.sort_by_key(|found| (found.name, (found.rust_type)().1));
        found.into_iter().try_for_each(|found| self.add(found))
    }

    /// The type that is or was called `name`.
    ///
    /// A built-in type such as `dotwork:HingeJoint` also answers to `HingeJoint`, unless the program
    /// has a type of that name, had one, or [ignores](Self::ignore) the name.
    pub fn get(&self, name: &str) -> Option<&AuthoringType> {
        let key = name::fold(name);
        let named = self.by_name.get(&key).or_else(|| self.by_name.get(self.renamed.get(&key)?));
        if named.is_some() || self.ignored.contains(&key) {
            return named;
        }
        self.by_name.get(&format!("{BUILT_IN_PREFIX}{key}"))
    }

    /// How to show or write the name of a type: without `dotwork:`, unless that would mean another
    /// type.
    ///
    /// ```
    /// use dotwork_authoring::{Authoring, AuthoringType, TypeRegistry};
    ///
    /// #[derive(Authoring)]
    /// # #[dotwork(crate = dotwork_authoring)]
    /// #[fields(name = "dotwork:Rope")]
    /// struct BuiltInRope {}
    ///
    /// #[derive(Authoring)]
    /// # #[dotwork(crate = dotwork_authoring)]
    /// struct Rope {}
    ///
    /// let mut types = TypeRegistry::new();
    /// types.add(AuthoringType::authoring::<BuiltInRope>())?;
    /// assert_eq!(types.short_name("dotwork:Rope"), "Rope");
    /// types.add(AuthoringType::authoring::<Rope>())?;
    /// assert_eq!(types.short_name("dotwork:Rope"), "dotwork:Rope");
    /// # Ok::<(), dotwork_authoring::SourceError>(())
    /// ```
    pub fn short_name<'a>(&self, name: &'a str) -> &'a str {
        let means_the_same = |short: &&str| self.get(short).is_some_and(|it| it.name == name);
        name.strip_prefix(BUILT_IN_PREFIX).filter(means_the_same).unwrap_or(name)
    }

    /// Every type, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = &AuthoringType> {
        self.by_name.values()
    }

    /// The type called `name`, or the error that there is none.
    pub(crate) fn require(&self, name: &str) -> Result<&AuthoringType, SourceError> {
        self.get(name).ok_or_else(|| {
            let names = || self.iter().map(|known| self.short_name(known.name));
            SourceError::new(
                SourceErrorKind::UnknownName,
                format!("unknown component {}", name::quote(name)),
            )
            .suggesting(name, names())
            .with_remedy(format!("register it, or use one of: {}", name::list(names())))
        })
    }
}

pub(crate) type SharedAny = Arc<dyn Any + Send + Sync>;
