//! The place of each site of a stream, which a measure needs once the stream has ended.
//!
//! Several measures keep these side by side. A huge kernel has very many sites, so each takes only four bytes.

use att_stream::{Pc, WavePiece};

#[derive(Clone, Debug, Default)]
pub(crate) struct SitePlaces {
    /// By site, the low half of its address.
    offsets: Vec<u32>,
    /// The rest of the place, each with the first of a row of sites that share it.
    bases: Vec<(usize, Pc)>,
}

impl SitePlaces {
    /// Adds the sites of `piece` that are new, and returns how many there are in all.
    pub(crate) fn add_those_of(&mut self, piece: &WavePiece<'_>) -> usize {
        self.add(piece.pcs().get(self.len()..).unwrap_or_default());
        self.len()
    }

    fn add(&mut self, pcs: &[Pc]) {
        for pc in pcs {
            let offset = pc.address as u32;
            let base = Pc::new(pc.code_object, pc.address - u64::from(offset));
            if self.bases.last().is_none_or(|&(_, latest)| latest != base) {
                self.bases.push((self.len(), base));
            }
            self.offsets.push(offset);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.offsets.len()
    }

    pub(crate) fn of(&self, site: usize) -> Pc {
        let (_, base) = self.bases[self.bases.partition_point(|&(first, _)| first <= site) - 1];
        Pc::new(base.code_object, base.address + u64::from(self.offsets[site]))
    }

    /// The sites that have a place, in order of that.
    pub(crate) fn in_order(&self) -> impl Iterator<Item = usize> + use<> {
        let mut sites = Vec::from_iter(1..self.len() as u32);
        sites.sort_unstable_by_key(|&site| self.of(site as usize));
        sites.into_iter().map(|site| site as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_come_back_whole_across_code_objects_and_high_addresses() {
        let pcs = [
            Pc::NULL,
            Pc::new(2, 0x100),
            Pc::new(2, 0xffff_fffc),
            Pc::new(2, 0x1_0000_0000),
            Pc::new(1, u64::MAX),
            Pc::new(2, 0x104),
        ];
        let mut places = SitePlaces::default();
        places.add(&pcs[..2]);
        places.add(&pcs[2..]);
        assert_eq!(Vec::from_iter((0..pcs.len()).map(|site| places.of(site))), pcs);
        assert_eq!(Vec::from_iter(places.in_order()), [4, 1, 5, 2, 3]);
    }
}
