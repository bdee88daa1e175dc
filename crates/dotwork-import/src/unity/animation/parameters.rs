//! A controller's parameters, and the conditions on them.

use std::collections::HashMap;

use dotwork_animation::Parameter;
use indexmap::IndexMap;

use super::assets::ControllerAssets;
use crate::unity::node::YamlNode;
use crate::unity::notes::Loss;

/// Stands for a number that a tree or a state reads and the controller lacks. It stays zero, as
/// such a one does in Unity.
const ABSENT: &str = "(absent)";

/// In Unity 4, the mode of a condition that is really an exit time.
pub(super) const EXIT_TIME_MODE: i64 = 5;

/// A name is copied into every transition that uses it, so it is cut to this many bytes.
const MAX_NAME: usize = 256;

/// The name of a parameter or a state in a field of `node`.
pub(super) fn name_in<'node>(node: &'node YamlNode, field: &str) -> &'node str {
    let name = node.text_of(field).unwrap_or_default();
    &name[..name.floor_char_boundary(MAX_NAME)]
}

#[derive(Default)]
pub(super) struct Parameters {
    ours: IndexMap<String, Parameter>,
    /// By Unity's name, the index among those.
    indices: HashMap<String, usize>,
}

impl Parameters {
    pub fn read(controller: &YamlNode, assets: &mut ControllerAssets<'_>) -> Self {
        let mut parameters = Self::default();
        for entry in controller.list_of("m_AnimatorParameters") {
            let name = name_in(entry, "m_Name");
            let number =
                |field: &str| Parameter::Number(entry.number_at(field).unwrap_or(0.0) as f32);
            let is_on = entry.flag_of("m_DefaultBool").unwrap_or(false);
            let value = match entry.integer_of("m_Type") {
                Some(1) => Some(number("m_DefaultFloat")),
                Some(3) => Some(number("m_DefaultInt")),
                Some(4) => Some(Parameter::Bool(is_on)),
                Some(9) => Some(Parameter::Trigger(is_on)),
                _ => None,
            };
            // Our conditions are text, so a name cannot have the signs that compare.
            let ours = name.trim().replace(['<', '>', '=', '!'], "_");
            let value = value.filter(|_| !ours.is_empty() && !parameters.ours.contains_key(&ours));
            if value.is_none() || ours != name {
                assets.note(Loss::Parameter, name, entry);
            }
            if let Some(value) = value {
                parameters
                    .indices
                    .insert(name.to_owned(), parameters.ours.insert_full(ours, value).0);
            }
        }
        parameters
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Parameter)> {
        self.ours.iter().map(|(name, value)| (name.as_str(), *value))
    }

    fn find(&self, name: &str) -> Option<(&String, &Parameter)> {
        self.ours.get_index(*self.indices.get(name)?)
    }

    /// Our name for the number that a field of `node` names.
    pub fn number(&mut self, node: &YamlNode, field: &str) -> String {
        if let Some((name, Parameter::Number(_))) = self.find(name_in(node, field)) {
            return name.clone();
        }
        self.ours.insert(ABSENT.to_owned(), Parameter::Number(0.0));
        ABSENT.to_owned()
    }

    /// A transition's conditions as our text, or else the name in one that cannot be tested.
    pub fn conditions(&self, transition: &YamlNode) -> Result<Vec<String>, String> {
        let written = transition.list_of("m_Conditions").iter();
        let tests = written.filter(|it| it.integer_of("m_ConditionMode") != Some(EXIT_TIME_MODE));
        let name = |test: &YamlNode| name_in(test, "m_ConditionEvent").to_owned();
        tests.map(|test| self.condition(test).ok_or_else(|| name(test))).collect()
    }

    fn condition(&self, test: &YamlNode) -> Option<String> {
        let (name, parameter) = self.find(name_in(test, "m_ConditionEvent"))?;
        let sign = match (test.integer_of("m_ConditionMode")?, parameter) {
            (1, Parameter::Bool(_) | Parameter::Trigger(_)) => return Some(name.clone()),
            (2, Parameter::Bool(_) | Parameter::Trigger(_)) => return Some(format!("!{name}")),
            (3, Parameter::Number(_)) => ">",
            (4, Parameter::Number(_)) => "<",
            (6, Parameter::Number(_)) => "==",
            (7, Parameter::Number(_)) => "!=",
            _ => return None,
        };
        Some(format!("{name} {sign} {}", test.number_at("m_EventTreshold")? as f32))
    }
}
