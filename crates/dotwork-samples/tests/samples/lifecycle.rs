use dotwork::game::Log;

use crate::support::*;

#[test]
fn the_callbacks_are_printed_in_their_order() {
    let mut world = sample("lifecycle", None, 0);
    run(&mut world, 20);
    let lines = world.resource_mut::<Log>().take();
    let frame = |number: u32| {
        let prefix = format!("frame {number}: ");
        let texts = lines.iter().filter_map(|line| line.strip_prefix(&prefix));
        texts.filter(|text| !text.starts_with("--")).collect::<Vec<&str>>().join(" ")
    };
    assert_eq!(frame(0), "Actor.Awake Actor.OnEnable");
    assert_eq!(frame(1), "Actor.Start Actor.Update Actor.LateUpdate");
    assert_eq!(frame(2), "Actor.FixedUpdate Actor.Update Actor.OnDisable");
    assert_eq!(frame(3), "Actor.OnEnable Actor.LateUpdate");
    assert!(
        frame(4).ends_with("Prop.Awake Prop.OnEnable Prop.Start Actor.LateUpdate Prop.LateUpdate")
    );
    assert!(frame(8).ends_with("Prop.OnDisable Actor.OnDisable Actor.OnDestroy Prop.OnDestroy"));
    assert_eq!(frame(9), "");
}
