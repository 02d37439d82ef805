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
    Dispatch, Error, ErrorKind, EventKind, Generation, Pc, Sink, Stop, StreamSummary, Wants,
    WaveInfo,
};

use super::claims::traced_waves;
use super::index::{TracedUnit, WaveFile, WaveSpan};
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
    let entry_of = |id| shared.entries.get(&id).copied().unwrap_or_default();
    let mut kernels = Vec::from_iter(shared.kernels.iter().map(|&(id, time)| (entry_of(id), time)));
    match kernels.first_mut() {
        Some((_, time)) => *time = 0,
        None => kernels.push((shared.sites.pcs.get(1).copied().unwrap_or_default(), 0)),
    }
    let made_up = (0..).zip(kernels).map(|(index, (entry, time))| {
        Announcement::Dispatch(record!(Dispatch { index, entry, time }))
    });
    announcements.splice(..0, made_up);
    announcements.sort_by_key(|one| one.time().max(0));
    (
        announcements,
        Attribution::ByKernel(shared.kernels.iter().map(|&(id, _)| id).zip(0..).collect()),
    )
}

struct WaveReplay<'a> {
    engine: &'a ReplayedEngine,
    shared: &'a SharedFolder,
    sink: &'a mut dyn Sink,
    wants: Wants,
    announcements: VecDeque<Announcement>,
    occupancy: OccupancyReader<'a>,
    /// The waves that have not begun yet.
    waiting: VecDeque<(WaveFile, Option<WaveInfo>)>,
    /// The files that have not been replayed yet.
    other_simd: VecDeque<WaveSpan>,
    shader_data: VecDeque<WaveSpan>,
    unit: Option<TracedUnit>,
    summary: StreamSummary,
    stop: Option<Stop>,
    /// The first thing that went wrong, and how many files could not be read besides.
    flaw: Option<Error>,
    further_flaws: u64,
    missing: Vec<String>,
    /// How many waves of the traced compute unit have no file, where no index says which should be there.
    unlisted_waves: u64,
    /// Whether the launches of the engine are of none of its traced waves.
    has_foreign_launches: bool,
    latest_dispatch: Option<u32>,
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
        // A profiler traces the same unit of each engine.
        let unit = shared
            .traced_units
            .get(&engine.number)
            .or(shared.traced_units.values().next())
            .copied();
        let mut waiting = traced_waves(waves, unit, reader())?;
        let launched = waiting.iter().filter(|(file, _)| file.name.is_some() && file.begin > 0);
        let is_claimed = launched.map(|(_, launch)| launch.is_some()).max();
        let has_foreign_launches = is_claimed == Some(false)
            && unit.is_some()
            && reader().next(i64::MAX)?.is_some()
            && shared.flaws.is_empty();
        let mut unlisted_waves = 0;
        if engine.viewer.folder.file("filenames.json").is_none() {
            unlisted_waves = (waiting.len() - waves.len()) as u64;
        }
        if !wants.contains(raw::ANY_WAVES) {
            waiting.clear();
        }
        Ok(Self {
            engine,
            shared,
            sink,
            wants,
            announcements: announcements.into(),
            occupancy: reader(),
            waiting,
            other_simd: files(&shared.index.other_simd_filenames, Wants::OTHER_SIMD),
            shader_data: files(&shared.index.shaderdata_filenames, Wants::SHADER_DATA),
            unit,
            summary: StreamSummary::default(),
            stop: None,
            flaw: None,
            further_flaws: 0,
            missing: Vec::new(),
            unlisted_waves,
            has_foreign_launches,
            latest_dispatch: None,
        })
    }

    fn traced_cu(&self) -> u8 {
        self.unit.map_or(0, |(cu, _)| cu)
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
        let mut stream = raw::stream_info(self.engine.viewer.generation);
        stream.engine = Some(self.engine.number);
        stream.is_traced_unit_unknown = self.unit.is_none();
        let any_simd = (stream.generation != Generation::Gfx9).then_some(0);
        (stream.traced_cu, stream.traced_simd) = self.unit.unwrap_or((0, any_simd));
        self.sink.begin(&stream);

        let spill = Arc::<Spill>::default();
        let mut resident = Vec::<OpenWave>::new();
        let sites = self.wants.contains(Wants::INSTRUCTIONS).then_some(&shared.sites);
        let mut buffers = WaveBuffers::default();
        while !self.is_stopped() {
            let behind = (0..resident.len()).min_by_key(|&index| resident[index].next_time);
            let is_due = |(file, _): &mut (WaveFile, _)| {
                behind.is_none_or(|index| file.begin <= resident[index].next_time)
                    && resident.len() < MAX_REPLAYED_WAVES
            };
            if let Some((file, launch)) = self.waiting.pop_front_if(is_due) {
                resident.push(self.open(&file, launch, &spill));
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
        self.catch_up(i64::MAX)?;
        // As in a decode, they come once all dispatches are known.
        self.play_samples();
        Ok(())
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
    fn open(&mut self, file: &WaveFile, launch: Option<WaveInfo>, spill: &Arc<Spill>) -> OpenWave {
        let mut contents = WaveFileContents::new(spill, self.wants.contains(Wants::TIMINGS));
        if let Some(name) = &file.name {
            self.with_file(name, |_, stored| contents.read(stored));
        }
        let mut info = launch.unwrap_or_else(|| self.assume_launch());
        info.id = self.summary.waves;
        info.engine = Some(self.engine.number);
        info.lanes = contents.lanes;
        info.simd = file.simd;
        info.slot = file.slot;
        info.begin = file.begin;
        info.end = file.end;
        self.summary.waves += 1;
        self.summary.unfinished_waves += u64::from(!info.complete);
        self.summary.end_time = self.summary.end_time.max(info.end);
        OpenWave::new(info, contents)
    }

    /// What is taken to hold for a wave whose launch the folder lacks.
    fn assume_launch(&self) -> WaveInfo {
        let mut info = record!(WaveInfo { cu: self.traced_cu(), complete: true });
        // Without any occupancy, all waves belong to the one dispatch that is made up.
        if self.shared.kernels.is_empty() && !self.shared.launches.has_dispatch_records() {
            info.dispatch = Some(0);
            info.entry = self.shared.sites.pcs.get(1).copied().unwrap_or(Pc::NULL);
        }
        info
    }

    /// Delivers all but waves, up to `time`.
    fn catch_up(&mut self, time: i64) -> io::Result<()> {
        // The first made-up dispatch is at 0, and a wave can be before that.
        while !self.is_stopped()
            && let Some(next) = self.announcements.pop_front_if(|next| next.time() <= time.max(0))
        {
            match next {
                Announcement::Dispatch(dispatch) => {
                    self.summary.dispatches += 1;
                    self.latest_dispatch = Some(dispatch.index);
                    self.sink.dispatch(&dispatch);
                }
                Announcement::Event(event) => {
                    self.sink.event(&event);
                    if event.kind == EventKind::PacketLoss {
                        let mut loss = raw::diagnostic(raw::packet_loss(event.time), 0);
                        loss.dispatch = self.latest_dispatch;
                        self.sink.diagnostic(&loss);
                    }
                }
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
                samples::other_simd(file, this.traced_cu(), this.sink)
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
        if self.unlisted_waves > 0 {
            let count = self.unlisted_waves;
            faults.push(format!(
                "filenames.json is missing, and so are the files of {count} of the traced waves"
            ));
        }
        if self.has_foreign_launches {
            faults.push(
                "occupancy.json has the launch of no traced wave, and so is of another run"
                    .to_owned(),
            );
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

fn more_files(count: u64) -> String {
    if count == 1 { "1 more file".to_owned() } else { format!("{count} more files") }
}
