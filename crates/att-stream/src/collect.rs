//! A sink that keeps everything.

use std::collections::HashMap;

use crate::{
    CounterSample, Diagnostic, DiagnosticKind, Dispatch, Event, Instruction, Notice, Occupancy,
    OtherSimd, Realtime, ShaderData, Sink, StateSpan, StreamInfo, StreamSummary, Wants, WaveInfo,
    WavePiece,
};

/// A whole wave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Wave {
    /// Where and when it ran.
    pub info: WaveInfo,
    /// Its instructions, in program order.
    pub instructions: Vec<Instruction>,
    /// Its states, end to end from its begin.
    pub timeline: Vec<StateSpan>,
}

/// Puts waves together from their pieces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Assembly {
    /// By engine and id.
    unfinished: HashMap<(Option<u32>, u64), Wave>,
}

impl Assembly {
    /// Returns the wave if this was its last piece.
    pub(crate) fn add(&mut self, piece: &WavePiece<'_>) -> Option<Wave> {
        let key = (piece.info().engine, piece.info().id);
        let mut wave = self.unfinished.remove(&key).unwrap_or_default();
        wave.info = *piece.info();
        wave.instructions.extend(piece.instructions());
        wave.timeline.extend_from_slice(piece.timeline());
        if piece.is_last() {
            return Some(wave);
        }
        self.unfinished.insert(key, wave);
        None
    }
}

/// A stream's number is shifted by so many bits to make its first wave's id.
const STREAM_SHIFT: u32 = 40;

/// One of the streams in [`Records`], and the index of its first record in each list. Those of the next stream follow
/// its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RecordedStream {
    /// Its header and engine.
    pub info: StreamInfo,
    /// In [`Records::dispatches`].
    pub dispatches: usize,
    /// In [`Records::events`].
    pub events: usize,
    /// In [`Records::waves`].
    pub waves: usize,
    /// In [`Records::occupancy`].
    pub occupancy: usize,
    /// In [`Records::counters`].
    pub counters: usize,
    /// In [`Records::shader_data`].
    pub shader_data: usize,
    /// In [`Records::other_simd`].
    pub other_simd: usize,
    /// In [`Records::realtime`].
    pub realtime: usize,
    /// In [`Records::diagnostics`].
    pub diagnostics: usize,
}

/// A [`Sink`] that keeps every record, in the order of delivery.
///
/// It takes about 60 bytes for each executed instruction. Give a large trace a sink that adds up as
/// it goes.
///
/// It can take several streams. Each then has its own clock, sites and dispatches, and [`streams`](Self::streams) says
/// which records are its own. The ids of the waves of the nth stream start at n × 2^40, so that none collide.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Records {
    /// The header of the latest stream, if it had a valid one.
    pub stream: Option<StreamInfo>,
    /// All streams, in order.
    #[cfg_attr(feature = "serde", serde(default))]
    pub streams: Vec<RecordedStream>,
    /// Kernel launches.
    pub dispatches: Vec<Dispatch>,
    /// Events.
    pub events: Vec<Event>,
    /// Traced waves.
    pub waves: Vec<Wave>,
    /// Starts and ends of all waves.
    pub occupancy: Vec<Occupancy>,
    /// Counter samples.
    pub counters: Vec<CounterSample>,
    /// Values written by waves.
    pub shader_data: Vec<ShaderData>,
    /// Memory instructions of the neighbouring SIMD.
    pub other_simd: Vec<OtherSimd>,
    /// Readings of the constant-rate clock.
    pub realtime: Vec<Realtime>,
    /// The rate of that clock in hertz.
    pub realtime_frequency: Option<u64>,
    /// Warnings of the C interface.
    pub notices: Vec<Notice>,
    /// Findings.
    pub diagnostics: Vec<Diagnostic>,
    /// The totals of the latest stream, once it has ended.
    pub summary: Option<StreamSummary>,
    #[cfg_attr(feature = "serde", serde(skip))]
    assembly: Assembly,
}

impl Sink for Records {
    fn wants(&self) -> Wants {
        Wants::ALL | Wants::WHOLE_WAVES
    }

    fn begin(&mut self, stream: &StreamInfo) {
        self.stream = Some(*stream);
        self.streams.push(RecordedStream {
            info: *stream,
            dispatches: self.dispatches.len(),
            events: self.events.len(),
            waves: self.waves.len(),
            occupancy: self.occupancy.len(),
            counters: self.counters.len(),
            shader_data: self.shader_data.len(),
            other_simd: self.other_simd.len(),
            realtime: self.realtime.len(),
            diagnostics: self.diagnostics.len(),
        });
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.dispatches.push(*dispatch);
    }

    fn event(&mut self, event: &Event) {
        self.events.push(*event);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let Some(mut wave) = self.assembly.add(piece) else { return };
        // The streams of different engines can be under way at once.
        let stream = self.streams.iter().rposition(|stream| stream.info.engine == wave.info.engine);
        wave.info.id += (stream.unwrap_or(0) as u64) << STREAM_SHIFT;
        self.waves.push(wave);
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.occupancy.extend_from_slice(batch);
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        self.counters.extend_from_slice(batch);
    }

    fn shader_data(&mut self, batch: &[ShaderData]) {
        self.shader_data.extend_from_slice(batch);
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        self.other_simd.extend_from_slice(batch);
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        self.realtime.extend_from_slice(batch);
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        self.realtime_frequency = Some(hertz);
    }

    fn notice(&mut self, notice: Notice) {
        self.notices.push(notice);
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        let mut diagnostic = diagnostic.clone();
        if let DiagnosticKind::Mismatch { wave, .. } | DiagnosticKind::Untrusted { wave, .. } =
            &mut diagnostic.kind
        {
            *wave += (self.streams.len().saturating_sub(1) as u64) << STREAM_SHIFT;
        }
        self.diagnostics.push(diagnostic);
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.summary = Some(*summary);
    }
}
