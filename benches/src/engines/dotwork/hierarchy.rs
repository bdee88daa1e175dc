//! The row that propagates transforms.

use dotwork::prelude::*;

use crate::components::DELTA_TIME;
use crate::support::world_on;
use crate::{Checksum, THREADS, Trial, inputs};

fn move_roots(mut roots: Query<&mut LocalTransform, Without<Parent>>) {
    roots.for_each(|root| root.position.x += 1.0);
}

pub fn propagate(size: usize) -> Trial {
    let mut world = world_on(THREADS);
    world.add_system(move_roots);
    let mut entities: Vec<Entity> = Vec::new();
    for node in inputs::forest(size) {
        let local = LocalTransform::from_position_rotation(node.position, node.rotation);
        let entity = world.spawn((local, LocalToWorld::IDENTITY));
        world.set_parent(entity, node.parent.map(|parent| entities[parent])).unwrap();
        entities.push(entity);
    }
    Trial::warm(
        world,
        |world| world.update(DELTA_TIME).unwrap(),
        |world| {
            let matrices = world.query::<&LocalToWorld>();
            Checksum::of(matrices.iter().map(|matrix| matrix.0.to_cols_array()))
        },
    )
}
