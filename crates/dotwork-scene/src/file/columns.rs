//! Matches a file's types to the program's, and reads their values.
//!
//! A type with an unchanged shape is decoded straight into its column, which for plain data is one
//! copy. A changed one is migrated. One that the program has not used yet stays encoded.

use std::sync::Arc;

use dotwork_storage::{
    ColumnImage, Decoder, Encoder, Error, Migration, OrderedMap, OrderedSet, Role, Shape, Store,
    TypeInfo, TypeRecord, Values,
};

use super::{AssetReplacer, FileReader, has_blobs};
use crate::{Name, SceneError, SceneErrorKind, Subscene};

/// The types that a program has registered, in a form that a background task can own.
#[derive(Clone, Debug)]
pub(crate) struct KnownTypes(OrderedMap<Arc<str>, Arc<TypeInfo>>);

impl KnownTypes {
    pub fn of(store: &Store) -> Self {
        let registered = store.types().map(|(_, info)| info).filter(|info| !info.is_loaded());
        Self(registered.map(|info| (info.name().clone(), info.clone())).collect())
    }

    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.0.values().filter_map(|info| info.shape())
    }

    /// For each type in the file, the type that its values are read as: the program's type of that
    /// name, or one that formerly had the name, or else a placeholder that keeps the values
    /// encoded. A former name is used only if the file does not also have the type's current name.
    fn bind(&self, stored: &[TypeRecord]) -> Result<Vec<Arc<TypeInfo>>, SceneError> {
        let names: OrderedSet<&str> = stored.iter().map(|record| &*record.name).collect();
        let mut heirs = OrderedMap::new();
        for info in self.0.values().filter(|info| !names.contains(&**info.name())) {
            if let Some(&former) = info.former_names().iter().find(|name| names.contains(*name)) {
                heirs.entry(former).or_insert(info);
            }
        }
        let bind = |record: &TypeRecord| match self
            .0
            .get(&record.name)
            .or_else(|| heirs.get(&*record.name).copied())
        {
            Some(info) if info.role() == record.role => Ok(info.clone()),
            Some(info) => Err(changed_role(record, info)),
            None => unregistered(record).map(Arc::new).map_err(SceneError::damaged),
        };
        stored.iter().map(bind).collect()
    }
}

/// The type to use for a stored type that the program has not registered. Loading itself needs a
/// few of the engine's types, such as transforms, so those are recognised here. A game's own type
/// may have one of their names, so the schema has to match too.
fn unregistered(stored: &TypeRecord) -> Result<TypeInfo, Error> {
    let ours = [TypeInfo::of::<Name>(), TypeInfo::of::<Subscene>()];
    let fits = |info: &TypeInfo| {
        *info.name() == stored.name
            && info.role() == stored.role
            && info.shape() == Some(&stored.shape)
    };
    let found = ours.into_iter().chain(dotwork_transform::types_in_files()).find(fits);
    found.map_or_else(|| TypeInfo::loaded(stored.clone()), Ok)
}

fn changed_role(stored: &TypeRecord, info: &TypeInfo) -> SceneError {
    let (name, then, now) = (&stored.name, stored.role, info.role());
    let message = format!(
        "`{name}` was stored as {then:?} and cannot become {now:?}; give the new type another name"
    );
    SceneError::new(SceneErrorKind::Incompatible, message)
}

/// A reader for each of a file's types.
pub(crate) struct ColumnReaders<'a>(Vec<ColumnReader<'a>>);

/// Reads the stored values of one type.
pub(crate) struct ColumnReader<'a> {
    pub stored: &'a TypeRecord,
    pub info: Arc<TypeInfo>,
    /// The conversion to the program's shape, if the stored shape differs. One serves the whole
    /// file, so that a blob which many values refer to is converted once.
    migration: Option<Migration<'a>>,
    /// The replacer of the assets that the values refer to, if any have changed, and the shape that
    /// the values have in the file.
    replacer: Option<(&'a AssetReplacer, &'a Shape)>,
}

impl<'a> ColumnReaders<'a> {
    /// Runs `read` with the columns of `file`.
    pub fn with<R>(
        file: &FileReader<'_>,
        known: &KnownTypes,
        read: impl FnOnce(&mut ColumnReaders<'_>) -> Result<R, SceneError>,
    ) -> Result<R, SceneError> {
        let mut stored = file.types()?;
        let replace = |record: &mut TypeRecord| match file.replacer() {
            Some(replacer) if has_blobs(&record.shape) => {
                if let Some(default) = &mut record.default {
                    *default = replacer.rewrite(&record.shape, 1, &mut default.decoder())?;
                }
                let shape = replacer.new_shape(&record.shape);
                Ok(Some(std::mem::replace(&mut record.shape, shape)))
            }
            _ => Ok(None),
        };
        let old_shapes: Vec<Option<Shape>> =
            stored.iter_mut().map(replace).collect::<Result<_, SceneError>>()?;
        let infos = known.bind(&stored)?;
        let mut columns = Vec::new();
        for ((stored, info), old_shape) in stored.iter().zip(&infos).zip(&old_shapes) {
            let (then, now) = (&stored.shape, info.require_shape()?);
            let migration = (then != now).then(|| Migration::new(then, now, info.migration_hook()));
            let replacer = file.replacer().zip(old_shape.as_ref());
            columns.push(ColumnReader { stored, info: info.clone(), migration, replacer });
        }
        read(&mut ColumnReaders(columns))
    }

    /// Reads a list of types, as numbers that [`column`](Self::column) takes.
    pub fn read_types(&self, input: &mut Decoder<'_>) -> Result<Vec<u32>, SceneError> {
        let types: Vec<u32> = input.read_field("types")?;
        let known = types.last().is_none_or(|&last| (last as usize) < self.0.len());
        match known && types.is_sorted_by(|a, b| a < b) {
            true => Ok(types),
            false => Err(SceneError::damaged("an archetype has an unknown or repeated type")),
        }
    }

    pub fn column(&mut self, number: u32) -> &mut ColumnReader<'a> {
        &mut self.0[number as usize]
    }

    pub fn infos(&self, numbers: &[u32]) -> impl Iterator<Item = &TypeInfo> + Clone {
        numbers.iter().map(|&number| &*self.0[number as usize].info)
    }
}

impl ColumnReader<'_> {
    /// Reads a chunk's values of a per-entity or chunk component.
    pub fn read(
        &mut self,
        rows: usize,
        input: &mut Decoder<'_>,
    ) -> Result<ColumnImage, SceneError> {
        let count = if self.stored.role == Role::PerEntity { rows } else { 1 };
        self.read_with(count, input, ColumnImage::decode)
    }

    /// Reads a chunk's value of a shared component.
    pub fn read_shared(&mut self, input: &mut Decoder<'_>) -> Result<Values, SceneError> {
        self.read_with(1, input, Values::decode)
    }

    fn read_with<R>(
        &mut self,
        count: usize,
        input: &mut Decoder<'_>,
        decode: fn(&Arc<TypeInfo>, usize, &mut Decoder<'_>) -> Result<R, Error>,
    ) -> Result<R, SceneError> {
        let Some((replacer, shape)) = self.replacer else {
            return self.migrate_with(count, input, decode);
        };
        let replaced = (replacer.rewrite(shape, count, input))
            .map_err(|cause| Error::BadData { component: self.info.name().clone(), cause })?;
        self.migrate_with(count, &mut replaced.decoder(), decode)
    }

    fn migrate_with<R>(
        &mut self,
        count: usize,
        input: &mut Decoder<'_>,
        decode: fn(&Arc<TypeInfo>, usize, &mut Decoder<'_>) -> Result<R, Error>,
    ) -> Result<R, SceneError> {
        let Some(migration) = &mut self.migration else {
            return decode(&self.info, count, input).map_err(SceneError::damaged);
        };
        let mut migrated = Encoder::new();
        (0..count)
            .try_for_each(|_| migration.convert(input, &mut migrated))
            .map_err(|cause| Error::BadData { component: self.info.name().clone(), cause })?;
        Ok(decode(&self.info, count, &mut migrated.finish().decoder())?)
    }
}
