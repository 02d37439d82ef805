//! Walking the code in step with one wave's records.

use std::collections::VecDeque;

use att_records::raw::{Anchor, Timing};
use att_records::{Category, Generation, Pc, WaveInfo};

use crate::barrier::Gap;
use crate::graph::{Edge, Graph, NOWHERE};
use crate::latest_end::LatestEnd;
use crate::line::Special;
use crate::{InstructionSource, Line, LineClass};

/// How many lines in a row may fail to match before the walk gives up.
const MAX_MISSES: u32 = 1000;

/// How many records after a barrier wait are counted, and so the most that a step looks ahead.
const LOOK_AHEAD: u8 = 128;

/// How many records wait to learn whether an anchor follows a jump into the unknown.
const MAX_UNDECIDED: usize = 1 << 15;

/// The cycles of an issue slot on gfx9.
pub(crate) const ISSUE_SLOT_CYCLES: i64 = 4;

/// The cycles of `v_mov_b64` on gfx12, for which the trace reports one.
const MOV64_CYCLES: i64 = 2;

/// Where and how records and code first fell out of step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mismatch {
    pub(crate) index: u64,
    pub(crate) pc: Pc,
    pub(crate) category: Category,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum WalkMode {
    #[default]
    Walking,
    /// In unknown code, until the next anchor.
    Adrift,
    Stopped,
}

/// How far the walk through one wave has come.
#[derive(Clone, Debug, Default)]
pub(crate) struct WalkProgress {
    mode: WalkMode,
    expected: Edge,
    misses: u32,
    /// Each line that was reported as an immediate lets one `s_waitcnt` take any record.
    credits: u64,
    /// The index of the first record that has not been walked.
    pub(crate) index: u64,
    pub(crate) anchors: VecDeque<Anchor>,
    /// The end of the record before the first that is still held.
    pub(crate) previous_end: Option<i64>,
    /// Of all the wave's records so far, as they came and as the walk has lengthened them.
    pub(crate) latest_end: LatestEnd,
    pub(crate) mismatch: Option<Mismatch>,
    /// The index from which the walk carried on as if a jump had not happened.
    pub(crate) lost_jump: Option<u64>,
}

impl WalkProgress {
    /// Leaves all further records unplaced.
    pub(crate) fn give_up(&mut self) {
        self.mode = WalkMode::Stopped;
    }

    /// Whether the walk came out exactly at the end of a wave of `count` records.
    pub(crate) fn reached(&self, count: u64) -> bool {
        self.mode == WalkMode::Walking && self.index == count
    }
}

/// What a walk finds besides sites.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub(crate) gaps: Vec<Gap>,
    /// Places that a wave went to and that have no code.
    pub(crate) missing: Vec<Pc>,
    /// Unknown instructions that no wave had passed before.
    pub(crate) unknown: Vec<(Pc, Line)>,
    pub(crate) has_context: bool,
    /// At least so many records were given a site.
    pub(crate) placed: usize,
}

/// One stretch of a walk, over the records that are at hand.
pub(crate) struct Walk<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) source: &'a mut dyn InstructionSource,
    pub(crate) progress: &'a mut WalkProgress,
    pub(crate) findings: &'a mut Findings,
    pub(crate) generation: Generation,
    pub(crate) info: &'a WaveInfo,
    pub(crate) barrier_waits_excluded: bool,
    /// Whether the wave has no further records.
    pub(crate) last: bool,
    /// The index of the first of `timings`, and the walk's position in them.
    pub(crate) base: u64,
    pub(crate) position: usize,
    pub(crate) timings: &'a mut [Timing],
    pub(crate) sites: &'a mut [u32],
}

/// What the anchors say about the record at the walk's position.
enum Anchoring {
    None,
    At(u32),
    /// The walk has moved on, or is adrift.
    Moved,
    /// It takes the wave's later anchors to tell.
    Undecided,
}

impl Walk<'_> {
    /// Walks as far as it can, and returns how many records are settled.
    pub(crate) fn run(mut self) -> usize {
        let count = self.timings.len();
        let end = if self.last { count } else { self.end_without_later_records() };
        while self.position < end && self.progress.mode != WalkMode::Stopped {
            let next_anchor = self.progress.anchors.front().map(|anchor| self.position_of(anchor));
            if self.progress.mode == WalkMode::Adrift {
                self.position = self.position.max(next_anchor.unwrap_or(end));
                self.progress.mode = next_anchor.map_or(WalkMode::Adrift, |_| WalkMode::Walking);
                continue;
            }
            // A plain match needs no later record. Holding any back costs the next piece a copy of all its own.
            self.match_plainly(next_anchor.map_or(count, |anchor| anchor.min(count)));
            if self.position >= end {
                break;
            }
            match self.apply_anchors() {
                Anchoring::Undecided => break,
                Anchoring::Moved => {}
                Anchoring::At(site) => self.step_anchored(site),
                Anchoring::None => self.step(),
            }
        }
        self.progress.index = self.index();
        if self.progress.mode == WalkMode::Stopped {
            self.progress.anchors.clear();
            return count;
        }
        self.position.min(count)
    }

    /// The position up to which no step looks past the records at hand. A step looks at the next record,
    /// or along a run of those that need no execution unit.
    fn end_without_later_records(&self) -> usize {
        let earliest = self.timings.len().saturating_sub(LOOK_AHEAD.into());
        let ends_run = |timing: &Timing| !needs_no_unit(timing.category());
        earliest + self.timings[earliest..].iter().rposition(ends_run).unwrap_or(0)
    }

    fn index(&self) -> u64 {
        self.base + self.position as u64
    }

    fn position_of(&self, anchor: &Anchor) -> usize {
        anchor.index.saturating_sub(self.base) as usize
    }

    /// The loop that nearly every record goes through.
    ///
    /// Following the code from line to line would be a chain of dependent loads. The lines up to the next
    /// branch lie side by side instead, so that records and lines are compared as two arrays.
    #[inline(always)]
    fn match_plainly(&mut self, end: usize) {
        while self.position < end {
            let run = self.graph.run(self.progress.expected, self.source);
            let records = self.position..end;
            let mut matched = run.place(&self.timings[records.clone()], &mut self.sites[records]);
            if self.position + matched == self.timings.len() && !self.last {
                // How a scaled MFMA is widened depends on the record after it.
                matched -= usize::from(run.scaled_mfmas(matched).last() == Some(matched - 1));
            }
            let Some(&last_site) = run.sites[..matched].last() else { return };
            let before = self.progress.previous_end.unwrap_or(self.info.begin);
            let after = self.info.end;
            let timings = &mut *self.timings;
            let mut latest_end = self.progress.latest_end;
            for place in run.scaled_mfmas(matched) {
                latest_end.note(widen_scaled_mfma(timings, self.position + place, before, after));
            }
            self.progress.latest_end = latest_end;
            let has_jumped = self.timings[self.position + matched - 1].is(Category::Jump);
            self.progress.expected = Edge::from(last_site, has_jumped);
            self.progress.misses = 0;
            self.findings.placed += matched;
            self.position += matched;
        }
    }

    fn apply_anchors(&mut self) -> Anchoring {
        let index = self.index();
        let mut anchored = NOWHERE;
        let mut used = 0;
        while let Some(&anchor) = self.progress.anchors.get(used)
            && anchor.index <= index
        {
            used += 1;
            if anchor.index < index {
                continue;
            }
            if !anchor.pc.is_null() {
                let site = self.graph.anchor(self.info.code_version, anchor.pc, self.source);
                if self.graph.line(site).is_some() {
                    anchored = site;
                    continue;
                }
                self.findings.missing.push(anchor.pc);
            }
            let can_go_on = self.progress.expected != Edge::NONE || anchored != NOWHERE;
            match self.progress.anchors.get(used) {
                Some(next) if next.index <= index => continue,
                None if can_go_on && self.last => {
                    self.progress.lost_jump = Some(index);
                    continue;
                }
                None if can_go_on && self.timings.len() - self.position < MAX_UNDECIDED => {
                    return Anchoring::Undecided;
                }
                _ => {}
            }
            self.progress.anchors.drain(..used);
            self.sites[self.position] = anchored;
            self.progress.mode = WalkMode::Adrift;
            return Anchoring::Moved;
        }
        self.progress.anchors.drain(..used);
        if anchored == NOWHERE { Anchoring::None } else { Anchoring::At(anchored) }
    }

    /// An anchored record is believed, whatever its category.
    fn step_anchored(&mut self, site: u32) {
        let timing = self.timings[self.position];
        if timing.is(Category::Context) {
            self.findings.has_context = true;
            return self.place(site);
        }
        let site = self.graph.past_skips(site, self.source);
        let line = self.graph.line(site);
        if let Some(line) = line.filter(|line| line.special == Special::Unknown) {
            // The anchor names the instruction, which need not be the one that left this record.
            return self.compare_unknown(site, line, timing.category());
        }
        let is_branch = line.is_some_and(|line| line.class == LineClass::Branch);
        self.progress.expected = Edge::from(site, is_branch && timing.is(Category::Jump));
        self.place(site);
        if line.is_some_and(|line| line.special == Special::Barrier9) {
            self.place(site);
        }
    }

    fn place(&mut self, site: u32) {
        if let Some(slot) = self.sites.get_mut(self.position) {
            *slot = site;
            self.findings.placed += usize::from(site != NOWHERE);
        }
        self.position += 1;
    }

    fn step(&mut self) {
        let category = self.timings[self.position].category();
        if category == Category::Context {
            self.findings.has_context = true;
            return self.place(NOWHERE);
        }
        let site = self.expected_site();
        match self.graph.line(site) {
            Some(line) if line.special != Special::Blank && category != Category::Untyped => {
                self.compare(site, line, category);
            }
            line => {
                if line.is_none() && site != NOWHERE {
                    self.findings.missing.push(self.graph.pc(site));
                }
                self.progress.mode = WalkMode::Stopped;
            }
        }
    }

    fn expected_site(&mut self) -> u32 {
        // Some callers present one program at address 0, for waves that have no anchor.
        if self.index() == 0
            && self.progress.expected == Edge::NONE
            && self.generation.major() == 12
        {
            let origin = self.graph.site(0, Pc::NULL, self.source);
            match self.graph.line(origin) {
                Some(line) if line.is_silent() => {
                    self.progress.expected = Edge::from(origin, false)
                }
                Some(_) => return origin,
                None => {}
            }
        }
        self.graph.follow(self.progress.expected, self.source)
    }

    fn compare(&mut self, site: u32, line: Line, category: Category) {
        let before = self.progress.expected;
        let is_gfx9 = self.generation == Generation::Gfx9;
        self.progress.expected = Edge::from(site, false);
        match (line.special, category) {
            (Special::Unknown, _) => return self.compare_unknown(site, line, category),
            (Special::BarrierWait, _) if self.is_silent_wait(site) => {
                // Of several waits in a row, only the first is made up.
                if self.findings.gaps.last().is_none_or(|gap| gap.position != self.position) {
                    self.findings.gaps.push(Gap { position: self.position, site });
                }
                return self.pass_over();
            }
            _ if line.matches(category) => {
                self.progress.expected = Edge::from(site, category == Category::Jump);
            }
            _ if line.class == LineClass::Branch => return self.stop(site, category),
            (Special::Mov64, Category::Valu) => {
                let timing = &mut self.timings[self.position];
                timing.set_duration(
                    i64::from(timing.duration()).max(i64::from(timing.stall()) + MOV64_CYCLES),
                );
                self.progress.latest_end.note(timing.end());
            }
            (Special::ScaledMfma, Category::Valu) => {
                let before = self.progress.previous_end.unwrap_or(self.info.begin);
                let end = widen_scaled_mfma(self.timings, self.position, before, self.info.end);
                self.progress.latest_end.note(end);
            }
            (Special::Barrier9, Category::Message) => {
                self.place(site);
                let is_release = self.category_ahead(0) == Some(Category::Immediate);
                self.progress.misses = 0;
                return self.place(if is_release { site } else { NOWHERE });
            }
            (Special::Barrier9, Category::Immediate) => {}
            (Special::Barrier9, _) => return self.miss(site, category),
            _ if is_gfx9 && self.is_swapped(site, line, category) => {
                self.timings.swap(self.position, self.position + 1);
                self.progress.expected = before;
                return;
            }
            (_, Category::Immediate) if !is_gfx9 && line.is_elidable() => {
                self.progress.credits += 1
            }
            (Special::WaitCount | Special::WaitWithRegister, _) if self.progress.credits > 0 => {
                self.progress.credits -= 1
            }
            _ if line.must_match => return self.stop(site, category),
            _ => return self.miss(site, category),
        }
        self.progress.misses = 0;
        self.place(site);
    }

    /// Sets a record against an instruction of which only the format is known.
    #[cold]
    fn compare_unknown(&mut self, site: u32, line: Line, category: Category) {
        // After a mismatch the walk may be reading data, or the middle of an instruction.
        if self.progress.mismatch.is_none() && self.graph.note_passage(site) {
            self.findings.unknown.push((self.graph.pc(site), line));
        }
        self.progress.expected = Edge::from(site, false);
        let is_its_record = match line.class {
            LineClass::Unknown => false,
            LineClass::Immediate => self.is_from_program_control(site, category),
            _ if line.matches(category) => true,
            _ if category == Category::Immediate && self.generation != Generation::Gfx9 => true,
            _ => return self.miss(site, category),
        };
        if !is_its_record {
            return self.pass_over();
        }
        self.progress.expected = Edge::from(site, category == Category::Jump);
        self.progress.misses = 0;
        self.place(site);
    }

    /// The format of waits also holds branches, mode switches and hints that leave no record. So a
    /// record is taken for that of an unknown one unless the instructions after it need it.
    fn is_from_program_control(&mut self, site: u32, category: Category) -> bool {
        match category {
            Category::Immediate | Category::Message => self.has_record_for_each_immediate(site),
            Category::Salu | Category::Jump | Category::Next => {
                let next = self.graph.follow(Edge::from(site, false), self.source);
                !self.graph.line(next).is_some_and(|next| next.matches(category))
            }
            _ => false,
        }
    }

    fn category_ahead(&self, distance: usize) -> Option<Category> {
        self.timings.get(self.position + distance).map(Timing::category)
    }

    /// Whether this record and the next are in the opposite order to their lines.
    fn is_swapped(&mut self, site: u32, line: Line, category: Category) -> bool {
        if line.namesake().is_none_or(|namesake| self.category_ahead(1) != Some(namesake)) {
            return false;
        }
        let successor = self.graph.successor(site, self.source);
        self.graph.line(successor).and_then(|line| line.namesake()) == Some(category)
    }

    /// A barrier wait left no token if the lines here that need no unit outnumber their records.
    fn is_silent_wait(&mut self, site: u32) -> bool {
        self.barrier_waits_excluded && !self.has_record_for_each_immediate(site)
    }

    /// Whether the run of lines from `site` that need no unit has as long a run of records.
    fn has_record_for_each_immediate(&mut self, site: u32) -> bool {
        let lines = self.graph.immediate_run(site, LOOK_AHEAD, self.source);
        (0..lines).all(|distance| self.category_ahead(distance).is_some_and(needs_no_unit))
    }

    fn miss(&mut self, site: u32, category: Category) {
        let index = self.index();
        let pc = self.graph.pc(site);
        self.progress.mismatch.get_or_insert(Mismatch { index, pc, category });
        self.pass_over();
    }

    fn pass_over(&mut self) {
        self.progress.misses += 1;
        if self.progress.misses >= MAX_MISSES {
            self.progress.mode = WalkMode::Stopped;
        }
    }

    fn stop(&mut self, site: u32, category: Category) {
        self.miss(site, category);
        self.progress.mode = WalkMode::Stopped;
    }
}

fn needs_no_unit(category: Category) -> bool {
    matches!(category, Category::Immediate | Category::Message)
}

/// A scaled MFMA loads its scales in an issue slot of their own, on whichever side has room.
/// `before` and `after` stand in for neighbours that `timings` lacks. Returns its new end.
#[inline(always)]
fn widen_scaled_mfma(timings: &mut [Timing], position: usize, before: i64, after: i64) -> i64 {
    let before = timings[..position].last().map_or(before, Timing::end);
    let after = timings.get(position + 1).map_or(after, |next| next.time);
    let timing = &mut timings[position];
    let earlier = timing.time > before;
    let later = timing.end() + if earlier { 1 } else { ISSUE_SLOT_CYCLES } <= after;
    timing.time -= ISSUE_SLOT_CYCLES * i64::from(earlier);
    let slots = i64::from(earlier) + i64::from(later);
    timing.lengthen(ISSUE_SLOT_CYCLES * slots);
    timing.end()
}
