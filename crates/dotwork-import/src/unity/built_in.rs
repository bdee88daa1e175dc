//! Maps Unity's built-in components to the authoring components of the same names.

use dotwork_authoring::{AssetRef, SourceComponent, SourceObject, Value};

use super::container::class;
use super::convert::{Converter, position};
use super::graph::Item;
use super::material::Material;
use super::node::{FileId, Guid, Node, Reference};
use super::notes::Loss;

/// The editor's own resource file, which holds the primitive meshes.
const DEFAULT_RESOURCES: Guid = Guid(0xe << 60);

/// Our name for a field, and Unity's names for it, newest first.
type Renaming = (&'static str, &'static [&'static str]);

const CENTER: Renaming = ("center", &["m_Center"]);
const RADIUS: Renaming = ("radius", &["m_Radius"]);
const IS_TRIGGER: Renaming = ("is_trigger", &["m_IsTrigger"]);

/// The name of the primitive mesh that a reference stands for.
pub(super) fn primitive_mesh(guid: Guid, id: FileId) -> Option<&'static str> {
    let name = match id {
        10202 => "cube",
        10206 => "cylinder",
        10207 => "sphere",
        10208 => "capsule",
        10209 => "plane",
        10210 => "quad",
        _ => return None,
    };
    (guid == DEFAULT_RESOURCES).then_some(name)
}

impl Converter<'_, '_> {
    pub fn add_built_in(&mut self, object: &mut SourceObject, index: usize) {
        let item = &self.graph.items[index];
        let component = match item.class {
            class::MESH_RENDERER | class::SKINNED_MESH_RENDERER => {
                return self.add_renderer(object, index);
            }
            class::MESH_FILTER => return,
            class::CAMERA => camera(item),
            class::RIGIDBODY => rigidbody(item),
            class::BOX_COLLIDER => {
                renamed("BoxCollider", item, &[("size", &["m_Size"]), CENTER], &[IS_TRIGGER])
            }
            class::SPHERE_COLLIDER => {
                renamed("SphereCollider", item, &[RADIUS, CENTER], &[IS_TRIGGER])
            }
            class::CAPSULE_COLLIDER => capsule_collider(item),
            _ => {
                return self.library.notes.add(
                    Loss::UnsupportedComponent,
                    &item.type_name,
                    item.anchor,
                );
            }
        };
        object.components.push(component);
    }

    /// Joins a renderer, the mesh filter beside it and its first material into one component.
    fn add_renderer(&mut self, object: &mut SourceObject, index: usize) {
        let graph = self.graph;
        let item = &graph.items[index];
        let mesh = match item.class {
            class::SKINNED_MESH_RENDERER => Some(item),
            _ => item
                .owner
                .and_then(|owner| self.mesh_filters.get(&owner))
                .map(|&it| &graph.items[it]),
        };
        let (mesh, problem) =
            match mesh.map_or(Reference::Null, |it| it.body.reference_of(&["m_Mesh"])) {
                // Text and scripts fill such renderers at run time.
                Reference::Null => return,
                Reference::Asset(guid, id) => match primitive_mesh(guid, id) {
                    Some(name) => (name.into(), None),
                    None => {
                        let model = self.models.get(guid, &mut self.library);
                        match model.and_then(|model| model.mesh(&object.name)) {
                            Ok(mesh) => (mesh.into(), None),
                            Err(label) => {
                                let file = self.library.path(guid).map(AssetRef::new);
                                (file.map_or(Value::NONE, Value::from), Some(label))
                            }
                        }
                    }
                },
                Reference::Local(_) | Reference::Linked(_) => {
                    (Value::NONE, Some("a mesh saved in the scene".to_owned()))
                }
            };

        let first_material = item.body.list_of("m_Materials").first();
        let material = match first_material.map_or(Reference::Null, Node::reference) {
            Reference::Linked(offset) => {
                let saved = index.wrapping_add_signed(offset);
                self.materials.in_scene(saved, &graph.items[saved].body)
            }
            reference => Material::behind(reference),
        };
        let color = self.materials.color(material, item.anchor, &mut self.library);
        let renderer =
            renamed("MeshRenderer", item, &[], &[]).with("mesh", mesh).with("color", color);
        match problem {
            None => object.components.push(renderer),
            Some(label) => {
                self.library.notes.add(Loss::UnreadableMesh, label, item.anchor);
                object.unknown.push(renderer);
            }
        }
    }
}

fn camera(item: &Item) -> SourceComponent {
    let numbers: &[Renaming] = &[
        ("field_of_view", &["field of view"]),
        ("near", &["near clip plane"]),
        ("far", &["far clip plane"]),
        ("orthographic_size", &["orthographic size"]),
    ];
    renamed("Camera", item, numbers, &[("orthographic", &["orthographic"])])
}

fn rigidbody(item: &Item) -> SourceComponent {
    let numbers: &[Renaming] = &[
        ("mass", &["m_Mass"]),
        ("linear_damping", &["m_LinearDamping", "m_Drag"]),
        ("angular_damping", &["m_AngularDamping", "m_AngularDrag"]),
    ];
    let flags: &[Renaming] =
        &[("use_gravity", &["m_UseGravity"]), ("is_kinematic", &["m_IsKinematic"])];
    let constraints = item.body.integer_of("m_Constraints").unwrap_or(0);
    let frozen = |bits: [u8; 3]| bits.map(|bit| constraints >> bit & 1 == 1);
    renamed("Rigidbody", item, numbers, flags)
        .with("freeze_position", frozen([1, 2, 3]))
        .with("freeze_rotation", frozen([4, 5, 6]))
}

fn capsule_collider(item: &Item) -> SourceComponent {
    let direction = match item.body.integer_of("m_Direction") {
        Some(0) => "x",
        Some(2) => "z",
        _ => "y",
    };
    let numbers: &[Renaming] = &[RADIUS, ("height", &["m_Height"]), CENTER];
    renamed("CapsuleCollider", item, numbers, &[IS_TRIGGER]).with("direction", direction)
}

/// A component with the switch of `item` and those of its numbers, vectors and flags that it has.
fn renamed(
    type_name: &str,
    item: &Item,
    numbers: &[Renaming],
    flags: &[Renaming],
) -> SourceComponent {
    let mut component = SourceComponent::new(type_name);
    component.at = item.anchor.position();
    component.enabled = item.body.flag_of("m_Enabled").filter(|&enabled| !enabled);
    for &(ours, theirs) in numbers {
        if let Some(node) = item.body.get_any(theirs) {
            let value = match node.fields() {
                Some(_) => {
                    ["x", "y", "z"].map(|axis| node.get(axis).map_or(0.0f32.into(), number)).into()
                }
                None => number(node),
            };
            component = component.with(ours, value.at(position(item, node.place)));
        }
    }
    for &(ours, theirs) in flags {
        if let Some(flag) = theirs.iter().find_map(|name| item.body.flag_of(name)) {
            component = component.with(ours, flag);
        }
    }
    component
}

/// Text that is no number is passed on, for the receiving field to warn about.
fn number(node: &Node) -> Value {
    let text = node.text().unwrap_or_default();
    text.parse::<f32>().map_or_else(|_| text.into(), Value::from)
}
