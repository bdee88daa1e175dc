//! `ScriptableObject`s, which are read as data tables.
//!
//! One is a `MonoBehaviour` that is on no game object. An `.asset` file has a main one and may have
//! more, which are referred to as `Items.asset#ID`, by `fileID`. Scenes and prefabs can hold them too.

use std::collections::HashMap;
use std::mem;

use dotwork_authoring::{
    AssetRef, FilePath, LoadContext, Policy, SourceData, SourceError, SourceErrorKind,
};
use dotwork_authoring::{SourceValue, TableSource};

use super::container::class;
use super::convert::Converter;
use super::files::read_text;
use super::graph::GraphItem;
use super::library::Library;
use super::node::{FileId, FileReference, parse_file_id};
use super::project::Project;

pub(super) const EXTENSIONS: [&str; 3] = ["asset", "unity", "prefab"];

/// The id of the object that an `.asset` file was made for.
const MAIN_OBJECT: FileId = 11_400_000;

/// Every table of one file.
struct Tables(HashMap<FileId, TableSource>);

/// The reference to the object with this id in a file of Unity's own.
pub(super) fn reference(file: &FilePath, id: FileId) -> AssetRef {
    match id {
        MAIN_OBJECT => AssetRef::new(file),
        _ => AssetRef::new(file).with_part(id.to_string()),
    }
}

pub(super) fn is_table(item: &GraphItem) -> bool {
    item.class == class::MONO_BEHAVIOUR && item.owner.is_none()
}

pub(super) fn load(
    table: &AssetRef,
    project: Option<&FilePath>,
    context: &mut LoadContext,
) -> Result<TableSource, SourceError> {
    let file = table.file().cloned().unwrap_or_default();
    let tables = context.cached(&file, |context| read_all(&file, project, context))?;
    let only = || tables.0.values().next().filter(|_| tables.0.len() == 1);
    let found = match table.part() {
        Some(part) => parse_file_id(part).and_then(|id| tables.0.get(&id)),
        None => tables.0.get(&MAIN_OBJECT).or_else(only),
    };
    found.cloned().ok_or_else(|| {
        let cause =
            format!("`{table}` names no `ScriptableObject` of the {} in the file", tables.0.len());
        SourceError::new(SourceErrorKind::DanglingReference, cause)
            .with_remedy("end the path with `#` and the object's `fileID`")
    })
}

fn read_all(
    file: &FilePath,
    project: Option<&FilePath>,
    context: &mut LoadContext,
) -> Result<Tables, SourceError> {
    let text = read_text(file, context)?;
    let mut library = Library::new(Project::open(file, project, context)?, context);
    let documents = library.parse(file, &text)?;
    let graph = library.expand(file, documents)?;
    // What a scene around them loses is counted when that is imported.
    library.notes = Default::default();
    let (mut converter, mut tables) =
        (Converter::new(&graph, library, FileReference::Null), HashMap::new());
    for (index, item) in graph.items.iter().enumerate() {
        if !is_table(item) || item.body.place.file != 0 {
            continue;
        }
        let fields =
            converter.fields(index, true).map_err(|fault| converter.library.error(fault))?;
        let class = converter.class_name(item);
        let value = SourceValue::from(SourceData::Table(fields)).at(item.anchor.position());
        let mut table = TableSource::new(
            class.as_deref().unwrap_or("ScriptableObject"),
            value,
            Policy::Lenient,
        );
        table.warnings =
            mem::take(&mut converter.library.notes).into_warnings(&converter.library.files);
        tables.insert(item.id, table);
    }
    Ok(Tables(tables))
}
