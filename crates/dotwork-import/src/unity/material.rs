//! Finds the material that a renderer refers to, in a file of its own, a model or the scene.

mod properties;
mod texture;

use std::collections::HashMap;
use std::rc::Rc;

use dotwork_authoring::{FilePath, MAX_FILE_DEPTH};
use dotwork_graphics::MaterialAuthoring;

use super::container::class;
use super::library::Library;
use super::node::{FileId, FileReference, Guid, YamlNode, YamlPosition};
use super::notes::Loss;
use properties::Properties;
pub(super) use properties::grey;

/// The default materials of the render pipelines, whose packages are rarely at hand.
const URP_DEFAULT: Guid = Guid(0x3132_1ba1_5b8f_8eb4_c954_353e_dc03_8b1d);
const HDRP_DEFAULT: Guid = Guid(0x73c1_76f4_02d2_c2f4_d929_aa5d_a758_5d17);

/// The materials read so far. Each is converted once, so what it loses is counted once.
#[derive(Default)]
pub(super) struct MaterialCache {
    /// The ids and bodies of each file's materials.
    files: HashMap<FilePath, Rc<Vec<(FileId, YamlNode)>>>,
    by_reference: HashMap<(Guid, FileId), Option<MaterialAuthoring>>,
    by_file: HashMap<FilePath, Option<MaterialAuthoring>>,
    by_item: HashMap<usize, MaterialAuthoring>,
}

impl MaterialCache {
    /// The material that is saved in the scene itself, as the item at `index`.
    pub fn in_scene(
        &mut self,
        index: usize,
        body: &YamlNode,
        place: YamlPosition,
        library: &mut Library,
    ) -> MaterialAuthoring {
        if !self.by_item.contains_key(&index) {
            let material = self.convert(body, place, library);
            self.by_item.insert(index, material);
        }
        self.by_item[&index].clone()
    }

    /// The material in the asset that `reference` leads to, which a renderer at `place` uses.
    pub fn behind(
        &mut self,
        reference: FileReference,
        place: YamlPosition,
        library: &mut Library,
    ) -> MaterialAuthoring {
        let FileReference::Asset(guid, id) = reference else {
            note_missing(reference, place, library);
            return grey();
        };
        if !self.by_reference.contains_key(&(guid, id)) {
            #[cfg(feature = "fbx")]
            let in_model = library.model_asset(guid).and_then(Result::ok);
            #[cfg(feature = "fbx")]
            let in_model = in_model.and_then(|model| self.in_model(&model, id, place, library));
            #[cfg(not(feature = "fbx"))]
            let in_model = None;
            let material = in_model.or_else(|| self.read(reference, place, library));
            self.by_reference.insert((guid, id), material);
        }
        self.by_reference[&(guid, id)].clone().unwrap_or_else(|| {
            note_missing(reference, place, library);
            grey()
        })
    }

    /// The material in a `.mat` file, or nothing and a note if it cannot be read.
    #[cfg(feature = "fbx")]
    pub fn in_file(
        &mut self,
        reference: FileReference,
        place: YamlPosition,
        library: &mut Library,
    ) -> Option<MaterialAuthoring> {
        let FileReference::Asset(guid, id) = reference else { return None };
        if !self.by_reference.contains_key(&(guid, id)) {
            let material = self.read(reference, place, library);
            self.by_reference.insert((guid, id), material);
        }
        let material = self.by_reference[&(guid, id)].clone();
        if material.is_none() {
            note_missing(reference, place, library);
        }
        material
    }

    /// The first material in `file`.
    #[cfg_attr(
        not(feature = "fbx"),
        expect(dead_code, reason = "only models find materials by name")
    )]
    pub fn first_in(
        &mut self,
        file: &FilePath,
        place: YamlPosition,
        library: &mut Library,
    ) -> Option<MaterialAuthoring> {
        if !self.by_file.contains_key(file) {
            let bodies = self.bodies(file, library);
            let material = bodies.first().map(|(_, body)| self.convert(body, place, library));
            self.by_file.insert(file.clone(), material);
        }
        self.by_file[file].clone()
    }

    fn read(
        &mut self,
        reference: FileReference,
        place: YamlPosition,
        library: &mut Library,
    ) -> Option<MaterialAuthoring> {
        let body = self.body(reference, library)?;
        Some(self.convert(&body, place, library))
    }

    fn convert(
        &mut self,
        body: &YamlNode,
        place: YamlPosition,
        library: &mut Library,
    ) -> MaterialAuthoring {
        // A material variant lists only what it changes.
        let mut lineage = vec![body.clone()];
        let mut parent = body.reference_of(&["m_Parent"]);
        while parent != FileReference::Null && lineage.len() < MAX_FILE_DEPTH {
            let Some(body) = self.body(parent, library) else {
                note_missing(parent, place, library);
                break;
            };
            parent = body.reference_of(&["m_Parent"]);
            lineage.push(body);
        }
        Properties::new(&lineage).to_material(place, library)
    }

    fn body(&mut self, reference: FileReference, library: &mut Library) -> Option<YamlNode> {
        let FileReference::Asset(guid, id) = reference else { return None };
        let file =
            library.existing(guid).filter(|file| matches!(&*file.extension(), "mat" | "asset"))?;
        self.bodies(&file, library).iter().find(|(own, _)| *own == id).map(|(_, body)| body.clone())
    }

    fn bodies(&mut self, file: &FilePath, library: &mut Library) -> Rc<Vec<(FileId, YamlNode)>> {
        let bodies = self.files.entry(file.clone()).or_insert_with(|| {
            let documents = library.optional_documents(file).into_iter();
            let materials = documents.filter(|document| document.class == class::MATERIAL);
            Rc::new(materials.map(|document| (document.id, document.body)).collect())
        });
        bodies.clone()
    }
}

/// The default materials need no files, as grey is right for them. The editor has others too, such
/// as those for sprites and particles.
fn note_missing(reference: FileReference, place: YamlPosition, library: &mut Library) {
    let label = match reference {
        FileReference::Asset(URP_DEFAULT | HDRP_DEFAULT, _) => return,
        FileReference::Asset(guid, 10302 | 10303) if guid.is_built_in() => return,
        FileReference::Asset(guid, id) if guid.is_built_in() => format!("built-in {id}"),
        FileReference::Asset(guid, _) => library.label(guid),
        FileReference::Local(id) => format!("object {id}"),
        FileReference::Null | FileReference::Linked(_) => return,
    };
    library.notes.add(Loss::MissingMaterial, label, place);
}
