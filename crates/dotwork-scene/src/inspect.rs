//! Looks into any game's files, by the schema that they carry.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, mem};

use dotwork_ecs::{LoadRules, StateEntry, World};
use dotwork_storage::{
    AnyBlob, Archetype, BlobSet, ColdSort, Encoded, Entity, OrderedMap, Shape, Store,
};

use crate::baked::read_sections;
use crate::file::{AssetReplacement, AssetReplacer, ByteSource, FileReader, KnownTypes};
use crate::{FileKind, SceneError, SceneErrorKind, save};

/// An open baked scene or save, for tools. Games load files through their world instead.
///
/// Opening checks the header and the catalogue; the rest is checked as it is read.
pub struct DwsFile<'a> {
    reader: FileReader<'a>,
    name: Option<String>,
}

/// What is in a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Whether it is a baked scene or a save.
    pub kind: FileKind,
    /// How many entities it has, not counting those of subscenes.
    pub entities: usize,
    /// Its archetypes, sorted by the names of their components.
    pub archetypes: Vec<ArchetypeSummary>,
    /// The name and schema of each of its entities' types, sorted by name.
    pub types: Vec<(Arc<str>, Shape)>,
    /// The numbers of a scene's sections. A save has none.
    pub sections: Vec<u32>,
    /// The names of the scenes embedded in it.
    pub embedded: Vec<String>,
    /// The assets that it holds or names, those of embedded scenes included, sorted by name.
    pub assets: Vec<AssetSummary>,
}

/// One asset of a file.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::scene::DwsFile;
/// # use dotwork::scene::{Asset, SceneWriter};
/// # #[derive(Component, Clone)]
/// # struct Shop(Asset<Vec<u32>>);
/// # let (mut source, prices) = (World::new(), Asset::new("prices", vec![5, 20]));
/// # source.spawn(Shop(prices.clone()));
/// # let town = SceneWriter::new(source.store()).assets([prices.to_named_blob()]).write()?.bytes;
///
/// // `town` is the content of a baked scene whose shop has a table of prices.
/// let assets = DwsFile::from_bytes(&town)?.summary()?.assets;
/// assert_eq!(assets[0].name, "prices");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct AssetSummary {
    /// Its name.
    pub name: String,
    /// In a save, the scene file that it came from.
    pub scene: Option<String>,
    /// How many bytes its content takes in this file, which is 0 if the file only names it.
    pub bytes: u64,
}

/// The entities of a file that have one set of types.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArchetypeSummary {
    /// The names of the types, sorted.
    pub components: Vec<Arc<str>>,
    /// How many entities have exactly those.
    pub entities: usize,
}

impl<'a> DwsFile<'a> {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        let name = path.as_ref().display().to_string();
        match ByteSource::open(path.as_ref()).and_then(open_alone) {
            Ok(reader) => Ok(Self { reader, name: Some(name) }),
            Err(error) => Err(error.in_file(name)),
        }
    }

    /// Opens a file that is in memory.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, SceneError> {
        Ok(Self { reader: open_alone(ByteSource::borrowed(bytes))?, name: None })
    }

    /// Whether it is a baked scene or a save.
    pub fn kind(&self) -> FileKind {
        self.reader.kind()
    }

    /// Reads and checks the whole file, and counts what it has.
    pub fn summary(&self) -> Result<Summary, SceneError> {
        let store = self.to_store()?;
        let archetypes = store.occupied_archetypes();
        let describe = |archetype: &&Archetype| ArchetypeSummary {
            components: archetype.types().iter().map(|&id| store.info(id).name().clone()).collect(),
            entities: archetype.chunks().iter().map(|&chunk| store.chunk(chunk).rows()).sum(),
        };
        let types = self.reader.types().map_err(|error| self.blame(error))?;
        Ok(Summary {
            kind: self.kind(),
            entities: store.entity_count(),
            archetypes: archetypes.iter().map(describe).collect(),
            types: types.into_iter().map(|record| (record.name, record.shape)).collect(),
            sections: match self.kind() {
                FileKind::Scene => self.reader.body_numbers().collect(),
                FileKind::Save => Vec::new(),
            },
            embedded: self.reader.embedded_names().to_vec(),
            assets: self.assets().map_err(|error| self.blame(error))?,
        })
    }

    fn assets(&self) -> Result<Vec<AssetSummary>, SceneError> {
        let mut assets = Vec::new();
        for (number, record) in self.reader.assets()? {
            assets.extend(record.names.iter().map(|it| AssetSummary {
                name: it.name.to_string(),
                scene: Some(it.scene.to_string()).filter(|scene| !scene.is_empty()),
                bytes: self.reader.blob_bytes(number),
            }));
        }
        assets.cold_sort();
        Ok(assets)
    }

    /// The file's entities in a store of their own: a save's with the handles that they had, and
    /// a scene's numbered in the file's order. Subscenes are not loaded.
    ///
    /// No other file is opened. An asset that a save only names is a blob with no usable content,
    /// whose id still follows from the asset's.
    pub fn to_store(&self) -> Result<Store, SceneError> {
        self.read(&Store::new()).map(|(store, _)| store)
    }

    /// Adds copies of the file's entities to `target`, as ordinary entities that belong to no
    /// scene. Gives their handles in the file's order, which for a scene is that of
    /// [`BakedScene::entities`](crate::BakedScene::entities).
    pub fn add_to(&self, target: &mut Store) -> Result<Vec<Entity>, SceneError> {
        let assets = self.assets().map_err(|error| self.blame(error))?;
        if let Some(AssetSummary { name, .. }) = assets.iter().find(|asset| asset.bytes == 0) {
            let message = format!("it only names the asset `{name}`; read it with `load_save`");
            return Err(self.blame(SceneError::new(SceneErrorKind::NotFound, message)));
        }
        let (mut store, entities) = self.read(target)?;
        let moved = target.move_all_from(&mut store, &|_| Entity::NULL);
        let moved = moved.map_err(|error| self.blame(error.into()))?;
        Ok(entities.into_iter().map(|entity| moved.get(entity)).collect())
    }

    /// Reads the entities as the types of `program`, and lists them in the file's order.
    fn read(&self, program: &Store) -> Result<(Store, Vec<Entity>), SceneError> {
        let known = KnownTypes::of(program);
        let read = || {
            for name in self.reader.embedded_names() {
                self.reader.embedded(name)?;
            }
            if self.kind() == FileKind::Save {
                save::state::read(&self.reader)?;
                let store = save::entities::read(&self.reader, &known)?;
                let entities = store.entities().collect();
                return Ok((store, entities));
            }
            let (mut world, mut entities, mut anchors) = (World::new(), Vec::new(), Vec::new());
            for section in read_sections(&self.reader, self.reader.body_numbers(), &known)? {
                entities.append(&mut section.merge(world.store_mut(), &mut anchors)?);
            }
            // This completes the links between sections.
            LoadRules::prepare_all(&mut world, None);
            Ok((mem::take(world.store_mut()), entities))
        };
        read().map_err(|error| self.blame(error))
    }

    /// What a save holds beside `store`, which [`to_store`](Self::to_store) gave. A scene has none.
    pub(crate) fn state_entries(
        &self,
        store: &mut Store,
        modules: &World,
    ) -> Result<Option<Vec<StateEntry>>, SceneError> {
        let read = || {
            let mut state = save::state::read(&self.reader)?;
            save::changes::load(&mut state, store)?;
            Ok(modules.saved_state_entries(&state, store)?)
        };
        (self.kind() == FileKind::Save).then(read).transpose().map_err(|error| self.blame(error))
    }

    fn blame(&self, error: SceneError) -> SceneError {
        match &self.name {
            Some(name) => error.in_file(name),
            None => error,
        }
    }
}

/// Opens a file without the scenes whose assets it names, and puts placeholders in their place.
fn open_alone(source: ByteSource<'_>) -> Result<FileReader<'_>, SceneError> {
    let (mut file, mut placeholders) = (FileReader::open(source)?, OrderedMap::new());
    for (_, record) in file.assets()?.into_iter().filter(|(number, _)| !file.is_stored(*number)) {
        let blob = AnyBlob::from_content(Encoded::of(&record.id.to_bytes()));
        let (old_shape, shape) = (record.shape.clone(), record.shape);
        placeholders.insert(record.id, AssetReplacement { old_shape, blob, shape });
    }
    file.borrow_blobs(BlobSet::default(), AssetReplacer::new(placeholders, []));
    Ok(file)
}

impl fmt::Debug for DwsFile<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("DwsFile");
        out.field("name", &self.name).field("kind", &self.kind()).finish_non_exhaustive()
    }
}
