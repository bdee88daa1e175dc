//! The meaning of the keys of scene text.

use dotwork_storage::ColdSort;
use glam::Vec3;

use super::layer;
use crate::field::UncheckedTargets;
use crate::name::{self, names_match, quote};
use crate::{
    AuthoringField, Entry, Fields, FilePath, Located, Override, Policy, Reader, SceneMode, Source,
    SourceComponent, SourceData, SourceError, SourceErrorKind, SourceObject, SourceSubscene,
    SourceValue,
};

pub(super) const FILE_KEYS: [&str; 4] = ["format", "mode", "strict", "object"];

pub(super) const OBJECT_KEYS: [&str; 15] = [
    "name",
    "id",
    "parent",
    "sibling_index",
    "position",
    "rotation",
    "scale",
    "active",
    "section",
    "layer",
    "prefab",
    "override",
    "subscene",
    "auto_load",
    "unknown",
];

pub(super) const OVERRIDE_KEYS: [&str; 10] = [
    "target",
    "remove",
    "name",
    "position",
    "rotation",
    "scale",
    "active",
    "section",
    "layer",
    "remove_components",
];

#[derive(Fields)]
enum Mode {
    Baked,
    Objects,
}

/// The long form of an item of `remove_components`.
#[derive(Fields)]
struct Removal {
    component: String,
    index: u32,
}

pub(super) fn source(entries: Vec<Entry>, file: &FilePath) -> Result<Source, SourceError> {
    // A later format may have keys that this one does not know.
    if let Some(format) = entries.iter().find(|entry| names_match(&entry.key, "format")) {
        let version: u32 = field(format)?;
        if version != FORMAT {
            let cause =
                format!("the file is in format {version}, and this program reads format {FORMAT}");
            return Err(SourceError::new(SourceErrorKind::Unsupported, cause)
                .with_remedy("open it with the version of Dotwork that wrote it")
                .at(format.value.at));
        }
    }
    let mut source = Source::default();
    let mut keys = TableKeys::new(&FILE_KEYS);
    for entry in entries {
        match keys.property(&entry)? {
            "mode" if matches!(field(&entry)?, Mode::Objects) => source.mode = SceneMode::Objects,
            "strict" if !field::<bool>(&entry)? => source.policy = Policy::Lenient,
            "object" => {
                let objects = tables(entry)?.into_iter().map(|table| object(table, file));
                source.objects = objects.collect::<Result<_, _>>()?;
            }
            _ => {}
        }
    }
    Ok(source)
}

fn object(table: Located<Vec<Entry>>, file: &FilePath) -> Result<SourceObject, SourceError> {
    let mut object = SourceObject { at: table.at, ..SourceObject::default() };
    let (mut keys, mut auto_load) = (TableKeys::new(&OBJECT_KEYS), None);
    for entry in table.value {
        if is_component(&entry, &OBJECT_KEYS) {
            add_components(entry, &mut object.components, true)?;
            continue;
        }
        let at = entry.value.at;
        match keys.property(&entry)? {
            "name" => object.name = field(&entry)?,
            "id" => object.id = Some(field(&entry)?),
            "parent" => {
                let value: String = field(&entry)?;
                object.parent = (!value.is_empty()).then_some(Located { value, at });
            }
            "sibling_index" => object.sibling_index = Some(field(&entry)?),
            "position" => object.position = Some(field(&entry)?),
            "rotation" => object.rotation = Some(field(&entry)?),
            "scale" => object.scale = Some(scale(&entry)?),
            "active" => object.active = Some(field(&entry)?),
            "section" => object.section = Some(field(&entry)?),
            "layer" => object.components.push(layer::component(field(&entry), &entry)?),
            "prefab" => object.prefab = Some(Located { value: path(&entry, file)?, at }),
            "subscene" => {
                object.subscene =
                    Some(Located { value: SourceSubscene::new(path(&entry, file)?, true), at });
            }
            "auto_load" => auto_load = Some((field(&entry)?, entry.at)),
            "override" => {
                object.overrides =
                    tables(entry)?.into_iter().map(prefab_override).collect::<Result<_, _>>()?;
            }
            _ => {
                let scripts = tables(entry)?.into_iter().flat_map(|table| table.value);
                scripts
                    .into_iter()
                    .try_for_each(|it| add_components(it, &mut object.unknown, false))?;
            }
        }
    }
    match (&mut object.subscene, auto_load) {
        (Some(subscene), Some((auto_load, _))) => subscene.value.auto_load = auto_load,
        (None, Some((_, at))) => {
            return Err(SourceError::new(
                SourceErrorKind::InvalidValue,
                "`auto_load` is for a subscene",
            )
            .with_remedy("add `subscene = \"file\"` to the object, or remove it")
            .at(at));
        }
        (_, None) => {}
    }
    // TOML gathers the components of one type; the order written is the order attached.
    object.components.cold_sort_by_key(|component| component.at);
    object.unknown.cold_sort_by_key(|component| component.at);
    Ok(object)
}

fn prefab_override(table: Located<Vec<Entry>>) -> Result<Override, SourceError> {
    let mut change = Override::default();
    change.target.at = table.at;
    let mut keys = TableKeys::new(&OVERRIDE_KEYS);
    for entry in table.value {
        if is_component(&entry, &OVERRIDE_KEYS) {
            add_components(entry, &mut change.components, true)?;
            continue;
        }
        match keys.property(&entry)? {
            "target" => change.target = Located { value: field(&entry)?, at: entry.value.at },
            "remove" => change.remove = field(&entry)?,
            "name" => change.name = Some(field(&entry)?),
            "position" => change.position = Some(field(&entry)?),
            "rotation" => change.rotation = Some(field(&entry)?),
            "scale" => change.scale = Some(scale(&entry)?),
            "active" => change.active = Some(field(&entry)?),
            "section" => change.section = Some(field(&entry)?),
            "layer" => change.components.push(layer::component(field(&entry), &entry)?),
            _ => {
                let items = entry.value.as_list().unwrap_or(std::slice::from_ref(&entry.value));
                for item in items {
                    let value = match item.as_table() {
                        Some(_) => {
                            typed(&entry.key, item).map(|it: Removal| (it.component, it.index))?
                        }
                        None => (typed(&entry.key, item)?, 0),
                    };
                    change.remove_components.push(Located { value, at: item.at });
                }
            }
        }
    }
    change.components.cold_sort_by_key(|component| component.at);
    Ok(change)
}

/// A table is a component unless it is spelled exactly like a key, so a type may be called `Scale`.
fn is_component(entry: &Entry, keys: &[&str]) -> bool {
    let first = entry.value.as_list().map_or(Some(&entry.value), <[SourceValue]>::first);
    // `layer` was a possible name for a component before it became a key.
    let is_key = keys.contains(&&*entry.key) && entry.key != layer::KEY;
    first.and_then(SourceValue::as_table).is_some() && !is_key
}

fn add_components(
    entry: Entry,
    components: &mut Vec<SourceComponent>,
    is_known: bool,
) -> Result<(), SourceError> {
    let type_name = entry.key.to_string();
    for table in tables(entry)? {
        let mut component = SourceComponent { at: table.at, ..SourceComponent::new(&type_name) };
        for entry in table.value {
            let is_switch = names_match(&entry.key, "enabled") && component.enabled.is_none();
            if is_switch && (is_known || entry.value.as_bool().is_some()) {
                component.enabled = Some(field(&entry)?);
            } else {
                component.fields.push(entry);
            }
        }
        components.push(component);
    }
    Ok(())
}

/// The tables of a list of them. A lone table counts as a list of one.
fn tables(entry: Entry) -> Result<Vec<Located<Vec<Entry>>>, SourceError> {
    let items = match entry.value.data {
        SourceData::List(items) => items,
        _ => vec![entry.value],
    };
    let table = |item: SourceValue| match item.data {
        SourceData::Table(value) => Ok(Located { value, at: item.at }),
        _ => {
            let cause = format!("{} cannot be {}", quote(&entry.key), item.describe());
            Err(SourceError::new(SourceErrorKind::InvalidValue, cause)
                .with_remedy("write a table, under a header in square brackets")
                .at(item.at))
        }
    };
    items.into_iter().map(table).collect()
}

fn typed<T: AuthoringField>(key: &str, value: &SourceValue) -> Result<T, SourceError> {
    let (mut read, file) = (T::initial(), FilePath::default());
    let result =
        read.read(value, &mut Reader::new(key, &file, Policy::Strict, &mut UncheckedTargets));
    result.map(|()| read).map_err(|error| error.at(value.at))
}

fn field<T: AuthoringField>(entry: &Entry) -> Result<T, SourceError> {
    typed(&entry.key, &entry.value)
}

fn scale(entry: &Entry) -> Result<Vec3, SourceError> {
    match entry.value.data {
        SourceData::List(_) => field(entry),
        SourceData::Table(_) => {
            // An axis that is left out keeps its size.
            let axes: Axes = field(entry)?;
            Ok(Vec3::new(axes.x, axes.y, axes.z))
        }
        _ => field(entry).map(Vec3::splat),
    }
}

#[derive(Fields)]
struct Axes {
    #[field(default = 1.0)]
    x: f32,
    #[field(default = 1.0)]
    y: f32,
    #[field(default = 1.0)]
    z: f32,
}

fn path(entry: &Entry, file: &FilePath) -> Result<FilePath, SourceError> {
    let text: String = field(entry)?;
    if text.is_empty() {
        return Err(SourceError::new(
            SourceErrorKind::InvalidValue,
            format!("{} is empty", quote(&entry.key)),
        )
        .with_remedy("name a file, or remove the line")
        .at(entry.value.at));
    }
    Ok(file.sibling(&text))
}

/// The keys that a table may have, and which of them it has given.
struct TableKeys {
    known: &'static [&'static str],
    given: u32,
}

impl TableKeys {
    fn new(known: &'static [&'static str]) -> Self {
        Self { known, given: 0 }
    }

    /// The key that `entry` gives, in its proper spelling.
    fn property(&mut self, entry: &Entry) -> Result<&'static str, SourceError> {
        let known = self.known.iter().copied();
        let Some(index) = known.clone().position(|key| names_match(key, &entry.key)) else {
            let remedy = format!(
                "use one of {}; a component's fields go under its header, such as `[object.Guard]`",
                name::list(known.clone())
            );
            return Err(SourceError::new(
                SourceErrorKind::UnknownName,
                format!("unknown key {}", quote(&entry.key)),
            )
            .suggesting(&entry.key, known)
            .with_remedy(remedy)
            .at(entry.at));
        };
        if self.given & 1 << index != 0 {
            let cause = format!("`{}` is given twice", self.known[index]);
            return Err(SourceError::new(SourceErrorKind::Duplicate, cause)
                .with_remedy("remove one of the spellings")
                .at(entry.at));
        }
        self.given |= 1 << index;
        Ok(self.known[index])
    }
}

/// The version of the format that is read and written.
pub(super) const FORMAT: u32 = 1;
