//! What is uploaded, culled, freed and left out. The pixels are checked in `tests/viewer`.

use dotwork::animation::SkinMatrix;
use dotwork::graphics::{Camera, Material, Mesh, RenderMesh, Surface, Surfaces, Texture};
use dotwork::prelude::*;

use super::{DrawOptions, DrawStats, Gpu, Renderer};
use crate::camera::View;
use crate::mirror::{DrawMirror, FeedFollower};
use crate::offscreen::Offscreen;

struct Stage {
    world: World,
    follower: FeedFollower,
    mirror: DrawMirror,
    renderer: Renderer,
}

impl Stage {
    fn new(lower_limits: impl FnOnce(&mut wgpu::Limits)) -> Self {
        let screen = Offscreen::new([1, 1]).unwrap();
        let mut gpu = Gpu::new(&screen.state.device, &screen.state.queue);
        lower_limits(&mut gpu.limits);
        let (follower, mirror) = Default::default();
        Self { world: World::new(), follower, mirror, renderer: Renderer::new(gpu) }
    }

    fn spawn(&mut self, mesh: &RenderMesh) -> Entity {
        let entity = self.world.spawn((LocalToWorld::IDENTITY, Material::default()));
        self.world.set_shared(entity, mesh.clone()).unwrap();
        entity
    }

    /// Draws the 20 metres around `x`.
    fn draw(&mut self, x: f32) -> DrawStats {
        let pose = LocalTransform::from_xyz(x, 0.0, -5.0).into();
        let view = View::of_game(Camera::orthographic(10.0, 0.0, 10.0), pose, 1.0);
        let options = DrawOptions { has_shadows: false, ..DrawOptions::default() };
        self.follower.update(&mut self.mirror, &self.world, None);
        self.renderer.draw(&mut self.mirror, &view, [8, 8], options)
    }
}

fn triangles(count: usize) -> RenderMesh {
    let corners = [Vec3::ZERO, Vec3::Y, Vec3::X].repeat(count);
    let mesh = Mesh::builder(corners, (0..3 * count as u32).collect());
    let mesh = mesh.skin(vec![[0; 4]; 3 * count], vec![Vec4::X; 3 * count]);
    RenderMesh(Blob::new(mesh.build().unwrap()))
}

fn textured(width: u32) -> Surfaces {
    let texture = Texture::from_pixels("strip", width, 1, vec![255; 4 * width as usize]).unwrap();
    let mut surface = Surface::default();
    surface.texture = Some(Blob::new(texture));
    Surfaces::new([surface])
}

#[test]
fn only_spans_that_are_in_sight_are_drawn_and_only_those_that_changed_are_uploaded() {
    const POSE_BYTES: usize = 64;
    const ROW_BYTES: usize = POSE_BYTES + 16;
    let mut stage = Stage::new(|_| {});
    let at = |x: f32| LocalToWorld(Mat4::from_translation(Vec3::X * x));
    stage.world.spawn_batch((0..20_000).map(|index| (at(index as f32), Material::default())));
    stage.world.set_shared_all(matching::<With<Material>>(), triangles(1));
    let row: Vec<Entity> = stage.world.query::<Entity>().iter().collect();

    let first = stage.draw(64.0);
    assert_eq!((first.instances, first.culled, first.calls), (128, 19_872, 1));
    assert_eq!(first.uploaded_bytes, 128 * ROW_BYTES);
    assert_eq!(stage.draw(64.0).uploaded_bytes, 0);

    *stage.world.get_mut(row[5]).unwrap() = at(6.5);
    *stage.world.get_mut(row[5000]).unwrap() = at(5000.5);
    assert_eq!(stage.draw(64.0).uploaded_bytes, 128 * POSE_BYTES);

    // Neighbouring spans are one call, unless they are in different chunks.
    let [joined, split] = [1280.0, 16_384.0].map(|x| stage.draw(x));
    assert_eq!([joined.instances, joined.calls, split.instances, split.calls], [256, 1, 256, 2]);

    // An entity that comes into sight from far away brings its span along.
    *stage.world.get_mut(row[19_000]).unwrap() = at(64.0);
    assert_eq!(stage.draw(64.0).instances, 256);
}

#[test]
fn meshes_and_textures_are_shared_and_go_with_their_last_user() {
    let mut stage = Stage::new(|_| {});
    let [first, second] = [1, 2].map(|count| stage.spawn(&triangles(count)));
    [first, second].into_iter().for_each(|it| stage.world.set_shared(it, textured(4)).unwrap());
    let counts = |stage: &mut Stage| {
        stage.draw(0.0);
        let batches = &stage.renderer.batches;
        (batches.meshes.len(), batches.surfaces.colors.cache.len())
    };
    assert_eq!(counts(&mut stage), (2, 1));
    stage.world.destroy(first);
    assert_eq!(counts(&mut stage), (1, 1));
    stage.world.destroy(second);
    assert_eq!(counts(&mut stage), (0, 0));
}

#[test]
fn what_cannot_be_drawn_is_counted_and_reported_once() {
    let mut stage = Stage::new(|limits| {
        (limits.max_buffer_size, limits.max_texture_dimension_2d) = (100_000, 8);
    });
    let large = stage.spawn(&triangles(1000));
    let [lost, bare, bony, wide] = [(); 4].map(|()| stage.spawn(&triangles(1)));
    stage.world.get_mut::<LocalToWorld>(lost).unwrap().0.w_axis.x = f32::NAN;
    stage.world.remove::<Material>(bare);
    stage.world.add(bony, Buffer::from([SkinMatrix(Mat4::IDENTITY); 9])).unwrap();
    stage.world.set_shared(wide, textured(9)).unwrap();

    let stats = stage.draw(0.0);
    assert_eq!((stats.instances, stats.skipped), (1, 4));
    let omissions = stage.renderer.take_omissions();
    let expected = [
        (large, "this GPU allows 100000"),
        (lost, "infinite or NaN"),
        (bare, "no `Material`"),
        (bony, "9 joints"),
        (wide, "texture `strip` is left out: it is 9 by 1"),
    ];
    assert_eq!(omissions.len(), expected.len());
    for (entity, part) in expected {
        let is_told = omissions.iter().any(|it| it.entity == entity && it.reason.contains(part));
        assert!(is_told, "no `{part}` in {omissions:?}");
    }

    *stage.world.get_mut(lost).unwrap() = LocalToWorld::IDENTITY;
    let stats = stage.draw(0.0);
    assert_eq!((stats.instances, stats.skipped), (2, 3));
    assert_eq!(stage.renderer.take_omissions(), []);
}
