//! Writes edits back into the text that a person wrote.
//!
//! An edited object is written out twice, as it was and as it is. Only what differs between the two
//! is changed in the person's text, so comments, spelling and layout stay everywhere else.

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, Value as Toml};

use super::write::TomlWriter;
use crate::{FilePath, Source, SourceError, SourceErrorKind, SourceObject, names_match};

/// What has become of an object since its text was read.
#[derive(Clone, Copy)]
pub(crate) enum Revision<'a> {
    Kept,
    Edited(&'a SourceObject),
    Removed,
}

/// `text` with its objects revised, index for index. Those past its end are new.
pub(super) fn revise(
    text: &str,
    revisions: &[Revision<'_>],
    file: &FilePath,
) -> Result<String, SourceError> {
    let originals = Source::from_text(text, file)?.objects;
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        SourceError::new(SourceErrorKind::Syntax, error.message()).in_file(file)
    })?;
    let mut writer = TomlWriter::new(file);
    let mut render = |object: &SourceObject| writer.object(object).map(|it| unplaced(it.into()));
    let old = originals.iter().map(&mut render).collect::<Result<Vec<Item>, SourceError>>()?;
    let new = revisions.iter().enumerate().map(|(index, revision)| match revision {
        Revision::Kept => Ok(old.get(index).cloned()),
        Revision::Edited(object) => render(object).map(Some),
        Revision::Removed => Ok(None),
    });
    let new = new.collect::<Result<Vec<Option<Item>>, SourceError>>()?;

    let key = spelling(document.as_table(), "object").unwrap_or("object".to_owned());
    let heading = take_heading(&mut document[&key]);
    merge_list(&mut document[&key], &old, new, true);
    place(&mut document, 0);
    Ok(restore_heading(document, &key, heading))
}

fn first_table(objects: &mut Item) -> Option<&mut Table> {
    objects.as_array_of_tables_mut()?.get_mut(0)
}

fn prefix(table: &Table) -> &str {
    table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default()
}

/// Comments that a blank line sets apart from the first object are about the file, so they must
/// outlast that object.
fn take_heading(objects: &mut Item) -> String {
    let Some(first) = first_table(objects) else { return String::new() };
    let mut heading = prefix(first).to_owned();
    let own = heading.split_off(heading.rfind("\n\n").map_or(0, |blank| blank + 1));
    first.decor_mut().set_prefix(own);
    heading
}

fn restore_heading(mut document: DocumentMut, key: &str, heading: String) -> String {
    match document.get_mut(key).and_then(first_table) {
        _ if heading.is_empty() => {}
        Some(first) => {
            let whole = heading + prefix(first);
            first.decor_mut().set_prefix(whole);
        }
        None => {
            let whole = heading + document.trailing().as_str().unwrap_or_default();
            document.set_trailing(whole);
        }
    }
    document.to_string()
}

/// How `table` spells `key`.
fn spelling(table: &dyn TableLike, key: &str) -> Option<String> {
    let exact = table.contains_key(key).then_some(key);
    // `Scale` with a table is a component, and never the key `scale`.
    let is_key = |(other, item): &(&str, &Item)| {
        let is_component = item.is_table() && super::read::OBJECT_KEYS.contains(&key);
        names_match(other, key) && !is_component
    };
    exact.or_else(|| table.iter().find(is_key).map(|(other, _)| other)).map(str::to_owned)
}

/// The elements of a list of tables, of which a lone table counts as one.
fn elements(item: &Item) -> Vec<Item> {
    match item {
        Item::ArrayOfTables(tables) => tables.iter().cloned().map(Item::Table).collect(),
        Item::Value(Toml::Array(items)) => items.iter().cloned().map(Item::Value).collect(),
        Item::None => Vec::new(),
        other => vec![other.clone()],
    }
}

fn is_same(a: &Item, b: &Item) -> bool {
    match (a, b) {
        (Item::Value(a), Item::Value(b)) => {
            a.clone().decorated("", "").to_string() == b.clone().decorated("", "").to_string()
        }
        (Item::Table(a), Item::Table(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        (Item::ArrayOfTables(_), Item::ArrayOfTables(_)) => {
            let (a, b) = (elements(a), elements(b));
            a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| is_same(a, b))
        }
        _ => false,
    }
}

/// Changes `written`, which means what `old` does, to mean what `new` does.
fn merge(written: &mut Item, old: &Item, new: Item) {
    if is_same(old, &new) {
        return;
    }
    if let (Some(table), Some(old), Some(new)) =
        (written.as_table_like_mut(), old.as_table_like(), new.as_table_like())
    {
        return merge_tables(table, old, new);
    }
    let is_list = |item: &Item| item.is_array() || item.is_array_of_tables();
    let (before, after) = (elements(old), elements(&new));
    let are_components = !new.is_value() && !old.is_value();
    if elements(written).len() == before.len()
        && (are_components || is_list(written) && is_list(old) && is_list(&new))
    {
        let is_fit =
            written.is_value() || after.iter().all(Item::is_table_like) && !after.is_empty();
        if is_fit {
            return merge_list(written, &before, align(&before, after), false);
        }
    }
    let mut new = new;
    if let (Some(written), Some(new)) = (written.as_value(), new.as_value_mut()) {
        *new.decor_mut() = written.decor().clone();
    }
    *written = new;
}

fn merge_tables(written: &mut dyn TableLike, old: &dyn TableLike, new: &dyn TableLike) {
    for (key, _) in old.iter().filter(|(key, _)| !new.contains_key(key)) {
        if let Some(key) = spelling(written, key) {
            written.remove(&key);
        }
    }
    // Inline and dotted tables cannot hold headers.
    let is_inline = written.is_dotted();
    for (key, item) in new.iter() {
        let found = old.get(key).zip(spelling(written, key));
        match found.and_then(|(old, key)| Some((old, written.get_mut(&key)?))) {
            Some((old, written)) => merge(written, old, item.clone()),
            None if old.get(key).is_some_and(|old| is_same(old, item)) => {}
            None => {
                let key =
                    spelling(written, key).filter(|_| item.is_value()).unwrap_or(key.to_owned());
                written.insert(&key, if is_inline { inline(item.clone()) } else { item.clone() });
            }
        }
    }
}

/// Pairs each of `new` with one of `old`, so that taking one out leaves the others' text alone.
fn align(old: &[Item], new: Vec<Item>) -> Vec<Option<Item>> {
    let kept = old.iter().zip(&new).take_while(|(old, new)| is_same(old, new)).count();
    let removed = old.len().saturating_sub(new.len());
    let mut aligned: Vec<Option<Item>> = new.into_iter().map(Some).collect();
    aligned.splice(kept..kept, std::iter::repeat_n(None, removed));
    aligned
}

fn merge_list(written: &mut Item, old: &[Item], new: Vec<Option<Item>>, is_top_level: bool) {
    let present = elements(written);
    let last_decor = present.last().and_then(Item::as_value).map(|last| last.decor().clone());
    let mut pairs = present.into_iter().zip(old);
    let mut merged = Vec::with_capacity(new.len());
    for new in new {
        match (pairs.next(), new) {
            (Some((mut element, old)), Some(new)) => {
                merge(&mut element, old, new);
                merged.push(element);
            }
            (None, Some(mut new)) => {
                // In a list with an element to a line, a new one gets a line too.
                let before = last_decor.as_ref().and_then(|decor| decor.prefix()?.as_str());
                let line = before.and_then(|before| Some(&before[before.rfind('\n')?..]));
                if written.is_value() {
                    new = inline(new);
                }
                if let Some(value) = new.as_value_mut() {
                    value.decor_mut().clear();
                    line.inspect(|line| value.decor_mut().set_prefix(*line));
                }
                merged.push(new);
            }
            (_, None) => {}
        }
    }
    match written {
        Item::Value(Toml::Array(items)) => {
            items.clear();
            merged
                .into_iter()
                .filter_map(|it| it.into_value().ok())
                .for_each(|it| items.push_formatted(it));
        }
        Item::Value(_) => {
            *written =
                merged.into_iter().filter_map(|it| it.into_value().ok()).collect::<Toml>().into()
        }
        Item::Table(_) if merged.len() == 1 && !is_top_level => *written = merged.remove(0),
        _ => {
            let mut tables: ArrayOfTables =
                merged.into_iter().filter_map(|it| it.into_table().ok()).collect();
            tables.iter_mut().for_each(|table| table.set_dotted(false));
            *written = tables.into();
        }
    }
}

fn inline(item: Item) -> Item {
    item.into_value().map_or_else(|item| item, Item::Value)
}

fn for_each_table(item: &mut Item, visit: &mut impl FnMut(&mut Table)) {
    match item {
        Item::Table(table) => visit(table),
        Item::ArrayOfTables(tables) => tables.iter_mut().for_each(visit),
        _ => {}
    }
}

/// Forgets the writer's numbering, which would clash with the file's.
fn unplaced(mut item: Item) -> Item {
    for_each_table(&mut item, &mut |table| {
        table.set_position(None);
        table.iter_mut().for_each(|(_, inner)| *inner = unplaced(std::mem::take(inner)));
    });
    item
}

/// Puts each new table after all the tables that its owner had, and gives the last position used.
fn place(table: &mut Table, otherwise: isize) -> isize {
    let own = table.position().unwrap_or(otherwise);
    table.set_position(Some(own));
    let mut last = own;
    for is_new in [false, true] {
        for (_, item) in table.iter_mut() {
            for_each_table(item, &mut |inner| {
                if inner.position().is_none() == is_new {
                    last = last.max(place(inner, last));
                }
            });
        }
    }
    last
}
