//! What saves and snapshots keep of game objects, and what they refuse.

use dotwork_scene::{Saves, Snapshot};

use crate::scenes::{behaviours, level, spawn_minion};
use crate::support::*;

fn loaded(behaviours: &Behaviours, bytes: &[u8]) -> Result<World, String> {
    let mut world = World::new();
    world.insert_resource(Trace::default());
    behaviours.install(&mut world);
    let outcome = world.load_save(bytes).map_err(|error| error.to_string());
    assert!(outcome.is_ok() || world.entity_count() == 0);
    outcome.map(|()| world)
}

#[test]
fn a_save_and_a_snapshot_go_on_as_the_original_does() {
    let (mut world, scene) = level();
    let [boss, lantern, hidden, street] = scene.objects[..] else { panic!("four objects") };
    let pool =
        street.add_behaviour(&mut world, ObjectPool::new(lantern, PoolOptions::new(2))).unwrap();
    let lent = pool.lend(&mut world, Vec3::X, Quat::IDENTITY).unwrap();
    world.resource_mut::<Input>().press(Key::W);
    frame(&mut world, 0.03);
    probe(&mut world, "unstarted");
    probe(&mut world, "doomed").0.destroy(&mut world);
    lantern.destroy_after(&mut world, 0.05);
    trace(&world);

    let go_on = |world: &mut World| {
        assert_eq!((trace(world).as_str(), world.resource::<Input>().key(Key::W)), ("", true));
        hidden.set_active(world, true);
        pool.give_back(world, lent).unwrap();
        let made = [pool.lend(world, Vec3::Y, Quat::IDENTITY).unwrap(), spawn_minion(world, boss)];
        let traces = [(); 3].map(|()| frame(world, 0.03));
        let values = boss.all_behaviours(world)[1].values(world).unwrap();
        (traces, made, values, world.hash())
    };
    let (bytes, snapshot) = (world.save().unwrap(), Snapshot::take(&mut world).unwrap());
    let expected = go_on(&mut world);
    assert!(expected.0[0].contains("doomed.destroy") && expected.0[1].contains("a.destroy"));
    let mut copy = loaded(&behaviours(), &bytes).unwrap();
    assert_eq!(copy.save().unwrap(), bytes);
    assert_eq!(go_on(&mut copy), expected);
    snapshot.restore(&mut world).unwrap();
    assert_eq!(go_on(&mut world), expected);
}

#[test]
fn a_running_coroutine_is_refused_by_name() {
    let mut world = new_world();
    silent(&mut world).start_coroutine(&mut world, async |co| co.next_frame().await).unwrap();
    assert!(
        world
            .save()
            .unwrap_err()
            .to_string()
            .contains("`Silent` on `Host` has a coroutine running")
    );
    assert!(Snapshot::take(&mut world).is_err());
    frame(&mut world, TICK);
    world.save().unwrap();
}

#[test]
fn a_field_that_is_not_serialized_is_refused_by_name_unless_it_is_transient() {
    #[derive(Fields)]
    struct Step {
        #[field(skip)]
        _cost: f32,
    }
    #[derive(Fields)]
    struct Route<const IS_TRANSIENT: bool> {
        steps: Vec<Step>,
    }
    impl<const IS_TRANSIENT: bool> Behaviour for Route<IS_TRANSIENT> {
        const SKIPPED_FIELDS_ARE_TRANSIENT: bool = IS_TRANSIENT;
    }
    fn save<const IS_TRANSIENT: bool>() -> Result<Vec<u8>, String> {
        let mut world = new_world();
        let route = Route::<IS_TRANSIENT> { steps: vec![Step::initial()] };
        GameObject::new(&mut world, "Scout").add_behaviour(&mut world, route).unwrap();
        world.save().map_err(|error| error.to_string())
    }

    assert!(
        save::<false>()
            .unwrap_err()
            .contains("`Route` on `Scout` cannot be captured: its field `_cost`")
    );
    save::<true>().unwrap();
}

#[test]
fn a_world_is_not_captured_or_restored_from_inside_a_callback() {
    let (mut world, [(_, probe)]) = started(["a"]);
    let snapshot = Snapshot::take(&mut world).unwrap();
    let attempt = |_: &mut Probe, cx: &mut Context<Probe>| {
        assert!(
            cx.save()
                .unwrap_err()
                .to_string()
                .contains("`Probe` on `a` cannot be captured: it is running")
        );
        assert!(
            snapshot.restore(cx).unwrap_err().to_string().contains("a behaviour's code is running")
        );
    };
    probe.call(&mut world, attempt).unwrap();
}

#[test]
fn a_save_needs_its_types_and_survives_changes_to_them() {
    #[derive(Fields)]
    struct Old {
        kept: u8,
        removed: u8,
    }
    #[derive(Fields)]
    #[fields(former_name = "Old")]
    struct New {
        #[field(default = 9)]
        added: u8,
        #[field(former_name = "kept")]
        renamed: u32,
    }
    impl Behaviour for Old {}
    impl Behaviour for New {}

    let mut world = new_world();
    GameObject::new(&mut world, "").add_behaviour(&mut world, Old { kept: 1, removed: 2 }).unwrap();
    let bytes = world.save().unwrap();
    assert!(
        loaded(&Behaviours::new(), &bytes)
            .unwrap_err()
            .contains("the behaviour `Old` is not known")
    );
    let world = loaded(Behaviours::new().add::<New>(), &bytes).unwrap();
    let New { added, renamed } = Handle::find(&world).unwrap().get(&world).unwrap();
    assert_eq!((*added, *renamed), (9, 1));
}
