//! The scene instances of a world, in a form that snapshots share and checksums need not read again.

use std::sync::{Arc, OnceLock};

use dotwork_storage::{Entity, OrderedMap};

use super::ledger::SceneInstance;

/// The scene instances, by scene entity. Cloning is cheap because a clone shares everything. A
/// later change copies the map of pointers and the one instance that it changes.
#[derive(Clone, Default)]
pub(super) struct SceneInstances(Arc<Digested<OrderedMap<Entity, Arc<Digested<SceneInstance>>>>>);

/// A value with its digest, once that has been asked for.
#[derive(Clone, Default)]
struct Digested<T> {
    value: T,
    digest: OnceLock<u64>,
}

impl<T: Clone> Digested<T> {
    fn new(value: T) -> Arc<Self> {
        Arc::new(Self { value, digest: OnceLock::new() })
    }

    fn edit(this: &mut Arc<Self>) -> &mut T {
        let Self { value, digest } = Arc::make_mut(this);
        digest.take();
        value
    }
}

impl SceneInstances {
    pub fn is_empty(&self) -> bool {
        self.0.value.is_empty()
    }

    /// Whether the two are clones, neither of which has been changed since.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn contains_key(&self, scene: &Entity) -> bool {
        self.0.value.contains_key(scene)
    }

    pub fn get(&self, scene: &Entity) -> Option<&SceneInstance> {
        self.0.value.get(scene).map(|instance| &instance.value)
    }

    pub fn get_mut(&mut self, scene: &Entity) -> Option<&mut SceneInstance> {
        Digested::edit(&mut self.0).get_mut(scene).map(Digested::edit)
    }

    pub fn insert(&mut self, scene: Entity, instance: SceneInstance) {
        Digested::edit(&mut self.0).insert(scene, Digested::new(instance));
    }

    pub fn remove(&mut self, scene: &Entity) -> Option<SceneInstance> {
        Digested::edit(&mut self.0).remove(scene).map(|it| Arc::unwrap_or_clone(it).value)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Entity> {
        self.0.value.keys()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Entity, &SceneInstance)> {
        self.0.value.iter().map(|(&scene, instance)| (scene, &instance.value))
    }

    /// The sum of what `digest` gives for each instance. It is asked only about those that are new or
    /// have changed, so it must be the same function each time.
    pub fn digest(&self, digest: fn(Entity, &SceneInstance) -> u64) -> u64 {
        *self.0.digest.get_or_init(|| {
            let all = self.0.value.iter();
            let each = all.map(|(&scene, it)| *it.digest.get_or_init(|| digest(scene, &it.value)));
            each.fold(0, u64::wrapping_add)
        })
    }
}

impl From<OrderedMap<Entity, SceneInstance>> for SceneInstances {
    fn from(instances: OrderedMap<Entity, SceneInstance>) -> Self {
        let shared = instances.into_iter().map(|(scene, it)| (scene, Digested::new(it)));
        Self(Digested::new(shared.collect()))
    }
}
