//! Entities, the hierarchy and watched components.

use bevy_app::App;
use bevy_ecs::prelude::{ChildOf, Name};
use bevy_transform::components::GlobalTransform;
use dotwork::ecs::{Component, Entity, Random};
use dotwork::feed::Space;
use dotwork::glam::{Mat4, Quat, Vec3};
use dotwork::scene::{Saves, Snapshot};
use dotwork::transform::{Hierarchy, LocalToWorld, LocalTransform, PostTransformMatrix};
use dotwork_bevy::{Dotwork, Mirror, Mirrored};

use crate::support::*;

/// Checks that Bevy's own propagation puts every mirror where its entity is, below the right parent.
#[track_caller]
fn assert_mirrored(app: &mut App) {
    let placed = game(app).query::<(Entity, &LocalToWorld)>();
    let placed: Vec<(Entity, Mat4)> =
        placed.iter().map(|(entity, pose)| (entity, pose.0)).collect();
    assert_eq!(count::<Mirror>(app), placed.len());
    for (entity, pose) in placed {
        assert_eq!(get::<Mirror>(app, entity).unwrap().entity(), entity);
        let shown = get::<GlobalTransform>(app, entity).unwrap().to_matrix().to_cols_array();
        let (shown, expected) = (Mat4::from_cols_array(&shown), Space::RightHanded.matrix(pose));
        assert!(shown.abs_diff_eq(expected, 1e-3), "{entity} is at {shown}, not {expected}");
        let parent = game(app).parent(entity).and_then(|parent| mirror(app, parent));
        assert_eq!(get::<ChildOf>(app, entity).map(ChildOf::parent), parent);
    }
}

#[test]
fn mirrors_follow_random_changes_rollbacks_and_loads() {
    let (mut app, mut random) = (start(plugin(|_| {})), Random::new(3));
    (0..12).for_each(|x| _ = spawn_at(&mut app, x as f32, 0.0, 1.0));
    let world = game(&mut app);
    let (mut snapshot, mut save) = (Snapshot::take(world).unwrap(), world.save().unwrap());
    for _ in 0..300 {
        spawn_at(&mut app, 1.0, 2.0, 3.0);
        let world = game(&mut app);
        for _ in 0..4 {
            let all: Vec<Entity> = world.store().entities().collect();
            let mut pick = || all.get(random.below(all.len() as u32 + 1) as usize).copied();
            let (Some(entity), other) = (pick(), pick()) else { continue };
            let position = random.vec3(Vec3::NEG_ONE, Vec3::ONE);
            let turn = Quat::from_scaled_axis(random.vec3(Vec3::NEG_ONE, Vec3::ONE));
            match random.below(20) {
                0..=4 => _ = world.add(entity, LocalTransform::new(position, turn, 1.1)),
                5..=9 => _ = world.set_parent(entity, other),
                10..=12 => _ = world.set_entity_enabled(entity, random.chance(0.6)),
                13..=15 => _ = world.destroy(entity),
                16 => snapshot = Snapshot::take(world).unwrap(),
                17 => snapshot.restore(world).unwrap(),
                18 => save = world.save().unwrap(),
                _ => world.load_save(&save).unwrap(),
            }
        }
        app.update();
        assert_mirrored(&mut app);
    }
}

#[test]
fn scales_that_differ_by_axis_mirror_or_vanish_are_kept() {
    let mut app = start(plugin(|_| {}));
    let [parent, child] = [1.0, 2.0].map(|x| spawn_at(&mut app, x, 0.0, 4.0));
    let world = game(&mut app);
    world.set_parent(child, Some(parent)).unwrap();
    world.get_mut::<LocalTransform>(child).unwrap().rotate_y(0.5);
    for scale in [Vec3::new(1.0, 2.0, 3.0), Vec3::new(1.0, -2.0, 1.0), Vec3::ZERO, Vec3::ONE] {
        game(&mut app).add(parent, PostTransformMatrix::from_scale(scale)).unwrap();
        app.update();
        assert_mirrored(&mut app);
    }
}

#[test]
fn a_child_can_stay_where_it_is_while_its_parent_moves() {
    let mut app = start(plugin(|_| {}));
    let [parent, child] = [1.0, 2.0].map(|x| spawn_at(&mut app, x, 0.0, 0.0));
    game(&mut app).set_parent(child, Some(parent)).unwrap();
    app.update();
    game(&mut app).get_mut::<LocalTransform>(parent).unwrap().position.x += 4.0;
    game(&mut app).get_mut::<LocalTransform>(child).unwrap().position.x -= 4.0;
    app.update();
    assert_mirrored(&mut app);
}

#[test]
fn what_the_app_attaches_goes_with_a_mirror_and_a_despawned_mirror_does_no_harm() {
    let mut app = start(plugin(|_| {}));
    let [torch, hidden] = [1.0, 2.0].map(|x| spawn_at(&mut app, x, 0.0, 0.0));
    app.update();
    let [torch_mirror, hidden_mirror] = [torch, hidden].map(|it| mirror(&app, it).unwrap());
    let flame = app.world_mut().spawn(ChildOf(torch_mirror)).id();
    app.world_mut().despawn(hidden_mirror);

    game(&mut app).set_parent(torch, Some(hidden)).unwrap();
    game(&mut app).get_mut::<LocalTransform>(hidden).unwrap().position.y = 1.0;
    app.update();
    assert!(app.world().get_entity(flame).is_ok());
    game(&mut app).destroy_recursive(hidden);
    app.update();
    assert!(app.world().get_entity(flame).is_err());
}

#[test]
fn watched_components_are_copied() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Health(u32);

    let mut app = start(plugin(|_| {}).watching::<Health>());
    let unit = spawn_at(&mut app, 0.0, 0.0, 0.0);
    for health in [9, 4] {
        game(&mut app).add(unit, Health(health)).unwrap();
        app.update();
        assert_eq!(get(&app, unit), Some(&Mirrored(Health(health))));
    }
    game(&mut app).remove::<Health>(unit);
    app.update();
    assert_eq!(get::<Mirrored<Health>>(&app, unit), None);
}

#[test]
fn opening_another_scene_replaces_the_mirrors_unless_it_fails() {
    use dotwork::authoring::MemoryFiles;
    use dotwork::game::{Game, Sample};

    let hall = Sample::new("hall", "A door", |_| {
        MemoryFiles::new()
            .with("hall.scene.toml", "[[object]]\nname = 'Door'\nposition = [0, 0, 2]\nLight = {}")
    });
    let game = Game::new("test").with_sample(hall);
    let mut app = start(dotwork_bevy::DotworkPlugin::new(game).with_scene("hall"));
    let doors = |app: &mut App| {
        let mut named = app.world_mut().query::<(bevy_ecs::entity::Entity, &Name)>();
        Vec::from_iter(named.iter(app.world()).filter(|it| it.1.as_str() == "Door").map(|it| it.0))
    };
    let first = doors(&mut app);
    assert_eq!(first.len(), 1);

    assert!(app.world_mut().non_send_mut::<Dotwork>().open("no such scene").is_err());
    app.update();
    assert_eq!(doors(&mut app), first);
    app.world_mut().non_send_mut::<Dotwork>().open("hall").unwrap();
    app.update();
    assert!(matches!(doors(&mut app)[..], [door] if door != first[0]));
    assert_mirrored(&mut app);
}
