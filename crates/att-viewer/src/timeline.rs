//! The waves of one dispatch on one engine as the page draws them: in bins, and instruction by instruction.

use std::ops::Range;

use att_analysis::TimeClass;
use att_analysis::measures::SharedUnits;
use att_analysis::model::{Executed, Retimer, Walker};
use att_decoder::isa::Unit;
use att_decoder::{Category, Code, Generation, Instruction, Pc, Sink, Trace, Wants, WavePiece};
use serde::Serialize;

use crate::detail::{Detail, PageWave};
use crate::keys::key;
use crate::lanes::{Bins, Lanes, UnitLane};
use crate::signals::ShownSignals;

/// No matrix instruction holds its unit for longer after the last instruction of a piece.
const MATRIX_REACH_CYCLES: i64 = 128;

/// The use of the shared units goes into the bins in stretches of at least so many cycles.
const SETTLED_CYCLES: i64 = 1 << 14;

/// Room for every [`Category::code`].
const CATEGORY_CODES: usize = 16;

/// What is drawn of the instruction at a site.
#[derive(Clone, Copy, Debug)]
struct DrawnSite {
    pc: Pc,
    category: Category,
    lane: Option<UnitLane>,
    /// For how long it holds its unit at least.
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
    /// What it leaves out.
    pub(crate) note: Option<String>,
    /// Whether asking again later gives more.
    pub(crate) is_growing: bool,
}

/// The instructions that the single instructions of a timeline refer to, in the order of their first use.
#[derive(Debug, Default)]
struct DrawnSites {
    /// For each category of what has no place, and then each site of the stream, its index in `sites`.
    indices: Vec<Option<u32>>,
    sites: Vec<DrawnSite>,
}

impl DrawnSites {
    fn index_of(&mut self, executed: &Executed<'_>) -> u32 {
        let Instruction { pc, category, site, .. } = executed.instruction;
        let place = if executed.instruction.is_placed() {
            CATEGORY_CODES + site.index()
        } else {
            usize::from(category.code()) % CATEGORY_CODES
        };
        self.indices.resize(self.indices.len().max(place + 1), None);
        *self.indices[place].get_or_insert_with(|| {
            let lane = lane_of(executed.unit());
            self.sites.push(DrawnSite { pc, category, lane, cycles: executed.matrix_cycles() });
            self.sites.len() as u32 - 1
        })
    }
}

fn lane_of(unit: Option<Unit>) -> Option<UnitLane> {
    match unit? {
        Unit::Matrix => Some(UnitLane::Matrix),
        Unit::Vector => Some(UnitLane::Vector),
        Unit::Scalar | Unit::ScalarMemory => Some(UnitLane::Scalar),
        Unit::VectorMemory => Some(UnitLane::Memory),
        Unit::Lds => Some(UnitLane::Lds),
        _ => None,
    }
}

/// It must be given the waves of one dispatch only, and be [finished](Self::finish) after the last.
#[derive(Debug)]
pub(crate) struct Timeline {
    code: Code,
    retimer: Retimer,
    walker: Walker,
    sites: DrawnSites,
    shared_units: SharedUnits,
    /// Up to when the bins have the use of those.
    settled: i64,
    pub(crate) lanes: Lanes,
    pub(crate) detail: Detail,
    pub(crate) extent: Option<Range<i64>>,
}

impl Timeline {
    pub(crate) fn new(trace: &Trace, lanes: Lanes, detail: Detail) -> Self {
        let code = trace.code().clone();
        let generation = trace.generation().unwrap_or(Generation::Gfx9);
        Self {
            retimer: Retimer::new(&code, generation),
            walker: Walker::new(code.clone(), generation),
            code,
            sites: DrawnSites::default(),
            shared_units: SharedUnits::default(),
            settled: i64::MIN,
            lanes,
            detail,
            extent: None,
        }
    }

    pub(crate) fn finish(&mut self) {
        self.settle(i64::MAX);
    }

    /// Puts the use of the shared units before `time` into the bins. No later instruction may begin before that.
    fn settle(&mut self, time: i64) {
        let Some(extent) = &self.extent else { return };
        let times = self.settled.max(extent.start)..time.min(extent.end);
        self.settled = self.settled.max(times.end);
        self.lanes.add_shared(times, |bin| self.shared_units.within(bin));
        self.shared_units.forget_before(self.settled);
    }

    pub(crate) fn picture(&self, times: &Range<i64>, most_bins: usize) -> Picture {
        let row = |site: &DrawnSite| {
            let lane = site.lane.map(|lane| lane as u8);
            match self.code.text(site.pc).filter(|_| !site.pc.is_null()) {
                Some((text, _)) => (key(site.pc), text, lane, site.cycles),
                None => {
                    (String::new(), format!("({}, without code)", site.category.name()), lane, 0)
                }
            }
        };
        Picture {
            bins: self.lanes.bins(times, most_bins),
            waves: self.detail.waves(),
            sites: self.sites.sites[..self.detail.used_sites()].iter().map(row).collect(),
            ..Picture::default()
        }
    }
}

impl Sink for Timeline {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let horizon = piece.horizon();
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
        let mut detail = None;
        if info.begin < times.end && until >= times.start {
            let shown = piece.instructions().filter(is_shown).count() as u64;
            detail = self.detail.admit(info, shown, until);
        }
        let grid = self.lanes.grid;
        let (slot, units) = self.lanes.of(info.simd, info.slot);
        let end = self.walker.walk(piece, |one| {
            let instruction = &one.instruction;
            grid.add(slot, TimeClass::Idle as usize, one.step.before, one.step.start());
            grid.add(slot, one.class as usize, one.step.start(), one.held_until);
            grid.add(slot, TimeClass::Issuing as usize, one.held_until, one.step.end());
            match lane_of(one.unit()) {
                Some(UnitLane::Memory | UnitLane::Lds) => {
                    self.shared_units.add(instruction, one.unit())
                }
                Some(lane) => {
                    let issue = one.step.issue();
                    let end = instruction.end().max(issue + i64::from(one.matrix_cycles()));
                    grid.add(units, lane as usize, issue, end);
                }
                None => {}
            }
            if let Some(detail) = &mut detail
                && one.step.end() >= times.start
                // The first instruction past the end says what the gap before it is.
                && !detail.reaches(times.end)
            {
                detail.add(self.sites.index_of(one), one);
            }
        });
        if has_ended {
            grid.add(slot, TimeClass::Idle as usize, end, info.end);
        }
        if horizon.saturating_sub(self.settled) >= SETTLED_CYCLES {
            self.settle(horizon);
        }
    }
}
