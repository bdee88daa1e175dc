//! How and when a scene is loaded.

use dotwork_macros::Data;
use dotwork_storage::OrderedSet;
use dotwork_transform::LocalTransform;

/// The choices for [`load_scene_with`](crate::Scenes::load_scene_with) and
/// [`load_sections`](crate::Scenes::load_sections).
///
/// By default every section is read in the background and arrives at the start of the fourth frame
/// from now.
///
/// ```
/// use dotwork::prelude::*;
///
/// # let mut source = World::new();
/// # source.spawn(Name::new("Well"));
/// # let town = dotwork::scene::SceneWriter::new(source.store()).write()?.bytes;
/// // `town` is the content of a baked scene that has one entity, a well.
/// let mut world = World::new();
/// world.provide_scene("town", town);
///
/// let scene = world.load_scene_with("town", LoadOptions::new().after_frames(2))?;
/// world.update(0.02)?;
/// assert!(!world.is_scene_loaded(scene));
/// world.update(0.02)?;
/// assert!(world.is_scene_loaded(scene));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct LoadOptions {
    /// `None` for a blocking load.
    pub(super) arrival: Option<Arrival>,
    pub(super) sections: Option<OrderedSet<u32>>,
    pub(super) new_instance: bool,
    pub(super) offset: LocalTransform,
    pub(super) budget: Option<u32>,
}

/// When a background load is merged.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub(super) enum Arrival {
    /// When this many more frames have started.
    AfterFrames(u32),
    WhenReady,
}

impl Arrival {
    const USUAL: Self = Self::AfterFrames(4);

    /// This arrival, or the default one if this depends on how long reading takes.
    pub fn fixed(self) -> Self {
        if self == Self::WhenReady { Self::USUAL } else { self }
    }
}

impl LoadOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            arrival: Some(Arrival::USUAL),
            sections: None,
            new_instance: false,
            offset: LocalTransform::IDENTITY,
            budget: None,
        }
    }

    /// Loads on the calling thread, before the call returns.
    pub fn blocking(self) -> Self {
        Self { arrival: None, ..self }
    }

    /// Arrives at the start of that frame from now, which waits for the reading if need be. The
    /// next frame is 1, and 0 is [`blocking`](Self::blocking).
    pub fn after_frames(self, frames: u32) -> Self {
        Self { arrival: (frames > 0).then_some(Arrival::AfterFrames(frames)), ..self }
    }

    /// Arrives in the first frame that finds it read. No frame waits, but which one it is depends
    /// on timing, so runs can differ, unless the world [uses fixed arrivals](crate::use_fixed_arrivals).
    pub fn when_ready(self) -> Self {
        Self { arrival: Some(Arrival::WhenReady), ..self }
    }

    /// Spreads the arrival over as many frames as it takes to add at most `count` entities in each.
    /// It starts in the frame in which it would otherwise arrive. A blocking load ignores this.
    ///
    /// An entity arrives no earlier than those that it refers to, and a child no earlier than its
    /// parent. Entities that refer to each other arrive together, even if they are more than `count`.
    /// [`SceneStreaming`](crate::SceneStreaming) has an example.
    pub fn entities_per_frame(self, count: u32) -> Self {
        Self { budget: Some(count.max(1)), ..self }
    }

    /// Loads only these sections, and section 0.
    pub fn sections(self, numbers: impl IntoIterator<Item = u32>) -> Self {
        Self { sections: Some(numbers.into_iter().collect()), ..self }
    }

    /// Makes an independent copy with a scene entity of its own, even if the scene is loaded.
    pub fn new_instance(self) -> Self {
        Self { new_instance: true, ..self }
    }

    /// Makes a [new instance](Self::new_instance) whose origin is at `offset`.
    pub fn new_instance_at(self, offset: LocalTransform) -> Self {
        Self { offset, ..self.new_instance() }
    }
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self::new()
    }
}
