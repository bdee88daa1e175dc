//! What a link type says about itself, and the two ways in which a source holds its links.

use std::iter;

use dotwork_ecs::{Component, Data, Entity, World};

/// A type of link from one entity, its *source*, to another, its *target*. Derive it, with `Clone`.
///
/// The target is the field of type `Entity`. If there are several, mark one `#[relation(target)]`.
/// All other fields are the link's data. The type takes these options in `#[relation(..)]`:
///
/// | Option | Effect |
/// |---|---|
/// | `many_to_one` | The default. A source has one target, and the type itself is the component. |
/// | `one_to_one` | The same, and a target has one source. A new one takes the old one's place. |
/// | `many_to_many` | A source has several targets, in a [`Links`](crate::Links) component. |
/// | `one_to_many` | The same, and a target has one source. |
/// | `on_target_destroyed = ..` | `unlink`, the default, `destroy` or `refuse`; see [`OnTargetDestroyed`]. |
/// | `acyclic` | A link that would close a cycle is refused. |
/// | `authoring = Name` | Declares an authoring type and its baker, so that scene text can name the link. |
///
/// `name` and `former_name` go in `#[component(..)]`, as for any component.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::relation::{Relation, Relations};
///
/// #[derive(Relation, Clone, Copy)]
/// #[relation(one_to_one, on_target_destroyed = destroy)]
/// struct Rides {
///     horse: Entity,
///     skill: u8,
/// }
///
/// let mut world = World::new();
/// let horse = world.spawn(());
/// let rider = world.spawn(Rides { horse, skill: 3 });
/// assert_eq!(world.link_to::<Rides>(rider, horse).map(|link| link.skill), Some(3));
/// world.destroy(horse);
/// assert!(!world.contains(rider));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    note = "add `#[derive(Relation, Clone)]` to the type, in place of `Component`"
)]
pub trait Relation: Data + Clone + Send + Sync {
    /// The component on a source: `Self`, or [`Links<Self>`](crate::Links) for several targets.
    type Holder: LinkHolder<Link = Self>;

    /// Its name in files.
    const NAME: &'static str;

    /// Names under which old files may have it.
    const FORMER_NAMES: &'static [&'static str] = &[];

    /// The same for its reverse list: `dotwork:Sources<Name>` for each former name.
    const FORMER_SOURCES_NAMES: &'static [&'static str] = &[];

    /// What happens when a target that has sources is destroyed.
    const ON_TARGET_DESTROYED: OnTargetDestroyed = OnTargetDestroyed::Unlink;

    /// Whether a target has at most one source.
    const EXCLUSIVE: bool = false;

    /// Whether a link that would close a cycle is refused.
    const ACYCLIC: bool = false;

    /// The entity that it leads to.
    fn target(&self) -> Entity;
}

/// What happens when an entity that others link to is destroyed. [`Relation`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnTargetDestroyed {
    /// Each source loses its link.
    Unlink,
    /// Each source is destroyed too.
    Destroy,
    /// The target is not destroyed, unless the same call destroys all its sources.
    Refuse,
}

/// The component in which a source holds its links of one relation: the link itself, or
/// [`Links`](crate::Links). Code that is generic over relations reads both through this.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::relation::{LinkHolder, Relation};
///
/// fn count_links<R: Relation>(mut holders: Query<&R::Holder>) -> usize {
///     holders.iter().map(|holder| holder.links().count()).sum()
/// }
///
/// #[derive(Relation, Clone)]
/// struct Follows(Entity);
///
/// let mut world = World::new();
/// let leader = world.spawn(());
/// world.spawn(Follows(leader));
/// assert_eq!(world.run(count_links::<Follows>), 1);
/// ```
pub trait LinkHolder: Component + sealed::Edit<<Self as LinkHolder>::Link> {
    /// The type of the links.
    type Link: Relation<Holder = Self>;

    /// The links, oldest first.
    fn links(&self) -> impl DoubleEndedIterator<Item = &Self::Link> + Clone;

    /// The link to `target`, if there is one. This takes constant time.
    fn link_to(&self, target: Entity) -> Option<&Self::Link>;
}

pub(crate) mod sealed {
    use super::{Entity, World};

    /// The changes that differ between one link and several.
    pub trait Edit<R> {
        const HOLDS_SEVERAL: bool;

        /// Gives `link` to a source that is alive, and has its target list the source.
        fn attach(world: &mut World, source: Entity, link: R);

        /// Takes away a link that the source has, and has the target forget the source.
        fn detach(world: &mut World, source: Entity, target: Entity);
    }
}

impl<R: Relation<Holder = R> + Component> LinkHolder for R {
    type Link = R;

    #[inline]
    fn links(&self) -> impl DoubleEndedIterator<Item = &R> + Clone {
        iter::once(self)
    }

    #[inline]
    fn link_to(&self, target: Entity) -> Option<&R> {
        (self.target() == target).then_some(self)
    }
}

/// The type's hooks see to the target's side.
impl<R: Relation<Holder = R> + Component> sealed::Edit<R> for R {
    const HOLDS_SEVERAL: bool = false;

    #[inline]
    fn attach(world: &mut World, source: Entity, link: R) {
        world.add(source, link).expect("the source was seen alive");
    }

    fn detach(world: &mut World, source: Entity, _: Entity) {
        world.remove::<R>(source);
    }
}
