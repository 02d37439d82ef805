//! Replaying one shader engine of a viewer's folder.
//!
//! The folder has each wave whole in a file of its own, but analyses relate waves that ran at the same
//! time. So the files of all resident waves are open together, and the wave that is furthest behind gives
//! the next piece.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::Arc;

use att_records::{raw, record};
use att_stream::{
    Dispatch, Error, ErrorKind, Generation, Pc, Sink, Stop, StreamSummary, Wants, WaveInfo,
};

use super::index::{WaveFile, WaveSpan};
use super::launches::{Announcement, Attribution, OccupancyReader};
use super::rows::{JsonCursor, NumberRows, Spill};
use super::wave::{OpenWave, WaveBuffers, WaveFileContents};
use super::{SharedFolder, Viewer, repeat, samples};
use crate::limits::MAX_REPLAYED_WAVES;

pub(crate) struct ReplayedEngine {
    pub(super) viewer: Arc<Viewer>,
    pub(super) number: u32,
}

impl ReplayedEngine {
    /// Gives `sink` the records in an order that a decoder could have given them. If some cannot be read,
    /// the others have reached it before the error.
    pub(crate) fn replay(&self, sink: &mut dyn Sink) -> Result<StreamSummary, Error> {
        self.viewer.library.with(&self.viewer.folder, |shared| {
            let (announcements, attribution) = dispatches(shared, self.number);
            let mut player = WaveReplay::new(self, shared, &attribution, announcements, sink)?;
            player.play()?;
            player.finish()
        })
    }
}

/// The dispatches and events of an engine, and how its launches find their dispatch.
fn dispatches(shared: &SharedFolder, engine: u32) -> (Vec<Announcement>, Attribution) {
    let mut announcements = shared.launches.announcements(engine);
    if shared.launches.has_dispatch_records() {
        let mut pipes = HashMap::<_, Vec<_>>::new();
        for announcement in &announcements {
            if let Announcement::Dispatch(one) = announcement {
                pipes.entry((one.me, one.pipe)).or_default().push((one.time, one.index));
            }
        }
        return (announcements, Attribution::ByPipe(pipes));
    }
    // All engines announce all kernels, so that they agree on their positions.
    let mut entries = Vec::from_iter(
        shared.kernels.iter().map(|id| shared.entries.get(id).copied().unwrap_or_default()),
    );
    if entries.is_empty() {
        entries.push(shared.sites.pcs.get(1).copied().unwrap_or_default());
    }
    let made_up = (0..)
        .zip(entries)
        .map(|(index, entry)| Announcement::Dispatch(record!(Dispatch { index, entry })));
    announcements.splice(..0, made_up);
    (announcements, Attribution::ByKernel(shared.kernels.iter().copied().zip(0..).collect()))
}

/// The waves that the index lists, each with its launch on every compute unit that had one in that place
/// at that time. Only the wave's own file says which was the traced one.
type UnclaimedLaunches = HashMap<(u8, u8, i64), Vec<WaveInfo>>;

struct WaveReplay<'a> {
    engine: &'a ReplayedEngine,
    shared: &'a SharedFolder,
    sink: &'a mut dyn Sink,
    wants: Wants,
    announcements: VecDeque<Announcement>,
    occupancy: OccupancyReader<'a>,
    candidates: UnclaimedLaunches,
    /// The files that have not been replayed yet.
    other_simd: VecDeque<WaveSpan>,
    shader_data: VecDeque<WaveSpan>,
    traced_cu: u8,
    summary: StreamSummary,
    stop: Option<Stop>,
    /// The first thing that went wrong, and how many files could not be read besides.
    flaw: Option<Error>,
    further_flaws: u64,
    missing: Vec<String>,
}

impl<'a> WaveReplay<'a> {
    fn new(
        engine: &'a ReplayedEngine,
        shared: &'a SharedFolder,
        attribution: &'a Attribution,
        announcements: Vec<Announcement>,
        sink: &'a mut dyn Sink,
    ) -> io::Result<Self> {
        let rows = shared.launches.rows.get(&engine.number).cloned();
        let rows = rows.unwrap_or_else(|| Arc::new(NumberRows::new(&Arc::default())));
        let reader = || OccupancyReader {
            cursor: JsonCursor::new(rows.clone()),
            attribution,
            entries: &shared.entries,
            residents: HashMap::new(),
        };
        let wants = sink.wants();
        let files = |all: &Option<std::collections::BTreeMap<u32, Option<Vec<WaveSpan>>>>,
                     kind: Wants| {
            let own = all.as_ref().and_then(|all| all.get(&engine.number)?.clone());
            own.filter(|_| wants.contains(kind)).unwrap_or_default().into()
        };
        let waves = shared.waves.get(&engine.number).map_or(&[][..], Vec::as_slice);
        Ok(Self {
            engine,
            shared,
            sink,
            wants,
            announcements: announcements.into(),
            occupancy: reader(),
            candidates: find_launches(waves, reader())?,
            other_simd: files(&shared.index.other_simd_filenames, Wants::OTHER_SIMD),
            shader_data: files(&shared.index.shaderdata_filenames, Wants::SHADER_DATA),
            traced_cu: 0,
            summary: StreamSummary::default(),
            stop: None,
            flaw: None,
            further_flaws: 0,
            missing: Vec::new(),
        })
    }

    fn note(&mut self, outcome: Result<(), Error>) {
        match outcome {
            Err(flaw) if self.flaw.is_none() => self.flaw = Some(flaw),
            Err(_) => self.further_flaws += 1,
            Ok(()) => {}
        }
    }

    /// Hands `replay` the file with this name, or notes that it is missing.
    fn with_file(
        &mut self,
        name: &str,
        replay: impl FnOnce(&mut Self, &crate::store::StoredFile) -> Result<(), Error>,
    ) {
        match self.engine.viewer.folder.file(name) {
            Some(file) => {
                self.summary.bytes += file.length().ok().flatten().unwrap_or(0);
                let outcome = replay(self, &file);
                self.note(outcome);
            }
            None => self.missing.push(name.to_owned()),
        }
    }

    fn is_stopped(&mut self) -> bool {
        self.stop = self.stop.take().or_else(|| self.sink.should_stop());
        self.stop.is_some()
    }

    fn play(&mut self) -> io::Result<()> {
        let shared = self.shared;
        let wants_waves = self.wants.contains(raw::ANY_WAVES);
        let files = shared
            .waves
            .get(&self.engine.number)
            .filter(|_| wants_waves)
            .map_or(&[][..], Vec::as_slice);
        let mut waiting = (0..).zip(files).peekable();
        let spill = Arc::<Spill>::default();
        let mut resident =
            Vec::from_iter(waiting.next().map(|(id, file)| self.open(id, file, &spill)));

        let generation = self.engine.viewer.generation;
        let mut stream = raw::stream_info(generation);
        stream.traced_cu = self.traced_cu;
        stream.traced_simd =
            (generation != Generation::Gfx9).then(|| files.first().map_or(0, |file| file.simd));
        self.sink.begin(&stream);
        self.play_samples();

        let sites = self.wants.contains(Wants::INSTRUCTIONS).then_some(&shared.sites);
        let mut buffers = WaveBuffers::default();
        while !self.is_stopped() {
            let behind = (0..resident.len()).min_by_key(|&index| resident[index].next_time);
            let is_due = |(_, file): &(u64, &WaveFile)| {
                behind.is_none_or(|index| file.begin <= resident[index].next_time)
                    && resident.len() < MAX_REPLAYED_WAVES
            };
            if let Some((id, file)) = waiting.next_if(is_due) {
                resident.push(self.open(id, file, &spill));
                continue;
            }
            let Some(index) = behind else { break };
            let horizon = resident[index].next_time;
            let is_last = resident[index].fill(sites, &mut buffers)?;
            self.catch_up(resident[index].next_time)?;
            resident[index].deliver(&buffers, &shared.sites.pcs, is_last, horizon, self.sink);
            if is_last {
                resident.remove(index);
                self.sink.progress(self.summary.bytes);
            }
        }
        self.summary.instructions = buffers.instructions;
        self.summary.placed_instructions = buffers.placed;
        self.catch_up(i64::MAX)
    }

    fn play_samples(&mut self) {
        let ReplayedEngine { viewer, number } = self.engine;
        if self.wants.contains(Wants::REALTIME)
            && let Some(file) = viewer.folder.file("realtime.json")
        {
            let outcome = samples::realtime(&file, *number, self.sink);
            self.note(outcome);
        }
        if self.wants.contains(Wants::COUNTERS)
            && let Some(file) = viewer.folder.file(&format!("se{number}_perfcounter.json"))
        {
            let outcome = samples::counters(&file, self.sink);
            self.note(outcome);
        }
    }

    /// A wave whose file is missing has no instructions, but the index still gives its lifetime.
    fn open(&mut self, id: u64, file: &WaveFile, spill: &Arc<Spill>) -> OpenWave {
        let mut contents = WaveFileContents::new(spill, self.wants.contains(Wants::TIMINGS));
        self.with_file(&file.name, |_, stored| contents.read(stored));
        let launches =
            self.candidates.remove(&(file.simd, file.slot, file.begin)).unwrap_or_default();
        let launch = launches.iter().find(|launch| contents.cu.is_none_or(|cu| cu == launch.cu));
        let mut info = launch.copied().unwrap_or_else(|| self.assume_launch(contents.cu));
        info.id = id;
        info.lanes = contents.lanes;
        info.simd = file.simd;
        info.slot = file.slot;
        info.begin = file.begin;
        info.end = file.end;
        self.traced_cu = info.cu;
        self.summary.waves += 1;
        self.summary.unfinished_waves += u64::from(!info.complete);
        self.summary.end_time = self.summary.end_time.max(info.end);
        OpenWave::new(info, contents)
    }

    /// What is taken to hold for a wave whose launch the folder lacks.
    fn assume_launch(&self, cu: Option<u8>) -> WaveInfo {
        let mut info = record!(WaveInfo { cu: cu.unwrap_or(self.traced_cu), complete: true });
        // Without any occupancy, all waves belong to the one dispatch that is made up.
        if self.shared.kernels.is_empty() && !self.shared.launches.has_dispatch_records() {
            info.dispatch = Some(0);
            info.entry = self.shared.sites.pcs.get(1).copied().unwrap_or(Pc::NULL);
        }
        info
    }

    /// Delivers all but waves, up to `time`.
    fn catch_up(&mut self, time: i64) -> io::Result<()> {
        // The made-up dispatches have no time of their own.
        while !self.is_stopped()
            && let Some(next) = self.announcements.pop_front_if(|next| next.time() <= time.max(0))
        {
            match next {
                Announcement::Dispatch(dispatch) => {
                    self.summary.dispatches += 1;
                    self.sink.dispatch(&dispatch);
                }
                Announcement::Event(event) => self.sink.event(&event),
            }
        }
        while !self.is_stopped() {
            let records = std::iter::from_fn(|| self.occupancy.next(time).transpose());
            let batch = records.take(samples::BATCH).collect::<io::Result<Vec<_>>>()?;
            let Some(last) = batch.last() else { break };
            self.summary.end_time = self.summary.end_time.max(last.time);
            self.summary.launches +=
                batch.iter().filter(|one| one.is_start && !one.is_missed_start).count() as u64;
            if self.wants.contains(Wants::OCCUPANCY) {
                self.sink.occupancy(&batch);
            }
        }
        while !self.is_stopped()
            && let Some((name, ..)) = self.other_simd.pop_front_if(|(_, begin, _)| *begin <= time)
        {
            self.with_file(&name, |this, file| {
                samples::other_simd(file, this.traced_cu, this.sink)
            });
        }
        while !self.is_stopped()
            && let Some((name, ..)) = self.shader_data.pop_front_if(|(_, _, end)| *end <= time)
        {
            self.with_file(&name, |this, file| {
                let dispatch_in = |seat| this.occupancy.residents.get(&seat).copied().flatten();
                samples::shader_data(file, dispatch_in, this.sink)
            });
        }
        Ok(())
    }

    fn finish(mut self) -> Result<StreamSummary, Error> {
        if !self.is_stopped() {
            if self.summary.unfinished_waves > 0 {
                let kind =
                    raw::unfinished_waves(self.summary.unfinished_waves, self.summary.end_time);
                self.sink.diagnostic(&raw::diagnostic(kind, 0));
            }
            self.sink.end(&self.summary);
        }
        match self.stop {
            None => {}
            Some(Stop::Enough) => {
                return Ok(record!(StreamSummary { bytes: self.summary.bytes, is_partial: true }));
            }
            Some(Stop::Failed(cause)) => return Err(ErrorKind::Sink(cause).into()),
            Some(_) => return Err(ErrorKind::Cancelled.into()),
        }
        let mut faults = Vec::new();
        if let [first, others @ ..] = &self.missing[..] {
            faults.push(match others.len() as u64 {
                0 => format!("its index lists {first}, which is missing"),
                more => {
                    format!("its index lists {first} and {}, which are missing", more_files(more))
                }
            });
        }
        // The first engine speaks for the files that all of them share.
        let is_first = self.engine.viewer.engines().next() == Some(self.engine.number);
        let shared_flaws = self.shared.flaws.iter().filter(|_| is_first).map(repeat);
        let mut flaws = Vec::from_iter(self.flaw.into_iter().chain(shared_flaws));
        if is_first
            && self.summary.instructions > 0
            && self.engine.viewer.folder.file("code.json").is_none()
        {
            faults.push("code.json is missing, so no instruction has a place".to_owned());
        }
        if faults.is_empty() && flaws.len() <= 1 && self.further_flaws == 0 {
            return flaws.pop().map_or(Ok(self.summary), Err);
        }
        faults.extend(flaws.iter().map(Error::to_string));
        if self.further_flaws > 0 {
            faults.push(format!("{} cannot be read", more_files(self.further_flaws)));
        }
        let remedy =
            "get the whole folder, whose large files are often left out, or the .att files";
        Err(Error::unusable(faults.join("; "), remedy, None))
    }
}

/// Goes through the launches on all compute units, and keeps those that may be of the traced `waves`.
fn find_launches(
    waves: &[WaveFile],
    mut occupancy: OccupancyReader<'_>,
) -> io::Result<UnclaimedLaunches> {
    /// No engine has more compute units.
    const MAX_CANDIDATES: usize = 32;

    let mut candidates: UnclaimedLaunches =
        waves.iter().map(|wave| ((wave.simd, wave.slot, wave.begin), Vec::new())).collect();
    // How many waves the latest dispatches have launched on each compute unit.
    let mut launched = HashMap::<(Option<u32>, u8), u32>::new();
    // When the candidate that holds each seat began.
    let mut running = HashMap::<[u8; 3], i64>::new();
    while !waves.is_empty()
        && let Some(record) = occupancy.next(i64::MAX)?
    {
        let seat = [record.cu, record.simd, record.slot];
        let began = running.remove(&seat);
        if !record.is_start {
            let launches =
                began.and_then(|began| candidates.get_mut(&(record.simd, record.slot, began)));
            launches
                .into_iter()
                .flatten()
                .filter(|launch| launch.cu == record.cu)
                .for_each(|launch| launch.complete = true);
            continue;
        }
        let count = launched.entry((record.dispatch, record.cu)).or_default();
        if let Some(launches) = candidates.get_mut(&(record.simd, record.slot, record.time))
            && launches.len() < MAX_CANDIDATES
        {
            running.insert(seat, record.time);
            launches.push(record!(WaveInfo {
                dispatch: record.dispatch,
                entry: record.pc,
                cu: record.cu,
                me: record.me,
                pipe: record.pipe,
                workgroup: record.workgroup,
                cluster: record.cluster,
                launch_order: *count,
            }));
        }
        *count = count.wrapping_add(1);
    }
    Ok(candidates)
}

fn more_files(count: u64) -> String {
    if count == 1 { "1 more file".to_owned() } else { format!("{count} more files") }
}
