//! Components, requirements, the hierarchy, copying and editing.

use dotwork_authoring::SourceValue;
use dotwork_ecs::Entity;
use dotwork_transform::{Hierarchy, LocalToWorld, math};

use crate::support::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Mass(f32);

#[derive(Fields)]
struct Engine {}

impl Behaviour for Engine {
    const UNIQUE: bool = true;
    const REQUIRES: &[Requirement] =
        &[Requirement::behaviour::<Probe>(), Requirement::component::<Mass>()];

    fn awake(&mut self, cx: &mut Context<Self>) {
        log(cx, format!("engine:{}", cx.game_object().has_component::<Mass>(cx)));
    }
}

#[test]
fn what_is_required_is_added_first_and_cannot_be_removed() {
    let mut world = new_world();
    let car = GameObject::new(&mut world, "Car");
    let engine = car.add_behaviour(&mut world, Engine {}).unwrap();
    assert_eq!(trace(&world), ".awake .enable engine:true");
    let probe = car.behaviour::<Probe>(&world).unwrap();
    let refusal = probe.destroy(&mut world).unwrap_err().to_string();
    assert_eq!(refusal, "`Engine` on `Car` requires `Probe`; remove `Engine` first");
    assert_eq!(
        car.remove_component::<Mass>(&mut world).unwrap_err().kind(),
        BehaviourErrorKind::Required
    );

    let spare = attach(&mut world, car, "spare");
    probe.destroy(&mut world).unwrap();
    engine.destroy(&mut world).unwrap();
    spare.destroy(&mut world).unwrap();
    assert_eq!(car.remove_component::<Mass>(&mut world), Ok(true));
}

#[test]
fn a_unique_type_refuses_a_second_and_requirements_overwrite_nothing() {
    let (mut world, [(car, _)]) = started(["Car"]);
    car.add_component(&mut world, Mass(5.0));
    car.add_behaviour(&mut world, Engine {}).unwrap();
    assert_eq!(
        car.add_behaviour(&mut world, Engine {}).unwrap_err().kind(),
        BehaviourErrorKind::Duplicate
    );
    assert_eq!((car.all_behaviours(&world).len(), car.component(&world)), (2, Some(&Mass(5.0))));
}

#[test]
fn types_may_require_each_other() {
    #[derive(Fields)]
    struct Hen {}
    #[derive(Fields)]
    struct Egg {}
    impl Behaviour for Hen {
        const REQUIRES: &[Requirement] = &[Requirement::behaviour::<Egg>()];
    }
    impl Behaviour for Egg {
        const REQUIRES: &[Requirement] = &[Requirement::behaviour::<Hen>()];
    }

    let mut world = World::new();
    let nest = GameObject::new(&mut world, "Nest");
    nest.add_behaviour(&mut world, Hen {}).unwrap();
    let names: Vec<&str> =
        nest.all_behaviours(&world).into_iter().map(AnyHandle::type_name).collect();
    assert_eq!(names, ["Egg", "Hen"]);
}

#[test]
fn searches_go_down_and_up_the_hierarchy() {
    let (mut world, [(body, on_body), (hand, on_hand)]) = started(["Body", "Hand"]);
    let arm = GameObject::new(&mut world, "Arm");
    arm.set_parent(&mut world, body).unwrap();
    hand.set_parent(&mut world, arm).unwrap();
    assert_eq!(body.find_child(&world, "Arm/Hand"), Some(hand));
    assert_eq!(arm.behaviour_in_children(&world), Some(on_hand));
    assert_eq!(arm.behaviour_in_parents(&world), Some(on_body));
    assert_eq!(body.behaviours_in_children(&world), [on_body, on_hand]);
    assert_eq!(hand.behaviours_in_parents(&world), [on_hand, on_body]);
    assert_eq!((GameObject::find(&world, "Hand"), hand.root(&world)), (Some(hand), body));
    assert_eq!(
        arm.call(&mut world, |_: &mut Probe, _| ()).unwrap_err().kind(),
        BehaviourErrorKind::Missing
    );
    arm.set_active(&mut world, false);
    assert_eq!((GameObject::find(&world, "Hand"), Handle::find_all(&world)), (None, vec![on_body]));
}

#[test]
fn world_poses_are_right_straight_after_a_change() {
    let (mut world, [(parent, _), (child, _)]) = started(["parent", "child"]);
    parent.set_pose(&mut world, Vec3::Y, math::axis_angle(Vec3::Y, 90f32.to_radians()));
    child.set_parent_keeping_local(&mut world, parent).unwrap();
    child.translate(&mut world, Vec3::Z);
    assert_near(child.position(&world), Vec3::new(1.0, 1.0, 0.0));
    parent.set_local_scale(&mut world, Vec3::new(1.0, 2.0, 3.0));
    assert_eq!(parent.local_scale(&world), Some(Vec3::new(1.0, 2.0, 3.0)));
    assert_near(child.position(&world), Vec3::new(3.0, 1.0, 0.0));
    child.set_parent(&mut world, None).unwrap();
    assert_near(child.position(&world), Vec3::new(3.0, 1.0, 0.0));
    parent.look_at(&mut world, Vec3::new(0.0, 1.0, -5.0));
    assert_near(parent.local_to_world(&world).map(|it| it.forward().normalize()), Vec3::NEG_Z);
}

#[test]
fn a_baked_entity_can_be_treated_as_an_object() {
    let mut world = new_world();
    let at = LocalToWorld(glam::Mat4::from_translation(Vec3::X));
    let (parent, child) = (world.spawn((at, Disabled)), world.spawn((Mass(1.0), Disabled)));
    world.set_parent(child, parent).unwrap();
    attach(&mut world, parent.into(), "a");
    GameObject::from(parent).set_active(&mut world, true);
    assert_eq!(trace(&world), "a.awake a.enable");
    assert!(!world.has::<Disabled>(child));
    assert_eq!(GameObject::from(parent).transform(&world).unwrap().position, Vec3::X);
}

#[derive(Component, Clone, Copy)]
struct Aim(Entity);

#[derive(Fields)]
struct Turret {
    barrel: GameObject,
    sensor: Handle<Probe>,
    base: GameObject,
    #[field(range = 1..=9)]
    bursts: Vec<u8>,
    #[field(skip)]
    heat: u8,
}

impl Behaviour for Turret {
    fn awake(&mut self, cx: &mut Context<Self>) {
        log(cx, format!("turret{}", cx.position()));
    }

    fn on_validate(&mut self, cx: &mut Context<Self>) {
        log(cx, format!("validate{:?}", self.bursts));
    }
}

#[test]
fn a_copy_refers_to_its_own_parts_and_is_placed_before_it_wakes() {
    let mut world = new_world();
    let (prefab, base) =
        (GameObject::new_prefab(&mut world, "Turret"), GameObject::new(&mut world, "Base"));
    let barrel = GameObject::new(&mut world, "Barrel");
    barrel.set_parent(&mut world, prefab).unwrap();
    attach(&mut world, barrel, "removed").destroy(&mut world).unwrap();
    let sensor = attach(&mut world, barrel, "sensor");
    prefab
        .add_behaviour(&mut world, Turret { barrel, sensor, base, bursts: vec![2], heat: 9 })
        .unwrap();
    prefab.add_component(&mut world, Aim(barrel.entity()));
    assert_eq!(trace(&world), "");

    let copy = GameObject::instantiate_at(&mut world, prefab, Vec3::Z, Quat::IDENTITY).unwrap();
    assert_eq!(trace(&world), "turret[0, 0, 1] sensor.awake sensor.enable");
    let (turret, child) =
        (copy.behaviour::<Turret>(&world).unwrap().get(&world).unwrap(), copy.children(&world)[0]);
    assert_eq!(
        (turret.barrel, turret.base, &turret.bursts, turret.heat),
        (child, base, &vec![2], 0)
    );
    assert_eq!(child.behaviours(&world), [turret.sensor]);
    assert_eq!(copy.component::<Aim>(&world).unwrap().0, child.entity());
    assert_eq!((copy.name(&world), child.name(&world)), ("Turret(Clone)", "Barrel"));
    assert_eq!(
        (prefab.children(&world), child.has_component::<Disabled>(&world)),
        (vec![barrel], false)
    );
}

#[test]
fn a_copy_of_a_child_is_a_root_unless_it_is_given_a_parent() {
    let (mut world, [(parent, _), (child, _)]) = started(["parent", "child"]);
    child.set_parent(&mut world, parent).unwrap();
    parent.set_position(&mut world, Vec3::X);
    let copy = GameObject::instantiate(&mut world, child).unwrap();
    assert_eq!((copy.parent(&world), copy.position(&world)), (None, Some(Vec3::X)));
    parent.set_active(&mut world, false);
    trace(&world);
    let inner = GameObject::instantiate_in(&mut world, copy, parent).unwrap();
    assert_eq!((trace(&world).as_str(), parent.children(&world)), ("", vec![child, inner]));
    assert!(inner.is_active_self(&world) && inner.has_component::<Disabled>(&world));
}

#[test]
fn a_running_behaviour_copies_its_object_by_passing_itself() {
    let (mut world, [(object, probe)]) = started(["a"]);
    let split = |this: &mut Probe, cx: &mut Context<Probe>| {
        assert_eq!(
            GameObject::instantiate(cx, object).unwrap_err().kind(),
            BehaviourErrorKind::Busy
        );
        this.label.push('2');
        cx.instantiate_self(this).unwrap();
    };
    probe.call(&mut world, split).unwrap();
    assert_eq!((trace(&world).as_str(), world.entity_count()), ("a2.awake a2.enable", 2));
}

#[test]
fn editing_a_field_is_checked_and_then_validated() {
    let (mut world, [(object, probe)]) = started(["a"]);
    let turret = object.add_behaviour(&mut world, Turret { heat: 7, ..Turret::initial() }).unwrap();
    let any = turret.untyped(&world).unwrap();
    any.set_field(&mut world, "Bursts", [1, 2]).unwrap();
    any.set_field(&mut world, "bursts.1", 5).unwrap();
    any.set_field(&mut world, "sensor", probe).unwrap();
    assert_eq!(trace(&world), "turret[0, 0, 0] validate[1, 2] validate[1, 5] validate[1, 5]");

    let mut refusal = |path: &str, value: SourceValue| {
        any.set_field(&mut world, path, value).unwrap_err().to_string()
    };
    assert!(refusal("bursts", [3, 10].into()).contains("`Turret.bursts[1]`"));
    assert!(refusal("burst", 1.into()).contains("`bursts`"));
    assert!(refusal("heat", 1.into()).contains("`heat`"));
    let Turret { bursts, heat, sensor, .. } = turret.get(&world).unwrap();
    assert_eq!((trace(&world).as_str(), bursts, *heat, *sensor), ("", &vec![1, 5], 7, probe));
    assert_eq!(any.values(&world).unwrap().get("bursts"), Some(&[1, 5].into()));
}
