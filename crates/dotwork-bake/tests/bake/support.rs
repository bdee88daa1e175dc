use dotwork_authoring::*;
use dotwork_bake::*;
use dotwork_ecs::{Blob, BufferElement, Component, Entity, World};
use dotwork_scene::{Name, Scenes};
use glam::Vec3;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Spin {
    pub speed: f32,
    pub angle: f32,
    pub target: Entity,
}

#[derive(Authoring)]
pub struct Spinner {
    pub speed: f32,
    pub target: ObjectRef,
    pub paused: bool,
}

impl Bake for Spinner {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        if self.speed < 0.0 {
            return Err(BakeError::new("it turns backwards").with_remedy("raise `speed`"));
        }
        let entity = baker.entity(TransformUsage::DYNAMIC);
        let target = baker.entity_of(self.target, TransformUsage::NONE);
        let spin = Spin { speed: self.speed, angle: 0.0, target };
        if self.paused { baker.add_disabled(entity, spin) } else { baker.add(entity, spin) }
    }
}

/// Asks for the usage flags whose initials it lists; `b` makes it baking-only.
#[derive(Authoring)]
pub struct Uses {
    pub flags: String,
}

pub fn usage(flags: &str) -> TransformUsage {
    flags.chars().fold(TransformUsage::NONE, |usage, flag| {
        usage
            | match flag {
                'r' => TransformUsage::RENDERABLE,
                'd' => TransformUsage::DYNAMIC,
                'w' => TransformUsage::WORLD_SPACE,
                'n' => TransformUsage::NON_UNIFORM_SCALE,
                'm' => TransformUsage::MANUAL_OVERRIDE,
                _ => TransformUsage::NONE,
            }
    })
}

impl Bake for Uses {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(usage(&self.flags));
        if self.flags.contains('b') { baker.add(entity, BakingOnly) } else { Ok(()) }
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Spawns(pub Entity);

#[derive(Authoring)]
pub struct Spawner {
    pub prefab: PrefabRef,
}

impl Bake for Spawner {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (entity, prefab) = (baker.entity(TransformUsage::NONE), baker.prefab(&self.prefab)?);
        baker.add(entity, Spawns(prefab))
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Survey {
    pub position: Vec3,
    pub speed_above: Option<f32>,
    pub speed_below: f32,
}

/// Reads its own place, and the spinners above and below it.
#[derive(Authoring)]
pub struct Surveyor {}

impl Bake for Surveyor {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let object = baker.object();
        let survey = Survey {
            position: object.world_matrix().w_axis.truncate(),
            speed_above: object.component_in_parents::<Spinner>().map(|(_, it)| it.speed),
            speed_below: object.components_in_children::<Spinner>().map(|(_, it)| it.speed).sum(),
        };
        let entity = baker.entity(TransformUsage::NONE);
        baker.add(entity, survey)
    }
}

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
pub struct Moon(pub Entity);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(shared)]
pub struct Orbit(pub u32);

#[derive(Authoring)]
pub struct Planet {
    pub moons: u32,
    pub flags: String,
}

impl Bake for Planet {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let mut moons = Vec::new();
        for orbit in 0..self.moons {
            let moon = baker.additional_entity(usage(&self.flags));
            baker.add_shared(moon, Orbit(orbit + self.moons))?;
            moons.push(Moon(moon));
        }
        let entity = baker.entity(TransformUsage::NONE);
        baker.add_buffer(entity, moons)
    }
}

#[derive(Component, Clone, Debug, PartialEq)]
pub struct Words(pub Blob<String>);

#[derive(Authoring)]
pub struct Sign {
    pub text: AssetRef,
}

impl Bake for Sign {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (entity, words) = (baker.entity(TransformUsage::NONE), baker.asset_blob(&self.text)?);
        baker.add(entity, Words(words))
    }
}

/// Has no baker.
#[derive(Authoring)]
pub struct Note {
    pub text: String,
}

pub const FILE: &str = "scene.toml";

pub const TOP: &str = r#"object = [
    { name = "Top", Spinner = { speed = 5, target = "Tip" } },
    { name = "Tip", parent = "Top", position = [0, 1, 0], Uses.flags = "r" },
]"#;

/// Scene text with one inline table for each of `objects`.
pub fn scene(objects: &[&str]) -> String {
    let lines: String = objects.iter().map(|object| format!("{{ {object} }},\n")).collect();
    format!("object = [\n{lines}]\n")
}

pub fn files(objects: &[&str]) -> MemoryFiles {
    MemoryFiles::new()
        .with(FILE, scene(objects))
        .with("top.toml", TOP)
        .with("words.txt", "one\ntwo")
}

pub fn loader(files: impl Files) -> Loader {
    Loader::new(files).with_asset_format(&["txt"], |asset, context| {
        let text = context.read_text(asset.file().unwrap())?;
        let line = asset.part().and_then(|part| text.lines().nth(part.parse().ok()?));
        Ok(line.unwrap_or(&text).to_owned())
    })
}

pub fn bakery(files: &(impl Files + Clone)) -> Bakery {
    let mut bakery = Bakery::new(loader(files.clone()));
    bakery.add::<Spinner>().unwrap().add::<Uses>().unwrap().add::<Spawner>().unwrap();
    bakery.add::<Surveyor>().unwrap().add::<Planet>().unwrap().add::<Sign>().unwrap();
    bakery.loader_mut().types_mut().add(AuthoringType::authoring::<Note>()).unwrap();
    bakery
}

pub fn bake(objects: &[&str]) -> Result<Baked, BakeError> {
    bakery(&files(objects)).bake(FILE)
}

pub fn loaded(baked: &Baked) -> World {
    let mut world = World::new();
    dotwork_transform::install(&mut world);
    world.provide_scene("baked", baked.bytes());
    world.load_scene_now("baked").unwrap();
    world
}

/// A live scene and the world that it is loaded into.
pub fn running(bakery: &Bakery) -> (LiveScene, World) {
    let (mut live, mut world) = (LiveScene::open(bakery, FILE).unwrap(), World::new());
    dotwork_transform::install(&mut world);
    live.load(&mut world).unwrap();
    (live, world)
}

pub fn all_with<T: dotwork_ecs::ComponentType>(world: &World) -> Vec<Entity> {
    world.store().entities().filter(|&entity| world.get::<T>(entity).is_ok()).collect()
}

pub fn named(world: &World, name: &str) -> Entity {
    let mut entities = all_with::<Name>(world).into_iter();
    entities.find(|&it| world.get::<Name>(it).unwrap().0 == name).unwrap_or(Entity::NULL)
}

pub fn get<T: dotwork_ecs::ComponentType + Clone>(world: &World, name: &str) -> T {
    world.get::<T>(named(world, name)).unwrap().clone()
}

pub fn id(key: &str) -> ObjectId {
    ObjectId::from_key(key)
}

pub fn set<T: Authoring>(key: &str, field: &str, value: impl Into<SourceValue>) -> Edit {
    Edit::set_field(
        SceneComponentId { object: id(key), type_name: T::NAME, index: 0 },
        field,
        value,
    )
}

/// The names of the components that an object's entity gets.
pub fn types(baked: &Baked, key: &str) -> Option<Vec<String>> {
    Some(baked.preview(id(key)).components?.iter().map(|(name, _)| name.to_string()).collect())
}
