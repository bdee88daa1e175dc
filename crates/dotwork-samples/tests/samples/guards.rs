use dotwork::prelude::*;

use crate::support::*;

fn yard(guard: &str, rest: &str) -> World {
    from_text(&format!(
        "[[object]]\nname = 'Guard'\n[object.Guard]\nwaypoints = ['East', 'West']\n{guard}\n\
         [[object]]\nname = 'East'\nposition = [6, 0, 0]\n\
         [[object]]\nname = 'West'\nposition = [-6, 0, 0]\n{rest}"
    ))
    .unwrap()
}

#[track_caller]
fn assert_at(world: &mut World, x: f32, state: &str) {
    assert_near(place(world, "Guard").position(), Vec3::X * x);
    assert_eq!(figure(world, state), Some(1.0), "it is not {state}");
}

#[test]
fn a_guard_walks_waits_and_turns_back() {
    let mut world = yard("", "");
    run(&mut world, 60);
    assert_at(&mut world, 3.0, "walking");
    assert_near(place(&mut world, "Guard").forward(), Vec3::X);
    // At 0.05 a frame, 5.4 is the first place within √0.4 of the waypoint.
    run(&mut world, 48);
    assert_at(&mut world, 5.4, "idle");
    run(&mut world, 60);
    assert_at(&mut world, 5.4, "idle");
    run(&mut world, 20);
    assert_at(&mut world, 4.4, "walking");
    assert_near(place(&mut world, "Guard").forward(), Vec3::NEG_X);
}

#[test]
fn a_fast_guard_never_overshoots_and_goes_round() {
    let mut world = yard("speed = 1000\nwait = 0", "");
    for x in [6.0, -6.0, 6.0] {
        run(&mut world, 1);
        assert_at(&mut world, x, "idle");
    }
}

#[test]
fn a_guard_on_a_slope_stays_upright() {
    let mut world = from_text(
        "[[object]]\nname = 'Guard'\n[object.Guard]\nspeed = 5\nwaypoints = ['Top']\n\
         [[object]]\nname = 'Top'\nposition = [-8, 6, 0]",
    )
    .unwrap();
    run(&mut world, 60);
    assert_near(place(&mut world, "Guard").position(), Vec3::new(-4.0, 3.0, 0.0));
    assert_near(place(&mut world, "Guard").forward(), Vec3::NEG_X);
}

#[test]
fn a_guard_chases_a_player_in_its_cone_and_resumes_when_it_loses_them() {
    let mut world = yard("", "[[object]]\nname = 'Player'\nposition = [0, 0, 4]\n[object.Player]");
    run(&mut world, 20);
    assert_near(place(&mut world, "Guard").position(), Vec3::Z);
    assert_eq!(figure(&mut world, "chasing"), Some(1.0));

    let player = named(&mut world, "Player");
    world.get_mut::<LocalTransform>(player).unwrap().position.z = 40.0;
    run(&mut world, 2);
    assert_eq!(figure(&mut world, "walking"), Some(1.0));
    assert!(place(&mut world, "Guard").forward().x > 0.9);
}

#[test]
fn a_player_behind_or_too_far_is_not_seen() {
    for position in ["[-2, 0, -2]", "[0, 0, 5.1]"] {
        let mut world = yard("", &format!("[[object]]\nposition = {position}\n[object.Player]"));
        run(&mut world, 60);
        assert_at(&mut world, 3.0, "walking");
    }
}

#[test]
fn a_guard_without_waypoints_does_not_bake() {
    let error = from_text("[[object]]\nname = 'Ann'\n[object.Guard]").unwrap_err().to_string();
    assert!(error.starts_with("scene.toml:3:") && error.contains("no waypoints"), "{error}");
}
