//! The component types of the model test. Each can be made from a number and read back as one.

use std::cell::Cell;
use std::panic::resume_unwind;

use dotwork_ecs::*;

use crate::support::{Handle, Health, Shield, Team, Total};

thread_local! {
    /// How many [`Token`]s exist.
    pub static TOKENS: Cell<i64> = const { Cell::new(0) };
    /// Makes the next [`Bomb`] that is dropped panic.
    pub static ARMED: Cell<bool> = const { Cell::new(false) };
}

/// Takes no bytes, and is counted while it exists.
pub struct Token(());

impl Token {
    fn new() -> Self {
        TOKENS.set(TOKENS.get() + 1);
        Self(())
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        TOKENS.set(TOKENS.get() - 1);
    }
}

#[derive(Component, Clone)]
#[component(opaque, enableable)]
#[repr(align(64))]
pub struct Empty(Token);

#[derive(Component, Clone)]
#[component(opaque)]
#[repr(align(256))]
pub struct Aligned(Box<u32>, Token);

#[derive(Component, Clone)]
#[component(opaque)]
pub struct Huge([u32; 5000], Token);

#[derive(Component, Clone)]
#[component(opaque)]
pub struct Bomb(Box<u32>, Token);

/// The panic of a [`Bomb`].
pub struct Blast;

impl Drop for Bomb {
    fn drop(&mut self) {
        if ARMED.replace(false) {
            resume_unwind(Box::new(Blast));
        }
    }
}

#[derive(BufferElement, Clone)]
#[buffer(opaque, inline = 2)]
pub struct Item(Aligned);

/// What the model knows of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Plain,
    Switch,
    Empty,
    Aligned,
    Huge,
    Bomb,
    List,
    Cleanup,
    Shared,
    Chunk,
    Destroyed,
}

impl Kind {
    /// What is read back from a value that was made from `number`.
    pub fn reading(self, number: u32) -> u32 {
        if self == Self::Empty { 0 } else { number }
    }

    pub fn tokens(self, number: u32) -> i64 {
        match self {
            Self::Empty | Self::Aligned | Self::Huge | Self::Bomb => 1,
            Self::List => list_length(number).into(),
            _ => 0,
        }
    }
}

/// Some fit inline, and some do not.
fn list_length(number: u32) -> u32 {
    1 + number % 4
}

pub trait Modelled: ComponentType {
    const KIND: Kind;

    fn make(number: u32) -> Self;
    fn read(&self) -> u32;
}

macro_rules! modelled {
    ($($ty:ty as $kind:ident: |$number:pat_param| $make:expr, |$value:pat_param| $read:expr;)*) => {$(
        impl Modelled for $ty {
            const KIND: Kind = Kind::$kind;

            fn make($number: u32) -> Self {
                $make
            }

            fn read(&self) -> u32 {
                assert!(std::hint::black_box(&raw const *self).is_aligned());
                let $value = self;
                $read
            }
        }
    )*};
}

modelled! {
    Health as Plain: |n| Health(n), |it| it.0;
    Shield as Switch: |n| Shield(n), |it| it.0;
    Empty as Empty: |_| Empty(Token::new()), |_| 0;
    Aligned as Aligned: |n| Aligned(Box::new(n), Token::new()), |it| *it.0;
    Huge as Huge: |n| Huge([n; 5000], Token::new()), |it| it.0[0] & it.0[4999];
    Bomb as Bomb: |n| Bomb(Box::new(n), Token::new()), |it| *it.0;
    Buffer<Item> as List: |n| (0..list_length(n)).map(|_| Item(Aligned::make(n))).collect(),
        |it| it.iter().fold(u32::MAX, |all, item| all & item.0.read());
    Handle as Cleanup: |n| Handle(n), |it| it.0;
    Team as Shared: |n| Team(n), |it| it.0;
    Total as Chunk: |_| Total(0), |it| it.0;
    Destroyed as Destroyed: |_| Destroyed, |_| 0;
}
