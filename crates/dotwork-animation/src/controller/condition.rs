//! Parameters, and the conditions on them that transitions wait for.

use dotwork_macros::Data;

use crate::AnimationError;

/// The type and value of one of a controller's parameters.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Parameter {
    /// A number, whole or not.
    Number(f32),
    /// A switch.
    Bool(bool),
    /// A switch that the transition which uses it turns off again.
    Trigger(bool),
}

impl Parameter {
    pub(crate) fn kind(self) -> &'static str {
        match self {
            Self::Number(_) => "a number",
            Self::Bool(_) => "a boolean",
            Self::Trigger(_) => "a trigger",
        }
    }

    fn as_number(self) -> f32 {
        match self {
            Self::Number(number) => number,
            Self::Bool(on) | Self::Trigger(on) => f32::from(on),
        }
    }
}

/// A number that a state reads. The controller finds its index when the state is added.
#[derive(Data, Clone, Debug, PartialEq)]
pub(crate) struct ParameterInput {
    pub name: String,
    pub index: u32,
}

impl ParameterInput {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), index: 0 }
    }

    /// Its value among `parameters`. One that is infinite or NaN counts as zero.
    pub fn read(&self, parameters: &[Parameter]) -> f32 {
        let value = parameters.get(self.index as usize).map(|it| it.as_number());
        value.filter(|value| value.is_finite()).unwrap_or(0.0)
    }
}

#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
enum ComparisonOperator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// Longer signs come first, so that `<=` is not read as `<`.
const SIGNS: [(&str, ComparisonOperator); 6] = [
    ("==", ComparisonOperator::Equal),
    ("!=", ComparisonOperator::NotEqual),
    ("<=", ComparisonOperator::AtMost),
    (">=", ComparisonOperator::AtLeast),
    ("<", ComparisonOperator::Less),
    (">", ComparisonOperator::Greater),
];

#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub(crate) struct TransitionCondition {
    pub parameter: u32,
    comparison: ComparisonOperator,
    threshold: f32,
}

impl TransitionCondition {
    /// Reads `name`, `!name` or `name < value`. `find` gives a parameter's index and type.
    pub fn parse(
        text: &str,
        find: impl Fn(&str) -> Result<(usize, Parameter), AnimationError>,
    ) -> Result<Self, AnimationError> {
        let compared = SIGNS.into_iter().find_map(|(sign, comparison)| {
            text.split_once(sign).map(|(name, value)| (name, comparison, value.trim()))
        });
        let (name, comparison, value) = compared.unwrap_or(match text.trim().strip_prefix('!') {
            Some(name) => (name, ComparisonOperator::Equal, "false"),
            None => (text, ComparisonOperator::Equal, "true"),
        });
        let (index, parameter) = find(name.trim())?;
        let is_equality =
            matches!(comparison, ComparisonOperator::Equal | ComparisonOperator::NotEqual);
        let (threshold, remedy) = match parameter {
            Parameter::Number(_) => (
                value.parse().ok().filter(|number: &f32| number.is_finite()),
                "compare it with one number, as in `speed > 0.5`",
            ),
            _ => (
                value.parse::<bool>().ok().filter(|_| is_equality).map(f32::from),
                "write its name alone, or with `!` before it",
            ),
        };
        let unfit = || {
            let cause = format!("the condition `{text}` does not suit {}", parameter.kind());
            AnimationError::new(cause, remedy)
        };
        Ok(Self { parameter: index as u32, comparison, threshold: threshold.ok_or_else(unfit)? })
    }

    pub fn holds(&self, parameters: &[Parameter]) -> bool {
        let value = parameters[self.parameter as usize].as_number();
        match self.comparison {
            ComparisonOperator::Equal => value == self.threshold,
            ComparisonOperator::NotEqual => value != self.threshold,
            ComparisonOperator::Less => value < self.threshold,
            ComparisonOperator::AtMost => value <= self.threshold,
            ComparisonOperator::Greater => value > self.threshold,
            ComparisonOperator::AtLeast => value >= self.threshold,
        }
    }
}
