//! Seeded mutations of a controller, an override controller and a clip.

use rand_core::Rng;
use rand_pcg::Pcg32;

use super::controllers::{nested_machines, overriding, with_controller};
use super::support::*;
use crate::unity::fuzz::mutate;

fn varied_clip() -> String {
    let weighted =
        "weightedMode: 3, inWeight: {x: 0.9, y: 1, z: 0}, outSlope: {x: Infinity, y: 2, z: 1e30}";
    let keys = [key(0.0, [0.0; 3], weighted), key(0.5, [1.0, 400.0, 3.0], weighted)];
    let [own, inner] = ["", "Arm/Hand"].map(|path| curve(path, &keys));
    let events = "m_Events:\n- {time: 1, functionName: A, intParameter: 3}\nm_FloatCurves:\n- {attribute: a b, classID: 95}";
    let turning = line("", [0.0; 3], [0.0, 90.0, 0.0]);
    clip(&format!(
        "m_PositionCurves:\n{own}m_EulerCurves:\n{inner}{turning}m_RotationCurves:\n{}{events}",
        line("Arm", [0.0; 3], [1.0; 3])
    ))
}

#[test]
fn mutated_files_play_or_are_counted_as_lost_and_never_stop_a_bake() {
    let originals = [
        (6, "A.controller", controller(&nested_machines(), "")),
        (CONTROLLER, "B.overrideController", overriding(6)),
        (4, "4.anim", varied_clip()),
    ];
    let (cases, mut played) = (crate::support::fuzz_cases() / 4, 0);
    for case in 0..cases {
        let mut random = Pcg32::new(case, 11);
        let victim = [0, 0, 0, 1, 2, 2][random.next_u32() as usize % 6];
        let mut project = with_controller(String::new());
        for (index, (asset, path, text)) in originals.iter().enumerate() {
            project = project.with(
                *asset,
                path,
                if index == victim { mutate(text, &mut random) } else { text.clone() },
            );
        }
        let world = &mut start(&project, &robot(&format!("m_ApplyRootMotion: {}", case % 2)));
        if world.query::<&dotwork_animation::AnimationPlayer>().is_empty() {
            continue;
        }
        played += 1;
        for frame in 0..4 {
            _ = player(world).set_number("speed", frame as f32);
            _ = player(world).trigger("go");
            world.update(0.3).unwrap();
        }
    }
    assert!((cases / 2..cases).contains(&played), "{played} of {cases} played");
}
