//! An object's `layer = 3`, which is short for a component.
//!
//! As a component, a layer needs no rules of its own in prefabs, overrides, edits and baking.

use crate::{Entry, Position, SourceComponent, SourceData, SourceError, SourceErrorKind};

pub(super) const KEY: &str = "layer";
pub(crate) const TYPE_NAME: &str = "dotwork:Layer";
const FIELD: &str = "index";
const LAST_LAYER: i64 = 31;

/// The component that `entry` stands for. It has no header in the file, and so no position.
pub(super) fn component(
    index: Result<i64, SourceError>,
    entry: &Entry,
) -> Result<SourceComponent, SourceError> {
    let remedy = || format!("use a number from 0 to {LAST_LAYER}");
    let index = index.map_err(|error| error.with_remedy(remedy()))?;
    if !(0..=LAST_LAYER).contains(&index) {
        return Err(SourceError::new(
            SourceErrorKind::InvalidValue,
            format!("there is no layer {index}"),
        )
        .with_remedy(remedy())
        .at(entry.value.at));
    }
    let fields = vec![Entry { key: FIELD.into(), ..entry.clone() }];
    Ok(SourceComponent { fields, ..SourceComponent::new(TYPE_NAME) })
}

/// The number to write as `layer`, if that says all that `component` does. One that a person wrote
/// under a header stays there.
pub(super) fn short_form(component: &SourceComponent) -> Option<i64> {
    let SourceComponent { type_name, enabled: None, fields, at } = component else { return None };
    let [Entry { key, value, .. }] = &fields[..] else { return None };
    let SourceData::Integer(index) = value.data else { return None };
    let is_layer = type_name == TYPE_NAME && key == FIELD && *at == Position::default();
    i64::try_from(index).ok().filter(|index| is_layer && (0..=LAST_LAYER).contains(index))
}

#[cfg(test)]
mod tests {
    use crate::{FilePath, Source};

    fn read(text: &str) -> Result<Source, crate::SourceError> {
        Source::from_text(text, &FilePath::from("main.toml"))
    }

    #[test]
    fn a_layer_is_written_back_as_it_was_read() {
        let source = read("[[object]]\nlayer = 3\n[[object.override]]\nLayer = 4\n").unwrap();
        assert_eq!(source.objects[0].components[0].type_name, super::TYPE_NAME);
        let text = source.to_text(&FilePath::from("main.toml")).unwrap();
        assert!(text.contains("layer = 3\n") && text.contains("layer = 4\n"), "{text}");
    }

    #[test]
    fn a_layer_past_the_last_is_refused_with_its_line() {
        let message = read("[[object]]\nlayer = 32\n").unwrap_err().to_string();
        assert!(message.contains("main.toml:2") && message.contains("0 to 31"), "{message}");
    }

    #[test]
    fn a_component_may_still_be_called_layer() {
        let source = read("[[object]]\n[object.layer]\ndepth = 40\n").unwrap();
        assert_eq!(source.objects[0].components[0].type_name, "layer");
    }
}
