//! One engine's waves as the page draws them: in bins, and instruction by instruction.

use std::ops::Range;

use att_analysis::TimeClass;
use att_analysis::model::{Retimer, Walker, effects};
use att_decoder::isa::Unit;
use att_decoder::{Category, Code, Generation, Instruction, Pc, Sink, Trace, Wants, WavePiece};
use serde::Serialize;

use crate::detail::{Detail, PageWave};
use crate::keys::key;
use crate::lanes::{Bins, Lanes};
use crate::signals::ShownSignals;

/// No matrix instruction holds its unit for longer after the last instruction of a piece.
const MATRIX_REACH_CYCLES: i64 = 128;

/// Room for every [`Category::code`].
const CATEGORY_CODES: usize = 16;

/// What is drawn of the instruction at a site.
#[derive(Clone, Copy, Debug)]
struct DrawnSite {
    pc: Pc,
    category: Category,
    /// The index of its unit's lane.
    lane: Option<u8>,
    /// For how long it holds that unit at least.
    cycles: u32,
}

/// Its key or nothing, its text, the index of its unit's lane, and for how long it holds that at least.
type SiteRow = (String, String, Option<u8>, u32);

/// What the page gets for a stretch of time.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Picture {
    pub(crate) bins: Bins,
    pub(crate) waves: Vec<PageWave>,
    pub(crate) sites: Vec<SiteRow>,
    #[serde(flatten)]
    pub(crate) signals: ShownSignals,
    /// From the first launch to the last end, as far as the trace has been read.
    pub(crate) extent: Option<[i64; 2]>,
    /// What it leaves out.
    pub(crate) note: Option<String>,
    /// Whether asking again later gives more.
    pub(crate) is_growing: bool,
}

#[derive(Debug)]
pub(crate) struct Timeline {
    code: Code,
    generation: Generation,
    retimer: Retimer,
    walker: Walker,
    /// For each category of what has no place, and then each site of the stream, its index in `sites`.
    indices: Vec<Option<u32>>,
    sites: Vec<DrawnSite>,
    pub(crate) lanes: Lanes,
    pub(crate) detail: Detail,
    pub(crate) extent: Option<Range<i64>>,
}

impl DrawnSite {
    #[cold]
    fn of(instruction: &Instruction, code: &Code, generation: Generation) -> Self {
        let Instruction { pc, category, .. } = *instruction;
        let found = if instruction.is_placed() {
            effects(code, pc, generation)
        } else {
            Default::default()
        };
        let lane = match category {
            Category::Valu if found.unit == Some(Unit::Matrix) => Some(0),
            Category::Valu => Some(1),
            Category::Vmem | Category::Flat | Category::Bvh => Some(2),
            Category::Lds => Some(3),
            Category::Salu | Category::Smem => Some(4),
            _ => None,
        };
        Self { pc, category, lane, cycles: found.matrix_cycles.unwrap_or(0) }
    }
}

impl Timeline {
    pub(crate) fn new(trace: &Trace, lanes: Lanes, detail: Detail) -> Self {
        let code = trace.code().clone();
        let generation = trace.generation().unwrap_or(Generation::Gfx9);
        let walker = Walker::new(code.clone(), generation);
        Self {
            retimer: Retimer::new(&code, generation),
            code,
            generation,
            walker,
            indices: Vec::new(),
            sites: Vec::new(),
            lanes,
            detail,
            extent: None,
        }
    }

    pub(crate) fn picture(&self, times: &Range<i64>, most_bins: usize) -> Picture {
        let row = |site: &DrawnSite| match self.code.text(site.pc).filter(|_| !site.pc.is_null()) {
            Some((text, _)) => (key(site.pc), text, site.lane, site.cycles),
            None => {
                (String::new(), format!("({}, without code)", site.category.name()), site.lane, 0)
            }
        };
        let has_instructions = self.detail.bytes() > 0;
        Picture {
            bins: self.lanes.bins(times, most_bins),
            waves: self.detail.waves(),
            sites: self.sites.iter().filter(|_| has_instructions).map(row).collect(),
            extent: self.extent.as_ref().map(|extent| [extent.start, extent.end]),
            ..Picture::default()
        }
    }
}

impl Sink for Timeline {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let piece = &self.retimer.retime(piece);
        let info = piece.info();
        if piece.first_index() == 0 && piece.instructions().len() == 0 {
            return;
        }
        let last_end = piece.instructions().next_back().map_or(info.begin, |last| last.end());
        let has_ended = piece.is_last() && info.complete;
        let until = if has_ended { info.end.max(last_end) } else { last_end }.max(info.begin);
        let known = self.extent.take().unwrap_or(info.begin..until);
        self.extent = Some(known.start.min(info.begin)..known.end.max(until));
        self.lanes.reach(info.begin..until + MATRIX_REACH_CYCLES);

        let times = self.detail.times.clone();
        let is_shown = |one: &Instruction| one.time < times.end && one.end() >= times.start;
        let shown = piece.instructions().filter(is_shown).count() as u64;
        let is_within = info.begin < times.end && until >= times.start;
        let mut detail = if is_within { self.detail.admit(info, shown, until) } else { None };
        let grid = self.lanes.grid;
        let (slot, units) = self.lanes.of(info.simd, info.slot);
        self.indices.resize(self.indices.len().max(CATEGORY_CODES + piece.pcs().len()), None);
        let end = self.walker.walk(piece, |one| {
            let instruction = &one.instruction;
            let place = match instruction.is_placed() {
                true => CATEGORY_CODES + instruction.site.index(),
                false => usize::from(instruction.category.code()) % CATEGORY_CODES,
            };
            let own = *self.indices[place].get_or_insert_with(|| {
                self.sites.push(DrawnSite::of(instruction, &self.code, self.generation));
                self.sites.len() as u32 - 1
            });
            grid.add(slot, TimeClass::Idle as usize, one.step.before, one.step.start());
            grid.add(slot, one.class as usize, one.step.start(), one.held_until);
            grid.add(slot, TimeClass::Issuing as usize, one.held_until, one.step.end());
            let DrawnSite { lane, cycles, .. } = self.sites[own as usize];
            if let Some(lane) = lane {
                let issue = one.step.issue();
                grid.add(
                    units,
                    lane.into(),
                    issue,
                    instruction.end().max(issue + i64::from(cycles)),
                );
            }
            if let Some(detail) = &mut detail
                && instruction.time < times.end
                && one.step.end() >= times.start
            {
                detail.add(own, one);
            }
        });
        if has_ended {
            grid.add(slot, TimeClass::Idle as usize, end, info.end);
        }
    }
}
