//! Perfetto's native trace format.

mod proto;
mod tracks;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use att_analysis::markers::{Marker, MarkerEnd, Markers};
use att_stream::{
    Code, CounterSample, Dispatch, Event, Instruction, Occupancy, Pc, Sink, StreamSummary, Wants,
    WavePiece, WaveState,
};

use crate::ClockCurve;
use tracks::{PerfettoTrack, Scale, Seat, Tracks, number, text};

/// How many dispatches can wait for their last wave.
const MAX_OPEN_DISPATCHES: usize = 1 << 17;

/// How many slices can overlap. A further one waits in the last lane, and loses that much of its length.
const MAX_LANES: usize = 64;

const COUNTER_BANKS: u8 = 4;

/// Writes a timeline for <https://ui.perfetto.dev>, with tracks by engine, CU, SIMD and slot.
#[derive(Debug)]
pub struct Perfetto<W> {
    /// A stream's markers and its other records take turns with it.
    tracks: RefCell<Tracks<W>>,
    has_instructions: bool,
}

impl<W: Write> Perfetto<W> {
    /// A timeline that is written to `writer`.
    pub fn new(writer: W) -> Self {
        Self { tracks: RefCell::new(Tracks::new(writer)), has_instructions: false }
    }

    /// Whether each executed instruction becomes a slice. That takes about 45 bytes for each.
    ///
    /// Real time is then shown 1,000 times slower, since Perfetto counts in nanoseconds and a cycle is
    /// shorter. The name of each stream's track says so.
    #[must_use]
    pub fn with_instructions(self, has_instructions: bool) -> Self {
        Self { has_instructions, ..self }
    }

    /// Names the streamed counters, in order.
    #[must_use]
    pub fn with_counter_names(mut self, names: Vec<String>) -> Self {
        self.tracks.get_mut().counter_names = names;
        self
    }

    /// The sink for one stream. Without a clock a cycle is shown as a nanosecond, and the name
    /// of the stream's track says so.
    pub fn stream<'a>(
        &'a mut self,
        name: &str,
        code: &'a Code,
        clock: Option<ClockCurve>,
    ) -> impl Sink + use<'a, W> {
        let scale = match clock {
            Some(curve) if self.has_instructions => Scale::Picosecond(curve),
            Some(curve) => Scale::Nanosecond(curve),
            None => Scale::Cycle,
        };
        self.tracks.get_mut().begin_stream(name, scale);
        let tracks = &self.tracks;
        let stream = StreamTracks {
            tracks,
            code,
            has_instructions: self.has_instructions,
            dispatches: BTreeMap::new(),
            dispatch_lanes: SliceLanes::default(),
            instruction_lanes: HashMap::new(),
            resident: BTreeMap::new(),
            cu_waves: HashMap::new(),
            state_times: HashMap::new(),
            site_names: Vec::new(),
            kernel: None,
        };
        let markers =
            Markers::new(code.clone(), move |marker| put_marker(&mut tracks.borrow_mut(), marker));
        (stream, markers)
    }

    /// Flushes and returns the writer.
    ///
    /// # Errors
    ///
    /// Gives the first error of writing.
    pub fn finish(self) -> io::Result<W> {
        self.tracks.into_inner().output.finish()
    }
}

impl Perfetto<&mut dyn Write> {
    /// The same as [`stream`](Self::stream), but compiled here, and so fast however little the caller's crate is optimised.
    #[inline(never)]
    pub fn boxed_stream<'a>(
        &'a mut self,
        name: &str,
        code: &'a Code,
        clock: Option<ClockCurve>,
    ) -> Box<dyn Sink + 'a> {
        Box::new(self.stream(name, code, clock))
    }
}

fn put_marker<W: Write>(tracks: &mut Tracks<W>, marker: &Marker<'_>) {
    let Marker { writer, scope, .. } = marker;
    let track =
        PerfettoTrack::Markers([writer.cu, writer.simd, writer.slot], marker.parents.len() as u16);
    let mut notes = Vec::new();
    if !matches!(marker.ending, MarkerEnd::Closed | MarkerEnd::Point) {
        notes.push(text("ending", marker.ending.name().into()));
    }
    if !scope.payload.is_empty() {
        notes.push(text("payload", format!("{:x?}", scope.payload)));
    }
    match marker.ending {
        MarkerEnd::Point => tracks.instant(track, scope.begin, &scope.name.label(), notes),
        MarkerEnd::Unopened => tracks.instant(track, scope.begin, "exit without a scope", notes),
        _ => tracks.slice(track, [scope.begin, marker.end], &scope.name.label(), notes),
    }
}

/// Tracks side by side, since slices on one track must not overlap. It holds when each is free.
#[derive(Default)]
struct SliceLanes(Vec<i64>);

impl SliceLanes {
    /// The first lane with room for a slice, and the slice's begin and end there.
    fn take(&mut self, begin: i64, end: i64) -> (usize, [i64; 2]) {
        let free = self.0.iter().position(|&free| free <= begin);
        let lane = free.unwrap_or(self.0.len().min(MAX_LANES - 1));
        self.0.resize(self.0.len().max(lane + 1), i64::MIN);
        let begin = begin.max(self.0[lane]);
        self.0[lane] = end.max(begin);
        (lane, [begin, self.0[lane]])
    }
}

struct StreamTracks<'a, W> {
    tracks: &'a RefCell<Tracks<W>>,
    code: &'a Code,
    has_instructions: bool,
    /// Each with the time of its latest wave.
    dispatches: BTreeMap<u32, (Dispatch, i64)>,
    dispatch_lanes: SliceLanes,
    instruction_lanes: HashMap<Seat, SliceLanes>,
    /// When the wave in each taken slot began.
    resident: BTreeMap<Seat, i64>,
    cu_waves: HashMap<u8, i64>,
    /// For each wave that has more pieces to come, the end of its timeline so far.
    state_times: HashMap<u64, i64>,
    site_names: Vec<u64>,
    /// The latest entry point and its name.
    kernel: Option<(Pc, u64)>,
}

impl<W: Write> StreamTracks<'_, W> {
    fn kernel_name(&self, entry: Pc) -> String {
        match self.code.function_extent(entry) {
            Some(function) => function.demangled.to_owned(),
            None if entry.is_null() => "unknown kernel".to_owned(),
            None => format!("kernel at {entry}"),
        }
    }

    fn close_oldest_dispatch(&mut self) {
        let Some((_, (dispatch, end))) = self.dispatches.pop_first() else { return };
        let (lane, times) = self.dispatch_lanes.take(dispatch.time, end);
        let notes = [
            ("dispatch", dispatch.index),
            ("vgprs", dispatch.vgprs),
            ("lds_bytes", dispatch.lds_bytes),
        ];
        let notes = notes.map(|(name, value)| number(name, value.into())).into();
        let name = self.kernel_name(dispatch.entry);
        self.tracks.borrow_mut().slice(PerfettoTrack::Dispatches(lane as u16), times, &name, notes);
    }

    fn site_name(&mut self, instruction: &Instruction, tracks: &mut Tracks<W>) -> u64 {
        if !instruction.is_placed() {
            return tracks.name(instruction.category.name());
        }
        let name = &mut self.site_names[instruction.site.index()];
        if *name == 0 {
            let text = self.code.text(instruction.pc).unwrap_or_default().0;
            *name = tracks.name(&format!("{text} ({:x})", instruction.pc.address));
        }
        *name
    }

    fn put_instructions(&mut self, piece: &WavePiece<'_>, seat: Seat) {
        let tracks = &mut *self.tracks.borrow_mut();
        let first_track = tracks.uuid(PerfettoTrack::Instructions(seat, 0));
        let mut lanes = self.instruction_lanes.remove(&seat).unwrap_or_default();
        self.site_names.resize(piece.pcs().len(), 0);
        for instruction in piece.instructions() {
            let name = self.site_name(&instruction, tracks);
            let (lane, [begin, end]) = lanes.take(instruction.time, instruction.end());
            let track = match lane {
                0 => first_track,
                _ => tracks.uuid(PerfettoTrack::Instructions(seat, lane as u8)),
            };
            tracks.begin(track, begin, name, Vec::new());
            tracks.end(track, end);
        }
        self.instruction_lanes.insert(seat, lanes);
    }
}

impl<W: Write> Sink for StreamTracks<'_, W> {
    fn wants(&self) -> Wants {
        Wants::WAVES | Wants::OCCUPANCY | Wants::COUNTERS
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        if self.dispatches.len() == MAX_OPEN_DISPATCHES {
            self.close_oldest_dispatch();
        }
        self.dispatches.insert(dispatch.index, (*dispatch, dispatch.time));
    }

    fn event(&mut self, event: &Event) {
        let notes = vec![number("payload", event.payload as i64)];
        self.tracks.borrow_mut().instant(
            PerfettoTrack::Events,
            event.time,
            event.kind.name(),
            notes,
        );
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let info = piece.info();
        let seat = [info.cu, info.simd, info.slot];
        let mut time = self.state_times.remove(&info.id).unwrap_or(info.begin);
        if self.has_instructions {
            self.put_instructions(piece, seat);
        }
        let tracks = &mut *self.tracks.borrow_mut();
        let track = tracks.uuid(PerfettoTrack::States(seat));
        let names = Vec::from_iter(WaveState::ALL.iter().map(|state| tracks.name(state.name())));
        for span in piece.timeline().iter().filter(|span| span.duration > 0) {
            tracks.begin(track, time, names[usize::from(span.state.code())], Vec::new());
            time += i64::from(span.duration);
            tracks.end(track, time);
        }
        if !piece.is_last() {
            self.state_times.insert(info.id, time);
        }
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        let tracks = &mut *self.tracks.borrow_mut();
        for record in batch {
            let seat = [record.cu, record.simd, record.slot];
            let time = record.time;
            let track = tracks.uuid(PerfettoTrack::Waves(seat));
            let before = self.resident.len() as i64;
            self.resident.remove(&seat).inspect(|&begin| tracks.end(track, time.max(begin)));
            if record.is_start {
                let known = self.kernel.filter(|&(entry, _)| entry == record.pc);
                let name = known
                    .map_or_else(|| tracks.name(&self.kernel_name(record.pc)), |(_, name)| name);
                self.kernel = Some((record.pc, name));
                tracks.begin(track, time, name, Vec::new());
                self.resident.insert(seat, time);
            }
            if let Some((dispatch, end)) =
                record.dispatch.and_then(|index| self.dispatches.get_mut(&index))
            {
                *end = time.max(*end);
                // Occupancy profits from load markers that came after the dispatch.
                dispatch.entry = dispatch.entry.or_better_entry(record.pc);
            }
            let on_cu = self.cu_waves.entry(record.cu).or_default();
            *on_cu += self.resident.len() as i64 - before;
            tracks.count(PerfettoTrack::CuWaves(record.cu), time, *on_cu);
            tracks.count(PerfettoTrack::EngineWaves, time, self.resident.len() as i64);
        }
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        let mut tracks = self.tracks.borrow_mut();
        for sample in batch {
            for (index, value) in
                (sample.bank % COUNTER_BANKS * CounterSample::PER_BANK as u8..).zip(sample.values)
            {
                tracks.count(PerfettoTrack::Counter(sample.cu, index), sample.time, value.into());
            }
        }
    }

    fn end(&mut self, summary: &StreamSummary) {
        while !self.dispatches.is_empty() {
            self.close_oldest_dispatch();
        }
        let mut tracks = self.tracks.borrow_mut();
        for (seat, begin) in std::mem::take(&mut self.resident) {
            let track = tracks.uuid(PerfettoTrack::Waves(seat));
            tracks.end(track, summary.end_time.max(begin));
        }
    }
}
