//! Keeps a session's game objects in step with their sources.

use dotwork_authoring::{FilePath, Scene};
use dotwork_bake::{BakeError, Bakery, LiveScene, Patch};
use dotwork_behaviour::{Behaviours, StartedScene};
use dotwork_ecs::World;

pub(super) struct Objects {
    behaviours: Behaviours,
    bakery: Bakery,
    pub(super) started: StartedScene,
    /// The scene may differ from the one that was started.
    pub(super) may_be_edited: bool,
    /// A prefab or a subscene has changed, which running objects cannot follow.
    needs_restart: bool,
}

impl Objects {
    pub(super) fn start(
        world: &mut World,
        behaviours: &Behaviours,
        bakery: &Bakery,
        scene: &Scene,
    ) -> Result<Self, BakeError> {
        let started = behaviours.start_scene(world, bakery, scene)?;
        let (behaviours, bakery) = (behaviours.clone(), bakery.clone());
        Ok(Self { behaviours, bakery, started, may_be_edited: false, needs_restart: false })
    }

    /// Starts `scene` in another world, which is the one to keep in step from now on.
    pub(super) fn restart(&mut self, world: &mut World, scene: &Scene) -> Result<(), BakeError> {
        *self = Self::start(world, &self.behaviours, &self.bakery, scene)?;
        Ok(())
    }

    /// `live` was never loaded into the world, so patching with it only reads and checks the sources.
    pub(super) fn patch(
        &mut self,
        world: &mut World,
        live: &mut LiveScene,
        changed: &[FilePath],
    ) -> Result<Patch, BakeError> {
        let own = live.source().document().scene().file();
        self.may_be_edited |= !changed.is_empty();
        self.needs_restart |= changed.iter().any(|file| file != own);
        let mut patch = live.patch(world)?;
        if !std::mem::take(&mut self.may_be_edited) {
            return Ok(patch);
        }
        let scene = live.source().document().scene();
        match (!self.needs_restart).then(|| self.started.follow(world, scene)).flatten() {
            Some(changes) => patch.changed = changes,
            None => {
                patch.destroyed = self.started.objects.len();
                self.started =
                    self.behaviours.replace_scene(world, &self.bakery, scene, &self.started)?;
                (patch.created, self.needs_restart) = (self.started.objects.len(), false);
            }
        }
        Ok(patch)
    }
}
