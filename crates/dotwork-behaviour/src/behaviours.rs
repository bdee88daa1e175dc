//! A program's behaviour types and start-up functions.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use dotwork_authoring::TypeRegistry;
use dotwork_ecs::World;

use crate::runtime::startups::StartupFunction;
use crate::runtime::{BehaviourType, RequiredType, Runtime};
use crate::{Behaviour, ObjectPool, Startup, frame};

/// The behaviour types and start-up functions of a program. It starts scenes as game objects.
///
/// Code that adds behaviours by hand needs none of this: a type is registered when it is first
/// used. It must be listed only for scenes, baked or not, and saves to name it. [`ObjectPool`] always is.
///
/// ```
/// use dotwork::authoring::{Loader, MemoryFiles};
/// use dotwork::prelude::*;
///
/// #[derive(Fields)]
/// struct Chest {
///     gold: u32,
/// }
///
/// impl Behaviour for Chest {}
///
/// let files = MemoryFiles::new().with("cave.toml", "mode = 'objects'\n[[object]]\nChest.gold = 30");
/// let mut world = World::new();
/// Behaviours::new().add::<Chest>().start(&mut world, &Bakery::new(Loader::new(files)), "cave.toml")?;
/// assert_eq!(Handle::<Chest>::find(&world).unwrap().get(&world)?.gold, 30);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Behaviours {
    pub(crate) kinds: Vec<BehaviourType>,
    startups: Vec<StartupFunction>,
}

impl Behaviours {
    /// A list with no types of the program's own.
    pub fn new() -> Self {
        Self { kinds: vec![BehaviourType::of::<ObjectPool>()], startups: Vec::new() }
    }

    /// Adds a type. Among types of one execution order, the one added first is called first.
    pub fn add<B: Behaviour>(&mut self) -> &mut Self {
        if self.kinds.iter().all(|kind| kind.rust_type != TypeId::of::<B>()) {
            self.kinds.push(BehaviourType::of::<B>());
        }
        self
    }

    /// Adds a function that runs once in each world: when its first scene starts or, without one,
    /// in its first frame.
    pub fn add_startup<F: Fn(&mut World) + Send + Sync + 'static>(
        &mut self,
        moment: Startup,
        function: F,
    ) -> &mut Self {
        self.startups.push(StartupFunction {
            rust_type: TypeId::of::<F>(),
            moment,
            run: Arc::new(function),
        });
        self
    }

    /// Adds every type marked [`#[behaviour]`](macro@crate::behaviour) and every function marked
    /// [`#[startup]`](macro@crate::startup), in the order of their names, so that the linker's order
    /// does not matter.
    #[cfg(feature = "discover")]
    pub fn discover(&mut self) -> &mut Self {
        let mut found: Vec<&Discovered> = inventory::iter::<Discovered>().collect();
        found.sort_by_key(|found| (found.name, found.module));
        found.into_iter().for_each(|found| (found.add)(self));
        self
    }

    /// Lets the scenes of a loader name these types. It is an error if two types share a name.
    #[doc(hidden)]
    pub fn add_types_to(
        &self,
        types: &mut TypeRegistry,
    ) -> Result<(), dotwork_authoring::SourceError> {
        self.all_kinds().iter().try_for_each(|kind| types.add((kind.component_type)()))
    }

    /// Gives a world the types, the start-up functions, an [`Input`](crate::Input), and the systems
    /// that call behaviours and update transforms. Repeating it is harmless.
    pub fn install(&self, world: &mut World) {
        frame::install(world, &self.all_kinds());
        Runtime::of_mut(world).startups.add(&self.startups);
    }

    /// The listed types, and then those that they require.
    pub(crate) fn all_kinds(&self) -> Vec<BehaviourType> {
        let (mut kinds, mut next) = (self.kinds.clone(), 0);
        while let Some(requires) = kinds.get(next).map(|kind| kind.requires) {
            for requirement in requires {
                if let RequiredType::Behaviour(kind) = requirement.needed
                    && kinds.iter().all(|known| known.rust_type != (requirement.rust_type)())
                {
                    kinds.push(kind());
                }
            }
            next += 1;
        }
        kinds
    }
}

impl Default for Behaviours {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Behaviours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let types: Vec<&str> = self.kinds.iter().map(|kind| kind.name).collect();
        f.debug_struct("Behaviours").field("types", &types).finish_non_exhaustive()
    }
}

/// What `#[behaviour]` and `#[startup]` submit.
#[cfg(feature = "discover")]
pub struct Discovered {
    /// The item's name.
    pub name: &'static str,
    /// The module that it is in.
    pub module: &'static str,
    /// Adds it.
    pub add: fn(&mut Behaviours),
}

#[cfg(feature = "discover")]
inventory::collect!(Discovered);
