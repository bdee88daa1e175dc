//! Checks that baking scene text takes time linear in its size, whatever the scene's shape.
//!
//! `cargo run --release -p dotwork-bake --example scaling` fails if an object costs three times as
//! much among 100,000 as among 10,000. Quadratic work would make that ten times.

#![allow(clippy::print_stdout, reason = "it is a program")]

extern crate self as dotwork;

use std::process::ExitCode;
use std::time::Instant;

use dotwork_authoring::{Authoring, Loader, MemoryFiles, ObjectRef};
use dotwork_bake::{__authoring, Bake, BakeError, Baker, Bakery, TransformUsage};
use dotwork_ecs::{__ecs, Component, Entity};

#[derive(Component, Clone, Copy)]
struct Follows(Entity);

#[derive(Authoring)]
struct Follower {
    leader: ObjectRef,
}

impl Bake for Follower {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        let leader = baker.entity_of(self.leader, TransformUsage::RENDERABLE);
        baker.add(entity, Follows(leader))
    }
}

/// The keys of object number `n`, which is not the first.
type Shape = fn(usize) -> String;

const SHAPES: [(&str, Shape); 7] = [
    ("flat", |n| format!("name = '{n}'\nposition = [{n}, 0, 0]\nFollower = {{}}")),
    ("one name", |_| "name = 'Cube'\nFollower = {}".to_owned()),
    ("one parent", |n| format!("name = '{n}'\nparent = '0'\nFollower = {{}}")),
    ("one chain", |n| format!("name = '{n}'\nparent = '{}'\nFollower = {{}}", n - 1)),
    ("one target", |n| format!("name = '{n}'\nFollower.leader = '0'")),
    ("sections", |n| format!("name = '{n}'\nsection = {}\nFollower.leader = '0'", n / 10)),
    ("instances", |n| format!("name = '{n}'\nprefab = 'part.toml'\nFollower.leader = '0'")),
];

fn microseconds_per_object(objects: usize, shape: Shape) -> Result<f64, BakeError> {
    let rest: String = (1..objects).map(|n| format!("[[object]]\n{}\n", shape(n))).collect();
    let files = MemoryFiles::new()
        .with("scene.toml", format!("[[object]]\nname = '0'\nFollower = {{}}\n{rest}"))
        .with("part.toml", "[[object]]\nFollower = {}");
    let mut bakery = Bakery::new(Loader::new(files));
    let start = Instant::now();
    bakery.add::<Follower>()?.bake("scene.toml")?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / objects as f64)
}

fn main() -> Result<ExitCode, BakeError> {
    let mut is_linear = true;
    println!("{:<14}{:>8}{:>9}", "µs per object", "10,000", "100,000");
    for (name, shape) in SHAPES {
        let few = microseconds_per_object(10_000, shape)?;
        let many = microseconds_per_object(100_000, shape)?;
        println!("{name:<14}{few:>8.1}{many:>9.1}");
        is_linear &= many < 3.0 * few;
    }
    Ok(if is_linear { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
