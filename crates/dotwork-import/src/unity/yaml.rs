//! Turns the YAML of one object into a [`YamlNode`] tree.
//!
//! The parser runs in its lenient mode, since Unity may put a closing quote in column zero. Of
//! repeated keys the last one counts, except for `data`, which is how Unity 5 wrote dictionaries.

use std::collections::HashSet;
use std::rc::Rc;

use dotwork_authoring::SourceErrorKind;
use granit_parser::{Event, Marker, Parser, Span, StrInput};

use super::limits::MAX_FIELD_DEPTH;
use super::node::{
    FileReference, Guid, ImportFault, YamlContent, YamlMap, YamlNode, YamlPosition, parse_file_id,
};

/// The remedy for text that Unity would not have written.
pub(super) const REPAIR: &str = "correct it, or restore the file from version control";

/// Field names and short values repeat in every object, so each is stored once.
#[derive(Default)]
pub(super) struct StringInterner(HashSet<Rc<str>>);

impl StringInterner {
    fn share(&mut self, text: &str) -> Rc<str> {
        self.0.get(text).cloned().unwrap_or_else(|| {
            let word = Rc::<str>::from(text);
            self.0.insert(word.clone());
            word
        })
    }
}

/// Parses `text`, whose first line is at `start`.
pub(super) fn parse(
    text: &str,
    start: YamlPosition,
    words: &mut StringInterner,
) -> Result<YamlNode, ImportFault> {
    let mut reader = YamlReader { parser: Parser::new_from_str(text), start, words };
    let (event, span) = reader.next()?;
    if matches!(event, Event::StreamEnd { .. }) {
        return Ok(YamlNode::empty_map(start));
    }
    let node = reader.node(event, span, 0)?;
    match reader.next()? {
        (Event::StreamEnd { .. }, _) => Ok(node),
        (_, span) => Err(reader.damaged(&span.start, "text follows the end of the object")),
    }
}

struct YamlReader<'text, 'words> {
    parser: Parser<'text, StrInput<'text>>,
    start: YamlPosition,
    words: &'words mut StringInterner,
}

impl<'text> YamlReader<'text, '_> {
    fn next(&mut self) -> Result<(Event<'text>, Span), ImportFault> {
        loop {
            match self.parser.next() {
                Some(Ok((
                    Event::StreamStart { .. }
                    | Event::DocumentStart { .. }
                    | Event::DocumentEnd { .. },
                    _,
                ))) => {}
                Some(Ok((event, span))) => {
                    // Comments exist only if another crate turns that feature of the parser on.
                    let ends = matches!(
                        event,
                        Event::StreamEnd { .. }
                            | Event::MappingEnd { .. }
                            | Event::SequenceEnd { .. }
                    );
                    if ends || event.is_node() {
                        return Ok((event, span));
                    }
                }
                Some(Err(error)) => return Err(self.damaged(error.marker(), &error.info())),
                None => {
                    return Err(self.start.fault(
                        SourceErrorKind::Syntax,
                        "the object ends early",
                        REPAIR,
                    ));
                }
            }
        }
    }

    fn node(
        &mut self,
        event: Event<'text>,
        span: Span,
        depth: usize,
    ) -> Result<YamlNode, ImportFault> {
        let place = self.place(&span.start);
        if depth > MAX_FIELD_DEPTH {
            let message = format!("fields nest deeper than the limit of {MAX_FIELD_DEPTH} levels");
            return Err(place.fault(SourceErrorKind::Limit, message, "flatten them"));
        }
        let content = match event {
            Event::Scalar { value, .. } => YamlContent::Text(self.scalar(&value, span)),
            Event::SequenceStart { .. } => {
                let mut elements = Vec::new();
                loop {
                    match self.next()? {
                        (Event::SequenceEnd { .. }, _) => break YamlContent::List(elements),
                        (event, span) => elements.push(self.node(event, span, depth + 1)?),
                    }
                }
            }
            Event::MappingStart { .. } => self.map(depth)?,
            _ => return Err(self.damaged(&span.start, "Unity does not write YAML aliases")),
        };
        Ok(YamlNode::new(place, content))
    }

    fn map(&mut self, depth: usize) -> Result<YamlContent, ImportFault> {
        let mut fields = YamlMap::default();
        loop {
            let name = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                (Event::Scalar { value, .. }, span) => self.scalar(&value, span),
                (_, span) => return Err(self.damaged(&span.start, "a field's name must be text")),
            };
            let repeats = &*name == "data" && fields.contains_key("data");
            let name = if repeats { format!("data {}", fields.len()).into() } else { name };
            let (event, span) = self.next()?;
            fields.insert(name, self.node(event, span, depth + 1)?);
        }
        Ok(match as_reference(&fields) {
            Some(reference) => YamlContent::Reference(reference),
            None => YamlContent::Map(Box::new(fields)),
        })
    }

    fn scalar(&mut self, value: &str, span: Span) -> Rc<str> {
        // The parser reports a missing value as `~`, which for Unity is an ordinary name.
        let missing = value == "~" && span.is_empty();
        let text = if missing { "" } else { value };
        let is_word = text.len() <= 2 || text.starts_with(char::is_alphabetic) && text.len() <= 40;
        if is_word { self.words.share(text) } else { text.into() }
    }

    fn place(&self, marker: &Marker) -> YamlPosition {
        let lines_down = u32::try_from(marker.line().saturating_sub(1)).unwrap_or(u32::MAX);
        YamlPosition {
            file: self.start.file,
            line: self.start.line.saturating_add(lines_down),
            column: u32::try_from(marker.col() + 1).unwrap_or(u32::MAX),
        }
    }

    fn damaged(&self, marker: &Marker, cause: &str) -> ImportFault {
        self.place(marker).fault(SourceErrorKind::Syntax, format!("damaged YAML: {cause}"), REPAIR)
    }
}

fn as_reference(fields: &YamlMap) -> Option<FileReference> {
    if !fields.keys().all(|name| matches!(&**name, "fileID" | "guid" | "type")) {
        return None;
    }
    let id = parse_file_id(fields.get("fileID")?.text()?)?;
    let guid = match fields.get("guid") {
        Some(guid) => Guid::parse(guid.text()?)?,
        None => Guid(0),
    };
    Some(match (id, guid) {
        (0, _) => FileReference::Null,
        (_, Guid(0)) => FileReference::Local(id),
        _ => FileReference::Asset(guid, id),
    })
}
