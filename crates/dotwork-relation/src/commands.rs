//! The methods of relations on a command buffer.

use dotwork_ecs::{CommandBuffer, Entity};

use crate::Relation;
use crate::change::LinkChange;
use crate::sealed::Sealed;

/// Records changes to links in a [`CommandBuffer`], also from a parallel job. Placeholders work at
/// both ends. A link that is refused at playback is skipped and reported, and the rest run.
///
/// Saves and snapshots hold those that wait. A world that loads such a save must know the relation,
/// from a system that names it or from [`register_relation`](crate::Relations::register_relation).
/// Where a source has one target, a plain `add` of the link is faster.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::relation::{Relation, RelationCommands, Relations};
///
/// #[derive(Relation, Clone, Copy)]
/// #[relation(many_to_many)]
/// struct Knows(Entity);
///
/// let mut world = World::new();
/// let host = world.spawn(());
/// world.run(|mut commands: Commands| {
///     let guest = commands.spawn(());
///     commands.link(host, Knows(guest));
/// });
/// assert_eq!(world.targets::<Knows>(host).count(), 1);
/// ```
pub trait RelationCommands: Sealed {
    /// As [`Relations::link`](crate::Relations::link).
    fn link<R: Relation>(&mut self, source: Entity, link: R);

    /// As [`Relations::unlink`](crate::Relations::unlink).
    fn unlink<R: Relation>(&mut self, source: Entity, target: Entity);

    /// As [`Relations::unlink_all`](crate::Relations::unlink_all).
    fn unlink_all<R: Relation>(&mut self, source: Entity);
}

impl RelationCommands for CommandBuffer {
    fn link<R: Relation>(&mut self, source: Entity, link: R) {
        self.run_named(LinkChange::Link { source, link });
    }

    fn unlink<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.run_named(LinkChange::<R>::Unlink { source, target });
    }

    fn unlink_all<R: Relation>(&mut self, source: Entity) {
        self.remove::<R::Holder>(source);
    }
}
