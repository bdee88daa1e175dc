//! Shares Bevy assets between mirrors without keeping them alive.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use bevy_asset::{Asset, Assets, Handle, StrongHandle};
use bevy_ecs::prelude::World;

/// The assets that have been made for some keys, and that something still has a handle of.
pub(super) struct AssetCache<K>(HashMap<K, Weak<StrongHandle>>);

impl<K> Default for AssetCache<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Eq + Hash> AssetCache<K> {
    /// The asset of `key`. All the assets of one cache have the same type.
    pub fn get_or_add<A: Asset>(
        &mut self,
        host: &mut World,
        key: K,
        make: impl FnOnce() -> A,
    ) -> Handle<A> {
        if let Some(handle) = self.0.get(&key).and_then(Weak::upgrade) {
            return Handle::Strong(handle);
        }
        // A colour that fades leaves a dead entry in each frame, so they go before the table grows.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, handle| handle.strong_count() > 0);
            self.0.reserve(self.0.len());
        }
        let handle = host.resource_mut::<Assets<A>>().add(make());
        if let Handle::Strong(strong) = &handle {
            self.0.insert(key, Arc::downgrade(strong));
        }
        handle
    }

    pub fn forget(&mut self, is_outdated: impl Fn(&K) -> bool) {
        self.0.retain(|key, _| !is_outdated(key));
    }
}
