//! Colours. Unity's `Color`.

use dotwork_storage::{DataError, Decoder};

use super::vector::component_names;
use crate::{
    AuthoringField, FieldInfo, FieldKind, Packer, Reader, SourceError, SourceValue, names_match,
};

/// A colour in sRGB with straight alpha. Channels run from 0 to 1, or higher for bright light.
///
/// Scene text gives one as `"#ff8000"`, `[1, 0.5, 0]`, `{ r = 1, a = 0.5 }` or `"red"`.
///
/// ```
/// use dotwork::prelude::*;
///
/// let (healthy, dying) = (Color::from_hex("#00ff00").unwrap(), Color::rgb(1.0, 0.0, 0.0));
/// let health_bar = dying.lerp(healthy, 0.25);
/// assert_eq!(health_bar.to_array(), [0.75, 0.25, 0.0, 1.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color {
    /// Red.
    pub r: f32,
    /// Green.
    pub g: f32,
    /// Blue.
    pub b: f32,
    /// Opacity.
    pub a: f32,
}

const CHANNELS: [FieldInfo; 4] = component_names(["r", "g", "b", "a"]);

const NAMED: [(&str, Color); 11] = [
    ("white", Color::WHITE),
    ("black", Color::BLACK),
    ("grey", Color::GREY),
    ("gray", Color::GREY),
    ("clear", Color::CLEAR),
    ("red", Color::rgb(1.0, 0.0, 0.0)),
    ("green", Color::rgb(0.0, 1.0, 0.0)),
    ("blue", Color::rgb(0.0, 0.0, 1.0)),
    ("cyan", Color::rgb(0.0, 1.0, 1.0)),
    ("magenta", Color::rgb(1.0, 0.0, 1.0)),
    ("yellow", Color::rgb(1.0, 1.0, 0.0)),
];

impl Color {
    /// Opaque white, which is the default.
    pub const WHITE: Self = Self::rgb(1.0, 1.0, 1.0);
    /// Opaque middle grey.
    pub const GREY: Self = Self::rgb(0.5, 0.5, 0.5);
    /// Opaque black.
    pub const BLACK: Self = Self::rgb(0.0, 0.0, 0.0);
    /// Transparent black.
    pub const CLEAR: Self = Self::rgba(0.0, 0.0, 0.0, 0.0);

    /// An opaque colour.
    pub const fn rgb(r: f32, g: f32, b: f32) -> Self {
        Self::rgba(r, g, b, 1.0)
    }

    /// A colour with an opacity.
    pub const fn rgba(r: f32, g: f32, b: f32, a: f32) -> Self {
        Self { r, g, b, a }
    }

    /// Parses `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa`.
    pub fn from_hex(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('#').filter(|digits| digits.len() <= 8)?;
        let digits: Vec<u32> = digits.chars().map(|c| c.to_digit(16)).collect::<Option<_>>()?;
        let width = match digits.len() {
            3 | 4 => 1,
            6 | 8 => 2,
            _ => return None,
        };
        let mut bytes = [u8::MAX; 4];
        for (byte, digits) in bytes.iter_mut().zip(digits.chunks(width)) {
            *byte = (digits[0] * 16 + digits[width - 1]) as u8;
        }
        Some(Self::from_bytes(bytes))
    }

    /// The colour whose channels are `bytes` out of 255.
    pub fn from_bytes(bytes: [u8; 4]) -> Self {
        bytes.map(|byte| f32::from(byte) / 255.0).into()
    }

    /// The colour of red, green and blue in linear light, and an opacity.
    pub fn from_linear([r, g, b, a]: [f32; 4]) -> Self {
        let encode = |c: f32| match f64::from(c) {
            c if c <= 0.003_130_8 => (c * 12.92) as f32,
            c => (1.055 * libm::pow(c, 1.0 / 2.4) - 0.055) as f32,
        };
        Self::rgba(encode(r), encode(g), encode(b), a)
    }

    /// Red, green and blue in linear light, and the opacity.
    pub fn to_linear(self) -> [f32; 4] {
        let decode = |c: f32| match f64::from(c) {
            c if c <= 0.040_45 => (c / 12.92) as f32,
            c => libm::pow((c + 0.055) / 1.055, 2.4) as f32,
        };
        [decode(self.r), decode(self.g), decode(self.b), self.a]
    }

    /// Red, green, blue and opacity.
    pub const fn to_array(self) -> [f32; 4] {
        [self.r, self.g, self.b, self.a]
    }

    /// The colour a fraction `t` of the way to `other`.
    #[must_use]
    pub fn lerp(self, other: Self, t: f32) -> Self {
        let (from, to) = (self.to_array(), other.to_array());
        std::array::from_fn::<f32, 4, _>(|i| from[i] * (1.0 - t) + to[i] * t).into()
    }
}

impl Default for Color {
    fn default() -> Self {
        Self::WHITE
    }
}

impl From<[f32; 4]> for Color {
    fn from([r, g, b, a]: [f32; 4]) -> Self {
        Self { r, g, b, a }
    }
}

impl From<[f32; 3]> for Color {
    fn from([r, g, b]: [f32; 3]) -> Self {
        Self::rgb(r, g, b)
    }
}

impl From<Color> for SourceValue {
    fn from(color: Color) -> Self {
        color.to_array().into()
    }
}

impl AuthoringField for Color {
    fn kind() -> FieldKind {
        FieldKind::Color
    }

    fn initial() -> Self {
        Self::WHITE
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let expected = "a colour such as \"#ff8000\", or three or four numbers from 0 to 1";
        if let Some(text) = value.as_str() {
            let named = NAMED.iter().find(|(name, _)| names_match(name, text));
            *self = named.map(|&(_, color)| color).or(Self::from_hex(text)).ok_or_else(|| {
                reader.mismatch(value, expected).suggesting(text, NAMED.map(|(name, _)| name))
            })?;
            return Ok(());
        }
        // Unity's `Color32` is one number, with red in the lowest byte.
        let packed = value.get("rgba").filter(|_| reader.is_lenient());
        if let Some(packed) = packed.and_then(|packed| reader.integer(packed)) {
            *self = Self::from_bytes((packed as u32).to_le_bytes());
            return Ok(());
        }
        let (mut channels, count) = match (value.as_list(), value.as_table()) {
            (Some(items @ ([_, _, _] | [_, _, _, _])), _) => ([1.0; 4], items.len()),
            (_, Some(_)) => (self.to_array(), 4),
            _ => return Err(reader.mismatch(value, expected)),
        };
        reader.components(value, &CHANNELS, &mut channels[..count])?;
        *self = channels.into();
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        (*self).into()
    }

    #[inline]
    fn write_packed(&self, output: &mut Packer) {
        output.write(&self.to_array());
    }

    #[inline]
    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read::<[f32; 4]>().map(Self::from)
    }
}
