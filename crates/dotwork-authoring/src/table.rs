//! Data tables: files that hold the fields of one value, as Unity's `ScriptableObject` assets do.

use std::sync::Arc;

use dotwork_scene::Asset;
use dotwork_storage::Data;

use crate::context::{FilesOnly, blame};
use crate::{
    AssetRef, AuthoringField, LoadContext, Reader, SourceError, SourceErrorKind, TableSource,
};

/// Keeps a table's fields apart, in the cache, from an asset of the same type.
struct TableFields<T>(Arc<T>);

impl LoadContext {
    /// The table in a TOML file or a Unity `ScriptableObject`, as an asset for components to hold.
    /// It is read once, however often it is asked for.
    pub fn table<T>(&mut self, table: &AssetRef) -> Result<Asset<T>, SourceError>
    where
        T: AuthoringField + Data + Clone + Send + Sync,
    {
        self.table_with(table, |fields: &T, _| Ok(fields.clone()))
    }

    /// As [`table`](Self::table), for an asset that `make` works out from the file's fields. That is
    /// how a table comes to hold the meshes and the other tables that its fields refer to.
    pub fn table_with<F: AuthoringField + Send + Sync, T: Data + Send + Sync>(
        &mut self,
        table: &AssetRef,
        make: impl FnOnce(&F, &mut Self) -> Result<T, SourceError>,
    ) -> Result<Asset<T>, SourceError> {
        let asset = self.cached_part(table, |context| {
            let fields = context.table_fields(table)?;
            let value = make(&fields, context)?;
            let asset = Asset::new(&context.asset_name(table), value);
            context.add_asset(asset.to_named_blob());
            Ok(asset)
        })?;
        Ok(Asset::clone(&asset))
    }

    /// The fields of a table, for a baker that needs them itself, as to bake a prefab that they name.
    pub fn table_fields<F: AuthoringField + Send + Sync>(
        &mut self,
        table: &AssetRef,
    ) -> Result<Arc<F>, SourceError> {
        let read =
            |context: &mut Self| context.read_table::<F>(table).map(Arc::new).map(TableFields);
        Ok(self.cached_part(table, read)?.0.clone())
    }

    fn read_table<F: AuthoringField>(&mut self, table: &AssetRef) -> Result<F, SourceError> {
        let Some(file) = table.file() else {
            let error = SourceError::new(
                SourceErrorKind::DanglingReference,
                "the reference to a table is empty",
            );
            return Err(error.with_remedy("name a file"));
        };
        #[cfg(feature = "text")]
        if file.extension() == "toml" && table.part().is_none() {
            return self.read_fields(file);
        }
        let formats = self.loader().formats.clone();
        let Some(source) = formats.values().find_map(|format| format.load_table(table, self))
        else {
            let cause = format!("no loader reads a table from `{table}`");
            let remedy = "name a whole TOML file, or add `UnityFormat` for `.asset` files";
            return Err(SourceError::new(SourceErrorKind::Unsupported, cause).with_remedy(remedy));
        };
        let TableSource { type_name, value, policy, mut warnings } =
            source.map_err(|error| blame(error, file))?;
        let (mut fields, mut targets) = (F::initial(), FilesOnly(self));
        let mut reader = Reader::new(&type_name, file, policy, &mut targets);
        fields.read(&value, &mut reader).map_err(|error| blame(error, file))?;
        for (kind, error) in reader.tolerated {
            warnings.tolerated(kind, error.in_file(file));
        }
        self.findings.warnings.extend((!warnings.is_empty()).then(|| Arc::new(warnings)));
        Ok(fields)
    }
}
