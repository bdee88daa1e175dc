//! `feed` and `feed_adjacent`: a frame moves one entity in a hundred, and a host then learns exactly
//! which, and copies their positions. The movers are random in one row and neighbours in the other.
//!
//! Ours also works out the movers' matrices, since those are what a feed gives. bevy is spared its
//! transform systems, and filters by `Changed` on the transform itself.

use crate::{Catalog, Checksum, Trial, Unit, Workload, inputs, support};

/// One entity in this many moves in a frame.
const RARITY: usize = 100;

pub fn define(catalog: &mut Catalog) {
    define_row::<true>(catalog, "feed");
    define_row::<false>(catalog, "feed_adjacent");
}

fn define_row<const SCATTERED: bool>(catalog: &mut Catalog, name: &'static str) {
    let workload = Workload::new(name, 100_000, Unit::MicrosPerRun, expected::<SCATTERED>);
    let mut sides = catalog.add(workload.target(1.0));
    sides.ours(ours::set_up::<SCATTERED>);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", bevy::set_up::<SCATTERED>);
}

/// The entities that each frame moves. Every entity moves once in `RARITY` frames.
struct Movers<E> {
    order: Vec<E>,
    frames: usize,
}

impl<E: Copy> Movers<E> {
    fn new(entities: impl IntoIterator<Item = E>, is_scattered: bool) -> Self {
        let mut order: Vec<E> = entities.into_iter().collect();
        if is_scattered {
            let count = order.len();
            let others = inputs::generate(count, |random| random.below(count));
            others.into_iter().enumerate().for_each(|(index, other)| order.swap(index, other));
        }
        Self { order, frames: 0 }
    }

    fn frame(&mut self) -> impl Iterator<Item = E> {
        let count = self.order.len().div_ceil(RARITY);
        let first = (self.frames % RARITY * count).min(self.order.len());
        self.frames += 1;
        self.order[first..].iter().take(count).copied()
    }
}

/// What the host has been told, by the index of each entity: its height, and how often it moved.
struct Host(Vec<[f32; 2]>);

impl Host {
    fn new(indexes: impl IntoIterator<Item = usize>) -> Self {
        Self(vec![[0.0; 2]; indexes.into_iter().max().map_or(0, |last| last + 1)])
    }

    #[inline]
    fn tell(&mut self, index: usize, height: f32) {
        self.0[index] = [height, self.0[index][1] + 1.0];
    }

    fn checksum(&self) -> Checksum {
        Checksum::of(self.0.iter().copied().filter(|&[_, times]| times > 0.0))
    }
}

fn expected<const SCATTERED: bool>(size: usize, steps: usize) -> Checksum {
    let (mut host, mut movers) = (Host::new(0..size), Movers::new(0..size, SCATTERED));
    for _ in 0..steps {
        movers.frame().for_each(|index| host.tell(index, host.0[index][0] + 0.5));
    }
    host.checksum()
}

mod ours {
    use dotwork::feed::Feed;
    use dotwork::prelude::{LocalToWorld, LocalTransform, Lookup, World};

    use super::*;
    use crate::components::DELTA_TIME;

    fn frame((world, feed, host): &mut (World, Feed, Host)) {
        world.update(DELTA_TIME).expect("no system fails");
        let changes = feed.read(world);
        for index in changes.moved().iter().map(|entity| entity.index() as usize) {
            host.tell(index, changes.poses()[index].w_axis.y);
        }
    }

    pub fn set_up<const SCATTERED: bool>(size: usize) -> Trial {
        let (mut world, mut feed) = (support::world_on(1), Feed::new());
        let entities = world
            .spawn_batch((0..size).map(|_| (LocalTransform::IDENTITY, LocalToWorld::IDENTITY)));
        let host = Host::new(entities.iter().map(|entity| entity.index() as usize));
        let mut movers = Movers::new(entities, SCATTERED);
        world.add_system(move |mut transforms: Lookup<&mut LocalTransform>| {
            transforms.try_get_each_mut(movers.frame(), |it| it.unwrap().position.y += 0.5);
        });
        feed.read(&world);
        Trial::warm((world, feed, host), frame, |(_, _, host)| host.checksum())
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{Changed, Component, Entity, Query, QueryState, Schedule, World};

    use super::*;

    /// The size of bevy's own: a translation, a rotation and a scale.
    #[derive(Component, Default)]
    struct Transform([f32; 10]);

    type Moved = QueryState<(Entity, &'static Transform), Changed<Transform>>;

    fn frame((world, schedule, moved, host): &mut (World, Schedule, Moved, Host)) {
        schedule.run(world);
        moved.iter(world).for_each(|(entity, it)| host.tell(entity.index_u32() as usize, it.0[1]));
        world.clear_trackers();
    }

    pub fn set_up<const SCATTERED: bool>(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        let entities: Vec<Entity> =
            world.spawn_batch((0..size).map(|_| Transform::default())).collect();
        let host = Host::new(entities.iter().map(|entity| entity.index_u32() as usize));
        let mut movers = Movers::new(entities, SCATTERED);
        schedule.add_systems(move |mut transforms: Query<&mut Transform>| {
            movers.frame().for_each(|entity| transforms.get_mut(entity).unwrap().0[1] += 0.5);
        });
        let moved: Moved = world.query_filtered();
        world.clear_trackers();
        Trial::warm((world, schedule, moved, host), frame, |(.., host)| host.checksum())
    }
}
