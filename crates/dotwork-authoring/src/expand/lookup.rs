//! What the references in one file call its objects.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use crate::name::quote;
use crate::{Position, SourceError, SourceErrorKind, SourceObject};

/// The ways to call an object. Where two objects answer to one text, the earlier way wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NamingRule {
    Id,
    NameAsId,
    /// `Door#2`, for the second object called `Door`.
    Numbered,
    NameBesideId,
}

struct NameMatch {
    way: NamingRule,
    object: usize,
    /// Where two objects with an equal claim are written.
    at: Position,
    rival: Option<Position>,
}

pub(crate) struct NameResolver {
    answers: HashMap<Arc<str>, NameMatch>,
    /// For each object, the text that gives it its identity.
    pub(crate) keys: Vec<Arc<str>>,
    /// For each object, a text that means it and no other.
    pub(super) addresses: Vec<Arc<str>>,
}

impl NameResolver {
    pub(super) fn new(objects: &[&SourceObject], names: &[&str]) -> Result<Self, SourceError> {
        let answers = HashMap::with_capacity(objects.len());
        let mut lookup = Self { answers, keys: Vec::new(), addresses: Vec::new() };
        for (index, (object, &name)) in objects.iter().zip(names).enumerate() {
            let Some(id) = object.id.as_deref().filter(|id| !id.is_empty()) else {
                lookup.offer(name, NamingRule::NameAsId, index, object.at);
                continue;
            };
            if let NameMatch { rival: Some(_), at, .. } =
                lookup.offer(id, NamingRule::Id, index, object.at)
            {
                let cause =
                    format!("the id {} is taken by the object at line {}", quote(id), at.line);
                return Err(SourceError::new(SourceErrorKind::Duplicate, cause)
                    .with_remedy("give each object an id of its own")
                    .at(object.at));
            }
            lookup.offer(name, NamingRule::NameBesideId, index, object.at);
        }

        let mut seen: HashMap<&str, u32> = HashMap::with_capacity(objects.len());
        for (index, (object, &name)) in objects.iter().zip(names).enumerate() {
            let number = *seen.entry(name).and_modify(|count| *count += 1).or_insert(1);
            let text = object.id.as_deref().filter(|id| !id.is_empty()).unwrap_or(name);
            let (text, answer) = lookup.answers.get_key_value(text).expect("it was offered above");
            let (text, is_first) = (text.clone(), answer.object == index && !text.is_empty());
            let address = if is_first && answer.rival.is_none() {
                text.clone()
            } else {
                let numbered = format!("{name}#{number}");
                lookup.offer(&numbered, NamingRule::Numbered, index, object.at);
                numbered.into()
            };
            lookup.keys.push(if is_first { text } else { Arc::clone(&address) });
            lookup.addresses.push(address);
        }
        Ok(lookup)
    }

    fn offer(&mut self, text: &str, way: NamingRule, object: usize, at: Position) -> &NameMatch {
        let offered = NameMatch { way, object, at, rival: None };
        match self.answers.entry(text.into()) {
            Entry::Vacant(vacant) => vacant.insert(offered),
            Entry::Occupied(occupied) => {
                let present = occupied.into_mut();
                if way < present.way {
                    *present = offered;
                } else if way == present.way {
                    present.rival.get_or_insert(at);
                }
                present
            }
        }
    }

    /// The index of the object that `text` means, if it means any.
    pub(super) fn find(&self, text: &str) -> Result<Option<usize>, SourceError> {
        match self.answers.get(text) {
            Some(NameMatch { at, rival: Some(rival), .. }) => {
                let (text, first, second) = (quote(text), at.line, rival.line);
                let cause = format!(
                    "{text} is ambiguous: the objects at lines {first} and {second} both have that name"
                );
                Err(SourceError::new(SourceErrorKind::AmbiguousReference, cause)
                    .with_remedy("give the one you mean an `id`, and use that"))
            }
            answer => Ok(answer.map(|answer| answer.object)),
        }
    }
}
