//! `cubes`: authoring components, bakers, a prefab and a parallel job.

use dotwork::authoring::MemoryFiles;
use dotwork::ecs::Error;
use dotwork::game::{Game, Report, Sample};
use dotwork::prelude::*;
use dotwork::transform::batch;

/// Turns its object about the Y axis.
#[derive(Authoring)]
struct RotationSpeed {
    #[field(default = 360.0, range = 0.0..=720.0)]
    degrees_per_second: f32,
}

#[derive(Component, Clone, Copy)]
struct Spin {
    radians_per_second: f32,
}

impl Bake for RotationSpeed {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, Spin { radians_per_second: self.degrees_per_second.to_radians() })
    }
}

/// Scatters copies of a prefab in the first frame.
#[derive(Authoring)]
struct Spawner {
    prefab: PrefabRef,
    #[field(default = 10, range = 0..=20_000_000)]
    count: u32,
    #[field(default = 123)]
    seed: u64,
    /// The side of the box that they land in, which starts at the origin.
    #[field(default = 10.0, range = 0.0..=1e9)]
    extent: f32,
}

#[derive(Component, Clone, Copy)]
struct Scatter {
    prefab: Entity,
    count: u32,
    seed: u64,
    extent: f32,
}

impl Bake for Spawner {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let prefab = baker.prefab(&self.prefab)?;
        if prefab.is_null() {
            return Err(BakeError::new("it has no prefab").with_remedy("set `prefab` to a file"));
        }
        let entity = baker.entity(TransformUsage::RENDERABLE);
        baker.add(
            entity,
            Scatter { prefab, count: self.count, seed: self.seed, extent: self.extent },
        )
    }
}

fn scatter(world: &mut World) -> Result<(), Error> {
    world.set_system_enabled(scatter, false);
    let Scatter { prefab, count, seed, extent } = *world.singleton()?;
    let instances = world.instantiate_batch(prefab, count as usize)?;
    let (mut transforms, mut random) = (world.lookup::<&mut LocalTransform>(), Random::new(seed));
    for instance in instances {
        transforms.get_mut(instance)?.position = random.vec3(Vec3::ZERO, Vec3::splat(extent));
    }
    Ok(())
}

fn spin(time: Time, simd: Simd, cubes: Query<(&mut LocalTransform, &Spin)>) {
    let dt = time.delta();
    // The same as calling `rotate_y` on each, with eight sines and cosines at a time.
    cubes.schedule_parallel_slices(move |(transforms, spins)| {
        batch::rotate_y(simd, transforms, spins, |spin| spin.radians_per_second * dt);
    });
}

fn report(world: &mut World, report: &mut Report) {
    let turning = world.query::<&Spin>().count();
    if turning > 0 {
        report.set_count("turning", turning);
    }
}

fn files(count: Option<usize>) -> MemoryFiles {
    let mut scene = include_str!("../scenes/cubes.scene.toml").to_owned();
    if let Some(count) = count {
        scene = scene.replace("count = 1000", &format!("count = {count}"));
    }
    let prefab = include_str!("../scenes/cube.prefab.toml");
    MemoryFiles::new().with("cubes.scene.toml", scene).with("cube.prefab.toml", prefab)
}

pub(crate) fn add_to(game: Game) -> Game {
    game.with_baker::<RotationSpeed>()
        .with_baker::<Spawner>()
        .with_setup(|world| {
            world.add_system(scatter.in_group(Group::INITIALIZATION).requires::<With<Scatter>>());
            world.add_system(spin);
        })
        .with_report(report)
        .with_sample(Sample::new("cubes", "Copies of a prefab turn in a parallel job", files))
}
