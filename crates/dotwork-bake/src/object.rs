//! A baker's view of the scene. Every read is recorded, also one that finds nothing.

use std::cell::RefCell;
use std::fmt;

use dotwork_authoring::{Aspect, Authoring, Change, Object, ObjectId, ObjectRef, Pose, Scene};
use glam::Mat4;

/// An object of the scene being baked. The baker runs again when anything it read here changes.
///
/// Components that are switched off are not seen.
#[derive(Clone, Copy)]
pub struct SceneObject<'a> {
    pub(crate) scene: &'a Scene,
    pub(crate) index: usize,
    pub(crate) reads: &'a RefCell<Vec<Change>>,
}

impl<'a> SceneObject<'a> {
    /// Its identity.
    pub fn id(self) -> ObjectId {
        self.scene.objects()[self.index].id()
    }

    fn read(self, aspect: Aspect) -> &'a Object {
        self.reads.borrow_mut().push(Change { object: self.id(), aspect });
        &self.scene.objects()[self.index]
    }

    pub(crate) fn other(self, object: ObjectId) -> Option<Self> {
        self.reads.borrow_mut().push(Change { object, aspect: Aspect::Existence });
        Some(Self { index: self.scene.index_of(object)?, ..self })
    }

    /// Its name.
    pub fn name(self) -> &'a str {
        self.read(Aspect::Name).name()
    }

    /// Its transform relative to its parent.
    pub fn pose(self) -> Pose {
        self.read(Aspect::Pose).pose()
    }

    /// Its transform in world space.
    pub fn world_matrix(self) -> Mat4 {
        self.read(Aspect::WorldMatrix).world_matrix()
    }

    /// Whether it and all its ancestors are active.
    pub fn is_active(self) -> bool {
        self.read(Aspect::Active).is_active()
    }

    /// Its scene section.
    pub fn section(self) -> u32 {
        self.read(Aspect::Section).section()
    }

    /// Its parent.
    pub fn parent(self) -> Option<Self> {
        Some(Self { index: self.read(Aspect::Parent).parent_index()?, ..self })
    }

    /// Its children, in order.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> {
        let children = self.read(Aspect::Children).children().iter();
        children.filter_map(move |&child| Some(Self { index: self.scene.index_of(child)?, ..self }))
    }

    /// Itself, its parent, and so on up to a root.
    pub fn with_ancestors(self) -> impl Iterator<Item = Self> {
        // Each parent is read only when it is asked for.
        let mut last: Option<Self> = None;
        std::iter::from_fn(move || {
            last = Some(last.map_or(Some(self), Self::parent)?);
            last
        })
    }

    /// Itself and its descendants, depth first.
    pub fn with_descendants(self) -> impl Iterator<Item = Self> {
        let (mut pending, mut last) = (vec![self], None::<Self>);
        std::iter::from_fn(move || {
            pending.extend(last.into_iter().flat_map(|last| last.children().rev()));
            last = pending.pop();
            last
        })
    }

    /// `None` if there is no `T` at `index`, and `Some(None)` if it is switched off.
    pub(crate) fn component_at<T: Authoring>(self, index: u32) -> Option<Option<&'a T>> {
        let components = self.read(Aspect::Component(T::NAME, index)).components();
        let component =
            components.iter().find(|it| (it.id().index, it.id().type_name) == (index, T::NAME))?;
        Some(component.get().filter(|_| component.is_enabled()))
    }

    /// Its `T`s, in order.
    pub fn components<T: Authoring>(self) -> impl Iterator<Item = &'a T> {
        (0..).map_while(move |index| self.component_at(index)).flatten()
    }

    /// Its first `T`.
    pub fn component<T: Authoring>(self) -> Option<&'a T> {
        self.components().next()
    }

    /// The nearest `T` on it or an ancestor, with the object that has it.
    pub fn component_in_parents<T: Authoring>(self) -> Option<(Self, &'a T)> {
        self.with_ancestors().find_map(|object| Some((object, object.component()?)))
    }

    /// Every `T` on it and its descendants, depth first, each with the object that has it.
    pub fn components_in_children<T: Authoring>(self) -> impl Iterator<Item = (Self, &'a T)> {
        self.with_descendants().flat_map(|object| object.components().map(move |it| (object, it)))
    }
}

impl From<SceneObject<'_>> for ObjectRef {
    fn from(object: SceneObject<'_>) -> Self {
        object.id().into()
    }
}

impl PartialEq for SceneObject<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for SceneObject<'_> {}

impl fmt::Debug for SceneObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SceneObject").field(&self.scene.objects()[self.index].key()).finish()
    }
}
