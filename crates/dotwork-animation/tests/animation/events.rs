//! Clips' events.

use dotwork_animation::{
    AnimationEvent, AnimationPlayer, BlendTree, ClipEvent, Motion, State, Transition, animated,
};
use dotwork_ecs::World;
use dotwork_scene::{Saves, Snapshot};
use rand_core::Rng;
use rand_pcg::Pcg32;

use crate::support::*;

/// A clip of one second with these events, whose names are single letters.
fn marked(events: &[(&str, f32)]) -> Motion {
    sliding(0.0, 1.0, 1.0)
        .with_events(events.iter().map(|&(name, time)| ClipEvent::new(name, time)))
}

fn heard(player: &mut AnimationPlayer, steps: impl IntoIterator<Item = f32>) -> String {
    let mut names = String::new();
    for seconds in steps {
        player.advance_with(seconds, |event, _| names.push_str(&event.name));
    }
    names
}

const ABC: [(&str, f32); 3] = [("c", 1.0), ("a", 0.0), ("b", 0.25)];

#[test]
fn each_event_comes_once_and_in_order_however_time_is_cut() {
    let state = State::new("Only", marked(&ABC));
    let cases = [
        (state.clone(), "abcabcabcab"),
        (state.clone().once(), "abc"),
        (state.clone().with_speed(-1.0), "cbacbacbac"),
    ];
    for (state, expected) in cases {
        let player = || player_of(vec![state.clone()], &[]);
        assert_eq!(heard(&mut player(), [3.5]), expected);
        assert_eq!(heard(&mut player(), [0.0, 0.25].repeat(14)), expected);
        let random = &mut Pcg32::new(3, 3);
        let mut steps = vec![0.0; 9];
        (0..56).for_each(|_| steps[random.next_u32() as usize % 9] += 0.0625);
        assert_eq!(heard(&mut player(), steps), expected);
    }
}

#[test]
fn leaving_at_the_end_sends_the_last_event_and_not_the_next_cycles_first() {
    let states =
        || vec![State::new("A", marked(&ABC)), State::new("B", marked(&[("d", 0.0)])).once()];
    for frames in [1, 7, 100] {
        let steps = || std::iter::repeat_n(3.0 / frames as f32, frames);
        let mut cut = player_of(states(), &[Transition::new("A", "B").with_duration(0.0)]);
        assert_eq!(heard(&mut cut, steps()), "abcd");
        // A state that is fading out still plays, up to the moment at which the fade ends.
        let mut faded = player_of(states(), &[Transition::new("A", "B").with_duration(0.2)]);
        assert_eq!(heard(&mut faded, steps()), "abcad");
    }
}

#[test]
fn a_mix_sends_what_its_clips_share_once_and_the_rest_with_their_weights() {
    let tree = BlendTree::linear("x")
        .with(-1.0, marked(&[("s", 0.25), ("w", 0.5)]))
        .with(1.0, marked(&[("s", 0.3)]))
        .with(2.0, marked(&[("n", 0.5)]));
    let mut player = player_of(vec![State::blending("Move", tree)], &[]);
    assert_eq!(heard(&mut player, [0.125; 16]), "swsw");
    player.set_number("x", 0.5).unwrap();
    let mut weights = Vec::new();
    player.advance_with(1.0, |event, weight| weights.push((event.time, weight)));
    assert_eq!(weights, [(0.5, 0.25), (0.3, 0.75)]);
}

fn crowd(workers: usize) -> World {
    let (mut world, player) = (world(workers), player_of(vec![State::new("A", marked(&ABC))], &[]));
    world.spawn_batch((0..400).map(|number| {
        let mut player = player.clone();
        player.speed = 1.0 + (number % 4) as f32;
        animated(player)
    }));
    world
}

fn frames(world: &mut World, count: usize) -> Vec<AnimationEvent> {
    let frame = |_| {
        world.update(0.25).unwrap();
        world.read_events("test").cloned().collect::<Vec<AnimationEvent>>()
    };
    (0..count).flat_map(frame).collect()
}

#[test]
fn systems_hear_the_same_on_any_workers_after_a_save_and_after_a_rollback() {
    let mut alone = crowd(0);
    let early = frames(&mut alone, 1);
    assert_eq!(early, frames(&mut crowd(3), 1));
    let (save, snapshot) = (alone.save().unwrap(), Snapshot::take(&mut alone).unwrap());
    let late = frames(&mut alone, 3);
    assert_eq!(early.len() + late.len(), 100 * 3 * (1 + 2 + 3 + 4));

    snapshot.restore(&mut alone).unwrap();
    assert_eq!(frames(&mut alone, 3), late);
    let mut loaded = world(1);
    loaded.load_save(&save).unwrap();
    assert_eq!(frames(&mut loaded, 3), late);
}

#[cfg(feature = "behaviour")]
#[test]
fn the_behaviours_of_the_animated_object_hear_each_event_once() {
    use dotwork_behaviour::{Behaviour, Context, GameObject};

    #[derive(dotwork_authoring::Fields, Default)]
    struct Ears {
        heard: String,
    }

    impl Behaviour for Ears {
        fn on_message(&mut self, _: &mut Context<'_, Self>, message: &dyn std::any::Any) {
            self.heard.extend(message.downcast_ref::<AnimationEvent>().map(|it| &*it.event.name));
        }
    }

    let mut world = world(0);
    let [walker, bystander] = ["Walker", "Bystander"].map(|name| GameObject::new(&mut world, name));
    let ears = [walker, bystander].map(|it| it.add_behaviour(&mut world, Ears::default()).unwrap());
    world
        .add(walker.entity(), animated(player_of(vec![State::new("A", marked(&ABC))], &[])))
        .unwrap();
    frames(&mut world, 5);
    assert_eq!(ears.map(|it| it.get(&world).unwrap().heard.clone()), ["abcab", ""]);
}
