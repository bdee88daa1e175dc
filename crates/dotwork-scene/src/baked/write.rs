//! Writes entities of a store as a baked scene.

use std::fmt;
use std::sync::Arc;

use dotwork_ecs::LoadRules;
use dotwork_storage::{
    ChunkId, ComponentId, Encoder, Entity, Error, FastMap, OrderedMap, OrderedSet, Role, SPAN_ROWS,
    Store, Values,
};

use super::assets::{GatheredAssets, outline_digest};
use super::{StoredReference, longest_run};
use crate::file::{FileExtras, FileKind, FileWriter, SceneOutline};
use crate::{NamedBlob, SceneError, SceneMember, Section};

/// Turns entities into the bytes of a baked scene.
///
/// The bytes follow from the entities' values and their order alone: not from their handles, their
/// chunks, or the order in which types were registered. Transient and cleanup components are left
/// out, and an opaque component is an error.
#[derive(Clone, Debug)]
#[must_use]
pub struct SceneWriter<'a> {
    store: &'a Store,
    entities: Option<&'a [Entity]>,
    excluded: OrderedSet<ComponentId>,
    embedded: OrderedMap<String, &'a [u8]>,
    assets: Vec<NamedBlob>,
}

/// What a [`SceneWriter`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BakedScene {
    /// The file's content.
    pub bytes: Vec<u8>,
    /// The entities that were written, in the order in which the file has them.
    pub entities: Vec<Entity>,
    /// The references that will load as null, which a baker should warn of.
    pub cut_references: Vec<CutReference>,
}

/// A reference that a baked scene cannot keep.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CutReference {
    /// The entity that has the reference.
    pub entity: Entity,
    /// The name of the component that it is in.
    pub component: Arc<str>,
    /// The entity referred to.
    pub target: Entity,
    /// The target's section, or `None` if the target was not written.
    pub target_section: Option<u32>,
}

impl fmt::Display for CutReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entity, component, target, .. } = self;
        write!(f, "`{component}` of entity {entity} refers to {target}, which is ")?;
        match self.target_section {
            Some(section) => write!(
                f,
                "in section {section}, so it will load as null; move the target to section 0 or \
                 put both in one section"
            ),
            None => f.write_str("not in the scene, so it will load as null"),
        }
    }
}

impl<'a> SceneWriter<'a> {
    /// A writer of all the entities of `store`, in the order of their indices.
    pub fn new(store: &'a Store) -> Self {
        let markers = [store.find::<Section>(), store.find::<SceneMember>()];
        let excluded = markers.into_iter().flatten().collect();
        Self { store, entities: None, excluded, embedded: OrderedMap::new(), assets: Vec::new() }
    }

    /// Writes only these entities, in this order. Dead and repeated ones are skipped.
    pub fn entities(self, entities: &'a [Entity]) -> Self {
        Self { entities: Some(entities), ..self }
    }

    /// Leaves these types out.
    pub fn without(mut self, types: impl IntoIterator<Item = ComponentId>) -> Self {
        self.excluded.extend(types);
        self
    }

    /// Puts another baked scene inside this one, for each [`Subscene`](crate::Subscene) whose file
    /// is `name`. Subscenes at every depth are embedded in the outermost scene, once each.
    pub fn embed(mut self, name: impl Into<String>, scene: &'a [u8]) -> Self {
        self.embedded.insert(name.into(), scene);
        self
    }

    /// Lists these blobs as [assets](crate::Assets). Those that no entity uses are left out. The
    /// assets of embedded scenes are listed too, and each is stored once for them all.
    pub fn assets(mut self, assets: impl IntoIterator<Item = NamedBlob>) -> Self {
        self.assets.extend(assets);
        self
    }

    /// Makes the file's content.
    pub fn write(&self) -> Result<BakedScene, SceneError> {
        let entities = self.entities_in_order();
        let sections = self.sort_into_runs(&entities)?;
        let runs = || sections.values().flatten();
        let types = runs().flat_map(|run| &run.types).copied().collect();
        let mut file = FileWriter::new(self.store, types, Vec::new())?;
        let mut links = ReferenceWriter::new(self.store, &sections)?;
        for (&number, runs) in &sections {
            let anchors: &[u32] = if number == 0 { &links.anchors } else { &[] };
            file.output().write_len(anchors.len());
            file.output().write_all(anchors);
            file.output().write_len(runs.len());
            runs.iter().try_for_each(|run| links.write_run(run, number, &mut file))?;
            file.end_body(number);
        }
        let GatheredAssets { records, lent, embedded } =
            GatheredAssets::new(&self.assets, &self.embedded)?;
        let outline = (!records.is_empty()).then(|| links.outline(&entities, &sections));
        let extras = FileExtras {
            describe: &|id| Some((records.get(&id)?.clone(), true)),
            embedded: &embedded,
            lent: &lent,
            outline: outline.transpose()?,
            is_frozen: false,
        };
        Ok(BakedScene {
            bytes: file.finish(FileKind::Scene, &extras)?,
            entities: runs().flat_map(|run| &run.entities).copied().collect(),
            cut_references: links.cut,
        })
    }

    fn entities_in_order(&self) -> Vec<Entity> {
        self.entities.map(<[Entity]>::to_vec).unwrap_or_else(|| {
            let mut all: Vec<Entity> = self.store.entities().collect();
            all.sort_unstable_by_key(|entity| entity.index());
            all
        })
    }

    /// The runs of each section, in the order of their first entities.
    fn sort_into_runs(
        &self,
        entities: &[Entity],
    ) -> Result<OrderedMap<u32, Vec<EntityRun>>, SceneError> {
        let store = self.store;
        let mut sections = OrderedMap::from_iter([(0, Vec::<EntityRun>::new())]);
        let mut kinds: OrderedMap<EntityRunKey, usize> = OrderedMap::new();
        let mut kind_of_chunk: FastMap<ChunkId, usize> = FastMap::default();
        let mut open_runs: FastMap<(u32, usize), usize> = FastMap::default();
        let mut seen: FastMap<Entity, ()> = FastMap::default();
        for &entity in entities {
            let Ok(at) = store.locate(entity) else { continue };
            if store.has(entity, ComponentId::DESTROYED) || seen.insert(entity, ()).is_some() {
                continue;
            }
            let kind = match kind_of_chunk.get(&at.chunk) {
                Some(&kind) => kind,
                None => {
                    let next = kinds.len();
                    let kind = *kinds.entry(self.run_kind(at.chunk)?).or_insert(next);
                    *kind_of_chunk.entry(at.chunk).or_insert(kind)
                }
            };
            let number = self.section_of(entity)?;
            let runs = sections.entry(number).or_default();
            let open = open_runs.entry((number, kind)).or_insert(runs.len());
            if runs.get(*open).is_none_or(|run| run.entities.len() == run.most) {
                *open = runs.len();
                runs.push(EntityRun::new(store, self.types_of(at.chunk)));
            }
            runs[*open].entities.push(entity);
        }
        Ok(sections)
    }

    fn section_of(&self, entity: Entity) -> Result<u32, Error> {
        match self.store.find::<Section>() {
            Some(section) if self.store.has(entity, section) => {
                self.store.get::<Section>(entity).map(|section| section.0)
            }
            _ => Ok(0),
        }
    }

    fn types_of(&self, chunk: ChunkId) -> Vec<ComponentId> {
        let is_written = |component: &ComponentId| {
            let info = self.store.info(*component);
            !info.is_transient() && !info.is_cleanup() && !self.excluded.contains(component)
        };
        let archetype = self.store.archetype(self.store.chunk(chunk).archetype());
        archetype.types().iter().copied().filter(is_written).collect()
    }

    fn run_kind(&self, chunk: ChunkId) -> Result<EntityRunKey, Error> {
        let (types, mut values) = (self.types_of(chunk), Encoder::new());
        for &component in types.iter().filter(|&&id| self.store.info(id).role() != Role::PerEntity)
        {
            self.store.encode_column(chunk, component, &mut values)?;
        }
        Ok((types, values.finish().bytes))
    }
}

/// What the entities of a run have in common: their types, and their shared and chunk values.
type EntityRunKey = (Vec<ComponentId>, Vec<u8>);

/// Entities of one section that are stored together, a column at a time.
struct EntityRun {
    types: Vec<ComponentId>,
    entities: Vec<Entity>,
    most: usize,
}

impl EntityRun {
    fn new(store: &Store, types: Vec<ComponentId>) -> Self {
        let most = longest_run(types.iter().map(|&id| &**store.info(id)));
        Self { types, entities: Vec::new(), most }
    }

    /// The entities whose values are stored for a type of this role. A shared or chunk value is the
    /// same for the whole run, so the first entity's is enough.
    fn holders(&self, role: Role) -> &[Entity] {
        if role == Role::PerEntity { &self.entities } else { &self.entities[..1] }
    }
}

/// Writes values, with each handle in them replaced by a [`StoredReference`].
struct ReferenceWriter<'a> {
    store: &'a Store,
    /// The section and row of each entity that is written.
    places: FastMap<Entity, (u32, u32)>,
    /// The rows of section 0 that other sections refer to, ascending.
    anchors: Vec<u32>,
    cut: Vec<CutReference>,
}

impl<'a> ReferenceWriter<'a> {
    fn new(store: &'a Store, sections: &OrderedMap<u32, Vec<EntityRun>>) -> Result<Self, Error> {
        let mut places = FastMap::default();
        for (&number, runs) in sections {
            let entities = runs.iter().flat_map(|run| &run.entities);
            places.extend(entities.zip(0..).map(|(&entity, row)| (entity, (number, row))));
        }
        let mut anchors = OrderedSet::new();
        for run in sections.iter().filter(|&(&number, _)| number != 0).flat_map(|(_, runs)| runs) {
            for &component in run.types.iter().filter(|&&id| store.info(id).has_entities()) {
                for &entity in run.holders(store.info(component).role()) {
                    stored_copy(store, entity, component)?.map_entities(&mut |target| {
                        if let Some(&(0, row)) = places.get(&target) {
                            anchors.insert(row);
                        }
                        target
                    });
                }
            }
        }
        Ok(Self { store, places, anchors: anchors.into_iter().collect(), cut: Vec::new() })
    }

    /// The scene's outline. Its digest takes the entities in the order in which they were given,
    /// because the order of the runs depends on shared values, which a patch may change.
    fn outline(
        &self,
        entities: &[Entity],
        sections: &OrderedMap<u32, Vec<EntityRun>>,
    ) -> Result<SceneOutline, Error> {
        let mut types: FastMap<Entity, &[ComponentId]> = FastMap::default();
        for run in sections.values().flatten() {
            types.extend(run.entities.iter().map(|&entity| (entity, &run.types[..])));
        }
        let rows: Vec<Entity> =
            sections[&0].iter().flat_map(|run| &run.entities).copied().collect();
        let anchors: Vec<Entity> = self.anchors.iter().map(|&row| rows[row as usize]).collect();
        let written = entities.iter().filter_map(|entity| {
            Some((*entity, self.places.get(entity)?.0, types.remove(entity)?))
        });
        let digest = outline_digest(self.store, written, &anchors)?;
        Ok(SceneOutline { digest, anchors: anchors.len() as u32 })
    }

    fn write_run(
        &mut self,
        run: &EntityRun,
        section: u32,
        file: &mut FileWriter,
    ) -> Result<(), Error> {
        let store = self.store;
        file.write_types(&run.types);
        let output = file.output();
        output.write_len(run.entities.len());
        if run.types.iter().all(|&component| store.info(component).role() != Role::PerEntity) {
            // Every row takes a byte, so that a small file cannot claim a huge number of them.
            run.entities.iter().for_each(|_| output.write(&()));
        }
        for &component in &run.types {
            let info = store.info(component);
            for span in run.entities.chunks(SPAN_ROWS).filter(|_| info.is_enableable()) {
                let mut disabled = 0u128;
                for (row, &entity) in span.iter().enumerate() {
                    disabled |= u128::from(!store.is_enabled(entity, component)?) << row;
                }
                output.write(&disabled);
            }
            for &entity in run.holders(info.role()) {
                if info.has_entities() {
                    let mut value = stored_copy(store, entity, component)?;
                    value.map_entities(&mut |target| self.link(entity, section, component, target));
                    value.encode(output)?;
                } else {
                    store.encode(entity, component, output)?;
                }
            }
        }
        Ok(())
    }

    fn link(
        &mut self,
        entity: Entity,
        section: u32,
        within: ComponentId,
        target: Entity,
    ) -> Entity {
        match self.places.get(&target).copied() {
            Some((theirs, row)) if theirs == section => StoredReference::Own(row).encode(),
            Some((0, row)) => {
                StoredReference::Anchor(self.anchors.partition_point(|&anchor| anchor < row) as u32)
                    .encode()
            }
            _ if target.is_null() => target,
            // A reverse list such as `Children` may drop an entry from another section. That entity
            // is listed again when its own link is loaded, and if that link is cut, it is what gets
            // reported.
            _ if self.store.info(within).attribute().is_some_and(LoadRules::is_reverse_list) => {
                Entity::NULL
            }
            place => {
                let component = self.store.info(within).name().clone();
                let target_section = place.map(|(theirs, _)| theirs);
                self.cut.push(CutReference { entity, component, target, target_section });
                Entity::NULL
            }
        }
    }
}

/// A copy of a component, made by encoding and decoding it. That works for every type that has a
/// schema, whereas not all of those are `Clone`.
fn stored_copy(store: &Store, entity: Entity, component: ComponentId) -> Result<Values, Error> {
    let mut encoded = Encoder::new();
    store.encode(entity, component, &mut encoded)?;
    Values::decode(store.info(component), 1, &mut encoded.finish().decoder())
}
