//! The model: every link in one list, searched from end to end, and a note of each write.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::support::*;

/// The rules of one relation, as values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    pub name: &'static str,
    pub has_several_targets: bool,
    pub is_exclusive: bool,
    pub is_acyclic: bool,
    pub policy: OnTargetDestroyed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub kind: Kind,
    pub source: Entity,
    pub target: Entity,
}

/// What has happened to one tracked type since the reader last ran.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct News {
    pub added: BTreeSet<Entity>,
    pub written: BTreeSet<Entity>,
    /// How many times each entity has lost the type.
    pub removed: BTreeMap<Entity, usize>,
}

impl News {
    fn note_write(&mut self, entity: Entity, is_new: bool) {
        self.added.extend(is_new.then_some(entity));
        self.written.insert(entity);
    }

    fn note_loss(&mut self, entity: Entity) {
        self.added.remove(&entity);
        self.written.remove(&entity);
        *self.removed.entry(entity).or_default() += 1;
    }
}

/// The relation whose links are tracked and indexed.
pub const TRACKED: &str = "Hunts";

#[derive(Clone, Default)]
pub struct Model {
    /// Each live entity, with its heat if it has any.
    pub entities: BTreeMap<Entity, Option<u32>>,
    /// Oldest first, which is the order of every list.
    pub links: Vec<Link>,
    pub heat_news: News,
    pub link_news: News,
}

impl Model {
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.entities.contains_key(&entity)
    }

    pub fn set_heat(&mut self, entity: Entity, heat: Option<u32>) {
        let old = self.entities.insert(entity, heat).flatten();
        match heat {
            Some(_) => self.heat_news.note_write(entity, old.is_none()),
            None if old.is_some() => self.heat_news.note_loss(entity),
            None => {}
        }
    }

    pub fn targets(&self, kind: Kind, source: Entity) -> Vec<Entity> {
        let from = self.links.iter().filter(|link| link.source == source && link.kind == kind);
        from.map(|link| link.target).collect()
    }

    pub fn closes_cycle(&self, link: Link) -> bool {
        let mut reached = vec![link.target];
        while let Some(entity) = reached.pop().filter(|_| link.kind.is_acyclic) {
            if entity == link.source {
                return true;
            }
            reached.extend(self.targets(link.kind, entity));
        }
        false
    }

    /// What `link` does. Gives whether it succeeds.
    pub fn link(&mut self, link: Link) -> bool {
        let is_valid =
            self.is_alive(link.source) && self.is_alive(link.target) && !self.closes_cycle(link);
        if is_valid {
            self.add(link);
        }
        is_valid
    }

    /// What `add` does with a link, which it cannot refuse.
    pub fn add(&mut self, link: Link) {
        let Link { kind, source, target } = link;
        if !self.is_alive(source) {
            return;
        }
        if kind.name == TRACKED {
            self.link_news.note_write(source, self.targets(kind, source).is_empty());
        }
        if self.links.contains(&link) {
            return;
        }
        self.links
            .retain(|old| kind.has_several_targets || (old.kind, old.source) != (kind, source));
        self.links.push(link);
        if !self.is_alive(target) {
            self.lose_targets([link].into());
        } else if self.closes_cycle(link) {
            self.unlink(|old| old == link);
        } else if kind.is_exclusive {
            self.unlink(|old| (old.kind, old.target) == (kind, target) && old != link);
        }
    }

    /// Gives whether any link was removed.
    pub fn unlink(&mut self, is_doomed: impl Fn(Link) -> bool) -> bool {
        let gone: Vec<Link> = self.links.extract_if(.., |link| is_doomed(*link)).collect();
        let tracked = gone.iter().filter(|link| link.kind.name == TRACKED);
        tracked.for_each(|link| self.link_news.note_loss(link.source));
        !gone.is_empty()
    }

    /// What `destroy_all` does. Gives how many of `entities` go.
    pub fn destroy(&mut self, entities: &[Entity]) -> usize {
        let going = self.unguarded(entities);
        self.force_destroy(&going);
        going.len()
    }

    pub fn force_destroy(&mut self, entities: &[Entity]) {
        let dangling = self.end(entities);
        self.lose_targets(dangling);
    }

    /// Those of `entities` that are alive and that no link keeps from being destroyed together.
    fn unguarded(&self, entities: &[Entity]) -> Vec<Entity> {
        let mut going: Vec<Entity> = Vec::new();
        for &entity in entities {
            going.extend((self.is_alive(entity) && !going.contains(&entity)).then_some(entity));
        }
        while let Some(link) = self.links.iter().find(|link| {
            link.kind.policy == OnTargetDestroyed::Refuse
                && going.contains(&link.target)
                && !going.contains(&link.source)
        }) {
            going.retain(|&entity| entity != link.target);
        }
        going
    }

    /// Ends the entities with their own links, and gives the links that led to them.
    fn end(&mut self, entities: &[Entity]) -> VecDeque<Link> {
        self.unlink(|link| entities.contains(&link.source));
        let mut dangling = VecDeque::new();
        for &entity in entities {
            self.set_heat(entity, None);
            self.entities.remove(&entity);
            dangling.extend(self.links.iter().filter(|link| link.target == entity));
        }
        dangling
    }

    /// Nearer sources go first, which decides whether a link from a farther one can still refuse.
    fn lose_targets(&mut self, mut dangling: VecDeque<Link>) {
        while let Some(link) = dangling.pop_front() {
            if self.unlink(|old| old == link) && link.kind.policy == OnTargetDestroyed::Destroy {
                let going = self.unguarded(&[link.source]);
                dangling.extend(self.end(&going));
            }
        }
    }
}
