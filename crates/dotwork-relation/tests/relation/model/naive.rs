//! The model: every link in one list, searched from end to end, and a note of each write.

use std::collections::{BTreeMap, BTreeSet};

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
            self.lose_target(link);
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
        let mut going: BTreeSet<Entity> =
            entities.iter().copied().filter(|&entity| self.is_alive(entity)).collect();
        while let Some(link) = self.links.iter().find(|link| {
            link.kind.policy == OnTargetDestroyed::Refuse
                && going.contains(&link.target)
                && !going.contains(&link.source)
        }) {
            going.remove(&link.target);
        }
        self.force_destroy(&going);
        going.len()
    }

    pub fn force_destroy(&mut self, going: &BTreeSet<Entity>) {
        for &entity in going {
            self.set_heat(entity, None);
            self.entities.remove(&entity);
        }
        self.unlink(|link| going.contains(&link.source));
        while let Some(&link) = self.links.iter().find(|link| going.contains(&link.target)) {
            self.lose_target(link);
        }
    }

    fn lose_target(&mut self, link: Link) {
        self.unlink(|old| old == link);
        if link.kind.policy == OnTargetDestroyed::Destroy {
            self.destroy(&[link.source]);
        }
    }
}
