//! The plain pool and the pool of objects.

use dotwork_ecs::Random;

use crate::support::*;

fn numbers(options: PoolOptions) -> Pool<u32> {
    let mut next = 0..;
    Pool::new(options, move || next.next().unwrap())
}

#[test]
fn a_pool_prewarms_lends_first_in_first_out_and_grows_by_its_batch() {
    let mut pool = numbers(PoolOptions::new(2).with_batch(3));
    assert_eq!((pool.created(), pool.idle()), (2, 2));
    let [first, second] = [(); 2].map(|()| pool.lend().unwrap());
    [second, first].into_iter().for_each(|loan| pool.give_back(loan).unwrap());
    let loans = [(); 3].map(|()| pool.lend().unwrap());
    assert_eq!(loans.map(|loan| *pool.get(loan).unwrap()), [1, 0, 2]);
    assert_eq!((pool.created(), pool.lent()), (5, 3));

    let mut empty = numbers(PoolOptions::new(0));
    empty.lend().unwrap();
    assert_eq!(empty.created(), 1);
}

#[test]
fn a_loan_goes_back_once_and_to_its_own_pool() {
    let [mut pool, mut other] = [(); 2].map(|()| numbers(PoolOptions::new(1)));
    let (loan, foreign) = (pool.lend().unwrap(), other.lend().unwrap());
    assert_eq!(pool.give_back(foreign), Err(PoolError::Foreign));
    assert_eq!([pool.give_back(loan), pool.give_back(loan)], [Ok(()), Err(PoolError::NotLent)]);
    pool.lend().unwrap();
    assert_eq!(pool.give_back(loan), Err(PoolError::NotLent));
}

#[test]
fn at_its_cap_a_pool_refuses() {
    let mut pool = numbers(PoolOptions::new(2).with_cap(3, AtCap::Refuse));
    assert_eq!([(); 4].map(|()| pool.lend().err()), [None, None, None, Some(PoolError::Exhausted)]);
    assert_eq!(pool.created(), 3);
}

#[test]
fn at_its_cap_a_pool_can_take_back_the_oldest_loan_of_lowest_priority() {
    let (mut pool, mut random) =
        (numbers(PoolOptions::new(8).with_cap(8, AtCap::Reclaim)), Random::new(1));
    let mut model: Vec<(i32, Loan)> = Vec::new();
    for _ in 0..2000 {
        if !model.is_empty() && random.chance(0.4) {
            let (_, loan) = model.remove(random.below(model.len() as u32) as usize);
            pool.give_back(loan).unwrap();
            continue;
        }
        let priority = random.below(4) as i32;
        let loan = pool.lend_with_priority(priority).unwrap();
        if model.len() == 8 {
            let (_, lowest) = model.remove((0..8).min_by_key(|&index| model[index].0).unwrap());
            assert_eq!(pool.get(lowest), Err(PoolError::NotLent));
        }
        model.push((priority, loan));
        assert!(model.iter().all(|&(_, loan)| pool.get(loan).is_ok()));
    }
}

#[derive(Fields)]
struct Bullet {}

impl Behaviour for Bullet {
    fn on_enable(&mut self, cx: &mut Context<Self>) {
        log(cx, format!("on@{}", cx.position().x));
    }

    fn on_disable(&mut self, cx: &mut Context<Self>) {
        log(cx, format!("off@{}", cx.position().x));
    }
}

fn pool_of(behaviour: impl Behaviour, options: PoolOptions) -> (World, Handle<ObjectPool>) {
    let mut world = new_world();
    let prefab = GameObject::new_prefab(&mut world, "Bullet");
    prefab.add_behaviour(&mut world, behaviour).unwrap();
    GameObject::new(&mut world, "Trail").set_parent(&mut world, prefab).unwrap();
    let holder = GameObject::new(&mut world, "Pool");
    let pool = holder.add_behaviour(&mut world, ObjectPool::new(prefab, options)).unwrap();
    (world, pool)
}

fn lend(world: &mut World, pool: Handle<ObjectPool>, x: f32) -> GameObject {
    pool.lend(world, Vec3::X * x, Quat::IDENTITY).unwrap()
}

#[test]
fn objects_are_placed_and_then_activated_also_just_after_growing() {
    let (mut world, pool) = pool_of(Bullet {}, PoolOptions::new(2).with_batch(3));
    assert_eq!((pool.created(&world), trace(&world).as_str()), (2, ""));
    let [first, second] = [1.0, 2.0].map(|x| lend(&mut world, pool, x));
    [second, first].into_iter().for_each(|object| pool.give_back(&mut world, object).unwrap());
    assert_eq!([3.0, 4.0, 5.0].map(|x| lend(&mut world, pool, x))[..2], [second, first]);
    assert_eq!(trace(&world), "on@1 on@2 off@2 off@1 on@3 on@4 on@5");
    assert_eq!((pool.created(&world), pool.lent(&world), pool.idle(&world)), (5, 3, 2));
    pool.give_back_all(&mut world).unwrap();
    assert_eq!((trace(&world).as_str(), pool.lent(&world)), ("off@3 off@4 off@5", 0));
}

#[test]
fn an_object_goes_back_once_and_only_if_it_was_lent() {
    let (mut world, pool) = pool_of(Bullet {}, PoolOptions::new(1));
    let object = lend(&mut world, pool, 0.0);
    let outcomes = [object, object, pool.game_object()]
        .map(|it| pool.give_back(&mut world, it).map_err(|it| it.kind()));
    assert_eq!(
        outcomes,
        [
            Ok(()),
            Err(BehaviourErrorKind::Pool(PoolError::NotLent)),
            Err(BehaviourErrorKind::Pool(PoolError::Foreign))
        ]
    );
}

#[test]
fn a_destroyed_object_is_never_lent_and_does_not_count_toward_the_cap() {
    let (mut world, pool) = pool_of(Bullet {}, PoolOptions::new(2).with_cap(2, AtCap::Refuse));
    let [idle, lent] = [(); 2].map(|()| lend(&mut world, pool, 0.0));
    let refusal = pool.lend(&mut world, Vec3::ZERO, Quat::IDENTITY).unwrap_err();
    assert_eq!(refusal.kind(), BehaviourErrorKind::Pool(PoolError::Exhausted));
    pool.give_back(&mut world, idle).unwrap();
    idle.destroy(&mut world);
    world.destroy(lent.entity());
    assert!(
        [(); 2].map(|()| lend(&mut world, pool, 0.0)).iter().all(|object| object.is_alive(&world))
    );
    assert_eq!((pool.created(&world), pool.lent(&world)), (4, 2));
}

#[test]
fn a_reclaimed_object_is_deactivated_before_it_is_lent_again() {
    let (mut world, pool) = pool_of(Bullet {}, PoolOptions::new(2).with_cap(2, AtCap::Reclaim));
    let [_, low, again] = [(1.0, 5), (2.0, 1), (3.0, 9)].map(|(x, priority)| {
        pool.lend_with_priority(&mut world, Vec3::X * x, Quat::IDENTITY, priority).unwrap()
    });
    assert_eq!((trace(&world).as_str(), again), ("on@1 on@2 off@2 on@3", low));
}

#[test]
fn an_object_can_give_itself_back_while_it_is_being_lent() {
    let (mut world, pool) = pool_of(Probe { label: "a".into() }, PoolOptions::new(1));
    on(&mut world, "a.enable", move |cx| pool.give_back(cx, cx.game_object()).unwrap());
    lend(&mut world, pool, 0.0);
    assert_eq!((trace(&world).as_str(), pool.idle(&world)), ("a.awake a.enable a.disable", 1));
}

#[test]
fn a_copy_of_a_pool_has_its_own_stock_and_idle_objects_go_with_their_pool() {
    let (mut world, pool) = pool_of(Bullet {}, PoolOptions::new(2));
    let lent = lend(&mut world, pool, 0.0);
    let copy = GameObject::instantiate(&mut world, pool.game_object()).unwrap();
    let copy = copy.behaviour::<ObjectPool>(&world).unwrap();
    let before = world.entity_count();
    pool.game_object().destroy(&mut world);
    frame(&mut world, TICK);
    assert_eq!((copy.idle(&world), copy.lent(&world)), (2, 0));
    assert_eq!((before - world.entity_count(), lent.is_active(&world)), (3, true));
}

#[test]
fn warm_pools_lend_and_take_back_without_allocating() {
    let options = PoolOptions::new(40).with_cap(40, AtCap::Reclaim);
    let ((mut world, objects), mut plain) = (pool_of(Silent {}, options), numbers(options));
    let mut round = |world: &mut World| {
        let loans = [(); 40].map(|()| plain.lend().unwrap());
        loans.into_iter().for_each(|loan| plain.give_back(loan).unwrap());
        let lent = [(); 50].map(|()| lend(world, objects, 1.0));
        lent[..20].iter().for_each(|&object| objects.give_back(world, object).unwrap());
        objects.give_back_all(world).unwrap();
    };
    assert!(allocation_counter::measure(|| round(&mut world)).count_total > 0);
    round(&mut world);
    assert_eq!(
        allocation_counter::measure(|| (0..20).for_each(|_| round(&mut world))).count_total,
        0
    );
    assert_eq!(objects.created(&world), 40);
}
