//! Random edits, applied to a world and to a plain list that is too simple to be wrong.

use dotwork_ecs::{Component, Entity, World};
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform, PostTransformMatrix};
use glam::{Mat4, Vec3};

use crate::support::*;

/// Spreads the entities over chunks, so that few share a change stamp.
#[derive(Component)]
#[component(shared)]
struct Bucket(u32);

#[derive(Clone, Copy)]
struct Node {
    entity: Entity,
    parent: Option<Entity>,
    local: Mat4,
    post: Mat4,
}

/// Siblings are in the order of the list.
#[derive(Default)]
struct Model(Vec<Node>);

impl Model {
    fn node(&mut self, entity: Entity) -> &mut Node {
        self.0.iter_mut().find(|node| node.entity == entity).unwrap()
    }

    /// The entity and its ancestors.
    fn line(&self, entity: Entity) -> Vec<Node> {
        let find = |entity| self.0.iter().find(|node| node.entity == entity).copied();
        std::iter::successors(find(entity), |node| find(node.parent?)).collect()
    }

    fn is_within(&self, entity: Entity, ancestor: Entity) -> bool {
        self.line(entity).iter().any(|node| node.entity == ancestor)
    }

    fn children(&self, parent: Entity) -> Vec<Entity> {
        self.0.iter().filter(|node| node.parent == Some(parent)).map(|node| node.entity).collect()
    }

    fn put_last(&mut self, entity: Entity, parent: Option<Entity>) {
        let node = Node { parent, ..*self.node(entity) };
        self.0.retain(|other| other.entity != entity);
        self.0.push(node);
    }

    fn destroy(&mut self, entity: Entity) {
        self.0.retain(|node| node.entity != entity);
        self.0.iter_mut().for_each(|node| node.parent = node.parent.filter(|&it| it != entity));
    }
}

fn edit(world: &mut World, model: &mut Model, dice: &mut Dice) {
    let local = dice.transform();
    if model.0.len() < 3 || dice.below(60) > model.0.len() {
        let entity = world.spawn((local, LocalToWorld::IDENTITY));
        world.set_shared(entity, Bucket(dice.below(30) as u32)).unwrap();
        return model.0.push(Node {
            entity,
            parent: None,
            local: local.to_matrix(),
            post: Mat4::IDENTITY,
        });
    }
    let [node, other] = [(); 2].map(|()| model.0[dice.below(model.0.len())]);
    let entity = node.entity;
    match dice.below(16) {
        0..6 => {
            let parent = Some(other.entity).filter(|_| dice.below(8) > 0);
            let is_cycle = parent.is_some_and(|parent| model.is_within(parent, entity));
            assert_eq!(world.set_parent(entity, parent).is_err(), is_cycle);
            if !is_cycle && node.parent != parent {
                model.put_last(entity, parent);
            }
        }
        6..9 => {
            *world.get_mut::<LocalTransform>(entity).unwrap() = local;
            model.node(entity).local = local.to_matrix();
        }
        9 => {
            let post = PostTransformMatrix::from_scale(Vec3::ONE + dice.vector(0.3));
            world.add(entity, post).unwrap();
            model.node(entity).post = post.0;
        }
        10 => {
            world.remove::<PostTransformMatrix>(entity);
            model.node(entity).post = Mat4::IDENTITY;
        }
        11 => {
            world.destroy(entity);
            model.destroy(entity);
        }
        12 => {
            let all = model.0.iter().map(|node| node.entity);
            let family: Vec<_> = all.filter(|&it| model.is_within(it, entity)).collect();
            assert_eq!(world.destroy_recursive(entity), family.len());
            family.into_iter().for_each(|member| model.destroy(member));
        }
        13 => model.0.push(Node { entity: world.instantiate(entity).unwrap(), ..node }),
        14 => {
            let index = dice.below(4);
            assert_eq!(world.set_sibling_index(entity, index).is_ok(), node.parent.is_some());
            let mut siblings = node.parent.map_or(Vec::new(), |parent| model.children(parent));
            siblings.retain(|&sibling| sibling != entity);
            siblings.insert(index.min(siblings.len()), entity);
            siblings.into_iter().for_each(|sibling| model.put_last(sibling, node.parent));
        }
        _ => {
            let mut fresh = world_with(0);
            let map = fresh.move_all_from(world).unwrap();
            for node in &mut model.0 {
                (node.entity, node.parent) =
                    (map.get(node.entity), node.parent.map(|it| map.get(it)));
            }
            *world = fresh;
        }
    }
}

#[test]
fn random_edits_agree_with_a_naive_model() {
    for seed in 0..8 {
        let (mut world, mut model, mut dice) = (world_with(0), Model::default(), Dice::new(seed));
        for _ in 0..200 {
            (0..dice.below(5)).for_each(|_| edit(&mut world, &mut model, &mut dice));
            assert_well_formed(&mut world);
            frame(&mut world);
            assert_eq!(world.entity_count(), model.0.len());
            for &Node { entity, parent, .. } in &model.0 {
                assert_eq!(world.parent(entity), parent, "seed {seed}");
                assert_eq!(listed(&world, entity), model.children(entity), "seed {seed}");
                let line = model.line(entity);
                let expected = line.iter().rev().map(|node| node.local * node.post).product();
                assert_same_matrix(matrix(&world, entity), expected);
            }
        }
    }
}
