//! Layers, the collision matrix and exclusions.

use dotwork_physics::{
    BoxCollider, Layer, LayerMask, LayerMatrix, Phase, Physics, Rigidbody, TriggerEvent,
};
use dotwork_transform::LocalTransform;

use crate::support::*;

#[test]
fn a_sleeper_falls_through_whichever_way_it_is_told_to_ignore_the_ground() {
    for way in 0..5 {
        let (mut world, ground) = with_ground();
        world.add(ground, Layer::new(31)).unwrap();
        let [ghost, solid] = [0.0, 3.0]
            .map(|x| spawn_form(&mut world, Form::Box, [x, 0.5, 0.0], Rigidbody::default()));
        world.add(ghost, Layer::new(4)).unwrap();
        world.resource_mut::<Physics>().set_layers_collide(5, 31, false);
        steps(&mut world, 50);
        assert!(physics(&world).is_sleeping(ghost));
        let mut exclude = |entity, layer| {
            world.get_mut::<BoxCollider>(entity).unwrap().exclude_layers = LayerMask::of(&[layer]);
        };
        match way {
            0 => exclude(ghost, 31),
            1 => exclude(ground, 4),
            2 => world.resource_mut::<Physics>().set_layers_collide(31, 4, false),
            3 => _ = world.spawn(LayerMatrix::default().ignoring(4, 31)),
            _ => world.get_mut::<Layer>(ghost).unwrap().index = 5,
        }
        steps(&mut world, 50);
        assert!(position(&world, ghost).y < -3.0, "way {way}");
        assert_height(&world, solid, 0.5);
    }
}

#[test]
fn the_matrix_applies_to_triggers_at_rest() {
    let mut world = empty();
    world.spawn((LocalTransform::IDENTITY, BoxCollider::default().into_trigger(), Layer::new(2)));
    spawn_form(&mut world, Form::Sphere, [0.0; 3], Rigidbody::kinematic());
    events_of::<TriggerEvent>(&mut world, 40);
    for (collide, expected) in [(false, &[Phase::Exit][..]), (true, &[Phase::Enter, Phase::Stay])] {
        world.resource_mut::<Physics>().set_layers_collide(0, 2, collide);
        let events = events_of::<TriggerEvent>(&mut world, 2);
        assert_eq!(events.iter().map(|it| it.phase).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_layer_past_the_last_is_reported() {
    let (mut world, ground) = with_ground();
    world.add(ground, Layer::default()).unwrap();
    world.get_mut::<Layer>(ground).unwrap().index = 32;
    assert!(world.update(STEP).unwrap_err().to_string().contains("`Layer` from 0 to 31"));
}
