//! The systems of the model test: one changes the world from a parallel job, and one reads it.

use std::collections::BTreeSet;

use dotwork::ecs::barrier::AfterSystem;
use dotwork::ecs::observer::{Gain, Lose, On};
use dotwork::ecs::{Added, Mut, Removed, Written};
use dotwork::index::{Index, Indexed, Indexes, Key};

use super::kinds::{Hunts, RELATIONS};
use super::naive::News;
use crate::support::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
pub struct Heat(pub u32);

/// What the job of the next frame does to the entities whose heat has this remainder by `CLASSES`: it
/// warms them, and has them hunt `prey`.
#[derive(Clone, Copy, Default)]
pub struct Orders {
    pub class: u32,
    pub prey: Entity,
}

pub const CLASSES: u32 = 5;

/// What the reader found in the latest frame, for `Heat` and for `Hunts`.
#[derive(Default)]
pub struct Findings(pub Option<[News; 2]>);

/// The entities that hunt, as observers have heard of them. It is saved and rolled back.
#[derive(Data, Default)]
pub struct HunterCount(pub u32);

pub fn band(heat: &Heat) -> u32 {
    heat.0 % 7
}

pub fn prey(link: &Hunts) -> Entity {
    link.0
}

pub fn entries<T, K: Key>(index: &Index<T, K>) -> BTreeSet<(K, Entity)> {
    index.range(..).map(|(key, entity)| (key.clone(), entity)).collect()
}

fn give_orders(all: Query<(Entity, Mut<Heat>)>, orders: Res<Orders>, later: Commands<AfterSystem>) {
    let Orders { class, prey } = *orders;
    all.with(later).schedule_parallel(move |(entity, mut heat), commands| {
        if heat.0 % CLASSES == class {
            heat.0 += 1;
            commands.add(entity, Hunts(prey));
        }
    });
}

#[derive(SystemParam)]
struct Changes<'w, T: Component> {
    added: Query<'w, Entity, Added<T>>,
    written: Query<'w, Entity, Written<T>>,
    removed: Removed<'w, T>,
}

impl<T: Component> Changes<'_, T> {
    fn news(self) -> News {
        let (added, written) = (self.added.iter().collect(), self.written.iter().collect());
        let mut news = News { added, written, ..News::default() };
        self.removed
            .read()
            .iter()
            .for_each(|&entity| *news.removed.entry(entity).or_default() += 1);
        news
    }
}

fn read(
    changes: (Changes<Heat>, Changes<Hunts>),
    lists: Query<(Entity, &Sources<Hunts>)>,
    mut by_prey: Indexed<Hunts, Entity>,
    mut findings: ResMut<Findings>,
) {
    let listed =
        lists.iter().flat_map(|(prey, list)| list.iter().map(move |hunter| (prey, hunter)));
    assert_eq!(entries(by_prey.current()), listed.collect());
    findings.0 = Some([changes.0.news(), changes.1.news()]);
}

/// `first` turns the order in which relations are registered, on which nothing may depend.
pub fn install(world: &mut World, first: usize) {
    RELATIONS.iter().cycle().skip(first).take(RELATIONS.len()).for_each(|it| (it.register)(world));
    world.add_index_by(band).add_index_by(prey);
    world.insert_resource(Orders::default());
    world.insert_resource(Findings::default());
    world.insert_resource(HunterCount::default());
    world.persist_resource::<HunterCount>();
    world.add_observer(|_: On<Gain<Hunts>>, mut count: ResMut<HunterCount>| count.0 += 1);
    world.add_observer(|_: On<Lose<Hunts>>, mut count: ResMut<HunterCount>| count.0 -= 1);
    world.add_system(give_orders).add_system(read);
}
