//! The behaviours of one type, in the order made, and the lending of one to its own code.
//!
//! Each column is a resource of its own, so the loop over a type finds it again after every callback
//! with one lookup. Rows move only between phases, when no behaviour is out.

use std::{mem, thread};

use dotwork_authoring::Value;
use dotwork_ecs::{Entity, World};

use super::{Id, Pass, Runtime, Unplaced, liveness};
use crate::{Behaviour, Context, Error};

#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// Null once the behaviour has been removed.
    pub entity: Entity,
    pub serial: u32,
    /// Whether the update passes call it.
    pub runs: bool,
    /// Something was put off while it was out, so it must be settled when it comes back.
    pub is_unsettled: bool,
}

impl Row {
    pub fn id(&self, kind: usize) -> Id {
        Id { entity: self.entity, kind, serial: self.serial }
    }
}

pub(crate) struct Column<B> {
    /// A value is `None` while it is out, and once it has been removed.
    pub slots: Vec<(Row, Option<B>)>,
    removed: usize,
}

impl<B> Default for Column<B> {
    fn default() -> Self {
        Self { slots: Vec::new(), removed: 0 }
    }
}

/// A column of any type. `None` from a method means that the value is out.
pub(crate) trait AnyColumn {
    fn len(&self) -> usize;
    fn row(&self, row: usize) -> &Row;
    fn row_mut(&mut self, row: usize) -> &mut Row;
    fn is_out(&self, row: usize) -> bool;
    fn push(&mut self, id: Id, value: Unplaced) -> usize;
    fn remove(&mut self, row: usize);
    /// Empties it, and gives its values for the caller to drop when it is safe to.
    fn take_all(&mut self) -> Unplaced;
    /// Closes the gaps if they are many, and gives whether it did.
    fn compact(&mut self) -> bool;
    fn values(&self, row: usize) -> Option<Value>;
    fn edit(&mut self, row: usize, edit: &Value) -> Option<Result<(), dotwork_authoring::Error>>;
    /// A field that a save would lose.
    fn unsaved_field(&self, row: usize) -> Option<&'static str>;
}

impl<B: Behaviour> AnyColumn for Column<B> {
    fn len(&self) -> usize {
        self.slots.len()
    }

    fn row(&self, row: usize) -> &Row {
        &self.slots[row].0
    }

    fn row_mut(&mut self, row: usize) -> &mut Row {
        &mut self.slots[row].0
    }

    fn is_out(&self, row: usize) -> bool {
        self.slots[row].1.is_none()
    }

    fn push(&mut self, Id { entity, serial, .. }: Id, value: Unplaced) -> usize {
        let value: Box<B> = value.downcast().expect("a value comes from its own kind");
        self.slots.push((Row { entity, serial, runs: false, is_unsettled: false }, Some(*value)));
        self.slots.len() - 1
    }

    fn remove(&mut self, row: usize) {
        let (row, value) = &mut self.slots[row];
        (row.entity, row.runs) = (Entity::NULL, false);
        self.removed += 1;
        drop(value.take());
    }

    fn take_all(&mut self) -> Unplaced {
        Box::new(mem::take(self))
    }

    fn compact(&mut self) -> bool {
        let is_sparse = self.removed * 4 > self.slots.len();
        if is_sparse {
            self.slots.retain(|(row, _)| !row.entity.is_null());
            self.removed = 0;
        }
        is_sparse
    }

    fn values(&self, row: usize) -> Option<Value> {
        self.slots[row].1.as_ref().map(B::to_value)
    }

    fn edit(&mut self, row: usize, edit: &Value) -> Option<Result<(), dotwork_authoring::Error>> {
        self.slots[row].1.as_mut().map(|value| dotwork_authoring::edit_fields(value, edit))
    }

    fn unsaved_field(&self, row: usize) -> Option<&'static str> {
        self.slots[row].1.as_ref().filter(|_| !B::SKIPPED_FIELDS_ARE_TRANSIENT)?.skipped_field()
    }
}

/// Counts as a call on the stack for as long as it lives.
pub(crate) struct Calling<'w>(pub &'w mut World);

impl<'w> Calling<'w> {
    pub fn new(world: &'w mut World) -> Self {
        Runtime::of_mut(world).calls += 1;
        Self(world)
    }
}

impl Drop for Calling<'_> {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.try_resource_mut::<Runtime>() {
            runtime.calls = runtime.calls.saturating_sub(1);
            runtime.was_interrupted |= thread::panicking();
        }
    }
}

/// A behaviour that is out of its slot. If its code panics, dropping this puts it back.
struct Out<'w, B: Behaviour> {
    world: &'w mut World,
    row: usize,
    value: Option<B>,
}

impl<B: Behaviour> Drop for Out<'_, B> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(value) = self.value.take() {
            put_back(self.world, self.row, value);
        }
    }
}

/// Runs `work` on a behaviour that has been taken from `row`, and gives the behaviour back with the
/// result. Passing it by value lets a small one stay in registers.
#[inline(always)]
fn lend<B: Behaviour, R>(
    world: &mut World,
    (id, row, value): (Id, usize, B),
    work: impl FnOnce(&mut B, &mut Context<'_, B>) -> R,
) -> (B, R) {
    let mut out = Out { world, row, value: None };
    let result = work(out.value.insert(value), &mut Context::new(out.world, id.entity, id.serial));
    (out.value.take().expect("it was put there above"), result)
}

/// Puts a value back and gives its column, unless a new world has taken the old one's place.
#[inline(always)]
fn put_back<B: Behaviour>(world: &mut World, row: usize, value: B) -> Option<&mut Column<B>> {
    let column = world.try_resource_mut::<Column<B>>()?;
    let (_, slot @ None) = column.slots.get_mut(row)? else { return None };
    *slot = Some(value);
    Some(column)
}

/// The row of a behaviour.
pub(crate) fn row_of(world: &World, id: Id, name: &str) -> Result<usize, Error> {
    let found = Runtime::of(world).and_then(|runtime| runtime.find(id));
    found.map(|(_, attached)| attached.row).ok_or_else(|| Error::behaviour_destroyed(name))
}

/// Lends a behaviour to `work`, and then does what was put off meanwhile.
pub(crate) fn call<B: Behaviour, R>(
    world: &mut World,
    id: Id,
    work: impl FnOnce(&mut B, &mut Context<'_, B>) -> R,
) -> Result<R, Error> {
    let row = row_of(world, id, B::NAME)?;
    let calling = Calling::new(world);
    let value = calling.0.resource_mut::<Column<B>>().slots[row].1.take();
    let (value, result) =
        lend(calling.0, (id, row, value.ok_or_else(|| Error::busy(B::NAME))?), work);
    let column = put_back(calling.0, row, value);
    if column.is_some_and(|column| mem::take(&mut column.slots[row].0.is_unsettled)) {
        liveness::settle(calling.0, id);
    }
    Ok(result)
}

/// What came of one type's turn in a pass.
pub(crate) enum Visit {
    NoneDue,
    Called,
    /// The callback turned out to be the trait's default, so only the first was called.
    Lacking,
}

/// Calls `callback` on each behaviour of a type that is due for updates.
#[inline]
pub(crate) fn run<B: Behaviour>(
    world: &mut World,
    kind: usize,
    pass: Pass,
    callback: impl Fn(&mut B, &mut Context<'_, B>),
) -> Visit {
    let (mut column, mut next) = (world.try_resource_mut::<Column<B>>(), 0);
    let mut visit = Visit::NoneDue;
    while let Some((row, value)) = column.as_mut().and_then(|column| column.slots.get_mut(next)) {
        let (index, id) = (next, row.id(kind));
        next += 1;
        if !row.runs {
            continue;
        }
        let Some(value) = value.take() else { continue };
        let (value, lacks) = lend(world, (id, index, value), |this, cx| {
            callback(this, cx);
            cx.lacks
        });
        (column, visit) = (put_back(world, index, value), Visit::Called);
        if lacks == Some(pass) {
            return Visit::Lacking;
        }
        if let Some((row, _)) = column.as_mut().map(|column| &mut column.slots[index])
            && row.is_unsettled
        {
            row.is_unsettled = false;
            liveness::settle(world, id);
            column = world.try_resource_mut();
        }
    }
    visit
}
