//! The entities of one archetype of `memory_archetypes`, as a component source.
//!
//! legion has no entity builder, and each `add_component` searches all archetypes, which is far too
//! slow at this size.

use legion::Entity;
use legion::query::{FilterResult, LayoutFilter};
use legion::storage::{
    ArchetypeSource, ArchetypeWriter, Component, ComponentSource, ComponentTypeId, EntityLayout,
    IntoComponentSource,
};

use crate::components::{Letter, Position, Velocity};
use crate::each_letter;
use crate::inputs::{self, ARCHETYPE_LETTERS, ENTITIES_PER_ARCHETYPE};

pub struct Lettered {
    archetype: usize,
    layout: EntityLayout,
}

impl Lettered {
    pub fn new(archetype: usize) -> Self {
        let mut layout = EntityLayout::new();
        layout.register_component::<Position>();
        layout.register_component::<Velocity>();
        each_letter!(Marker in ..ARCHETYPE_LETTERS => {
            if inputs::has_letter(archetype, Marker::INDEX) {
                layout.register_component::<Marker>();
            }
        });
        Self { archetype, layout }
    }
}

pub struct Exactly(Vec<ComponentTypeId>);

impl LayoutFilter for Exactly {
    fn matches_layout(&self, components: &[ComponentTypeId]) -> FilterResult {
        FilterResult::Match(self.0 == components)
    }
}

impl ArchetypeSource for Lettered {
    type Filter = Exactly;

    fn filter(&self) -> Exactly {
        Exactly(self.layout.component_types().to_vec())
    }

    fn layout(&mut self) -> EntityLayout {
        self.layout.clone()
    }
}

impl ComponentSource for Lettered {
    fn push_components(
        &mut self,
        writer: &mut ArchetypeWriter<'_>,
        entities: impl Iterator<Item = Entity>,
    ) {
        writer.reserve(ENTITIES_PER_ARCHETYPE);
        entities.take(ENTITIES_PER_ARCHETYPE).for_each(|entity| writer.push(entity));
        let (position, velocity) = inputs::archetype_base(self.archetype);
        fill(writer, position);
        fill(writer, velocity);
        each_letter!(Marker in ..ARCHETYPE_LETTERS => {
            if inputs::has_letter(self.archetype, Marker::INDEX) {
                fill(writer, Marker::INITIAL);
            }
        });
    }
}

impl IntoComponentSource for Lettered {
    type Source = Self;

    fn into(self) -> Self {
        self
    }
}

#[allow(unsafe_code)]
fn fill<T: Component + Copy>(writer: &mut ArchetypeWriter<'_>, value: T) {
    let column = [value; ENTITIES_PER_ARCHETYPE];
    // SAFETY: the pointer and length describe `column`, whose `Copy` values need no forgetting.
    unsafe { writer.claim_components::<T>().extend_memcopy(column.as_ptr(), column.len()) }
}
