//! Counts the users of each mesh and texture, so that a host uploads each once and frees it in time.

use std::collections::BTreeMap;
use std::iter;
use std::sync::Arc;

use dotwork_ecs::World;
use dotwork_graphics::{Mesh, Surface, Surfaces, Texture};
use dotwork_storage::{Blob, BlobId};

use crate::{Parts, Space};

/// Names an [`RenderAsset`] within one feed, which never gives the number to another asset.
///
/// ```
/// use dotwork_feed::AssetId;
///
/// // A host in another language keeps it as a number.
/// assert_eq!(AssetId::from_bits(7).to_bits(), 7);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(u64);

impl AssetId {
    /// The id as a number. No asset has zero.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`to_bits`](Self::to_bits). Any number is safe to look up.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// Something large that nodes share. [`AssetChange`] has an example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum RenderAsset {
    /// A mesh, in the feed's [`Space`].
    Mesh(Blob<Mesh>),
    /// A texture of a surface.
    Texture(Blob<Texture>),
}

impl RenderAsset {
    fn blob_id(&self) -> BlobId {
        match self {
            Self::Mesh(mesh) => mesh.id(),
            Self::Texture(texture) => texture.id(),
        }
    }

    /// What a later version of it would have in common with it: its kind and its name.
    #[cfg_attr(not(feature = "scene"), expect(unused_variables))]
    fn lineage(&self, world: &World) -> Option<Lineage> {
        let name = match self {
            Self::Mesh(_) => None,
            Self::Texture(texture) => Some(texture.name()).filter(|name| !name.is_empty()),
        };
        #[cfg(feature = "scene")]
        let name = dotwork_scene::Assets::asset_name(world, self.blob_id()).or(name);
        Some((matches!(self, Self::Mesh(_)), name?.into()))
    }
}

type Lineage = (bool, Box<str>);

/// What has happened to an asset since the last read.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_feed::{RenderAsset, AssetChange, Feed};
/// use dotwork_graphics::{RenderMesh, PrimitiveShape};
/// use dotwork_transform::LocalToWorld;
///
/// let (mut world, mut feed) = (World::new(), Feed::new());
/// let (entity, cube) = (world.spawn(LocalToWorld::IDENTITY), world.blob(PrimitiveShape::Cube.mesh()));
/// world.set_shared(entity, RenderMesh(cube.clone()))?;
/// let &[AssetChange::Arrived(id)] = feed.read(&world).assets() else { panic!() };
/// assert_eq!(feed.asset(id), Some(&RenderAsset::Mesh(cube)));
///
/// world.destroy(entity);
/// assert_eq!(feed.read(&world).assets(), [AssetChange::Gone(id)]);
/// # Ok::<(), dotwork_ecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AssetChange {
    /// A node uses it, and none did before.
    Arrived(AssetId),
    /// Another asset of the same name has taken its place and its id, as after an edit to its file.
    /// The nodes that use it are listed as changed too.
    Changed(AssetId),
    /// No node uses it any more.
    Gone(AssetId),
}

/// The shared components of a chunk's nodes, as they are in the world.
pub(crate) struct Model {
    pub mesh: Option<Blob<Mesh>>,
    pub surfaces: Option<Surfaces>,
}

impl Model {
    /// The parts in which `model` differs from a mesh and its surfaces.
    pub fn differences(
        model: &Option<Arc<Self>>,
        mesh: Option<&Blob<Mesh>>,
        surfaces: Option<&Surfaces>,
    ) -> Parts {
        let part_if = |differs: bool, part: Parts| if differs { part } else { Parts::NONE };
        let (own_mesh, own_surfaces) = Self::split(model);
        part_if(own_mesh != mesh, Parts::MESH) | part_if(own_surfaces != surfaces, Parts::SURFACES)
    }

    pub fn split(model: &Option<Arc<Self>>) -> (Option<&Blob<Mesh>>, Option<&Surfaces>) {
        model.as_ref().map_or((None, None), |it| (it.mesh.as_ref(), it.surfaces.as_ref()))
    }

    fn assets(&self) -> impl Iterator<Item = RenderAsset> {
        let textures = self.surfaces.iter().flat_map(|it| it.iter()).flat_map(Surface::textures);
        iter::chain(
            self.mesh.clone().map(RenderAsset::Mesh),
            textures.cloned().map(RenderAsset::Texture),
        )
    }
}

struct Entry {
    /// The asset as it is in the world.
    source: RenderAsset,
    /// How many uses chunks have for it.
    users: usize,
    /// `None` until the end of the read in which it arrives.
    id: Option<AssetId>,
    lineage: Option<Lineage>,
}

#[derive(Default)]
pub(crate) struct Assets {
    /// Different blobs can have one id, so each id has a list.
    entries: BTreeMap<BlobId, Vec<Entry>>,
    /// What the host gets, with its name.
    converted: BTreeMap<AssetId, (RenderAsset, Option<Box<str>>)>,
    last_id: u64,
    /// Those that have had their first user during this read, and those that have lost their last.
    arrivals: Vec<RenderAsset>,
    unused: Vec<RenderAsset>,
    pub changes: Vec<AssetChange>,
}

impl Assets {
    pub fn get(&self, id: AssetId) -> Option<&RenderAsset> {
        Some(&self.converted.get(&id)?.0)
    }

    pub fn name(&self, id: AssetId) -> Option<&str> {
        self.converted.get(&id)?.1.as_deref()
    }

    /// The id of the asset that `is_it` accepts, among those with this blob id.
    pub fn id_of(&self, blob: BlobId, is_it: impl Fn(&RenderAsset) -> bool) -> Option<AssetId> {
        self.entries.get(&blob)?.iter().find(|entry| is_it(&entry.source))?.id
    }

    fn entry(&mut self, source: &RenderAsset) -> Option<&mut Entry> {
        self.entries.get_mut(&source.blob_id())?.iter_mut().find(|entry| entry.source == *source)
    }

    pub fn add_user(&mut self, model: &Model) {
        for source in model.assets() {
            if let Some(entry) = self.entry(&source) {
                entry.users += 1;
                continue;
            }
            self.arrivals.push(source.clone());
            let entries = self.entries.entry(source.blob_id()).or_default();
            entries.push(Entry { source, users: 1, id: None, lineage: None });
        }
    }

    pub fn remove_user(&mut self, model: &Model) {
        for source in model.assets() {
            let entry = self.entry(&source).expect("each user was added");
            entry.users -= 1;
            if entry.users == 0 {
                self.unused.push(source);
            }
        }
    }

    /// Takes out an entry, unless it has found another user.
    fn take_if_unused(&mut self, source: &RenderAsset) -> Option<Entry> {
        let entries = self.entries.get_mut(&source.blob_id())?;
        let entry = entries.extract_if(.., |it| it.users == 0 && it.source == *source).next();
        if entries.is_empty() {
            self.entries.remove(&source.blob_id());
        }
        entry
    }

    /// Lists the changes. An arrival takes the id of an unused asset of its name, if there is one.
    pub fn end_read(&mut self, world: &World, space: Space) {
        self.changes.clear();
        let (mut gone, mut predecessors) = (Vec::new(), BTreeMap::new());
        while let Some(source) = self.unused.pop() {
            if let Some(Entry { id: Some(id), lineage, .. }) = self.take_if_unused(&source) {
                self.converted.remove(&id);
                predecessors.extend(lineage.map(|lineage| (lineage, id)));
                gone.push(id);
            }
        }
        for source in std::mem::take(&mut self.arrivals) {
            let lineage = source.lineage(world);
            let inherited = lineage.as_ref().and_then(|lineage| predecessors.remove(lineage));
            let id = inherited.unwrap_or_else(|| {
                self.last_id += 1;
                AssetId(self.last_id)
            });
            let name = lineage.clone().map(|(_, name)| name);
            let entry = self.entry(&source).expect("a chunk is seen once, so it still uses this");
            (entry.id, entry.lineage) = (Some(id), lineage);
            let converted = match source {
                RenderAsset::Mesh(mesh) => RenderAsset::Mesh(space.mesh(&mesh)),
                texture => texture,
            };
            self.converted.insert(id, (converted, name));
            self.changes.push(inherited.map_or(AssetChange::Arrived(id), AssetChange::Changed));
        }
        gone.retain(|id| !self.converted.contains_key(id));
        gone.sort_unstable();
        self.changes.extend(gone.into_iter().map(AssetChange::Gone));
    }
}
