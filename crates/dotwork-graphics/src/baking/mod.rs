//! The authoring components for drawing, and their bakers.

mod light;
mod renderer;
mod textures;

use dotwork_authoring::{
    AssetRef, Authoring, Color, Error, Field, FieldKind, LoadContext, Reader, Value,
};
use dotwork_bake::{Bake, BakeError, Baker, Bakery, TransformUsage};
use dotwork_storage::Blob;

use crate::{Camera, Mesh, Shape};

pub use light::LightAuthoring;
pub use renderer::{MaterialAuthoring, MeshRenderer, Submeshes};

/// Adds [`MeshRenderer`], [`CameraAuthoring`] and [`LightAuthoring`] to a bakery. Discovery finds
/// them without this.
pub fn add_bakers(bakery: &mut Bakery) -> Result<(), BakeError> {
    bakery.add::<MeshRenderer>()?.add::<CameraAuthoring>()?.add::<LightAuthoring>().map(drop)
}

/// Where a [`MeshRenderer`] gets its mesh.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshSource {
    /// Nowhere, so nothing is drawn. It is written as empty text.
    None,
    /// A built-in shape.
    Shape(Shape),
    /// A file, through the bakery's asset format for [`Mesh`].
    Asset(AssetRef),
}

impl MeshSource {
    /// The mesh, if there is one. It is made once, however often it is asked for.
    pub fn load(&self, context: &mut LoadContext) -> Result<Option<Blob<Mesh>>, Error> {
        let blob = match self {
            Self::None => return Ok(None),
            Self::Asset(asset) => context.cached_part(asset, |context| {
                Ok(Blob::new(Mesh::clone(&*context.asset(asset)?)))
            })?,
            Self::Shape(shape) => {
                let key = AssetRef::default().with_part(shape.name());
                context.cached_part(&key, |_| Ok(Blob::new(shape.mesh())))?
            }
        };
        Ok(Some(Blob::clone(&*blob)))
    }
}

impl Field for MeshSource {
    fn kind() -> FieldKind {
        FieldKind::Asset
    }

    fn initial() -> Self {
        Self::Shape(Shape::Cube)
    }

    fn read(&mut self, value: &Value, reader: &mut Reader<'_>) -> Result<(), Error> {
        // A file has an extension, and a shape's name does not.
        if let Some(name) = value.as_str().filter(|text| !text.is_empty() && !text.contains('.')) {
            let names = || Shape::ALL.iter().map(|shape| shape.name());
            *self = Self::Shape(Shape::from_name(name).ok_or_else(|| {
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

    fn to_value(&self) -> Value {
        match self {
            Self::None => "".into(),
            Self::Shape(shape) => shape.name().into(),
            Self::Asset(asset) => asset.to_value(),
        }
    }
}

/// A point of view, called `Camera` in scenes. It bakes to a [`Camera`].
#[derive(Authoring, Clone, Debug, PartialEq)]
#[fields(name = "Camera")]
#[non_exhaustive]
pub struct CameraAuthoring {
    /// The angle from the bottom of a perspective picture to its top, in degrees.
    #[field(default = 60.0, range = 0.00001..=179.0)]
    pub field_of_view: f32,
    /// The distance at which things start to show.
    #[field(default = Camera::default().near)]
    pub near: f32,
    /// The distance at which things stop showing.
    #[field(default = Camera::default().far)]
    pub far: f32,
    /// Whether lines of sight are parallel.
    pub orthographic: bool,
    /// Half the height of an orthographic picture, in metres.
    #[field(default = Camera::default().orthographic_size)]
    pub orthographic_size: f32,
    /// The colour behind everything.
    #[field(default = Camera::default().background.to_array().into())]
    pub background: Color,
}

impl Bake for CameraAuthoring {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let Self { near, far, orthographic, orthographic_size, .. } = *self;
        let fault = if far <= near {
            Some("`far` is not beyond `near`")
        } else if orthographic {
            (orthographic_size == 0.0).then_some("`orthographic_size` is 0")
        } else {
            (near <= 0.0).then_some("`near` is not above 0, as perspective needs")
        };
        if let Some(fault) = fault {
            return Err(
                BakeError::new(fault).with_remedy("change it, or the camera would show nothing")
            );
        }
        let (field_of_view, background) =
            (self.field_of_view.to_radians(), self.background.to_array().into());
        let entity = baker.entity(TransformUsage::RENDERABLE);
        baker.add(
            entity,
            Camera { orthographic, field_of_view, orthographic_size, near, far, background },
        )
    }
}
