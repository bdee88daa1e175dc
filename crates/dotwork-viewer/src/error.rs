//! Why the viewer cannot start or finish.

use std::fmt;

/// Why the viewer cannot start, or cannot deliver a picture. Its text says what to do about it.
#[derive(Debug)]
pub struct ViewerError(String);

impl ViewerError {
    pub(crate) fn new(text: impl ToString) -> Self {
        Self(text.to_string())
    }

    pub(crate) fn no_gpu(cause: impl fmt::Display) -> Self {
        Self(format!(
            "no usable GPU was found ({cause})\nThe viewer needs a Vulkan, Metal or Direct3D 12 \
             driver. A software one will do, such as Debian's `mesa-vulkan-drivers`. `dotwork run` \
             needs none."
        ))
    }
}

impl fmt::Display for ViewerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ViewerError {}
