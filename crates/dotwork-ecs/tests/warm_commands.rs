//! Once their memory has grown to suit, commands and filtered queries allocate nothing. This is a
//! program of its own, since it replaces the allocator.

#![allow(unsafe_code)]

extern crate self as dotwork;

use std::alloc::{self, GlobalAlloc, Layout};
use std::cell::Cell;

use dotwork_ecs::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes every call on to the system's allocator, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: passed on to the caller.
        unsafe { alloc::System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: passed on to the caller.
        unsafe { alloc::System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Component, Clone, Copy)]
struct Age(u32);

#[derive(Component, Clone, Copy)]
struct Owner(Entity);

#[derive(Component, Clone, Copy)]
struct Old;

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Lit;

#[derive(Event)]
struct Born(#[allow(dead_code)] Entity);

fn grow_old(ages: Query<(Entity, &mut Age)>, mut commands: Commands) {
    ages.with(&mut commands).schedule_parallel(|(entity, age), commands| {
        age.0 += 1;
        match age.0 {
            1 => commands.set_enabled::<Lit>(entity, entity.index() % 3 == 0),
            2 => commands.add(entity, Old),
            4 => commands.remove::<Old>(entity),
            5 => commands.destroy(entity),
            _ => {}
        }
    });
}

fn look(mut lit: Query<&Age, With<Lit>>) {
    let mut total = 0;
    lit.for_each(|age| total += age.0);
    assert_eq!(total, lit.iter().map(|age| age.0).sum::<u32>());
}

#[test]
fn a_warm_frame_of_commands_allocates_nothing() {
    let mut world = World::new();
    let prefab = world.spawn((Prefab, Age(0), Lit, Owner(Entity::NULL)));
    let breed = move |mut commands: Commands| {
        let parent = commands.instantiate(prefab);
        for _ in 0..300 {
            commands.spawn((Age(0), Lit, Owner(parent)));
        }
        commands.send(Born(parent));
        commands.run(parent, |world, parent| Ok(world.set_enabled::<Lit>(parent, false)?));
    };
    world.add_system(breed).add_system(grow_old).add_system(look);
    let mut allocations_in = |frames: usize| {
        let before = ALLOCATIONS.get();
        (0..frames).for_each(|_| world.update(0.0).unwrap());
        ALLOCATIONS.get() - before
    };
    assert_ne!(allocations_in(40), 0);
    assert_eq!(allocations_in(10), 0);
    assert_eq!((world.entity_count(), world.skipped_commands().len()), (1 + 5 * 301, 0));
}
