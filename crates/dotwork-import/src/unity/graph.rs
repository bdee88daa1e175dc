//! The game objects and components of one file, with its prefab instances expanded.
//!
//! Invariants of a finished graph: every game object has a transform and every transform an owner,
//! and following fathers always ends at a root. Items are marked as removed, never taken out, so
//! the relative references between them hold.

use std::collections::HashMap;
use std::rc::Rc;

use super::container::{YamlDocument, class};
use super::node::{FileId, FileReference, Guid, YamlNode, YamlPosition};

/// What an item counts for towards the expansion limit, beside its fields.
const ITEM_WEIGHT: usize = 1024;

/// Where a game object comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ObjectOrigin {
    Written,
    /// The root of an instance whose source is not Unity text: a model, or a missing asset.
    Placeholder(Guid),
    /// An object inside such an instance, known only because something was attached to it.
    StandIn,
    /// The joint with this index in a model that can be animated.
    #[cfg(feature = "fbx")]
    Joint(Guid, usize),
}

/// A game object or a component.
#[derive(Clone)]
pub(super) struct GraphItem {
    pub class: u32,
    /// The id by which a file that instantiates this graph would know the item.
    pub id: FileId,
    pub type_name: Rc<str>,
    /// Shared between the instances of a prefab until one overrides it.
    pub body: Rc<YamlNode>,
    pub origin: ObjectOrigin,
    /// The header of the item, or of the instance that brought it into this graph's file.
    pub anchor: YamlPosition,
    /// A component's game object.
    pub owner: Option<usize>,
    /// A game object's transform.
    pub transform: Option<usize>,
    /// A transform's parent transform.
    pub father: Option<usize>,
    /// In order, a transform's children or a game object's other components.
    pub members: Vec<usize>,
    pub removed: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    pub items: Vec<GraphItem>,
    pub ids: HashMap<FileId, usize>,
    /// The transforms without a father, in order.
    pub roots: Vec<usize>,
    /// Roughly the bytes that a full copy takes.
    pub weight: usize,
    /// Whether it was made from a model. Its ids are then worked out, where a prefab's are written.
    pub is_model: bool,
}

impl Graph {
    pub fn push(&mut self, document: YamlDocument) -> usize {
        // The data of other classes is shared by all instances, and has a limit of its own.
        let is_counted = class::is_understood(document.class);
        self.weight += ITEM_WEIGHT + if is_counted { document.body.weight() } else { 0 };
        self.items.push(GraphItem {
            class: document.class,
            id: document.id,
            type_name: document.type_name,
            anchor: document.body.place,
            body: Rc::new(document.body),
            origin: ObjectOrigin::Written,
            owner: None,
            transform: None,
            father: None,
            members: Vec::new(),
            removed: false,
        });
        self.items.len() - 1
    }

    /// Adds a game object or a transform with no fields.
    pub fn push_blank(&mut self, class: u32, id: FileId, place: YamlPosition) -> usize {
        let body = YamlNode::empty_map(place);
        self.push(YamlDocument { class, id, stripped: false, type_name: "".into(), body })
    }

    /// Adds a game object and its transform, with no fields, and returns both.
    pub fn push_object(
        &mut self,
        origin: ObjectOrigin,
        id: FileId,
        place: YamlPosition,
    ) -> (usize, usize) {
        let object = self.push_blank(class::GAME_OBJECT, id, place);
        let transform = self.push_blank(class::TRANSFORM, id, place);
        self.items[object].origin = origin;
        self.pair(object, transform);
        (object, transform)
    }

    pub fn pair(&mut self, object: usize, transform: usize) {
        self.items[object].transform = Some(transform);
        self.items[transform].owner = Some(object);
    }

    /// Copies `source` in as the instance `instance` and returns where its items start.
    pub fn append(&mut self, source: &Graph, instance: FileId, anchor: YamlPosition) -> usize {
        let base = self.items.len();
        let shift = |index: usize| index + base;
        let nested_id = |id: FileId| (instance ^ id) & FileId::MAX;
        self.items.extend(source.items.iter().map(|item| GraphItem {
            id: nested_id(item.id),
            owner: item.owner.map(shift),
            transform: item.transform.map(shift),
            father: item.father.map(shift),
            members: item.members.iter().copied().map(shift).collect(),
            type_name: item.type_name.clone(),
            body: item.body.clone(),
            anchor,
            ..*item
        }));
        // Small ids can collide. The earliest item wins, whatever order the map yields them in.
        for (&id, &index) in &source.ids {
            let known = self.ids.entry(nested_id(id)).or_insert(shift(index));
            *known = shift(index).min(*known);
        }
        self.weight += source.weight;
        base
    }

    /// The game object that is or owns the item at `index`, unless that item was removed.
    pub fn object_of(&self, index: usize) -> Option<usize> {
        let item = self.items.get(index).filter(|item| !item.removed)?;
        if item.class == class::GAME_OBJECT { Some(index) } else { item.owner }
    }

    /// Whether the item at `index`, or the game object that owns it, was removed.
    pub fn is_removed(&self, index: usize) -> bool {
        self.object_of(index).is_none_or(|object| self.items[object].removed)
    }

    /// The members of the item at `index` that were not removed.
    pub fn members(&self, index: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.items[index].members.iter().copied().filter(|&member| !self.is_removed(member))
    }
}

/// The reference by which the item at `holder` reaches the one at `target`.
pub(super) fn link(holder: usize, target: Option<usize>) -> FileReference {
    target.map_or(FileReference::Null, |it| {
        FileReference::Linked(it.wrapping_sub(holder).cast_signed())
    })
}
