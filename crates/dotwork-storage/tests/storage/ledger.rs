//! Values that report being made and dropped, and that can be told to panic. Each test runs on a
//! thread of its own, and so has its own ledger.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use dotwork_storage::{Data, DataError, Decoder, Encoder, Shape};

/// User code that the store calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Drop,
    Clone,
    Default,
    Decode,
}

thread_local! {
    /// Whether each token ever made is alive.
    static TOKENS: RefCell<Vec<bool>> = const { RefCell::new(Vec::new()) };
    static ALIVE: Cell<isize> = const { Cell::new(0) };
    static DOUBLE_DROPS: Cell<usize> = const { Cell::new(0) };
    /// The kind of call that will panic, and how many of them succeed first.
    static FUSE: Cell<Option<(Call, usize)>> = const { Cell::new(None) };
}

/// The payload of a panic that a test asked for.
struct Planned;

/// Panics as user code would, but without printing.
pub fn planned_panic() -> ! {
    resume_unwind(Box::new(Planned))
}

fn burn(call: Call) {
    match FUSE.get() {
        Some((armed, 0)) if armed == call => {
            FUSE.set(None);
            planned_panic();
        }
        Some((armed, left)) if armed == call => FUSE.set(Some((armed, left - 1))),
        _ => {}
    }
}

/// Runs `work`, and gives `None` if it ended in a planned panic.
pub fn catching<R>(work: impl FnOnce() -> R) -> Option<R> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => Some(result),
        Err(payload) if payload.is::<Planned>() => None,
        Err(payload) => resume_unwind(payload),
    }
}

/// Runs `work`, in which one `call` panics after `spared` have succeeded. Gives `None` if it came
/// to that, and checks that the panic was not swallowed.
pub fn failing<R>(call: Call, spared: usize, work: impl FnOnce() -> R) -> Option<R> {
    FUSE.set(Some((call, spared)));
    let result = catching(work);
    assert_eq!(FUSE.take().is_none(), result.is_none(), "a panic must reach the caller");
    result
}

/// Runs `work` with no panics, even inside [`failing`].
pub fn sparing<R>(work: impl FnOnce() -> R) -> R {
    let fuse = FUSE.take();
    let result = work();
    FUSE.set(fuse);
    result
}

/// How many tokens and marks are alive. Panics if one was dropped twice.
#[track_caller]
pub fn alive() -> usize {
    assert_eq!(DOUBLE_DROPS.get(), 0, "a value was dropped twice");
    ALIVE.get().try_into().expect("more values were dropped than made")
}

/// How many tokens have ever been made.
pub fn made() -> usize {
    TOKENS.with_borrow(Vec::len)
}

/// A number with an identity.
#[derive(Debug)]
pub struct Token {
    serial: usize,
    number: u32,
}

impl Token {
    pub fn new(number: u32) -> Self {
        let serial = made();
        TOKENS.with_borrow_mut(|tokens| tokens.push(true));
        ALIVE.set(ALIVE.get() + 1);
        Self { serial, number }
    }

    #[track_caller]
    pub fn number(&self) -> u32 {
        assert!(TOKENS.with_borrow(|tokens| tokens[self.serial]), "a dropped value was read");
        self.number
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        let was_alive =
            TOKENS.with_borrow_mut(|tokens| tokens.get_mut(self.serial).map(std::mem::take));
        match was_alive {
            Some(true) => ALIVE.set(ALIVE.get() - 1),
            _ => DOUBLE_DROPS.set(DOUBLE_DROPS.get() + 1),
        }
        burn(Call::Drop);
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        burn(Call::Clone);
        Self::new(self.number())
    }
}

impl Default for Token {
    fn default() -> Self {
        burn(Call::Default);
        Self::new(0)
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.number() == other.number()
    }
}

impl Data for Token {
    fn shape() -> Shape {
        Shape::U32
    }

    fn encode(&self, output: &mut Encoder) {
        output.write(&self.number());
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        burn(Call::Decode);
        input.read().map(Self::new)
    }
}

/// A token with no size, which can only be counted.
pub struct Mark(());

impl Mark {
    pub fn new() -> Self {
        ALIVE.set(ALIVE.get() + 1);
        Self(())
    }
}

impl Clone for Mark {
    fn clone(&self) -> Self {
        burn(Call::Clone);
        Self::new()
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
        burn(Call::Drop);
    }
}
