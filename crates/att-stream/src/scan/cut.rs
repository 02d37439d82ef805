//! Standalone traces of part of a stream.

use std::io::{self, Read, Write};
use std::ops::{Range, RangeBounds};

use att_machine::registers::{Pipe, Registers};
use att_machine::{Location, LocationMap, Resident};
use att_tokens::{gfx9, rdna};

use super::finder::{Context, FoundToken, Hit, Interest, StreamFinder, TokenFormat};
use super::phases::PhaseFinder;
use super::{HIGH_NIBBLE, LOW_NIBBLE, NIBBLE_BITS};
use crate::limits::MAX_CUTS;
use crate::stream::HEADER_BYTES;
use crate::{Dispatch, Error, Generation};

/// How much of a cut is copied at a time.
const COPY_BYTES: usize = 64 << 10;

/// A stretch of a stream between token boundaries, and the state that makes it a trace of its own.
///
/// It decodes to the same waves as that stretch of the stream, with a clock that starts anew. Waves
/// that began earlier lose their PCs. It has only those readings of the constant-rate clock that lie within it, and
/// neither their rate nor the interval of counters.
///
/// ```
/// use att_decoder::Cut;
///
/// # let stream = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"),
/// #     "/../../samples/gemm/1_1_shader_engine_0_1.att"))?;
/// let cut = &Cut::of_dispatches(&stream[..], |dispatch| dispatch.index == 0)?[0];
/// let mut trace = Vec::new();
/// cut.write(&stream[cut.byte_range().start as usize..], &mut trace)?;
/// # Ok::<(), att_decoder::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cut {
    bits: Range<u64>,
    dispatches: Range<u32>,
    state: CutState,
}

/// What the tokens before a cut have left.
#[derive(Clone, Debug)]
struct CutState {
    format: TokenFormat,
    registers: Registers,
    context: Context,
}

/// What a token means for where a cut ends.
enum CutStep {
    Dispatch(Dispatch),
    Launch(Location, Pipe),
    End(Location),
    Other,
}

impl CutState {
    fn new(format: &TokenFormat) -> Self {
        Self { format: *format, registers: Registers::default(), context: Context::default() }
    }

    /// The state for a cut that begins with `hit`.
    fn before(&self, hit: Hit) -> Self {
        let mut state = self.clone();
        if let Hit::Gfx9(token) = hit {
            state.context.timestamp = token.timestamp_before();
        }
        state
    }

    fn take(&mut self, hit: Hit) -> CutStep {
        if let Some(FoundToken::Dispatch(dispatch)) = self.format.apply(&mut self.registers, hit) {
            return CutStep::Dispatch(dispatch);
        }
        match hit {
            Hit::Gfx9(token) => gfx9_step(token.payload()),
            Hit::Rdna(token) => self.take_rdna(token.kind(self.format.generation), token.bits()),
        }
    }

    fn take_rdna(&mut self, kind: rdna::Kind, bits: u128) -> CutStep {
        let generation = self.format.generation;
        let payload = rdna::Payload::read(kind, bits, generation);
        if generation == Generation::Gfx1250 {
            self.context.recent_slots.follow(&payload);
        }
        match payload {
            // The longer form begins with the fields of the shorter.
            rdna::Payload::WaveStart(_) | rdna::Payload::WaveStartExt(_) => {
                let rdna::WaveStart { shader_array, wgp, simd, slot, me, pipe, .. } =
                    rdna::WaveStart::read(bits, generation);
                CutStep::Launch(Location::new(shader_array, wgp, simd, slot), Pipe { me, pipe })
            }
            rdna::Payload::WaveEnd(rdna::WaveEnd { shader_array, wgp, simd, slot, .. }) => {
                CutStep::End(Location::new(shader_array, wgp, simd, slot))
            }
            rdna::Payload::Header(_) => {
                let header = (bits as u64).to_le_bytes();
                if Generation::detect(&header) == Ok(generation) {
                    self.format.header = header;
                }
                CutStep::Other
            }
            _ => CutStep::Other,
        }
    }
}

fn gfx9_step(payload: gfx9::Payload) -> CutStep {
    match payload {
        gfx9::Payload::WaveStart(gfx9::WaveStart {
            shader_array,
            cu,
            simd,
            slot,
            me,
            pipe,
            ..
        }) => CutStep::Launch(Location::new(shader_array, cu, simd, slot), Pipe { me, pipe }),
        gfx9::Payload::WaveEnd(gfx9::WaveEnd { shader_array, cu, simd, slot, .. }) => {
            CutStep::End(Location::new(shader_array, cu, simd, slot))
        }
        _ => CutStep::Other,
    }
}

/// Follows the waves of the chosen dispatches. The last cut is open while its end is [`OPEN`].
#[derive(Default)]
struct Planner {
    cuts: Vec<Cut>,
    /// For each pipe, the latest dispatch if it is chosen.
    chosen: [Option<u32>; Pipe::COUNT],
    running: LocationMap,
    running_count: usize,
}

const OPEN: u64 = u64::MAX;

impl Planner {
    fn dispatch(&mut self, dispatch: &Dispatch, is_chosen: bool, state: impl FnOnce() -> CutState) {
        let Dispatch { index, bit_offset: start, me, pipe, .. } = *dispatch;
        self.chosen[Pipe { me, pipe }.index()] = is_chosen.then_some(index);
        let is_full = self.cuts.len() == MAX_CUTS;
        match self.cuts.last_mut() {
            _ if !is_chosen => self.close(start),
            // Two cuts must not share a byte, so that they can be written in one pass.
            Some(last) if last.bits.end.saturating_add(NIBBLE_BITS) >= start || is_full => {
                last.bits.end = OPEN;
                last.dispatches.end = index.saturating_add(1);
            }
            _ => {
                let dispatches = index..index.saturating_add(1);
                self.cuts.push(Cut { bits: start..OPEN, dispatches, state: state() });
            }
        }
    }

    fn launch(&mut self, location: Location, pipe: Pipe, bit_offset: u64) {
        self.end(location);
        let Some(dispatch) = self.chosen[pipe.index()] else {
            return self.close(bit_offset);
        };
        *self.running.at(location) = Some(Resident::default());
        self.running_count += 1;
        // The dispatch's cut goes on after all, and takes in any that have begun since.
        let own = self.cuts.partition_point(|cut| cut.dispatches.start <= dispatch);
        let later = self.cuts.drain(own..).next_back();
        if let Some(cut) = self.cuts.last_mut() {
            cut.bits.end = OPEN;
            cut.dispatches.end = later.map_or(cut.dispatches.end, |later| later.dispatches.end);
        }
    }

    fn end(&mut self, location: Location) {
        self.running_count -= usize::from(self.running.at(location).take().is_some());
    }

    /// Other work begins here, which ends the cut unless its own waves still run.
    fn close(&mut self, bit_offset: u64) {
        if self.running_count == 0
            && let Some(last) = self.cuts.last_mut()
        {
            last.bits.end = last.bits.end.min(bit_offset);
        }
    }
}

impl Cut {
    /// Reads a stream and plans cuts, in order, for the dispatches that `choose` accepts.
    ///
    /// A cut runs from a dispatch until its waves have ended and other work begins. Chosen
    /// dispatches that follow each other share one, and it also holds what overlaps them.
    ///
    /// # Errors
    ///
    /// Fails if the stream cannot be read or is no trace.
    pub fn of_dispatches(
        stream: impl Read,
        mut choose: impl FnMut(&Dispatch) -> bool,
    ) -> Result<Vec<Self>, Error> {
        let mut stream = PhaseFinder::new(stream);
        let mut planner = Planner::default();
        let mut state = None;
        let length = StreamFinder::new(Interest::Waves).read(&mut stream, &mut |format, hit| {
            let state = state.get_or_insert_with(|| CutState::new(format));
            match state.take(hit) {
                CutStep::Dispatch(dispatch) => {
                    planner.dispatch(&dispatch, choose(&dispatch), || state.before(hit))
                }
                CutStep::Launch(location, pipe) => planner.launch(location, pipe, hit.bit_offset()),
                CutStep::End(location) => planner.end(location),
                CutStep::Other => {}
            }
        })?;
        let phases = stream.finish();
        for cut in &mut planner.cuts {
            cut.bits.end = cut.bits.end.min(length * 8);
            cut.state.context.phase = phases.get(&cut.bits.start).copied();
        }
        Ok(planner.cuts)
    }

    /// Reads a stream and plans a cut of the tokens that start within a range of its bytes, if there
    /// are any.
    ///
    /// # Errors
    ///
    /// Fails if the stream cannot be read or is no trace.
    pub fn of_bytes(
        mut stream: impl Read,
        bytes: impl RangeBounds<u64>,
    ) -> Result<Option<Self>, Error> {
        let bytes = crate::bounds::within(bytes, 0..u64::MAX);
        let starts = bytes.start.max(HEADER_BYTES as u64)..bytes.end;
        let mut cut: Option<Self> = None;
        let mut state = None;
        let mut dispatches = 0u32;
        let finder = StreamFinder::new(Interest::Boundaries);
        let length = finder.read(&mut stream, &mut |format, hit| {
            let state = state.get_or_insert_with(|| CutState::new(format));
            let offset = hit.bit_offset();
            let is_within = starts.contains(&(offset / 8));
            // The preamble sets the clock in place of such a token.
            let sets_clock = matches!(hit, Hit::Gfx9(token) if token.can_set_clock());
            if is_within && !sets_clock && cut.is_none() {
                cut = Some(Self {
                    bits: offset..OPEN,
                    dispatches: dispatches..dispatches,
                    state: state.before(hit),
                });
            }
            if let CutStep::Dispatch(_) = state.take(hit) {
                dispatches = dispatches.saturating_add(1);
            }
            match &mut cut {
                Some(cut) if is_within => cut.dispatches.end = dispatches,
                Some(cut) => cut.bits.end = cut.bits.end.min(offset),
                None => {}
            }
        })?;
        Ok(cut.map(|cut| Self { bits: cut.bits.start..cut.bits.end.min(length * 8), ..cut }))
    }

    /// The bytes of the stream that it needs. It may use only half of the first and of the last.
    pub fn byte_range(&self) -> Range<u64> {
        self.bits.start / 8..self.bits.end.div_ceil(8)
    }

    /// The [`index`](Dispatch::index) of each dispatch from the first chosen one to the last.
    pub fn dispatches(&self) -> Range<u32> {
        self.dispatches.clone()
    }

    /// Writes the standalone trace. `bytes` must stand at the start of
    /// [`byte_range`](Self::byte_range), and is left at its end.
    ///
    /// # Errors
    ///
    /// Fails if reading or writing does, or if `bytes` ends early.
    pub fn write(&self, mut bytes: impl Read, mut output: impl Write) -> io::Result<()> {
        let CutState { format, registers, context } = &self.state;
        output.write_all(&format.preamble(registers, context))?;
        let Range { mut start, end } = self.byte_range();
        let mut buffer = vec![0; COPY_BYTES];
        while start < end {
            let piece = &mut buffer[..(end - start).min(COPY_BYTES as u64) as usize];
            bytes.read_exact(piece)?;
            // Half a byte that belongs to a token outside becomes padding.
            if start * 8 < self.bits.start {
                piece[0] &= HIGH_NIBBLE;
            }
            start += piece.len() as u64;
            if start * 8 > self.bits.end {
                piece[piece.len() - 1] &= LOW_NIBBLE;
            }
            output.write_all(piece)?;
        }
        output.flush()
    }
}
