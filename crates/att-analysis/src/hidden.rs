//! How many of each instruction's cycles other work on its SIMD hid. `docs/metrics.md` has the rules.

use std::collections::{BTreeMap, HashMap};
use std::ops::AddAssign;

use att_decoder::isa::Unit;
use att_decoder::{
    Category, Code, Generation, Instruction, OtherSimd, Pc, Sink, StreamInfo, StreamSummary, Wants,
    WavePiece,
};

use crate::Analysis;
use crate::busy::{Busy, Cursor, MATRIX, MEMORY, SCALAR, Set, VALU};
use crate::effects::effects;
use crate::site_table::SiteTable;

/// A SIMD's instructions are settled once this many wait, and regardless of the horizon at the second.
const PENDING: [usize; 2] = if cfg!(test) { [4, 1 << 20] } else { [1 << 15, 1 << 19] };

/// Totals over all executions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exposure {
    /// Idle, stall and issue cycles that overlapped other work on the SIMD.
    pub hidden: i64,
    /// The others.
    pub exposed: i64,
}

impl AddAssign for Exposure {
    fn add_assign(&mut self, other: Self) {
        self.hidden = self.hidden.wrapping_add(other.hidden);
        self.exposed = self.exposed.wrapping_add(other.exposed);
    }
}

#[derive(Clone, Copy, Debug)]
struct Pending {
    /// The end of the instruction before, the attempt to issue, the issue and the end.
    times: [i64; 4],
    site: u32,
    pipe: Option<u8>,
}

#[derive(Clone, Debug, Default)]
struct Simd {
    busy: Busy,
    pending: Vec<Pending>,
    /// How many were left over the last time.
    unsettled: usize,
}

impl Simd {
    fn settle(&mut self, horizon: i64, sums: &mut [Exposure]) {
        self.busy.advance(horizon);
        let mut cursor = Cursor::default();
        self.pending.retain(|&Pending { times, site, pipe }| {
            if times[3] > horizon {
                return true;
            }
            let [previous, begin, issue, end] = times;
            let at =
                [previous.min(begin), issue, end].map(|time| self.busy.before(time, &mut cursor));
            let (waiting, all) = (
                |set: Set| at[1].of(set) - at[0].of(set),
                |set: Set| at[2].of(set) - at[0].of(set),
            );
            let hidden = match pipe {
                Some(MATRIX) => waiting(Set::Valu).max(waiting(Set::Matrix)),
                Some(VALU) => waiting(Set::Valu).max(all(Set::Matrix)),
                Some(MEMORY) => all(Set::Arithmetic).max(waiting(Set::Memory)),
                Some(_) => all(Set::Vector).max(waiting(Set::Scalar)),
                None => all(Set::Any),
            };
            sums[site as usize] += Exposure { hidden, exposed: end - previous.min(begin) - hidden };
            false
        });
        self.unsettled = self.pending.len();
    }
}

/// Gives each instruction's [`Exposure`].
#[derive(Clone, Debug)]
pub struct HiddenLatency {
    code: Code,
    stream: Option<StreamInfo>,
    sums: SiteTable<Exposure>,
    is_matrix: Vec<Option<bool>>,
    simds: [Simd; 4],
    /// For each wave that has more pieces to come, the end of its last instruction.
    ends: HashMap<u64, i64>,
}

impl HiddenLatency {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        let (stream, sums, is_matrix, simds, ends) = Default::default();
        Self { code, stream, sums, is_matrix, simds, ends }
    }

    fn pipe(&mut self, instruction: &Instruction) -> Option<u8> {
        let generation = self.stream.map_or(Generation::Gfx9, |stream| stream.generation);
        let learn = || {
            instruction.is_placed()
                && effects(&self.code, instruction.pc, generation).unit == Some(Unit::Matrix)
        };
        match instruction.category {
            _ if *self.is_matrix[instruction.site.index()].get_or_insert_with(learn) => {
                Some(MATRIX)
            }
            Category::Valu => Some(VALU),
            Category::Vmem | Category::Flat | Category::Lds => Some(MEMORY),
            Category::Salu | Category::Smem => Some(SCALAR),
            _ => None,
        }
    }
}

impl Sink for HiddenLatency {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS | Wants::OTHER_SIMD
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.stream = Some(*stream);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let (info, index) = (piece.info(), usize::from(piece.info().simd % 4));
        let mut previous = self.ends.remove(&info.id).unwrap_or(info.begin);
        self.is_matrix.resize(piece.pcs().len(), None);
        for i in piece.instructions() {
            let (pipe, issue) = (self.pipe(&i), i.time + i64::from(i.stall));
            let (simd, end) = (&mut self.simds[index], i.end().max(issue));
            pipe.inspect(|&pipe| simd.busy.add(pipe, issue, end - issue));
            if pipe == Some(MATRIX) {
                simd.busy.add(VALU, issue, (end - issue) * 3 / 4);
            }
            simd.pending.push(Pending {
                times: [previous, i.time, issue, end],
                site: i.site.index() as u32,
                pipe,
            });
            previous = end;
        }
        if !piece.is_last() {
            self.ends.insert(info.id, previous);
        }
        let (simd, sums) = (&mut self.simds[index], self.sums.for_piece(piece));
        if simd.pending.len() >= PENDING[1] {
            simd.settle(i64::MAX, sums);
        } else if simd.pending.len() >= PENDING[0].max(2 * simd.unsettled) {
            simd.settle(piece.horizon(), sums);
        }
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        let traced = self.stream.and_then(|stream| stream.traced_simd).unwrap_or(0);
        let simd = &mut self.simds[usize::from(traced % 4)];
        batch.iter().for_each(|record| simd.busy.add(MEMORY, record.time, record.cycles.into()));
        if simd.busy.waiting() >= 4 * PENDING[1] {
            simd.settle(i64::MAX, self.sums.current());
        }
    }

    fn end(&mut self, _: &StreamSummary) {
        self.compact();
    }
}

impl Analysis for HiddenLatency {
    type Output = BTreeMap<Pc, Exposure>;

    fn merge(&mut self, other: Self) {
        self.sums.merge(other.sums);
    }

    fn finish(mut self) -> Self::Output {
        self.compact();
        self.sums.finish()
    }

    fn compact(&mut self) {
        for mut simd in std::mem::take(&mut self.simds) {
            simd.settle(i64::MAX, self.sums.current());
        }
        self.sums.settle();
        self.is_matrix = Vec::new();
    }
}

#[cfg(test)]
mod tests {
    use att_decoder::{Listing, WaveInfo};
    use att_records::raw::{PieceParts, Timing};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Site 1 is a matrix instruction. Site 0 is unplaced.
    const CATEGORIES: [Category; 6] = [
        Category::Valu,
        Category::Valu,
        Category::Valu,
        Category::Lds,
        Category::Salu,
        Category::Immediate,
    ];

    /// Site, time, stall and duration.
    type Wave = Vec<(usize, i64, i64, i64)>;

    /// The rules as they are written, with one flag for each cycle.
    fn cycle_by_cycle(waves: &[Wave], others: &[(i64, i64)]) -> [i64; 6] {
        let mut work: [Vec<(i64, i64)>; 4] = [vec![], vec![], others.to_vec(), vec![]];
        for &(site, time, stall, duration) in waves.iter().flatten().filter(|record| record.0 < 5) {
            let (start, length) = (time + stall, duration.max(stall) - stall);
            work[[1, 0, 1, 2, 3][site]].push((start, length));
            work[1].extend((site == 1).then_some((start, length * 3 / 4)));
        }
        let busy = work.map(|work| {
            let arriving =
                |cycle| work.iter().filter(|own| own.0 == cycle).map(|own| own.1).sum::<i64>();
            let step = |backlog: &mut i64, cycle| {
                *backlog = (*backlog - 1).max(0) + arriving(cycle);
                Some(*backlog > 0)
            };
            Vec::from_iter((0..1000).scan(0, step))
        });
        let mut hidden = [0; 6];
        for wave in waves {
            let mut previous = 0;
            for &(site, time, stall, duration) in wave {
                let end = time + duration.max(stall);
                let count = |pipes: &[usize], has_issue: bool| {
                    let cycles =
                        (previous..time).chain(time..if has_issue { end } else { time + stall });
                    cycles
                        .filter(|&cycle| pipes.iter().any(|&pipe| busy[pipe][cycle as usize]))
                        .count() as i64
                };
                hidden[site] += match site {
                    0 => 0,
                    1 => count(&[1], false).max(count(&[0], false)),
                    2 => count(&[1], false).max(count(&[0], true)),
                    3 => count(&[0, 1], true).max(count(&[2], false)),
                    4 => count(&[0, 1, 2], true).max(count(&[3], false)),
                    _ => count(&[0, 1, 2, 3], true),
                };
                previous = end;
            }
        }
        hidden
    }

    /// Each instruction is a piece, and the waves take turns.
    fn streamed(waves: &[Wave], others: &[(i64, i64)]) -> [i64; 6] {
        let mut code = Code::new();
        code.set_listing(Listing::parse(b"1\t4\t4\tv_mfma_f32_4x4x1f32\n").unwrap());
        let mut analysis = HiddenLatency::new(code);
        let other = |&(time, cycles): &(i64, i64)| {
            att_records::record!(OtherSimd { time, cycles: cycles as u16 })
        };
        analysis.other_simd(&Vec::from_iter(others.iter().map(other)));
        let pcs = [0, 1, 2, 3, 4, 5].map(|site| Pc::new(site.min(1), 4 * site));
        for (index, (id, wave)) in
            (0..20).flat_map(|index| (0..).zip(waves).map(move |wave| (index, wave)))
        {
            let Some(&(site, time, stall, duration)) = wave.get(index) else { continue };
            let parts = PieceParts {
                info: &att_records::record!(WaveInfo { id }),
                first: index == 0,
                last: index + 1 == wave.len(),
                first_index: index as u64,
                horizon: waves.iter().filter_map(|wave| Some(wave.get(index)?.1)).min().unwrap(),
                timings: &[Timing::new(CATEGORIES[site], time, duration, stall)],
                sites: &[site as u32],
                pcs: &pcs,
                timeline: &[],
            };
            analysis.wave(&parts.into_piece());
        }
        let found = analysis.finish();
        pcs.map(|pc| found.get(&pc).map_or(0, |sums| sums.hidden))
    }

    fn wave() -> impl Strategy<Value = Wave> {
        prop::collection::vec((0..6_usize, 0..25_i64, 0..12_i64, 0..20_i64), 1..20).prop_map(
            |mut wave| {
                (1..wave.len()).for_each(|index| wave[index].1 += wave[index - 1].1);
                wave
            },
        )
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn it_agrees_with_a_model_of_each_cycle(
            waves in prop::collection::vec(wave(), 1..5),
            others in prop::collection::vec((0..300_i64, 0..9_i64), 0..8),
        ) {
            prop_assert_eq!(streamed(&waves, &others), cycle_by_cycle(&waves, &others));
        }
    }
}
