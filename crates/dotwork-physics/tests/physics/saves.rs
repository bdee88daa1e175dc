//! Saves and snapshots continue bit for bit.

use dotwork_ecs::{Entity, Random, World, WorldState};
use dotwork_physics::{
    BoxCollider, CapsuleCollider, CollisionEvent, ForceMode, Phase, Physics, Rigidbody,
    SphereCollider, install,
};
use dotwork_scene::{Saves, Snapshot};
use dotwork_transform::LocalTransform;
use glam::Vec3;

use crate::support::*;

/// Bodies of each shape, halfway through tumbling onto each other.
fn pile() -> (World, Vec<Entity>) {
    let ((mut world, _), mut random) = (with_ground(), Random::new(7));
    world.resource_mut::<Physics>().set_gravity(Vec3::Y * -12.0);
    let mut spawn = |place: usize| {
        let pose = LocalTransform::from_euler(random.vec3(Vec3::ZERO, Vec3::ONE))
            .with_position(random.vec3(-Vec3::ONE, Vec3::ONE).with_y(1.0 + place as f32 * 0.6));
        match place % 3 {
            0 => world.spawn((pose, Rigidbody::new(2.0), BoxCollider::default())),
            1 => world.spawn((pose, Rigidbody::new(1.0), SphereCollider::default())),
            _ => world.spawn((pose, Rigidbody::new(3.0), CapsuleCollider::default())),
        }
    };
    let bodies: Vec<Entity> = (0..12).map(&mut spawn).collect();
    world.read_events::<CollisionEvent>("test").for_each(drop);
    steps(&mut world, 45);
    body(&mut world, bodies[0]).add_force(Vec3::ONE, ForceMode::Impulse);
    (world, bodies)
}

fn future(world: &mut World, bodies: &[Entity]) -> (u64, Vec<CollisionEvent>) {
    steps(world, 20);
    world.destroy(bodies[1]);
    dropped(world, 3.0, BoxCollider::default());
    steps(world, 50);
    (world.hash(), world.read_events("test").copied().collect())
}

#[test]
fn a_loaded_save_has_the_same_future_also_if_physics_is_installed_later() {
    let (mut world, bodies) = pile();
    let save = world.save().unwrap();
    let expected = future(&mut world, &bodies);
    assert!(expected.1.len() > 500);
    for mut other in [empty(), World::new()] {
        other.load_save(&save).unwrap();
        install(&mut other);
        assert!(future(&mut other, &bodies) == expected);
    }
}

#[test]
fn a_rollback_has_the_same_future() {
    let (mut world, bodies) = pile();
    let snapshot = Snapshot::take(&mut world).unwrap();
    let expected = future(&mut world, &bodies);
    snapshot.restore(&mut world).unwrap();
    assert!(future(&mut world, &bodies) == expected);
}

#[test]
fn a_world_can_be_saved_at_every_step_without_changing_its_future() {
    let ((mut world, _), (mut reloaded, _)) = (pile(), pile());
    for _ in 0..60 {
        steps(&mut world, 1);
        steps(&mut reloaded, 1);
        reloaded.load_save(&reloaded.save().unwrap()).unwrap();
    }
    assert_eq!(reloaded.hash(), world.hash());
}

fn edited_state(world: &World, edit: impl FnOnce(&mut Vec<u8>)) -> WorldState {
    let mut state = world.capture_state().unwrap();
    edit(
        &mut state
            .parts
            .iter_mut()
            .find(|part| &*part.name == "parts/dotwork:physics")
            .unwrap()
            .data
            .bytes,
    );
    state
}

#[test]
fn a_damaged_simulation_is_refused_by_name() {
    let (world, _) = pile();
    // The part begins with gravity, and this makes it a NaN.
    let state = edited_state(&world, |bytes| bytes[..4].fill(0xff));
    let message = world.prepare_restore(&state).err().unwrap().to_string();
    assert!(message.contains("physics") && message.contains("is damaged"), "{message}");
}

#[test]
fn forged_bytes_are_refused_or_harmless() {
    let (mut world, _) = with_ground();
    dropped(&mut world, 0.5, BoxCollider::default());
    world.spawn((
        LocalTransform::from_xyz(0.0, 1.5, 0.0),
        Rigidbody::kinematic(),
        SphereCollider::default(),
    ));
    steps(&mut world, 3);
    let mut length = 0;
    edited_state(&world, |bytes| length = bytes.len());
    let (mut refused, mut accepted) = (0, 0);
    let mut victim = empty();
    let honest = world.save().unwrap();
    // As a float's top byte these make it huge, or hugely negative or a NaN.
    for (place, byte) in (0..length).flat_map(|place| [(place, 0x7e), (place, 0xff)]) {
        let state = edited_state(&world, |bytes| bytes[place] = byte);
        let Ok(restore) = victim.prepare_restore(&state) else {
            refused += 1;
            continue;
        };
        accepted += 1;
        victim.load_save(&honest).unwrap();
        restore.apply(&mut victim);
        victim.resource::<Physics>().raycast(Vec3::Y * 9.0, Vec3::NEG_Y, 20.0);
        _ = victim.update(STEP);
        let poses = victim.query::<&LocalTransform>();
        assert!(poses.iter().all(|pose| pose.position.is_finite() && pose.rotation.is_finite()));
        let after = victim.capture_state().unwrap();
        assert!(victim.prepare_restore(&after).is_ok(), "byte {place} spoils later saves");
    }
    assert!(refused > 50 && accepted > 50, "{refused} refused, {accepted} accepted");
}

#[test]
fn a_save_of_the_first_release_goes_on_with_its_contacts_and_sleepers() {
    let mut world = empty();
    let path = "/../../released/0.1.0/fixtures/physics.save.dws";
    world.load_save_file(env!("CARGO_MANIFEST_DIR").to_owned() + path).unwrap();
    let bodies = world.query::<(Entity, &Rigidbody)>().entities();
    assert!(bodies.iter().all(|&it| body(&mut world, it).can_sleep));
    assert_eq!(bodies.iter().filter(|&&it| physics(&world).is_sleeping(it)).count(), 3);
    let mut again = empty();
    again.load_save(&world.save().unwrap()).unwrap();
    let events = events_of::<CollisionEvent>(&mut world, 10);
    assert!(events.len() > 20 && events.iter().all(|event| event.phase != Phase::Enter));
    assert_eq!(events_of::<CollisionEvent>(&mut again, 10), events);
    assert_eq!(again.hash(), world.hash());
}

#[test]
fn rays_and_sleepers_are_the_same_straight_after_a_load() {
    let (mut world, _) = with_ground();
    let cube = dropped(&mut world, 0.5, BoxCollider::default());
    steps(&mut world, 50);
    let mut loaded = empty();
    loaded.load_save(&world.save().unwrap()).unwrap();
    let [hit, expected] = [&loaded, &world]
        .map(|it| it.resource::<Physics>().raycast(Vec3::Y * 3.0, Vec3::NEG_Y, 9.0).unwrap());
    assert_eq!((hit, hit.party.body), (expected, Some(cube)));
    loaded.read_events::<CollisionEvent>("test").for_each(drop);
    steps(&mut loaded, 1);
    assert_eq!(loaded.read_events::<CollisionEvent>("test").len(), 0);
}
