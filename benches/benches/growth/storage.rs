//! Queries and tables in worlds with many archetypes, shared values or types.

use std::alloc::Layout;
use std::hint::black_box;

use dotwork::ecs::{ComponentId, RuntimeComponent};
use dotwork::index::Indexes;
use dotwork::prelude::*;
use dotwork::storage::Values;

use crate::Growth;

#[derive(Component, Clone, Copy)]
struct Health(u32);

#[derive(Component, Clone, Copy)]
struct Spark;

#[derive(Component, Clone, Copy, PartialEq)]
#[component(shared)]
struct Cell(u32);

#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[component(tracked)]
struct Tile(u32);

fn define_types(world: &mut World, count: usize) -> Vec<ComponentId> {
    let define = |number: usize| {
        world.define(RuntimeComponent::new(&format!("T{number}"), Layout::new::<u32>())).unwrap()
    };
    (0..count).map(define).collect()
}

fn default_of(world: &World, component: ComponentId) -> Values {
    Values::default_of(world.store().info(component)).unwrap()
}

/// A world with an entity in each of many archetypes, and ten systems that count them all.
struct Crowd {
    world: World,
    tags: Vec<ComponentId>,
    archetypes: usize,
}

impl Crowd {
    fn new(archetypes: usize) -> Self {
        let mut world = World::new();
        for number in 0..10 {
            let count = |query: Query<&Health>| _ = black_box(query.count());
            world.add_system(count.named(&format!("count {number}")));
        }
        let tags = define_types(&mut world, 24);
        let mut crowd = Self { world, tags, archetypes: 0 };
        (0..archetypes).for_each(|_| crowd.add_archetype());
        crowd.frame();
        crowd
    }

    /// Spawns an entity whose tags are the bits of a number that has not been used yet.
    fn add_archetype(&mut self) {
        self.archetypes += 1;
        let tags = self.tags.iter().enumerate().filter(|(bit, _)| self.archetypes >> bit & 1 == 1);
        let columns = tags.map(|(_, &tag)| default_of(&self.world, tag)).collect();
        let entity = self.world.spawn_values(1, columns).unwrap()[0];
        self.world.add(entity, Health(1)).unwrap();
    }

    fn frame(&mut self) {
        self.world.update(0.016).unwrap();
    }

    /// Two frames: one after a spawn, and one after the entity is destroyed again.
    fn spawn_and_destroy(&mut self, bundle: impl dotwork::ecs::Bundle) {
        let entity = self.world.spawn(bundle);
        self.frame();
        self.world.destroy(entity);
        self.frame();
    }
}

pub fn rows(growth: &mut Growth<'_>) {
    // Equal times: the queries do not match the entity.
    growth.row("unrelated_spawn", 1000, Crowd::new, |bencher, crowd| {
        bencher.iter(|| crowd.spawn_and_destroy(Spark));
    });

    // Equal times: the queries match it, and its chunk has another entity.
    let with_neighbour = |archetypes: usize| {
        let mut crowd = Crowd::new(archetypes);
        crowd.world.spawn(Health(1));
        crowd
    };
    growth.row("related_spawn", 1000, with_neighbour, |bencher, crowd| {
        bencher.iter(|| crowd.spawn_and_destroy(Health(1)));
    });

    // Less than ten apart, for 20 frames: only making room in each query's list grows with it.
    growth.row("new_archetype", 1000, std::convert::identity, |bencher, &mut archetypes| {
        let frames = |crowd: &mut Crowd| {
            for _ in 0..20 {
                crowd.add_archetype();
                crowd.frame();
            }
        };
        let size = criterion::BatchSize::PerIteration;
        bencher.iter_batched_ref(|| Crowd::new(archetypes), frames, size);
    });

    // Equal times: one value among many.
    let with_cells = |cells: usize| {
        let mut world = World::new();
        for cell in 0..cells as u32 {
            let entity = world.spawn(Health(cell));
            world.set_shared(entity, Cell(cell)).unwrap();
        }
        world
    };
    growth.row("with_shared", 10_000, with_cells, |bencher, world| {
        let mut cells = (0..10_000).cycle().map(Cell);
        bencher.iter(|| {
            let query = world.query::<&Health>().with_shared_exact(&cells.next().unwrap());
            query.iter().map(|health| health.0).sum::<u32>()
        });
    });

    // Less than ten apart, for 100 writes: only the look at each span's stamps grows with the index.
    let with_tiles = |units: usize| {
        let mut world = World::new();
        let units = world.add_index::<Tile>().spawn_batch((0..units as u32).map(|it| Tile(it / 4)));
        world.index::<Tile>();
        (world, units)
    };
    growth.row("index_catch_up", 10_000, with_tiles, |bencher, (world, units)| {
        bencher.iter(|| {
            for &unit in units.iter().step_by(units.len() / 100) {
                world.get_mut::<Tile>(unit).unwrap().0 ^= 1;
            }
            world.index::<Tile>().len()
        });
    });

    // Ten apart, as the memory is: a world with one entity of each type.
    growth.row("many_types", 400, std::convert::identity, |bencher, &mut types| {
        bencher.iter(|| {
            let mut world = World::new();
            for component in define_types(&mut world, types) {
                world.spawn_values(1, vec![default_of(&world, component)]).unwrap();
            }
            world
        });
    });
}
