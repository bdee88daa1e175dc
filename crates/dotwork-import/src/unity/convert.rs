//! Turns an expanded [`Graph`] into an authoring source, depth first in sibling order.
//!
//! An object's id is `&` and its `fileID`, so it keeps its identity when renamed or moved.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use dotwork_authoring::{Located, Policy, Source, SourceComponent, SourceError, SourceObject};

use super::container::class;
use super::files::stem;
use super::graph::{Graph, ObjectOrigin};
use super::library::Library;
use super::material::MaterialCache;
use super::model::Models;
use super::node::{FileReference, Guid, ImportFault};
use super::notes::Loss;
use super::physic_materials::PhysicMaterials;
use super::settings;
use super::transform::{self, Rect};
use super::unsupported::note_settings;

pub(super) struct Converter<'graph, 'context> {
    pub graph: &'graph Graph,
    pub library: Library<'context>,
    pub materials: MaterialCache,
    /// The id of each game object that is in the output.
    pub keys: HashMap<usize, String>,
    pub identities: HashMap<usize, ComponentIdentity>,
    /// By game object, its mesh filter.
    pub mesh_filters: HashMap<usize, usize>,
    /// By script, whether its `.meta` file gives it a place in the order of execution.
    pub ordered_scripts: HashMap<Guid, bool>,
    pub models: Models,
    pub physic_materials: PhysicMaterials,
    pub default_physic_material: FileReference,
}

pub(super) fn to_source(graph: &Graph, mut library: Library) -> Result<Source, SourceError> {
    let is_scene = library.files[0].extension() == "unity";
    let settings = settings::read(&mut library, is_scene);
    for item in graph.items.iter().filter(|item| class::is_settings(item.class)) {
        note_settings(item.class, &item.type_name, &item.body, item.anchor, &mut library.notes);
    }
    let mut converter = Converter::new(graph, library, settings.default_physic_material);
    let mut objects = converter.objects().map_err(|fault| converter.library.error(fault))?;
    add_settings(&mut objects, settings.components);
    let mut source = Source::new(Policy::Lenient);
    source.objects = objects;
    source.warnings = converter.library.notes.into_warnings(&converter.library.files);
    Ok(source)
}

/// Puts the project's settings on the first root that is active, so that the scene has the same
/// objects as in Unity. Only a scene with no such root gets an object for them.
fn add_settings(objects: &mut Vec<SourceObject>, components: Vec<SourceComponent>) {
    if components.is_empty() {
        return;
    }
    match objects.iter_mut().find(|it| it.parent.is_none() && it.active != Some(false)) {
        Some(root) => root.components.extend(components),
        None => {
            let holder = SourceObject::new("Project Settings").with_id("&settings");
            objects.push(components.into_iter().fold(holder, SourceObject::with));
        }
    }
}

/// The game objects that remain, each with its transform, depth first.
fn depth_first(graph: &Graph) -> Vec<(usize, usize)> {
    let mut order = Vec::new();
    let mut pending: Vec<usize> = graph.roots.iter().rev().copied().collect();
    while let Some(transform) = pending.pop() {
        let Some(object) = graph.items[transform].owner else { continue };
        let is_bare = graph.members(object).chain(graph.members(transform)).next().is_none();
        if !(graph.is_removed(object)
            || is_bare && graph.items[object].origin == ObjectOrigin::StandIn)
        {
            order.push((object, transform));
            pending.extend(graph.members(transform).rev());
        }
    }
    order
}

impl<'graph, 'context> Converter<'graph, 'context> {
    pub fn new(
        graph: &'graph Graph,
        library: Library<'context>,
        default_physic_material: FileReference,
    ) -> Self {
        let (materials, keys, identities, mesh_filters, models, physic_materials) =
            Default::default();
        Self {
            graph,
            library,
            materials,
            keys,
            identities,
            mesh_filters,
            ordered_scripts: HashMap::new(),
            models,
            physic_materials,
            default_physic_material,
        }
    }

    fn objects(&mut self) -> Result<Vec<SourceObject>, ImportFault> {
        let graph = self.graph;
        let order = depth_first(graph);
        let mut taken = HashSet::with_capacity(order.len());
        for &(object, _) in &order {
            // The ids of nested objects are computed, and small ones can collide.
            let id = graph.items[object].id;
            let key = if taken.insert(id) { format!("&{id}") } else { format!("&{id}+{object}") };
            self.keys.insert(object, key);
            self.identify_components(object);
        }

        self.note_camera_order(&order);

        let mut rects: HashMap<usize, Rect> = HashMap::new();
        let mut objects = Vec::with_capacity(order.len());
        for (index, transform) in order {
            let mut object = self.object(index)?;
            let father = graph.items[transform].father;
            let parent = father.and_then(|father| self.keys.get(&graph.object_of(father)?));
            object.parent = parent.map(Located::new);
            let around = father.and_then(|father| rects.get(&father)).copied().unwrap_or_default();
            let notes = &mut self.library.notes;
            rects.insert(
                transform,
                transform::place(&mut object, &graph.items[transform], around, notes),
            );
            objects.push(object);
        }
        Ok(objects)
    }

    /// Where several cameras draw on the screen, their depths decide which is on top.
    fn note_camera_order(&mut self, objects: &[(usize, usize)]) {
        let graph = self.graph;
        let components = objects.iter().flat_map(|&(object, _)| graph.members(object));
        let cameras = components.map(|index| &graph.items[index]).filter(|item| {
            item.class == class::CAMERA
                && item.body.reference_of(&["m_TargetTexture"]) == FileReference::Null
        });
        let mut first_depth = None;
        for camera in cameras {
            let depth = camera.body.number_at("m_Depth");
            if *first_depth.get_or_insert(depth) != depth {
                self.library.notes.add(Loss::Setting, "Camera.m_Depth", camera.anchor);
            }
        }
    }

    fn object(&mut self, index: usize) -> Result<SourceObject, ImportFault> {
        let graph = self.graph;
        let item = &graph.items[index];
        let name = match (item.body.text_of("m_Name"), item.origin) {
            (Some(name), _) => name.to_owned(),
            (None, ObjectOrigin::Placeholder(source)) => {
                self.library.path(source).as_ref().map_or("Missing Prefab", stem).to_owned()
            }
            (None, ObjectOrigin::StandIn) => "Missing Part".to_owned(),
            (None, _) => String::new(),
        };
        let mut object = SourceObject::new(name).with_id(&self.keys[&index]);
        object.at = item.anchor.position();
        object.active = item.body.flag_of("m_IsActive");
        if let ObjectOrigin::Placeholder(source) = item.origin {
            match self.models.get(source, &mut self.library) {
                Ok(model) => {
                    object.prefab = Some(Located { value: model.file.clone(), at: object.at })
                }
                Err(label) => {
                    let is_model =
                        self.library.path(source).is_some_and(|it| it.extension() != "prefab");
                    let loss = if is_model { Loss::UnreadableModel } else { Loss::MissingPrefab };
                    self.library.notes.add(loss, label, item.anchor);
                }
            }
        }
        for component in graph.members(index) {
            match graph.items[component].class {
                class::MONO_BEHAVIOUR => self.add_script(&mut object, component)?,
                _ => self.add_built_in(&mut object, component)?,
            }
        }
        object.components.extend(self.physic_material(index));
        if let Some(layer) = item.body.integer_of("m_Layer").filter(|&layer| layer != 0) {
            object.components.push(SourceComponent::new("dotwork:Layer").with("index", layer));
        }
        if let Some(tag) =
            item.body.text_of("m_TagString").filter(|tag| !matches!(*tag, "" | "Untagged"))
        {
            object.components.push(SourceComponent::new("dotwork:Tag").with("name", tag));
        }
        #[cfg(feature = "fbx")]
        if let ObjectOrigin::Joint(model, joint) = item.origin {
            let model = self.library.path(model).map(dotwork_authoring::AssetRef::new);
            let marker =
                SourceComponent::new("ModelJoint").with("model", model.unwrap_or_default());
            object.components.push(marker.with("joint", joint as u64));
        }
        Ok(object)
    }
}

/// What a component is called in the output.
pub(super) struct ComponentIdentity {
    /// The class of a script, if that could be found out.
    pub class: Option<Rc<str>>,
    /// Its index among its object's components of the same type.
    pub index: u32,
}
