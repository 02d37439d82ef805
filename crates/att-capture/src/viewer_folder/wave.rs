//! One wave's file, given out piece by piece.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use crate::store::StoredFile;
use att_records::raw::{self, PieceParts, Timing};
use att_stream::{Category, Error, Pc, Sink, StateSpan, WaveInfo, WaveState};
use serde::de::MapAccess;

use super::rows::{Fields, JsonCursor, Members, NumberRows, Spill, pass_over, time};

/// How many instructions a piece has at most.
const PIECE_INSTRUCTIONS: usize = 2048;

/// The instructions of a folder's listing, numbered as sites.
#[derive(Debug)]
pub(super) struct Sites {
    pub(super) pcs: Vec<Pc>,
    /// The site of each line number. Profilers count lines from 0, so nearly all are in the vector.
    dense: Vec<u32>,
    sparse: HashMap<i64, u32>,
}

impl Sites {
    pub(super) fn new(lines: &[(i64, Pc)]) -> Self {
        let mut sites = Self {
            pcs: vec![Pc::NULL],
            dense: vec![0; 2 * lines.len() + 2],
            sparse: HashMap::new(),
        };
        for &(line, pc) in lines {
            let site = sites.pcs.len() as u32;
            sites.pcs.push(pc);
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
            buffers.placed += u64::from(site != 0 && category != Category::Context);
        }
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

    /// Gives `sink` the piece that is in `buffers`.
    pub(super) fn deliver(
        &mut self,
        buffers: &WaveBuffers,
        pcs: &[Pc],
        is_last: bool,
        horizon: i64,
        sink: &mut dyn Sink,
    ) {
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
