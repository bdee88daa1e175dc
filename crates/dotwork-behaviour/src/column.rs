//! The behaviours of one type, in the order made, and the lending of one to its own code.
//!
//! Each column is a resource of its own, so the loop over a type finds it again after every callback
//! with one lookup. Rows move only between phases, when no behaviour is out.
//!
//! Whatever lends a value for writing marks its page, and a snapshot packs only the marked pages.

use std::mem;
use std::ops::Range;

use dotwork_authoring::{Packer, SourceValue};
use dotwork_ecs::{Entity, World};
use dotwork_storage::{DataError, Encoded};

use crate::paged::{Digest, PAGE_RECORDS, PageTracker};
use crate::runtime::guard::CallGuard;
use crate::runtime::{
    self, AnyBehaviourColumn, BehaviourColumnCopy, BehaviourId, BehaviourRow, BoxedBehaviour,
    PassOutcome, UpdatePass, liveness,
};
use crate::{Behaviour, BehaviourError, Context};

/// A value is `None` while it is out, and once it has been removed.
type BehaviourSlot<B> = (BehaviourRow, Option<B>);

pub(crate) struct BehaviourColumn<B> {
    slots: Vec<BehaviourSlot<B>>,
    removed: usize,
    tracker: PageTracker<Encoded>,
}

impl<B> Default for BehaviourColumn<B> {
    fn default() -> Self {
        Self { slots: Vec::new(), removed: 0, tracker: PageTracker::default() }
    }
}

impl<B> BehaviourColumn<B> {
    pub fn rows(&self) -> impl Iterator<Item = &BehaviourRow> {
        self.slots.iter().map(|(row, _)| row)
    }

    pub fn get(&self, row: usize) -> Option<&B> {
        self.slots[row].1.as_ref()
    }

    pub fn get_mut(&mut self, row: usize) -> Option<&mut B> {
        self.slot_mut(row).1.as_mut()
    }

    #[inline]
    fn slot_mut(&mut self, row: usize) -> &mut BehaviourSlot<B> {
        self.tracker.touch((row / PAGE_RECORDS) as u64);
        &mut self.slots[row]
    }

    fn pages(&self) -> Range<u64> {
        0..self.slots.len().div_ceil(PAGE_RECORDS) as u64
    }
}

/// Those of the first `rows` rows that lie in a page.
fn rows_in(page: u64, rows: usize) -> Range<usize> {
    let first = page as usize * PAGE_RECORDS;
    first.min(rows)..(first + PAGE_RECORDS).min(rows)
}

/// Packs the behaviours of a page, one after another. Which rows are gaps depends on the world's
/// past and not on its state, so the mask that says so comes last, where no digest covers it. The
/// error is the place of a behaviour that has an unsaved field.
fn pack_page<B: Behaviour>(
    slots: &[BehaviourSlot<B>],
    capacity: usize,
) -> Result<(Encoded, Digest), usize> {
    let mut output = Packer::with_capacity(capacity);
    let (mut ends, mut count, mut gaps) = ([0; PAGE_RECORDS], 0, 0_u32);
    for (place, (row, value)) in slots.iter().enumerate() {
        let Some(value) = value else {
            gaps |= 1 << place;
            continue;
        };
        if !B::SKIPPED_FIELDS_ARE_TRANSIENT && value.skipped_field().is_some() {
            return Err(place);
        }
        output.write(&(row.entity, row.serial, row.runs));
        value.write_packed(&mut output);
        ends[count] = output.bytes().len();
        count += 1;
    }
    let digest = Digest::of_packed(&output, &ends[..count]);
    output.write(&gaps);
    Ok((output.finish(), digest))
}

/// Appends to `slots` the rows that a copy has in one page.
fn unpack_page<B: Behaviour>(
    copy: &BehaviourColumnCopy,
    page: u64,
    slots: &mut Vec<BehaviourSlot<B>>,
) -> Result<(), DataError> {
    let Some(packed) = copy.pages.get(page) else { return Ok(()) };
    let gaps = u32::from_le_bytes(*packed.bytes.last_chunk().expect("a page ends with its gaps"));
    let mut input = packed.decoder();
    for place in 0..rows_in(page, copy.rows).len() {
        if gaps >> place & 1 == 1 {
            slots.push((BehaviourRow::REMOVED, None));
            continue;
        }
        let (entity, serial, runs): (Entity, u32, bool) = input.read()?;
        let row = BehaviourRow { entity, serial, runs, is_unsettled: false };
        slots.push((row, Some(B::read_packed(&mut input)?)));
    }
    Ok(())
}

/// The rows and fields of the behaviours in a copy, as far as they can be read.
pub(crate) fn unpack<B: Behaviour>(copy: &BehaviourColumnCopy) -> Vec<(BehaviourRow, SourceValue)> {
    let mut slots = Vec::new();
    for page in 0..copy.rows.div_ceil(PAGE_RECORDS) as u64 {
        _ = unpack_page::<B>(copy, page, &mut slots);
    }
    slots.into_iter().filter_map(|(row, value)| Some((row, value?.to_value()))).collect()
}

/// The pages that a restore replaces, and their new rows one after another.
struct RestoredPages<B> {
    pages: Vec<u64>,
    slots: Vec<BehaviourSlot<B>>,
}

impl<B: Behaviour> AnyBehaviourColumn for BehaviourColumn<B> {
    fn len(&self) -> usize {
        self.slots.len()
    }

    fn row(&self, row: usize) -> &BehaviourRow {
        &self.slots[row].0
    }

    fn row_mut(&mut self, row: usize) -> &mut BehaviourRow {
        &mut self.slot_mut(row).0
    }

    fn is_out(&self, row: usize) -> bool {
        self.slots[row].1.is_none()
    }

    fn push(
        &mut self,
        BehaviourId { entity, serial, .. }: BehaviourId,
        value: BoxedBehaviour,
    ) -> usize {
        let value: Box<B> = value.downcast().expect("a value comes from its own kind");
        self.slots.push((
            BehaviourRow { entity, serial, runs: false, is_unsettled: false },
            Some(*value),
        ));
        let row = self.slots.len() - 1;
        self.slot_mut(row);
        row
    }

    fn remove(&mut self, row: usize) {
        self.removed += 1;
        drop(mem::replace(self.slot_mut(row), (BehaviourRow::REMOVED, None)));
    }

    fn take_all(&mut self) -> BoxedBehaviour {
        Box::new(mem::take(self))
    }

    fn compact(&mut self) -> bool {
        let is_sparse = self.removed * 4 > self.slots.len();
        if is_sparse {
            self.slots.retain(|(row, _)| !row.entity.is_null());
            self.removed = 0;
            self.tracker.touch_all();
        }
        is_sparse
    }

    fn values(&self, row: usize) -> Option<SourceValue> {
        self.get(row).map(B::to_value)
    }

    fn edit(
        &mut self,
        row: usize,
        edit: &SourceValue,
    ) -> Option<Result<(), dotwork_authoring::SourceError>> {
        self.get_mut(row).map(|value| dotwork_authoring::edit_fields(value, edit))
    }

    fn unsaved_field(&self, row: usize) -> Option<&'static str> {
        self.get(row).filter(|_| !B::SKIPPED_FIELDS_ARE_TRANSIENT)?.skipped_field()
    }

    fn copy(&self) -> Result<BehaviourColumnCopy, usize> {
        // Pages tend to be of one size, so each gets the room that the last one needed.
        let mut capacity = PAGE_RECORDS * (16 + size_of::<B>());
        let pages = self.tracker.copy(self.pages(), |page| {
            let rows = rows_in(page, self.slots.len());
            if rows.is_empty() {
                return Ok(None);
            }
            let (packed, digest) = pack_page(&self.slots[rows.clone()], capacity)
                .map_err(|place| rows.start + place)?;
            capacity = packed.bytes.len();
            Ok::<_, usize>(Some((packed, digest)))
        })?;
        Ok(BehaviourColumnCopy { rows: self.slots.len(), removed: self.removed, pages })
    }

    fn prepare_restore(
        &self,
        copy: &BehaviourColumnCopy,
    ) -> Result<Option<BoxedBehaviour>, DataError> {
        let pages = self.tracker.pages_to_restore(&copy.pages, self.pages());
        if pages.is_empty() {
            return Ok(None);
        }
        let mut slots = Vec::with_capacity((pages.len() * PAGE_RECORDS).min(copy.rows));
        pages.iter().try_for_each(|&page| unpack_page::<B>(copy, page, &mut slots))?;
        Ok(Some(Box::new(RestoredPages { pages, slots })))
    }

    fn restore(&mut self, copy: &BehaviourColumnCopy, prepared: &mut BoxedBehaviour) {
        let RestoredPages::<B> { pages, slots } =
            prepared.downcast_mut().expect("this column prepared it");
        slots.extend(self.slots.drain(copy.rows.min(self.slots.len())..));
        self.slots.resize_with(copy.rows, || (BehaviourRow::REMOVED, None));
        let mut taken = 0;
        for rows in pages.iter().map(|&page| rows_in(page, copy.rows)) {
            let count = rows.len();
            self.slots[rows].swap_with_slice(&mut slots[taken..taken + count]);
            taken += count;
        }
        self.removed = copy.removed;
        self.tracker.note_restored(&copy.pages, pages);
    }
}

/// A behaviour that is out of its slot. If its code panics, dropping this puts it back.
struct CheckedOut<'w, B: Behaviour> {
    world: &'w mut World,
    row: usize,
    value: Option<B>,
}

impl<B: Behaviour> Drop for CheckedOut<'_, B> {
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
    (id, row, value): (BehaviourId, usize, B),
    work: impl FnOnce(&mut B, &mut Context<'_, B>) -> R,
) -> (B, R) {
    let mut out = CheckedOut { world, row, value: None };
    let result = work(out.value.insert(value), &mut Context::new(out.world, id.entity, id.serial));
    (out.value.take().expect("it was put there above"), result)
}

/// Puts a value back and gives its column, unless a new world has taken the old one's place.
#[inline(always)]
fn put_back<B: Behaviour>(
    world: &mut World,
    row: usize,
    value: B,
) -> Option<&mut BehaviourColumn<B>> {
    let column = world.try_resource_mut_unmarked::<BehaviourColumn<B>>()?;
    let (_, slot @ None) = column.slots.get_mut(row)? else { return None };
    *slot = Some(value);
    Some(column)
}

/// Lends a behaviour to `work`, and then does what was put off meanwhile.
pub(crate) fn call<B: Behaviour, R>(
    world: &mut World,
    id: BehaviourId,
    work: impl FnOnce(&mut B, &mut Context<'_, B>) -> R,
) -> Result<R, BehaviourError> {
    let row = runtime::row_of(world, id, B::NAME)?;
    let calling = CallGuard::new(world);
    let value = calling.0.resource_mut::<BehaviourColumn<B>>().slot_mut(row).1.take();
    let (value, result) =
        lend(calling.0, (id, row, value.ok_or_else(|| BehaviourError::busy(B::NAME))?), work);
    let column = put_back(calling.0, row, value);
    if column.is_some_and(|column| mem::take(&mut column.slots[row].0.is_unsettled)) {
        liveness::settle(calling.0, id);
    }
    Ok(result)
}

/// Calls `callback` on each behaviour of a type that is due for updates.
#[inline]
pub(crate) fn run<B: Behaviour>(
    world: &mut World,
    kind: usize,
    pass: UpdatePass,
    callback: impl Fn(&mut B, &mut Context<'_, B>),
) -> PassOutcome {
    let (mut column, mut next) = (world.try_resource_mut::<BehaviourColumn<B>>(), 0);
    // No capture can come between two callbacks of a pass, so a page need be marked only once.
    let (mut visit, mut unmarked) = (PassOutcome::NoneDue, 0);
    while let Some(BehaviourColumn { slots, tracker, .. }) = column
        && let Some((row, value)) = slots.get_mut(next)
    {
        let (index, id) = (next, row.id(kind));
        next += 1;
        if !row.runs {
            continue;
        }
        if index >= unmarked {
            tracker.touch((index / PAGE_RECORDS) as u64);
            unmarked = (index / PAGE_RECORDS + 1) * PAGE_RECORDS;
        }
        let Some(value) = value.take() else { continue };
        let (value, lacks) = lend(world, (id, index, value), |this, cx| {
            callback(this, cx);
            cx.lacks
        });
        (column, visit) = (put_back(world, index, value), PassOutcome::Called);
        if lacks == Some(pass) {
            return PassOutcome::Lacking;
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
