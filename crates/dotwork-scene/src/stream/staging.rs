//! The part of a load that touches no world, and so can run on any thread: reading a scene and the
//! subscenes that load with it, checking them, and moving them into place.

use dotwork_macros::Data;
use dotwork_storage::{ComponentId, Entity, OrderedMap, OrderedSet, Store};
use dotwork_transform::LocalTransform;

use super::files::{SceneAddress, SceneOpener};
use super::placement::{place, pose_of};
use super::read_context::ReadContext;
use crate::baked::{StagedSection, read_sections};
use crate::components::entities_with;
use crate::file::{AssetRecord, KnownTypes, SceneOutline};
use crate::limits::{SUBSCENE_BYTES, SUBSCENE_DEPTH, SUBSCENE_ENTITIES, SUBSCENES};
use crate::{SceneError, SceneErrorKind, Subscene};

/// Which sections of which scene to read, and where to place them. Equal plans give equal results.
#[derive(Data, Clone, Debug, PartialEq)]
pub(super) struct ReadPlan {
    pub address: SceneAddress,
    pub offset: LocalTransform,
    /// `None` for all of them.
    pub sections: Option<OrderedSet<u32>>,
    /// Sections that need no reading, because they are loaded.
    pub except: OrderedSet<u32>,
}

/// A scene that is ready to be merged.
pub(super) struct StagedScene {
    pub address: SceneAddress,
    pub offset: LocalTransform,
    pub checksum: u64,
    pub outline: Option<SceneOutline>,
    pub assets: Vec<AssetRecord>,
    pub all_sections: Vec<u32>,
    /// Ascending, each with the subscenes that load with it, by their staged scene entities.
    pub sections: Vec<(StagedSection, Vec<(Entity, StagedScene)>)>,
}

impl ReadPlan {
    pub fn whole(address: SceneAddress) -> Self {
        Self {
            address,
            offset: LocalTransform::IDENTITY,
            sections: None,
            except: OrderedSet::new(),
        }
    }

    /// Whether it reads all that `other` does, of the same instance.
    pub fn covers(&self, other: &Self) -> bool {
        (&self.address, self.offset, &self.sections)
            == (&other.address, other.offset, &other.sections)
            && self.except.is_subset(&other.except)
    }

    pub fn stage(&self, context: &ReadContext) -> Result<StagedScene, SceneError> {
        let mut stager = Stager {
            opener: SceneOpener::new(context),
            types: &context.types,
            sizes: OrderedMap::new(),
            measured: OrderedMap::new(),
            path: Vec::new(),
        };
        let scene = stager.read(self)?;
        stager.measure_subscenes(&scene)?;
        stager.complete(scene)
    }
}

/// The size of a scene together with all its subscenes.
#[derive(Clone, Copy, Default)]
struct SceneSize {
    scenes: u64,
    entities: u64,
    bytes: u64,
    depth: u64,
}

/// Reads a scene and its subscenes.
///
/// A few small files that each load the next many times could fill any memory. So each distinct
/// scene is first read once and measured, and the total is checked against the limits before any
/// scene is read a second time.
struct Stager<'a> {
    opener: SceneOpener<'a>,
    types: &'a KnownTypes,
    /// The size and the checksum of each subscene.
    sizes: OrderedMap<SceneAddress, (SceneSize, u64)>,
    /// Subscenes that were read to measure them, which serve as their first copies.
    measured: OrderedMap<SceneAddress, StagedScene>,
    /// The scenes being measured, outermost first.
    path: Vec<SceneAddress>,
}

impl Stager<'_> {
    /// Reads a scene without its subscenes, and leaves it where it was baked.
    fn read(&mut self, order: &ReadPlan) -> Result<StagedScene, SceneError> {
        let address = self.opener.resolve(&order.address)?;
        let file = self.opener.open(&address)?;
        let all_sections: Vec<u32> = file.body_numbers().collect();
        let wanted = match &order.sections {
            Some(sections) => sections.iter().copied().chain([0]).collect(),
            None => OrderedSet::from_iter(all_sections.iter().copied()),
        };
        let wanted = wanted.difference(&order.except).copied();
        let sections =
            read_sections(&file, wanted, self.types).map_err(|error| error.in_file(&address))?;
        let sections = sections.into_iter().map(|section| (section, Vec::new())).collect();
        let (offset, checksum, outline) = (order.offset, file.checksum(), file.outline());
        let assets = file.assets().map_err(|error| error.in_file(&address))?;
        let assets = assets.into_iter().map(|(_, record)| record).collect();
        Ok(StagedScene { address, offset, checksum, outline, assets, all_sections, sections })
    }

    /// The subscenes that load with a section, each with the entity that stands for it.
    fn subscenes_of(
        &mut self,
        scene: &SceneAddress,
        section: &Store,
    ) -> Result<Vec<(Entity, SceneAddress)>, SceneError> {
        let mut found = Vec::new();
        for holder in entities_with::<Subscene>(section) {
            let subscene = section.get::<Subscene>(holder)?;
            let is_off = |mark| section.has(holder, mark);
            if subscene.auto_load && !is_off(ComponentId::PREFAB) && !is_off(ComponentId::DISABLED)
            {
                found.push((holder, self.opener.resolve(&scene.subscene(&subscene.file))?));
            }
        }
        Ok(found)
    }

    fn measure_subscenes(&mut self, scene: &StagedScene) -> Result<SceneSize, SceneError> {
        let blame = |error: SceneError| error.in_file(&scene.address);
        SUBSCENE_DEPTH.check(self.path.len() as u64).map_err(blame)?;
        self.path.push(scene.address.clone());
        let mut total = SceneSize::default();
        for (section, _) in &scene.sections {
            for (_, address) in self.subscenes_of(&scene.address, &section.store)? {
                let size = self.measure(address).map_err(blame)?;
                total.scenes += size.scenes;
                total.entities += size.entities;
                total.bytes += size.bytes;
                total.depth = total.depth.max(size.depth);
                (SUBSCENES.check(total.scenes))
                    .and(SUBSCENE_ENTITIES.check(total.entities))
                    .and(SUBSCENE_BYTES.check(total.bytes))
                    .and(SUBSCENE_DEPTH.check(total.depth))
                    .map_err(blame)?;
            }
        }
        self.path.pop();
        Ok(total)
    }

    fn measure(&mut self, address: SceneAddress) -> Result<SceneSize, SceneError> {
        if let Some(start) = self.path.iter().position(|outer| *outer == address) {
            let circle = self.path[start..].iter().chain([&address]).map(SceneAddress::to_string);
            let message = format!(
                "subscenes load each other without end: {}; turn off `auto_load` on one",
                circle.collect::<Vec<String>>().join(" -> ")
            );
            return Err(SceneError::new(SceneErrorKind::Limit, message));
        }
        if let Some(&(size, _)) = self.sizes.get(&address) {
            return Ok(size);
        }
        let scene = self.read(&ReadPlan::whole(address.clone()))?;
        let mut size = self.measure_subscenes(&scene)?;
        size.scenes += 1;
        size.depth += 1;
        for (section, _) in &scene.sections {
            size.entities += section.store.entity_count() as u64;
            size.bytes += section.bytes_read;
        }
        self.sizes.insert(address.clone(), (size, scene.checksum));
        self.measured.insert(address, scene);
        Ok(size)
    }

    /// Moves a scene to its offset and gives it its subscenes.
    fn complete(&mut self, mut scene: StagedScene) -> Result<StagedScene, SceneError> {
        for (section, subscenes) in &mut scene.sections {
            place(&mut section.store, scene.offset)?;
            for (holder, address) in self.subscenes_of(&scene.address, &section.store)? {
                let mut subscene = match self.measured.remove(&address) {
                    Some(first) => first,
                    None => self.read_again(address)?,
                };
                subscene.offset = pose_of(&section.store, holder).unwrap_or(scene.offset);
                subscenes.push((holder, self.complete(subscene)?));
            }
        }
        Ok(scene)
    }

    fn read_again(&mut self, address: SceneAddress) -> Result<StagedScene, SceneError> {
        let scene = self.read(&ReadPlan::whole(address))?;
        match self.sizes.get(&scene.address) {
            Some(&(_, checksum)) if checksum == scene.checksum => Ok(scene),
            _ => Err(changed_file(&scene.address)),
        }
    }
}

pub(super) fn changed_file(address: &SceneAddress) -> SceneError {
    let message =
        "the file has changed since part of it was read; unload the scene and load it again";
    SceneError::new(SceneErrorKind::Incompatible, message).in_file(address)
}
