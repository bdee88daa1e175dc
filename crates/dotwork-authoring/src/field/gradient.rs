//! Colour gradients. Unity's `Gradient`, with any number of keys.
//!
//! Keys are always sorted by time.

use dotwork_storage::{ColdSort, DataError, Decoder};

use super::curve::segment;
use crate::{AuthoringField, Color, FieldKind, Fields, Packer, Reader, SourceError, SourceValue};

/// A colour at a point of a [`Gradient`].
#[derive(Clone, Copy, Debug, PartialEq, Fields)]
pub struct ColorKey {
    /// Where it is, usually from 0 to 1.
    pub time: f32,
    /// The colour there.
    pub color: Color,
}

/// An opacity at a point of a [`Gradient`].
#[derive(Clone, Copy, Debug, PartialEq, Fields)]
pub struct AlphaKey {
    /// Where it is, usually from 0 to 1.
    pub time: f32,
    /// The opacity there.
    #[field(default = 1.0)]
    pub alpha: f32,
}

/// How a [`Gradient`] gets from one key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Fields)]
#[non_exhaustive]
pub enum GradientMode {
    /// In a straight line.
    #[default]
    Blend,
    /// In steps: each key covers the stretch that ends at it.
    Fixed,
}

/// A colour as a function of time. Alpha keys, if there are any, replace the colours' own opacity.
///
/// Scene text gives one as `["red", "blue"]` for colours spread evenly from 0 to 1, as a list of
/// [`ColorKey`] tables, or as `{ colors = [...], alphas = [...], mode = "fixed" }`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gradient(GradientParts);

#[derive(Clone, Debug, Default, PartialEq, Fields)]
struct GradientParts {
    colors: Vec<ColorKey>,
    alphas: Vec<AlphaKey>,
    mode: GradientMode,
}

impl Gradient {
    /// The gradient through keys, which may come in any order.
    pub fn new(colors: Vec<ColorKey>, alphas: Vec<AlphaKey>, mode: GradientMode) -> Self {
        let mut gradient = Self(GradientParts { colors, alphas, mode });
        gradient.sort();
        gradient
    }

    /// A blend of `colors`, spread evenly from 0 to 1.
    pub fn even(colors: &[Color]) -> Self {
        let last = colors.len().saturating_sub(1).max(1) as f32;
        let key = |(index, &color): (usize, &Color)| ColorKey { time: index as f32 / last, color };
        Self::new(colors.iter().enumerate().map(key).collect(), Vec::new(), GradientMode::Blend)
    }

    /// The colour keys, in order of time.
    pub fn colors(&self) -> &[ColorKey] {
        &self.0.colors
    }

    /// The alpha keys, in order of time.
    pub fn alphas(&self) -> &[AlphaKey] {
        &self.0.alphas
    }

    /// How it gets from key to key.
    pub fn mode(&self) -> GradientMode {
        self.0.mode
    }

    /// The colour at `time`; white if there are no keys.
    pub fn evaluate(&self, time: f32) -> Color {
        let weight = |t: f32| if self.0.mode == GradientMode::Fixed { t.ceil() } else { t };
        let mut color = segment(self.colors(), |key| key.time, time)
            .map_or(Color::WHITE, |(a, b, t)| a.color.lerp(b.color, weight(t)));
        if let Some((a, b, t)) = segment(self.alphas(), |key| key.time, time) {
            color.a = a.alpha * (1.0 - weight(t)) + b.alpha * weight(t);
        }
        color
    }

    fn sort(&mut self) {
        self.0.colors.cold_sort_by(|a, b| a.time.total_cmp(&b.time));
        self.0.alphas.cold_sort_by(|a, b| a.time.total_cmp(&b.time));
    }
}

/// Reads Unity's form: eight slots `key0` to `key7` that colour and alpha keys share, with their
/// times as 16-bit fractions.
fn read_unity_slots(value: &SourceValue, reader: &mut Reader<'_>) -> Result<Gradient, SourceError> {
    fn get<T: AuthoringField>(
        table: &SourceValue,
        key: &str,
        reader: &mut Reader<'_>,
    ) -> Result<T, SourceError> {
        let mut field = T::initial();
        table.get(key).map_or(Ok(()), |value| field.read(value, reader))?;
        Ok(field)
    }
    let slots = |count: &str, time: &str, reader: &mut Reader<'_>| {
        let count = get::<u8>(value, count, reader)?.min(8);
        let slot = |slot: u8| {
            let time = f32::from(get::<u16>(value, &format!("{time}{slot}"), reader)?) / 65535.0;
            Ok(ColorKey { time, color: get(value, &format!("key{slot}"), reader)? })
        };
        (0..count).map(slot).collect::<Result<Vec<ColorKey>, SourceError>>()
    };
    let mut colors = slots("m_NumColorKeys", "ctime", reader)?;
    colors.iter_mut().for_each(|key| key.color.a = 1.0);
    let alphas = slots("m_NumAlphaKeys", "atime", reader)?;
    let alphas = alphas.iter().map(|key| AlphaKey { time: key.time, alpha: key.color.a }).collect();
    let is_fixed = get::<u8>(value, "m_Mode", reader)? == 1;
    let mode = if is_fixed { GradientMode::Fixed } else { GradientMode::Blend };
    Ok(Gradient::new(colors, alphas, mode))
}

impl AuthoringField for Gradient {
    fn kind() -> FieldKind {
        FieldKind::Gradient
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        match value.as_list() {
            Some([first, ..]) if first.get("color").is_some() => {
                *self = Self::default();
                self.0.colors.read(value, reader)?;
            }
            Some(_) => {
                let mut colors: Vec<Color> = Vec::new();
                colors.read(value, reader)?;
                *self = Self::even(&colors);
            }
            None if reader.is_lenient() && value.get("m_NumColorKeys").is_some() => {
                *self = read_unity_slots(value, reader)?;
            }
            None => self.0.read(value, reader)?,
        }
        self.sort();
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        self.0.to_value()
    }

    fn write_packed(&self, output: &mut Packer) {
        self.0.write_packed(output);
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        AuthoringField::read_packed(input).map(Self)
    }
}
