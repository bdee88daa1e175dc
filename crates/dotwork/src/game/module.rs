//! The parts of Dotwork that a game can be given.

use dotwork_bake::{BakeError, Bakery};
use dotwork_ecs::World;

/// A part of Dotwork with bakers, systems or file formats of its own. Each exists if its Cargo
/// feature is on, and brings the modules that it cannot do without.
///
/// ```
/// use dotwork::game::{Game, Module};
/// use dotwork::prelude::*;
///
/// let game = Game::empty("chess").with_module(Module::Transforms);
/// let mut world = game.world(Scheduler::default());
/// let rook = world.spawn((LocalTransform::from_xyz(7.0, 0.0, 0.0), LocalToWorld::IDENTITY));
/// world.update(0.02)?;
/// assert_eq!(world.get::<LocalToWorld>(rook)?.position().x, 7.0);
/// # Ok::<(), dotwork::ecs::BoxError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Module {
    /// The hierarchy, and the systems that compute `LocalToWorld`.
    Transforms,
    /// Game objects, behaviours and input, with `Transforms`.
    #[cfg(feature = "behaviour")]
    Behaviours,
    /// The bakers of meshes, materials and cameras.
    #[cfg(feature = "graphics")]
    Graphics,
    /// Animators and skinning, with `Transforms` and `Graphics`.
    #[cfg(feature = "animation")]
    Animation,
    /// Rigid bodies and colliders, with `Transforms`.
    #[cfg(feature = "physics")]
    Physics,
    /// Hex terrain, with `Transforms` and `Graphics`.
    #[cfg(feature = "hex")]
    Hex,
    /// Unity, glTF and BVH files, with `Animation`.
    #[cfg(feature = "import")]
    Import,
}

impl Module {
    /// Every module of this build, in the order in which a game installs those that it has.
    pub(super) const ALL: &[Self] = &[
        Self::Transforms,
        #[cfg(feature = "behaviour")]
        Self::Behaviours,
        #[cfg(feature = "graphics")]
        Self::Graphics,
        #[cfg(feature = "animation")]
        Self::Animation,
        #[cfg(feature = "physics")]
        Self::Physics,
        #[cfg(feature = "hex")]
        Self::Hex,
        #[cfg(feature = "import")]
        Self::Import,
    ];

    /// The modules that come with it.
    pub(super) fn needs(self) -> &'static [Self] {
        match self {
            Self::Transforms => &[],
            #[cfg(feature = "behaviour")]
            Self::Behaviours => &[Self::Transforms],
            #[cfg(feature = "graphics")]
            Self::Graphics => &[],
            #[cfg(feature = "animation")]
            Self::Animation => &[Self::Transforms, Self::Graphics],
            #[cfg(feature = "physics")]
            Self::Physics => &[Self::Transforms],
            #[cfg(feature = "hex")]
            Self::Hex => &[Self::Transforms, Self::Graphics],
            #[cfg(feature = "import")]
            Self::Import => &[Self::Animation],
        }
    }

    /// The function that adds its bakers or its formats.
    pub(super) fn bakery_setup(self) -> Option<fn(&mut Bakery) -> Result<(), BakeError>> {
        match self {
            #[cfg(feature = "graphics")]
            Self::Graphics => Some(dotwork_graphics::add_bakers),
            #[cfg(feature = "animation")]
            Self::Animation => Some(dotwork_animation::add_bakers),
            #[cfg(feature = "physics")]
            Self::Physics => Some(dotwork_physics::add_bakers),
            #[cfg(feature = "hex")]
            Self::Hex => Some(dotwork_hex::add_bakers),
            #[cfg(feature = "import")]
            Self::Import => Some(|bakery| {
                let unity = bakery.loader().clone().with_format(dotwork_import::UnityFormat::new());
                *bakery.loader_mut() = dotwork_import::with_model_formats(unity);
                Ok(())
            }),
            _ => None,
        }
    }

    /// The function that adds its systems. Behaviours have none, as the game has the list of them.
    pub(super) fn world_setup(self) -> Option<fn(&mut World)> {
        match self {
            Self::Transforms => Some(dotwork_transform::install),
            #[cfg(feature = "animation")]
            Self::Animation => Some(dotwork_animation::install),
            #[cfg(feature = "physics")]
            Self::Physics => Some(dotwork_physics::install),
            #[cfg(feature = "hex")]
            Self::Hex => Some(dotwork_hex::install),
            #[allow(unreachable_patterns, reason = "a build may have no other module")]
            _ => None,
        }
    }
}
