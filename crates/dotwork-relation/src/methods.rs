//! The methods of relations on a world.

use dotwork_ecs::{Entity, World};

use crate::relation::sealed::Edit;
use crate::sealed::Sealed;
use crate::walk::{self, DepthFirst};
use crate::walk::{is_alive, is_template};
use crate::{LinkError, LinkHolder, Relation};

/// Reads and changes the links in a [`World`]. The [crate's page](crate) has an example.
///
/// A link is a component, so `spawn`, `add` and `remove` work too. Whichever is used, the reverse
/// lists are right when the call returns.
pub trait Relations: Sealed {
    /// Makes the world keep the reverse lists of `R` from now on. Any first use of `R` does that, so
    /// this is needed only before a scene or a save is loaded.
    fn register_relation<R: Relation>(&mut self);

    /// Links `source` to the link's target.
    ///
    /// A link that the source has to the same target is replaced, and keeps its place in the lists.
    /// If the relation allows only one target or one source, the link that was in the way is removed.
    fn link<R: Relation>(&mut self, source: Entity, link: R) -> Result<(), LinkError>;

    /// Removes the link from `source` to `target`, and gives whether there was one.
    fn unlink<R: Relation>(&mut self, source: Entity, target: Entity) -> bool;

    /// Removes all of the source's links of this relation, and gives whether there were any.
    fn unlink_all<R: Relation>(&mut self, source: Entity) -> bool;

    /// The link from `source` to `target`, with its data.
    fn link_to<R: Relation>(&self, source: Entity, target: Entity) -> Option<&R>;

    /// The source's links, oldest first.
    fn links<R: Relation>(&self, source: Entity) -> impl DoubleEndedIterator<Item = &R>;

    /// The source's target, or the first of several.
    fn target<R: Relation>(&self, source: Entity) -> Option<Entity>;

    /// The entities that `source` links to.
    fn targets<R: Relation>(&self, source: Entity) -> impl DoubleEndedIterator<Item = Entity>;

    /// The entities that link to `target`, in the order in which they did.
    fn sources<R: Relation>(&self, target: Entity) -> impl DoubleEndedIterator<Item = Entity>;

    /// The entity's targets, their targets and so on, depth first. Each comes once, and `start` never.
    fn all_targets<R: Relation>(&self, start: Entity) -> impl Iterator<Item = Entity>;

    /// The entity's sources, their sources and so on, depth first. Each comes once, and `start` never.
    fn all_sources<R: Relation>(&self, start: Entity) -> impl Iterator<Item = Entity>;
}

impl Relations for World {
    fn register_relation<R: Relation>(&mut self) {
        self.register::<R::Holder>();
    }

    fn link<R: Relation>(&mut self, source: Entity, link: R) -> Result<(), LinkError> {
        self.register_relation::<R>();
        let target = link.target();
        if let Some(dead) = [source, target].into_iter().find(|&end| !is_alive(self, end)) {
            return Err(LinkError::NoSuchEntity(dead));
        }
        if R::ACYCLIC && !is_template(self, source) && walk::closes_cycle::<R>(self, source, target)
        {
            return Err(LinkError::Cycle { relation: R::NAME, source, target });
        }
        R::Holder::attach(self, source, link);
        Ok(())
    }

    fn unlink<R: Relation>(&mut self, source: Entity, target: Entity) -> bool {
        self.register_relation::<R>();
        let is_linked = self.link_to::<R>(source, target).is_some();
        if is_linked {
            R::Holder::detach(self, source, target);
        }
        is_linked
    }

    fn unlink_all<R: Relation>(&mut self, source: Entity) -> bool {
        self.remove::<R::Holder>(source)
    }

    #[inline]
    fn link_to<R: Relation>(&self, source: Entity, target: Entity) -> Option<&R> {
        self.get::<R::Holder>(source).ok()?.link_to(target)
    }

    #[inline]
    fn links<R: Relation>(&self, source: Entity) -> impl DoubleEndedIterator<Item = &R> {
        self.get::<R::Holder>(source).into_iter().flat_map(R::Holder::links)
    }

    #[inline]
    fn target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        walk::targets::<R>(self, source).next()
    }

    #[inline]
    fn targets<R: Relation>(&self, source: Entity) -> impl DoubleEndedIterator<Item = Entity> {
        walk::targets::<R>(self, source)
    }

    #[inline]
    fn sources<R: Relation>(&self, target: Entity) -> impl DoubleEndedIterator<Item = Entity> {
        walk::sources::<R>(self, target)
    }

    fn all_targets<R: Relation>(&self, start: Entity) -> impl Iterator<Item = Entity> {
        DepthFirst::new(start, |source| walk::targets::<R>(self, source))
    }

    fn all_sources<R: Relation>(&self, start: Entity) -> impl Iterator<Item = Entity> {
        DepthFirst::new(start, |target| walk::sources::<R>(self, target))
    }
}
