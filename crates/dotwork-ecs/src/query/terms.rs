//! What a query asks for, as lists of component ids. Typed and untyped queries both reduce to
//! [`Terms`], so everything from the plan on is shared by the two, and is not generic.

use dotwork_storage::{ComponentId, RowStamps, Tick};

/// What an [`UntypedQuery`](crate::UntypedQuery) requires of one component type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Match {
    /// Present and enabled.
    All,
    /// Absent or disabled.
    None,
    /// Present and disabled.
    Disabled,
    /// Present, enabled or not.
    Present,
    /// Not in the archetype.
    Absent,
}

/// What a data term does with its type: with the value, or with the enabled bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Read,
    Write,
    ReadBit,
    WriteBit,
}

impl AccessKind {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::WriteBit)
    }

    pub fn is_enabled_bit(self) -> bool {
        matches!(self, Self::ReadBit | Self::WriteBit)
    }

    /// Whether the two cannot be held at once for one entity. A value and its bit are separate
    /// memory.
    pub fn excludes(self, other: Self) -> bool {
        self.is_enabled_bit() == other.is_enabled_bit() && (self.writes() || other.writes())
    }
}

/// One term of a query's data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DataTerm {
    pub component: ComponentId,
    pub usage: AccessKind,
    pub optional: bool,
}

/// A filter on the row stamps of a tracked type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExactFilter {
    pub component: ComponentId,
    /// True for `Added`, which leaves out writes to a component that the entity already had.
    pub only_added: bool,
}

impl ExactFilter {
    /// A set bit for each row of a span that passes. Vacant rows may have one too.
    #[inline]
    pub fn rows(self, stamps: &RowStamps, since: Tick) -> u128 {
        if self.only_added { stamps.added_since(since) } else { stamps.written_since(since) }
    }
}

/// The terms of one query, as they were written.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub(crate) data: Vec<DataTerm>,
    pub(crate) filters: Vec<(ComponentId, Match)>,
    /// From each group, at least one type must be present and enabled.
    pub(crate) any: Vec<Vec<ComponentId>>,
    /// The types whose spans' stamps are tested.
    pub(crate) changed: Vec<ComponentId>,
    /// As `changed`, narrowed by write hints.
    pub(crate) hinted: Vec<ComponentId>,
    pub(crate) exact: Vec<ExactFilter>,
    pub(crate) reordered: bool,
    pub(crate) include_prefabs: bool,
    pub(crate) include_disabled: bool,
    /// Whether data is given even where it is disabled. Lookups set this.
    pub(crate) ignore_data_bits: bool,
}

impl Terms {
    /// Adds a data term, and gives `component` back.
    pub(crate) fn access(&mut self, component: ComponentId, usage: AccessKind) -> ComponentId {
        self.data.push(DataTerm { component, usage, optional: false });
        component
    }

    /// Makes optional all the data terms that `add` adds.
    pub(crate) fn optional<R>(&mut self, add: impl FnOnce(&mut Self) -> R) -> R {
        let first = self.data.len();
        let result = add(self);
        self.data[first..].iter_mut().for_each(|access| access.optional = true);
        result
    }

    /// What the query requires of each type: its filters, and those that its data implies. A term
    /// such as `&T` implies that `T` is present and, unless a filter says otherwise, enabled.
    pub(crate) fn requirements(&self) -> impl Iterator<Item = (ComponentId, Match)> {
        let implied = self.data.iter().filter(|access| !access.optional).map(|access| {
            let overridden = [Match::Disabled, Match::Present]
                .iter()
                .any(|&mode| self.filters.contains(&(access.component, mode)));
            let either = overridden || self.ignore_data_bits || access.usage.is_enabled_bit();
            (access.component, if either { Match::Present } else { Match::All })
        });
        implied.chain(self.filters.iter().copied())
    }

    /// Every type that a term names, in any way.
    pub(crate) fn named_types(&self) -> impl Iterator<Item = ComponentId> {
        (self.data.iter().map(|access| access.component))
            .chain(self.filters.iter().map(|&(component, _)| component))
            .chain(self.any.iter().flatten().chain(&self.changed).chain(&self.hinted).copied())
            .chain(self.exact.iter().map(|filter| filter.component))
    }

    /// Replaces each id with what `map` gives for it.
    pub(crate) fn map_ids(&mut self, map: impl Fn(ComponentId) -> ComponentId) {
        (self.data.iter_mut().map(|access| &mut access.component))
            .chain(self.filters.iter_mut().map(|(component, _)| component))
            .chain(self.any.iter_mut().flatten().chain(&mut self.changed).chain(&mut self.hinted))
            .chain(self.exact.iter_mut().map(|filter| &mut filter.component))
            .for_each(|component| *component = map(*component));
    }
}
