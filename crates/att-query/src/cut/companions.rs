//! The files beside a cut: its code, and a note of all else that its dispatches had.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::Path;

use att_capture::{CutNote, OuterClock};
use att_decoder::{
    Code, Cut, Decoder, Dispatch, Group, Pc, Realtime, Sink, Threads, Trace, Wants, WavePiece,
};
use att_export::ClockReadings;

use super::{CutFiles, create};
use crate::Error;

/// How many readings of the clock are kept on either side of a cut.
const OUTER_READINGS: usize = 16;

/// When a stream's dispatches began, and its clock was read.
#[derive(Default)]
pub(super) struct Timeline {
    dispatch_times: Vec<i64>,
    clock: ClockReadings,
}

impl Timeline {
    pub(super) fn of(trace: &Trace) -> Self {
        let mut timeline = Self::default();
        trace.outer_clock().start(&mut timeline);
        // Planning the cuts has reported any damage.
        let _ = trace.decode(&mut timeline);
        timeline.realtime(&trace.outer_clock().later_readings());
        timeline
    }

    /// The readings around `cut`, in the cycles of that. Its own `timeline` tells by how much those are shifted.
    fn around(&self, cut: &Cut, timeline: &Self, end_time: i64) -> OuterClock {
        let all = self.clock.readings();
        let inner = timeline.clock.readings();
        let by_dispatch = self
            .dispatch_times
            .get(cut.dispatches().start as usize)
            .zip(timeline.dispatch_times.first());
        let by_reading = inner.iter().find_map(|own| {
            let index = all.binary_search_by_key(&own.ticks, |reading| reading.ticks).ok()?;
            Some((&all[index].time, &own.time))
        });
        let Some((&original, &own)) = by_dispatch.or(by_reading) else {
            return OuterClock::new(self.clock.hertz(), &[], &[]);
        };
        let shift = own.wrapping_sub(original);
        let after =
            |time: i64| all.partition_point(|reading| reading.time.wrapping_add(shift) <= time);
        let position =
            |own: &Realtime| all.binary_search_by_key(&own.ticks, |reading| reading.ticks).ok();
        let positions: Option<Vec<usize>> = inner.iter().map(position).collect();
        // The cut itself has those from `first` up to `end`.
        let (start, first, end) = match positions.as_deref() {
            Some(within @ &[first, ..]) => (first, first, within[within.len() - 1] + 1),
            Some(_) => (after(own), after(own), after(own)),
            // A reading can leave out the upper half that an earlier one gave. The true ones then all go first.
            None => (after(own), all.len().min(after(end_time) + OUTER_READINGS), all.len()),
        };
        let shifted = |readings: &[Realtime]| {
            let mut readings = readings.to_vec();
            readings.iter_mut().for_each(|reading| reading.time = reading.time.wrapping_add(shift));
            readings
        };
        let earlier = shifted(&all[start.saturating_sub(OUTER_READINGS).min(first)..first]);
        let later = shifted(&all[end..all.len().min(end + OUTER_READINGS)]);
        OuterClock::new(self.clock.hertz(), &earlier, &later)
    }
}

impl Sink for Timeline {
    fn wants(&self) -> Wants {
        Wants::REALTIME
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.dispatch_times.push(dispatch.time);
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        self.clock.realtime(batch);
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        self.clock.realtime_frequency(hertz);
    }
}

/// What the cuts of one trace share.
pub(super) struct Companions<'a> {
    pub(super) trace: &'a Trace,
    pub(super) group: &'a Group,
    pub(super) counter_names: Vec<String>,
    pub(super) original: Timeline,
    pub(super) prefix: &'a str,
}

impl Companions<'_> {
    /// Writes them beside `cut`, which is at `path`.
    pub(super) fn write(&self, cut: &Cut, path: &Path, files: &mut CutFiles) -> Result<(), Error> {
        let code = self.trace.code();
        let mut used =
            UsedCode { code, objects: BTreeMap::new(), needs_listing: false, seen_sites: 0 };
        let mut timeline = Timeline::default();
        let written = File::open(path).map_err(Error::output)?;
        let summary = Decoder::new(code.clone()).read(
            written,
            Threads::One,
            &mut (&mut used, &mut timeline),
        )?;

        let mut note = CutNote::new(
            self.trace,
            self.group,
            summary.bytes,
            self.original.around(cut, &timeline, summary.end_time),
        );
        note.name_counters(self.counter_names.clone());
        if self.original.dispatch_times.len() <= 1 {
            note.keep_launch(self.group);
        }
        let prefix = self.prefix;
        for ((id, base), pc) in used.objects {
            let Some((object, _)) = code.locate(pc) else { continue };
            let target = code.target(pc).map_or("gfx", |target| target.name());
            let mut name = format!("{prefix}_{target}_code_object_id_{id}.out");
            if id == 0 {
                name =
                    format!("{prefix}_{target}_at_{base:x}_{}.hsaco", fingerprint(object.bytes()));
                note.add_code_object(name.clone(), base);
            }
            write_once(&path.with_file_name(name), object.bytes(), files)?;
        }
        for file in self.trace.listing_files().filter(|_| used.needs_listing) {
            let bytes = file.read_whole()?;
            let name = format!("{prefix}_listing_{}.txt", fingerprint(&bytes));
            write_once(&path.with_file_name(&name), &bytes, files)?;
            note.add_listing(name);
        }
        let note_path = CutNote::path_for(path);
        create(&note_path).and_then(|file| note.write(file)).map_err(Error::output)?;
        files.paths.insert(note_path);
        Ok(())
    }
}

/// Keeps apart the names of files that nothing else would.
fn fingerprint(bytes: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    format!("{:08x}", hasher.finish() as u32)
}

/// Several cuts can need one file.
fn write_once(path: &Path, bytes: &[u8], files: &mut CutFiles) -> Result<(), Error> {
    if files.paths.insert(path.to_owned()) {
        let mut file = create(path).map_err(Error::output)?;
        file.write_all(bytes).and_then(|()| file.flush()).map_err(Error::output)?;
    }
    Ok(())
}

/// The code that a cut runs.
struct UsedCode<'a> {
    code: &'a Code,
    /// A PC in each code object: by its id, and for absolute addresses by its load address.
    objects: BTreeMap<(u64, u64), Pc>,
    needs_listing: bool,
    seen_sites: usize,
}

impl UsedCode<'_> {
    fn note(&mut self, pc: Pc) {
        match self.code.locate(pc) {
            Some((_, address)) => {
                _ = self.objects.entry((pc.code_object, pc.address - address)).or_insert(pc)
            }
            None => self.needs_listing |= self.code.size(pc).is_some(),
        }
    }
}

impl Sink for UsedCode<'_> {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        self.note(dispatch.entry);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        piece.pcs()[self.seen_sites..].iter().for_each(|&pc| self.note(pc));
        self.seen_sites = piece.pcs().len();
    }
}
