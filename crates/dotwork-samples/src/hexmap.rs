//! `hexmap`: terrain that streams in chunks around a glider. The arrows steer, and Space raises the
//! cell below.

use dotwork::authoring::MemoryFiles;
use dotwork::behaviour::{Input, Key};
use dotwork::game::{Game, Report, Sample};
use dotwork::hex::{HexError, Terrain, TerrainStats};
use dotwork::prelude::*;

/// Flies its object forward, in a circle unless it is steered.
#[derive(Authoring, Component, Clone, Copy)]
struct Glider {
    #[field(default = 12.0, range = 0.0..=200.0)]
    speed: f32,
    /// Degrees to the right in each second.
    #[field(default = 20.0, range = -180.0..=180.0)]
    turn: f32,
}

impl Bake for Glider {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, *self)
    }
}

fn glide(time: Time, input: Res<Input>, gliders: Query<(&mut LocalTransform, &Glider)>) {
    let (steering, throttle) = (input.axis("Horizontal"), input.axis("Vertical"));
    for (transform, glider) in gliders {
        let turn = if input.any_key() { steering * 90.0 } else { glider.turn };
        transform.rotate_y(turn.to_radians() * time.delta());
        transform.translate(transform.forward() * glider.speed * (1.0 + throttle) * time.delta());
    }
}

fn raise_cell(
    input: Res<Input>,
    gliders: Query<&LocalToWorld, With<Glider>>,
    terrains: Query<(&mut Terrain, &LocalToWorld)>,
) -> Result<(), HexError> {
    if !input.key_down(Key::Space) {
        return Ok(());
    }
    for (terrain, pose) in terrains {
        for glider in &gliders {
            let Some(point) = pose.inverse_transform_point(glider.position()) else { continue };
            let place = terrain.grid.cell_at(point);
            if let Some(cell) = terrain.cell(place) {
                terrain.set_height(place, cell.height.saturating_add(1))?;
            }
        }
    }
    Ok(())
}

fn report(world: &mut World, report: &mut Report) {
    if !world.query::<&Terrain>().is_empty() {
        let stats = TerrainStats::of(world);
        report.set_count("triangles", stats.triangles);
        report.set_count("meshes", stats.meshes);
        report.set_count("naive_triangles", stats.naive_triangles);
    }
}

/// `count` is the number of cells along each side.
fn files(count: Option<usize>) -> MemoryFiles {
    let side = count.unwrap_or(96);
    let scene = include_str!("../scenes/hexmap.scene.toml");
    let scene = scene.replace("size = [96, 96]", &format!("size = [{side}, {side}]"));
    MemoryFiles::new().with("hexmap.scene.toml", scene)
}

pub(crate) fn add_to(game: Game) -> Game {
    game.with_baker::<Glider>()
        .with_setup(|world| {
            world.add_system(glide.requires::<With<Glider>>());
            world.add_system(raise_cell.requires::<With<Glider>>());
        })
        .with_report(report)
        .with_sample(Sample::new("hexmap", "Hex terrain streams in around a glider", files))
}
