//! TOML into [`SourceValue`]s that know their lines and columns.

use std::borrow::Cow;
use std::ops::Range;

use toml_edit::{Item, Table, TableLike, TomlError};

use crate::value::too_deep;
use crate::{
    Entry, MAX_VALUE_DEPTH, Position, SourceData, SourceError, SourceErrorKind, SourceValue,
};

/// TOML has no null, so `{ none = true }` stands for one.
pub(super) const NONE_KEY: &str = "none";

/// The levels above a field: the list of objects, one of them, and likewise overrides and components.
const LEVELS_ABOVE_FIELDS: usize = 6;

/// Characters are counted ahead in blocks of this many bytes, so that long lines stay cheap.
const BLOCK: usize = 64;

/// The text with no byte-order mark, and with line feeds alone, also inside multi-line strings.
pub(super) fn normalized(text: &str) -> Cow<'_, str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// The top-level entries of a TOML document.
pub(super) fn parse(text: &str) -> Result<Vec<Entry>, SourceError> {
    let text = normalized(text);
    let lines = Lines::new(&text);
    let document = toml_edit::Document::parse(&*text).map_err(|error| lines.explain(&error))?;
    lines.entries(document.as_table(), 1)
}

struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    characters_before_block: Vec<usize>,
}

fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Self {
        let starts =
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut characters_before_block = vec![0];
        for (index, block) in text.as_bytes().chunks(BLOCK).enumerate() {
            characters_before_block.push(characters_before_block[index] + characters(block));
        }
        Self { text, starts, characters_before_block }
    }

    fn position(&self, span: Option<Range<usize>>) -> Position {
        let Some(offset) = span.map(|span| span.start.min(self.text.len())) else {
            return Position::default();
        };
        let before = |offset: usize| {
            let in_block = &self.text.as_bytes()[offset - offset % BLOCK..offset];
            self.characters_before_block[offset / BLOCK] + characters(in_block)
        };
        let line = self.starts.partition_point(|&start| start <= offset);
        Position::new(line as u32, (before(offset) - before(self.starts[line - 1]) + 1) as u32)
    }

    fn explain(&self, error: &TomlError) -> SourceError {
        let (message, at) =
            (error.message().trim().replace('\n', ", "), self.position(error.span()));
        let line = self.text.lines().nth(at.line.saturating_sub(1) as usize).unwrap_or_default();
        let is_marker = |line: &str| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>");
        let remedy = if message.contains("recursion") || message.contains("recurse") {
            return too_deep().at(at);
        } else if self.text.lines().any(is_marker) {
            "the file has merge-conflict markers; resolve the conflict"
        } else if self.text.starts_with("version https://git-lfs") {
            "this is a Git LFS pointer; fetch the file with `git lfs pull`"
        } else if line.starts_with("```") {
            "remove the Markdown fence around the text"
        } else if line.contains('\u{a0}') {
            "this line has a no-break space; replace it with an ordinary one"
        } else if line.contains(['\u{201c}', '\u{201d}', '\u{2018}', '\u{2019}']) {
            "if the curly quotes on this line enclose text, replace them with straight ones"
        } else if line.contains('\\') && (message.contains("escape") || message.contains("unicode"))
        {
            "in double quotes a backslash starts an escape, so use `/` or single quotes"
        } else if message.contains("duplicate") {
            "give a key once; for several objects or components, use double square brackets"
        } else {
            "correct the TOML here"
        };
        SourceError::new(SourceErrorKind::Syntax, message).with_remedy(remedy).at(at)
    }

    fn entries(&self, table: &dyn TableLike, depth: usize) -> Result<Vec<Entry>, SourceError> {
        let entry = |(key, item): (&str, &Item)| {
            let at = self.position(table.key(key).and_then(toml_edit::Key::span));
            let mut value = self.item(item, at, depth)?;
            if value.at == Position::default() {
                value.at = at;
            }
            Ok(Entry { key: key.to_owned().into(), at, value })
        };
        table.iter().map(entry).collect()
    }

    fn item(
        &self,
        item: &Item,
        key_at: Position,
        depth: usize,
    ) -> Result<SourceValue, SourceError> {
        if depth > MAX_VALUE_DEPTH + LEVELS_ABOVE_FIELDS {
            return Err(too_deep().at(key_at));
        }
        let table = |table: &Table, depth: usize| {
            let entries = self.entries(table, depth + 1)?;
            Ok(SourceValue::from(SourceData::Table(entries)).at(self.position(table.span())))
        };
        match item {
            Item::None => Ok(SourceValue::NONE),
            Item::Value(value) => self.value(value, depth),
            Item::Table(inner) => table(inner, depth),
            Item::ArrayOfTables(tables) => {
                let tables = tables.iter().map(|inner| table(inner, depth + 1));
                tables.collect::<Result<Vec<SourceValue>, SourceError>>().map(SourceValue::from)
            }
        }
    }

    fn value(&self, value: &toml_edit::Value, depth: usize) -> Result<SourceValue, SourceError> {
        use toml_edit::Value as Toml;
        let data = match value {
            Toml::String(text) => SourceData::Text(text.value().clone()),
            Toml::Integer(number) => SourceData::Integer((*number.value()).into()),
            Toml::Float(number) => SourceData::Float(*number.value()),
            Toml::Boolean(flag) => SourceData::Bool(*flag.value()),
            Toml::Datetime(date) => SourceData::Text(date.value().to_string()),
            Toml::Array(items) => SourceData::List(
                items.iter().map(|item| self.value(item, depth + 1)).collect::<Result<_, _>>()?,
            ),
            Toml::InlineTable(table) if is_none(table) => SourceData::None,
            Toml::InlineTable(table) => SourceData::Table(self.entries(table, depth + 1)?),
        };
        Ok(SourceValue { data, at: self.position(value.span()) })
    }
}

pub(super) fn is_none(table: &toml_edit::InlineTable) -> bool {
    table.len() == 1 && table.get(NONE_KEY).and_then(toml_edit::Value::as_bool) == Some(true)
}
