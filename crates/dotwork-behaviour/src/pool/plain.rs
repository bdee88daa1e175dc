//! A pool of values of any type.

use std::{fmt, ptr};

use super::ledger::{LoanLedger, LoanTicket};
use super::{AtCap, PoolOptions};
use crate::PoolError;

/// The right to use one item of a [`Pool`], until it is given back or reclaimed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Loan {
    ticket: LoanTicket,
    pool: usize,
}

/// Makes values ahead of need and lends them out, longest idle first. Once it has enough, neither
/// lending nor taking back allocates.
///
/// The items stay in the pool and are reached through their [`Loan`]s, which is what lets it take
/// one back. An item keeps whatever its last borrower left in it.
pub struct Pool<T> {
    items: Vec<T>,
    /// Its address tells this pool's loans from others'.
    ledger: Box<LoanLedger>,
    options: PoolOptions,
    make: Box<dyn FnMut() -> T + Send>,
}

impl<T> Pool<T> {
    /// A pool that calls `make` for each item, at once for the first [`size`](PoolOptions::size).
    pub fn new(options: PoolOptions, make: impl FnMut() -> T + Send + 'static) -> Self {
        let mut pool =
            Self { items: Vec::new(), ledger: Box::default(), options, make: Box::new(make) };
        pool.grow(options.room(0, options.size));
        pool
    }

    /// Lends an item at priority 0.
    pub fn lend(&mut self) -> Result<Loan, PoolError> {
        self.lend_with_priority(0)
    }

    /// Lends an item. A pool that [reclaims](AtCap::Reclaim) ends the loans of low priority first.
    pub fn lend_with_priority(&mut self, priority: i32) -> Result<Loan, PoolError> {
        if self.idle() == 0 {
            self.grow(self.options.growth(self.items.len()));
        }
        if self.idle() == 0 && self.options.at_cap == AtCap::Reclaim {
            self.ledger.reclaim();
        }
        let ticket = self.ledger.lend(priority).ok_or(PoolError::Exhausted)?;
        Ok(Loan { ticket, pool: self.identity() })
    }

    /// Ends a loan. It is an error if it has ended already, or is another pool's.
    pub fn give_back(&mut self, loan: Loan) -> Result<(), PoolError> {
        self.slot_of(loan).map(|_| _ = self.ledger.take_back(loan.ticket))
    }

    /// The item of a loan that has not ended.
    pub fn get(&self, loan: Loan) -> Result<&T, PoolError> {
        self.slot_of(loan).map(|slot| &self.items[slot])
    }

    /// As [`get`](Self::get), for changing.
    pub fn get_mut(&mut self, loan: Loan) -> Result<&mut T, PoolError> {
        self.slot_of(loan).map(|slot| &mut self.items[slot])
    }

    /// How many items it has made.
    pub fn created(&self) -> usize {
        self.items.len()
    }

    /// How many are waiting to be lent.
    pub fn idle(&self) -> usize {
        self.ledger.idle().len()
    }

    /// How many are lent.
    pub fn lent(&self) -> usize {
        self.created() - self.idle()
    }

    fn grow(&mut self, count: usize) {
        for _ in 0..count {
            self.items.push((self.make)());
            self.ledger.add();
        }
    }

    fn identity(&self) -> usize {
        ptr::from_ref::<LoanLedger>(&self.ledger).addr()
    }

    fn slot_of(&self, Loan { ticket, pool }: Loan) -> Result<usize, PoolError> {
        if pool != self.identity() {
            return Err(PoolError::Foreign);
        }
        self.ledger
            .loan_of(ticket.slot)
            .filter(|&open| open == ticket)
            .map(|it| it.slot)
            .ok_or(PoolError::NotLent)
    }
}

impl<T> fmt::Debug for Pool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("idle", &self.idle())
            .field("lent", &self.lent())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Loan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Loan").field(&self.ticket).finish()
    }
}
