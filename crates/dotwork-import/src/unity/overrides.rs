//! Applies a prefab instance's property overrides to the fields of one object.
//!
//! Overrides outlive the fields they were made for, so one that no longer fits is dropped without
//! a word. Unity's counterpart is `PropertyModification`.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::limits::{Budget, MAX_FIELD_DEPTH};
use super::node::{
    FileReference, ImportFault, PackedList, YamlContent, YamlMap, YamlNode, YamlPosition,
};

/// The field of a script that holds the objects behind its `[SerializeReference]` fields.
pub(super) const MANAGED: &str = "references";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum PropertyPathSegment<'path> {
    Field(&'path str),
    Element(usize),
    Length,
    /// The object with this id in the script's table of managed references.
    Managed(&'path str),
}

/// One entry of `m_Modifications`.
pub(super) struct Modification<'file> {
    steps: Vec<PropertyPathSegment<'file>>,
    value: Rc<str>,
    reference: FileReference,
    place: YamlPosition,
}

impl<'file> Modification<'file> {
    /// Reads `entry`, whose `objectReference` the caller has resolved to `reference`.
    pub fn read(entry: &'file YamlNode, reference: FileReference) -> Option<Self> {
        let steps = parse_path(entry.text_of("propertyPath")?)?;
        let (value, place) = match entry.get("value") {
            Some(YamlNode { content: YamlContent::Text(text), place }) => (text.clone(), *place),
            _ => ("".into(), entry.place),
        };
        Some(Self { steps, value, reference, place })
    }

    /// Sorts overrides so that each finds what it needs: outer before inner, a list's length
    /// before its elements, and a managed object's type before its fields.
    pub fn order(&self) -> (usize, bool) {
        (self.steps.len(), self.steps.last() != Some(&PropertyPathSegment::Length))
    }

    /// Applies this to `body` and returns the weight it added.
    pub fn apply(&self, body: &mut YamlNode, budget: &mut Budget) -> Result<usize, ImportFault> {
        if let [PropertyPathSegment::Managed(id)] = self.steps[..] {
            self.set_managed_type(body, id);
            return Ok(4 * YamlNode::WEIGHT + self.value.len());
        }
        let (managed, steps) = last_managed_hop(body, &self.steps);
        let start = match &managed {
            Some(id) => managed_data(body, id),
            None => Some(body),
        };
        let (steps, resizes) = match steps {
            [steps @ .., PropertyPathSegment::Length] => (steps, true),
            steps => (steps, false),
        };
        let Some(node) = start.and_then(|start| self.descend(start, steps)) else { return Ok(0) };
        if resizes {
            return self.resize(node, budget);
        }
        self.assign(node);
        Ok(steps.len() * YamlNode::WEIGHT + self.value.len())
    }

    /// Follows `steps`, making the fields that a prefab saved before they existed lacks.
    fn descend<'tree>(
        &self,
        mut node: &'tree mut YamlNode,
        steps: &[PropertyPathSegment],
    ) -> Option<&'tree mut YamlNode> {
        let unset = YamlNode::new(self.place, YamlContent::Unset);
        for step in steps {
            match step {
                PropertyPathSegment::Field(_) if matches!(node.content, YamlContent::Unset) => {
                    *node = YamlNode::empty_map(self.place);
                }
                PropertyPathSegment::Element(_) => make_list(node),
                _ => {}
            }
            node = match (*step, &mut node.content) {
                (PropertyPathSegment::Field(name), YamlContent::Map(fields)) => {
                    fields.entry(name.into()).or_insert_with(|| unset.clone())
                }
                (PropertyPathSegment::Element(index), YamlContent::List(elements)) => {
                    elements.get_mut(index)?
                }
                (PropertyPathSegment::Element(index), YamlContent::Packed(packed)) => {
                    packed.replaced.entry(index).or_insert_with(|| unset.clone())
                }
                _ => return None,
            };
        }
        Some(node)
    }

    fn assign(&self, node: &mut YamlNode) {
        let is_reference = self.reference != FileReference::Null;
        let content = match &mut node.content {
            YamlContent::Map(fields) => {
                if let Some(id) = fields.get_mut("rid") {
                    id.content = YamlContent::Text(self.value.clone());
                }
                return;
            }
            YamlContent::List(_) | YamlContent::Packed(_) => return,
            YamlContent::Reference(_) => YamlContent::Reference(self.reference),
            YamlContent::Unset if is_reference => YamlContent::Reference(self.reference),
            // An empty override of a new element may have been a null reference.
            YamlContent::Text(text) if is_reference && text.is_empty() => {
                YamlContent::Reference(self.reference)
            }
            YamlContent::Unset | YamlContent::Text(_) => YamlContent::Text(self.value.clone()),
        };
        *node = YamlNode::new(self.place, content);
    }

    /// Resizes a list. As in the editor, new elements start as copies of the last one.
    fn resize(&self, node: &mut YamlNode, budget: &mut Budget) -> Result<usize, ImportFault> {
        let Ok(length) = self.value.parse::<usize>() else { return Ok(0) };
        let mut charge = |count: usize, each: usize| {
            let weight = count.saturating_mul(each);
            budget.spend_on_repeats(weight, self.place).map(|()| weight)
        };
        make_list(node);
        match &mut node.content {
            YamlContent::List(elements) if length > elements.len() => {
                let filler = elements.last().cloned();
                let filler = filler.unwrap_or(YamlNode::new(self.place, YamlContent::Unset));
                let weight = charge(length - elements.len(), filler.weight())?;
                elements.resize(length, filler);
                return Ok(weight);
            }
            YamlContent::List(elements) => elements.truncate(length),
            YamlContent::Packed(packed) => {
                packed.length = Some(length);
                packed.replaced.split_off(&length);
                return charge(length, YamlNode::WEIGHT);
            }
            _ => {}
        }
        Ok(0)
    }

    /// Handles `managedReferences[id]`, whose value is `Assembly Namespace.Class`, or empty for null.
    fn set_managed_type(&self, body: &mut YamlNode, id: &str) {
        let class = self.value.rsplit([' ', '.']).next().unwrap_or_default();
        let path = [MANAGED, id, "type", "class"].map(PropertyPathSegment::Field);
        if let Some(node) = self.descend(body, &path)
            && node.text() != Some(class)
        {
            *node = YamlNode::new(self.place, YamlContent::Text(class.into()));
            if let Some(data) =
                self.descend(body, &[MANAGED, id, "data"].map(PropertyPathSegment::Field))
            {
                *data = YamlNode::empty_map(self.place);
            }
        }
    }
}

/// Rewrites a script's table of managed references, in either of its versions, as a map by id.
pub(super) fn index_managed_references(body: &mut YamlNode) {
    let YamlContent::Map(fields) = &mut body.content else { return };
    let Some(YamlNode { content: YamlContent::Map(table), .. }) = fields.get_mut(MANAGED) else {
        return;
    };
    if table.shift_remove("version").is_none() {
        return;
    }
    let mut by_id = YamlMap::default();
    for (key, node) in std::mem::take(&mut **table) {
        if let YamlContent::List(entries) = node.content {
            by_id
                .extend(entries.into_iter().filter_map(|it| Some((it.text_of("rid")?.into(), it))));
        } else if let Ok(id) = u64::from_str_radix(&key, 16) {
            by_id.insert(id.to_string().into(), node);
        }
    }
    **table = by_id;
}

/// The id and table entry of the managed object that `node`, a field of `body`, points at.
pub(super) fn managed_target<'a>(
    body: &'a YamlNode,
    node: &'a YamlNode,
) -> Option<(&'a str, &'a YamlNode)> {
    let id = match &node.content {
        YamlContent::Map(fields) if fields.len() == 1 => node.get_any(&["rid", "id"])?.text()?,
        // An override that fills a new list element gives the bare id. Those are long and random.
        YamlContent::Text(id) if id.len() > 10 => id,
        _ => return None,
    };
    Some((id, body.get(MANAGED)?.get(id)?))
}

/// Finds the last managed object that `steps` pass through, and the steps that remain inside it.
fn last_managed_hop<'steps, 'path>(
    body: &YamlNode,
    steps: &'steps [PropertyPathSegment<'path>],
) -> (Option<String>, &'steps [PropertyPathSegment<'path>]) {
    let mut hop = (None, steps);
    let mut node = Some(body);
    for (index, step) in steps.iter().enumerate() {
        let Some(mut current) = node else { break };
        if let PropertyPathSegment::Field(_) = step
            && let Some((id, entry)) = managed_target(body, current)
            && let Some(data) = entry.get("data")
        {
            hop = (Some(id.to_owned()), &steps[index..]);
            current = data;
        }
        node = match (*step, &current.content) {
            (PropertyPathSegment::Managed(id), _) => {
                hop = (Some(id.to_owned()), &steps[index + 1..]);
                body.get(MANAGED).and_then(|table| table.get(id)?.get("data"))
            }
            (PropertyPathSegment::Field(name), _) => current.get(name),
            (PropertyPathSegment::Element(index), YamlContent::List(elements)) => {
                elements.get(index)
            }
            _ => None,
        };
    }
    hop
}

fn managed_data<'tree>(body: &'tree mut YamlNode, id: &str) -> Option<&'tree mut YamlNode> {
    [MANAGED, id, "data"].into_iter().try_fold(body, |node, name| match &mut node.content {
        YamlContent::Map(fields) => fields.get_mut(name),
        _ => None,
    })
}

/// Readies a node for list overrides. Integer lists are written as text, even when empty.
fn make_list(node: &mut YamlNode) {
    node.content = match &node.content {
        YamlContent::Unset => YamlContent::List(Vec::new()),
        YamlContent::Text(hex) if hex.is_empty() => YamlContent::List(Vec::new()),
        YamlContent::Text(hex) if hex.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            YamlContent::Packed(Box::new(PackedList {
                hex: hex.clone(),
                length: None,
                replaced: BTreeMap::new(),
            }))
        }
        // The field was text when the prefab was saved and has become a list since.
        YamlContent::Text(_) => YamlContent::List(Vec::new()),
        _ => return,
    };
}

fn parse_path(path: &str) -> Option<Vec<PropertyPathSegment<'_>>> {
    let mut steps = Vec::new();
    let mut parts = path.split('.').peekable();
    while let Some(part) = parts.next() {
        let list_part = parts.next_if(|next| {
            part == "Array" && (*next == "size" || bracketed(next, "data").is_some())
        });
        steps.push(match (list_part, bracketed(part, "managedReferences")) {
            (Some("size"), _) => PropertyPathSegment::Length,
            (Some(element), _) => {
                PropertyPathSegment::Element(bracketed(element, "data")?.parse().ok()?)
            }
            (None, Some(id)) => PropertyPathSegment::Managed(id),
            (None, None) => PropertyPathSegment::Field(part),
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
