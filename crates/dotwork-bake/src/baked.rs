//! The result of a bake: the file's bytes, its warnings, and what each object became.

use std::fmt;
use std::sync::Arc;

use dotwork_authoring::{FilePath, ObjectId, Position, Scene, SourceLocation, Warnings};
use dotwork_scene::{Name, SceneWriter, Section};
use dotwork_storage::{ColdSort, ComponentId, Entity, OrderedMap, Value};
use dotwork_transform::{LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

use crate::session::BakeSession;
use crate::subscenes::{self, SubsceneUses};
use crate::{BakeError, Bakery, Step};

/// A baked scene, with its subscenes inside it.
pub struct Baked {
    bytes: Vec<u8>,
    warnings: Warnings,
    session: BakeSession,
}

/// What an object becomes when it is baked. Unity's baking preview.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Preview {
    /// The names and values of its entity's components, transforms first, or `None` if it gets no
    /// entity. Its name and section are left out.
    pub components: Option<Vec<(Arc<str>, Value)>>,
    /// The same for each of its additional entities.
    pub additional: Vec<Vec<(Arc<str>, Value)>>,
}

impl Baked {
    pub(crate) fn new(
        bakery: &Bakery,
        session: BakeSession,
        scene: &Scene,
    ) -> Result<Self, BakeError> {
        let mut warnings = Warnings::default();
        let mut embedded = OrderedMap::new();
        let loader = bakery.loader().clone().with_top_file(scene.file());
        subscenes::walk(bakery, scene.file(), &SubsceneUses::of(&session, scene), |file| {
            bakery.report(file, Step::Loading, 0, 0);
            let subscene = loader.load(file)?;
            let inner = BakeSession::baked(bakery, scene.file(), &subscene)?;
            embedded
                .insert(file.clone(), inner.write(&subscene, &OrderedMap::new(), &mut warnings)?);
            loader.warn_of_outside_files(file, &inner.baking.files, &mut warnings);
            Ok(SubsceneUses::of(&inner, &subscene))
        })?;
        let bytes = session.write(scene, &embedded, &mut warnings)?;
        loader.warn_of_outside_files(scene.file(), &session.baking.files, &mut warnings);
        Ok(Self { bytes, warnings, session })
    }

    /// The content of a `.dws` file. The same sources always give the same bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Takes the [`bytes`](Self::bytes) and frees the rest.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// What loading and baking passed over.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }

    /// What an object of the scene became.
    pub fn preview(&self, object: ObjectId) -> Preview {
        self.session.preview(object)
    }
}

impl fmt::Debug for Baked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Baked").field("bytes", &self.bytes.len()).finish_non_exhaustive()
    }
}

impl BakeSession {
    pub(crate) fn baked(
        bakery: &Bakery,
        origin: &FilePath,
        scene: &Scene,
    ) -> Result<Self, BakeError> {
        let mut session = Self::new(bakery, origin, scene);
        session.pass(scene).map(|()| session)
    }

    pub(crate) fn write(
        &self,
        scene: &Scene,
        embedded: &OrderedMap<FilePath, Vec<u8>>,
        warnings: &mut Warnings,
    ) -> Result<Vec<u8>, BakeError> {
        let entities = self.output(scene);
        let mut writer = SceneWriter::new(self.store())
            .entities(&entities)
            .assets(self.assets().cloned())
            .without(self.stripped.iter().copied());
        for (file, bytes) in embedded {
            writer = writer.embed(self.baking.name_of(file), bytes);
        }
        let place = SourceLocation::new(scene.file(), Position::default());
        let written = writer.write().map_err(|error| BakeError::from(error).located(&place))?;
        self.add_warnings(scene, warnings);
        for cut in &written.cut_references {
            self.warn_of_cut(scene, cut.entity, &cut.component, cut.target, warnings);
        }
        Ok(written.bytes)
    }

    /// The types of an entity that a loaded copy of it has.
    pub(crate) fn output_types(&self, entity: Entity) -> impl Iterator<Item = ComponentId> {
        let (store, section) = (self.store(), self.store().find::<Section>());
        let types = store.archetype_of(entity).map_or(&[][..], |archetype| archetype.types());
        types.iter().copied().filter(move |&id| {
            let is_left_out = store.info(id).is_transient() || store.info(id).is_cleanup();
            !is_left_out && !self.stripped.contains(&id) && Some(id) != section
        })
    }

    pub(crate) fn preview(&self, object: ObjectId) -> Preview {
        let store = self.store();
        let first = [
            store.find::<LocalTransform>(),
            store.find::<LocalToWorld>(),
            store.find::<PostTransformMatrix>(),
            store.find::<Parent>(),
        ];
        let describe = |entity: Entity| {
            let mut types: Vec<ComponentId> =
                self.output_types(entity).filter(|&id| Some(id) != store.find::<Name>()).collect();
            types.cold_sort_by_key(|&id| {
                (
                    first.iter().position(|&it| it == Some(id)).unwrap_or(first.len()),
                    store.info(id).name(),
                )
            });
            let named = |id: ComponentId| {
                Some((store.info(id).name().clone(), store.value(entity, id).ok()?))
            };
            types.into_iter().filter_map(named).collect()
        };
        let (primary, additional) = self.entities_of(object);
        Preview {
            components: primary.map(describe),
            additional: additional.map(describe).collect(),
        }
    }
}

impl Bakery {
    /// Loads a scene of any known format and bakes it, with its prefabs and subscenes.
    pub fn bake(&self, file: impl Into<FilePath>) -> Result<Baked, BakeError> {
        self.bake_scene(&self.load(file)?)
    }

    /// Bakes a scene that was loaded with this bakery's [`loader`](Self::loader).
    pub fn bake_scene(&self, scene: &Scene) -> Result<Baked, BakeError> {
        Baked::new(self, BakeSession::baked(self, scene.file(), scene)?, scene)
    }

    /// Bakes a scene that is to be started as game objects. Every object gets a dynamic entity with
    /// a [`BakedObject`](crate::BakedObject), all in section 0. Its subscenes bake as usual.
    #[doc(hidden)]
    pub fn bake_objects(&self, scene: &Scene) -> Result<Baked, BakeError> {
        Baked::new(self, BakeSession::of_objects(self, scene)?, scene)
    }
}
