//! Numbering sites afresh for one dispatch.
//!
//! An analysis keeps a table with an entry for each site of the stream. In a stream of a thousand
//! different kernels, each dispatch would pay for the sites of all that came before it.

use att_records::raw::PieceParts;
use att_stream::{Pc, WavePiece};

/// A stream with no more sites than this is not worth the trouble.
const MAX_SHARED_SITES: usize = 1 << 11;

/// The sites of one kernel lie close together, so its table is made of a few pages.
const PAGE_SITES: usize = 1 << 10;

/// The numbers by which the analysis of one dispatch knows sites.
#[derive(Clone, Debug)]
pub struct OwnSites {
    /// The dispatch's number for each site of the stream, or 0 if it has none yet.
    pages: Vec<Option<Box<[u32; PAGE_SITES]>>>,
    pcs: Vec<Pc>,
    /// Those of the latest piece.
    sites: Vec<u32>,
}

impl OwnSites {
    /// For a dispatch before which its stream has had so many sites, unless those are few.
    pub fn after(earlier_sites: usize) -> Option<Self> {
        let new = || Self { pages: Vec::new(), pcs: vec![Pc::NULL], sites: Vec::new() };
        (earlier_sites > MAX_SHARED_SITES).then(new)
    }

    /// The same piece, with these numbers.
    pub fn renumber<'a>(&'a mut self, piece: &WavePiece<'a>) -> WavePiece<'a> {
        let parts = PieceParts::of(piece);
        self.pages.resize(parts.pcs.len().div_ceil(PAGE_SITES), None);
        self.sites.clear();
        for &site in parts.sites {
            let site = site as usize;
            let page =
                self.pages[site / PAGE_SITES].get_or_insert_with(|| Box::new([0; PAGE_SITES]));
            let own = &mut page[site % PAGE_SITES];
            // Site 0 stands for all that has no place, in both numberings.
            if *own == 0 && site != 0 {
                *own = self.pcs.len() as u32;
                self.pcs.push(parts.pcs[site]);
            }
            self.sites.push(*own);
        }
        PieceParts { sites: &self.sites, pcs: &self.pcs, ..parts }.into_piece()
    }
}
