//! Rigid bodies, colliders, character controllers and physic materials.

use dotwork_authoring::{SourceComponent, SourceObject, SourceValue};

use super::container::class;
use super::convert::Converter;
use super::fields::{Renaming, renamed};
use super::graph::GraphItem;
use super::node::FileReference;
use super::notes::Loss;
use super::physic_materials::convert;
use super::renderers::FoundMesh;

const CENTER: Renaming = ("center", &["m_Center"]);
const RADIUS: Renaming = ("radius", &["m_Radius"]);
const HEIGHT: Renaming = ("height", &["m_Height"]);
const IS_TRIGGER: Renaming = ("is_trigger", &["m_IsTrigger"]);

pub(super) fn rigidbody(item: &GraphItem) -> SourceComponent {
    let numbers: &[Renaming] = &[
        ("mass", &["m_Mass"]),
        ("linear_damping", &["m_LinearDamping", "m_Drag"]),
        ("angular_damping", &["m_AngularDamping", "m_AngularDrag"]),
    ];
    let flags: &[Renaming] = &[
        ("use_gravity", &["m_UseGravity"]),
        ("is_kinematic", &["m_IsKinematic"]),
        // Each has several modes besides 0, for which we have one.
        ("continuous", &["m_CollisionDetection"]),
        ("interpolate", &["m_Interpolate"]),
    ];
    let constraints = item.body.integer_of("m_Constraints").unwrap_or(0);
    let frozen = |bits: [u8; 3]| bits.map(|bit| constraints >> bit & 1 == 1);
    renamed("Rigidbody", item, numbers, flags)
        .with("freeze_position", frozen([1, 2, 3]))
        .with("freeze_rotation", frozen([4, 5, 6]))
}

impl Converter<'_, '_> {
    pub fn add_collider(&mut self, object: &mut SourceObject, index: usize) {
        let item = &self.graph.items[index];
        let mut collider = match item.class {
            class::BOX_COLLIDER => {
                renamed("BoxCollider", item, &[("size", &["m_Size"]), CENTER], &[IS_TRIGGER])
            }
            class::SPHERE_COLLIDER => {
                renamed("SphereCollider", item, &[RADIUS, CENTER], &[IS_TRIGGER])
            }
            class::CAPSULE_COLLIDER => capsule_collider(item),
            class::CHARACTER_CONTROLLER => character_controller(item),
            _ => {
                let flags = [("convex", &["m_Convex"][..]), IS_TRIGGER];
                let collider = renamed("dotwork:MeshCollider", item, &[], &flags);
                match self.mesh_of(index, &object.name) {
                    FoundMesh::Usable(mesh) => collider.with("mesh", mesh),
                    FoundMesh::Empty => {
                        return self.library.notes.add(Loss::NoMesh, "MeshCollider", item.anchor);
                    }
                    FoundMesh::Unreadable(file, label) => {
                        self.library.notes.add(Loss::UnreadableCollider, label, item.anchor);
                        return object.unknown.push(collider.with("mesh", file));
                    }
                }
            }
        };
        let excluded = item.body.number_at("m_ExcludeLayers.m_Bits").unwrap_or(0.0) as u32;
        if excluded != 0 {
            let layers = (0..32_u8).filter(|layer| excluded >> layer & 1 == 1);
            collider = collider.with("exclude_layers", SourceValue::list(layers));
        }
        object.components.push(collider);
    }

    /// The physic material for all the colliders of the game object at `index`. Unity's each have
    /// their own, so the first is taken.
    pub fn physic_material(&mut self, index: usize) -> Option<SourceComponent> {
        let graph = self.graph;
        let colliders = graph.members(index).map(|member| (member, &graph.items[member]));
        let mut colliders = colliders.filter(|(_, it)| {
            class::is_collider(it.class) && it.body.flag_of("m_IsTrigger") != Some(true)
        });
        let default = self.default_physic_material;
        let material = |collider: &GraphItem| match collider.body.reference_of(&["m_Material"]) {
            FileReference::Null => default,
            own => own,
        };
        let (first_index, first) = colliders.next()?;
        for (_, other) in colliders.filter(|&(_, other)| material(other) != material(first)) {
            self.library.notes.add(
                Loss::Setting,
                format!("{}.m_Material", other.type_name),
                other.anchor,
            );
        }
        let (place, library) = (first.anchor, &mut self.library);
        let mut component = match material(first) {
            FileReference::Null => return None,
            FileReference::Asset(guid, _) => self.physic_materials.get(guid, place, library)?,
            // It is saved in the scene itself.
            own => {
                let saved = match own {
                    FileReference::Linked(offset) => {
                        graph.items.get(first_index.wrapping_add_signed(offset))
                    }
                    _ => None,
                };
                let component = saved.and_then(|saved| convert(&saved.body, place, library));
                if component.is_none() {
                    library.notes.add(Loss::MissingPhysicMaterial, "one in the scene", place);
                }
                component?
            }
        };
        component.at = first.anchor.position();
        Some(component)
    }
}

fn capsule_collider(item: &GraphItem) -> SourceComponent {
    let direction = match item.body.integer_of("m_Direction") {
        Some(0) => "x",
        Some(2) => "z",
        _ => "y",
    };
    renamed("CapsuleCollider", item, &[RADIUS, HEIGHT, CENTER], &[IS_TRIGGER])
        .with("direction", direction)
}

fn character_controller(item: &GraphItem) -> SourceComponent {
    let numbers: &[Renaming] = &[
        RADIUS,
        HEIGHT,
        CENTER,
        ("step_offset", &["m_StepOffset"]),
        ("slope_limit", &["m_SlopeLimit"]),
        ("skin_width", &["m_SkinWidth"]),
    ];
    renamed("dotwork:CharacterController", item, numbers, &[])
}
