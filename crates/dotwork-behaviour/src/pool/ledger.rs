//! Which items of a pool are idle and which are lent. Both kinds of pool are built on it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// One loan. They sort by priority and then by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LoanTicket {
    pub priority: i32,
    serial: u64,
    pub slot: usize,
}

/// All its room is reserved when an item is added, so lending and taking back never allocate.
#[derive(Default)]
pub(super) struct LoanLedger {
    /// By slot: the loan that it is out on.
    loans: Vec<Option<LoanTicket>>,
    vacant: Vec<usize>,
    idle: VecDeque<usize>,
    /// Every open loan, and ended ones that have not been cleared out yet.
    by_priority: BinaryHeap<Reverse<LoanTicket>>,
    next_serial: u64,
}

impl LoanLedger {
    pub fn len(&self) -> usize {
        self.loans.len() - self.vacant.len()
    }

    pub fn idle(&self) -> impl ExactSizeIterator<Item = usize> {
        self.idle.iter().copied()
    }

    /// The open loans, oldest first.
    pub fn open_loans(&self, list: &mut Vec<LoanTicket>) {
        list.clear();
        list.extend(self.loans.iter().flatten());
        list.sort_unstable_by_key(|ticket| ticket.serial);
    }

    pub fn loan_of(&self, slot: usize) -> Option<LoanTicket> {
        *self.loans.get(slot)?
    }

    /// Adds an idle item, and gives its slot.
    pub fn add(&mut self) -> usize {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.loans.push(None);
            self.loans.len() - 1
        });
        self.idle.reserve(self.loans.len() - self.idle.len());
        self.by_priority.reserve((self.loans.len() * 2).saturating_sub(self.by_priority.len()));
        self.idle.push_back(slot);
        slot
    }

    /// Forgets the items that fail `keep`, idle or lent. It is asked only about slots in use.
    pub fn retain(&mut self, mut keep: impl FnMut(usize) -> bool) {
        let Self { loans, vacant, idle, .. } = self;
        let mut stays = |slot: usize| {
            keep(slot) || {
                vacant.push(slot);
                false
            }
        };
        idle.retain(|&slot| stays(slot));
        loans.iter_mut().for_each(|loan| *loan = loan.filter(|ticket| stays(ticket.slot)));
    }

    /// Forgets an item that has just been lent.
    pub fn write_off(&mut self, ticket: LoanTicket) {
        self.loans[ticket.slot] = None;
        self.vacant.push(ticket.slot);
    }

    /// Lends the item that has been idle longest.
    pub fn lend(&mut self, priority: i32) -> Option<LoanTicket> {
        let ticket =
            LoanTicket { priority, serial: self.next_serial, slot: self.idle.pop_front()? };
        self.next_serial += 1;
        self.loans[ticket.slot] = Some(ticket);
        // At least half of a full heap has ended, so this costs each loan a constant.
        if self.by_priority.len() == self.by_priority.capacity() {
            self.by_priority.retain(|&Reverse(old)| self.loans[old.slot] == Some(old));
        }
        self.by_priority.push(Reverse(ticket));
        Some(ticket)
    }

    /// Ends a loan, and gives whether it was open.
    pub fn take_back(&mut self, ticket: LoanTicket) -> bool {
        let is_open = self.loan_of(ticket.slot) == Some(ticket);
        if is_open {
            self.loans[ticket.slot] = None;
            self.idle.push_back(ticket.slot);
        }
        is_open
    }

    /// Ends the oldest of the loans of lowest priority.
    pub fn reclaim(&mut self) -> Option<LoanTicket> {
        loop {
            let Reverse(ticket) = self.by_priority.pop()?;
            if self.take_back(ticket) {
                return Some(ticket);
            }
        }
    }
}
