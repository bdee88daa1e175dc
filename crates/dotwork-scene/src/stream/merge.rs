//! Hands a staged scene's chunks to a world. All that can fail is tried before the first one moves.

use dotwork_ecs::{LoadRules, World};
use dotwork_storage::{Entity, Error, Store};

use super::ledger::SceneInstance;
use super::resident::blobs_in;
use super::staging::{StagedScene, changed_file};
use super::streamer::Streamer;
use crate::{SceneError, SceneMember, SceneRoot};

/// Adds the sections that `instance` lacks, and records the instance under `scene`, or under a new
/// scene entity. It returns the scene entity and every entity that it created. No hook has run yet.
pub(super) fn merge(
    world: &mut World,
    scene: Option<Entity>,
    instance: SceneInstance,
    mut staged: StagedScene,
) -> Result<(Entity, Vec<Entity>), SceneError> {
    if !instance.loaded.is_empty()
        && !instance.accepts(staged.checksum, staged.outline, &staged.all_sections)
    {
        return Err(changed_file(&staged.address));
    }
    staged.sections.retain(|(section, _)| !instance.loaded.contains(&section.number));
    // Agreeing on a type for a later section can bind it to a Rust type that an earlier section's
    // values do not fit. The second round finds that.
    (0..2).try_for_each(|_| agree_on_types(world.store_mut(), &mut staged))?;
    LoadRules::prepare_all(world, None);
    let mut created = Vec::new();
    let scene = scene.unwrap_or_else(|| {
        created.push(world.store_mut().spawn(SceneRoot));
        created[0]
    });
    hand_over(world, scene, instance, staged, &mut created)?;
    world.store_mut().release_spare_blocks();
    Ok((scene, created))
}

fn agree_on_types(store: &mut Store, staged: &mut StagedScene) -> Result<(), SceneError> {
    for (section, subscenes) in &mut staged.sections {
        (store.agree_on_types(&mut section.store))
            .map_err(|error| SceneError::from(error).in_file(&staged.address))?;
        subscenes.iter_mut().try_for_each(|(_, subscene)| agree_on_types(store, subscene))?;
    }
    Ok(())
}

fn hand_over(
    world: &mut World,
    scene: Entity,
    mut instance: SceneInstance,
    staged: StagedScene,
    created: &mut Vec<Entity>,
) -> Result<(), Error> {
    Streamer::of(world).assets.add_file(&staged.address.file, staged.checksum, &staged.assets);
    instance.outline = staged.outline;
    (instance.address, instance.checksum) = (staged.address, staged.checksum);
    (instance.all_sections, instance.failure) = (staged.all_sections, None);
    for (mut section, subscenes) in staged.sections {
        let member = section.store.share(SceneMember::new(scene, section.number));
        section.store.set_shared_on_chunks(&section.store.chunks_in_order(), &member)?;
        instance.loaded.insert(section.number);
        let blobs = blobs_in(&section.store)?;
        Streamer::of(world).blobs.add(scene, section.number, instance.checksum, blobs);
        let entities = section.merge(world.store_mut(), &mut instance.anchors)?;
        created.extend(&entities);
        for (holder, subscene) in subscenes {
            let inner = SceneInstance::new(subscene.address.clone(), subscene.offset, false);
            // A staged entity's index is its place in the file's order.
            hand_over(world, entities[holder.index() as usize], inner, subscene, created)?;
        }
    }
    Streamer::of(world).add_instance(scene, instance);
    Ok(())
}
