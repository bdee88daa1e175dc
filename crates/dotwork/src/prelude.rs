//! What most files of a game need: `use dotwork::prelude::*;`.

#[cfg(any(feature = "bake", feature = "behaviour-runtime"))]
pub use dotwork_authoring::{AssetRef, Authoring, Color, Fields, ObjectRef, PrefabRef};
#[cfg(feature = "bake")]
pub use dotwork_bake::{Bake, BakeError, Baker, Bakery, TransformUsage};
#[cfg(feature = "behaviour-runtime")]
pub use dotwork_behaviour::{
    Behaviour, Behaviours, Collision, Context, Coroutine, GameObject, Handle, Input, Key,
    Requirement,
};
#[cfg(all(feature = "behaviour-runtime", feature = "discover"))]
pub use dotwork_behaviour::{behaviour, startup};
#[cfg(feature = "discover")]
pub use dotwork_ecs::system;
pub use dotwork_ecs::{
    Blob, BoxError, Buffer, BufferElement, Changed, ChunkMut, ChunkRef, CommandBuffer, Commands,
    Component, Data, Disabled, Enabled, EnabledMut, Entity, Event, EventReader, EventWriter, Group,
    IncludeDisabled, IncludePrefabs, IntoSystem, Jobs, Local, Lookup, Prefab, Query, QueryData,
    Random, Reordered, Res, ResMut, Scheduler, Shared, Simd, System, SystemConfig, SystemParam,
    ThisSystem, Time, Update, With, WithAbsent, WithAny, WithDisabled, WithPresent, Without, World,
    matching,
};
#[cfg(feature = "scene")]
pub use dotwork_scene::{LoadOptions, Name, Saves, Scenes};
pub use dotwork_transform::{
    Children, Hierarchy, HierarchyCommands, LocalToWorld, LocalTransform, Parent,
};
pub use glam::{Mat4, Quat, Vec2, Vec3, Vec4};

#[cfg(feature = "bake")]
pub use crate::game::{Game, OpenOptions, Report};
