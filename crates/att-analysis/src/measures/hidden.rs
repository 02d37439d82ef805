//! How many of each instruction's cycles other work on its SIMD hid. `docs/metrics.md` has the rules.

use std::collections::{BTreeMap, HashMap};
use std::hint::select_unpredictable;
use std::ops::AddAssign;

use att_stream::isa::Unit;
use att_stream::tokens::bulk::Cpu;
use att_stream::{
    Category, Code, Generation, OtherSimd, Pc, Sink, StreamInfo, StreamSummary, Wants, WavePiece,
};

use crate::Analysis;
use crate::measures::busy::{Busy, PageCursor};
use crate::measures::delays::LAUNCH_REACH_CYCLES;
use crate::measures::pending::Pending;
use crate::measures::resources::SIMDS_PER_CU;
use crate::measures::site_table::SiteTable;
use crate::model::Roles;

const SIMDS: usize = SIMDS_PER_CU as usize;

/// Totals over all executions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exposure {
    /// Idle, stall and issue cycles that overlapped other work on the SIMD.
    pub hidden: i64,
    /// The others.
    pub exposed: i64,
    /// For a vector instruction, the cycles after its issue in which the matrix unit was at work too.
    pub beside_matrix: i64,
}

impl AddAssign for Exposure {
    fn add_assign(&mut self, other: Self) {
        self.hidden = self.hidden.wrapping_add(other.hidden);
        self.exposed = self.exposed.wrapping_add(other.exposed);
        self.beside_matrix = self.beside_matrix.wrapping_add(other.beside_matrix);
    }
}

/// The pipes of a SIMD, each of which does one thing at a time, and then the sets of them that hide cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pipes {
    Matrix,
    Valu,
    Memory,
    Scalar,
    /// The matrix unit and the VALU.
    Arithmetic,
    /// All but the scalar pipe.
    Vector,
    Any,
}

const SETS: usize = Pipes::Any as usize + 1;

/// An executed instruction that waits until all work of its time is known. Of the two sets of pipes that can
/// hide its cycles, the one that hides more counts.
#[derive(Clone, Copy, Debug)]
struct InstructionSpan {
    /// The end of the instruction before, or its first attempt to issue if that is earlier.
    start: i64,
    issue: i64,
    end: i64,
    site: u32,
    /// These hide the cycles before the issue.
    own: Pipes,
    /// These hide those too, and perhaps the cycles of the issue itself.
    others: Pipes,
    counts_issue: bool,
}

#[derive(Clone, Debug, Default)]
struct SimdPipes {
    busy: Busy<SETS>,
    spans: Pending<InstructionSpan>,
    /// For each wave that has more pieces to come, the end of its last instruction.
    ends: HashMap<u64, i64>,
}

impl SimdPipes {
    /// Adds the instructions that have ended by `horizon` to `sums`.
    fn judge(&mut self, horizon: i64, sums: &mut [Exposure]) {
        self.busy.count_until(horizon);
        let mut cursor = PageCursor::default();
        let busy = &self.busy;
        self.spans.judge(
            #[inline(always)]
            |&InstructionSpan { start, issue, end, site, own, others, counts_issue }| {
                if end > horizon {
                    return false;
                }
                let is_vector = (own == Pipes::Valu) & counts_issue;
                let own = own as usize;
                let others = others as usize;
                let questions =
                    [(own, start), (own, issue), (others, start), (others, issue), (others, end)];
                let [own_start, own_issue, others_start, others_issue, others_end] =
                    busy.marks(questions, start, end, &mut cursor);
                let others_until = select_unpredictable(counts_issue, others_end, others_issue);
                let hidden = (own_issue - own_start).max(others_until - others_start);
                // The others of a vector instruction are the matrix unit.
                let beside_matrix = select_unpredictable(is_vector, others_end - others_issue, 0);
                sums[site as usize] +=
                    Exposure { hidden, exposed: end - start - hidden, beside_matrix };
                true
            },
        );
    }

    /// Notes the work of each instruction of `piece`, and returns the end of the last. `previous_end` is that of the
    /// one before them.
    #[inline(always)]
    fn take(
        &mut self,
        piece: &WavePiece<'_>,
        roles: &mut Roles,
        mut previous_end: i64,
        has_short_records: bool,
    ) -> i64 {
        let busy = &mut self.busy;
        self.spans.items.reserve(piece.instructions().len());
        for instruction in piece.instructions() {
            let issue = instruction.time + i64::from(instruction.stall);
            let end = instruction.end().max(issue);
            let (own, others) = pipes_of(instruction.category);
            let matrix = (instruction.category == Category::Valu)
                .then(|| roles.of(instruction.site, Category::Valu, piece.pcs()))
                .filter(|meaning| meaning.unit == Some(Unit::Matrix));
            if let Some(meaning) = matrix {
                let least = if has_short_records { meaning.matrix_cycles.into() } else { 0 };
                busy.queue(Pipes::Matrix as usize, issue, (end - issue).max(least));
                // Its operands pass through the vector unit.
                busy.queue(Pipes::Valu as usize, issue, (end - issue) * 3 / 4);
            } else if own != Pipes::Any {
                busy.queue(own as usize, issue, end - issue);
            }
            self.spans.items.push(InstructionSpan {
                start: previous_end.min(instruction.time),
                issue,
                end,
                site: instruction.site.index() as u32,
                own,
                others,
                counts_issue: matrix.is_none(),
            });
            previous_end = end;
        }
        previous_end
    }
}

/// Gives each instruction's [`Exposure`].
#[derive(Clone, Debug)]
pub struct HiddenLatency {
    code: Code,
    stream: Option<StreamInfo>,
    sums: SiteTable<Exposure>,
    roles: Roles,
    simds: [SimdPipes; SIMDS],
}

impl HiddenLatency {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        Self {
            // The first stream says which generation it is.
            roles: Roles::new(code.clone(), Generation::Gfx9),
            code,
            stream: None,
            sums: SiteTable::default(),
            simds: Default::default(),
        }
    }
}

/// The pipe of an instruction that is no matrix instruction, or any if it has none, and the others that can hide it.
#[inline(always)]
fn pipes_of(category: Category) -> (Pipes, Pipes) {
    match category {
        Category::Valu => (Pipes::Valu, Pipes::Matrix),
        Category::Vmem | Category::Flat | Category::Lds => (Pipes::Memory, Pipes::Arithmetic),
        Category::Salu | Category::Smem => (Pipes::Scalar, Pipes::Vector),
        _ => (Pipes::Any, Pipes::Any),
    }
}

impl Sink for HiddenLatency {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS | Wants::OTHER_SIMD
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.stream = Some(*stream);
        self.roles = Roles::new(self.code.clone(), stream.generation);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let simd = &mut self.simds[usize::from(info.simd) % SIMDS];
        // Before gfx12 a record ends with the issue, while the matrix unit works on.
        let has_short_records =
            self.stream.is_none_or(|stream| stream.generation < Generation::Gfx12);
        let previous_end = simd.ends.remove(&info.id).unwrap_or(info.begin);
        self.roles.prepare_for(piece);
        let end = Cpu::detect().run(
            #[inline(always)]
            || simd.take(piece, &mut self.roles, previous_end, has_short_records),
        );
        if !piece.is_last() {
            simd.ends.insert(info.id, end);
        }
        let sums = self.sums.for_piece(piece);
        if let Some(until) = simd.spans.due(piece.horizon(), |span| span.end) {
            simd.judge(until, sums);
            // Idle cycles reach back to their wave's last instruction, or to its launch.
            let recent = piece.horizon().saturating_sub(LAUNCH_REACH_CYCLES);
            let starts = simd.spans.items.iter().map(|span| span.start);
            let earliest = starts.chain(simd.ends.values().copied()).fold(recent, i64::min);
            simd.busy.forget_before(earliest);
        }
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        let traced = self.stream.and_then(|stream| stream.traced_simd).unwrap_or(0);
        let simd = &mut self.simds[usize::from(traced) % SIMDS];
        for record in batch {
            simd.busy.queue(Pipes::Memory as usize, record.time, record.cycles.into());
        }
    }

    fn end(&mut self, _: &StreamSummary) {
        self.compact();
    }
}

impl Analysis for HiddenLatency {
    type Output = BTreeMap<Pc, Exposure>;

    fn merge(&mut self, mut other: Self) {
        other.compact();
        self.sums.merge(other.sums);
    }

    fn finish(mut self) -> Self::Output {
        self.compact();
        self.sums.finish()
    }

    fn compact(&mut self) {
        for mut simd in std::mem::take(&mut self.simds) {
            simd.judge(i64::MAX, self.sums.current());
        }
        self.sums.settle();
        self.roles.forget();
    }
}

#[cfg(test)]
mod tests {
    use att_records::raw::{PieceParts, Timing};
    use att_stream::WaveInfo;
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

    /// Those of `v_mfma_f32_4x4x1f32`.
    const MATRIX_CYCLES: i64 = 8;

    /// Site, time, stall and duration.
    type Wave = Vec<(usize, i64, i64, i64)>;

    /// The rules as they are written, with one flag for each cycle.
    fn cycle_by_cycle(waves: &[Wave], others: &[(i64, i64)]) -> [i64; 6] {
        let mut work: [Vec<(i64, i64)>; 4] = [vec![], vec![], others.to_vec(), vec![]];
        for &(site, time, stall, duration) in waves.iter().flatten().filter(|record| record.0 < 5) {
            let start = time + stall;
            let length = duration.max(stall) - stall;
            if site == 1 {
                work[0].push((start, length.max(MATRIX_CYCLES)));
                work[1].push((start, length * 3 / 4));
            } else {
                work[[1, 0, 1, 2, 3][site]].push((start, length));
            }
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
        code.set_listing(att_decoder::listing::parse(b"1\t4\t4\tv_mfma_f32_4x4x1f32\n").unwrap());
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
