//! Adding indexes to a world, and reading them from outside its systems.

use std::any::type_name;

use dotwork_ecs::{Component, Group, IntoSystem, World};

use crate::refresh::{Progress, refresh};
use crate::{Index, Indexed, Key};

mod sealed {
    pub trait Sealed {}

    impl Sealed for dotwork_ecs::World {}
}

/// Gives a [`World`] its indexes. The crate's page has an example.
///
/// An index is known by its component type and its key type. For two indexes of one component with
/// the same kind of key, wrap each key in a type of its own.
pub trait Indexes: sealed::Sealed {
    /// Adds an index whose key is the whole component.
    fn add_index<T: Component + Key>(&mut self) -> &mut Self {
        self.add_index_by(T::clone)
    }

    /// Adds an index whose key is what `key_of` gives, in place of any other with these types. The
    /// function must give equal keys for equal values.
    fn add_index_by<T: Component, K: Key>(&mut self, key_of: fn(&T) -> K) -> &mut Self;

    /// The index that [`add_index`](Self::add_index) added, with every change so far in it.
    #[track_caller]
    fn index<T: Component + Key>(&mut self) -> &Index<T> {
        self.index_by()
    }

    /// The index that [`add_index_by`](Self::add_index_by) added, with every change so far in it.
    ///
    /// This takes a [`checkpoint`](World::checkpoint), so an exclusive system that calls it will see
    /// its own later writes as changes in its next update.
    ///
    /// # Panics
    ///
    /// If the world has no such index.
    fn index_by<T: Component, K: Key>(&mut self) -> &Index<T, K>;
}

impl Indexes for World {
    fn add_index_by<T: Component, K: Key>(&mut self, key_of: fn(&T) -> K) -> &mut Self {
        restart::<T, K>(self);
        if self.insert_resource(Index::new(key_of)).is_some() {
            return self;
        }
        let name = format!("dotwork:index({}, {})", type_name::<T>(), type_name::<K>());
        // A cursor notices a restore by itself, but it cannot follow the world to another store.
        self.on_load(&name, |world, loaded| {
            if loaded.is_restore() {
                restart::<T, K>(world);
            }
        });
        // Catching up in every frame keeps removals from piling up for an index that is seldom read.
        let catch_up = |mut indexed: Indexed<T, K>| _ = indexed.current();
        self.add_system(catch_up.named(&name).in_group(Group::INITIALIZATION).first())
    }

    #[track_caller]
    fn index_by<T: Component, K: Key>(&mut self) -> &Index<T, K> {
        assert!(
            self.try_resource::<Index<T, K>>().is_some(),
            "the world has no index of `{}` by `{}`; call `add_index` or `add_index_by` first",
            type_name::<T>(),
            type_name::<K>()
        );
        refresh::<T, K>(self);
        self.resource()
    }
}

/// Makes the next reader compare the index with every entity.
fn restart<T: Component, K: Key>(world: &mut World) {
    let progress = Progress::<T, K>::new(world);
    world.insert_resource(progress);
}
