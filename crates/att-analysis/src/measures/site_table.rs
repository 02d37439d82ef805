//! Figures per instruction: dense while a stream runs, and by PC between streams.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use att_stream::{Pc, WavePiece};

use super::site_places::SitePlaces;

#[derive(Clone, Debug, Default)]
pub(crate) struct SiteTable<T> {
    by_site: Vec<T>,
    places: SitePlaces,
    by_pc: BTreeMap<Pc, T>,
}

impl<T: AddAssign + Clone + Default + PartialEq> SiteTable<T> {
    /// One entry for each site that `piece` can name.
    pub(crate) fn for_piece(&mut self, piece: &WavePiece<'_>) -> &mut [T] {
        self.by_site.resize(self.places.add_those_of(piece), T::default());
        &mut self.by_site
    }

    /// The entries of the sites so far.
    pub(crate) fn current(&mut self) -> &mut [T] {
        &mut self.by_site
    }

    /// Forgets the stream's sites. What was put at the unplaced site is dropped.
    pub(crate) fn settle(&mut self) {
        let places = std::mem::take(&mut self.places);
        let mut by_site = std::mem::take(&mut self.by_site);
        let entries = places
            .in_order()
            .map(|site| (places.of(site), std::mem::take(&mut by_site[site])))
            .filter(|(_, entry)| *entry != T::default());
        add_all(&mut self.by_pc, entries, T::add_assign);
    }

    pub(crate) fn merge(&mut self, other: Self) {
        add_all(&mut self.by_pc, other.finish(), T::add_assign);
    }

    pub(crate) fn finish(mut self) -> BTreeMap<Pc, T> {
        self.settle();
        self.by_pc
    }
}

/// Adds `entries`, which are in order of their places, to `table`.
///
/// A tree that grows by single entries is left half empty. So the new ones are added in bulk, which fills each node.
pub(crate) fn add_all<T>(
    table: &mut BTreeMap<Pc, T>,
    entries: impl IntoIterator<Item = (Pc, T)>,
    add: impl Fn(&mut T, T),
) {
    /// Until they are in the tree, new entries take their room twice.
    const MAX_NEW: usize = 1 << 16;

    let mut new: Vec<(Pc, T)> = Vec::new();
    for (pc, entry) in entries {
        if new.len() == MAX_NEW {
            table.append(&mut new.drain(..).collect());
        }
        // Code that has been replaced has two sites for one place.
        let latest = new.last_mut().filter(|(place, _)| *place == pc).map(|(_, known)| known);
        match latest.or_else(|| table.get_mut(&pc)) {
            Some(known) => add(known, entry),
            None => new.push((pc, entry)),
        }
    }
    // Appending builds the whole tree anew, which a few entries are not worth.
    if new.len() < table.len() / 16 {
        table.extend(new);
    } else {
        table.append(&mut new.into_iter().collect());
    }
}

/// An entry that most sites never get, and that takes the room of a pointer until then.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sparse<T>(Option<Box<T>>);

impl<T: Default> Sparse<T> {
    #[inline(always)]
    pub(crate) fn get(&mut self) -> &mut T {
        self.0.get_or_insert_default()
    }

    pub(crate) fn if_any(&self) -> Option<&T> {
        self.0.as_deref()
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.map_or_else(T::default, |entry| *entry)
    }
}

impl<T: AddAssign + Default> AddAssign for Sparse<T> {
    fn add_assign(&mut self, other: Self) {
        if let Some(other) = other.0 {
            *self.get() += *other;
        }
    }
}
