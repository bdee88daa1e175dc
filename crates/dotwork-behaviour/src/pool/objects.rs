//! A pool of game objects.
//!
//! Its methods are on its handle. So the pool is never on the call stack while the objects' own
//! callbacks run, and those may lend and give back too.

use std::{fmt, mem};

use dotwork_authoring::{AuthoringField, Fields, PrefabRef};
use dotwork_ecs::World;
use glam::{Quat, Vec3};

use super::stock::Stock;
use super::{AtCap, PoolOptions};
use crate::object::dormant_copy;
use crate::{AsWorld, Behaviour, BehaviourError, Context, GameObject, Handle, Original, PoolError};

/// A behaviour that keeps inactive copies of a prefab and lends them out, longest idle first. Use it
/// through its [`Handle`]. Once it has enough, neither lending nor taking back allocates.
///
/// It makes its first copies when it awakes, before other behaviours do. When it is destroyed its
/// idle copies go with it, and lent ones stay.
#[derive(Fields)]
pub struct ObjectPool {
    /// The prefab to copy.
    pub prefab: PrefabRef,
    /// The object to copy, if there is no `prefab`.
    pub original: GameObject,
    /// How many copies it makes at the start.
    #[field(default = 10, range = 0..=1_000_000)]
    pub size: u32,
    /// How many it makes when it has none to lend, or `None` for `size`. It is at least 1.
    #[field(range = 0..=1_000_000)]
    pub batch: Option<u32>,
    /// The most that it ever holds.
    pub cap: Option<u32>,
    /// What it does when that many are lent.
    pub at_cap: AtCap,
    #[field(hidden)]
    stock: Stock,
}

impl ObjectPool {
    /// A pool of copies of `original`.
    pub fn new(original: GameObject, options: PoolOptions) -> Self {
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let (size, batch, cap) =
            (count(options.size), Some(count(options.batch)), options.cap.map(count));
        Self { original, size, batch, cap, at_cap: options.at_cap, ..Self::initial() }
    }

    fn options(&self) -> PoolOptions {
        let (size, cap) = (self.size as usize, self.cap.map(|cap| cap as usize));
        PoolOptions {
            size,
            batch: self.batch.map_or(size, |it| it as usize),
            cap,
            at_cap: self.at_cap,
        }
    }

    /// Makes the first copies, once. A copy of a pool must not take the original's stock for its own.
    fn prewarm(&mut self, cx: &mut Context<'_, Self>) -> Result<(), BehaviourError> {
        if self.stock.owner == cx.entity().to_bits() {
            return Ok(());
        }
        self.stock = Stock::of(cx.entity());
        self.grow(cx, self.options().room(0, self.size as usize))
    }

    fn grow(&mut self, world: &mut Context<'_, Self>, count: usize) -> Result<(), BehaviourError> {
        for _ in 0..count {
            let original = match self.prefab.file() {
                None if self.original != GameObject::NONE => self.original.resolve(world),
                _ => self.prefab.resolve(world),
            };
            let mut copy = dormant_copy(world, original?.entity(), None)?;
            copy.is_active_self = false;
            self.stock.add(copy.wake_as_root(world));
            self.stock.created += 1;
        }
        Ok(())
    }

    /// Opens a loan on an idle object that has not been destroyed, growing if need be.
    fn take(
        &mut self,
        cx: &mut Context<'_, Self>,
        priority: i32,
    ) -> Result<Option<GameObject>, BehaviourError> {
        self.prewarm(cx)?;
        if let Some(object) = self.stock.take_idle(cx, priority) {
            return Ok(Some(object));
        }
        let options = self.options();
        self.stock
            .forget_losses(cx, options.growth(self.stock.ledger.len()) < options.batch.max(1));
        self.grow(cx, options.growth(self.stock.ledger.len()))?;
        Ok(self.stock.take_idle(cx, priority))
    }
}

impl Behaviour for ObjectPool {
    const EXECUTION_ORDER: i32 = -1000;

    fn awake(&mut self, cx: &mut Context<'_, Self>) {
        if let Err(error) = self.prewarm(cx) {
            let pool = cx.game_object().label(cx);
            cx.report(BehaviourError::new(
                error.kind(),
                format!("the pool on {pool} cannot be filled: {error}"),
            ));
        }
    }

    fn on_destroy(&mut self, cx: &mut Context<'_, Self>) {
        self.stock.ledger.idle().for_each(|slot| self.stock.objects[slot].destroy(cx));
    }
}

impl Handle<ObjectPool> {
    /// Lends an object at priority 0. It is put in place first and then activated, so its Awake and
    /// OnEnable see it there. An object that has been destroyed is never lent.
    pub fn lend(
        self,
        world: &mut impl AsWorld,
        position: Vec3,
        rotation: Quat,
    ) -> Result<GameObject, BehaviourError> {
        self.lend_with_priority(world, position, rotation, 0)
    }

    /// As [`lend`](Self::lend). A pool that [reclaims](AtCap::Reclaim) ends the loans of low
    /// priority first, and deactivates that object before it lends it again.
    pub fn lend_with_priority(
        self,
        world: &mut impl AsWorld,
        position: Vec3,
        rotation: Quat,
        priority: i32,
    ) -> Result<GameObject, BehaviourError> {
        let world = world.world_mut();
        loop {
            let mut taken = self.call(world, |pool, cx| pool.take(cx, priority))??;
            if taken.is_none() && self.get(world)?.at_cap == AtCap::Reclaim {
                let stock = &mut self.get_mut(world)?.stock;
                let reclaimed = stock.ledger.reclaim().map(|ticket| stock.objects[ticket.slot]);
                reclaimed.into_iter().for_each(|object| object.set_active(world, false));
                taken = self.call(world, |pool, cx| pool.take(cx, priority))??;
            }
            let object = taken.ok_or(PoolError::Exhausted)?;
            // Somebody may have activated it while it was idle, and its OnDisable may destroy it.
            object.set_active(world, false);
            if object.is_alive(world) {
                object.set_pose(world, position, rotation);
                object.set_active(world, true);
                return Ok(object);
            }
        }
    }

    /// Takes an object back and deactivates it. It is an error if the pool has it back already, or
    /// never lent it, or it has been destroyed.
    pub fn give_back(
        self,
        world: &mut impl AsWorld,
        object: GameObject,
    ) -> Result<(), BehaviourError> {
        let object = object.resolve(world)?;
        self.call(world, ObjectPool::prewarm)??;
        let Stock { ledger, slots, .. } = &mut self.get_mut(world)?.stock;
        let &slot = slots.get(&object.entity()).ok_or(PoolError::Foreign)?;
        ledger.take_back(ledger.loan_of(slot).ok_or(PoolError::NotLent)?);
        object.set_active(world, false);
        Ok(())
    }

    /// Takes back all that is lent, oldest loan first.
    pub fn give_back_all(self, world: &mut impl AsWorld) -> Result<(), BehaviourError> {
        self.call(world, ObjectPool::prewarm)??;
        let stock = &mut self.get_mut(world)?.stock;
        let mut loans = mem::take(&mut stock.spare);
        stock.ledger.open_loans(&mut loans);
        for &ticket in &loans {
            let stock = &mut self.get_mut(world)?.stock;
            // An earlier one's OnDisable may have ended this loan.
            let object = stock.ledger.take_back(ticket).then(|| stock.objects[ticket.slot]);
            if let Some(object) = object.filter(|object| object.is_alive(world)) {
                object.set_active(world, false);
            }
        }
        self.get_mut(world)?.stock.spare = loans;
        Ok(())
    }

    /// How many objects it has ever made. This and the next two are 0 if the pool is gone.
    pub fn created(self, world: &impl AsWorld) -> u64 {
        self.stock(world.world()).map_or(0, |stock| stock.created)
    }

    /// How many objects are lent, and have not been destroyed.
    pub fn lent(self, world: &impl AsWorld) -> usize {
        self.count(world.world(), true)
    }

    /// How many objects are waiting to be lent.
    pub fn idle(self, world: &impl AsWorld) -> usize {
        self.count(world.world(), false)
    }

    fn stock(self, world: &World) -> Option<&Stock> {
        let owner = self.game_object().entity().to_bits();
        self.get(world).ok().map(|pool| &pool.stock).filter(|stock| stock.owner == owner)
    }

    fn count(self, world: &World, is_lent: bool) -> usize {
        let Some(stock) = self.stock(world) else { return 0 };
        let objects = stock.objects.iter().enumerate().filter(|(_, it)| it.is_alive(world));
        objects.filter(|&(slot, _)| stock.ledger.loan_of(slot).is_some() == is_lent).count()
    }
}

impl fmt::Debug for ObjectPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ObjectPool").field("options", &self.options()).finish_non_exhaustive()
    }
}
