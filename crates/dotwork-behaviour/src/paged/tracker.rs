//! Which pages of a table have been written since it was last copied or restored.

use std::cell::RefCell;
use std::sync::Arc;

use super::digest::Digest;

/// How many records a page has room for. Fewer would make each copy's list of pages longer, and more
/// would make one write cost more.
pub(crate) const PAGE_RECORDS: usize = 32;

struct TablePage<C> {
    number: u64,
    digest: Digest,
    content: Arc<C>,
}

impl<C> Clone for TablePage<C> {
    fn clone(&self) -> Self {
        Self { content: self.content.clone(), ..*self }
    }
}

/// A copy of a table: the pages that hold anything, by number. Cloning it copies nothing.
pub(crate) struct Pages<C> {
    list: Arc<[TablePage<C>]>,
    digest: Digest,
}

impl<C> Pages<C> {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn digest(&self) -> u64 {
        self.digest.value()
    }

    pub fn get(&self, number: u64) -> Option<&C> {
        let place = self.list.binary_search_by_key(&number, |page| page.number).ok()?;
        Some(&self.list[place].content)
    }

    pub fn iter(&self) -> impl Iterator<Item = &C> {
        self.list.iter().map(|page| &*page.content)
    }

    /// Lists the pages that only one of the two has, or that they do not share.
    fn list_differences(&self, other: &Self, found: &mut Vec<u64>) {
        if Arc::ptr_eq(&self.list, &other.list) {
            return;
        }
        let mut others = other.list.iter().peekable();
        for page in &*self.list {
            while let Some(theirs) = others.next_if(|it| it.number < page.number) {
                found.push(theirs.number);
            }
            let theirs = others.next_if(|it| it.number == page.number);
            if theirs.is_none_or(|theirs| !Arc::ptr_eq(&theirs.content, &page.content)) {
                found.push(page.number);
            }
        }
        found.extend(others.map(|page| page.number));
    }
}

impl<C> Clone for Pages<C> {
    fn clone(&self) -> Self {
        Self { list: self.list.clone(), digest: self.digest }
    }
}

impl<C> Default for Pages<C> {
    fn default() -> Self {
        Self { list: Arc::default(), digest: Digest::EMPTY }
    }
}

/// A checksum has only a shared world, hence the cell.
pub(crate) struct PageTracker<C>(RefCell<Tracking<C>>);

struct Tracking<C> {
    /// The table is like this, apart from the dirty pages. It is `None` until the first copy, so a
    /// game that takes no snapshots marks nothing.
    latest: Option<Pages<C>>,
    /// In no order, and perhaps with repeats.
    dirty: Vec<u64>,
}

impl<C> Default for PageTracker<C> {
    fn default() -> Self {
        Self(RefCell::new(Tracking { latest: None, dirty: Vec::new() }))
    }
}

impl<C> Tracking<C> {
    #[inline(never)]
    fn add_dirty(&mut self, page: u64) {
        let pages = self.latest.as_ref().map_or(0, |latest| latest.list.len()) + 32;
        // If no copy comes, the list must not grow for ever.
        if self.dirty.len() >= 2 * pages {
            self.dirty.sort_unstable();
            self.dirty.dedup();
            if self.dirty.len() > pages {
                self.latest = None;
            }
        }
        self.dirty.push(page);
    }

    /// The pages that may not be like those of the latest copy, given all that the table has now.
    fn outdated(&self, present: impl Iterator<Item = u64>) -> Vec<u64> {
        if self.latest.is_some() { self.dirty.clone() } else { present.collect() }
    }
}

impl<C> PageTracker<C> {
    /// Must be called whenever a record of the page is added, removed or lent for writing.
    #[inline]
    pub fn touch(&mut self, page: u64) {
        let tracking = self.0.get_mut();
        if tracking.latest.is_some() && tracking.dirty.last() != Some(&page) {
            tracking.add_dirty(page);
        }
    }

    pub fn touch_all(&mut self) {
        *self = Self::default();
    }

    /// Copies the table. `present` gives the numbers of its pages, and `copy_page` the content of
    /// one, or `None` if that is empty. After an error, the same pages are still dirty.
    pub fn copy<E>(
        &self,
        present: impl Iterator<Item = u64>,
        mut copy_page: impl FnMut(u64) -> Result<Option<(C, Digest)>, E>,
    ) -> Result<Pages<C>, E> {
        let mut tracking = self.0.borrow_mut();
        let (outdated, earlier) = (sorted(tracking.outdated(present)), tracking.latest.clone());
        let mut pages = earlier.unwrap_or_default();
        if !outdated.is_empty() {
            let mut list = Vec::with_capacity(pages.list.len() + outdated.len());
            let mut rest = &pages.list[..];
            for number in outdated {
                let (kept, later) = rest.split_at(rest.partition_point(|it| it.number < number));
                list.extend_from_slice(kept);
                rest = &later[usize::from(later.first().is_some_and(|it| it.number == number))..];
                if let Some((content, digest)) = copy_page(number)? {
                    list.push(TablePage { number, digest, content: Arc::new(content) });
                }
            }
            list.extend_from_slice(rest);
            let digest = list.iter().fold(Digest::EMPTY, |all, page| all.then(page.digest));
            pages = Pages { list: list.into(), digest };
        }
        tracking.dirty.clear();
        tracking.latest = Some(pages.clone());
        Ok(pages)
    }

    /// The pages that must be replaced to make the table like `target`, in order.
    pub fn pages_to_restore(
        &self,
        target: &Pages<C>,
        present: impl Iterator<Item = u64>,
    ) -> Vec<u64> {
        let tracking = self.0.borrow();
        let mut found = tracking.outdated(present);
        match &tracking.latest {
            Some(latest) => latest.list_differences(target, &mut found),
            None => found.extend(target.list.iter().map(|page| page.number)),
        }
        sorted(found)
    }

    /// Records that the pages from [`pages_to_restore`](Self::pages_to_restore) have been replaced.
    pub fn note_restored(&mut self, target: &Pages<C>, replaced: &[u64]) {
        let tracking = self.0.get_mut();
        tracking.dirty.retain(|page| replaced.binary_search(page).is_err());
        tracking.latest = Some(target.clone());
    }
}

fn sorted(mut pages: Vec<u64>) -> Vec<u64> {
    pages.sort_unstable();
    pages.dedup();
    pages
}
