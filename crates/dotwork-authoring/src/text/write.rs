//! A [`Source`] as TOML tables. Reading them back gives the same bits.

use glam::{Quat, Vec3};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value as Toml};

use super::layer;
use super::parse::{NONE_KEY, is_none};
use super::read::{FORMAT, OBJECT_KEYS, OVERRIDE_KEYS};
use crate::{
    AssetRef, FilePath, Override, Policy, SceneMode, Source, SourceComponent, SourceData,
    SourceError, SourceErrorKind, SourceObject, SourceValue, euler_from_rotation,
    rotation_from_euler,
};

pub(super) fn document(source: &Source, file: &FilePath) -> Result<String, SourceError> {
    let mut document = DocumentMut::new();
    set(&mut document, "format", Some(i64::from(FORMAT)));
    set(&mut document, "mode", (source.mode == SceneMode::Objects).then_some("objects"));
    set(&mut document, "strict", (source.policy == Policy::Lenient).then_some(false));
    // Tables take far more memory than their text, so only one object has them at a time.
    let mut text = document.to_string();
    for object in &source.objects {
        let mut document = DocumentMut::new();
        push_table(&mut document, "object", TomlWriter::new(file).object(object)?, true);
        text.push('\n');
        text.push_str(&document.to_string());
    }
    Ok(text)
}

pub(super) struct TomlWriter<'a> {
    file: &'a FilePath,
    /// Tables are numbered as they are made, since TOML would gather those with one name.
    tables: isize,
}

impl<'a> TomlWriter<'a> {
    pub(super) fn new(file: &'a FilePath) -> Self {
        Self { file, tables: 0 }
    }

    fn table(&mut self) -> Table {
        self.tables += 1;
        let mut table = Table::new();
        table.set_position(Some(self.tables));
        table
    }

    pub(super) fn object(&mut self, object: &SourceObject) -> Result<Table, SourceError> {
        let mut table = self.table();
        set(&mut table, "name", Some(&object.name).filter(|name| !name.is_empty()));
        set(&mut table, "id", object.id.as_ref());
        set(&mut table, "prefab", object.prefab.as_ref().map(|prefab| self.path(&prefab.value)));
        set(&mut table, "parent", object.parent.as_ref().map(|parent| &parent.value));
        set(&mut table, "sibling_index", object.sibling_index.map(i64::from));
        set_pose(&mut table, object.position, object.rotation, object.scale);
        set(&mut table, "active", object.active);
        set(&mut table, "section", object.section.map(i64::from));
        if let Some(subscene) = &object.subscene {
            set(&mut table, "subscene", Some(self.path(&subscene.value.file)));
            set(&mut table, "auto_load", (!subscene.value.auto_load).then_some(false));
        }
        self.components(&mut table, &object.components, &OBJECT_KEYS)?;
        for change in &object.overrides {
            push_table(&mut table, "override", self.prefab_override(change)?, true);
        }
        if !object.unknown.is_empty() {
            let mut unknown = self.table();
            unknown.set_implicit(true);
            self.components(&mut unknown, &object.unknown, &[])?;
            table.insert("unknown", unknown.into());
        }
        Ok(table)
    }

    fn prefab_override(&mut self, change: &Override) -> Result<Table, SourceError> {
        let mut table = self.table();
        set(&mut table, "target", Some(&change.target.value).filter(|target| !target.is_empty()));
        set(&mut table, "remove", change.remove.then_some(true));
        set(&mut table, "name", change.name.as_ref());
        set_pose(&mut table, change.position, change.rotation, change.scale);
        set(&mut table, "active", change.active);
        set(&mut table, "section", change.section.map(i64::from));
        let removals = change.remove_components.iter().map(|removal| match &removal.value {
            (type_name, 0) => Toml::from(type_name),
            (type_name, index) => Toml::from_iter([
                ("component", Toml::from(type_name)),
                ("index", i64::from(*index).into()),
            ]),
        });
        set(
            &mut table,
            "remove_components",
            Some(Array::from_iter(removals)).filter(|it| !it.is_empty()),
        );
        self.components(&mut table, &change.components, &OVERRIDE_KEYS)?;
        Ok(table)
    }

    fn components(
        &mut self,
        owner: &mut Table,
        components: &[SourceComponent],
        keys: &[&str],
    ) -> Result<(), SourceError> {
        for component in components {
            let has_room = keys.contains(&layer::KEY) && !owner.contains_key(layer::KEY);
            if let Some(index) = layer::short_form(component).filter(|_| has_room) {
                set(owner, layer::KEY, Some(index));
                continue;
            }
            let mut table = self.table();
            set(&mut table, "enabled", component.enabled);
            for field in &component.fields {
                field.value.checked_weight()?;
                table.insert(&field.key, self.value(&field.value)?.into());
            }
            let name = &component.type_name;
            let name = if keys.contains(&name.as_str()) { &name.to_uppercase() } else { name };
            push_table(owner, name, table, false);
        }
        Ok(())
    }

    fn value(&self, value: &SourceValue) -> Result<Toml, SourceError> {
        Ok(match &value.data {
            // A blob has no text, and its field keeps its default when it reads this.
            SourceData::None | SourceData::Blob(_) => Toml::from_iter([(NONE_KEY, true)]),
            SourceData::Bool(flag) => (*flag).into(),
            SourceData::Integer(number) => {
                i64::try_from(*number).map_or(number.to_string().into(), Toml::from)
            }
            SourceData::Float32(number) => single(*number),
            SourceData::Float(number) => (*number).into(),
            SourceData::Text(text) => text.into(),
            SourceData::List(items) => {
                items.iter().map(|item| self.value(item)).collect::<Result<_, _>>()?
            }
            SourceData::Table(entries) => {
                let entries =
                    entries.iter().map(|entry| Ok((&*entry.key, self.value(&entry.value)?)));
                let table: InlineTable = entries.collect::<Result<_, SourceError>>()?;
                // Another spelling keeps a field called `none` from being read as no value.
                if is_none(&table) { Toml::from_iter([("None", true)]) } else { table.into() }
            }
            SourceData::File(asset) => self.asset(asset),
            SourceData::Object(object) | SourceData::Component(object, ..) if object.is_none() => {
                "".into()
            }
            SourceData::Object(_) | SourceData::Component(..) => {
                return Err(SourceError::new(SourceErrorKind::Unsupported, "a resolved reference has no text")
                    .with_remedy("name the object with `SourceValue::object_reference`, or write the expanded scene"));
            }
        })
    }

    fn asset(&self, asset: &AssetRef) -> Toml {
        let Some(file) = asset.file() else { return "".into() };
        let (path, part) = (self.path(file), asset.part());
        let text = part.map_or(path.clone(), |part| format!("{path}#{part}"));
        if AssetRef::parse(&text, self.file).part() == part {
            return text.into();
        }
        Toml::from_iter([("file", path.as_str()), ("part", part.unwrap_or_default())])
    }

    fn path(&self, target: &FilePath) -> String {
        let absolute =
            |path: &FilePath| std::path::absolute(path).map_or(path.clone(), FilePath::from);
        let same_kind = target.is_absolute() == self.file.is_absolute();
        (target.relative_to(self.file).filter(|_| same_kind))
            .or_else(|| absolute(target).relative_to(&absolute(self.file)))
            .unwrap_or_else(|| target.to_string())
    }
}

fn set(table: &mut Table, key: &str, value: Option<impl Into<Toml>>) {
    if let Some(value) = value {
        table.insert(key, Item::Value(value.into()));
    }
}

/// Adds a table under `key`, in double brackets if that is asked for or there are several.
fn push_table(owner: &mut Table, key: &str, table: Table, is_always_list: bool) {
    match owner.get_mut(key) {
        Some(Item::ArrayOfTables(tables)) => tables.push(table),
        Some(Item::Table(first)) => {
            let first = std::mem::take(first);
            owner[key] = ArrayOfTables::from_iter([first, table]).into();
        }
        _ if is_always_list => owner[key] = ArrayOfTables::from_iter([table]).into(),
        _ => owner[key] = table.into(),
    }
}

fn set_pose(
    table: &mut Table,
    position: Option<Vec3>,
    rotation: Option<Quat>,
    scale: Option<Vec3>,
) {
    let list = |numbers: &[f32]| numbers.iter().copied().map(single).collect::<Toml>();
    set(table, "position", position.map(|position| list(&position.to_array())));
    let rotation = rotation.map(|rotation| {
        let degrees =
            euler_from_rotation(rotation).map(|angle| (angle * 1000.0).round() / 1000.0 + 0.0);
        let bits = |rotation: Quat| rotation.to_array().map(f32::to_bits);
        let is_exact = bits(rotation_from_euler(degrees)) == bits(rotation);
        if is_exact { list(&degrees.to_array()) } else { list(&rotation.to_array()) }
    });
    set(table, "rotation", rotation);
    let scale = scale.map(|scale| match scale.to_array().map(f32::to_bits) {
        [x, y, z] if x == y && y == z => single(scale.x),
        _ => list(&scale.to_array()),
    });
    set(table, "scale", scale);
}

/// A single-precision number with no more digits than it has.
fn single(number: f32) -> Toml {
    let is_same = |other: f32| other.to_bits() == number.to_bits();
    if number.abs() < 1e7 && is_same(number as i32 as f32) {
        return (number as i64).into();
    }
    // It is read in double precision and then rounded, which for a few numbers goes astray.
    let short = number.to_string().parse::<f64>().ok().filter(|&short| is_same(short as f32));
    short.unwrap_or(number.into()).into()
}
