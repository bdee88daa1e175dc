//! The islands of bodies that sleep, with the contacts that they will wake up with.
//!
//! Islands are frozen as blobs and gathered into pages, which are blobs too. A snapshot copies one
//! reference for each page, and a restore looks inside only the pages that differ.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::OnceLock;

use dotwork_ecs::{Blob, Data, Entity};
use dotwork_storage::FastMap;

use super::memory::{Contact, JointImpulses, JointKey, are_valid};

/// A page has the islands whose first body is in one run of this many entity slots.
const SLOTS_PER_PAGE: u32 = 256;

/// Dynamic bodies that touch or are joined, and so fall asleep and wake together.
#[derive(Data, Default)]
pub(crate) struct Island {
    pub bodies: Vec<Entity>,
    pub contacts: Vec<Contact>,
    pub joint_impulses: Vec<(JointKey, JointImpulses)>,
}

impl Island {
    fn first_body(&self) -> Entity {
        self.bodies.first().copied().unwrap_or(Entity::NULL)
    }

    fn is_valid(&self) -> bool {
        self.contacts.iter().all(Contact::is_valid)
            && self.joint_impulses.iter().all(|(_, impulses)| are_valid(impulses))
    }
}

pub(crate) type FrozenPage = Blob<Vec<Blob<Island>>>;

#[derive(Default)]
struct Page {
    /// By their first bodies.
    islands: BTreeMap<Entity, Blob<Island>>,
    /// Made by the first snapshot after a change.
    frozen: OnceLock<FrozenPage>,
}

#[derive(Default)]
pub(crate) struct Sleepers {
    pages: BTreeMap<u32, Page>,
    island_of: FastMap<Entity, Blob<Island>>,
}

impl Sleepers {
    pub fn is_empty(&self) -> bool {
        self.island_of.is_empty()
    }

    #[inline]
    pub fn island_of(&self, body: Entity) -> Option<&Blob<Island>> {
        self.island_of.get(&body)
    }

    pub fn islands(&self) -> impl Iterator<Item = &Island> {
        self.pages.values().flat_map(|page| page.islands.values()).map(|island| &**island)
    }

    pub fn add(&mut self, island: Island) {
        self.insert(Blob::new(island));
    }

    fn insert(&mut self, island: Blob<Island>) {
        self.island_of.extend(island.bodies.iter().map(|&body| (body, island.clone())));
        let page = self.pages.entry(island.first_body().index() / SLOTS_PER_PAGE).or_default();
        page.frozen.take();
        page.islands.insert(island.first_body(), island);
    }

    /// Takes out the island in which `body` sleeps.
    pub fn remove(&mut self, body: Entity) -> Option<Blob<Island>> {
        let island = self.island_of.get(&body)?.clone();
        self.forget_bodies(&island);
        let number = island.first_body().index() / SLOTS_PER_PAGE;
        if let Some(page) = self.pages.get_mut(&number) {
            page.frozen.take();
            page.islands.remove(&island.first_body());
            if page.islands.is_empty() {
                self.pages.remove(&number);
            }
        }
        Some(island)
    }

    fn forget_bodies(&mut self, island: &Island) {
        island.bodies.iter().for_each(|body| _ = self.island_of.remove(body));
    }

    pub fn freeze(&self) -> BTreeMap<u32, FrozenPage> {
        let freeze = |page: &Page| {
            page.frozen.get_or_init(|| Blob::new(page.islands.values().cloned().collect())).clone()
        };
        self.pages.iter().map(|(&number, page)| (number, freeze(page))).collect()
    }

    fn has(&self, number: u32, frozen: &FrozenPage) -> bool {
        let known = self.pages.get(&number).and_then(|page| page.frozen.get());
        known.is_some_and(|known| ptr::eq(&**known, &**frozen))
    }

    /// Whether steps could have left `pages`. Those that are in use here need no second look.
    pub fn could_restore(&self, pages: &BTreeMap<u32, FrozenPage>) -> bool {
        pages.iter().filter(|&(&number, page)| !self.has(number, page)).all(|(&number, page)| {
            let is_in_place = |it: &Island| it.first_body().index() / SLOTS_PER_PAGE == number;
            page.iter().all(|island| is_in_place(island) && island.is_valid())
        })
    }

    pub fn restore(&mut self, pages: BTreeMap<u32, FrozenPage>) {
        let is_kept = |number: u32| pages.get(&number).is_some_and(|page| self.has(number, page));
        let outdated: Vec<u32> = self.pages.keys().copied().filter(|&it| !is_kept(it)).collect();
        for number in outdated {
            let islands = self.pages.remove(&number).unwrap_or_default().islands;
            islands.values().for_each(|island| self.forget_bodies(island));
        }
        for (number, frozen) in pages {
            if !self.pages.contains_key(&number) {
                frozen.iter().for_each(|island| self.insert(island.clone()));
                self.pages.entry(number).or_default().frozen = frozen.into();
            }
        }
    }
}
