//! The ids that Unity gives to the parts of a model, which scenes use to refer to them.
//!
//! An id is either listed in the model's `.meta` file, or is a hash of the part's class and key.
//! One file can use both ways, so a part answers to its listed id and to its hash.

use std::collections::HashMap;

use twox_hash::XxHash64;

use super::container::class;
use super::model_settings::ModelSettings;
use super::node::FileId;

/// Hands out ids. Parts must be asked for depth first, since those with equal keys are counted.
pub(super) struct Ids<'settings> {
    settings: &'settings ModelSettings,
    hashed: HashMap<(u32, String), usize>,
    listed: HashMap<(u32, String), usize>,
}

impl<'settings> Ids<'settings> {
    pub fn new(settings: &'settings ModelSettings) -> Self {
        Self { settings, hashed: HashMap::new(), listed: HashMap::new() }
    }

    /// The ids of a mesh, a material or a clip. The first is the one that Unity would write.
    pub fn of_asset(&mut self, class: u32, name: &str) -> Vec<FileId> {
        self.next(class, name, name.to_owned())
    }

    /// The same for a game object or a component, on the node with this name and path.
    pub fn of_node(&mut self, class: u32, name: &str, path: &str) -> Vec<FileId> {
        let key = match class {
            _ if !self.settings.ids_from_paths => name.to_owned(),
            class::GAME_OBJECT => path.to_owned(),
            _ => format!("{path}/{}", class_name(class)),
        };
        self.next(class, name, key)
    }

    fn next(&mut self, class: u32, name: &str, key: String) -> Vec<FileId> {
        let count = |counts: &mut HashMap<(u32, String), usize>, key: &str| {
            let count = counts.entry((class, key.to_owned())).or_default();
            std::mem::replace(count, *count + 1)
        };
        let text = format!("Type:{}->{key}{}", class_name(class), count(&mut self.hashed, &key));
        let hash = XxHash64::oneshot(0, text.as_bytes()).cast_signed();
        let listed = self.settings.listed_ids.get(&(class, name.to_owned()));
        let listed = listed.and_then(|ids| ids.get(count(&mut self.listed, name)));
        listed.copied().into_iter().chain([hash]).collect()
    }
}

/// The name of a class that a model can have.
pub(super) fn class_name(class: u32) -> &'static str {
    match class {
        class::GAME_OBJECT => "GameObject",
        class::TRANSFORM => "Transform",
        class::CAMERA => "Camera",
        class::MATERIAL => "Material",
        class::MESH_RENDERER => "MeshRenderer",
        class::MESH_FILTER => "MeshFilter",
        class::MESH => "Mesh",
        class::MESH_COLLIDER => "MeshCollider",
        class::ANIMATION_CLIP => "AnimationClip",
        class::ANIMATOR => "Animator",
        class::LIGHT => "Light",
        class::SKINNED_MESH_RENDERER => "SkinnedMeshRenderer",
        _ => unreachable!("a model has no objects of class {class}"),
    }
}
