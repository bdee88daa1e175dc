//! The authoring components for terrain, and their bakers.

use dotwork_authoring::{
    Authoring, AuthoringField, Color, FieldKind, Fields, Reader, SourceData, SourceError,
    SourceValue,
};
use dotwork_bake::{Bake, BakeError, Baker, Bakery, TransformUsage};
use glam::{UVec2, Vec4};

use crate::{HexError, HexGrid, HexRenderer, MapRecipe, Orientation, Terrain, TerrainFocus};

/// Adds [`HexMap`], [`HexFocus`] and [`HexRenderer`] to a bakery. Discovery finds them without this.
pub fn add_bakers(bakery: &mut Bakery) -> Result<(), BakeError> {
    bakery.add::<HexMap>()?.add::<HexFocus>()?.add::<HexRenderer>().map(drop)
}

impl From<HexError> for BakeError {
    fn from(error: HexError) -> Self {
        Self::new(error.to_string())
    }
}

/// Terrain that starts at its object. It bakes to a [`Terrain`].
#[derive(Authoring, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HexMap {
    /// Any text or whole number. The same one always gives the same map.
    pub seed: Seed,
    /// The number of columns and rows.
    #[field(default = MapRecipe::default().size, range = 1..=16_384)]
    pub size: UVec2,
    /// The percentage of cells that start flat.
    #[field(default = MapRecipe::default().block_percent, range = 0..=100)]
    pub block_percent: u8,
    /// The percentage of cells that start in the first biome.
    #[field(default = MapRecipe::default().biome_percent, range = 0..=100)]
    pub biome_percent: u8,
    /// How many times each cell takes after most of its neighbours.
    #[field(default = MapRecipe::default().smoothing, range = 0..=32)]
    pub smoothing: u8,
    /// How far raised cells stand above the others.
    #[field(default = 1.0, range = 0.0.., header = "Cells")]
    pub height: f32,
    /// The distance from the middle of a cell to its corners.
    #[field(default = 1.0, range = 0.001..)]
    pub radius: f32,
    /// Whether a side of each cell faces along Z, and not a corner.
    pub flat_top: bool,
    /// The colours of each biome.
    #[field(default = Terrain::COLORS.map(Biome::of).to_vec())]
    pub biomes: Vec<Biome>,
    /// The most chunks that are meshed in one frame.
    #[field(default = Terrain::CHUNKS_PER_FRAME, range = 1.., header = "Streaming")]
    pub chunks_per_frame: u32,
}

/// The colours of one biome of a [`HexMap`].
#[derive(Fields, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Biome {
    /// The colour of flat cells.
    pub ground: Color,
    /// The colour of raised cells.
    pub raised: Color,
}

impl Biome {
    fn of(colors: [Vec4; 2]) -> Self {
        let [ground, raised] = colors.map(|color| Color::from(color.to_array()));
        Self { ground, raised }
    }
}

impl Bake for HexMap {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let Self { size, block_percent, biome_percent, smoothing, .. } = *self;
        let seed = self.seed.0.clone();
        let mut terrain =
            Terrain::new(MapRecipe { seed, size, block_percent, biome_percent, smoothing });
        let colors =
            |biome: &Biome| [biome.ground, biome.raised].map(|color| color.to_array().into());
        terrain.grid = HexGrid::new(Orientation::flat_if(self.flat_top), self.radius);
        terrain.step_height = self.height;
        terrain.colors = self.biomes.iter().map(colors).collect();
        terrain.chunks_per_frame = self.chunks_per_frame;
        terrain.check()?;
        let entity = baker.entity(TransformUsage::RENDERABLE);
        baker.add(entity, terrain)
    }
}

/// The seed of a [`HexMap`]. In a scene it may be written as a whole number, which stands for its
/// digits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Seed(pub String);

impl AuthoringField for Seed {
    fn kind() -> FieldKind {
        FieldKind::Text
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let SourceData::Integer(number) = value.data else { return self.0.read(value, reader) };
        self.0 = number.to_string();
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        self.0.to_value()
    }
}

/// Makes terrain load around its object. It bakes to a [`TerrainFocus`].
#[derive(Authoring, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HexFocus {
    /// How far along the ground terrain is loaded.
    #[field(default = 60.0, range = 0.0..=1000.0)]
    pub radius: f32,
}

impl Bake for HexFocus {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::RENDERABLE);
        baker.add(entity, TerrainFocus::new(self.radius))
    }
}
