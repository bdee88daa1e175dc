//! Compares two values field by field. They need not have the same shape.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use dotwork_storage::{AnyBlob, BlobId, Shape, Value};

/// How many characters of a value a report shows.
const SHOWN_CHARS: usize = 80;

type NamedValues = [(Arc<str>, Value)];

/// Where two values differ, and what each has there.
pub(super) struct Mismatch {
    pub path: String,
    pub sides: [String; 2],
}

impl Mismatch {
    pub fn new(sides: [String; 2]) -> Self {
        Self { path: String::new(), sides }
    }

    pub fn of_flags(flags: [bool; 2], yes: &str, no: &str) -> Self {
        Self::new(flags.map(|flag| if flag { yes } else { no }.to_owned()))
    }

    fn of_values(values: [Option<&Value>; 2]) -> Self {
        Self::new(
            values.map(|value| value.map_or("absent".into(), |it| excerpt(&it.to_string(), 0))),
        )
    }

    fn within(self, step: impl Display) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { path: format!("{step}{dot}{}", self.path), ..self }
    }
}

#[derive(Default)]
pub(super) struct FieldComparer {
    /// Pairs of blobs whose contents were found equal, keyed by their ids and the addresses of
    /// their shapes. Many values and other blobs can refer to one blob, and this saves comparing it
    /// each time.
    equal_blobs: HashMap<[(BlobId, *const Shape); 2], [AnyBlob; 2]>,
}

impl FieldComparer {
    pub fn compare(&mut self, left: &Value, right: &Value) -> Option<Mismatch> {
        match (left, right) {
            (Value::Struct(left), Value::Struct(right)) => self.compare_fields(left, right),
            (Value::Variant(name, left), Value::Variant(other, right)) if name == other => {
                self.compare_fields(left, right)
            }
            (Value::List(left), Value::List(right)) => (0..left.len().max(right.len()))
                .find_map(|at| self.compare_parts(at, [left.get(at), right.get(at)])),
            (Value::Option(Some(left)), Value::Option(Some(right))) => self.compare(left, right),
            (Value::Blob(left, left_shape), Value::Blob(right, right_shape)) => {
                self.compare_blobs([(left, left_shape), (right, right_shape)])
            }
            (Value::String(left), Value::String(right)) => compare_texts(left, right),
            (Value::F32(_) | Value::F64(_), Value::F32(_) | Value::F64(_)) => {
                compare_floats(left, right)
            }
            _ => (left != right).then(|| Mismatch::of_values([Some(left), Some(right)])),
        }
    }

    /// Compares a field or an element that one side may lack.
    fn compare_parts(
        &mut self,
        step: impl Display,
        parts: [Option<&Value>; 2],
    ) -> Option<Mismatch> {
        Some(self.compare_optional(parts)?.within(step))
    }

    pub fn compare_optional(&mut self, values: [Option<&Value>; 2]) -> Option<Mismatch> {
        match values {
            [Some(left), Some(right)] => self.compare(left, right),
            [None, None] => None,
            _ => Some(Mismatch::of_values(values)),
        }
    }

    fn compare_fields(&mut self, left: &NamedValues, right: &NamedValues) -> Option<Mismatch> {
        if left.iter().map(|(name, _)| name).eq(right.iter().map(|(name, _)| name)) {
            return (left.iter().zip(right)).find_map(|((name, left), (_, right))| {
                self.compare_parts(name, [Some(left), Some(right)])
            });
        }
        let by_name: [HashMap<&str, &Value>; 2] = [left, right]
            .map(|fields| fields.iter().map(|(name, value)| (&**name, value)).collect());
        let only_right = right.iter().filter(|(name, _)| !by_name[0].contains_key(&**name));
        left.iter().chain(only_right).find_map(|(name, _)| {
            self.compare_parts(name, by_name.each_ref().map(|fields| fields.get(&**name).copied()))
        })
    }

    fn compare_blobs(&mut self, blobs: [(&AnyBlob, &Arc<Shape>); 2]) -> Option<Mismatch> {
        let key = blobs.map(|(blob, shape)| (blob.id(), Arc::as_ptr(shape)));
        let pair = blobs.map(|(blob, _)| blob.clone());
        if self.equal_blobs.get(&key) == Some(&pair) || blobs[0] == blobs[1] {
            return None;
        }
        let contents =
            blobs.map(|(blob, shape)| Value::decode(shape, &mut blob.content().decoder()));
        let mismatch = match &contents {
            [Ok(left), Ok(right)] => self.compare(left, right),
            _ => Some(Mismatch::new(blobs.map(|(blob, _)| format!("blob {}", blob.id())))),
        };
        if mismatch.is_none() {
            self.equal_blobs.insert(key, pair);
        }
        mismatch
    }
}

/// Compares floats by their bits, since any difference in bits can make two runs drift apart. So a
/// NaN equals itself, and 0 differs from -0.
fn compare_floats(left: &Value, right: &Value) -> Option<Mismatch> {
    let bits = match (left, right) {
        (Value::F32(left), Value::F32(right)) => [left, right].map(|it| it.to_bits().into()),
        _ => [left.as_f64()?.to_bits(), right.as_f64()?.to_bits()],
    };
    if bits[0] == bits[1] {
        return None;
    }
    let texts = [left.to_string(), right.to_string()];
    Some(Mismatch::new(match texts[0] == texts[1] {
        true => bits.map(|bits| format!("{} (bits {bits:#x})", texts[0])),
        false => texts,
    }))
}

/// Shows long texts from just before the point where they part.
fn compare_texts(left: &str, right: &str) -> Option<Mismatch> {
    (left != right).then(|| {
        let quoted = [left, right].map(|text| format!("{text:?}"));
        let common = quoted[0].chars().zip(quoted[1].chars()).take_while(|(a, b)| a == b).count();
        Mismatch::new(quoted.map(|text| excerpt(&text, common.saturating_sub(SHOWN_CHARS / 2))))
    })
}

/// The part of `text` that a report shows, from character number `start`.
fn excerpt(text: &str, start: usize) -> String {
    let mut rest = text.chars().skip(start);
    let shown: String = rest.by_ref().take(SHOWN_CHARS).collect();
    let dots = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{shown}{}", dots(start > 0), dots(rest.next().is_some()))
}
