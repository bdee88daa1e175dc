//! The methods of game objects.
//!
//! | Module | Methods for |
//! |---|---|
//! | this one | Making, naming, finding, activating and destroying |
//! | `components` | Behaviours and ECS components |
//! | `place` | The hierarchy and the transform |
//! | `copy` | Instantiating |
//! | `message` | Telling all its behaviours of something |
//! | `own` | What a callback's context can do with its own object |

mod components;
mod copy;
mod message;
mod own;
mod place;

pub use copy::Original;
pub(crate) use copy::dormant_copy;
use dotwork_ecs::{Disabled, Entity, Prefab, World};
use dotwork_scene::Name;
use dotwork_transform::{LocalToWorld, LocalTransform};

use crate::runtime::{self, Marker, ObjectRecord, Runtime, destroy, liveness};
use crate::{AsWorld, BehaviourError, GameObject, frame};

impl GameObject {
    /// Makes an active object at the origin.
    pub fn new(world: &mut impl AsWorld, name: &str) -> Self {
        let world = world.world_mut();
        frame::ensure_installed(world);
        let parts = (Marker, LocalTransform::IDENTITY, LocalToWorld::default(), Name::new(name));
        let entity = world.spawn(parts);
        runtime::adopt(world, entity);
        entity.into()
    }

    /// Makes a template for [`instantiate`](Self::instantiate). It and its children never become
    /// active, so their behaviours get no callbacks; its copies do.
    pub fn new_prefab(world: &mut impl AsWorld, name: &str) -> Self {
        let world = world.world_mut();
        frame::ensure_installed(world);
        let parts = (Marker, LocalTransform::IDENTITY, LocalToWorld::default(), Prefab, Disabled);
        let entity = world.spawn(parts);
        if let Some(object) = runtime::adopt(world, entity) {
            *object = ObjectRecord { name: Some(name.into()), ..ObjectRecord::new(true, false) };
        }
        entity.into()
    }

    /// An active object of this name. Of several, it is the first in [`all`](Self::all).
    ///
    /// The first search after a load indexes every name, and later ones take constant time.
    pub fn find(world: &impl AsWorld, name: &str) -> Option<Self> {
        runtime::find_named(world.world(), name).map(Self::from)
    }

    /// Every object, inactive ones and prefabs included, in an order that is the same on every run.
    pub fn all(world: &impl AsWorld) -> Vec<Self> {
        let entities = Runtime::of(world.world()).into_iter().flat_map(|it| it.objects.keys());
        entities.map(Self::from).filter(|object| object.is_alive(world)).collect()
    }

    /// Whether it refers to an object that has not been destroyed. Unity's `!= null`.
    pub fn is_alive(self, world: &impl AsWorld) -> bool {
        runtime::is_alive(world.world(), self.entity())
    }

    /// Its name, which is empty if it has none.
    pub fn name(self, world: &impl AsWorld) -> &str {
        runtime::name(world.world(), self.entity())
    }

    /// Renames it.
    pub fn set_name(self, world: &mut impl AsWorld, name: &str) {
        self.change(world.world_mut(), "set_name", |world, entity| {
            match world.get_mut::<Name>(entity) {
                Ok(present) => {
                    *present = Name::new(name);
                    let names = world.try_resource_mut::<Runtime>().map(|it| &mut it.names);
                    names.into_iter().for_each(|names| names.note_write(entity));
                }
                Err(_) => {
                    frame::ensure_installed(world);
                    let object = runtime::adopt(world, entity);
                    object.into_iter().for_each(|it| it.name = Some(name.into()));
                    Runtime::of_mut(world).names.note_change(entity);
                }
            }
            Ok(())
        });
    }

    /// Its own active flag. Unity's `activeSelf`.
    pub fn is_active_self(self, world: &impl AsWorld) -> bool {
        runtime::is_active_self(world.world(), self.entity())
    }

    /// Whether it and all its ancestors are set active. Unity's `activeInHierarchy`.
    pub fn is_active(self, world: &impl AsWorld) -> bool {
        runtime::is_active(world.world(), self.entity())
    }

    /// Sets its own active flag; its children keep theirs. Before this returns, Awake and OnEnable
    /// are called parents first, or OnDisable children first.
    ///
    /// The entity of an inactive object has [`Disabled`], so queries skip it.
    pub fn set_active(self, world: &mut impl AsWorld, is_active: bool) {
        self.change(world.world_mut(), "set_active", |world, entity| {
            frame::ensure_installed(world);
            if let Some(object) = runtime::adopt(world, entity).filter(|object| !object.is_doomed) {
                object.is_active_self = is_active;
                liveness::refresh(world, entity);
            }
            Ok(())
        });
    }

    /// Destroys it and its descendants. OnDisable is called now, children first. OnDestroy is called
    /// parents first when the current phase is over, or before the next, and until then the objects
    /// can still be read. Repeating this is harmless.
    pub fn destroy(self, world: &mut impl AsWorld) {
        if self.is_alive(world) {
            frame::ensure_installed(world.world_mut());
            destroy::doom_tree(world.world_mut(), self.entity());
        }
    }

    /// Destroys it after Update in the first frame by which so many scaled seconds have passed.
    pub fn destroy_after(self, world: &mut impl AsWorld, seconds: f32) {
        if self.is_alive(world) {
            frame::ensure_installed(world.world_mut());
            let due = runtime::due_after(world.world().time().elapsed(), seconds);
            Runtime::of_mut(world.world_mut()).delayed.add(self.entity(), due);
        }
    }

    /// The object, for a message.
    pub(crate) fn label(self, world: &World) -> String {
        runtime::label(world, self.entity())
    }

    /// Makes a change that gives no result, or reports why it was skipped.
    fn change(
        self,
        world: &mut World,
        operation: &str,
        change: impl FnOnce(&mut World, Entity) -> Result<(), BehaviourError>,
    ) {
        let outcome = match runtime::exists(world, self.entity()) {
            true => change(world, self.entity()),
            false => Err(BehaviourError::destroyed(self.entity())),
        };
        outcome.unwrap_or_else(|error| runtime::report_skipped(world, operation, error));
    }
}
