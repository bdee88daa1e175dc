//! The frame clock and the fixed clock.

use dotwork_ecs::*;

use crate::support::*;

/// A world that keeps the time of each fixed step.
fn stepping() -> World {
    let mut world = World::new();
    let keep = |time: Time, mut steps: ResMut<Vec<Time>>| steps.push(time);
    world.add_system(keep.in_group(Group::FIXED_STEP));
    world
}

fn steps_in(world: &mut World, delta: f32) -> Vec<Time> {
    world.insert_resource(Vec::<Time>::new());
    world.update(delta).unwrap();
    world.remove_resource().unwrap()
}

#[test]
fn inside_the_fixed_group_time_is_the_fixed_clocks() {
    let mut world = stepping();
    assert_eq!(world.time().fixed_step(), 0.02);
    world.set_fixed_step(0.125);
    let steps = steps_in(&mut world, 0.3125);
    let seen: Vec<(f32, f64)> = steps.iter().map(|time| (time.delta(), time.elapsed())).collect();
    assert_eq!(seen, [(0.125, 0.125), (0.125, 0.25)]);
    assert_eq!((world.time().delta(), world.time().overstep()), (0.3125, 0.5));
    assert_eq!(steps_in(&mut world, 0.0625).len(), 1, "a step runs once it fits exactly");
}

#[test]
fn delta_is_capped_and_then_scaled_and_unscaled_time_is_neither() {
    let mut world = World::new();
    world.set_time_scale(2.0);
    world.update(1.0).unwrap();
    let time = world.time();
    assert_eq!(
        (time.delta(), time.unscaled_delta(), time.unscaled_elapsed()),
        (2.0 / 3.0, 1.0, 1.0)
    );
}

#[test]
fn a_stall_of_a_second_gives_16_or_17_fixed_steps() {
    let mut world = stepping();
    assert_eq!([1.0, 1.0].map(|stall| steps_in(&mut world, stall).len()), [16, 17]);
}

#[test]
fn a_new_scale_applies_from_the_next_frame_and_zero_halts_only_fixed_steps() {
    let (mut world, log) = (stepping(), Log::default());
    let deltas = log.clone();
    world.add_system(
        (|world: &mut World| world.set_time_scale(0.0)).in_group(Group::INITIALIZATION),
    );
    world.add_system(move |time: Time| deltas.note(time.delta()));
    assert_eq!([0.25, 0.25].map(|delta| steps_in(&mut world, delta).len()), [12, 0]);
    assert_eq!(log.take(), "0.25 0");
}

#[test]
fn steps_do_not_pile_up_while_the_fixed_group_is_disabled() {
    let mut world = stepping();
    world.set_system_enabled(Group::FIXED_STEP, false);
    assert_eq!(steps_in(&mut world, 0.25).len(), 0);
    world.set_system_enabled(Group::FIXED_STEP, true);
    assert_eq!(steps_in(&mut world, 0.02).len(), 1);
}

#[test]
fn impossible_times_are_refused() {
    let mut world = World::new();
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        assert_panics("a frame cannot last", || world.update(bad));
        assert_panics("a time scale is from 0 to 100", || world.set_time_scale(bad));
        assert_panics("a fixed step is from", || world.set_fixed_step(bad));
    }
    assert_eq!(world.time(), World::new().time());
}
