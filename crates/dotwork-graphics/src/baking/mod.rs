//! The authoring components for drawing, and their bakers.

mod light;
mod renderer;
mod textures;

use dotwork_authoring::{Authoring, Color};
use dotwork_bake::{Bake, BakeError, Baker, Bakery, TransformUsage};

use crate::Camera;

pub use light::LightAuthoring;
pub use renderer::{MaterialAuthoring, MeshRenderer, Submeshes};

/// Adds [`MeshRenderer`], [`CameraAuthoring`] and [`LightAuthoring`] to a bakery. Discovery finds
/// them without this.
pub fn add_bakers(bakery: &mut Bakery) -> Result<(), BakeError> {
    bakery.add::<MeshRenderer>()?.add::<CameraAuthoring>()?.add::<LightAuthoring>().map(drop)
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
