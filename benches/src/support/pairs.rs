//! Systems that write one component and read another, in each engine's fastest idiom.
//!
//! Most systems of the frame rows have this shape, so a row gives only the work for one entity.

use dotwork::ecs::QueryFilter;
use dotwork::prelude::{Component, Query, World};

/// Adds a Dotwork system that calls `work` for each entity that passes `Filter`.
pub fn add_pair<Written: Component, Read: Component, Filter: QueryFilter>(
    world: &mut World,
    work: impl Fn(&mut Written, &Read) + Send + 'static,
) {
    world.add_system(move |mut pairs: Query<(&mut Written, &Read), Filter>| {
        pairs.for_each(|(written, read)| work(written, read));
    });
}

/// The same for the rivals.
#[cfg(feature = "rivals")]
pub mod rivals {
    use bevy_ecs::component::{Component, Mutable};
    use bevy_ecs::query::{ArchetypeFilter, QueryFilter};
    use bevy_ecs::system::Query;
    use flecs_ecs::prelude::{ComponentId, TableIter};

    /// A bevy system. It goes by slices and bypasses change detection.
    pub fn bevy_pair<Written, Read, Filter>(
        work: impl Fn(&mut Written, &Read) + Send + Sync + 'static,
    ) -> impl Fn(Query<(&mut Written, &Read), Filter>) + Send + Sync + 'static
    where
        Written: Component<Mutability = Mutable>,
        Read: Component,
        Filter: QueryFilter + ArchetypeFilter + 'static,
    {
        move |mut pairs| {
            for (mut written, read) in pairs.contiguous_iter_mut().expect("the query is dense") {
                let rows = written.bypass_change_detection().iter_mut().zip(read);
                rows.for_each(|(written, read)| work(written, read));
            }
        }
    }

    /// One pass over a hecs world, which has no systems. `Filter` is a query that must match too.
    #[inline]
    pub fn hecs_pair<Written: hecs::Component, Read: hecs::Component, Filter: hecs::Query>(
        world: &mut hecs::World,
        work: impl Fn(&mut Written, &Read),
    ) {
        let pairs = world.query_mut::<hecs::With<(&mut Written, &Read), Filter>>();
        pairs.into_iter().for_each(|(written, read)| work(written, read));
    }

    /// The `run` callback of a flecs system whose first two terms are `Written` and `Read`.
    pub fn flecs_pair<Written, Read>(
        work: impl Fn(&mut Written, &Read) + 'static,
    ) -> impl Fn(TableIter<true>) + 'static
    where
        Written: ComponentId<UnderlyingType = Written>,
        Read: ComponentId<UnderlyingType = Read>,
    {
        move |mut tables| {
            while tables.next() {
                let (mut written, read) = (tables.field_mut::<Written>(0), tables.field::<Read>(1));
                let rows = written.as_mut_slice().iter_mut().zip(read.as_slice());
                rows.for_each(|(written, read)| work(written, read));
            }
        }
    }
}
