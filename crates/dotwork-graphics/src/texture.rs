//! Pictures that cover surfaces. Unity's counterpart is `Texture2D`.
//!
//! A texture from a file keeps the file's bytes, which are many times smaller than its pixels. A
//! host either asks for the pixels, or hands the bytes to a decoder of its own.

use std::borrow::Cow;
use std::fmt;

use dotwork_macros::Data;

/// A picture with a stable name. Share one as a `Blob<Texture>`.
///
/// ```
/// use dotwork_graphics::Texture;
///
/// let (red, blue) = ([255, 0, 0, 255], [0, 0, 255, 255]);
/// let flag = Texture::from_pixels("flag", 2, 1, [red, blue].concat())?;
/// assert_eq!(flag.pixels()?[4..], blue);
/// # Ok::<(), dotwork_graphics::TextureError>(())
/// ```
#[derive(Data, Clone, PartialEq, Eq)]
pub struct Texture {
    name: String,
    width: u32,
    height: u32,
    encoding: TextureEncoding,
    bytes: Vec<u8>,
}

/// How a [`Texture`] stores its pixels.
///
/// ```
/// use dotwork_graphics::{Texture, TextureEncoding};
///
/// let white = Texture::from_pixels("white", 1, 1, vec![255; 4])?;
/// assert_eq!(white.encoding(), TextureEncoding::Rgba8);
/// # Ok::<(), dotwork_graphics::TextureError>(())
/// ```
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextureEncoding {
    /// As [`Texture::pixels`] gives them.
    Rgba8,
    /// As a PNG file.
    Png,
    /// As a JPEG file.
    Jpeg,
    /// As a TGA file.
    Tga,
}

impl Texture {
    /// The most pixels that a texture may have, which is those of a square of side 8,192.
    pub const MAX_PIXELS: u64 = 1 << 26;

    /// A texture of these pixels, laid out as [`pixels`](Self::pixels) gives them.
    pub fn from_pixels(
        name: impl Into<String>,
        width: u32,
        height: u32,
        bytes: Vec<u8>,
    ) -> Result<Self, TextureError> {
        let encoding = TextureEncoding::Rgba8;
        let texture = Self { name: name.into(), width, height, encoding, bytes };
        texture.pixels()?;
        Ok(texture)
    }

    /// The texture in a PNG, JPEG or TGA file. Only the header is read, so damage further on is
    /// found by [`pixels`](Self::pixels). This needs the `textures` feature.
    ///
    /// The format is told from the content. TGA has no mark of its own, so `name` must end in `.tga`.
    pub fn from_file(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self, TextureError> {
        let name = name.into();
        let encoding = if bytes.starts_with(b"\x89PNG") {
            TextureEncoding::Png
        } else if bytes.starts_with(b"\xff\xd8\xff") {
            TextureEncoding::Jpeg
        } else if bytes.starts_with(b"version https://git-lfs") {
            let cause = "this is a Git LFS pointer, not the picture itself";
            return Err(TextureError::new(cause, "run `git lfs pull`"));
        } else if name.to_ascii_lowercase().ends_with(".tga") {
            TextureEncoding::Tga
        } else {
            return Err(TextureError::new("this is not a PNG, JPEG or TGA file", SAVE_AGAIN));
        };
        let (width, height) = codec::size(&bytes, encoding)?;
        let texture = Self { name, width, height, encoding, bytes };
        texture.check_size().map(|()| texture)
    }

    /// Its name. That of a baked texture is the path of its source within the project.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same picture under another name.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Its width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Its height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// What [`bytes`](Self::bytes) are.
    pub fn encoding(&self) -> TextureEncoding {
        self.encoding
    }

    /// The picture as it is stored.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Red, green, blue and opacity for each pixel, row by row from the top left. A mesh's UVs
    /// start at the bottom left, so the first row is at v = 1.
    ///
    /// A texture from a file is decoded at each call, which needs the `textures` feature.
    pub fn pixels(&self) -> Result<Cow<'_, [u8]>, TextureError> {
        let Self { width, height, .. } = *self;
        self.check_size()?;
        let pixels = match self.encoding {
            TextureEncoding::Rgba8 => Cow::Borrowed(&self.bytes[..]),
            encoding => Cow::Owned(codec::decode(&self.bytes, encoding, width, height)?),
        };
        if pixels.len() != width as usize * height as usize * 4 {
            let cause = format!("{} bytes are not {width} by {height} pixels", pixels.len());
            return Err(TextureError::new(cause, "give four bytes for each pixel"));
        }
        Ok(pixels)
    }

    /// A header costs nothing to write, so its size is believed only as far as the bytes allow.
    fn check_size(&self) -> Result<(), TextureError> {
        let (Self { width, height, .. }, bytes) = (self, self.bytes.len() as u64);
        let pixels = u64::from(*width) * u64::from(*height);
        // These are just past the best that each format can do with a picture of one colour.
        let most_pixels_per_byte = match self.encoding {
            TextureEncoding::Rgba8 => u64::MAX,
            TextureEncoding::Png => 8300,
            TextureEncoding::Jpeg => 1024,
            TextureEncoding::Tga => 128,
        };
        if !(1..=Self::MAX_PIXELS).contains(&pixels) {
            let limit = Self::MAX_PIXELS;
            let cause = format!("a picture of {width} by {height} is empty or past {limit} pixels");
            Err(TextureError::new(cause, "resize it"))
        } else if pixels > bytes.saturating_mul(most_pixels_per_byte) {
            let cause =
                format!("the picture is cut short: {bytes} bytes cannot hold {width} by {height}");
            Err(TextureError::new(cause, SAVE_AGAIN))
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, width, height, encoding, .. } = self;
        write!(f, "Texture({name:?}, {width} by {height}, {encoding:?})")
    }
}

const SAVE_AGAIN: &str = "save the picture again as PNG";

#[cfg(feature = "textures")]
mod codec {
    use std::io::Cursor;

    use image::{ImageError, ImageFormat, ImageReader, Limits};

    use super::{SAVE_AGAIN, TextureEncoding, TextureError};

    fn reader(bytes: &[u8], encoding: TextureEncoding) -> ImageReader<Cursor<&[u8]>> {
        let format = match encoding {
            TextureEncoding::Jpeg => ImageFormat::Jpeg,
            TextureEncoding::Tga => ImageFormat::Tga,
            TextureEncoding::Png | TextureEncoding::Rgba8 => ImageFormat::Png,
        };
        ImageReader::with_format(Cursor::new(bytes), format)
    }

    fn damaged(error: ImageError) -> TextureError {
        let reason = error.to_string();
        TextureError::new(format!("the picture is damaged: {}", reason.trim_end()), SAVE_AGAIN)
    }

    pub fn size(bytes: &[u8], encoding: TextureEncoding) -> Result<(u32, u32), TextureError> {
        reader(bytes, encoding).into_dimensions().map_err(damaged)
    }

    /// The size is given because a texture in a damaged save could claim less than its bytes hold.
    pub fn decode(
        bytes: &[u8],
        encoding: TextureEncoding,
        width: u32,
        height: u32,
    ) -> Result<Vec<u8>, TextureError> {
        let mut limits = Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(width), Some(height));
        let mut reader = reader(bytes, encoding);
        reader.limits(limits);
        Ok(reader.decode().map_err(damaged)?.into_rgba8().into_raw())
    }
}

#[cfg(not(feature = "textures"))]
mod codec {
    use super::{TextureEncoding, TextureError};

    fn absent() -> TextureError {
        TextureError::new("this program cannot decode pictures", "turn on the `textures` feature")
    }

    pub fn size(_: &[u8], _: TextureEncoding) -> Result<(u32, u32), TextureError> {
        Err(absent())
    }

    pub fn decode(_: &[u8], _: TextureEncoding, _: u32, _: u32) -> Result<Vec<u8>, TextureError> {
        Err(absent())
    }
}

/// Why data does not make a picture.
///
/// ```
/// let error = dotwork_graphics::Texture::from_pixels("short", 2, 2, vec![0; 4]).unwrap_err();
/// assert_eq!(error.cause(), "4 bytes are not 2 by 2 pixels");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextureError {
    cause: String,
    remedy: &'static str,
}

impl TextureError {
    fn new(cause: impl Into<String>, remedy: &'static str) -> Self {
        Self { cause: cause.into(), remedy }
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// What to do about it.
    pub fn remedy(&self) -> &str {
        self.remedy
    }
}

impl fmt::Display for TextureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.remedy)
    }
}

impl std::error::Error for TextureError {}
