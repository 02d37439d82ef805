//! How many of each instruction's cycles other work on its SIMD hid. `docs/metrics.md` has the rules.

use std::collections::{BTreeMap, HashMap};
use std::ops::AddAssign;

use att_stream::isa::Unit;
use att_stream::{
    Category, Code, Generation, Instruction, OtherSimd, Pc, Sink, StreamInfo, StreamSummary, Wants,
    WavePiece,
};

use crate::Analysis;
use crate::measures::busy::{Busy, Cursor, Pipe, Set};
use crate::measures::delays::LAUNCH_REACH_CYCLES;
use crate::measures::resources::SIMDS_PER_CU;
use crate::measures::site_table::SiteTable;
use crate::model::effects;

/// A SIMD's instructions are judged once this many are waiting.
const PENDING_PER_BATCH: usize = if cfg!(test) { 4 } else { 1 << 12 };

/// With this many waiting they are judged, although more work of their time might still be delivered.
const MAX_PENDING: usize = if cfg!(test) { 1 << 20 } else { 1 << 19 };

/// The same for work of the neighbouring SIMD, which can arrive without any instruction of this one.
const MAX_OTHER_WORK: usize = 4 * MAX_PENDING;

const SIMDS: usize = SIMDS_PER_CU as usize;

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

/// An executed instruction that waits until all work of its time is known.
#[derive(Clone, Copy, Debug)]
struct Pending {
    /// The end of the instruction before, or its first attempt to issue if that is earlier.
    start: i64,
    issue: i64,
    end: i64,
    site: u32,
    cover: Cover,
}

/// The work that can hide an instruction's cycles. Of the two sets, the one that hides more counts.
#[derive(Clone, Copy, Debug)]
struct Cover {
    /// It hides the cycles before the issue.
    own: Set,
    /// It hides those too, and perhaps the cycles of the issue itself.
    others: Set,
    counts_issue: bool,
}

impl Cover {
    fn of(pipe: Option<Pipe>) -> Self {
        let [own, others] = match pipe {
            Some(Pipe::Matrix | Pipe::Valu) => [Set::Valu, Set::Matrix],
            Some(Pipe::Memory) => [Set::Memory, Set::Arithmetic],
            Some(Pipe::Scalar) => [Set::Scalar, Set::Vector],
            None => [Set::Any, Set::Any],
        };
        Self { own, others, counts_issue: pipe != Some(Pipe::Matrix) }
    }
}

#[derive(Clone, Debug, Default)]
struct Simd {
    busy: Busy,
    pending: Vec<Pending>,
    /// How many of them were left over the last time.
    left_over: usize,
}

impl Simd {
    /// Adds the instructions that have ended by `horizon` to `sums`.
    fn judge(&mut self, horizon: i64, sums: &mut [Exposure]) {
        self.busy.advance(horizon);
        let mut cursor = Cursor::default();
        self.pending.retain(|&Pending { start, issue, end, site, cover }| {
            if end > horizon {
                return true;
            }
            let at_start = self.busy.before(start, &mut cursor);
            let at_issue = self.busy.before(issue, &mut cursor);
            let at_end =
                self.busy.before(if cover.counts_issue { end } else { issue }, &mut cursor);
            let behind_own = at_issue.of(cover.own) - at_start.of(cover.own);
            let behind_others = at_end.of(cover.others) - at_start.of(cover.others);
            let hidden = behind_own.max(behind_others);
            sums[site as usize] += Exposure { hidden, exposed: end - start - hidden };
            false
        });
        self.left_over = self.pending.len();
    }
}

/// What a site holds, as far as the matrix unit goes.
#[derive(Clone, Copy, Debug)]
enum Kind {
    Unseen,
    Other,
    /// It holds the unit for at least so many cycles, whatever its record says.
    Matrix(u32),
}

/// Gives each instruction's [`Exposure`].
#[derive(Clone, Debug)]
pub struct HiddenLatency {
    code: Code,
    stream: Option<StreamInfo>,
    sums: SiteTable<Exposure>,
    kinds: Vec<Kind>,
    simds: [Simd; SIMDS],
    /// For each wave that has more pieces to come, the end of its last instruction.
    ends: HashMap<u64, i64>,
}

impl HiddenLatency {
    /// An analysis of streams that ran `code`.
    pub fn new(code: Code) -> Self {
        Self {
            code,
            stream: None,
            sums: SiteTable::default(),
            kinds: Vec::new(),
            simds: Default::default(),
            ends: HashMap::new(),
        }
    }

    #[cold]
    fn learn(&mut self, instruction: &Instruction) -> Kind {
        let generation = self.stream.map_or(Generation::Gfx9, |stream| stream.generation);
        let effects = effects(&self.code, instruction.pc, generation);
        let kind = match effects.unit {
            Some(Unit::Matrix) if instruction.is_placed() => {
                // Before gfx12 a record ends with the issue, while the unit works on.
                let is_short = generation < Generation::Gfx12;
                Kind::Matrix(if is_short { effects.matrix_cycles.unwrap_or(0) } else { 0 })
            }
            _ => Kind::Other,
        };
        self.kinds[instruction.site.index()] = kind;
        kind
    }
}

fn pipe_of(category: Category) -> Option<Pipe> {
    match category {
        Category::Valu => Some(Pipe::Valu),
        Category::Vmem | Category::Flat | Category::Lds => Some(Pipe::Memory),
        Category::Salu | Category::Smem => Some(Pipe::Scalar),
        _ => None,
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
        let info = piece.info();
        let index = usize::from(info.simd) % SIMDS;
        let mut previous_end = self.ends.remove(&info.id).unwrap_or(info.begin);
        self.kinds.resize(piece.pcs().len(), Kind::Unseen);
        for instruction in piece.instructions() {
            let kind = match self.kinds[instruction.site.index()] {
                Kind::Unseen => self.learn(&instruction),
                kind => kind,
            };
            let issue = instruction.time + i64::from(instruction.stall);
            let end = instruction.end().max(issue);
            let simd = &mut self.simds[index];
            let mut pipe = pipe_of(instruction.category);
            if let Kind::Matrix(cycles) = kind {
                pipe = Some(Pipe::Matrix);
                simd.busy.add(Pipe::Matrix, issue, (end - issue).max(cycles.into()));
                // Its operands pass through the vector unit.
                simd.busy.add(Pipe::Valu, issue, (end - issue) * 3 / 4);
            } else if let Some(pipe) = pipe {
                simd.busy.add(pipe, issue, end - issue);
            }
            let start = previous_end.min(instruction.time);
            let site = instruction.site.index() as u32;
            simd.pending.push(Pending { start, issue, end, site, cover: Cover::of(pipe) });
            previous_end = end;
        }
        if !piece.is_last() {
            self.ends.insert(info.id, previous_end);
        }
        let simd = &mut self.simds[index];
        let sums = self.sums.for_piece(piece);
        if simd.pending.len() >= MAX_PENDING {
            simd.judge(i64::MAX, sums);
        } else if simd.pending.len() >= PENDING_PER_BATCH.max(2 * simd.left_over) {
            simd.judge(piece.horizon(), sums);
            // Idle cycles reach back to their wave's last instruction, or to its launch.
            let recent = piece.horizon().saturating_sub(LAUNCH_REACH_CYCLES);
            let starts = simd.pending.iter().map(|pending| pending.start);
            simd.busy
                .forget_before(starts.chain(self.ends.values().copied()).fold(recent, i64::min));
        }
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        let traced = self.stream.and_then(|stream| stream.traced_simd).unwrap_or(0);
        let simd = &mut self.simds[usize::from(traced) % SIMDS];
        for record in batch {
            simd.busy.add(Pipe::Memory, record.time, record.cycles.into());
        }
        if simd.busy.waiting() >= MAX_OTHER_WORK {
            simd.judge(i64::MAX, self.sums.current());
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
            simd.judge(i64::MAX, self.sums.current());
        }
        self.sums.settle();
        self.kinds = Vec::new();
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
