//! One wave's file, given out piece by piece.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use crate::store::StoredFile;
use att_records::raw::{self, PieceParts, Timing};
use att_stream::{Category, Diagnostic, Error, Listing, Pc, Sink, StateSpan, WaveInfo, WaveState};
use serde::de::MapAccess;

use super::rows::{Fields, JsonCursor, Members, NumberRows, Spill, pass_over, time};

/// How many instructions a piece has at most.
const PIECE_INSTRUCTIONS: usize = 2048;

/// The listing is of another kernel if more than one in so many of a piece's vector instructions lie elsewhere than
/// on a vector instruction, and there are more than so many of those. AMD's decoder itself misplaces a few.
const STRAY_LIMIT: usize = 8;

/// The instructions of a folder's listing, numbered as sites.
#[derive(Debug)]
pub(super) struct Sites {
    pub(super) pcs: Vec<Pc>,
    /// For each site, whether its text is known to be of no vector arithmetic.
    is_other_than_vector: Vec<bool>,
    /// The site of each line number. Profilers count lines from 0, so nearly all are in the vector.
    dense: Vec<u32>,
    sparse: HashMap<i64, u32>,
}

impl Sites {
    pub(super) fn new(lines: &[(i64, Pc)], listing: &Listing) -> Self {
        let others = listing.rows().filter(|(_, text, _)| !text.starts_with("v_"));
        let others: HashSet<Pc> = others.map(|(pc, ..)| pc).collect();
        let mut sites = Self {
            pcs: vec![Pc::NULL],
            is_other_than_vector: vec![false],
            dense: vec![0; 2 * lines.len() + 2],
            sparse: HashMap::new(),
        };
        for &(line, pc) in lines {
            let site = sites.pcs.len() as u32;
            sites.pcs.push(pc);
            sites.is_other_than_vector.push(others.contains(&pc));
            match usize::try_from(line).ok().and_then(|line| sites.dense.get_mut(line)) {
                Some(place) => *place = site,
                None => drop(sites.sparse.insert(line, site)),
            }
        }
        sites
    }

    #[inline]
    fn of(&self, line: i64) -> u32 {
        let dense = usize::try_from(line).ok().and_then(|line| self.dense.get(line));
        dense.or_else(|| self.sparse.get(&line)).copied().unwrap_or(0)
    }

    /// The index of the first record in `piece` that contradicts the listing, if too many do.
    fn first_contradiction(&self, piece: &WaveBuffers) -> Option<usize> {
        let is_vector = |&index: &usize| piece.timings[index].is(Category::Valu);
        let vector = (0..piece.sites.len()).filter(is_vector);
        let mut stray =
            vector.clone().filter(|&index| self.is_other_than_vector[piece.sites[index] as usize]);
        let count = stray.clone().count();
        stray.next().filter(|_| count > STRAY_LIMIT && count * STRAY_LIMIT > vector.count())
    }
}

/// What is read of a file.
pub(super) struct WaveFileContents {
    /// Time, category, stall, duration and line number.
    instructions: NumberRows<5>,
    /// State and duration.
    timeline: NumberRows<2>,
    wants_timeline: bool,
    /// Only our own export has them. 0 means unknown.
    pub(super) lanes: u8,
}

impl Fields for WaveFileContents {
    fn field<'de, A: MapAccess<'de>>(
        &mut self,
        name: &str,
        object: &mut A,
    ) -> Result<(), A::Error> {
        match name {
            "wave" => object.next_value_seed(Members(self)),
            "instructions" => object.next_value_seed(&mut self.instructions),
            "timeline" if self.wants_timeline => object.next_value_seed(&mut self.timeline),
            "lanes" => object.next_value().map(|lanes| self.lanes = lanes),
            _ => pass_over(object),
        }
    }
}

impl WaveFileContents {
    pub(super) fn new(spill: &Arc<Spill>, wants_timeline: bool) -> Self {
        Self {
            instructions: NumberRows::new(spill),
            timeline: NumberRows::new(spill),
            wants_timeline,
            lanes: 0,
        }
    }

    /// The rows that come before any fault are kept.
    pub(super) fn read(&mut self, file: &StoredFile) -> Result<(), Error> {
        crate::json::read_with(file, Members(self))
    }
}

/// What a piece is put together in.
#[derive(Default)]
pub(super) struct WaveBuffers {
    timings: Vec<Timing>,
    sites: Vec<u32>,
    timeline: Vec<StateSpan>,
    /// Counts over all pieces, as the stream's summary has them.
    pub(super) instructions: u64,
    pub(super) placed: u64,
}

pub(super) struct OpenWave {
    info: WaveInfo,
    instructions: JsonCursor<5>,
    timeline: JsonCursor<2>,
    delivered: u64,
    has_begun: bool,
    /// Whether the listing has turned out not to be its code, so that no more is placed.
    has_mismatch: bool,
    /// Where that was found, until it has been said.
    mismatch: Option<Diagnostic>,
    /// Up to when its timeline has been delivered.
    timeline_end: i64,
    /// When its next piece begins.
    pub(super) next_time: i64,
}

impl OpenWave {
    pub(super) fn new(info: WaveInfo, contents: WaveFileContents) -> Self {
        Self {
            info,
            instructions: JsonCursor::new(contents.instructions),
            timeline: JsonCursor::new(contents.timeline),
            delivered: 0,
            has_begun: false,
            has_mismatch: false,
            mismatch: None,
            timeline_end: info.begin,
            next_time: info.begin,
        }
    }

    /// Fills `buffers` with its next piece, and returns whether that is the last. `sites` is `None` if no
    /// instruction is to be placed.
    pub(super) fn fill(
        &mut self,
        sites: Option<&Sites>,
        buffers: &mut WaveBuffers,
    ) -> io::Result<bool> {
        buffers.timings.clear();
        buffers.sites.clear();
        buffers.timeline.clear();
        while buffers.timings.len() < PIECE_INSTRUCTIONS
            && let Some([when, code, stall, duration, line]) =
                self.instructions.next_if(|_| true)?
        {
            let category = Category::from_code(code as u8).unwrap_or(Category::None);
            let site = sites.map_or(0, |sites| sites.of(line));
            buffers.timings.push(Timing::new(category, time(when), time(duration), time(stall)));
            buffers.sites.push(site);
            buffers.instructions += u64::from(category != Category::Context);
        }
        if let Some(sites) = sites {
            self.hold_against(sites, buffers);
        }
        let is_placed =
            |(timing, site): &(&Timing, &u32)| **site != 0 && !timing.is(Category::Context);
        buffers.placed +=
            buffers.timings.iter().zip(&buffers.sites).filter(is_placed).count() as u64;
        let next = self.instructions.peek()?.map(|[when, ..]| time(when));
        self.next_time = next.unwrap_or(self.info.end).max(self.next_time);
        while buffers.timeline.len() < 4 * PIECE_INSTRUCTIONS
            && let Some([state, duration]) =
                self.timeline.next_if(|_| next.is_none_or(|next| self.timeline_end < next))?
        {
            let span = raw::span(WaveState::from_code(state as u8).unwrap_or_default(), duration);
            self.timeline_end = self.timeline_end.saturating_add(span.duration.into());
            buffers.timeline.push(span);
        }
        Ok(next.is_none() && self.timeline.peek()?.is_none())
    }

    /// Takes the places from the instructions in `buffers` if the listing is not their code.
    fn hold_against(&mut self, sites: &Sites, buffers: &mut WaveBuffers) {
        if !self.has_mismatch
            && let Some(index) = sites.first_contradiction(buffers)
        {
            let pc = sites.pcs[buffers.sites[index] as usize];
            let kind =
                raw::mismatch(self.info.id, self.delivered + index as u64, pc, Category::Valu);
            let mut diagnostic = raw::diagnostic(kind, 0);
            diagnostic.dispatch = self.info.dispatch;
            self.mismatch = Some(diagnostic);
            self.has_mismatch = true;
        }
        if self.has_mismatch {
            buffers.sites.fill(0);
        }
    }

    /// Gives `sink` the piece that is in `buffers`.
    pub(super) fn deliver(
        &mut self,
        buffers: &WaveBuffers,
        pcs: &[Pc],
        is_last: bool,
        horizon: i64,
        sink: &mut dyn Sink,
    ) {
        if let Some(mismatch) = self.mismatch.take() {
            sink.diagnostic(&mismatch);
        }
        let parts = PieceParts {
            info: &self.info,
            first: !std::mem::replace(&mut self.has_begun, true),
            last: is_last,
            first_index: self.delivered,
            horizon,
            timings: &buffers.timings,
            sites: &buffers.sites,
            pcs,
            timeline: &buffers.timeline,
        };
        sink.wave(&parts.into_piece());
        self.delivered += buffers.timings.len() as u64;
    }
}
