//! Awake, OnEnable, Start, OnDisable and OnDestroy.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use dotwork_transform::Hierarchy;

use crate::support::*;

/// `root` with the children `a` and `b`, and `leaf` below `a`. `root` has a second probe.
fn family() -> (World, [GameObject; 4]) {
    let (mut world, probes) = started(["root", "a", "leaf", "b"]);
    let [root, a, leaf, b] = probes.map(|(object, _)| object);
    for (child, parent) in [(a, root), (b, root), (leaf, a)] {
        child.set_parent(&mut world, parent).unwrap();
    }
    attach(&mut world, root, "root2");
    frame(&mut world, TICK);
    (world, [root, a, leaf, b])
}

#[test]
fn a_behaviour_is_live_when_it_is_enabled_and_every_ancestor_is_active() {
    let (mut world, [root, _, leaf, _]) = family();
    let probe = leaf.behaviour::<Probe>(&world).unwrap();
    for (is_root_active, is_enabled) in [(false, true), (false, false), (true, false), (true, true)]
    {
        root.set_active(&mut world, is_root_active);
        probe.set_enabled(&mut world, is_enabled);
        assert!(leaf.is_active_self(&world));
        assert_eq!(leaf.is_active(&world), is_root_active);
        assert_eq!(leaf.has_component::<Disabled>(&world), !is_root_active);
        assert_eq!(probe.is_live(&world), is_root_active && is_enabled);
        assert_eq!(frame(&mut world, TICK).contains("leaf.update"), is_root_active && is_enabled);
    }
}

#[test]
fn awake_runs_once_when_the_object_is_first_active_even_if_disabled() {
    let mut world = new_world();
    let (object, probe) = dormant(&mut world, "a");
    probe.set_enabled(&mut world, false);
    assert_eq!(frame(&mut world, TICK), "");
    [true, false, true].into_iter().for_each(|is_active| object.set_active(&mut world, is_active));
    assert_eq!(frame(&mut world, TICK), "a.awake");
}

#[test]
fn awake_and_on_enable_pair_per_behaviour() {
    let mut world = new_world();
    let (object, _) = dormant(&mut world, "a");
    attach(&mut world, object, "b");
    object.set_active(&mut world, true);
    assert_eq!(trace(&world), "a.awake a.enable b.awake b.enable");
}

#[test]
fn switching_is_told_at_once_or_when_the_running_callback_returns() {
    let (mut world, [_, (_, b)]) = started(["a", "b"]);
    on(&mut world, "a.update", move |cx| {
        b.set_enabled(cx, false);
        cx.disable();
        log(cx, "returning");
    });
    assert_eq!(frame(&mut world, TICK), "a.update b.disable returning a.disable");
}

#[test]
fn off_and_on_again_within_a_callback_is_still_told() {
    let (mut world, _) = started(["a"]);
    on(&mut world, "a.update", |cx| {
        cx.disable();
        cx.enable();
    });
    assert_eq!(frame(&mut world, TICK), "a.update a.disable a.enable a.late");
}

#[test]
fn start_runs_once_and_only_when_live() {
    let mut world = new_world();
    on(&mut world, "a.awake", |cx| cx.disable());
    let (_, probe) = probe(&mut world, "a");
    assert_eq!(frame(&mut world, TICK), "a.awake");
    probe.set_enabled(&mut world, true);
    assert_eq!(frame(&mut world, 0.02), "a.enable a.start a.fixed a.update a.late");
    [false, true].into_iter().for_each(|is_enabled| probe.set_enabled(&mut world, is_enabled));
    assert_eq!(frame(&mut world, TICK), "a.disable a.enable a.update a.late");
}

#[test]
fn adding_and_instantiating_wake_before_they_return_unless_inactive() {
    let mut world = new_world();
    let (object, _) = probe(&mut world, "a");
    assert_eq!(trace(&world), "a.awake a.enable");
    GameObject::instantiate(&mut world, object).unwrap();
    assert_eq!(trace(&world), "a.awake a.enable");
    let (object, _) = dormant(&mut world, "b");
    let copy = GameObject::instantiate(&mut world, object).unwrap();
    assert_eq!((trace(&world).as_str(), copy.is_active_self(&world)), ("", false));
    copy.set_active(&mut world, true);
    assert_eq!(trace(&world), "b.awake b.enable");
}

#[test]
fn a_behaviour_made_in_a_phase_misses_that_pass_and_joins_later_ones() {
    let (mut world, _) = started(["a"]);
    on(&mut world, "a.update", |cx| _ = probe(cx, "b"));
    assert_eq!(frame(&mut world, TICK), "a.update b.awake b.enable b.start a.late b.late");
    assert_eq!(frame(&mut world, TICK), "a.update b.update a.late b.late");

    let (mut world, _) = started(["a"]);
    on(&mut world, "a.fixed", |cx| _ = probe(cx, "b"));
    let expected =
        "a.fixed b.awake b.enable b.start a.fixed b.fixed a.update b.update a.late b.late";
    assert_eq!(frame(&mut world, 0.04), expected);
}

#[test]
fn destroying_disables_at_once_and_removes_after_the_phase() {
    let (mut world, [_, (b, probe), _]) = started(["a", "b", "c"]);
    on(&mut world, "a.update", move |cx| {
        b.destroy(cx);
        b.destroy(cx);
        assert!(!b.is_alive(cx));
        assert_eq!((b.name(cx), probe.get(cx).unwrap().label.as_str()), ("b", "b"));
    });
    assert_eq!(frame(&mut world, TICK), "a.update b.disable c.update b.destroy a.late c.late");
    assert!(!world.contains(b.entity()));
    assert_eq!(probe.get(&world).err().unwrap().kind(), BehaviourErrorKind::Destroyed);
    b.destroy(&mut world);
    assert_eq!(frame(&mut world, TICK), "a.update c.update a.late c.late");
}

#[test]
fn destruction_can_be_delayed_in_scaled_time() {
    let (mut world, [(object, _)]) = started(["a"]);
    world.set_fixed_step(10.0);
    world.set_time_scale(0.5);
    object.destroy_after(&mut world, 0.25);
    assert_eq!(frame(&mut world, 0.25), "a.update a.late");
    assert_eq!(frame(&mut world, 0.25), "a.update a.disable a.destroy");
}

#[test]
fn a_behaviour_can_destroy_itself_and_leave_its_object() {
    let (mut world, [(object, _)]) = started(["a"]);
    on(&mut world, "a.update", |cx| cx.handle().destroy(cx).unwrap());
    assert_eq!(frame(&mut world, TICK), "a.update a.disable a.destroy");
    assert!(object.is_alive(&world) && object.all_behaviours(&world).is_empty());
}

#[test]
fn on_destroy_runs_only_after_awake_and_every_value_is_dropped_once() {
    #[derive(Fields)]
    struct Held {
        #[field(skip)]
        _count: Arc<()>,
    }
    impl Behaviour for Held {}

    let (mut world, count) = (new_world(), Arc::new(()));
    let objects = ["disabled", "never"].map(|label| {
        let (object, probe) = dormant(&mut world, label);
        probe.set_enabled(&mut world, false);
        object.add_behaviour(&mut world, Held { _count: count.clone() }).unwrap();
        object
    });
    objects[0].set_active(&mut world, true);
    objects.iter().for_each(|object| object.destroy(&mut world));
    assert_eq!(Arc::strong_count(&count), 3);
    assert_eq!(frame(&mut world, TICK), "disabled.awake disabled.destroy");
    assert_eq!((Arc::strong_count(&count), world.entity_count()), (1, 0));
}

#[test]
fn activation_goes_parents_first_and_keeps_the_childrens_flags() {
    let (mut world, [root, _, _, b]) = family();
    b.set_active(&mut world, false);
    root.set_active(&mut world, false);
    assert_eq!(trace(&world), "b.disable leaf.disable a.disable root.disable root2.disable");
    root.set_active(&mut world, true);
    assert_eq!(trace(&world), "root.enable root2.enable a.enable leaf.enable");
    assert!(!b.is_active_self(&world) && b.has_component::<Disabled>(&world));
}

#[test]
fn teardown_disables_children_first_and_then_destroys_parents_first() {
    let (mut world, [root, ..]) = family();
    root.destroy(&mut world);
    assert_eq!(trace(&world), "leaf.disable a.disable b.disable root.disable root2.disable");
    assert_eq!(
        frame(&mut world, TICK),
        "root.destroy root2.destroy a.destroy leaf.destroy b.destroy"
    );
    assert_eq!(world.entity_count(), 0);
}

#[test]
fn reparenting_follows_the_new_parents_activity() {
    let (mut world, [root, a, _, b]) = family();
    b.set_active(&mut world, false);
    a.set_parent(&mut world, b).unwrap();
    a.set_parent(&mut world, None).unwrap();
    assert_eq!(trace(&world), "b.disable leaf.disable a.disable a.enable leaf.enable");
    assert!(root.set_parent(&mut world, b).unwrap_err().to_string().contains("cycle"));
}

#[test]
fn a_plain_ecs_destroy_is_told_too() {
    let (mut world, [_, (b, _), _]) = started(["a", "b", "c"]);
    b.set_position(&mut world, Vec3::Y);
    on(&mut world, "a.update", move |cx| assert!(cx.destroy(b.entity())));
    on(&mut world, "b.destroy", |cx| log(cx, cx.position().to_string()));
    assert_eq!(
        frame(&mut world, TICK),
        "a.update b.disable c.update b.destroy [0, 1, 0] a.late c.late"
    );
    world.clear();
    assert_eq!(frame(&mut world, TICK), "a.disable c.disable a.destroy c.destroy");
}

#[test]
fn the_children_of_an_inactive_entity_that_ecs_destroys_become_active_roots() {
    let (mut world, [_, a, leaf, _]) = family();
    a.set_active(&mut world, false);
    world.destroy(a.entity());
    assert_eq!(trace(&world), "leaf.disable a.disable leaf.enable");
    assert_eq!(world.parent(leaf.entity()), None);
}

#[test]
fn dropping_the_world_tears_everything_down() {
    let (world, _) = started(["a", "b"]);
    let trace = world.resource::<Trace>().clone();
    drop(world);
    assert_eq!(trace.take(), "a.disable b.disable a.destroy b.destroy");
}

#[test]
fn a_behaviour_on_the_call_stack_is_busy_but_more_of_its_type_can_be_made() {
    let (mut world, [(_, a), (_, b)]) = started(["a", "b"]);
    on(&mut world, "a.update", move |cx| {
        let inner = b.call(cx, |_, cx| {
            probe(cx, "c");
            a.call(cx, |_, _| ())
        });
        assert!(inner.unwrap().unwrap_err().to_string().contains("the `Probe` is busy"));
    });
    let expected = "a.update c.awake c.enable b.update c.start a.late b.late c.late";
    assert_eq!(frame(&mut world, TICK), expected);
}

#[test]
fn a_panic_loses_no_behaviour_and_no_callback() {
    let (mut world, [root, ..]) = family();
    on(&mut world, "a.update", |_| panic!("in update"));
    assert!(catch_unwind(AssertUnwindSafe(|| world.update(TICK))).is_err());
    assert_eq!(trace(&world), "root.update a.update");
    on(&mut world, "a.disable", |_| panic!("in disable"));
    assert!(catch_unwind(AssertUnwindSafe(|| root.set_active(&mut world, false))).is_err());
    assert_eq!(
        frame(&mut world, TICK),
        "leaf.disable a.disable root.disable root2.disable b.disable"
    );
}

#[test]
fn a_deep_chain_does_not_overflow_the_stack() {
    let mut world = new_world();
    let (leaf, _) = probe(&mut world, "leaf");
    let root = (0..10_000).fold(leaf, |child, _| {
        let parent = GameObject::new(&mut world, "");
        child.set_parent_keeping_local(&mut world, parent).unwrap();
        parent
    });
    root.set_active(&mut world, false);
    root.destroy(&mut world);
    assert_eq!(frame(&mut world, TICK), "leaf.awake leaf.enable leaf.disable leaf.destroy");
    assert_eq!(world.entity_count(), 0);
}
