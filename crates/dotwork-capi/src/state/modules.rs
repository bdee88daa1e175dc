//! The optional parts of the engine, and noticing content that needs one which a world lacks.

use dotwork::ecs::{ComponentId, Loaded, World};
use dotwork::graphics;
use dotwork::storage::Shape;

use super::skipped::Skipped;
use crate::boundary::error::{ApiError, DW_ERROR_NO_MODULE, Result, known_flags};

/// A module flag: meshes, materials, lights and cameras, and feeds to read them through.
pub const DW_MODULE_GRAPHICS: u32 = 1;
/// A module flag: rigid bodies, colliders, joints and characters.
pub const DW_MODULE_PHYSICS: u32 = 2;
/// A module flag: skeletal animation. It brings `DW_MODULE_GRAPHICS`.
pub const DW_MODULE_ANIMATION: u32 = 4;

struct ModuleEntry {
    flag: u32,
    name: &'static str,
    /// Adds its systems, and registers the components that the host may view. A build may lack it.
    install: Option<fn(&mut World) -> Vec<ComponentId>>,
}

const MODULES: [ModuleEntry; 3] = [
    ModuleEntry {
        flag: DW_MODULE_GRAPHICS,
        name: "DW_MODULE_GRAPHICS",
        install: Some(install_graphics),
    },
    ModuleEntry { flag: DW_MODULE_PHYSICS, name: "DW_MODULE_PHYSICS", install: INSTALL_PHYSICS },
    ModuleEntry {
        flag: DW_MODULE_ANIMATION,
        name: "DW_MODULE_ANIMATION",
        install: INSTALL_ANIMATION,
    },
];

const ADD_PHYSICS: &str = "create the world with `DW_MODULE_PHYSICS`";

/// Components that do nothing without their module, and what to do about that. A game's own type may
/// have one of the plain names, so those come with a field to tell them by. Meshes and materials are
/// not listed, since a host that does not draw loses nothing.
const NEEDS: [(&str, Option<&str>, &str); 9] = [
    ("Rigidbody", Some("is_kinematic"), ADD_PHYSICS),
    ("BoxCollider", Some("is_trigger"), ADD_PHYSICS),
    ("SphereCollider", Some("is_trigger"), ADD_PHYSICS),
    ("CapsuleCollider", Some("is_trigger"), ADD_PHYSICS),
    ("dotwork:MeshCollider", None, ADD_PHYSICS),
    ("dotwork:CharacterController", None, ADD_PHYSICS),
    ("AnimationPlayer", Some("controller"), "create the world with `DW_MODULE_ANIMATION`"),
    ("Terrain", Some("chunks_per_frame"), "hex terrain is only in the Rust API"),
    ("dotwork:BakedBehaviour", None, "behaviours are only in the Rust API"),
];

macro_rules! register {
    ($world:ident, $module:ident: $($component:ident),*) => {
        vec![$($world.register::<$module::$component>()),*]
    };
}

fn install_graphics(world: &mut World) -> Vec<ComponentId> {
    register!(world, graphics: RenderMesh, Material, Surfaces, Bounds, Light, Camera)
}

#[cfg(not(feature = "physics"))]
const INSTALL_PHYSICS: Option<fn(&mut World) -> Vec<ComponentId>> = None;
#[cfg(feature = "physics")]
const INSTALL_PHYSICS: Option<fn(&mut World) -> Vec<ComponentId>> = Some(|world| {
    use dotwork::physics;

    physics::install(world);
    register!(world, physics: Rigidbody, BoxCollider, SphereCollider, CapsuleCollider, MeshCollider,
        PhysicsMaterial, PhysicsSettings, CharacterController, Layer, LayerMatrix, FixedJoint,
        HingeJoint, SliderJoint, BallJoint, SpringJoint)
});

#[cfg(not(feature = "animation"))]
const INSTALL_ANIMATION: Option<fn(&mut World) -> Vec<ComponentId>> = None;
#[cfg(feature = "animation")]
const INSTALL_ANIMATION: Option<fn(&mut World) -> Vec<ComponentId>> = Some(|world| {
    use dotwork::animation;

    animation::install(world);
    register!(world, animation: AnimationPlayer)
});

/// A world's modules. It is a resource.
pub(crate) struct Modules {
    flags: u32,
    viewable: Vec<ComponentId>,
    /// Whether content that needs another module is an error, and not only reported as skipped.
    is_strict: bool,
    /// That error, until a call returns it.
    unmet_need: Option<ApiError>,
}

impl Modules {
    pub(crate) fn install(world: &mut World, mut flags: u32, is_strict: bool) -> Result {
        known_flags(flags, MODULES.iter().map(|module| module.flag).sum())?;
        if flags & DW_MODULE_ANIMATION != 0 {
            flags |= DW_MODULE_GRAPHICS;
        }
        let mut viewable = Vec::new();
        for ModuleEntry { name, install, .. } in MODULES.iter().filter(|it| flags & it.flag != 0) {
            let message = format_args!("this library was built without the feature for `{name}`");
            viewable
                .extend(install.ok_or_else(|| ApiError::new(DW_ERROR_NO_MODULE, message))?(world));
        }
        world.insert_resource(Self { flags, viewable, is_strict, unmet_need: None });
        world.on_load("dotwork:modules", |world, loaded| match unmet_need(world, loaded) {
            Some(need) if world.resource::<Self>().is_strict => {
                world.resource_mut::<Self>().unmet_need = Some(need);
            }
            Some(need) => Skipped::of(world).push_back(need),
            None => {}
        });
        Ok(())
    }

    /// Refuses a call that needs the module with this flag, if the world lacks it.
    pub(crate) fn require(world: &World, flag: u32) -> Result {
        match world.resource::<Self>().flags & flag {
            0 => Err(lacking(flag)),
            _ => Ok(()),
        }
    }

    /// Gives the error of content that has arrived since the last call and needs another module.
    pub(crate) fn check_arrivals(world: &mut World) -> Result {
        world.resource_mut::<Self>().unmet_need.take().map_or(Ok(()), Err)
    }

    /// Runs `load`, and also gives the error of what arrives meanwhile.
    pub(crate) fn checking<R>(
        world: &mut World,
        load: impl FnOnce(&mut World) -> R,
    ) -> (R, Result) {
        let earlier = world.resource_mut::<Self>().unmet_need.take();
        let outcome = (load(world), Self::check_arrivals(world));
        world.resource_mut::<Self>().unmet_need = earlier;
        outcome
    }

    /// The component of one of the world's modules that has this name, with or without its prefix.
    pub(crate) fn viewable(world: &World, name: &str) -> Option<ComponentId> {
        world.resource::<Self>().viewable.iter().copied().find(|&id| {
            let known = &**world.store().info(id).name();
            known == name || known.strip_prefix("dotwork:") == Some(name)
        })
    }
}

/// The error for a call that needs the module with this flag.
pub(crate) fn lacking(flag: u32) -> ApiError {
    let name = MODULES.iter().find(|module| module.flag == flag).map_or("", |module| module.name);
    ApiError::new(DW_ERROR_NO_MODULE, format_args!("this needs a world created with `{name}`"))
}

/// A component is still only *loaded* if neither a module nor the host has given it a meaning.
fn unmet_need(world: &World, loaded: Loaded<'_>) -> Option<ApiError> {
    let store = world.store();
    let has_arrived = |id: ComponentId| match loaded {
        Loaded::Scene(entities) => entities.iter().any(|&entity| store.has(entity, id)),
        Loaded::Save => {
            store.archetypes().iter().any(|it| it.contains(id) && !it.chunks().is_empty())
        }
        _ => false,
    };
    NEEDS.iter().find_map(|&(name, telling_field, remedy)| {
        let id = store.find_named(name).filter(|&id| store.info(id).is_loaded())?;
        let is_ours = telling_field.is_none_or(|wanted| match store.info(id).shape() {
            Some(Shape::Struct(fields)) => fields.iter().any(|field| &**field.name() == wanted),
            _ => false,
        });
        let message =
            || format!("what was loaded has a `{name}`, which would do nothing; {remedy}");
        (is_ours && has_arrived(id)).then(|| ApiError::new(DW_ERROR_NO_MODULE, message()))
    })
}
