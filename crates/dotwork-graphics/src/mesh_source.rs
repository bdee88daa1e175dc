//! The field that names a mesh in a scene.
//!
//! It has a feature of its own so that physics can use it without linking `MeshRenderer` and `Camera`.
//! Discovery would find those, and a game without graphics may have its own types by their names.

use dotwork_authoring::{
    AssetRef, AuthoringField, FieldKind, LoadContext, Reader, SourceError, SourceValue,
};
use dotwork_storage::Blob;

use crate::{Mesh, PrimitiveShape};

/// Where a renderer or a collider gets its mesh.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshSource {
    /// Nowhere, so nothing is drawn. It is written as empty text.
    None,
    /// A built-in shape.
    Shape(PrimitiveShape),
    /// A file, through the bakery's asset format for [`Mesh`].
    Asset(AssetRef),
}

impl MeshSource {
    /// The mesh, if there is one. It is made once, however often it is asked for.
    pub fn load(&self, context: &mut LoadContext) -> Result<Option<Blob<Mesh>>, SourceError> {
        let blob = match self {
            Self::None => return Ok(None),
            Self::Asset(asset) => context.cached_part(asset, |context| {
                let mesh = Blob::new(Mesh::clone(&*context.asset(asset)?));
                context.name_blob(asset, &mesh);
                Ok(mesh)
            })?,
            Self::Shape(shape) => {
                let key = AssetRef::default().with_part(shape.name());
                context.cached_part(&key, |_| Ok(Blob::new(shape.mesh())))?
            }
        };
        Ok(Some(Blob::clone(&*blob)))
    }
}

impl AuthoringField for MeshSource {
    fn kind() -> FieldKind {
        FieldKind::Asset
    }

    fn initial() -> Self {
        Self::Shape(PrimitiveShape::Cube)
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        // A file has an extension, and a shape's name does not.
        if let Some(name) = value.as_str().filter(|text| !text.is_empty() && !text.contains('.')) {
            let names = || PrimitiveShape::ALL.iter().map(|shape| shape.name());
            *self = Self::Shape(PrimitiveShape::from_name(name).ok_or_else(|| {
                let shapes: Vec<&str> = names().collect();
                let expected = format!("a model's path, or one of: {}", shapes.join(", "));
                reader.mismatch(value, &expected).suggesting(name, names())
            })?);
            return Ok(());
        }
        let mut asset = AssetRef::default();
        asset.read(value, reader)?;
        *self = if asset.file().is_some() { Self::Asset(asset) } else { Self::None };
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        match self {
            Self::None => "".into(),
            Self::Shape(shape) => shape.name().into(),
            Self::Asset(asset) => asset.to_value(),
        }
    }
}
