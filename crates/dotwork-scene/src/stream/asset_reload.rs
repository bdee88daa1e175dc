//! Gives the components of a running world the newest versions of a scene's assets.

use std::sync::Arc;

use dotwork_ecs::World;
use dotwork_storage::{
    ChunkId, ComponentId, Encoder, Entity, Error, OrderedMap, Role, Store, Values,
};

use super::asset_lookup::AssetLookup;
use super::files::SceneAddress;
use super::streamer::{self, Streamer};
use crate::SceneError;
use crate::file::{AssetReplacement, AssetReplacer, has_blobs};

/// See [`Assets::reload_assets`](crate::Assets::reload_assets).
pub(crate) fn reload_assets(world: &mut World, scene: &str) -> Result<usize, SceneError> {
    let scene: Arc<str> = SceneAddress::named(scene).file.into();
    let context = streamer::read_context(world);
    let mut lookup = AssetLookup::new(&context);
    lookup.open(&scene)?;

    let mut replacements = OrderedMap::new();
    let known = world.resource::<Streamer>().assets.iter();
    for record in known.filter(|record| record.names.iter().any(|it| it.scene == scene)) {
        // An asset that the scene no longer has stays as it is.
        if let Some(current) = lookup.find_in(&scene, record).ok().filter(|it| it.id != record.id) {
            let blob = current.read().map_err(|error| error.in_file(&scene))?;
            let old_shape = record.shape.clone();
            replacements
                .insert(record.id, AssetReplacement { old_shape, blob, shape: current.shape });
        }
    }
    let replacer = AssetReplacer::new(replacements, context.types.shapes()).keeping_shapes();
    let changes = find_changes(world.store(), &replacer)?;

    let streamer = Streamer::of(world);
    lookup.into_records().into_iter().for_each(|record| streamer.assets.add(record));
    streamer.missing_assets.retain(|missing| missing.scene() != &*scene);
    let (count, store) = (changes.len(), world.store_mut());
    // Changing a shared value moves entities to other chunks, so those come last.
    let (shared, others): (Vec<ReloadedValue>, Vec<ReloadedValue>) =
        changes.into_iter().partition(|change| change.value.info().role() == Role::Shared);
    for ReloadedValue { entities, value } in others {
        store.add_value(entities[0], value)?;
    }
    for ReloadedValue { entities, value } in shared {
        let value = store.share_value(value)?;
        entities.into_iter().try_for_each(|entity| store.set_shared(entity, &value))?;
    }
    Ok(count)
}

/// A new value, and the entities that have the old one.
struct ReloadedValue {
    entities: Vec<Entity>,
    value: Values,
}

fn find_changes(store: &Store, replacer: &AssetReplacer) -> Result<Vec<ReloadedValue>, Error> {
    let mut changes = Vec::new();
    if replacer.is_empty() {
        return Ok(changes);
    }
    for archetype in store.occupied_archetypes() {
        let types = archetype.types().iter().copied();
        for component in types.filter(|&id| store.info(id).shape().is_some_and(has_blobs)) {
            for &chunk in archetype.chunks() {
                add_changes(store, chunk, component, replacer, &mut changes)?;
            }
        }
    }
    Ok(changes)
}

fn add_changes(
    store: &Store,
    chunk: ChunkId,
    component: ComponentId,
    replacer: &AssetReplacer,
    changes: &mut Vec<ReloadedValue>,
) -> Result<(), Error> {
    let (info, mut column) = (store.info(component), Encoder::new());
    let count = store.encode_column(chunk, component, &mut column)?;
    let (column, shape) = (column.finish(), info.require_shape()?);
    let (mut input, entities) = (column.decoder(), store.chunk(chunk).entities());
    for row in 0..count {
        let before = input.remaining();
        let new = (replacer.rewrite(shape, 1, &mut input))
            .map_err(|cause| Error::BadData { component: info.name().clone(), cause })?;
        if new.bytes != before[..before.len() - input.remaining().len()] {
            let holders = if info.role() == Role::Shared { entities } else { &entities[row..=row] };
            let value = Values::decode(info, 1, &mut new.decoder())?;
            changes.push(ReloadedValue { entities: holders.to_vec(), value });
        }
    }
    Ok(())
}
