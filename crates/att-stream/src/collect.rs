//! A sink that keeps everything.

use std::collections::HashMap;

use crate::{
    CounterSample, Diagnostic, Dispatch, Event, Instruction, Notice, Occupancy, OtherSimd,
    Realtime, ShaderData, Sink, StateSpan, StreamInfo, StreamSummary, Wants, WaveInfo, WavePiece,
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
    unfinished: HashMap<u64, Wave>,
}

impl Assembly {
    /// Returns the wave if this was its last piece.
    pub(crate) fn add(&mut self, piece: &WavePiece<'_>) -> Option<Wave> {
        let mut wave = self.unfinished.remove(&piece.info().id).unwrap_or_default();
        wave.info = *piece.info();
        wave.instructions.extend(piece.instructions());
        wave.timeline.extend_from_slice(piece.timeline());
        if piece.is_last() {
            return Some(wave);
        }
        self.unfinished.insert(wave.info.id, wave);
        None
    }
}

/// A [`Sink`] that keeps every record, in the order of delivery.
///
/// It takes about 60 bytes for each executed instruction. Give a large trace a sink that adds up as
/// it goes. Times, wave ids and sites belong to one stream, so use one `Records` for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Records {
    /// The stream's header, if it had a valid one.
    pub stream: Option<StreamInfo>,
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
    /// The stream's totals, once it has ended.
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
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.dispatches.push(*dispatch);
    }

    fn event(&mut self, event: &Event) {
        self.events.push(*event);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.waves.extend(self.assembly.add(piece));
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
        self.diagnostics.push(diagnostic.clone());
    }

    fn end(&mut self, summary: &StreamSummary) {
        self.summary = Some(*summary);
    }
}
