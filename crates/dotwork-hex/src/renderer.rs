//! One tile on a scene object, baked or as a behaviour.

use dotwork_authoring::{Authoring, Color};
use dotwork_bake::{Bake, BakeError, Baker, TransformUsage};
#[cfg(feature = "behaviour")]
use dotwork_behaviour::{Behaviour, Context};
use dotwork_ecs::Blob;
use dotwork_graphics::{Material, RenderMesh};

use crate::{HexError, HexTile, Orientation};

/// Draws one [`HexTile`] where its object is.
///
/// In a baked scene it becomes a `RenderMesh` and a `Material`. With the `behaviour` feature it is
/// also a behaviour, which draws when it is enabled or a field is edited, and hides when disabled.
#[derive(Authoring, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HexRenderer {
    /// The distance from the middle to the corners of the hole, or 0 for no hole.
    #[field(range = 0.0..)]
    pub inner_radius: f32,
    /// The distance from the middle to the corners.
    #[field(default = 1.0, range = 0.001..)]
    pub outer_radius: f32,
    /// The height of the top. At 0 the top is all there is.
    #[field(default = 1.0, range = 0.0..)]
    pub height: f32,
    /// Whether a side faces along Z, and not a corner.
    pub flat_top: bool,
    /// The colour and opacity.
    #[field(default = Material::default().color.to_array().into())]
    pub color: Color,
}

impl HexRenderer {
    fn components(&self) -> Result<(RenderMesh, Material), HexError> {
        let orientation = Orientation::flat_if(self.flat_top);
        let mesh =
            HexTile::new(orientation, self.inner_radius, self.outer_radius, self.height).mesh()?;
        Ok((RenderMesh(Blob::new(mesh)), Material::from_color(self.color.to_array().into())))
    }

    /// Gives the object the tile as it is now. After an error the object keeps what it had.
    #[cfg(feature = "behaviour")]
    fn draw(&self, cx: &mut Context<'_, Self>) -> Result<(), dotwork_ecs::BoxError> {
        let ((mesh, material), entity) = (self.components()?, cx.entity());
        cx.set_shared(entity, mesh)?;
        Ok(cx.add(entity, material)?)
    }
}

impl Bake for HexRenderer {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let (mesh, material) = self.components()?;
        let entity = baker.entity(TransformUsage::RENDERABLE);
        baker.add_shared(entity, mesh)?;
        baker.add(entity, material)
    }
}

#[cfg(feature = "behaviour")]
impl Behaviour for HexRenderer {
    const UNIQUE: bool = true;

    fn on_enable(&mut self, cx: &mut Context<'_, Self>) {
        if let Err(error) = self.draw(cx) {
            cx.report(error);
        }
    }

    fn on_validate(&mut self, cx: &mut Context<'_, Self>) {
        if cx.handle().is_live(cx) {
            self.on_enable(cx);
        }
    }

    fn on_disable(&mut self, cx: &mut Context<'_, Self>) {
        let entity = cx.entity();
        cx.remove::<(RenderMesh, Material)>(entity);
    }
}
