//! Keeps a command from writing over a file that it uses, or writing two things to one file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use dotwork::authoring::FilePath;
use dotwork::ecs::BoxError;
use dotwork::game::Game;
use dotwork::prelude::*;
use dotwork::scene::__files::real_path;
use dotwork::scene::Subscene;

/// The files that a command has used so far. Clones share the list.
#[derive(Clone, Default)]
pub(crate) struct Inputs(Arc<Mutex<BTreeSet<PathBuf>>>);

impl Inputs {
    /// `game`, with bakeries that list here whatever they use to open `name`.
    pub fn watching(&self, game: &Game, name: &str) -> Game {
        // A sample's files are in memory, whatever is on disk under their names.
        if game.samples().iter().any(|sample| sample.name() == name) {
            return game.clone();
        }
        let inputs = self.clone();
        game.clone().with_bakery(move |bakery| {
            let inputs = inputs.clone();
            let listing = bakery.loader().clone().with_listener(move |file| inputs.add(file));
            *bakery.loader_mut() = listing;
            Ok(())
        })
    }

    pub fn add(&self, file: impl AsRef<Path>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(file.as_ref().to_owned());
    }

    /// Adds the baked files that a world streams from, or would if its subscenes were loaded.
    pub fn add_scenes_of(&self, world: &World) {
        let file_of = |world: &World, scene: Entity| world.scene_status(scene).map(|it| it.file);
        world.scenes().into_iter().filter_map(|it| file_of(world, it)).for_each(|it| self.add(it));
        // A query would register the types, and so change what a save holds.
        let store = world.store();
        let Some(subscene) = store.find::<Subscene>() else { return };
        let archetypes = store.archetypes().iter().filter(|it| it.contains(subscene));
        let chunks = archetypes.flat_map(|archetype| archetype.chunks());
        for &holder in chunks.flat_map(|&chunk| store.chunk(chunk).entities()) {
            let member = world.get::<dotwork::scene::SceneMember>(holder).ok();
            let outer = member.and_then(|member| file_of(world, member.scene()));
            if let Ok(Subscene { file, .. }) = world.get(holder) {
                self.add(FilePath::from(outer.unwrap_or_default()).sibling(file));
            }
        }
    }

    /// Gives an error if writing `output` would replace one of these.
    pub fn refuse_overwriting(&self, output: &Path) -> Result<(), BoxError> {
        let Some(target) = replaced_by(output).filter(|target| target.exists()) else {
            return Ok(());
        };
        let inputs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(input) = inputs.iter().find(|input| real_path(input) == target) else {
            return Ok(());
        };
        let (output, input) = (output.display(), input.display());
        Err(format!("{output}: this would overwrite the source `{input}`; choose another name")
            .into())
    }
}

/// Gives an error if two outputs, each with the flag that names it, are one file.
pub(crate) fn refuse_sharing(outputs: &[(&str, &Path)]) -> Result<(), BoxError> {
    for (index, (flag, output)) in outputs.iter().enumerate() {
        let Some(target) = replaced_by(output) else { continue };
        let is_same = |(_, other): &&(&str, &Path)| replaced_by(other).as_ref() == Some(&target);
        if let Some((earlier, _)) = outputs[..index].iter().find(is_same) {
            let cause = format!("{flag} would overwrite what {earlier} writes");
            return Err(format!("{}: {cause}; choose another name", output.display()).into());
        }
    }
    Ok(())
}

/// The file that writing to `output` makes or replaces. A device or a pipe has nothing to lose.
fn replaced_by(output: &Path) -> Option<PathBuf> {
    let is_special = output.metadata().is_ok_and(|found| !found.is_file());
    (!is_special).then(|| real_path(&dotwork::scene::__files::follow_links(output)))
}
