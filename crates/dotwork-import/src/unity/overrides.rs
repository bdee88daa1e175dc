//! Applies a prefab instance's property overrides to the fields of one object.
//!
//! Overrides outlive the fields they were made for, so one that no longer fits is dropped without
//! a word. Unity's counterpart is `PropertyModification`.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::limits::{Budget, MAX_FIELD_DEPTH};
use super::node::{Content, Fault, Fields, Node, PackedList, Place, Reference};

/// The field of a script that holds the objects behind its `[SerializeReference]` fields.
pub(super) const MANAGED: &str = "references";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step<'path> {
    Field(&'path str),
    Element(usize),
    Length,
    /// The object with this id in the script's table of managed references.
    Managed(&'path str),
}

/// One entry of `m_Modifications`.
pub(super) struct Override<'file> {
    steps: Vec<Step<'file>>,
    value: Rc<str>,
    reference: Reference,
    place: Place,
}

impl<'file> Override<'file> {
    /// Reads `entry`, whose `objectReference` the caller has resolved to `reference`.
    pub fn read(entry: &'file Node, reference: Reference) -> Option<Self> {
        let steps = parse_path(entry.text_of("propertyPath")?)?;
        let (value, place) = match entry.get("value") {
            Some(Node { content: Content::Text(text), place }) => (text.clone(), *place),
            _ => ("".into(), entry.place),
        };
        Some(Self { steps, value, reference, place })
    }

    /// Sorts overrides so that each finds what it needs: outer before inner, a list's length
    /// before its elements, and a managed object's type before its fields.
    pub fn order(&self) -> (usize, bool) {
        (self.steps.len(), self.steps.last() != Some(&Step::Length))
    }

    /// Applies this to `body` and returns the weight it added.
    pub fn apply(&self, body: &mut Node, budget: &mut Budget) -> Result<usize, Fault> {
        if let [Step::Managed(id)] = self.steps[..] {
            self.set_managed_type(body, id);
            return Ok(4 * Node::WEIGHT + self.value.len());
        }
        let (managed, steps) = last_managed_hop(body, &self.steps);
        let start = match &managed {
            Some(id) => managed_data(body, id),
            None => Some(body),
        };
        let (steps, resizes) = match steps {
            [steps @ .., Step::Length] => (steps, true),
            steps => (steps, false),
        };
        let Some(node) = start.and_then(|start| self.descend(start, steps)) else { return Ok(0) };
        if resizes {
            return self.resize(node, budget);
        }
        self.assign(node);
        Ok(steps.len() * Node::WEIGHT + self.value.len())
    }

    /// Follows `steps`, making the fields that a prefab saved before they existed lacks.
    fn descend<'tree>(&self, mut node: &'tree mut Node, steps: &[Step]) -> Option<&'tree mut Node> {
        let unset = Node::new(self.place, Content::Unset);
        for step in steps {
            match step {
                Step::Field(_) if matches!(node.content, Content::Unset) => {
                    *node = Node::empty_map(self.place);
                }
                Step::Element(_) => make_list(node),
                _ => {}
            }
            node = match (*step, &mut node.content) {
                (Step::Field(name), Content::Map(fields)) => {
                    fields.entry(name.into()).or_insert_with(|| unset.clone())
                }
                (Step::Element(index), Content::List(elements)) => elements.get_mut(index)?,
                (Step::Element(index), Content::Packed(packed)) => {
                    packed.replaced.entry(index).or_insert_with(|| unset.clone())
                }
                _ => return None,
            };
        }
        Some(node)
    }

    fn assign(&self, node: &mut Node) {
        let is_reference = self.reference != Reference::Null;
        let content = match &mut node.content {
            Content::Map(fields) => {
                if let Some(id) = fields.get_mut("rid") {
                    id.content = Content::Text(self.value.clone());
                }
                return;
            }
            Content::List(_) | Content::Packed(_) => return,
            Content::Reference(_) => Content::Reference(self.reference),
            Content::Unset if is_reference => Content::Reference(self.reference),
            // An empty override of a new element may have been a null reference.
            Content::Text(text) if is_reference && text.is_empty() => {
                Content::Reference(self.reference)
            }
            Content::Unset | Content::Text(_) => Content::Text(self.value.clone()),
        };
        *node = Node::new(self.place, content);
    }

    /// Resizes a list. As in the editor, new elements start as copies of the last one.
    fn resize(&self, node: &mut Node, budget: &mut Budget) -> Result<usize, Fault> {
        let Ok(length) = self.value.parse::<usize>() else { return Ok(0) };
        let mut charge = |count: usize, each: usize| {
            let weight = count.saturating_mul(each);
            budget.spend_on_repeats(weight, self.place).map(|()| weight)
        };
        make_list(node);
        match &mut node.content {
            Content::List(elements) if length > elements.len() => {
                let filler = elements.last().cloned();
                let filler = filler.unwrap_or(Node::new(self.place, Content::Unset));
                let weight = charge(length - elements.len(), filler.weight())?;
                elements.resize(length, filler);
                return Ok(weight);
            }
            Content::List(elements) => elements.truncate(length),
            Content::Packed(packed) => {
                packed.length = Some(length);
                packed.replaced.split_off(&length);
                return charge(length, Node::WEIGHT);
            }
            _ => {}
        }
        Ok(0)
    }

    /// Handles `managedReferences[id]`, whose value is `Assembly Namespace.Class`, or empty for null.
    fn set_managed_type(&self, body: &mut Node, id: &str) {
        let class = self.value.rsplit([' ', '.']).next().unwrap_or_default();
        let path = [MANAGED, id, "type", "class"].map(Step::Field);
        if let Some(node) = self.descend(body, &path)
            && node.text() != Some(class)
        {
            *node = Node::new(self.place, Content::Text(class.into()));
            if let Some(data) = self.descend(body, &[MANAGED, id, "data"].map(Step::Field)) {
                *data = Node::empty_map(self.place);
            }
        }
    }
}

/// Rewrites a script's table of managed references, in either of its versions, as a map by id.
pub(super) fn index_managed_references(body: &mut Node) {
    let Content::Map(fields) = &mut body.content else { return };
    let Some(Node { content: Content::Map(table), .. }) = fields.get_mut(MANAGED) else { return };
    if table.shift_remove("version").is_none() {
        return;
    }
    let mut by_id = Fields::default();
    for (key, node) in std::mem::take(&mut **table) {
        if let Content::List(entries) = node.content {
            by_id
                .extend(entries.into_iter().filter_map(|it| Some((it.text_of("rid")?.into(), it))));
        } else if let Ok(id) = u64::from_str_radix(&key, 16) {
            by_id.insert(id.to_string().into(), node);
        }
    }
    **table = by_id;
}

/// The id and table entry of the managed object that `node`, a field of `body`, points at.
pub(super) fn managed_target<'a>(body: &'a Node, node: &'a Node) -> Option<(&'a str, &'a Node)> {
    let id = match &node.content {
        Content::Map(fields) if fields.len() == 1 => node.get_any(&["rid", "id"])?.text()?,
        // An override that fills a new list element gives the bare id. Those are long and random.
        Content::Text(id) if id.len() > 10 => id,
        _ => return None,
    };
    Some((id, body.get(MANAGED)?.get(id)?))
}

/// Finds the last managed object that `steps` pass through, and the steps that remain inside it.
fn last_managed_hop<'steps, 'path>(
    body: &Node,
    steps: &'steps [Step<'path>],
) -> (Option<String>, &'steps [Step<'path>]) {
    let mut hop = (None, steps);
    let mut node = Some(body);
    for (index, step) in steps.iter().enumerate() {
        let Some(mut current) = node else { break };
        if let Step::Field(_) = step
            && let Some((id, entry)) = managed_target(body, current)
            && let Some(data) = entry.get("data")
        {
            hop = (Some(id.to_owned()), &steps[index..]);
            current = data;
        }
        node = match (*step, &current.content) {
            (Step::Managed(id), _) => {
                hop = (Some(id.to_owned()), &steps[index + 1..]);
                body.get(MANAGED).and_then(|table| table.get(id)?.get("data"))
            }
            (Step::Field(name), _) => current.get(name),
            (Step::Element(index), Content::List(elements)) => elements.get(index),
            _ => None,
        };
    }
    hop
}

fn managed_data<'tree>(body: &'tree mut Node, id: &str) -> Option<&'tree mut Node> {
    [MANAGED, id, "data"].into_iter().try_fold(body, |node, name| match &mut node.content {
        Content::Map(fields) => fields.get_mut(name),
        _ => None,
    })
}

/// Readies a node for list overrides. Integer lists are written as text, even when empty.
fn make_list(node: &mut Node) {
    node.content = match &node.content {
        Content::Unset => Content::List(Vec::new()),
        Content::Text(hex) if hex.is_empty() => Content::List(Vec::new()),
        Content::Text(hex) if hex.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Content::Packed(Box::new(PackedList {
                hex: hex.clone(),
                length: None,
                replaced: BTreeMap::new(),
            }))
        }
        // The field was text when the prefab was saved and has become a list since.
        Content::Text(_) => Content::List(Vec::new()),
        _ => return,
    };
}

fn parse_path(path: &str) -> Option<Vec<Step<'_>>> {
    let mut steps = Vec::new();
    let mut parts = path.split('.').peekable();
    while let Some(part) = parts.next() {
        let list_part = parts.next_if(|next| {
            part == "Array" && (*next == "size" || bracketed(next, "data").is_some())
        });
        steps.push(match (list_part, bracketed(part, "managedReferences")) {
            (Some("size"), _) => Step::Length,
            (Some(element), _) => Step::Element(bracketed(element, "data")?.parse().ok()?),
            (None, Some(id)) => Step::Managed(id),
            (None, None) => Step::Field(part),
        });
        if steps.len() > MAX_FIELD_DEPTH {
            return None;
        }
    }
    Some(steps)
}

fn bracketed<'part>(part: &'part str, name: &str) -> Option<&'part str> {
    part.strip_prefix(name)?.strip_prefix('[')?.strip_suffix(']')
}
