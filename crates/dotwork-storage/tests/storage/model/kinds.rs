//! Each sample component behind one untyped face, so that a test can choose among them at random.

use std::sync::LazyLock;

use dotwork_storage::{
    Blob, Buffer, ChunkId, Component, ComponentId, ComponentType, Entity, Error, Linked,
    LinkedGroup, Prefab, SharedComponent, Store, Values,
};

use crate::ledger::{Mark, Token, sparing};
use crate::samples::*;

/// What a component's value is made from, and what it reads back as.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Datum {
    pub number: u32,
    pub links: Vec<Entity>,
}

impl Datum {
    fn of(number: u32) -> Self {
        Self { number, links: Vec::new() }
    }

    fn link(&self) -> Entity {
        self.links.first().copied().unwrap_or_default()
    }
}

trait Sample: ComponentType {
    fn make(datum: &Datum) -> Self;
    fn read(&self) -> Datum;
}

macro_rules! samples {
    ($($type:ty: |$datum:pat_param| $make:expr, |$value:pat_param| $read:expr;)*) => {$(
        impl Sample for $type {
            fn make($datum: &Datum) -> Self {
                $make
            }

            fn read(&self) -> Datum {
                let $value = self;
                $read
            }
        }
    )*};
}

macro_rules! token_samples {
    ($($type:ident),*) => {
        samples!($($type: |datum| $type(Token::new(datum.number)), |it| Datum::of(it.0.number());)*);
    };
}

token_samples!(Owned, Lamp, Aligned, Zone, Residue);

samples! {
    Tag: |_| Tag, |_| Datum::default();
    Prefab: |_| Prefab, |_| Datum::default();
    Switch: |_| Switch, |_| Datum::default();
    Ghost: |_| Ghost(Mark::new()), |_| Datum::default();
    Team: |datum| Team(Token::new(datum.number % 3)), |it| Datum::of(it.0.number());
    Layer: |datum| Layer(datum.number as u8 % 2), |it| Datum::of(it.0.into());
    Label: |datum| Label(datum.number.to_string()), |it| Datum::of(it.0.parse().unwrap());
    Art: |datum| Art(Blob::new(vec![datum.number % 4; 3])), |it| Datum::of(it.0[2]);
    Follows: |datum| Follows(datum.link()), |it| Datum { number: 0, links: vec![it.0] };
    LinkedGroup: |datum| datum.links.iter().copied().map(Linked).collect(),
        |it| Datum { number: 0, links: it.iter().map(|member| member.0).collect() };
    Buffer<Stop>: |datum| datum.links.iter().map(|&to| Stop(Token::new(datum.number), to)).collect(),
        |it| Datum {
            number: it.last().map_or(0, |stop| stop.0.number()),
            links: it.iter().map(|stop| stop.1).collect(),
        };
}

impl<const N: usize> Sample for Bytes<N> {
    fn make(datum: &Datum) -> Self {
        Self([datum.number as u8; N])
    }

    fn read(&self) -> Datum {
        assert_eq!(self.0, [self.0[0]; N]);
        Datum::of(self.0[0].into())
    }
}

impl<const N: usize> Sample for Wide<N> {
    fn make(datum: &Datum) -> Self {
        Self::new(datum.number)
    }

    fn read(&self) -> Datum {
        Datum::of(self.number())
    }
}

pub struct Kind {
    pub name: &'static str,
    pub register: fn(&mut Store) -> ComponentId,
    /// What a value made from this datum reads back as.
    pub normal: fn(&Datum) -> Datum,
    /// How many ledger entries a per-entity value has.
    pub tokens: fn(&Datum) -> usize,
    pub read: fn(&Store, Entity) -> Datum,
    pub values: fn(&mut Store, &[Datum]) -> Values,
    /// The typed way to add it, where there is one.
    pub add: Option<fn(&mut Store, Entity, &Datum) -> Result<(), Error>>,
    pub add_to_chunks: Option<fn(&mut Store, &[ChunkId], &Datum)>,
    /// Changes it in place, where that is possible.
    pub write: Option<fn(&mut Store, Entity, &Datum) -> Result<(), Error>>,
}

/// An index into [`KINDS`].
pub type KindId = usize;

pub const PREFAB: KindId = 0;
pub const LINKED_GROUP: KindId = 1;
pub const TEAM: KindId = 2;
pub const ZONE: KindId = 3;
pub const OWNED: KindId = 4;
pub const LAMP: KindId = 5;
pub const WIDE: KindId = 6;

pub static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let (none, one) = (|_: &Datum| 0, |_: &Datum| 1);
    vec![
        cloneable::<Prefab>(none),
        cloneable::<LinkedGroup>(none),
        shared::<Team>(),
        zone(),
        cloneable::<Owned>(one),
        cloneable::<Lamp>(one),
        cloneable::<Wide<5000>>(one),
        cloneable::<Huge>(one),
        cloneable::<Ghost>(one),
        cloneable::<Aligned>(one),
        cloneable::<Residue>(one),
        cloneable::<Buffer<Stop>>(|datum| datum.links.len()),
        cloneable::<Tag>(none),
        cloneable::<Switch>(none),
        cloneable::<Follows>(none),
        cloneable::<Art>(none),
        cloneable::<Bytes<1>>(none),
        cloneable::<Bytes<7>>(none),
        cloneable::<Bytes<23>>(none),
        cloneable::<Bytes<41>>(none),
        per_entity::<Label>(),
        shared::<Layer>(),
        runtime(),
    ]
});

fn untyped<T: Sample>() -> Kind {
    Kind {
        name: std::any::type_name::<T>(),
        register: Store::register::<T>,
        normal: |datum| T::make(datum).read(),
        tokens: |_| 0,
        read: |store, entity| {
            let value = store.get::<T>(entity).unwrap();
            assert!(std::ptr::from_ref(std::hint::black_box(value)).is_aligned());
            value.read()
        },
        values: |store, data| values(store, data.iter().map(T::make).collect()),
        add: None,
        add_to_chunks: None,
        write: None,
    }
}

fn write<T: Sample>(store: &mut Store, entity: Entity, datum: &Datum) -> Result<(), Error> {
    store.get_mut::<T>(entity).map(|value| *value = T::make(datum))
}

fn per_entity<T: Sample + Component>() -> Kind {
    Kind {
        add: Some(|store, entity, datum| store.add(entity, T::make(datum))),
        write: Some(write::<T>),
        ..untyped::<T>()
    }
}

fn cloneable<T: Sample + Component + Clone>(tokens: fn(&Datum) -> usize) -> Kind {
    Kind {
        tokens,
        add_to_chunks: Some(|store, chunks, datum| store.add_to_chunks(chunks, &T::make(datum))),
        ..per_entity::<T>()
    }
}

fn shared<T: Sample + SharedComponent>() -> Kind {
    Kind {
        add: Some(|store, entity, datum| {
            let value = sparing(|| store.share(T::make(datum)));
            store.set_shared(entity, &value)
        }),
        add_to_chunks: Some(|store, chunks, datum| {
            let value = sparing(|| store.share(T::make(datum)));
            store.set_shared_on_chunks(chunks, &value).unwrap();
        }),
        ..untyped::<T>()
    }
}

fn zone() -> Kind {
    Kind {
        add: Some(|store, entity, _| store.add_chunk_component::<Zone>(entity)),
        add_to_chunks: Some(|store, chunks, _| store.add_chunk_component_to_chunks::<Zone>(chunks)),
        write: Some(write::<Zone>),
        ..untyped::<Zone>()
    }
}

fn runtime() -> Kind {
    fn register(store: &mut Store) -> ComponentId {
        store.find_named("Script").unwrap_or_else(|| store.register_info(&script()).unwrap())
    }
    Kind {
        name: "Script",
        register,
        normal: |datum| Datum { number: datum.number, links: vec![datum.link()] },
        tokens: |_| 0,
        read: |store, entity| {
            let bytes = store.bytes(entity, store.find_named("Script").unwrap()).unwrap();
            let word = |at: usize| u32::from_ne_bytes(bytes[at..at + 4].try_into().unwrap());
            let link = Entity::from_bits(u64::from(word(9)) << 32 | u64::from(word(5)));
            Datum { number: word(0), links: vec![link] }
        },
        values: |_, data| {
            let mut output = dotwork_storage::Encoder::new();
            data.iter().for_each(|datum| output.write(&(datum.number, datum.link())));
            Values::decode(&script(), data.len(), &mut output.finish().decoder()).unwrap()
        },
        add: None,
        add_to_chunks: None,
        write: Some(|store, entity, datum| {
            let (component, link) = (register(store), datum.link());
            let bytes = store.bytes_mut(entity, component)?;
            for (at, word) in [(0, datum.number), (5, link.index()), (9, link.generation())] {
                bytes[at..at + 4].copy_from_slice(&word.to_ne_bytes());
            }
            Ok(())
        }),
    }
}
