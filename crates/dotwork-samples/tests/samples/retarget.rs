use dotwork::animation::{AnimationPlayer, JointMatrix};
use dotwork::prelude::*;

use crate::support::*;

/// The direction from one joint of a body to another, in the body's own space.
fn bone(world: &mut World, body: &str, joints: [&str; 2]) -> Vec3 {
    let body = named(world, body);
    let skeleton = world.get::<AnimationPlayer>(body).unwrap().controller().skeleton();
    let matrices = world.get::<Buffer<JointMatrix>>(body).unwrap();
    let [from, to] = joints.map(|name| matrices[skeleton.find(name).unwrap()].position());
    (to - from).normalize()
}

#[test]
fn both_bodies_walk_a_circle_and_then_wave_with_their_limbs_in_step() {
    let mut world = sample("retarget", None, 0);
    let start = place(&mut world, "Stout").position();
    run(&mut world, 50);
    assert_eq!(figure(&mut world, "walking"), Some(2.0));
    let shin = bone(&mut world, "Tall", ["LeftLeg", "LeftFoot"]);
    assert_near(bone(&mut world, "Stout", ["shin.L", "foot.L"]), shin);
    let lowered = place(&mut world, "Lantern").position().y;

    run(&mut world, 310);
    assert_eq!(figure(&mut world, "waving"), Some(2.0));
    assert!(place(&mut world, "Stout").position().distance(start) < 0.05);
    let forearm = bone(&mut world, "Tall", ["RightForeArm", "RightHand"]);
    assert_near(bone(&mut world, "Stout", ["forearm.R", "hand.R"]), forearm);
    assert!(forearm.y > 0.8 && place(&mut world, "Lantern").position().y > lowered + 0.5);
}
