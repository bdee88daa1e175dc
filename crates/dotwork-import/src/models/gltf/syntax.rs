//! From JSON text to the parser's types, with errors that say what is wrong and where.

use dotwork_authoring::{Position, SourceError, SourceErrorKind, decode_text};
use gltf::json::Root;
use serde_json::Value;

use super::errors::invalid;

/// What people and exporters put where JSON does not allow it: how it starts, its name, and a remedy.
const STRAYS: [(&str, &str, &str); 6] = [
    ("<<<<<<<", "merge-conflict markers", "finish the merge"),
    ("```", "a Markdown fence", "remove it"),
    ("//", "a comment, which JSON does not allow", "remove it"),
    ("/*", "a comment, which JSON does not allow", "remove it"),
    ("NaN", "a NaN, which JSON does not allow", "mend the model and export it again"),
    ("Infinity", "an infinity, which JSON does not allow", "mend the model and export it again"),
];

pub(super) fn parse_json(json: &[u8]) -> Result<Value, SourceError> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    // Some exporters pad the chunk with zeros instead of spaces.
    let json = &json[..json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    match json.trim_ascii_start() {
        [] => {
            let error = SourceError::new(SourceErrorKind::Syntax, "the file is empty");
            return Err(error.with_remedy("restore it, or export it again"));
        }
        // The parser would blame the JSON for a name in another encoding.
        [b'{', ..] if str::from_utf8(json).is_err() => _ = decode_text(json.to_vec())?,
        _ => {}
    }
    serde_json::from_slice(json).map_err(|error| explain(&error, json))
}

fn explain(error: &serde_json::Error, json: &[u8]) -> SourceError {
    let line = json.split(|&byte| byte == b'\n').nth(error.line().saturating_sub(1));
    let rest = line.and_then(|line| line.get(error.column().saturating_sub(1)..));
    let stray =
        STRAYS.iter().find(|stray| rest.is_some_and(|it| it.starts_with(stray.0.as_bytes())));
    let (cause, remedy) = match stray {
        Some(&(_, name, remedy)) => (format!("the file has {name}"), remedy),
        None => {
            let message = error.to_string();
            let reason = message.split(" at line ").next().unwrap_or_default();
            (format!("this is not glTF: {reason}"), "export the file again as glTF 2.0")
        }
    };
    let at = Position::new(error.line() as u32, error.column() as u32);
    SourceError::new(SourceErrorKind::Syntax, cause).with_remedy(remedy).at(at)
}

pub(super) fn to_root(mut value: Value) -> Result<Root, SourceError> {
    make_integers(&mut value);
    serde_path_to_error::deserialize(value).map_err(|error| {
        let place = match error.path().iter().next() {
            Some(_) => format!("in `{}`, ", error.path()),
            None => String::new(),
        };
        invalid(format!("this is not glTF 2.0: {place}{}", error.inner()))
    })
}

/// The format lets an integer be written as `3.0` or `1e2`, and the parser does not. It takes an
/// integer wherever it takes a float. The JSON reader has already limited the depth.
fn make_integers(value: &mut Value) {
    match value {
        Value::Array(elements) => elements.iter_mut().for_each(make_integers),
        Value::Object(members) => members.values_mut().for_each(make_integers),
        Value::Number(number) if number.is_f64() => {
            let float = number.as_f64().unwrap_or(f64::NAN);
            // Comparing bits leaves -0 as it is.
            if f64::from(float as u32).to_bits() == float.to_bits() {
                *number = (float as u32).into();
            }
        }
        _ => {}
    }
}
