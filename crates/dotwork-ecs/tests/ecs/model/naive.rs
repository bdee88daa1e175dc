//! The simplest world that follows the rules: a map of maps.

use std::collections::BTreeMap;

use dotwork_ecs::Entity;

use super::kinds::Kind;

/// Each component's number, and whether it is enabled.
pub type Components = BTreeMap<Kind, (u32, bool)>;

#[derive(Default)]
pub struct Naive {
    pub entities: BTreeMap<Entity, Components>,
    /// Every handle that was ever given out.
    pub issued: Vec<Entity>,
}

impl Naive {
    pub fn spawn(&mut self, entity: Entity, components: Components) {
        assert!(!self.issued.contains(&entity), "{entity} was given out twice");
        self.issued.push(entity);
        self.entities.insert(entity, components);
    }

    /// What an instance of `original` has.
    pub fn copy_of(&self, original: Entity) -> Option<Components> {
        let mut copy = self.entities.get(&original)?.clone();
        copy.retain(|kind, _| !matches!(kind, Kind::Cleanup | Kind::Destroyed));
        Some(copy)
    }

    /// Gives whether the entity is alive.
    pub fn add(&mut self, entity: Entity, kind: Kind, number: u32) -> bool {
        let Some(components) = self.entities.get_mut(&entity) else { return false };
        components.entry(kind).or_insert((0, true)).0 = kind.reading(number);
        true
    }

    pub fn remove(&mut self, entity: Entity, kind: Kind) -> bool {
        let Some(components) = self.entities.get_mut(&entity) else { return false };
        let had = components.remove(&kind).is_some();
        if kind == Kind::Cleanup && components.contains_key(&Kind::Destroyed) {
            self.entities.remove(&entity);
        }
        had
    }

    pub fn destroy(&mut self, entity: Entity) {
        if self.entities.get(&entity).is_some_and(|all| all.contains_key(&Kind::Destroyed)) {
            return;
        }
        let cleanup = self.entities.remove(&entity).and_then(|mut all| all.remove(&Kind::Cleanup));
        if let Some(cleanup) = cleanup {
            let remains = [(Kind::Cleanup, cleanup), (Kind::Destroyed, (0, true))];
            self.entities.insert(entity, remains.into());
        }
    }

    /// Gives whether the entity has the type.
    pub fn set_enabled(&mut self, entity: Entity, kind: Kind, enabled: bool) -> bool {
        let component = self.entities.get_mut(&entity).and_then(|all| all.get_mut(&kind));
        component.map(|(_, bit)| *bit = enabled).is_some()
    }

    /// The entities whose `kind` is present and enabled, with its number.
    pub fn with(&self, kind: Kind) -> Vec<(Entity, u32)> {
        let enabled = |(&entity, all): (&Entity, &Components)| match all.get(&kind) {
            Some(&(number, true)) => Some((entity, number)),
            _ => None,
        };
        self.entities.iter().filter_map(enabled).collect()
    }

    pub fn tokens(&self) -> i64 {
        self.entities.values().flatten().map(|(kind, &(number, _))| kind.tokens(number)).sum()
    }
}
