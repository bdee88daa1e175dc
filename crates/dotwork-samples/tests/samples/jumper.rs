use dotwork::physics::Rigidbody;
use dotwork::prelude::*;

use crate::support::*;

#[test]
fn one_press_lifts_the_box_alike_at_any_frame_rate_and_it_comes_to_rest() {
    let lifts = [30, 60, 144].map(|rate| {
        let mut world = sample("jumper", None, 0);
        let mut heights = Vec::new();
        for frame in 0..rate * 4 {
            // The key is held for half a second, which is still one press.
            match world.resource_mut::<Input>() {
                input if frame == rate / 2 => input.press(Key::Space),
                input if frame == rate => input.release(Key::Space),
                _ => {}
            }
            world.update(1.0 / rate as f32).unwrap();
            heights.push(place(&mut world, "Box").position().y);
        }
        // The solver takes the corners in turn, so a landing slips by a few millimetres.
        let rest = place(&mut world, "Box").position();
        assert!(rest.distance(Vec3::Y * 0.5) < 0.01, "{rest}");
        assert_eq!(world.singleton::<Rigidbody>().unwrap().linear_velocity, Vec3::ZERO);
        heights.into_iter().fold(0.0, f32::max) - 0.5
    });
    let ideal = 5.0 * 5.0 / (2.0 * 9.81);
    assert!(lifts.iter().all(|lift| (lift - ideal).abs() < 0.02), "{lifts:?}");
    assert!(lifts.iter().all(|lift| (lift - lifts[0]).abs() < 0.005), "{lifts:?}");
}

#[test]
fn a_jumper_without_a_body_is_a_bake_error() {
    let error = from_text("[[object]]\nname = \"Box\"\n[object.Jumper]").unwrap_err().to_string();
    assert!(error.contains("add a `Rigidbody`"), "{error}");
}
