//! The scene's own lights, and the shadows and bumps that they bring out.

use dotwork::prelude::*;

use crate::shot::{Shot, object, png};

const WALL: &str = "mesh = 'quad', color = 'white', smoothness = 0";

fn light(position: [f32; 3], rotation: [f32; 3], fields: &str) -> String {
    format!(
        "[[object]]\nposition = {position:?}\nrotation = {rotation:?}\nLight = {{ {fields} }}\n"
    )
}

#[test]
fn point_and_spot_lights_reach_as_far_as_their_ranges_and_cones() {
    let scene = [
        object([0.0; 3], "scale = 7", WALL),
        light([-2.0, 2.0, -1.0], [0.0; 3], "color = '#f00', range = 2"),
        light([2.0, 2.0, -2.0], [0.0; 3], "kind = 'spot', color = '#0f0', intensity = 4"),
        // These two are switched off and turned away.
        light([-2.0, -2.0, -1.0], [0.0; 3], "color = '#f00'")
            .replace("Light", "active = false\nLight"),
        light([2.0, -2.0, -2.0], [0.0, 180.0, 0.0], "kind = 'spot', intensity = 4"),
    ];
    let shot = Shot::of(&Game::new("test"), &scene.concat());
    // With lights of its own the scene has no sun, so the rest of the wall is dim.
    let dim = shot.at(0.0, -2.0);
    assert!(dim[0] < 150, "{dim:?}");
    let gain =
        |x: f32, y: f32| [0, 1, 2].map(|it| i32::from(shot.at(x, y)[it]) - i32::from(dim[it]));

    assert!(matches!(gain(-2.0, 2.0), [90..=255, -3..=3, -3..=3]), "{:?}", gain(-2.0, 2.0));
    assert!(matches!(gain(-1.0, 2.0), [15..=70, -3..=3, -3..=3]), "{:?}", gain(-1.0, 2.0));
    assert!(matches!(gain(2.0, 2.0), [-3..=3, 90..=255, -3..=3]), "{:?}", gain(2.0, 2.0));
    for (x, y) in [(-2.0, 0.2), (2.7, 2.0), (-2.0, -2.0), (2.0, -2.0)] {
        assert!(gain(x, y).iter().all(|gain| gain.abs() <= 3), "{x}, {y}: {:?}", gain(x, y));
    }
}

#[test]
fn a_directional_light_casts_shadows_with_holes_in_them_if_it_is_asked_to() {
    let red_on = |shadows: bool| {
        let fields = format!("kind = 'directional', color = '#f00', shadows = {shadows}");
        let stencil = "mesh = 'quad', texture = 'a.png', filter = 'nearest', alpha_mode = 'cutout'";
        let scene = [
            object([0.0; 3], "scale = 7", WALL),
            // It is out of the camera's sight, and its shadow falls at the origin.
            object([0.0, 6.0, -6.0], "scale = 2", stencil),
            light([0.0; 3], [45.0, 0.0, 0.0], &fields),
        ];
        let half = png(2, &[[255; 4], [0; 4]]);
        let shot = Shot::with_files(&Game::new("test"), &scene.concat(), &[("a.png", &half)]);
        [-0.5, 0.5].map(|x| shot.at(x, 0.0)[0] > 200)
    };
    assert_eq!([red_on(true), red_on(false)], [[false, true], [true, true]]);
}

#[test]
fn a_normal_texture_leans_along_u_and_v() {
    let bumpy = format!("{WALL}, normal_texture = 'a.png', filter = 'nearest'");
    let scene = [
        object([-2.0, 0.0, 0.0], "scale = 2", &bumpy),
        object([2.0, 0.0, 0.0], "scale = [-2, 2, 2]", &bumpy),
        // Red comes from the right and green from above, both skimming the surface.
        light([0.0; 3], [0.0, -90.0, 0.0], "kind = 'directional', color = '#f00'"),
        light([0.0; 3], [90.0, 0.0, 0.0], "kind = 'directional', color = '#0f0'"),
    ];
    // The top row leans to +U and -U, and the bottom row to +V and -V.
    let leans =
        [[218, 128, 218, 255], [37, 128, 218, 255], [128, 218, 218, 255], [128, 37, 218, 255]];
    let shot = Shot::with_files(&Game::new("test"), &scene.concat(), &[("a.png", &png(2, &leans))]);
    let lit = |x: f32, y: f32| [0, 1].map(|channel| shot.at(x, y)[channel] > 200);
    assert_eq!([lit(-2.5, 0.5), lit(-1.5, 0.5)], [[true, false], [false, false]]);
    assert_eq!([lit(-2.5, -0.5), lit(-1.5, -0.5)], [[false, true], [false, false]]);
    // In the mirror, U runs to the left.
    assert_eq!(
        [lit(1.5, 0.5), lit(2.5, 0.5), lit(2.5, -0.5)],
        [[true, false], [false; 2], [false, true]]
    );
}
