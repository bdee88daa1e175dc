//! The objects of one pool, and which of them are lent.

use dotwork_authoring::{AuthoringField, FieldKind, Fields, Packer, Reader, SourceValue};
use dotwork_ecs::{Entity, World};
use dotwork_storage::{DataError, Decoder, FastMap};

use super::ledger::{LoanLedger, LoanTicket};
use crate::GameObject;
use crate::runtime::Runtime;

#[derive(Default)]
pub(super) struct Stock {
    /// The bits of the entity whose pool filled it. A reference would follow a copy of the pool.
    pub owner: u64,
    pub created: u64,
    pub ledger: LoanLedger,
    /// By slot.
    pub objects: Vec<GameObject>,
    pub slots: FastMap<Entity, usize>,
    /// How many objects it held after it was last searched for destroyed ones.
    held_after_search: usize,
    /// The world's count of losses at that time. It only spares a search that would find nothing.
    losses_at_search: Option<u64>,
    pub spare: Vec<LoanTicket>,
}

impl Stock {
    pub fn of(owner: Entity) -> Self {
        Self { owner: owner.to_bits(), ..Self::default() }
    }

    pub fn add(&mut self, object: GameObject) {
        let slot = self.ledger.add();
        self.objects.resize(self.objects.len().max(slot + 1), GameObject::NONE);
        self.objects[slot] = object;
        self.slots.insert(object.entity(), slot);
        self.spare.reserve(self.objects.len().saturating_sub(self.spare.len()));
    }

    pub fn take_idle(&mut self, world: &World, priority: i32) -> Option<GameObject> {
        loop {
            let ticket = self.ledger.lend(priority)?;
            let object = self.objects[ticket.slot];
            if object.is_alive(world) {
                return Some(object);
            }
            self.slots.remove(&object.entity());
            self.ledger.write_off(ticket);
        }
    }

    /// Frees the slots of destroyed objects. That takes a search, so it is done only if there could be
    /// any, and they stand in the way or the stock has doubled.
    pub fn forget_losses(&mut self, world: &World, is_cramped: bool) {
        if !is_cramped && self.ledger.len() / 2 < self.held_after_search {
            return;
        }
        let now = Runtime::of(world).map_or(0, |runtime| runtime.losses);
        if self.losses_at_search.replace(now) != Some(now) {
            let Self { ledger, objects, slots, .. } = self;
            ledger.retain(|slot| {
                objects[slot].is_alive(world) || slots.remove(&objects[slot].entity()).is_none()
            });
        }
        self.held_after_search = self.ledger.len();
    }
}

/// A [`Stock`] as saves hold it.
#[derive(Fields)]
struct Inventory {
    owner: u64,
    created: u64,
    held_after_search: usize,
    /// Oldest loan first.
    lent: Vec<Lent>,
    idle: Vec<GameObject>,
}

#[derive(Fields)]
struct Lent {
    object: GameObject,
    priority: i32,
}

impl Stock {
    fn inventory(&self) -> Inventory {
        let mut loans = Vec::new();
        self.ledger.open_loans(&mut loans);
        let lent =
            loans.iter().map(|it| Lent { object: self.objects[it.slot], priority: it.priority });
        Inventory {
            owner: self.owner,
            created: self.created,
            held_after_search: self.held_after_search,
            lent: lent.collect(),
            idle: self.ledger.idle().map(|slot| self.objects[slot]).collect(),
        }
    }
}

impl From<Inventory> for Stock {
    fn from(Inventory { owner, created, held_after_search, lent, idle }: Inventory) -> Self {
        let mut stock = Self { owner, created, held_after_search, ..Self::default() };
        let lent = lent.into_iter().map(|it| (it.object, Some(it.priority)));
        for (object, priority) in lent.chain(idle.into_iter().map(|object| (object, None))) {
            if !stock.slots.contains_key(&object.entity()) {
                stock.add(object);
                priority.and_then(|priority| stock.ledger.lend(priority));
            }
        }
        stock
    }
}

impl AuthoringField for Stock {
    fn kind() -> FieldKind {
        Inventory::kind()
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(
        &mut self,
        value: &SourceValue,
        reader: &mut Reader<'_>,
    ) -> Result<(), dotwork_authoring::SourceError> {
        let mut inventory = self.inventory();
        inventory.read(value, reader).map(|()| *self = inventory.into())
    }

    fn to_value(&self) -> SourceValue {
        self.inventory().to_value()
    }

    fn write_packed(&self, output: &mut Packer) {
        self.inventory().write_packed(output);
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        Inventory::read_packed(input).map(Self::from)
    }
}
