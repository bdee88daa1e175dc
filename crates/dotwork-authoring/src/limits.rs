//! Bounds on input, checked before the work they bound is done.

/// The deepest that lists and tables may nest inside a component.
pub const MAX_VALUE_DEPTH: usize = 64;

/// The deepest that prefabs may nest inside prefabs, or subscenes inside subscenes.
pub const MAX_FILE_DEPTH: usize = 64;

/// The most components that one object may have.
pub const MAX_COMPONENTS: usize = 1024;

/// The sizes past which a load is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in any one file. The default is 512 MiB.
    pub file_bytes: u64,
    /// Bytes in one TOML file, which takes many times its size to parse. The default is 64 MiB.
    pub toml_bytes: u64,
    /// Objects and prefab instances in a scene once prefabs are expanded. The default is 2 million.
    pub objects: u64,
    /// Values in a scene once prefabs are expanded. Each component, field and list element is
    /// one, and so is every 32 bytes of text. The default is 50 million.
    pub values: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file_bytes: 512 << 20, toml_bytes: 64 << 20, objects: 2_000_000, values: 50_000_000 }
    }
}
