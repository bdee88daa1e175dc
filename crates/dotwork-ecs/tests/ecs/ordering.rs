//! Groups, and the order of systems.

use dotwork_ecs::*;

use crate::support::*;

const OUTER: Group = Group::new("Outer");
const INNER: Group = Group::new("Inner");

fn order_of(add: impl FnOnce(&Log) -> Vec<SystemConfig>) -> Result<String, String> {
    let (mut world, log) = (World::new(), Log::default());
    add(&log).into_iter().for_each(|system| _ = world.add_system(system));
    let outcome = world.update(0.03);
    let order = log.take();
    assert!(outcome.is_ok() || order.is_empty(), "nothing runs without an order");
    outcome.map(|()| order).map_err(|error| error.to_string())
}

#[test]
fn the_built_in_groups_run_in_their_order_and_groups_nest() {
    let order = order_of(|log| {
        vec![
            log.system("show").in_group(Group::PRESENTATION),
            log.system("late").in_group(Group::LATE),
            log.system("transforms").in_group(Group::TRANSFORMS),
            log.system("last").last(),
            log.system("nested").in_group(INNER),
            INNER.in_group(OUTER),
            OUTER.into_config(),
            log.system("ordinary"),
            log.system("first").first(),
            log.system("fixed").in_group(Group::FIXED_STEP),
            log.system("init").in_group(Group::INITIALIZATION),
        ]
    });
    assert_eq!(order.unwrap(), "init fixed first nested ordinary last transforms late show");
}

#[test]
fn constraints_come_before_the_order_added_and_absent_systems_are_ignored() {
    let order = order_of(|log| {
        let (a, b, c) = (log.system("a"), log.system("b"), log.system("c"));
        vec![a.after("c"), b.after("absent"), c, log.system("d").before("a")]
    });
    assert_eq!(order.unwrap(), "b c d a");
}

#[test]
fn a_constraint_across_groups_orders_the_groups() {
    let order = order_of(|log| {
        let (a, b) = (log.system("a").in_group(OUTER), log.system("b").in_group(INNER));
        vec![OUTER.into_config(), INNER.into_config(), a.after("b"), b]
    });
    assert_eq!(order.unwrap(), "b a");
}

#[test]
fn a_cycle_of_systems_is_an_error_that_lists_it() {
    let order = order_of(|log| {
        let after = |name, other: &str| log.system(name).after(other);
        vec![after("tail", "a"), after("a", "b"), after("b", "c"), after("c", "a")]
    });
    let error = order.unwrap_err();
    for link in ["`a` runs after `b`", "`b` runs after `c`", "`c` runs after `a`"] {
        assert_mentions(&error, link);
    }
    assert!(!error.contains("tail"));
}

#[test]
fn groups_inside_each_other_are_an_error_that_names_them() {
    let order = order_of(|log| vec![OUTER.in_group(INNER), INNER.in_group(OUTER), log.system("a")]);
    assert_mentions(order.unwrap_err(), "`Outer` is in `Inner` is in `Outer`");
}

#[test]
fn impossible_places_are_explained() {
    let order = order_of(|log| vec![log.system("a").in_group(OUTER)]);
    assert_mentions(order.unwrap_err(), "there is no group `Outer`");
    let order = order_of(|log| vec![log.system("a").first().after("b"), log.system("b")]);
    assert_mentions(order.unwrap_err(), "`a` always runs before `b`");
    let order = order_of(|log| vec![log.system("a").before(Group::SIMULATION)]);
    assert_mentions(order.unwrap_err(), "one is inside the other");
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let group = |depth: usize| Group::from(format!("level {depth}"));
    let order = order_of(|log| {
        let nested = (1..20_000).map(|depth| group(depth).in_group(group(depth - 1)));
        nested.chain([group(0).into_config(), log.system("a").in_group(group(19_999))]).collect()
    });
    assert_eq!(order.unwrap(), "a");
}

#[test]
fn the_order_can_be_listed() {
    fn steer() {}

    let mut world = World::new();
    world.add_system(OUTER).add_system(steer.in_group(OUTER)).add_system(steer.disabled());
    let line =
        |info: SystemInfo| format!("{}{}:{}", ".".repeat(info.depth), info.name, info.enabled);
    let lines: Vec<String> = world.systems().unwrap().into_iter().map(line).collect();
    assert_eq!(
        lines.join(" ").replace(":true", ""),
        "Initialization Simulation .FixedStep .Outer ..steer .steer#2:false .Transforms .Late \
         Presentation"
    );
}
