//! Which listed objects answer to each text, and which mention it.
//!
//! It lets an edit find the few objects whose references it may change. A field's type is not known
//! here, so every text in a field counts as a possible reference. Texts are compared by their
//! digests, as the identities of objects are.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use dotwork_storage::OrderedSet;

use crate::expand::MOST_SLASHES_IN_AN_ID;
use crate::{LoadContext, ObjectId, Policy, SourceComponent, SourceData, SourceObject};

/// What a text is to a listed object. Of the first three, the earliest decides what the text means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum TextRole {
    Id,
    NameAsId,
    NameBesideId,
    /// The object's key, which it keeps when it is renamed.
    Key,
    Parent,
    Reference,
    /// The `Tower` of a `Tower/Door` that it mentions.
    Instance,
    /// The `Door` of a `Door#2` that it mentions, where no object has that as its id or name.
    Numbered,
}

const NAMES: [TextRole; 3] = [TextRole::Id, TextRole::NameAsId, TextRole::NameBesideId];
const MENTIONS: [TextRole; 3] = [TextRole::Parent, TextRole::Reference, TextRole::Instance];

type IndexTerm = (ObjectId, TextRole);

/// The first two objects that have the best claim to a text. With two, it is ambiguous.
type TextClaims = [Option<usize>; 2];

#[derive(Debug, Default)]
struct IndexedObject {
    names: Vec<IndexTerm>,
    mentions: Vec<IndexTerm>,
    /// A digest of which components and inner objects it has, for references to those.
    shape: u64,
    /// It has a reference that was given as an identity, and so has no text.
    has_resolved_references: bool,
}

#[derive(Debug, Default)]
pub(super) struct ListingIndex {
    terms: BTreeSet<(ObjectId, TextRole, usize)>,
    /// By slot of the listing.
    entries: Vec<IndexedObject>,
    /// The slots that have no parent, and whether each is a prefab instance.
    roots: OrderedSet<(usize, bool)>,
    with_resolved_references: usize,
}

impl ListingIndex {
    pub(super) fn new(slots: &[Option<ListedObject>], context: &mut LoadContext) -> Self {
        let mut index = Self::default();
        index.entries.resize_with(slots.len(), IndexedObject::default);
        let listed = || slots.iter().zip(0..).filter_map(|(it, slot)| Some((slot, it.as_ref()?)));
        for (slot, listed) in listed() {
            index.entries[slot].names = names_of(listed, context);
            index.roots.extend(root_entry(slot, &listed.object));
        }
        index.terms = all_terms(&index.entries, |entry| &entry.names);
        for (slot, ListedObject { object, .. }) in listed() {
            index.describe(slot, object);
        }
        index.terms.append(&mut all_terms(&index.entries, |entry| &entry.mentions));
        index
    }

    /// Takes in changes to the objects in `changed`. It gives those, and the others whose parents
    /// or references may mean something else now.
    pub(super) fn update(
        &mut self,
        changed: &OrderedSet<usize>,
        slots: &[Option<ListedObject>],
        policy: Policy,
        context: &mut LoadContext,
    ) -> OrderedSet<usize> {
        self.entries.resize_with(slots.len(), IndexedObject::default);
        let names = |&slot: &usize| (slot, slots[slot].as_ref().map(|it| names_of(it, context)));
        let mut renamed: Vec<(usize, Vec<IndexTerm>)> =
            changed.iter().map(names).map(|(slot, new)| (slot, new.unwrap_or_default())).collect();
        renamed.retain(|(slot, new)| self.entries[*slot].names != *new);
        let terms =
            renamed.iter().flat_map(|(slot, new)| new.iter().chain(&self.entries[*slot].names));
        let texts: OrderedSet<ObjectId> = terms.map(|&(text, _)| text).collect();
        let meanings: Vec<TextClaims> = texts.iter().map(|&text| self.meaning(text)).collect();
        for (slot, new) in renamed {
            let old = std::mem::replace(&mut self.entries[slot].names, new.clone());
            self.replace_terms(slot, &old, &new);
        }

        let mut affected = changed.clone();
        for (text, before) in texts.into_iter().zip(meanings) {
            affected.extend(self.with(text, TextRole::Numbered));
            if self.meaning(text) != before {
                affected.extend(MENTIONS.into_iter().flat_map(|role| self.with(text, role)));
            }
        }
        for slot in affected.clone() {
            let object = slots[slot].as_ref().map(|listed| &listed.object);
            let shape = self.entries[slot].shape;
            self.update_mentions(slot, object);
            // Edits rewrite the references that they break, so under the strict policy only those
            // that lead into an instance can change their meaning unseen.
            let is_exposed =
                policy == Policy::Lenient || object.is_some_and(|it| it.prefab.is_some());
            if is_exposed && self.entries[slot].shape != shape {
                affected.extend(self.users(slot, &[TextRole::Reference, TextRole::Instance]));
            }
        }
        affected
    }

    fn update_mentions(&mut self, slot: usize, object: Option<&SourceObject>) {
        let entry = &mut self.entries[slot];
        let old = std::mem::take(&mut entry.mentions);
        self.with_resolved_references -=
            usize::from(std::mem::take(&mut entry.has_resolved_references));
        [true, false].into_iter().for_each(|it| _ = self.roots.remove(&(slot, it)));
        if let Some(object) = object {
            self.describe(slot, object);
            self.roots.extend(root_entry(slot, object));
        }
        self.replace_terms(slot, &old, &self.entries[slot].mentions.clone());
    }

    fn replace_terms(&mut self, slot: usize, old: &[IndexTerm], new: &[IndexTerm]) {
        old.iter().for_each(|&(text, role)| _ = self.terms.remove(&(text, role, slot)));
        self.terms.extend(new.iter().map(|&(text, role)| (text, role, slot)));
    }

    /// Fills in all of an entry but its names. Every object's names must be among the terms.
    fn describe(&mut self, slot: usize, object: &SourceObject) {
        let (mut mentions, mut has_resolved_references) = (Vec::new(), false);
        if let Some(parent) = &object.parent {
            self.add_mention(&parent.value, TextRole::Parent, &mut mentions);
        }
        let overridden = object.overrides.iter().flat_map(|change| &change.components);
        for field in object.components.iter().chain(overridden).flat_map(|it| &it.fields) {
            field.value.for_each_leaf(&mut |leaf| match leaf {
                SourceData::Text(text) if !text.is_empty() => {
                    self.add_mention(text, TextRole::Reference, &mut mentions);
                }
                SourceData::Object(target) | SourceData::Component(target, ..) => {
                    has_resolved_references |= !target.is_none();
                }
                _ => {}
            });
        }
        self.with_resolved_references += usize::from(has_resolved_references);
        let entry = &mut self.entries[slot];
        (entry.mentions, entry.shape) = (mentions, shape_of(object));
        entry.has_resolved_references = has_resolved_references;
    }

    /// Adds each text that a search for `text` may look up.
    fn add_mention(&self, text: &str, role: TextRole, mentions: &mut Vec<IndexTerm>) {
        let slashes = text.match_indices('/').take(MOST_SLASHES_IN_AN_ID);
        let instances = slashes.map(|(slash, _)| (&text[..slash], TextRole::Instance));
        for (text, role) in instances.chain([(text, role)]) {
            let term = ObjectId::from_key(text);
            mentions.push((term, role));
            if let Some((name, number)) = text.rsplit_once('#')
                && number.parse::<u32>().is_ok()
                && self
                    .with(term, TextRole::Id)
                    .chain(self.with(term, TextRole::NameAsId))
                    .next()
                    .is_none()
            {
                mentions.push((ObjectId::from_key(name), TextRole::Numbered));
            }
        }
    }

    fn with(&self, text: ObjectId, role: TextRole) -> impl Iterator<Item = usize> {
        self.terms.range((text, role, 0)..=(text, role, usize::MAX)).map(|&(.., slot)| slot)
    }

    fn meaning(&self, text: ObjectId) -> TextClaims {
        let first_two = |role: TextRole| {
            let mut claims = self.with(text, role);
            Some([Some(claims.next()?), claims.next()])
        };
        NAMES.into_iter().find_map(first_two).unwrap_or_default()
    }

    /// The objects that mention the one in `slot` in one of these roles, or may do so by number.
    fn users(&self, slot: usize, roles: &[TextRole]) -> Vec<usize> {
        let mut users = Vec::new();
        for &(text, _) in self.entries[slot].names.iter().filter(|(_, role)| *role != TextRole::Key)
        {
            users.extend(self.with(text, TextRole::Numbered));
            if self.meaning(text) == [Some(slot), None] {
                users.extend(roles.iter().flat_map(|&role| self.with(text, role)));
            }
        }
        users
    }

    /// Whether the texts alone say which listed objects refer to which. They do not in a variant of
    /// a prefab, whose texts also reach the objects of its base.
    pub(super) fn is_complete(&self) -> bool {
        let is_variant = self.roots.len() == 1 && self.roots.iter().all(|&(_, it)| it);
        !is_variant && self.with_resolved_references == 0
    }

    /// Every slot whose objects may refer to those of one of `slots`, which are among them.
    pub(super) fn referrers(&self, slots: OrderedSet<usize>) -> OrderedSet<usize> {
        if !self.is_complete() {
            return (0..self.entries.len()).collect();
        }
        let roles = [TextRole::Reference, TextRole::Instance];
        slots
            .into_iter()
            .flat_map(|slot| self.users(slot, &roles).into_iter().chain([slot]))
            .collect()
    }

    /// Whether an object other than the one in `except` has `text` as its name, id or key.
    pub(super) fn is_taken(&self, text: &str, except: Option<usize>) -> bool {
        let text = ObjectId::from_key(text);
        let mut claims =
            self.terms.range((text, TextRole::Id, 0)..=(text, TextRole::Key, usize::MAX));
        claims.any(|&(.., slot)| Some(slot) != except)
    }

    /// The identity that the object in `slot` had when it was last indexed.
    pub(super) fn identity(&self, slot: usize) -> Option<ObjectId> {
        let mut names = self.entries.get(slot)?.names.iter();
        names.find(|(_, role)| *role == TextRole::Key).map(|&(id, _)| id)
    }

    /// The other objects that an expansion of the one in `slot` has to see. It is `None` if that
    /// takes the whole file: to count objects of one name, or to report an id that is given twice.
    pub(super) fn context_of(&self, slot: usize) -> Option<Vec<usize>> {
        let IndexedObject { names, mentions, .. } = &self.entries[slot];
        let needs_key = self.identity(slot).is_none();
        for &(text, role) in names {
            let must_be_unique = role == TextRole::Id || needs_key && role == TextRole::NameAsId;
            let is_nameless = text == ObjectId::from_key("");
            if must_be_unique && (is_nameless || self.meaning(text) != [Some(slot), None]) {
                return None;
            }
        }
        let mut context = Vec::new();
        for &(text, role) in mentions {
            let meaning = self.meaning(text);
            if role == TextRole::Numbered && meaning[0].is_some() {
                return None;
            }
            context.extend(meaning.into_iter().flatten());
        }
        Some(context)
    }
}

fn all_terms(
    entries: &[IndexedObject],
    terms: fn(&IndexedObject) -> &Vec<IndexTerm>,
) -> BTreeSet<(ObjectId, TextRole, usize)> {
    let entries = entries.iter().enumerate();
    entries
        .flat_map(|(slot, it)| terms(it).iter().map(move |&(text, role)| (text, role, slot)))
        .collect()
}

fn root_entry(slot: usize, object: &SourceObject) -> Option<(usize, bool)> {
    object.parent.is_none().then_some((slot, object.prefab.is_some()))
}

fn names_of(
    ListedObject { object, key, .. }: &ListedObject,
    context: &mut LoadContext,
) -> Vec<IndexTerm> {
    let name = ObjectId::from_key(&context.listed_name(object));
    let mut names = match object.id.as_deref().filter(|id| !id.is_empty()) {
        Some(id) => vec![(ObjectId::from_key(id), TextRole::Id), (name, TextRole::NameBesideId)],
        None => vec![(name, TextRole::NameAsId)],
    };
    names.extend(key.as_deref().map(|key| (ObjectId::from_key(key), TextRole::Key)));
    names
}

fn shape_of(object: &SourceObject) -> u64 {
    fn add_types(components: &[SourceComponent], hasher: &mut DefaultHasher) {
        components.iter().for_each(|component| component.type_name.hash(hasher));
    }
    let mut hasher = DefaultHasher::new();
    add_types(&object.components, &mut hasher);
    for change in &object.overrides {
        if change.remove || !change.remove_components.is_empty() || !change.components.is_empty() {
            (&change.target.value, change.remove).hash(&mut hasher);
            change.remove_components.iter().for_each(|removal| removal.value.hash(&mut hasher));
            add_types(&change.components, &mut hasher);
        }
    }
    hasher.finish()
}

#[derive(Clone, Debug)]
pub(super) struct ListedObject {
    pub(super) object: SourceObject,
    /// Remembered, so that removing one of several objects with one name leaves the rest alone.
    pub(super) key: Option<Arc<str>>,
    /// It may differ from what was read.
    pub(super) is_edited: bool,
}
