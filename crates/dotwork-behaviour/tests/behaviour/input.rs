//! Input, from the host to behaviours and systems.

use dotwork_ecs::Res;
use glam::Vec2;

use crate::support::*;

/// Feeds a frame, and gives what a system saw of Space: down, held and up.
fn space(world: &mut World, feed: fn(&mut Input)) -> [bool; 3] {
    feed(world.resource_mut());
    world.update(TICK).unwrap();
    world.run(|input: Res<Input>| {
        [Input::key_down, Input::key, Input::key_up].map(|it| it(&input, Key::Space))
    })
}

#[test]
fn key_down_and_key_up_are_true_for_exactly_one_frame() {
    let world = &mut new_world();
    assert_eq!(space(world, |it| it.press(Key::Space)), [true, true, false]);
    assert_eq!(space(world, |it| it.press(Key::Space)), [false, true, false]);
    assert_eq!(space(world, |it| it.release(Key::Space)), [false, false, true]);
    assert_eq!(space(world, |it| it.release(Key::Space)), [false, false, false]);
    let tap = |input: &mut Input| {
        input.press(Key::Space);
        input.release_all();
    };
    assert_eq!(space(world, tap), [true, true, true]);
    assert_eq!(space(world, |_| ()), [false, false, false]);
}

#[test]
fn axes_follow_keys_unless_set_and_movements_last_a_frame() {
    let (mut world, _) = started(["a"]);
    let input = world.resource_mut::<Input>();
    [Key::A, Key::W].into_iter().for_each(|key| input.press(key));
    input.set_axis("Vertical", 0.25);
    (0..2).for_each(|_| input.add_mouse_delta(Vec2::X));
    on(&mut world, "a.update", |cx| {
        let input = cx.input();
        log(
            cx,
            format!(
                "{} {} {}",
                input.axis("Horizontal"),
                input.axis("Vertical"),
                input.mouse_delta()
            ),
        );
    });
    assert_eq!(frame(&mut world, TICK), "a.update -1 0.25 [2, 0] a.late");
    frame(&mut world, TICK);
    assert_eq!(world.resource::<Input>().mouse_delta(), Vec2::ZERO);
}

#[test]
fn keys_are_named_in_any_case() {
    for &key in Key::ALL {
        assert_eq!(
            [key.name().to_lowercase(), key.name().to_uppercase()].map(|it| it.parse()),
            [Ok(key), Ok(key)]
        );
    }
    let others = [
        ("left shift", Key::LeftShift),
        ("ENTER", Key::Return),
        ("7", Key::Alpha7),
        ("-", Key::Minus),
        ("/", Key::Slash),
    ];
    others.into_iter().for_each(|(text, key)| assert_eq!(text.parse(), Ok(key)));
    for text in ["", "spaec", "12", "é"] {
        assert!(
            text.parse::<Key>()
                .unwrap_err()
                .to_string()
                .starts_with(&format!("no key is called `{text}`"))
        );
    }
}

#[test]
fn a_key_held_in_a_save_stays_down_unless_the_host_ignores_saved_input() {
    use dotwork_scene::Saves;

    let mut world = new_world();
    world.resource_mut::<Input>().press(Key::W);
    frame(&mut world, TICK);
    let save = world.save().unwrap();
    for (ignore, held) in [(false, [true, false]), (true, [false, true])] {
        let mut loaded = new_world();
        loaded.resource_mut::<Input>().ignore_saved_input(ignore);
        loaded.resource_mut::<Input>().press(Key::E);
        (0..2).for_each(|_| loaded.load_save(&save).unwrap());
        frame(&mut loaded, TICK);
        assert_eq!([Key::W, Key::E].map(|key| loaded.resource::<Input>().key(key)), held);
    }
}
