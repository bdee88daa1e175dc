//! Cameras, bounds and colours.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, SQRT_2};

use dotwork_graphics::{Bounds, Camera, Ray, linear_to_srgb, srgb_to_linear};
use dotwork_transform::{LocalToWorld, LocalTransform};
use glam::{Vec2, Vec3, Vec4};

/// At (1, 2, 3), facing +X, with a scale that must not matter.
fn pose() -> LocalToWorld {
    let place = LocalTransform::from_xyz(1.0, 2.0, 3.0).with_scale(7.0);
    place.looking_at(Vec3::new(9.0, 2.0, 3.0), Vec3::Y).into()
}

fn cameras() -> [Camera; 2] {
    [Camera::perspective(FRAC_PI_2, 1.0, 10.0), Camera::orthographic(4.0, 1.0, 10.0)]
}

#[test]
fn the_corners_of_the_view_reach_the_corners_of_clip_space() {
    for (camera, (near, far)) in cameras().into_iter().zip([(1.0, 10.0), (4.0, 4.0)]) {
        let clip = |point: Vec3| camera.view_projection(&pose(), 2.0).project_point3(point);
        let top_right = clip(Vec3::new(2.0, 2.0 + near, 3.0 - 2.0 * near));
        let bottom_left = clip(Vec3::new(11.0, 2.0 - far, 3.0 + 2.0 * far));
        assert!(top_right.abs_diff_eq(Vec3::new(1.0, 1.0, 0.0), 1e-5), "{top_right}");
        assert!(bottom_left.abs_diff_eq(Vec3::new(-1.0, -1.0, 1.0), 1e-5), "{bottom_left}");
    }
}

#[test]
fn a_viewport_ray_stays_on_its_point_of_the_picture() {
    for camera in cameras() {
        let ray = camera.viewport_ray(&pose(), 2.0, Vec2::new(0.75, 0.1));
        let clip = |point: Vec3| camera.view_projection(&pose(), 2.0).project_point3(point);
        assert!(clip(ray.origin).abs_diff_eq(Vec3::new(0.5, -0.8, 0.0), 1e-5));
        assert!(clip(ray.at(5.0)).truncate().abs_diff_eq(Vec2::new(0.5, -0.8), 1e-5));
    }
}

#[test]
fn the_frustum_holds_what_projects_into_clip_space() {
    for camera in cameras() {
        let (frustum, matrix) =
            (camera.frustum(&pose(), 2.0), camera.view_projection(&pose(), 2.0));
        let mut seen = 0;
        for cell in 0..8000 {
            let point = Vec3::from([cell % 20, cell / 20 % 20, cell / 400].map(|n| n as f32));
            let point = point * Vec3::new(0.91, 1.37, 2.53) - Vec3::new(3.1, 11.3, 21.7);
            let clip = matrix * point.extend(1.0);
            let inside =
                clip.x.abs().max(clip.y.abs()) <= clip.w && (0.0..=clip.w).contains(&clip.z);
            assert_eq!(frustum.contains(point), inside, "{point}");
            seen += usize::from(inside);
        }
        assert!(seen > 100);
        let behind =
            |extent| Bounds { center: Vec3::new(-2.0, 2.0, 3.0), extents: Vec3::splat(extent) };
        assert!(frustum.intersects(&behind(4.1)) && !frustum.intersects(&behind(3.9)));
    }
}

#[test]
fn a_turned_box_gets_wider_bounds() {
    let mut transform = LocalTransform::from_xyz(5.0, 0.0, 0.0).with_scale(-2.0);
    transform.rotate_y(FRAC_PI_4);
    let bounds =
        Bounds { center: Vec3::Y, extents: Vec3::splat(0.5) }.transformed(&transform.into());
    assert!(bounds.center.abs_diff_eq(Vec3::new(5.0, -2.0, 0.0), 1e-6));
    assert!(bounds.extents.abs_diff_eq(Vec3::new(SQRT_2, 1.0, SQRT_2), 1e-6));
}

#[test]
fn boxes_meet_points_boxes_and_rays() {
    let unit = Bounds::from_corners(Vec3::ONE, Vec3::ZERO);
    let apart = Bounds::from_corners(Vec3::splat(2.0), Vec3::splat(3.0));
    assert!(unit.contains(Vec3::ONE) && !unit.contains(Vec3::splat(1.1)));
    assert!(!unit.intersects(&apart) && unit.union(&apart).intersects(&apart));
    assert_eq!(unit.union(&apart), Bounds::from_corners(Vec3::ZERO, Vec3::splat(3.0)));
    let hit = |x, y| unit.hit_distance(&Ray { origin: Vec3::new(x, y, 0.0), direction: Vec3::X });
    assert_eq!([hit(-2.0, 0.5), hit(0.5, 0.5)], [Some(2.0), Some(0.0)]);
    assert_eq!([hit(2.0, 0.5), hit(-2.0, 1.5)], [None, None]);
}

#[test]
fn colours_convert_both_ways() {
    for step in 0..=300 {
        let value = step as f32 / 255.0;
        let exact =
            if value < 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
        let linear = srgb_to_linear(Vec4::splat(value));
        assert!(linear.abs_diff_eq(Vec3::splat(exact).extend(value), 1e-6), "{value}");
        assert!(linear_to_srgb(linear).abs_diff_eq(Vec4::splat(value), 1e-6), "{value}");
    }
    assert!(srgb_to_linear(Vec4::NAN).is_nan() && !linear_to_srgb(Vec4::INFINITY).is_finite());
}
