use dotwork_authoring::*;
use glam::{Quat, Vec3};

#[derive(Authoring, Debug, PartialEq)]
pub struct Guard {
    #[field(default = 3, range = 0..=10, former_name = "pace")]
    pub speed: f32,
    pub waypoints: Vec<ObjectRef>,
    pub lamp: ComponentRef<Lamp>,
}

#[derive(Authoring, Debug, PartialEq)]
#[fields(former_name = "Torch")]
pub struct Lamp {
    #[field(default = 1)]
    pub power: i32,
    pub color: Color,
}

#[derive(Fields, Debug, PartialEq)]
pub enum Shape {
    Point,
    Ball(f32),
    Box { size: Vec3, hollow: bool },
}

#[derive(Fields, Debug, PartialEq)]
pub struct Stats {
    #[field(default = 100)]
    pub health: u32,
    pub none: bool,
}

#[derive(Authoring, Debug, PartialEq)]
pub struct Everything {
    /// What it says.
    #[field(header = "Words", text_area, default = "hello")]
    pub text: String,
    #[field(hidden, tooltip = "Large")]
    pub large: u64,
    pub exact: f64,
    pub turn: Quat,
    pub shapes: Vec<Shape>,
    pub stats: Stats,
    #[field(default = Some(1.0))]
    pub maybe: Option<f32>,
    pub curve: Curve,
    pub gradient: Gradient,
    pub prefab: PrefabRef,
    pub asset: AssetRef,
    #[field(skip)]
    pub scratch: std::time::Duration,
}

pub const FILE: &str = "levels/scene.toml";

pub fn loader(files: &MemoryFiles) -> Loader {
    let mut types = TypeRegistry::new();
    types.add(AuthoringType::authoring::<Guard>()).unwrap();
    types.add(AuthoringType::authoring::<Lamp>()).unwrap();
    types.add(AuthoringType::authoring::<Everything>()).unwrap();
    types.ignore("BoxCollider");
    Loader::new(files.clone()).with_types(types)
}

pub const TOWER: &str = r#"
[[object]]
name = "Tower"
scale = 2
[object.Guard]
waypoints = ["Door", "Bell"]
lamp = { object = "Door", index = 1 }

[[object]]
name = "Door"
parent = "Tower"
position = [1, 0, 0]
[[object.Lamp]]
power = 10
[[object.Lamp]]
power = 20
color = "red"

[[object]]
name = "Bell"
parent = "Door"
"#;

pub const VARIANT: &str = r#"
[[object]]
name = "Keep"
prefab = "tower.toml"
[object.Guard]
speed = 7

[[object]]
name = "Flag"
parent = "Bell"
"#;

pub fn files(scene: &str) -> MemoryFiles {
    MemoryFiles::new()
        .with(FILE, scene)
        .with("parts/tower.toml", TOWER)
        .with("parts/keep.toml", VARIANT)
}

pub fn load(scene: &str) -> Result<Scene, SourceError> {
    loader(&files(scene)).load(FILE)
}

pub fn keys(scene: &Scene) -> Vec<&str> {
    scene.objects().iter().map(Object::key).collect()
}

pub fn get<'a, T: Authoring>(scene: &'a Scene, key: &str) -> &'a T {
    scene.find(key).unwrap().get().unwrap()
}

pub fn id(key: &str) -> ObjectId {
    ObjectId::from_key(key)
}

pub fn component<T: Authoring>(key: &str, index: u32) -> SceneComponentId {
    SceneComponentId { object: id(key), type_name: T::NAME, index }
}

/// All that a scene says, with places in the list standing for identities.
pub fn outline(scene: &Scene) -> Vec<String> {
    let describe = |object: &Object| {
        let mut line = format!(
            "{:?} in {:?} {:?} {} {}",
            object.name(),
            object.parent_index(),
            object.world_matrix(),
            object.is_active(),
            object.section()
        );
        for component in object.components() {
            let mut values = component.values().clone();
            values.map_references(|it| {
                ObjectRef::Live(scene.index_of(it.id().unwrap()).unwrap() as u64)
            });
            line += &format!(" {} {} {values:?}", component.id().type_name, component.is_enabled());
        }
        line
    };
    scene.objects().iter().map(describe).collect()
}
